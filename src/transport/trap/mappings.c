/* Three tests, from the cheapest to the dearest. Nearly every copy is cleared by the first. */
#include "transport/trap/mappings.h"

#include <fcntl.h>
#include <stdio.h>

#include "transport/served_files.h"
#include "transport/trap/client_user.h"

#define PAGE_IS_PRESENT (UINT64_C(1) << 63) /* in an entry of /proc/TID/pagemap */
#define ENTRIES_AT_ONCE 256

static bool span_is_present(int pagemap, const struct client_span *span)
{
	const uint64_t page_size = getpagesize();
	const uint64_t end = add_saturating(span->address, span->len);
	const uint64_t end_page = add_saturating(end, page_size - 1) / page_size;

	for (uint64_t page = span->address / page_size; page < end_page; page += ENTRIES_AT_ONCE) {
		uint64_t entries[ENTRIES_AT_ONCE];
		const size_t count = MIN(end_page - page, ENTRIES_AT_ONCE);
		const size_t len = count * sizeof(entries[0]);

		if (pread(pagemap, entries, len, (off_t)(page * sizeof(entries[0]))) !=
		    (ssize_t)len)
			return false;
		for (size_t i = 0; i < count; i++)
			if (!(entries[i] & PAGE_IS_PRESENT))
				return false;
	}
	return true;
}

static bool all_are_present(pid_t tid, const struct client_span *spans, size_t count)
{
	AUTO(close) int pagemap = client_user_open(tid, "pagemap", O_RDONLY);

	for (size_t i = 0; i < count; i++)
		if (!span_is_present(pagemap, &spans[i]))
			return false;
	return true;
}

/* A line of /proc/TID/maps is START-END RIGHTS OFFSET DEVICE INODE PATH. */
static bool maps_served_file(const char *line, const struct client_span *spans, size_t count)
{
	const int fields_before_inode = 4;
	char *dash;
	const uint64_t start = strtoull(line, &dash, 16), end = strtoull(dash + 1, NULL, 16);
	const char *inode = line;

	for (int i = 0; inode && i < fields_before_inode; i++)
		inode = strchr(inode + 1, ' ');
	if (!inode || !served_files_has(strtoull(inode, NULL, 10)))
		return false;
	for (const struct client_span *span = spans; span < spans + count; span++)
		if (span->address < end && add_saturating(span->address, span->len) > start)
			return true;
	return false;
}

static bool any_is_in_served_file(pid_t tid, const struct client_span *spans, size_t count)
{
	AUTO(close) int fd = client_user_open(tid, "maps", O_RDONLY);
	AUTO(free) char *line = NULL;
	FILE *maps = fdopen(fd, "r");
	size_t room = 0;
	bool found = false;

	if (!maps)
		return false;
	take_fd(&fd);
	while (!found && getline(&line, &room, maps) > 0)
		found = maps_served_file(line, spans, count);
	fclose(maps);
	return found;
}

bool mappings_would_deadlock(pid_t tid, const struct client_span *spans, size_t count)
{
	return served_files_exist() && !all_are_present(tid, spans, count) &&
		any_is_in_served_file(tid, spans, count);
}
