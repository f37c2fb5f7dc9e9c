/*
 * Reading ibstat, ibstatus and ibv_devinfo, which print a block of labels and values for each
 * device. Indentation is often lost, so only the labels count. A label that the block has already
 * had belongs to another device, whose first line is missing.
 */
#include <ctype.h>
#include <stdio.h>

#include "capture/text/scan.h"
#include "capture/text/tools.h"
#include "capture/valid.h"

#define VALUE_SIZE (LABEL_LENGTH_MAX + 2) /* so a value that does not fit is still too long */
#define OTHER_LABEL_LENGTH_MAX 40

/* A label in a line, and the text up to the next label. */
struct field {
	const struct tool *tool;
	const struct label *label;
	uint64_t number; /* in the label */
	char value[VALUE_SIZE];
	bool may_be_cut;
};

/* Finding labels. */

/* Returns what follows the label if @text starts with the label, and otherwise NULL. */
static const char *after_label(const char *text, const struct label *label, uint64_t *number)
{
	for (const char *wanted = label->text; *wanted; wanted++) {
		char *end;

		if (*wanted != '#') {
			if (*text++ != *wanted)
				return NULL;
			continue;
		}
		if (*text == ' ')
			text++;
		if (!isdigit((unsigned char)*text))
			return NULL;
		*number = strtoull(text, &end, 10);
		text = end;
	}
	return text;
}

/* Returns the tool's label that @text starts with, or NULL. */
static const struct label *label_of(const struct tool *tool, const char *text)
{
	uint64_t number;

	for (const struct label *label = tool->labels; label->text; label++)
		if (*text == *label->text && after_label(text, label, &number))
			return label;
	return NULL;
}

static const struct label *any_label(const char *text)
{
	for (const struct tool *tool = tools_with_labels; tool->name; tool++) {
		const struct label *label = label_of(tool, text);

		if (label)
			return label;
	}
	return NULL;
}

/* Returns the start of the next word, or the end of the line. */
static const char *next_word(const char *text)
{
	text += strcspn(text, " ");
	return text + strspn(text, " ");
}

/* Like next_word(), but a label also starts a word after a prefix such as "12:" or "<pre>". */
static const char *next_word_or_label(const char *text)
{
	for (const char *at = text; *at && *at != ' '; at++)
		if (strchr(":>]\"", *at) && any_label(at + 1))
			return at + 1;
	return next_word(text);
}

/*
 * A device's name is recognised after any words. Another label is recognised at the start of the
 * line, or after as many words as stood before the name.
 */
static const char *first_label(const struct block *block, const char *line, size_t *words)
{
	for (*words = 0; *line; line = next_word_or_label(line), (*words)++) {
		const struct label *label = any_label(line);

		if (label &&
		    (!*words || *words == block->prefix_words || label->role == LABEL_DEVICE))
			return line;
	}
	return NULL;
}

/*
 * Returns the label after the one at @text, or else the end of the line. A line has several labels
 * only in a text that has lost its newlines.
 */
static const char *next_label(const char *text)
{
	const struct label *label = any_label(text);
	uint64_t number;
	const char *next = next_word(label ? after_label(text, label, &number) : text);

	while (*next && !any_label(next))
		next = next_word(next);
	return next;
}

static void take_field(const struct scan *scan, const char *text, struct field *field)
{
	const char *value = after_label(text, field->label, &field->number);
	const char *next = next_label(text);
	size_t len;

	value += strspn(value, " *");
	len = next > value ? next - value : 0;
	while (len && strchr(" *>", value[len - 1]))
		len--;
	copy_string(field->value, MIN(len + 1, sizeof(field->value)), value);
	field->may_be_cut = scan->lines.unfinished && !*next;
}

/* Blocks. */

void blocks_close(struct scan *scan)
{
	const struct block *block = &scan->block;

	if (block->device && !block->device->unnamed && !block->may_end)
		scan_note_cut(scan, block->tool->name, block->device, block->place);
	scan->block = (struct block){ 0 };
}

/* `ibv_devinfo -v` has many lines without a known label, so only an elision counts there. */
void blocks_interrupt(struct scan *scan)
{
	struct block *block = &scan->block;

	if (block->device && (scan->lines.is_elision || !block->tool->has_other_labels))
		block->interrupted = true;
}

static void open_block(struct scan *scan, const struct field *field)
{
	scan_begin_output(scan);
	scan->block = (struct block){ .tool = field->tool, .port_number = 1, .host = scan->host };
}

static struct told_device *block_device(struct scan *scan)
{
	struct block *block = &scan->block;

