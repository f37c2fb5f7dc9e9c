/*
 * Shared libraries that are loaded on first use, so that they do not slow every start. The static
 * program has them linked in instead.
 */
#ifndef BASE_LIBRARY_H
#define BASE_LIBRARY_H

#include "base/error.h"

/*
 * LIBRARY_MEMBER and LIBRARY_BIND are applied to an X-macro list of function names. LIBRARY_MEMBER
 * declares a struct member that points to the function. LIBRARY_BIND fills that member, in a
 * function that has the variables `api` (the struct), `library` and `err`.
 */
#define LIBRARY_MEMBER(name) __typeof__(name) *name;

#ifdef RDMASIM_STATIC

/* There is nothing to load, so the handle need only differ from NULL. */
static inline void *library_open(const char *const *names, struct rdmasim_error *err)
{
	return (void *)names;
}

#define LIBRARY_BIND(name) api->name = name;

#else

#include <dlfcn.h>

/* Loads the first of @names that is installed, for good. The list of names ends with NULL. */
static inline void *library_open(const char *const *names, struct rdmasim_error *err)
{
	for (const char *const *name = names; *name; name++) {
		void *library = dlopen(*name, RTLD_NOW | RTLD_LOCAL);

		if (library)
			return library;
	}
	error_write(err, "this needs %s, which is not installed", names[0]);
	return NULL;
}

#define LIBRARY_BIND(name)                 \
	api->name = dlsym(library, #name); \
	if (!api->name)                    \
		return error_set(err, -ELIBBAD, "the installed library lacks " #name);

#endif

/* Marks a function that calls a loaded library, where control-flow integrity cannot follow. */
#ifdef __clang__
#define CALLS_LOADED_LIBRARY __attribute__((no_sanitize("cfi-icall")))
#else
#define CALLS_LOADED_LIBRARY
#endif

#endif
