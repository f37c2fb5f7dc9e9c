/*
 * Typed, doubly linked lists, whose items hold their own links. A list starts as { 0 }, and ends
 * with NULL both ways. In each macro, @links names the item's member that is its LIST_LINKS().
 */
#ifndef BASE_LIST_H
#define BASE_LIST_H

#include "base/base.h"

/* @name is the tag of the list's struct, and may be empty. */
#define LIST(name, type)            \
	struct name {               \
		type *first, *last; \
	}

#define LIST_LINKS(type)               \
	struct {                       \
		type *previous, *next; \
	}

#define list_each(item, list, links) \
	for (__typeof__(*(list)->first) *item = (list)->first; item; item = item->links.next)

#define list_append(list, item, links)                   \
	({                                               \
		__typeof__(list) list_ = (list);         \
		__typeof__(list_->first) item_ = (item); \
		item_->links.previous = list_->last;     \
		item_->links.next = NULL;                \
		if (list_->last)                         \
			list_->last->links.next = item_; \
		else                                     \
			list_->first = item_;            \
		list_->last = item_;                     \
	})

#define list_remove(list, item, links)                                 \
	({                                                             \
		__typeof__(list) list_ = (list);                       \
		__typeof__((item)->links) links_ = (item)->links;      \
		if (links_.previous)                                   \
			links_.previous->links.next = links_.next;     \
		else                                                   \
			list_->first = links_.next;                    \
		if (links_.next)                                       \
			links_.next->links.previous = links_.previous; \
		else                                                   \
			list_->last = links_.previous;                 \
	})

#endif
