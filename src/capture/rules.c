/* Turning the differences of a comparison into few rules, with '*' where many paths are alike. */
#include "capture/rules.h"

#include "base/path.h"
#include "capture/compare.h"
#include "capture/valid.h"

#define PATTERN_USES_MIN 3

/* How one step of a path is written in a pattern. The widest form comes first. */
enum step_form {
	STEP_ANY, /* "*" */
	STEP_SAME_INITIAL, /* the step's first character, and then "*" */
	STEP_EXACT,
	STEP_FORMS
};

/* The paths that one pattern matches. */
struct pattern {
	const char *text;
	VEC(struct compared_path *) paths;
	bool tried;
};

/* The search for the rules of one place. */
struct rule_search {
	struct snapshot *snapshot;
	struct found_device *device;
	struct map patterns; /* by the hash of the text */
	struct arena memory;
};

struct rule_finder {
	struct place_visitor visitor;
	struct replay replay;
};

static void rule_search_free_auto(struct rule_search *search)
{
	map_each(slot, &search->patterns) {
		struct pattern *pattern = slot->value;

		vec_free(&pattern->paths);
	}
	map_free(&search->patterns);
	arena_free(&search->memory);
}

static void add_rule(struct rule_search *search, const char *pattern,
		     const struct wanted_file *wanted)
{
	const struct found_rule rule = {
		.pattern = snapshot_string(search->snapshot, pattern),
		.wanted = *wanted,
	};

	snapshot_push(search->snapshot, &search->device->rules, rule);
}

static bool need_same_rule(const struct wanted_file *first, const struct wanted_file *second)
{
	const struct item *left = first->item, *right = second->item;

	if (!left || !right)
		return left == right;
	if (first->mode != second->mode || first->only_lacks_newline != second->only_lacks_newline)
		return false;
	if (first->only_lacks_newline)
		return true;
	return left->type == right->type && left->error == right->error &&
		left->len == right->len && memcmp(left->data, right->data, left->len) == 0;
}

/* A rule with a pattern adds no file, so it can serve only a path that the simulation has. */
static bool is_served_by(const struct compared_path *compared, const struct wanted_file *wanted)
{
	return compared->difference != ONLY_IN_SOURCE && need_same_rule(&compared->wanted, wanted);
}

/*
 * A pattern must not match a path that needs no rule. It may match a minority of paths that need
 * another rule, because their rules will come later, and a later rule wins.
 */
static bool is_good_pattern(const struct pattern *pattern, const struct wanted_file *wanted)
{
	size_t served = 0;

	vec_each(compared, &pattern->paths) {
		if (!(*compared)->needs_rule)
			return false;
		if (is_served_by(*compared, wanted))
			served++;
	}
	return served >= PATTERN_USES_MIN && served > pattern->paths.len - served;
}

static void add_pattern_rule(struct rule_search *search, const struct pattern *pattern,
			     const struct wanted_file *wanted)
{
	vec_each(compared, &pattern->paths)
		if (is_served_by(*compared, wanted))
			(*compared)->needs_rule = false;
	add_rule(search, pattern->text, wanted);
}

static void put_step(struct text *pattern, const char *step, enum step_form form)
{
	if (form == STEP_EXACT) {
		text_append(pattern, step, strcspn(step, "/"));
		return;
	}
	/* The first byte of a longer character would not be valid UTF-8 by itself. */
	if (form == STEP_SAME_INITIAL && utf8_length(step, 1) == 1)
		text_append(pattern, step, 1);
	text_put(pattern, "*");
}

/* Returns where the port's number starts in a path below a port, and otherwise NULL. */
static const char *port_step_of(const char *path)
{
	const char *step = after_prefix(path, "ports/");

	return step && strchr(step, '/') ? step : NULL;
}

/* @path has at least two steps. Only its port's number and its last step can become patterns. */
static int make_pattern(struct text *pattern, const char *path, enum step_form port_form,
			enum step_form last_form)
{
	const char *port_step = port_step_of(path);
	const char *last_step = strrchr(path, '/') + 1;
	const char *unchanged = path;

	if (port_step) {
		text_append(pattern, path, port_step - path);
		put_step(pattern, port_step, port_form);
		unchanged = strchr(port_step, '/');
	}
	text_append(pattern, unchanged, last_step - unchanged);
	put_step(pattern, last_step, last_form);
	return text_status(pattern);
}

/* Returns NULL on failure. */
static struct pattern *find_or_add_pattern(struct rule_search *search, const char *text)
{
	uint64_t key = hash_string(text);
	struct pattern *pattern =
		map_probe(&search->patterns, struct pattern, key, same(it->text, text));

	if (pattern)
		return pattern;
	pattern = arena_array(&search->memory, struct pattern, 1);
	if (!pattern)
		return NULL;
	pattern->text = arena_string(&search->memory, text);
	if (!pattern->text || map_put(&search->patterns, key, pattern) < 0)
		return NULL;
	return pattern;
}

