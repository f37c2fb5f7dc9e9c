/* A node's id, name, parent, mode and path, all worked out from the row of its kind. */
#include "views/sysfs/node.h"

#include <pthread.h>
#include <stdio.h>

/* The fields of an id, from its lowest bit up. The kind takes the 7 bits that are left. */
enum { ITEM_BITS = 16, PORT_BITS = 10, OWNER_BITS = 24, GROUP_BITS = 6 };
enum {
	PORT_SHIFT = ITEM_BITS,
	OWNER_SHIFT = PORT_SHIFT + PORT_BITS,
	GROUP_SHIFT = OWNER_SHIFT + OWNER_BITS,
	KIND_SHIFT = GROUP_SHIFT + GROUP_BITS,
};

/* An added node has no port, and its item takes that field too. */
_Static_assert(ADDED_NUMBER_BITS == ITEM_BITS + PORT_BITS,
	       "an added path's number fits into an id");

/*
 * In the owner field, 0 is none, a device is its serial plus 1, and a PCI function is its number
 * plus this. In the port field, 0 is none, and a port is its position plus 1.
 *
 * A netdev is its position, from 1, plus this. Its port field is never 0, and tells its lives
 * apart.
 */
#define FUNCTION_OWNERS REGISTRATIONS_MAX
#define NETDEV_LIVES (BIT(PORT_BITS) - 1)

/* Each file's table, which ends with a row of N_NONE. */
static const struct node_type *const tables[] = {
	sysfs_skeleton_types,	 sysfs_class_device_types, sysfs_power_types,
	sysfs_netdev_types,	 sysfs_bond_types,	   sysfs_device_types,
	sysfs_hw_counter_types,	 sysfs_port_types,	   sysfs_pci_types,
	sysfs_pci_control_types, sysfs_pci_iommu_types,	   sysfs_numa_types,
	sysfs_module_types,	 sysfs_proc_types,	   sysfs_proc_bonding_types,
	sysfs_kmsg_types,	 sysfs_added_types,
};

#define KINDS (N_ADDED_DIRECTORY + 1)

_Static_assert(KINDS <= BIT(63 - KIND_SHIFT), "a kind fits into an id");

/* Every lookup goes through all the kinds, so what it needs of them is kept close together. */
static const struct node_type *type_of_kind[KINDS];
static struct {
	uint8_t parent, also_in;
} places[KINDS];

static void index_kinds(void)
{
	static const struct node_type none;

	type_of_kind[N_NONE] = &none;
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct node_type *type = tables[i]; type->kind != N_NONE; type++) {
			type_of_kind[type->kind] = type;
			places[type->kind].parent = type->parent;
			places[type->kind].also_in = type->also_in;
		}
	}
}

void node_prepare_kinds(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, index_kinds);
}

const struct node_type *node_type_of(enum kind kind)
{
	return type_of_kind[kind];
}

enum kind node_next_kind_in(enum kind dir, enum kind after)
{
	for (enum kind kind = after + 1; kind < N_ADDED_FILE; kind++)
		if (places[kind].parent == dir || places[kind].also_in == dir)
			return kind;
	return N_NONE;
}

uint64_t node_id(const struct node *node)
{
	uint64_t owner = 0, port = 0;

	if (node->netdev) {
		owner = FUNCTION_OWNERS + node->netdev->config->index + 1 -
			node->host->world.config->first_ifindex;
		port = node->netdev->life % NETDEV_LIVES + 1;
	} else if (node->dev) {
		owner = node->dev->serial + 1;
		port = node->port ? node->port - node->dev->ports + 1 : 0;
	} else if (node->function) {
		owner = FUNCTION_OWNERS + node->function->number;
	}
	return (uint64_t)node->kind << KIND_SHIFT | (uint64_t)node->group << GROUP_SHIFT |
		owner << OWNER_SHIFT | port << PORT_SHIFT | node->item;
}

static uint32_t id_field(uint64_t id, unsigned int shift, unsigned int bits)
{
	return (id >> shift) & (BIT(bits) - 1);
}

