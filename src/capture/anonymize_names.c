/*
 * Replacing host names, domains and serial numbers. Their form does not give them away, so each is
 * learned in a place that is known to hold one, and is then searched for in all other text.
 */
#include <ctype.h>
#include <fnmatch.h>

#include "capture/anonymize_parts.h"
#include "capture/valid.h"

#define NAME_LENGTH_MAX 64 /* Of a longer name, only the start is searched for. */
#define DISTINCTIVE_LENGTH_MIN 6
#define NODE_DESC_SIZE 128

static bool is_alnum(char character)
{
	return isalnum((unsigned char)character);
}

static bool is_label_character(char character)
{
	return is_alnum(character) || character == '-' || character == '_';
}

/* A label is one part of a dotted name. */
static size_t label_length(const char *text)
{
	size_t len = 0;

	while (len < NAME_LENGTH_MAX && is_label_character(text[len]))
		len++;
	return len;
}

/* Returns the length of the labels that follow a host's name, each with its dot. */
static size_t domain_length(const char *text)
{
	size_t len = 0;

	while (text[len] == '.' && isalpha((unsigned char)text[len + 1]))
		len += 1 + label_length(text + len + 1);
	return len;
}

static bool has_any(const char *name, size_t len, int (*is_wanted)(int))
{
	for (size_t i = 0; i < len; i++)
		if (is_wanted((unsigned char)name[i]))
			return true;
	return false;
}

static int is_digit_above_zero(int character)
{
	return character >= '1' && character <= '9';
}

/* Such a name does not turn up by chance, even inside a longer word. */
static bool is_distinctive(const char *name, size_t len)
{
	return len >= DISTINCTIVE_LENGTH_MIN && has_any(name, len, isalpha) &&
		(has_any(name, len, isdigit) || has_any(name, len, ispunct));
}

/* A single letter or a short number would be found in every other file. */
static bool is_worth_searching(const char *name, size_t len)
{
	return len >= DISTINCTIVE_LENGTH_MIN || (len > 1 && has_any(name, len, isalpha));
}

/* Case does not count. */
static uint64_t hash_name(const char *name, size_t len)
{
	char lower[NAME_LENGTH_MAX];

	len = MIN(len, sizeof(lower));
	for (size_t i = 0; i < len; i++)
		lower[i] = (char)tolower((unsigned char)name[i]);
	return hash_bytes(lower, len);
}

static uint32_t learn(struct anonymizer *anonymizer, enum identifier_kind kind, const char *name,
		      size_t len)
{
	if (is_worth_searching(name, len))
		anonymizer->name_lengths[kind] |= UINT64_C(1) << (MIN(len, NAME_LENGTH_MAX) - 1);
	return anonymize_number(anonymizer, kind, hash_name(name, len));
}

/* A host's name gets the same number with or without its domain. */
static uint32_t learn_host(struct anonymizer *anonymizer, const char *name, size_t len)
{
	const char *dot = memchr(name, '.', len);
	size_t domain_len = dot ? name + len - (dot + 1) : 0;

	if (dot && is_distinctive(dot + 1, domain_len))
		learn(anonymizer, IDENTIFIER_DOMAIN, dot + 1, domain_len);
	return learn(anonymizer, IDENTIFIER_HOST_NAME, name, dot ? (size_t)(dot - name) : len);
}

void anonymize_learn_host(struct anonymizer *anonymizer, const char *name, size_t len)
{
	if (len)
		learn_host(anonymizer, name, len);
}

/* Finding the names that have been learned. */

/* Returns the length of the longest known name that starts at @at, or 0. */
static size_t find_known(const struct anonymizer *anonymizer, enum identifier_kind kind,
			 const char *at, bool starts_word)
{
	uint64_t lengths = anonymizer->name_lengths[kind];

	for (size_t len = lengths ? strnlen(at, NAME_LENGTH_MAX) : 0; len > 0; len--) {
		if (!(lengths >> (len - 1) & 1) ||
		    !anonymize_known_number(anonymizer, kind, hash_name(at, len)))
			continue;
		if (is_distinctive(at, len))
			return len;
		if (starts_word && !is_alnum(at[len]) && is_worth_searching(at, len))
			return len;
	}
	return 0;
}

/* Any name in a known domain is that of a host. */
static size_t find_host_in_domain(const struct anonymizer *anonymizer, const char *at)
{
	size_t len = label_length(at);

	if (len && at[len] == '.' && find_known(anonymizer, IDENTIFIER_DOMAIN, at + len + 1, true))
		return len;
	return 0;
}

static size_t replace_host(struct anonymizer *anonymizer, const char *at, bool starts_word,
			   struct text *out)
{
	size_t len = starts_word ? find_host_in_domain(anonymizer, at) : 0;

	if (!len)
		len = find_known(anonymizer, IDENTIFIER_HOST_NAME, at, starts_word);
	if (!len)
		return 0;
	/* Where node17 is known, node170 is another host. */
	len += strspn(at + len, DECIMAL_DIGITS);
	text_printf(out, "host%u", learn(anonymizer, IDENTIFIER_HOST_NAME, at, len));
	return len + domain_length(at + len);
}

size_t anonymize_name_at(struct anonymizer *anonymizer, const char *text, const char *at,
			 struct text *out)
{
	bool starts_word = at == text || !is_alnum(at[-1]);
	size_t len;

