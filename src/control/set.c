/* The action `set`, and its part for a port's attributes and tables. */
#include <stdio.h>

#include "base/path.h"
#include "control/links.h"
#include "control/unseen.h"
#include "core/operations.h"
#include "hostfile/settings.h"
#include "model/address.h"
#include "model/codes.h"
#include "model/netdev_link.h"
#include "model/pma.h"

#define GID_TYPE_SIZE 64

/* What the words of `set ... gids/N` say. */
struct gid_change {
	uint64_t slot;
	struct rdmasim_gid gid;
	bool has_type;
};

static int check_slot(struct action *action, uint64_t slot, uint32_t table_size)
{
	if (slot >= table_size)
		return error_set(action->err, -EINVAL, "the table has %u slots, counted from 0",
				 table_size);
	return 0;
}

/* The slot may have been typed in hexadecimal, and its file's name is decimal. */
static void warn_of_slot(struct action *action, const char *table, uint64_t slot)
{
	char path[sizeof("pkeys/18446744073709551615")];

	snprintf(path, sizeof(path), "%s/%" PRIu64, table, slot);
	each_target(target, action)
		unseen_warn_of_rule(action, target, path);
}

/* After the GID may come netdev=NAME, and its type in one word or several. */
static int parse_gid_details(struct action *action, struct gid_change *change)
{
	char type[GID_TYPE_SIZE] = "";
	uint32_t code;

	for (size_t i = 2; i < action->arg_count; i++) {
		const char *word = action->args[i];
		const char *netdev = after_prefix(word, "netdev=");

		if (!netdev) {
			strncat(type, after_prefix(word, "type=") ?: word,
				sizeof(type) - 1 - strlen(type));
			continue;
		}
		if (strlen(netdev) >= sizeof(change->gid.netdev) ||
		    !path_is_file_name(netdev, strlen(netdev)))
			return error_set(action->err, -EINVAL, "'%.60s' cannot be a netdev's name",
					 netdev);
		copy_string(change->gid.netdev, sizeof(change->gid.netdev), netdev);
	}
	change->has_type = type[0] != '\0';
	if (!change->has_type)
		return 0;
	if (parse_named(type, gid_type_names, &code, action->err) < 0)
		return -EINVAL;
	change->gid.roce_v2 = code == GID_TYPE_V2;
	return 0;
}

/* A slot in use keeps its type and netdev unless they are given. An empty one has the defaults. */
static void apply_gid(struct rdmasim_port *port, const struct gid_change *change)
{
	bool v2_by_default = port->fixed.protocol == RDMASIM_PROTOCOL_ROCE_V2;
	struct rdmasim_gid gid;

	if (driver_query_gid(OWN_CALL(CALL_INSPECT), port, change->slot, &gid) < 0 ||
	    gid_is_empty(&gid))
		gid = (struct rdmasim_gid){ .roce_v2 = v2_by_default };
	memcpy(gid.raw, change->gid.raw, sizeof(gid.raw));
	if (change->has_type)
		gid.roce_v2 = change->gid.roce_v2;
	if (change->gid.netdev[0])
		memcpy(gid.netdev, change->gid.netdev, sizeof(gid.netdev));
	hw_port_set_gid(port->hw, change->slot, &gid);
}

static int set_gid(struct action *action, const char *slot)
{
	const char *text = action->args[1];
	bool empties_slot = !*text || same_word(text, "off");
	struct gid_change change = { 0 };

	if (parse_number(slot, UINT32_MAX, &change.slot, action->err) < 0)
		return -EINVAL;
	if (!empties_slot && parse_gid(text, change.gid.raw, action->err) < 0)
		return -EINVAL;
	if (parse_gid_details(action, &change) < 0)
		return -EINVAL;
	each_target(target, action) {
		if (check_slot(action, change.slot,
			       target_core_port(target)->fixed.gid_table_size) < 0)
			return -EINVAL;
		if (hw_port_reserve_gid(target->port) < 0)
			return error_no_memory(action->err);
	}
	each_target(target, action)
		apply_gid(target_core_port(target), &change);
	warn_of_slot(action, "gids", change.slot);
	return 0;
}

static int set_pkey(struct action *action, const char *slot_text)
{
	uint64_t slot, pkey;

	if (parse_number(slot_text, UINT32_MAX, &slot, action->err) < 0 ||
	    parse_number(action->rest, UINT16_MAX, &pkey, action->err) < 0)
		return -EINVAL;
	each_target(target, action) {
		if (check_slot(action, slot, target_core_port(target)->fixed.pkey_table_size) < 0)
			return -EINVAL;
		if (hw_port_reserve_pkey(target->port, slot) < 0)
			return error_no_memory(action->err);
	}
	each_target(target, action)
		hw_port_set_pkey(target->port, slot, pkey);
	warn_of_slot(action, "pkeys", slot);
	return 0;
}

