/* Shared libraries that are loaded on first use, to keep them off the start of every run. */
#ifndef BASE_LIBRARY_H
#define BASE_LIBRARY_H

#include <dlfcn.h>

#include "base/error.h"

/* @names is a NULL-terminated list of alternatives. The library stays loaded. */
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

/* For an X-macro list of function names: the members of a struct, and code that fills `api`. */
#define LIBRARY_MEMBER(name) __typeof__(name) *name;
#define LIBRARY_BIND(name)                 \
	api->name = dlsym(library, #name); \
	if (!api->name)                    \
		return error_set(err, -ELIBBAD, "the installed library lacks " #name);

/* Marks a function that calls into such a library, where control-flow checks cannot follow. */
#ifdef __clang__
#define CALLS_LOADED_LIBRARY __attribute__((no_sanitize("cfi-icall")))
#else
#define CALLS_LOADED_LIBRARY
#endif

#endif
