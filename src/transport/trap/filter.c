/*
 * The seccomp filter, made from the rules of all services. It is compiled here because libseccomp
 * cannot test an argument against a range, and its version in Debian 12 cannot ask for killable
 * waits.
 *
 * The program has one block for each system call that any rule names. A block tries that call's
 * rules in turn, and allows the call if none matches. No argument is loaded outside a block, so the
 * kernel can tell that all other calls are always allowed, and does not run the filter for them.
 */
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "transport/trap/reserved.h"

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

/* The longest jump that an instruction can hold marks a jump whose length is not known yet. */
#define TO_MISMATCH UINT8_MAX
#define SKIP_MAX (TO_MISMATCH - 1)

struct program {
	struct sock_filter *code; /* has room for BPF_MAXINSNS instructions */
	size_t len;
	bool too_long;
	const struct trap_service_type *services;
	const struct trap_reserved *reserved;
};

static void emit(struct program *program, struct sock_filter instruction)
{
	if (program->len == BPF_MAXINSNS)
		program->too_long = true;
	else
		program->code[program->len++] = instruction;
}

/* Loads the 32 bits at @offset in struct seccomp_data. */
static void emit_load(struct program *program, size_t offset)
{
	emit(program, (struct sock_filter){ .code = BPF_LD | BPF_W | BPF_ABS, .k = offset });
}

/* Compares the loaded word with @value, and skips as many instructions as the outcome asks for. */
static void emit_test(struct program *program, uint16_t comparison, uint32_t value,
		      uint8_t skip_if_true, uint8_t skip_if_false)
{
	const struct sock_filter test = {
		.code = BPF_JMP | comparison | BPF_K,
		.jt = skip_if_true,
		.jf = skip_if_false,
		.k = value,
	};

	emit(program, test);
}

static void emit_return(struct program *program, uint32_t action)
{
	emit(program, (struct sock_filter){ .code = BPF_RET | BPF_K, .k = action });
}

/* Ends the rule or block that began at @start: its TO_MISMATCH jumps lead to what comes next. */
static void resolve_jumps(struct program *program, size_t start)
{
	for (size_t i = start; i < program->len; i++) {
		struct sock_filter *instruction = &program->code[i];
		size_t skip = program->len - i - 1;

		if (skip > SKIP_MAX)
			program->too_long = true;
		if (instruction->jt == TO_MISMATCH)
			instruction->jt = skip;
		if (instruction->jf == TO_MISMATCH)
			instruction->jf = skip;
	}
}

static void emit_reserved_test(struct program *program)
{
	const struct trap_reserved *reserved = program->reserved;
	const uint8_t high_range_tests = 2;

	emit_test(program, BPF_JEQ, reserved->excepted, TO_MISMATCH, 0);
	emit_test(program, BPF_JGE, reserved->low.first, 0, TO_MISMATCH);
	emit_test(program, BPF_JGE, reserved->low.end, 0, high_range_tests);
	emit_test(program, BPF_JGE, reserved->high.first, 0, TO_MISMATCH);
	emit_test(program, BPF_JGE, reserved->high.end, TO_MISMATCH, 0);
}

static void emit_rule(struct program *program, const struct trap_rule *rule, uint32_t parameter)
{
	const size_t start = program->len;

	for (size_t i = 0; i < TRAP_CONDITIONS_MAX; i++) {
		const struct trap_condition *condition = &rule->when[i];

		if (condition->test == TRAP_TEST_NONE)
			continue;
		/* The machine is little-endian, so an argument's lower half comes first. */
		emit_load(program,
			  offsetof(struct seccomp_data, args) + condition->arg * sizeof(uint64_t));
		if (condition->test == TRAP_TEST_VALUE)
			emit_test(program, BPF_JEQ, condition->value, 0, TO_MISMATCH);
		else if (condition->test == TRAP_TEST_PARAMETER)
			emit_test(program, BPF_JEQ, parameter, 0, TO_MISMATCH);
		else
			emit_reserved_test(program);
	}
	emit_return(program, SECCOMP_RET_USER_NOTIF);
	resolve_jumps(program, start);
}

/* The system call's number is still loaded when a block is skipped, since every block returns. */
static void emit_block(struct program *program, int nr)
{
	const size_t start = program->len;

	emit_test(program, BPF_JEQ, nr, 0, TO_MISMATCH);
	for (const struct trap_service_type *type = program->services; type->rules; type++)
		for (const struct trap_rule *rule = type->rules; rule->handle; rule++)
			if (rule->nr == nr)
				emit_rule(program, rule, type->parameter);
	emit_return(program, SECCOMP_RET_ALLOW);
	resolve_jumps(program, start);
}

/* Whether the system call of the rule @wanted, in the service @owner, has no earlier rule. */
static bool is_first_for_call(const struct program *program, const struct trap_service_type *owner,
			      const struct trap_rule *wanted)
{
	for (const struct trap_service_type *type = program->services; type->rules; type++)
		for (const struct trap_rule *rule = type->rules; rule->handle; rule++)
			if (rule->nr == wanted->nr)
				return type == owner && rule == wanted;
	return false;
}

static void emit_program(struct program *program)
{
	emit_load(program, offsetof(struct seccomp_data, arch));
	emit_test(program, BPF_JEQ, NATIVE_ARCH, 1, 0);
	emit_return(program, SECCOMP_RET_ALLOW);

	emit_load(program, offsetof(struct seccomp_data, nr));
	for (const struct trap_service_type *type = program->services; type->rules; type++)
		for (const struct trap_rule *rule = type->rules; rule->handle; rule++)
			if (is_first_for_call(program, type, rule))
				emit_block(program, rule->nr);
	emit_return(program, SECCOMP_RET_ALLOW);
}

/* Returns the listener, or a negative errno. */
static int load_program(struct program *program)
{
	/* Without killable waits a signal restarts a trapped call, and its request runs twice. */
	const unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER |
		SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
	struct sock_fprog filter = { .len = program->len, .filter = program->code };
	long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter);

	if (listener < 0)
		return last_error();
	return (int)listener;
}

static int explain_refusal(int code, struct rdmasim_error *err)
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
 * Growing a threaded program's descriptor table takes milliseconds, so the table is grown now,
 * while there is only one thread. It keeps its size across exec.
 */
static void grow_descriptor_table(int any_fd, const struct trap_reserved *reserved)
{
	int highest = fcntl(any_fd, F_DUPFD_CLOEXEC, reserved->low.end - 1);

	if (highest >= 0)
		close(highest);
}

int trap_install(const struct trap_service_type *services, int handover,
		 struct trap_reserved *reserved, struct rdmasim_error *err)
{
	struct sock_filter code[BPF_MAXINSNS];
	struct program program = { .code = code, .services = services, .reserved = reserved };
	int listener;

	*reserved = reserved_choose();
	reserved->excepted = handover;
	emit_program(&program);
	if (program.too_long)
		return error_set(err, -E2BIG, "the seccomp filter has too many rules");

	listener = load_program(&program);
	/* no_new_privs disarms set-uid programs, so it is set only if the kernel insists. */
	if (listener == -EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
		listener = load_program(&program);
	if (listener < 0)
		return explain_refusal(listener, err);
	grow_descriptor_table(listener, reserved);
	return listener;
}
