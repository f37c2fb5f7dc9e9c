/* What the words of a `create` action say. */
#ifndef CONTROL_CREATE_H
#define CONTROL_CREATE_H

#include "control/action.h"

enum create_key {
	KEY_PID,
	KEY_COUNT,
	KEY_PD,
	KEY_CQ,
	KEY_SRQ,
	KEY_QP,
	KEY_QP_STATE,
	KEY_REMOTE,
	KEY_CQE,
	KEY_LENGTH,
	KEY_ODP,
	KEY_FAULTS,
	KEY_INVALIDATIONS,
	KEY_PREFETCH,
	KEY_SRQ_TYPE,
	KEY_CM_STATE,
	KEY_PS,
	KEY_SRC,
	KEY_DST,
	CREATE_KEYS
};

struct creation {
	struct resource res; /* all of it that does not depend on the target */
	bool for_exited_process;
	uint64_t values[CREATE_KEYS]; /* of the options, given or by default */
	bool given[CREATE_KEYS];
};

/* Fills a zeroed @creation from the action's args. */
int creation_parse(struct action *action, struct creation *creation);

#endif
