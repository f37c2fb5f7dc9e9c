/* Actions and scenarios. An input that starts with a digit is a scenario; any other is actions. */
#include <ctype.h>

#include "base/progress.h"
#include "fuzz.h"
#include "session/host.h"

/* The linker puts this in the place of replay_read(), so that no input can open a file. */
int fake_replay_read(const char *path, enum direction direction, struct packet_summary *summary,
		     struct progress *progress, struct rdmasim_error *err) __asm__("__wrap_replay_"
										   "read");

int fake_replay_read(const char *path, enum direction direction, struct packet_summary *summary,
		     struct progress *progress, struct rdmasim_error *err)
{
	if (!same(path, "good.pcap"))
		return error_set(err, -ENOENT, "%s: no such file", path);
	summary->roce = summary->events[EVENT_PACKETS + direction] =
		summary->classes[1][1][4].count = 3;
	summary->events[EVENT_BYTES + direction] = summary->classes[1][1][4].bytes = 300;
	return 0;
}

/* Likewise for kill(), by which `pid=N` asks whether a process lives: here only 100 does. */
int fake_kill(pid_t pid, int number) __asm__("__wrap_kill");

int fake_kill(pid_t pid, int number)
{
	REQUIRE(pid > 0 && number == 0);
	errno = ESRCH;
	return pid == 100 ? 0 : -1;
}

static void run_actions(struct rdmasim_host *host, const uint8_t *data, size_t size)
{
	AUTO(free) char *text = strndup((const char *)data, size);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		struct rdmasim_error err = { 0 };
		size_t devices = host->devices.len;

		if (rdmasim_host_control(host, line, NULL, &err) == 0)
			continue;
		check_message(&err, "");
		REQUIRE(host->devices.len == devices);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct rdmasim_host *host = sample_host();
	struct rdmasim_error err = { 0 };

	if (!size || !isdigit(data[0]))
		run_actions(host, data, size);
	else if (host_load_scenario_text(host, "scenario", (const char *)data, size, &err) < 0)
		check_message(&err, "scenario:");
	rdmasim_host_control(host, "advance 1h", NULL, NULL);
	REQUIRE(rdmasim_host_control(host, "status --json", NULL, NULL) == 0);
	/* Reading the tree takes a hundred times as long as the rest. */
	if (size % 16 == 0)
		read_tree(host);
	rdmasim_host_free(host);
	return 0;
}
