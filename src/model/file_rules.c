/* An adapter's list of file rules, and the paths that they add. */
#include "model/file_rules.h"

#include <sys/stat.h>

#include "base/glob.h"
#include "base/text.h"
#include "model/adapter.h"

/* The pattern and the data are one allocation, which starts with the pattern. */
void file_rule_free(struct file_rule *rule)
{
	free((char *)TAKE(rule->pattern));
}

void file_rules_free(struct file_rules *rules)
{
	vec_each(rule, &rules->all)
		file_rule_free(rule);
	vec_each(path, &rules->added_paths)
		free(*path);
	vec_free(&rules->all);
	vec_free(&rules->added_paths);
	map_free(&rules->added_by_hash);
}

static bool adds_a_file(const struct file_rule *rule)
{
	return rule->effect != FILE_ABSENT && rule->effect != FILE_NO_NEWLINE &&
		!strchr(rule->pattern, '*');
}

/* Lists the first @len bytes of @path among the added paths, unless they are listed already. */
static int add_path(struct file_rules *rules, const char *path, size_t len)
{
	uint64_t key = hash_bytes(path, len);
	char *copy;

	if (map_probe(&rules->added_by_hash, char, key, !strncmp(it, path, len) && !it[len]))
		return 0;
	if (rules->added_paths.len >= ADDED_PATHS_MAX)
		return -ENOSPC;
	copy = strndup(path, len);
	if (!copy || vec_reserve(&rules->added_paths, 1) < 0 ||
	    map_put(&rules->added_by_hash, key, copy) < 0) {
		free(copy);
		return -ENOMEM;
	}
	return vec_push(&rules->added_paths, copy);
}

static int add_path_and_directories(struct file_rules *rules, const char *path)
{
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		int ret = add_path(rules, path, slash - path);

		if (ret < 0)
			return ret;
	}
	return add_path(rules, path, strlen(path));
}

static int make_room(struct adapter *adapter, const struct file_rule *rule)
{
	struct file_rules *rules = &adapter->file_rules;

	if (adds_a_file(rule)) {
		int ret = add_path_and_directories(rules, rule->pattern);

		if (ret < 0)
			return ret;
	}
	if (rules->all.len >= FILE_RULES_MAX)
		return -ENOSPC;
	/* One action may prepare a rule for each port before it sets any of them. */
	return vec_reserve(&rules->all, adapter->port_count + 1);
}

int file_rules_prepare(struct adapter *adapter, const struct file_rule *rule,
		       struct file_rule *copy, struct rdmasim_error *err)
{
	size_t pattern_size = strlen(rule->pattern) + 1;
	int ret = make_room(adapter, rule);
	char *strings;

	if (ret == -ENOSPC)
		return error_set(err, ret,
				 "a device is limited to %d file rules, and to %d added files and "
				 "directories",
				 FILE_RULES_MAX, ADDED_PATHS_MAX);
	if (ret < 0)
		return error_no_memory(err);
	strings = malloc(pattern_size + rule->len);
	if (!strings)
		return error_no_memory(err);
	memcpy(strings, rule->pattern, pattern_size);
	if (rule->len)
		memcpy(strings + pattern_size, rule->data, rule->len);
	*copy = *rule;
	copy->pattern = strings;
	copy->data = strings + pattern_size;
	return 0;
}

int file_rules_load(struct adapter *adapter, struct rdmasim_error *err)
{
	for (uint32_t i = 0; i < adapter->config->file_count; i++) {
		struct file_rule copy;
		int ret = file_rules_prepare(adapter, &adapter->config->files[i], &copy, err);

		if (ret < 0)
			return ret;
		vec_push(&adapter->file_rules.all, copy);
	}
	return 0;
}

static void drop_at(struct file_rules *rules, size_t position)
{
	file_rule_free(&rules->all.items[position]);
	vec_remove(&rules->all, position);
}

void file_rules_set(struct adapter *adapter, struct file_rule *prepared)
{
	struct file_rules *rules = &adapter->file_rules;

	for (size_t i = rules->all.len; i > 0; i--)
		if (same(rules->all.items[i - 1].pattern, prepared->pattern))
			drop_at(rules, i - 1);
	vec_push(&rules->all, *prepared);
	*prepared = (struct file_rule){ 0 };
	world_emit(adapter->world, LAYOUT_CHANGED);
}

bool file_rule_is_selected(const struct file_rule *rule, const char *pattern)
{
	char directory[PATH_MAX];
	char *slash;

	if (glob_matches(pattern, rule->pattern))
		return true;
	if (!*pattern || pattern[strlen(pattern) - 1] != '*')
		return false;
	copy_string(directory, sizeof(directory), rule->pattern);
	while ((slash = strrchr(directory, '/'))) {
		*slash = '\0';
		if (glob_matches(pattern, directory))
			return true;
	}
	return false;
}

void file_rules_drop(struct adapter *adapter, const char *pattern)
{
	struct file_rules *rules = &adapter->file_rules;

	for (size_t i = rules->all.len; i > 0; i--)
		if (file_rule_is_selected(&rules->all.items[i - 1], pattern))
			drop_at(rules, i - 1);
	world_emit(adapter->world, LAYOUT_CHANGED);
}

const struct file_rule *file_rules_find(const struct file_rules *rules, const char *path)
{
	for (size_t i = rules->all.len; i > 0; i--)
		if (glob_matches(rules->all.items[i - 1].pattern, path))
			return &rules->all.items[i - 1];
	return NULL;
}

mode_t file_rules_added_type(const struct file_rules *rules, const char *path)
{
	mode_t type = 0;

	vec_each(rule, &rules->all) {
		const char *rest = after_prefix(rule->pattern, path);

		if (!rest || !adds_a_file(rule))
			continue;
		if (*rest == '/' || (*rest == '\0' && rule->effect == FILE_DIRECTORY))
			return S_IFDIR;
		if (*rest == '\0')
			type = S_IFREG;
	}
	return type;
}
