/*
 * Reading `rdma link` and `rdma dev`. Each prints a line for a port or a device: its name, and then
 * pairs of a key and a value.
 *
 *	link mlx5_0/1 state ACTIVE physical_state LINK_UP netdev eth0
 *	1/1: mlx5_0/1: state ACTIVE physical_state LINK_UP                (before iproute2 5.2)
 *	0: mlx5_0: node_type ca fw 28.41.1000 node_guid ... sys_image_guid ...
 */
#include <ctype.h>

#include "capture/text/scan.h"
#include "capture/text/values.h"
#include "capture/valid.h"
#include "model/codes.h"

#define WORD_SIZE (2 * DEVICE_NAME_SIZE)

/* Unlike in sysfs, physical state 4 is called ARMED. */
static const struct named rdma_phys_state_names[] = {
	{ "NOP", 0 },
	{ "SLEEP", 1 },
	{ "POLLING", 2 },
	{ "DISABLED", 3 },
	{ "ARMED", 4 },
	{ "LINK_UP", 5 },
	{ "LINK_ERROR_RECOVER", 6 },
	{ "PHY_TEST", 7 },
	{ "OPA_OFFLINE", 9 },
	{ "OPA_TEST", 11 },
	{ 0 },
};

static const struct named rdma_node_type_names[] = {
	{ "ca", 1 },	{ "switch", 2 },    { "router", 3 },	  { "rnic", 4 },
	{ "usnic", 5 }, { "usnic_udp", 6 }, { "unspecified", 7 }, { 0 },
};

struct rdma_key {
	const char *name;
	enum fact_id fact; /* FACT_NONE for a key that is not kept */
	bool may_be_first;
	const struct named *names;
};

static const struct rdma_key rdma_keys[] = {
	{ "subnet_prefix", FACT_SUBNET_PREFIX, .may_be_first = true },
	{ "lid", FACT_LID, .may_be_first = true },
	{ "sm_lid", FACT_SM_LID },
	{ "lmc", FACT_LMC },
	{ "state", FACT_STATE, .names = state_names, .may_be_first = true },
	{ "physical_state", FACT_PHYS_STATE, .names = rdma_phys_state_names },
	{ "netdev", FACT_NETDEV },
	{ "netdev_index" },
	{ "node_type", FACT_NODE_TYPE, .names = rdma_node_type_names, .may_be_first = true },
	{ "protocol" },
	{ "fw", FACT_FW_VER },
	{ "node_guid", FACT_NODE_GUID },
	{ "sys_image_guid", FACT_SYS_IMAGE_GUID },
	{ "adaptive-moderation" },
	{ "caps:" },
};

/* Copies the first word, and returns the next. A word that is too long becomes "". */
static const char *take_word(const char *text, char word[WORD_SIZE])
{
	size_t len = strcspn(text, " ");

	copy_string(word, len < WORD_SIZE ? len + 1 : 1, text);
	return text + len + strspn(text + len, " ");
}

/* Returns the key that @text starts with, or NULL. */
static const struct rdma_key *key_at(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(rdma_keys); i++) {
		const char *rest = after_prefix(text, rdma_keys[i].name);

		if (rest && (!*rest || *rest == ' '))
			return &rdma_keys[i];
	}
	return NULL;
}

static bool parse_value(const struct rdma_key *key, const char *word, struct fact *value)
{
	uint32_t code;

	if (key->names) {
		if (parse_named(word, key->names, &code, NULL) < 0)
			return false;
		value->number = code;
		return true;
	}
	switch (fact_kinds[key->fact].form) {
	case FORM_TEXT:
		value->text = word;
		if (key->fact == FACT_NETDEV && !facts_is_name(KEYS_NETDEV, word))
			return false;
		return *word && !strstr(word, "...");
	case FORM_GUID:
		return values_parse_guid(word, &value->number);
	default:
		return parse_number(word, UINT64_MAX, &value->number, NULL) == 0;
	}
}

/*
 * Judges a value at the very end of the text. A netdev is the last value of a whole output too, and
 * its name nearly always ends in a digit.
 */
static bool accept_last_value(struct scan *scan, const struct rdma_key *key, const char *word)
{
	if (key->names || fact_kinds[key->fact].form == FORM_GUID)
		return true;
	if (key->fact != FACT_NETDEV || !isdigit((unsigned char)word[strlen(word) - 1]))
		return false;
	notes_at(scan->facts, scan->lines.place,
		 "the text ends without a newline, so check that the netdev's name is whole");
	return true;
}

static void read_pair(struct scan *scan, const struct rdma_key *key, const char *word, bool is_last)
{
	struct rdma_entry *entry = &scan->rdma;
	struct fact value = { .place = scan->lines.place };
	bool may_be_cut = is_last && scan->lines.ends_in_word;
	bool is_valid;

	if (key->fact == FACT_NONE) {
		notes_about(scan->facts, key->name,
			    "left out of what rdma prints, and so the model's");
		return;
	}
	if (fact_is_of_port(key->fact) != (entry->port != NULL))
		return;
	if (key->fact == FACT_NETDEV)
		entry->has_netdev = true;
	if (key->fact == FACT_SUBNET_PREFIX || key->fact == FACT_LID)
		entry->has_lid = true;
	if (entry->port && key->fact == FACT_STATE && !entry->has_lid)
		entry->port->has_no_lid = true;
	is_valid = parse_value(key, word, &value);
	if (key->fact == FACT_PHYS_STATE || key->fact == FACT_SYS_IMAGE_GUID)
		entry->is_whole = is_valid || same(word, "UNKNOWN");
	if (!is_valid || (may_be_cut && !accept_last_value(scan, key, word))) {
		scan_note_bad_value(scan, key->name);
		return;
	}
	facts_tell(scan->facts, entry->port ? &entry->port->is : &entry->device->is, key->fact,
		   &value);
}

