/* PCI functions: the bridges of a host, and the functions that its adapters are on. */
#ifndef MODEL_PCI_H
#define MODEL_PCI_H

#include "model/config.h"
#include "model/pci_space.h"

struct adapter;
struct world;

struct pci_function {
	const struct pci_config *config; /* as it is now: @described, or else @changed */
	const struct pci_config *described;
	struct pci_config *changed; /* room in the table's own memory */
	uint32_t number; /* its position in the world's table, plus 1 */
	struct adapter *adapters; /* the plugged ones, oldest first; see next_on_function */
	uint64_t last_rule_serial; /* see model/file_rules.h */
	struct pci_space space;
	uint32_t virtfn_count; /* how many virtual functions it has */
	uint32_t virtfn; /* for a virtual function, the N of its physical function's link virtfnN */

	/* These are as in struct pci_config. All but @root_owner may be NULL. */
	struct pci_function *bridge, *physfn, *root_owner, *driver_owner;
};

/* The table of a host's functions, for free(). NULL if memory is short. */
struct pci_function *pci_functions_new(const struct host_config *config);

/* Returns NULL for number 0. */
struct pci_function *pci_function_by_number(struct pci_function *table, uint32_t number);

/*
 * Gives the function new values. Its link is also that of its bridge, and of the card's other
 * physical functions. The highest speed and width follow the current ones up, and the current ones
 * follow the highest down.
 */
void pci_change(struct world *world, struct pci_function *function,
		const struct pci_config *wanted);

/* Once the function is off the bus, it is as described again; its link too, once its card is. */
void pci_forget_changes(struct world *world, struct pci_function *function);

static inline bool pci_is_bridge(const struct pci_function *function)
{
	return function->config->secondary_bus != 0;
}

/* A bridge is always on the bus. Any other function comes and goes with its adapters. */
static inline bool pci_is_present(const struct pci_function *function)
{
	return pci_is_bridge(function) || function->adapters != NULL;
}

#endif
