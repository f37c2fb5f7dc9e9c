/*
 * librdmasim: simulated RDMA hosts, the actions that change them, and programs run against them.
 * <rdmasim/driver.h> is for adding a kind of adapter. Build with `pkg-config rdmasim`.
 *
 * Functions return 0, or a negative errno with a sentence in @err, which may be NULL. A refusal
 * changes nothing. The library never prints or exits. A host, together with its run, is for one
 * thread at a time.
 *
 *	struct rdmasim_host *host = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);
 *	struct rdmasim_error err;
 *	char *argv[] = { "rdma", "link", NULL };
 *	int status;
 *
 *	if (!host || rdmasim_host_load(host, "gpu-ib-8", &err) < 0 ||
 *	    rdmasim_host_control(host, "link mlx5_3/1 down", NULL, &err) < 0 ||
 *	    rdmasim_host_run(host, argv, NULL, &status, &err) < 0)
 *		...
 *	rdmasim_host_free(host);
 */
#ifndef RDMASIM_H
#define RDMASIM_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RDMASIM_API __attribute__((visibility("default")))

struct rdmasim_host;

struct rdmasim_error {
	char message[1024]; /* one line, without control characters */
};

RDMASIM_API const char *rdmasim_version(void);

/* Simulated time moves only on the action `advance`. */
#define RDMASIM_MANUAL_CLOCK 0x1U

/*
 * Returns a host with the built-in drivers and no devices. On failure it returns NULL, and errno is
 * EINVAL for a flag that this library does not know, or ENOMEM.
 */
RDMASIM_API struct rdmasim_host *rdmasim_host_new(unsigned int flags);
RDMASIM_API void rdmasim_host_free(struct rdmasim_host *host);

/*
 * Gives a new host its devices. A host can be loaded once; a second call gives -EBUSY. @spec is a
 * host file if it holds a '/' or a '.', and otherwise the name of a built-in host. The second form
 * takes a host file's text, and calls it @name in messages.
 */
RDMASIM_API int rdmasim_host_load(struct rdmasim_host *host, const char *spec,
				  struct rdmasim_error *err);
RDMASIM_API int rdmasim_host_load_text(struct rdmasim_host *host, const char *name,
				       const char *text, size_t len, struct rdmasim_error *err);

/*
 * Checks a whole scenario file against the host as it was loaded, then schedules it, with its
 * times counted from now. A host takes one scenario; a second call gives -EBUSY.
 */
RDMASIM_API int rdmasim_host_load_scenario(struct rdmasim_host *host, const char *path,
					   struct rdmasim_error *err);

/*
 * Carries out one action of rdmasim-actions(7), given as a line or as a NULL-terminated list of
 * words. If @output is not NULL it receives what the action printed, for the caller to free().
 * An unknown action, or a wrong number of words, gives -EBADMSG. No action waits for a delay here.
 */
RDMASIM_API int rdmasim_host_control(struct rdmasim_host *host, const char *line, char **output,
				     struct rdmasim_error *err);
RDMASIM_API int rdmasim_host_control_words(struct rdmasim_host *host, const char *const *words,
					   char **output, struct rdmasim_error *err);

/*
 * Reads a file such as "/sys/class/infiniband/mlx5_0/ports/1/state" as a program would, except that
 * it ignores delays. Returns the length, or the errno that the program would get.
 * @content is NUL-terminated, for the caller to free().
 */
RDMASIM_API int rdmasim_host_read(struct rdmasim_host *host, const char *path, char **content,
				  struct rdmasim_error *err);

/*
 * Calls @warn for trouble that is no call's failure: a scenario line that is refused, an action
 * that is accepted but may not do what was meant, a process of a run that cannot be served.
 */
RDMASIM_API void rdmasim_host_on_warning(struct rdmasim_host *host,
					 void (*warn)(void *data, const char *message), void *data);

/* The command counts as an ordinary user. */
#define RDMASIM_RUN_UNPRIVILEGED 0x1U
/* The command sees what a container in another network namespace sees. */
#define RDMASIM_RUN_COMPAT 0x2U
/*
 * The command leads a new process group. Signals and kills then reach the processes that it starts
 * too, unless they leave the group. The terminal's Ctrl-C no longer reaches any of them.
 */
#define RDMASIM_RUN_PROCESS_GROUP 0x4U
/*
 * Since 0.2: the transports that may show the tree. FUSE needs mounts, and the trap needs none.
 * With both flags, FUSE is used where it can be. With neither, $RDMASIM_TRANSPORT decides: it is
 * "fuse", "trap", or by default "auto", which stands for both. They have no effect with plain_dir.
 */
