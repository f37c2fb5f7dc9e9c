/* The actions on a port's link and on what passes it: `link`, `traffic` and `replay`. */
#include "control/links.h"

#include "base/names.h"
#include "control/faults.h"
#include "control/unseen.h"
#include "hostfile/settings.h"
#include "model/codes.h"
#include "model/link.h"
#include "model/netdev_link.h"
#include "model/traffic.h"

#define NOT_GIVEN UINT32_MAX /* no width or speed has this code */

/* Beside the states themselves: DOWN, and not looking for a peer. */
#define STATE_DISABLED UINT8_MAX

/* Sets the state of @wanted, and its width and speed if they are given. */
static int parse_link(struct action *action, struct rdmasim_port_attr *wanted)
{
	static const struct named states[] = {
		{ "up", RDMASIM_PORT_ACTIVE },
		{ "down", RDMASIM_PORT_DOWN },
		{ "disabled", STATE_DISABLED },
		{ "init", RDMASIM_PORT_INIT },
		{ 0 },
	};
	static const char *const keys[] = { "width", "speed", "rate", "after_messages", NULL };
	struct action_option option;
	size_t at = 1;
	int ret;

	if (parse_named(action->args[0], states, &wanted->state, action->err) < 0)
		return -EINVAL;
	if (action_waits_for_messages(action))
		return 0;
	while ((ret = action_next_option(action, &at, &option)) > 0) {
		struct suggestion suggestion = { .typed = option.key };

		if (!is_listed(keys, option.key)) {
			suggestion_offer_all(&suggestion, keys);
			return suggestion_error(&suggestion, "option", action->err);
		}
		if (setting_parse_link(wanted, option.key, option.value, action->err) < 0)
			return error_prefix(action->err, -EINVAL, "%s", option.key);
	}
	return ret;
}

static struct rdmasim_port_attr link_for(const struct target *target,
					 const struct rdmasim_port_attr *wanted)
{
	struct rdmasim_port_attr attr = target->port->attr;

	if (wanted->state == STATE_DISABLED) {
		attr.state = RDMASIM_PORT_DOWN;
		attr.phys_state = RDMASIM_PHYS_DISABLED;
	} else {
		attr.state = wanted->state;
		attr.phys_state = link_phys_state_of(target->port->config, attr.state);
	}
	if (wanted->width != NOT_GIVEN)
		attr.width = wanted->width;
	if (wanted->speed != NOT_GIVEN)
		attr.speed = wanted->speed;
	return attr;
}

/* Drops the targets that @suits rejects, unless that is all of them. Returns whether it did. */
static bool narrow_pattern(struct action *action,
			   bool (*suits)(const struct target *target, uint32_t state),
			   uint32_t state)
{
	size_t count = action->targets.len, kept = 0;

	if (!action->has_wildcard)
		return false;
	vec_each(target, &action->targets)
		if (suits(target, state))
			action->targets.items[kept++] = *target;
	if (!kept || kept == count)
		return false;
	action->targets.len = kept;
	action->blamed = NULL;
	return true;
}

static bool can_have_state(const struct target *target, uint32_t state)
{
	return link_check_state(target->adapter->config, target->port->fixed.protocol, state,
				NULL) == 0;
}

void action_narrow_to_state(struct action *action, uint32_t state)
{
	if (!action->line->scheduled && narrow_pattern(action, can_have_state, state))
		action_warn(action,
			    "the Ethernet ports are passed over, since a real one is only "
			    "DOWN or ACTIVE");
}

/* A scenario is a file that people keep, so there a state that no real port has only warns. */
int action_check_link(const struct action *action, const struct target *target,
		      const struct rdmasim_port_attr *attr)
{
	const struct hw_port *port = target->port;
	bool changes_rate = attr->width != port->attr.width || attr->speed != port->attr.speed;
	struct rdmasim_error cause;

	if (attr->state != port->attr.state &&
	    link_check_state(target->adapter->config, port->fixed.protocol, attr->state, &cause) <
		    0) {
		if (!action->line->scheduled)
			return error_set(action->err, -EINVAL, "%s", cause.message);
		action_warn(action, "%s", cause.message);
	}
	if (changes_rate && link_check_rate(&port->config->supported, attr, &cause) < 0)
		action_warn(action, "%s", cause.message);
	if (changes_rate && !link_is_up(attr) && hw_port_has_down_rate(port))
		action_warn(action, "the link is down, so its new rate shows only once it is up");
	return 0;
}

