/* Typed growing arrays. They start as { 0 }. What can fail yields 0 or -ENOMEM. */
#ifndef BASE_VEC_H
#define BASE_VEC_H

#include "base/base.h"

#define VEC(type)                 \
	struct {                  \
		type *items;      \
		size_t len, room; \
	}

#define vec_item_size(vec) sizeof(__typeof__(*(vec)->items))

/* After this, @more pushes or inserts cannot fail. */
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
		if (!inserted_) {                                           \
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
#define vec_remove_value(vec, value)                       \
	do {                                               \
		for (size_t i_ = (vec)->len; i_--;) {      \
			if ((vec)->items[i_] == (value)) { \
				vec_remove(vec, i_);       \
				break;                     \
			}                                  \
		}                                          \
	} while (0)

#define vec_free(vec)                         \
	do {                                  \
		free((vec)->items);           \
		(vec)->items = NULL;          \
		(vec)->len = (vec)->room = 0; \
	} while (0)

/* Declares @item as a pointer to each element in turn. The array must not change meanwhile. */
#define vec_each(item, vec) \
	for (__auto_type item = (vec)->items; item && item < (vec)->items + (vec)->len; item++)

/* In an array sorted by @key, an expression of `it`: the first index whose key is >= @wanted. */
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

/* Likewise: a pointer to the element whose key is @wanted, or NULL. */
#define vec_find(vec, key, wanted)                                                              \
	({                                                                                      \
		size_t found_ = vec_lower_bound(vec, key, wanted);                              \
		__typeof__(&(vec)->items[0]) it = found_ < (vec)->len ? (vec)->items + found_ : \
									NULL;                   \
		it && (key) == (wanted) ? it : NULL;                                            \
	})

#endif
