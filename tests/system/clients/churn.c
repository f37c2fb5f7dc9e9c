/*
 * churn threads|processes HELD ROUNDS: opens netlink sockets while another thread, or a process
 * that shares the descriptors, opens and closes files. HELD descriptors stay open throughout. Fails
 * if a file is replaced or a socket does not work. Prints how many sockets were made, and how many
 * descriptors were left over.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILES 64
#define SYS_GET (5 << 10 | 6)

static atomic_bool stop, replaced;

static int churn_files(void *unused)
{
	while (!stop) {
		int fds[FILES];

		for (int i = 0; i < FILES; i++)
			fds[i] = open("/dev/null", O_RDONLY);
		sched_yield();
		for (int i = 0; i < FILES; i++) {
			struct stat status;

			if (fds[i] < 0)
				continue;
			if (fstat(fds[i], &status) < 0 || !S_ISCHR(status.st_mode))
				replaced = 1;
			close(fds[i]);
		}
	}
	return 0;
}

static void *churn_in_thread(void *unused)
{
	churn_files(NULL);
	return NULL;
}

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

int main(int argc, char **argv)
{
	static _Alignas(16) char stack[1 << 18];
	int before, made = 0, by_threads;
	pthread_t thread = 0;

	if (argc != 4)
		errx(2, "usage: churn threads|processes HELD ROUNDS");
	by_threads = strcmp(argv[1], "threads") == 0;
	while (open("/dev/null", O_RDONLY) < strtol(argv[2], NULL, 10) - 1)
		;
	before = count_descriptors();
	if (by_threads)
		pthread_create(&thread, NULL, churn_in_thread, NULL);
	else
		clone(churn_files, stack + sizeof(stack), CLONE_VM | CLONE_FILES | SIGCHLD, NULL);

	for (long round = strtol(argv[3], NULL, 10); round > 0; round--) {
		int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);

		if (fd < 0 && errno == EMFILE)
			continue;
		ask(fd);
		close(fd);
		made++;
	}

	stop = 1;
	if (by_threads)
		pthread_join(thread, NULL);
	else
		wait(NULL);
	if (replaced)
		errx(1, "a file was replaced");
	printf("%d %d\n", made, count_descriptors() - before);
	return 0;
}
