/*
 * A name counts where no letter or digit touches it. So "ib_mlx5_1_port1" names mlx5_1, and
 * "mlx5_10" does not.
 */
#include "sweep/named.h"

#include <ctype.h>

#include "base/text.h"

#define NAMES_SHOWN 4

/* In a JSON string, a name may also follow an escape such as "\n". */
static bool may_start_name(const char *output, const char *at)
{
	if (at == output || !isalnum((unsigned char)at[-1]))
		return true;
	return at - output >= 2 && at[-2] == '\\' && strchr("nrt", at[-1]);
}

/* Fills @found with the hash of each piece of @output that is as long as a name in @named. */
static int find_pieces(const struct named_devices *named, const char *output, struct map *found)
{
	bool starts_name[UINT8_MAX + 1] = { 0 }, is_length[DEVICE_NAME_SIZE] = { 0 };

	vec_each(device, &named->list) {
		starts_name[(uint8_t)device->name[0]] = true;
		is_length[strlen(device->name)] = true;
	}
	for (const char *at = output; *at; at++) {
		if (!starts_name[(uint8_t)*at] || !may_start_name(output, at))
			continue;
		for (size_t len = 1; len < DEVICE_NAME_SIZE && at[len - 1]; len++)
			if (is_length[len] && !isalnum((unsigned char)at[len]) &&
			    map_put(found, hash_bytes(at, len), found) < 0)
				return -ENOMEM;
	}
	return 0;
}

bool named_in(const char *output, const char *name)
{
	size_t len = strlen(name);

	for (const char *at = strstr(output, name); at; at = strstr(at + 1, name))
		if (may_start_name(output, at) && !isalnum((unsigned char)at[len]))
			return true;
	return false;
}

static bool is_found(const struct map *found, const struct named_device *device)
{
	return map_get(found, hash_string(device->name));
}

_Static_assert(NETDEV_NAME_SIZE <= DEVICE_NAME_SIZE, "a named device holds a netdev's name");

/* A leg counts as a netdev of its bond's device. */
static int name_netdevs(struct named_devices *named, struct adapter *adapter)
{
	each_port(port, adapter) {
		struct named_device device = { .adapter = adapter_whole(adapter),
					       .is_netdev = true };

		if (!hw_port_owns_netdev(port) || !port->netdev->is_present)
			continue;
		copy_string(device.name, NETDEV_NAME_SIZE, port->netdev->config->name);
		if (vec_push(&named->list, device) < 0)
			return -ENOMEM;
	}
	return 0;
}

static int name_all(struct named_devices *named, const struct world *world)
{
	vec_each(adapter, &world->adapters) {
		struct named_device device = { .adapter = *adapter };

		copy_string(device.name, sizeof(device.name), device.adapter->name);
		if (device.adapter->dev && vec_push(&named->list, device) < 0)
			return -ENOMEM;
	}
	vec_each(adapter, &world->adapters)
		if (name_netdevs(named, *adapter) < 0)
			return -ENOMEM;
	named->learnt = true;
	return 0;
}

int named_learn(struct named_devices *named, const struct world *world, const char *output)
{
	AUTO(map_free) struct map found = { 0 };
	size_t kept = 0;

	if ((!named->learnt && name_all(named, world) < 0) ||
	    find_pieces(named, output, &found) < 0)
		return -ENOMEM;
	vec_each(device, &named->list)
		if (is_found(&found, device))
			named->list.items[kept++] = *device;
	named->list.len = kept;
	return 0;
}

bool named_are_several(const struct named_devices *named)
{
	vec_each(device, &named->list)
		if (device->adapter != named->list.items[0].adapter)
			return true;
	return false;
}

/* Devices that share a PCI function, a port or a netdev suffer a fault together. */
static bool shares_hardware(const struct adapter *a, const struct adapter *b)
{
	if (a == b || a->parent == b || b->parent == a)
		return true;
	if (a->function && a->function == b->function)
		return true;
	each_port(port, a)
		each_port(other, b)
			if (port->netdev && port->netdev == other->netdev)
				return true;
	return false;
}

void named_forget(struct named_devices *named, const struct adapter *faulty)
{
	size_t kept = 0;

	vec_each(device, &named->list)
		if (!shares_hardware(device->adapter, faulty))
			named->list.items[kept++] = *device;
	named->list.len = kept;
}

static bool is_on_host(const struct rdmasim_host *host, const struct named_device *device)
{
	if (device->is_netdev)
		return netdev_find_in(&host->world, NETNS_HOST, device->name);
	return host_device_by_name(host, device->name);
}

int named_are_lost(const struct named_devices *named, const struct rdmasim_host *host,
		   const char *output, struct outcome *outcome)
{
	AUTO(map_free) struct map found = { 0 };
	AUTO(text_free) struct text names = { 0 };
	size_t lost = 0;

	if (find_pieces(named, output, &found) < 0)
		return -ENOMEM;
	vec_each(device, &named->list) {
		if (is_found(&found, device) || !is_on_host(host, device))
			continue;
		if (lost < NAMES_SHOWN)
			text_printf(&names, "%s%s", lost > 0 ? ", " : "", device->name);
		lost++;
	}
	if (lost == 0)
		return 0;
	if (lost > NAMES_SHOWN)
		text_printf(&names, " and %zu more", lost - NAMES_SHOWN);
	outcome_set(outcome, VERDICT_LOST_DEVICES, "healthy devices are gone from the output: %s",
		    text_string(&names));
	return 1;
}
