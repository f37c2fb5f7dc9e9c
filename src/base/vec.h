/*
 * Typed growing arrays. An array starts as { 0 }. The macros that allocate yield 0 or -ENOMEM.
 * Their local variables end in an underscore, so that they cannot hide a variable in an argument.
 */
#ifndef BASE_VEC_H
#define BASE_VEC_H

#include "base/base.h"

#define VEC(type)                 \
	struct {                  \
		type *items;      \
		size_t len, room; \
	}

#define vec_item_size(vec) sizeof(__typeof__(*(vec)->items))

/* Makes room for @more items, so that as many pushes or inserts cannot fail. */
#define vec_reserve(vec, more)                                                            \
	({                                                                                \
		size_t need_ = (vec)->len + (more);                                       \
		int reserved_ = 0;                                                        \
		if (need_ > (vec)->room || !(vec)->items) {                               \
			size_t room_ = MAX(MAX(need_, 2), (vec)->room * 2);               \
			void *grown_ = realloc((vec)->items, room_ * vec_item_size(vec)); \
			if (grown_) {                                                     \
				(vec)->items = grown_;                                    \
				(vec)->room = room_;                                      \
			} else {                                                          \
				reserved_ = -ENOMEM;                                      \
			}                                                                 \
		}                                                                         \
		reserved_;                                                                \
	})

#define vec_insert(vec, index, ...)                                         \
	({                                                                  \
		size_t at_ = (index);                                       \
		int inserted_ = vec_reserve(vec, 1);                        \
		if (inserted_ == 0) {                                       \
			memmove((vec)->items + at_ + 1, (vec)->items + at_, \
				((vec)->len - at_) * vec_item_size(vec));   \
			(vec)->items[at_] = (__VA_ARGS__);                  \
			(vec)->len++;                                       \
		}                                                           \
		inserted_;                                                  \
	})

#define vec_push(vec, ...) vec_insert(vec, (vec)->len, __VA_ARGS__)

#define vec_remove(vec, index)                                          \
	do {                                                            \
		size_t gone_ = (index);                                 \
		(vec)->len--;                                           \
		memmove((vec)->items + gone_, (vec)->items + gone_ + 1, \
			((vec)->len - gone_) * vec_item_size(vec));     \
	} while (0)

/* Removes the last item that equals @value, if there is one. */
#define vec_remove_value(vec, value)                               \
	do {                                                       \
		for (size_t end_ = (vec)->len; end_ > 0; end_--) { \
			if ((vec)->items[end_ - 1] == (value)) {   \
				vec_remove(vec, end_ - 1);         \
				break;                             \
			}                                          \
		}                                                  \
	} while (0)

#define vec_free(vec)                \
	do {                         \
		free((vec)->items);  \
		(vec)->items = NULL; \
		(vec)->len = 0;      \
		(vec)->room = 0;     \
	} while (0)

/* Loops with @item pointing to each item in turn. The array must not change meanwhile. */
#define vec_each(item, vec) \
	for (__auto_type item = (vec)->items; item && item < (vec)->items + (vec)->len; item++)

/*
 * Searches a sorted array. @key is an expression that gives the sort key of the item that `it`
 * points to. Yields the index of the first item whose key is at least @wanted, or else the length.
 */
#define vec_lower_bound(vec, key, wanted)                                      \
	({                                                                     \
		size_t low_ = 0, high_ = (vec)->len;                           \
		while (low_ < high_) {                                         \
			size_t mid_ = low_ + (high_ - low_) / 2;               \
			__typeof__(&(vec)->items[0]) it = (vec)->items + mid_; \
			if ((key) < (wanted))                                  \
				low_ = mid_ + 1;                               \
			else                                                   \
				high_ = mid_;                                  \
		}                                                              \
		low_;                                                          \
	})

/* Searches as vec_lower_bound() does. Yields a pointer to the item with that key, or NULL. */
#define vec_find(vec, key, wanted)                                     \
	({                                                             \
		size_t index_ = vec_lower_bound(vec, key, wanted);     \
		__typeof__(*(vec)->items) *found_ = NULL;              \
		if (index_ < (vec)->len) {                             \
			__typeof__(found_) it = (vec)->items + index_; \
			if ((key) == (wanted))                         \
				found_ = it;                           \
		}                                                      \
		found_;                                                \
	})

#endif
