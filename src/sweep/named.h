/* Which of a host's devices and netdevs a tool's output names. */
#ifndef SWEEP_NAMED_H
#define SWEEP_NAMED_H

#include "core/host.h"
#include "model/adapter.h"
#include "sweep/outcome.h"

struct named_device {
	char name[DEVICE_NAME_SIZE];
	const struct adapter *adapter; /* an action may free it */
	bool is_netdev; /* of that adapter */
};

/* It starts as { 0 }. */
struct named_devices {
	bool learnt;
	VEC(struct named_device) list; /* those that every healthy output has named */
};

/* Takes one more healthy output into account. Returns 0 or -ENOMEM. */
int named_learn(struct named_devices *named, const struct world *world, const char *output);

bool named_in(const char *output, const char *name);

/* Whether the names are those of two devices at least. */
bool named_are_several(const struct named_devices *named);

/* Forgets the devices that suffer from a fault on @faulty. Call it before any action. */
void named_forget(struct named_devices *named, const struct adapter *faulty);

/*
 * Whether @output lacks one of the devices that @host still has. Returns 1 with @outcome set to
 * `lost-devices`, 0, or -ENOMEM.
 */
int named_are_lost(const struct named_devices *named, const struct rdmasim_host *host,
		   const char *output, struct outcome *outcome);

#endif
