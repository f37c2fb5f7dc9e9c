/*
 * Choosing a device's model. Its PCI ids decide, if a model has them or is near them. Otherwise its
 * kernel driver is told from its name or its vendor, and the model from its firmware or its rate.
 */
#include "base/glob.h"
#include "capture/text/decide.h"
#include "model/link.h"

#define PCI_VENDOR_INTEL 0x8086

/* The parts that have no model of their own. The first row that covers a part counts. */
static const struct near_part {
	uint32_t vendor, first, last;
	bool is_virtual_function;
	const char *model; /* NULL if the part is of several generations */
} near_parts[] = {
	{ PCI_VENDOR_MELLANOX, 0x1002, 0x1002, true, "connectx-3" },
	{ PCI_VENDOR_MELLANOX, 0x1004, 0x1004, true, "connectx-3" },
	{ PCI_VENDOR_MELLANOX, 0x1005, 0x1010, false, "connectx-3" },
	{ PCI_VENDOR_MELLANOX, 0x1012, 0x1012, true, "connectx-5" },
	{ PCI_VENDOR_MELLANOX, 0x1014, 0x1014, true, "connectx-5" },
	{ PCI_VENDOR_MELLANOX, 0x1016, 0x1016, true, "connectx-5" },
	{ PCI_VENDOR_MELLANOX, 0x1018, 0x1018, true, "connectx-5" },
	{ PCI_VENDOR_MELLANOX, 0x101a, 0x101a, true, "connectx-5" },
	{ PCI_VENDOR_MELLANOX, 0x1011, 0x1019, false,
	  "connectx-5" }, /* Connect-IB, ConnectX-4, -5 Ex */
	{ PCI_VENDOR_MELLANOX, 0x101c, 0x101c, true, "connectx-6" },
	{ PCI_VENDOR_MELLANOX, 0x101e, 0x101e, true, NULL },
	{ PCI_VENDOR_MELLANOX, 0x101f, 0x101f, false, "connectx-6-dx" }, /* ConnectX-6 Lx */
	{ PCI_VENDOR_MELLANOX, 0x1024, 0x10ff, false, "connectx-8" },
	{ PCI_VENDOR_MELLANOX, 0x6340, 0x63ff, false, "connectx-3" }, /* ConnectX and ConnectX-2 */
	{ PCI_VENDOR_MELLANOX, 0x6700, 0x67ff, false, "connectx-3" },
	{ PCI_VENDOR_MELLANOX, 0xa2d3, 0xa2d3, true, "bluefield-3" },
	{ PCI_VENDOR_MELLANOX, 0xa2d2, 0xa2df, false, "bluefield-3" },
	{ PCI_VENDOR_INTEL, 0x24f1, 0x24f1, false, "hfi1" },
};

/* A kernel driver. Of the rows with the same vendor, the first is the most likely. */
static const struct family {
	const char *name; /* a pattern for the names of its devices */
	uint32_t vendor_id, pci_vendor; /* as ibv_devinfo and as lspci print the vendor */
	const char *pci_driver;
	const char *model; /* NULL if no model is near, or for mlx5, which has several */
	uint32_t driver_id; /* if no model is near */
	const char *hca_type; /* a pattern, or NULL */
} families[] = {
	{ "mlx5*", 0x0002c9, PCI_VENDOR_MELLANOX, "mlx5_core" },
	{ "mlx4*", 0x0002c9, PCI_VENDOR_MELLANOX, "mlx4_core", "connectx-3" },
	{ "irdma*", 0x8086, PCI_VENDOR_INTEL, "ice", "e810" },
	{ "i40iw*", 0x8086, PCI_VENDOR_INTEL, "i40e", "e810", .hca_type = "I40IW" },
	{ "bnxt_re*", 0x14e4, 0x14e4, "bnxt_en", "bnxt-re", .hca_type = "*NetXtreme*" },
	{ "efa*", 0x1d0f, 0x1d0f, "efa", "efa" },
	{ "hfi1*", 0x001175, PCI_VENDOR_INTEL, "hfi1", "hfi1" },
	{ "opa*", 0x001175, PCI_VENDOR_INTEL, "hfi1", "hfi1" },
	{ "*rxe*", 0xffffff, 0, NULL, "rxe" },
	{ "*siw*", 0x626d74, 0, NULL, "siw" },
	{ "mthca*", 0x0002c9, PCI_VENDOR_MELLANOX, "ib_mthca", .driver_id = 5 },
	{ "qib*", 0x001175, 0x1077, "ib_qib", .driver_id = 16, .hca_type = "InfiniPath*" },
	{ "cxgb4*", 0x1425, 0x1425, "cxgb4", .driver_id = 4 },
	{ "cxgb3*", 0x1425, 0x1425, "cxgb3", .driver_id = 3 },
	{ "ocrdma*", 0x10df, 0x10df, "be2net", .driver_id = 7 },
	{ "vmw_pvrdma*", 0x15ad, 0x15ad, "vmw_pvrdma", .driver_id = 10, .hca_type = "VMW_*" },
	{ "qedr*", 0x1077, 0x1077, "qede", .driver_id = 11, .hca_type = "FastLinQ*" },
	{ "hns*", 0x19e5, 0x19e5, "hns3", .driver_id = 12 },
	{ "usnic*", 0x1137, 0x1137, "enic", .driver_id = 13 },
	{ "erdma*", 0x1ded, 0x1ded, "erdma", .driver_id = 19 },
	{ "mana*", 0x1414, 0x1414, "mana", .driver_id = 20 },
	{ "ionic*", 0x1dd8, 0x1dd8, "ionic" },
};

