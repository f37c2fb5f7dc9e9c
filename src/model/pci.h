/* PCI functions: those that a host's adapters are on, its bridges, and others such as GPUs. */
#ifndef MODEL_PCI_H
#define MODEL_PCI_H

#include "model/config.h"
#include "model/pci_space.h"

struct adapter;
struct world;

struct pci_function {
	struct arena arena; /* holds the description of a function that was made at run time */
	const struct pci_config *config; /* as it is now: @described, or else @changed */
	const struct pci_config *described;
	struct pci_config *changed; /* room in the table's own memory */
	uint32_t number; /* its position in the world's table, plus 1 */
	struct adapter *adapters; /* the plugged ones, oldest first; see next_on_function */
	uint64_t last_rule_serial; /* see model/file_rules.h */
	struct pci_space space;
	bool region_follows_address; /* otherwise its memory region follows from @number */

	/* These start afresh whenever the function comes onto the bus. */
	bool bound; /* its driver is bound to it */
	bool no_autoprobe; /* no driver may bind to its virtual functions without an override */
	char *driver_override; /* the only driver that may bind to it, or NULL */
	struct vf_settings vf_settings;

	struct pci_function **virtfns; /* its virtual functions, on the bus or not */
	uint32_t virtfn_count;
	uint32_t described_vfs; /* so many of them come with it when it is plugged */
	uint32_t vfs_present; /* so many of them are on the bus */
	uint32_t virtfn; /* for a virtual function, the N of its physical function's link virtfnN */

	/* These are as in struct pci_config. All but @root_owner may be NULL. */
	struct pci_function *bridge, *physfn, *root_owner, *driver_owner;
};

/* Makes world->functions from world->config, with room for more. Returns 0 or -ENOMEM. */
int pci_functions_build(struct world *world);
void pci_functions_free(struct world *world);

/* Fills the next free place of the table, which has room. Returns NULL if memory is short. */
struct pci_function *pci_functions_append(struct world *world, const struct pci_config *config);

/* Writes config->address from the numbers. */
void pci_config_name(struct pci_config *config);

/* Returns NULL for number 0. */
struct pci_function *pci_function_by_number(struct pci_function *table, uint32_t number);

/*
 * Gives the function new values. Its link is also that of its bridge, and of the card's other
 * physical functions. The highest speed and width follow the current ones up, and the current ones
 * follow the highest down.
 */
void pci_change(struct world *world, struct pci_function *function,
		const struct pci_config *wanted);

/*
 * Call this when the function has left the bus. It is as described again; its link too, once its
 * card has left.
 */
void pci_leave_bus(struct world *world, struct pci_function *function);

bool pci_driver_is_loaded(const struct world *world, const struct pci_function *function);

/* Why the function's driver may not bind to it, as the end of a sentence; or NULL if it may. */
const char *pci_why_no_driver(const struct world *world, const struct pci_function *function);

/* Whether the function gets its driver as it comes onto the bus. */
bool pci_binds_on_arrival(const struct world *world, const struct pci_function *function);

/* This changes the function alone; core/lifecycle.h moves its adapters too. */
void pci_set_bound(struct world *world, struct pci_function *function, bool bound);

/* Takes @len bytes of @name. None clears the override. Returns 0 or -ENOMEM. */
int pci_set_override(struct world *world, struct pci_function *function, const char *name,
		     size_t len);
void pci_set_autoprobe(struct world *world, struct pci_function *function, bool on);

/* The name of the driver that is bound to the function now, or NULL. */
static inline const char *pci_bound_driver(const struct pci_function *function)
{
	return function->bound ? function->config->driver : NULL;
}

static inline bool pci_is_bridge(const struct pci_function *function)
{
	return function->config->secondary_bus != 0;
}

/* A function that has adapters comes and goes with them. */
static inline bool pci_is_present(const struct pci_function *function)
{
	return !function->config->has_adapters || function->adapters != NULL;
}

#endif
