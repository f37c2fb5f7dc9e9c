/*
 * Reading `rdma -j link` and `rdma -j dev`. Each prints an object for a port or a device, with the
 * keys of its plain output. An object is turned into that plain line, which rdma.c then reads.
 *
 *	{"ifindex":0,"ifname":"mlx5_0","port":1,"state":"ACTIVE","physical_state":"LINK_UP"}
 *	{"ifindex":1,"port":1,"ifname":"mlx5_0/1", ...}                   (older versions)
 *
 * Pasted JSON may be cut, quoted or escaped, and a cleaned line has lost its outer quotes. So no
 * parser of JSON is used: a key is any word that a quote and a colon follow.
 */
#include "capture/text/scan.h"

#define QUOTES "\"'\\"
#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyz_-"

/* Stands for a value that rdma would not print. The plain reader notes a value that has dots. */
#define UNREADABLE "..."

/* The members after those that name the port are in the order of the plain output. */
enum { MEMBER_INDEX, MEMBER_NAME, MEMBER_PORT, MEMBER_FIRST_PAIR };

static const struct member {
	const char *key;
	bool is_telling; /* no other output of iproute2 has this key */
	const char *plain_key; /* if that differs */
} members[] = {
	[MEMBER_INDEX] = { "ifindex" },
	[MEMBER_NAME] = { "ifname" },
	[MEMBER_PORT] = { "port" },
	{ "subnet_prefix", .is_telling = true },
	{ "lid", .is_telling = true },
	{ "sm_lid" },
	{ "lmc" },
	{ "state" },
	{ "physical_state", .is_telling = true },
	{ "netdev" },
	{ "node_type", .is_telling = true },
	{ "protocol" },
	{ "fw" },
	{ "node_guid" },
	{ "sys_image_guid" },
	{ "adaptive-moderation" },
	{ "caps", .plain_key = "caps:" },
};

_Static_assert(ARRAY_SIZE(members) == RDMA_OBJECT_MEMBERS, "each member needs room for its value");

static void put_plain_line(struct text *line, const struct rdma_object *object)
{
	const char *name = object->values[MEMBER_NAME], *port = object->values[MEMBER_PORT];

	if (strchr(name, '/'))
		text_printf(line, "link %s", name);
	else if (*port)
		text_printf(line, "link %s/%s", name, port);
	else
		text_printf(line, "%s: %s:", object->values[MEMBER_INDEX], name);
	for (size_t i = MEMBER_FIRST_PAIR; i < ARRAY_SIZE(members); i++)
		if (*object->values[i])
			text_printf(line, " %s %s", members[i].plain_key ?: members[i].key,
				    object->values[i]);
}

static void end_object(struct scan *scan, bool is_whole)
{
	const struct rdma_object object = scan->rdma_object;
	const char *name = object.values[MEMBER_NAME];
	struct lines *lines = &scan->lines;
	const struct lines current = *lines;
	AUTO(text_free) struct text line = { 0 };

	scan->rdma_object = (struct rdma_object){ 0 };
	if (!object.is_telling)
		return;
	if (!*name || same(name, UNREADABLE)) {
		notes_at(scan->facts, object.place,
			 "this JSON object has no `ifname` that can be read, so it is left out");
		return;
	}
	put_plain_line(&line, &object);
	if (line.failed) {
		snapshot_no_memory(scan->facts->snapshot);
		return;
	}
	lines->place = object.place;
	lines->unfinished = lines->ends_in_word = false;
	rdma_read_line(scan, line.data);
	if (!is_whole)
		scan->rdma.is_whole = false;
	rdma_close(scan);
	*lines = current;
}

void rdma_json_close(struct scan *scan)
{
	if (scan->rdma_object.place.line)
		end_object(scan, false);
}

/* jq and Python print these words for a member that an object lacks. */
static bool is_null(const char *word)
{
	return same(word, "null") || same(word, "None");
}

/* Copies the value that @text starts with. Of a list, only the bracket is kept. */
static void take_value(const struct scan *scan, const char *text, char *value)
{
	size_t quotes, len;

	text += strspn(text, " ");
	quotes = strspn(text, QUOTES);
	text += quotes;
	len = *text == '[' ? 1 : strcspn(text, " ,}" QUOTES);
	if (!text[len] && scan->lines.unfinished)
		return;
	if (len >= RDMA_OBJECT_VALUE_SIZE || (quotes && len && text[len] == ' '))
		copy_string(value, RDMA_OBJECT_VALUE_SIZE, UNREADABLE);
	else
		copy_string(value, len + 1, text);
	if (!quotes && is_null(value))
		*value = '\0';
}

static void read_member(struct scan *scan, const char *key, size_t len, const char *value)
{
	struct rdma_object *object = &scan->rdma_object;

	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		if (strlen(members[i].key) != len || strncmp(members[i].key, key, len) != 0)
			continue;
		/* The braces between two objects are missing. */
		if (*object->values[i])
			end_object(scan, false);
		if (!object->place.line)
			object->place = scan->lines.place;
		object->is_telling |= members[i].is_telling;
		take_value(scan, value, object->values[i]);
	}
}

void rdma_json_read_line(struct scan *scan, const char *line)
{
	if (strstr(line, "physical_state\"") || strstr(line, "node_type\""))
		scan_read_host_prefix(scan, line);
	while (*line) {
		const size_t len = strspn(line, KEY_CHARACTERS);
		const size_t quotes = len ? strspn(line + len, QUOTES) : 0;

		if (*line == '{')
			rdma_json_close(scan);
		else if (*line == '}' && scan->rdma_object.place.line)
			end_object(scan, true);
		else if (quotes && line[len + quotes] == ':')
			read_member(scan, line, len, line + len + quotes + 1);
		line += MAX(len, 1);
	}
}
