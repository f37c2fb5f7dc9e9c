/* The files of a PCI function. Its configuration space is made from the same values. */
#include "views/sysfs/pci_attrs.h"

#include <linux/pci_regs.h>
#include <sys/sysinfo.h>

#define EXPRESS_CAPABILITY 0x60
#define BAR_SIZE (UINT64_C(32) << 20)
#define RESOURCE_LINES 13

bool function_present(const struct node *node)
{
	return node->function->secondary_bus ||
		node->view->host->function_users[function_number(node)];
}

static uint64_t bar_address(const struct node *node)
{
	if (node->function->secondary_bus)
		return 0;
	return (UINT64_C(0x2000) << 32) + function_number(node) * BAR_SIZE;
}

static int show_config(const struct node *node, struct text *out)
{
	const struct pci_config *function = node->function;
	bool bridge = function->secondary_bus;
	const struct {
		uint8_t offset, size;
		bool applies;
		uint64_t value;
	} fields[] = {
		{ PCI_VENDOR_ID, 2, true, function->vendor },
		{ PCI_DEVICE_ID, 2, true, function->device },
		{ PCI_COMMAND, 2, true, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER },
		{ PCI_STATUS, 2, true, PCI_STATUS_CAP_LIST },
		{ PCI_CLASS_REVISION, 4, true, function->class_code << 8 | function->revision },
		{ PCI_HEADER_TYPE, 1, true,
		  bridge ? PCI_HEADER_TYPE_BRIDGE : PCI_HEADER_TYPE_NORMAL },
		{ PCI_BASE_ADDRESS_0, 8, !bridge,
		  bar_address(node) | PCI_BASE_ADDRESS_MEM_TYPE_64 |
			  PCI_BASE_ADDRESS_MEM_PREFETCH },
		{ PCI_SUBSYSTEM_VENDOR_ID, 2, !bridge, function->subsystem_vendor },
		{ PCI_SUBSYSTEM_ID, 2, !bridge, function->subsystem_device },
		{ PCI_PRIMARY_BUS, 1, bridge, function->bus_number },
		{ PCI_SECONDARY_BUS, 1, bridge, function->secondary_bus },
		{ PCI_SUBORDINATE_BUS, 1, bridge, function->secondary_bus },
		{ PCI_CAPABILITY_LIST, 1, true, EXPRESS_CAPABILITY },
		{ EXPRESS_CAPABILITY, 1, true, PCI_CAP_ID_EXP },
		{ EXPRESS_CAPABILITY + PCI_EXP_FLAGS, 2, true,
		  2 | (bridge ? PCI_EXP_TYPE_ROOT_PORT : PCI_EXP_TYPE_ENDPOINT) << 4 },
		{ EXPRESS_CAPABILITY + PCI_EXP_LNKCAP, 4, true,
		  function->max_link_speed | function->max_link_width << 4 },
		{ EXPRESS_CAPABILITY + PCI_EXP_LNKSTA, 2, true,
		  function->link_speed | function->link_width << 4 },
	};
	uint8_t space[PCI_CFG_SPACE_SIZE] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		for (unsigned int j = 0; fields[i].applies && j < fields[i].size; j++)
			space[fields[i].offset + j] = fields[i].value >> (8 * j);
	return text_append(out, space,
			   node->view->caller.admin ? sizeof(space) : PCI_STD_HEADER_SIZEOF);
}

static int show_resource(const struct node *node, struct text *out)
{
	for (int i = 0; i < RESOURCE_LINES; i++) {
		uint64_t start = i ? 0 : bar_address(node);

		text_printf(out, "0x%016" PRIx64 " 0x%016" PRIx64 " 0x%016x\n", start,
			    start ? start + BAR_SIZE - 1 : 0, start ? 0x14220c : 0);
	}
	return text_status(out);
}

/* The machine need not have the function's NUMA node, so every CPU counts as near. */
int show_cpu_mask(const struct node *node, struct text *out)
{
	unsigned int cpus = get_nprocs_conf(), top = (cpus - 1) % 32 + 1;

	text_printf(out, "%x", UINT32_MAX >> (32 - top));
	for (cpus -= top; cpus; cpus -= 32)
		text_put(out, ",ffffffff");
	return text_put(out, "\n");
}

int show_cpu_list(const struct node *node, struct text *out)
{
	int last = get_nprocs_conf() - 1;

	return last ? text_printf(out, "0-%d\n", last) : text_put(out, "0\n");
}

