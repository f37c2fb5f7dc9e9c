/*
 * Two things that people write and libyaml cannot read: an unquoted address that starts or ends
 * with "::", and JSON's surrogate pairs. Their ':' and '\' are swapped for Unicode noncharacters
 * before parsing and put back in each scalar, so nothing here parses YAML, and no column moves.
 */
#ifndef HOSTFILE_DISGUISE_H
#define HOSTFILE_DISGUISE_H

#include "base/text.h"

/* Leaves @out empty if @text needs no disguise. Returns 0 or -ENOMEM. */
int disguise(const char *text, struct text *out);

/* Restores a scalar in place, and returns its new length. @escapes: it was in double quotes. */
size_t undisguise(char *scalar, size_t len, bool escapes);

#endif
