/*
 * Making and ending open nodes.
 *
 * A copy of the client's end can get where no call is trapped, as by SCM_RIGHTS. It then works as
 * well as a socket can: it holds the value that the file had when it was opened, and what is
 * written to it reaches the file. A file that can be polled is a pipe instead, because the server
 * can both fill and drain a pipe without holding the client's end.
 *
 * Waking for each close() would cost more than a read. So an end that needs no other attention is
 * not in the loop, and the closed ones are collected now and then.
 */
#include "transport/paths/open_node.h"

#include <sys/resource.h>
#include <sys/socket.h>

#include "base/path.h"
#include "transport/trap/descriptors.h"

#define COLLECT_AT_LEAST 16
#define DESCRIPTORS_FOR_OTHER_WORK 64
#define PACKET_SIZE_MAX 4096

void open_node_release(struct open_node *open)
{
	if (--open->users > 0)
		return;
	wait_cancel(&open->poll_call);
	if (open->file)
		open->file->ops->close(open->file);
	arena_free(&open->names);
	vec_free(&open->entries);
	close_auto(&open->end.fd);
	free(open);
}
DEFINE_AUTO(open_node_release, struct open_node)

static void let_go(struct open_node *open)
{
	if (open->end.ready)
		loop_remove(open->paths->trap->loop, &open->end);
	trap_remove_file(&open->known_to_tracer);
	open_node_release(open);
}

static void take_close(struct open_node *open)
{
	map_remove(&open->paths->open_nodes, open->inode);
	let_go(open);
}

void open_nodes_free(struct paths *paths)
{
	map_each(slot, &paths->open_nodes)
		let_go(slot->value);
	map_free(&paths->open_nodes);
}

/* Each closed node holds a descriptor, so they may take only a part of those that are left. */
static size_t room_for_closed_nodes(size_t open_count)
{
	const size_t needed = open_count + DESCRIPTORS_FOR_OTHER_WORK;
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur <= needed)
		return 0;
	return MIN(MAX(COLLECT_AT_LEAST, open_count), (limit.rlim_cur - needed) / 4);
}

static void collect_closed_nodes(struct paths *paths)
{
	AUTO(free) struct pollfd *ends = calloc(paths->open_nodes.len + 1, sizeof(*ends));
	AUTO(free) uint64_t *inodes = calloc(paths->open_nodes.len + 1, sizeof(*inodes));
	size_t count = 0;

	if (!ends || !inodes)
		return;
	map_each(slot, &paths->open_nodes) {
		const struct open_node *open = slot->value;

		if (open->end.ready)
			continue;
		inodes[count] = open->inode;
		ends[count++].fd = open->end.fd;
	}
	poll(ends, count, 0);
	for (size_t i = 0; i < count; i++)
		if (ends[i].revents & POLLHUP)
			take_close(map_get(&paths->open_nodes, inodes[i]));
	paths->collect_at = paths->open_nodes.len + room_for_closed_nodes(paths->open_nodes.len);
}

static void take_untrapped_write(struct watch *end, short events)
{
	struct open_node *open = container_of(end, struct open_node, end);
	struct call call = { .who = open->paths->trap->who, .mode = CALL_NO_WAIT };
	char packet[PACKET_SIZE_MAX];
	const ssize_t len = recv(end->fd, packet, sizeof(packet), MSG_DONTWAIT);

	if (len > 0)
		open->file->ops->write(open->file, &call, 0, packet, len);
	else if (len == 0 && (events & POLLHUP))
		take_close(open);
}

static void take_hang_up(struct watch *end, short events)
{
	take_close(container_of(end, struct open_node, end));
}

/* Opens the pipe of which we have an end once more. */
static int reopen_pipe(int end, int access)
{
	return open(path_of_descriptor(end).text, access | O_NONBLOCK | O_CLOEXEC);
}

/* What is written to a pipe without being trapped would be lost, so a writer gets a socket. */
static bool needs_pipe(const struct open_node *open)
{
	return open_node_is_stream(open) && open_node_may(open, O_RDONLY);
}

void open_node_show_events(struct open_node *open)
{
	char byte = 0;

	if (!needs_pipe(open) || !open->file->ops->poll)
		return;
	if (open->file->ops->poll(open->file) & (POLLIN | POLLERR | POLLHUP)) {
		AUTO(close)
		int writer = open->shows_readable ? -1 : reopen_pipe(open->end.fd, O_WRONLY);

		if (writer >= 0 && write(writer, &byte, 1) == 1)
			open->shows_readable = true;
	} else if (open->shows_readable && (read(open->end.fd, &byte, 1) == 1 || errno == EAGAIN)) {
		open->shows_readable = false;
	}
}

