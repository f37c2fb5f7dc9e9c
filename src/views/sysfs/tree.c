/* The tree operations, over nodes. */
#include "base/glob.h"
#include "core/clients.h"
#include "views/sysfs/node.h"
#include "views/umad/umad.h"

static int node_of(struct tree *tree, struct call *call, uint64_t id, struct node *node)
{
	container_of(tree, struct sysfs, tree)->caller = call->who;
	return node_from_id(container_of(tree, struct sysfs, tree), id, node);
}

static struct tree_node describe(const struct node *node)
{
	const struct node_type *type = type_of(node->kind);
	struct tree_node out = { .id = node_id(node),
				 .mode = node_mode(node),
				 .shared = type->shared };

	if (S_ISREG(out.mode))
		out.size = type->size_of ? type->size_of(node) : RDMASIM_PAGE_SIZE;
	if (S_ISCHR(out.mode))
		out.device = node->dev ? member_device_number(node) :
					 chardev_number(CHARDEV_RDMA_CM, 0);
	return out;
}

static int tree_stat(struct tree *tree, struct call *call, uint64_t id, struct tree_node *out)
{
	struct node node;
	int ret = node_of(tree, call, id, &node);

	if (ret == 0)
		*out = describe(&node);
	return ret;
}

struct listing {
	struct walk walk;
	struct tree_visitor *visitor;
	struct tree_node *found;
};

static int visit_found(struct walk *walk, const char *name, const struct node *node)
{
	*container_of(walk, struct listing, walk)->found = describe(node);
	return 1;
}

static int tree_lookup(struct tree *tree, struct call *call, uint64_t id, const char *name,
		       struct tree_node *out)
{
	struct listing listing = { { .wanted = name, .visit = visit_found }, .found = out };
	struct node dir;

	return node_of(tree, call, id, &dir) == 0 && node_walk(&dir, &listing.walk) == 1 ? 0 :
											   -ENOENT;
}

static int visit_listed(struct walk *walk, const char *name, const struct node *node)
{
	struct tree_visitor *visitor = container_of(walk, struct listing, walk)->visitor;
	struct tree_node described = describe(node);

	return visitor->visit(visitor, name, &described);
}

static int tree_list(struct tree *tree, struct call *call, uint64_t id,
		     struct tree_visitor *visitor)
{
	struct listing listing = { { .visit = visit_listed }, .visitor = visitor };
	const struct file_rule *rule;
	struct node dir;

	if (node_of(tree, call, id, &dir) < 0)
		return -ENOENT;
	rule = node_rule(&dir);
	return rule && rule->effect == FILE_ERROR ? rule->error : node_walk(&dir, &listing.walk);
}

static int tree_path(struct tree *tree, struct call *call, uint64_t id, struct text *out)
{
	struct node node;

	if (node_of(tree, call, id, &node) < 0)
		return -ENOENT;
	node_path(&node, out);
	return text_status(out);
}

/* As in kernfs: up to the nearest directory that holds the target, then down to it. */
static int tree_readlink(struct tree *tree, struct call *call, uint64_t id, struct text *out)
{
	AUTO(text_free) struct text from = { 0 };
	AUTO(text_free) struct text to = { 0 };
	struct node link, target;
	size_t common = 0;

	if (node_of(tree, call, id, &link) < 0)
		return -ENOENT;
	if (!type_of(link.kind)->target)
		return -EINVAL;
	target = type_of(link.kind)->target(&link);
	node_path(&link, &from);
	node_path(&target, &to);
	if (from.failed || to.failed || !from.len || !to.len)
		return -ENOMEM;
	for (size_t i = 0; from.data[i] && from.data[i] == to.data[i]; i++)
		if (from.data[i] == '/')
			common = i + 1;
	for (const char *at = from.data + common; (at = strchr(at, '/')); at++)
		text_put(out, "../");
	return text_put(out, to.data + common);
}

static int tree_open(struct tree *tree, struct call *call, uint64_t id, int flags,
		     struct tree_file **file)
{
	struct node node;

	if (node_of(tree, call, id, &node) < 0)
		return -ENODEV;
	if (node.kind != N_CHARDEV)
		return sysfs_open(&node, flags, file);
	if (node.group != MEMBER_UMAD || (!call->who.admin && (node_mode(&node) & 0006) != 0006))
		return -EACCES;
	return umad_open(node.port, file);
}

static int tree_chmod(struct tree *tree, struct call *call, uint64_t id, mode_t mode)
{
	struct node node;

	if (node_of(tree, call, id, &node) < 0)
		return -ENOENT;
	if (!node.dev)
		return -EPERM;
	vec_each(changed, &node.dev->modes) {
		if (changed->key == id) {
			changed->mode = mode & ALLPERMS;
			return 0;
		}
	}
	return vec_push(&node.dev->modes, (struct changed_mode){ id, mode & ALLPERMS });
}

static int tree_peek(struct tree *tree, struct call *call, uint64_t id, struct text *out)
{
	struct node node;

	if (node_of(tree, call, id, &node) < 0)
		return -ENODEV;
	return node_mode(&node) & 0444 ? node_show(&node, true, out) : -EACCES;
}

void sysfs_init(struct sysfs *view, struct rdmasim_host *host)
{
	static const struct tree_ops ops = {
		.stat = tree_stat,
		.lookup = tree_lookup,
		.list = tree_list,
		.path = tree_path,
		.readlink = tree_readlink,
		.open = tree_open,
		.chmod = tree_chmod,
		.content = tree_peek,
	};
	struct node root = plain_node(view, N_ROOT, 0);

	*view = (struct sysfs){
		.tree = { .ops = &ops, .reserved = "infiniband" },
		.host = host,
	};
	view->tree.root = node_id(&root);
}

struct matching {
	struct walk walk;
	char step[NAME_MAX + 1];
	const char *rest; /* of the pattern, or NULL */
	unsigned int matches;
};

static unsigned int match_below(const struct node *dir, const char *pattern);

static int visit_match(struct walk *walk, const char *name, const struct node *node)
{
	struct matching *matching = container_of(walk, struct matching, walk);
	struct node below = node->kind == N_PARENT_LINK ? type_of(node->kind)->target(node) : *node;

	if (!glob_matches(matching->step, name))
		return 0;
	if (matching->rest)
		matching->matches |= match_below(&below, matching->rest);
	else
		matching->matches |= S_ISREG(node_mode(node)) ? MATCHES_FILE : MATCHES_OTHER;
	return 0;
}

static unsigned int match_below(const struct node *dir, const char *pattern)
{
	struct matching matching = { .walk = { .visit = visit_match, .ignore_rules = true } };
	size_t len = strcspn(pattern, "/");

	copy_string(matching.step, MIN(len + 1, sizeof(matching.step)), pattern);
	matching.rest = pattern[len] ? pattern + len + 1 : NULL;
	matching.walk.wanted = strchr(matching.step, '*') ? NULL : matching.step;
	node_walk(dir, &matching.walk);
	walk_added(dir, &matching.walk);
	return matching.matches;
}

unsigned int sysfs_matches(struct rdmasim_device *dev, const char *pattern)
{
	struct sysfs view;
	struct node dir = { .view = &view, .kind = N_MEMBER, .dev = dev };

	sysfs_init(&view, dev->host);
	view.caller.admin = true;
	return match_below(&dir, pattern);
}