#define RDMASIM_RUN_FUSE 0x10U
#define RDMASIM_RUN_TRAP 0x20U
/* The command cannot open uverbsN or rdma_cm, and no system call is trapped for their sake. */
#define RDMASIM_RUN_NO_VERBS 0x40U

struct rdmasim_run_options {
	/*
	 * Your sizeof(). Members are only appended; those past size count as 0. A size of 0 stands
	 * for the first release's struct, which ends with plain_dir.
	 */
	size_t size;
	unsigned int flags; /* a flag that this library does not know gives -EINVAL */
	const char *plain_dir; /* keep the tree as plain files here, and mount nothing */

	/*
	 * Since 0.2: the command's standard input, output and error. With 0 it inherits the
	 * caller's. The descriptors remain the caller's to close. rdmasim_host_run() and
	 * rdmasim_run_wait() empty no pipe, so with them capture output in a file or a memfd.
	 */
	int input_fd, output_fd, error_fd;

	/*
	 * Since 0.2: if the run has not ended after this much real time, the command's process
	 * group is killed, and the run fails with -ETIMEDOUT. A limit implies
	 * RDMASIM_RUN_PROCESS_GROUP. 0 means no limit.
	 */
	unsigned int time_limit_ms;
};

/*
 * Runs a command against the host, as `rdmasim run` does, and serves it until it and everything
 * that it started have ended. @options may be NULL. @status may be NULL, and is as from waitpid().
 * A command that cannot be executed gives the errno of its exec. The host can be used again
 * afterwards.
 *
 * If the caller ignores SIGCHLD, that setting is suspended until the command has been reaped. If
 * the caller reaps the command itself, as waitpid(-1, ...) does, the run fails with -ECHILD.
 */
RDMASIM_API int rdmasim_host_run(struct rdmasim_host *host, char *const *argv,
				 const struct rdmasim_run_options *options, int *status,
				 struct rdmasim_error *err);

/*
 * Since 0.2: a run that does not block, so that the caller can change and read the host while the
 * command runs. The library has no thread that serves the command. Its requests wait until the
 * caller is in rdmasim_run_dispatch() or rdmasim_run_wait().
 */
struct rdmasim_run;

/*
 * Starts a command as rdmasim_host_run() does, and returns once it has been executed. On failure
 * *@run is NULL. A host has one run at a time: until that run has ended or has been freed, this
 * function and rdmasim_host_run() give -EBUSY.
 */
RDMASIM_API int rdmasim_host_start(struct rdmasim_host *host, char *const *argv,
				   const struct rdmasim_run_options *options,
				   struct rdmasim_run **run, struct rdmasim_error *err);

/*
 * Returns a descriptor to poll for reading. It is readable whenever rdmasim_run_dispatch() may have
 * work: a request, a timer that is due, a change that the caller has made to the host, or the
 * command's end. Once the run has ended it stays readable. It is the same descriptor until
 * rdmasim_run_free(); do not read it or close it.
 */
RDMASIM_API int rdmasim_run_fd(struct rdmasim_run *run, struct rdmasim_error *err);

/*
 * Does the work that is ready, and does not wait for more. Returns 1 while the run goes on. Once
 * the run has ended, it returns what rdmasim_run_wait() would: 0 or a negative errno.
 *
 * When it returns, every earlier change to the host has settled. The kernel has forgotten the names
 * that are gone, plain files are rewritten, and requests that no longer have to wait are answered.
 */
RDMASIM_API int rdmasim_run_dispatch(struct rdmasim_run *run, struct rdmasim_error *err);

/*
 * Serves the run until it has ended, and gives its result as rdmasim_host_run() does. If the run
 * has already ended, this returns at once with the same result.
 */
RDMASIM_API int rdmasim_run_wait(struct rdmasim_run *run, int *status, struct rdmasim_error *err);

/*
 * Sends the signal @number to the command, or to its process group if it has its own. Gives -ESRCH
 * if there is no process left to send it to.
 */
RDMASIM_API int rdmasim_run_signal(struct rdmasim_run *run, int number, struct rdmasim_error *err);

/*
 * Frees a run, which may be NULL. If the run has not ended, the command (or its own process group)
 * is killed first, and any other process of the run loses the host. Freeing the host does the same,
 * and the run then gives -ECANCELED until it is freed in its turn.
 */
RDMASIM_API void rdmasim_run_free(struct rdmasim_run *run);

#ifdef __cplusplus
}
#endif

#endif
