/* Nothing announces the end of a network namespace to an ordinary user, so a timer looks for it. */
#include "session/namespaces.h"

#include <sys/stat.h>

#include "core/host.h"
#include "model/netns.h"
#include "transport/trap/network.h"

/* The pause grows with the number of namespaces, so that looking takes a small share of the time.
 */
#define PAUSE_LEAST_NS (50 * NS_PER_MS)
#define PAUSE_FOR_EACH_NS (500 * NS_PER_US)

#define WATCHED_MAX (2 * NAMESPACES_MAX)

static void end(struct namespaces *namespaces, size_t index)
{
	const struct watched_namespace ended = namespaces->watched.items[index];

	vec_remove(&namespaces->watched, index);
	close(ended.witness);
	host_end_namespace(namespaces->host, ended.inode);
}

/* The kernel soon gives an ended namespace's inode number to a new one, so this looks first. */
static struct watched_namespace *find_living(struct namespaces *namespaces, uint64_t inode)
{
	struct watched_namespace *found = vec_find(&namespaces->watched, it->inode, inode);

	if (!found || !network_has_ended(found->witness))
		return found;
	end(namespaces, found - namespaces->watched.items);
	return NULL;
}

static void look_for_ends(struct timer *timer);

static void plan_look(struct namespaces *namespaces)
{
	const uint64_t pause = MAX(PAUSE_LEAST_NS, namespaces->watched.len * PAUSE_FOR_EACH_NS);

	timer_start(&namespaces->host->world.waiting, &namespaces->timer, real_time() + pause,
		    look_for_ends);
}

static void look_for_ends(struct timer *timer)
{
	struct namespaces *namespaces = container_of(timer, struct namespaces, timer);
	bool any_is_away = false;

	for (size_t after = namespaces->watched.len; after > 0; after--) {
		const struct watched_namespace *watched = &namespaces->watched.items[after - 1];

		if (network_has_ended(watched->witness))
			end(namespaces, after - 1);
		else if (!watched->is_home)
			any_is_away = true;
	}
	if (any_is_away)
		plan_look(namespaces);
}

uint64_t namespaces_of_thread(struct namespaces *namespaces, pid_t tid)
{
	uint64_t inode;

	if (!netns_any_is_separate(&namespaces->host->world))
		return 0;
	inode = network_of(tid);
	find_living(namespaces, inode);
	return inode;
}

static bool has_interface(void *data, uint64_t inode, const char *name)
{
	const struct namespaces *namespaces = data;
	const struct watched_namespace *found = vec_find(&namespaces->watched, it->inode, inode);

	return found && network_witness_has_interface(found->witness, name);
}

static int watch(struct namespaces *namespaces, int fd, uint64_t inode, bool is_home)
{
	struct watched_namespace watched = { .inode = inode, .is_home = is_home };

	if (namespaces->watched.len == WATCHED_MAX)
		return -ENOSPC;
	watched.witness = network_open_witness(fd);
	if (watched.witness < 0)
		return watched.witness;
	if (vec_insert(&namespaces->watched,
		       vec_lower_bound(&namespaces->watched, it->inode, inode), watched) < 0) {
		close(watched.witness);
		return -ENOMEM;
	}
	namespaces->host->world.namespace_has = has_interface;
	namespaces->host->world.namespaces = namespaces;
	if (!wait_is_parked(&namespaces->timer.call))
		plan_look(namespaces);
	return 0;
}

/* A caller who sees the host's devices is at home, in whatever namespace that is. */
static int note_home(struct namespaces *namespaces, const struct caller *who, uint64_t own)
{
	struct caller thread = *who;
	struct watched_namespace *known;
	AUTO(close) int fd = -1;

	thread.netns = network_of(who->pid);
	if (thread.netns == own || who->compat)
		return 0;
	known = find_living(namespaces, thread.netns);
	if (netns_of_caller(&namespaces->host->world, &thread) != NETNS_HOST)
		return 0;
	if (known) {
		known->is_home = true;
		return 0;
	}
	fd = network_open_of(who->pid);
	return fd < 0 ? fd : watch(namespaces, fd, thread.netns, true);
}

int namespaces_admit(struct namespaces *namespaces, const struct caller *who, int target,
		     uint64_t *netns)
{
	const uint64_t own = network_of(gettid());
	const struct watched_namespace *known;
	struct stat status;
	int ret = note_home(namespaces, who, own);

	if (ret < 0)
		return ret;
	if (fstat(target, &status) < 0)
		return last_error();
	known = find_living(namespaces, status.st_ino);
	if (status.st_ino == own || (known && known->is_home)) {
		*netns = NETNS_HOST;
		return 0;
	}
	*netns = status.st_ino;
	return known ? 0 : watch(namespaces, target, status.st_ino, false);
}

void namespaces_release(struct namespaces *namespaces)
{
	timer_stop(&namespaces->timer);
	while (namespaces->watched.len > 0)
		end(namespaces, namespaces->watched.len - 1);
	vec_free(&namespaces->watched);
	if (namespaces->host && namespaces->host->world.namespaces == namespaces)
		namespaces->host->world.namespace_has = NULL;
}
