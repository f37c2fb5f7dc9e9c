/* Anonymizing texts and whole files: deciding what each may hold, and keeping the numbers. */
#include <ctype.h>
#include <fnmatch.h>

#include "capture/anonymize_parts.h"
#include "capture/valid.h"

#define HEX_DUMP_BYTES_MIN 8
#define SHORT_TEXT_MAX 48
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LETTERS CAPITALS "abcdefghijklmnopqrstuvwxyz"

/* What tells the subject of a file's name, or of the label that starts a line. */
struct subject {
	const char *parts[3]; /* These count anywhere. Both lists end with NULL. */
	const char *words[6]; /* These count only with no letter on either side. */
};

static const struct subject serial_subject = { { "serial" }, { "sn", "s/n" } };
static const struct subject version_subject = { { "version" },
						{ "ver", "rev", "fw", "firmware", "release" } };
static const struct subject address_subject = { { "guid", "addr" }, { "mac", "gids", "gid" } };

void anonymize_free(struct anonymizer *anonymizer)
{
	for (int kind = 0; kind < IDENTIFIER_KINDS; kind++)
		map_free_with_values(&anonymizer->numbers[kind]);
}

uint32_t anonymize_known_number(const struct anonymizer *anonymizer, enum identifier_kind kind,
				uint64_t value)
{
	const uint32_t *number = map_get(&anonymizer->numbers[kind], value);

	return number ? *number : 0;
}

uint32_t anonymize_number(struct anonymizer *anonymizer, enum identifier_kind kind, uint64_t value)
{
	struct map *numbers = &anonymizer->numbers[kind];
	uint32_t *number = map_get(numbers, value);

	if (number)
		return *number;
	number = malloc(sizeof(*number));
	if (!number || map_put(numbers, value, number) < 0) {
		free(number);
		anonymizer->out_of_memory = true;
		return 0;
	}
	*number = numbers->len;
	return *number;
}

static int status_of(const struct anonymizer *anonymizer, const struct text *out)
{
	if (anonymizer->out_of_memory)
		return -ENOMEM;
	return text_status(out);
}

static void put_text(struct anonymizer *anonymizer, const char *text, enum text_kind kind,
		     struct text *out)
{
	const char *at = text;

	while (*at) {
		size_t len = anonymize_address_at(anonymizer, text, at, kind, out);

		if (!len)
			len = anonymize_name_at(anonymizer, text, at, out);
		if (!len) {
			text_append(out, at, 1);
			len = 1;
		}
		at += len;
	}
}

int anonymize_text(struct anonymizer *anonymizer, const char *text, struct text *out)
{
	put_text(anonymizer, text, TEXT_ANY, out);
	return status_of(anonymizer, out);
}

/* Lines. */

static bool has_word(const char *text, const char *word)
{
	for (const char *at = strstr(text, word); at; at = strstr(at + 1, word)) {
		bool starts_word = at == text || !isalpha((unsigned char)at[-1]);

		if (starts_word && !isalpha((unsigned char)at[strlen(word)]))
			return true;
	}
	return false;
}

/* Of a long label, only the end counts. */
static bool label_matches(const struct subject *subject, const char *label, size_t len)
{
	char lower[SHORT_TEXT_MAX + 1] = "";

	if (len > SHORT_TEXT_MAX) {
		label += len - SHORT_TEXT_MAX;
		len = SHORT_TEXT_MAX;
	}
	for (size_t i = 0; i < len; i++)
		lower[i] = (char)tolower((unsigned char)label[i]);
	for (const char *const *part = subject->parts; *part; part++)
		if (strstr(lower, *part))
			return true;
	for (const char *const *word = subject->words; *word; word++)
		if (has_word(lower, *word))
			return true;
	return false;
}

static enum text_kind kind_for_label(const char *label, size_t len, enum text_kind otherwise)
{
	if (label_matches(&version_subject, label, len))
		return TEXT_VERSION;
	if (label_matches(&address_subject, label, len))
		return TEXT_ADDRESS;
	return otherwise;
}

/* Whether the line has bytes in hexadecimal with blanks between, as a cable's memory dump has. */
static bool is_hex_dump(const char *line)
{
	unsigned int bytes = 0;

	line += strspn(line, " \t");
	while (*line && bytes < HEX_DUMP_BYTES_MIN) {
		if (strspn(line, HEX_DIGITS) != 2)
			return false;
		bytes++;
		line += 2;
		line += strspn(line, " \t");
	}
	return bytes == HEX_DUMP_BYTES_MIN;
}

/* This also covers the column of characters that some dumps have. */
static void zero_hex_dump(char *line)
{
	for (; *line; line++)
		if (!isblank((unsigned char)*line))
			*line = '0';
}

