/*
 * From an action's TARGET to devices and ports. A TARGET is a list of items, with commas between
 * them. An item is a name or a pattern, and then perhaps a port. Netlink lets a device's name hold
 * any character, so each part is tried as an exact name before it is taken apart any further.
 */
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#include "base/suggest.h"
#include "control/action.h"
#include "control/netdev_counters.h"
#include "model/pci.h"

#define TARGETS_MAX 65536 /* with repeats; a host has fewer devices and ports than this */
#define PATTERN_CHARACTERS "*?["
#define PORT_CHARACTERS "0123456789*?[]-,!^"

/* What a name can be the name of. The first of these that finds something wins. */
enum naming { BY_DEVICE, BY_FIRST_NAME, BY_NETDEV, BY_ADDRESS, NAMINGS };

/* The search for one item. */
struct search {
	struct action *action;
	const char *name, *port; /* @port is NULL if there is none */
	bool is_pattern; /* of @name */
	enum naming naming;
	VEC(struct target) named; /* whatever their state; only a netdev's name gives a port */
};

static struct world *world_of(const struct search *search)
{
	return &search->action->control->host->world;
}

static bool matches(const char *wanted, bool is_pattern, const char *name)
{
	if (!is_pattern)
		return same(wanted, name);
	return fnmatch(wanted, name, FNM_PATHNAME | FNM_NOESCAPE) == 0;
}

/* The address of a bond's first function stands for the bond's device, and not for its leg. */
static bool is_behind_bond(const struct adapter *adapter)
{
	return adapter->bond && adapter->bond->function == adapter->function;
}

static bool adapter_matches(const struct search *search, const char *name,
			    const struct adapter *adapter)
{
	bool is_pattern = search->is_pattern;

	if (search->naming == BY_ADDRESS)
		return adapter->function && !adapter->parent && !is_behind_bond(adapter) &&
			matches(name, is_pattern, adapter->function->config->address);
	/* A pattern of devices finds a bond, which stands for its legs. */
	if (is_pattern && adapter->bond)
		return false;
	if (search->naming == BY_DEVICE && matches(name, is_pattern, adapter->name))
		return true;
	/* An unplugged device will come back with its first name, and a scenario knows no other. */
	if (search->naming == BY_FIRST_NAME || !adapter->dev)
		return matches(name, is_pattern, adapter->config->name);
	return false;
}

static int add_named(struct search *search, struct adapter *adapter)
{
	const struct target named = { .adapter = adapter,
				      .by_address = search->naming == BY_ADDRESS };

	return vec_push(&search->named, named);
}

static int find_adapters(struct search *search, const char *name)
{
	struct world *world = world_of(search);
	const struct id_table *candidates;
	const struct adapter *previous = NULL;

	if (search->is_pattern)
		candidates = adapters_called_like(world, name);
	else
		candidates = adapters_called(world, name);
	if (!candidates) {
		vec_each(each, &world->adapters)
			if (adapter_matches(search, name, *each) && add_named(search, *each) < 0)
				return -ENOMEM;
		return 0;
	}
	id_table_each(struct adapter, adapter, candidates) {
		if (adapter != previous && adapter_matches(search, name, adapter) &&
		    add_named(search, adapter) < 0)
			return -ENOMEM;
		previous = adapter;
	}
	return 0;
}

/* A netdev stands for the port whose link it has. */
static int add_netdev(struct search *search, struct netdev *netdev)
{
	if (!netdev || !netdev->owner)
		return 0;
	if (search->is_pattern && !matches(search->name, true, netdev->config->name))
		return 0;
	return vec_push(&search->named,
			(struct target){ .adapter = netdev->owner->adapter,
					 .port = netdev->owner,
					 .netdev = netdev });
}

static int find_netdevs(struct search *search)
{
	struct world *world = world_of(search);
	const struct id_table *candidates;
	const struct netdev *previous = NULL;

	if (!search->is_pattern)
		return add_netdev(search, netdev_find(world, search->name));
	candidates = netdevs_called_like(world, search->name) ?: &world->netdevs.by_index;
	id_table_each(struct netdev, netdev, candidates) {
		if (netdev != previous && add_netdev(search, netdev) < 0)
			return -ENOMEM;
		previous = netdev;
	}
	return 0;
}

