/* Reading the value after a label. */
#include "capture/text/values.h"

#include <ctype.h>
#include <stdio.h>

#include "capture/valid.h"
#include "model/link.h"

#define WORD_SIZE 64
#define GUID_DIGITS 16
#define FULL_GID_LENGTH 39
#define PART_DIGITS_MIN 4
#define TYPE_OF_TWO_PARTS 25208 /* mthca gives this type to the part 25218 too */
#define PHYS_OPA_OFFLINE 9

enum verbs_transport { TRANSPORT_IWARP = 1, TRANSPORT_USNIC, TRANSPORT_USNIC_UDP, TRANSPORT_OTHER };

static void add_number(struct reading *reading, enum fact_id id, uint64_t number)
{
	reading->facts[reading->count].id = id;
	reading->facts[reading->count++].value.number = number;
}

static void add_text(struct reading *reading, enum fact_id id, const char *text)
{
	reading->facts[reading->count].id = id;
	reading->facts[reading->count++].value.text = text;
}

/*
 * Copies the first word, and returns what follows it. A word that is too long becomes "". A comma
 * ends a word unless a digit follows, so that "1,234" is not taken for 1.
 */
static const char *take_word(const char *text, char word[WORD_SIZE])
{
	size_t len = strcspn(text, " ,");

	while (text[len] == ',' && isdigit((unsigned char)text[len + 1]))
		len += 1 + strcspn(text + len + 1, " ,");
	copy_string(word, len < WORD_SIZE ? len + 1 : 1, text);
	return text + len;
}

/* A version or a part number is one word, so that whatever follows it is a remark. */
static void drop_words_after_number(char *text)
{
	char *end = text + strcspn(text, " ");
	bool is_number = isdigit((unsigned char)*text) ||
		(isxdigit((unsigned char)*text) && isdigit((unsigned char)text[1]));

	for (const char *at = text; at < end; at++)
		if (strspn(at, DECIMAL_DIGITS) >= PART_DIGITS_MIN)
			is_number = true;
	/* qedr pads its version, as in "8. 37. 7. 0"; mthca has "MT25208 (MT23108 compat mode)". */
	if (is_number && end[-1] != '.' && !after_prefix(end, " (MT"))
		*end = '\0';
}

bool values_text(char *text, struct reading *reading)
{
	static const char *const remarks[] = { " <", " #", " //", " \u2190" };
	bool has_substance = !*text;

	for (size_t i = 0; i < ARRAY_SIZE(remarks); i++) {
		char *remark = strstr(text, remarks[i]);

		if (remark)
			*remark = '\0';
	}
	drop_words_after_number(text);
	for (const char *at = text; *at; at++)
		if (isalnum((unsigned char)*at))
			has_substance = true;
	/* Dots or "<hidden>" stand for what was taken out. A prompt may follow a cut at once. */
	if (!has_substance || strstr(text, "...") || strpbrk(text, "@$<["))
		return false;
	add_text(reading, reading->id, text);
	reading->open_ended = true;
	return true;
}

bool values_number(char *text, struct reading *reading)
{
	char word[WORD_SIZE];
	uint64_t number;

	reading->open_ended = !*take_word(text, word);
	if (parse_number(word, UINT64_MAX, &number, NULL) < 0)
		return false;
	add_number(reading, reading->id, number);
	return true;
}

bool values_hex8(char *text, struct reading *reading)
{
	if (strcspn(text, " ,") != strlen("0x00010000") || !values_number(text, reading))
		return false;
	reading->open_ended = false;
	return true;
}

bool values_parse_guid(const char *word, uint64_t *guid)
{
	size_t digits = 0;

	for (const char *at = after_prefix(word, "0x") ?: word; *at; at++)
		if (*at != ':')
			digits++;
	return digits == GUID_DIGITS && parse_guid(word, guid, NULL) == 0;
}

bool values_guid(char *text, struct reading *reading)
{
	char word[WORD_SIZE] = "";
	uint64_t guid;

	take_word(text, word);
	if (!values_parse_guid(word, &guid))
		return false;
	add_number(reading, reading->id, guid);
	return true;
}

/* A GID is written in full, but for one of RoCE v2, which is followed by its type. */
bool values_gid(char *text, struct reading *reading)
{
	char word[WORD_SIZE];
	const char *rest = take_word(text, word);

	if (same(word, "unknown")) {
		reading->has_no_gids = true;
		return true;
	}
	if (after_prefix(rest, ", RoCE v2"))
		reading->gid.type = TOLD_GID_V2;
	else if (after_prefix(rest, ", RoCE v1"))
		reading->gid.type = TOLD_GID_V1;
	else if (strlen(word) != FULL_GID_LENGTH)
		return false;
	reading->has_gid = parse_gid(word, reading->gid.raw, NULL) == 0;
	return reading->has_gid;
}

/* Finds the name that @text starts with, as a whole word. */
static bool read_name(const char *text, const struct named *names, struct reading *reading)
{
	for (; names->name; names++) {
		size_t len = strlen(names->name);

		if (strncasecmp(text, names->name, len) == 0 &&
		    !isalnum((unsigned char)text[len])) {
			add_number(reading, reading->id, names->value);
			return true;
		}
	}
	return false;
}