	if (block->device)
		return block->device;
	if (*block->name)
		block->device = facts_device(scan->facts, block->name, scan->lines.place);
	else
		block->device = facts_unnamed_device(scan->facts, scan->lines.place);
	if (block->device && block->node_type)
		facts_tell_number(scan->facts, &block->device->is, FACT_NODE_TYPE, block->node_type,
				  scan->lines.place);
	return block->device;
}

static uint64_t bit_of(const struct field *field)
{
	return UINT64_C(1) << (field->label - field->tool->labels);
}

/* The device's labels come before those of its ports. Within a port, only GIDs repeat. */
static bool continues_block(const struct block *block, const struct field *field)
{
	if (!block->tool || block->tool != field->tool)
		return false;
	if (block->in_port && !field->label->of_port)
		return false;
	return !(block->seen & bit_of(field)) || strchr(field->label->text, '#');
}

static void advance(struct scan *scan, const struct field *field)
{
	/* What was taken out may have held the end of this device and the start of another. */
	if (scan->block.interrupted)
		notes_at(scan->facts, scan->lines.place,
			 "the output is interrupted above, so check that this line is still about "
			 "%s",
			 scan->block.device->is.name);
	scan->block.interrupted = false;
	scan->block.seen |= bit_of(field);
	scan->block.may_end = field->label->ends_block;
	scan->block.place = scan->lines.place;
	if (field->label->of_port)
		scan->block.in_port = true;
}

/* Fields. */

/* ibstatus goes on with " port 1 status:". */
static bool read_port_after_name(const char *text, uint64_t *number)
{
	static const struct label rest = { .text = " port # " };

	return after_label(text, &rest, number) != NULL;
}

static bool read_device(struct scan *scan, struct field *field, size_t prefix_words)
{
	char *end = field->value + strcspn(field->value, field->tool->quotes_name ? "'" : " ");
	bool is_whole = field->tool->quotes_name ? *end == '\'' : *end || !field->may_be_cut;
	uint64_t port_number = 1;

	if (is_whole && field->tool->names_port)
		is_whole = read_port_after_name(end + 1, &port_number);
	*end = '\0';
	if (!is_whole || !facts_is_name(KEYS_DEVICE, field->value)) {
		if (prefix_words)
			return false;
		blocks_close(scan);
		scan_note_bad_value(scan, "name of the device or the port");
		return true;
	}
	open_block(scan, field);
	advance(scan, field);
	copy_string(scan->block.name, sizeof(scan->block.name), field->value);
	scan->block.node_type = field->label->node_type;
	scan->block.port_number = port_number;
	scan->block.prefix_words = prefix_words;
	/* After other words this may be prose, so the device counts only once it has a fact. */
	if (!prefix_words)
		block_device(scan);
	return true;
}

static bool is_next_port(const struct block *block, const struct field *field, uint64_t number)
{
	if (block->tool != field->tool || (block->in_port && number <= block->port_number))
		return false;
	return !block->device ||
		number <= fact_number(&block->device->is, FACT_PORT_COUNT, UINT64_MAX);
}

static bool read_port(struct scan *scan, struct field *field)
{
	struct block *block = &scan->block;
	uint64_t number = field->number;

	if (!strchr(field->label->text, '#') &&
	    (field->may_be_cut || parse_number(field->value, UINT32_MAX, &number, NULL) < 0))
		return false;
	if (!is_next_port(block, field, number)) {
		/* This is a port of TCP, in prose or in a configuration file. */
		if (number > PORTS_MAX)
			return false;
		open_block(scan, field);
	}
	block->seen = 0;
	advance(scan, field);
	block->port_number = number;
	return true;
}

static void tell(struct scan *scan, const struct field *field, struct reading *reading)
{
	struct told_device *device = block_device(scan);
	struct place place = scan->lines.place;
	struct told_port *port = NULL;

	if (field->label->of_port)
		port = facts_port(scan->facts, device, scan->block.port_number, place);
	if (scan->facts->snapshot->failure)
		return;
	device->fact_count++;
	for (size_t i = 0; i < reading->count; i++) {
		reading->facts[i].value.place = place;
		facts_tell(scan->facts, port ? &port->is : &device->is, reading->facts[i].id,
			   &reading->facts[i].value);
	}
	if (port && reading->has_no_gids)
		port->has_no_gids = true;
	if (port && reading->has_gid) {
		reading->gid.slot = field->number;
		reading->gid.place = place;
		facts_tell_gid(scan->facts, port, &reading->gid);
		if (strchr(field->label->text, '#'))
			port->lists_gids = true;
	}
}