/* Fills @patterns with those that match @path, the widest first, and returns their number. */
static size_t find_patterns(struct rule_search *search, const char *path,
			    struct pattern *patterns[STEP_FORMS * STEP_FORMS])
{
	enum step_form widest_port_form = STEP_EXACT;
	size_t count = 0;

	if (!strchr(path, '/'))
		return 0;
	if (port_step_of(path) && search->device->port_count > 1)
		widest_port_form = STEP_ANY;

	for (enum step_form last = STEP_ANY; last < STEP_FORMS; last++) {
		for (enum step_form port = widest_port_form; port < STEP_FORMS; port++) {
			AUTO(text_free) struct text text = { 0 };
			struct pattern *pattern = NULL;

			if (last == STEP_EXACT && port == STEP_EXACT)
				break;
			if (make_pattern(&text, path, port, last) == 0)
				pattern = find_or_add_pattern(search, text.data);
			if (pattern)
				patterns[count++] = pattern;
			else
				snapshot_no_memory(search->snapshot);
		}
	}
	return count;
}

static void add_to_patterns(struct rule_search *search, struct compared_path *compared)
{
	struct pattern *patterns[STEP_FORMS * STEP_FORMS];
	size_t count = find_patterns(search, compared->path, patterns);

	for (size_t i = 0; i < count; i++) {
		size_t len = patterns[i]->paths.len;

		/* Two forms of a step can give the same pattern. */
		if (!len || patterns[i]->paths.items[len - 1] != compared)
			snapshot_push(search->snapshot, &patterns[i]->paths, compared);
	}
}

/*
 * Returns whether it has added a rule. A pattern is tried only once, because the path for which it
 * was tried then has its rule, and the pattern matches that path.
 */
static bool try_patterns(struct rule_search *search, const struct compared_path *compared)
{
	struct pattern *patterns[STEP_FORMS * STEP_FORMS];
	size_t count;

	if (compared->difference == ONLY_IN_SOURCE)
		return false;
	count = find_patterns(search, compared->path, patterns);
	for (size_t i = 0; i < count; i++) {
		if (patterns[i]->tried)
			continue;
		patterns[i]->tried = true;
		if (is_good_pattern(patterns[i], &compared->wanted)) {
			add_pattern_rule(search, patterns[i], &compared->wanted);
			return true;
		}
	}
	return false;
}

bool rules_can_hold(const char *path)
{
	return !strchr(path, '*') && valid_text(path, strlen(path)) &&
		path_check_relative(path, NULL) == 0;
}

static void add_device_rules(struct rule_search *search, struct comparison *comparison)
{
	bool indexed = false;

	vec_each(compared, &comparison->paths) {
		if (!compared->needs_rule || !rules_can_hold(compared->path))
			continue;
		/* Most devices need no rule at all. */
		if (!indexed) {
			vec_each(other, &comparison->paths)
				add_to_patterns(search, other);
			indexed = true;
		}
		if (!try_patterns(search, compared))
			add_rule(search, compared->path, &compared->wanted);
		compared->needs_rule = false;
	}
}

/* Rules reach the PCI function and its netdevs through the link `device`. */
static void add_outer_rules(struct rule_search *search, const struct compared_place *place,
			    const struct comparison *comparison)
{
	vec_each(compared, &comparison->paths) {
		AUTO(text_free) struct text path = { 0 };

		if (!compared->needs_rule)
			continue;
		text_put(&path, "device/");
		if (place->kind == PLACE_NETDEV)
			text_printf(&path, "net/%s/", place->name);
		if (text_put(&path, compared->path) < 0)
			snapshot_no_memory(search->snapshot);
		else if (rules_can_hold(path.data))
			add_rule(search, path.data, &compared->wanted);
	}
}

static void find_rules_of_place(struct place_visitor *visitor, const struct compared_place *place)
{
	struct replay *replay = &container_of(visitor, struct rule_finder, visitor)->replay;
	AUTO(comparison_free) struct comparison comparison = { 0 };
	AUTO(rule_search_free)
	struct rule_search search = {
		.snapshot = replay->snapshot,
		.device = place->device,
	};

	if (!place->device || !place->dir || !place->node)
		return;
	compare_place(replay, place, &comparison);
	if (place->kind == PLACE_DEVICE)
		add_device_rules(&search, &comparison);
	else
		add_outer_rules(&search, place, &comparison);
	if (place->device->rules.len > FILE_RULES_MAX)
		snapshot_fail(replay->snapshot, -EFBIG,
			      "%s has more than the limit of %d irregular files; --skip leaves it "
			      "out",
			      place->device->source_name, FILE_RULES_MAX);
}

void rules_find(struct inventory *inventory, struct rdmasim_host *host)
{
	struct rule_finder finder = { .visitor = { .visit = find_rules_of_place } };

	replay_open(&finder.replay, inventory->snapshot, host);
	compare_each_place(inventory, &finder.replay, &finder.visitor);
	replay_close(&finder.replay);
}
