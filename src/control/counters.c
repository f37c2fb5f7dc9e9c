/* The verbs `set` and `add`: counters, a port's attributes, and its tables. */
#include "base/names.h"
#include "base/path.h"
#include "base/suggest.h"
#include "control/action.h"
#include "core/pma.h"
#include "core/stats.h"
#include "hostfile/settings.h"
#include "model/address.h"
#include "model/codes.h"
#include "model/pma.h"

static int change_pma(struct action *action, const char *name, uint64_t value, bool add)
{
	struct rdmasim_port *port = action->port;
	int which = pma_find(name, action->err);
	uint64_t *counter;

	if (!port)
		return error_set(action->err, -EINVAL,
				 "counters/ belongs to a port; write DEV/PORT");
	if (!port->dev->ops.process_mad)
		return error_set(action->err, -ENOENT, "it has no PMA, and so no counters/");
	if (which < 0 || !action->commit)
		return MIN(which, 0);
	counter = rdmasim_port_pma(port) + which;
	value -= add ? 0 : *counter;
	*counter += value;
	if (port->dev->ops.pma_changed)
		port->dev->ops.pma_changed(port, which, value);
	return 0;
}

static int change_hw_counter(struct action *action, const char *name, uint64_t value, bool add)
{
	uint32_t number = action->port ? action->port->number : 0;
	const struct bank *bank = action->port ? &action->port->hardware.bank :
						 &action->dev->hardware.bank;
	uint64_t *counter;
	int position;

	if (!bank->count)
		return error_set(action->err, -ENOENT, "it has no hw_counters/ of its own%s",
				 action->port ? "" : "; for a port's, write DEV/PORT");
	position = bank_find(bank, name, action->err);
	if (position < 0 || !action->commit)
		return MIN(position, 0);
	counter = rdmasim_counter_values(action->dev, number) + position;
	*counter = value + (add ? *counter : 0);
	return 0;
}

/* Returns 1 if the path is no counter's. */
static int change_counter(struct action *action, const char *text, bool add)
{
	const char *hardware = after_prefix(action->args[0], "hw_counters/");
	const char *pma = after_prefix(action->args[0], "counters/");
	uint64_t value;

	if (!hardware && !pma)
		return 1;
	if (parse_number(text, UINT64_MAX, &value, action->err) < 0)
		return -EINVAL;
	return pma ? change_pma(action, pma, value, add) :
		     change_hw_counter(action, hardware, value, add);
}

int verb_add(struct action *action)
{
	int ret = change_counter(action, action->args[1], true);

	if (ret <= 0)
		return ret;
	return error_set(action->err, -EINVAL, "'%.80s' must be hw_counters/NAME or counters/NAME",
			 action->args[0]);
}

static int set_lifespan(struct action *action, const char *text)
{
	struct rdmasim_stats *stats = action->port ? action->port->stats : action->dev->stats;
	uint64_t ms;

	if (!stats)
		return error_set(action->err, -ENOENT, "it has no hw_counters/ of its own");
	if (parse_number(text, LIFESPAN_MAX_MS, &ms, action->err) < 0)
		return -EINVAL;
	if (action->commit)
		stats_set_lifespan(action->host, stats, ms);
	return 0;
}

static int find_slot(struct action *action, const char *text, uint32_t size, uint64_t *slot)
{
	if (parse_number(text, UINT32_MAX, slot, action->err) < 0)
		return -EINVAL;
	if (*slot >= size)
		return error_set(action->err, -ENOENT, "the table has %u slots, counted from 0",
				 size);
	return 0;
}