/* The netdev that holds @port down because it is set down, or NULL. It may be a bond's leg. */
static const struct netdev *netdev_set_down(const struct hw_port *port)
{
	const struct netdev *netdev = port->netdev;

	if (!netdev || !netdev->is_present || !protocol_is_ethernet(port->fixed.protocol))
		return NULL;
	if (!netdev->config->up)
		return netdev;
	vec_each(leg, &netdev->legs)
		if ((*leg)->is_present && !(*leg)->config->up && !netdev_legs_with_carrier(netdev))
			return *leg;
	return NULL;
}

void action_warn_of_held_state(const struct action *action, const struct target *target,
			       uint32_t state)
{
	uint32_t shown = action_may_warn(action) ? hw_port_link(target->port).state : state;
	const struct netdev *down = netdev_set_down(target->port);

	if (shown == state)
		return;
	if (down)
		action_warn(action,
			    "the port stays DOWN while %s is set down; use `set %s netdev/up true`",
			    down->config->name, down->config->name);
	else
		action_warn(action,
			    "the port stays %s: its driver, or the link beneath it, holds it there",
			    name_of(state_names, shown, "as it was"));
}

static void drop_link(struct adapter *adapter, const struct message_plan *plan, uint32_t qpn)
{
	const struct target target = { .adapter = adapter,
				       .port = adapter_port(adapter, plan->port) };
	const struct rdmasim_port_attr wanted = { .state = plan->argument,
						  .width = NOT_GIVEN,
						  .speed = NOT_GIVEN };
	const struct rdmasim_port_attr attr = link_for(&target, &wanted);

	netdev_change_cable(target.port, &attr);
}

static int plan_drop(struct action *action, uint32_t state)
{
	if (state == RDMASIM_PORT_ACTIVE)
		return error_set(action->err, -EINVAL,
				 "a link that passes messages is up already; after_messages= is "
				 "for down, disabled and init");
	each_target(target, action)
		if (target->port->whole || target->adapter->bond)
			return error_set(action->err, -EINVAL,
					 "messages count on a whole port, not on a plane or a leg");
	return action_plan_for_messages(
		action, 1, (struct message_plan){ .strike = drop_link, .argument = state });
}

int action_link(struct action *action)
{
	struct rdmasim_port_attr wanted = { .width = NOT_GIVEN, .speed = NOT_GIVEN };

	if (parse_link(action, &wanted) < 0)
		return -EINVAL;
	if (wanted.state != STATE_DISABLED)
		action_narrow_to_state(action, wanted.state);
	each_target(target, action) {
		struct rdmasim_port_attr attr = link_for(target, &wanted);

		if (action_check_link(action, target, &attr) < 0)
			return -EINVAL;
	}
	if (action_waits_for_messages(action))
		return plan_drop(action, wanted.state);
	each_target(target, action) {
		struct rdmasim_port_attr attr = link_for(target, &wanted);

		netdev_change_cable(target->port, &attr);
	}
	/* One target may hold another down, so this waits until all have changed. */
	each_target(target, action) {
		action_warn_of_held_state(action, target, link_for(target, &wanted).state);
		if (wanted.width != NOT_GIVEN || wanted.speed != NOT_GIVEN)
			unseen_warn_of_rule(action, target, "rate");
		unseen_warn_of_rule(action, target, "state");
		unseen_warn_of_rule(action, target, "phys_state");
	}
	return 0;
}

static bool is_whole_port(const struct target *target, uint32_t state)
{
	return !target->port->whole;
}

/* A plane only has its share of what passes its whole port, so a pattern passes over planes. */
static int refuse_planes(struct action *action)
{
	narrow_pattern(action, is_whole_port, 0);
	each_target(target, action) {
		const struct hw_port *whole = target->port->whole;

		if (whole)
			return error_set(action->err, -EINVAL,
					 "a plane carries a share of its port's traffic; write "
					 "%s/%u",
					 whole->adapter->name, whole->number);
	}
	return 0;
}

/* *@qpn is left alone unless the traffic is for a QP. */
static int parse_traffic(struct action *action, struct traffic *traffic, uint64_t *qpn)
{
	bool turn_off = action->arg_count == 1 && same_word(action->args[0], "off");
	struct action_option option;
	size_t at = 0;
	int ret;

	*traffic = TRAFFIC_NONE;
	if (turn_off)
		return 0;
	if (!strchr(action->args[0], '='))
		return error_set(action->err, -EINVAL,
				 "'%.60s' needs a key, as in tx=100Gb/s or rx=50%%",
				 action->args[0]);
	while ((ret = action_next_option(action, &at, &option)) > 0) {
		if (!same(option.key, "qp"))
			ret = setting_parse_traffic(traffic, option.key, option.value, action->err);
		else if (parse_number(option.value, QPN_MAX, qpn, action->err) < 0)
			ret = error_prefix(action->err, -EINVAL, "qp");
		if (ret < 0)
			return -EINVAL;
	}
	return ret;
}

