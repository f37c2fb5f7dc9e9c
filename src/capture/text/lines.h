/* The lines of a pasted text, without what terminals, mail programs and Markdown have added. */
#ifndef CAPTURE_TEXT_LINES_H
#define CAPTURE_TEXT_LINES_H

#include "capture/text/facts.h"

#define LINES_LENGTH_MAX 65536

struct lines {
	struct facts *facts;
	struct text all; /* the whole text, as UTF-8 */
	size_t offset; /* of the next line */

	/* The current line. It has no margin, and one space between its words. */
	struct text clean;
	struct place place;
	bool unfinished; /* it is the last and has no newline, so it may be cut short */
	bool ends_in_word; /* it is unfinished, and no space follows its last word */
	bool is_fence; /* it opens or closes a Markdown code block */
	bool is_elision; /* it stands for lines that were taken out, as "..." or grep's "--" does */
};

/* Whether the text has the byte-order mark of UTF-16, or starts with characters of two bytes. */
bool lines_are_utf16(const char *data, size_t len);

/* @name is what messages call the text, and must last as long as the facts. */
void lines_open(struct lines *lines, struct facts *facts, const char *name, const char *data,
		size_t len);

/* Returns the next line, which the caller may change; or NULL at the end, or after a failure. */
char *lines_next(struct lines *lines);
void lines_close_auto(struct lines *lines);

#endif
