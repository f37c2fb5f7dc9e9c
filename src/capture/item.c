/* Finding and reading the items of a snapshot. */
#include "capture/item.h"

#include "base/parse.h"
#include "capture/anonymize.h"
#include "capture/source.h"
#include "capture/valid.h"
#include "model/config.h"

#define LINKS_MAX 16 /* followed in one path */

/* Loads @item from the source if it has this type, and returns whether it has. */
static bool load_if_type(struct snapshot *snapshot, struct item *item, mode_t type)
{
	if (!item || item->type != type)
		return false;
	source_load(snapshot, item);
	return true;
}

struct item *item_child(struct snapshot *snapshot, struct item *dir, const char *name)
{
	if (!load_if_type(snapshot, dir, S_IFDIR))
		return NULL;
	return snapshot_find_child(snapshot, dir, name);
}

/* An absolute link starts at the root of the copied machine: the directory that holds `sys`. */
static struct item *machine_root_above(struct snapshot *snapshot, struct item *item)
{
	while (item && !item_child(snapshot, item, "sys"))
		item = item->parent;
	return item;
}

static struct item *follow_path(struct snapshot *snapshot, struct item *item, const char *path,
				unsigned int *links_followed)
{
	char name[NAME_MAX + 1];

	if (*path == '/')
		item = machine_root_above(snapshot, item);
	path += strspn(path, "/");
	while (item && snapshot_next_step(&path, name)) {
		if (same(name, "."))
			continue;
		if (same(name, "..")) {
			item = item->parent;
			continue;
		}
		item = item_child(snapshot, item, name);
		if (!load_if_type(snapshot, item, S_IFLNK))
			continue;
		if (!item->len || *links_followed == LINKS_MAX)
			return NULL;
		*links_followed += 1;
		item = follow_path(snapshot, item->parent, item->data, links_followed);
	}
	return item;
}

struct item *item_at(struct snapshot *snapshot, struct item *dir, const char *path)
{
	unsigned int links_followed = 0;

	return follow_path(snapshot, dir, path, &links_followed);
}

const char *item_link_name(struct snapshot *snapshot, struct item *dir, const char *name)
{
	struct item *link = item_child(snapshot, dir, name);
	const char *last_step;

	if (!load_if_type(snapshot, link, S_IFLNK))
		return NULL;
	last_step = basename(link->data);
	return valid_file_name(last_step) ? last_step : NULL;
}

static int compare_names(const void *a, const void *b)
{
	const struct item *const *first = a, *const *second = b;

	return strverscmp((*first)->name, (*second)->name);
}

static void sort_children(struct snapshot *snapshot, struct item *dir)
{
	struct item **children = snapshot_alloc(snapshot, dir->child_count * sizeof(*children));
	struct item **link = &dir->first_child;
	size_t count = 0;

	if (!children)
		return;
	for (struct item *child = dir->first_child; child; child = child->next_sibling)
		children[count++] = child;
	qsort(children, count, sizeof(*children), compare_names);
	for (size_t i = 0; i < count; i++) {
		*link = children[i];
		link = &children[i]->next_sibling;
	}
	*link = NULL;
	dir->sorted = true;
}

struct item *item_first_child(struct snapshot *snapshot, struct item *dir)
{
	if (!load_if_type(snapshot, dir, S_IFDIR))
		return NULL;
	if (dir->first_child && !dir->sorted)
		sort_children(snapshot, dir);
	return dir->first_child;
}

uint32_t item_numbered_end(struct snapshot *snapshot, struct item *dir, uint32_t limit)
{
	uint32_t end = 0;

	each_item(child, snapshot, dir) {
		bool only_digits = strspn(child->name, DECIMAL_DIGITS) == strlen(child->name);
		unsigned long number = strtoul(child->name, NULL, 10);

		if (only_digits && number < limit)
			end = MAX(end, number + 1);
	}
	return end;
}

static void anonymize_content(struct snapshot *snapshot, struct item *file)
{
	AUTO(text_free) struct text content = { 0 };

	if (anonymize_file(snapshot->anonymizer, file->parent->name, file->name, file->data,
			   file->len, &content) < 0)
		snapshot_no_memory(snapshot);
	snapshot_set_data(snapshot, file, text_string(&content), MIN(content.len, FILE_SIZE_MAX));
	file->anonymized = true;
}

bool item_read(struct snapshot *snapshot, struct item *file)
{
	if (!load_if_type(snapshot, file, S_IFREG))
		return false;
	if (snapshot->anonymizer && file->len && !file->anonymized)
		anonymize_content(snapshot, file);
	return true;
}

const char *item_line(struct snapshot *snapshot, struct item *dir, const char *path)
{
	struct item *file = item_at(snapshot, dir, path);
	size_t len;

	if (!item_read(snapshot, file) || !file->len)
		return NULL;
	len = strcspn(file->data, "\n");
	if (!valid_text(file->data, len))
		return NULL;
	return snapshot_copy(snapshot, file->data, len);
}

bool item_number(struct snapshot *snapshot, struct item *dir, const char *path, uint64_t max,
		 uint64_t *number)
{
	const char *line = item_line(snapshot, dir, path);

	return line && parse_number(line, max, number, NULL) == 0;
}