static struct resource *find_qp(const struct target *target, uint64_t qpn)
{
	struct resource *qp;

	if (qpn == NOT_GIVEN || !target->adapter->dev)
		return NULL;
	qp = resource_find(target->adapter->dev, RDMASIM_RES_QP, qpn);
	return qp && !qp->permanent && qp->port == target->port->number ? qp : NULL;
}

int action_traffic(struct action *action)
{
	uint64_t qpn = NOT_GIVEN;
	struct traffic traffic;

	if (parse_traffic(action, &traffic, &qpn) < 0 || refuse_planes(action) < 0)
		return -EINVAL;
	/* A driver may report no rate for a link that is down, so the given rate is the limit. */
	each_target(target, action)
		if (traffic_check(&traffic, &target->port->attr, action->err) < 0 ||
		    traffic_check_port(&traffic, target->port->config, action->err) < 0)
			return -EINVAL;
	each_target(target, action)
		if (qpn != NOT_GIVEN && !find_qp(target, qpn) && !action->control->is_rehearsal)
			return error_set(action->err, -ENOENT,
					 "it has no qp %" PRIu64 " of a program or an action", qpn);
	each_target(target, action) {
		struct resource *qp = find_qp(target, qpn);

		traffic_set(target->port, &traffic);
		target->port->traffic_qp = qp;
		if (qp)
			qp->qp.had_traffic = true;
	}
	return 0;
}

bool action_is_replay(const struct action_line *line, enum direction *direction, const char **path)
{
	enum { NAME, TARGET, DIRECTION, FILE_NAME, WORDS };

	if (line->count != WORDS || !same_word(line->words[NAME], "replay"))
		return false;
	if (same_word(line->words[DIRECTION], "tx"))
		*direction = TX;
	else if (same_word(line->words[DIRECTION], "rx"))
		*direction = RX;
	else
		return false;
	*path = line->words[FILE_NAME];
	return true;
}

int action_read_packets(const struct action_line *line, struct progress *progress,
			struct packet_summary **summary, struct rdmasim_error *err)
{
	enum direction direction;
	const char *path;

	if (!action_is_replay(line, &direction, &path))
		return 0;
	*summary = calloc(1, sizeof(**summary));
	if (!*summary)
		return error_no_memory(err);
	return replay_read(path, direction, *summary, progress, err);
}

static int print_summary(struct text *out, const struct packet_summary *summary)
{
	if (summary->roce || !summary->infiniband)
		text_printf(out, "%" PRIu64 " RoCE packets, ", summary->roce);
	if (summary->infiniband)
		text_printf(out, "%" PRIu64 " InfiniBand packets, ", summary->infiniband);
	if (summary->pauses)
		text_printf(out, "%" PRIu64 " pause frames, ", summary->pauses);
	return text_printf(out, "%" PRIu64 " passed over\n", summary->passed_over);
}

int action_replay(struct action *action)
{
	const struct packet_summary *summary = action->line->summary;
	enum direction direction;
	const char *path;

	if (!action_is_replay(action->line, &direction, &path))
		return error_set(action->err, -EINVAL, "'%.60s' is neither rx nor tx",
				 action->args[0]);
	if (!summary)
		return error_set(action->err, -EINVAL, "the packets did not come with the request");
	if (refuse_planes(action) < 0)
		return -EINVAL;
	each_target(target, action) {
		struct rdmasim_port_attr link = hw_port_link(target->port);

		if (summary->infiniband && target->port->fixed.protocol != RDMASIM_PROTOCOL_IB)
			return error_set(action->err, -EPROTONOSUPPORT,
					 "the file has InfiniBand packets, and this is no "
					 "InfiniBand port");
		if (!link_is_active(&link))
			return error_set(action->err, -ENETDOWN,
					 "the link is not up, so no packet can pass");
	}
	if (print_summary(action->out, summary) < 0)
		return error_no_memory(action->err);
	each_target(target, action)
		traffic_replay(target->port, direction, summary);
	return 0;
}
