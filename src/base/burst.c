/* Deciding whether requests come in a burst that is worth polling for. */
#include "base/burst.h"

#include <sched.h>

#include "base/process.h"
#include "base/textfile.h"

#define GAP_MAX_NS (300 * NS_PER_US) /* a longer gap between two requests ends the burst */
#define LENGTH_MIN 8 /* fewer requests than this are not a burst */
#define SAMPLE_INTERVAL_NS (2 * NS_PER_MS)

/*
 * The fourth field of /proc/loadavg is RUNNABLE/TOTAL. The runnable threads include this thread and
 * the client.
 */
static bool has_spare_cpus(void)
{
	AUTO(text_free) struct text load = { 0 };
	const char *line, *runnable;
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) < 0 ||
	    textfile_read("/proc/loadavg", &load, NULL) < 0)
		return false;
	line = text_string(&load);
	runnable = memrchr(line, ' ', strcspn(line, "/"));
	return runnable && strtol(runnable, NULL, 10) <= CPU_COUNT(&allowed);
}

static bool is_on_another_cpu(pid_t client)
{
	int cpu = process_cpu(client);

	return cpu >= 0 && cpu != sched_getcpu();
}

void burst_note(struct burst *burst, pid_t client)
{
	uint64_t now = real_time();

	if (now - burst->last_request_at > GAP_MAX_NS)
		*burst = (struct burst){ 0 };
	burst->last_request_at = now;
	if (burst->length < LENGTH_MIN) {
		burst->length++;
		return;
	}
	if (client != 0 && now >= burst->next_sample_at) {
		burst->next_sample_at = now + SAMPLE_INTERVAL_NS;
		burst->worth_polling = is_on_another_cpu(client) && has_spare_cpus();
	}
}

bool burst_expects_more(const struct burst *burst)
{
	return burst->worth_polling && real_time() - burst->last_request_at < GAP_MAX_NS;
}
