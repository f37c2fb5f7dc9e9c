/* Finding the statements of a TOML 1.0 file. */
#include "cri/toml.h"

#include "base/textfile.h"

#define BARE_KEY "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

struct scanner {
	struct toml *toml;
	const char *at;
	struct text name; /* of what is being scanned */
	size_t header_len;
	unsigned int depth, array_depth;
	const char *counted; /* @place is the place of this byte */
	struct place place;
	struct rdmasim_error *err;
};

static size_t offset(const struct scanner *scanner)
{
	return scanner->at - scanner->toml->text;
}

static struct place here(struct scanner *scanner)
{
	for (; scanner->counted < scanner->at; scanner->counted++) {
		if (*scanner->counted == '\n') {
			scanner->place.line++;
			scanner->place.column = 0;
		}
		scanner->place.column++;
	}
	return scanner->place;
}

static int expected(struct scanner *scanner, const char *what)
{
	return error_at(scanner->err, here(scanner), "this is not TOML: expected %s", what);
}

static bool skip(struct scanner *scanner, const char *word)
{
	const char *rest = after_prefix(scanner->at, word);

	if (rest)
		scanner->at = rest;
	return rest != NULL;
}

static void skip_spaces(struct scanner *scanner)
{
	scanner->at += strspn(scanner->at, " \t\r");
}

/* Returns whether only a comment was left on the line, and then goes to the next line. */
static bool skip_end_of_line(struct scanner *scanner)
{
	skip_spaces(scanner);
	if (*scanner->at == '#')
		scanner->at += strcspn(scanner->at, "\n");
	return *scanner->at == '\0' || skip(scanner, "\n");
}

static void skip_blank_lines(struct scanner *scanner)
{
	while (*scanner->at && skip_end_of_line(scanner))
		continue;
}

/* @quotes is the one or three quotes that have opened the string. */
static int skip_rest_of_string(struct scanner *scanner, const char *quotes)
{
	const bool is_multi_line = quotes[1] != '\0';

	while (!skip(scanner, quotes)) {
		if (*scanner->at == '\\' && quotes[0] == '"')
			scanner->at++;
		if (*scanner->at == '\0' || (*scanner->at == '\n' && !is_multi_line))
			return expected(scanner, "the end of a string");
		scanner->at++;
	}
	/* The text of such a string may itself end in quotes. */
	if (is_multi_line)
		scanner->at += strspn(scanner->at, quotes);
	return 0;
}

int toml_put_key(struct text *out, const char *key, size_t len)
{
	if (len > 0 && strspn(key, BARE_KEY) >= len)
		return text_append(out, key, len);
	text_put(out, "\"");
	for (size_t i = 0; i < len; i++) {
		if (key[i] == '"' || key[i] == '\\')
			text_put(out, "\\");
		text_append(out, key + i, 1);
	}
	return text_put(out, "\"");
}

static int scan_part_of_key(struct scanner *scanner)
{
	const char *start = scanner->at;
	const char quote[] = { *start, '\0' };
	size_t len = strspn(start, BARE_KEY);

	if (len > 0) {
		scanner->at += len;
		text_append(&scanner->name, start, len);
		return 0;
	}
	if (!skip(scanner, "\"") && !skip(scanner, "'"))
		return expected(scanner, "a key");
	if (skip_rest_of_string(scanner, quote) < 0)
		return -EINVAL;
	len = scanner->at - start;
	if (*start == '"' && memchr(start, '\\', len))
		text_append(&scanner->name, start, len);
	else
		toml_put_key(&scanner->name, start + 1, len - 2);
	return 0;
}

/* Adds a key, which may have dots, to the name. */
static int scan_key(struct scanner *scanner)
{
	do {
		skip_spaces(scanner);
		if (scanner->name.len > 0)
			text_put(&scanner->name, ".");
		if (scan_part_of_key(scanner) < 0)
			return -EINVAL;
		if (scanner->name.len > TOML_NAME_MAX)
			return error_at(scanner->err, here(scanner),
					"a name is longer than the limit of %d bytes",
					TOML_NAME_MAX);
		skip_spaces(scanner);
	} while (skip(scanner, "."));
	return text_status(&scanner->name) < 0 ? error_no_memory(scanner->err) : 0;
}

static int add_entry(struct scanner *scanner, enum toml_kind kind, struct place place)
{
	struct toml_entry entry = { .kind = kind,
				    .header_len = scanner->header_len,
				    .place = place };

	if (scanner->toml->entries.len == TOML_ENTRIES_MAX)
		return error_at(scanner->err, place, "the file has more than the limit of %d keys",
				TOML_ENTRIES_MAX);
	entry.name = strdup(text_string(&scanner->name));
	if (!entry.name || vec_push(&scanner->toml->entries, entry) < 0) {
		free(entry.name);
		return error_no_memory(scanner->err);
	}
	return 0;
}

static int scan_value(struct scanner *scanner);

