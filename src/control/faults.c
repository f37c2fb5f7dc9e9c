/* The actions `fail` and `delay`. A fault belongs to the adapter, and so outlasts an unplug. */
#include "control/faults.h"

#include <strings.h>

#include "base/names.h"
#include "base/suggest.h"
#include "control/unseen.h"
#include "core/operations.h"
#include "model/ethtool_drivers.h"

#define NAMES_PER_LINE 3

/* The half of a fault that an action sets. */
enum fault_part { PART_ERROR, PART_DELAY };

/* An action's words. */
struct fault_change {
	enum operation operation;
	enum fault_part part;
	struct fault fault; /* all zeros for `off` */
	struct use_window window;
};

void control_list_operations(struct text *out)
{
	unsigned int listed = 0;

	for (enum operation operation = 0; operation < OPERATIONS; operation++) {
		if (!operation_takes_faults(operation))
			continue;
		text_put(out, listed++ % NAMES_PER_LINE == 0 ? "\n  " : " ");
		text_put(out, operation_table[operation].name);
	}
	text_put(out, "\n");
}

static struct fault_record *new_record(const struct action *action, struct use_window window)
{
	AUTO(text_free) struct text line = { 0 };

	words_put(&line, action->line->words, action->line->count);
	if (line.failed)
		return NULL;
	return fault_record_new(&action->control->host->world.hits, line.data, window);
}

int triggers_make(struct action *action, struct use_window window, size_t count,
		  struct triggers *triggers)
{
	AUTO(fault_record_drop) struct fault_record *record = new_record(action, window);

	if (!record || vec_reserve(&triggers->list, count) < 0)
		return error_no_memory(action->err);
	while (triggers->list.len < count) {
		struct trigger *trigger = trigger_new(record);

		if (!trigger)
			return error_no_memory(action->err);
		triggers->list.items[triggers->list.len++] = trigger;
	}
	return 0;
}

void triggers_free_auto(struct triggers *triggers)
{
	vec_each(trigger, &triggers->list)
		trigger_drop(*trigger);
	vec_free(&triggers->list);
}

static int parse_driver_operation(struct action *action, enum operation *operation)
{
	struct named names[FAULTY_OPERATIONS + 1] = { 0 };
	const char *word = action->args[0];
	uint32_t value;

	for (uint32_t i = 0; i < FAULTY_OPERATIONS; i++)
		names[i] = (struct named){ .name = operation_table[i].name, .value = i };
	for (uint32_t i = FAULTY_OPERATIONS; i < OPERATIONS; i++) {
		const char *name = operation_table[i].name;

		if (!operation_is_netlink(i) && same_word(word, name))
			return error_set(action->err, -EINVAL,
					 "%s takes no fault; to make a file fail, use the action "
					 "'file'",
					 name);
		if (operation_is_netlink(i) && same_word(word, strchr(name, ':') + 1))
			return error_set(action->err, -EINVAL, "for that %s, write %s",
					 operation_is_ethtool(i) ? "request" : "netlink command",
					 name);
	}
	if (strchr(word, '/'))
		return error_set(action->err, -EINVAL,
				 "'%.80s' is not an operation of a driver; to make a file fail, "
				 "write: file TARGET PATH error ERRNO",
				 word);
	if (after_prefix(word, "ibv_") &&
	    parse_named(after_prefix(word, "ibv_"), names, &value, NULL) == 0)
		return error_set(action->err, -EINVAL, "for that verb, write %s",
				 names[value].name);
	if (parse_named(word, names, &value, action->err) < 0)
		return -EINVAL;
	*operation = value;
	return 0;
}

static int parse_command(struct action *action, const char *what, enum operation *operation)
{
	struct suggestion suggestion = { .typed = action->args[0] };

	for (enum operation each = OP_NETLINK_GET; each < OPERATIONS; each++) {
		if (same_word(action->args[0], operation_table[each].name)) {
			*operation = each;
			return 0;
		}
		suggestion_offer(&suggestion, operation_table[each].name);
	}
	suggestion_error(&suggestion, what, action->err);
	return -EINVAL;
}

