/* Matching the catalog against what a tool has touched, and filling in the actions. */
#include "sweep/plan.h"

#include "base/glob.h"
#include "control/faults.h"
#include "model/adapter.h"
#include "model/link.h"

#define ANY_READ "**"

/* One access to which a fault applies, and the port that it concerns. */
struct site {
	const struct touch *touch;
	struct hw_port *port; /* may be NULL if the fault needs no port */
};

struct planner {
	struct plan *plan;
	struct map actions; /* the hashes of those that have a case */
	const struct known_fault *fault;
	const struct touched_device *device;
	VEC(struct site) sites;
	struct rdmasim_error *err;
};

static bool matches_any(const char *const *patterns, const struct touch *touch)
{
	for (; *patterns; patterns++)
		if (same(*patterns, ANY_READ) ? touch->is_read :
						glob_matches(*patterns, touch->access))
			return true;
	return false;
}

static bool needs_port(const struct known_fault *fault)
{
	return fault->link_layer != RDMASIM_LINK_UNKNOWN || strstr(fault->action, "{port}") ||
		strstr(fault->action, "{netdev}") || strstr(fault->action, "{leg}");
}

static bool has_netdev(const struct hw_port *port)
{
	return hw_port_owns_netdev(port) && port->netdev->is_present && port->netdev->config->up;
}

/* A fault of a link or of its counters would not show on a port that is down already. */
static bool port_fits(const struct known_fault *fault, struct hw_port *port)
{
	if (hw_port_link(port).state != RDMASIM_PORT_ACTIVE)
		return false;
	if (strstr(fault->action, "{netdev}") && !has_netdev(port))
		return false;
	if (strstr(fault->action, "{leg}") && !(has_netdev(port) && port->netdev->legs.len))
		return false;
	if (fault->link_layer == RDMASIM_LINK_INFINIBAND)
		return protocol_is_infiniband(port->fixed.protocol);
	if (fault->link_layer == RDMASIM_LINK_ETHERNET)
		return protocol_is_ethernet(port->fixed.protocol);
	return true;
}

/* Returns whether the fault applies at site->touch, and fills in the port. */
static bool applies(const struct planner *planner, struct site *site)
{
	const struct known_fault *fault = planner->fault;
	const struct touch *touch = site->touch;

	if (touch->count < fault->min_uses || !matches_any(fault->touches, touch) ||
	    matches_any(fault->except, touch))
		return false;
	if (touch->is_covered && fault->link_layer == RDMASIM_LINK_UNKNOWN)
		return false;
	if (!needs_port(fault))
		return true;
	each_port(port, planner->device->adapter) {
		if ((touch->port == NO_PORT || touch->port == port->number) &&
		    port_fits(fault, port)) {
			site->port = port;
			return true;
		}
	}
	return false;
}

/* Finds the sites on the device, and on the first of its ports that has any. */
static int find_sites(struct planner *planner, bool at_start)
{
	uint32_t port = NO_PORT;

	planner->sites.len = 0;
	vec_each(touch, &planner->device->list) {
		struct site site = { .touch = touch };

		if (touch->only_at_start != at_start || !applies(planner, &site))
			continue;
		if (port == NO_PORT)
			port = touch->port;
		if (touch->port != NO_PORT && touch->port != port)
			continue;
		if (vec_push(&planner->sites, site) < 0)
			return error_no_memory(planner->err);
	}
	return 0;
}

/* Appends the value of the placeholder at *@at, and moves past it. False if there is none. */
static bool put_value(struct text *out, const char **at, const struct touched_device *device,
		      const struct site *site)
{
	const struct touch *touch = site->touch;
	const char *name = device->adapter->name;
	const char *start = *at;

	if (after_prefix(start, "{device}")) {
		text_put(out, name);
	} else if (after_prefix(start, "{target}")) {
		text_put(out, name);
		if (touch->port != NO_PORT)
			text_printf(out, "/%" PRIu32, touch->port);
	} else if (after_prefix(start, "{port}") && site->port) {
		text_printf(out, "%s/%" PRIu32, name, site->port->number);
	} else if (after_prefix(start, "{netdev}") && site->port) {
		text_put(out, site->port->netdev->config->name);
	} else if (after_prefix(start, "{leg}") && site->port) {
		text_put(out, site->port->netdev->legs.items[0]->config->name);
	} else if (after_prefix(start, "{rate}") && site->port) {
		link_put_rate(out, &site->port->attr);
	} else if (after_prefix(start, "{mtu}") && site->port && site->port->netdev) {
		text_printf(out, "%" PRIu32, site->port->netdev->config->mtu);
	} else if (after_prefix(start, "{what}")) {
		text_put(out, touch->what);
	} else if (after_prefix(start, "{half}")) {
		text_printf(out, "%" PRIu64, MAX(touch->count / 2, 1));
	} else if (after_prefix(start, "{half_of_device}")) {
		text_printf(out, "%" PRIu64, MAX(device->uses / 2, 1));
	} else if (after_prefix(start, "{all_but_one_of_device}")) {
		text_printf(out, "%" PRIu64, MAX(device->uses, 2) - 1);
	} else {
		return false;
	}
	*at = strchr(start, '}') + 1;
	return true;
}