/* The queue is woken whenever the file's events change. */
static void follow_events(struct call *call)
{
	struct open_node *open = container_of(call, struct open_node, poll_call);

	open_node_show_events(open);
	call->retry_at = NEVER;
	wait_park(open->paths->trap->queue, call, follow_events);
}

/* Each of the next two sets open->end, and returns the client's end or -1. */
static int make_pipe(struct open_node *open)
{
	int ends[2], client_end;

	if (pipe2(ends, O_NONBLOCK | O_CLOEXEC) < 0)
		return -1;
	open->end = (struct watch){ .fd = ends[0], .ready = take_hang_up };
	client_end = reopen_pipe(ends[1], O_RDWR);
	close(ends[1]);
	follow_events(&open->poll_call);
	return client_end;
}

static int make_sockets(struct open_node *open, const struct call *call)
{
	AUTO(text_free) struct text value = { 0 };
	const bool takes_writes = open->file && open_node_may(open, O_WRONLY);
	struct tree *tree = open->paths->tree;
	struct call peek = paths_peek(call);
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_CLOEXEC | (takes_writes ? SOCK_SEQPACKET : SOCK_STREAM), 0,
		       ends) < 0)
		return -1;
	open->end.fd = ends[0];
	if (takes_writes) {
		open->end.events = POLLIN;
		open->end.ready = take_untrapped_write;
	}
	if (open->file && open_node_may(open, O_RDONLY) &&
	    tree->ops->content(tree, &peek, open->node.id, &value) == 0)
		send(open->end.fd, value.data, value.len, MSG_DONTWAIT | MSG_NOSIGNAL);
	shutdown(open->end.fd, SHUT_WR);
	return ends[1];
}

/* Returns the client's end, or -ENFILE. */
static int make_ends(struct open_node *open, const struct call *call)
{
	const bool is_pipe = needs_pipe(open);
	AUTO(close) int client_end = is_pipe ? make_pipe(open) : make_sockets(open, call);
	struct stat status;

	if (fstat(client_end, &status) < 0)
		return -ENFILE;
	open->inode = is_pipe ? status.st_ino | DESCRIPTORS_PIPE_BIT : status.st_ino;
	if (is_pipe || (open->flags & O_NONBLOCK))
		fcntl(client_end, F_SETFL, open->flags & O_NONBLOCK);
	return take_fd(&client_end);
}

/* From here on the client's close() frees the node, whether or not it gets a descriptor. */
static int keep(struct open_node *open, const struct call *call)
{
	struct paths *paths = open->paths;
	int ret = map_put(&paths->open_nodes, open->inode, open);

	if (ret < 0)
		return ret;
	open->users++;
	ret = trap_add_file(call, open->inode, &open->known_to_tracer);
	if (ret == 0 && open->end.ready)
		ret = loop_add(paths->trap->loop, &open->end);
	if (ret < 0)
		take_close(open);
	return ret;
}

int open_node_give(struct paths *paths, struct call *call, const struct tree_node *node, int flags,
		   pid_t subject)
{
	AUTO(open_node_release) struct open_node *open = malloc(sizeof(*open));
	struct call opening = call_without_waiting(call);
	AUTO(close) int client_end = -1;
	int ret = 0;

	if (!open)
		return -ENOMEM;
	*open = (struct open_node){
		.paths = paths,
		.users = 1,
		.end.fd = -1,
		.node = *node,
		.flags = flags,
		.subject = subject,
	};
	if (subject) {
		opening.who.pid = subject;
		opening.who.netns = 0;
		tree_find_network(paths->tree, &opening.who);
	}
	if (paths->open_nodes.len >= paths->collect_at)
		collect_closed_nodes(paths);
	if (S_ISREG(node->mode) && !(flags & O_PATH))
		ret = paths->tree->ops->open(paths->tree, &opening, node->id, flags, &open->file);
	if (ret < 0)
		return ret;
	client_end = make_ends(open, &opening);
	if (client_end < 0) {
		collect_closed_nodes(paths);
		return client_end;
	}
	ret = keep(open, call);
	return ret < 0 ? ret : trap_give_file(call, client_end, flags & O_CLOEXEC);
}
