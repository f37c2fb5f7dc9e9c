/* Observable behaviour follows Linux 6.12, default_device_exit_net() in net/core/dev.c. */
#include "model/netns.h"

#include <stdio.h>

#include "model/netdev_settings.h"

static bool is_separate(const struct world *world, uint64_t netns)
{
	return vec_find(&world->netdevs.namespaces, *it, netns) != NULL;
}

uint64_t netns_of_caller(const struct world *world, const struct caller *who)
{
	return is_separate(world, who->netns) ? who->netns : NETNS_HOST;
}

bool netns_has_caller(const struct world *world, uint64_t netns, const struct caller *who)
{
	return netns_of_caller(world, who) == netns && (netns != NETNS_HOST || !who->compat);
}

int netns_make_separate(struct world *world, uint64_t netns)
{
	struct netdevs *netdevs = &world->netdevs;

	if (netns == NETNS_HOST || is_separate(world, netns))
		return 0;
	if (netdevs->namespaces.len >= NAMESPACES_MAX)
		return -ENOSPC;
	if (vec_insert(&netdevs->namespaces, vec_lower_bound(&netdevs->namespaces, *it, netns),
		       netns) < 0)
		return -ENOMEM;
	world_emit(world, LAYOUT_CHANGED);
	return 0;
}

static void give_back(struct netdev *netdev)
{
	char spare_name[NETDEV_NAME_SIZE];

	snprintf(spare_name, sizeof(spare_name), "dev%u", netdev->config->index);
	if (netdev_move(netdev, NETNS_HOST, spare_name) < 0)
		netdev_move(netdev, NETNS_HOST, "dev%d");
}

void netns_end(struct world *world, uint64_t netns)
{
	if (!is_separate(world, netns))
		return;
	id_table_each(struct netdev, netdev, &world->netdevs.by_index)
		if (netdev->is_present && netdev->netns == netns)
			give_back(netdev);
	vec_remove_value(&world->netdevs.namespaces, netns);
	world_emit(world, LAYOUT_CHANGED);
}
