/* A device's `pci`, and `pci_functions`. Most keys are read from a file of the same name. */
#include "base/bits.h"
#include "capture/describe.h"
#include "capture/valid.h"
#include "model/address.h"

/* Returns what the key `physfn` calls a virtual function's physical function, or NULL. */
static const char *find_physfn(const struct inventory *inventory, struct item *function)
{
	struct item *physical = item_at(inventory->snapshot, function, "physfn");
	const struct found_device *device;

	if (!physical || item_child(inventory->snapshot, physical, "physfn"))
		return NULL;
	/* A host file can hold a physical function only together with a device on that function. */
	device = inventory_device_on(inventory, physical);
	if (device)
		return device->name;
	return inventory_bond_on(inventory, physical) ? physical->name : NULL;
}

static bool read_number(struct snapshot *snapshot, struct item *function, const char *name,
			uint64_t *value)
{
	return item_number(snapshot, function, name, mapping_key(KEYS_PCI, name)->max, value);
}

/* An id is written with as many hexadecimal digits as its largest value has. */
static void describe_id(struct snapshot *snapshot, struct item *function, const char *name,
			const struct mapping *pci)
{
	uint64_t value;
	int digits = 0;

	for (uint64_t max = mapping_key(KEYS_PCI, name)->max; max; max /= 16)
		digits++;
	if (read_number(snapshot, function, name, &value))
		mapping_put_hex(pci, name, value, digits);
}

static void describe_number(struct snapshot *snapshot, struct item *function, const char *name,
			    const struct mapping *pci)
{
	uint64_t value;

	if (read_number(snapshot, function, name, &value))
		mapping_put_number(pci, name, value);
}

/* Kernels spell a speed in several ways, but each way starts with the number of GT/s. */
static double read_speed(struct snapshot *snapshot, struct item *function, const char *name)
{
	return strtod(item_line(snapshot, function, name) ?: "", NULL);
}

static void put_speed(const struct mapping *pci, const char *key, double speed)
{
	if (speed == 0)
		return;
	for (const struct named *valid = mapping_key(KEYS_PCI, key)->names; valid->name; valid++) {
		if (strtod(valid->name, NULL) == speed) {
			mapping_put(pci, key, document_plain(pci->document, "%.1f", speed));
			return;
		}
	}
}

/* By default, a link runs at the best that the function can do. */
static void describe_link(struct snapshot *snapshot, struct item *function,
			  const struct mapping *pci)
{
	double max_speed = read_speed(snapshot, function, "max_link_speed");
	double speed = read_speed(snapshot, function, "current_link_speed");
	uint64_t max_width = 0, width = 0;

	read_number(snapshot, function, "max_link_width", &max_width);
	read_number(snapshot, function, "current_link_width", &width);
	mapping_put_number(pci, "max_link_width", max_width);
	if (width != max_width)
		mapping_put_number(pci, "current_link_width", width);
	put_speed(pci, "max_link_speed", max_speed);
	if (speed != max_speed)
		put_speed(pci, "current_link_speed", speed);
}

/* By default, the root port can do the link's current speed and the function's full width. */
static void describe_root_port(struct snapshot *snapshot, struct item *function,
			       const struct mapping *pci)
{
	struct item *bridge = function->parent;
	double current_speed = read_speed(snapshot, function, "current_link_speed");
	uint64_t current_width, own_width, bridge_width;
	double bridge_speed;

	if (!bridge || !valid_pci_address(bridge->name, strlen(bridge->name)))
		return;
	bridge_speed = read_speed(snapshot, bridge, "max_link_speed");
	if (current_speed > 0 && bridge_speed > current_speed)
		put_speed(pci, "root_port_max_link_speed", bridge_speed);
	if (read_number(snapshot, function, "current_link_width", &current_width) &&
	    read_number(snapshot, function, "max_link_width", &own_width) &&
	    read_number(snapshot, bridge, "max_link_width", &bridge_width) &&
	    bridge_width != own_width)
		mapping_put_number(pci, "root_port_max_link_width", bridge_width);
}

static void describe_ids_and_link(struct snapshot *snapshot, struct item *function,
				  const struct mapping *pci)
{
	describe_id(snapshot, function, "vendor", pci);
	describe_id(snapshot, function, "device", pci);
	describe_id(snapshot, function, "subsystem_vendor", pci);
	describe_id(snapshot, function, "subsystem_device", pci);
	describe_id(snapshot, function, "class", pci);
	describe_id(snapshot, function, "revision", pci);

	describe_number(snapshot, function, "numa_node", pci);
	describe_link(snapshot, function, pci);
}

/* By default, virtual functions follow the card's physical ones directly, and have their id. */
static void describe_sriov(struct snapshot *snapshot, const struct found_device *device,
			   const struct mapping *pci)
{
	struct item *function = device->pci_function;
	/* This file has hexadecimal digits without 0x. */
	uint64_t vf_id = strtoul(item_line(snapshot, function, "sriov_vf_device") ?: "", NULL, 16);
	uint64_t value;

	describe_number(snapshot, function, "sriov_totalvfs", pci);
	if (read_number(snapshot, function, "sriov_offset", &value) &&
	    value != MAX(device->leg_count, 1))
		mapping_put_number(pci, "sriov_offset", value);
	if (read_number(snapshot, function, "sriov_stride", &value) && value != 1)
		mapping_put_number(pci, "sriov_stride", value);
	if (read_number(snapshot, function, "device", &value) && vf_id != value &&
	    vf_id <= UINT16_MAX)
		mapping_put_hex(pci, "sriov_vf_device", vf_id, sizeof(uint16_t) * 2);
}

