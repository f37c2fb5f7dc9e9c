/*
 * The filter is compiled here because libseccomp cannot test an argument against a range, and its
 * version in Debian 12 cannot ask for killable waits.
 *
 * The program has one block for each system call that any rule names. A block tries that call's
 * rules in turn, and allows the call if none matches. No argument is loaded outside a block, so the
 * kernel can tell that all other calls are always allowed, and does not run the filter for them.
 */
#include "transport/trap/filter.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "transport/trap/reserved.h"
#include "transport/trap/rules.h"

#if defined(__x86_64__)
#define NATIVE_ARCH AUDIT_ARCH_X86_64
#define KERNEL_O_LARGEFILE 0100000
#elif defined(__aarch64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define NATIVE_ARCH AUDIT_ARCH_AARCH64
#define KERNEL_O_LARGEFILE 0400000
#elif defined(__powerpc64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define NATIVE_ARCH AUDIT_ARCH_PPC64LE
#define KERNEL_O_LARGEFILE 0200000
#elif defined(__riscv) && __riscv_xlen == 64
#define NATIVE_ARCH AUDIT_ARCH_RISCV64
#define KERNEL_O_LARGEFILE 0100000
#else
#error "rdmasim needs a 64-bit little-endian machine"
#endif

const uint32_t filter_large_file_flag = KERNEL_O_LARGEFILE;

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

static size_t argument_offset(unsigned int index)
{
	return offsetof(struct seccomp_data, args) + index * sizeof(uint64_t);
}

