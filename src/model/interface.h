/* The machine's own network interfaces, and what a software device needs to know of any interface.
 */
#ifndef MODEL_INTERFACE_H
#define MODEL_INTERFACE_H

#include "model/world.h"

#define INTERFACE_ADDRESSES_MAX 64

struct interface {
	struct netdev_config netdev;
	unsigned int type; /* ARPHRD_* */
	bool enabled, running, vlan;
	uint64_t mbps; /* 0 if it is not known */
	uint8_t addresses[INTERFACE_ADDRESSES_MAX][16]; /* its IP addresses, as GIDs */
	uint32_t address_count;
};

/*
 * Fills a zeroed @interface with the present state of the netdev @name of a plugged adapter, or
 * else of the machine's interface of that name. Returns whether there is either.
 */
bool interface_find(const struct world *world, const char *name, struct interface *interface);

#define USUAL_FIRST_IFINDEX 10001

/* The index of a host's first netdev. It is far above those of the machine's interfaces. */
uint32_t interface_first_simulated_index(void);

/* Whether the machine has an interface called @name in the namespace @netns (model/netns.h). */
bool interface_is_real(const struct world *world, uint64_t netns, const char *name);

/* Warns of each netdev that has the name of one of the machine's interfaces. */
void interface_warn_of_hidden(struct world *world);

/* Appends the names of the machine's own bonds, with spaces between them. */
void interface_put_real_bonds(struct text *out);

#endif
