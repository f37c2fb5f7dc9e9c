/*
 * The catalog is what capture knows about the simulator's drivers and built-in models. It is all
 * found out by loading them, so a new model or a new group of counters needs no change in capture.
 */
#ifndef CAPTURE_CATALOG_H
#define CAPTURE_CATALOG_H

#include "capture/snapshot.h"
#include "model/config.h"

#define GENERIC_DRIVER "generic"

/* A key of `firmware`. */
struct catalog_capability {
	const char *name;
	bool on_by_default;
	/*
	 * The counters that a port has only with this capability. The list is empty if another
	 * capability, which adds fewer counters, adds one of these too.
	 */
	VEC(const char *) counters;
	bool counters_are_optional; /* they have no files, so only netlink shows them */
};

/* A driver that simulates one particular kernel driver, as the generic driver does not. */
struct catalog_driver {
	const char *name;
	uint32_t id; /* the kernel's number for the driver */
	uint32_t vendor_id;
	uint32_t default_pma; /* enum rdmasim_pma_kind */
	bool obeys_pma_key; /* the key `pma` changes which counters a port shows */
	VEC(struct catalog_capability) capabilities;
};

struct catalog_model {
	const char *name;
	struct host_config *config;
	const struct device_config *device; /* its name is the pattern, such as "rxe%d" */
	const struct pci_config *function; /* or NULL */
	const char *pci_driver; /* "" if the model has no PCI function */
};

/* It starts as { 0 }. */
struct catalog {
	VEC(struct catalog_driver) drivers;
	VEC(struct catalog_model) models;
	struct rdmasim_host *host; /* owns the drivers that the models refer to */
};

/* A failure is remembered in @snapshot, which also holds the catalog's strings. */
void catalog_load(struct catalog *catalog, struct snapshot *snapshot);
void catalog_free(struct catalog *catalog);

/* Returns NULL if @driver has no such capability, or if @driver is NULL. */
const struct catalog_capability *catalog_find_capability(const struct catalog_driver *driver,
							 const char *name);

#endif
