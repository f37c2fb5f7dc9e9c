/* Building a document from libyaml's events, with the checks and limits that libyaml leaves out. */
#include "hostfile/doc.h"

#include <yaml.h>

#include "base/vec.h"
#include "hostfile/disguise.h"

/* The text of every merge key. A quoted "<<" has text of its own, and is a key like any other. */
static const char merge_key[] = "<<";

/* How much there is, with aliases expanded. */
struct weight {
	size_t nodes, bytes;
};

struct anchor {
	const char *name;
	const struct doc *node;
	struct weight weight;
};

struct builder {
	yaml_parser_t parser;
	yaml_event_t event;
	struct arena *arena;
	const char *file, *text;
	struct rdmasim_error *err;
	struct map anchors;
	struct weight weight;
	size_t anchor_count;
	bool disguised;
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

static struct place place_at(const struct builder *builder, size_t offset)
{
	struct place place = { builder->file, 1, 1 };

	for (const char *at = builder->text; at < builder->text + offset; at++) {
		place.line += *at == '\n';
		place.column = *at == '\n' ? 1 : place.column + ((*at & 0xc0) != 0x80);
	}
	return place;
}

/*
 * White space that looks right and is not. A no-break space after a colon makes a key of the whole
 * line, which libyaml notices on the next.
 */
static int check_blanks(struct builder *builder, struct place place)
{
	const char *line = line_start(builder->text, place.line - 1);
	const char *from = line_start(builder->text, MAX(place.line, 2) - 2);
	const char *space = strstr(from, NO_BREAK_SPACE);
	size_t indent = strspn(line, " ");

	if (line[indent] == '\t' && place.column <= strspn(line, " \t") + 1)
		return error_at(builder->err, place_at(builder, line + indent - builder->text),
				"a tab is used as indentation; YAML takes only spaces");
	if (space && space < strchrnul(line, '\n'))
		return error_at(builder->err, place_at(builder, space - builder->text),
				"this is a no-break space; YAML takes only plain ones");
	return 0;
}

static int syntax_error(struct builder *builder)
{
	const yaml_parser_t *parser = &builder->parser;
	struct place place = place_of(builder, parser->problem_mark);
	const char *problem = parser->problem ?: "";

	if (parser->error == YAML_MEMORY_ERROR)
		return error_no_memory(builder->err);
	if (parser->error == YAML_READER_ERROR)
		return error_at(builder->err, place_at(builder, parser->problem_offset), "%s",
				problem);
	if (check_blanks(builder, place) < 0)
		return -EINVAL;
	if (strstr(problem, "mapping values are not allowed"))
		return error_at(builder->err, place,
				"%s; check the indentation, and quote a value that holds ': ' or "
				"ends in ':'",
				problem);
	if (strstr(problem, "cannot start any token"))
		return error_at(builder->err, place,
				"YAML text cannot start with `, @, %% or a tab; quote it or remove "
				"it");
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

static int add_weight(struct builder *builder, struct weight more)
{
	struct place place = place_of(builder, builder->event.start_mark);

	builder->weight.nodes += more.nodes;
	builder->weight.bytes += more.bytes;
	if (builder->weight.nodes > DOC_NODES_MAX)
		return error_at(builder->err, place,
				"with aliases expanded, the file passes the limit of %d values",
				DOC_NODES_MAX);
	if (builder->weight.bytes > DOC_TEXT_MAX)
		return error_at(builder->err, place,
				"with aliases expanded, the file passes the limit of %d MiB",
				DOC_TEXT_MAX >> 20);
	return 0;
}

static uint64_t anchor_key(const struct builder *builder, const char *name)
{
	uint64_t key = hash_string(name);

	map_probe(&builder->anchors, struct anchor, key, same(it->name, name));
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
	return add_weight(builder, anchor->weight);
}

/* A member that scalars, sequences and mappings all have. */
#define PROPERTY(event, member)                                                                    \
	((const char *)((event)->type == YAML_SCALAR_EVENT ? (event)->data.scalar.member :         \
				(event)->type == YAML_SEQUENCE_START_EVENT ?                       \
							     (event)->data.sequence_start.member : \
							     (event)->data.mapping_start.member))

/* Tags such as !!binary and !include would change a value's meaning, so they cannot be ignored. */
static int check_tag(struct builder *builder, struct place place)
{
	static const char *const harmless[] = { "str",	"int", "float", "bool",
						"null", "seq", "map",	"merge" };
	const char *tag = PROPERTY(&builder->event, tag);
	const char *standard = tag ? after_prefix(tag, "tag:yaml.org,2002:") : NULL;

	if (!tag || same(tag, "!"))
		return 0;
	for (size_t i = 0; standard && i < ARRAY_SIZE(harmless); i++)
		if (same(standard, harmless[i]))
			return 0;
	return error_at(builder->err, place, "the tag %s%.60s has no meaning in a host file",
			standard ? "!!" : "", standard ?: tag);
}

static int begin_anchor(struct builder *builder, struct anchor **anchor)
{
	const yaml_event_t *event = &builder->event;
	const char *name = PROPERTY(event, anchor);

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

static bool is_null(const yaml_event_t *event, const char *text)
{
	if (!event->data.scalar.plain_implicit)
		return same(PROPERTY(event, tag) ?: "", YAML_NULL_TAG);
	return !*text || same(text, "~") || !strcasecmp(text, "null");
}

static bool is_merge_key(const yaml_event_t *event)
{
	return event->data.scalar.length == strlen(merge_key) &&
		same((const char *)event->data.scalar.value, merge_key) &&
		(event->data.scalar.plain_implicit ||
		 same(PROPERTY(event, tag) ?: "", "tag:yaml.org,2002:merge"));
}

static int read_scalar(struct builder *builder, struct doc *node)
{
	const yaml_event_t *event = &builder->event;
	bool quoted = event->data.scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE;
	size_t len = event->data.scalar.length;
	char *text = arena_copy(builder->arena, (const char *)event->data.scalar.value, len);

	if (!text)
		return error_no_memory(builder->err);
	node->len = builder->disguised ? undisguise(text, len, quoted) : len;
	node->text = is_merge_key(event) ? merge_key : text;
	node->kind = is_null(event, text) ? DOC_NULL : DOC_TEXT;
	return add_weight(builder, (struct weight){ .bytes = len });
}

static int add_own(struct builder *builder, struct draft *draft, const struct doc *key,
		   const struct doc *value)
{
	struct doc_pair *pair;

	if (key->kind > DOC_TEXT || strlen(key->text) != key->len)
		return error_at(builder->err, key->place, "a key must be plain text");
	pair = draft_pair(draft, key);
	if (!pair)
		return error_no_memory(builder->err);
	if (pair->value)
		return error_at(builder->err, key->place,
				"the key '%.80s' is repeated; it is first on line %u", key->text,
				pair->key->place.line);
	pair->value = value;
	return 0;
}

static int add_merged(struct draft *draft, const struct doc *map, bool wins)
{
	doc_each_pair(pair, map) {
		struct doc_pair *slot;

		if (pair->key->text == merge_key)
			continue;
		slot = draft_pair(draft, pair->key);
		if (!slot)
			return -ENOMEM;
		if (wins || !slot->value)
			*slot = *pair;
	}
	return 0;
}

/*
 * A mapping's own keys win over merged ones, but merged ones come first, as if they had been
 * written in place: the order of counters is their index.
 */
static int apply_merge(struct builder *builder, struct doc *node, const struct doc *merge)
{
	const struct doc *const *sources = merge->kind == DOC_LIST ? merge->items : &merge;
	uint32_t count = merge->kind == DOC_LIST ? merge->len : 1;
	AUTO(draft_free) struct draft draft = { 0 };
	size_t copied = 0;
	int ret;

	for (uint32_t i = 0; i < count; i++) {
		if (sources[i]->kind != DOC_MAP)
			return error_at(builder->err, merge->place,
					"'<<' takes a mapping, or a list of mappings");
		copied += sources[i]->len;
	}
	if (add_weight(builder, (struct weight){ .nodes = copied }) < 0)
		return -EINVAL;
	draft.pairs = arena_array(builder->arena, struct doc_pair, copied + node->len);
	ret = draft.pairs ? 0 : -ENOMEM;
	for (uint32_t i = 0; ret == 0 && i < count; i++)
		ret = add_merged(&draft, sources[i], false);
	if (ret < 0 || add_merged(&draft, node, true) < 0)
		return error_no_memory(builder->err);
	node->pairs = draft.pairs;
	node->len = draft.len;
	return 0;
}

static int finish_map(struct builder *builder, struct doc *node, const struct doc *const *children)
{
	AUTO(draft_free) struct draft draft = { 0 };
	const struct doc *merge = NULL;
	int ret = 0;

	node->len /= 2;
	node->pairs = draft.pairs = arena_array(builder->arena, struct doc_pair, node->len);
	if (!draft.pairs)
		return error_no_memory(builder->err);
	for (size_t i = 0; ret == 0 && i < node->len; i++) {
		ret = add_own(builder, &draft, children[2 * i], children[2 * i + 1]);
		if (children[2 * i]->text == merge_key)
			merge = children[2 * i + 1];
	}
	return ret == 0 && merge ? apply_merge(builder, node, merge) : ret;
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
	struct weight before = builder->weight;
	struct anchor *anchor = NULL;
	struct doc *node;
	int ret;

	if (builder->event.type == YAML_ALIAS_EVENT)
		return read_alias(builder, out);
	*out = node = arena_alloc(builder->arena, sizeof(*node));
	if (!node)
		return error_no_memory(builder->err);
	node->place = place_of(builder, builder->event.start_mark);
	ret = add_weight(builder, (struct weight){ .nodes = 1 });
	ret = ret ?: check_tag(builder, node->place);
	ret = ret ?: begin_anchor(builder, &anchor);
	if (ret == 0)
		ret = builder->event.type == YAML_SCALAR_EVENT ?
			read_scalar(builder, node) :
			read_collection(builder, depth, node);
	if (ret == 0 && anchor) {
		anchor->node = node;
		anchor->weight = (struct weight){ builder->weight.nodes - before.nodes,
						  builder->weight.bytes - before.bytes };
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

/* libyaml takes minutes over many of these, or over a long one that is used often. */
static int refuse_tag_directives(struct builder *builder)
{
	const char *text = builder->text;

	for (const char *at = text; (at = strstr(at, "%TAG")); at++)
		if (at == text || at[-1] == '\n' || (at[-1] & 0x80))
			return error_at(builder->err, place_at(builder, at - text),
					"%%TAG has no meaning in a host file");
	return 0;
}

int doc_parse(struct arena *arena, const char *file, const char *text, const struct doc **root,
	      struct rdmasim_error *err)
{
	struct builder builder = { .arena = arena, .file = file, .err = err };
	AUTO(text_free) struct text disguised = { 0 };
	int ret;

	if (disguise(text, &disguised) < 0 || !yaml_parser_initialize(&builder.parser))
		return error_no_memory(err);
	builder.disguised = disguised.len;
	builder.text = builder.disguised ? disguised.data : text;
	yaml_parser_set_input_string(&builder.parser, (const unsigned char *)builder.text,
				     strlen(builder.text));
	ret = refuse_tag_directives(&builder) ?: read_stream(&builder, root);
	yaml_event_delete(&builder.event);
	yaml_parser_delete(&builder.parser);
	map_free(&builder.anchors);
	vec_free(&builder.stack);
	return ret;
}
