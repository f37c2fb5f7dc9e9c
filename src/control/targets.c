/* From an action's TARGET, which is DEV or DEV/PORT and may hold '*', to devices and ports. */
#include <stdio.h>

#include "base/glob.h"
#include "base/suggest.h"
#include "control/action.h"

struct search {
	struct action *action;
	const char *device, *port; /* the two patterns; @port is NULL if there is none */
	bool by_first_name; /* a renamed device also answers to the name in the host file */

	/* If nothing is found, these say why. */
	const struct adapter *in_wrong_state, *without_such_port;
};

static bool name_matches(const struct search *search, const struct adapter *adapter)
{
	if (glob_matches(search->device, adapter->name))
		return true;
	/* An unplugged device will come back with its first name. */
	if (search->by_first_name || !adapter->dev)
		return glob_matches(search->device, adapter->config->name);
	return false;
}

static int add_targets(struct search *search, struct adapter *adapter)
{
	struct action *action = search->action;

	if (!search->port)
		return vec_push(&action->targets, (struct target){ .adapter = adapter });
	search->without_such_port = adapter;
	each_port(port, adapter) {
		char number[sizeof("4294967295")];

		snprintf(number, sizeof(number), "%u", port->number);
		if (!glob_matches(search->port, number))
			continue;
		if (vec_push(&action->targets,
			     (struct target){ .adapter = adapter, .port = port }) < 0)
			return -ENOMEM;
	}
	return 0;
}

static int search_adapters(struct search *search)
{
	struct action *action = search->action;

	vec_each(each, &action->control->host->world.adapters) {
		struct adapter *adapter = *each;
		unsigned int state = adapter->dev ? WHEN_PLUGGED : WHEN_UNPLUGGED;

		if (!name_matches(search, adapter))
			continue;
		if (!(action->type->flags & state))
			search->in_wrong_state = adapter;
		else if (add_targets(search, adapter) < 0)
			return error_no_memory(action->err);
	}
	return 0;
}

static int explain_no_target(const struct search *search)
{
	const struct adapter *in_wrong_state = search->in_wrong_state;
	struct suggestion suggestion = { .typed = search->device };
	struct rdmasim_error *err = search->action->err;

	if (search->without_such_port)
		return error_set(err, -ENODEV, "%s has no port %.20s",
				 search->without_such_port->name, search->port);
	if (in_wrong_state)
		return error_set(err, -ENODEV, "%s is %s", in_wrong_state->name,
				 in_wrong_state->dev ? "already plugged" : "unplugged");
	vec_each(adapter, &search->action->control->host->world.adapters)
		suggestion_offer(&suggestion, (*adapter)->name);
	suggestion_error(&suggestion, "device", err);
	return -ENODEV;
}

static int check_form(const struct search *search)
{
	const struct action *action = search->action;

	if (search->port && !(action->type->flags & ON_PORT))
		return error_set(action->err, -EINVAL, "this acts on a whole device; write %.64s",
				 search->device);
	if (!search->port && !(action->type->flags & ON_DEVICE))
		return error_set(action->err, -EINVAL,
				 "this acts on a port; write %.64s/1, or /* for all of them",
				 search->device);
	return 0;
}

int targets_find(struct action *action, const char *text)
{
	AUTO(free) char *copy = strdup(text);
	struct search search = { .action = action, .device = copy };
	char *slash;
	int ret;

	if (!copy)
		return error_no_memory(action->err);
	action->has_wildcard = strchr(text, '*') != NULL;
	/* A name that was given over netlink may itself hold a '/'. */
	slash = strrchr(copy, '/');
	if (slash && !host_device_by_name(action->control->host, text)) {
		*slash = '\0';
		search.port = slash + 1;
	}
	ret = check_form(&search);
	if (ret == 0)
		ret = search_adapters(&search);
	if (ret == 0 && !action->targets.len && action->line->scheduled) {
		search.by_first_name = true;
		ret = search_adapters(&search);
	}
	if (ret == 0 && !action->targets.len)
		return explain_no_target(&search);
	return ret;
}
