/* Writing the host file: for each device its model, and the facts as keys over that model. */
#include <arpa/inet.h>
#include <stdio.h>

#include "capture/mapping.h"
#include "capture/text/decide.h"
#include "model/address.h"
#include "model/link.h"
#include "model/pma.h"

#define FULL_MEMBER_PKEY 0xffff /* of the default partition */
#define USUAL_GID_TABLE_SIZE 256
#define CAP_SM_DISABLED BIT(10) /* in a port's capability mask */

/* Returns the fact as sysfs spells it. */
static int spelled(struct document *document, enum fact_id id, const struct fact *fact)
{
	AUTO(text_free) struct text text = { 0 };

	fact_put(&text, id, fact);
	if (text.failed)
		document->failed = true;
	return document_text(document, text_string(&text));
}

static void put_fact(const struct mapping *entry, enum fact_id id, const struct fact *fact)
{
	const struct fact_kind *kind = &fact_kinds[id];
	struct document *document = entry->document;

	if (kind->names)
		mapping_put_name(entry, kind->key, fact->number);
	else if (kind->form == FORM_DECIMAL || id == FACT_LID || id == FACT_SM_LID)
		mapping_put(entry, kind->key, document_number(document, fact->number));
	else if (kind->form == FORM_HEX)
		mapping_put(entry, kind->key,
			    document_plain(document, "0x%0*" PRIx64, kind->digits, fact->number));
	else if (kind->form == FORM_TEXT && !*fact->text)
		mapping_put(entry, kind->key, document_null(document));
	else
		mapping_put(entry, kind->key, spelled(document, id, fact));
}

/* Writes each fact that has a key in the entry's section. */
static void put_facts(const struct mapping *entry, const struct subject *subject)
{
	for (enum fact_id id = FACT_NONE; id < FACT_COUNT; id++)
		if (subject->facts[id] && !subject->facts[id]->left_to_model &&
		    fact_kinds[id].key && fact_kinds[id].section == entry->section)
			put_fact(entry, id, subject->facts[id]);
}

/* Ports. */

/* The rate of a port without a link says nothing about the rate at which the link comes up. */
static void put_rate(const struct mapping *entry, const struct told_device *device,
		     const struct told_port *port)
{
	bool is_down = fact_number(&port->is, FACT_STATE, 0) == RDMASIM_PORT_DOWN;
	const char *key = is_down && device->model ? "down_rate" : "rate";
	AUTO(text_free) struct text rate = { 0 };

	if (!port->writes_rate)
		return;
	if (link_put_rate(&rate, &port->link) == 0)
		mapping_put(entry, key, document_plain(entry->document, "%s", rate.data));
	else if (fact_number(&port->is, FACT_WIDTH, 1) == 0)
		mapping_put_text(entry, "width", "invalid");
}

/* An Ethernet netdev that is down holds its port down, so there the port's state must agree. */
static void put_netdev_settings(const struct mapping *netdev, const struct told_port *port)
{
	bool may_be_down = protocol_is_infiniband(port->protocol) ||
		fact_number(&port->is, FACT_STATE, 0) == RDMASIM_PORT_DOWN;
	struct document *document = netdev->document;
	int addresses = document_list(document, STYLE_FLOW);

	if (port->netdev->is_down && may_be_down)
		mapping_put(netdev, "up", document_bool(document, false));
	for (const struct told_address *at = port->netdev->addresses; at; at = at->next)
		document_append(document, addresses,
				document_text(document, at->public_text ?: at->text));
	mapping_put_unless_empty(netdev, "addresses", addresses);
}

static void put_netdev(const struct mapping *entry, const struct told_port *port)
{
	const struct mapping netdev = mapping_new(entry->document, KEYS_NETDEV, STYLE_FLOW);
	const char *name = fact_text(&port->is, FACT_NETDEV);

	if (name && !*name) {
		if (protocol_is_ethernet(port->protocol))
			mapping_put(entry, "netdev", document_null(entry->document));
		return;
	}
	mapping_put_text(&netdev, "name", name);
	put_facts(&netdev, &port->is);
	if (port->netdev)
		put_netdev_settings(&netdev, port);
	mapping_put_unless_empty(entry, "netdev", netdev.node);
}

