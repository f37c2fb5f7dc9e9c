/*
 * A port's `ethtool`. Where the netdev has the very counters of the simulated driver, only the
 * values that are not 0 are written. Otherwise every counter is.
 */
#include <stdio.h>

#include "capture/describe.h"

#define ALL_PRIORITIES (BIT(PRIORITIES) - 1)

enum net_driver describe_net_driver(const struct found_device *device,
				    const struct found_port *port)
{
	bool is_mlx5 = device->driver && same(device->driver->name, "mlx5");

	if (protocol_is_infiniband(port->protocol))
		return is_mlx5 ? NET_DRIVER_MLX5_IPOIB : NET_DRIVER_IPOIB;
	if (!is_mlx5)
		return NET_DRIVER_DESCRIBED;
	if (device->switchdev && port != &device->ports[device->port_count - 1])
		return NET_DRIVER_MLX5_REPRESENTOR;
	return NET_DRIVER_MLX5;
}

static bool has_numbered(const struct found_counters *counters, const char *pattern,
			 unsigned int number)
{
	char name[ETHTOOL_TEXT_SIZE];

	return ethtool_put_name(name, pattern, number) && inventory_find_counter(counters, name);
}

/* No request of ethtool tells which priorities have PFC, but mlx5's counters do. */
static struct ethtool_config find_settings(const struct found_interface *interface,
					   enum net_driver driver)
{
	const struct found_counters *counters = &interface->counters;
	struct ethtool_config config = { .global_pause = interface->global_pause, .channels = 1 };

	if (driver != NET_DRIVER_MLX5 || !counters->list.len) {
		config.pfc = config.global_pause ? 0 : ALL_PRIORITIES;
	} else {
		for (unsigned int priority = 0; priority < PRIORITIES; priority++)
			if (has_numbered(counters, "rx_prio%d_pause", priority))
				config.pfc |= BIT(priority);
	}
	while (config.channels < ETHTOOL_CHANNELS_MAX &&
	       has_numbered(counters, "ch%d_events", config.channels))
		config.channels++;
	return config;
}

static bool has_same_names(const struct found_counters *counters, const struct ethtool_list *list)
{
	if (counters->list.len != list->counters.len)
		return false;
	for (size_t i = 0; i < counters->list.len; i++)
		if (!same(counters->list.items[i].name, list->counters.items[i].name))
			return false;
	return true;
}

/* Some counters show a value that another key gives. */
static bool is_given_elsewhere(const struct ethtool_list *built_in, const char *name)
{
	const struct ethtool_counter *known = ethtool_find(built_in, name, NULL);
	struct ethtool_source source = known ? known->source : ethtool_statistic_source(name);

	return source.measure == MEASURE_OUT_OF_BUFFER || source.measure == MEASURE_STATISTIC;
}

static void describe_counters(const struct found_counters *counters,
			      const struct ethtool_list *built_in, const struct mapping *ethtool)
{
	struct document *document = ethtool->document;
	bool lists_all = !has_same_names(counters, built_in);
	int values = document_map(document, STYLE_FLOW);

	vec_each(counter, &counters->list) {
		uint64_t value = counter->value;

		if (value && is_given_elsewhere(built_in, counter->name))
			value = 0;
		if (value || lists_all)
			document_put(document, values, counter->name,
				     document_number(document, value));
	}
	if (lists_all && counters->list.len && built_in->counters.len)
		mapping_put(ethtool, "only_listed", document_bool(document, true));
	mapping_put_unless_empty(ethtool, "counters", values);
}

/* Returns how `moves` names a model's counter, or NO_NODE if another name stands for it too. */
static int describe_moved(const struct ethtool_counter *counter, struct document *document)
{
	const char *digit = strrchr(counter->name, '0');
	char pattern[ETHTOOL_TEXT_SIZE + 1];

	if (!measure_has_priorities(counter->source.measure) || counter->source.slot == WHOLE_LINK)
		return document_text(document, counter->name);
	if (counter->source.slot != 0 || !digit)
		return NO_NODE;
	snprintf(pattern, sizeof(pattern), "%.*s%%d%s", (int)(digit - counter->name), counter->name,
		 digit + 1);
	return document_text(document, pattern);
}

/* Nothing shows what a counter counts, so that comes from the model of the same kernel driver. */
static int describe_model_moves(const struct ethtool_config *model,
				const struct found_counters *counters, struct document *document)
{
	int moves = document_map(document, STYLE_FLOW);

	for (const struct named *event = ethtool_measure_names; event->name; event++) {
		int names = document_list(document, STYLE_FLOW);

		for (uint32_t i = 0; i < model->counter_count; i++) {
			const struct ethtool_counter *counter = &model->counters[i];

			if (counter->source.measure == event->value / DIRECTIONS &&
			    counter->source.direction == event->value % DIRECTIONS &&
			    inventory_find_counter(counters, counter->name))
				document_append(document, names, describe_moved(counter, document));
		}
		document_put(document, moves, event->name, document_unless_empty(document, names));
	}
	return moves;
}

/* By default it is the device's fw_ver, to which mlx5 adds the board's id. */
static bool is_usual_firmware(struct snapshot *snapshot, const struct found_device *device,
			      enum net_driver driver, const char *firmware)
{
	const char *board = item_line(snapshot, device->dir, "board_id");
	AUTO(text_free) struct text usual = { 0 };

	text_put(&usual, item_line(snapshot, device->dir, "fw_ver") ?: "");
	if (board && driver != NET_DRIVER_DESCRIBED && driver != NET_DRIVER_IPOIB)
		text_printf(&usual, " (%s)", board);
	return same(firmware, text_string(&usual));
}

static void describe_label(struct snapshot *snapshot, const char *key, const char *text,
			   const struct mapping *ethtool)
{
	if (text)
		mapping_put_text(ethtool, key, inventory_public_version(snapshot, text));
}

void describe_ethtool(struct snapshot *snapshot, const struct found_device *device,
		      const struct found_port *port, const struct found_interface *interface,
		      const struct mapping *entry)
{
	enum net_driver driver = describe_net_driver(device, port);
	const struct ethtool_config config = find_settings(interface, driver);
	AUTO(ethtool_list_free) struct ethtool_list built_in = { 0 };
	struct document *document = entry->document;
	struct mapping ethtool;

	if (!interface->has_ethtool)
		return;
	if (net_driver_list_counters(driver, &config, &built_in) < 0)
		snapshot_no_memory(snapshot);
	ethtool = mapping_new(document, KEYS_ETHTOOL, STYLE_FLOW);
	describe_label(snapshot, "driver", interface->driver, &ethtool);
	describe_label(snapshot, "version", interface->version, &ethtool);
	if (!is_usual_firmware(snapshot, device, driver, interface->firmware ?: ""))
		describe_label(snapshot, "firmware", interface->firmware, &ethtool);
	if (config.global_pause)
		mapping_put(&ethtool, "global_pause", document_bool(document, true));
	if (!config.pfc && !config.global_pause)
		mapping_put(&ethtool, "pfc", document_list(document, STYLE_FLOW));
	else if (config.pfc != ALL_PRIORITIES || config.global_pause)
		mapping_put_flags(&ethtool, "pfc", config.pfc);
	mapping_put_number(&ethtool, "channels", config.channels);
	describe_counters(&interface->counters, &built_in, &ethtool);
	if (device->model && driver == NET_DRIVER_DESCRIBED)
		mapping_put_unless_empty(&ethtool, "moves",
					 describe_model_moves(&device->model->ports[0].ethtool,
							      &interface->counters, document));
	mapping_put(entry, "ethtool", ethtool.node);
}
