/*
 * The sandbox's second step, which fills /sys and /dev. The two take about equally long, so a
 * second thread fills /dev meanwhile. If that thread cannot be had, /dev is filled afterwards.
 */
#include "transport/sandbox/populate.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mount.h>

#include "base/path.h"

/* The work of filling /dev and making the small mounts in /proc and /sys, and its outcome. */
struct dev_job {
	const struct sandbox *sandbox;
	bool done;
	int result;
	struct rdmasim_error err;
};

int sandbox_bind(int from, const char *name, const char *to)
{
	char source[sizeof(struct descriptor_path) + sizeof("/") + NAME_MAX];

	/* A covered directory has no path of its own any more, but its descriptor gives it one. */
	snprintf(source, sizeof(source), "%s/%s", path_of_descriptor(from).text, name);
	if (mount(source, to, NULL, MS_BIND | MS_REC, NULL) < 0)
		return last_error();
	return 0;
}

static void run_dev_job(struct dev_job *job)
{
	job->result = sandbox_copy_devices(job->sandbox, &job->err);
	if (job->result == 0)
		job->result = sandbox_graft_proc(job->sandbox, &job->err);
	if (job->result == 0)
		job->result = sandbox_cover_modules(job->sandbox->simulated_sys, "", &job->err);
	if (job->result == 0)
		job->result = sandbox_graft_sys(job->sandbox->simulated_sys, &job->err);
	job->done = true;
}

static void *dev_thread(void *job)
{
	run_dev_job(job);
	return NULL;
}

/*
 * A covered directory still shows the machine's side until it is entered by name. Any other working
 * directory is never left, because a process can inherit one that it could not enter again.
 */
static int reenter_working_directory(struct rdmasim_error *err)
{
	char path[PATH_MAX];

	if (!getcwd(path, sizeof(path)))
		return 0;
	if (!path_is_within(path, "/sys") && !path_is_within(path, "/dev"))
		return 0;
	/* No directory of the simulated host is closed to anyone, so EACCES is the machine's. */
	if (chdir(path) < 0 && errno != EACCES)
		return error_errno(err, "the working directory %s is not in the simulated host",
				   path);
	return 0;
}

int sandbox_populate(struct sandbox *sandbox, struct rdmasim_error *err)
{
	struct dev_job job = { .sandbox = sandbox };
	pthread_t thread;
	bool has_thread = pthread_create(&thread, NULL, dev_thread, &job) == 0;
	int ret = sandbox_cover_sys(sandbox->simulated_sys, "", err);

	if (has_thread)
		pthread_join(thread, NULL);
	if (!job.done)
		run_dev_job(&job);

	if (job.result < 0)
		return error_set(err, job.result, "%s", job.err.message);
	if (ret < 0)
		return ret;
	return reenter_working_directory(err);
}