static int gid_node(struct document *document, const struct told_port *port,
		    const struct told_gid *gid)
{
	static const uint8_t zeros[sizeof(gid->raw)];
	enum told_gid_type usual = TOLD_GID_V1;
	char text[INET6_ADDRSTRLEN];
	struct mapping details;

	if (memcmp(gid->raw, zeros, sizeof(zeros)) == 0)
		return document_null(document);
	if (port->protocol == RDMASIM_PROTOCOL_ROCE_V2)
		usual = TOLD_GID_V2;
	inet_ntop(AF_INET6, gid->raw, text, sizeof(text));
	if (gid->type == TOLD_GID_UNTYPED || gid->type == usual)
		return document_text(document, text);
	details = mapping_new(document, KEYS_GID, STYLE_FLOW);
	mapping_put_text(&details, "gid", text);
	mapping_put_text(&details, "type", gid->type == TOLD_GID_V2 ? "RoCE v2" : "IB/RoCE v1");
	return details.node;
}

/* The size is the model's, unless the GIDs show that it may be wrong. */
static void put_gid_table_size(const struct mapping *entry, const struct told_port *port,
			       uint32_t last_slot)
{
	uint32_t size = MAX(last_slot + 1, USUAL_GID_TABLE_SIZE);

	if (port->protocol == RDMASIM_PROTOCOL_RAW_ETHERNET && !port->gids.len)
		mapping_put(entry, "gid_table_size", document_number(entry->document, 0));
	else if (port->lists_gids && last_slot > 0)
		mapping_put(entry, "gid_table_size", document_number(entry->document, size));
}

static void put_gids(const struct mapping *entry, const struct told_port *port)
{
	struct document *document = entry->document;
	int gids = document_map(document, STYLE_BLOCK);
	uint32_t last_slot = 0;

	/* ibv_devinfo leaves out empty slots, and without an entry slot 0 would get a GID. */
	if (port->lists_gids && port->gids.len && port->gids.items[0]->slot > 0)
		document_put_numbered(document, gids, 0, document_null(document));
	vec_each(gid, &port->gids) {
		last_slot = (*gid)->slot;
		document_put_numbered(document, gids, last_slot, gid_node(document, port, *gid));
	}
	if (!port->is.facts[FACT_GID_TABLE_SIZE])
		put_gid_table_size(entry, port, last_slot);
	mapping_put_unless_empty(entry, "gids", gids);
}

/* Whether the port is InfiniBand, and the model is only ever Ethernet. */
static bool has_foreign_protocol(const struct told_device *device, const struct told_port *port)
{
	return device_has_driver(device, GENERIC_DRIVER) &&
		protocol_is_infiniband(port->protocol) &&
		!protocol_is_infiniband(device->model->device->ports[0].fixed.protocol);
}

/* No tool prints the P_Keys. They are the model's, unless those do not fit the port. */
static void put_pkeys(const struct mapping *entry, const struct told_device *device,
		      const struct told_port *port)
{
	struct document *document = entry->document;
	uint64_t size = fact_number(&port->is, FACT_PKEY_TABLE_SIZE, TABLE_SIZE_MAX);
	int pkeys;

	if (device->model && size >= device->model->device->ports[0].pkey_count &&
	    !has_foreign_protocol(device, port))
		return;
	pkeys = document_list(document, STYLE_FLOW);
	if (size && port->protocol != RDMASIM_PROTOCOL_IWARP)
		document_append(document, pkeys,
				document_plain(document, "0x%x", FULL_MEMBER_PKEY));
	mapping_put(entry, "pkeys", pkeys);
}

