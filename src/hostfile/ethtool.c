/* A port's `ethtool`: the counters that it lists, their starting values, and what moves them. */
#include "hostfile/loader.h"
#include "model/ethtool_drivers.h"

#define ALL_PRIORITIES (BIT(PRIORITIES) - 1)

/* The counters of one port, while they are being read. */
struct reading {
	struct loader *loader;
	const struct device_config *device;
	struct ethtool_config *config;
	struct ethtool_list built_in; /* all that the port's driver may have */
	struct ethtool_list listed;
	struct map by_name; /* the entries of @listed, which has room for all of them */
};

static void reading_free_auto(struct reading *reading)
{
	vec_free(&reading->built_in.counters);
	vec_free(&reading->listed.counters);
	map_free(&reading->by_name);
}

/* Leaves *@key at the counter's key in by_name, or at the key that a new one would get. */
static struct ethtool_counter *find_listed(const struct reading *reading, const char *name,
					   uint64_t *key)
{
	*key = hash_string(name);
	return map_probe(&reading->by_name, struct ethtool_counter, *key, same(it->name, name));
}

/* Whether the port is a representor is not known yet, so it may name a representor's counters. */
static int list_built_in(struct reading *reading, const struct port_config *port)
{
	enum net_driver driver = net_driver_of_port(reading->device, port);
	struct ethtool_config widest = *reading->config;

	if (widest.only_listed) {
		widest.pfc = ALL_PRIORITIES;
		widest.global_pause = true;
		widest.channels = 1;
	}
	if (net_driver_list_counters(driver, &widest, &reading->built_in) < 0)
		return -ENOMEM;
	if (driver != NET_DRIVER_MLX5)
		return 0;
	return net_driver_list_counters(NET_DRIVER_MLX5_REPRESENTOR, &widest, &reading->built_in);
}

/* If @value is NULL, the counter starts at 0. */
static int add_counter(struct reading *reading, const struct doc *name, const struct doc *value)
{
	struct key value_key = *key_find(KEYS_ETHTOOL, "counters")->item;
	struct loader *loader = reading->loader;
	bool must_be_known = reading->built_in.counters.len && !reading->config->only_listed;
	struct ethtool_counter counter = { 0 };
	const struct ethtool_counter *known;
	uint64_t key;

	if (loader_check_name(loader, name, "a counter's name", ETHTOOL_TEXT_SIZE - 1) < 0)
		return -EINVAL;
	value_key.name = name->text;
	if (loader_read_integer(loader, &value_key, value, &counter.offset) < 0)
		return -EINVAL;
	if (find_listed(reading, name->text, &key))
		return loader_error(loader, name->place, "the counter '%s' is repeated",
				    name->text);
	known = ethtool_find(&reading->built_in, name->text, must_be_known ? loader->err : NULL);
	if (!known && must_be_known)
		return loader_locate(loader, name->place);

	copy_string(counter.name, sizeof(counter.name), name->text);
	counter.source = known ? known->source : ethtool_statistic_source(name->text);
	if (counter.source.measure == MEASURE_OUT_OF_BUFFER && counter.offset)
		return loader_error(loader, name->place,
				    "%s shows the RDMA counter out_of_buffer; give the value in "
				    "hw_counters",
				    name->text);
	vec_push(&reading->listed.counters, counter);
	if (map_put(&reading->by_name, key,
		    &reading->listed.counters.items[reading->listed.counters.len - 1]) < 0)
		return loader_no_memory(loader);
	return 0;
}

static int read_counters(struct reading *reading, const struct doc *written)
{
	struct loader *loader = reading->loader;

	if (written->kind != DOC_LIST && loader_expect(loader, written, DOC_MAP, "counters") < 0)
		return -EINVAL;
	if (written->len > ETHTOOL_COUNTERS_MAX)
		return loader_error(loader, written->place,
				    "there are more than the limit of %d counters",
				    ETHTOOL_COUNTERS_MAX);
	if (vec_reserve(&reading->listed.counters, written->len) < 0)
		return loader_no_memory(loader);
	for (uint32_t i = 0; i < written->len; i++) {
		int ret = 0;

		if (written->kind == DOC_LIST)
			ret = add_counter(reading, written->items[i], NULL);
		else if (written->pairs[i].value->kind != DOC_NULL)
			ret = add_counter(reading, written->pairs[i].key, written->pairs[i].value);
		if (ret < 0)
			return ret;
	}
	return 0;
}

/* Returns 1 if the counter is listed, 0 if it is not, or -EINVAL. */
static int move_counter(struct reading *reading, const struct doc *pattern,
			struct ethtool_source source)
{
	char name[ETHTOOL_TEXT_SIZE];
	struct ethtool_counter *counter;
	uint64_t key;

	if (!ethtool_put_name(name, pattern->text, source.slot))
		return 0;
	counter = find_listed(reading, name, &key);
	if (!counter)
		return 0;
	if (counter->source.measure != MEASURE_NONE && counter->source.measure != MEASURE_STATISTIC)
		return loader_error(reading->loader, pattern->place,
				    "'%s' counts another event already", name);
	counter->source = source;
	return 1;
}

