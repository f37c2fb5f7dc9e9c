/* The table of actions, and what happens before each runs: its usage and its targets. */
#include "base/names.h"
#include "base/suggest.h"
#include "control/netdev_counters.h"
#include "control/unseen.h"
#include "core/reset.h"

#define MANY ACTION_WORDS_MAX
#define PORT (ON_PORT | WHEN_PLUGGED)
#define DEVICE (ON_DEVICE | WHEN_PLUGGED)
#define EITHER (PORT | ON_DEVICE)
#define EVEN_UNPLUGGED (EITHER | WITHOUT_DEVICE | WHEN_UNBOUND | WHEN_UNPLUGGED)
#define LINK (PORT | WITHOUT_DEVICE)
#define VALUE (EITHER | WITHOUT_DEVICE | ON_NETDEV_VALUES)
#define REPORT (PRINTS_REPORT | NOT_IN_SCENARIO)

static int action_reset(struct action *action)
{
	int ret = host_reset(action->control->host, action->err);

	/* A driver's probe may give any errno, also the one that stands for a malformed action. */
	return ret == -EUSAGE ? -EIO : ret;
}

/* clang-format off */
#define RESOURCE(word, of, on, least_args, create_usage) \
	{ .name = (word), .second = "create", .usage = create_usage " [pid=N] [count=N]", \
	  .flags = (on), .least = (least_args), .most = MANY, .run = action_create, \
	  .kind = RDMASIM_RES_##of }, \
	{ .name = (word), .second = "destroy", .usage = "DEV ID", \
	  .flags = DEVICE, .least = 1, .most = 1, .run = action_destroy, .kind = RDMASIM_RES_##of }

static const struct action_type types[] = {
	{ .name = "set", .usage = "TARGET PATH|KEY VALUE",
	  .flags = VALUE | MOVES_COUNTERS, .least = 2, .most = MANY, .rest = 1, .run = action_set },
	{ .name = "add", .usage = "TARGET PATH DELTA",
	  .flags = VALUE | MOVES_COUNTERS, .least = 2, .most = 2, .rest = 1, .run = action_add },
	{ .name = "stamp", .usage = "TARGET [ROUND]", .flags = EITHER, .most = 1, .run = action_stamp },
	{ .name = "link",
	  .usage = "DEV/PORT up|down|disabled|init [width=W] [speed=S] [rate=R] [after_messages=N]",
	  .flags = LINK | MOVES_COUNTERS, .least = 1, .most = MANY, .run = action_link },
	{ .name = "fail", .usage = "TARGET OP ERRNO|off [after=N] [times=N]",
	  .flags = EVEN_UNPLUGGED | OR_HOST, .least = 2, .most = 4, .run = action_fail },
	{ .name = "delay", .usage = "TARGET OP DURATION|forever|off [after=N] [times=N]",
	  .flags = EVEN_UNPLUGGED | OR_HOST, .least = 2, .most = 5, .rest = 1,
	  .run = action_delay },
	{ .name = "file",
	  .usage = "TARGET PATH text TEXT|raw TEXT|error ERRNO|absent|delay DURATION|off "
		   "[after=N] [times=N]",
	  .flags = EVEN_UNPLUGGED, .least = 2, .most = MANY, .rest = 2, .run = action_file },
	{ .name = "traffic",
	  .usage = "DEV/PORT off|[tx=RATE] [rx=RATE] [size=BYTES] [ce=|cnp=|loss=SHARE] "
		   "[pause=|tx_pause=SHARE] [priority=N] [qp=QPN]",
	  .flags = LINK, .least = 1, .most = MANY, .run = action_traffic },
	{ .name = "replay", .usage = "DEV/PORT rx|tx FILE",
	  .flags = PORT | MOVES_COUNTERS, .least = 2, .most = 2, .run = action_replay },
	RESOURCE("qp", QP, PORT, 1, "DEV/PORT TYPE[:user] [state=S] [remote=QPN] [pd=|cq=|srq=ID]"),
	{ .name = "qp", .second = "add", .usage = "DEV QPN NAME DELTA",
	  .flags = DEVICE | MOVES_COUNTERS, .least = 3, .most = 3, .run = action_qp_add,
	  .kind = RDMASIM_RES_QP },
	{ .name = "qp", .second = "error", .usage = "DEV QPN|any [after_messages=N]",
	  .flags = DEVICE, .least = 1, .most = 2, .run = action_qp_error, .kind = RDMASIM_RES_QP },
	RESOURCE("pd", PD, DEVICE, 0, "DEV"),
	RESOURCE("cq", CQ, DEVICE, 0, "DEV [cqe=N]"),
	RESOURCE("mr", MR, DEVICE, 0, "DEV [length=BYTES] [pd=ID] [odp=implicit|explicit]"),
	RESOURCE("ctx", CTX, DEVICE, 0, "DEV"),
	RESOURCE("srq", SRQ, DEVICE, 0, "DEV [type=basic|xrc|tm] [pd=ID] [cq=ID]"),
	RESOURCE("cm_id", CM_ID, PORT, 0,
		 "DEV/PORT [state=S] [ps=SPACE] [src=|dst=ADDRESS] [qp=QPN]"),
	{ .name = "unplug", .usage = "DEV [after=N|after_messages=N|off]",
	  .flags = DEVICE | WITHOUT_DEVICE | WHEN_UNBOUND, .most = 1, .run = action_unplug },
	{ .name = "plug", .usage = "DEV", .flags = ON_DEVICE | WHEN_UNPLUGGED, .run = action_plug },
	{ .name = "unbind", .usage = "DEV",
	  .flags = DEVICE | WHEN_UNBOUND | WITHOUT_DEVICE, .run = action_unbind },
	{ .name = "bind", .usage = "DEV",
	  .flags = DEVICE | WHEN_UNBOUND | WITHOUT_DEVICE, .run = action_bind },
	{ .name = "module", .second = "load", .usage = "NAME",
	  .least = 1, .most = 1, .run = action_module_load },
	{ .name = "module", .second = "unload", .usage = "NAME",
	  .least = 1, .most = 1, .run = action_module_unload },
	{ .name = "log", .usage = "TEXT|DEV EVENT", .least = 1, .most = MANY, .run = action_log },
	{ .name = "reset", .usage = "", .run = action_reset },
	{ .name = "advance", .usage = "DURATION",
	  .flags = NOT_IN_SCENARIO, .least = 1, .most = 2, .run = action_advance },
	{ .name = "get", .usage = "TARGET PATH|KEY",
	  .flags = VALUE | REPORT, .least = 1, .most = 1, .run = action_get },
	{ .name = "status", .usage = "[--json]",
	  .flags = REPORT, .most = 1, .run = action_status },
	{ .name = "accesses", .usage = "[--all] [--json|--reset]",
	  .flags = REPORT, .most = 2, .run = action_accesses },
};
/* clang-format on */

static void put_usage(struct text *out, const struct action_type *type)
{
	text_put(out, type->name);
	if (type->second)
		text_printf(out, " %s", type->second);
	if (type->usage[0])
		text_printf(out, " %s", type->usage);
}

void control_usage(struct text *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		text_put(out, "  ");
		put_usage(out, &types[i]);
		text_put(out, "\n");
	}
}

bool control_is_action(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (same(types[i].name, word))
			return true;
	return false;
}

bool control_is_report(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (same_word(types[i].name, word))
			return types[i].flags & PRINTS_REPORT;
	return false;
}

int action_usage_error(const struct action *action)
{
	AUTO(text_free) struct text usage = { 0 };

	put_usage(&usage, action->type);
	return error_set(action->err, -EUSAGE, "usage: %s", text_string(&usage));
}

int action_check_static(const struct action *action, const char *what)
{
	if (action->control->static_files)
		return error_set(action->err, -EOPNOTSUPP,
				 "the tree is kept as plain files (--plain), and a plain file "
				 "cannot %s",
				 what);
	if (action->control->joined_static_files)
		action_warn(action,
			    "a command has joined with --plain, and a plain file cannot %s; that "
			    "command's files will not follow this fault",
			    what);
	return 0;
}

static const char *word_at(const struct action_line *line, size_t position)
{
	return position < line->count ? line->words[position] : "";
}

static const struct action_type *find_type(const struct action_line *line,
					   struct rdmasim_error *err)
{
	struct suggestion first = { .typed = word_at(line, 0) };
	struct suggestion second = { .typed = word_at(line, 1) };

	for (const struct action_type *type = types; type < types + ARRAY_SIZE(types); type++) {
		if (!same_word(type->name, first.typed))
			continue;
		if (!type->second || same_word(type->second, second.typed))
			return type;
		suggestion_offer(&second, type->second);
	}
	if (second.best) {
		suggestion_error(&second, "action", err);
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		suggestion_offer(&first, types[i].name);
	suggestion_error(&first, "action", err);
	return NULL;
}

static bool takes_target(const struct action_type *type)
{
	return type->flags & (ON_DEVICE | ON_PORT);
}

/* Sets action->args, and checks how many there are. */
static int find_args(struct action *action)
{
	const struct action_type *type = action->type;
	size_t before_args = 1;

	if (type->second)
		before_args++;
	if (takes_target(type))
		before_args++;
	if (action->line->count < before_args + type->least ||
	    action->line->count > before_args + type->most)
		return action_usage_error(action);
	if (takes_target(type))
		action->target_text = action->line->words[before_args - 1];
	action->args = action->line->words + before_args;
	action->arg_count = action->line->count - before_args;
	return 0;
}

static int join_rest(struct action *action, struct text *rest)
{
	for (size_t i = action->type->rest; i < action->arg_count; i++) {
		if (i > action->type->rest)
			text_put(rest, " ");
		text_put(rest, action->args[i]);
	}
	if (rest->failed)
		return error_no_memory(action->err);
	action->rest = text_string(rest);
	return 0;
}

static void name_blamed_target(const struct action *action, struct rdmasim_error *message)
{
	const struct target *target = action->blamed;

	if (target && target->port)
		error_prepend(message, "%s/%u", target->adapter->name, target->port->number);
	else if (target)
		error_prepend(message, "%s", target->adapter->name);
}

void action_warn(const struct action *action, const char *format, ...)
{
	va_list args;

	if (!action_may_warn(action))
		return;
	va_start(args, format);
	error_vwrite(action->line->warning, format, args);
	va_end(args);
	name_blamed_target(action, action->line->warning);
}

static int run_and_look_back(struct action *action)
{
	unsigned int flags = action->type->flags;
	uint64_t cached_before = flags & MOVES_COUNTERS ? unseen_cached_counters(action) : 0;
	int ret = action->type->run(action);

	if (ret < 0)
		return ret;
	if ((flags & MOVES_COUNTERS) && unseen_cached_counters(action) != cached_before)
		unseen_warn_of_cache(action);
	return ret;
}

static int run_on_targets(struct action *action)
{
	int ret = targets_find(action, action->target_text);

	if (ret == 0) {
		/* A mistake in the words is reported with the first target. */
		action_blame(action, 0);
		ret = run_and_look_back(action);
	}
	if (ret < 0)
		name_blamed_target(action, action->err);
	vec_free(&action->targets);
	return ret;
}

/* A device that is called "-" wins. */
static bool is_for_host(const struct action *action)
{
	const struct world *world = &action->control->host->world;

	if (!(action->type->flags & OR_HOST) || !same(action->target_text, "-"))
		return false;
	id_table_each(const struct adapter, adapter, adapters_called(world, "-"))
		if (same(adapter->name, "-") || same(adapter->config->name, "-"))
			return false;
	return true;
}

int control_execute(struct control *control, struct call *call, const struct action_line *line,
		    struct text *out, struct rdmasim_error *err)
{
	AUTO(text_free) struct text rest = { 0 };
	struct action action = {
		.control = control,
		.call = call,
		.line = line,
		.type = find_type(line, err),
		.out = out,
		.err = err,
	};
	int ret;

	if (!action.type)
		return -EUSAGE;
	ret = find_args(&action);
	if (ret < 0)
		return ret;
	if (line->scheduled && (action.type->flags & NOT_IN_SCENARIO))
		return error_set(err, -EINVAL, "%s has no place in a scenario", action.type->name);
	if (!control->host->world.config)
		return error_set(err, -EINVAL, "the host is not loaded");
	ret = join_rest(&action, &rest);
	if (ret < 0)
		return ret;

	if (action.target_text && !is_for_host(&action))
		ret = run_on_targets(&action);
	else
		ret = action.type->run(&action);
	if (ret == 0 && out->failed)
		return error_no_memory(err);
	return ret;
}
