/*
 * The IP addresses of a netdev, and the GIDs that follow from them on the RoCE ports that have the
 * netdev. Observable behaviour follows Linux 6.12, drivers/infiniband/core/roce_gid_mgmt.c.
 */
#ifndef MODEL_NETDEV_ADDRESSES_H
#define MODEL_NETDEV_ADDRESSES_H

#include "base/error.h"
#include "model/netdev.h"

#define IPV6_LEAST_MTU 1280 /* a netdev with a smaller MTU has no IPv6 */

size_t ip_address_size(const struct ip_address *address);

/* Reads text such as 192.0.2.1/24, and fills in the rest as `ip address add` would. */
int ip_address_parse(const char *text, struct ip_address *address, struct rdmasim_error *err);

/* Fills @gid with the address, which for IPv4 is mapped into IPv6. */
void ip_address_to_gid(const struct ip_address *address, uint8_t gid[IP_ADDRESS_SIZE]);

/* Whether a netdev cannot have both; and whether both have one prefix. */
bool ip_address_clashes(const struct ip_address *a, const struct ip_address *b);
bool ip_address_shares_subnet(const struct ip_address *a, const struct ip_address *b);

/* The address that the kernel would not add @wanted beside, or NULL. */
struct ip_address *netdev_find_ip(const struct netdev *netdev, const struct ip_address *wanted);

/* Sets IFA_F_SECONDARY, and an IPv6 address's scope. -EEXIST, -ENOMEM, or -ENOBUFS at the limit. */
int netdev_add_ip(struct netdev *netdev, const struct ip_address *address);

/* @address is in netdev->ip_addresses. An IPv4 address takes its secondary ones along. */
void netdev_remove_ip(struct netdev *netdev, const struct ip_address *address);

/* @family may be AF_UNSPEC, for all. */
void netdev_remove_ips(struct netdev *netdev, int family);

/* For the netdev's own files: @port is to get the GIDs of its netdev's addresses. */
void netdev_give_gids(const struct netdev *netdev, struct hw_port *port);

/* The GIDs that were made from the hardware address @old, or that name @old, follow the netdev. */
void netdev_renew_default_gids(const struct netdev *netdev, const uint8_t *old);
void netdev_rename_in_gids(const struct netdev *netdev, const char *old);

#endif
