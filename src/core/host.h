/* A host: the one state behind every view. One thread owns it, so nothing locks. */
#ifndef CORE_HOST_H
#define CORE_HOST_H

#include "base/map.h"
#include "base/vec.h"
#include "model/config.h"
#include "model/world.h"

struct adapter;

/* Simulated time, in nanoseconds from the host's start. */
struct clock {
	bool manual;
	uint64_t origin; /* real time at simulated time 0 */
	uint64_t manual_now;
	uint64_t limit; /* time stands still here until a due scenario step has been taken */
};

struct rdmasim_host {
	struct world world;
	struct clock clock;
	const struct host_config *config; /* NULL until loaded */
	bool exclusive, privileged_qkey;

	VEC(const struct rdmasim_driver *) drivers;
	VEC(struct adapter *) adapters; /* plugged or not */
	VEC(struct rdmasim_device *) devices; /* registered, in order of index */
	uint32_t next_index;
	uint32_t *function_users; /* by PCI function number: the registered devices on it */
	VEC(struct rdmasim_port *) umads; /* by number; NULL where free */
	VEC(struct rdmasim_device *) uverbs; /* likewise */
	int64_t exited_owners;

	struct call *call; /* the request being served, if it can wait */
	struct map access_names;

	/* What the layers above keep with the host. */
	struct arena driver_copies;
	struct umad_file *umad_files;
	void (*warn)(void *data, const char *message);
	void *warn_data;
};

void host_init(struct rdmasim_host *host, bool manual_clock);

/* Plugs every device of @config, which must outlive the host; or none. */
int host_adopt(struct rdmasim_host *host, const struct host_config *config,
	       struct rdmasim_error *err);

/* Frees what the core holds. */
void host_release(struct rdmasim_host *host);

uint64_t host_now(const struct rdmasim_host *host);
uint64_t host_ticks(const struct rdmasim_host *host);

const struct rdmasim_driver *host_find_driver(const struct rdmasim_host *host, const char *name);
struct rdmasim_device *host_device_by_index(const struct rdmasim_host *host, uint32_t index);
struct rdmasim_device *host_device_by_name(const struct rdmasim_host *host, const char *name);

/* The position in host->devices of the first device whose index is at least @index. */
size_t host_device_position(const struct rdmasim_host *host, uint32_t index);

#define host_changed(host, what, ...) \
	world_emit(&(host)->world, &(struct change){ what, __VA_ARGS__ })

#endif
