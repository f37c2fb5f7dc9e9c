/*
 * Files at unreserved numbers. A shell's redirection moves a file to descriptor 0 or 1, where the
 * filter traps nothing. While a thread has such a file, it is watched: it stops at each system
 * call, and a call on that file is marked (trap/rules.h), so that the filter traps it after all.
 * Threads with no such file pay nothing for this.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "base/process.h"
#include "transport/trap/client_user.h"
#include "transport/trap/reserved.h"
#include "transport/trap/rules.h"
#include "transport/trap/tracing.h"

bool tracing_is_our_file(struct tracing *tracing, pid_t tid, int fd)
{
	uint64_t inode;

	return descriptors_identify(&tracing->descriptors, tid, fd, &inode) == 0 && inode != 0 &&
		board_find(tracing->board, inode, inode);
}

static bool is_stray_file(struct tracing *tracing, pid_t tid, int fd)
{
	return fd >= 0 &&
		!reserved_contains(&tracing->options->reserved, RESERVED_MAIN_RANGES, fd) &&
		tracing_is_our_file(tracing, tid, fd);
}

static DIR *open_listing(pid_t tid, const char *name)
{
	AUTO(close) int fd = client_user_open(tid, name, O_RDONLY | O_DIRECTORY);
	DIR *listing = fdopendir(fd);

	if (listing)
		take_fd(&fd);
	return listing;
}

/* Returns the next number in /proc/TID/fd, or -1 at its end. */
static int next_number(DIR *listing)
{
	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		if (entry->d_name[0] != '.')
			return (int)strtol(entry->d_name, NULL, 10);
	return -1;
}

static bool has_stray_file(struct tracing *tracing, pid_t tid)
{
	AUTO(closedir) DIR *descriptors = open_listing(tid, "fd");

	for (int fd = next_number(descriptors); fd >= 0; fd = next_number(descriptors))
		if (is_stray_file(tracing, tid, fd))
			return true;
	return false;
}

/* Returns whether the thread was not watched before. */
static bool watch(struct tracing *tracing, pid_t tid)
{
	struct traced *thread = tracing_get_thread(tracing, tid);

	if (!thread || thread->is_watched)
		return false;
	thread->is_watched = true;
	tracing->has_watched = true;
	return true;
}

void tracing_watch_process(struct tracing *tracing, pid_t tid)
{
	AUTO(closedir) DIR *threads = open_listing(tid, "task");

	watch(tracing, tid);
	for (pid_t other = process_next_id(threads); other != 0; other = process_next_id(threads))
		if (other != tid && watch(tracing, other) && tracee_interrupt(other) < 0)
			tracing_forget(tracing, other);
}

void tracing_watch_if_needed(struct tracing *tracing, pid_t tid)
{
	if (tracing->has_watched && has_stray_file(tracing, tid))
		watch(tracing, tid);
}

void tracing_mark_call(struct tracing *tracing, struct traced *thread,
		       const struct registers *registers)
{
	struct registers marked = *registers;

	for (const struct trap_service_type *type = tracing->options->services; type->rules; type++)
		for (const struct trap_rule *rule = type->rules; rule->handle; rule++) {
			const struct trap_condition *descriptor;
			uint32_t fd;

			if (rule->nr != registers->nr)
				continue;
			descriptor = rules_descriptor_condition(rule);
			if (!descriptor || descriptor->test != TRAP_TEST_OWN_FILE)
				continue;
			fd = (uint32_t)registers->args[descriptor->arg];
			if (!is_stray_file(tracing, thread->tid, (int)fd))
				continue;
			marked.args[descriptor->arg] = (uint64_t)RULES_MARK << 32 | fd;
			tracing_alter_call(thread, registers, &marked);
			return;
		}
}

static bool can_close(int64_t nr)
{
#ifdef SYS_dup2
	if (nr == SYS_dup2)
		return true;
#endif
	return nr == SYS_close || nr == SYS_close_range || nr == SYS_dup3;
}

/* Whether any thread of the process is about to make a copy, which /proc cannot show yet. */
static bool copy_is_under_way(struct tracing *tracing, DIR *threads)
{
	for (pid_t id = process_next_id(threads); id != 0; id = process_next_id(threads)) {
		const struct traced *thread = map_get(&tracing->threads, id);

		if (thread && thread->is_copying)
			return true;
	}
	return false;
}

void tracing_review_watch(struct tracing *tracing, struct traced *thread, int64_t nr)
{
	AUTO(closedir) DIR *threads = NULL;

	if (!can_close(nr) || has_stray_file(tracing, thread->tid))
		return;
	threads = open_listing(thread->tid, "task");
	if (!threads || copy_is_under_way(tracing, threads))
		return;
	rewinddir(threads);
	for (pid_t id = process_next_id(threads); id != 0; id = process_next_id(threads)) {
		struct traced *other = map_get(&tracing->threads, id);

		if (other && other->is_watched)
			other->is_watched = other != thread && has_stray_file(tracing, id);
	}
}
