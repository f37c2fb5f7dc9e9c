#include "base/burst.h"

#include <sched.h>

#include "base/process.h"
#include "base/textfile.h"

#define GAP_NS (300 * NS_PER_US) /* a longer one ends the burst */
#define LENGTH_LEAST 8
#define SAMPLE_NS (2 * NS_PER_MS)

/* The fourth field of /proc/loadavg counts what can run now, this thread and the client too. */
static bool has_spare_cpus(void)
{
	AUTO(text_free) struct text load = { 0 };
	const char *field;
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) < 0 ||
	    textfile_read("/proc/loadavg", &load, NULL) < 0)
		return false;
	field = memrchr(text_string(&load), ' ', strcspn(text_string(&load), "/"));
	return field && strtol(field, NULL, 10) <= CPU_COUNT(&allowed);
}

void burst_note(struct burst *burst, pid_t client)
{
	uint64_t now = real_time();

	if (now - burst->last > GAP_NS)
		*burst = (struct burst){ 0 };
	burst->last = now;
	if (burst->length < LENGTH_LEAST) {
		burst->length++;
		return;
	}
	if (client && now >= burst->sample_at) {
		int cpu = process_cpu(client);

		burst->sample_at = now + SAMPLE_NS;
		burst->apart = cpu >= 0 && cpu != sched_getcpu() && has_spare_cpus();
	}
}

bool burst_expects_more(const struct burst *burst)
{
	return burst->apart && real_time() - burst->last < GAP_NS;
}
