/* The names of Linux's errnos. */
#ifndef BASE_ERRNO_NAMES_H
#define BASE_ERRNO_NAMES_H

#include <errno.h>

#define ERRNO_LAST EHWPOISON

/* Returns the name of a positive errno, such as "EIO", or NULL if Linux has no such errno. */
const char *errno_names_find(int number);

#endif
