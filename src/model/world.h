/* The world. */
#ifndef MODEL_WORLD_H
#define MODEL_WORLD_H

#include "base/error.h"
#include "base/vec.h"
#include "iface/wait.h"

struct rdmasim_device;
struct rdmasim_port;

enum change_kind {
	CHANGE_VALUES, /* what files show, but not which files there are */
	CHANGE_LAYOUT, /* which files there are, or their modes */
	CHANGE_REGISTER,
	CHANGE_UNREGISTER,
	CHANGE_RENAME,
	CHANGE_NETDEV_ATTACH,
};

struct change {
	enum change_kind kind;
	struct rdmasim_device *dev;
	struct rdmasim_port *port;
};

/* Whether files may have come, gone, or got another mode. */
static inline bool change_reshapes_tree(const struct change *change)
{
	return change->kind != CHANGE_VALUES;
}

struct observer {
	/* Runs in the middle of whatever made the change, so it must not change the host itself. */
	void (*changed)(struct observer *observer, const struct change *change);
};

struct world {
	VEC(struct observer *) observers;
	struct wait_queue waiting;
};

int world_observe(struct world *world, struct observer *observer); /* 0 or -ENOMEM */
void world_unobserve(struct world *world, struct observer *observer);

/* Announces a change: tells the observers, counts it in waiting.changes, and wakes the queue. */
void world_emit(struct world *world, const struct change *change);

/* Tells the host's user about trouble that has no caller to go to. */
PRINTF(2, 3) void world_warn(struct world *world, const char *format, ...);

/* Whether counters move by themselves: traffic flows, and the clock is the real one. */
bool world_counters_move(struct world *world);

#endif
