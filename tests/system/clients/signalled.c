/*
 * signalled CHECK [FILE]...: makes calls while signals come, and fails if one of them ends in a way
 * that it cannot without rdmasim. Each check is a function below.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 1500
#define WAIT_MS 200
#define LARGE_WRITE (8 << 20)

static volatile sig_atomic_t signals;

static void check(long result, const char *what)
{
	if (result < 0)
		err(1, "%s, after %d signals", what, signals);
}

/* The next signal is timed from this one, so that a slow machine still makes progress. */
static void on_alarm(int number)
{
	const int saved = errno;

	signals++;
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 20 + signals * 37 % 300 },
		  NULL);
	errno = saved;
}

/* The handler has no SA_RESTART. */
static void start_storm(void)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	on_alarm(0);
}

/* A child sends this process a signal that it ignores, again and again. */
static void start_ignored_storm(void)
{
	const pid_t parent = getpid();

	if (fork() != 0)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (kill(parent, SIGWINCH) == 0)
		usleep(500);
	_exit(0);
}

static void use_path(const char *path)
{
	char buffer[4096];
	struct stat status;
	int fd, copy;

	check(stat(path, &status), path);
	check(access(path, R_OK), path);
	check(fd = open(path, O_RDONLY), path);
	check(fstat(fd, &status), "fstat");
	if (S_ISDIR(status.st_mode)) {
		check(getdents64(fd, buffer, sizeof(buffer)), "getdents64");
		check(fchdir(fd), "fchdir");
		check(getcwd(buffer, sizeof(buffer)) ? 0 : -1, "getcwd");
	} else {
		check(read(fd, buffer, sizeof(buffer)), "read");
		check(copy = dup2(fd, 9), "dup2");
		check(pread(copy, buffer, sizeof(buffer), 0), "read of a copy");
		close(copy);
	}
	close(fd);
}

static void paths(char **files)
{
	start_storm();
	for (int round = 0; round < ROUNDS; round++)
		for (char **file = files; *file; file++)
			use_path(*file);
	if (signals < 10)
		errx(1, "there was no storm");
}

/* A signal must still end the calls that really wait. */
static void waits(char **files)
{
	int ends[2];
	char byte;

	start_storm();
	for (char **fifo = files; *fifo; fifo++) {
		if (open(*fifo, O_RDONLY) >= 0 || errno != EINTR)
			err(1, "the open of %s", *fifo);
		for (int round = 0; round < ROUNDS; round++)
			check(close(open(*fifo, O_RDONLY | O_NONBLOCK)), "an open without a wait");
	}
	check(pipe(ends), "pipe");
	check(dup2(ends[0], 1000), "dup2");
	if (read(1000, &byte, 1) >= 0 || errno != EINTR)
		err(1, "the read of a pipe");
	if (epoll_wait(epoll_create1(0), &(struct epoll_event){ 0 }, 1, -1) >= 0 || errno != EINTR)
		err(1, "epoll_wait");
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* A call whose time began afresh at each signal would never end. */
static void time_limits(char **files)
{
	const struct timespec limit = { .tv_nsec = WAIT_MS * 1000000L };
	const long start = now_ms();
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	start_ignored_storm();
	if (epoll_wait(epoll_create1(0), &(struct epoll_event){ 0 }, 1, WAIT_MS) != 0)
		err(1, "epoll_wait");
	if (sigtimedwait(&set, NULL, &limit) >= 0 || errno != EAGAIN)
		err(1, "sigtimedwait");
	if (now_ms() - start < 2L * WAIT_MS)
		errx(1, "a wait ended early");
}

static void large_write(char **files)
{
	static unsigned int words[LARGE_WRITE / sizeof(unsigned int)];
	unsigned int word = 0;
	int ends[2], status;
	pid_t reader;

	start_ignored_storm();
	check(pipe(ends), "pipe");
	reader = fork();
	if (reader == 0) {
		close(ends[1]);
		for (ssize_t len; (len = read(ends[0], words, 4096)) > 0;)
			for (size_t i = 0; i < len / sizeof(word); i++)
				if (words[i] != word++)
					errx(1, "the reader got other bytes");
		_exit(word == LARGE_WRITE / sizeof(word) ? 0 : 1);
	}
	for (word = 0; word < LARGE_WRITE / sizeof(word); word++)
		words[word] = word;
	if (write(ends[1], words, LARGE_WRITE) != LARGE_WRITE)
		errx(1, "the write was cut short");
	close(ends[1]);
	if (waitpid(reader, &status, 0) != reader || status != 0)
		errx(1, "the reader has failed");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(char **files);
	} checks[] = {
		{ "paths", paths },
		{ "waits", waits },
		{ "time-limits", time_limits },
		{ "large-write", large_write },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(checks) / sizeof(*checks); i++) {
		if (strcmp(argv[1], checks[i].name) == 0) {
			checks[i].run(argv + 2);
			return 0;
		}
	}
	errx(2, "see the top of signalled.c for the usage");
}
