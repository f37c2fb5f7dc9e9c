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

static int add_node(struct spot_nodes *out, const struct node *node)
{
	node_path(node, &out->paths);
	if (text_append(&out->paths, "", 1) < 0)
		return -ENOMEM;
	return vec_push(&out->ids, node_id(node));
}

static int visit(struct walk *walk, const char *name, const struct node *node)
{
	const struct step *step = container_of(walk, struct step, walk);

	if (++step->search->visited > NODES_VISITED_MAX)
		return -E2BIG;
	if (!glob_matches(step->pattern, name))
		return 0;
	if (!step->rest && add_node(step->search->out, node) < 0)
		return -ENOMEM;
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
		node_path(device, &out->paths);
		text_printf(&out->paths, "/%.*s", (int)(end - spot->pattern), spot->pattern);
		text_append(&out->paths, "", 1);
	}
	return text_status(&out->paths);
}

int spot_list_nodes(struct rdmasim_host *host, struct call *call, const struct spot *spot,
		    struct spot_nodes *out)
{
	const struct adapter *adapter = world_adapter_by_serial(&host->world, spot->adapter_serial);
	struct call inspection = { .who = call->who, .mode = CALL_INSPECT };
	struct node device = { .host = host,
			       .call = &inspection,
			       .kind = N_CLASS_DEVICE,
			       .group = CLASS_DEVICE_RDMA };
	struct search search = { .out = out };

	/* The device's going has been a change of the whole region. */
	if (!adapter || !adapter->dev)
		return 0;
	device.dev = adapter->dev;
	if (add_way(&device, spot, out) < 0)
		return -ENOMEM;
	return match_in(&search, &device, spot->pattern);
}
