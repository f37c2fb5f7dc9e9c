/*
 * What the actions share. An action's function works in three stages, so that a refusal changes
 * nothing. First it parses its words. Then it checks every target, and makes room for what it will
 * need. Only then does it apply itself to each target. If it can still fail at that last stage, it
 * undoes its work.
 */
#ifndef CONTROL_ACTION_H
#define CONTROL_ACTION_H

#include "control/control.h"
#include "core/device.h"

/* A device or a port that an action is for. */
struct target {
	struct adapter *adapter;
	struct hw_port *port; /* NULL if the whole device is meant */
	struct netdev *netdev; /* the port's, if the target was given by its name; or NULL */
	bool by_address; /* it was given by the address of its PCI function */
};

/* An action that is being carried out. */
struct action {
	struct control *control;
	struct call *call;
	const struct action_line *line;
	const struct action_type *type;
	struct text *out;
	struct rdmasim_error *err;

	const char *target_text; /* as it was typed; NULL if the action takes no target */
	const char *const *args; /* the words after the action's name and its target */
	size_t arg_count;
	const char *rest; /* the args from type->rest on, joined by spaces */

	VEC(struct target) targets;
	bool has_wildcard; /* the target was given as a pattern */
	const struct target *blamed; /* the target whose name goes before an error, or NULL */
};

enum {
	ON_DEVICE = BIT(0),
	ON_PORT = BIT(1),
	WHEN_PLUGGED = BIT(2),
	WHEN_UNPLUGGED = BIT(3),
	NOT_IN_SCENARIO = BIT(4),
	MOVES_COUNTERS = BIT(5), /* it may change hardware counters at once */
	PRINTS_REPORT = BIT(6),
	OR_HOST = BIT(7), /* its target may be "-", the host itself; it then has no targets */
	WHEN_UNBOUND = BIT(8), /* plugged, but with no driver */
	WITHOUT_DEVICE = BIT(9), /* bound, but with no RDMA device */
	ON_NETDEV_VALUES = BIT(10), /* with WITHOUT_DEVICE: then only what is a netdev's */
};

/* A row of the table of actions. */
struct action_type {
	const char *name;
	const char *second; /* a second word of the name, as in "qp create"; or NULL */
	const char *usage;
	unsigned int flags; /* it takes a target if it has ON_DEVICE or ON_PORT */
	unsigned int least, most; /* how many args it takes */
	int (*run)(struct action *action);
	unsigned int rest; /* the arg at which a value that may have several words starts */
	enum rdmasim_resource_kind kind; /* for the actions on resources */
};

/* Declares @item as each target in turn. An error from within the loop is about that target. */
#define each_target(item, action)                                         \
	for (const struct target *item = action_blame((action), 0); item; \
	     item = action_blame((action), item - (action)->targets.items + 1))

/* Returns the target at @position, or NULL past the last, and makes later errors about it. */
static inline const struct target *action_blame(struct action *action, size_t position)
{
	action->blamed = position < action->targets.len ? &action->targets.items[position] : NULL;
	return action->blamed;
}

/* targets.c: fills action->targets with at least one target, or fails. */
int targets_find(struct action *action, const char *text);

/* The number of the target's port, or 0 for a whole device. */
static inline uint32_t target_port_number(const struct target *target)
{
	return target->port ? target->port->number : 0;
}

/* The core's port for a plugged target, or NULL for a whole device. */
static inline struct rdmasim_port *target_core_port(const struct target *target)
{
	return target->port ? device_port(target->adapter->dev, target->port->number) : NULL;
}

/* A KEY=VALUE among the args. The value may go on over the next words, as in `tx=100 Gb/s`. */
struct action_option {
	char key[32], value[96];
};

/* options.c: reads the option at args[*@at] and moves on. Returns 1, 0 at the end, or an errno. */
int action_next_option(struct action *action, size_t *at, struct action_option *option);

/* Whether a warning would be heard. An action gives only its first. */
static inline bool action_may_warn(const struct action *action)
{
	return action->line->warning && !action->line->warning->message[0];
}

/* actions.c: warns about the target that errors would be about. */
PRINTF(2, 3) void action_warn(const struct action *action, const char *format, ...);

/* actions.c: fills action->err and returns its errno. */
int action_usage_error(const struct action *action);
/* Refuses, or warns of, a fault that would have to make a static file "fail" or "wait". */
int action_check_static(const struct action *action, const char *what);

/* file_check.c: warns about the rules that a newly plugged adapter got while it was unplugged. */
void action_check_waiting_rules(const struct action *action, struct adapter *adapter);

/* The parts of `set`. The first three return whether args[0] is theirs. */
bool action_names_counter(const struct action *action); /* set_counters.c */
bool action_names_device_key(const struct action *action); /* set_device.c */
bool action_names_netdev_key(const struct action *action); /* netdev_keys.c */
int action_set_netdev_key(struct action *action); /* netdev_keys.c */
int action_get_netdev_key(struct action *action); /* netdev_keys.c */
int action_set_counter(struct action *action); /* set_counters.c */
int action_set_device_key(struct action *action); /* set_device.c */

int action_set(struct action *action); /* set.c */
int action_add(struct action *action); /* set_counters.c */
int action_stamp(struct action *action); /* stamp.c */
int action_link(struct action *action); /* links.c */
int action_traffic(struct action *action); /* links.c */
int action_replay(struct action *action); /* links.c */
int action_unplug(struct action *action); /* plug.c */
int action_plug(struct action *action); /* plug.c */
int action_unbind(struct action *action); /* plug.c */
int action_bind(struct action *action); /* plug.c */
int action_module_load(struct action *action); /* module.c */
int action_module_unload(struct action *action); /* module.c */
int action_log(struct action *action); /* log.c */
int action_fail(struct action *action); /* faults.c */
int action_delay(struct action *action); /* faults.c */
int action_file(struct action *action); /* files.c */
int action_destroy(struct action *action); /* resources.c */
int action_qp_add(struct action *action); /* resources.c */
int action_qp_error(struct action *action); /* resources.c */
int action_create(struct action *action); /* create.c */
int action_advance(struct action *action); /* scenario.c */
int action_get(struct action *action); /* get.c */
int action_status(struct action *action); /* status.c */
int action_accesses(struct action *action); /* accesses.c */

#endif
