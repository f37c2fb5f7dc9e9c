/* The path netdev/KEY of the actions `set` and `get`. `set` acts as `ip link set` would. */
#include <net/if.h>

#include "base/suggest.h"
#include "control/action.h"
#include "hostfile/settings.h"
#include "model/netdev_settings.h"

#define PREFIX "netdev/"

/* Each works on a netdev and the value as it was typed. apply() follows only a good check(). */
struct netdev_key {
	const char *name;
	int (*check)(const struct netdev *netdev, const char *value, struct rdmasim_error *err);
	int (*apply)(struct netdev *netdev, const char *value);
	void (*put)(const struct netdev *netdev, struct text *out);
};

static int check_up(const struct netdev *netdev, const char *value, struct rdmasim_error *err)
{
	bool up;

	return parse_bool(value, &up, err);
}

static int apply_up(struct netdev *netdev, const char *value)
{
	unsigned int flags = netdev_flags(netdev) & ~IFF_UP;
	bool up = false;

	parse_bool(value, &up, NULL);
	netdev_set_flags(netdev, up ? flags | IFF_UP : flags);
	return 0;
}

static int check_mtu(const struct netdev *netdev, const char *value, struct rdmasim_error *err)
{
	uint64_t mtu;

	if (parse_number(value, UINT32_MAX, &mtu, err) < 0)
		return -EINVAL;
	if (!netdev_takes_mtu(netdev, mtu))
		return error_set(err, -EINVAL, "the driver of %s refuses an MTU of %" PRIu64,
				 netdev->config->name, mtu);
	return 0;
}

static int apply_mtu(struct netdev *netdev, const char *value)
{
	uint64_t mtu = 0;

	parse_number(value, UINT32_MAX, &mtu, NULL);
	return netdev_set_mtu(netdev, mtu);
}

static int check_name(const struct netdev *netdev, const char *value, struct rdmasim_error *err)
{
	char name[NETDEV_NAME_SIZE];
	int ret;

	if (same(value, netdev->config->name))
		return 0;
	ret = netdev_choose_name(netdev, netdev->netns, value, name);
	if (ret == -EINVAL)
		return error_set(err, ret, "'%.60s' cannot be a netdev's name", value);
	return ret < 0 ? error_set(err, ret, "the name %.60s is taken", value) : 0;
}

static void put_up(const struct netdev *netdev, struct text *out)
{
	text_put(out, netdev->config->up ? "true" : "false");
}

static void put_mtu(const struct netdev *netdev, struct text *out)
{
	text_printf(out, "%u", netdev->config->mtu);
}

static void put_name(const struct netdev *netdev, struct text *out)
{
	text_put_visible(out, netdev->config->name);
}

static const struct netdev_key keys[] = {
	{ "up", check_up, apply_up, put_up },
	{ "mtu", check_mtu, apply_mtu, put_mtu },
	{ "name", check_name, netdev_set_name, put_name },
};

/* Whether the path is a netdev's key without its prefix, and can mean nothing else. */
static bool lacks_prefix(const struct action *action)
{
	const char *path = action->args[0];

	for (const struct netdev_key *key = keys; key < keys + ARRAY_SIZE(keys); key++)
		if (same(key->name, path))
			return !setting_is_device_key(path);
	return false;
}

bool action_names_netdev_key(const struct action *action)
{
	return after_prefix(action->args[0], PREFIX) ||
		(action->type->run == action_set && lacks_prefix(action));
}

static const struct netdev_key *find_key(struct action *action)
{
	struct suggestion suggestion = { .typed = action->args[0] + strlen(PREFIX) };

	for (const struct netdev_key *key = keys; key < keys + ARRAY_SIZE(keys); key++) {
		if (same(key->name, suggestion.typed))
			return key;
		suggestion_offer(&suggestion, key->name);
	}
	suggestion_error(&suggestion, "key of a netdev", action->err);
	return NULL;
}

static int check_target(struct action *action, const struct target *target)
{
	const struct hw_port *port = target->port;

	if (!port)
		return error_set(action->err, -EINVAL,
				 "a netdev belongs to a port; write its name, or %s/%u",
				 target->adapter->name, target->adapter->ports[0].number);
	if (!port->netdev || !port->netdev->is_present)
		return error_set(action->err, -ENODEV, "the port has no simulated netdev");
	return 0;
}

int action_set_netdev_key(struct action *action)
{
	const struct netdev_key *key;

	if (lacks_prefix(action))
		return error_set(action->err, -EINVAL, "%s belongs to a netdev; write " PREFIX "%s",
				 action->args[0], action->args[0]);
	key = find_key(action);
	if (!key)
		return -EINVAL;
	if (same(key->name, "name") && action->targets.len > 1)
		return error_set(action->err, -EINVAL, "only one netdev can take a name");
	each_target(target, action)
		if (check_target(action, target) < 0 ||
		    key->check(target->port->netdev, action->rest, action->err) < 0)
			return -EINVAL;
	each_target(target, action)
		if (key->apply(target->port->netdev, action->rest) < 0)
			return error_no_memory(action->err);
	return 0;
}

int action_get_netdev_key(struct action *action)
{
	const struct netdev_key *key = find_key(action);

	if (!key)
		return -EINVAL;
	each_target(target, action)
		if (check_target(action, target) < 0)
			return -EINVAL;
	each_target(target, action) {
		if (action->has_wildcard || action->targets.len > 1) {
			put_name(target->port->netdev, action->out);
			text_put(action->out, " ");
		}
		key->put(target->port->netdev, action->out);
		text_put(action->out, "\n");
	}
	return 0;
}