static const struct family *const mlx5_family = &families[0];

static const struct catalog_model *model_named(const struct facts *facts, const char *name)
{
	vec_each(model, &facts->catalog.models)
		if (name && same(model->name, name))
			return model;
	return NULL;
}

static const struct catalog_model *model_with_ids(const struct facts *facts, uint32_t vendor,
						  uint32_t part)
{
	vec_each(model, &facts->catalog.models)
		if (model->function && model->function->vendor == vendor &&
		    model->function->device == part)
			return model;
	return NULL;
}

static const struct near_part *find_near_part(uint32_t vendor, uint32_t part)
{
	for (size_t i = 0; i < ARRAY_SIZE(near_parts); i++)
		if (near_parts[i].vendor == vendor && part >= near_parts[i].first &&
		    part <= near_parts[i].last)
			return &near_parts[i];
	return NULL;
}

bool models_is_adapter(const struct facts *facts, uint32_t vendor, uint32_t part)
{
	return model_with_ids(facts, vendor, part) || find_near_part(vendor, part);
}

static const struct family *family_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (glob_matches(families[i].name, name))
			return &families[i];
	return NULL;
}

/* Returns the part number in a type such as MT4129, or 0. */
static uint32_t part_in_hca_type(const struct told_device *device)
{
	const char *digits = after_prefix(fact_text(&device->is, FACT_HCA_TYPE) ?: "", "MT");
	unsigned long part = digits ? strtoul(digits, NULL, 10) : 0;

	return part <= UINT16_MAX ? part : 0;
}

/* udev gives a name that tells only the protocol, and a user may give any name. */
static const struct family *family_by_marks(const struct told_device *device)
{
	const struct subject *function = device->function ? &device->function->is : NULL;
	const char *hca_type = fact_text(&device->is, FACT_HCA_TYPE) ?: "";
	const char *pci_driver = function ? fact_text(function, FACT_PCI_DRIVER) : NULL;
	uint64_t vendor_id = fact_number(&device->is, FACT_VENDOR_ID, 0);
	uint64_t pci_vendor = function ? fact_number(function, FACT_PCI_VENDOR, 0) : 0;
	const struct family *of_vendor = NULL;

	for (const struct family *row = families; row < families + ARRAY_SIZE(families); row++) {
		bool same_driver = pci_driver && row->pci_driver &&
			same(pci_driver, row->pci_driver);
		/* A pattern's '*' does not match '/', as in "NetXtreme-C/E". */
		char type[NAME_MAX];

		copy_string(type, MIN(sizeof(type), strcspn(hca_type, "/") + 1), hca_type);
		if (same_driver || (row->hca_type && glob_matches(row->hca_type, type)))
			return row;
		if (!of_vendor &&
		    (vendor_id == row->vendor_id || (pci_vendor && pci_vendor == row->pci_vendor)))
			of_vendor = row;
	}
	return part_in_hca_type(device) ? mlx5_family : of_vendor;
}

static const struct told_port *first_port(const struct told_device *device)
{
	each_told_port(port, device)
		return port;
	return NULL;
}

/* Returns "" if the version is not known. */
static const char *firmware_of(const struct told_device *device)
{
	const char *in_sysfs = fact_text(&device->is, FACT_FW_VER);

	if (in_sysfs)
		return in_sysfs;
	return fact_text(&device->is, FACT_VERBS_FW_VER) ?: "";
}

