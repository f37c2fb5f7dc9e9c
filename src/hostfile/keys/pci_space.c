/* The keys of a PCI function that its configuration space and its VPD show. */
#include "hostfile/keys/rows.h"

static const struct named transfer_sizes[] = {
	{ "128", 128 },	  { "256", 256 },   { "512", 512 }, { "1024", 1024 },
	{ "2048", 2048 }, { "4096", 4096 }, { 0 },
};

static int read_vpd(struct loader *loader, const struct key *key, const struct doc *value,
		    void *object)
{
	struct pci_config *function = object;
	struct vpd_config *vpd = arena_array(loader->keep, struct vpd_config, 1);

	if (!vpd)
		return loader_no_memory(loader);
	function->space.vpd = vpd;
	return loader_read_keys(loader, value, key->name, KEYS_VPD, vpd);
}

const struct key keys_of_pci_space[] = {
	{
		.name = "max_payload",
		.type = KEY_CHOICE,
		.names = transfer_sizes,
		DEFAULT(PCI_DEFAULT_MAX_PAYLOAD),
		FIELD(struct pci_config, space.max_payload),
		.help = "The largest payload of a PCIe packet, in bytes, which lspci calls "
			"MaxPayload. The bridges above the function start with the same size.",
	},
	{
		.name = "max_read_request",
		.type = KEY_CHOICE,
		.names = transfer_sizes,
		DEFAULT(PCI_DEFAULT_MAX_READ_REQUEST),
		FIELD(struct pci_config, space.max_read_request),
		.help = "The most bytes that the function asks for in one read, which lspci calls "
			"MaxReadReq.",
	},
	{
		.name = "acs",
		.type = KEY_BOOL,
		FIELD(struct pci_config, space.acs),
		.help = "Whether Access Control Services are on in the root port and the "
			"downstream ports above the function. They send peer-to-peer traffic "
			"through the CPU, which slows GPUDirect.",
	},
	{
		.name = "iommu",
		.type = KEY_BOOL,
		FIELD(struct pci_config, space.iommu),
		.help = "Whether the function is behind an IOMMU. It then has the link "
			"iommu_group, "
			"to a group of its own in /sys/kernel/iommu_groups.",
	},
	{
		.name = "vpd",
		.type = KEY_MAPPING,
		.section = KEYS_VPD,
		.read = read_vpd,
		.help = "The vital product data, in the file vpd. Give null for a card without "
			"any. A virtual function has none.",
	},
	{ 0 },
};

const struct key keys_of_vpd[] = {
	{
		.name = "product_name",
		.type = KEY_TEXT,
		.max = VPD_TEXT_MAX,
		FIELD(struct vpd_config, product_name),
		.help = "The name of the product.",
	},
	{
		.name = "part_number",
		.type = KEY_TEXT,
		.max = VPD_TEXT_MAX,
		FIELD(struct vpd_config, part_number),
		.help = "The field PN.",
	},
	{
		.name = "engineering_change",
		.type = KEY_TEXT,
		.max = VPD_TEXT_MAX,
		FIELD(struct vpd_config, engineering_change),
		.help = "The field EC, which is the revision of the board.",
	},
	{
		.name = "serial_number",
		.type = KEY_TEXT,
		.max = VPD_TEXT_MAX,
		FIELD(struct vpd_config, serial_number),
		.derived_default = "SN, and ten derived digits",
		.help = "The field SN. Each # becomes a digit that is derived from the node's name "
			"and the card's address.",
	},
	{ 0 },
};
