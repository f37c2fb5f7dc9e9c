/*
 * People write two things that libyaml cannot read: an unquoted address that starts or ends with
 * "::", and JSON's surrogate pairs. Before parsing, their ':' and '\' are replaced by placeholders,
 * which are Unicode noncharacters. After parsing, each scalar gets its own characters back. This
 * way no code here has to parse YAML, and no column in a message moves.
 */
#ifndef HOSTFILE_PLACEHOLDERS_H
#define HOSTFILE_PLACEHOLDERS_H

#include "base/text.h"

/* Copies @text to @out with placeholders. Leaves @out empty if none is needed. 0 or -ENOMEM. */
int placeholders_insert(const char *text, struct text *out);

/*
 * Restores a scalar in place, and returns its new length. If the scalar was in double quotes, a
 * surrogate pair in it is an escape, and becomes the character that it stands for.
 */
size_t placeholders_restore(char *scalar, size_t len, bool double_quoted);

#endif