/* Values go into single words, which are then quoted, so a name may hold any character. */
static int fill_in(struct planner *planner, const char *pattern, const struct site *site,
		   const char **filled)
{
	AUTO(words_free) struct words words = { 0 };
	AUTO(text_free) struct text line = { 0 };
	int ret = words_split(pattern, strlen(pattern), &words, planner->err);

	if (ret < 0)
		return error_prefix(planner->err, ret, "the fault %s", planner->fault->name);
	vec_each(each, &words.list) {
		AUTO(text_free) struct text word = { 0 };
		const char *at = *each, *string;

		while (*at) {
			if (*at != '{')
				text_append(&word, at++, 1);
			else if (!put_value(&word, &at, planner->device, site))
				return error_set(planner->err, -EINVAL,
						 "the fault %s has no value for %s",
						 planner->fault->name, at);
		}
		if (text_status(&word) < 0)
			return error_no_memory(planner->err);
		if (line.len > 0)
			text_put(&line, " ");
		string = text_string(&word);
		words_put(&line, &string, 1);
	}
	*filled = arena_string(&planner->plan->arena, text_string(&line));
	if (!*filled || text_status(&line) < 0)
		return error_no_memory(planner->err);
	return 0;
}

static int add_case(struct planner *planner, const struct site *site)
{
	struct sweep_case one = {
		.fault = planner->fault,
		.device = planner->device,
		.is_of_node = site->touch->is_of_node,
		.is_guess = site->touch->is_guess,
		.at_start = site->touch->only_at_start,
	};
	int ret = fill_in(planner, one.fault->action, site, &one.action);

	if (ret == 0 && one.fault->lift)
		ret = fill_in(planner, one.fault->lift, site, &one.lift);
	if (ret < 0 || map_get(&planner->actions, hash_string(one.action)))
		return ret;
	/* The healthy host is like that already. */
	if (one.lift && same(one.lift, one.action))
		return 0;
	if (planner->plan->cases.len == CASES_MAX)
		return error_set(planner->err, -E2BIG,
				 "the command touches so much that it would take more than the "
				 "limit of %d cases; sweep a host with fewer models",
				 CASES_MAX);
	if (map_put(&planner->actions, hash_string(one.action), planner) < 0 ||
	    vec_push(&planner->plan->cases, one) < 0)
		return error_no_memory(planner->err);
	return 0;
}

/* For a file whose name is a number, the length of its directory's path. Otherwise 0. */
static size_t table_length(const char *path)
{
	const char *name = strrchr(path, '/');

	if (!name || !name[1] || name[1 + strspn(name + 1, "0123456789")])
		return 0;
	return name + 1 - path;
}

/* Whether the site is a slot of a table such as pkeys/, and others lie on both sides of it. */
static bool is_inner_slot(const struct planner *planner, const struct site *site)
{
	const char *path = site->touch->access;
	size_t len = table_length(path);
	bool has_lower = false, has_higher = false;

	if (len == 0)
		return false;
	vec_each(other, &planner->sites) {
		const char *other_path = other->touch->access;

		if (strncmp(other_path, path, len) != 0 || table_length(other_path) != len)
			continue;
		has_lower = has_lower || strverscmp(other_path, path) < 0;
		has_higher = has_higher || strverscmp(other_path, path) > 0;
		if (has_lower && has_higher)
			return true;
	}
	return false;
}

static bool is_sampled(const struct planner *planner, size_t at)
{
	switch (planner->fault->sample) {
	case SAMPLE_ALL:
		return !is_inner_slot(planner, &planner->sites.items[at]);
	case SAMPLE_ENDS:
		return at == 0 || at == planner->sites.len - 1;
	default:
		return at == 0;
	}
}

static int add_sampled(struct planner *planner, bool at_start)
{
	int ret = find_sites(planner, at_start);

	for (size_t i = 0; i < planner->sites.len && ret == 0; i++)
		if (is_sampled(planner, i))
			ret = add_case(planner, &planner->sites.items[i]);
	return ret;
}

/* A fault during a daemon's work tells more than one at its start, so that is preferred. */
static int add_cases(struct planner *planner)
{
	int ret = add_sampled(planner, false);

	if (ret == 0 && (planner->sites.len == 0 || planner->fault->sample == SAMPLE_ALL))
		ret = add_sampled(planner, true);
	return ret;
}

int plan_make(struct plan *plan, const struct known_faults *catalog, const struct touches *touches,
	      bool for_daemon, struct rdmasim_error *err)
{
	struct planner planner = { .plan = plan, .err = err };
	int ret = 0;

	each_known_fault(fault, catalog)
	{
		if (fault->when == (for_daemon ? FOR_ONE_RUN : FOR_DAEMONS))
			continue;
		planner.fault = fault;
		vec_each(device, &touches->devices) {
			planner.device = device;
			if (ret == 0)
				ret = add_cases(&planner);
		}
	}
	map_free(&planner.actions);
	vec_free(&planner.sites);
	return ret;
}

int plan_keep_only(struct plan *plan, const char *wanted, struct rdmasim_error *err)
{
	AUTO(words_free) struct words words = { 0 };
	AUTO(text_free) struct text action = { 0 };
	int ret = words_split(wanted, strlen(wanted), &words, err);
	size_t kept = 0;

	if (ret < 0)
		return error_prefix(err, ret, "--only");
	words_put(&action, words.list.items, words.list.len);
	vec_each(one, &plan->cases)
		if (same(one->action, text_string(&action)) || same(one->fault->name, wanted))
			plan->cases.items[kept++] = *one;
	plan->cases.len = kept;
	if (kept == 0)
		return error_set(err, -ENOENT,
				 "no case has the fault '%.200s': the command does not touch what "
				 "it concerns, or another device stands for that model",
				 wanted);
	return 0;
}

void plan_free(struct plan *plan)
{
	vec_free(&plan->cases);
	arena_free(&plan->arena);
}
