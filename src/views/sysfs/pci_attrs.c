/* The files of a PCI function. Its configuration space shows the same values. */
#include "views/sysfs/pci_attrs.h"

#include <linux/pci_regs.h>
#include <stdio.h>
#include <sys/sysinfo.h>

#include "views/sysfs/numa.h"

#define REGION_RESOURCE_FLAGS 0x14220c /* the kernel's flags for prefetchable 64-bit memory */
#define RESOURCE_LINES 13

#define CPUS_PER_MASK_WORD 32
#define CLASS_CODE_MAX 0xffffff
#define OVERRIDE_SIZE 32 /* a longer text is no value of a register */
#define VPD_ALIGNMENT 4 /* of a write */

/* These are by PCIe generation. */
static const char *const transfer_rates[] = {
	"Unknown",	  "2.5 GT/s PCIe",  "5.0 GT/s PCIe",  "8.0 GT/s PCIe",
	"16.0 GT/s PCIe", "32.0 GT/s PCIe", "64.0 GT/s PCIe",
};

static const char *transfer_rate(uint32_t generation)
{
	return transfer_rates[generation < ARRAY_SIZE(transfer_rates) ? generation : 0];
}

/* A register that one of the function's files shows too. */
struct shown_register {
	struct rule_use use;
	uint32_t max; /* of a number */
	bool (*parse)(const struct shown_register *shown, const char *line, uint32_t *value);
};

static bool parse_plain(const struct shown_register *shown, const char *line, uint32_t *value)
{
	uint64_t number;

	if (parse_number(line, shown->max, &number, NULL) < 0)
		return false;
	*value = number;
	return true;
}

/* Kernels spell a speed in several ways, so only its whole gigatransfers are compared. */
static bool parse_speed(const struct shown_register *shown, const char *line, uint32_t *generation)
{
	for (uint32_t i = 1; i < ARRAY_SIZE(transfer_rates); i++) {
		if (strtoul(line, NULL, 10) == strtoul(transfer_rates[i], NULL, 10)) {
			*generation = i;
			return true;
		}
	}
	return false;
}

/* Returns whether the first line of the rule's text is a value for the register. */
static bool parse_rule(const struct shown_register *shown, const struct file_rule *rule,
		       uint32_t *value)
{
	char line[OVERRIDE_SIZE];

	if (rule->effect != FILE_TEXT || rule->len >= OVERRIDE_SIZE)
		return false;
	memcpy(line, rule->data, rule->len);
	line[rule->len] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return shown->parse(shown, line, value);
}

static bool concerns_register(const struct rule_use *use, const struct file_rule *rule)
{
	uint32_t value;

	return parse_rule(container_of(use, struct shown_register, use), rule, &value);
}

/* Sets *@field to the value that a rule puts into the function's file @name, if one does. */
static void override(const struct node *node, const char *name, struct shown_register shown,
		     uint32_t *field)
{
	const struct file_rule *rule;
	char path[NODE_NAME_SIZE];

	if (node->call->mode == CALL_INSPECT || !node_is_near_rules(node))
		return;
	snprintf(path, sizeof(path), "device/%s", name);
	shown.use = (struct rule_use){ .call = node->call, .concerns = concerns_register };
	rule = file_rules_use(node->function->adapters, path, &shown.use);
	if (rule)
		parse_rule(&shown, rule, field);
}

static void override_number(const struct node *node, const char *name, uint32_t max,
			    uint32_t *field)
{
	override(node, name, (struct shown_register){ .max = max, .parse = parse_plain }, field);
}

static void override_speed(const struct node *node, const char *name, uint32_t *generation)
{
	override(node, name, (struct shown_register){ .parse = parse_speed }, generation);
}

/* The kernel takes these files from registers, so a rule's text changes the register if it fits. */
static struct pci_config overridden_config(const struct node *node)
{
	const uint32_t lanes_max = PCI_EXP_LNKSTA_NLW >> PCI_EXP_LNKSTA_NLW_SHIFT;
	struct pci_config config = *node->function->config;

