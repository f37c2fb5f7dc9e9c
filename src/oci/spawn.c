/* Starting a program on the PATH with no signal blocked, and waiting for it. */
#include "oci/spawn.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>

#include "base/exit_status.h"
#include "base/textfile.h"

/* Returns 0 or a positive errno. */
static int start(const char *const *argv, int output, pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t no_signals;
	int code = 0;

	sigemptyset(&no_signals);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &no_signals);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	if (output >= 0)
		code = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	if (code == 0)
		code = posix_spawnp(pid, argv[0], &actions, &attributes, (char *const *)argv,
				    environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code;
}

int spawn_and_wait(const char *const *argv, struct text *output, struct rdmasim_error *err)
{
	int ends[2] = { -1, -1 };
	int code, status, read_result = 0;
	pid_t pid = 0;

	if (output && pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");
	code = start(argv, ends[1], &pid);
	close_auto(&ends[1]);
	if (code == 0 && output)
		read_result = text_read(output, ends[0], TEXTFILE_SIZE_MAX);
	close_auto(&ends[0]);
	if (code != 0)
		return error_set(err, -code, "cannot run %s: %s", argv[0], strerror(code));

	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return error_errno(err, "cannot wait for %s", argv[0]);
	if (read_result < 0)
		return error_set(err, read_result, "cannot read what %s prints: %s", argv[0],
				 strerror(-read_result));
	return shell_exit_status(status);
}

int spawn_and_check(const char *const *argv, struct text *output, struct rdmasim_error *err)
{
	int status = spawn_and_wait(argv, output, err);

	if (status > 0)
		return error_set(err, -EIO, "%s has failed with the status %d", argv[0], status);
	return status;
}
