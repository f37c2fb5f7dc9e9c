/* The files and directories that file rules add to a device. */
#include <limits.h>
#include <sys/stat.h>

#include "base/text.h"
#include "model/adapter.h"
#include "model/file_rules_parts.h"

#define SCANNED_PATHS_MAX 64 /* a search of a directory with more added paths uses an index */

static struct added_path *own_added(const struct adapter *adapter, const char *path)
{
	struct glob_entry *entry = glob_set_find(&adapter->file_rules.added_by_path, path);

	return entry ? container_of(entry, struct added_path, entry) : NULL;
}

static struct added_list *siblings_of(struct added_path *added)
{
	return added->parent ? &added->parent->children : &added->adapter->file_rules.top;
}

/* A number is not used again soon, because the kernel may still know the file that had it. */
static uint32_t next_number(struct file_rules *rules)
{
	do
		rules->last_number = (rules->last_number + 1) % BIT(ADDED_NUMBER_BITS);
	while (map_get(&rules->added_by_number, rules->last_number));
	return rules->last_number;
}

static int added_new(struct adapter *adapter, struct added_path *parent, const char *path,
		     struct added_path **result)
{
	struct file_rules *rules = &adapter->file_rules;
	size_t size = strlen(path) + 1;
	AUTO(free) struct added_path *added = NULL;

	if (rules->added_by_number.len >= ADDED_PATHS_MAX)
		return -ENOSPC;
	added = calloc(1, sizeof(*added) + size);
	if (!added)
		return -ENOMEM;
	added->adapter = adapter;
	added->parent = parent;
	added->number = next_number(rules);
	added->entry.pattern = memcpy(added->path, path, size);
	if (map_put(&rules->added_by_number, added->number, added) < 0)
		return -ENOMEM;
	if (glob_set_add(&rules->added_by_path, &added->entry) < 0) {
		map_remove(&rules->added_by_number, added->number);
		return -ENOMEM;
	}
	list_append(siblings_of(added), added, siblings);
	text_index_add(&rules->added_by_parts, added->path, added->number, added);
	*result = TAKE(added);
	return 0;
}

/* Takes one user from @added, and from each directory above it. @added may be NULL. */
static void release_path(struct added_path *added, bool as_directory)
{
	while (added) {
		struct file_rules *rules = &added->adapter->file_rules;
		struct added_path *parent = added->parent;

		if (as_directory)
			added->directory_users--;
		else
			added->file_users--;
		if (!added->directory_users && !added->file_users) {
			list_remove(siblings_of(added), added, siblings);
			glob_set_remove(&rules->added_by_path, &added->entry);
			map_remove(&rules->added_by_number, added->number);
			text_index_remove(&rules->added_by_parts, added->path, added->number,
					  added);
			free(added);
		}
		added = parent;
		as_directory = true;
	}
}

int added_paths_use(struct adapter *adapter, const struct file_rule *rule)
{
	struct added_path *parent = NULL;
	const char *end = rule->pattern;

	do {
		char path[PATH_MAX];
		struct added_path *added;
		int ret = 0;

		end = strchrnul(end + 1, '/');
		copy_string(path, end - rule->pattern + 1, rule->pattern);
		added = own_added(adapter, path);
		if (!added)
			ret = added_new(adapter, parent, path, &added);
		if (ret < 0) {
			release_path(parent, true);
			return ret;
		}
		if (*end || rule->effect == FILE_DIRECTORY)
			added->directory_users++;
		else
			added->file_users++;
		parent = added;
	} while (*end);
	return 0;
}

void added_paths_release(struct adapter *adapter, const struct file_rule *rule)
{
	release_path(own_added(adapter, rule->pattern), rule->effect == FILE_DIRECTORY);
}

const struct added_path *file_rules_added(const struct adapter *adapter, const char *path)
{
	each_rule_holder(holder, adapter, path) {
		const struct added_path *added = own_added(holder, path);

		if (added)
			return added;
	}
	return NULL;
}

mode_t file_rules_added_type(const struct adapter *adapter, const char *path)
{
	mode_t type = 0;

	each_rule_holder(holder, adapter, path) {
		const struct added_path *added = own_added(holder, path);

		if (added && added->directory_users)
			return S_IFDIR;
		if (added)
			type = S_IFREG;
	}
	return type;
}

const struct added_path *file_rules_first_added_in(const struct adapter *adapter,
						   const char *directory)
{
	const struct added_path *added;

	if (!*directory)
		return adapter->file_rules.top.first;
	added = own_added(adapter, directory);
	return added ? added->children.first : NULL;
}

static bool has_many_siblings(const struct added_path *added)
{
	for (size_t i = 0; added && i < SCANNED_PATHS_MAX; i++)
		added = added->siblings.next;
	return added != NULL;
}

static void index_added(struct file_rules *rules, const struct added_list *list)
{
	list_each(added, list, siblings) {
		text_index_add(&rules->added_by_parts, added->path, added->number, added);
		index_added(rules, &added->children);
	}
}

const struct id_table *file_rules_search_added(const struct added_path *first, const char *pattern)
{
	struct file_rules *rules = &first->adapter->file_rules;
	AUTO(text_free) struct text whole = { 0 };

	if (!has_many_siblings(first) || !text_index_helps(pattern, PATTERN_GLOB))
		return NULL;
	if (first->parent)
		text_printf(&whole, "%s/", first->parent->path);
	if (text_put(&whole, pattern) < 0)
		return NULL;
	if (!rules->added_by_parts.is_kept) {
		rules->added_by_parts.is_kept = true;
		index_added(rules, &rules->top);
	}
	return text_index_search(&rules->added_by_parts, whole.data, PATTERN_GLOB);
}
