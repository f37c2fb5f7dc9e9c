/*
 * The kernel does not say how many threads use a table of descriptors. Nor can the filter see a
 * table being shared: clone3() has its flags in memory, and trapping every call of it would slow
 * and interrupt programs that have nothing to do with us. So the other users are searched for.
 *
 * Two facts keep the search short. A thread can come to share a table only as it is made, by a
 * thread that has the table. And exec gives a process a table of its own. So once a client has been
 * alone, only the threads that were made since need a look, and usually there are none.
 */
#include "transport/trap/sharing.h"

#include <linux/kcmp.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "base/process.h"
#include "base/textfile.h"
#include "base/time.h"
#include "transport/trap/thread_ids.h"

#define PROC_PATH_SIZE 48

/* No machine gives ids out faster than this, since each takes locks that all processors share. */
#define ID_INTERVAL_LEAST_NS NS_PER_US

/* With more new ids than this, it is quicker to look at the threads that exist. */
#define NEW_IDS_MAX 8192

/* How often to go on to the ids that were given out during a search, before it is given up. */
#define ROUNDS_MAX 64

/* A search returns the id of a thread that may share the table, or one of these. */
#define NOBODY 0
#define UNKNOWN (-1)

struct client {
	pid_t tid;
	struct process_origin origin;
};

static uint64_t boot_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return timespec_to_ns(now);
}

/* Whether the process's history allows that any of its threads has the client's table. */
static bool may_be_related(const struct client *client, pid_t process)
{
	struct process_origin origin;
	struct process_traits traits;

	if (client->origin.has_executed && process_get_origin(process, &origin) == 0 &&
	    (origin.has_executed || origin.started < client->origin.started))
		return false;
	return process_get_traits(process, &traits) < 0 || traits.has_filter;
}

/* For where kcmp() is refused. A shared table may grow meanwhile, so ours is measured twice. */
static bool looks_alike(const struct client *client, pid_t other)
{
	struct process_traits before, theirs, after;

	if (process_get_traits(client->tid, &before) < 0 ||
	    process_get_traits(other, &theirs) < 0 || process_get_traits(client->tid, &after) < 0)
		return thread_ids_in_use(other);
	if (theirs.table_size < before.table_size || theirs.table_size > after.table_size)
		return false;
	return may_be_related(client, theirs.process);
}

static bool may_share(const struct client *client, pid_t other)
{
	long order;

	if (other == client->tid || !thread_ids_in_use(other))
		return false;
	order = syscall(SYS_kcmp, client->tid, other, KCMP_FILES, 0, 0);
	if (order >= 0)
		return order == 0;
	return looks_alike(client, other);
}

static pid_t search_threads(const struct client *client, pid_t process)
{
	AUTO(closedir) DIR *threads = NULL;
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/task", process);
	threads = opendir(path);
	if (!threads)
		return thread_ids_in_use(process) ? UNKNOWN : NOBODY;
	for (pid_t id = process_next_id(threads); id != 0; id = process_next_id(threads))
		if (may_share(client, id))
			return id;
	return NOBODY;
}

static pid_t search_processes(const struct client *client)
{
	AUTO(closedir) DIR *processes = opendir("/proc");
	pid_t found = NOBODY;

	if (!processes)
		return UNKNOWN;
	for (pid_t id = process_next_id(processes); id != 0 && found == NOBODY;
	     id = process_next_id(processes))
		if (may_be_related(client, id))
			found = search_threads(client, id);
	return found;
}

/*
 * A thread that is being made has its id before it is listed, and its maker may be gone when the
 * search comes to that. The second pass finds such a thread.
 */
static pid_t search_machine(const struct client *client, struct sharing_record *record)
{
	pid_t found;

	record->threads_made = thread_ids_made();
	record->cleared_id = (pid_t)thread_ids_latest();
	found = search_processes(client);
	if (found == NOBODY)
		found = search_processes(client);
	return found;
}

