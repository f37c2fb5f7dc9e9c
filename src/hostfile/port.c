/* The entries of `ports`. Each is merged over the model's port, and then read. */
#include "hostfile/loader.h"
#include "model/link.h"

int loader_read_smi(struct loader *loader, const struct key *key, const struct doc *value,
		    void *object)
{
	struct port_config *port = object;
	uint64_t smi;

	if (loader_read_integer(loader, key, value, &smi) < 0)
		return -EINVAL;
	port->fixed.no_smi = !smi;
	return 0;
}

/* Starts the port with the defaults of the rows, and with those of its driver. */
static int set_defaults(struct loader *loader, const struct rdmasim_driver *driver,
			const struct doc *doc, struct port_config *port)
{
	*port = (struct port_config){ .fixed.no_smi = !key_find(KEYS_PORT, "smi")->default_value };
	key_set_defaults(KEYS_PORT, port);
	key_set_defaults(KEYS_NETDEV, &port->netdev);

	if (driver->default_rate &&
	    link_parse_rate(&port->attr, driver->default_rate, loader->err) < 0)
		return loader_bad_value(loader, doc, "its driver's default_rate");
	if (!driver->default_pkey || doc_find(doc, "pkeys") || doc_get(doc, "pkey_table_size"))
		return 0;
	port->pkeys = arena_array(loader->keep, uint16_t, 1);
	if (!port->pkeys)
		return loader_no_memory(loader);
	port->pkeys[0] = driver->default_pkey;
	port->pkey_count = 1;
	port->fixed.pkey_table_size = 1;
	return 0;
}

static int load_port(struct loader *loader, const struct device_config *device,
		     const struct doc *doc, struct port_config *port)
{
	int ret = set_defaults(loader, device->driver, doc, port);

	if (ret < 0)
		return ret;
	ret = loader_read_keys(loader, doc, "a port", KEYS_PORT, port);
	if (ret < 0)
		return ret;
	ret = loader_load_link(loader, device, doc, port);
	if (ret < 0)
		return ret;
	ret = loader_load_gids(loader, doc, port);
	if (ret < 0)
		return ret;
	loader_make_room_for_gids(doc, port);
	ret = loader_load_pkeys(loader, doc, port);
	if (ret < 0)
		return ret;
	ret = loader_load_ethtool(loader, device, doc, port);
	if (ret < 0)
		return ret;
	ret = loader_load_traffic(loader, doc, port);
	if (ret < 0)
		return ret;
	ret = loader_load_counters(loader, doc, KEYS_PORT, &port->counters);
	if (ret < 0)
		return ret;
	loader_drop_moves_without_counter(device, port);
	return loader_check_memory(loader, doc->place);
}

/*
 * Lays the keys in @written over the model's port. Then lays the result over its own
 * `on_infiniband`, `on_ethernet` or `on_iwarp`, whichever fits the protocol that it has by then.
 */
static int merge_port(struct loader *loader, const struct doc *model_port,
		      const struct doc *written, const struct doc **merged)
{
	const struct doc *over_model, *link_defaults;
	uint32_t protocol;

	if (written->kind == DOC_NULL)
		written = model_port;
	if (loader_expect(loader, written, DOC_MAP, "a port") < 0)
		return -EINVAL;
	over_model = doc_merge(&loader->scratch, model_port, written);
	if (!over_model)
		return loader_no_memory(loader);

	if (loader_get_u32(loader, over_model, KEYS_PORT, "protocol", &protocol) < 0)
		return -EINVAL;
	if (protocol_is_infiniband(protocol))
		link_defaults = doc_get(over_model, "on_infiniband");
	else if (protocol == RDMASIM_PROTOCOL_IWARP && doc_get(over_model, "on_iwarp"))
		link_defaults = doc_get(over_model, "on_iwarp");
	else
		link_defaults = doc_get(over_model, "on_ethernet");
	if (link_defaults &&
	    loader_expect(loader, link_defaults, DOC_MAP,
			  "on_infiniband, on_ethernet or on_iwarp") < 0)
		return -EINVAL;
	*merged = doc_merge(&loader->scratch, link_defaults, over_model);
	if (!*merged)
		return loader_no_memory(loader);
	return 0;
}

