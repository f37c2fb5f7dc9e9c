/* Undoing the marked edits of a file. */
#include "cri/marks.h"

#include "base/textfile.h"

/* An editor may have changed the end of the line. */
static bool is_mark(const char *line, const char *mark)
{
	size_t len = strcspn(mark, "\n");

	return strncmp(line, mark, len) == 0 && strcspn(line, "\r\n") == len;
}

int marks_undo(const char *file, const struct text *text, struct text *out,
	       struct rdmasim_error *err)
{
	struct place place = { .file = file, .line = 1, .column = 1 };
	struct place begin = { 0 }; /* its line is 0 outside the marks */
	const char *line = text_string(text);

	if (strlen(line) != text->len)
		return error_set(err, -EINVAL, "%s: this is not TOML: it holds a NUL byte", file);
	if (after_prefix(line, BYTE_ORDER_MARK_IN_UTF8)) {
		text_put(out, BYTE_ORDER_MARK_IN_UTF8);
		line += out->len;
	}
	for (; *line; place.line++) {
		const char *kept = after_prefix(line, MARK_REPLACED) ?: line;
		const char *end = strchrnul(line, '\n');

		if (is_mark(line, MARK_BEGIN) && begin.line)
			break;
		if (is_mark(line, MARK_END) && !begin.line)
			return error_at(err, place, "the comment that this one closes is missing");
		if (is_mark(line, MARK_BEGIN))
			begin = place;
		else if (is_mark(line, MARK_END))
			begin.line = 0;
		else if (!begin.line)
			text_printf(out, "%.*s\n", (int)(end - kept), kept);
		line = *end ? end + 1 : end;
	}
	if (begin.line)
		return error_at(err, begin,
				"the comment `rdmasim ends` that closes this is missing");
	if (marks_lacks_last_newline(text) && out->len > 0 && out->data[out->len - 1] == '\n')
		text_truncate(out, out->len - 1);
	return text_status(out) < 0 ? error_no_memory(err) : 0;
}
