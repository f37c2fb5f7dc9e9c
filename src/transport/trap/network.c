/*
 * Only a process with one thread can enter a user namespace, and only from there can an ordinary
 * user enter a network namespace. So what must be opened in another network namespace is opened by
 * a short-lived child, which shares the server's table of descriptors.
 */
#include "transport/trap/network.h"

#include <fcntl.h>
#include <net/if.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/path.h"
#include "base/process.h"
#include "base/textfile.h"
#include "transport/trap/client_user.h"

#define NAME_SIZE 48

/* These are from linux/nsfs.h and linux/capability.h. */
#define GET_OWNER _IO(0xb7, 0x1)
#define GET_TYPE _IO(0xb7, 0x3)
#define CAPABILITIES_VERSION 0x20080522
#define CAPABILITY_WORDS 2

struct capabilities {
	struct {
		uint32_t version;
		pid_t tid;
	} header;
	struct {
		uint32_t effective, permitted, inheritable;
	} words[CAPABILITY_WORDS];
};

/* What a child opens once it is in the network namespace. */
struct opening {
	int (*open)(const struct opening *opening);
	int domain, type, protocol;
	struct capabilities client;
	int client_users; /* the client's user namespace */
};

static uint64_t namespace_of(pid_t tid, const char *name)
{
	char target[NAME_SIZE];
	const char *bracket;

	if (client_user_read_link(tid, name, target, sizeof(target)) < 0)
		return 0;
	bracket = strchr(target, '[');
	return bracket ? strtoull(bracket + 1, NULL, 10) : 0;
}

uint64_t network_of(pid_t tid)
{
	return namespace_of(tid, "ns/net");
}

int network_open_of(pid_t tid)
{
	return client_user_open(tid, "ns/net", O_RDONLY);
}

/* The client's file could be on a mount that this thread serves, and must not be asked anything. */
static bool is_namespace(int fd)
{
	struct statx file, known;

	return statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &file) == 0 &&
		statx(AT_FDCWD, "/proc/self/ns/net", 0, STATX_INO, &known) == 0 &&
		file.stx_dev_major == known.stx_dev_major &&
		file.stx_dev_minor == known.stx_dev_minor;
}

static int open_clients_descriptor(pid_t tid, int number)
{
	AUTO(close) int path = -1;
	AUTO(close) int fd = -1;
	char name[NAME_SIZE];

	snprintf(name, sizeof(name), "fd/%d", number);
	path = client_user_open(tid, name, O_PATH);
	if (path < 0)
		return -EBADF;
	if (!is_namespace(path))
		return -EINVAL;
	snprintf(name, sizeof(name), "/proc/self/fd/%d", path);
	fd = open(name, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return last_error();
	return ioctl(fd, GET_TYPE) == CLONE_NEWNET ? take_fd(&fd) : -EINVAL;
}

int network_open_named(pid_t tid, enum namespace_key key, int number)
{
	pid_t other;
	int fd;

	if (key == NAMESPACE_BY_DESCRIPTOR)
		return open_clients_descriptor(tid, number);
	other = number > 0 ? process_translate_id(tid, number) : 0;
	fd = other > 0 ? network_open_of(other) : -ENOENT;
	if (fd == -EACCES)
		return -EPERM;
	return fd == -ENOENT ? -ESRCH : fd;
}

/* The thread 0 is the calling one. If the kernel does not tell, there are none. */
static struct capabilities capabilities_of(pid_t tid)
{
	struct capabilities sets = { .header = { .version = CAPABILITIES_VERSION, .tid = tid } };

	syscall(SYS_capget, &sets.header, sets.words);
	return sets;
}

static bool has_any(const struct capabilities *sets)
{
	return sets->words[0].effective != 0 || sets->words[1].effective != 0;
}

/* The kernel checks the rights of a netlink socket's opener as well as those of each sender. */
static int open_with_rights(const struct opening *opening)
{
	struct capabilities own = capabilities_of(0);
	struct capabilities lowered = own;
	bool lowers;
	int fd;

	for (size_t i = 0; i < CAPABILITY_WORDS; i++)
		lowered.words[i].effective &= opening->client.words[i].effective;
	lowers = memcmp(&own, &lowered, sizeof(own)) != 0;
	if (lowers && syscall(SYS_capset, &lowered.header, lowered.words) < 0)
		return last_error();
	fd = socket(opening->domain, opening->type | SOCK_CLOEXEC, opening->protocol);
	if (fd < 0)
		fd = last_error();
	if (lowers)
		syscall(SYS_capset, &own.header, own.words);
	return fd;
}

/* The kernel gives EINVAL if the child is in that user namespace already. */
static int open_as_client(const struct opening *opening)
{
	if (setns(opening->client_users, CLONE_NEWUSER) < 0 && errno != EINVAL)
		return last_error();
	return open_with_rights(opening);
}

static int enter(int network_fd)
{
	AUTO(close) int owner = -1;

	if (setns(network_fd, CLONE_NEWNET) == 0)
		return 0;
	if (errno != EPERM)
		return last_error();
	owner = ioctl(network_fd, GET_OWNER);
	if (owner < 0 || setns(owner, CLONE_NEWUSER) < 0 || setns(network_fd, CLONE_NEWNET) < 0)
		return -EPERM;
	return 0;
}

/* Runs in the child, and puts what it opens in the place of the descriptor @result. */
static int open_in_child(int network_fd, const struct opening *opening, int result)
{
	AUTO(close) int fd = -1;
	int ret = enter(network_fd);

	if (ret < 0)
		return ret;
	fd = opening->open(opening);
	if (fd < 0)
		return fd;
	return dup3(fd, result, O_CLOEXEC) < 0 ? last_error() : 0;
}

/* The child runs no signal handler, and its end sends no signal. */
static int open_inside(int network_fd, const struct opening *opening)
{
	AUTO(close) int result = fcntl(network_fd, F_DUPFD_CLOEXEC, 0);
	sigset_t all_signals, old_mask;
	int status = 0;
	pid_t child;

	if (result < 0)
		return last_error();
	sigfillset(&all_signals);
	pthread_sigmask(SIG_SETMASK, &all_signals, &old_mask);
	child = (pid_t)syscall(SYS_clone, CLONE_FILES, 0, 0, 0, 0);
	if (child == 0)
		_exit(-open_in_child(network_fd, opening, result));
	if (child > 0)
		child = TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL));
	pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
	if (child < 0 || !WIFEXITED(status))
		return -EAGAIN;
	return WEXITSTATUS(status) != 0 ? -WEXITSTATUS(status) : take_fd(&result);
}

