/*
 * An adapter: the hardware behind one RDMA device. It stays in the world while it is unplugged, and
 * keeps its faults, its file rules, its ports' traffic and its record of accesses.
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

struct adapter {
	struct world *world;
	const struct device_config *config;
	struct pci_function *function; /* or NULL */
	struct adapter *next_on_function; /* while it is plugged */
	char name[DEVICE_NAME_SIZE]; /* its device's name, or the last one that the device had */
	uint32_t serial; /* an older adapter has a lower one */
	bool plugged;
	struct rdmasim_device *dev; /* the device that the core has registered on it, or NULL */

	/* An adapter that was made at run time goes for good when it is unplugged. */
	bool temporary;
	struct arena arena; /* holds the description of a temporary adapter or a child */
	struct adapter *parent; /* for a sub-device */
	struct adapter *children, *next_child; /* newest first, plugged or not */

	struct faults *faults; /* see model/faults.h */
	uint32_t callable; /* bit n is set if its last device could call operation n */
	struct file_rules file_rules;
	struct accesses accesses;

	struct rdmasim_device_attr attr;
	VEC(struct label) labels;
	struct hw_counters counters; /* the device's, as opposed to its ports' */
	uint32_t port_count;
	struct hw_port ports[];
};

/* Declares @port as each port of an adapter, or of a registered device, in turn. */
#define each_port(port, owner)                                                                   \
	for (__auto_type port = &(owner)->ports[0]; port < (owner)->ports + (owner)->port_count; \
	     port++)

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

/* Plugs the adapter in as it is described, or a child as its parent is now. Returns 0 or -ENOMEM.
 */
int adapter_plug(struct adapter *adapter);

/* Unplugs the adapter, which drops all that a driver has declared on it. */
void adapter_unplug(struct adapter *adapter);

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
