/* What a host file says of the kernel's modules, beside `modules`. */
#ifndef MODEL_KERNEL_CONFIG_H
#define MODEL_KERNEL_CONFIG_H

#include "base/base.h"

#define MODULE_NAME_MAX 55 /* as in the kernel */
#define EXTRA_MODULES_MAX 24
#define MODULE_VERSION_MAX 63
#define MLX5_DEFAULT_VERSION "6.12.0"

struct kernel_config {
	const char **extra_modules;
	uint32_t extra_module_count;
	const char *mlx5_version; /* NULL stands for the default, and "" for none */
};

#endif
