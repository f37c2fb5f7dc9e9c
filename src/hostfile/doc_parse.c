/* Building a document from libyaml's events, with the checks and limits that libyaml leaves out. */
#include "base/names.h"
#include "base/vec.h"
#include "hostfile/doc.h"
#include "hostfile/placeholders.h"
#include "hostfile/syntax.h"

#define STANDARD_TAG_PREFIX "tag:yaml.org,2002:"

/*
 * Every merge key points to this very string, and is known by that address. A quoted "<<" points
 * to a copy, so it is a key like any other.
 */
static const char merge_key[] = "<<";

/* How large a part of the document is, with its aliases expanded. */
struct expanded_size {
	size_t nodes, bytes;
};

struct anchor {
	const char *name;
	const struct doc *node; /* NULL until the node is complete */
	struct expanded_size size;
};

struct builder {
	yaml_parser_t parser;
	yaml_event_t event;
	struct syntax_source source;
	bool has_placeholders;
	struct arena *arena;
	struct rdmasim_error *err;
	struct map anchors;
	size_t anchor_count;
	struct expanded_size size;
	VEC(const struct doc *) stack; /* the children of every unfinished collection */
};

static struct place event_place(const struct builder *builder)
{
	return syntax_place(&builder->source, builder->event.start_mark);
}

static int next_event(struct builder *builder)
{
	yaml_event_delete(&builder->event);
	if (!yaml_parser_parse(&builder->parser, &builder->event))
		return syntax_error(&builder->source, &builder->parser, builder->err);
	return 0;
}

/* The tag of a scalar, a sequence or a mapping, or NULL. */
static const char *tag_of(const yaml_event_t *event)
{
	switch (event->type) {
	case YAML_SCALAR_EVENT:
		return (const char *)event->data.scalar.tag;
	case YAML_SEQUENCE_START_EVENT:
		return (const char *)event->data.sequence_start.tag;
	default:
		return (const char *)event->data.mapping_start.tag;
	}
}

/* The name of the anchor on a scalar, a sequence or a mapping, or NULL. */
static const char *anchor_of(const yaml_event_t *event)
{
	switch (event->type) {
	case YAML_SCALAR_EVENT:
		return (const char *)event->data.scalar.anchor;
	case YAML_SEQUENCE_START_EVENT:
		return (const char *)event->data.sequence_start.anchor;
	default:
		return (const char *)event->data.mapping_start.anchor;
	}
}

static bool has_tag(const yaml_event_t *event, const char *wanted)
{
	const char *tag = tag_of(event);

	return tag && same(tag, wanted);
}

static int add_to_size(struct builder *builder, size_t nodes, size_t bytes)
{
	builder->size.nodes += nodes;
	builder->size.bytes += bytes;
	if (builder->size.nodes > DOC_NODES_MAX)
		return error_at(builder->err, event_place(builder),
				"with aliases expanded, the file passes the limit of %d values",
				DOC_NODES_MAX);
	if (builder->size.bytes > DOC_TEXT_MAX)
		return error_at(builder->err, event_place(builder),
				"with aliases expanded, the file passes the limit of %d MiB",
				DOC_TEXT_MAX >> 20);
	return 0;
}

/* Returns the key that the anchor @name has in the map of anchors, or the key that it would get. */
static uint64_t anchor_key(const struct builder *builder, const char *name)
{
	uint64_t key = hash_string(name);

	map_probe(&builder->anchors, struct anchor, key, same(it->name, name));
	return key;
}

static int read_alias(struct builder *builder, const struct doc **result)
{
	const char *name = (const char *)builder->event.data.alias.anchor;
	const struct anchor *anchor = map_get(&builder->anchors, anchor_key(builder, name));

	if (!anchor)
		return error_at(builder->err, event_place(builder),
				"the alias *%.60s has no anchor before it", name);
	if (!anchor->node)
		return error_at(builder->err, event_place(builder),
				"the alias *%.60s is inside what it stands for", name);
	*result = anchor->node;
	return add_to_size(builder, anchor->size.nodes, anchor->size.bytes);
}

