/* Answering set_mempolicy(), mbind() and get_mempolicy() for the NUMA nodes that the machine lacks.
 */
#include "transport/memory_policy.h"

#include <linux/mempolicy.h>
#include <sys/syscall.h>

#define MASK_BITS 64
#define MASK_BITS_MAX 32768 /* one page */
#define KERNEL_NODES_MAX 1024
#define MODE_PREFERRED_MANY 5 /* Older headers lack these two. */
#define MODE_WEIGHTED_INTERLEAVE 6

/* Only the first 64 nodes of a mask count here. */
struct memory_policy {
	struct trap_service service;
	uint64_t host_nodes;
};

static uint64_t first_bits(uint64_t count)
{
	return count >= MASK_BITS ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static uint64_t machine_nodes(void)
{
	uint64_t mask[KERNEL_NODES_MAX / MASK_BITS] = { 0 };

	if (syscall(SYS_get_mempolicy, NULL, mask, KERNEL_NODES_MAX, NULL, MPOL_F_MEMS_ALLOWED) < 0)
		return 0;
	return mask[0];
}

/* The kernel refuses a mask with a node beyond its built-in limit, which may be as low as 2. */
static bool kernel_takes(uint64_t nodes)
{
	return (nodes & machine_nodes()) &&
		syscall(SYS_mbind, NULL, 0, MPOL_BIND, &nodes, MASK_BITS + 1, 0) == 0;
}

static bool names_nodes(uint32_t mode)
{
	uint32_t kind = mode & ~MPOL_MODE_FLAGS;

	/* Relative numbers count the allowed nodes round and round, so the kernel takes any. */
	if (mode & MPOL_F_RELATIVE_NODES)
		return false;
	return kind == MPOL_PREFERRED || kind == MPOL_BIND || kind == MPOL_INTERLEAVE ||
		kind == MODE_PREFERRED_MANY || kind == MODE_WEIGHTED_INTERLEAVE;
}

/*
 * @args are the mode, the address of the mask, and 1 more than the number of its bits. The kernel
 * takes a mask with any node that it has. Whatever is unusual, or fails, is left to it too.
 */
static int64_t answer(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const struct memory_policy *policy = container_of(service, struct memory_policy, service);
	uint64_t nodes = 0;
	const struct client_span mask = { .address = args[1],
					  .data = &nodes,
					  .len = sizeof(nodes) };

	if (!names_nodes(args[0]) || args[2] < 2 || call->client->read_memory(call, &mask, 1) < 0)
		return TRAP_LET_THROUGH;
	nodes &= first_bits(args[2] - 1);
	if (!(nodes & policy->host_nodes) || kernel_takes(nodes))
		return TRAP_LET_THROUGH;
	return 0;
}

/* The same three arguments follow the start and the length of a range of memory. */
static int64_t on_mbind(struct trap_service *service, struct call *call, const uint64_t *args)
{
	if (args[0] % getpagesize())
		return TRAP_LET_THROUGH;
	return answer(service, call, args + 2);
}

/*
 * Tells which nodes a thread may use. @args are the address of a mode, that of the mask, and 1 more
 * than the number of the mask's bits.
 */
static int64_t on_get_allowed(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const struct memory_policy *policy = container_of(service, struct memory_policy, service);
	const uint64_t mask[MASK_BITS_MAX / MASK_BITS] = { policy->host_nodes };
	const int mode = MPOL_DEFAULT;
	int ret = 0;

	if (!args[1] || args[2] < 2 || args[2] - 1 > MASK_BITS_MAX)
		return TRAP_LET_THROUGH;
	if (policy->host_nodes > first_bits(args[2]))
		return -EINVAL;
	if (args[0])
		ret = call_write_memory(call, args[0], &mode, sizeof(mode));
	if (ret == 0)
		ret = call_write_memory(call, args[1], mask,
					howmany(args[2] - 1, MASK_BITS) * sizeof(*mask));
	return ret == 0 ? 0 : TRAP_LET_THROUGH;
}

const struct trap_rule memory_policy_rules[] = {
	{ SYS_get_mempolicy, { TRAP_ARG_IS(4, MPOL_F_MEMS_ALLOWED) }, on_get_allowed },
	{ SYS_set_mempolicy, { TRAP_ARG_IS_NOT_ZERO(0) }, answer },
	{ SYS_mbind, { TRAP_ARG_IS_NOT_ZERO(2) }, on_mbind },
	{ 0 },
};

static void memory_policy_free(struct trap_service *service)
{
	free(container_of(service, struct memory_policy, service));
}

int memory_policy_start(uint32_t node_count, struct trap_service **service,
			struct rdmasim_error *err)
{
	static const struct trap_service_ops ops = { .free = memory_policy_free };
	struct memory_policy *policy = malloc(sizeof(*policy));

	if (!policy)
		return error_no_memory(err);
	*policy =
		(struct memory_policy){ .service.ops = &ops, .host_nodes = first_bits(node_count) };
	*service = &policy->service;
	return 0;
}
