/* What a tool has touched of each device in a healthy run. */
#ifndef SWEEP_TOUCHES_H
#define SWEEP_TOUCHES_H

#include "base/arena.h"
#include "core/host.h"

#define NO_PORT UINT32_MAX

struct touch {
	const char *access; /* as `accesses` prints it: "list:ports/1/pkeys" */
	const char *what; /* without its kind and its port: "pkeys" */
	uint32_t port; /* its number, or NO_PORT */
	uint64_t count;
	bool is_read; /* of a file */
	bool is_of_node; /* such as the kernel log; every device has that touch */
	bool is_guess; /* the tool may have used it, in a way that leaves no record */
	bool is_covered; /* another device of the model gets the faults of this access */
	bool only_at_start; /* a daemon has not touched it since it started up */
};

struct touched_device {
	struct adapter *adapter;
	uint32_t position; /* among the world's adapters */
	uint64_t uses; /* as `unplug` counts them for after= */
	size_t own_count; /* of the touches that are not of the node */
	VEC(struct touch) list; /* in the order of `accesses` */
};

/* It starts as { 0 }. */
struct touches {
	struct arena arena;
	VEC(struct touched_device) devices; /* in the host's order */
	bool has_several_devices; /* with touches of their own */
	bool has_module; /* the tool has read something about modules */
	bool are_guesses; /* all of them */
};

/*
 * @all is what `accesses --all --json` gave at the end of the run. For a daemon, @at_start is what
 * it gave once the daemon had started up; else it is empty. Returns 0 or -ENOMEM.
 */
int touches_read(struct touches *touches, struct rdmasim_host *host, const char *all,
		 const char *at_start);

/*
 * Keeps the devices that get faults: one of each model, and one of each variant of that model, such
 * as RoCE beside InfiniBand. Returns 0 or -ENOMEM.
 */
int touches_choose_devices(struct touches *touches);

/*
 * Adds a touch "module:NAME" for each extra module of the host. A look at a module's directory
 * leaves no record, so with @may_guess they are added even if the tool has read nothing about
 * modules. Call it after touches_choose_devices(). Returns 0 or -ENOMEM.
 */
int touches_add_modules(struct touches *touches, struct rdmasim_host *host, bool may_guess);

void touches_free(struct touches *touches);

/* How often programs have used any of the host's devices. */
uint64_t touches_count_uses(const struct world *world);

/* The same for what belongs to the node as a whole: modules, the log, lists of netdevs. */
uint64_t touches_count_node_uses(const struct world *world);

/* The same for the files and the requests that give counters. */
uint64_t touches_count_counter_uses(const struct world *world);

/* Whether the tool has used any of those on the devices that get faults. */
bool touches_include_counters(const struct touches *touches);

#endif
