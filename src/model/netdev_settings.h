/*
 * Changing the settings of a present netdev. Each function that can fail returns the kernel's errno
 * and has then changed nothing. None checks the caller's rights.
 */
#ifndef MODEL_NETDEV_SETTINGS_H
#define MODEL_NETDEV_SETTINGS_H

#include "model/netdev.h"

/*
 * Takes IFF_UP, and the flags that a program may switch, from @flags. An Ethernet netdev that is
 * down holds its port's link down; an IPoIB netdev does not. Going down drops the IPv6 addresses.
 */
void netdev_set_flags(struct netdev *netdev, unsigned int flags);

/* Not outside netdev_min_mtu() and netdev_max_mtu(), nor above what IPoIB or a leg can send. */
bool netdev_takes_mtu(const struct netdev *netdev, uint32_t mtu);
int netdev_set_mtu(struct netdev *netdev, uint32_t mtu);
void netdev_set_tx_queue_len(struct netdev *netdev, uint32_t len);

/* @name may hold %d. -EINVAL, -EEXIST or -ENOMEM. The machine's names are the caller's to check. */
int netdev_set_name(struct netdev *netdev, const char *name);

/* @address has config->address_len bytes. -EADDRNOTAVAIL; on IPoIB, -EBUSY or -EINVAL. */
int netdev_set_address(struct netdev *netdev, const uint8_t *address);

/* A @len of 0 removes the alias. -EINVAL or -ENOMEM. */
int netdev_set_alias(struct netdev *netdev, const char *alias, size_t len);

void netdev_set_user_multicast(struct netdev *netdev, bool on);

/* Makes netdev_statistic() give @value. */
void netdev_set_statistic(struct netdev *netdev, unsigned int which, uint64_t value);

/*
 * Moves the netdev to the namespace @netns, where it is down and has no addresses. If its name is
 * taken there, it takes @spare_name, which may be NULL or hold %d. -EEXIST, -ENOMEM, -ENOSPC, or
 * -EINVAL for a bond, a bond's leg or a bad name.
 */
int netdev_move(struct netdev *netdev, uint64_t netns, const char *spare_name);

#endif
