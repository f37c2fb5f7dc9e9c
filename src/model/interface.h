/* What a software device needs to know of a network interface: a simulated one, or a real one. */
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

/* Appends the names of the machine's own bonds, with spaces between them. */
void interface_put_real_bonds(struct text *out);

#endif
