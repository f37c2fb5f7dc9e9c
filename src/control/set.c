/* The actions `set` and `add`: counters, lifespans, and a port's attributes and tables. */
#include "base/path.h"
#include "control/action.h"
#include "core/operations.h"
#include "core/stats.h"
#include "hostfile/settings.h"
#include "model/address.h"
#include "model/codes.h"
#include "model/pma.h"

#define GID_TYPE_SIZE 64

enum counter_change { COUNTER_SET, COUNTER_ADD };

/* What the words of `set ... gids/N` say. */
struct gid_change {
	uint64_t slot;
	struct rdmasim_gid gid;
	bool has_type;
};

static uint64_t delta_for(enum counter_change change, uint64_t number, uint64_t present_value)
{
	return change == COUNTER_ADD ? number : number - present_value;
}

static int change_pma(struct action *action, const char *name, enum counter_change change,
		      uint64_t number)
{
	int which = pma_find(name, action->err);

	if (which < 0)
		return which;
	each_target(target, action) {
		if (!target->port)
			return error_set(action->err, -EINVAL,
					 "counters/ belongs to a port; write DEV/PORT");
		if (!target->adapter->dev->ops.process_mad)
			return error_set(action->err, -ENOENT,
					 "it has no PMA, and so no counters/");
	}
	each_target(target, action) {
		uint64_t delta = delta_for(change, number, hw_counters_pma(target->port)[which]);

		hw_counters_add_pma(target->port, which, delta);
		driver_pma_changed(target_core_port(target), which, delta);
	}
	return 0;
}

static int find_hw_counter(const struct target *target, const char *name, struct rdmasim_error *err)
{
	const struct hw_counters *counters = target->port ? &target->port->counters :
							    &target->adapter->counters;

	if (!counters->count)
		return error_set(err, -ENOENT, "it has no hw_counters/ of its own%s",
				 target->port ? "" : "; for a port's, write DEV/PORT");
	return hw_counters_find(counters, name, err);
}

static int change_hw_counter(struct action *action, const char *name, enum counter_change change,
			     uint64_t number)
{
	each_target(target, action) {
		int index = find_hw_counter(target, name, action->err);

		if (index < 0)
			return index;
	}
	each_target(target, action) {
		uint32_t port = target_port_number(target);
		int index = find_hw_counter(target, name, NULL);
		uint64_t value = hw_counters_now(target->adapter, port)[index];

		hw_counters_add(target->adapter, port, index, delta_for(change, number, value));
	}
	return 0;
}

static bool is_counter_path(const char *path)
{
	return after_prefix(path, "hw_counters/") || after_prefix(path, "counters/");
}

static int change_counter(struct action *action, enum counter_change change)
{
	const char *pma_name = after_prefix(action->args[0], "counters/");
	uint64_t number;

	if (parse_number(action->rest, UINT64_MAX, &number, action->err) < 0)
		return -EINVAL;
	if (pma_name)
		return change_pma(action, pma_name, change, number);
	return change_hw_counter(action, after_prefix(action->args[0], "hw_counters/"), change,
				 number);
}

int action_add(struct action *action)
{
	if (!is_counter_path(action->args[0]))
		return error_set(action->err, -EINVAL,
				 "'%.80s' must be hw_counters/NAME or counters/NAME",
				 action->args[0]);
	return change_counter(action, COUNTER_ADD);
}

static struct rdmasim_stats *stats_of(const struct target *target)
{
	return target->port ? target_core_port(target)->stats : target->adapter->dev->stats;
}

static int set_lifespan(struct action *action)
{
	uint64_t ms;

	if (parse_number(action->rest, LIFESPAN_MAX_MS, &ms, action->err) < 0)
		return -EINVAL;
	each_target(target, action)
		if (!stats_of(target))
			return error_set(action->err, -ENOENT, "it has no hw_counters/ of its own");
	each_target(target, action)
		stats_set_lifespan(action->control->host, stats_of(target), ms);
	return 0;
}

static int check_slot(struct action *action, uint64_t slot, uint32_t table_size)
{
	if (slot >= table_size)
		return error_set(action->err, -EINVAL, "the table has %u slots, counted from 0",
				 table_size);
	return 0;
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
	return 0;
}

static int explain_unknown_path(struct action *action, const struct hw_port *port, const char *path)
{
	static const char *const other_paths[] = { "hw_counters/NAME", "counters/NAME", "gids/N",
						   "pkeys/N",	       "lifespan",	NULL };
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

/* Whether a value is valid does not depend on the port, so only the first target can refuse it. */
static int set_attribute(struct action *action, const char *key)
{
	each_target(target, action) {
		struct rdmasim_port_attr attr = target->port->attr;
		int ret = setting_parse_link(&attr, key, action->rest, action->err);

		if (ret == -ENOENT)
			return explain_unknown_path(action, target->port, key);
		if (ret < 0)
			return ret;
		hw_port_set_attr(target->port, &attr);
	}
	return 0;
}

int action_set(struct action *action)
{
	const char *path = action->args[0];
	const char *gid_slot = after_prefix(path, "gids/");
	const char *pkey_slot = after_prefix(path, "pkeys/");

	if (same(path, "lifespan") || same(path, "hw_counters/lifespan"))
		return set_lifespan(action);
	if (is_counter_path(path))
		return change_counter(action, COUNTER_SET);
	/* The targets of one action are all ports, or all devices. */
	if (!action->targets.items[0].port)
		return error_set(action->err, -EINVAL,
				 "on a device only hw_counters/NAME and lifespan can be set; write "
				 "DEV/PORT");
	if (gid_slot)
		return set_gid(action, gid_slot);
	if (pkey_slot)
		return set_pkey(action, pkey_slot);
	return set_attribute(action, path);
}
