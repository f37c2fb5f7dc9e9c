/*
 * A port's counters_ext/. The key of that name gives it all its files. A number that `files` puts
 * into one of them is where that file starts, which is how a capture of a vendor's kernel has it.
 */
#include <ctype.h>

#include "hostfile/loader.h"
#include "model/pma.h"

int loader_read_counters_ext(struct loader *loader, const struct key *key, const struct doc *value,
			     void *object)
{
	struct port_config *port = object;
	uint64_t wanted;

	if (loader_read_integer(loader, key, value, &wanted) < 0)
		return -EINVAL;
	port->counters_ext.present = wanted ? BIT(COUNTERS_EXT_FILES) - 1 : 0;
	return 0;
}

/* Reads a number as the kernel prints it, and moves @text past it. */
static bool take_decimal(const char **text, size_t room, uint64_t *number)
{
	char digits[sizeof("18446744073709551615")];
	size_t len = 0;

	while (len < room && len < sizeof(digits) - 1 && isdigit((unsigned char)(*text)[len]))
		len++;
	if (len > 1 && **text == '0')
		return false;
	memcpy(digits, *text, len);
	digits[len] = '\0';
	*text += len;
	return parse_number(digits, UINT64_MAX, number, NULL) == 0;
}

/* Any other content, or a mode, is meant to stay as it is. */
static bool holds_number(const struct file_rule *rule, uint64_t *number)
{
	const char *rest = rule->data;

	if (rule->effect != FILE_TEXT || rule->mode || !take_decimal(&rest, rule->len, number))
		return false;
	return rest == rule->data + rule->len - 1 && *rest == '\n';
}

/* Returns whether @rule has become the start of a file in counters_ext/. */
static bool adopt_rule(struct device_config *device, const struct file_rule *rule)
{
	const char *path = after_prefix(rule->pattern, "ports/");
	uint64_t number, start;

	if (!path || !take_decimal(&path, strlen(path), &number))
		return false;
	path = after_prefix(path, "/counters_ext/");
	if (!path || number < 1 || number > device->port_count || !holds_number(rule, &start))
		return false;
	for (int file = 0; file < COUNTERS_EXT_FILES; file++) {
		struct counters_ext_config *config = &device->ports[number - 1].counters_ext;

		if (!same(path, pma_ext_files[file].name))
			continue;
		config->present |= BIT(file);
		config->has_start |= BIT(file);
		config->starts[file] = start;
		return true;
	}
	return false;
}

void loader_adopt_counters_ext(struct device_config *device)
{
	uint32_t kept = 0;

	/* The one port of a switch is port 0, and sysfs has no port 1 there. */
	if (device->attr.node_type == RDMASIM_NODE_SWITCH)
		return;
	for (uint32_t i = 0; i < device->file_count; i++)
		if (!adopt_rule(device, &device->files[i]))
			device->files[kept++] = device->files[i];
	device->file_count = kept;
}
