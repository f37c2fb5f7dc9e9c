/* Hardware counters, and the moves that tie them to events. */
#include "model/counters.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/suggest.h"
#include "model/adapter.h"
#include "model/planes.h"
#include "model/pma.h"
#include "model/spot.h"

#define COUNTERS_SEARCHED_MAX 64 /* more than these get an index */

struct hw_counters *hw_counters_of(struct adapter *adapter, uint32_t port)
{
	if (port == 0)
		return &adapter->counters;
	if (!adapter_port(adapter, port))
		return NULL;
	return &adapter_port(adapter, port)->counters;
}

/* Leaves *@key at the counter's key in by_name, or at the key that a new one would get. */
static const struct rdmasim_stat_desc *find_in_index(const struct hw_counters *counters,
						     const char *name, uint64_t *key)
{
	*key = hash_string(name);
	return map_probe(&counters->by_name, const struct rdmasim_stat_desc, *key,
			 same(it->name, name));
}

static int index_names(struct hw_counters *counters)
{
	for (uint32_t i = 0; i < counters->count; i++) {
		uint64_t key;

		if (!find_in_index(counters, counters->descs[i].name, &key) &&
		    map_put(&counters->by_name, key, (void *)&counters->descs[i]) < 0)
			return -ENOMEM;
	}
	return 0;
}

int hw_counters_declare(struct hw_counters *counters, const struct rdmasim_stat_desc *descs,
			size_t count)
{
	if (counters->values || count > COUNTERS_MAX)
		return -EINVAL;
	for (size_t i = 0; i < count; i++)
		if (!path_is_file_name(descs[i].name, strlen(descs[i].name)))
			return -EINVAL;
	counters->values = calloc(MAX(count, 1), sizeof(*counters->values));
	if (!counters->values)
		return -ENOMEM;
	counters->descs = descs;
	counters->count = count;
	if (count > COUNTERS_SEARCHED_MAX && index_names(counters) < 0) {
		hw_counters_clear(counters);
		return -ENOMEM;
	}
	return 0;
}

void hw_counters_clear(struct hw_counters *counters)
{
	free(counters->values);
	map_free(&counters->by_name);
	*counters = (struct hw_counters){ .config = counters->config };
}

int hw_counters_find(const struct hw_counters *counters, const char *name,
		     struct rdmasim_error *err)
{
	struct suggestion suggestion = { .typed = name };

	if (counters->by_name.len) {
		uint64_t key;
		const struct rdmasim_stat_desc *desc = find_in_index(counters, name, &key);

		if (desc)
			return (int)(desc - counters->descs);
	} else {
		for (uint32_t i = 0; i < counters->count; i++)
			if (same(counters->descs[i].name, name))
				return (int)i;
	}
	if (!err)
		return -EINVAL;
	for (uint32_t i = 0; i < counters->count; i++)
		suggestion_offer(&suggestion, counters->descs[i].name);
	return suggestion_error(&suggestion, "counter", err);
}

uint64_t *hw_counters_now(struct adapter *adapter, uint32_t port)
{
	struct hw_counters *counters = hw_counters_of(adapter, port);

	if (!counters)
		return NULL;
	if (port) {
		hw_port_catch_up(adapter_port(adapter, port));
	} else {
		/* The traffic of any port may move a counter of the device. */
		each_port(each, adapter)
			hw_port_catch_up(each);
	}
	return counters->values;
}

/* What steady traffic adds is not announced. It only shows that time has passed. */
static void announce_addition(struct adapter *adapter)
{
	if (!adapter->world->counting_traffic)
		world_emit(adapter->world, VALUES_CHANGED_OF(adapter));
}

void hw_counters_announce(struct adapter *adapter, uint32_t port, uint32_t index)
{
	const char *name = hw_counters_of(adapter, port)->descs[index].name;

	ethtool_follow_counter(adapter, name);
	if (port == 0)
		spot_announce_values(adapter, "hw_counters/%s", name);
	/* mlx5 may show the first port's counter on every port. The port of a switch is number 0.
	 */
	if (port == adapter->ports[0].number)
		spot_announce_values(adapter, "ports/*/hw_counters/%s", name);
	else if (port != 0)
		spot_announce_values(adapter, "ports/%u/hw_counters/%s", port, name);
}

