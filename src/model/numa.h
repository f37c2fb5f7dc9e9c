/*
 * The NUMA nodes of a host. They are a view of the machine: its real CPUs are dealt among them, so
 * that a program can bind itself to the CPUs that it finds there.
 */
#ifndef MODEL_NUMA_H
#define MODEL_NUMA_H

#include "base/text.h"

#define NUMA_NODES_MAX 64
#define NUMA_CPUS_MAX 8192 /* as many as Linux supports */
#define NUMA_NO_NODE UINT8_MAX
#define NUMA_MACHINE_CPUS "/sys/devices/system/cpu"

struct numa_config {
	uint32_t node_count; /* 0 leaves the machine's own nodes in place */
};

/* It starts as { 0 }. The CPUs are dealt when a program first asks, which keeps the start short. */
struct numa {
	uint8_t *node_of_cpu; /* NUMA_NO_NODE for a CPU that is offline */
	uint32_t cpu_count; /* 1 more than the highest number that a CPU can have */
	uint32_t node_count;
	uint32_t nodes_with_cpus; /* these are the first nodes; the others have only memory */
};

/*
 * Deals the CPUs that @cpu_dir describes among @node_count nodes, unless that is done already. No
 * node takes a part of one package, cache or core together with CPUs outside it, because hwloc
 * rejects such a node. Returns 0 or -ENOMEM.
 */
int numa_deal(struct numa *numa, const char *cpu_dir, uint32_t node_count);
void numa_release(struct numa *numa);

/* These append a line as the kernel prints it. A @node that does not exist stands for all CPUs. */
int numa_put_cpu_list(const struct numa *numa, int32_t node, struct text *out);
int numa_put_cpu_mask(const struct numa *numa, int32_t node, struct text *out);

/* Appends the line that lists the first @count nodes or CPUs, such as 0-3. */
int numa_put_node_list(uint32_t count, struct text *out);

/* numa_machine.c: the files meminfo and numastat, in which each node has an equal share. */
int numa_put_memory(uint32_t node_count, uint32_t node, struct text *out);
int numa_put_statistics(uint32_t node_count, struct text *out);

/* Appends @status, a reader's own /proc/PID/status, so that it allows the first @count nodes. */
int numa_amend_status(uint32_t count, const char *status, struct text *out);

#endif
