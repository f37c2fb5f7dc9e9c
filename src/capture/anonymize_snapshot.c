/* Anonymizing the names and the notes of a snapshot, and teaching the anonymizer beforehand. */
#include "capture/anonymize_snapshot.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

#include "capture/anonymize.h"
#include "capture/item.h"
#include "capture/source.h"

#define HOST_NAME_SIZE 256

/* Learning. */

/* Reads a file and leaves its content as it is. Returns false if it is no regular file. */
static bool read_original(struct snapshot *snapshot, struct item *file)
{
	if (!file || file->type != S_IFREG || file->anonymized)
		return false;
	source_load(snapshot, file);
	return true;
}

static void learn_file(struct snapshot *snapshot, struct item *file)
{
	AUTO(text_free) struct text unused = { 0 };

	if (read_original(snapshot, file) &&
	    anonymize_file(snapshot->anonymizer, file->parent->name, file->name, file->data,
			   file->len, &unused) < 0)
		snapshot_no_memory(snapshot);
}

static void learn_host_in(struct snapshot *snapshot, struct item *file)
{
	if (read_original(snapshot, file))
		anonymize_learn_host(snapshot->anonymizer, file->data,
				     strcspn(file->data, " \r\n"));
}

/* sos calls its folder sosreport-HOST-YYYY-MM-DD-LETTERS. */
static void learn_host_of_folder(struct snapshot *snapshot, const char *folder)
{
	const char *host = after_prefix(folder, "sosreport-");
	size_t len = 0;

	if (!host)
		return;
	while (host[len] && fnmatch("-20[0-9][0-9]-[0-9][0-9]-[0-9][0-9]*", host + len, 0) != 0)
		len++;
	anonymize_learn_host(snapshot->anonymizer, host, len);
}

void anonymize_learn_machine(struct snapshot *snapshot, struct item *sys_dir)
{
	static const char *const paths[] = { "../proc/sys/kernel/hostname", "../etc/hostname",
					     "../hostname" };
	char name[HOST_NAME_SIZE] = "";

	if (!snapshot->anonymizer)
		return;
	if (snapshot->live && gethostname(name, sizeof(name) - 1) == 0)
		anonymize_learn_host(snapshot->anonymizer, name, strlen(name));
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		learn_host_in(snapshot, item_at(snapshot, sys_dir, paths[i]));
	if (sys_dir && sys_dir->parent)
		learn_host_of_folder(snapshot, sys_dir->parent->name);
}

/* A card's permanent addresses are consecutive, and stay so if they are numbered together. */
static void learn_legs(struct snapshot *snapshot, struct item *bond)
{
	char path[NAME_MAX + sizeof("/bonding_slave/perm_hwaddr")];

	each_item(link, snapshot, bond) {
		snprintf(path, sizeof(path), "%s/bonding_slave/perm_hwaddr", link->name);
		if (after_prefix(link->name, "lower_"))
			learn_file(snapshot, item_at(snapshot, bond, path));
	}
}

void anonymize_learn_identity(struct snapshot *snapshot, struct item *device_dir)
{
	static const char *const names[] = { "node_guid", "sys_image_guid", "node_desc" };
	struct item *netdevs;

	if (!snapshot->anonymizer)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		learn_file(snapshot, item_child(snapshot, device_dir, names[i]));
	netdevs = item_at(snapshot, device_dir, "device/net");
	each_item(netdev, snapshot, netdevs) {
		learn_file(snapshot, item_child(snapshot, netdev, "address"));
		learn_legs(snapshot, item_at(snapshot, netdev, "master"));
	}
}

void anonymize_learn_files(struct snapshot *snapshot, struct item *dir)
{
	if (!snapshot->anonymizer)
		return;
	each_item(child, snapshot, dir) {
		/* Where a copy has followed these links, they hold much that is not the device's.
		 */
		if (same(child->name, "device") || same(child->name, "subsystem"))
			continue;
		learn_file(snapshot, child);
		anonymize_learn_files(snapshot, child);
	}
}

/* Names. */

/* Returns the renamed child or NULL, and sets @key to the key that it has or would get. */
static struct item *find_renamed(struct snapshot *snapshot, const struct item *dir,
				 const char *name, uint64_t *key)
{
	*key = snapshot_child_hash(dir, name);
	return map_probe(&snapshot->renamed, struct item, *key,
			 it->parent == dir && same(it->public_name, name));
}

static void give_public_name(struct snapshot *snapshot, struct item *item)
{
	AUTO(text_free) struct text name = { 0 };
	uint64_t key = 0;
	size_t len;

	item->public_name = item->name;
	if (anonymize_text(snapshot->anonymizer, item->name, &name) < 0)
		snapshot_no_memory(snapshot);
	if (snapshot->failure || same(text_string(&name), item->name))
		return;

	/* Two spellings of one host's name would otherwise become the same name. */
	len = name.len;
	while (!name.failed &&
	       (find_renamed(snapshot, item->parent, name.data, &key) ||
		snapshot_find_child(snapshot, item->parent, name.data))) {
		text_truncate(&name, len);
		text_printf(&name, "_%zu", ++snapshot->name_clashes);
	}
	item->public_name = snapshot_string(snapshot, text_string(&name));
	if (name.failed || map_put(&snapshot->renamed, key, item) < 0)
		snapshot_no_memory(snapshot);
}

static void name_children(struct snapshot *snapshot, struct item *dir)
{
	struct item *first = item_first_child(snapshot, dir);

	if (!first || first->public_name)
		return;
	each_item(child, snapshot, dir)
		give_public_name(snapshot, child);
}

const char *anonymize_item_name(struct snapshot *snapshot, struct item *item)
{
	if (snapshot->anonymizer)
		name_children(snapshot, item->parent);
	return item->public_name ?: item->name;
}

struct item *anonymize_find_child(struct snapshot *snapshot, struct item *dir, const char *name)
{
	struct item *child = item_child(snapshot, dir, name);
	uint64_t key;

	if (child && same(anonymize_item_name(snapshot, child), name))
		return child;
	if (!snapshot->anonymizer)
		return NULL;
	name_children(snapshot, dir);
	return find_renamed(snapshot, dir, name, &key);
}

void anonymize_notes(struct snapshot *snapshot)
{
	if (!snapshot->anonymizer)
		return;
	for (; snapshot->public_notes < snapshot->notes.len; snapshot->public_notes++) {
		const char **note = &snapshot->notes.items[snapshot->public_notes];
		AUTO(text_free) struct text anonymized = { 0 };

		if (anonymize_text(snapshot->anonymizer, *note, &anonymized) < 0)
			snapshot_no_memory(snapshot);
		*note = snapshot_string(snapshot, text_string(&anonymized));
	}
}
