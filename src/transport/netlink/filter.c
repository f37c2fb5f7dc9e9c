/*
 * The seccomp filter. It is written out here because libseccomp cannot test an argument against a
 * range, and the version in Debian 12 cannot ask for killable waits.
 */
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "transport/netlink/netlink.h"

#if defined(__x86_64__)
#define NATIVE_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define NATIVE_ARCH AUDIT_ARCH_AARCH64
#elif defined(__powerpc64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define NATIVE_ARCH AUDIT_ARCH_PPC64LE
#elif defined(__riscv) && __riscv_xlen == 64
#define NATIVE_ARCH AUDIT_ARCH_RISCV64
#else
#error "rdmasim needs a 64-bit little-endian machine"
#endif

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

#define SELECT_LIMIT 1024
#define HIGHEST_LIMIT 65536

/* Where a jump goes. NEXT is the following instruction. */
enum label { NEXT, SOCKET, FCNTL, SETSOCKOPT, RANGES, SECOND_RANGE, NOTIFY, ALLOW, LABELS };

struct step {
	enum label label; /* of this instruction, if any */
	struct sock_filter code; /* with labels for jumps */
};

#define LOAD(label, member)                                                                      \
	{                                                                                        \
		label, BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member)) \
	}
#define TEST(label, how, value, yes, no)                                 \
	{                                                                \
		label, BPF_JUMP(BPF_JMP | (how) | BPF_K, value, yes, no) \
	}
#define IF(value, yes, no) TEST(NEXT, BPF_JEQ, value, yes, no)
#define ON(call, yes) IF(SYS_##call, yes, NEXT)
#define RETURN(label, action)                            \
	{                                                \
		label, BPF_STMT(BPF_RET | BPF_K, action) \
	}

/* Most programs need few sockets. `rdma` leaves one open for each port, hence the second range. */
static void choose_ranges(struct reserved *reserved)
{
	struct rlimit limit = { 0, SELECT_LIMIT };
	uint32_t top, low;

	getrlimit(RLIMIT_NOFILE, &limit);
	top = MIN(limit.rlim_max, HIGHEST_LIMIT);
	low = MIN(top, SELECT_LIMIT);
	*reserved = (struct reserved){ {
		{ low - (top >= 2 * SELECT_LIMIT ? 32 : low / 2), low },
		{ top - (top - low) / 2, top },
	} };
}

static long load(int protocol, const struct reserved *reserved)
{
	/* clang-format off */
	const struct step steps[] = {
		LOAD(NEXT, arch), IF(NATIVE_ARCH, NEXT, ALLOW),
		LOAD(NEXT, nr),
		ON(read, RANGES), ON(write, RANGES), ON(recvfrom, RANGES), ON(sendto, RANGES),
		ON(recvmsg, RANGES), ON(sendmsg, RANGES), ON(fcntl, FCNTL), ON(readv, RANGES),
		ON(writev, RANGES), ON(recvmmsg, RANGES), ON(sendmmsg, RANGES), ON(bind, RANGES),
		ON(connect, RANGES), ON(getsockname, RANGES), ON(dup, RANGES),
		ON(setsockopt, SETSOCKOPT), IF(SYS_socket, SOCKET, ALLOW),

		LOAD(SOCKET, args[0]), IF(AF_NETLINK, NEXT, ALLOW),
		LOAD(NEXT, args[2]), IF(protocol, NOTIFY, ALLOW),

		LOAD(FCNTL, args[1]), IF(F_DUPFD, RANGES, NEXT), IF(F_DUPFD_CLOEXEC, RANGES, ALLOW),

		LOAD(SETSOCKOPT, args[1]), IF(SOL_NETLINK, RANGES, ALLOW),

		LOAD(RANGES, args[0]),
		TEST(NEXT, BPF_JGE, reserved->ranges[0].first, NEXT, ALLOW),
		TEST(NEXT, BPF_JGE, reserved->ranges[0].end, SECOND_RANGE, NOTIFY),
		TEST(SECOND_RANGE, BPF_JGE, reserved->ranges[1].first, NEXT, ALLOW),
		TEST(NEXT, BPF_JGE, reserved->ranges[1].end, ALLOW, NOTIFY),

		RETURN(NOTIFY, SECCOMP_RET_USER_NOTIF),
		RETURN(ALLOW, SECCOMP_RET_ALLOW),
	};
	/* clang-format on */
	struct sock_filter code[ARRAY_SIZE(steps)];
	size_t places[LABELS] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		places[steps[i].label] = i;
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		code[i] = steps[i].code;
		code[i].jt = code[i].jt == NEXT ? 0 : places[code[i].jt] - i - 1;
		code[i].jf = code[i].jf == NEXT ? 0 : places[code[i].jf] - i - 1;
	}
	/* Without killable waits a signal restarts a trapped call, and its request runs twice. */
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
		       SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV |
			       SECCOMP_FILTER_FLAG_SPEC_ALLOW,
		       &(struct sock_fprog){ ARRAY_SIZE(code), code });
}

static int explain(int code, struct rdmasim_error *err)
{
	struct utsname system = { 0 };

	uname(&system);
	if (code == -EBUSY)
		return error_set(err, code,
				 "a seccomp listener is already in place, and a process can have "
				 "only one. A `run` cannot be nested in another; for a second "
				 "host, start its `run` outside");
	if (code == -EINVAL)
		return error_set(err, code,
				 "this kernel (%s) has no seccomp listeners with killable waits; "
				 "rdmasim needs Linux 5.19 or later. `rdmasim export` works "
				 "without them",
				 system.release);
	return error_set(err, code,
			 "seccomp listeners are not allowed here (%s), and NETLINK_RDMA needs one. "
			 "Allow the seccomp system call, or use `rdmasim export` for the files "
			 "alone",
			 strerror(-code));
}

/*
 * Growing a threaded program's descriptor table takes milliseconds, so it is grown now, while there
 * is one thread. It keeps its size across exec.
 */
static void grow_table(int any_fd, const struct reserved *reserved)
{
	int top = fcntl(any_fd, F_DUPFD_CLOEXEC, reserved->ranges[0].end - 1);

	if (top >= 0)
		close(top);
}

int filter_install(int protocol, struct reserved *reserved, struct rdmasim_error *err)
{
	long listener;

	choose_ranges(reserved);
	listener = load(protocol, reserved);
	/* Only a process with no capability needs this, which disarms set-uid programs. */
	if (listener < 0 && errno == EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
		listener = load(protocol, reserved);
	if (listener < 0)
		return explain(last_error(), err);
	grow_table((int)listener, reserved);
	return (int)listener;
}
