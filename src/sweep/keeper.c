/* Starting a trial's keeper and worker, and passing the result back through a file in memory. */
#include "sweep/keeper.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "sweep/descendants.h"
#include "sweep/stage.h"

/* The texts follow it in the file. */
struct result_head {
	struct trial_summary summary;
	size_t lengths[TRIAL_TEXTS];
};

static void send_result(int fd, const struct trial_result *result)
{
	struct result_head head = { .summary = result->summary };
	struct iovec parts[1 + TRIAL_TEXTS] = { { .iov_base = &head, .iov_len = sizeof(head) } };

	for (size_t i = 0; i < TRIAL_TEXTS; i++) {
		head.lengths[i] = result->texts[i].len;
		parts[1 + i] = (struct iovec){ result->texts[i].data, head.lengths[i] };
	}
	if (pwritev(fd, parts, ARRAY_SIZE(parts), 0) < 0)
		return; /* the sweep finds the file too short */
}

/* Returns whether the whole result was there. */
static bool receive_result(int fd, struct trial_result *result)
{
	AUTO(text_free) struct text file = { 0 };
	struct result_head head;
	size_t at = sizeof(head);

	if (text_read(&file, fd, SSIZE_MAX) < 0 || file.len < sizeof(head))
		return false;
	memcpy(&head, file.data, sizeof(head));
	result->summary = head.summary;
	for (size_t i = 0; i < TRIAL_TEXTS; i++) {
		if (head.lengths[i] > file.len - at ||
		    text_append(&result->texts[i], file.data + at, head.lengths[i]) < 0)
			return false;
		at += head.lengths[i];
	}
	return true;
}

static int carry_out(struct stage *stage)
{
	const struct speaker *judged = stage->sweep->options.probe ? &stage->probe : &stage->tool;
	int ret = stage_open(stage);

	if (ret < 0)
		return ret;
	if (!stage->sweep->options.probe)
		ret = once_try(stage);
	else
		ret = stage->trial->of ? daemon_try(stage) : daemon_learn(stage);
	stage_end_tool(stage, stage->is_cancelled ? NS_PER_S : 0);
	if (ret == 0 && stage->trial->is_first && (judged->out.cut || judged->err.cut))
		return error_set(stage->err, -EFBIG,
				 "the output on the healthy host is longer than the limit of %d "
				 "MiB",
				 OUTPUT_SIZE_MAX >> 20);
	return ret;
}

static _Noreturn void work(struct sweep *sweep, const struct trial *trial, int news, int result_fd)
{
	const struct rlimit no_cores = { 0 };
	struct trial_result result = { 0 };
	struct stage stage = { .sweep = sweep, .trial = trial, .result = &result, .idle_fd = news };

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setrlimit(RLIMIT_CORE, &no_cores);
	result.summary.code = carry_out(&stage);
	if (trial->of && !sweep->options.only)
		text_free(&result.texts[TEXT_OUTPUT]);
	send_result(result_fd, &result);
	_exit(0);
}

/*
 * Reaps orphans until the worker has ended. After SIGTERM the worker has a moment to let the tool
 * remove its lock files.
 */
static void await_worker(pid_t worker, const sigset_t *awaited)
{
	const struct timespec moment = { .tv_sec = 1 };
	uint64_t give_up_at = NEVER;

	while (real_time() < give_up_at) {
		int number = sigtimedwait(awaited, NULL, give_up_at == NEVER ? NULL : &moment);
		pid_t ended;

		if (number == SIGTERM && give_up_at == NEVER) {
			give_up_at = real_time() + moment.tv_sec * NS_PER_S;
			kill(worker, SIGTERM);
		}
		while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
			if (ended == worker)
				return;
	}
	kill(worker, SIGKILL);
}

/* In a session of its own, the trial gets no signal from the terminal, and cannot read from it. */
static _Noreturn void keep(struct sweep *sweep, const struct trial *trial, pid_t parent, int news,
			   int result_fd)
{
	sigset_t awaited;
	pid_t worker;

	sigemptyset(&awaited);
	sigaddset(&awaited, SIGTERM);
	sigaddset(&awaited, SIGCHLD);
	setsid();
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent)
		_exit(0);

	worker = fork();
	if (worker == 0)
		work(sweep, trial, news, result_fd);
	if (worker > 0)
		await_worker(worker, &awaited);
	descendants_kill();
	_exit(0);
}

int keeper_start(struct keeper *keeper, struct sweep *sweep, const struct trial *trial,
		 struct rdmasim_error *err)
{
	AUTO(close) int result = memfd_create("trial", MFD_CLOEXEC);
	AUTO(close) int read_end = -1;
	AUTO(close) int write_end = -1;
	const pid_t parent = getpid();
	sigset_t all_signals, own_mask;
	int ends[2];

	if (result < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot start a trial");
	read_end = ends[0];
	write_end = ends[1];

	/* The keeper and the worker block every signal. The commands get the caller's mask. */
	sigfillset(&all_signals);
	sigprocmask(SIG_SETMASK, &all_signals, &own_mask);
	keeper->pid = fork();
	if (keeper->pid == 0)
		keep(sweep, trial, parent, write_end, result);
	sigprocmask(SIG_SETMASK, &own_mask, NULL);
	if (keeper->pid < 0)
		return error_errno(err, "cannot start a trial");
	keeper->news = take_fd(&read_end);
	keeper->result = take_fd(&result);
	return 0;
}

void keeper_finish(struct keeper *keeper, struct trial_result *result)
{
	TEMP_FAILURE_RETRY(waitpid(keeper->pid, NULL, 0));
	if (!receive_result(keeper->result, result))
		result->summary.code = error_set(&result->summary.err, -ECHILD,
						 "the process that served the command has died");
	close(take_fd(&keeper->news));
	close(take_fd(&keeper->result));
}