	override_number(node, "vendor", UINT16_MAX, &config.vendor);
	override_number(node, "device", UINT16_MAX, &config.device);
	override_number(node, "subsystem_vendor", UINT16_MAX, &config.subsystem_vendor);
	override_number(node, "subsystem_device", UINT16_MAX, &config.subsystem_device);
	override_number(node, "class", CLASS_CODE_MAX, &config.class_code);
	override_number(node, "revision", UINT8_MAX, &config.revision);
	/* The link's registers are beyond the header, which is all that an ordinary user gets. */
	if (!node->call->who.admin)
		return config;
	override_number(node, "current_link_width", lanes_max, &config.link_width);
	override_number(node, "max_link_width", lanes_max, &config.max_link_width);
	override_speed(node, "current_link_speed", &config.link_speed);
	override_speed(node, "max_link_speed", &config.max_link_speed);
	return config;
}

static int show_config(const struct node *node, struct text *out)
{
	const struct pci_config config = overridden_config(node);
	uint8_t space[PCI_SPACE_SIZE];

	pci_space_read(&node->host->world, node->function, &config, space);
	/* As in the kernel, an ordinary user gets only the header. */
	if (!node->call->who.admin)
		return text_append(out, space, PCI_STD_HEADER_SIZEOF);
	return text_append(out, space, sizeof(space));
}

static int store_config(const struct node *node, uint64_t offset, const void *data, size_t len)
{
	struct world *world = &node->host->world;
	struct pci_function *function =
		pci_function_by_number(world->functions, node->function->number);
	int ret;

	if (offset >= PCI_SPACE_SIZE)
		return -EFBIG;
	len = MIN(len, PCI_SPACE_SIZE - offset);
	ret = pci_space_write(world, function, offset, data, len);
	return ret < 0 ? ret : (int)len;
}

static int show_vpd(const struct node *node, struct text *out)
{
	return pci_space_put_vpd(&node->host->world, node->function, out);
}

/* The kernel checks the range. The card then ignores the write, as all of its VPD is read-only. */
static int store_vpd(const struct node *node, uint64_t offset, const void *data, size_t len)
{
	AUTO(text_free) struct text vpd = { 0 };

	if (show_vpd(node, &vpd) < 0)
		return -ENOMEM;
	if (offset % VPD_ALIGNMENT || len % VPD_ALIGNMENT || offset + len > vpd.len)
		return -EINVAL;
	return (int)len;
}

static void put_resource(struct text *out, uint64_t start, uint64_t end, uint64_t flags)
{
	text_printf(out, "0x%016" PRIx64 " 0x%016" PRIx64 " 0x%016" PRIx64 "\n", start, end, flags);
}

static int show_resource(const struct node *node, struct text *out)
{
	uint64_t start = pci_space_region_start(node->function);

	for (int line = 0; line < RESOURCE_LINES; line++) {
		if (line == 0 && !pci_is_bridge(node->function))
			put_resource(out, start, start + PCI_REGION_SIZE - 1,
				     REGION_RESOURCE_FLAGS);
		else
			put_resource(out, 0, 0, 0);
	}
	return text_status(out);
}

/*
 * Unless the host has NUMA nodes of its own, every CPU counts as near, since the machine need not
 * have the function's node.
 */
int pci_show_cpu_mask(const struct node *node, struct text *out)
{
	unsigned int cpus = get_nprocs_conf();
	unsigned int full_words = (cpus - 1) / CPUS_PER_MASK_WORD;
	unsigned int in_first_word = cpus - full_words * CPUS_PER_MASK_WORD;

	if (sysfs_has_numa_nodes(node))
		return sysfs_put_numa_cpu_mask(node, node->function->config->numa_node, out);
	text_printf(out, "%x", UINT32_MAX >> (CPUS_PER_MASK_WORD - in_first_word));
	for (unsigned int i = 0; i < full_words; i++)
		text_put(out, ",ffffffff");
	return text_put(out, "\n");
}

int pci_show_cpu_list(const struct node *node, struct text *out)
{
	int last = get_nprocs_conf() - 1;

	if (sysfs_has_numa_nodes(node))
		return sysfs_put_numa_cpu_list(node, node->function->config->numa_node, out);
	if (last == 0)
		return text_put(out, "0\n");
	return text_printf(out, "0-%d\n", last);
}

