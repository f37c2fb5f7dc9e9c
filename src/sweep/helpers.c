/* Running the user's probe and check. They do not see the host, and the tool is served meanwhile.
 */
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>

#include "sweep/stage.h"

#define EXIT_NOT_RUN 127

struct helper {
	const char *command;
	struct speaker *speaker;
	int input;
	bool elsewhere;
};

/* The descriptors are all above standard error, since the program keeps those three taken. */
static _Noreturn void become(const struct stage *stage, const struct helper *helper, int out,
			     int err)
{
	setpgid(0, 0);
	sigprocmask(SIG_SETMASK, stage->sweep->options.signal_mask, NULL);
	if (dup2(helper->input, STDIN_FILENO) >= 0 && dup2(out, STDOUT_FILENO) >= 0 &&
	    dup2(err, STDERR_FILENO) >= 0 && (!helper->elsewhere || unshare(CLONE_NEWNET) == 0))
		execl("/bin/sh", "sh", "-c", helper->command, NULL);
	_exit(EXIT_NOT_RUN);
}

static int start(struct stage *stage, const struct helper *helper)
{
	AUTO(close) int out = reader_open(&helper->speaker->out, stage->run.loop, stage->err);
	AUTO(close) int err = reader_open(&helper->speaker->err, stage->run.loop, stage->err);
	pid_t pid;

	if (out < 0 || err < 0)
		return MIN(out, err);
	pid = fork();
	if (pid == 0)
		become(stage, helper, out, err);
	if (pid < 0)
		return error_errno(stage->err, "cannot start a process");
	setpgid(pid, pid);
	stage->helper = pid;
	stage->helper_speaker = helper->speaker;
	return 0;
}

static int run_helper(struct stage *stage, const struct helper *helper, uint64_t timeout)
{
	uint64_t deadline = real_time() + timeout;
	int ret = start(stage, helper);

	while (ret == 0 && stage->helper && real_time() < deadline)
		ret = stage_step(stage, deadline);
	helper->speaker->timed_out = stage->helper != 0;
	if (stage->helper)
		kill(-stage->helper, SIGKILL);
	stage->helper = 0;
	reader_close(&helper->speaker->out);
	reader_close(&helper->speaker->err);
	return ret;
}

int stage_run_probe(struct stage *stage, uint64_t timeout, bool elsewhere)
{
	AUTO(close) int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	struct helper probe = {
		.command = stage->sweep->options.probe,
		.speaker = &stage->probe,
		.input = nothing,
		.elsewhere = elsewhere,
	};

	if (nothing < 0)
		return error_errno(stage->err, "cannot open /dev/null");
	return run_helper(stage, &probe, timeout);
}

int stage_run_check(struct stage *stage, const struct text *input, uint64_t timeout)
{
	AUTO(close) int file = memfd_create("output", MFD_CLOEXEC);
	struct helper check = {
		.command = stage->sweep->options.check,
		.speaker = &stage->check,
		.input = file,
	};

	if (file < 0 || pwrite(file, text_string(input), input->len, 0) != (ssize_t)input->len)
		return error_errno(stage->err, "cannot keep the output for --check");
	return run_helper(stage, &check, timeout);
}
