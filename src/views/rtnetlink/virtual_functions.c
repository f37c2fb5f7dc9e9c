/*
 * The virtual functions, as the netdev of their physical function lists and configures them.
 * Observable behaviour follows Linux 6.12: net/core/rtnetlink.c, and the mlx5 and IPoIB drivers.
 */
#include <arpa/inet.h>
#include <linux/if_ether.h>

#include "model/pci.h"
#include "model/sriov.h"
#include "views/rtnetlink/request.h"

#define VF_ATTRIBUTES (IFLA_VF_BROADCAST + 1)
#define VF_INFO_ROOM 512 /* more than the attributes of one virtual function take */

#define PUT(reply, type, kind, ...) \
	reply_bytes(reply, type, &(const struct kind){ __VA_ARGS__ }, sizeof(struct kind))

/* A struct ifla_vf_guid, whose padding must not reach the client, and which may lie unaligned. */
struct guid_setting {
	uint32_t vf, padding;
	uint8_t guid[sizeof(uint64_t)];
};

static void put_guid(struct reply *reply, uint16_t type, uint32_t vf, uint64_t guid)
{
	struct guid_setting setting = { .vf = vf };

	memcpy(setting.guid, &guid, sizeof(guid));
	reply_bytes(reply, type, &setting, sizeof(setting));
}

/* IPoIB gives its own address for every virtual function. */
static void put_addresses(struct reply *reply, const struct netdev *netdev, uint32_t vf,
			  const struct vf_settings *settings)
{
	struct ifla_vf_mac mac = { .vf = vf };
	struct ifla_vf_broadcast broadcast = { 0 };

	if (netdev_is_ipoib(netdev))
		memcpy(mac.mac, netdev->config->address, netdev->config->address_len);
	else
		memcpy(mac.mac, settings->mac, sizeof(settings->mac));
	netdev_broadcast(netdev, broadcast.broadcast);
	reply_bytes(reply, IFLA_VF_MAC, &mac, sizeof(mac));
	reply_bytes(reply, IFLA_VF_BROADCAST, &broadcast, sizeof(broadcast));
}

static void put_vlan_list(struct reply *reply, uint32_t vf, const struct vf_settings *settings)
{
	const size_t list = reply_nest(reply, IFLA_VF_VLAN_LIST);
	struct ifla_vf_vlan_info info;

	memset(&info, 0, sizeof(info));
	info.vf = vf;
	info.vlan = settings->vlan;
	info.qos = settings->qos;
	info.vlan_proto = htons(ETH_P_8021Q);
	reply_bytes(reply, IFLA_VF_VLAN_INFO, &info, sizeof(info));
	reply_nest_end(reply, list);
}

static void put_function(struct reply *reply, const struct netdev *netdev, uint32_t vf,
			 const struct vf_settings *settings)
{
	const size_t info = reply_nest(reply, IFLA_VF_INFO);

	put_addresses(reply, netdev, vf, settings);
	PUT(reply, IFLA_VF_VLAN, ifla_vf_vlan, vf, settings->vlan, settings->qos);
	PUT(reply, IFLA_VF_RATE, ifla_vf_rate, vf, settings->min_tx_rate, settings->max_tx_rate);
	PUT(reply, IFLA_VF_TX_RATE, ifla_vf_tx_rate, vf, settings->max_tx_rate);
	PUT(reply, IFLA_VF_SPOOFCHK, ifla_vf_spoofchk, vf, settings->spoofchk);
	PUT(reply, IFLA_VF_LINK_STATE, ifla_vf_link_state, vf, settings->link_state);
	PUT(reply, IFLA_VF_RSS_QUERY_EN, ifla_vf_rss_query_en, vf, 0);
	PUT(reply, IFLA_VF_TRUST, ifla_vf_trust, vf, settings->trust);
	if (netdev_is_ipoib(netdev)) {
		put_guid(reply, IFLA_VF_IB_NODE_GUID, vf, settings->node_guid);
		put_guid(reply, IFLA_VF_IB_PORT_GUID, vf, settings->port_guid);
	}
	put_vlan_list(reply, vf, settings);
	reply_nest_end(reply, info);
}

/* The list ends where the 16 bits of an attribute's length do. */
void rtnl_put_virtual_functions(struct reply *reply, const struct netdev *netdev)
{
	const struct pci_function *physical = netdev_function(netdev);
	size_t list;

	reply_u32(reply, IFLA_NUM_VF, physical->vfs_present);
	if (physical->physfn)
		return;
	list = reply_nest(reply, IFLA_VFINFO_LIST);
	for (uint32_t vf = 0; vf < physical->virtfn_count && !reply->full; vf++) {
		const struct pci_function *function = sriov_vf(physical, vf);

		if (reply->message->nlmsg_len - list > UINT16_MAX - VF_INFO_ROOM)
			break;
		if (function)
			put_function(reply, netdev, vf, &function->vf_settings);
	}
	reply_nest_end(reply, list);
}

static int take_mac(struct vf_settings *settings, const struct nlattr *attr)
{
	const struct ifla_vf_mac *mac = nlattr_payload(attr);

	memcpy(settings->mac, mac->mac, sizeof(settings->mac));
	return 0;
}

static int take_vlan(struct vf_settings *settings, const struct nlattr *attr)
{
	const struct ifla_vf_vlan *vlan = nlattr_payload(attr);

	settings->vlan = vlan->vlan;
	settings->qos = vlan->qos;
	return 0;
}

