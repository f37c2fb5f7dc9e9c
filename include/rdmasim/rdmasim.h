/*
 * librdmasim: simulated RDMA hosts, the actions that change them, and programs run against them.
 * <rdmasim/driver.h> is for adding a kind of adapter. Build with `pkg-config rdmasim`.
 *
 * Functions return 0, or a negative errno with a sentence in @err, which may be NULL. A refusal
 * changes nothing. The library never prints or exits. A host is for one thread at a time.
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

/* A host with the built-in drivers and no devices, or NULL if memory is short. */
RDMASIM_API struct rdmasim_host *rdmasim_host_new(unsigned int flags);
RDMASIM_API void rdmasim_host_free(struct rdmasim_host *host);

/*
 * Gives a new host its devices, once (then -EBUSY). @spec is a file if it holds a '/' or a '.',
 * and otherwise a built-in name. The second form takes the text itself; @name is for messages.
 */
RDMASIM_API int rdmasim_host_load(struct rdmasim_host *host, const char *spec,
				  struct rdmasim_error *err);
RDMASIM_API int rdmasim_host_load_text(struct rdmasim_host *host, const char *name,
				       const char *text, size_t len, struct rdmasim_error *err);

/*
 * Checks a whole scenario file against the host as it was loaded, then schedules it, with its
 * times counted from now. A host takes one scenario (then -EBUSY).
 */
RDMASIM_API int rdmasim_host_load_scenario(struct rdmasim_host *host, const char *path,
					   struct rdmasim_error *err);

/*
 * Carries out one action of rdmasim-actions(7), given as a line or as a NULL-terminated list of
 * words. If @output is not NULL it receives what the action printed, for the caller to free().
 */
RDMASIM_API int rdmasim_host_control(struct rdmasim_host *host, const char *line, char **output,
				     struct rdmasim_error *err);
RDMASIM_API int rdmasim_host_control_words(struct rdmasim_host *host, const char *const *words,
					   char **output, struct rdmasim_error *err);

/*
 * Reads a file such as "/sys/class/infiniband/mlx5_0/ports/1/state" as a program would, but for
 * delays, which it ignores. Returns the length, or the errno that the program would get.
 * @content is NUL-terminated, for the caller to free().
 */
RDMASIM_API int rdmasim_host_read(struct rdmasim_host *host, const char *path, char **content,
				  struct rdmasim_error *err);

/* Calls @warn for trouble that has no caller to go to, such as a scenario line that is refused. */
RDMASIM_API void rdmasim_host_on_warning(struct rdmasim_host *host,
					 void (*warn)(void *data, const char *message), void *data);

/* The command counts as an ordinary user. */
#define RDMASIM_RUN_UNPRIVILEGED 0x1U
/* The command sees what a container in another network namespace sees. */
#define RDMASIM_RUN_COMPAT 0x2U

struct rdmasim_run_options {
	size_t size; /* Your sizeof(). Members are only appended; those past size count as 0. */
	unsigned int flags;
	const char *plain_dir; /* keep the tree as plain files here, and mount nothing */
};

/*
 * Runs a command against the host, as `rdmasim run` does, and serves it until it and everything
 * that it started have ended. @options may be NULL. @status is as from waitpid(). A command that
 * cannot be executed gives the errno of that. The host can be used again afterwards.
 */
RDMASIM_API int rdmasim_host_run(struct rdmasim_host *host, char *const *argv,
				 const struct rdmasim_run_options *options, int *status,
				 struct rdmasim_error *err);

#ifdef __cplusplus
}
#endif

#endif