/* An address may be in capitals, and may lack its domain, as lspci prints it. */
static int find_functions(struct search *search)
{
	AUTO(text_free) struct text address = { 0 };
	const char *colon = strchr(search->name, ':');

	if (!colon)
		return 0;
	if (text_put(&address, search->name) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < address.len; i++)
		address.data[i] = (char)tolower((unsigned char)address.data[i]);
	if (find_adapters(search, address.data) < 0)
		return -ENOMEM;
	if (!search->named.len && !strchr(colon + 1, ':')) {
		AUTO(text_free) struct text whole = { 0 };

		if (text_printf(&whole, "0000:%s", address.data) < 0)
			return -ENOMEM;
		return find_adapters(search, whole.data);
	}
	return 0;
}

static int find_by_naming(struct search *search)
{
	if (search->naming == BY_NETDEV)
		return find_netdevs(search);
	if (search->naming == BY_ADDRESS)
		return find_functions(search);
	if (search->naming == BY_FIRST_NAME && !search->action->line->scheduled)
		return 0;
	return find_adapters(search, search->name);
}

/* Fills search->named. Returns whether anything is called @name, or -ENOMEM. */
static int find_named(struct search *search, const char *name, bool is_pattern)
{
	search->name = name;
	search->is_pattern = is_pattern;
	search->named.len = 0;
	for (search->naming = BY_DEVICE; search->naming < NAMINGS; search->naming++) {
		if (find_by_naming(search) < 0)
			return error_no_memory(search->action->err);
		if (search->named.len)
			return 1;
	}
	return 0;
}

static int find_name_or_pattern(struct search *search, const char *name)
{
	int found = find_named(search, name, false);

	if (found != 0 || !strpbrk(name, PATTERN_CHARACTERS))
		return found;
	return find_named(search, name, true);
}

static bool looks_like_port(const char *text)
{
	return *text && text[strspn(text, PORT_CHARACTERS)] == '\0';
}

/* Cuts @item into a name and a port, and finds what has the name. Returns as find_named(). */
static int find_item(struct search *search, char *item)
{
	char *slash = strrchr(item, '/');
	char *colon = strrchr(item, ':');
	int found = find_named(search, item, false);

	search->port = NULL;
	if (found != 0)
		return found;
	/* A PCI address has colons too, so a colon parts a port only from something that exists. */
	if (colon && looks_like_port(colon + 1)) {
		*colon = '\0';
		found = find_name_or_pattern(search, item);
		if (found != 0) {
			search->port = colon + 1;
			return found;
		}
		*colon = ':';
	}
	if (slash) {
		*slash = '\0';
		search->port = slash + 1;
	}
	return find_name_or_pattern(search, item);
}

/* The bridge, GPU or the like that has the address @name, with or without its domain; or NULL. */
static const struct pci_config *find_other_function(const struct world *world, const char *name)
{
	for (uint32_t i = 0; i < world->config->function_count; i++) {
		const struct pci_config *function = &world->config->functions[i];
		const char *address = function->address;

		if (function->has_adapters)
			continue;
		if (strcasecmp(name, address) == 0 ||
		    strcasecmp(name, after_prefix(address, "0000:") ?: address) == 0)
			return function;
	}
	return NULL;
}