static int show_modalias(const struct node *node, struct text *out)
{
	const struct pci_config *function = node->function->config;

	return text_printf(out, "pci:v%08Xd%08Xsv%08Xsd%08Xbc%02Xsc%02Xi%02X\n", function->vendor,
			   function->device, function->subsystem_vendor, function->subsystem_device,
			   function->class_code >> 16, function->class_code >> 8 & 0xff,
			   function->class_code & 0xff);
}

static int show_uevent(const struct node *node, struct text *out)
{
	const struct pci_config *function = node->function->config;

	if (pci_bound_driver(node->function))
		text_printf(out, "DRIVER=%s\n", pci_bound_driver(node->function));
	text_printf(out, "PCI_CLASS=%04X\nPCI_ID=%04X:%04X\nPCI_SUBSYS_ID=%04X:%04X\n",
		    function->class_code, function->vendor, function->device,
		    function->subsystem_vendor, function->subsystem_device);
	text_printf(out, "PCI_SLOT_NAME=%s\nMODALIAS=", function->address);
	return show_modalias(node, out);
}

/* Defines show_NAME(), which prints one value. */
#define SHOW(name, format, value)                                         \
	static int show_##name(const struct node *node, struct text *out) \
	{                                                                 \
		return text_printf(out, format "\n", value);              \
	}
SHOW(vendor, "0x%04x", node->function->config->vendor)
SHOW(device, "0x%04x", node->function->config->device)
SHOW(subsystem_vendor, "0x%04x", node->function->config->subsystem_vendor)
SHOW(subsystem_device, "0x%04x", node->function->config->subsystem_device)
SHOW(class, "0x%06x", node->function->config->class_code)
SHOW(revision, "0x%02x", node->function->config->revision)
SHOW(numa_node, "%d", node->function->config->numa_node)
SHOW(current_link_speed, "%s", transfer_rate(node->function->config->link_speed))
SHOW(max_link_speed, "%s", transfer_rate(node->function->config->max_link_speed))
SHOW(current_link_width, "%u", node->function->config->link_width)
SHOW(max_link_width, "%u", node->function->config->max_link_width)
SHOW(irq, "%d", 0) /* message-signalled interrupts only */
SHOW(enable, "%d", node->function->bound || pci_is_bridge(node->function))

/* clang-format off */
#define ATTR(name) { #name, show_##name }
/* clang-format on */
static const struct {
	const char *name;
	int (*show)(const struct node *node, struct text *out);
	int (*store_at)(const struct node *node, uint64_t offset, const void *data, size_t len);
} attrs[] = {
	{ "config", show_config, store_config },
	{ "vpd", show_vpd, store_vpd },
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
	{ "local_cpus", pci_show_cpu_mask },
	{ "local_cpulist", pci_show_cpu_list },
};

uint32_t pci_attr_count(const struct node *dir)
{
	return ARRAY_SIZE(attrs);
}

const char *pci_attr_name(const struct node *node, char *buffer)
{
	return attrs[node->item].name;
}

bool pci_attr_present(const struct node *node)
{
	return attrs[node->item].show != show_vpd || pci_space_has_vpd(node->function);
}

mode_t pci_attr_mode(const struct node *node)
{
	if (attrs[node->item].show == show_vpd)
		return S_IFREG | 0600;
	return attrs[node->item].store_at ? FILE_RW : FILE_RO;
}

uint32_t pci_attr_size(const struct node *node)
{
	/* The kernel does not ask a card how long its VPD is until a program reads it. */
	if (attrs[node->item].show == show_vpd)
		return 0;
	if (attrs[node->item].show == show_config)
		return PCI_SPACE_SIZE;
	return RDMASIM_PAGE_SIZE;
}

int pci_attr_show(const struct node *node, struct text *out)
{
	return attrs[node->item].show(node, out);
}

int pci_attr_store_at(const struct node *node, uint64_t offset, const void *data, size_t len)
{
	if (!attrs[node->item].store_at)
		return -EIO;
	return attrs[node->item].store_at(node, offset, data, len);
}
