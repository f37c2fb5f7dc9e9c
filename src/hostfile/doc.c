/* Building a document from libyaml's events, with the checks and limits that libyaml leaves out. */
#include "hostfile/doc.h"

#include <yaml.h>

#include "util/map.h"
#include "util/text.h"
#include "util/vec.h"

struct anchor {
	const char *name;
	const struct doc *node;
	size_t weight; /* nodes, with aliases expanded */
};

struct builder {
	yaml_parser_t parser;
	yaml_event_t event;
	struct arena *arena;
	const char *file, *text;
	struct rdmasim_error *err;
	struct map anchors;
	size_t nodes, anchor_count;
	VEC(const struct doc *) stack; /* the children of every unfinished collection */
};

static struct place place_of(const struct builder *builder, yaml_mark_t mark)
{
	return (struct place){ builder->file, mark.line + 1, mark.column + 1 };
}

static const char *line_start(const char *text, size_t line)
{
	while (line-- && strchr(text, '\n'))
		text = strchr(text, '\n') + 1;
	return text;
}

static int syntax_error(struct builder *builder)
{
	const yaml_parser_t *parser = &builder->parser;
	struct place place = place_of(builder, parser->problem_mark);
	const char *line, *problem = parser->problem ?: "";
	size_t indent;

	if (parser->error == YAML_MEMORY_ERROR)
		return error_no_memory(builder->err);
	for (size_t i = 0; parser->error == YAML_READER_ERROR && i < parser->problem_offset; i++) {
		place.line += builder->text[i] == '\n';
		place.column = builder->text[i] == '\n' ? 1 : place.column + 1;
	}
	line = line_start(builder->text, place.line - 1);
	indent = strspn(line, " ");
	if (line[indent] == '\t' && place.column <= strspn(line, " \t") + 1)
		return error_at(builder->err,
				((struct place){ place.file, place.line, indent + 1 }),
				"a tab is used as indentation; YAML takes only spaces");
	if (strstr(problem, "mapping values are not allowed"))
		return error_at(builder->err, place,
				"%s; check the indentation, and quote a value that holds ': ' or "
				"ends "
				"in ':'",
				problem);
	if (parser->context)
		return error_at(builder->err, place, "%s, %s that starts on line %zu", problem,
				parser->context, parser->context_mark.line + 1);
	return error_at(builder->err, place, "%s", problem);
}

static int next_event(struct builder *builder)
{
	yaml_event_delete(&builder->event);
	return yaml_parser_parse(&builder->parser, &builder->event) ? 0 : syntax_error(builder);
}

static int count_nodes(struct builder *builder, size_t nodes)
{
	builder->nodes += nodes;
	if (builder->nodes <= DOC_NODES_MAX)
		return 0;
	return error_at(builder->err, place_of(builder, builder->event.start_mark),
			"the file has more than the limit of %d values, counting what aliases "
			"stand for",
			DOC_NODES_MAX);
}

static uint64_t anchor_key(const struct builder *builder, const char *name)
{
	uint64_t key = hash_bytes(name, strlen(name));
	const struct anchor *anchor;

	while ((anchor = map_get(&builder->anchors, key)) && !same(anchor->name, name))
		key++;
	return key;
}

static int read_alias(struct builder *builder, const struct doc **out)
{
	const char *name = (const char *)builder->event.data.alias.anchor;
	const struct anchor *anchor = map_get(&builder->anchors, anchor_key(builder, name));

	if (!anchor || !anchor->node)
		return error_at(builder->err, place_of(builder, builder->event.start_mark),
				anchor ? "the alias *%.60s is inside what it stands for" :
					 "the alias *%.60s has no anchor before it",
				name);
	*out = anchor->node;
	return count_nodes(builder, anchor->weight);
}

