/*
 * probe: repeats one operation and prints the median time of it in nanoseconds.
 *
 *   probe read FILE     open, read to the end, close
 *   probe stat_get      STAT_GET for port 1 of device 0, and its reply
 *   probe getlink       RTM_GETLINK for lo, and its reply
 *   probe dump_links    a dump of all links, to its end
 *   probe files FILE    stat, open, read and close of an ordinary file
 *   probe open FILE     open and close of an ordinary file
 *   probe start PYTHON  PYTHON -c pass, from its start to its end
 *   probe sockets       a datagram there and back through a socket pair
 *   probe pipe          one byte through a pipe: the cheapest calls that the filter must look at
 *   probe copy          1 MiB from another process and back into it, with process_vm_readv and
 * _writev probe tcp           8 bytes to another process and back, over TCP on the loopback
 * interface
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/rtnetlink.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <rdma/rdma_netlink.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define BATCHES 101
#define BATCH 50 /* the quick operations are timed in batches */
#define COPY_BYTES (1 << 20)
#define PING_BYTES 8

static const char *path;
static int fds[2];
static pid_t peer;
static char source[COPY_BYTES], bounce[COPY_BYTES], target[COPY_BYTES];
static union {
	struct nlmsghdr header;
	char bytes[8192];
} buffer;

static void check(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
}

static void read_file(void)
{
	int fd = open(path, O_RDONLY);
	ssize_t got;

	check(fd, path);
	while ((got = read(fd, buffer.bytes, 4096)) > 0)
		;
	check(got, path);
	close(fd);
}

static void open_file(void)
{
	int fd = open(path, O_RDONLY);

	check(fd, path);
	close(fd);
}

static void use_file(void)
{
	check(stat(path, &(struct stat){ 0 }), path);
	read_file();
}

static void start_python(void)
{
	char *const argv[] = { (char *)path, "-c", "pass", NULL };
	int status;
	pid_t pid;

	if (posix_spawn(&pid, path, NULL, NULL, argv, environ) != 0 ||
	    waitpid(pid, &status, 0) < 0 || status != 0)
		errx(1, "%s has failed", path);
}

static void exchange(const struct nlmsghdr *request)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };

	check(sendto(fds[0], request, request->nlmsg_len, 0, (void *)&kernel, sizeof(kernel)),
	      "send");
	check(recvfrom(fds[0], &buffer, sizeof(buffer), 0, (void *)&kernel,
		       &(socklen_t){ sizeof(kernel) }),
	      "receive");
	if (buffer.header.nlmsg_type == NLMSG_ERROR)
		errx(1, "the request was refused");
}

static void stat_get(void)
{
	static const struct {
		struct nlmsghdr header;
		struct {
			struct nlattr header;
			uint32_t value;
		} attrs[2];
	} request = {
		{ sizeof(request), RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_STAT_GET),
		  NLM_F_REQUEST, 1, 0 },
		{ { { 8, RDMA_NLDEV_ATTR_DEV_INDEX }, 0 },
		  { { 8, RDMA_NLDEV_ATTR_PORT_INDEX }, 1 } },
	};

	exchange(&request.header);
}

static void get_link(void)
{
	static const struct {
		struct nlmsghdr header;
		struct ifinfomsg link;
	} request = { { sizeof(request), RTM_GETLINK, NLM_F_REQUEST, 1, 0 }, { .ifi_index = 1 } };

	exchange(&request.header);
}

static bool ends_dump(int len)
{
	for (const struct nlmsghdr *message = &buffer.header; NLMSG_OK(message, len);
	     message = NLMSG_NEXT(message, len)) {
		if (message->nlmsg_type == NLMSG_ERROR)
			errx(1, "the dump was refused");
		if (message->nlmsg_type == NLMSG_DONE)
			return true;
	}
	return false;
}

static void dump_links(void)
{
	static const struct {
		struct nlmsghdr header;
		struct ifinfomsg link;
	} request = { { sizeof(request), RTM_GETLINK, NLM_F_REQUEST | NLM_F_DUMP, 1, 0 }, { 0 } };
	int len;

	check(send(fds[0], &request, sizeof(request), 0), "send");
	do {
		len = (int)recv(fds[0], &buffer, sizeof(buffer), 0);
		check(len, "receive");
	} while (!ends_dump(len));
}