static int show_modalias(const struct node *node, struct text *out)
{
	const struct pci_config *function = node->function;

	return text_printf(out, "pci:v%08Xd%08Xsv%08Xsd%08Xbc%02Xsc%02Xi%02X\n", function->vendor,
			   function->device, function->subsystem_vendor, function->subsystem_device,
			   function->class_code >> 16, function->class_code >> 8 & 0xff,
			   function->class_code & 0xff);
}

static int show_uevent(const struct node *node, struct text *out)
{
	const struct pci_config *function = node->function;

	if (function->driver)
		text_printf(out, "DRIVER=%s\n", function->driver);
	text_printf(out, "PCI_CLASS=%04X\nPCI_ID=%04X:%04X\nPCI_SUBSYS_ID=%04X:%04X\n",
		    function->class_code, function->vendor, function->device,
		    function->subsystem_vendor, function->subsystem_device);
	text_printf(out, "PCI_SLOT_NAME=%s\nMODALIAS=", function->address);
	return show_modalias(node, out);
}

static int show_sriov_numvfs(const struct node *node, struct text *out)
{
	const struct host_config *config = node->view->host->config;
	unsigned int count = 0;

	for (uint32_t i = 0; i < config->function_count; i++)
		count += config->functions[i].physfn == function_number(node) &&
			node->view->host->function_users[i + 1];
	return text_printf(out, "%u\n", count);
}

static const char *transfer_rate(uint32_t generation)
{
	static const char *const rates[] = {
		"Unknown",	  "2.5 GT/s PCIe",  "5.0 GT/s PCIe",  "8.0 GT/s PCIe",
		"16.0 GT/s PCIe", "32.0 GT/s PCIe", "64.0 GT/s PCIe",
	};

	return rates[generation < ARRAY_SIZE(rates) ? generation : 0];
}

#define SHOW(name, format, value)                                         \
	static int show_##name(const struct node *node, struct text *out) \
	{                                                                 \
		return text_printf(out, format "\n", value);              \
	}
SHOW(vendor, "0x%04x", node->function->vendor)
SHOW(device, "0x%04x", node->function->device)
SHOW(subsystem_vendor, "0x%04x", node->function->subsystem_vendor)
SHOW(subsystem_device, "0x%04x", node->function->subsystem_device)
SHOW(class, "0x%06x", node->function->class_code)
SHOW(revision, "0x%02x", node->function->revision)
SHOW(numa_node, "%d", node->function->numa_node)
SHOW(current_link_speed, "%s", transfer_rate(node->function->link_speed))
SHOW(max_link_speed, "%s", transfer_rate(node->function->max_link_speed))
SHOW(current_link_width, "%u", node->function->link_width)
SHOW(max_link_width, "%u", node->function->max_link_width)
SHOW(sriov_totalvfs, "%u", node->function->total_vfs)
SHOW(irq, "%d", 0) /* message-signalled interrupts only */
SHOW(enable, "%d", 1)

/* clang-format off */
#define ATTR(name) { #name, show_##name }
/* clang-format on */
static const struct {
	const char *name;
	int (*show)(const struct node *node, struct text *out);
} attrs[] = {
	ATTR(config),
	ATTR(vendor),
	ATTR(device),
	ATTR(subsystem_vendor),
	ATTR(subsystem_device),
	ATTR(class),
	ATTR(revision),
	ATTR(numa_node),
	ATTR(current_link_speed),
	ATTR(max_link_speed),
	ATTR(current_link_width),
	ATTR(max_link_width),
	ATTR(irq),
	ATTR(enable),
	ATTR(resource),
	ATTR(modalias),
	ATTR(uevent),
	ATTR(sriov_totalvfs),
	ATTR(sriov_numvfs),
	{ "local_cpus", show_cpu_mask },
	{ "local_cpulist", show_cpu_list },
};

uint32_t function_attr_count(const struct node *dir)
{
	return ARRAY_SIZE(attrs);
}

const char *function_attr_name(const struct node *node, char *buffer)
{
	return attrs[node->item].name;
}

bool function_attr_present(const struct node *node)
{
	return node->function->total_vfs || !after_prefix(attrs[node->item].name, "sriov_");
}

uint32_t function_attr_size(const struct node *node)
{
	return attrs[node->item].show == show_config ? PCI_CFG_SPACE_SIZE : RDMASIM_PAGE_SIZE;
}

int show_function_attr(const struct node *node, bool peek, struct text *out)
{
	return attrs[node->item].show(node, out);
}
