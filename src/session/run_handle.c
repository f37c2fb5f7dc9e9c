/*
 * The runs of <rdmasim/rdmasim.h>. A handle adds two things to a struct run: it notices the changes
 * that the caller makes to the host between steps, and it offers a descriptor to poll.
 *
 * A host has one run at a time. Its wait queue and its notion of having settled belong to a single
 * server, and a server cannot tell which command a left-over process came from.
 *
 * A run lets go of its host as soon as it ends. The handle then only holds the result.
 */
#include "session/host.h"
#include "session/run.h"

struct rdmasim_run {
	struct run run;
	struct rdmasim_host *host; /* NULL once the run has ended */
	struct observer observer;
	bool host_changed; /* since the latest dispatch began */
	bool has_descriptor;
	struct loop_descriptor descriptor;
};

static void note_change(struct observer *observer, const struct change *change)
{
	struct rdmasim_run *handle = container_of(observer, struct rdmasim_run, observer);

	if (handle->has_descriptor && !handle->host_changed)
		loop_descriptor_wake(&handle->descriptor);
	handle->host_changed = true;
}

/* Returns the run that is under way on @host, or NULL. */
static struct rdmasim_run *find_run(struct rdmasim_host *host)
{
	vec_each(observer, &host->world.observers)
		if ((*observer)->changed == note_change)
			return container_of(*observer, struct rdmasim_run, observer);
	return NULL;
}

static void end_run(struct rdmasim_run *handle)
{
	if (!handle->host)
		return;
	run_release(&handle->run);
	world_unobserve(&handle->host->world, &handle->observer);
	handle->host = NULL;
	if (handle->has_descriptor)
		loop_descriptor_wake(&handle->descriptor);
}

void run_cancel_on(struct rdmasim_host *host)
{
	struct rdmasim_run *handle = find_run(host);

	if (!handle)
		return;
	if (run_is_active(&handle->run))
		handle->run.failure.code = error_set(&handle->run.failure.err, -ECANCELED,
						     "the host was freed during the run");
	end_run(handle);
}

static int result_of(const struct rdmasim_run *handle, struct rdmasim_error *err)
{
	const struct launch_failure *failure = &handle->run.failure;

	if (failure->code < 0 && err)
		*err = failure->err;
	return failure->code;
}

void rdmasim_run_free(struct rdmasim_run *run)
{
	if (!run)
		return;
	end_run(run);
	if (run->has_descriptor)
		loop_descriptor_close(&run->descriptor);
	free(run);
}
DEFINE_AUTO(rdmasim_run_free, struct rdmasim_run)

/* The first release's options ended with plain_dir. */
#define FIRST_OPTIONS_SIZE offsetof(struct rdmasim_run_options, input_fd)

#define KNOWN_FLAGS                                                                  \
	(RDMASIM_RUN_UNPRIVILEGED | RDMASIM_RUN_COMPAT | RDMASIM_RUN_PROCESS_GROUP | \
	 RDMASIM_RUN_FUSE | RDMASIM_RUN_TRAP | RDMASIM_RUN_NO_VERBS)

/* Copies the caller's options, which may be those of an earlier or a later release. */
static int read_options(const struct rdmasim_run_options *given,
			struct rdmasim_run_options *options, struct rdmasim_error *err)
{
	size_t size;

	if (!given)
		return 0;
	size = given->size > 0 ? given->size : FIRST_OPTIONS_SIZE;
	if (size < offsetof(struct rdmasim_run_options, flags) + sizeof(given->flags))
		return error_set(err, -EINVAL,
				 "the options' size is %zu; set it to sizeof(struct "
				 "rdmasim_run_options)",
				 size);
	memcpy(options, given, MIN(size, sizeof(*options)));
	if (options->flags & ~KNOWN_FLAGS)
		return error_set(err, -EINVAL, "rdmasim %s does not know the run flags %#x",
				 rdmasim_version(), options->flags & ~KNOWN_FLAGS);
	return 0;
}

static int check_start(struct rdmasim_host *host, const struct run_request *request,
		       struct rdmasim_error *err)
{
	int ret;

	if (!request->argv || !request->argv[0])
		return error_set(err, -EINVAL, "no command is given");
	ret = host_check_loaded(host, err);
	if (ret < 0)
		return ret;
	if (find_run(host))
		return error_set(err, -EBUSY,
				 "the host already has a run; wait for that run or free it first");
	return 0;
}

