/* What /proc tells about the series of thread ids. */
#include "transport/trap/thread_ids.h"

#include <sched.h>

#include "base/textfile.h"

/* Returns the number that follows the last @key in the file. An empty @key is the file's start. */
static int64_t read_number(const char *path, const char *key)
{
	AUTO(text_free) struct text content = { 0 };
	const char *number = NULL;

	if (textfile_read(path, &content, NULL) < 0 || content.len == 0)
		return -1;
	if (key[0] == '\0')
		return strtoll(text_string(&content), NULL, 10);
	for (const char *at = strstr(text_string(&content), key); at; at = strstr(number, key))
		number = at + strlen(key);
	return number ? strtoll(number, NULL, 10) : -1;
}

/* Not every kernel has the first file, and LXC replaces the second. */
int64_t thread_ids_latest(void)
{
	int64_t id = read_number("/proc/sys/kernel/ns_last_pid", "");

	return id >= 0 ? id : read_number("/proc/loadavg", " ");
}

int64_t thread_ids_limit(void)
{
	return read_number("/proc/sys/kernel/pid_max", "");
}

int64_t thread_ids_made(void)
{
	return read_number("/proc/stat", "\nprocesses ");
}

bool thread_ids_in_use(pid_t id)
{
	return sched_getscheduler(id) >= 0 || errno != ESRCH;
}