static bool read_value(struct scan *scan, struct field *field)
{
	struct reading reading = { .id = field->label->fact };

	if (field->number >= TABLE_SIZE_MAX || !field->label->read(field->value, &reading) ||
	    (reading.open_ended && field->may_be_cut))
		return false;
	if (!continues_block(&scan->block, field))
		open_block(scan, field);
	advance(scan, field);
	tell(scan, field, &reading);
	return true;
}

static void note_not_kept(struct scan *scan, const char *label)
{
	size_t len = strcspn(label, ":");
	char name[OTHER_LABEL_LENGTH_MAX + 1];
	uint64_t key = hash_bytes(label, len);

	if (len > OTHER_LABEL_LENGTH_MAX || map_get(&scan->labels_noted, key))
		return;
	if (map_put(&scan->labels_noted, key, scan) < 0)
		snapshot_no_memory(scan->facts->snapshot);
	copy_string(name, len + 1, label);
	notes_about(scan->facts, name, "left out of what %s prints, and so the model's",
		    scan->block.tool->name);
}

static bool read_field(struct scan *scan, struct field *field, size_t prefix_words)
{
	switch (field->label->role) {
	case LABEL_DEVICE:
		return read_device(scan, field, prefix_words);
	case LABEL_PORT:
		return read_port(scan, field);
	case LABEL_NOT_KEPT:
		if (!continues_block(&scan->block, field))
			return false;
		note_not_kept(scan, field->label->text);
		advance(scan, field);
		return true;
	default:
		return read_value(scan, field);
	}
}

/* Reads the field at @text as the tool's. Returns false unless it is a valid field of that tool. */
static bool read_as(struct scan *scan, const struct tool *tool, const char *text,
		    size_t prefix_words)
{
	struct field field = { .tool = tool, .label = label_of(tool, text) };

	if (!field.label)
		return false;
	take_field(scan, text, &field);
	return read_field(scan, &field, prefix_words);
}

static bool is_expected(const struct block *block, const char *text)
{
	struct field field = { .tool = block->tool };

	if (!block->tool || !block->device)
		return false;
	field.label = label_of(block->tool, text);
	return field.label && continues_block(block, &field);
}

/* Two tools may share a label, and then the value tells them apart. */
static bool read_label(struct scan *scan, const char *text, size_t prefix_words)
{
	const struct tool *open_tool = scan->block.tool;

	if (open_tool && read_as(scan, open_tool, text, prefix_words))
		return true;
	for (const struct tool *tool = tools_with_labels; tool->name; tool++)
		if (tool != open_tool && read_as(scan, tool, text, prefix_words))
			return true;
	if (is_expected(&scan->block, text)) {
		char noun[2 * OTHER_LABEL_LENGTH_MAX];
		const char *label = label_of(scan->block.tool, text)->text;

		snprintf(noun, sizeof(noun), "value of `%.*s`", (int)strcspn(label, ":[#"), label);
		scan_note_bad_value(scan, noun);
	}
	return false;
}

/* `ibv_devinfo -v` prints dozens of limits and capabilities, as in "max_qp: 262144". */
static void read_other_label(struct scan *scan, const char *line)
{
	size_t len;

	for (size_t i = 0; i < scan->block.last_prefix_words; i++)
		line = next_word(line);
	len = strspn(line, "abcdefghijklmnopqrstuvwxyz_" DECIMAL_DIGITS);
	if (scan->block.device && scan->block.tool->has_other_labels && line[len] == ':' &&
	    memchr(line, '_', len))
		note_not_kept(scan, line);
}

/* pdsh prints each line as it arrives, so the blocks of several hosts may be shuffled together. */
static void follow_host_prefix(struct scan *scan, const char *line, const char *label)
{
	const struct block *block = &scan->block;

	if (scan_read_host_prefix(scan, line) && block->prefix_words == 1 && block->host &&
	    block->host != scan->host && any_label(label)->role != LABEL_DEVICE)
		snapshot_fail(scan->facts->snapshot, -EINVAL,
			      "%.200s:%u: this line has another host's name than the line before "
			      "it, so "
			      "the text seems to be of two machines; give the lines of one at a "
			      "time",
			      scan->lines.place.file, scan->lines.place.line);
}

bool blocks_read_line(struct scan *scan, char *line)
{
	size_t words;
	const char *at = first_label(&scan->block, line, &words);
	bool read = false;

	if (!at) {
		read_other_label(scan, line);
		blocks_interrupt(scan);
		return false;
	}
	if (words == 1)
		follow_host_prefix(scan, line, at);
	for (; *at && !scan->facts->snapshot->failure; at = next_label(at)) {
		if (read_label(scan, at, words)) {
			if (!read)
				scan->block.last_prefix_words = words;
			read = true;
			words = 0;
		}
	}
	return read;
}
