/* Turning the differences of a comparison into few rules, with '*' where many paths are alike. */
#include "capture/rules.h"

#include "base/glob.h"
#include "base/path.h"
#include "capture/compare.h"
#include "capture/valid.h"

#define MATCH_ATTEMPTS_MAX 20000000 /* for one device; after that, each path gets its own rule */
#define PATTERN_USES_MIN 3

/* How one step of a path is written in a pattern. The widest form comes first. */
enum step_form {
	STEP_ANY, /* "*" */
	STEP_SAME_INITIAL, /* the step's first character, and then "*" */
	STEP_EXACT,
	STEP_FORMS
};

struct rule_search {
	struct snapshot *snapshot;
	struct found_device *device;
	struct comparison *comparison; /* a path stops differing once a rule covers it */
	uint64_t match_attempts;
};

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
	return compared->simulated && need_same_rule(&compared->wanted, wanted);
}

/*
 * A pattern must not match a path that is already right. It may match a minority of paths that
 * need another rule, because their rules will come later, and a later rule wins.
 */
static bool is_good_pattern(struct rule_search *search, const char *pattern,
			    const struct wanted_file *wanted)
{
	size_t served = 0, not_served = 0;

	vec_each(compared, &search->comparison->paths) {
		search->match_attempts++;
		if (!glob_matches(pattern, compared->path))
			continue;
		if (!compared->differs)
			return false;
		if (is_served_by(compared, wanted))
			served++;
		else
			not_served++;
	}
	return served >= PATTERN_USES_MIN && served > not_served;
}

static void add_pattern_rule(struct rule_search *search, const char *pattern,
			     const struct wanted_file *wanted)
{
	vec_each(compared, &search->comparison->paths)
		if (is_served_by(compared, wanted) && glob_matches(pattern, compared->path))
			compared->differs = false;
	add_rule(search, pattern, wanted);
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

/* Tries the patterns for a path, the widest first. Returns whether it has added a rule. */
static bool try_patterns(struct rule_search *search, const struct compared_path *compared)
{
	enum step_form widest_port_form = STEP_EXACT;

	if (!compared->simulated || !strchr(compared->path, '/'))
		return false;
	if (port_step_of(compared->path) && search->device->port_count > 1)
		widest_port_form = STEP_ANY;

	for (enum step_form last = STEP_ANY; last < STEP_FORMS; last++) {
		for (enum step_form port = widest_port_form; port < STEP_FORMS; port++) {
			AUTO(text_free) struct text pattern = { 0 };

			if (last == STEP_EXACT && port == STEP_EXACT)
				return false;
			if (search->match_attempts >= MATCH_ATTEMPTS_MAX)
				return false;
			if (make_pattern(&pattern, compared->path, port, last) < 0)
				return false;
			if (is_good_pattern(search, pattern.data, &compared->wanted)) {
				add_pattern_rule(search, pattern.data, &compared->wanted);
				return true;
			}
		}
	}
	return false;
}

static bool host_file_can_hold(const char *path)
{
	return !strchr(path, '*') && valid_text(path, strlen(path)) &&
		path_check_relative(path, NULL) == 0;
}

void rules_find(struct snapshot *snapshot, struct found_device *device, struct rdmasim_host *host)
{
	AUTO(comparison_free) struct comparison comparison = { 0 };
	struct rule_search search = {
		.snapshot = snapshot,
		.device = device,
		.comparison = &comparison,
	};

	compare_device(snapshot, device, host, &comparison);
	vec_each(compared, &comparison.paths) {
		if (!compared->differs || !host_file_can_hold(compared->path))
			continue;
		if (!try_patterns(&search, compared))
			add_rule(&search, compared->path, &compared->wanted);
		compared->differs = false;
	}
	if (device->rules.len > FILE_RULES_MAX)
		snapshot_fail(snapshot, -EFBIG,
			      "%s has more than the limit of %d irregular files; --skip leaves it "
			      "out",
			      device->source_name, FILE_RULES_MAX);
}

void rules_note_gaps(struct snapshot *snapshot, const struct found_device *device,
		     struct rdmasim_host *host)
{
	AUTO(comparison_free) struct comparison comparison = { 0 };

	compare_device(snapshot, device, host, &comparison);
	vec_each(compared, &comparison.paths) {
		const struct item *item = compared->wanted.item;
		int source_error = item ? item->error : 0;
		/* If a read fails in the source, it is enough that the replay has the path. */
		bool close_enough = source_error && compared->simulated;

		if (source_error == -EFBIG)
			snapshot_note(snapshot, "%s/%s: larger than the limit of %d bytes",
				      device->source_name, compared->path, FILE_SIZE_MAX);
		else if (compared->differs && !close_enough)
			snapshot_note(snapshot, "%s/%s: a host file cannot hold this path",
				      device->source_name, compared->path);
	}
}