	if (!is_alnum(*at))
		return 0;
	len = find_known(anonymizer, IDENTIFIER_SERIAL_NUMBER, at, starts_word);
	if (len) {
		anonymize_serial_number(anonymizer, at, len, out);
		return len;
	}
	len = find_known(anonymizer, IDENTIFIER_DOMAIN, at, starts_word);
	if (len) {
		text_printf(out, "domain%u", learn(anonymizer, IDENTIFIER_DOMAIN, at, len));
		return len;
	}
	return replace_host(anonymizer, at, starts_word, out);
}

void anonymize_serial_number(struct anonymizer *anonymizer, const char *serial, size_t len,
			     struct text *out)
{
	/* Where a board has no serial number, "none" or 0x00000000 must not be searched for. */
	if (len >= DISTINCTIVE_LENGTH_MIN && has_any(serial, len, is_digit_above_zero))
		learn(anonymizer, IDENTIFIER_SERIAL_NUMBER, serial, len);
	text_printf(out, "SN%08u",
		    anonymize_number(anonymizer, IDENTIFIER_SERIAL_NUMBER, hash_name(serial, len)));
}

/* The file node_desc. */

static bool matches_any(const char *const *patterns, const char *text)
{
	for (; *patterns; patterns++)
		if (fnmatch(*patterns, text, 0) == 0)
			return true;
	return false;
}

/* Returns what follows @prefix and a number in @text, or NULL if @text does not start so. */
static const char *after_numbered(const char *text, const char *prefix)
{
	const char *number = after_prefix(text, prefix);

	if (!number || !isdigit((unsigned char)*number))
		return NULL;
	return number + strspn(number, DECIMAL_DIGITS);
}

static bool is_numbered(const char *text, const char *prefix)
{
	const char *rest = after_numbered(text, prefix);

	return rest && !*rest;
}

/* Such as "MT4119 ConnectX5   Mellanox Technologies". */
static bool is_mellanox_default(const char *description)
{
	static const char *const families[] = { " ConnectX", " ConnectIB", " BlueField" };
	const char *family = after_numbered(description, "MT");

	for (size_t i = 0; family && i < ARRAY_SIZE(families); i++) {
		const char *rest = after_prefix(family, families[i]);

		if (!rest)
			continue;
		rest += strspn(rest, DECIMAL_DIGITS "-DLx");
		return *rest == ' ' && same(rest + strspn(rest, " "), "Mellanox Technologies");
	}
	return false;
}

/*
 * Whether a description is known to name no machine. The built-in models cannot say this, because a
 * model may have a host's name there too.
 */
static bool is_default_node_desc(const char *description)
{
	static const char *const patterns[] = {
		"",
		"rxe",
		"Software iWARP stack",
		"localhost",
		"localhost.localdomain",
		"Broadcom NetXtreme-C/E RoCE Driver HCA",
		"cxgb4 Chelsio Communications",
		"Elastic RDMA Adapter stack",
		"Emulex OneConnect RoCE HCA",
		"QLogic 579xx RoCE HCA",
		NULL,
	};

	return matches_any(patterns, description) || is_numbered(description, "@ HCA-") ||
		is_mellanox_default(description);
}

static bool is_device_name(const char *word, const char *device)
{
	static const char *const prefixes[] = { "HCA-", "mlx4_", "mlx5_", "mlx5_bond_", "hfi1_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (is_numbered(word, prefixes[i]))
			return true;
	return same(word, device);
}

/* Drivers and firmware put these before a host's name, or in its place. */
static bool is_vendor_word(const char *word)
{
	static const char *const patterns[] = {
		"Intel",	 "QLogic", "Mellanox", "NVIDIA",    "Broadcom",	  "Technologies",
		"Infini[bB]and", "RoCE",   "HCA",      "ConnectX*", "BlueField*", NULL,
	};

	return matches_any(patterns, word) || is_numbered(word, "MT");
}

/*
 * node_desc is free text, which rdma-ndd sets to "HOST DEVICE". The first word that is not known to
 * be something else is taken for the host's name. Of the rest, only a device's name is kept.
 */
static void put_description(struct anonymizer *anonymizer, const char *device, char *description,
			    struct text *out)
{
	const char *const separators = " \t,;:/=()[]@#";
	const char *device_word = NULL;
	uint32_t host = 0;
	char *rest;

	for (char *word = strtok_r(description, separators, &rest); word;
	     word = strtok_r(NULL, separators, &rest)) {
		if (is_device_name(word, device))
			device_word = word;
		else if (!host && !is_vendor_word(word))
			host = learn_host(anonymizer, word, strlen(word));
		else if (strpbrk(word, ".-") && is_distinctive(word, strlen(word)) &&
			 !is_vendor_word(word))
			learn_host(anonymizer, word, strlen(word));
	}
	if (host || !device_word)
		text_printf(out, "host%u%s", host, device_word ? " " : "");
	if (device_word)
		anonymize_text(anonymizer, device_word, out);
}

void anonymize_node_desc(struct anonymizer *anonymizer, const char *device, const char *content,
			 struct text *out)
{
	size_t len = strcspn(content, "\n");
	char description[NODE_DESC_SIZE] = "";

	copy_string(description, MIN(len + 1, sizeof(description)), content);
	if (is_default_node_desc(description))
		text_put(out, description);
	else
		put_description(anonymizer, device, description, out);
	if (content[len])
		text_put(out, "\n");
}