static int open_elsewhere(pid_t tid, struct opening *opening)
{
	AUTO(close) int network_fd = network_open_of(tid);
	AUTO(close) int users = client_user_open(tid, "ns/user", O_RDONLY);

	if (network_fd < 0 || users < 0)
		return MIN(network_fd, users);
	opening->open = open_as_client;
	opening->client_users = users;
	opening->client = capabilities_of(tid);
	return open_inside(network_fd, opening);
}

int network_open_socket(pid_t tid, uint64_t network, int domain, int type, int protocol)
{
	struct opening opening = { .domain = domain, .type = type, .protocol = protocol };
	const struct capabilities own = capabilities_of(0);
	const pid_t own_tid = gettid();

	if (network != network_of(own_tid))
		return open_elsewhere(tid, &opening);
	/* Capabilities in another user namespace count for nothing in our network namespace. */
	if (has_any(&own) && namespace_of(tid, "ns/user") == namespace_of(own_tid, "ns/user"))
		opening.client = capabilities_of(tid);
	return open_with_rights(&opening);
}

bool network_has_interface(pid_t tid, const char *name)
{
	AUTO(close) int fd = network_open_socket(tid, network_of(tid), AF_UNIX, SOCK_DGRAM, 0);
	struct ifreq request = { 0 };

	copy_string(request.ifr_name, sizeof(request.ifr_name), name);
	return fd >= 0 && ioctl(fd, SIOCGIFINDEX, &request) == 0;
}

/* A file of /proc/net holds its namespace only while it is open, which O_PATH does not count as. */
static int open_file_of_namespace(const struct opening *opening)
{
	int fd = open("/proc/self/net/dev", O_PATH | O_CLOEXEC);

	return fd < 0 ? last_error() : fd;
}

int network_open_witness(int network_fd)
{
	return open_inside(network_fd, &(struct opening){ .open = open_file_of_namespace });
}

/* The kernel gives ENXIO once the last user has gone, and ENOENT once it has cleared up. */
bool network_has_ended(int witness)
{
	AUTO(close) int file = -1;
	char path[NAME_SIZE];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", witness);
	file = open(path, O_RDONLY | O_CLOEXEC);
	return file < 0 && (errno == ENXIO || errno == ENOENT);
}

/* Each line of the witness's file after its heading begins with blanks, a name and a colon. */
bool network_witness_has_interface(int witness, const char *name)
{
	AUTO(text_free) struct text table = { 0 };

	if (textfile_read(path_of_descriptor(witness).text, &table, NULL) < 0)
		return false;
	for (const char *at = strchr(text_string(&table), '\n'); at; at = strchr(at + 1, '\n')) {
		const char *rest = after_prefix(at + strspn(at, "\n "), name);

		if (rest && rest[0] == ':')
			return true;
	}
	return false;
}
