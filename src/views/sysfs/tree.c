/* The operations of the tree. Each turns an id into a node, and lets the node's row answer. */
#include "core/chardev.h"
#include "model/netns.h"
#include "views/sysfs/node.h"

/* No adapter has this region, so only a change of the whole host concerns the kernel's files. */
#define KERNEL_REGION UINT32_MAX

struct lookup {
	struct walk walk;
	struct tree_node *found;
};

struct listing {
	struct walk walk;
	struct tree_visitor *visitor;
};

static int find_node(struct tree *tree, struct call *call, uint64_t id, struct node *node)
{
	return node_from_id(container_of(tree, struct sysfs, tree)->host, call, id, node);
}

static int use_node(struct tree *tree, struct call *call, uint64_t id, struct node *node)
{
	return node_for_use(container_of(tree, struct sysfs, tree)->host, call, id, node);
}

/* A name that one network namespace has looked up may mean something else to the next. */
static bool depends_on_network(const struct node *node)
{
	if (!netns_any_is_separate(&node->host->world))
		return false;
	switch (node->kind) {
	case N_CLASS_LINK:
	case N_CLASS_DEVICE:
	case N_CHARDEV:
	case N_BOND_MASTERS:
	case N_PROC_BOND:
		return true;
	/* A shared device has these only in its own namespace. */
	case N_DEVICE_STATS:
	case N_PORT_STATS:
	case N_PMA:
	case N_CM_GROUP:
	case N_PORT_GROUP:
	case N_ADDED_DIRECTORY:
		return !node->host->exclusive;
	default:
		return false;
	}
}

static struct tree_node describe(const struct node *node)
{
	const struct node_type *type = node_type_of(node->kind);
	struct tree_node out = { .id = node_id(node),
				 .mode = node_mode(node),
				 .shared = type->shared,
				 .added = node_is_added(node),
				 .seeks_records = node->kind == N_KMSG,
				 .in_proc = node->kind > N_PROC && node->kind <= N_PROC_BOND,
				 .uncached = node_counts_lookups(node) ||
					 depends_on_network(node) };

	if (node->dev)
		out.region = world_region_of_adapter(node->dev->adapter);
	else if (node->function)
		out.region = world_region_of_function(node->function);
	else if (node->kind >= N_MODULE && node->kind <= N_KMSG)
		out.region = KERNEL_REGION;
	if (S_ISREG(out.mode))
		out.size = type->size_of ? type->size_of(node) : RDMASIM_PAGE_SIZE;
	if (node->kind == N_RDMA_CM)
		out.device = chardev_number(CHARDEV_RDMA_CM, 0);
	else if (S_ISCHR(out.mode))
		out.device = class_device_number(node);
	return out;
}

static int tree_stat(struct tree *tree, struct call *call, uint64_t id, struct tree_node *out)
{
	struct node node;

	if (find_node(tree, call, id, &node) < 0)
		return -ENOENT;
	*out = describe(&node);
	return 0;
}

static int visit_found(struct walk *walk, const char *name, const struct node *node)
{
	*container_of(walk, struct lookup, walk)->found = describe(node);
	return 1;
}

static int tree_lookup(struct tree *tree, struct call *call, uint64_t id, const char *name,
		       struct tree_node *out)
{
	struct lookup lookup = { .walk = { .wanted = name, .visit = visit_found }, .found = out };
	struct node dir;

	if (use_node(tree, call, id, &dir) < 0)
		return -ENOENT;
	lookup.walk.use = node_begin_use(&dir);
	if (node_walk(&dir, &lookup.walk) == 1)
		return 0;
	out->id = lookup.walk.hidden_id;
	node_record_missing(&dir, name);
	return -ENOENT;
}

static int visit_listed(struct walk *walk, const char *name, const struct node *node)
{
	struct tree_visitor *visitor = container_of(walk, struct listing, walk)->visitor;
	struct tree_node described = describe(node);

	return visitor->visit(visitor, name, &described);
}

/* A process can still open a directory that went while it was inside, but not while it waited. */
static int tree_open_directory(struct tree *tree, struct call *call, uint64_t id)
{
	struct node dir;

	if (find_node(tree, call, id, &dir) < 0)
		return call->attempts.first_wait ? -ENOENT : 0;
	return node_wait_to_list(&dir) == -EWAIT ? -EWAIT : 0;
}

static int tree_list(struct tree *tree, struct call *call, uint64_t id,
		     struct tree_visitor *visitor)
{
	struct listing listing = { .walk = { .pattern = visitor->pattern, .visit = visit_listed },
				   .visitor = visitor };
	const struct file_rule *rule = NULL;
	struct node dir;
	int ret;