/* Loads one entry of `ports`, and gives the device as many such ports as its count says. */
static int add_ports(struct loader *loader, const struct doc *model_port, const struct doc *written,
		     struct device_entry *entry)
{
	struct device_config *device = &entry->config;
	struct port_config *first = &device->ports[device->port_count];
	const struct doc *merged = NULL;
	uint32_t count;
	int ret;

	ret = merge_port(loader, model_port, written, &merged);
	if (ret < 0)
		return ret;
	ret = load_port(loader, device, merged, first);
	if (ret < 0)
		return ret;
	ret = loader_get_u32(loader, written, KEYS_PORT, "count", &count);
	if (ret < 0)
		return ret;
	for (uint32_t i = 0; i < count; i++) {
		entry->port_docs[device->port_count] = merged;
		device->ports[device->port_count] = *first;
		device->port_count++;
	}
	return 0;
}

/* Adds up the counts of the entries in @list, and allocates that many ports. */
static int allocate_ports(struct loader *loader, const struct doc *list, struct device_entry *entry)
{
	uint64_t max = key_find(KEYS_DEVICE, "ports")->max;
	uint32_t total = 0;

	for (uint32_t i = 0; i < list->len; i++) {
		uint32_t count;

		if (loader_get_u32(loader, list->items[i], KEYS_PORT, "count", &count) < 0)
			return -EINVAL;
		total += count;
		if (total > max)
			return loader_error(loader, list->items[i]->place,
					    "a device has more than the limit of %" PRIu64 " ports",
					    max);
	}
	/* An entry whose count is 0 is still loaded, to check it, so one more port is allocated. */
	entry->config.ports = arena_array(&loader->scratch, struct port_config, total + 1);
	entry->port_docs = arena_array(&loader->scratch, const struct doc *, total + 1);
	if (!entry->config.ports || !entry->port_docs)
		return loader_no_memory(loader);
	return 0;
}

/* Makes the list `[{}]`, which stands for the ports of a device that has no model. */
static const struct doc *one_empty_port(struct loader *loader, struct place place)
{
	static const struct doc_pair no_pairs[1];
	struct {
		struct doc list, port;
		const struct doc *items[1];
	} *made = arena_alloc(&loader->scratch, sizeof(*made));

	if (!made)
		return NULL;
	made->port = (struct doc){ .kind = DOC_MAP, .place = place, .pairs = no_pairs };
	made->items[0] = &made->port;
	made->list =
		(struct doc){ .kind = DOC_LIST, .len = 1, .place = place, .items = made->items };
	return &made->list;
}

int loader_load_ports(struct loader *loader, const struct doc *model, const struct doc *device,
		      struct device_entry *entry)
{
	const struct doc *model_ports = doc_get(model, "ports");
	const struct doc *list = doc_get(device, "ports");
	int ret;

	if (!model_ports)
		model_ports = one_empty_port(loader, device->place);
	if (!model_ports)
		return loader_no_memory(loader);
	if (model_ports->kind != DOC_LIST || model_ports->len == 0)
		return loader_error(loader, model_ports->place,
				    "a model's ports must be a list of at least one port");
	if (!list)
		list = model_ports;
	if (loader_expect(loader, list, DOC_LIST, "ports") < 0)
		return -EINVAL;
	ret = allocate_ports(loader, list, entry);
	if (ret < 0)
		return ret;
	for (uint32_t i = 0; i < list->len; i++) {
		/* Entries beyond the model's ports merge over its last port. */
		const struct doc *model_port = model_ports->items[MIN(i, model_ports->len - 1)];

		ret = add_ports(loader, model_port, list->items[i], entry);
		if (ret < 0)
			return ret;
	}
	return 0;
}