static int begin_anchor(struct builder *builder, struct anchor **anchor)
{
	const yaml_event_t *event = &builder->event;
	const char *name = (const char *)(event->type == YAML_SCALAR_EVENT ?
						  event->data.scalar.anchor :
						  event->type == YAML_SEQUENCE_START_EVENT ?
						  event->data.sequence_start.anchor :
						  event->data.mapping_start.anchor);

	if (!name)
		return 0;
	if (++builder->anchor_count > DOC_ANCHORS_MAX)
		return error_at(builder->err, place_of(builder, event->start_mark),
				"the file has more than the limit of %d anchors", DOC_ANCHORS_MAX);
	*anchor = arena_alloc(builder->arena, sizeof(**anchor));
	if (*anchor)
		(*anchor)->name = arena_string(builder->arena, name);
	if (!*anchor || !(*anchor)->name ||
	    map_put(&builder->anchors, anchor_key(builder, name), *anchor) < 0)
		return error_no_memory(builder->err);
	return 0;
}

static int read_scalar(struct builder *builder, struct doc *node)
{
	const char *value = (const char *)builder->event.data.scalar.value;
	bool plain = builder->event.data.scalar.plain_implicit;

	node->len = builder->event.data.scalar.length;
	node->text = arena_copy(builder->arena, value, node->len);
	node->kind = plain && (!*value || same(value, "~") || !strcasecmp(value, "null")) ?
		DOC_NULL :
		DOC_TEXT;
	return node->text ? 0 : error_no_memory(builder->err);
}

/* Pairs being gathered for a mapping, and an index of their keys. */
struct pairs {
	VEC(struct doc_pair) all;
	struct map index;
};

static void pairs_free_auto(struct pairs *pairs)
{
	vec_free(&pairs->all);
	map_free(&pairs->index);
}

/* Adds the pair unless its key is there. Returns 0, -ENOMEM, or 1 with that key in @earlier. */
static int add_pair(struct pairs *pairs, struct doc_pair pair, const struct doc **earlier)
{
	uint64_t key = hash_bytes(pair.key->text, pair.key->len);

	for (; (*earlier = map_get(&pairs->index, key)); key++)
		if (same((*earlier)->text, pair.key->text))
			return 1;
	return map_put(&pairs->index, key, (void *)pair.key) ?: vec_push(&pairs->all, pair);
}

static int add_merged(struct builder *builder, struct pairs *pairs, const struct doc *value)
{
	const struct doc *const *sources = value->kind == DOC_LIST ? value->items : &value;
	const struct doc *earlier;

	for (uint32_t i = 0; i < (value->kind == DOC_LIST ? value->len : 1); i++) {
		if (sources[i]->kind != DOC_MAP)
			return error_at(builder->err, value->place,
					"'<<' takes a mapping, or a list of mappings");
		doc_each_pair(pair, sources[i])
			if (add_pair(pairs, *pair, &earlier) < 0)
				return error_no_memory(builder->err);
	}
	return 0;
}

static int add_own(struct builder *builder, struct pairs *pairs, struct doc_pair pair)
{
	const struct doc *earlier;
	int ret;

	if (pair.key->kind > DOC_TEXT || strlen(pair.key->text) != pair.key->len)
		return error_at(builder->err, pair.key->place, "a key must be plain text");
	ret = add_pair(pairs, pair, &earlier);
	if (ret > 0)
		return error_at(builder->err, pair.key->place,
				"the key '%.80s' is repeated; it is first on line %u",
				pair.key->text, earlier->place.line);
	return ret < 0 ? error_no_memory(builder->err) : 0;
}

/*
 * A mapping's own keys win over merged ones, but merged ones come first, as if they had been
 * written in place: the order of counters is their index.
 */
static int finish_map(struct builder *builder, struct doc *node, const struct doc *const *children)
{
	AUTO(pairs_free) struct pairs own = { 0 };
	AUTO(pairs_free) struct pairs whole = { 0 };
	const struct doc *merge = NULL, *earlier;
	const struct pairs *result = &own;
	int ret = 0;

	for (uint32_t i = 0; ret == 0 && i < node->len; i += 2) {
		ret = add_own(builder, &own, (struct doc_pair){ children[i], children[i + 1] });
		if (ret == 0 && same(children[i]->text, "<<"))
			merge = own.all.items[--own.all.len].value;
	}
	if (ret == 0 && merge) {
		result = &whole;
		ret = add_merged(builder, &whole, merge);
	}
	for (size_t i = 0; ret == 0 && merge && i < own.all.len; i++) {
		int added = add_pair(&whole, own.all.items[i], &earlier);

		for (size_t j = 0; added > 0 && j < whole.all.len; j++)
			if (whole.all.items[j].key == earlier)
				whole.all.items[j].value = own.all.items[i].value;
		ret = added < 0 ? error_no_memory(builder->err) : 0;
	}
	if (ret < 0)
		return ret;
	node->len = result->all.len;
	node->pairs = (const void *)arena_copy(builder->arena,
					       node->len ? (char *)result->all.items : "",
					       node->len * sizeof(*node->pairs));
	return node->pairs ? 0 : error_no_memory(builder->err);
}

