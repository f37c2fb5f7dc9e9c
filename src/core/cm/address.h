/* The socket addresses of the connection manager: IPv4, IPv6 and AF_IB. */
#ifndef CORE_CM_ADDRESS_H
#define CORE_CM_ADDRESS_H

#include <infiniband/verbs.h>
#include <netinet/in.h>

#include "model/netdev_config.h"

#define CM_AF_IB 27
#define SERVICE_PORT_BITS 16 /* a service id is a port space, and then a port number */
#define SERVICE_SPACE_MASK (UINT64_MAX << SERVICE_PORT_BITS)

/* The kernel's struct sockaddr_ib. All but the family and the scope are in network order. */
struct ib_address {
	uint16_t family, pkey;
	uint32_t flow_info;
	union ibv_gid gid;
	uint64_t service, service_mask, scope;
};

union cm_address {
	struct ib_address ib; /* it is the largest, so { 0 } clears all */
	sa_family_t family;
	struct sockaddr_in ip4;
	struct sockaddr_in6 ip6;
};

/* Returns 0 for any other family. */
size_t cm_address_size(const union cm_address *address);

/* Copies the address from @len bytes. Returns false if it has another family, or does not fit. */
bool cm_address_read(union cm_address *address, const void *bytes, size_t len);

uint16_t cm_address_port(const union cm_address *address);
void cm_address_set_port(union cm_address *address, uint16_t port);

/* An IPv4 address is mapped into IPv6. */
union ibv_gid cm_address_gid(const union cm_address *address);

/* Sets the address within its family, and keeps the port. */
void cm_address_set_gid(union cm_address *address, const union ibv_gid *gid);

bool cm_address_is_zero(const union cm_address *address);
bool cm_address_is_loopback(const union cm_address *address);
bool cm_address_is_link_local(const union cm_address *address);
bool cm_address_is_multicast(const union cm_address *address);
void cm_address_set_loopback(union cm_address *address);

/* A zero or loopback address, which belongs to no one device. */
static inline bool cm_address_is_any(const union cm_address *address)
{
	return cm_address_is_zero(address) || cm_address_is_loopback(address);
}

/* Ports are not compared. */
bool cm_address_equals(const union cm_address *a, const union cm_address *b);

/* The same address in the form that netdevs have, with that length of prefix. */
struct ip_address cm_address_to_ip(const union cm_address *address, uint8_t prefix_len);

static inline bool cm_same_gid(const union ibv_gid *a, const void *b)
{
	return memcmp(a->raw, b, sizeof(a->raw)) == 0;
}

#endif
