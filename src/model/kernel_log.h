/*
 * The simulated kernel's log. It keeps the latest LOG_RECORDS_MAX records. A new record wakes the
 * host's wait queue but is no change, since only /dev/kmsg and syslog(2) show it.
 */
#ifndef MODEL_KERNEL_LOG_H
#define MODEL_KERNEL_LOG_H

#include "model/gate.h"
#include "model/world.h"

#define LOG_RECORDS_MAX 8192
#define LOG_TEXT_MAX 1024 /* bytes in one record, as in the kernel */

/* A priority is a facility plus a level, as in <syslog.h>. The kernel's own facility is 0. */
enum { LEVEL_ERROR = 3, LEVEL_WARNING = 4, LEVEL_INFO = 6 };

struct log_record {
	uint64_t time; /* nanoseconds on the machine's monotonic clock, as `dmesg -T` expects */
	uint32_t priority;
	char device[sizeof(((struct pci_config *)0)->address)]; /* a PCI address, or empty */
	char text[];
};

/* kernel_log.c: the records. */

/*
 * Adds @text, less a newline at its end, and cut to the limit. @device may be NULL. Returns 0 or
 * -ENOMEM.
 */
int kernel_log_add(struct world *world, uint32_t priority, const char *device, const char *text);

/* Returns what follows a prefix such as "<3>" in @text, and stores its number; or returns @text. */
const char *kernel_log_take_priority(const char *text, uint32_t *priority);

/* Adds what a program has written to /dev/kmsg. Returns 0, -EINVAL or -ENOMEM. */
int kernel_log_write(struct world *world, const void *data, size_t size);

/* Each appends a record from log->first up to log->next, as /dev/kmsg or syslog(2) gives it. */
int kernel_log_put_kmsg(const struct kernel_log *log, uint64_t number, struct text *out);
int kernel_log_put_syslog(const struct kernel_log *log, uint64_t number, struct text *out);

/* kernel_mlx5.c: what the driver says. Without memory, a line is lost. */

/* Empties the log, and writes what the drivers say as they find the hardware. */
void kernel_log_boot(struct world *world);

/* world_emit() and the gate call these two. @error is a negative errno. */
void kernel_log_change(struct world *world, const struct change *change);
void kernel_log_failure(const struct call *call, struct fault_point point, int error);

/* The events that the action `log` takes, up to a NULL name. */
extern const struct named kernel_log_events[];

/* Whether the adapter's driver is one whose lines are known. */
bool kernel_log_knows_driver(const struct adapter *adapter);
void kernel_log_event(const struct adapter *adapter, uint32_t event);

#endif
