/* Decoding a text, and cleaning each of its lines. */
#include "capture/text/lines.h"

#include "base/textfile.h"

#define ESCAPE '\033'
#define ESCAPE_IN_JSON "\\u001b"
#define BELL '\a'
#define DELETE '\177'
#define UTF16_SAMPLE_SIZE 16

/* What quotes, comments, lists, tables and strings put at the start and the end of a line. */
#define LEFT_MARGIN " >#|*~+-/\""
#define RIGHT_MARGIN " |\","

/* What word processors, mail, HTML, Markdown and JSON put in the place of plain characters. */
static const struct {
	const char *typeset, *plain;
} replacements[] = {
	{ "\u00a0", " " },   { "\u2002", " " },	 { "\u2003", " " },  { "\u2007", " " },
	{ "\u2009", " " },   { "\u202f", " " },	 { "\u3000", " " },  { "\u200b", "" },
	{ "\ufeff", "" },    { "\u2018", "'" },	 { "\u2019", "'" },  { "\uff1a", ":" },
	{ "\u2026", "..." }, { "&nbsp;", " " },	 { "&gt;", ">" },    { "&#39;", "'" },
	{ "\\_", "_" },	     { "<br>", " " },	 { "=C2=A0", " " },  { "=A0", " " },
	{ "=09", " " },	     { "=20", " " },	 { "<br/>", " " },   { "<br />", " " },
	{ "</pre>", " " },   { "</code>", " " }, { "&#x27;", "'" },  { "&apos;", "'" },
	{ "\\'", "'" },	     { "\\t", " " },	 { "\\r", " " },     { "\\n", " " },
	{ "&quot;", "\"" },  { "\u201c", "\"" }, { "\u201d", "\"" }, { "\\u00a0", " " },
	{ "\\u0027", "'" },  { "\\u003e", ">" },
};

/*
 * The prose around an output may be in any 8-bit encoding, and a cut may split a character. Neither
 * touches a value, so a byte that is not UTF-8 is taken as Latin-1. A terminal shows no NUL.
 */
static void mend_utf8(const char *data, size_t len, struct text *out)
{
	for (size_t at = 0; at < len;) {
		size_t char_len = utf8_length(data + at, len - at);
		char bytes[UTF8_LENGTH_MAX];

		if (char_len && data[at])
			text_append(out, data + at, char_len);
		else if (data[at])
			text_append(out, bytes, utf8_encode((unsigned char)data[at], bytes));
		at += MAX(char_len, 1);
	}
}

bool lines_are_utf16(const char *data, size_t len)
{
	if (len >= 2 && (memcmp(data, "\xff\xfe", 2) == 0 || memcmp(data, "\xfe\xff", 2) == 0))
		return true;
	for (size_t at = 0; at < UTF16_SAMPLE_SIZE; at += 2)
		if (at + 1 >= len || !data[at] == !data[at + 1])
			return false;
	return true;
}

void lines_open(struct lines *lines, struct facts *facts, const char *name, const char *data,
		size_t len)
{
	AUTO(text_free) struct text mended = { 0 };
	struct rdmasim_error err;
	int ret;

	*lines = (struct lines){ .facts = facts, .place.file = name };
	if (lines_are_utf16(data, len)) {
		/* A cut may have left half a unit at its end. */
		ret = textfile_decode(name, data, len - len % 2, &lines->all, &err);
	} else {
		mend_utf8(data, len, &mended);
		ret = textfile_decode(name, text_string(&mended), mended.len, &lines->all, &err);
	}
	if (mended.failed)
		snapshot_no_memory(facts->snapshot);
	if (ret < 0)
		snapshot_fail(facts->snapshot, ret, "%s", err.message);
}

void lines_close_auto(struct lines *lines)
{
	text_free(&lines->all);
	text_free(&lines->clean);
}

/* Returns the end of a terminal's control sequence. @at follows its escape character. */
static const char *skip_escape_sequence(const char *at, const char *end)
{
	if (at < end && *at == ']') {
		/* The title of a window ends at a bell, or at the next sequence. */
		while (at < end && *at != BELL && *at != ESCAPE)
			at++;
		return at;
	}
	if (at < end && *at == '[') {
		at++;
		while (at < end && *at >= '0' && *at <= '?')
			at++;
	}
	while (at < end && *at >= ' ' && *at <= '/')
		at++;
	return MIN(at + 1, end);
}

static void add_character(struct text *clean, char character)
{
	if (character == '\t' || character == '`')
		character = ' ';
	if ((unsigned char)character < ' ' || character == DELETE)
		return;
	if (character == ' ' && clean->len && clean->data[clean->len - 1] == ' ')
		return;
	if (clean->len || !strchr(LEFT_MARGIN, character))
		text_append(clean, &character, 1);
}

/* Adds the next character or its replacement, and returns what follows it. */
static const char *add_plain(struct text *clean, const char *at)
{
	for (size_t i = 0; i < ARRAY_SIZE(replacements); i++) {
		const char *typeset = replacements[i].typeset;

		if (*at != *typeset || !after_prefix(at, typeset))
			continue;
		for (const char *plain = replacements[i].plain; *plain; plain++)
			add_character(clean, *plain);
		return at + strlen(typeset);
	}
	add_character(clean, *at);
	return at + 1;
}

static void clean_line(struct text *clean, const char *at, const char *end)
{
	while (at < end) {
		if (*at == ESCAPE)
			at = skip_escape_sequence(at + 1, end);
		else if (*at == '\\' && after_prefix(at, ESCAPE_IN_JSON "["))
			at = skip_escape_sequence(at + strlen(ESCAPE_IN_JSON), end);
		else
			at = add_plain(clean, at);
	}
	while (clean->len && strchr(RIGHT_MARGIN, clean->data[clean->len - 1]))
		text_truncate(clean, clean->len - 1);
}

/* @raw is the line before it was cleaned. */
static bool is_elision(const char *raw, const char *clean)
{
	if (!*clean)
		return after_prefix(raw, "--") != NULL;
	return strstr(clean, "...") || strcasestr(clean, "snip");
}

char *lines_next(struct lines *lines)
{
	struct snapshot *snapshot = lines->facts->snapshot;
	const char *start, *end, *after_quotes;

	if (snapshot->failure || lines->offset >= lines->all.len)
		return NULL;
	start = lines->all.data + lines->offset;
	end = strchrnul(start, '\n');
	after_quotes = start + strspn(start, " \t>");
	lines->offset += end - start + 1;
	lines->place.line++;
	lines->unfinished = !*end;
	lines->ends_in_word = !*end && end[-1] != ' ';
	lines->is_fence = after_prefix(after_quotes, "```") || after_prefix(after_quotes, "~~~");

	/* The space allocates the line, so that even an empty line has an address. */
	text_put(&lines->clean, " ");
	text_truncate(&lines->clean, 0);
	if (end - start > LINES_LENGTH_MAX)
		notes_at(lines->facts, lines->place,
			 "passed over, as it is longer than the limit of %d bytes",
			 LINES_LENGTH_MAX);
	else
		clean_line(&lines->clean, start, end);
	if (lines->clean.failed)
		snapshot_no_memory(snapshot);
	lines->is_elision = is_elision(after_quotes, text_string(&lines->clean));
	return snapshot->failure ? NULL : lines->clean.data;
}
