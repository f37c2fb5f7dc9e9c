/* The simulated kernel's modules and log. */
#ifndef MODEL_KERNEL_H
#define MODEL_KERNEL_H

#include "base/base.h"

struct world;

/* A reset builds this anew, and frees the old one. */
struct kernel {
	bool unused;
};

/* This outlasts a reset. It starts as zeros. */
struct kernel_log {
	bool unused;
};

/* world_build() calls this before it adds adapters. Returns 0 or -ENOMEM. */
static inline int kernel_build(struct world *world)
{
	return 0;
}

static inline void kernel_clear(struct world *world)
{
}

static inline void kernel_log_release(struct kernel_log *log)
{
}

#endif
