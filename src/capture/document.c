/* Writing YAML, with libyaml. */
#include "capture/document.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#define LINE_WIDTH 80

void document_begin(struct document *document)
{
	*document = (struct document){ 0 };
	document->failed = !yaml_document_initialize(&document->yaml, NULL, NULL, NULL, 1, 1);
}

static int collect(void *out, unsigned char *data, size_t len)
{
	return text_append(out, data, len) == 0;
}

int document_finish(struct document *document, struct text *out)
{
	yaml_emitter_t emitter;
	bool done;

	if (document->failed || !yaml_emitter_initialize(&emitter)) {
		yaml_document_delete(&document->yaml);
		return -ENOMEM;
	}
	yaml_emitter_set_output(&emitter, collect, out);
	yaml_emitter_set_width(&emitter, LINE_WIDTH);
	done = yaml_emitter_dump(&emitter, &document->yaml); /* which deletes the document */
	yaml_emitter_delete(&emitter);
	return done ? 0 : -ENOMEM;
}

/* Nothing is added after a failure. */
#define attempt(document, call)                                \
	({                                                     \
		int result_ = (document)->failed ? 0 : (call); \
		(document)->failed = !result_;                 \
		result_;                                       \
	})

int new_map(struct document *document, enum layout layout)
{
	yaml_mapping_style_t style = layout == FLOW ? YAML_FLOW_MAPPING_STYLE :
						      YAML_BLOCK_MAPPING_STYLE;

	return attempt(document, yaml_document_add_mapping(&document->yaml, NULL, style));
}

int new_list(struct document *document, enum layout layout)
{
	yaml_sequence_style_t style = layout == FLOW ? YAML_FLOW_SEQUENCE_STYLE :
						       YAML_BLOCK_SEQUENCE_STYLE;

	return attempt(document, yaml_document_add_sequence(&document->yaml, NULL, style));
}

static int new_scalar(struct document *document, const char *text, size_t len, bool plain)
{
	yaml_scalar_style_t style = plain ? YAML_PLAIN_SCALAR_STYLE :
					    YAML_DOUBLE_QUOTED_SCALAR_STYLE;

	return attempt(document,
		       yaml_document_add_scalar(&document->yaml, NULL, (yaml_char_t *)text, len,
						style));
}

/* Whether every reader of YAML takes it for text without quotes. */
static bool reads_as_text(const char *text, size_t len)
{
	static const char *const special[] = { "null", "true", "false", "yes", "no", "on", "off" };

	for (size_t i = 0; i < len; i++)
		if (!isalnum((unsigned char)text[i]) && !(text[i] && strchr("_-./*() ", text[i])))
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(special); i++)
		if (len == strlen(special[i]) && !strncasecmp(text, special[i], len))
			return false;
	return len && isalpha((unsigned char)*text);
}

int new_bytes(struct document *document, const char *text, size_t len)
{
	return new_scalar(document, text, len, reads_as_text(text, len));
}

int new_text(struct document *document, const char *text)
{
	return text ? new_bytes(document, text, strlen(text)) : 0;
}

int new_word(struct document *document, const char *format, ...)
{
	char word[64];
	va_list args;

	va_start(args, format);
	vsnprintf(word, sizeof(word), format, args);
	va_end(args);
	return new_scalar(document, word, strlen(word), true);
}

void put_pair(struct document *document, int map, int key, int value)
{
	if (value)
		attempt(document,
			yaml_document_append_mapping_pair(&document->yaml, map, key, value));
}

void put(struct document *document, int map, const char *key, int value)
{
	put_pair(document, map, value ? new_text(document, key) : 0, value);
}

void append(struct document *document, int list, int value)
{
	if (value)
		attempt(document, yaml_document_append_sequence_item(&document->yaml, list, value));
}

static ptrdiff_t size_of(const yaml_node_t *node)
{
	if (node->type == YAML_MAPPING_NODE)
		return node->data.mapping.pairs.top - node->data.mapping.pairs.start;
	if (node->type == YAML_SEQUENCE_NODE)
		return node->data.sequence.items.top - node->data.sequence.items.start;
	return node->data.scalar.length;
}

int unless_empty(struct document *document, int node)
{
	return node && size_of(yaml_document_get_node(&document->yaml, node)) ? node : 0;
}

bool same_nodes(struct document *document, int a, int b)
{
	const yaml_node_t *x = yaml_document_get_node(&document->yaml, a);
	const yaml_node_t *y = yaml_document_get_node(&document->yaml, b);
	bool equal = x && y && x->type == y->type && size_of(x) == size_of(y);

	if (equal && x->type == YAML_SCALAR_NODE)
		return !memcmp(x->data.scalar.value, y->data.scalar.value, size_of(x));
	for (ptrdiff_t i = 0; equal && i < size_of(x); i++) {
		if (x->type == YAML_SEQUENCE_NODE) {
			equal = same_nodes(document, x->data.sequence.items.start[i],
					   y->data.sequence.items.start[i]);
		} else {
			yaml_node_pair_t p = x->data.mapping.pairs.start[i];
			yaml_node_pair_t q = y->data.mapping.pairs.start[i];

			equal = same_nodes(document, p.key, q.key) &&
				same_nodes(document, p.value, q.value);
		}
	}
	return equal;
}