/* Tags such as !!binary and !include would change a value's meaning, so they cannot be ignored. */
static int check_tag(struct builder *builder)
{
	static const char *const harmless[] = {
		"str", "int", "float", "bool", "null", "seq", "map", "merge", NULL,
	};
	const char *tag = tag_of(&builder->event);
	const char *standard_name;

	if (!tag || same(tag, "!"))
		return 0;
	standard_name = after_prefix(tag, STANDARD_TAG_PREFIX);
	if (!standard_name)
		return error_at(builder->err, event_place(builder),
				"the tag %.60s has no meaning in a host file", tag);
	if (!is_listed(harmless, standard_name))
		return error_at(builder->err, event_place(builder),
				"the tag !!%.60s has no meaning in a host file", standard_name);
	return 0;
}

/* Registers the anchor of the current event. Gives NULL in @result if the event has none. */
static int begin_anchor(struct builder *builder, struct anchor **result)
{
	const char *name = anchor_of(&builder->event);
	struct anchor *anchor;

	*result = NULL;
	if (!name)
		return 0;
	builder->anchor_count++;
	if (builder->anchor_count > DOC_ANCHORS_MAX)
		return error_at(builder->err, event_place(builder),
				"the file has more than the limit of %d anchors", DOC_ANCHORS_MAX);
	anchor = arena_alloc(builder->arena, sizeof(*anchor));
	if (!anchor)
		return error_no_memory(builder->err);
	anchor->name = arena_string(builder->arena, name);
	if (!anchor->name || map_put(&builder->anchors, anchor_key(builder, name), anchor) < 0)
		return error_no_memory(builder->err);
	*result = anchor;
	return 0;
}

static bool is_null(const yaml_event_t *event, const char *text)
{
	if (!event->data.scalar.plain_implicit)
		return has_tag(event, YAML_NULL_TAG);
	return text[0] == '\0' || same(text, "~") || strcasecmp(text, "null") == 0;
}

static bool is_merge_key(const yaml_event_t *event)
{
	if (event->data.scalar.length != strlen(merge_key) ||
	    !same((const char *)event->data.scalar.value, merge_key))
		return false;
	return event->data.scalar.plain_implicit || has_tag(event, STANDARD_TAG_PREFIX "merge");
}

static int read_scalar(struct builder *builder, struct doc *node)
{
	const yaml_event_t *event = &builder->event;
	bool double_quoted = event->data.scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE;
	size_t len = event->data.scalar.length;
	char *text = arena_copy(builder->arena, (const char *)event->data.scalar.value, len);

	if (!text)
		return error_no_memory(builder->err);
	node->len = len;
	if (builder->has_placeholders)
		node->len = placeholders_restore(text, len, double_quoted);
	node->text = is_merge_key(event) ? merge_key : text;
	node->kind = is_null(event, text) ? DOC_NULL : DOC_TEXT;
	return add_to_size(builder, 0, len);
}

/* Adds a pair that is written in the mapping itself. */
static int add_written_pair(struct builder *builder, struct doc_draft *draft, const struct doc *key,
			    const struct doc *value)
{
	struct doc_pair *pair;

	if (key->kind == DOC_LIST || key->kind == DOC_MAP || strlen(key->text) != key->len)
		return error_at(builder->err, key->place, "a key must be plain text");
	pair = doc_draft_pair(draft, key);
	if (!pair)
		return error_no_memory(builder->err);
	if (pair->value)
		return error_at(builder->err, key->place,
				"the key '%.80s' is repeated; it is first on line %u", key->text,
				pair->key->place.line);
	pair->value = value;
	return 0;
}

enum precedence { KEEP_EARLIER, REPLACE_EARLIER };

/* Copies the pairs of @map, apart from its merge key. */
static int copy_pairs(struct builder *builder, struct doc_draft *draft, const struct doc *map,
		      enum precedence precedence)
{
	doc_each_pair(pair, map) {
		struct doc_pair *copy;

		if (pair->key->text == merge_key)
			continue;
		copy = doc_draft_pair(draft, pair->key);
		if (!copy)
			return error_no_memory(builder->err);
		if (!copy->value || precedence == REPLACE_EARLIER)
			*copy = *pair;
	}
	return 0;
}

