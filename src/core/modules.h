/* Loading and unloading the kernel's modules, with the classes, nodes and devices of each. */
#ifndef CORE_MODULES_H
#define CORE_MODULES_H

#include "core/host.h"
#include "model/kernel_modules.h"

/* How many modules, open files and devices hold @module, as lsmod shows it. */
uint32_t modules_count_users(const struct rdmasim_host *host, uint32_t module);

/* Loads the module and all that it needs, as modprobe does. Returns 0, -EWAIT or -ENOMEM. */
int modules_load(struct rdmasim_host *host, struct call *call, uint32_t module);

/* As delete_module(2): gives -ENOENT if it is not loaded, and -EWOULDBLOCK if it has users. */
int modules_unload(struct rdmasim_host *host, uint32_t module);

#endif
