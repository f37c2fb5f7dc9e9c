/*
 * The settings of virtual functions, and how their links follow that of their physical function.
 * Observable behaviour follows Linux 6.12, mlx5's eswitch.c and esw/legacy.c.
 */
#include "model/sriov.h"

#include <linux/if_link.h>

#include "base/bits.h"
#include "model/adapter.h"
#include "model/address.h"
#include "model/link.h"

struct pci_function *sriov_vf(const struct pci_function *physical, uint32_t index)
{
	if (index >= physical->virtfn_count || !pci_is_present(physical->virtfns[index]))
		return NULL;
	return physical->virtfns[index];
}

/* The port whose link @port of a virtual function follows; NULL while that port is unplugged. */
static const struct hw_port *port_followed_by(const struct hw_port *port)
{
	const struct adapter *adapter = port->adapter;
	struct adapter *physical = adapter->function->physfn->adapters;

	if (!physical)
		return NULL;
	physical = adapter_whole(physical);
	if (physical->port_count == adapter->port_count)
		return &physical->ports[port - adapter->ports];
	return &physical->ports[physical->config->vfs.uplink];
}

static void put_state(const struct hw_port *port, const struct hw_port *followed,
		      struct rdmasim_port_attr *attr)
{
	switch (port->adapter->function->vf_settings.link_state) {
	case IFLA_VF_LINK_STATE_ENABLE:
		attr->state = RDMASIM_PORT_ACTIVE;
		attr->phys_state = RDMASIM_PHYS_LINK_UP;
		break;
	case IFLA_VF_LINK_STATE_DISABLE:
		attr->state = RDMASIM_PORT_DOWN;
		attr->phys_state = link_phys_state_of(port->config, attr->state);
		break;
	default:
		attr->state = followed->attr.state;
		attr->phys_state = followed->attr.phys_state;
	}
}

/* Takes over only what has changed, so that the port keeps the values that are its own. */
static void follow(struct hw_port *port, const struct hw_port *followed,
		   const struct rdmasim_port_attr *before)
{
	const struct rdmasim_port_attr *now = &followed->attr;
	struct rdmasim_port_attr attr = port->attr;

	if (now->state != before->state || now->phys_state != before->phys_state)
		put_state(port, followed, &attr);
	if (now->width != before->width || now->speed != before->speed) {
		attr.width = now->width;
		attr.speed = now->speed;
	}
	if (attr.lid == before->lid)
		attr.lid = now->lid;
	if (attr.sm_lid == before->sm_lid)
		attr.sm_lid = now->sm_lid;
	hw_port_set_attr(port, &attr);
}

static bool is_of_vf(const struct adapter *adapter)
{
	return adapter->function && adapter->function->physfn && !adapter->parent;
}

void sriov_take_link(struct adapter *adapter)
{
	if (!is_of_vf(adapter))
		return;
	each_port(port, adapter) {
		const struct hw_port *followed = port_followed_by(port);

		if (followed)
			follow(port, followed, &followed->config->attr);
	}
}

static void follow_in_vfs(const struct pci_function *physical, const struct hw_port *changed,
			  const struct rdmasim_port_attr *before)
{
	for (uint32_t i = 0; i < physical->virtfn_count; i++)
		for (struct adapter *adapter = physical->virtfns[i]->adapters; adapter;
		     adapter = adapter->next_on_function)
			each_port(port, adapter)
				if (is_of_vf(adapter) && port_followed_by(port) == changed)
					follow(port, changed, before);
}

void sriov_follow_link(struct hw_port *port, const struct rdmasim_port_attr *before)
{
	const struct adapter *adapter = port->adapter;

	if (adapter->function && !adapter->legs)
		follow_in_vfs(adapter->function, port, before);
	each_leg(leg, adapter) follow_in_vfs(leg->function, port, before);
}

static void apply_link_state(struct adapter *adapter)
{
	each_port(port, adapter) {
		struct rdmasim_port_attr attr = port->attr;

		put_state(port, port_followed_by(port), &attr);
		hw_port_set_attr(port, &attr);
	}
}

bool sriov_settings_are_valid(const struct vf_settings *settings)
{
	return !(settings->mac[0] & MAC_MULTICAST) && settings->vlan <= VF_VLAN_MAX &&
		settings->qos <= VF_QOS_MAX && settings->link_state <= IFLA_VF_LINK_STATE_DISABLE;
}

int sriov_configure(struct world *world, struct pci_function *vf, const struct vf_settings *wanted)
{
	bool changes_link = wanted->link_state != vf->vf_settings.link_state;

	if (!sriov_settings_are_valid(wanted))
		return -EINVAL;
	vf->vf_settings = *wanted;
	for (struct adapter *adapter = vf->adapters; adapter; adapter = adapter->next_on_function)
		if (changes_link && is_of_vf(adapter))
			apply_link_state(adapter);
	world_emit(world, VALUES_CHANGED_OF(vf->adapters));
	return 0;
}

void sriov_configure_as_described(struct world *world)
{
	for (uint32_t i = 0; i < world->function_count; i++) {
		struct pci_function *function = &world->functions[i];

		if (function->described->vf_settings && pci_is_present(function))
			sriov_configure(world, function, function->described->vf_settings);
	}
}

const uint8_t *sriov_mac(const struct adapter *adapter)
{
	static const uint8_t none[MAC_SIZE];
	const uint8_t *mac;

	if (!is_of_vf(adapter) || adapter->ports[0].config->netdev.address_len != MAC_SIZE)
		return NULL;
	mac = adapter->function->vf_settings.mac;
	return memcmp(mac, none, MAC_SIZE) != 0 ? mac : NULL;
}

/* Puts @guid into the GIDs that are made from the same GUID as the first, or puts that back. */
static void put_guid_in_gids(struct hw_port *port, uint64_t guid)
{
	uint64_t old;

	if (!port->gids.len || !port->config->gid_count)
		return;
	old = bits_get(port->gids.items[0].gid.raw, 64, 64);
	if (!guid)
		guid = bits_get(port->config->gids[0].gid.raw, 64, 64);
	vec_each(slot, &port->gids)
		if (!gid_is_empty(&slot->gid) && bits_get(slot->gid.raw, 64, 64) == old)
			bits_put(slot->gid.raw, 64, 64, guid);
}

/* The node GUID that goes with a MAC address has the address's own first byte. */
static uint64_t node_guid_of_mac(const uint8_t *mac)
{
	return guid_from_mac(mac) ^ (uint64_t)LOCAL_OUI << 40;
}

void sriov_apply_identity(struct adapter *adapter)
{
	const uint8_t *mac = sriov_mac(adapter);
	struct hw_port *port = &adapter->ports[0];
	const struct vf_settings *settings;

	if (!is_of_vf(adapter))
		return;
	settings = &adapter->function->vf_settings;
	if (settings->node_guid)
		adapter->attr.node_guid = settings->node_guid;
	else
		adapter->attr.node_guid = mac ? node_guid_of_mac(mac) :
						adapter->config->attr.node_guid;
	if (protocol_is_infiniband(port->fixed.protocol))
		put_guid_in_gids(port, settings->port_guid);
	else if (protocol_is_roce(port->fixed.protocol))
		put_guid_in_gids(port, mac ? guid_from_mac(mac) : 0);
}