/* Returns what follows the last pair. */
static const char *read_pairs(struct scan *scan, const char *text)
{
	const struct rdma_key *key = TAKE(scan->rdma.wrapped_key);
	char word[WORD_SIZE];

	if (key) {
		text = take_word(text, word);
		read_pair(scan, key, word, !*text);
	}
	while ((key = key_at(text))) {
		text = take_word(text, word);
		if (!*text) {
			scan->rdma.wrapped_key = key;
			break;
		}
		text = take_word(text, word);
		read_pair(scan, key, word, !*text);
	}
	/* What is left may be the start of the key netdev. */
	if (*text && after_prefix("netdev", text))
		scan->rdma.is_whole = false;
	scan->rdma.place = scan->lines.place;
	return text;
}

void rdma_close(struct scan *scan)
{
	struct rdma_entry *entry = &scan->rdma;

	if (entry->wrapped_key)
		entry->is_whole = false;
	if (entry->device && !entry->is_whole)
		scan_note_cut(scan, "rdma", entry->device, entry->place);
	if (entry->port && entry->has_lid)
		facts_tell_number(scan->facts, &entry->port->is, FACT_LINK_LAYER,
				  LINK_LAYER_INFINIBAND, entry->place);
	if (entry->port && entry->is_whole && !entry->has_netdev)
		facts_tell_text(scan->facts, &entry->port->is, FACT_NETDEV, "", entry->place);
	scan->rdma = (struct rdma_entry){ 0 };
}

/* @name is the word before the first key: "DEVICE/PORT" or "DEVICE", perhaps with a colon. */
static bool open_entry(struct scan *scan, char *name, bool is_port)
{
	struct rdma_entry *entry = &scan->rdma;
	size_t len = strlen(name);
	bool has_colon = len && name[len - 1] == ':';
	char *slash = strchr(name, '/');
	uint64_t number = 0;

	if (has_colon)
		name[len - 1] = '\0';
	if (is_port && (!slash || parse_number(slash + 1, UINT32_MAX, &number, NULL) < 0))
		return false;
	if (is_port)
		*slash = '\0';
	if ((!is_port && !has_colon) || !facts_is_name(KEYS_DEVICE, name))
		return false;

	scan_begin_output(scan);
	entry->device = facts_device(scan->facts, name, scan->lines.place);
	if (is_port)
		entry->port = facts_port(scan->facts, entry->device, number, scan->lines.place);
	if (scan->facts->snapshot->failure)
		return false;
	if (!entry->device->index)
		entry->device->index = ++scan->facts->last_index;
	return true;
}

/* The word before a name is "link", its end, or an index. It shows that the name is whole. */
static bool leads_to_name(const char *word)
{
	size_t len = strlen(word);

	return len && (word[len - 1] == 'k' || word[len - 1] == ':');
}

/* A wrapped line goes on at once, and a whole entry only with its netdev or details. */
static bool continues_entry(const struct scan *scan, const char *line)
{
	const struct rdma_entry *entry = &scan->rdma;
	char word[WORD_SIZE];
	const char *rest = take_word(line, word);

	if (!entry->device || scan->lines.place.line > entry->place.line + 1)
		return false;
	if (entry->wrapped_key)
		return !*rest || key_at(rest);
	return key_at(line) && !(entry->is_whole && key_at(line)->may_be_first);
}

bool rdma_read_line(struct scan *scan, char *line)
{
	char before[WORD_SIZE] = "", name[WORD_SIZE];
	const char *at = line;
	bool read = false;

	if (continues_entry(scan, line)) {
		at = read_pairs(scan, line);
		read = true;
	}
	if (!read && (strstr(line, " physical_state ") || strstr(line, " node_type ")) &&
	    !key_at(take_word(line, name)))
		scan_read_host_prefix(scan, line);
	while (*at) {
		const struct rdma_key *key;
		uint64_t index = strtoull(before, NULL, 10);
		bool has_index = isdigit((unsigned char)*before);

		at = take_word(at, name);
		key = leads_to_name(before) ? key_at(at) : NULL;
		copy_string(before, sizeof(before), name);
		if (key && key->may_be_first &&
		    open_entry(scan, name, fact_is_of_port(key->fact))) {
			if (has_index && !scan->rdma.port)
				facts_tell_number(scan->facts, &scan->rdma.device->is, FACT_INDEX,
						  index, scan->lines.place);
			at = read_pairs(scan, at);
			read = true;
		}
	}
	if (!read && strstr(line, "physical_state "))
		notes_at(scan->facts, scan->lines.place,
			 "this output of rdma names no port in full, so it is left out");
	else if (!read && scan->rdma.port && scan->lines.unfinished && after_prefix(line, "link "))
		scan_note_bad_value(scan, "port");
	return read;
}