static void put_counters(const struct mapping *entry, const struct told_port *port)
{
	struct document *document = entry->document;
	int counters = document_map(document, STYLE_BLOCK);

	for (size_t i = 0; i < RDMASIM_PMA_COUNTERS; i++)
		if (port->counters[i])
			document_put(document, counters, pma_fields[i].name,
				     document_number(document, port->counters[i]));
	mapping_put_unless_empty(entry, "counters", counters);
}

static int port_node(struct document *document, const struct told_device *device,
		     const struct told_port *port)
{
	const struct mapping entry = mapping_new(document, KEYS_PORT, STYLE_BLOCK);

	mapping_put_name(&entry, "protocol", port->protocol);
	put_rate(&entry, device, port);
	put_facts(&entry, &port->is);
	put_netdev(&entry, port);
	put_gids(&entry, port);
	put_pkeys(&entry, device, port);
	put_counters(&entry, port);
	return entry.node;
}

/* Devices. */

static bool has_infiniband_port(const struct told_device *device)
{
	each_told_port(port, device)
		if (protocol_is_infiniband(port->protocol))
			return true;
	return false;
}

static void put_model(const struct mapping *entry, const struct told_device *device)
{
	if (device->model) {
		mapping_put_text(entry, "model", device->model->name);
		return;
	}
	mapping_put_text(entry, "driver", GENERIC_DRIVER);
	mapping_put_number(entry, "driver_id", device->driver_id);
	mapping_put_flags(entry, "features",
			  RDMASIM_FEATURE_UVERBS | RDMASIM_FEATURE_MODIFY_DEVICE);
	if (has_infiniband_port(device))
		mapping_put_name(entry, "pma", RDMASIM_PMA_EXTENDED);
}

/* A port with several planes leaves subnet management to a sub-device, and its mask says so. */
static bool lacks_planes_of_model(const struct told_device *device)
{
	if (!device_has_driver(device, "mlx5") ||
	    !(device->model->device->ports[0].attr.cap_mask & CAP_SM_DISABLED))
		return false;
	each_told_port(port, device)
		if (protocol_is_infiniband(port->protocol) &&
		    !(fact_number(&port->is, FACT_CAP_MASK, CAP_SM_DISABLED) & CAP_SM_DISABLED))
			return true;
	return false;
}

static void put_firmware(const struct mapping *entry, const struct told_device *device)
{
	struct document *document = entry->document;
	int firmware = document_map(document, STYLE_FLOW);

	if (device->is_in_switchdev_mode)
		document_put(document, firmware, "switchdev", document_bool(document, true));
	if (device->sub_device || lacks_planes_of_model(device))
		document_put(document, firmware, "multiplane",
			     document_bool(document, device->sub_device != NULL));
	if (device->is_virtual_function && device_has_driver(device, "mlx4"))
		document_put(document, firmware, "vf", document_bool(document, true));
	mapping_put_unless_empty(entry, "firmware", firmware);
}

static void put_pci(const struct mapping *entry, const struct told_device *device)
{
	const struct mapping pci = mapping_new(entry->document, KEYS_PCI, STYLE_BLOCK);
	const struct pci_config *usual = device->model ? device->model->function : NULL;
	struct fact vendor = { .number = device->pci_vendor }, part = { .number = device->part };
	struct fact driver = { .text = device->pci_driver }, no_vfs = { .number = 0 };
	struct subject function = { 0 };

	if (device->model && !usual)
		return;
	if (device->function)
		function = device->function->is;
	if (device->pci_vendor && (!usual || usual->vendor != device->pci_vendor))
		function.facts[FACT_PCI_VENDOR] = &vendor;
	if (device->part && (!usual || usual->device != device->part))
		function.facts[FACT_PCI_DEVICE] = &part;
	if (!usual && device->pci_driver && !function.facts[FACT_PCI_DRIVER])
		function.facts[FACT_PCI_DRIVER] = &driver;
	if (device->is_virtual_function)
		function.facts[FACT_PCI_TOTAL_VFS] = &no_vfs;

	mapping_put_text(&pci, "address", function.name);
	put_facts(&pci, &function);
	/* lspci prints a function's NUMA node before its link, unless it has no node. */
	if (function.facts[FACT_PCI_MAX_WIDTH] && !function.facts[FACT_PCI_NUMA_NODE])
		mapping_put(&pci, "numa_node", document_plain(pci.document, "-1"));
	mapping_put_unless_empty(entry, "pci", pci.node);
}