/*
 * Merges the mapping or mappings in @merge into @node. The keys that @node has itself win over
 * merged keys. But the merged keys come first, as if they had been written in place, because the
 * order of counters gives them their indexes.
 */
static int apply_merge(struct builder *builder, struct doc *node, const struct doc *merge)
{
	AUTO(doc_draft_free) struct doc_draft draft = { 0 };
	const struct doc *const *sources = &merge;
	uint32_t source_count = 1;
	size_t merged_pairs = 0;
	int ret;

	if (merge->kind == DOC_LIST) {
		sources = merge->items;
		source_count = merge->len;
	}
	for (uint32_t i = 0; i < source_count; i++) {
		if (sources[i]->kind != DOC_MAP)
			return error_at(builder->err, merge->place,
					"'<<' takes a mapping, or a list of mappings");
		merged_pairs += sources[i]->len;
	}
	ret = add_to_size(builder, merged_pairs, 0);
	if (ret < 0)
		return ret;
	draft.pairs = arena_array(builder->arena, struct doc_pair, merged_pairs + node->len);
	if (!draft.pairs)
		return error_no_memory(builder->err);
	for (uint32_t i = 0; i < source_count; i++) {
		ret = copy_pairs(builder, &draft, sources[i], KEEP_EARLIER);
		if (ret < 0)
			return ret;
	}
	ret = copy_pairs(builder, &draft, node, REPLACE_EARLIER);
	if (ret < 0)
		return ret;
	node->pairs = draft.pairs;
	node->len = draft.len;
	return 0;
}

/* In @children, keys and values alternate. */
static int finish_map(struct builder *builder, struct doc *node, const struct doc *const *children,
		      size_t child_count)
{
	AUTO(doc_draft_free) struct doc_draft draft = { 0 };
	const struct doc *merge = NULL;

	node->len = child_count / 2;
	draft.pairs = arena_array(builder->arena, struct doc_pair, node->len);
	if (!draft.pairs)
		return error_no_memory(builder->err);
	node->pairs = draft.pairs;
	for (size_t i = 0; i < node->len; i++) {
		const struct doc *key = children[2 * i];
		const struct doc *value = children[2 * i + 1];
		int ret = add_written_pair(builder, &draft, key, value);

		if (ret < 0)
			return ret;
		if (key->text == merge_key)
			merge = value;
	}
	if (merge)
		return apply_merge(builder, node, merge);
	return 0;
}

static int finish_list(struct builder *builder, struct doc *node, const struct doc *const *children,
		       size_t child_count)
{
	const struct doc **items = arena_array(builder->arena, const struct doc *, child_count);

	if (!items)
		return error_no_memory(builder->err);
	memcpy(items, children, child_count * sizeof(*items));
	node->items = items;
	node->len = child_count;
	return 0;
}

static int read_node(struct builder *builder, int depth, const struct doc **result);

/* Reads nodes onto the stack, up to the end of the current collection. */
static int read_children(struct builder *builder, int depth)
{
	for (;;) {
		const struct doc *child = NULL;
		int ret = next_event(builder);

		if (ret < 0)
			return ret;
		if (builder->event.type == YAML_SEQUENCE_END_EVENT ||
		    builder->event.type == YAML_MAPPING_END_EVENT)
			return 0;
		ret = read_node(builder, depth, &child);
		if (ret < 0)
			return ret;
		if (vec_push(&builder->stack, child) < 0)
			return error_no_memory(builder->err);
	}
}

