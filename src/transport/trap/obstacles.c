/* What the user is told when a client cannot be served. */
#include "transport/trap/listener.h"

/* clang-format off */
static const char *const messages[] = {
	[OBSTACLE_OUTSIDE_PID_NAMESPACE] =
		"a command cannot use netlink, because it is outside the server's pid namespace. "
		"Start `rdmasim serve` in the command's pid namespace or one above it "
		"(Docker: --pid=host)",
	[OBSTACLE_FOREIGN_PROC] =
		"a command cannot use netlink, because the server's /proc belongs to another pid "
		"namespace. Mount a /proc of its own (unshare: --mount-proc)",
	[OBSTACLE_NO_ACCESS] =
		"a command cannot use netlink, because rdmasim may not read its memory: it has "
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
		"a command cannot use netlink, because the server has run out of descriptors. "
		"Raise `ulimit -n` for the server",
	[OBSTACLE_32_BITS] =
		"a 32-bit command cannot use netlink. Build it for 64 bits",
};
/* clang-format on */

void trap_complain(const struct trapped_call *trapped, enum obstacle obstacle)
{
	struct trap *trap = trapped->trap;

	if (!trap->options->warn || (trap->obstacles_told & BIT(obstacle)))
		return;
	trap->obstacles_told |= BIT(obstacle);
	trap->options->warn(trap->options, messages[obstacle]);
}