/* Writes @bytes bytes in groups of @group, with colons between them. A 0 means that none is set. */
static void put_identity(struct snapshot *snapshot, const struct mapping *mapping, const char *key,
			 uint64_t value, int bytes, int group)
{
	AUTO(text_free) struct text text = { 0 };

	if (!value)
		return;
	for (int i = 0; i < bytes; i++)
		text_printf(&text, "%s%02x", i && i % group == 0 ? ":" : "",
			    (uint8_t)(value >> NBBY * (bytes - 1 - i)));
	if (text.failed)
		snapshot_no_memory(snapshot);
	mapping_put_text(mapping, key, inventory_public_name(snapshot, text_string(&text)));
}

static void describe_vf_settings(const struct inventory *inventory, struct item *function,
				 const struct mapping *pci)
{
	const struct vf_settings *set = map_get(&inventory->vf_settings, (uintptr_t)function);
	struct snapshot *snapshot = inventory->snapshot;
	struct mapping settings;

	if (!set || !find_physfn(inventory, function))
		return;
	settings = mapping_new(pci->document, KEYS_VF_SETTINGS, STYLE_FLOW);
	put_identity(snapshot, &settings, "mac", bits_get(set->mac, 0, MAC_SIZE * NBBY), MAC_SIZE,
		     1);
	put_identity(snapshot, &settings, "node_guid", set->node_guid, sizeof(uint64_t), 2);
	put_identity(snapshot, &settings, "port_guid", set->port_guid, sizeof(uint64_t), 2);
	mapping_put_choice(&settings, "state", set->link_state);
	mapping_put_number(&settings, "vlan", set->vlan);
	mapping_put_number(&settings, "qos", set->qos);
	mapping_put_number(&settings, "min_tx_rate", set->min_tx_rate);
	mapping_put_number(&settings, "max_tx_rate", set->max_tx_rate);
	if (set->spoofchk)
		mapping_put(&settings, "spoofchk", document_bool(pci->document, true));
	if (set->trust)
		mapping_put(&settings, "trust", document_bool(pci->document, true));
	mapping_put_unless_empty(pci, "vf_settings", settings.node);
}

/* What the source lacks must not come from the model either. */
static void describe_unbound(struct snapshot *snapshot, struct item *function,
			     const struct mapping *pci)
{
	uint64_t value;

	mapping_put(pci, "bound", document_bool(pci->document, false));
	if (!read_number(snapshot, function, "numa_node", &value))
		mapping_put(pci, "numa_node", document_null(pci->document));
	if (!read_number(snapshot, function, "sriov_totalvfs", &value))
		mapping_put(pci, "sriov_totalvfs", document_null(pci->document));
}

void describe_pci(const struct inventory *inventory, const struct found_device *device,
		  const struct mapping *entry)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct item *function = device->pci_function;
	struct mapping pci;
	int vpd;

	if (!function)
		return;
	pci = mapping_new(entry->document, KEYS_PCI, STYLE_FLOW);
	mapping_put_text(&pci, "address", device->pci_address);
	if (device->unbound_model)
		describe_unbound(snapshot, function, &pci);
	else
		mapping_put_text(&pci, "driver", item_link_name(snapshot, function, "driver"));
	mapping_put_text(&pci, "physfn", find_physfn(inventory, function));
	describe_ids_and_link(snapshot, function, &pci);
	describe_root_port(snapshot, function, &pci);
	describe_sriov(snapshot, device, &pci);
	describe_vf_settings(inventory, function, &pci);
	describe_pci_space(snapshot, function, &pci);

	vpd = describe_vpd(snapshot, function, entry->document);
	if (vpd == NO_NODE && device->unbound_model)
		vpd = document_null(entry->document);
	mapping_put(&pci, "vpd", vpd);
	mapping_put(entry, "pci", pci.node);
}

int describe_other_functions(const struct inventory *inventory, struct document *document)
{
	struct snapshot *snapshot = inventory->snapshot;
	int list = document_list(document, STYLE_BLOCK);

	vec_each(function, &inventory->functions) {
		const struct mapping pci = mapping_new(document, KEYS_PCI_FUNCTION, STYLE_FLOW);

		mapping_put_text(&pci, "address", function->dir->name);
		mapping_put_hex(&pci, "secondary_bus", function->secondary_bus, 2);
		mapping_put_text(&pci, "driver", item_link_name(snapshot, function->dir, "driver"));
		describe_ids_and_link(snapshot, function->dir, &pci);
		if (!function->secondary_bus) {
			describe_root_port(snapshot, function->dir, &pci);
			describe_pci_space(snapshot, function->dir, &pci);
		}
		document_append(document, list, pci.node);
	}
	return list;
}
