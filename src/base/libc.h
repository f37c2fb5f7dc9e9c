/* What the source uses of glibc, and musl lacks. base.h includes this for every file. */
#ifndef BASE_LIBC_H
#define BASE_LIBC_H

#include <errno.h>
#include <stdint.h>
#include <unistd.h>

#ifndef __GLIBC__

#include <sys/stat.h>
#include <sys/syscall.h>

#ifndef UINT64_WIDTH
#define UINT64_WIDTH 64
#endif

#ifndef ALLPERMS
#define ALLPERMS 07777
#define DEFFILEMODE 0666
#endif

#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call)                          \
	({                                                \
		long retried_;                            \
		do                                        \
			retried_ = (long)(call);          \
		while (retried_ == -1 && errno == EINTR); \
		retried_;                                 \
	})
#endif

/* Only newer releases have statx(), so the kernel's structs get names that cannot clash. */
#define statx kernel_statx
#define statx_timestamp kernel_statx_timestamp
#include <linux/stat.h>

static inline int statx(int dir, const char *path, int flags, unsigned int mask,
			struct statx *status)
{
	return (int)syscall(SYS_statx, dir, path, flags, mask, status);
}

#endif
#endif