static int take_vlan_info(struct vf_settings *settings, const struct nlattr *attr)
{
	const struct ifla_vf_vlan_info *info = nlattr_payload(attr);

	if (info->vlan_proto != htons(ETH_P_8021Q))
		return -EPROTONOSUPPORT;
	return take_vlan(settings, attr);
}

static int take_tx_rate(struct vf_settings *settings, const struct nlattr *attr)
{
	settings->max_tx_rate = ((const struct ifla_vf_tx_rate *)nlattr_payload(attr))->rate;
	return 0;
}

static int take_rate(struct vf_settings *settings, const struct nlattr *attr)
{
	const struct ifla_vf_rate *rate = nlattr_payload(attr);

	if (rate->max_tx_rate && rate->max_tx_rate < rate->min_tx_rate)
		return -EINVAL;
	settings->min_tx_rate = rate->min_tx_rate;
	settings->max_tx_rate = rate->max_tx_rate;
	return 0;
}

static int take_spoof_check(struct vf_settings *settings, const struct nlattr *attr)
{
	settings->spoofchk = ((const struct ifla_vf_spoofchk *)nlattr_payload(attr))->setting != 0;
	return 0;
}

static int take_link_state(struct vf_settings *settings, const struct nlattr *attr)
{
	settings->link_state =
		((const struct ifla_vf_link_state *)nlattr_payload(attr))->link_state;
	return 0;
}

static int take_trust(struct vf_settings *settings, const struct nlattr *attr)
{
	settings->trust = ((const struct ifla_vf_trust *)nlattr_payload(attr))->setting != 0;
	return 0;
}

static int take_guid(struct vf_settings *settings, const struct nlattr *attr)
{
	const struct guid_setting *setting = nlattr_payload(attr);
	const bool is_node = nlattr_type(attr) == IFLA_VF_IB_NODE_GUID;

	memcpy(is_node ? &settings->node_guid : &settings->port_guid, setting->guid,
	       sizeof(setting->guid));
	return 0;
}

/* Each payload begins with the number of the virtual function. The order is the kernel's. */
static const struct setting {
	uint16_t type, size;
	bool on_ethernet, on_ipoib;
	int (*take)(struct vf_settings *settings, const struct nlattr *attr);
} known_settings[] = {
	{ IFLA_VF_MAC, sizeof(struct ifla_vf_mac), true, false, take_mac },
	{ IFLA_VF_VLAN, sizeof(struct ifla_vf_vlan), true, false, take_vlan },
	{ IFLA_VF_VLAN_LIST, sizeof(struct ifla_vf_vlan_info), true, false, take_vlan_info },
	{ IFLA_VF_TX_RATE, sizeof(struct ifla_vf_tx_rate), true, false, take_tx_rate },
	{ IFLA_VF_RATE, sizeof(struct ifla_vf_rate), true, false, take_rate },
	{ IFLA_VF_SPOOFCHK, sizeof(struct ifla_vf_spoofchk), true, false, take_spoof_check },
	{ IFLA_VF_LINK_STATE, sizeof(struct ifla_vf_link_state), true, true, take_link_state },
	{ IFLA_VF_RSS_QUERY_EN, sizeof(struct ifla_vf_rss_query_en), false, false, NULL },
	{ IFLA_VF_TRUST, sizeof(struct ifla_vf_trust), true, false, take_trust },
	{ IFLA_VF_IB_NODE_GUID, sizeof(struct guid_setting), false, true, take_guid },
	{ IFLA_VF_IB_PORT_GUID, sizeof(struct guid_setting), false, true, take_guid },
};

static int apply(const struct netdev *netdev, const struct setting *setting,
		 const struct nlattr *attr)
{
	const struct pci_function *physical = netdev_function(netdev);
	const bool is_offered = netdev_is_ipoib(netdev) ? setting->on_ipoib : setting->on_ethernet;
	struct pci_function *function;
	struct vf_settings wanted;
	int ret;

	/* The list of VLANs has one entry, which stands for it here. */
	if (setting->type == IFLA_VF_VLAN_LIST) {
		if (!nlattr_ok(nlattr_payload(attr), (ptrdiff_t)nlattr_payload_len(attr)))
			return -EINVAL;
		attr = nlattr_payload(attr);
	}
	if (nlattr_payload_len(attr) < setting->size)
		return -ERANGE;
	if (!is_offered || !physical || physical->physfn)
		return -EOPNOTSUPP;
	function = sriov_vf(physical, nlattr_u32(attr));
	if (!function)
		return -EINVAL;
	wanted = function->vf_settings;
	ret = setting->take(&wanted, attr);
	return ret < 0 ? ret : sriov_configure(netdev->world, function, &wanted);
}

static int set_function(const struct netdev *netdev, const struct nlattr *info)
{
	const struct nlattr *attrs[VF_ATTRIBUTES] = { 0 };
	int ret = 0;

	if (nlattr_type(info) != IFLA_VF_INFO || nlattr_payload_len(info) < NLA_HDRLEN)
		return -EINVAL;
	nlattr_each_nested(attr, info)
		if (nlattr_type(attr) < VF_ATTRIBUTES)
			attrs[nlattr_type(attr)] = attr;
	for (size_t i = 0; i < ARRAY_SIZE(known_settings) && ret == 0; i++)
		if (attrs[known_settings[i].type])
			ret = apply(netdev, &known_settings[i], attrs[known_settings[i].type]);
	return ret;
}

int rtnl_set_virtual_functions(const struct netdev *netdev, const struct nlattr *list)
{
	nlattr_each_nested(info, list) {
		int ret = set_function(netdev, info);

		if (ret < 0)
			return ret;
	}
	return 0;
}