static int add_move(struct reading *reading, uint32_t event, const struct doc *pattern)
{
	struct ethtool_source source = { .measure = event / DIRECTIONS,
					 .direction = event % DIRECTIONS };
	struct loader *loader = reading->loader;
	unsigned int first = WHOLE_LINK, last = WHOLE_LINK;
	bool found = false;

	if (loader_expect(loader, pattern, DOC_TEXT, "a counter to move") < 0)
		return -EINVAL;
	if (strstr(pattern->text, "%d")) {
		if (!measure_has_priorities(source.measure))
			return loader_error(loader, pattern->place,
					    "%s is not counted for each priority",
					    name_of(ethtool_measure_names, event, "this"));
		first = 0;
		last = PRIORITIES - 1;
	}
	for (unsigned int slot = first; slot <= last; slot++) {
		int ret;

		source.slot = slot;
		ret = move_counter(reading, pattern, source);
		if (ret < 0)
			return ret;
		found = found || ret > 0;
	}
	/* A model's move of a counter that the host file has removed is forgotten. */
	if (!found && pattern->place.file == reading->device->place.file)
		return loader_error(loader, pattern->place, "'%.80s' is not among the counters",
				    pattern->text);
	return 0;
}

static int read_moves(struct reading *reading, const struct doc *moves)
{
	struct loader *loader = reading->loader;
	size_t count = 0;

	if (loader_expect(loader, moves, DOC_MAP, "moves") < 0)
		return -EINVAL;
	doc_each_pair(pair, moves) {
		uint32_t event = 0;

		if (loader_find_event(loader, key_find(KEYS_ETHTOOL, "moves"), pair->key, &event) <
		    0)
			return -EINVAL;
		if (pair->value->kind == DOC_NULL)
			continue;
		if (loader_expect(loader, pair->value, DOC_LIST, pair->key->text) < 0)
			return -EINVAL;
		count += pair->value->len;
		if (count > ETHTOOL_COUNTERS_MAX)
			return loader_error(loader, pair->value->place,
					    "there are more than the limit of %d moves",
					    ETHTOOL_COUNTERS_MAX);
		for (uint32_t i = 0; i < pair->value->len; i++)
			if (add_move(reading, event, pair->value->items[i]) < 0)
				return -EINVAL;
	}
	return 0;
}

/* A value that the netdev's own `statistics` gives is kept. */
static int start_statistics(struct loader *loader, struct port_config *port)
{
	uint64_t *statistics = NULL;

	for (uint32_t i = 0; i < port->ethtool.counter_count; i++) {
		const struct ethtool_counter *counter = &port->ethtool.counters[i];

		if (counter->source.measure != MEASURE_STATISTIC || !counter->offset)
			continue;
		if (!statistics) {
			statistics = arena_array(loader->keep, uint64_t, NETDEV_STATISTICS);
			if (!statistics)
				return loader_no_memory(loader);
			if (port->netdev.statistics)
				memcpy(statistics, port->netdev.statistics,
				       NETDEV_STATISTICS * sizeof(*statistics));
			port->netdev.statistics = statistics;
		}
		if (!statistics[counter->source.slot])
			ethtool_add_to_statistic(statistics, counter->source.slot, counter->offset);
	}
	return 0;
}

static int load_counters(struct loader *loader, const struct device_config *device,
			 const struct doc *doc, struct port_config *port)
{
	const struct doc *counters = doc_get(doc, "counters");
	const struct doc *moves = doc_get(doc, "moves");
	struct ethtool_config *config = &port->ethtool;
	AUTO(reading_free)
	struct reading reading = {
		.loader = loader,
		.device = device,
		.config = config,
	};
	int ret = 0;

	if (counters && list_built_in(&reading, port) < 0)
		return loader_no_memory(loader);
	if (counters)
		ret = read_counters(&reading, counters);
	if (ret == 0 && moves)
		ret = read_moves(&reading, moves);
	if (ret < 0)
		return ret;
	config->counters =
		arena_array(loader->keep, struct ethtool_counter, reading.listed.counters.len);
	if (!config->counters)
		return loader_no_memory(loader);
	vec_each(counter, &reading.listed.counters)
		config->counters[config->counter_count++] = *counter;
	return start_statistics(loader, port);
}

int loader_load_ethtool(struct loader *loader, const struct device_config *device,
			const struct doc *doc, struct port_config *port)
{
	const struct doc *ethtool = doc_get(doc, "ethtool");
	struct ethtool_config *config = &port->ethtool;
	int ret;

	key_set_defaults(KEYS_ETHTOOL, config);
	config->pfc = ALL_PRIORITIES;
	if (!ethtool)
		return 0;
	ret = loader_read_keys(loader, ethtool, "ethtool", KEYS_ETHTOOL, config);
	if (ret < 0)
		return ret;
	if (config->global_pause && !doc_get(ethtool, "pfc"))
		config->pfc = 0;
	return load_counters(loader, device, ethtool, port);
}