static int read_collection(struct builder *builder, int depth, struct doc *node)
{
	size_t first_child = builder->stack.len;
	const struct doc *const *children;
	size_t child_count;
	int ret;

	if (depth == DOC_DEPTH_MAX)
		return error_at(builder->err, node->place,
				"this is nested deeper than the limit of %d", DOC_DEPTH_MAX);
	node->kind = builder->event.type == YAML_SEQUENCE_START_EVENT ? DOC_LIST : DOC_MAP;
	ret = read_children(builder, depth + 1);
	if (ret < 0)
		return ret;
	/* The stack needs an array to point into, even if no child has been pushed yet. */
	if (vec_reserve(&builder->stack, 0) < 0)
		return error_no_memory(builder->err);
	children = builder->stack.items + first_child;
	child_count = builder->stack.len - first_child;
	builder->stack.len = first_child;
	if (node->kind == DOC_MAP)
		return finish_map(builder, node, children, child_count);
	return finish_list(builder, node, children, child_count);
}

/* Reads the node that starts with the current event. */
static int read_node(struct builder *builder, int depth, const struct doc **result)
{
	struct expanded_size before = builder->size;
	struct anchor *anchor;
	struct doc *node;
	int ret;

	if (builder->event.type == YAML_ALIAS_EVENT)
		return read_alias(builder, result);
	node = arena_alloc(builder->arena, sizeof(*node));
	if (!node)
		return error_no_memory(builder->err);
	node->place = event_place(builder);
	ret = add_to_size(builder, 1, 0);
	if (ret < 0)
		return ret;
	ret = check_tag(builder);
	if (ret < 0)
		return ret;
	ret = begin_anchor(builder, &anchor);
	if (ret < 0)
		return ret;

	if (builder->event.type == YAML_SCALAR_EVENT)
		ret = read_scalar(builder, node);
	else
		ret = read_collection(builder, depth, node);
	if (ret < 0)
		return ret;
	if (anchor) {
		anchor->node = node;
		anchor->size.nodes = builder->size.nodes - before.nodes;
		anchor->size.bytes = builder->size.bytes - before.bytes;
	}
	*result = node;
	return 0;
}

/* Reads from the start of a YAML document, which is the current event, to its end. */
static int read_document(struct builder *builder, const struct doc **root)
{
	int ret = next_event(builder);

	if (ret < 0)
		return ret;
	ret = read_node(builder, 0, root);
	if (ret < 0)
		return ret;
	return next_event(builder);
}

/* The stream must hold exactly one document that is not empty. */
static int read_stream(struct builder *builder, const struct doc **root)
{
	const struct place start = { .file = builder->source.file, .line = 1, .column = 1 };
	int ret = next_event(builder); /* This is the start of the stream. */

	if (ret < 0)
		return ret;
	*root = NULL;
	for (;;) {
		const struct doc *node = NULL;

		ret = next_event(builder);
		if (ret < 0)
			return ret;
		if (builder->event.type == YAML_STREAM_END_EVENT)
			break;
		ret = read_document(builder, &node);
		if (ret < 0)
			return ret;
		if (node->kind == DOC_NULL)
			continue;
		if (*root)
			return error_at(builder->err, node->place,
					"a second document starts here; a file holds one host");
		*root = node;
	}
	if (!*root)
		return error_at(builder->err, start,
				"the file is empty; it needs at least 'devices'");
	return 0;
}

int doc_parse(struct arena *arena, const char *file, const char *text, const struct doc **root,
	      struct rdmasim_error *err)
{
	struct builder builder = {
		.source = { .file = file, .text = text },
		.arena = arena,
		.err = err,
	};
	AUTO(text_free) struct text with_placeholders = { 0 };
	int ret;

	if (placeholders_insert(text, &with_placeholders) < 0)
		return error_no_memory(err);
	if (with_placeholders.len > 0) {
		builder.has_placeholders = true;
		builder.source.text = with_placeholders.data;
	}
	if (syntax_refuse_tag_directives(&builder.source, err) < 0)
		return -EINVAL;
	if (!yaml_parser_initialize(&builder.parser))
		return error_no_memory(err);
	yaml_parser_set_input_string(&builder.parser, (const unsigned char *)builder.source.text,
				     strlen(builder.source.text));
	ret = read_stream(&builder, root);
	yaml_event_delete(&builder.event);
	yaml_parser_delete(&builder.parser);
	map_free(&builder.anchors);
	vec_free(&builder.stack);
	return ret;
}