static int read_node(struct builder *builder, int depth, const struct doc **out);

static int read_collection(struct builder *builder, int depth, struct doc *node)
{
	size_t first = builder->stack.len;
	int ret;

	if (depth == DOC_DEPTH_MAX)
		return error_at(builder->err, node->place,
				"this is nested deeper than the limit of %d", DOC_DEPTH_MAX);
	node->kind = builder->event.type == YAML_SEQUENCE_START_EVENT ? DOC_LIST : DOC_MAP;
	while ((ret = next_event(builder)) == 0 && builder->event.type != YAML_SEQUENCE_END_EVENT &&
	       builder->event.type != YAML_MAPPING_END_EVENT) {
		const struct doc *child = NULL;

		ret = read_node(builder, depth + 1, &child);
		if (ret < 0)
			return ret;
		if (vec_push(&builder->stack, child) < 0)
			return error_no_memory(builder->err);
	}
	if (ret < 0 || vec_reserve(&builder->stack, 0) < 0)
		return ret ?: error_no_memory(builder->err);
	node->len = builder->stack.len - first;
	builder->stack.len = first;
	if (node->kind == DOC_MAP)
		return finish_map(builder, node, builder->stack.items + first);
	node->items = (const void *)arena_copy(builder->arena,
					       (char *)(builder->stack.items + first),
					       node->len * vec_item_size(&builder->stack));
	return node->items ? 0 : error_no_memory(builder->err);
}

/* Reads the node that starts with the current event. */
static int read_node(struct builder *builder, int depth, const struct doc **out)
{
	size_t before = builder->nodes;
	struct anchor *anchor = NULL;
	struct doc *node;
	int ret;

	if (builder->event.type == YAML_ALIAS_EVENT)
		return read_alias(builder, out);
	*out = node = arena_alloc(builder->arena, sizeof(*node));
	if (!node)
		return error_no_memory(builder->err);
	node->place = place_of(builder, builder->event.start_mark);
	ret = count_nodes(builder, 1) ?: begin_anchor(builder, &anchor);
	if (ret == 0)
		ret = builder->event.type == YAML_SCALAR_EVENT ?
			read_scalar(builder, node) :
			read_collection(builder, depth, node);
	if (ret == 0 && anchor) {
		anchor->node = node;
		anchor->weight = builder->nodes - before;
	}
	return ret;
}

static int read_stream(struct builder *builder, const struct doc **root)
{
	int ret = next_event(builder);

	*root = NULL;
	while (ret == 0 && (ret = next_event(builder)) == 0 &&
	       builder->event.type != YAML_STREAM_END_EVENT) {
		const struct doc *node = NULL;

		ret = next_event(builder) ?: read_node(builder, 0, &node) ?: next_event(builder);
		if (ret < 0 || node->kind == DOC_NULL)
			continue;
		if (*root)
			return error_at(builder->err, node->place,
					"a second document starts here; a file holds one host");
		*root = node;
	}
	if (ret == 0 && !*root)
		return error_at(builder->err, ((struct place){ builder->file, 1, 1 }),
				"the file is empty; it needs at least 'devices'");
	return ret;
}

int doc_parse(struct arena *arena, const char *file, const char *text, size_t len,
	      const struct doc **root, struct rdmasim_error *err)
{
	struct builder builder = { .arena = arena, .file = file, .text = text, .err = err };
	int ret;

	if (!yaml_parser_initialize(&builder.parser))
		return error_no_memory(err);
	yaml_parser_set_input_string(&builder.parser, (const unsigned char *)text, len);
	ret = read_stream(&builder, root);
	yaml_event_delete(&builder.event);
	yaml_parser_delete(&builder.parser);
	map_free(&builder.anchors);
	vec_free(&builder.stack);
	return ret;
}
