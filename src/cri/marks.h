/*
 * Edits that can be undone without a copy of the old file, so that the user's later edits stay.
 * Added lines stand between two comments, and a line that is replaced becomes a comment.
 */
#ifndef CRI_MARKS_H
#define CRI_MARKS_H

#include "base/error.h"
#include "base/text.h"

#define MARK_BEGIN "# rdmasim begins: `rdmasim cri uninstall` removes the lines from here\n"
#define MARK_END "# rdmasim ends\n"
#define MARK_REPLACED "# rdmasim has replaced: "

/* Appends @text, with the edits undone, to the empty @out. @file is for messages. */
int marks_undo(const char *file, const struct text *text, struct text *out,
	       struct rdmasim_error *err);

/* Whether the last line of @text has no newline. An edit keeps it so, and so does its undoing. */
static inline bool marks_lacks_last_newline(const struct text *text)
{
	return text->len > 0 && text->data[text->len - 1] != '\n';
}

#endif
