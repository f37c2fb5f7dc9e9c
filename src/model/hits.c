/* The records of faults, and their triggers. */
#include "model/hits.h"

void hit_log_release(struct hit_log *log)
{
	id_table_free(&log->records);
	vec_each(record, &log->lifted)
		free(*record);
	vec_free(&log->lifted);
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

static void add_hit(struct hit_log *log, struct hit_count *hits)
{
	hits->count++;
	hits->latest = ++log->moment;
}

static bool count_use(struct trigger *trigger)
{
	struct fault_record *record = trigger->record;
	bool is_hit = trigger_is_due(trigger);

	trigger->uses++;
	if (!is_hit)
		return false;
	add_hit(record->log, &record->hits);
	record->log->total++;
	if (trigger_is_spent(trigger))
		record->unspent--;
	return true;
}

/* The triggers that find no place of their own share the last, in the name of the first of them. */
static struct call_uses *uses_by_call(struct call *call, const struct trigger *trigger)
{
	struct call_uses *last = &call->attempts.uses[CALL_TRIGGERS_MAX - 1];
	struct call_uses *uses = call->attempts.uses;

	while (uses < last && uses->trigger && uses->trigger != trigger->serial)
		uses++;
	if (uses->trigger != trigger->serial && !uses->reached)
		*uses = (struct call_uses){ .trigger = trigger->serial };
	return uses;
}

bool trigger_use(struct trigger *trigger, struct call *call)
{
	struct call_uses *uses;
	uint32_t position;

	if (!call_is_recorded(call))
		return trigger_is_due(trigger);
	uses = uses_by_call(call, trigger);
	position = uses->reached++;
	if (position < uses->counted)
		return position >= uses->first_hit && position < uses->end_of_hits;

	uses->counted++;
	if (!count_use(trigger))
		return false;
	if (!uses->end_of_hits)
		uses->first_hit = position;
	uses->end_of_hits = position + 1;
	return true;
}

bool trigger_use_in_walk(struct trigger *trigger, uint64_t walk)
{
	if (trigger->walk != walk) {
		trigger->walk = walk;
		trigger->fired_in_walk = count_use(trigger);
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
		add_hit(log, &state->hits);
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
