/* What is set for each virtual function. The netdev of its physical function tells any user. */
#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/rtnetlink.h>
#include <stdio.h>

#include "base/nlmsg.h"
#include "capture/inventory.h"
#include "model/sriov.h"

/* The attributes of one virtual function. Each begins with its number, and then has values. */
struct vf_attributes {
	const struct nlattr *of[IFLA_VF_BROADCAST + 1];
};

/* Leaves @value alone unless the attribute has @size bytes at @offset. */
static void take_bytes(const struct nlattr *attribute, size_t offset, void *value, size_t size)
{
	if (attribute && nlattr_payload_len(attribute) >= offset + size)
		memcpy(value, (const char *)nlattr_payload(attribute) + offset, size);
}

#define TAKE_MEMBER(attribute, kind, member, value) \
	take_bytes(attribute, offsetof(struct kind, member), &(value), sizeof(value))

/* A driver that lacks such a switch gives -1 for it. */
static bool is_on(const struct nlattr *attribute)
{
	uint32_t setting = 0;

	TAKE_MEMBER(attribute, ifla_vf_trust, setting, setting);
	return setting == 1;
}

static void decode(const struct vf_attributes *attributes, struct vf_settings *settings)
{
	const struct nlattr *const *of = attributes->of;

	TAKE_MEMBER(of[IFLA_VF_MAC], ifla_vf_mac, mac, settings->mac);
	TAKE_MEMBER(of[IFLA_VF_IB_NODE_GUID], ifla_vf_guid, guid, settings->node_guid);
	TAKE_MEMBER(of[IFLA_VF_IB_PORT_GUID], ifla_vf_guid, guid, settings->port_guid);
	TAKE_MEMBER(of[IFLA_VF_LINK_STATE], ifla_vf_link_state, link_state, settings->link_state);
	TAKE_MEMBER(of[IFLA_VF_VLAN], ifla_vf_vlan, vlan, settings->vlan);
	TAKE_MEMBER(of[IFLA_VF_VLAN], ifla_vf_vlan, qos, settings->qos);
	TAKE_MEMBER(of[IFLA_VF_RATE], ifla_vf_rate, min_tx_rate, settings->min_tx_rate);
	TAKE_MEMBER(of[IFLA_VF_RATE], ifla_vf_rate, max_tx_rate, settings->max_tx_rate);
	settings->spoofchk = is_on(of[IFLA_VF_SPOOFCHK]);
	settings->trust = is_on(of[IFLA_VF_TRUST]);
}

static bool has_other_vlan_protocol(const struct nlattr *list)
{
	uint16_t protocol = htons(ETH_P_8021Q);

	if (!list)
		return false;
	nlattr_each_nested(info, list)
		TAKE_MEMBER(info, ifla_vf_vlan_info, vlan_proto, protocol);
	return protocol != htons(ETH_P_8021Q);
}

static bool can_be_kept(const struct inventory *inventory, const struct item *function,
			const struct vf_settings *settings)
{
	bool is_in_result = inventory_device_on(inventory, function) ||
		map_get(&inventory->known_functions, (uintptr_t)function);

	return is_in_result && sriov_settings_are_valid(settings) &&
		(!settings->max_tx_rate || settings->max_tx_rate >= settings->min_tx_rate);
}

static void take_vf(struct inventory *inventory, struct item *physical, struct item *netdev,
		    const struct nlattr *info)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct vf_settings *settings = snapshot_alloc(snapshot, sizeof(*settings));
	struct vf_attributes attributes = { 0 };
	char link[sizeof("virtfn4294967295")];
	uint32_t number = UINT32_MAX;
	uint64_t address_len = 0;
	struct item *function;

	nlattr_each_nested(attribute, info)
		if (nlattr_type(attribute) < ARRAY_SIZE(attributes.of))
			attributes.of[nlattr_type(attribute)] = attribute;
	TAKE_MEMBER(attributes.of[IFLA_VF_MAC], ifla_vf_mac, vf, number);
	snprintf(link, sizeof(link), "virtfn%u", number);
	function = item_at(snapshot, physical, link);
	if (!settings || !function || map_get(&inventory->vf_settings, (uintptr_t)function))
		return;
	/* IPoIB gives its own address for every virtual function. */
	item_number(snapshot, netdev, "addr_len", NETDEV_ADDRESS_SIZE, &address_len);
	if (address_len != ETH_ALEN)
		attributes.of[IFLA_VF_MAC] = NULL;
	decode(&attributes, settings);
	if (!can_be_kept(inventory, function, settings)) {
		snapshot_note(snapshot, "netdev %s: the settings of vf %u are left out",
			      netdev->name, number);
		return;
	}
	if (settings->vlan && has_other_vlan_protocol(attributes.of[IFLA_VF_VLAN_LIST]))
		snapshot_note(snapshot, "netdev %s: only in the replay is the VLAN of vf %u 802.1Q",
			      netdev->name, number);
	if (map_put(&inventory->vf_settings, (uintptr_t)function, settings) < 0)
		snapshot_no_memory(snapshot);
}

/* Returns the netdev's message, which lives in @reply; or NULL. */
static const struct nlmsghdr *ask_link(struct snapshot *snapshot, int index, struct text *reply)
{
	const struct {
		struct nlmsghdr header;
		struct ifinfomsg link;
		struct nlattr mask_header;
		uint32_t mask;
	} request = {
		.header = { sizeof(request), RTM_GETLINK, NLM_F_REQUEST | NLM_F_ACK },
		.link = { .ifi_index = index },
		.mask_header = { NLA_HDRLEN + sizeof(request.mask), IFLA_EXT_MASK },
		.mask = RTEXT_FILTER_VF | RTEXT_FILTER_SKIP_STATS,
	};
	const struct nlmsghdr *message;

	if (reader_ask_rtnetlink(&snapshot->reader, &request, sizeof(request), reply) < 0)
		return NULL;
	message = (const struct nlmsghdr *)reply->data;
	if (!nlmsg_ok(message, (int)reply->len) || message->nlmsg_type != RTM_NEWLINK ||
	    nlmsg_payload_len(message) < sizeof(struct ifinfomsg))
		return NULL;
	return message;
}

void inventory_ask_vfs(struct inventory *inventory, struct item *netdev)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct item *physical = item_at(snapshot, netdev, "device");
	AUTO(text_free) struct text reply = { 0 };
	const struct nlmsghdr *message;
	const struct ifinfomsg *header;
	const void *attributes;
	uint64_t index;

	if (!item_child(snapshot, physical, "virtfn0") ||
	    !item_number(snapshot, netdev, "ifindex", INT_MAX, &index))
		return;
	message = ask_link(snapshot, (int)index, &reply);
	if (!message) {
		snapshot_note(snapshot, "netdev %s: rtnetlink did not list its virtual functions",
			      netdev->name);
		return;
	}
	header = nlmsg_payload(message);
	attributes = header + 1;
	nlattr_each(list, attributes, nlmsg_payload_len(message) - sizeof(*header)) {
		if (nlattr_type(list) != IFLA_VFINFO_LIST)
			continue;
		nlattr_each_nested(info, list)
			take_vf(inventory, physical, netdev, info);
	}
}
