/* What the NUMA nodes take from the machine's /proc: their memory, and where they are allowed. */
#include "base/textfile.h"
#include "model/numa.h"

#define NODES_PER_MASK_WORD 32
#define LABEL_AND_NUMBER_WIDTH 24 /* of a line in a node's meminfo, after the node's number */

/* A line of a node's file, and the line of the machine's file that it is a share of. */
struct share {
	const char *name;
	const char *of_machine; /* NULL if it has the same name */
};

/* Returns the number after @name at the start of a line of @text, or 0. */
static uint64_t number_after(const char *text, const char *name)
{
	for (const char *line = text; *line; line += strspn(line, "\n")) {
		const char *rest = after_prefix(line, name);

		if (rest && (*rest == ':' || *rest == ' '))
			return strtoull(rest + 1, NULL, 10);
		line += strcspn(line, "\n");
	}
	return 0;
}

static void put_kilobytes(struct text *out, uint32_t node, const char *name, uint64_t value)
{
	int width = LABEL_AND_NUMBER_WIDTH - (int)strlen(name) - 2;

	text_printf(out, "Node %u %s: %*" PRIu64 " kB\n", node, name, width, value);
}

int numa_put_memory(uint32_t node_count, uint32_t node, struct text *out)
{
	static const struct share shares[] = {
		{ "SwapCached" },     { "Active" },	    { "Inactive" },
		{ "Active(anon)" },   { "Inactive(anon)" }, { "Active(file)" },
		{ "Inactive(file)" }, { "Unevictable" },    { "Mlocked" },
		{ "Dirty" },	      { "Writeback" },	    { "FilePages", "Cached" },
		{ "Mapped" },	      { "AnonPages" },	    { "Shmem" },
		{ "KernelStack" },    { "PageTables" },	    { "KReclaimable" },
		{ "Slab" },	      { "SReclaimable" },   { "SUnreclaim" },
		{ "AnonHugePages" },
	};
	static const char *const huge_pages[] = { "Total:", "Free:", "Surp:" };
	AUTO(text_free) struct text machine = { 0 };
	int ret = textfile_read("/proc/meminfo", &machine, NULL);
	const char *text = text_string(&machine);
	uint64_t total = number_after(text, "MemTotal") / node_count;
	uint64_t unused = number_after(text, "MemFree") / node_count;

	if (ret < 0)
		return ret;
	put_kilobytes(out, node, "MemTotal", total);
	put_kilobytes(out, node, "MemFree", unused);
	put_kilobytes(out, node, "MemUsed", total - unused);
	for (size_t i = 0; i < ARRAY_SIZE(shares); i++)
		put_kilobytes(out, node, shares[i].name,
			      number_after(text, shares[i].of_machine ?: shares[i].name) /
				      node_count);
	/* A node has no directory hugepages/, and so no such pages. */
	for (size_t i = 0; i < ARRAY_SIZE(huge_pages); i++)
		text_printf(out, "Node %u HugePages_%-6s %5u\n", node, huge_pages[i], 0);
	return text_status(out);
}

int numa_put_statistics(uint32_t node_count, struct text *out)
{
	static const struct share shares[] = {
		{ "numa_hit" },
		{ "numa_miss" },
		{ "numa_foreign" },
		{ "interleave_hit", "numa_interleave" },
		{ "local_node", "numa_local" },
		{ "other_node", "numa_other" },
	};
	AUTO(text_free) struct text machine = { 0 };
	int ret = textfile_read("/proc/vmstat", &machine, NULL);

	if (ret < 0)
		return ret;
	for (size_t i = 0; i < ARRAY_SIZE(shares); i++)
		text_printf(out, "%s %" PRIu64 "\n", shares[i].name,
			    number_after(text_string(&machine),
					 shares[i].of_machine ?: shares[i].name) /
				    node_count);
	return text_status(out);
}

/* The mask is never shorter than the machine's, since libnuma sizes its own masks by it. */
static void put_allowed_mask(uint32_t count, size_t machine_len, struct text *out)
{
	size_t words =
		MAX(howmany(machine_len, sizeof("ffffffff")), howmany(count, NODES_PER_MASK_WORD));

	while (words-- > 0) {
		uint64_t below = words * NODES_PER_MASK_WORD;
		uint64_t bits = count > below ? MIN(count - below, NODES_PER_MASK_WORD) : 0;

		text_printf(out, "%08" PRIx64 "%s", (UINT64_C(1) << bits) - 1, words ? "," : "\n");
	}
}

int numa_amend_status(uint32_t count, const char *status, struct text *out)
{
	while (*status) {
		size_t len = strcspn(status, "\n");
		const char *mask = after_prefix(status, "Mems_allowed:\t");

		if (status[len])
			len++;
		if (mask) {
			text_put(out, "Mems_allowed:\t");
			put_allowed_mask(count, strcspn(mask, "\n"), out);
		} else if (after_prefix(status, "Mems_allowed_list:\t")) {
			text_put(out, "Mems_allowed_list:\t");
			numa_put_node_list(count, out);
		} else if (after_prefix(status, "State:\t")) {
			/* The process sleeps only because it waits for this text. */
			text_put(out, "State:\tR (running)\n");
		} else {
			text_append(out, status, len);
		}
		status += len;
	}
	return text_status(out);
}