bool values_link_layer(char *text, struct reading *reading)
{
	static const struct named names[] = {
		{ "InfiniBand", LINK_LAYER_INFINIBAND }, { "IB", LINK_LAYER_INFINIBAND },
		{ "Ethernet", LINK_LAYER_ETHERNET },	 { "Unknown", LINK_LAYER_UNKNOWN },
		{ "Unspecified", LINK_LAYER_UNKNOWN },	 { 0 },
	};

	return read_name(text, names, reading);
}

bool values_state_name(char *text, struct reading *reading)
{
	static const struct named states[] = {
		{ "Down", 1 }, { "Initializing", 2 }, { "Armed", 3 }, { "Active", 4 }, { 0 },
	};
	static const struct named phys_states[] = {
		{ "No state change", 0 },
		{ "Sleep", 1 },
		{ "Polling", 2 },
		{ "Disabled", 3 },
		{ "PortConfigurationTraining", 4 },
		{ "LinkUp", 5 },
		{ "LinkErrorRecovery", 6 },
		{ "PhyTest", 7 },
		{ "Offline", PHYS_OPA_OFFLINE },
		{ 0 },
	};

	return read_name(text, reading->id == FACT_STATE ? states : phys_states, reading);
}

/* Reads decimal digits that @after follows. */
static bool read_code(const char *text, char after, uint64_t *code)
{
	size_t digits = strspn(text, DECIMAL_DIGITS);

	*code = strtoull(text, NULL, 10);
	return digits > 0 && text[digits] == after;
}

bool values_sysfs_code(char *text, struct reading *reading)
{
	uint64_t code;

	if (!read_code(text, ':', &code))
		return false;
	add_number(reading, reading->id, code);
	return true;
}

static bool read_verbs_code(const char *text, uint64_t *code)
{
	const char *bracket = strchr(text, '(');

	return bracket && read_code(bracket + 1, ')', code);
}

bool values_verbs_code(char *text, struct reading *reading)
{
	uint64_t code;

	if (!read_verbs_code(text, &code))
		return false;
	add_number(reading, reading->id, code);
	return true;
}

/* The transport InfiniBand is that of several types of node, so it tells nothing. */
bool values_transport(char *text, struct reading *reading)
{
	uint64_t code;

	if (!read_verbs_code(text, &code))
		return false;
	/* The other transports are in the order of their types of node. */
	if (code >= TRANSPORT_IWARP && code <= TRANSPORT_OTHER)
		add_number(reading, FACT_NODE_TYPE, RDMASIM_NODE_RNIC + code - TRANSPORT_IWARP);
	return true;
}

/* Mellanox's drivers give "MT" and the part number. */
bool values_ca_type(char *text, struct reading *reading)
{
	const char *digits = after_prefix(text, "MT");
	uint64_t part = digits ? strtoull(digits, NULL, 10) : 0;

	if (digits && strspn(digits, DECIMAL_DIGITS) < PART_DIGITS_MIN)
		return false;
	if (part && part <= UINT16_MAX && part != TYPE_OF_TWO_PARTS)
		add_number(reading, FACT_PART, part);
	return values_text(text, reading);
}

bool values_gbps(char *text, struct reading *reading)
{
	size_t digits = strspn(text, DECIMAL_DIGITS);
	const char *rest = after_prefix(text + digits, ".5") ?: text + digits;

	if (!digits || (*rest && *rest != ' '))
		return false;
	add_number(reading, FACT_GBPS, strtoull(text, NULL, 10));
	if (after_prefix(rest, " (FDR10)"))
		add_number(reading, FACT_SPEED, SPEED_FDR10);
	reading->open_ended = rest == text + digits && !*rest;
	return true;
}

/* Old kernels name no speed for SDR, as in "10 Gb/sec (4X)". */
bool values_sysfs_rate(char *text, struct reading *reading)
{
	char width_name[WORD_SIZE], speed_name[WORD_SIZE] = "SDR";
	char *bracket = strchr(text, ')');
	uint32_t width, speed;

	/* The file cannot be read while the port's width is not valid. */
	if (after_prefix(text, "unknown")) {
		add_number(reading, FACT_WIDTH, 0);
		return true;
	}
	if (!bracket || !isdigit((unsigned char)*text) ||
	    sscanf(text, "%*[0-9.] Gb/sec (%7[0-9X] %7[A-Z0-9]", width_name, speed_name) < 1)
		return false;
	bracket[1] = '\0';
	add_text(reading, FACT_RATE, text);
	add_number(reading, FACT_GBPS, strtoull(text, NULL, 10));
	if (parse_named(width_name, link_width_names, &width, NULL) == 0)
		add_number(reading, FACT_WIDTH, width);
	if (parse_named(speed_name, link_speed_names, &speed, NULL) == 0)
		add_number(reading, FACT_SPEED, speed);
	return true;
}
