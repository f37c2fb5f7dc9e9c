/* What /proc tells about another process. Everywhere here, @tid is one of its threads. */
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include <sys/types.h>

#include "base/base.h"
#include "base/text.h"

/* How often to call process_is_dying() for a thread that is kept waiting. */
#define PROCESS_SIGNAL_CHECK_NS (50 * NS_PER_MS)

/* The id of the thread's process in our pid namespace, or 0 if it cannot be found. */
pid_t process_id(pid_t tid);

/* The id that the process gets from getpid(), or 0 if it cannot be found. */
pid_t process_own_id(pid_t tid);

/*
 * Whether /proc counts processes as this process does. If it was mounted for another pid namespace,
 * /proc/TID is some other thread, and nothing else here may be used.
 */
bool process_ids_match_proc(void);

struct process_origin {
	uint64_t started; /* in nanoseconds of CLOCK_BOOTTIME, rounded down to a clock tick */
	bool has_executed; /* the thread has called exec since it was made */
	unsigned int thread_count; /* of its process */
};

struct process_traits {
	pid_t process;
	unsigned int table_size; /* the room in its table of descriptors, which only grows */
	bool has_filter; /* of seccomp */
};

/* Any user may ask these two about any thread. They return 0 or a negative errno. */
int process_get_origin(pid_t tid, struct process_origin *origin);
int process_get_traits(pid_t tid, struct process_traits *traits);

/* Gets the user and group with which the thread reaches files. Returns 0 or a negative errno. */
int process_get_user(pid_t tid, uid_t *uid, gid_t *gid);

/* Whether the thread is alive, and is traced by the calling thread. */
bool process_is_our_tracee(pid_t tid);

/* Whether a signal or a debugger has stopped the thread. */
bool process_is_stopped(pid_t tid);

/* The CPU on which the thread last ran, or -1. */
int process_cpu(pid_t tid);

/* Whether a pending signal will end the process. It is also true if /proc does not say. */
bool process_is_dying(pid_t tid);

/* Whether a signal is pending that would interrupt a sleep. It is true if /proc does not say. */
bool process_has_signal(pid_t tid);

/* Whether such a signal is pending that no other thread could take. */
bool process_must_take_signal(pid_t tid);

bool process_ignores_signal(pid_t tid, int number);

/* Returns the next id in a directory of /proc, or 0 at its end. @listing may be NULL. */
pid_t process_next_id(DIR *listing);

/* Returns our id for the thread that @tid knows as @id_there, or 0 if it cannot be found. */
pid_t process_translate_id(pid_t tid, pid_t id_there);

/* Whether the thread @reader is root's, or has the same user as the thread @tid. */
bool process_may_look_at(pid_t reader, pid_t tid);

/* Whether the thread has the users, groups and capabilities of this process. */
bool process_has_our_rights(pid_t tid);

/* Whether the thread is in the user namespace and the pid namespace of this process. */
bool process_counts_ids_as_we_do(pid_t tid);

/* Appends the ids of the thread's children, or nothing if /proc does not tell. */
void process_read_children(pid_t tid, struct text *ids);

/* Takes the next id off such a list. Returns 0 at its end. */
pid_t process_take_id(const char **ids);

#endif
