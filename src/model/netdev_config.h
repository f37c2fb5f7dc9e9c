/* The description of a netdev, and of its IP addresses. */
#ifndef MODEL_NETDEV_CONFIG_H
#define MODEL_NETDEV_CONFIG_H

#include "base/base.h"

#define NETDEV_NAME_SIZE 16
#define NETDEV_ALIAS_SIZE 256
#define NETDEV_ADDRESS_SIZE 20 /* the longest hardware address, which is IPoIB's */
#define NETDEV_IP_ADDRESSES_MAX 1024 /* on one netdev */
#define NETDEV_STATISTICS 24 /* the first members of the kernel's struct rtnl_link_stats64 */
#define IP_ADDRESS_SIZE 16
#define IPV4_SIZE 4

struct ip_address {
	uint8_t family; /* AF_INET or AF_INET6 */
	uint8_t prefix_len;
	uint8_t scope; /* RT_SCOPE_* */
	uint8_t local[IP_ADDRESS_SIZE]; /* an IPv4 address is in the first four bytes */
	uint8_t peer[IP_ADDRESS_SIZE]; /* zeros, unless the link is point to point */
	uint8_t broadcast[IPV4_SIZE]; /* zeros if there is none */
	uint32_t flags; /* IFA_F_* */
	char label[NETDEV_NAME_SIZE]; /* for IPv4; empty stands for the netdev's name */
};

struct netdev_config {
	char name[NETDEV_NAME_SIZE]; /* empty if the port has no netdev */
	uint8_t address[NETDEV_ADDRESS_SIZE];
	uint8_t address_len;
	bool borrowed; /* the netdev belongs to another port, or is a real one */
	bool up; /* as `ip link set up` makes it */
	bool is_bond;
	char master[NETDEV_NAME_SIZE]; /* for a leg of a bond, the name of the bond */
	uint32_t index, mtu, tx_queue_len; /* a tx_queue_len of 0 stands for the usual length */
	struct ip_address *ip_addresses;
	uint32_t ip_address_count;
	const char *alias; /* to start with, or NULL */
	const uint64_t *statistics; /* NETDEV_STATISTICS values to start at, or NULL */
};

#endif
