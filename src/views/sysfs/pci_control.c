/*
 * Binding PCI functions and making virtual ones, by files. Observable behaviour follows Linux 6.12,
 * drivers/base/bus.c, drivers/base/driver.c and drivers/pci/iov.c.
 */
#include <ctype.h>

#include "core/lifecycle.h"
#include "views/sysfs/node.h"

#define FILE_WO (S_IFREG | 0200)

/* Reads a written number as the kernel's kstrtou16() does with base 0. */
static bool parse_u16(const char *text, uint32_t *number)
{
	unsigned long value;
	char *end;

	if (*text == '+')
		text++;
	if (!isdigit((unsigned char)*text))
		return false;
	/* Newer C libraries take 0b as the start of a binary number. */
	if (strpbrk(text, "bB") == text + 1)
		return false;
	value = strtoul(text, &end, 0);
	*number = value;
	return value <= UINT16_MAX && (same(end, "") || same(end, "\n"));
}

/* Reads a written truth value as the kernel's kstrtobool() does: by its first letters. */
static bool parse_truth(const char *text, bool *truth)
{
	if (text[0] && strchr("yYtT1nNfF0", text[0]))
		*truth = strchr("yYtT1", text[0]) != NULL;
	else if (strncasecmp(text, "on", 2) == 0 || strncasecmp(text, "of", 2) == 0)
		*truth = strncasecmp(text, "on", 2) == 0;
	else
		return false;
	return true;
}

static struct pci_function *function_of(const struct node *node)
{
	return pci_function_by_number(node->host->world.functions, node->function->number);
}

static int show_override(const struct pci_function *function, struct text *out)
{
	return text_printf(out, "%s\n", function->driver_override ?: "(null)");
}

static int store_override(const struct node *node, const char *value, size_t len)
{
	if (len >= RDMASIM_PAGE_SIZE - 1)
		return -EINVAL;
	return pci_set_override(&node->host->world, function_of(node), value, strcspn(value, "\n"));
}

static int store_numvfs(const struct node *node, const char *value, size_t len)
{
	uint32_t count;

	if (!parse_u16(value, &count))
		return -EINVAL;
	return lifecycle_set_vfs(node->host, node->call, function_of(node), count, NULL);
}

static int store_autoprobe(const struct node *node, const char *value, size_t len)
{
	bool on;

	if (!parse_truth(value, &on))
		return -EINVAL;
	pci_set_autoprobe(&node->host->world, function_of(node), on);
	return 0;
}

/* Defines show_NAME(), which prints one value. */
#define SHOW(name, format, value)                                                     \
	static int show_##name(const struct pci_function *function, struct text *out) \
	{                                                                             \
		return text_printf(out, format "\n", value);                          \
	}
SHOW(totalvfs, "%u", function->config->total_vfs)
SHOW(numvfs, "%u", function->vfs_present)
SHOW(offset, "%u", function->config->vf_offset)
SHOW(stride, "%u", function->config->vf_stride)
SHOW(vf_device, "%x", function->config->vf_device)
SHOW(autoprobe, "%d", !function->no_autoprobe)

static const struct {
	const char *name;
	int (*show)(const struct pci_function *function, struct text *out);
	int (*store)(const struct node *node, const char *value, size_t len);
} files[] = {
	{ .name = "driver_override", .show = show_override, .store = store_override },
	{ .name = "sriov_totalvfs", .show = show_totalvfs },
	{ .name = "sriov_numvfs", .show = show_numvfs, .store = store_numvfs },
	{ .name = "sriov_offset", .show = show_offset },
	{ .name = "sriov_stride", .show = show_stride },
	{ .name = "sriov_vf_device", .show = show_vf_device },
	{ .name = "sriov_drivers_autoprobe", .show = show_autoprobe, .store = store_autoprobe },
};

static uint32_t file_count(const struct node *dir)
{
	return ARRAY_SIZE(files);
}

static const char *file_name(const struct node *node, char *buffer)
{
	return files[node->item].name;
}

static bool file_present(const struct node *node)
{
	return node->function->config->total_vfs || !after_prefix(files[node->item].name, "sriov_");
}

static mode_t file_mode(const struct node *node)
{
	return files[node->item].store ? FILE_RW : FILE_RO;
}

static int file_show(const struct node *node, struct text *out)
{
	if (!pci_is_present(node->function))
		return -ENODEV;
	return files[node->item].show(node->function, out);
}

static int file_store(const struct node *node, const char *value, size_t len)
{
	if (!pci_is_present(node->function))
		return -ENODEV;
	return files[node->item].store ? files[node->item].store(node, value, len) : -EIO;
}

/* The function on the bus whose address is @value, with or without a newline; or NULL. */
static struct pci_function *find_written(const struct node *node, const char *value)
{
	char address[sizeof(node->function->config->address)];
	size_t len = strcspn(value, "\n");

	if (len >= sizeof(address) || strlen(value) > len + 1)
		return NULL;
	copy_string(address, len + 1, value);
	id_table_each(struct pci_function, function,
		      world_functions_called(&node->host->world, address))
		if (same(function->config->address, address) && pci_is_present(function))
			return function;
	return NULL;
}

static int store_bind(const struct node *node, const char *value, size_t len)
{
	struct pci_function *function = find_written(node, value);

	if (!function || function->driver_owner != node->function || pci_is_bridge(function))
		return -ENODEV;
	return lifecycle_bind(node->host, node->call, &function, 1, NULL);
}

static int store_unbind(const struct node *node, const char *value, size_t len)
{
	struct pci_function *function = find_written(node, value);

	if (!function || function->driver_owner != node->function || pci_is_bridge(function) ||
	    !function->bound)
		return -ENODEV;
	lifecycle_unbind(&node->host->world, function);
	return 0;
}

/* A bridge's driver is not simulated, and the machine's files for it stay as they are. */
static bool driver_binds(const struct node *node)
{
	return !pci_is_bridge(node->function);
}

/* The write succeeds whether or not a driver takes the function. */
static int store_probe(const struct node *node, const char *value, size_t len)
{
	struct pci_function *function = find_written(node, value);

	if (!function)
		return -ENODEV;
	return lifecycle_bind(node->host, node->call, &function, 1, NULL) == -EWAIT ? -EWAIT : 0;
}

const struct node_type sysfs_pci_control_types[] = {
	{ .kind = N_FUNCTION_CONTROL,
	  .mode = FILE_RO,
	  .parent = N_FUNCTION,
	  .name_of = file_name,
	  .count = file_count,
	  .present = file_present,
	  .mode_of = file_mode,
	  .show = file_show,
	  .store = file_store },
	{ .kind = N_PCI_BIND,
	  .mode = FILE_WO,
	  .parent = N_PCI_DRIVER,
	  .name = "bind",
	  .present = driver_binds,
	  .store = store_bind },
	{ .kind = N_PCI_UNBIND,
	  .mode = FILE_WO,
	  .parent = N_PCI_DRIVER,
	  .name = "unbind",
	  .present = driver_binds,
	  .store = store_unbind },
	{ .kind = N_PCI_PROBE,
	  .mode = FILE_WO,
	  .parent = N_PCI,
	  .name = "drivers_probe",
	  .store = store_probe },
	{ 0 },
};