/*
 * A maker is looked at before the thread that it makes. So if the maker has let go of the table by
 * then, the new thread is there to be found.
 */
static pid_t search_new_ids(const struct client *client, struct sharing_record *record)
{
	for (int round = 0; round < ROUNDS_MAX; round++) {
		const int64_t latest = thread_ids_latest();

		if (latest < 0 || latest < record->cleared_id ||
		    latest - record->cleared_id > NEW_IDS_MAX)
			return UNKNOWN;
		if (latest == record->cleared_id)
			return NOBODY;
		while (record->cleared_id < latest)
			if (may_share(client, ++record->cleared_id))
				return record->cleared_id;
	}
	return UNKNOWN;
}

/* A privileged client can choose the id of a child, which is then not among the new ones. */
static pid_t search_children(const struct client *client)
{
	AUTO(text_free) struct text children = { 0 };
	const char *rest;
	pid_t id;

	process_read_children(client->tid, &children);
	for (rest = text_string(&children); (id = process_take_id(&rest));)
		if (may_share(client, id))
			return id;
	return NOBODY;
}

/* Whether the ids cannot have gone full circle since the record was cleared. */
static bool is_recent(struct sharing *sharing, const struct sharing_record *record)
{
	int64_t made;

	if (sharing->id_limit <= 0)
		sharing->id_limit = thread_ids_limit();
	if (sharing->id_limit <= 0 || record->cleared_id <= 0)
		return false;
	if (record->cleared_at != 0 &&
	    boot_time() - record->cleared_at < sharing->id_limit * ID_INTERVAL_LEAST_NS)
		return true;
	if (record->threads_made < 0)
		return false;
	made = thread_ids_made();
	return made >= 0 && made - record->threads_made < sharing->id_limit / 2;
}

static pid_t search(struct sharing *sharing, const struct client *client,
		    struct sharing_record *record)
{
	pid_t found = UNKNOWN;

	if (is_recent(sharing, record))
		found = search_new_ids(client, record);
	if (found == NOBODY)
		return search_children(client);
	if (found != UNKNOWN)
		return found;
	found = search_machine(client, record);
	if (found != NOBODY)
		return found;
	return search_new_ids(client, record);
}

static struct sharing_record *find_record(struct sharing *sharing, const struct client *client)
{
	struct sharing_record *record = &sharing->records[client->tid % SHARING_RECORDS];

	if (record->tid == client->tid && record->started == client->origin.started)
		return record;
	*record = (struct sharing_record){
		.tid = client->tid,
		.started = client->origin.started,
		.cleared_id = sharing->first_client - 1,
		.threads_made = sharing->threads_made,
	};
	/* Whoever shares a table that exec has made is younger than the process. */
	if (client->origin.has_executed) {
		record->cleared_id = client->tid;
		record->cleared_at = client->origin.started;
	}
	return record;
}

void sharing_init(struct sharing *sharing, pid_t first_client)
{
	const int64_t ids_since = thread_ids_latest() - first_client;

	*sharing = (struct sharing){ .first_client = first_client, .threads_made = -1 };
	if (first_client > 0 && ids_since >= 0 && ids_since <= NEW_IDS_MAX)
		sharing->threads_made = thread_ids_made();
}

bool sharing_is_ruled_out(struct sharing *sharing, pid_t tid)
{
	const uint64_t now = boot_time();
	struct client client = { .tid = tid };
	struct sharing_record *record;
	pid_t found;

	if (process_get_origin(tid, &client.origin) < 0 || client.origin.thread_count != 1)
		return false;
	record = find_record(sharing, &client);
	if (record->suspect != NOBODY && may_share(&client, record->suspect))
		return false;

	found = search(sharing, &client, record);
	record->suspect = found == UNKNOWN ? NOBODY : found;
	if (found != NOBODY) {
		record->cleared_id = 0;
		return false;
	}
	record->cleared_at = now;
	return true;
}
