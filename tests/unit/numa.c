/* Dealing the CPUs of machines of several shapes among NUMA nodes. */
#include "support.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "model/numa.h"

/* As on x86, the first threads of all cores are numbered before the second ones. */
struct machine {
	unsigned int packages, caches, cores, threads; /* each for one of the level above */
	const char *online; /* NULL for all */
};

static void write_file(const char *dir, const char *name, const char *text)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", dir, name);
	for (char *slash = strchr(path + strlen(dir), '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	file = fopen(path, "we");
	assert_non_null(file);
	fprintf(file, "%s\n", text);
	assert_int_equal(fclose(file), 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
	return remove(path);
}

static void write_group(const char *dir, unsigned int cpu, const char *name, unsigned int core,
			unsigned int size)
{
	unsigned int first = core - core % size;

	write_file(dir, format("cpu%u/%s", cpu, name), format("%u-%u", first, first + size - 1));
}

static void deal_machine(struct numa *numa, const struct machine *machine, uint32_t nodes)
{
	unsigned int in_package = machine->caches * machine->cores;
	unsigned int cores = machine->packages * in_package;
	char dir[] = "/tmp/rdmasim-cpus-XXXXXX";

	assert_non_null(mkdtemp(dir));
	write_file(dir, "online", machine->online ?: format("0-%u", cores * machine->threads - 1));
	for (unsigned int cpu = 0; cpu < cores * machine->threads; cpu++) {
		write_group(dir, cpu, "topology/core_siblings_list", cpu % cores, in_package);
		write_group(dir, cpu, "cache/index3/shared_cpu_list", cpu % cores, machine->cores);
		write_group(dir, cpu, "topology/thread_siblings_list", cpu % cores, 1);
	}
	assert_int_equal(numa_deal(numa, dir, nodes), 0);
	assert_int_equal(nftw(dir, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static void no_node_straddles_a_package_a_cache_or_a_core(void **state)
{
	static const struct {
		struct machine machine;
		uint32_t nodes;
		const char *lists;
	} cases[] = {
		{ { 1, 1, 4, 1 }, 1, "0-3\n" },
		{ { 1, 1, 4, 2 }, 2, "0-1,4-5\n2-3,6-7\n" },
		{ { 2, 1, 4, 2 }, 2, "0-3,8-11\n4-7,12-15\n" },
		{ { 2, 1, 4, 1 }, 3, "0-1\n2-3\n4-7\n" },
		{ { 1, 3, 4, 1 }, 2, "0-7\n8-11\n" },
		{ { 1, 1, 2, 2 }, 3, "0\n2\n1,3\n" },
		{ { 1, 1, 1, 2 }, 2, "0\n1\n" },
		{ { 1, 1, 2, 1 }, 4, "0\n1\n\n\n" },
		{ { 1, 1, 1, 1 }, 2, "0\n\n" },
		{ { 2, 1, 4, 1, "0,4-5,7" }, 4, "0\n4\n5\n7\n" },
	};

	each_row(row, cases) {
		AUTO(text_free) struct text lists = { 0 };
		struct numa numa = { 0 };

		deal_machine(&numa, &row->machine, row->nodes);
		for (uint32_t node = 0; node < row->nodes; node++)
			numa_put_cpu_list(&numa, (int32_t)node, &lists);
		numa_release(&numa);
		assert_string_equal(text_string(&lists), row->lists);
	}
}

static void a_mask_has_a_comma_between_words_and_keeps_its_zeros(void **state)
{
	AUTO(text_free) struct text masks = { 0 };
	struct numa numa = { 0 };

	deal_machine(&numa, &(struct machine){ 2, 1, 10, 2 }, 2);
	numa.cpu_count = 40; /* The machine that runs the test may have more. */
	for (int32_t node = -1; node < 2; node++)
		numa_put_cpu_mask(&numa, node, &masks);
	numa_release(&numa);
	assert_string_equal(text_string(&masks), "ff,ffffffff\n00,3ff003ff\nff,c00ffc00\n");
}

SUITE("numa", TEST(no_node_straddles_a_package_a_cache_or_a_core),
      TEST(a_mask_has_a_comma_between_words_and_keeps_its_zeros))
