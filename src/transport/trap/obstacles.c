/* What the user is told when a client cannot be served. */
#include "transport/trap/listener.h"

/* A message may have one %s, for what the client cannot use. */
/* clang-format off */
static const char *const messages[] = {
	[OBSTACLE_OUTSIDE_PID_NAMESPACE] =
		"a command cannot use %s, because it is outside the server's pid namespace. "
		"Start `rdmasim serve` in the command's pid namespace or one above it "
		"(Docker: --pid=container:NAME)",
	[OBSTACLE_FOREIGN_PROC] =
		"a command cannot use %s, because the server's /proc belongs to another pid "
		"namespace. Mount a /proc of its own (unshare: --mount-proc)",
	[OBSTACLE_NO_ACCESS] =
		"a command cannot use %s, because rdmasim may not read its memory: it has "
		"changed its user, is not dumpable, or is shielded by Yama. "
		"Give rdmasim CAP_SYS_PTRACE (Docker: --cap-add SYS_PTRACE), "
		"or start rdmasim as the command's user and as its parent",
	[OBSTACLE_NO_NUMBER] =
		"a command cannot get a netlink socket, because none of the descriptor numbers "
		"that rdmasim watches is free below its limit. "
		"Raise `ulimit -n`, or lower it before `rdmasim run` and not inside",
	[OBSTACLE_NOT_TRACEABLE] =
		"a command with threads or shared descriptors cannot get a netlink socket, because "
		"it holds many descriptors and rdmasim cannot trace it to place one safely. "
		"Open the socket earlier; or, on x86-64, use no debugger and allow ptrace",
	[OBSTACLE_UNRESERVED_COPY] =
		"a command has copied a netlink socket to a descriptor number that rdmasim does "
		"not watch, so only write() and read() work on the copy. "
		"Use the first descriptor for other calls",
	[OBSTACLE_SERVER_FULL] =
		"a command cannot use %s, because the server has run out of descriptors. "
		"Raise `ulimit -n` for the server",
	[OBSTACLE_32_BITS] =
		"a 32-bit command cannot use %s. Build it for 64 bits",
	[OBSTACLE_NO_ACCESS_FOR_VERBS] =
		"a command cannot use verbs, because rdmasim may not reach its memory: it has "
		"changed its user, is not dumpable, or is shielded by Yama. "
		"Run rdmasim as root with CAP_SYS_PTRACE (Docker: --cap-add SYS_PTRACE), "
		"or keep the command dumpable, and start rdmasim as its user and as its parent",
	[OBSTACLE_NO_NUMBER_FOR_VERBS] =
		"a command cannot open a device for verbs, because rdmasim can give it none of the "
		"descriptor numbers that it watches. Raise `ulimit -n`, or lower it before "
		"`rdmasim run` and not inside; and use no debugger on a command with many files",
	[OBSTACLE_NO_WATCH_FOR_VERBS] =
		"a command cannot open another device or channel for verbs, because rdmasim can "
		"watch no more files. Close some; or raise the sysctls "
		"fs.inotify.max_user_instances and fs.inotify.max_user_watches",
	[OBSTACLE_SMALL_FILES_FOR_VERBS] =
		"verbs may fail with ENOMEM, because the limit on the size of files also bounds "
		"the queues that rdmasim shares with a command. Raise `ulimit -f` for the server",
	[OBSTACLE_STRAY_DEVICE] =
		"a command has copied uverbsN or rdma_cm to a descriptor number that rdmasim does "
		"not watch, so only ioctl() and mmap() work on the copy. "
		"Use the first descriptor, or --transport trap",
	[OBSTACLE_NO_TRACER] =
		"the command cannot be traced, so a signal can fail a call on a path with EINTR, "
		"`cd` into the simulated tree fails, and redirections miss its faults. "
		"Tracing needs x86-64, the right to use ptrace, and no debugger around rdmasim",
	[OBSTACLE_TRACER_KILLED] =
		"rdmasim-tracer has been killed, so a signal can now fail a call on a path with "
		"EINTR, `cd` into the simulated tree fails, and redirections miss its faults",
	[OBSTACLE_STRAY_FILE] =
		"a command that rdmasim cannot trace has moved a simulated file to another "
		"descriptor, as a shell's redirection does. There it keeps the value that it had "
		"when it was opened, and neither fails nor waits. "
		"Give the file by its name, or use no debugger",
	[OBSTACLE_CANNOT_ENTER] =
		"a command cannot make a simulated directory its working directory, because "
		"rdmasim cannot trace it. Use full paths, or no debugger",
	[OBSTACLE_NO_PLACE_TO_ENTER] =
		"a command cannot make a simulated directory its working directory, because "
		"rdmasim may write neither in /dev/shm nor in /tmp. "
		"Set $TMPDIR to a directory where it may",
	[OBSTACLE_CANNOT_LEAVE] =
		"a command that rdmasim cannot trace has used a path that leads through the "
		"simulated tree to a file of the machine, and was refused. "
		"Use that file's own path, or no debugger",
};
/* clang-format on */

int trap_refuse(const struct trap *trap, enum obstacle obstacle, struct rdmasim_error *err)
{
	const char *message = messages[obstacle];
	const char *gap = strstr(message, "%s");
	const char *lost = trap->options->serves_paths ? "the simulated adapters" :
							 "netlink or verbs";

	if (!gap)
		return error_set(err, -EACCES, "%s", message);
	return error_set(err, -EACCES, "%.*s%s%s", (int)(gap - message), message, lost,
			 gap + strlen("%s"));
}

void trap_complain(struct trap *trap, enum obstacle obstacle)
{
	struct rdmasim_error err;

	if (!trap->options->warn || (trap->obstacles_told & BIT(obstacle)))
		return;
	trap->obstacles_told |= BIT(obstacle);
	trap_refuse(trap, obstacle, &err);
	trap->options->warn(trap->options, err.message);
}

void trap_tell(const struct call *call, enum obstacle obstacle)
{
	const struct trapped_call *trapped = trap_call_of(call);

	/* Much fails for a caller that has just been killed. */
	if (trap_caller_waits(trapped))
		trap_complain(trapped->trap, obstacle);
}
