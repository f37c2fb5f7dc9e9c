/*
 * The sandbox's second step, which fills /sys and /dev. The two take about equally long, so a
 * second thread fills /dev meanwhile. If that thread cannot be had, /dev is filled afterwards.
 */
#include "transport/sandbox/populate.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mount.h>

/* The work of filling /dev, and its outcome. */
struct dev_job {
	const struct sandbox *sandbox;
	bool done;
	int result;
	struct rdmasim_error err;
};

int sandbox_bind(int from, const char *name, const char *to)
{
	/* An absolute path no longer reaches a covered directory, but the working directory can. */
	if (fchdir(from) < 0 || mount(name, to, NULL, MS_BIND | MS_REC, NULL) < 0)
		return last_error();
	return 0;
}

static void run_dev_job(struct dev_job *job)
{
	job->result = sandbox_copy_devices(job->sandbox, &job->err);
	job->done = true;
}

static void *dev_thread(void *job)
{
	/* Binding changes the working directory, so the two threads must not share it. */
	if (unshare(CLONE_FS) == 0)
		run_dev_job(job);
	return NULL;
}

static int restore_working_directory(int cwd, struct rdmasim_error *err)
{
	char path[PATH_MAX];
	int ret = fchdir(cwd);

	/* A process can inherit a working directory that it has no right to enter. */
	if (ret < 0 && errno == EACCES)
		ret = chdir("/");
	if (ret < 0)
		return error_errno(err, "cannot return to the working directory");

	/* A covered directory still shows the machine's side until it is entered by name. */
	if (!getcwd(path, sizeof(path)))
		return 0;
	if (!after_prefix(path, "/sys") && !after_prefix(path, "/dev"))
		return 0;
	if (chdir(path) < 0)
		return error_errno(err, "the working directory %s is not in the simulated host",
				   path);
	return 0;
}

int sandbox_populate(struct sandbox *sandbox, struct rdmasim_error *err)
{
	struct dev_job job = { .sandbox = sandbox };
	pthread_t thread;
	bool has_thread = pthread_create(&thread, NULL, dev_thread, &job) == 0;
	int ret = sandbox_cover_sys(sandbox, err);

	if (has_thread)
		pthread_join(thread, NULL);
	if (!job.done)
		run_dev_job(&job);

	if (job.result < 0)
		return error_set(err, job.result, "%s", job.err.message);
	if (ret < 0)
		return ret;
	return restore_working_directory(sandbox->cwd, err);
}
