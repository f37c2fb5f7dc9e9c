/*
 * What the verbs share. A verb with targets is called twice for each: first for all of them with
 * @commit false, when it may refuse and must change nothing; then with @commit true, when it
 * must not fail, and so not allocate, unless it has an undo().
 */
#ifndef CONTROL_ACTION_H
#define CONTROL_ACTION_H

#include "control/control.h"
#include "core/device.h"
#include "hardware/adapter.h"

struct target {
	struct adapter *adapter;
	bool whole; /* the device, with no port named */
	uint32_t position; /* of the port */
};

struct action {
	struct control *control;
	struct rdmasim_host *host;
	const struct action_line *order;
	const struct verb *verb;
	const char *const *args; /* the words after the verb and its target */
	size_t count;
	const char *rest; /* args[verb->rest] and on, with a space between */
	struct text *out;
	struct rdmasim_error *err;

	struct target target;
	struct rdmasim_device *dev; /* NULL while unplugged */
	struct rdmasim_port *port; /* NULL for a whole device, or while unplugged */
	bool commit;
	struct file_rule *prepared; /* `file`: kept for this target between the two calls */
};

enum {
	ON_DEVICE = BIT(0),
	ON_PORT = BIT(1),
	WHEN_PLUGGED = BIT(2),
	WHEN_UNPLUGGED = BIT(3),
	NEWEST_FIRST = BIT(4),
	NOT_IN_SCENARIO = BIT(5),
};

struct verb {
	const char *name, *second; /* as in "qp create" */
	const char *usage;
	unsigned int flags;
	unsigned int least, most; /* words after the target */
	int (*act)(struct action *action);
	void (*undo)(struct action *action); /* optional: for when a later target fails to commit */
	enum rdmasim_resource_kind kind;
	unsigned int rest; /* where a value that may have several words starts */
};

/* KEY=VALUE words. A value may go on over the next words, as in `tx=100 Gb/s`. */
struct option {
	char key[32], value[96];
};

/* Reads the option at args[*at] and moves past it. Returns 1, or 0 at the end, or an errno. */
int next_option(struct action *action, size_t *at, struct option *option);

/* counters.c */
int verb_set(struct action *action);
int verb_add(struct action *action);

/* links.c */
int verb_link(struct action *action);
int verb_traffic(struct action *action);
int verb_replay(struct action *action);
int verb_unplug(struct action *action);
int verb_plug(struct action *action);
void undo_plug(struct action *action);

/* faults.c */
int verb_fail(struct action *action);
int verb_delay(struct action *action);
int verb_file(struct action *action);

/* resources.c */
int verb_create(struct action *action);
void undo_create(struct action *action);
int verb_destroy(struct action *action);
int verb_qp_add(struct action *action);

/* scenario.c */
int verb_advance(struct action *action);

/* report.c */
int verb_status(struct action *action);
int verb_accesses(struct action *action);

#endif