static int check_scope(struct action *action, enum operation operation)
{
	const struct operation_info *info = &operation_table[operation];

	if (!action->targets.len && !(info->scope & FOR_HOST))
		return error_set(action->err, -EINVAL,
				 "%s is for a device; name one in place of '-'", info->name);
	vec_each(target, &action->targets) {
		if (!target->port || (info->scope & FOR_PORT))
			continue;
		return error_set(action->err, -EINVAL, "%s is the %s; name no port",
				 action->args[0], info->scope == FOR_HOST ? "host's" : "device's");
	}
	return 0;
}

static int parse_operation(struct action *action, enum operation *operation)
{
	int ret;

	if (strncasecmp(action->args[0], NETLINK_PREFIX, strlen(NETLINK_PREFIX)) == 0)
		ret = parse_command(action, "netlink command", operation);
	else if (strncasecmp(action->args[0], ETHTOOL_OPERATION_PREFIX,
			     strlen(ETHTOOL_OPERATION_PREFIX)) == 0)
		ret = parse_command(action, "request of ethtool", operation);
	else
		ret = parse_driver_operation(action, operation);
	if (ret < 0)
		return ret;
	return check_scope(action, *operation);
}

static bool has_ethtool_request(const struct target *target, enum operation operation)
{
	each_port(port, target->adapter)
		if ((!target->port || port == target->port) && port->netdev &&
		    !port->netdev->is_real && net_driver_has_request(port->netdev, operation))
			return true;
	return false;
}

static bool is_callable(const struct target *target, enum operation operation)
{
	const struct adapter *adapter = target->adapter;

	if (operation_is_ethtool(operation))
		return has_ethtool_request(target, operation);
	if (adapter->dev && target->port)
		return driver_callable(adapter->dev, target_core_port(target)) & BIT(operation);
	return adapter->callable & BIT(operation);
}

/* A fault that is given with a pattern for its targets need not fire on each of them. */
static void warn_if_never_called(struct action *action, enum operation operation)
{
	if (action->has_wildcard)
		each_target(target, action)
			if (is_callable(target, operation))
				return;
	each_target(target, action) {
		if (is_callable(target, operation))
			continue;
		if (operation_is_ethtool(operation))
			action_warn(action,
				    "this fault cannot fire: it has no simulated netdev that takes "
				    "this request");
		else
			action_warn(action,
				    "this fault cannot fire: its driver has no %s, or is never "
				    "asked for it here",
				    operation_table[operation].name);
	}
}

static void set_part(struct faults *faults, uint32_t port, const struct fault_change *change,
		     struct trigger *trigger)
{
	struct fault fault = change->fault;

	fault.error_trigger = trigger;
	fault.delay_trigger = trigger;
	if (change->part == PART_ERROR)
		faults_set_error(faults, port, change->operation, &fault);
	else
		faults_set_delay(faults, port, change->operation, &fault);
	if (trigger)
		trigger->record->was_set = true;
}

static bool is_off(const struct fault_change *change)
{
	return !change->fault.error && !change->fault.delay;
}

/* A command that names no device is the host's, whichever devices are the targets. */
static int set_on_host(struct action *action, const struct fault_change *change)
{
	struct world *world = &action->control->host->world;
	AUTO(triggers_free) struct triggers triggers = { 0 };

	if (faults_reserve(&world->faults, 0, change->operation) < 0)
		return error_no_memory(action->err);
	if (!is_off(change) && triggers_make(action, change->window, 1, &triggers) < 0)
		return -ENOMEM;
	set_part(world->faults, 0, change, triggers.list.len ? triggers.list.items[0] : NULL);
	world_emit(world, VALUES_CHANGED);
	return 0;
}

/* A fault on a device covers the device itself and all its ports. */
static bool covers_ports(const struct target *target, enum operation operation)
{
	if (operation_is_netlink(operation) && !(operation_table[operation].scope & FOR_PORT))
		return false;
	return !target->port;
}

static int reserve(const struct target *target, enum operation operation)
{
	struct faults **faults = &target->adapter->faults;

	if (covers_ports(target, operation))
		each_port(port, target->adapter)
			if (faults_reserve(faults, port->number, operation) < 0)
				return -ENOMEM;
	return faults_reserve(faults, target_port_number(target), operation);
}

