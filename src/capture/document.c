/* Writing YAML, with libyaml. Once an allocation has failed, nothing more is added. */
#include "capture/document.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#define LINE_WIDTH 80
#define PLAIN_SCALAR_SIZE 64

void document_begin(struct document *document)
{
	const bool without_markers = true; /* no "---" at the start, and no "..." at the end */

	*document = (struct document){ 0 };
	if (!yaml_document_initialize(&document->yaml, NULL, NULL, NULL, without_markers,
				      without_markers))
		document->failed = true;
}

static int append_output(void *out, unsigned char *data, size_t len)
{
	return text_append(out, data, len) == 0;
}

int document_finish(struct document *document, struct text *out)
{
	yaml_emitter_t emitter;
	bool written;

	if (document->failed || !yaml_emitter_initialize(&emitter)) {
		yaml_document_delete(&document->yaml);
		return -ENOMEM;
	}
	yaml_emitter_set_output(&emitter, append_output, out);
	yaml_emitter_set_width(&emitter, LINE_WIDTH);
	written = yaml_emitter_dump(&emitter, &document->yaml); /* This frees the document too. */
	yaml_emitter_delete(&emitter);
	return written ? 0 : -ENOMEM;
}

/* Passes on the result of a libyaml function, where 0 means that it has failed. */
static int check(struct document *document, int result)
{
	if (!result)
		document->failed = true;
	return result;
}

int document_map(struct document *document, enum document_style style)
{
	yaml_mapping_style_t yaml_style = YAML_BLOCK_MAPPING_STYLE;

	if (document->failed)
		return NO_NODE;
	if (style == STYLE_FLOW)
		yaml_style = YAML_FLOW_MAPPING_STYLE;
	return check(document, yaml_document_add_mapping(&document->yaml, NULL, yaml_style));
}

int document_list(struct document *document, enum document_style style)
{
	yaml_sequence_style_t yaml_style = YAML_BLOCK_SEQUENCE_STYLE;

	if (document->failed)
		return NO_NODE;
	if (style == STYLE_FLOW)
		yaml_style = YAML_FLOW_SEQUENCE_STYLE;
	return check(document, yaml_document_add_sequence(&document->yaml, NULL, yaml_style));
}

static int add_scalar(struct document *document, const char *text, size_t len,
		      yaml_scalar_style_t style)
{
	yaml_char_t *value = (yaml_char_t *)text;

	if (document->failed)
		return NO_NODE;
	return check(document, yaml_document_add_scalar(&document->yaml, NULL, value, len, style));
}

/* Whether some reader of YAML might take @text for anything other than text. */
static bool needs_quotes(const char *text, size_t len)
{
	static const char *const keywords[] = { "null", "true", "false", "yes", "no", "on", "off" };

	if (!len || !isalpha((unsigned char)text[0]))
		return true;
	for (size_t i = 0; i < len; i++) {
		bool is_safe_punctuation = text[i] && strchr("_-./*() ", text[i]);

		if (!isalnum((unsigned char)text[i]) && !is_safe_punctuation)
			return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		if (len == strlen(keywords[i]) && strncasecmp(text, keywords[i], len) == 0)
			return true;
	return false;
}

int document_bytes(struct document *document, const char *text, size_t len)
{
	if (needs_quotes(text, len))
		return add_scalar(document, text, len, YAML_DOUBLE_QUOTED_SCALAR_STYLE);
	return add_scalar(document, text, len, YAML_PLAIN_SCALAR_STYLE);
}

int document_text(struct document *document, const char *text)
{
	if (!text)
		return NO_NODE;
	return document_bytes(document, text, strlen(text));
}

int document_plain(struct document *document, const char *format, ...)
{
	char scalar[PLAIN_SCALAR_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(scalar, sizeof(scalar), format, args);
	va_end(args);
	return add_scalar(document, scalar, strlen(scalar), YAML_PLAIN_SCALAR_STYLE);
}

int document_number(struct document *document, uint64_t number)
{
	return document_plain(document, "%" PRIu64, number);
}

int document_bool(struct document *document, bool value)
{
	return document_plain(document, "%s", value ? "true" : "false");
}

int document_null(struct document *document)
{
	return document_plain(document, "null");
}

static void add_pair(struct document *document, int map, int key, int value)
{
	if (!document->failed)
		check(document,
		      yaml_document_append_mapping_pair(&document->yaml, map, key, value));
}

void document_put(struct document *document, int map, const char *key, int value)
{
	if (value != NO_NODE)
		add_pair(document, map, document_text(document, key), value);
}

void document_put_numbered(struct document *document, int map, uint32_t key, int value)
{
	if (value != NO_NODE)
		add_pair(document, map, document_number(document, key), value);
}

void document_append(struct document *document, int list, int value)
{
	if (value != NO_NODE && !document->failed)
		check(document, yaml_document_append_sequence_item(&document->yaml, list, value));
}

/* Returns the number of pairs, items or bytes. */
static size_t size_of(const yaml_node_t *node)
{
	if (node->type == YAML_MAPPING_NODE)
		return node->data.mapping.pairs.top - node->data.mapping.pairs.start;
	if (node->type == YAML_SEQUENCE_NODE)
		return node->data.sequence.items.top - node->data.sequence.items.start;
	return node->data.scalar.length;
}

int document_unless_empty(struct document *document, int node)
{
	if (node == NO_NODE || size_of(yaml_document_get_node(&document->yaml, node)) == 0)
		return NO_NODE;
	return node;
}

static bool equal_items(struct document *document, const yaml_node_item_t *first,
			const yaml_node_item_t *second, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!document_equal(document, first[i], second[i]))
			return false;
	return true;
}

static bool equal_pairs(struct document *document, const yaml_node_pair_t *first,
			const yaml_node_pair_t *second, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!document_equal(document, first[i].key, second[i].key) ||
		    !document_equal(document, first[i].value, second[i].value))
			return false;
	return true;
}

bool document_equal(struct document *document, int first, int second)
{
	const yaml_node_t *left = yaml_document_get_node(&document->yaml, first);
	const yaml_node_t *right = yaml_document_get_node(&document->yaml, second);

	if (!left || !right || left->type != right->type || size_of(left) != size_of(right))
		return false;
	if (left->type == YAML_MAPPING_NODE)
		return equal_pairs(document, left->data.mapping.pairs.start,
				   right->data.mapping.pairs.start, size_of(left));
	if (left->type == YAML_SEQUENCE_NODE)
		return equal_items(document, left->data.sequence.items.start,
				   right->data.sequence.items.start, size_of(left));
	return memcmp(left->data.scalar.value, right->data.scalar.value, size_of(left)) == 0;
}
