/* Dealing the machine's CPUs among a host's NUMA nodes, and printing sets of CPUs. */
#include "model/numa.h"

#include <limits.h>
#include <stdio.h>
#include <sys/sysinfo.h>

#include "base/textfile.h"

#define BITS_PER_MASK_WORD 32
#define BITS_PER_DIGIT 4

/* Each file lists the CPUs that share something with a CPU. The larger groups come first. */
static const char *const group_files[] = {
	"topology/core_siblings_list",	"topology/die_cpus_list",
	"cache/index3/shared_cpu_list", "topology/cluster_cpus_list",
	"cache/index2/shared_cpu_list", "topology/thread_siblings_list",
};
#define LAST_LEVEL ARRAY_SIZE(group_files)

/* On each level, a group is known by its first CPU. On the last level, each CPU is a group. */
struct cpu {
	uint32_t group[LAST_LEVEL + 1];
};

/* A run of CPUs, or of nodes. */
struct span {
	uint32_t first, count;
};

/* Where the machine lacks a file, all CPUs are in group 0 on that level. */
static struct cpu read_cpu(const char *cpu_dir, uint32_t number)
{
	struct cpu cpu = { .group[LAST_LEVEL] = number };

	for (size_t level = 0; level < LAST_LEVEL; level++) {
		AUTO(text_free) struct text list = { 0 };
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s/cpu%u/%s", cpu_dir, number, group_files[level]);
		if (textfile_read(path, &list, NULL) == 0)
			cpu.group[level] = strtoul(text_string(&list), NULL, 10);
	}
	return cpu;
}

/* Fills @cpus from a list such as 0-3,8, and returns how many there are. */
static uint32_t read_listed_cpus(const char *cpu_dir, const char *list, struct cpu *cpus)
{
	uint32_t count = 0;

	for (char *end; *list >= '0' && *list <= '9'; list = *end ? end + 1 : end) {
		unsigned long first = strtoul(list, &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		for (unsigned long number = first;
		     number <= last && number < NUMA_CPUS_MAX && count < NUMA_CPUS_MAX; number++)
			cpus[count++] = read_cpu(cpu_dir, number);
	}
	return count;
}

static uint32_t read_online_cpus(const char *cpu_dir, struct cpu *cpus)
{
	AUTO(text_free) struct text list = { 0 };
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/online", cpu_dir);
	if (textfile_read(path, &list, NULL) < 0)
		numa_put_node_list(get_nprocs(), &list);
	return read_listed_cpus(cpu_dir, text_string(&list), cpus);
}

static int by_groups(const void *a, const void *b)
{
	const struct cpu *left = a, *right = b;

	for (size_t level = 0; level <= LAST_LEVEL; level++)
		if (left->group[level] != right->group[level])
			return left->group[level] < right->group[level] ? -1 : 1;
	return 0;
}

/* How many of the @count CPUs are in the group of the first. */
static uint32_t group_size(const struct cpu *cpus, uint32_t count, size_t level)
{
	uint32_t size = 1;

	while (size < count && cpus[size].group[level] == cpus[0].group[level])
		size++;
	return size;
}

/*
 * With at least as many groups as nodes, each node gets whole groups. Otherwise each group gets
 * whole nodes, by its size, and is divided on the next level. There are never more nodes than CPUs.
 */
static void deal(struct numa *numa, const struct cpu *cpus, uint32_t count, struct span nodes,
		 size_t level)
{
	uint32_t groups = 0, nodes_given = 0;

	for (uint32_t at = 0; at < count; at += group_size(cpus + at, count - at, level))
		groups++;
	for (uint32_t at = 0, group = 0; at < count; group++) {
		uint32_t size = group_size(cpus + at, count - at, level);

		if (groups >= nodes.count || level == LAST_LEVEL) {
			for (uint32_t i = at; i < at + size; i++)
				numa->node_of_cpu[cpus[i].group[LAST_LEVEL]] =
					nodes.first + group * nodes.count / groups;
		} else {
			uint32_t nodes_left = nodes.count - nodes_given;
			uint32_t later_groups = groups - group - 1;
			uint32_t by_size = howmany(nodes_left * size, count - at);
			const struct span share = { nodes.first + nodes_given,
						    MIN(by_size, nodes_left - later_groups) };

			deal(numa, cpus + at, size, share, level + 1);
			nodes_given += share.count;
		}
		at += size;
	}
}

int numa_deal(struct numa *numa, const char *cpu_dir, uint32_t node_count)
{
	AUTO(free) struct cpu *cpus = NULL;
	uint32_t online;

	if (numa->node_of_cpu && numa->node_count == node_count)
		return 0;
	numa_release(numa);
	cpus = malloc(NUMA_CPUS_MAX * sizeof(*cpus));
	if (!cpus)
		return -ENOMEM;
	numa->node_of_cpu = malloc(NUMA_CPUS_MAX);
	if (!numa->node_of_cpu)
		return -ENOMEM;
	memset(numa->node_of_cpu, NUMA_NO_NODE, NUMA_CPUS_MAX);

	online = read_online_cpus(cpu_dir, cpus);
	numa->cpu_count = MIN(get_nprocs_conf(), NUMA_CPUS_MAX);
	for (uint32_t i = 0; i < online; i++)
		numa->cpu_count = MAX(numa->cpu_count, cpus[i].group[LAST_LEVEL] + 1);
	numa->node_count = node_count;
	numa->nodes_with_cpus = MIN(node_count, online);
	qsort(cpus, online, sizeof(*cpus), by_groups);
	deal(numa, cpus, online, (struct span){ 0, numa->nodes_with_cpus }, 0);
	return 0;
}

void numa_release(struct numa *numa)
{
	free(numa->node_of_cpu);
	*numa = (struct numa){ 0 };
}

static bool has_cpu(const struct numa *numa, int32_t node, uint32_t cpu)
{
	if (cpu >= numa->cpu_count || numa->node_of_cpu[cpu] == NUMA_NO_NODE)
		return false;
	return node < 0 || (uint32_t)node >= numa->node_count || numa->node_of_cpu[cpu] == node;
}

int numa_put_cpu_list(const struct numa *numa, int32_t node, struct text *out)
{
	const char *separator = "";

	for (uint32_t cpu = 0; cpu < numa->cpu_count; cpu++) {
		bool continues = cpu > 0 && has_cpu(numa, node, cpu - 1);

		if (!has_cpu(numa, node, cpu))
			continue;
		if (!continues)
			text_printf(out, "%s%u", separator, cpu);
		else if (!has_cpu(numa, node, cpu + 1))
			text_printf(out, "-%u", cpu);
		separator = ",";
	}
	return text_put(out, "\n");
}

int numa_put_cpu_mask(const struct numa *numa, int32_t node, struct text *out)
{
	for (uint32_t digit = howmany(numa->cpu_count, BITS_PER_DIGIT); digit-- > 0;) {
		uint32_t first = digit * BITS_PER_DIGIT;
		unsigned int value = 0;

		for (uint32_t bit = 0; bit < BITS_PER_DIGIT; bit++)
			if (has_cpu(numa, node, first + bit))
				value |= BIT(bit);
		text_printf(out, "%x", value);
		if (first > 0 && first % BITS_PER_MASK_WORD == 0)
			text_put(out, ",");
	}
	return text_put(out, "\n");
}

int numa_put_node_list(uint32_t count, struct text *out)
{
	if (count == 0)
		return text_put(out, "\n");
	if (count == 1)
		return text_put(out, "0\n");
	return text_printf(out, "0-%u\n", count - 1);
}
