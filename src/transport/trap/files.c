/* The parts of trap/files.h that give no descriptor; give.c has the others. */
#include "transport/trap/files.h"

#include "transport/trap/tracer.h"
#include "transport/trap/unreadable.h"

int trap_add_file(const struct call *call, uint64_t inode, struct trap_file *file)
{
	const struct tracer *tracer = trap_call_of(call)->trap->tracer;

	if (!tracer)
		return 0;
	file->cell = board_find(tracer->board, inode, 0);
	if (!file->cell)
		return -ENFILE;
	*file->cell = inode;
	return 0;
}

/*
 * A synchronous wake-up moves the caller to the server's CPU. Two clients that poll can then end up
 * on one CPU, where each waits a whole time slice for the other.
 */
void trap_expect_polling(const struct call *call, struct trap_file *file)
{
	file->polling_under = trap_call_of(call)->trap;
	if (file->polling_under->polled_files++ == 0)
		trap_wake_synchronously(file->polling_under, false);
}

void trap_remove_file(struct trap_file *file)
{
	struct trap *trap = TAKE(file->polling_under);

	if (trap && --trap->polled_files == 0)
		trap_wake_synchronously(trap, true);
	if (file->cell)
		*TAKE(file->cell) = 0;
}

int trap_read_link(struct call *call, int fd, char *target)
{
	struct trap *trap = trap_call_of(call)->trap;
	const int ret =
		descriptors_read_link(&trap->descriptors, call->who.pid, fd, target, PATH_MAX);

	if (ret == -EACCES)
		trap_note_unreadable(call);
	return ret;
}

void trap_note_unreadable(const struct call *call)
{
	unreadable_note(trap_call_of(call)->trap, call->who.pid);
}

bool trap_redirect(struct call *call, const struct trap_redirection *redirection)
{
	struct errand errand = { .kind = ERRAND_REDIRECT, .redirection = *redirection };

	return tracer_ask(trap_call_of(call), &errand, -1) != -EOPNOTSUPP;
}

bool trap_change_directory(struct call *call, int our_directory)
{
	struct errand errand = { .kind = ERRAND_CHANGE_DIRECTORY };

	return tracer_ask(trap_call_of(call), &errand, our_directory) != -EOPNOTSUPP;
}