static int explain_unknown(const struct search *search)
{
	struct suggestion suggestion = { .typed = search->name };
	const struct world *world = world_of(search);
	const struct pci_config *other = find_other_function(world, search->name);
	struct suggestion of_any_name;

	if (other)
		return error_set(search->action->err, -ENODEV,
				 "%s is no adapter, but %s; actions take only adapters",
				 other->address,
				 other->secondary_bus ? "a bridge" : "one of pci_functions");
	vec_each(adapter, &world->adapters)
		suggestion_offer(&suggestion, (*adapter)->name);
	/* The choices that are listed are devices, but the nearest name may be of another kind. */
	of_any_name = suggestion;
	vec_each(each, &world->adapters) {
		const struct adapter *adapter = *each;

		if (adapter->function)
			suggestion_offer(&of_any_name, adapter->function->config->address);
		each_port(port, adapter)
			if (hw_port_owns_netdev(port) && !search->port)
				suggestion_offer(&of_any_name, port->netdev->config->name);
	}
	suggestion.best = of_any_name.best;
	suggestion.distance = of_any_name.distance;
	suggestion_error(&suggestion, "device", search->action->err);
	return -ENODEV;
}

/* A PCI function with a single port stands for that port, where a port is needed. */
static bool implies_port(const struct search *search, const struct adapter *adapter)
{
	return search->naming == BY_ADDRESS && adapter->port_count == 1 &&
		!(search->action->type->flags & ON_DEVICE);
}

static int check_form(const struct search *search, const struct target *named)
{
	const struct action *action = search->action;
	const char *name = search->name;

	if (search->port && named->port)
		return error_set(action->err, -EINVAL, "a netdev has no ports; write %.64s", name);
	if (search->port && !(action->type->flags & ON_PORT))
		return error_set(action->err, -EINVAL, "this acts on a whole device; write %.64s",
				 name);
	if (search->port || named->port || (action->type->flags & ON_DEVICE) ||
	    implies_port(search, named->adapter))
		return 0;
	return error_set(action->err, -EINVAL,
			 "this acts on a port; write %.64s/%u, or '%.64s/*' for all of them", name,
			 named->adapter->ports[0].number, name);
}

static int add_ports(struct action *action, struct adapter *adapter, const char *wanted)
{
	bool is_pattern = strpbrk(wanted, PATTERN_CHARACTERS) != NULL;
	struct hw_port *first = adapter->ports, *end = first + adapter->port_count;

	if (!is_pattern) {
		first = adapter_port(adapter, strtoul(wanted, NULL, 10));
		if (!first)
			return 0;
		end = first + 1;
	}
	for (struct hw_port *port = first; port < end; port++) {
		const struct target target = { .adapter = adapter, .port = port };
		char number[sizeof("4294967295")];

		snprintf(number, sizeof(number), "%u", port->number);
		if (matches(wanted, is_pattern, number) && vec_push(&action->targets, target) < 0)
			return -ENOMEM;
	}
	return 0;
}

static int add_targets_of(const struct search *search, struct target named)
{
	struct action *action = search->action;

	if (search->port)
		return add_ports(action, named.adapter, search->port);
	if (implies_port(search, named.adapter))
		named.port = &named.adapter->ports[0];
	if (!(action->type->flags & ON_PORT))
		named.port = NULL;
	return vec_push(&action->targets, named);
}

static const unsigned int flag_of_state[] = {
	[ADAPTER_UNPLUGGED] = WHEN_UNPLUGGED,
	[ADAPTER_PLUGGED] = WHEN_UNBOUND,
	[ADAPTER_BOUND] = WITHOUT_DEVICE,
	[ADAPTER_REGISTERED] = WHEN_PLUGGED,
};

/* Without an RDMA device, an adapter has only the counters and keys of its netdevs to set or get.
 */
static unsigned int states_taken(const struct action *action)
{
	unsigned int flags = action->type->flags;

	if (!(flags & ON_NETDEV_VALUES) || action_names_netdev_counter(action) ||
	    action_names_netdev_key(action))
		return flags;
	return flags & ~WITHOUT_DEVICE;
}

static const char *wrong_state_text(const struct action *action, const struct adapter *adapter)
{
	if (action->type->flags & WHEN_UNPLUGGED)
		return "already plugged";
	return adapter_state_text(adapter);
}