struct counting hw_counters_begin(struct hw_port *port, struct resource *qp)
{
	struct world *world = port->adapter->world;
	const struct counting before = { port, port->counting_qp, world->counting_traffic };

	port->counting_qp = qp;
	world->counting_traffic = true;
	return before;
}

void hw_counters_end(struct counting counting)
{
	counting.port->counting_qp = counting.qp;
	counting.port->adapter->world->counting_traffic = counting.was_counting;
}

/* Returns whether a QP's own counter has taken what was meant for *@counter. */
static bool offer_to_qp(struct hw_port *port, const uint64_t *counter, uint64_t delta)
{
	uintptr_t index;

	if (!port || !port->counting_qp)
		return false;
	index = ((uintptr_t)counter - (uintptr_t)port->counters.values) / sizeof(*counter);
	return index < port->counters.count &&
		port->hooks->count_on_qp(port->bound, port->counting_qp, index, delta);
}

void hw_counters_add(struct adapter *adapter, uint32_t port, uint32_t index, uint64_t delta)
{
	uint64_t *counter = &hw_counters_of(adapter, port)->values[index];

	if (!delta || offer_to_qp(adapter_port(adapter, port), counter, delta))
		return;
	*counter += delta;
	if (!adapter->world->counting_traffic)
		hw_counters_announce(adapter, port, index);
}

uint64_t *hw_counters_pma(struct hw_port *port)
{
	hw_port_catch_up(port);
	return port->pma;
}

/* Once a counter has been reset or set back, its file in counters_ext/ shows the same value. */
static void forget_ext_offset(struct hw_port *port, enum rdmasim_pma_counter which)
{
	for (int file = 0; file < COUNTERS_EXT_FILES; file++)
		if (pma_ext_files[file].counter == which)
			port->ext_offsets[file] = 0;
}

void hw_counters_reset_pma(struct hw_port *port, enum rdmasim_pma_counter which)
{
	hw_counters_pma(port)[which] = 0;
	forget_ext_offset(port, which);
	planes_follow_pma(port, which);
	announce_addition(port->adapter);
}

void hw_counters_add_pma(struct hw_port *port, enum rdmasim_pma_counter which, uint64_t delta)
{
	if (!delta)
		return;
	port->pma[which] += delta;
	if (port->pma[which] < delta)
		forget_ext_offset(port, which);
	planes_follow_pma(port, which);
	announce_addition(port->adapter);
}

static int add_move(struct hw_port *port, enum event event, uint64_t *counter)
{
	vec_each(move, &port->moves)
		if (move->event == event && move->counter == counter)
			return 0;
	return vec_push(&port->moves, (struct move){ .event = event, .counter = counter });
}

int hw_counters_add_named_move(struct hw_port *port, const char *name, uint64_t *counter)
{
	for (const struct named *row = event_names; row->name; row++)
		if (same(row->name, name))
			return add_move(port, row->value, counter);
	return -EINVAL;
}

/* The PMA's data and packet counters follow traffic on every port, whatever the driver. */
static int add_pma_moves(struct hw_port *port)
{
	enum { STANDARD = BIT(0), OPA = BIT(1) };
	static const struct {
		enum event event;
		enum rdmasim_pma_counter counter;
		unsigned int agents; /* the kinds of PMA that have this move */
	} moves[] = {
		{ EVENT_WORDS, RDMASIM_PMA_XMIT_DATA, STANDARD },
		{ EVENT_RX_WORDS, RDMASIM_PMA_RCV_DATA, STANDARD },
		{ EVENT_FLITS, RDMASIM_PMA_XMIT_DATA, OPA },
		{ EVENT_RX_FLITS, RDMASIM_PMA_RCV_DATA, OPA },
		{ EVENT_PACKETS, RDMASIM_PMA_XMIT_PACKETS, STANDARD | OPA },
		{ EVENT_RX_PACKETS, RDMASIM_PMA_RCV_PACKETS, STANDARD | OPA },
		{ EVENT_UNICAST, RDMASIM_PMA_UNICAST_XMIT_PACKETS, STANDARD },
		{ EVENT_RX_UNICAST, RDMASIM_PMA_UNICAST_RCV_PACKETS, STANDARD },
		{ EVENT_MULTICAST, RDMASIM_PMA_MULTICAST_XMIT_PACKETS, STANDARD | OPA },
		{ EVENT_RX_MULTICAST, RDMASIM_PMA_MULTICAST_RCV_PACKETS, STANDARD | OPA },
	};
	unsigned int agent = port->adapter->attr.pma == RDMASIM_PMA_OPA ? OPA : STANDARD;

	for (size_t i = 0; i < ARRAY_SIZE(moves); i++) {
		if (!(moves[i].agents & agent))
			continue;
		if (add_move(port, moves[i].event, &port->pma[moves[i].counter]) < 0)
			return -ENOMEM;
	}
	return 0;
}

