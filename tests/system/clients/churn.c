/*
 * churn SHARER HELD ROUNDS: opens netlink sockets while a thread or a process that shares the
 * descriptors opens and closes files. The table of sharers is below. HELD descriptors stay open
 * throughout. Fails if a file is replaced or a socket does not work. Prints how many sockets were
 * made, and how many descriptors were left over.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/sched.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILES 64
#define SYS_GET (5 << 10 | 6)

/* All processes have this memory in common. */
static struct {
	atomic_bool started, stop, stopped, replaced;
	atomic_int latest_socket;
} * shared;

static void check_and_close(int fd)
{
	struct stat status;

	if (fd < 0)
		return;
	if (fstat(fd, &status) < 0 || !S_ISCHR(status.st_mode))
		shared->replaced = 1;
	close(fd);
}

/* Besides the lowest free numbers, this takes the number that the next socket is likely to get. */
static int churn_files(void *unused)
{
	shared->started = 1;
	while (!shared->stop) {
		int fds[FILES];

		for (int i = 0; i < FILES; i++)
			fds[i] = open("/dev/null", O_RDONLY);
		for (int i = 0; i < FILES; i++)
			check_and_close(fcntl(fds[0], F_DUPFD, shared->latest_socket));
		sched_yield();
		for (int i = 0; i < FILES; i++)
			check_and_close(fds[i]);
	}
	shared->stopped = 1;
	return 0;
}

static void *churn_in_thread(void *unused)
{
	churn_files(NULL);
	return NULL;
}

static void start_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, churn_in_thread, NULL);
}

static void start_by_clone(void)
{
	static _Alignas(16) char stack[1 << 18];

	clone(churn_files, stack + sizeof(stack), CLONE_VM | CLONE_FILES | SIGCHLD, NULL);
}

/* Is like fork(), but shares the descriptors. The child gets the id @wanted, unless that is 0. */
static pid_t share(uint64_t flags, pid_t wanted)
{
	struct clone_args args = { .flags = CLONE_FILES | flags };
	pid_t child;

	if (!(flags & CLONE_PARENT))
		args.exit_signal = SIGCHLD;
	if (wanted != 0) {
		args.set_tid = (uintptr_t)&wanted;
		args.set_tid_size = 1;
	}
	child = (pid_t)syscall(SYS_clone3, &args, sizeof(args));
	if (child < 0 && errno != EEXIST)
		err(2, "clone3");
	return child;
}

static void start_child(void)
{
	if (share(0, 0) == 0)
		_exit(churn_files(NULL));
}

static void start_sibling(void)
{
	if (share(CLONE_PARENT, 0) == 0)
		_exit(churn_files(NULL));
}

static void start_orphan(void)
{
	if (share(0, 0) == 0) {
		start_child();
		_exit(0);
	}
	wait(NULL);
}

/* The sharer is the second thread of a process whose first thread has another table. */
static void start_foreign_thread(void)
{
	if (share(CLONE_PARENT, 0) != 0)
		return;
	start_thread();
	unshare(CLONE_FILES);
	while (!shared->stopped)
		usleep(1000);
	_exit(0);
}

/* It is the new process that returns, and asks for the sockets. */
static void start_parent(void)
{
	int status;

	if (share(0, 0) == 0)
		return;
	churn_files(NULL);
	wait(&status);
	_exit(status != 0);
}

static void start_with_chosen_id(void)
{
	pid_t child = -1;

	for (pid_t wanted = 2; child < 0; wanted++)
		child = share(0, wanted);
	if (child == 0)
		_exit(churn_files(NULL));
}

static const struct sharer {
	const char *name;
	void (*start)(void);
} sharers[] = {
	{ "threads", start_thread },
	{ "processes", start_by_clone },
	{ "child", start_child },
	{ "sibling", start_sibling },
	{ "orphan", start_orphan },
	{ "foreign-thread", start_foreign_thread },
	{ "parent", start_parent },
	{ "chosen-id", start_with_chosen_id },
	{ 0 },
};

static void ask(int fd)
{
	struct nlmsghdr request = { sizeof(request), SYS_GET, NLM_F_REQUEST, 1, 0 }, reply;
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };

	if (sendto(fd, &request, sizeof(request), 0, (void *)&kernel, sizeof(kernel)) < 0 ||
	    recv(fd, &reply, sizeof(reply), 0) < 0 || reply.nlmsg_type != SYS_GET)
		err(1, "descriptor %d does not answer", fd);
}

static int count_descriptors(void)
{
	const int limit = getdtablesize() < 65536 ? getdtablesize() : 65536;
	int count = 0;

	for (int fd = 0; fd < limit; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			count++;
	return count;
}

/* Returns how many sockets were made. */
static int make_sockets(long rounds)
{
	int made = 0;

	for (; rounds > 0; rounds--) {
		int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);

		if (fd < 0 && errno == EMFILE)
			continue;
		shared->latest_socket = fd;
		ask(fd);
		close(fd);
		made++;
	}
	return made;
}

static void stop_sharer(void)
{
	shared->stop = 1;
}

int main(int argc, char **argv)
{
	const struct sharer *sharer = sharers;
	int before, made;

	while (argc == 4 && sharer->name && strcmp(sharer->name, argv[1]) != 0)
		sharer++;
	if (argc != 4 || !sharer->name)
		errx(2, "usage: churn SHARER HELD ROUNDS");
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	atexit(stop_sharer);
	while (open("/dev/null", O_RDONLY) < strtol(argv[2], NULL, 10) - 1)
		;
	before = count_descriptors();

	/* The server first sees this process while it has its descriptors to itself. */
	make_sockets(1);
	sharer->start();
	while (!shared->started)
		usleep(1000);
	made = make_sockets(strtol(argv[3], NULL, 10));

	stop_sharer();
	while (!shared->stopped)
		usleep(1000);
	if (shared->replaced)
		errx(1, "a file was replaced");
	printf("%d %d\n", made, count_descriptors() - before);
	return 0;
}