/* After the GID: its type, in one word or several, and netdev=NAME. */
static int parse_gid_details(struct action *action, struct rdmasim_gid *gid)
{
	char type[64] = "";
	uint32_t v2;

	for (size_t i = 2; i < action->count; i++) {
		const char *netdev = after_prefix(action->args[i], "netdev=");

		if (!netdev)
			strncat(type, after_prefix(action->args[i], "type=") ?: action->args[i],
				sizeof(type) - 1 - strlen(type));
		else if (strlen(netdev) < sizeof(gid->netdev) &&
			 path_is_file_name(netdev, strlen(netdev)))
			copy_string(gid->netdev, sizeof(gid->netdev), netdev);
		else
			return error_set(action->err, -EINVAL, "'%.60s' cannot be a netdev's name",
					 netdev);
	}
	if (!*type)
		return 0;
	if (parse_named(type, gid_type_names, &v2, action->err) < 0)
		return -EINVAL;
	gid->roce_v2 = v2;
	return 0;
}

/* Without a type, a slot in use keeps its own, and an empty one takes the port's first. */
static int set_gid(struct action *action, const char *index)
{
	struct rdmasim_port *port = action->port;
	const char *text = action->args[1];
	struct rdmasim_gid gid;
	uint64_t slot;

	if (find_slot(action, index, port->fixed.gid_table_size, &slot) < 0)
		return -EINVAL;
	if (port_query_gid(port, slot, &gid) < 0 || gid_is_empty(&gid))
		gid = (struct rdmasim_gid){ .roce_v2 = port->fixed.protocol ==
						    RDMASIM_PROTOCOL_ROCE_V2 };
	if (parse_gid(!*text || same_word(text, "off") ? "0" : text, gid.raw, action->err) < 0 ||
	    parse_gid_details(action, &gid) < 0)
		return -EINVAL;
	if (port_reserve_slots(port, 0) < 0)
		return error_no_memory(action->err);
	if (action->commit)
		port_set_gid(port, slot, &gid);
	return 0;
}

static int set_pkey(struct action *action, const char *index, const char *text)
{
	uint64_t slot, pkey;

	if (find_slot(action, index, action->port->fixed.pkey_table_size, &slot) < 0 ||
	    parse_number(text, UINT16_MAX, &pkey, action->err) < 0)
		return -EINVAL;
	if (port_reserve_slots(action->port, slot) < 0)
		return error_no_memory(action->err);
	if (action->commit)
		port_set_pkey(action->port, slot, pkey);
	return 0;
}

static int set_attribute(struct action *action, const char *key, const char *text)
{
	static const char *const others[] = { "hw_counters/NAME", "counters/NAME", "gids/N",
					      "pkeys/N",	  "lifespan",	   NULL };
	struct rdmasim_port_attr attr = action->port->hardware.attr;
	struct suggestion suggestion = { .typed = key };
	int ret = setting_parse_link(&attr, key, text, action->err);

	if (ret == 0 && action->commit)
		port_set_attr(action->port, &attr);
	if (ret != -ENOENT)
		return ret;
	if (same(key, "protocol") || strstr(key, "_table_size"))
		return error_set(action->err, -EINVAL,
				 "%.40s is fixed while a device is registered", key);
	if (pma_find(key, NULL) >= 0)
		return error_set(action->err, -EINVAL, "write counters/%s", key);
	if (bank_find(&action->port->hardware.bank, key, NULL) >= 0)
		return error_set(action->err, -EINVAL, "write hw_counters/%s", key);
	setting_offer_link_keys(&suggestion);
	suggestion_offer_all(&suggestion, others);
	return suggestion_error(&suggestion, "path", action->err);
}

int verb_set(struct action *action)
{
	const char *path = action->args[0];
	int ret;

	if (same(path, "lifespan") || same(path, "hw_counters/lifespan"))
		return set_lifespan(action, action->rest);
	ret = change_counter(action, action->rest, false);
	if (ret <= 0)
		return ret;
	if (!action->port)
		return error_set(action->err, -EINVAL,
				 "on a device only hw_counters/NAME and lifespan can be set; write "
				 "DEV/PORT");
	if (after_prefix(path, "gids/"))
		return set_gid(action, after_prefix(path, "gids/"));
	if (after_prefix(path, "pkeys/"))
		return set_pkey(action, after_prefix(path, "pkeys/"), action->rest);
	return set_attribute(action, path, action->rest);
}