	do {
		if (use_node(tree, call, id, &dir) < 0)
			return -ENOENT;
		ret = node_gate(&dir, ACCESS_LIST, &rule);
	} while (ret == -EUNPLUGGED);
	if (ret < 0)
		return ret;
	listing.walk.use = node_begin_use(&dir);
	return node_walk(&dir, &listing.walk);
}

static int tree_path(struct tree *tree, struct call *call, uint64_t id, struct text *out)
{
	struct node node;

	if (find_node(tree, call, id, &node) < 0)
		return -ENOENT;
	node_path(&node, out);
	return text_status(out);
}

/* As in the kernel, a link goes up to the nearest directory above its target, and then down. */
static int put_relative_path(const char *link, const char *target, struct text *out)
{
	size_t common = 0;

	for (size_t i = 0; link[i] && link[i] == target[i]; i++)
		if (link[i] == '/')
			common = i + 1;
	for (size_t i = common; link[i]; i++)
		if (link[i] == '/')
			text_put(out, "../");
	return text_put(out, target + common);
}

static int tree_readlink(struct tree *tree, struct call *call, uint64_t id, struct text *out)
{
	AUTO(text_free) struct text link_path = { 0 };
	AUTO(text_free) struct text target_path = { 0 };
	struct node link, target;

	if (find_node(tree, call, id, &link) < 0)
		return -ENOENT;
	if (!node_type_of(link.kind)->target)
		return -EINVAL;
	target = node_type_of(link.kind)->target(&link);
	node_path(&link, &link_path);
	node_path(&target, &target_path);
	if (link_path.failed || target_path.failed)
		return -ENOMEM;
	return put_relative_path(text_string(&link_path), text_string(&target_path), out);
}

static int open_chardev(const struct node *node, struct tree_file **file)
{
	const mode_t needed = S_IROTH | S_IWOTH;

	if (!node->call->who.admin && (node_mode(node) & needed) != needed)
		return -EACCES;
	return chardev_open(class_device_chardev(node), node->dev, node->port, file);
}

static int tree_open(struct tree *tree, struct call *call, uint64_t id, int flags,
		     struct tree_file **file)
{
	struct node node;

	if (use_node(tree, call, id, &node) < 0)
		return -ENODEV;
	if (node.kind == N_CHARDEV)
		return open_chardev(&node, file);
	if (node.kind == N_KMSG)
		return kmsg_open(&node, flags, file);
	return node_open(&node, flags, file);
}

static int tree_chmod(struct tree *tree, struct call *call, uint64_t id, mode_t mode)
{
	struct node node;

	if (find_node(tree, call, id, &node) < 0)
		return -ENOENT;
	if (!node.dev)
		return -EPERM;
	return device_set_file_mode(node.dev, id, mode & ALLPERMS);
}

static int tree_content(struct tree *tree, struct call *call, uint64_t id, struct text *out)
{
	struct node node;
	int ret;

	if (find_node(tree, call, id, &node) < 0)
		return -ENODEV;
	if (!(node_mode(&node) & READ_BITS))
		return -EACCES;
	ret = node_read(&node, out);
	return ret == -EUNPLUGGED ? tree_content(tree, call, id, out) : ret;
}

static int tree_list_spot(struct tree *tree, struct call *call, const struct spot *spot,
			  struct spot_nodes *out)
{
	return spot_list_nodes(container_of(tree, struct sysfs, tree)->host, call, spot, out);
}

static bool tree_hides_machines(struct tree *tree, uint64_t id, const char *name)
{
	struct node dir;

	return find_node(tree, OWN_CALL(CALL_PEEK), id, &dir) == 0 &&
		modules_hide_machines(&dir, name);
}

static bool tree_tells_networks_apart(struct tree *tree)
{
	return netns_any_is_separate(&container_of(tree, struct sysfs, tree)->host->world);
}

void sysfs_init(struct sysfs *view, struct rdmasim_host *host)
{
	static const struct tree_ops ops = {
		.stat = tree_stat,
		.lookup = tree_lookup,
		.open_directory = tree_open_directory,
		.list = tree_list,
		.path = tree_path,
		.readlink = tree_readlink,
		.open = tree_open,
		.chmod = tree_chmod,
		.content = tree_content,
		.list_spot = tree_list_spot,
		.hides = tree_hides_machines,
		.tells_networks_apart = tree_tells_networks_apart,
	};

	node_prepare_kinds();
	view->host = host;
	view->tree = (struct tree){
		.ops = &ops,
		.root = node_id(&(struct node){ .kind = N_ROOT }),
		.proc = node_id(&(struct node){ .kind = N_PROC }),
		.reshapes = &host->world.reshapes,
		.reserved = SYSFS_RESERVED,
	};
}

uint64_t sysfs_device_directory(struct rdmasim_device *dev)
{
	return node_id(
		&(struct node){ .kind = N_CLASS_DEVICE, .group = CLASS_DEVICE_RDMA, .dev = dev });
}
