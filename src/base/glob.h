/* Patterns for names and paths. */
#ifndef BASE_GLOB_H
#define BASE_GLOB_H

#include "base/base.h"

/* In @pattern, '*' stands for any run of characters other than '/'. Nothing else is special. */
bool glob_matches(const char *pattern, const char *text);

#endif
