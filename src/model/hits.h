/*
 * Counting the uses and the hits of faults. A use is a request that a fault could change, and a hit
 * is a use that it has changed. Each action that sets a fault has one record, which sums its hits.
 * Each of the action's targets has a trigger, which counts the uses for `after=` and `times=`.
 */
#ifndef MODEL_HITS_H
#define MODEL_HITS_H

#include "base/id_table.h"
#include "base/map.h"
#include "base/vec.h"
#include "iface/call.h"
#include "model/config.h"

#define LIFTED_RECORDS_MAX 256

/* Which of its uses a fault changes. */
struct use_window {
	uint64_t after; /* this many uses pass first */
	uint64_t times; /* this many are hits then; 0 for all */
};

struct hit_count {
	uint64_t count;
	uint64_t latest; /* the moment of the latest hit, or 0 */
};

/* What has become of a host file's rule, on all the devices that share it. */
struct described_hits {
	struct hit_count hits;
	uint64_t lifted_at; /* the moment at which a device last lost it, or 0 */
};

struct fault_record {
	struct hit_log *log;
	uint32_t serial;
	uint32_t holders; /* its triggers, and the action while it runs */
	uint32_t unspent; /* how many of its triggers have not had all their hits */
	bool was_set; /* and not refused */
	struct use_window window;
	struct hit_count hits;
	uint64_t lifted_at; /* a moment, or 0 while the fault is in place */
	char action[];
};

struct trigger {
	struct fault_record *record;
	uint64_t serial;
	uint64_t uses;
	uint32_t holders;
	bool fired_in_walk;
	uint64_t walk; /* see trigger_use_in_walk() */
};

/* A call's uses of the triggers for which it has no room itself. */
struct overflow {
	uint64_t id;
	uint32_t retries; /* the call's, when it last came here */
	struct map by_trigger; /* each value is a struct call_uses */
};

/* A host has one. It starts as { 0 }. */
struct hit_log {
	struct id_table records; /* of the faults that are in place, oldest first */
	uint64_t total; /* the hits of all actions' faults, lifted ones included */
	uint64_t moment; /* counts the hits and the liftings, and so puts them in order */
	uint64_t mark; /* the moment at which the latest strict run began */
	uint32_t records_made;
	uint64_t triggers_made, walks, overflows_made;
	VEC(struct overflow) overflows; /* those of calls that have ended go when one is added */

	VEC(struct fault_record *) lifted; /* the latest that went with no hit since the mark */
	uint64_t forgotten_at; /* when the newest record that no longer fits there was lifted */
	struct map of_described; /* of struct described_hits, for the rules that have had any */
};

void hit_log_release(struct hit_log *log);

/* The caller holds the new record, and sets its @was_set on success. NULL if memory is short. */
struct fault_record *fault_record_new(struct hit_log *log, const char *action,
				      struct use_window window);
void fault_record_drop(struct fault_record *record);
DEFINE_AUTO(fault_record_drop, struct fault_record)

/* Whether the fault could have had a hit after the moment @since, and has had none. */
bool fault_record_is_missed(const struct fault_record *record, uint64_t since);

/* The caller holds the new trigger. NULL if memory is short. */
struct trigger *trigger_new(struct fault_record *record);
/* Both do nothing for NULL. */
struct trigger *trigger_hold(struct trigger *trigger);
void trigger_drop(struct trigger *trigger);
DEFINE_AUTO(trigger_drop, struct trigger)

/* Whether the next use would be a hit. */
bool trigger_is_due(const struct trigger *trigger);
/* Whether it has had all its hits. */
bool trigger_is_spent(const struct trigger *trigger);
/* Whether it has had a hit. */
bool trigger_has_fired(const struct trigger *trigger);

/*
 * Counts a use, and returns whether it is a hit. A call that is attempted again gets the answers of
 * its earlier attempts, and is not counted again. A call that is not recorded is never counted.
 */
bool trigger_use(struct trigger *trigger, struct call *call);

/*
 * Returns whether the call's next use would be a hit, and lowers *@count to a number of uses in a
 * row that would all get that answer. trigger_use_many() takes up to that many in one step.
 */
bool trigger_foresee(const struct trigger *trigger, struct call *call, uint32_t *count);
bool trigger_use_many(struct trigger *trigger, struct call *call, uint32_t count);

/* As trigger_use(), for a pass over a directory: one use, however many names it affects. */
bool trigger_use_in_walk(struct trigger *trigger, uint64_t walk);

/* These are for a rule of the host file. An adapter holds a copy, so it is known by its place. */
static inline uint64_t hits_key_of(const struct file_rule *rule)
{
	return (uint64_t)rule->written_at.line << 32 | rule->written_at.column;
}

/* Both do nothing for a model's rule, or if memory is short. */
void hits_add_described(struct hit_log *log, const struct file_rule *rule);
void hits_lift_described(struct hit_log *log, const struct file_rule *rule);
struct described_hits hits_of_described(const struct hit_log *log, const struct file_rule *rule);

/* Their counts start again. The moments stay, so a rule that was hit does not become missed. */
void hits_restart_described(struct hit_log *log);

#endif