/* If only the start itself fails, this returns 0 and a handle that holds the failure. */
static int start_run(struct rdmasim_host *host, char *const *argv,
		     const struct rdmasim_run_options *options, struct rdmasim_run **result,
		     struct rdmasim_error *err)
{
	struct run_request request = { .argv = argv };
	struct rdmasim_run *handle;
	int ret = read_options(options, &request.options, err);

	if (ret == 0)
		ret = check_start(host, &request, err);
	if (ret < 0)
		return ret;

	handle = calloc(1, sizeof(*handle));
	if (!handle)
		return error_no_memory(err);
	handle->observer.changed = note_change;
	if (world_observe(&host->world, &handle->observer) < 0) {
		free(handle);
		return error_no_memory(err);
	}
	handle->host = host;
	if (run_init(&handle->run, host) == 0)
		run_start(&handle->run, &request);
	*result = handle;
	return 0;
}

int rdmasim_host_start(struct rdmasim_host *host, char *const *argv,
		       const struct rdmasim_run_options *options, struct rdmasim_run **run,
		       struct rdmasim_error *err)
{
	AUTO(rdmasim_run_free) struct rdmasim_run *handle = NULL;
	int ret = start_run(host, argv, options, &handle, err);

	*run = NULL;
	if (ret < 0)
		return ret;
	/* Until its exec, the new process is a copy of the caller, with the caller's handlers. */
	if (run_until_exec(&handle->run) < 0)
		return result_of(handle, err);
	*run = TAKE(handle);
	return 0;
}

int rdmasim_host_run(struct rdmasim_host *host, char *const *argv,
		     const struct rdmasim_run_options *options, int *status,
		     struct rdmasim_error *err)
{
	AUTO(rdmasim_run_free) struct rdmasim_run *handle = NULL;
	int ret = start_run(host, argv, options, &handle, err);

	if (ret < 0)
		return ret;
	return rdmasim_run_wait(handle, status, err);
}

int rdmasim_run_fd(struct rdmasim_run *run, struct rdmasim_error *err)
{
	int ret;

	if (run->has_descriptor)
		return run->descriptor.fd;
	ret = loop_descriptor_open(&run->descriptor);
	if (ret < 0)
		return error_set(err, ret, "cannot make the run's descriptor: %s", strerror(-ret));
	run->has_descriptor = true;
	/* The caller's first dispatch finds out what there is to watch. */
	loop_descriptor_wake(&run->descriptor);
	return run->descriptor.fd;
}

static void update_descriptor(struct rdmasim_run *handle)
{
	struct run *run = &handle->run;
	uint64_t deadline = run_deadline(run);
	int ret;

	/* A change that came late in this dispatch may have left work for the next one. */
	if (handle->host_changed)
		deadline = 0;
	ret = loop_descriptor_update(&handle->descriptor, run->loop, deadline);
	if (ret < 0)
		run->failure.code = error_set(&run->failure.err, ret, "cannot go on serving: %s",
					      strerror(-ret));
}

int rdmasim_run_dispatch(struct rdmasim_run *run, struct rdmasim_error *err)
{
	if (run_is_active(&run->run)) {
		run->host_changed = false;
		run_settle(&run->run);
	}
	if (run_is_active(&run->run) && run->has_descriptor)
		update_descriptor(run);
	if (run_is_active(&run->run))
		return 1;
	end_run(run);
	return result_of(run, err);
}

int rdmasim_run_wait(struct rdmasim_run *run, int *status, struct rdmasim_error *err)
{
	/* The first step must not sleep, because the caller may have changed the host. */
	if (run_is_active(&run->run))
		run_step(&run->run, false);
	while (run_is_active(&run->run))
		run_step(&run->run, true);
	end_run(run);
	if (status)
		*status = run->run.status;
	return result_of(run, err);
}

int rdmasim_run_signal(struct rdmasim_run *run, int number, struct rdmasim_error *err)
{
	int ret = run_signal(&run->run, number);

	if (ret == -ESRCH)
		return error_set(err, ret, "the command has ended");
	if (ret < 0)
		return error_set(err, ret, "cannot send signal %d to the command: %s", number,
				 strerror(-ret));
	return 0;
}
