/* The records of faults, and their triggers. */
#include "model/hits.h"

#include "model/world.h"

void hit_log_release(struct hit_log *log)
{
	id_table_free(&log->records);
	vec_each(record, &log->lifted)
		free(*record);
	vec_free(&log->lifted);
	vec_each(overflow, &log->overflows)
		map_free_with_values(&overflow->by_trigger);
	vec_free(&log->overflows);
	map_free_with_values(&log->of_described);
}

struct fault_record *fault_record_new(struct hit_log *log, const char *action,
				      struct use_window window)
{
	size_t size = strlen(action) + 1;
	AUTO(free) struct fault_record *record = malloc(sizeof(*record) + size);

	if (!record)
		return NULL;
	*record = (struct fault_record){ .log = log, .holders = 1, .window = window };
	memcpy(record->action, action, size);
	do
		record->serial = log->records_made++;
	while (id_table_get(&log->records, record->serial));
	if (id_table_add(&log->records, record->serial, record) < 0)
		return NULL;
	return TAKE(record);
}

static void forget(struct fault_record *record)
{
	record->log->forgotten_at = MAX(record->log->forgotten_at, record->lifted_at);
	free(record);
}

static void keep_as_lifted(struct fault_record *record)
{
	struct hit_log *log = record->log;

	record->lifted_at = ++log->moment;
	if (log->lifted.len == LIFTED_RECORDS_MAX) {
		forget(log->lifted.items[0]);
		vec_remove(&log->lifted, 0);
	}
	if (vec_push(&log->lifted, record) < 0)
		forget(record);
}

void fault_record_drop(struct fault_record *record)
{
	struct hit_log *log = record->log;

	if (--record->holders > 0)
		return;
	id_table_remove(&log->records, record->serial, record);
	if (record->was_set && fault_record_is_missed(record, log->mark))
		keep_as_lifted(record);
	else
		free(record);
}

bool fault_record_is_missed(const struct fault_record *record, uint64_t since)
{
	if (record->lifted_at && record->lifted_at <= since)
		return false;
	return record->unspent > 0 && record->hits.latest <= since;
}

struct trigger *trigger_new(struct fault_record *record)
{
	struct trigger *trigger = malloc(sizeof(*trigger));

	if (!trigger)
		return NULL;
	*trigger = (struct trigger){
		.record = record,
		.serial = ++record->log->triggers_made,
		.holders = 1,
	};
	record->holders++;
	record->unspent++;
	return trigger;
}

struct trigger *trigger_hold(struct trigger *trigger)
{
	if (trigger)
		trigger->holders++;
	return trigger;
}

void trigger_drop(struct trigger *trigger)
{
	if (!trigger || --trigger->holders > 0)
		return;
	/* The last trigger stays counted, to show whether the fault could fire when it was lifted.
	 */
	if (trigger->record->holders > 1 && !trigger_is_spent(trigger))
		trigger->record->unspent--;
	fault_record_drop(trigger->record);
	free(trigger);
}

bool trigger_has_fired(const struct trigger *trigger)
{
	return trigger->uses > trigger->record->window.after;
}

bool trigger_is_spent(const struct trigger *trigger)
{
	const struct use_window *window = &trigger->record->window;

	return window->times && trigger->uses >= add_saturating(window->after, window->times);
}

bool trigger_is_due(const struct trigger *trigger)
{
	return trigger->uses >= trigger->record->window.after && !trigger_is_spent(trigger);
}

static void add_hits(struct hit_log *log, struct hit_count *hits, uint32_t count)
{
	log->moment += count;
	hits->count += count;
	hits->latest = log->moment;
}

/* All of the @count uses must be hits, or none. */
static bool count_uses(struct trigger *trigger, uint32_t count)
{
	struct fault_record *record = trigger->record;
	bool are_hits = trigger_is_due(trigger);

	trigger->uses += count;
	if (!are_hits)
		return false;
	add_hits(record->log, &record->hits, count);
	record->log->total += count;
	if (trigger_is_spent(trigger))
		record->unspent--;
	return true;
}

static bool is_of_parked_call(const struct hit_log *log, const struct overflow *overflow)
{
	const struct world *world = container_of(log, struct world, hits);

	for (const struct call *call = world->waiting.first; call; call = call->next)
		if (call->attempts.overflow == overflow->id)
			return true;
	return false;
}

/* Returns NULL if memory is short. */
static struct overflow *find_or_add_overflow(struct hit_log *log, struct call *call)
{
	vec_each(overflow, &log->overflows)
		if (overflow->id == call->attempts.overflow)
			return overflow;
	for (size_t i = log->overflows.len; i-- > 0;) {
		if (is_of_parked_call(log, &log->overflows.items[i]))
			continue;
		map_free_with_values(&log->overflows.items[i].by_trigger);
		vec_remove(&log->overflows, i);
	}
	call->attempts.overflow = ++log->overflows_made;
	if (vec_push(&log->overflows, (struct overflow){ .id = call->attempts.overflow }) < 0)
		return NULL;
	return &log->overflows.items[log->overflows.len - 1];
}

