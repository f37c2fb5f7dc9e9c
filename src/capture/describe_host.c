/* The top level of the host file, and the entry of each device. */
#include "capture/describe.h"
#include "model/address.h"
#include "model/link.h"

#define VENDOR_ID_DIGITS 6

static bool is_guid(const char *text)
{
	uint64_t guid;

	return text && parse_guid(text, &guid, NULL) == 0;
}

static void describe_guids(struct snapshot *snapshot, const struct found_device *device,
			   const struct mapping *entry)
{
	const char *node_guid = item_line(snapshot, device->dir, "node_guid") ?: "";
	const char *image_guid = item_line(snapshot, device->dir, "sys_image_guid");

	if (is_guid(node_guid))
		mapping_put_text(entry, "node_guid", node_guid);
	if (is_guid(image_guid) && !same(image_guid, node_guid))
		mapping_put_text(entry, "sys_image_guid", image_guid);
}

static void describe_labels(struct snapshot *snapshot, const struct found_device *device,
			    const struct mapping *entry)
{
	/* Each name is that of a file, and also that of a key. */
	static const struct {
		const char *name;
		bool empty_without_key; /* otherwise the file is absent, or the driver fills it */
	} labels[] = {
		{ .name = "node_desc", .empty_without_key = true },
		{ .name = "fw_ver", .empty_without_key = true },
		{ .name = "hca_type" },
		{ .name = "hw_rev" },
		{ .name = "board_id" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		const char *text = item_line(snapshot, device->dir, labels[i].name);

		if (text && (*text || !labels[i].empty_without_key))
			mapping_put_text(entry, labels[i].name, text);
	}
}

static void describe_identity(struct snapshot *snapshot, const struct found_device *device,
			      const struct mapping *entry)
{
	if (device->node_type != key_default_node_type(device->ports[0].protocol))
		mapping_put_name(entry, "node_type", device->node_type);
	describe_guids(snapshot, device, entry);
	describe_labels(snapshot, device, entry);
	if (device->driver)
		mapping_put_hex(entry, "vendor_id", device->driver->vendor_id, VENDOR_ID_DIGITS);
	mapping_put_hex(entry, "device_cap_flags", device->netlink.cap_flags, 1);
}

static bool has_optional_counters(const struct found_device *device)
{
	const struct found_counters *counters = inventory_port_counters(device);

	vec_each(counter, &counters->list)
		if (counter->optional)
			return true;
	return false;
}

/*
 * Most features show only when they are used, and using them would change the machine. So they are
 * taken from the model.
 */
static uint32_t find_features(const struct inventory *inventory, const struct found_device *device)
{
	/* The source shows the first three. The other two would only derive a GUID. */
	const uint32_t not_from_model = RDMASIM_FEATURE_UVERBS | RDMASIM_FEATURE_PARENT_FILE |
		RDMASIM_FEATURE_PREFIX_GIDS | RDMASIM_FEATURE_MAC_GUID |
		RDMASIM_FEATURE_SHARED_GUID;
	bool source_shows_uverbs = inventory->lists_uverbs || inventory->snapshot->live;
	uint32_t features = RDMASIM_FEATURE_MODIFY_DEVICE;

	if (device->model)
		features = device->model->attr.features & ~not_from_model;
	if (device->has_uverbs || !source_shows_uverbs)
		features |= RDMASIM_FEATURE_UVERBS;
	if (item_child(inventory->snapshot, device->dir, "parent"))
		features |= RDMASIM_FEATURE_PARENT_FILE;
	if (describe_has_prefix_gids(inventory->snapshot, device))
		features |= RDMASIM_FEATURE_PREFIX_GIDS;
	if (has_optional_counters(device))
		features |= RDMASIM_FEATURE_MODIFY_HW_STAT | RDMASIM_FEATURE_QP_COUNTERS;
	if (device->netlink.dim)
		features |= RDMASIM_FEATURE_DIM;
	return features;
}

/* The generic driver must be told what any other driver knows by itself. */
static void describe_generic_driver(const struct inventory *inventory,
				    const struct found_device *device, const struct mapping *entry)
{
	const struct device_config *model = device->model;
	uint32_t driver_id = device->netlink.driver_id;
	uint32_t uverbs_abi = device->uverbs_abi;

	if (model && !driver_id)
		driver_id = model->attr.driver_id;
	if (model && !uverbs_abi)
		uverbs_abi = model->attr.uverbs_abi;

	mapping_put_flags(entry, "features", find_features(inventory, device));
	mapping_put_number(entry, "driver_id", driver_id);
	if (uverbs_abi)
		mapping_put_number(entry, "uverbs_abi", uverbs_abi);
	if (model)
		mapping_put_text(entry, "link_type", model->link_type);
}

/* A sub-device takes all else from its parent, and `files` puts right what differs. */
static int describe_sub_device(struct snapshot *snapshot, const struct found_device *device,
			       struct document *document)
{
	const struct mapping entry = mapping_new(document, KEYS_SMI_DEVICE, STYLE_BLOCK);
	const char *description = item_line(snapshot, device->dir, "node_desc");
	const char *of_parent = item_line(snapshot, device->parent->dir, "node_desc");

	mapping_put_text(&entry, "name", device->name);
	if (description && !same(description, of_parent ?: ""))
		mapping_put_text(&entry, "node_desc", description);
	describe_planes(snapshot, device, &entry);
	describe_files(device, &entry);
	return entry.node;
}

static int describe_device(const struct inventory *inventory, const struct found_device *device,
			   struct document *document)
{
	const struct mapping entry = mapping_new(document, KEYS_DEVICE, STYLE_BLOCK);

	mapping_put_text(&entry, "name", device->name);
	if (device->driver) {
		mapping_put_text(&entry, "driver", device->driver->name);
		describe_firmware(inventory, device, &entry);
	} else {
		mapping_put_text(&entry, "driver", GENERIC_DRIVER);
	}
	describe_identity(inventory->snapshot, device, &entry);
	describe_pma_kind(inventory, device, &entry);
	if (!device->driver)
		describe_generic_driver(inventory, device, &entry);
	describe_pci(inventory, device, &entry);
	describe_bond(inventory->snapshot, device, &entry);
	describe_device_counters(inventory, device, &entry);
	describe_ports(inventory, device, &entry);
	describe_files(device, &entry);
	if (device->sub_device)
		mapping_put(&entry, "smi_device",
			    describe_sub_device(inventory->snapshot, device->sub_device, document));
	return entry.node;
}

/* A card that has no RDMA device shows its link only through its netdev. */
static int describe_card_port(struct snapshot *snapshot, const struct found_device *card,
			      const struct found_port *port, struct document *document)
{
	const struct mapping entry = mapping_new(document, KEYS_PORT, STYLE_BLOCK);
	const char *state = item_line(snapshot, port->netdev_dir, "operstate");
	AUTO(text_free) struct text rate = { 0 };
	struct rdmasim_port_attr attr = { 0 };
	uint64_t mbps;

	mapping_put_name(&entry, "protocol", port->protocol);
	if (!port->netdev)
		return entry.node;
	if (state && same(state, "down"))
		mapping_put_text(&entry, "state", "DOWN");
	if (item_number(snapshot, port->netdev_dir, "speed", INT32_MAX, &mbps))
		link_set_ethernet_speed(mbps, &attr);
	if (link_put_rate(&rate, &attr) == 0)
		mapping_put(&entry, "rate", document_plain(document, "%s", rate.data));
	describe_link_modes(&port->interface, NULL, &attr, &entry);
	mapping_put(&entry, "netdev", describe_netdev(snapshot, card, port, document));
	describe_ethtool(snapshot, card, port, &port->interface, &entry);
	return entry.node;
}

/* What ethtool calls the firmware starts with its version. */
static const char *find_card_firmware(struct snapshot *snapshot, const struct found_device *card)
{
	const char *text = card->ports[0].interface.firmware ?: "";

	text = inventory_public_version(snapshot, text);
	return snapshot_copy(snapshot, text, strcspn(text, " "));
}

/* mlx5 shows the GUID of its system image backwards, as the phys_switch_id of its netdevs. */
static void describe_card_guid(struct snapshot *snapshot, const struct found_device *card,
			       const struct mapping *entry)
{
	const char *id = item_line(snapshot, card->ports[0].netdev_dir, "phys_switch_id");
	AUTO(text_free) struct text text = { 0 };
	uint64_t backwards;

	if (!id || parse_guid(id, &backwards, NULL) < 0)
		return;
	if (guid_put(&text, __builtin_bswap64(backwards)) < 0)
		snapshot_no_memory(snapshot);
	mapping_put_text(entry, "sys_image_guid", text.data);
}

/* Nothing shows what a card without a driver is like, so that comes from its model. */
static int describe_card(const struct inventory *inventory, const struct found_device *card,
			 struct document *document)
{
	const struct mapping entry = mapping_new(document, KEYS_DEVICE, STYLE_BLOCK);
	int ports = document_list(document, STYLE_BLOCK);

	if (card->unbound_model) {
		mapping_put_text(&entry, "model", card->unbound_model->name);
	} else {
		mapping_put_text(&entry, "driver",
				 card->driver ? card->driver->name : GENERIC_DRIVER);
		mapping_put(&entry, "rdma", document_bool(document, false));
		mapping_put_text(&entry, "fw_ver", find_card_firmware(inventory->snapshot, card));
		describe_card_guid(inventory->snapshot, card, &entry);
	}
	describe_pci(inventory, card, &entry);
	each_found_port(port, card)
		document_append(document, ports,
				describe_card_port(inventory->snapshot, card, port, document));
	mapping_put(&entry, "ports", ports);
	return entry.node;
}

static int describe_kernel(const struct inventory *inventory, struct document *document)
{
	const struct mapping kernel = mapping_new(document, KEYS_KERNEL, STYLE_FLOW);
	const char *version = inventory->mlx5_version;
	int extra_modules = document_list(document, STYLE_FLOW);

	mapping_put_number(&kernel, "hz", inventory->hz);
	mapping_put_choice(&kernel, "netns", inventory->exclusive_netns);
	mapping_put_flags(&kernel, "modules", inventory->modules);
	vec_each(name, &inventory->extra_modules)
		document_append(document, extra_modules, document_text(document, *name));
	mapping_put_unless_empty(&kernel, "extra_modules", extra_modules);
	if (version && !same(version, MLX5_DEFAULT_VERSION))
		mapping_put_text(&kernel, "mlx5_version", version);
	return kernel.node;
}

int describe_host(const struct inventory *inventory, struct text *out)
{
	struct document document;
	const struct mapping root = mapping_begin_host(&document);
	int devices;

	if (inventory->numa_nodes > 1)
		mapping_put_number(&root, "numa_nodes", inventory->numa_nodes);
	mapping_put_unless_empty(&root, "kernel", describe_kernel(inventory, &document));

	devices = document_list(&document, STYLE_BLOCK);
	vec_each(device, &inventory->devices)
		if (!device->parent)
			document_append(&document, devices,
					describe_device(inventory, device, &document));
	vec_each(card, &inventory->cards)
		document_append(&document, devices, describe_card(inventory, card, &document));
	mapping_put(&root, "devices", devices);
	mapping_put_unless_empty(&root, "pci_functions",
				 describe_other_functions(inventory, &document));
	return document_finish(&document, out);
}
