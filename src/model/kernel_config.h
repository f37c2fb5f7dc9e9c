/* The description of the simulated kernel's modules and log. */
#ifndef MODEL_KERNEL_CONFIG_H
#define MODEL_KERNEL_CONFIG_H

#include "base/base.h"

struct kernel_config {
	bool unused;
};

#endif
