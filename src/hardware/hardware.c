/* A device's hardware from plug to unplug: its attributes, its tables and its links. */
#include "core/device.h"
#include "model/link.h"

int hardware_init(struct rdmasim_device *dev)
{
	dev->hardware.attr = dev->config->attr;
	dev->hardware.bank.config = &dev->config->counters;
	each_port(port, dev) {
		const struct port_config *config = port->config;
		struct port_hardware *hardware = &port->hardware;

		hardware->attr = config->attr;
		hardware->fixed = config->fixed;
		hardware->bank.config = &config->counters;
		hardware->flow.synced_at = NEVER;
		memcpy(hardware->pma, config->pma, sizeof(hardware->pma));
		if (vec_reserve(&hardware->gids, config->gid_count) < 0 ||
		    vec_reserve(&hardware->pkeys, config->pkey_count) < 0)
			return -ENOMEM;
		for (uint32_t i = 0; i < config->gid_count; i++)
			vec_push(&hardware->gids, config->gids[i]);
		for (uint32_t i = 0; i < config->pkey_count; i++)
			vec_push(&hardware->pkeys, config->pkeys[i]);
	}
	return 0;
}

void hardware_free(struct rdmasim_device *dev)
{
	each_port(port, dev) {
		vec_free(&port->hardware.gids);
		vec_free(&port->hardware.pkeys);
		vec_free(&port->hardware.moves);
		free(port->hardware.bank.values);
	}
	free(dev->hardware.bank.values);
}

struct rdmasim_device_attr *rdmasim_device_hardware(struct rdmasim_device *dev)
{
	return &dev->hardware.attr;
}

struct rdmasim_port_attr *rdmasim_port_hardware(struct rdmasim_port *port)
{
	return &port->hardware.attr;
}

struct rdmasim_port_immutable *rdmasim_port_fixed(struct rdmasim_port *port)
{
	return &port->hardware.fixed;
}

bool port_carries(const struct rdmasim_port *port, const struct rdmasim_device *upper)
{
	const struct netdev_config *own = port_netdev(port), *used = port_netdev(&upper->ports[0]);

	return upper->config->link_type && own && !own->borrowed && used && used->borrowed &&
		used->index == own->index;
}

static void set_link(struct rdmasim_port *port, const struct rdmasim_port_attr *attr)
{
	bool was_up = port->hardware.attr.state > RDMASIM_PORT_DOWN;
	bool up = attr->state > RDMASIM_PORT_DOWN;
	uint64_t events[EVENT_COUNT] = {
		[EVENT_LINK_DOWN] = was_up && !up,
		[EVENT_LINK_UP] = up && !was_up,
	};

	traffic_sync(port);
	port->hardware.attr = *attr;
	port->hardware.link_downs += events[EVENT_LINK_DOWN];
	port->hardware.link_ups += events[EVENT_LINK_UP];
	port_count_events(port, events);
	if (events[EVENT_LINK_UP] && port->dev->ops.link_came_up)
		port->dev->ops.link_came_up(port);
}

void port_set_attr(struct rdmasim_port *port, const struct rdmasim_port_attr *attr)
{
	bool link_changes = attr->state != port->hardware.attr.state;

	set_link(port, attr);
	if (!link_changes || !port_netdev(port))
		return;
	vec_each(upper, &port->dev->host->devices) {
		struct rdmasim_port_attr above;

		if (!port_carries(port, *upper))
			continue;
		above = (*upper)->ports[0].hardware.attr;
		above.state = link_is_active(attr) ? RDMASIM_PORT_ACTIVE : RDMASIM_PORT_DOWN;
		above.phys_state = link_is_active(attr) ? RDMASIM_PHYS_LINK_UP :
							  RDMASIM_PHYS_DISABLED;
		set_link(&(*upper)->ports[0], &above);
	}
}

int port_reserve_slots(struct rdmasim_port *port, uint32_t pkey_index)
{
	struct port_hardware *hardware = &port->hardware;
	size_t new_pkeys = MAX(pkey_index + 1, hardware->pkeys.len) - hardware->pkeys.len;

	if (vec_reserve(&hardware->gids, 1) < 0)
		return -ENOMEM;
	return vec_reserve(&hardware->pkeys, new_pkeys);
}

void port_set_gid(struct rdmasim_port *port, uint32_t index, const struct rdmasim_gid *gid)
{
	size_t at = vec_lower_bound(&port->hardware.gids, it->index, index);

	if (at < port->hardware.gids.len && port->hardware.gids.items[at].index == index)
		port->hardware.gids.items[at].gid = *gid;
	else
		vec_insert(&port->hardware.gids, at, (struct gid_slot){ index, *gid });
}

void port_set_pkey(struct rdmasim_port *port, uint32_t index, uint16_t pkey)
{
	while (port->hardware.pkeys.len <= index)
		port->hardware.pkeys.items[port->hardware.pkeys.len++] = 0;
	port->hardware.pkeys.items[index] = pkey;
}
