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
#define HAS_CAP_MASK2 BIT(15) /* in cap_mask */

/* Reads the file into its member of @attr. Returns false if the file is absent or not valid. */
static bool read_attribute(struct snapshot *snapshot, const struct found_port *port,
			   const char *name, struct rdmasim_port_attr *attr)
{
	const char *line = item_line(snapshot, port->dir, name);

	return line && setting_parse_link(attr, name, line, NULL) == 0;
}

static void describe_state(struct snapshot *snapshot, const struct found_port *port,
			   const struct port_config *model, const struct mapping *entry)
{
	struct rdmasim_port_attr attr = { .state = mapping_key(KEYS_PORT, "state")->default_value };
	const struct port_config replayed = {
		.fixed.protocol = port->protocol,
		.down_phys_state = model ? model->down_phys_state : 0,
	};

	read_attribute(snapshot, port, "state", &attr);
	/* No Ethernet port has the state NOP, and the loader would warn of it. */
	if (protocol_is_ethernet(port->protocol) && attr.state < RDMASIM_PORT_DOWN)
		attr.state = RDMASIM_PORT_DOWN;
	mapping_put_choice(entry, "state", attr.state);
	if (read_attribute(snapshot, port, "phys_state", &attr) &&
	    attr.phys_state != link_phys_state_of(&replayed, attr.state))
		mapping_put_name(entry, "phys_state", attr.phys_state);
	mapping_put_choice(entry, "down_phys_state", replayed.down_phys_state);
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

/* Returns false if @attr has no valid rate. */
static bool put_rate(const struct mapping *entry, const char *key,
		     const struct rdmasim_port_attr *attr)
{
	AUTO(text_free) struct text rate = { 0 };

	if (link_put_rate(&rate, attr) < 0)
		return false;
	mapping_put(entry, key, document_plain(entry->document, "%s", rate.data));
	return true;
}

/* No file shows these, so they come from @model, which is a port of the same adapter. */
static void describe_other_rates(const struct port_config *model,
				 const struct rdmasim_port_attr *attr, const struct mapping *entry)
{
	const struct rdmasim_port_attr down = { .width = model->down_rate.width,
						.speed = model->down_rate.speed };
	bool has_full_rate = attr->width == model->attr.width && attr->speed == model->attr.speed;

	if (down.width)
		put_rate(entry, "down_rate", &down);
	/* Only management datagrams tell what a port supports. */
	if (has_full_rate || !protocol_is_infiniband(model->fixed.protocol) ||
	    link_check_rate(&model->supported, attr, NULL) < 0)
		return;
	mapping_put_flags(entry, "supported_widths", model->supported.width);
	mapping_put_flags(entry, "supported_speeds", model->supported.speed);
}

static bool gives_link_modes(struct lanes lanes, const struct rdmasim_port_attr *attr,
			     const uint32_t wanted[LINK_MODE_WORDS])
{
	uint32_t modes[LINK_MODE_WORDS];

	lanes.width |= attr->width;
	lanes.speed |= attr->speed;
	link_modes_of(lanes, modes);
	return memcmp(modes, wanted, sizeof(modes)) == 0;
}

/* The model's lanes are kept unless ethtool contradicts them, as not every speed has a mode. */
void describe_link_modes(const struct found_interface *interface, const struct port_config *model,
			 const struct rdmasim_port_attr *attr, const struct mapping *entry)
{
	struct lanes lanes = model ? model->supported : (struct lanes){ 0 };

	if (interface->has_link_modes && !gives_link_modes(lanes, attr, interface->link_modes)) {
		struct lanes shown = link_modes_lanes(interface->link_modes);

		if (shown.width)
			lanes = shown;
	}
	if (lanes.width)
		mapping_put_flags(entry, "supported_widths", lanes.width | attr->width);
	if (lanes.speed)
		mapping_put_flags(entry, "supported_speeds", lanes.speed | attr->speed);
}

static void describe_rate(struct snapshot *snapshot, const struct found_device *device,
			  const struct found_port *port, const struct port_config *model,
			  const struct mapping *entry)
{
	struct rdmasim_port_attr attr = { 0 };

	read_rate(snapshot, port, &attr);
	/* If the port has no rate, the driver would give it one without the key `width`. */
	if (!put_rate(entry, "rate", &attr) && device->driver)
		mapping_put_text(entry, "width", "invalid");
	if (model)
		describe_other_rates(model, &attr, entry);
	if (!protocol_is_infiniband(port->protocol))
		describe_link_modes(device->leg_count ? &device->legs[0].interface :
							&port->interface,
				    model, &attr, entry);
}

static void describe_subnet_values(struct snapshot *snapshot, const struct found_port *port,
				   const struct port_config *model, const struct mapping *entry)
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
	if (port->netlink.answered)
		mapping_put_hex(entry, "cap_mask2", port->netlink.cap_mask2, 1);
	else if (model && infiniband && attr.cap_mask & HAS_CAP_MASK2)
		mapping_put_hex(entry, "cap_mask2", model->attr.cap_mask2, 1);
	if (infiniband && port->has_umad && !port->has_issm)
		mapping_put(entry, "smi", document_bool(entry->document, false));
}

/* Returns the port of the device's model if that has the same link layer, and otherwise NULL. */
static const struct port_config *find_model_port(const struct inventory *inventory,
						 const struct found_device *device,
						 const struct found_port *port)
{
	const struct device_config *model = inventory_model_of(inventory, device);

	if (!model ||
	    protocol_is_infiniband(model->ports[0].fixed.protocol) !=
		    protocol_is_infiniband(port->protocol))
		return NULL;
	return &model->ports[0];
}

static struct mapping describe_port(const struct inventory *inventory,
				    const struct found_device *device,
				    const struct found_port *port, struct document *document)
{
	const struct mapping entry = mapping_new(document, KEYS_PORT, STYLE_BLOCK);
	const struct port_config *model = find_model_port(inventory, device, port);

	mapping_put_name(&entry, "protocol", port->protocol);
	describe_state(inventory->snapshot, port, model, &entry);
	describe_rate(inventory->snapshot, device, port, model, &entry);
	describe_subnet_values(inventory->snapshot, port, model, &entry);
	describe_addresses(inventory->snapshot, device, port, &entry);
	describe_ethtool(inventory->snapshot, device, port, &port->interface, &entry);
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
