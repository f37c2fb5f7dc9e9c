/*
 * File rules: text, an error or absence in place of what a file would show. A rule without '*'
 * also adds its file, and the directories on the way, where the device has none.
 */
#include <sys/stat.h>

#include "base/glob.h"
#include "base/text.h"
#include "hardware/adapter.h"

void file_rule_free(struct file_rule *rule)
{
	free((char *)TAKE(rule->pattern));
}

static bool adds_a_file(const struct file_rule *rule)
{
	return rule->effect != FILE_ABSENT && rule->effect != FILE_NO_NEWLINE &&
		!strchr(rule->pattern, '*');
}

static int add_path(struct adapter *adapter, const char *path, size_t len)
{
	uint64_t key = hash_bytes(path, len);
	char *copy;

	if (map_probe(&adapter->added_by_hash, char, key, !strncmp(it, path, len) && !it[len]))
		return 0;
	if (adapter->added_paths.len >= ADDED_PATHS_MAX)
		return -ENOSPC;
	copy = strndup(path, len);
	if (!copy || vec_reserve(&adapter->added_paths, 1) < 0 ||
	    map_put(&adapter->added_by_hash, key, copy) < 0) {
		free(copy);
		return -ENOMEM;
	}
	return vec_push(&adapter->added_paths, copy);
}

static int add_paths(struct adapter *adapter, const char *path)
{
	int ret = 0;

	for (size_t len = 1; ret == 0 && path[len - 1]; len++)
		if (!path[len] || path[len] == '/')
			ret = add_path(adapter, path, len);
	return ret;
}

int adapter_prepare_file(struct adapter *adapter, const struct file_rule *rule,
			 struct file_rule *copy)
{
	size_t pattern_size = strlen(rule->pattern) + 1;
	int ret = adds_a_file(rule) ? add_paths(adapter, rule->pattern) : 0;
	char *strings;

	if (ret < 0 || adapter->files.len >= FILE_RULES_MAX)
		return ret ?: -ENOSPC;
	/* One verb may prepare a rule for each port before it sets any. */
	if (vec_reserve(&adapter->files, adapter->config->port_count + 1) < 0)
		return -ENOMEM;
	strings = malloc(pattern_size + rule->len);
	if (!strings)
		return -ENOMEM;
	*copy = *rule;
	copy->pattern = memcpy(strings, rule->pattern, pattern_size);
	copy->data = strings + pattern_size;
	if (rule->len)
		memcpy(strings + pattern_size, rule->data, rule->len);
	return 0;
}

int adapter_file_error(int code, struct rdmasim_error *err)
{
	if (code != -ENOSPC)
		return error_no_memory(err);
	return error_set(err, code,
			 "a device is limited to %d file rules, and to %d added files and "
			 "directories",
			 FILE_RULES_MAX, ADDED_PATHS_MAX);
}

static void drop(struct adapter *adapter, size_t index)
{
	file_rule_free(&adapter->files.items[index]);
	vec_remove(&adapter->files, index);
}

void adapter_set_file(struct adapter *adapter, const struct file_rule *copy)
{
	for (size_t i = adapter->files.len; i--;)
		if (same(adapter->files.items[i].pattern, copy->pattern))
			drop(adapter, i);
	vec_push(&adapter->files, *copy);
	host_changed(adapter->host, CHANGE_LAYOUT);
}

bool file_rule_is_named(const struct file_rule *rule, const char *pattern)
{
	char path[PATH_MAX], *slash;

	if (glob_matches(pattern, rule->pattern))
		return true;
	if (!*pattern || pattern[strlen(pattern) - 1] != '*')
		return false;
	copy_string(path, sizeof(path), rule->pattern);
	while ((slash = strrchr(path, '/'))) {
		*slash = '\0';
		if (glob_matches(pattern, path))
			return true;
	}
	return false;
}

void adapter_drop_files(struct adapter *adapter, const char *pattern)
{
	for (size_t i = adapter->files.len; i--;)
		if (file_rule_is_named(&adapter->files.items[i], pattern))
			drop(adapter, i);
	host_changed(adapter->host, CHANGE_LAYOUT);
}

const struct file_rule *adapter_file_rule(const struct adapter *adapter, const char *path)
{
	for (size_t i = adapter->files.len; i--;)
		if (glob_matches(adapter->files.items[i].pattern, path))
			return &adapter->files.items[i];
	return NULL;
}

mode_t adapter_added_type(const struct adapter *adapter, const char *path)
{
	mode_t type = 0;

	vec_each(rule, &adapter->files) {
		const char *rest = after_prefix(rule->pattern, path);

		if (!rest || (*rest && *rest != '/') || !adds_a_file(rule))
			continue;
		if (*rest || rule->effect == FILE_DIRECTORY)
			return S_IFDIR;
		type = S_IFREG;
	}
	return type;
}
