/* Small things that every file uses: array sizes, scoped cleanup and time units. */
#ifndef BASE_BASE_H
#define BASE_BASE_H

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/libc.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1U << (n))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF(string, first) __attribute__((format(printf, string, first)))

#define MS_PER_S 1000
#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)
#define NEVER UINT64_MAX /* a time that is never reached */

/*
 * A variable declared with AUTO(f) is passed to f() when it goes out of scope. That needs a
 * function f_auto(), which DEFINE_AUTO() writes for a pointer. TAKE() yields the pointer and
 * leaves NULL in the variable, so that the object outlives the scope.
 */
#define AUTO(function) __attribute__((cleanup(function##_auto)))
#define TAKE(variable)                                    \
	({                                                \
		__typeof__(variable) taken_ = (variable); \
		(variable) = NULL;                        \
		taken_;                                   \
	})
#define DEFINE_AUTO(function, type)                       \
	static inline void function##_auto(type **object) \
	{                                                 \
		if (*object)                              \
			function(*object);                \
	}

DEFINE_AUTO(closedir, DIR)

static inline void free_auto(void *variable)
{
	free(*(void **)variable);
}

static inline void close_auto(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

/* Does for a descriptor what TAKE() does for a pointer. */
static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

/* Returns the negative errno of the system call that just failed. The result is never 0. */
static inline int last_error(void)
{
	return errno > 0 ? -errno : -EIO;
}

/* The least power of two that is at least @n, which is at most 2^63. */
static inline uint64_t round_up_to_power(uint64_t n)
{
	uint64_t power = 1;

	while (power < n)
		power *= 2;
	return power;
}

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	if (a > UINT64_MAX - b)
		return UINT64_MAX;
	return a + b;
}

static inline bool same(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* Returns what follows @prefix in @text, or NULL if @text does not start with @prefix. */
static inline const char *after_prefix(const char *text, const char *prefix)
{
	size_t len = strlen(prefix);

	if (strncmp(text, prefix, len) != 0)
		return NULL;
	return text + len;
}

/* Copies as much of @from as fits in @size bytes, and always ends the copy with a NUL. */
static inline void copy_string(char *to, size_t size, const char *from)
{
	size_t len = strnlen(from, size - 1);

	memcpy(to, from, len);
	to[len] = '\0';
}

#endif
