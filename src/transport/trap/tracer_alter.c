/*
 * Running a tracee's system call with other arguments. The program's own are put back when the call
 * ends, since a program may count on a system call to leave those registers alone.
 */
#include "transport/trap/tracing.h"

void tracing_alter_call(struct traced *thread, const struct registers *original,
			const struct registers *altered)
{
	if (!thread->alteration.is_active)
		thread->alteration =
			(struct alteration){ .is_active = true, .original = *original };
	registers_set(thread->tid, altered);
}

/* With its signals held, the next call that the thread enters is sure to be this one. */
void tracing_replace_call(struct traced *thread, const struct registers *original, int64_t nr,
			  const uint64_t *args)
{
	struct registers planned = *original;

	thread->alteration = (struct alteration){
		.is_active = true,
		.original = *original,
		.mask_state = MASK_HELD_UNTIL_EXIT,
	};
	tracee_block_signals(thread->tid, &thread->alteration.signal_mask);
	registers_plan_call(&planned, nr);
	memcpy(planned.args, args, sizeof(planned.args));
	registers_set(thread->tid, &planned);
}

void tracing_begin_altered_call(struct traced *thread)
{
	struct alteration *alteration = &thread->alteration;

	if (!alteration->is_active || alteration->mask_state != MASK_HELD_UNTIL_ENTRY)
		return;
	tracee_set_signal_mask(thread->tid, alteration->signal_mask);
	alteration->mask_state = MASK_UNTOUCHED;
}

void tracing_end_altered_call(struct traced *thread)
{
	struct alteration *alteration = &thread->alteration;
	struct registers registers;

	if (!alteration->is_active || registers_get(thread->tid, &registers) < 0)
		return;
	alteration->is_active = false;
	if (alteration->mask_state != MASK_UNTOUCHED)
		tracee_set_signal_mask(thread->tid, alteration->signal_mask);
	registers.nr = alteration->original.nr;
	memcpy(registers.args, alteration->original.args, sizeof(registers.args));
	if (alteration->done > 0)
		registers.result = alteration->done + MAX(registers.result, 0);
	thread->was_woken = registers.result == RESTART_IF_SA_RESTART && alteration->can_sleep;
	if (registers.result == RESTART_IF_SA_RESTART && !alteration->can_sleep)
		registers.result = RESTART_ALWAYS;
	registers_set(thread->tid, &registers);
}

int tracing_peek(pid_t tid, uint64_t address, void *data, size_t len)
{
	for (size_t at = 0; at < len; at += sizeof(uint64_t)) {
		int ret =
			registers_request(tid, PTRACE_PEEKDATA, address + at, (uintptr_t)data + at);

		if (ret < 0)
			return ret;
	}
	return 0;
}

int tracing_poke(pid_t tid, uint64_t address, const void *data, size_t len)
{
	for (size_t at = 0; at < len; at += sizeof(uint64_t)) {
		uint64_t word = 0;
		int ret;

		memcpy(&word, (const char *)data + at, MIN(sizeof(word), len - at));
		ret = registers_request(tid, PTRACE_POKEDATA, address + at, word);
		if (ret < 0)
			return ret;
	}
	return 0;
}
