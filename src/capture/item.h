/*
 * Finding and reading the items of a snapshot. Symbolic links are followed here and never by the
 * kernel, so no link leads out of the source. Every function accepts NULL for an item that is not
 * there, and then finds nothing.
 */
#ifndef CAPTURE_ITEM_H
#define CAPTURE_ITEM_H

#include "capture/snapshot.h"

/* Returns the directory's entry of that name. If the entry is a link, it is not followed. */
struct item *item_child(struct snapshot *snapshot, struct item *dir, const char *name);

/* Returns the item that @path leads to, following every link. */
struct item *item_at(struct snapshot *snapshot, struct item *dir, const char *path);

/* Returns the last step of a link's target, or NULL. The target need not be in the source. */
const char *item_link_name(struct snapshot *snapshot, struct item *dir, const char *name);

/* Children are sorted by name, with numbers in numeric order. */
struct item *item_first_child(struct snapshot *snapshot, struct item *dir);

#define each_item(child, snapshot, dir)                                   \
	for (struct item *child = item_first_child(snapshot, dir); child; \
	     child = child->next_sibling)

/* Returns 1 more than the highest number below @limit that names a child, or 0 if none does. */
uint32_t item_numbered_end(struct snapshot *snapshot, struct item *dir, uint32_t limit);

/* Fills in the file's content or its error. Returns false if @file is not a regular file. */
bool item_read(struct snapshot *snapshot, struct item *file);

/* Returns a file's first line, in the snapshot's memory; or NULL unless it is printable text. */
const char *item_line(struct snapshot *snapshot, struct item *dir, const char *path);

/* Returns false, and leaves @number alone, unless the file holds a number of at most @max. */
bool item_number(struct snapshot *snapshot, struct item *dir, const char *path, uint64_t max,
		 uint64_t *number);

#endif