/* A key of a table within an array has no name of its own, and so gets no entry. */
static int scan_pair(struct scanner *scanner)
{
	const size_t table_len = scanner->name.len;
	const size_t index = scanner->toml->entries.len;
	const struct place place = here(scanner);
	const bool has_entry = scanner->array_depth == 0;
	size_t value_start;
	int ret = scan_key(scanner);

	if (ret < 0)
		return ret;
	if (!skip(scanner, "="))
		return expected(scanner, "'='");
	skip_spaces(scanner);
	value_start = offset(scanner);
	if (has_entry)
		ret = add_entry(scanner, *scanner->at == '{' ? TOML_INLINE_TABLE : TOML_VALUE,
				place);
	if (ret == 0)
		ret = scan_value(scanner);
	if (ret == 0 && has_entry) {
		scanner->toml->entries.items[index].value_start = value_start;
		scanner->toml->entries.items[index].value_end = offset(scanner);
	}
	text_truncate(&scanner->name, table_len);
	return ret;
}

static int scan_items(struct scanner *scanner, int (*scan_item)(struct scanner *), const char *end)
{
	if (++scanner->depth > TOML_DEPTH_MAX)
		return error_at(scanner->err, here(scanner),
				"values are nested deeper than the limit of %d", TOML_DEPTH_MAX);
	skip_blank_lines(scanner);
	while (!skip(scanner, end)) {
		int ret = scan_item(scanner);

		if (ret < 0)
			return ret;
		skip_blank_lines(scanner);
		if (!skip(scanner, ",") && *scanner->at != *end)
			return expected(scanner, "',' or a closing bracket");
		skip_blank_lines(scanner);
	}
	scanner->depth--;
	return 0;
}

static int scan_value(struct scanner *scanner)
{
	static const char *const quotes[] = { "\"\"\"", "'''", "\"", "'" };
	size_t len;
	int ret;

	for (size_t i = 0; i < ARRAY_SIZE(quotes); i++)
		if (skip(scanner, quotes[i]))
			return skip_rest_of_string(scanner, quotes[i]);
	if (skip(scanner, "{"))
		return scan_items(scanner, scan_pair, "}");
	if (skip(scanner, "[")) {
		scanner->array_depth++;
		ret = scan_items(scanner, scan_value, "]");
		scanner->array_depth--;
		return ret;
	}
	/* A number, a boolean or a date, which may have a space in it. */
	len = strspn(scanner->at, BARE_KEY "+.: ");
	while (len > 0 && scanner->at[len - 1] == ' ')
		len--;
	scanner->at += len;
	return len > 0 ? 0 : expected(scanner, "a value");
}

static int scan_header(struct scanner *scanner)
{
	const struct place place = here(scanner);
	const bool is_array = skip(scanner, "[[");
	int ret;

	if (!is_array)
		skip(scanner, "[");
	text_truncate(&scanner->name, 0);
	ret = scan_key(scanner);
	if (ret < 0)
		return ret;
	if (!skip(scanner, is_array ? "]]" : "]"))
		return expected(scanner, "']'");
	scanner->header_len = scanner->name.len;
	return add_entry(scanner, is_array ? TOML_ARRAY_HEADER : TOML_HEADER, place);
}

static int scan_statement(struct scanner *scanner)
{
	const size_t first_entry = scanner->toml->entries.len;
	const size_t start = offset(scanner);
	int ret;

	if (skip_end_of_line(scanner))
		return 0;
	ret = *scanner->at == '[' ? scan_header(scanner) : scan_pair(scanner);
	if (ret < 0)
		return ret;
	if (!skip_end_of_line(scanner))
		return expected(scanner, "the end of the line");
	for (size_t i = first_entry; i < scanner->toml->entries.len; i++) {
		scanner->toml->entries.items[i].start = start;
		scanner->toml->entries.items[i].end = offset(scanner);
	}
	return 0;
}

int toml_scan(struct toml *toml, const char *file, const char *text, struct rdmasim_error *err)
{
	const char *start = after_prefix(text, BYTE_ORDER_MARK_IN_UTF8) ?: text;
	struct scanner scanner = {
		.toml = toml,
		.at = start,
		.counted = start,
		.place = { .file = file, .line = 1, .column = 1 },
		.err = err,
	};
	int ret = 0;

	toml->text = text;
	while (ret == 0 && *scanner.at)
		ret = scan_statement(&scanner);
	text_free(&scanner.name);
	return ret;
}

void toml_free_auto(struct toml *toml)
{
	vec_each(entry, &toml->entries)
		free(entry->name);
	vec_free(&toml->entries);
}

const char *toml_name_within(const struct toml_entry *entry, const char *table)
{
	const char *rest = after_prefix(entry->name, table);

	if (!table[0])
		return entry->name;
	return rest ? after_prefix(rest, ".") : NULL;
}

const struct toml_entry *toml_find(const struct toml *toml, const char *table, const char *key)
{
	vec_each(entry, &toml->entries) {
		const char *rest = toml_name_within(entry, table);

		if (rest && same(rest, key))
			return entry;
	}
	return NULL;
}

int toml_put_value(struct text *out, const struct toml *toml, const struct toml_entry *entry)
{
	return text_append(out, toml->text + entry->value_start,
			   entry->value_end - entry->value_start);
}

int toml_get_string(const struct toml *toml, const struct toml_entry *entry, struct text *out,
		    struct rdmasim_error *err)
{
	const char *value = toml->text + entry->value_start;
	const size_t len = entry->value_end - entry->value_start;
	const bool is_string = len > 0 && (value[0] == '"' || value[0] == '\'');

	if (!is_string || strcspn(value + 1, "\"'\\") != len - 2)
		return error_at(err, entry->place,
				"%.300s must be a string in one pair of quotes, without escapes",
				entry->name);
	return text_append(out, value + 1, len - 2) < 0 ? error_no_memory(err) : 0;
}