static struct call_uses *uses_in_overflow(struct call *call, const struct trigger *trigger)
{
	struct overflow *overflow = find_or_add_overflow(trigger->record->log, call);
	struct call_uses *uses;

	if (!overflow)
		return NULL;
	if (overflow->retries != call->attempts.retries) {
		overflow->retries = call->attempts.retries;
		map_each(slot, &overflow->by_trigger) {
			uses = slot->value;
			uses->reached = 0;
		}
	}
	uses = map_get(&overflow->by_trigger, trigger->serial);
	if (uses)
		return uses;
	uses = calloc(1, sizeof(*uses));
	if (uses && map_put(&overflow->by_trigger, trigger->serial, uses) < 0)
		free(TAKE(uses));
	return uses;
}

/* Returns NULL if the call is never attempted again, or if memory is short. */
static struct call_uses *uses_by_call(struct call *call, const struct trigger *trigger)
{
	if (call->mode != CALL_MAY_WAIT)
		return NULL;
	for (size_t i = 0; i < CALL_TRIGGERS_MAX; i++) {
		struct call_uses *uses = &call->attempts.uses[i];

		if (!uses->trigger)
			uses->trigger = trigger->serial;
		if (uses->trigger == trigger->serial)
			return uses;
	}
	return uses_in_overflow(call, trigger);
}

/* Of the uses that an earlier attempt has counted, how many get the same answer as the next. */
static uint32_t repeats_alike(const struct call_uses *uses)
{
	if (uses->reached < uses->first_hit)
		return uses->first_hit - uses->reached;
	if (uses->reached < uses->end_of_hits)
		return uses->end_of_hits - uses->reached;
	return uses->counted - uses->reached;
}

static bool repeats_a_hit(const struct call_uses *uses)
{
	return uses->reached >= uses->first_hit && uses->reached < uses->end_of_hits;
}

/* How many new uses get the same answer as the next. */
static uint64_t new_uses_alike(const struct trigger *trigger)
{
	const struct use_window *window = &trigger->record->window;

	if (trigger->uses < window->after)
		return window->after - trigger->uses;
	if (window->times && !trigger_is_spent(trigger))
		return add_saturating(window->after, window->times) - trigger->uses;
	return UINT64_MAX;
}

bool trigger_foresee(const struct trigger *trigger, struct call *call, uint32_t *count)
{
	const struct call_uses *uses = uses_by_call(call, trigger);

	if (uses && uses->reached < uses->counted) {
		*count = MIN(*count, repeats_alike(uses));
		return repeats_a_hit(uses);
	}
	if (call_is_recorded(call))
		*count = MIN(*count, new_uses_alike(trigger));
	return trigger_is_due(trigger);
}

bool trigger_use_many(struct trigger *trigger, struct call *call, uint32_t count)
{
	struct call_uses *uses;
	bool are_hits;

	if (!call_is_recorded(call))
		return trigger_is_due(trigger);
	uses = uses_by_call(call, trigger);
	if (!uses)
		return count_uses(trigger, count);
	if (uses->reached < uses->counted) {
		are_hits = repeats_a_hit(uses);
		uses->reached += count;
		return are_hits;
	}

	are_hits = count_uses(trigger, count);
	if (are_hits && !uses->end_of_hits)
		uses->first_hit = uses->reached;
	uses->reached += count;
	uses->counted += count;
	if (are_hits)
		uses->end_of_hits = uses->reached;
	return are_hits;
}

bool trigger_use(struct trigger *trigger, struct call *call)
{
	return trigger_use_many(trigger, call, 1);
}

bool trigger_use_in_walk(struct trigger *trigger, uint64_t walk)
{
	if (trigger->walk != walk) {
		trigger->walk = walk;
		trigger->fired_in_walk = count_uses(trigger, 1);
	}
	return trigger->fired_in_walk;
}

static struct described_hits *find_or_add_described(struct hit_log *log,
						    const struct file_rule *rule)
{
	struct described_hits *state;

	if (!rule->written_at.file)
		return NULL;
	state = map_get(&log->of_described, hits_key_of(rule));
	if (state)
		return state;
	state = calloc(1, sizeof(*state));
	if (state && map_put(&log->of_described, hits_key_of(rule), state) < 0)
		free(TAKE(state));
	return state;
}

void hits_add_described(struct hit_log *log, const struct file_rule *rule)
{
	struct described_hits *state = find_or_add_described(log, rule);

	if (state)
		add_hits(log, &state->hits, 1);
}

void hits_lift_described(struct hit_log *log, const struct file_rule *rule)
{
	struct described_hits *state = find_or_add_described(log, rule);

	if (state)
		state->lifted_at = ++log->moment;
}

struct described_hits hits_of_described(const struct hit_log *log, const struct file_rule *rule)
{
	const struct described_hits *state = map_get(&log->of_described, hits_key_of(rule));

	return state ? *state : (struct described_hits){ 0 };
}

void hits_restart_described(struct hit_log *log)
{
	map_each(slot, &log->of_described) {
		struct described_hits *state = slot->value;

		state->hits.count = 0;
	}
}