/* The machine is little-endian, so an argument's lower half comes first. */
static void emit_load_argument(struct program *program, unsigned int index)
{
	emit_load(program, argument_offset(index));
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

/* Each range takes two tests. A number within a range skips the tests of the later ranges. */
static void emit_reserved_test(struct program *program, size_t range_count)
{
	emit_test(program, BPF_JEQ, program->reserved->excepted, TO_MISMATCH, 0);
	for (size_t i = 0; i < range_count; i++) {
		const struct trap_range range = reserved_range(program->reserved, i);
		const size_t later_tests = 2 * (range_count - 1 - i);

		if (later_tests > 0) {
			emit_test(program, BPF_JGE, range.first, 0, 1);
			emit_test(program, BPF_JGE, range.end, 0, later_tests);
		} else {
			emit_test(program, BPF_JGE, range.first, 0, TO_MISMATCH);
			emit_test(program, BPF_JGE, range.end, TO_MISMATCH, 0);
		}
	}
}

/* A mark in the argument's upper half skips the tests of its lower half. */
static void emit_mark_test(struct program *program, unsigned int index)
{
	const size_t range_tests = 1 + 2 * RESERVED_MAIN_RANGES;

	emit_load(program, argument_offset(index) + sizeof(uint32_t));
	emit_test(program, BPF_JEQ, RULES_MARK, 1 + range_tests, 0);
}

static void emit_open_flags_test(struct program *program, uint32_t flags)
{
	emit_test(program, BPF_JEQ, flags, 1, 0);
	emit_test(program, BPF_JEQ, flags | filter_large_file_flag, 0, TO_MISMATCH);
}

static void emit_rule(struct program *program, const struct trap_rule *rule, uint32_t parameter)
{
	const size_t start = program->len;

	for (size_t i = 0; i < TRAP_CONDITIONS_MAX; i++) {
		const struct trap_condition *condition = &rule->when[i];

		if (condition->test == TRAP_TEST_NONE)
			continue;
		if (condition->test == TRAP_TEST_OWN_FILE)
			emit_mark_test(program, condition->arg);
		emit_load_argument(program, condition->arg);
		if (condition->test == TRAP_TEST_VALUE)
			emit_test(program, BPF_JEQ, condition->value, 0, TO_MISMATCH);
		else if (condition->test == TRAP_TEST_PARAMETER)
			emit_test(program, BPF_JEQ, parameter, 0, TO_MISMATCH);
		else if (condition->test == TRAP_TEST_OPEN_FLAGS)
			emit_open_flags_test(program, condition->value);
		else if (condition->test == TRAP_TEST_NOT_ZERO)
			emit_test(program, BPF_JEQ, 0, TO_MISMATCH, 0);
		else if (condition->test == TRAP_TEST_LACKS_BITS)
			emit_test(program, BPF_JSET, condition->value, TO_MISMATCH, 0);
		else
			emit_reserved_test(program, reserved_ranges_tested(condition->test));
	}
	emit_return(program, SECCOMP_RET_USER_NOTIF);
	resolve_jumps(program, start);
}

/* Returns @action if the argument at @index equals @value. */
static void emit_return_if(struct program *program, unsigned int index, uint32_t value,
			   uint32_t action)
{
	emit_load_argument(program, index);
	emit_test(program, BPF_JEQ, value, 0, 1);
	emit_return(program, action);
}

static bool have_same_test(const struct trap_rule *one, const struct trap_rule *other)
{
	for (size_t i = 0; i < TRAP_CONDITIONS_MAX; i++)
		if (one->when[i].test == TRAP_TEST_PARAMETER)
			return false;
	return memcmp(one->when, other->when, sizeof(one->when)) == 0;
}

/* Services that give out sockets trap the same calls, and the filter tests for those only once. */
static bool is_repeated(const struct program *program, const struct trap_service_type *owner,
			const struct trap_rule *wanted)
{
	for (const struct trap_service_type *type = program->services; type != owner; type++)
		for (const struct trap_rule *rule = type->rules; rule->handle; rule++)
			if (rule->nr == wanted->nr && have_same_test(rule, wanted))
				return true;
	return false;
}

/* The system call's number is still loaded when a block is skipped, since every block returns. */
static void emit_block(struct program *program, int nr)
{
	const size_t start = program->len;

	emit_test(program, BPF_JEQ, nr, 0, TO_MISMATCH);
	if (nr == SYS_fcntl || nr == SYS_fchdir)
		emit_return_if(program, 3, FILTER_PASSWORD, SECCOMP_RET_ALLOW);
	for (const struct trap_service_type *type = program->services; type->rules; type++)
		for (const struct trap_rule *rule = type->rules; rule->handle; rule++)
			if (rule->nr == nr && !is_repeated(program, type, rule))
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

/* A block that returns @action if the call's first argument equals @value. */
static void emit_simple_block(struct program *program, int nr, uint32_t value, uint32_t action)
{
	const size_t start = program->len;

	emit_test(program, BPF_JEQ, nr, 0, TO_MISMATCH);
	emit_return_if(program, 0, value, action);
	emit_return(program, SECCOMP_RET_ALLOW);
	resolve_jumps(program, start);
}

static void emit_i386_part(struct program *program)
{
	const size_t start = program->len;

	emit_test(program, BPF_JEQ, AUDIT_ARCH_I386, 0, TO_MISMATCH);
	emit_load(program, offsetof(struct seccomp_data, nr));
	emit_simple_block(program, I386_SOCKET, AF_NETLINK, SECCOMP_RET_USER_NOTIF);
	emit_simple_block(program, I386_SOCKETCALL, I386_SOCKETCALL_SOCKET, SECCOMP_RET_USER_NOTIF);
	emit_return(program, SECCOMP_RET_ALLOW);
	resolve_jumps(program, start);
}

static void emit_program(struct program *program)
{
	emit_load(program, offsetof(struct seccomp_data, arch));
	emit_i386_part(program);
	emit_test(program, BPF_JEQ, NATIVE_ARCH, 1, 0);
	emit_return(program, SECCOMP_RET_ALLOW);

	emit_load(program, offsetof(struct seccomp_data, nr));
	for (const struct trap_service_type *type = program->services; type->rules; type++)
		for (const struct trap_rule *rule = type->rules; rule->handle; rule++)
			if (is_first_for_call(program, type, rule))
				emit_block(program, rule->nr);
	emit_simple_block(program, SYS_seccomp, FILTER_GREETING,
			  SECCOMP_RET_ERRNO | FILTER_GREETING_ERRNO);
	emit_return(program, SECCOMP_RET_ALLOW);
}

int filter_compile(const struct trap_service_type *services, const struct trap_reserved *reserved,
		   struct sock_filter *code)
{
	struct program program = { .code = code, .services = services, .reserved = reserved };

	emit_program(&program);
	if (program.too_long)
		return -E2BIG;
	return (int)program.len;
}