/* The last resort is the most common driver that fits. Returns NULL for an unknown vendor. */
static const struct family *guess_family(const struct told_device *device)
{
	const struct told_port *port = first_port(device);
	const char *hca_type = fact_text(&device->is, FACT_HCA_TYPE);
	const char *fw_ver = fact_text(&device->is, FACT_FW_VER);
	int link_layer = port ? ports_link_layer(port) : -1;

	if (fact_number(&device->is, FACT_VENDOR_ID, 0) || (hca_type && *hca_type) ||
	    (device->function && device->function->is.facts[FACT_PCI_VENDOR]))
		return NULL;
	if (link_layer == LINK_LAYER_UNKNOWN || after_prefix(device->is.name, "rdmap"))
		return family_named("efa");
	if (after_prefix(device->is.name, "iw"))
		return family_named("irdma");
	if (!hca_type)
		return after_prefix(firmware_of(device), "2.") ? family_named("mlx4") : mlx5_family;

	/* These drivers have no file hca_type. */
	if (link_layer == LINK_LAYER_INFINIBAND)
		return family_named("hfi1");
	return family_named(fw_ver && !*fw_ver ? "rxe" : "irdma");
}

/* The first number of an mlx5 firmware's version is that of the adapter's generation. */
static const struct catalog_model *mlx5_by_firmware(const struct facts *facts,
						    const struct told_device *device)
{
	const char *version = firmware_of(device);

	vec_each(model, &facts->catalog.models) {
		const char *known = model->device->attr.fw_ver ?: "";

		if (*version && same(model->device->driver->name, "mlx5") &&
		    strtoul(known, NULL, 10) == strtoul(version, NULL, 10))
			return model;
	}
	return NULL;
}

/* Returns the oldest model that reaches the rate of the fastest port that has a link. */
static const char *mlx5_by_rate(const struct told_device *device)
{
	uint64_t gbps = 0, speed = 0;
	bool ethernet = false;

	each_told_port(port, device) {
		if (fact_number(&port->is, FACT_STATE, 0) == RDMASIM_PORT_DOWN)
			continue;
		gbps = MAX(gbps, fact_number(&port->is, FACT_GBPS, 0));
		speed = MAX(speed, fact_number(&port->is, FACT_SPEED, 0));
		ethernet = ports_link_layer(port) == LINK_LAYER_ETHERNET;
	}
	if (gbps > 400 || speed > SPEED_NDR)
		return "connectx-8";
	if (gbps > 200 || speed > SPEED_HDR || (!gbps && !speed))
		return "connectx-7";
	if (ethernet)
		return "connectx-6-dx";
	return gbps > 100 || speed > SPEED_EDR ? "connectx-6" : "connectx-5";
}

static const struct catalog_model *choose_mlx5(const struct facts *facts,
					       const struct told_device *device)
{
	return mlx5_by_firmware(facts, device) ?: model_named(facts, mlx5_by_rate(device));
}

static void find_ids(struct told_device *device, const struct family *family)
{
	uint32_t in_hca_type = part_in_hca_type(device);
	uint64_t vendor_id = fact_number(&device->is, FACT_VENDOR_ID, 0);

	device->part = fact_number(&device->is, FACT_PART, in_hca_type);
	device->pci_vendor = family ? family->pci_vendor : 0;
	if (in_hca_type)
		device->pci_vendor = PCI_VENDOR_MELLANOX;
	if (!family && vendor_id <= UINT16_MAX)
		device->pci_vendor = vendor_id;
	if (device->function) {
		const struct subject *function = &device->function->is;

		device->pci_vendor = fact_number(function, FACT_PCI_VENDOR, device->pci_vendor);
		device->part = fact_number(function, FACT_PCI_DEVICE, device->part);
	}
	if (!device->pci_vendor)
		device->part = 0;
}

static const char *choose(const struct facts *facts, struct told_device *device,
			  const struct family *family)
{
	const struct near_part *near = find_near_part(device->pci_vendor, device->part);

	device->is_virtual_function = near && near->is_virtual_function;
	device->model = NULL;
	if (device_is_switch(device))
		return "no model is a switch";
	device->model = model_with_ids(facts, device->pci_vendor, device->part);
	if (device->model)
		return NULL;
	if (near)
		device->model = model_named(facts, near->model) ?: choose_mlx5(facts, device);
	else if (family == mlx5_family)
		device->model = choose_mlx5(facts, device);
	else if (family)
		device->model = model_named(facts, family->model);

	if (!device->model)
		return "no model is near this adapter, so it has no hw_counters";
	if (!device->model->function)
		return NULL;
	if (device->is_virtual_function)
		return "a virtual function has no model of its own";
	if (device->part)
		return "this part has no model of its own";
	return "the text gives no part number";
}

const char *models_choose(const struct facts *facts, struct told_device *device)
{
	const struct family *family = family_named(device->is.name) ?: family_by_marks(device);
	const char *reason;

	if (!family)
		family = guess_family(device);
	find_ids(device, family);
	reason = choose(facts, device, family);
	device->pci_driver = family ? family->pci_driver : NULL;
	device->driver_id = family ? family->driver_id : 0;
	return reason;
}
