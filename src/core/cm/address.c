/* Observable behaviour follows Linux 6.12, drivers/infiniband/core/cma.c. */
#include "core/cm/address.h"

#include <endian.h>

#include "model/netdev_addresses.h"

#define IPV4_IN_GID (IP_ADDRESS_SIZE - IPV4_SIZE)

static const union ibv_gid zero_gid, loopback_gid = { .raw[IP_ADDRESS_SIZE - 1] = 1 };

size_t cm_address_size(const union cm_address *address)
{
	switch (address->family) {
	case AF_INET:
		return sizeof(address->ip4);
	case AF_INET6:
		return sizeof(address->ip6);
	case CM_AF_IB:
		return sizeof(address->ib);
	default:
		return 0;
	}
}

bool cm_address_read(union cm_address *address, const void *bytes, size_t len)
{
	size_t size;

	*address = (union cm_address){ 0 };
	memcpy(&address->family, bytes, sizeof(address->family));
	size = cm_address_size(address);
	if (!size || size > len)
		return false;
	memcpy(address, bytes, size);
	return true;
}

uint16_t cm_address_port(const union cm_address *address)
{
	if (address->family == CM_AF_IB)
		return (uint16_t)be64toh(address->ib.service & address->ib.service_mask);
	return ntohs(address->ip4.sin_port); /* IPv6 has it in the same place */
}

void cm_address_set_port(union cm_address *address, uint16_t port)
{
	struct ib_address *ib = &address->ib;

	if (address->family != CM_AF_IB) {
		address->ip4.sin_port = htons(port);
		return;
	}
	ib->service = (ib->service & ib->service_mask) | htobe64(port);
	ib->service_mask = UINT64_MAX;
}

struct ip_address cm_address_to_ip(const union cm_address *address, uint8_t prefix_len)
{
	struct ip_address ip = { .family = address->family, .prefix_len = prefix_len };

	if (address->family == AF_INET)
		memcpy(ip.local, &address->ip4.sin_addr, IPV4_SIZE);
	else
		memcpy(ip.local, &address->ip6.sin6_addr, IP_ADDRESS_SIZE);
	return ip;
}

union ibv_gid cm_address_gid(const union cm_address *address)
{
	const struct ip_address ip = cm_address_to_ip(address, 0);
	union ibv_gid gid;

	if (address->family == CM_AF_IB)
		return address->ib.gid;
	ip_address_to_gid(&ip, gid.raw);
	return gid;
}

void cm_address_set_gid(union cm_address *address, const union ibv_gid *gid)
{
	if (address->family == AF_INET)
		memcpy(&address->ip4.sin_addr, gid->raw + IPV4_IN_GID, IPV4_SIZE);
	else if (address->family == AF_INET6)
		memcpy(&address->ip6.sin6_addr, gid->raw, IP_ADDRESS_SIZE);
	else
		address->ib.gid = *gid;
}

bool cm_address_is_zero(const union cm_address *address)
{
	if (address->family == AF_INET)
		return address->ip4.sin_addr.s_addr == htonl(INADDR_ANY);
	return cm_same_gid(&zero_gid, cm_address_gid(address).raw);
}

bool cm_address_is_loopback(const union cm_address *address)
{
	if (address->family == AF_INET)
		return ntohl(address->ip4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return cm_same_gid(&loopback_gid, cm_address_gid(address).raw);
}

bool cm_address_is_link_local(const union cm_address *address)
{
	return address->family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&address->ip6.sin6_addr);
}

bool cm_address_is_multicast(const union cm_address *address)
{
	if (address->family == AF_INET)
		return IN_MULTICAST(ntohl(address->ip4.sin_addr.s_addr));
	return address->family == AF_INET6 && IN6_IS_ADDR_MULTICAST(&address->ip6.sin6_addr);
}

void cm_address_set_loopback(union cm_address *address)
{
	if (address->family == AF_INET)
		address->ip4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	else
		cm_address_set_gid(address, &loopback_gid);
}

bool cm_address_equals(const union cm_address *a, const union cm_address *b)
{
	const union ibv_gid gid = cm_address_gid(a);

	if (a->family != b->family || !cm_same_gid(&gid, cm_address_gid(b).raw))
		return false;
	return !cm_address_is_link_local(a) || a->ip6.sin6_scope_id == b->ip6.sin6_scope_id;
}
