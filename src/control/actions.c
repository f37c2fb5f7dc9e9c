/* The table of verbs, and what happens around each: its usage, its targets, its two passes. */
#include <stdio.h>

#include "base/glob.h"
#include "base/names.h"
#include "base/suggest.h"
#include "control/action.h"

#define MANY ACTION_WORDS_MAX
#define PORT (ON_PORT | WHEN_PLUGGED)
#define DEVICE (ON_DEVICE | WHEN_PLUGGED)
#define EITHER (PORT | DEVICE)
#define ALWAYS (EITHER | WHEN_UNPLUGGED)

/* clang-format off */
#define RESOURCE(name, of, on, least, usage) \
	{ name, "create", usage " [pid=N] [count=N]", on, least, MANY, verb_create, undo_create, \
	  .kind = RDMASIM_RES_##of }, \
	{ name, "destroy", "DEV ID", DEVICE, 1, 1, verb_destroy, .kind = RDMASIM_RES_##of }

static const struct verb verbs[] = {
	{ "set", NULL, "TARGET PATH VALUE", EITHER, 2, MANY, .act = verb_set, .rest = 1 },
	{ "add", NULL, "TARGET PATH DELTA", EITHER, 2, 2, .act = verb_add },
	{ "link", NULL, "DEV/PORT up|down|init [width=W] [speed=S]", PORT, 1, MANY, .act = verb_link },
	{ "fail", NULL, "TARGET OP ERRNO|off", ALWAYS, 2, 2, .act = verb_fail },
	{ "delay", NULL, "TARGET OP DURATION|forever|off", ALWAYS, 2, 3, .act = verb_delay,
	  .rest = 1 },
	{ "file", NULL, "TARGET PATH text TEXT|raw TEXT|error ERRNO|absent|off", ALWAYS, 2, MANY,
	  .act = verb_file, .rest = 2 },
	{ "traffic", NULL, "DEV/PORT off|[tx=RATE] [rx=RATE] [size=BYTES] [ce=|cnp=|loss=SHARE]",
	  PORT, 1, MANY, .act = verb_traffic },
	{ "replay", NULL, "DEV/PORT rx|tx FILE", PORT, 2, 2, .act = verb_replay },
	RESOURCE("qp", QP, PORT, 1, "DEV/PORT TYPE[:user] [state=S] [remote=QPN] [pd=|cq=|srq=ID]"),
	{ "qp", "add", "DEV QPN NAME DELTA", DEVICE, 3, 3, .act = verb_qp_add },
	RESOURCE("pd", PD, DEVICE, 0, "DEV"),
	RESOURCE("cq", CQ, DEVICE, 0, "DEV [cqe=N]"),
	RESOURCE("mr", MR, DEVICE, 0, "DEV [length=BYTES] [pd=ID] [odp=implicit|explicit]"),
	RESOURCE("ctx", CTX, DEVICE, 0, "DEV"),
	RESOURCE("srq", SRQ, DEVICE, 0, "DEV [type=basic|xrc|tm] [pd=ID] [cq=ID]"),
	RESOURCE("cm_id", CM_ID, PORT, 0, "DEV/PORT [state=S] [ps=SPACE] [src=|dst=ADDRESS] [qp=QPN]"),
	{ "unplug", NULL, "DEV", DEVICE | NEWEST_FIRST, 0, 0, .act = verb_unplug },
	{ "plug", NULL, "DEV", ON_DEVICE | WHEN_UNPLUGGED, 0, 0, verb_plug, .undo = undo_plug },
	{ "advance", NULL, "DURATION", NOT_IN_SCENARIO, 1, 2, .act = verb_advance },
	{ "status", NULL, "[--json]", NOT_IN_SCENARIO, 0, 1, .act = verb_status },
	{ "accesses", NULL, "[--json|--reset]", NOT_IN_SCENARIO, 0, 1, .act = verb_accesses },
};
/* clang-format on */

static void put_usage(struct text *out, const struct verb *verb)
{
	text_printf(out, "%s %s%s%s", verb->name, verb->second ?: "", verb->second ? " " : "",
		    verb->usage);
}

void control_usage(struct text *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
		text_put(out, "  ");
		put_usage(out, &verbs[i]);
		text_put(out, "\n");
	}
}

static int usage_error(const struct verb *verb, struct rdmasim_error *err)
{
	AUTO(text_free) struct text usage = { 0 };

	put_usage(&usage, verb);
	return error_set(err, -EUSAGE, "usage: %s", text_string(&usage));
}

static const struct verb *find_verb(const struct action_line *order, struct rdmasim_error *err)
{
	struct suggestion first = { .typed = order->count ? order->words[0] : "" };
	struct suggestion second = { .typed = order->count > 1 ? order->words[1] : "" };

	for (const struct verb *verb = verbs; verb < verbs + ARRAY_SIZE(verbs); verb++) {
		if (!same_word(verb->name, first.typed))
			continue;
		if (!verb->second || same_word(verb->second, second.typed))
			return verb;
		suggestion_offer(&second, verb->second);
	}
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		suggestion_offer(&first, verbs[i].name);
	suggestion_error(second.best ? &second : &first, second.best ? "action" : "action", err);
	return NULL;
}

bool action_is_replay(const struct action_line *order, enum direction *direction, const char **path)
{
	if (order->count != 4 || !same_word(order->words[0], "replay"))
		return false;
	*direction = same_word(order->words[2], "tx") ? TX : RX;
	*path = order->words[3];
	return *direction == TX || same_word(order->words[2], "rx");
}

struct targets {
	VEC(struct target) all;
	VEC(struct file_rule) prepared;
	const struct adapter *wrong_state, *no_such_port;
};

static void targets_free_auto(struct targets *targets)
{
	vec_each(rule, &targets->prepared)
		file_rule_free(rule);
	vec_free(&targets->prepared);
	vec_free(&targets->all);
}

static int add_targets(struct targets *targets, struct adapter *adapter, const char *ports)
{
	if (!ports)
		return vec_push(&targets->all, (struct target){ adapter, true, 0 });
	targets->no_such_port = adapter;
	for (uint32_t i = 0; i < adapter->config->port_count; i++) {
		char number[12];

		snprintf(number, sizeof(number), "%u", adapter_port_number(adapter, i));
		if (glob_matches(ports, number) &&
		    vec_push(&targets->all, (struct target){ adapter, false, i }) < 0)
			return -ENOMEM;
	}
	return 0;
}

static int match_targets(const struct action *action, const char *name, const char *ports,
			 bool first_names, struct targets *targets)
{
	vec_each(each, &action->host->adapters) {
		struct adapter *adapter = *each;

		if (!glob_matches(name, adapter->name) &&
		    !((first_names || !adapter->dev) && glob_matches(name, adapter->config->name)))
			continue;
		if (!(action->verb->flags & (adapter->dev ? WHEN_PLUGGED : WHEN_UNPLUGGED)))
			targets->wrong_state = adapter;
		else if (add_targets(targets, adapter, ports) < 0)
			return error_no_memory(action->err);
	}
	return 0;
}

static int no_target(const struct action *action, const char *name, const char *ports,
		     const struct targets *targets)
{
	struct suggestion suggestion = { .typed = name };

	if (targets->no_such_port)
		return error_set(action->err, -ENODEV, "%s has no port %.20s",
				 targets->no_such_port->name, ports);
	if (targets->wrong_state)
		return error_set(action->err, -ENODEV, "%s is %s", targets->wrong_state->name,
				 targets->wrong_state->dev ? "already plugged" : "unplugged");
	vec_each(adapter, &action->host->adapters)
		suggestion_offer(&suggestion, (*adapter)->name);
	suggestion_error(&suggestion, "device", action->err);
	return -ENODEV;
}

static int find_targets(const struct action *action, const char *text, struct targets *targets)
{
	/* A name given over netlink may itself hold a '/'. */
	const char *slash = host_device_by_name(action->host, text) ? NULL : strrchr(text, '/');
	AUTO(free) char *name = strndup(text, slash ? (size_t)(slash - text) : strlen(text));
	const char *ports = slash ? slash + 1 : NULL;
	int ret;

	if (!name)
		return error_no_memory(action->err);
	if (!(action->verb->flags & (ports ? ON_PORT : ON_DEVICE)))
		return error_set(action->err, -EINVAL,
				 ports ? "this acts on a whole device; write %.64s" :
					 "this acts on a port; write %.64s/1, or /* for all of "
					 "them",
				 name);
	ret = match_targets(action, name, ports, false, targets);
	if (ret == 0 && !targets->all.len && action->order->scheduled)
		ret = match_targets(action, name, ports, true, targets);
	if (ret == 0 && !targets->all.len)
		return no_target(action, name, ports, targets);
	for (size_t i = 0; ret == 0 && i < targets->all.len; i++)
		if (vec_push(&targets->prepared, (struct file_rule){ 0 }) < 0)
			return error_no_memory(action->err);
	return ret;
}

static void aim(struct action *action, struct targets *targets, size_t turn)
{
	size_t index = action->verb->flags & NEWEST_FIRST ? targets->all.len - 1 - turn : turn;

	action->target = targets->all.items[index];
	action->prepared = &targets->prepared.items[index];
	action->dev = action->target.adapter->dev;
	action->port = NULL;
	if (action->dev && !action->target.whole)
		action->port = &action->dev->ports[action->target.position];
}

/* Returns how many targets were done, and the verb's result in @result. */
static size_t act_on_all(struct action *action, struct targets *targets, int *result)
{
	for (size_t turn = 0; turn < targets->all.len; turn++) {
		const struct target *target = &action->target;

		aim(action, targets, turn);
		*result = action->verb->act(action);
		if (*result >= 0)
			continue;
		if (!target->whole)
			error_prepend(action->err, "%s/%u", target->adapter->name,
				      adapter_port_number(target->adapter, target->position));
		else if (!action->commit)
			error_prepend(action->err, "%s", target->adapter->name);
		return turn;
	}
	return targets->all.len;
}

static int act_with_targets(struct action *action, const char *text)
{
	AUTO(targets_free) struct targets targets = { 0 };
	int ret = find_targets(action, text, &targets);
	size_t done;

	if (ret == 0)
		act_on_all(action, &targets, &ret);
	if (ret < 0)
		return ret;
	action->commit = true;
	done = act_on_all(action, &targets, &ret);
	while (ret < 0 && action->verb->undo && done--) {
		aim(action, &targets, done);
		action->verb->undo(action);
	}
	host_changed(action->host, CHANGE_VALUES);
	return ret;
}

int control_execute(struct control *control, struct call *call, const struct action_line *order,
		    struct text *out, struct rdmasim_error *err)
{
	struct rdmasim_host *host = control->host;
	const struct verb *verb = find_verb(order, err);
	struct action action = { .control = control,
				 .host = host,
				 .order = order,
				 .verb = verb,
				 .out = out,
				 .err = err };
	AUTO(text_free) struct text rest = { 0 };
	bool has_target = verb && (verb->flags & (ON_DEVICE | ON_PORT));
	size_t skipped = verb ? 1 + !!verb->second + has_target : 0;
	int ret;

	if (!verb)
		return -EUSAGE;
	if (order->count < skipped + verb->least || order->count > skipped + verb->most)
		return usage_error(verb, err);
	if (order->scheduled && (verb->flags & NOT_IN_SCENARIO))
		return error_set(err, -EINVAL, "%s has no place in a scenario", verb->name);
	if (!host->config)
		return error_set(err, -EINVAL, "the host is not loaded");
	action.args = order->words + skipped;
	action.count = order->count - skipped;
	for (size_t i = verb->rest; i < action.count; i++)
		text_printf(&rest, "%s%s", i > verb->rest ? " " : "", action.args[i]);
	if (rest.failed)
		return error_no_memory(err);
	action.rest = text_string(&rest);
	host->call = call;
	ret = has_target ? act_with_targets(&action, order->words[skipped - 1]) :
			   verb->act(&action);
	host->call = NULL;
	return ret == 0 && out->failed ? error_no_memory(err) : ret;
}
