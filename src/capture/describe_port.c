/*
 * A device's `ports`, and the state of each port's link. Whatever a partial copy lacks is left to
 * the defaults, so that the port still works.
 */
#include <stdio.h>

#include "capture/describe.h"
#include "hostfile/settings.h"
#include "model/link.h"

#define ASSUMED_MBPS 100000 /* for a port that has no file `rate` */
#define RATE_DIGITS_MAX 16

/* Reads the file into its member of @attr. Returns false if the file is absent or not valid. */
static bool read_attribute(struct snapshot *snapshot, const struct found_port *port,
			   const char *name, struct rdmasim_port_attr *attr)
{
	const char *line = item_line(snapshot, port->dir, name);

	return line && setting_parse_link(attr, name, line, NULL) == 0;
}

static void describe_state(struct snapshot *snapshot, const struct found_port *port,
			   const struct mapping *entry)
{
	struct rdmasim_port_attr attr = { .state = mapping_key(KEYS_PORT, "state")->default_value };

	read_attribute(snapshot, port, "state", &attr);
	mapping_put_choice(entry, "state", attr.state);
	if (read_attribute(snapshot, port, "phys_state", &attr) &&
	    attr.phys_state != link_usual_phys_state(port->protocol, attr.state))
		mapping_put_name(entry, "phys_state", attr.phys_state);
}

static void read_rate(struct snapshot *snapshot, const struct found_port *port,
		      struct rdmasim_port_attr *attr)
{
	char total[RATE_DIGITS_MAX + sizeof("G")];
	const char *line;
	int digits;

	if (!item_child(snapshot, port->dir, "rate")) {
		link_set_ethernet_speed(ASSUMED_MBPS, attr);
		return;
	}
	line = item_line(snapshot, port->dir, "rate");
	if (!line || setting_parse_link(attr, "rate", line, NULL) == 0)
		return;

	/* Old kernels name no speed, as in "10 Gb/sec (4X)". Traffic needs only the total. */
	digits = MIN(strcspn(line, " "), RATE_DIGITS_MAX);
	snprintf(total, sizeof(total), "%.*sG", digits, line);
	setting_parse_link(attr, "rate", total, NULL);
}

static void describe_rate(struct snapshot *snapshot, const struct found_device *device,
			  const struct found_port *port, const struct mapping *entry)
{
	AUTO(text_free) struct text rate = { 0 };
	struct rdmasim_port_attr attr = { 0 };

	read_rate(snapshot, port, &attr);
	if (link_put_rate(&rate, &attr) == 0) {
		mapping_put(entry, "rate", document_plain(entry->document, "%s", rate.data));
	} else if (device->driver) {
		/* The port has no rate, but without this key the driver would give it a rate. */
		mapping_put_text(entry, "width", "invalid");
	}
}

static void describe_subnet_values(struct snapshot *snapshot, const struct found_port *port,
				   const struct mapping *entry)
{
	bool infiniband = protocol_is_infiniband(port->protocol);
	struct rdmasim_port_attr attr = { 0 };

	/* Without the key, an InfiniBand port gets a derived LID. So there even 0 is written. */
	if (read_attribute(snapshot, port, "lid", &attr) && (attr.lid || infiniband))
		mapping_put(entry, "lid", document_plain(entry->document, "0x%x", attr.lid));
	if (read_attribute(snapshot, port, "lid_mask_count", &attr))
		mapping_put_number(entry, "lid_mask_count", attr.lmc);
	if (read_attribute(snapshot, port, "sm_lid", &attr))
		mapping_put_hex(entry, "sm_lid", attr.sm_lid, 1);
	if (read_attribute(snapshot, port, "sm_sl", &attr))
		mapping_put_number(entry, "sm_sl", attr.sm_sl);
	if (read_attribute(snapshot, port, "cap_mask", &attr))
		mapping_put_hex(entry, "cap_mask", attr.cap_mask, 1);
	mapping_put_hex(entry, "cap_mask2", port->netlink.cap_mask2, 1);
	if (infiniband && port->has_umad && !port->has_issm)
		mapping_put(entry, "smi", document_bool(entry->document, false));
}

static struct mapping describe_port(const struct inventory *inventory,
				    const struct found_device *device,
				    const struct found_port *port, struct document *document)
{
	const struct mapping entry = mapping_new(document, KEYS_PORT, STYLE_BLOCK);

	mapping_put_name(&entry, "protocol", port->protocol);
	describe_state(inventory->snapshot, port, &entry);
	describe_rate(inventory->snapshot, device, port, &entry);
	describe_subnet_values(inventory->snapshot, port, &entry);
	describe_addresses(inventory->snapshot, port, &entry);
	describe_port_counters(inventory, device, port, &entry);
	return entry;
}

static void append_port(int list, const struct mapping *port_entry, uint32_t count)
{
	mapping_put_number(port_entry, "count", count);
	document_append(port_entry->document, list, port_entry->node);
}

/* Neighbouring ports that are alike share one entry, which has a `count`. */
void describe_ports(const struct inventory *inventory, const struct found_device *device,
		    const struct mapping *entry)
{
	struct document *document = entry->document;
	int list = document_list(document, STYLE_BLOCK);
	struct mapping shared = describe_port(inventory, device, &device->ports[0], document);
	uint32_t count = 1;

	for (uint32_t i = 1; i < device->port_count; i++) {
		struct mapping next = describe_port(inventory, device, &device->ports[i], document);

		if (document_equal(document, shared.node, next.node)) {
			count++;
		} else {
			append_port(list, &shared, count);
			shared = next;
			count = 1;
		}
	}
	append_port(list, &shared, count);
	mapping_put(entry, "ports", list);
}
