/*
 * Finding the nodes of a spot (see model/spot.h). The tree is inspected as if no rule hid anything,
 * so a node that the change has hidden is found as well as one that it has uncovered.
 */
#include "model/spot.h"

#include <limits.h>

#include "base/glob.h"
#include "views/sysfs/node.h"

/* A search gives up here, since it may cost far more than a check of what is known of the region.
 */
#define NODES_VISITED_MAX 4096

struct search {
	struct node device;
	struct spot_nodes *out;
	size_t visited;
};

/* One step of the pattern, in one directory. */
struct step {
	struct walk walk;
	struct search *search;
	char pattern[NAME_MAX + 1];
	const char *rest; /* the steps after this one, or NULL */
};

static int match_in(struct search *search, const struct node *dir, const char *pattern);

/* Adds a path that is given as rules know it. */
static int add_rule_path(struct spot_nodes *out, const struct node *device, const char *path,
			 size_t len)
{
	const struct pci_function *function = device->dev->adapter->function;
	struct node top = *device;

	if (function && len > strlen("device/") && after_prefix(path, "device/")) {
		top = node_of_function(device, N_FUNCTION, function);
		path += strlen("device/");
		len -= strlen("device/");
	}
	node_path(&top, &out->paths);
	text_printf(&out->paths, "/%.*s", (int)len, path);
	return text_append(&out->paths, "", 1);
}

static int add_node(struct search *search, const struct node *node)
{
	struct spot_nodes *out = search->out;

	if (node_is_added(node)) {
		const char *path = node_added_path(node);

		add_rule_path(out, &search->device, path, strlen(path));
	} else {
		node_path(node, &out->paths);
		text_append(&out->paths, "", 1);
	}
	if (vec_push(&out->ids, node_id(node)) < 0 || text_status(&out->paths) < 0)
		return -ENOMEM;
	/* The link in /sys/class goes with the class device that it leads to. */
	if (node->kind == N_CLASS_DEVICE) {
		struct node link = node_as(node, N_CLASS_LINK);

		return add_node(search, &link);
	}
	return 0;
}

/* A rule for a file of the PCI function may show in its `config` too. */
static int match_in_function(struct search *search, const struct node *link, const char *pattern)
{
	struct node function = node_type_of(link->kind)->target(link);
	int ret = match_in(search, &function, "config");

	return ret < 0 ? ret : match_in(search, &function, pattern);
}

static int visit(struct walk *walk, const char *name, const struct node *node)
{
	const struct step *step = container_of(walk, struct step, walk);

	if (++step->search->visited > NODES_VISITED_MAX)
		return -E2BIG;
	if (!glob_matches(step->pattern, name))
		return 0;
	if (!step->rest && add_node(step->search, node) < 0)
		return -ENOMEM;
	if (step->rest && node->kind == N_PARENT_LINK && node->group == CLASS_DEVICE_RDMA)
		return match_in_function(step->search, node, step->rest);
	if (!S_ISDIR(node_type_of(node->kind)->mode))
		return 0;
	return match_in(step->search, node, step->rest ?: "*");
}

static int match_in(struct search *search, const struct node *dir, const char *pattern)
{
	struct step step = { .walk.visit = visit, .search = search };
	size_t len = strcspn(pattern, "/");

	copy_string(step.pattern, MIN(len + 1, sizeof(step.pattern)), pattern);
	if (pattern[len] == '/')
		step.rest = pattern + len + 1;
	if (strchr(step.pattern, '*'))
		step.walk.pattern = step.pattern;
	else
		step.walk.wanted = step.pattern;
	return node_walk(dir, &step.walk);
}

/* Adds the ids and paths that the added nodes on the way have, or had until the change. */
static int add_way(const struct node *device, const struct spot *spot, struct spot_nodes *out)
{
	struct node added = node_fresh(device, N_ADDED_FILE, 0);
	const char *end = spot->pattern;

	added.dev = device->dev;
	for (uint32_t i = 0; i < spot->added_count; i++) {
		struct node as_directory;

		added.item = spot->added_numbers[i];
		as_directory = node_as(&added, N_ADDED_DIRECTORY);
		if (vec_push(&out->ids, node_id(&added)) < 0 ||
		    vec_push(&out->ids, node_id(&as_directory)) < 0)
			return -ENOMEM;

		end = strchrnul(end + 1, '/');
		add_rule_path(out, device, spot->pattern, end - spot->pattern);
	}
	return text_status(&out->paths);
}

int spot_list_nodes(struct rdmasim_host *host, struct call *call, const struct spot *spot,
		    struct spot_nodes *out)
{
	const struct adapter *adapter = world_adapter_by_serial(&host->world, spot->adapter_serial);
	struct call inspection = { .who = call->who, .mode = CALL_INSPECT };
	struct search search = {
		.device = { .host = host,
			    .call = &inspection,
			    .kind = N_CLASS_DEVICE,
			    .group = CLASS_DEVICE_RDMA },
		.out = out,
	};

	/* The device's going has been a change of the whole region. */
	if (!adapter || !adapter->dev)
		return 0;
	search.device.dev = adapter->dev;
	if (add_way(&search.device, spot, out) < 0)
		return -ENOMEM;
	return match_in(&search, &search.device, spot->pattern);
}
