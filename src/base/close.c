/* musl has no closefrom(), and older containers refuse close_range(). */
#include "base/close.h"

#include <limits.h>
#include <linux/close_range.h>
#include <sys/syscall.h>

#include "base/base.h"

/* Closes the numbers from @first up to, but not including, @end. Returns whether it could. */
static bool close_numbers(unsigned int first, unsigned int end)
{
	return first >= end || syscall(SYS_close_range, first, end - 1, 0) == 0;
}

static void close_one_by_one(int kept, int also_kept)
{
	AUTO(closedir) DIR *open_files = NULL;
	const struct dirent *entry;
	int lowest = 0;

	while (lowest == kept || lowest == also_kept)
		lowest++;
	close(lowest); /* The listing needs a free number. */
	open_files = opendir("/proc/self/fd");
	while (open_files && (entry = readdir(open_files))) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd != kept && fd != also_kept && fd != dirfd(open_files))
			close(fd);
	}
}

void close_in_this_thread_all_but(int kept)
{
	if (syscall(SYS_close_range, kept + 1, UINT_MAX, CLOSE_RANGE_UNSHARE) == 0)
		close_numbers(0, kept);
}

void close_all_but(int kept, int also_kept)
{
	const unsigned int lower = MIN(kept, also_kept), higher = MAX(kept, also_kept);

	if (!close_numbers(0, lower) || !close_numbers(lower + 1, higher) ||
	    !close_numbers(higher + 1, UINT_MAX))
		close_one_by_one(kept, also_kept);
}
