/* The hardware's counters, and the moves that tie them to events. */
#include "base/names.h"
#include "base/path.h"
#include "base/suggest.h"
#include "core/device.h"
#include "core/pma.h"
#include "model/pma.h"

struct bank *hardware_bank(struct rdmasim_device *dev, uint32_t port)
{
	if (!port)
		return &dev->hardware.bank;
	return device_port(dev, port) ? &device_port(dev, port)->hardware.bank : NULL;
}

static int position_in(const struct bank *bank, const char *name)
{
	for (uint32_t i = 0; i < bank->count; i++)
		if (same(bank->descs[i].name, name))
			return (int)i;
	return -EINVAL;
}

int bank_find(const struct bank *bank, const char *name, struct rdmasim_error *err)
{
	struct suggestion suggestion = { .typed = name };
	int position = position_in(bank, name);

	if (position >= 0)
		return position;
	for (uint32_t i = 0; i < bank->count; i++)
		suggestion_offer(&suggestion, bank->descs[i].name);
	return suggestion_error(&suggestion, "counter", err);
}

int rdmasim_define_counters(struct rdmasim_device *dev, uint32_t port,
			    const struct rdmasim_stat_desc *descs, size_t count)
{
	struct bank *bank = hardware_bank(dev, port);

	if (!bank || bank->values || count > COUNTERS_MAX)
		return -EINVAL;
	for (size_t i = 0; i < count; i++)
		if (!path_is_file_name(descs[i].name, strlen(descs[i].name)))
			return -EINVAL;
	bank->values = calloc(MAX(count, 1), sizeof(*bank->values));
	if (!bank->values)
		return -ENOMEM;
	bank->descs = descs;
	bank->count = count;
	return 0;
}

int rdmasim_define_listed_counters(struct rdmasim_device *dev, uint32_t port)
{
	const struct bank *bank = hardware_bank(dev, port);

	if (!bank)
		return -EINVAL;
	return rdmasim_define_counters(dev, port, bank->config->descs, bank->config->count) ?:
		(int)bank->count;
}

uint64_t *rdmasim_counter_values(struct rdmasim_device *dev, uint32_t port)
{
	struct bank *bank = hardware_bank(dev, port);

	if (bank && port) {
		traffic_sync(device_port(dev, port));
	} else {
		each_port(each, dev)
			traffic_sync(each);
	}
	return bank ? bank->values : NULL;
}

uint64_t *rdmasim_counter_named(struct rdmasim_device *dev, uint32_t port, const char *name)
{
	const struct bank *bank = hardware_bank(dev, port);
	int position = bank ? position_in(bank, name) : -EINVAL;

	return position < 0 ? NULL : rdmasim_counter_values(dev, port) + position;
}

uint64_t *rdmasim_port_pma(struct rdmasim_port *port)
{
	traffic_sync(port);
	return port->hardware.pma;
}

/* Saying the same thing twice, as a driver and a host file may, does not count it twice. */
static int add_move(struct rdmasim_port *port, enum event event, uint64_t *counter)
{
	vec_each(move, &port->hardware.moves)
		if (move->event == event && move->counter == counter)
			return 0;
	return vec_push(&port->hardware.moves, (struct move){ event, counter });
}

int rdmasim_port_add_move(struct rdmasim_port *port, const char *event, uint64_t *counter)
{
	for (const struct named *row = event_names; row->name && counter; row++)
		if (same(row->name, event))
			return add_move(port, row->value, counter);
	return -EINVAL;
}

static int add_pma_moves(struct rdmasim_port *port)
{
	static const struct {
		enum event event;
		enum rdmasim_pma_counter counter;
	} pairs[] = {
		{ EVENT_WORDS, RDMASIM_PMA_XMIT_DATA },
		{ EVENT_PACKETS, RDMASIM_PMA_XMIT_PACKETS },
		{ EVENT_UNICAST, RDMASIM_PMA_UNICAST_XMIT_PACKETS },
		{ EVENT_MULTICAST, RDMASIM_PMA_MULTICAST_XMIT_PACKETS },
	};
	bool opa = port->dev->hardware.attr.pma == RDMASIM_PMA_OPA;

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		enum event event = opa && pairs[i].event == EVENT_WORDS ? EVENT_FLITS :
									  pairs[i].event;
		uint64_t *counter = &port->hardware.pma[pairs[i].counter];

		if (opa && event == EVENT_UNICAST)
			continue;
		if (add_move(port, event + TX, counter + TX) < 0 ||
		    add_move(port, event + RX, counter + RX) < 0)
			return -ENOMEM;
	}
	return 0;
}

/* A name under hw_counters/ is the port's counter, or failing that the device's. */
static int add_listed_move(struct rdmasim_port *port, const struct move_config *move,
			   struct rdmasim_error *err)
{
	const char *name = after_prefix(move->path, "hw_counters/");
	struct bank *bank = &port->hardware.bank;
	int position;

	if (name && position_in(bank, name) < 0 &&
	    (!bank->count || position_in(&port->dev->hardware.bank, name) >= 0))
		bank = &port->dev->hardware.bank;
	if (name)
		position = bank_find(bank, name, err);
	else
		position = pma_find(after_prefix(move->path, "counters/"), err);
	if (position < 0)
		return error_locate(err, -EINVAL, move->place);
	return add_move(port, move->event, (name ? bank->values : port->hardware.pma) + position);
}

static int load_values(struct bank *bank, struct rdmasim_error *err)
{
	const struct counters_config *config = bank->config;

	for (uint32_t i = 0; i < config->count; i++) {
		int position = bank->descs == config->descs ?
			(int)i :
			bank_find(bank, config->descs[i].name, err);

		if (position < 0)
			return error_locate(err, -EINVAL, config->values[i].place);
		bank->values[position] = config->values[i].value;
	}
	return 0;
}

int hardware_apply_config(struct rdmasim_device *dev, struct rdmasim_error *err)
{
	int ret = load_values(&dev->hardware.bank, err);

	each_port(port, dev) {
		ret = ret ?: load_values(&port->hardware.bank, err) ?: add_pma_moves(port);
		for (uint32_t i = 0; ret == 0 && i < port->config->move_count; i++)
			ret = add_listed_move(port, &port->config->moves[i], err);
		/* Traffic may flow from here. */
		port->hardware.flow.synced_at = host_now(dev->host);
	}
	return ret;
}

void port_count_events(struct rdmasim_port *port, uint64_t events[EVENT_COUNT])
{
	for (int direction = TX; direction <= RX; direction++) {
		uint64_t *total = &port->hardware.flow.bytes[direction];
		unsigned __int128 after =
			(unsigned __int128)*total + events[EVENT_BYTES + direction];

		events[EVENT_WORDS + direction] += after / 4 - *total / 4;
		events[EVENT_FLITS + direction] += after / 8 - *total / 8;
		*total = after;
	}
	vec_each(move, &port->hardware.moves)
		*move->counter += events[move->event];
}

size_t rdmasim_hw_counter_count(struct rdmasim_device *dev, uint32_t port)
{
	return hardware_bank(dev, port) ? hardware_bank(dev, port)->count : 0;
}

const char *rdmasim_hw_counter_name(struct rdmasim_device *dev, uint32_t port, size_t index)
{
	return hardware_bank(dev, port)->descs[index].name;
}