static int explain_unknown_path(struct action *action, const struct hw_port *port, const char *path)
{
	static const char *const other_paths[] = {
		"hw_counters/NAME", "counters/NAME", "gids/N", "pkeys/N",
		"lifespan",	    "netdev/KEY",    NULL
	};
	struct suggestion suggestion = { .typed = path };

	if (same(path, "protocol") || strstr(path, "_table_size"))
		return error_set(action->err, -EINVAL,
				 "%.40s is fixed while a device is registered", path);
	if (pma_find(path, NULL) >= 0)
		return error_set(action->err, -EINVAL, "write counters/%s", path);
	if (hw_counters_find(&port->counters, path, NULL) >= 0)
		return error_set(action->err, -EINVAL, "write hw_counters/%s", path);
	setting_offer_link_keys(&suggestion);
	suggestion_offer_all(&suggestion, other_paths);
	return suggestion_error(&suggestion, "path", action->err);
}

static void apply_attribute(struct action *action, const struct target *target, const char *key,
			    const struct rdmasim_port_attr *attr)
{
	bool is_new = memcmp(attr, &target->port->attr, sizeof(*attr)) != 0;
	struct rdmasim_port_attr before = hw_port_link(target->port), after;

	if (same(key, "state"))
		netdev_change_cable(target->port, attr);
	else
		hw_port_set_attr(target->port, attr);
	after = hw_port_link(target->port);
	unseen_warn_of_rule(action, target, key);
	if (same(key, "state"))
		action_warn_of_held_state(action, target, attr->state);
	if (is_new && memcmp(&before, &after, sizeof(after)) == 0)
		action_warn(action, "the %s that its driver reports for this port has not changed",
			    key);
}

static int set_attribute(struct action *action, const char *key)
{
	struct rdmasim_port_attr wanted = { 0 };

	if (same(key, "state") && setting_parse_link(&wanted, key, action->rest, NULL) >= 0)
		action_narrow_to_state(action, wanted.state);
	each_target(target, action) {
		struct rdmasim_port_attr attr = target->port->attr;
		int ret = setting_parse_link(&attr, key, action->rest, action->err);

		if (ret == -ENOENT)
			return explain_unknown_path(action, target->port, key);
		if (ret < 0 || action_check_link(action, target, &attr) < 0)
			return -EINVAL;
	}
	each_target(target, action) {
		struct rdmasim_port_attr attr = target->port->attr;

		setting_parse_link(&attr, key, action->rest, NULL);
		apply_attribute(action, target, key, &attr);
	}
	return 0;
}

static int explain_not_of_device(struct action *action, const struct target *target)
{
	static const char *const other_paths[] = { "hw_counters/NAME", "lifespan", NULL };
	const char *path = action->args[0];
	struct suggestion suggestion = { .typed = path };

	if (setting_is_link_key(path) || after_prefix(path, "gids/") ||
	    after_prefix(path, "pkeys/"))
		return error_set(action->err, -EINVAL, "%.40s belongs to a port; write %s/%u", path,
				 target->adapter->name, target->adapter->ports[0].number);
	if (after_prefix(path, "ports/"))
		return error_set(action->err, -EINVAL,
				 "give the port as the target, as in %s/%u, and then the path "
				 "below it",
				 target->adapter->name, target->adapter->ports[0].number);
	if (setting_is_pci_key(path))
		return error_set(action->err, -EINVAL, "write pci/%s", path);
	if (setting_is_verbs_key(path))
		return error_set(action->err, -EINVAL, "write verbs/%s", path);
	if (hw_counters_find(&target->adapter->counters, path, NULL) >= 0)
		return error_set(action->err, -EINVAL, "write hw_counters/%s", path);
	setting_offer_device_keys(&suggestion);
	suggestion_offer_all(&suggestion, other_paths);
	return suggestion_error(&suggestion, "key", action->err);
}

int action_set(struct action *action)
{
	const char *path = action->args[0];
	const char *gid_slot = after_prefix(path, "gids/");
	const char *pkey_slot = after_prefix(path, "pkeys/");

	if (action_names_netdev_key(action))
		return action_set_netdev_key(action);
	if (action_names_counter(action))
		return action_set_counter(action);
	if (action_names_device_key(action))
		return action_set_device_key(action);
	each_target(target, action)
		if (!target->port)
			return explain_not_of_device(action, target);
	if (gid_slot)
		return set_gid(action, gid_slot);
	if (pkey_slot)
		return set_pkey(action, pkey_slot);
	return set_attribute(action, path);
}