/* An empty rate stands for one that cannot be read. */
static int pinned_node(struct document *document, enum fact_id id, const struct fact *fact)
{
	struct mapping file;

	if (id != FACT_RATE || *fact->text)
		return spelled(document, id, fact);
	file = mapping_new(document, KEYS_FILE, STYLE_FLOW);
	mapping_put_text(&file, "error", "EINVAL");
	return file.node;
}

static void put_pinned(struct document *document, int files, const char *directory,
		       const struct subject *subject)
{
	char path[NAME_MAX];

	for (enum fact_id id = FACT_NONE; id < FACT_COUNT; id++) {
		if (!subject->facts[id] || !subject->facts[id]->pinned || !fact_kinds[id].file)
			continue;
		snprintf(path, sizeof(path), "%s%s", directory, fact_kinds[id].file);
		document_put(document, files, path, pinned_node(document, id, subject->facts[id]));
	}
}

static void put_files(const struct mapping *entry, const struct told_device *device)
{
	int files = document_map(entry->document, STYLE_BLOCK);
	char directory[sizeof("ports/4294967295/")];

	put_pinned(entry->document, files, "", &device->is);
	each_told_port(port, device) {
		snprintf(directory, sizeof(directory), "ports/%u/", port->number);
		put_pinned(entry->document, files, directory, &port->is);
	}
	mapping_put_unless_empty(entry, "files", files);
}

static int sub_device_node(struct document *document, const struct told_device *device)
{
	const struct mapping entry = mapping_new(document, KEYS_SMI_DEVICE, STYLE_BLOCK);
	int planes = document_list(document, STYLE_FLOW);
	bool has_counters = false;

	mapping_put_text(&entry, "name", device->public_name);
	each_told_port(port, device) {
		const struct mapping plane = mapping_new(document, KEYS_PLANE, STYLE_FLOW);

		put_counters(&plane, port);
		document_append(document, planes, plane.node);
		if (document_unless_empty(document, plane.node) != NO_NODE)
			has_counters = true;
	}
	if (has_counters)
		mapping_put(&entry, "planes", planes);
	put_files(&entry, device);
	return entry.node;
}

static int device_node(struct document *document, const struct told_device *device)
{
	const struct mapping entry = mapping_new(document, KEYS_DEVICE, STYLE_BLOCK);
	int ports = document_list(document, STYLE_BLOCK);

	mapping_put_text(&entry, "name", device->public_name);
	put_model(&entry, device);
	put_firmware(&entry, device);
	put_facts(&entry, &device->is);
	put_pci(&entry, device);
	each_told_port(port, device)
		document_append(document, ports, port_node(document, device, port));
	mapping_put(&entry, "ports", ports);
	put_files(&entry, device);
	if (device->sub_device)
		mapping_put(&entry, "smi_device", sub_device_node(document, device->sub_device));
	return entry.node;
}

static void put_kernel(const struct mapping *root, const struct facts *facts)
{
	const struct mapping kernel = mapping_new(root->document, KEYS_KERNEL, STYLE_FLOW);

	mapping_put_flags(&kernel, "modules", ALL_MODULES & ~facts->missing_modules);
	mapping_put_unless_empty(root, "kernel", kernel.node);
}

int write_description(const struct facts *facts, struct text *out)
{
	struct document document;
	const struct mapping root = mapping_begin_host(&document);
	int devices;

	put_kernel(&root, facts);
	devices = document_list(&document, STYLE_BLOCK);
	vec_each(device, &facts->devices)
		if (!(*device)->parent)
			document_append(&document, devices, device_node(&document, *device));
	mapping_put(&root, "devices", devices);
	return document_finish(&document, out);
}