/* Replaces all of @text but the blanks around it. */
static void put_serial_number(struct anonymizer *anonymizer, const char *text, struct text *out)
{
	size_t blanks = strspn(text, " \t");
	size_t len = strlen(text + blanks);

	text_append(out, text, blanks);
	while (len && isblank((unsigned char)text[blanks + len - 1]))
		len--;
	if (len)
		anonymize_serial_number(anonymizer, text + blanks, len, out);
}

static void put_line(struct anonymizer *anonymizer, char *line, enum text_kind kind_of_file,
		     struct text *out)
{
	char *separator = strpbrk(line, ":=");
	size_t label_len = separator ? (size_t)(separator - line) : 0;

	if (is_hex_dump(line))
		zero_hex_dump(line);
	else if (separator && is_hex_dump(separator + 1))
		zero_hex_dump(separator + 1);

	if (separator && label_matches(&serial_subject, line, label_len)) {
		/* Of a line such as "Serial: MT2219X01234", only the label is kept. */
		char mark = *separator;

		*separator = '\0';
		put_text(anonymizer, line, kind_of_file, out);
		text_append(out, &mark, 1);
		put_serial_number(anonymizer, separator + 1, out);
	} else if (strcasestr(line, "serial")) {
		put_serial_number(anonymizer, line, out);
	} else {
		put_text(anonymizer, line, kind_for_label(line, label_len, kind_of_file), out);
	}
}

/* Whole files. */

static void put_lines(struct anonymizer *anonymizer, const char *file_name, const char *content,
		      struct text *out)
{
	bool holds_serial = label_matches(&serial_subject, file_name, strlen(file_name));
	enum text_kind kind = kind_for_label(file_name, strlen(file_name), TEXT_ANY);

	while (*content) {
		size_t len = strcspn(content, "\n");
		AUTO(free) char *line = strndup(content, len);

		if (!line) {
			anonymizer->out_of_memory = true;
			return;
		}
		if (holds_serial)
			put_serial_number(anonymizer, line, out);
		else
			put_line(anonymizer, line, kind, out);
		content += len;
		if (*content == '\n') {
			text_put(out, "\n");
			content++;
		}
	}
}

/* Whether @text is not empty, and has no characters but those of @set. */
static bool consists_of(const char *text, const char *set)
{
	return *text && !text[strspn(text, set)];
}

static bool matches(const char *pattern, const char *text)
{
	return fnmatch(pattern, text, 0) == 0;
}

static bool has_impersonal_form(const char *dir_name, const char *name, const char *line)
{
	if (strstr(dir_name, "counters") || same(dir_name, "statistics"))
		return consists_of(line, DECIMAL_DIGITS);
	if (same(dir_name, "pkeys"))
		return matches("0x????", line);
	if (same(dir_name, "types"))
		return matches("*RoCE v?", line);
	if (same(name, "state") || same(name, "phys_state") || same(name, "node_type"))
		return matches("?: *", line) && consists_of(line + strlen("4: "), LETTERS "_ ");
	if (same(name, "rate")) {
		size_t number_len = strspn(line, DECIMAL_DIGITS ".");

		return number_len > 0 && matches(" Gb/sec (*)", line + number_len);
	}
	if (same(name, "link_layer") || same(name, "operstate") || same(name, "duplex"))
		return consists_of(line, LETTERS);
	if (same(name, "fw_ver"))
		return consists_of(line, DECIMAL_DIGITS ".");
	if (same(name, "board_id"))
		return matches("[A-Z][A-Z][A-Z_]*", line) &&
			consists_of(line + strlen("MT_"), DECIMAL_DIGITS CAPITALS);
	return false;
}

/*
 * Whether the kernel fills the file from a fixed set of words, or with a count or a version. A host
 * that is called "active" or "ethernet" must not spoil such a file.
 */
static bool is_impersonal(const char *dir_name, const char *name, const char *content)
{
	size_t len = strcspn(content, "\n");
	char line[SHORT_TEXT_MAX] = "";

	if (len >= sizeof(line) || strlen(content) > len + 1)
		return false;
	copy_string(line, len + 1, content);
	return has_impersonal_form(dir_name, name, line);
}

int anonymize_file(struct anonymizer *anonymizer, const char *dir_name, const char *name,
		   const char *data, size_t len, struct text *out)
{
	if (!valid_text(data, len)) {
		/* There is no telling what a binary file holds, so it becomes zeros. */
		for (size_t i = 0; i < len; i++)
			text_append(out, "\0", 1);
	} else if (is_impersonal(dir_name, name, data)) {
		text_put(out, data);
	} else if (same(name, "node_desc")) {
		anonymize_node_desc(anonymizer, dir_name, data, out);
	} else {
		/* The files of a table have numbers for names, and the table's name says more. */
		bool is_numbered = strspn(name, DECIMAL_DIGITS) == strlen(name);

		put_lines(anonymizer, is_numbered ? dir_name : name, data, out);
	}
	return status_of(anonymizer, out);
}
