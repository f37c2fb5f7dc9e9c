/* Finding netdevs by their names and indexes. Two namespaces may each have a netdev of one name. */
#include <ctype.h>
#include <stdio.h>

#include "base/hash.h"
#include "model/interface.h"
#include "model/netns.h"

#define NAME_NUMBERS 32768 /* that are tried for %d, as in the kernel */

static int add_name(struct netdev *netdev, const char *name)
{
	struct netdevs *netdevs = &netdev->world->netdevs;

	if (multimap_add(&netdevs->by_name, hash_string(name), netdev->config->index, netdev) < 0)
		return -ENOMEM;
	text_index_add(&netdevs->names, name, netdev->config->index, netdev);
	return 0;
}

static void remove_name(struct netdev *netdev, const char *name)
{
	struct netdevs *netdevs = &netdev->world->netdevs;

	multimap_remove(&netdevs->by_name, hash_string(name), netdev->config->index, netdev);
	text_index_remove(&netdevs->names, name, netdev->config->index, netdev);
}

static bool is_renamed(const struct netdev *netdev)
{
	return !same(netdev->config->name, netdev->described->name);
}

int netdev_add_to_indexes(struct netdev *netdev)
{
	if (add_name(netdev, netdev->described->name) < 0)
		return -ENOMEM;
	if (id_table_add(&netdev->world->netdevs.by_index, netdev->config->index, netdev) == 0)
		return 0;
	remove_name(netdev, netdev->described->name);
	return -ENOMEM;
}

int netdev_store_name(struct netdev *netdev, const char *name)
{
	if (same(name, netdev->config->name))
		return 0;
	if (!same(name, netdev->described->name) && add_name(netdev, name) < 0)
		return -ENOMEM;
	if (is_renamed(netdev))
		remove_name(netdev, netdev->config->name);
	copy_string(netdev->settings.name, sizeof(netdev->settings.name), name);
	return 0;
}

const struct id_table *netdevs_called(const struct world *world, const char *name)
{
	return multimap_get(&world->netdevs.by_name, hash_string(name));
}

struct netdev *netdev_find_in(const struct world *world, uint64_t netns, const char *name)
{
	id_table_each(struct netdev, netdev, netdevs_called(world, name))
		if (netdev->is_present && netdev->netns == netns &&
		    same(netdev->config->name, name))
			return netdev;
	return NULL;
}

bool netdev_name_is_valid(const char *name)
{
	if (!name[0] || strlen(name) >= NETDEV_NAME_SIZE || same(name, ".") || same(name, ".."))
		return false;
	for (const char *at = name; *at; at++)
		if (*at == '/' || *at == ':' || isspace((unsigned char)*at))
			return false;
	return true;
}

/* A netdev can always have its first name again, even if that hides a real interface. */
static bool is_taken(const struct netdev *netdev, uint64_t netns, const char *name)
{
	if (netdev_find_in(netdev->world, netns, name))
		return true;
	if (netns == NETNS_HOST && same(name, netdev->described->name))
		return false;
	return interface_is_real(netdev->world, netns, name);
}

int netdev_choose_name(const struct netdev *netdev, uint64_t netns, const char *wanted,
		       char name[NETDEV_NAME_SIZE])
{
	const char *percent = strchr(wanted, '%');

	if (!netdev_name_is_valid(wanted))
		return -EINVAL;
	if (!percent) {
		copy_string(name, NETDEV_NAME_SIZE, wanted);
		return is_taken(netdev, netns, name) ? -EEXIST : 0;
	}
	if (percent[1] != 'd' || strchr(percent + 1, '%'))
		return -EINVAL;
	for (size_t number = 0; number < NAME_NUMBERS; number++) {
		int len = snprintf(name, NETDEV_NAME_SIZE, "%.*s%zu%s", (int)(percent - wanted),
				   wanted, number, percent + strlen("%d"));

		if (len < NETDEV_NAME_SIZE && !is_taken(netdev, netns, name))
			return 0;
	}
	return -ENFILE;
}

struct netdev *netdev_find(const struct world *world, const char *name)
{
	struct netdev *in_host = netdev_find_in(world, NETNS_HOST, name);

	if (in_host)
		return in_host;
	id_table_each(struct netdev, netdev, netdevs_called(world, name))
		if (same(netdev->config->name, name) || same(netdev->described->name, name))
			return netdev;
	return NULL;
}

const struct id_table *netdevs_called_like(struct world *world, const char *pattern)
{
	struct text_index *names = &world->netdevs.names;

	if (!names->is_kept && text_index_helps(pattern, PATTERN_FNMATCH)) {
		names->is_kept = true;
		id_table_each(struct netdev, netdev, &world->netdevs.by_index) {
			uint32_t index = netdev->config->index;

			text_index_add(names, netdev->described->name, index, netdev);
			if (is_renamed(netdev))
				text_index_add(names, netdev->config->name, index, netdev);
		}
	}
	return text_index_search(names, pattern, PATTERN_FNMATCH);
}

/* A container has a namespace of its own, and so lacks the host's netdevs. */
bool netdev_is_visible(const struct netdev *netdev, const struct caller *who)
{
	if (!netdev->is_present || netdev->netns != netns_of_caller(netdev->world, who))
		return false;
	return netdev->netns != NETNS_HOST || !who->compat;
}

struct netdev *netdev_by_name(const struct world *world, const struct caller *who, const char *name)
{
	struct netdev *netdev = netdev_find_in(world, netns_of_caller(world, who), name);

	return netdev && netdev_is_visible(netdev, who) ? netdev : NULL;
}

struct netdev *netdev_by_index(const struct world *world, const struct caller *who, uint32_t index)
{
	struct netdev *netdev = id_table_get(&world->netdevs.by_index, index);

	return netdev && netdev_is_visible(netdev, who) ? netdev : NULL;
}

struct netdev *netdev_next(const struct world *world, const struct caller *who, uint32_t index)
{
	struct netdev *netdev = id_table_at_least(&world->netdevs.by_index, index);

	while (netdev && !netdev_is_visible(netdev, who))
		netdev = id_table_at_least(&world->netdevs.by_index, netdev->config->index + 1);
	return netdev;
}