static int set_on_targets(struct action *action, const struct fault_change *change)
{
	AUTO(triggers_free) struct triggers triggers = { 0 };

	each_target(target, action)
		if (reserve(target, change->operation) < 0)
			return error_no_memory(action->err);
	if (!is_off(change) &&
	    triggers_make(action, change->window, action->targets.len, &triggers) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < action->targets.len; i++) {
		const struct target *target = &action->targets.items[i];
		struct trigger *trigger = triggers.list.len ? triggers.list.items[i] : NULL;

		set_part(target->adapter->faults, target_port_number(target), change, trigger);
		if (covers_ports(target, change->operation))
			each_port(port, target->adapter)
				set_part(target->adapter->faults, port->number, change, trigger);
		world_emit(target->adapter->world, VALUES_CHANGED_OF(target->adapter));
	}
	return 0;
}

static int check_static(struct action *action, const struct fault_change *change)
{
	if (is_off(change) || !operation_table[change->operation].behind_files)
		return 0;
	if (change->fault.delay)
		return action_check_static(action, "wait");
	if (change->fault.error < 0)
		return action_check_static(action, "fail");
	if (window_is_limited(change->window))
		return action_check_static(action, "count its reads");
	return 0;
}

/* The options are the args from @first_option on. */
static int apply(struct action *action, struct fault_change *change, size_t first_option)
{
	int ret = window_parse(action, first_option, action->arg_count, &change->window);

	if (ret < 0)
		return ret;
	if (is_off(change) && first_option < action->arg_count)
		return error_set(action->err, -EINVAL,
				 "'%.60s' lifts the fault, and takes no option", action->args[1]);
	if (check_static(action, change) < 0)
		return -EOPNOTSUPP;
	if (!action->targets.len || operation_table[change->operation].scope == FOR_HOST)
		ret = set_on_host(action, change);
	else
		ret = set_on_targets(action, change);
	if (ret < 0)
		return ret;
	if (is_off(change) ||
	    (operation_is_netlink(change->operation) && !operation_is_ethtool(change->operation)))
		return 0;
	warn_if_never_called(action, change->operation);
	action->blamed = NULL;
	if (operation_is_verb(change->operation))
		action_warn_without_verbs(action);
	if (change->operation == OP_GET_HW_STATS)
		unseen_warn_of_cache(action);
	return 0;
}

int action_fail(struct action *action)
{
	struct fault_change change = { .part = PART_ERROR };
	const char *text = action->args[1];

	if (parse_operation(action, &change.operation) < 0)
		return -EINVAL;
	if (action->arg_count > 2 && !strchr(action->args[2], '='))
		return action_usage_error(action);
	if (same_word(text, "short")) {
		if (change.operation != OP_GET_HW_STATS)
			return error_set(action->err, -EINVAL, "only get_hw_stats can be short");
		change.fault.error = FAULT_SHORT;
	} else if (!same_word(text, "off") &&
		   parse_errno(text, &change.fault.error, action->err) < 0) {
		return -EINVAL;
	}
	return apply(action, &change, 2);
}

/* A duration may be one word, "2s", or two, "2 s". */
int action_parse_delay(struct action *action, size_t first, size_t end, uint64_t *delay)
{
	AUTO(text_free) struct text text = { 0 };

	if (end == first || end > first + 2)
		return action_usage_error(action);
	text_put(&text, action->args[first]);
	if (end == first + 2)
		text_printf(&text, " %s", action->args[first + 1]);
	if (text.failed)
		return error_no_memory(action->err);
	*delay = 0;
	if (same_word(text_string(&text), "forever"))
		*delay = NEVER;
	else if (!same_word(text_string(&text), "off"))
		return parse_duration(text_string(&text), delay, action->err);
	return 0;
}

int action_delay(struct action *action)
{
	struct fault_change change = { .part = PART_DELAY };
	size_t first_option = window_position(action, 1);
	int ret = parse_operation(action, &change.operation);

	if (ret == 0)
		ret = action_parse_delay(action, 1, first_option, &change.fault.delay);
	if (ret < 0)
		return ret;
	if (operation_is_ethtool(change.operation) && change.fault.delay)
		return error_set(action->err, -EOPNOTSUPP,
				 "a request of ethtool can fail, but cannot wait");
	return apply(action, &change, first_option);
}