/* Adds at least one target for what the search has found, or fails. */
static int add_targets(const struct search *search)
{
	struct action *action = search->action;
	const struct adapter *in_wrong_state = NULL, *in_right_state = NULL;
	size_t before = action->targets.len;

	vec_each(named, &search->named) {
		unsigned int state = flag_of_state[adapter_state(named->adapter)];

		if (!(states_taken(action) & state)) {
			in_wrong_state = named->adapter;
			continue;
		}
		in_right_state = named->adapter;
		if (check_form(search, named) < 0)
			return -EINVAL;
		if (add_targets_of(search, *named) < 0)
			return error_no_memory(action->err);
	}
	if (search->is_pattern || (search->port && strpbrk(search->port, PATTERN_CHARACTERS)))
		action->has_wildcard = true;

	if (action->targets.len > before)
		return 0;
	if (in_right_state)
		return error_set(action->err, -ENODEV, "%s has no port %.20s", in_right_state->name,
				 search->port);
	if (in_wrong_state)
		return error_set(action->err, -ENODEV, "%s is %s", in_wrong_state->name,
				 wrong_state_text(action, in_wrong_state));
	return explain_unknown(search);
}

/* Cuts the first item off *@list, which is NULL after the last. A comma in brackets cuts none. */
static char *take_item(char **list)
{
	char *item = *list;

	for (char *at = item; *at; at++) {
		if (*at == '[' && strchr(at, ']')) {
			at = strchr(at, ']');
		} else if (*at == ',') {
			*at = '\0';
			*list = at + 1;
			return item;
		}
	}
	*list = NULL;
	return item;
}

/* A number that follows an item with a port, as in mlx4_0/1,2, is another port of its devices. */
static int add_list(struct search *search, char *list)
{
	int ret = 0;

	while (list && ret >= 0) {
		char *item = take_item(&list);
		bool is_number = *item && item[strspn(item, "0123456789")] == '\0';

		if (!*item)
			return error_set(search->action->err, -EINVAL, "a target's name is empty");
		if (search->port && is_number &&
		    !host_device_by_name(search->action->control->host, item))
			search->port = item;
		else
			ret = find_item(search, item);
		if (ret >= 0)
			ret = add_targets(search);
		if (search->action->targets.len > TARGETS_MAX)
			return error_set(search->action->err, -E2BIG,
					 "the list names more than the limit of %d targets",
					 TARGETS_MAX);
	}
	return ret;
}

/* Whether all of @text is one item, because its commas are in a name. Or else -ENOMEM. */
static int find_name_with_commas(struct search *search, char *text)
{
	int found;

	if (!strchr(text, ','))
		return 0;
	found = find_item(search, text);
	if (found <= 0)
		return found;
	return strchr(search->name, ',') && !search->is_pattern;
}

static int by_age_and_port(const void *a, const void *b)
{
	const struct target *left = a, *right = b;

	if (left->adapter != right->adapter)
		return left->adapter->serial < right->adapter->serial ? -1 : 1;
	if (left->port == right->port)
		return 0;
	if (!left->port || !right->port)
		return left->port ? 1 : -1;
	return left->port < right->port ? -1 : 1;
}

/* Actions rely on each target coming once, and on the oldest adapter coming first. */
static void sort_targets(struct action *action)
{
	struct target *targets = action->targets.items;
	size_t kept = 1;

	qsort(targets, action->targets.len, sizeof(*targets), by_age_and_port);
	for (size_t i = 1; i < action->targets.len; i++)
		if (by_age_and_port(&targets[kept - 1], &targets[i]) != 0)
			targets[kept++] = targets[i];
	action->targets.len = kept;
}

int targets_find(struct action *action, const char *text)
{
	AUTO(free) char *whole = strdup(text);
	AUTO(free) char *list = strdup(text);
	struct search search = { .action = action };
	int ret;

	if (!whole || !list)
		return error_no_memory(action->err);
	ret = find_name_with_commas(&search, whole);
	if (ret > 0) {
		ret = add_targets(&search);
	} else if (ret == 0) {
		search.port = NULL;
		ret = add_list(&search, list);
	}
	vec_free(&search.named);
	if (ret == 0)
		sort_targets(action);
	return ret;
}
