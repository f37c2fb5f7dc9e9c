/*
 * An adapter: the hardware behind one RDMA device, or behind netdevs alone. It stays in the world
 * while it is unplugged, and keeps its faults, its file rules, its ports' traffic and its record of
 * accesses. core/lifecycle.h moves it from state to state.
 */
#ifndef MODEL_ADAPTER_H
#define MODEL_ADAPTER_H

#include "model/accesses.h"
#include "model/file_rules.h"
#include "model/port.h"
#include "model/world.h"

#define LABEL_SIZE (LABEL_LENGTH_MAX + 1)

/* Room for a new text of the member of struct rdmasim_device_attr at @offset. */
struct label {
	size_t offset;
	char *text;
};

/* Each state includes those before it. */
enum adapter_state {
	ADAPTER_UNPLUGGED,
	ADAPTER_PLUGGED, /* it is on the bus */
	ADAPTER_BOUND, /* it has a driver, and its netdevs exist */
	ADAPTER_REGISTERED, /* it has an RDMA device */
};

struct adapter {
	struct world *world;
	const struct device_config *config;
	struct pci_function *function; /* or NULL */
	struct adapter *next_on_function; /* while it is plugged */
	char name[DEVICE_NAME_SIZE]; /* its device's name, or the last one that the device had */
	uint32_t serial; /* an older adapter has a lower one */
	bool plugged, bound;
	bool announced; /* observers have been told that it is bound */
	bool has_new_counts; /* see world_announce_counts_soon() */
	bool unplugged_by_name; /* so a virtual function does not return with its physical one */
	struct rdmasim_device *dev; /* the device that the core has registered on it, or NULL */

	/* An adapter that was made at run time goes for good when it is unplugged. */
	bool temporary;
	struct arena arena; /* holds the description of a temporary adapter or a child */
	struct adapter *parent; /* for a sub-device */
	struct adapter *children, *next_child; /* newest first, plugged or not */

	struct adapter *bond; /* for a leg, the adapter of the bond's RDMA device */
	struct adapter *legs, *next_leg; /* in the order of their PCI functions */

	struct faults *faults; /* see model/faults.h */
	uint32_t callable; /* bit n is set if its last device could call operation n */
	struct file_rules file_rules;
	struct accesses accesses;

	struct rdmasim_device_attr attr;
	struct verbs_config verbs; /* registration fills in the limits that are not given */
	VEC(struct label) labels;
	struct hw_counters counters; /* the device's, as opposed to its ports' */
	uint32_t port_count;
	struct hw_port ports[];
};

/* Declares @port as each port of an adapter, or of a registered device, in turn. */
#define each_port(port, owner)                                                                   \
	for (__auto_type port = &(owner)->ports[0]; port < (owner)->ports + (owner)->port_count; \
	     port++)

#define each_leg(leg, of) for (struct adapter *leg = (of)->legs; leg; leg = leg->next_leg)

/* Declares @item as each adapter of a PCI function, plugged or not, but for sub-devices. */
#define each_adapter_of(item, world, function)                                    \
	for (struct adapter *item = adapter_next_of(world, function, NULL); item; \
	     item = adapter_next_of(world, function, item))

/* The step of that loop. @previous is NULL for the first. */
struct adapter *adapter_next_of(const struct world *world, const struct pci_function *function,
				const struct adapter *previous);

/* A leg stands for its bond, and any other adapter for itself. */
static inline struct adapter *adapter_whole(struct adapter *adapter)
{
	return adapter->bond ?: adapter;
}

enum adapter_state adapter_state(const struct adapter *adapter);

/* The state in words that can follow "NAME is". */
const char *adapter_state_text(const struct adapter *adapter);

/* Adds an unplugged adapter to the world. @config must outlive it. */
int adapter_add(struct world *world, const struct device_config *config, struct adapter **added,
		struct rdmasim_error *err);

/* Adds a temporary adapter, and moves @arena, which holds @config, into it. NULL on failure. */
struct adapter *adapter_add_temporary(struct world *world, const struct device_config *config,
				      struct arena *arena);

/* Adds an unplugged adapter for a sub-device of @parent, with the name and file rules of @own. */
int adapter_add_child(struct adapter *parent, const struct device_config *own, uint32_t port_count,
		      struct adapter **added, struct rdmasim_error *err);

/* Takes an unplugged adapter and its children out of the world, and frees them. */
void adapter_remove(struct adapter *adapter);

/* Plugs the adapter in as it is described, or a child as its parent is now. 0 or -ENOMEM. */
int adapter_plug(struct adapter *adapter);
void adapter_unplug(struct adapter *adapter);

/* The adapter's netdevs come and go with these. Its link and its port counters stay as they are. */
void adapter_bind(struct adapter *adapter);
void adapter_unbind(struct adapter *adapter);

/* Lets traffic flow through a bound adapter that gets no RDMA device. */
void adapter_run_without_device(struct adapter *adapter);

/* Drops all that the driver of its RDMA device has declared on the adapter. */
void adapter_drop_device(struct adapter *adapter);

/* Returns 0 or -ENOMEM. Going back to the name in the description cannot fail. */
int adapter_set_name(struct adapter *adapter, const char *name);

/*
 * The adapters, oldest first, that may be known by @name: as their name, as the name in their
 * description, or as the address of their PCI function. The caller compares the one that it means.
 */
const struct id_table *adapters_called(const struct world *world, const char *name);

/* The same for a pattern of fnmatch(3), as text_index_search() gives them. NULL stands for all. */
const struct id_table *adapters_called_like(struct world *world, const char *pattern);

/*
 * The LABEL_SIZE bytes for the text of the member of @attr at @offset. They last as long as the
 * adapter, so a driver may keep the pointer. NULL if memory is short at the first call.
 */
char *adapter_label(struct adapter *adapter, size_t offset);

/* The port with that number, or NULL. */
struct hw_port *adapter_port(struct adapter *adapter, uint32_t number);

/* The newest plugged adapter that cannot be plugged without @adapter, or NULL. */
struct adapter *adapter_newest_dependant(const struct adapter *adapter);

#endif
