/* The state of the simulated kernel's modules (model/kernel_modules.h) and log (kernel_log.h). */
#ifndef MODEL_KERNEL_H
#define MODEL_KERNEL_H

#include "base/vec.h"
#include "model/kernel_config.h"

#define MODULES_MAX 64 /* so that a set of modules is a uint64_t, with a bit for each number */

struct world;

/* A module that the table of known modules lacks: a PCI driver, or one of `extra_modules`. */
struct other_module {
	char name[MODULE_NAME_MAX + 1];
	bool is_driver;
};

/* A reset builds this anew, and frees the old one. */
struct kernel {
	uint64_t loaded;
	uint64_t ever_loaded;
	VEC(struct other_module) others; /* their numbers follow those of the known modules */
};

/* This outlasts a reset. It starts as zeros. Records are known by their sequence numbers. */
struct kernel_log {
	VEC(struct log_record *) ring; /* by sequence number, modulo the limit */
	uint64_t first, next; /* the oldest record that is kept, and the one to come */
	uint64_t cleared; /* `dmesg -C` has cleared the records before this one */
	uint64_t consumed; /* syslog(2) has read, and so consumed, the records before this one */
	size_t consumed_bytes; /* and so much of that record */
	bool has_booted;
	bool has_told_of_writes; /* the user knows where a write to /dev/kmsg goes */
};

/* world_build() calls this before it adds adapters. Returns 0 or -ENOMEM. */
int kernel_build(struct world *world);
void kernel_clear(struct world *world);
void kernel_log_release(struct kernel_log *log);

#endif
