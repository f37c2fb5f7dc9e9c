/*
 * The list of keys, as plain text or as scdoc for the manual. In a row's help, each line is a
 * paragraph, or an item of a list if it starts with "- ".
 */
#include <ctype.h>

#include "hostfile/describe/describe.h"

#define LINE_WIDTH 76 /* This leaves room for the indentation in 80 columns. */
#define BULLET "- "

/* scdoc gives these characters a meaning at the start of a line. */
#define SCDOC_LINE_MARKERS "-.[]|:;#"

struct writer {
	struct text *out;
	enum describe_format format;
	const char *indent;
};

static bool needs_scdoc_escape(const char *word, size_t at, bool starts_line)
{
	if (word[at] == '*' || word[at] == '\\')
		return true;
	/* Only an underscore at the start of a word would begin underlined text. */
	if (word[at] == '_')
		return at == 0 || !isalnum((unsigned char)word[at - 1]);
	return starts_line && at == 0 && strchr(SCDOC_LINE_MARKERS, word[at]);
}

static void put_word(const struct writer *writer, const char *word, size_t len, bool starts_line)
{
	if (writer->format == DESCRIBE_PLAIN) {
		text_append(writer->out, word, len);
		return;
	}
	for (size_t i = 0; i < len; i++) {
		if (word[i] == '`') {
			text_put(writer->out, "*");
			continue;
		}
		if (needs_scdoc_escape(word, i, starts_line))
			text_put(writer->out, "\\");
		text_append(writer->out, &word[i], 1);
	}
}

/* Wraps one line of @text into several, and returns the text that follows that line. */
static const char *put_wrapped(const struct writer *writer, const char *text)
{
	const char *continuation = "";
	size_t column = 0;

	text_put(writer->out, writer->indent);
	if (after_prefix(text, BULLET)) {
		text_put(writer->out, BULLET);
		text += strlen(BULLET);
		continuation = "  ";
	}
	for (text += strspn(text, " "); *text && *text != '\n'; text += strspn(text, " ")) {
		size_t len = strcspn(text, " \n");

		if (column > 0 && strlen(continuation) + column + 1 + len > LINE_WIDTH) {
			text_printf(writer->out, "\n%s%s", writer->indent, continuation);
			column = 0;
		}
		if (column > 0) {
			text_put(writer->out, " ");
			column++;
		}
		put_word(writer, text, len, column == 0);
		column += len;
		text += len;
	}
	text_put(writer->out, "\n");
	return text + strspn(text, "\n");
}

/* A blank line follows each paragraph, and the last item of a list. */
static void put_paragraphs(const struct writer *writer, const char *text)
{
	while (*text) {
		const char *next = put_wrapped(writer, text);

		if (!after_prefix(text, BULLET) || !after_prefix(next, BULLET))
			text_put(writer->out, "\n");
		text = next;
	}
}

void describe_key(const struct rdmasim_host *host, const struct key *key,
		  enum describe_format format, struct text *out)
{
	struct writer writer = { .out = out, .format = format };
	AUTO(text_free) struct text body = { 0 };

	if (format == DESCRIBE_SCDOC) {
		text_printf(out, "*%s*\n", key->name);
		writer.indent = "\t";
	} else {
		text_printf(out, "%s\n", key->name);
		writer.indent = "    ";
	}
	text_put(&body, key->help);
	/* After help of several lines, the facts are a paragraph, not a part of its last line. */
	if (strchr(key->help, '\n'))
		text_put(&body, "\n");
	describe_values(host, key, &body);
	describe_default(host, key, &body);
	if (body.failed)
		out->failed = true;
	put_paragraphs(&writer, text_string(&body));
}

/* Returns the key whose name comes next after @previous in the alphabet, or NULL. */
static const struct key *next_by_name(const struct key *keys, const char *previous)
{
	const struct key *next = NULL;

	for (const struct key *key = keys; key->name; key++) {
		if (strcmp(key->name, previous) <= 0)
			continue;
		if (!next || strcmp(key->name, next->name) < 0)
			next = key;
	}
	return next;
}

void describe_section(const struct rdmasim_host *host, enum key_section_id id,
		      enum describe_format format, struct text *out)
{
	const struct writer writer = { .out = out, .format = format, .indent = "" };
	const struct key_section *section = &key_sections[id];

	text_printf(out, "## %s: %s\n\n", section->name, section->summary);
	if (section->help)
		put_paragraphs(&writer, section->help);
	for (const struct key *key = next_by_name(section->keys, ""); key;
	     key = next_by_name(section->keys, key->name))
		describe_key(host, key, format, out);
}
