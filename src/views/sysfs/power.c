/* The directory power/ of a class device. It has no power management, so nothing here changes. */
#include "views/sysfs/node.h"

static const struct power_attr {
	const char *name;
	const char *text; /* NULL if a read fails */
	bool writable;
	const char *const *accepted; /* the words that a write may give; NULL if a write fails */
} attrs[] = {
	{ .name = "async",
	  .text = "disabled",
	  .writable = true,
	  .accepted = (const char *const[]){ "enabled", "disabled", NULL } },
	{ .name = "autosuspend_delay_ms", .writable = true },
	{ .name = "control",
	  .text = "auto",
	  .writable = true,
	  .accepted = (const char *const[]){ "auto", "on", NULL } },
	{ .name = "runtime_active_kids", .text = "0" },
	{ .name = "runtime_active_time", .text = "0" },
	{ .name = "runtime_enabled", .text = "disabled" },
	{ .name = "runtime_status", .text = "unsupported" },
	{ .name = "runtime_suspended_time", .text = "0" },
	{ .name = "runtime_usage", .text = "0" },
};

static uint32_t attr_count(const struct node *dir)
{
	return ARRAY_SIZE(attrs);
}

static const char *attr_name(const struct node *node, char *buffer)
{
	return attrs[node->item].name;
}

static mode_t attr_mode(const struct node *node)
{
	return attrs[node->item].writable ? FILE_RW : FILE_RO;
}

static int show_attr(const struct node *node, struct text *out)
{
	if (!attrs[node->item].text)
		return -EIO;
	return text_printf(out, "%s\n", attrs[node->item].text);
}

static int store_attr(const struct node *node, const char *value, size_t len)
{
	if (!attrs[node->item].accepted)
		return -EIO;
	return value_check_word(value, attrs[node->item].accepted);
}

const struct node_type sysfs_power_types[] = {
	{ .kind = N_POWER, .mode = DIRECTORY, .parent = N_CLASS_DEVICE, .name = "power" },
	{ .kind = N_POWER_ATTR,
	  .mode = FILE_RO,
	  .parent = N_POWER,
	  .name_of = attr_name,
	  .count = attr_count,
	  .mode_of = attr_mode,
	  .show = show_attr,
	  .store = store_attr },
	{ 0 },
};