static void use_sockets(void)
{
	check(send(fds[1], &buffer, 64, 0), "send");
	check(recv(fds[0], &buffer, 64, 0), "receive");
}

static void use_pipe(void)
{
	check(write(fds[1], &buffer, 1), "write");
	check(read(fds[0], &buffer, 1), "read");
}

static void copy_through_us(void)
{
	const struct iovec ours = { bounce, COPY_BYTES };

	check(process_vm_readv(peer, &ours, 1, &(struct iovec){ source, COPY_BYTES }, 1, 0),
	      "read");
	check(process_vm_writev(peer, &ours, 1, &(struct iovec){ target, COPY_BYTES }, 1, 0),
	      "write");
}

static void ping(void)
{
	check(send(fds[0], &buffer, PING_BYTES, 0), "send");
	check(recv(fds[0], &buffer, PING_BYTES, MSG_WAITALL), "receive");
}

/* Forks a process that has pages of its own, and sends back what comes on fds[1] until we end. */
static int start_peer(void)
{
	peer = fork();
	if (peer != 0) {
		ping();
		return peer;
	}
	close(fds[0]);
	memset(source, 1, COPY_BYTES);
	memset(target, 1, COPY_BYTES);
	while (recv(fds[1], &buffer, PING_BYTES, MSG_WAITALL) == PING_BYTES)
		check(send(fds[1], &buffer, PING_BYTES, 0), "send");
	_exit(0);
}

static int open_peer(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	check(listener, "socket");
	check(bind(listener, (void *)&address, sizeof(address)), "bind");
	check(listen(listener, 1), "listen");
	check(getsockname(listener, (void *)&address, &(socklen_t){ sizeof(address) }), "name");
	fds[0] = socket(AF_INET, SOCK_STREAM, 0);
	check(fds[0], "socket");
	check(connect(fds[0], (void *)&address, sizeof(address)), "connect");
	fds[1] = accept(listener, NULL, NULL);
	for (int i = 0; i < 2; i++)
		check(setsockopt(fds[i], IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)),
		      "accept");
	return start_peer();
}

static int open_rdma(void)
{
	return fds[0] = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);
}

static int open_route(void)
{
	return fds[0] = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
}

static int open_pair(void)
{
	return socketpair(AF_UNIX, SOCK_DGRAM, 0, fds);
}

static int open_pipe(void)
{
	return pipe(fds);
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
		(*(const double *)a < *(const double *)b);
}

static double median_time(void (*operation)(void), int batch)
{
	double times[BATCHES];

	for (int i = 0; i < BATCHES; i++) {
		double start = now();

		for (int j = 0; j < batch; j++)
			operation();
		times[i] = (now() - start) / batch;
	}
	qsort(times, BATCHES, sizeof(*times), by_value);
	return times[BATCHES / 2];
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*prepare)(void);
		void (*operation)(void);
		int batch;
	} modes[] = {
		{ "read", NULL, read_file, BATCH },
		{ "files", NULL, use_file, BATCH },
		{ "stat_get", open_rdma, stat_get, BATCH },
		{ "getlink", open_route, get_link, BATCH },
		{ "dump_links", open_route, dump_links, 1 },
		{ "sockets", open_pair, use_sockets, BATCH },
		{ "pipe", open_pipe, use_pipe, BATCH },
		{ "copy", open_peer, copy_through_us, 5 },
		{ "tcp", open_peer, ping, BATCH },
		{ "open", NULL, open_file, BATCH },
		{ "start", NULL, start_python, 1 },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (strcmp(argv[1], modes[i].name) != 0 || argc != (modes[i].prepare ? 2 : 3))
			continue;
		path = argv[2];
		check(modes[i].prepare ? modes[i].prepare() : 0, argv[1]);
		printf("%.0f\n", median_time(modes[i].operation, modes[i].batch));
		return 0;
	}
	errx(2, "see the top of probe.c for the usage");
}