static int find_netdev(struct node *node, uint32_t position, uint32_t life)
{
	const struct world *world = &node->host->world;
	struct netdev *netdev =
		id_table_get(&world->netdevs.by_index, world->config->first_ifindex + position - 1);
	uint32_t item = node->item;

	if (!node_shows_netdev(node, netdev) || netdev->life % NETDEV_LIVES != life)
		return -ENOENT;
	*node = node_of_netdev(node, node->kind, netdev);
	node->item = item;
	/* A leg's files go with its bond. */
	if (node->kind >= N_BOND && node->kind < N_BOND_MASTERS && !netdev->config->is_bond)
		return netdev_master(netdev) ? 0 : -ENOENT;
	return 0;
}

int node_from_id(struct rdmasim_host *host, struct call *call, uint64_t id, struct node *node)
{
	uint32_t owner = id_field(id, OWNER_SHIFT, OWNER_BITS);
	uint32_t port = id_field(id, PORT_SHIFT, PORT_BITS);

	*node = (struct node){
		.host = host,
		.call = call,
		.kind = id >> KIND_SHIFT,
		.group = id_field(id, GROUP_SHIFT, GROUP_BITS),
		.item = id_field(id, 0, ITEM_BITS),
	};
	if (node_is_added(node)) {
		node->item = id_field(id, 0, ADDED_NUMBER_BITS);
		port = 0;
	}
	if (owner > FUNCTION_OWNERS && port) {
		if (find_netdev(node, owner - FUNCTION_OWNERS, port - 1) < 0)
			return -ENOENT;
	} else if (owner > FUNCTION_OWNERS) {
		/* A root bus or a driver stays, even if the function that owns it has gone. */
		bool goes_with_function = node->kind == N_FUNCTION || node->kind == N_FUNCTION_ATTR;

		node->function =
			pci_function_by_number(host->world.functions, owner - FUNCTION_OWNERS);
		/* A reset empties the places of virtual functions that were made at run time. */
		if (!node->function->config)
			return -ENOENT;
		if (goes_with_function && !pci_is_present(node->function))
			return -ENOENT;
	} else if (owner) {
		node->dev = host_device_by_serial(host, owner - 1);
		if (!node->dev || !device_visible(node->dev, call))
			return -ENOENT;
		if (port)
			node->port = &node->dev->ports[port - 1];
	}
	/* Only file rules make a node go while its device stays. */
	if (node_is_added(node) && !node_type_of(node->kind)->present(node))
		return -ENOENT;
	return node_is_cut_off(node) ? -ENOENT : 0;
}

const char *node_name(const struct node *node, char buffer[NODE_NAME_SIZE])
{
	const struct node_type *type = node_type_of(node->kind);

	if (type->name)
		return type->name;
	if (type->name_of)
		return type->name_of(node, buffer);
	snprintf(buffer, NODE_NAME_SIZE, "%u", node->item);
	return buffer;
}

struct node node_parent(const struct node *node)
{
	const struct node_type *type = node_type_of(node->kind);
	struct node parent = node_as(node, type->parent);

	if (type->parent_of)
		return type->parent_of(node);
	if (type->adds & ADDS_OWNER)
		return node_fresh(node, type->parent, 0);
	parent.item = 0;
	if (type->adds & ADDS_GROUP)
		parent.group = 0;
	if (type->adds & ADDS_PORT)
		parent.port = NULL;
	return parent;
}

mode_t node_mode(const struct node *node)
{
	const struct node_type *type = node_type_of(node->kind);
	const struct file_rule *rule = node_described_rule(node);
	mode_t mode = type->mode_of ? type->mode_of(node) : type->mode;

	if (rule && rule->mode && S_ISREG(mode))
		mode = S_IFREG | rule->mode;
	if (node->dev)
		mode = device_file_mode(node->dev, node_id(node), mode);
	return mode;
}

void node_path(const struct node *node, struct text *out)
{
	char buffer[NODE_NAME_SIZE];
	struct node parent;

	if (node->kind == N_ROOT)
		return;
	parent = node_parent(node);
	node_path(&parent, out);
	text_put(out, "/");
	/* However deep an added node is, its row gives the device's directory as its parent. */
	if (node->dev && node_is_added(node))
		text_put(out, node_added_path(node));
	else
		text_put(out, node_name(node, buffer));
}