/* A name under hw_counters/ means the port's counter if there is one, and else the device's. */
static struct hw_counters *counters_holding(struct hw_port *port, const char *name)
{
	struct hw_counters *of_device = &port->adapter->counters;

	if (hw_counters_find(&port->counters, name, NULL) >= 0)
		return &port->counters;
	if (!port->counters.count || hw_counters_find(of_device, name, NULL) >= 0)
		return of_device;
	return &port->counters;
}

static int add_configured_move(struct hw_port *port, const struct move_config *move,
			       struct rdmasim_error *err)
{
	const char *name = after_prefix(move->path, "hw_counters/");
	uint64_t *values;
	int index;

	if (name) {
		struct hw_counters *counters = counters_holding(port, name);

		values = counters->values;
		index = hw_counters_find(counters, name, err);
	} else {
		values = port->pma;
		index = pma_find(after_prefix(move->path, "counters/"), err);
	}
	if (index < 0)
		return error_locate(err, -EINVAL, move->place);
	return add_move(port, move->event, &values[index]);
}

static int set_starting_values(struct hw_counters *counters, struct rdmasim_error *err)
{
	const struct counters_config *config = counters->config;

	for (uint32_t i = 0; i < config->count; i++) {
		int index = (int)i;

		/* If the driver declared the host file's own list, no search is needed. */
		if (counters->descs != config->descs)
			index = hw_counters_find(counters, config->descs[i].name, err);
		if (index < 0)
			return error_locate(err, -EINVAL, config->values[i].place);
		counters->values[index] = config->values[i].value;
	}
	return 0;
}

static void set_ext_offsets(struct hw_port *port)
{
	const struct counters_ext_config *config = &port->config->counters_ext;

	for (int file = 0; file < COUNTERS_EXT_FILES; file++) {
		uint64_t counter = port->pma[pma_ext_files[file].counter];

		port->ext_offsets[file] =
			config->has_start & BIT(file) ? config->starts[file] - counter : 0;
	}
}

static int apply_port_config(struct hw_port *port, struct rdmasim_error *err)
{
	int ret = set_starting_values(&port->counters, err);

	set_ext_offsets(port);
	if (ret == 0)
		ret = add_pma_moves(port);
	for (uint32_t i = 0; ret == 0 && i < port->config->move_count; i++)
		ret = add_configured_move(port, &port->config->moves[i], err);
	return ret;
}

int hw_counters_apply_config(struct adapter *adapter, struct rdmasim_error *err)
{
	int ret = set_starting_values(&adapter->counters, err);

	for (uint32_t i = 0; ret == 0 && i < adapter->port_count; i++)
		ret = apply_port_config(&adapter->ports[i], err);
	return ret;
}

void hw_counters_count_events(struct hw_port *port, uint64_t events[EVENT_COUNT])
{
	/* Words and flits are counted from the total of bytes, so that part words add up. */
	for (int direction = TX; direction <= RX; direction++) {
		uint64_t before = port->flow.bytes[direction];
		unsigned __int128 after =
			(unsigned __int128)before + events[EVENT_BYTES + direction];

		events[EVENT_WORDS + direction] += after / BYTES_PER_WORD - before / BYTES_PER_WORD;
		events[EVENT_FLITS + direction] += after / BYTES_PER_FLIT - before / BYTES_PER_FLIT;
		port->flow.bytes[direction] = after;
	}
	vec_each(move, &port->moves) {
		uint64_t delta = events[move->event];

		if (delta && !offer_to_qp(port, move->counter, delta))
			*move->counter += delta;
	}
	if (events[EVENT_LINK_DOWN])
		ethtool_count_link_down(port);
	planes_count_events(port, events);
}
