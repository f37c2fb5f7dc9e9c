/* The entries of `ports`. */
#include "base/names.h"
#include "hostfile/loader.h"
#include "hostfile/settings.h"
#include "model/codes.h"
#include "model/link.h"
#include "model/traffic.h"

int read_netdev_name(struct loader *loader, const struct key *key, const struct doc *value,
		     void *field)
{
	if (value->kind == DOC_TEXT && !value->len)
		return 0;
	if (check_name(loader, value, "a netdev's name", NETDEV_NAME_SIZE - 1) < 0)
		return -EINVAL;
	copy_string(field, NETDEV_NAME_SIZE, value->text);
	return 0;
}

static int read_address(struct loader *loader, const struct key *key, const struct doc *value,
			void *field)
{
	struct netdev_config *netdev = field;
	int len;

	if (expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	len = parse_address(value->text, netdev->address, sizeof(netdev->address), loader->err);
	if (len >= 0 && len != 6 && len != 20)
		len = error_set(loader->err, -EINVAL, "it must have 6 bytes, or 20 on InfiniBand");
	if (len < 0)
		return bad_value(loader, value, key->name);
	netdev->address_len = len;
	return 0;
}

const struct key netdev_keys[] = {
	KEY("name", struct netdev_config, name, read_netdev_name),
	{ .name = "address", .read = read_address },
	KEY("mtu", struct netdev_config, mtu, read_u32, .max = 65536),
	{ 0 },
};

static int read_netdev(struct loader *loader, const struct key *key, const struct doc *value,
		       void *field)
{
	struct netdev_config *netdev = field;

	if (value->kind == DOC_TEXT)
		return read_netdev_name(loader, key, value, netdev->name);
	return read_keys(loader, value, key->name, netdev_keys, NULL, netdev);
}

static int load_traffic(struct loader *loader, const struct doc *doc, struct port_config *port)
{
	static const struct key no_keys[] = { { 0 } };
	const struct doc *traffic = doc_get(doc, "traffic");

	port->traffic = TRAFFIC_NONE;
	if (!traffic || (traffic->kind == DOC_TEXT && same_word(traffic->text, "off")))
		return 0;
	if (read_keys(loader, traffic, "traffic", no_keys, setting_traffic_keys, NULL) < 0)
		return -EINVAL;
	doc_each_pair(pair, traffic) {
		const char *key = pair->key->text;

		if (pair->value->kind == DOC_NULL)
			continue;
		if (expect(loader, pair->value, DOC_TEXT, key) < 0)
			return -EINVAL;
		if (setting_parse_traffic(&port->traffic, key, pair->value->text, loader->err) < 0)
			return bad_value(loader, pair->value, key);
	}
	if (traffic_check(&port->traffic, &port->attr, loader->err) < 0)
		return bad_value(loader, traffic, "traffic");
	return 0;
}

/* `rate` has just replaced the width and speed: right for a model's, but not for its own. */
static int reconcile_rate(struct loader *loader, const struct doc *doc,
			  struct rdmasim_port_attr *attr)
{
	static const char *const keys[] = { "width", "speed" };
	const struct doc *rate = doc_get(doc, "rate");
	uint64_t wanted = link_bits_per_second(attr);

	for (size_t i = 0; rate && i < ARRAY_SIZE(keys); i++) {
		const struct doc *value = doc_get(doc, keys[i]);

		if (value && value->place.file == rate->place.file)
			setting_parse_link(attr, keys[i], value->text, NULL);
	}
	if (rate && link_bits_per_second(attr) != wanted)
		return error_at(loader->err, rate->place,
				"rate disagrees with width and speed; give rate alone, or those "
				"two");
	return 0;
}

static int load_attrs(struct loader *loader, const struct doc *doc, struct port_config *port)
{
	struct rdmasim_port_attr *attr = &port->attr;

	attr->state = RDMASIM_PORT_ACTIVE;
	for (const char *const *key = setting_link_keys; *key; key++) {
		const struct doc *value = doc_get(doc, *key);

		if (value && expect(loader, value, DOC_TEXT, *key) < 0)
			return -EINVAL;
		if (value && setting_parse_link(attr, *key, value->text, loader->err) < 0)
			return bad_value(loader, value, *key);
	}
	if (!doc_get(doc, "phys_state"))
		attr->phys_state = link_usual_phys_state(port->fixed.protocol, attr->state);
	return reconcile_rate(loader, doc, attr);
}

static int read_smi(struct loader *loader, const struct key *key, const struct doc *value,
		    void *field)
{
	bool smi;

	if (expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	if (parse_bool(value->text, &smi, loader->err) < 0)
		return bad_value(loader, value, key->name);
	*(bool *)field = !smi;
	return 0;
}

const struct key port_keys[] = {
	KEY("protocol", struct port_config, fixed.protocol, read_name, .names = protocol_names),
	KEY("smi", struct port_config, fixed.no_smi, read_smi),
	KEY("gid_table_size", struct port_config, fixed.gid_table_size, read_u32,
	    .max = TABLE_SIZE_MAX),
	KEY("pkey_table_size", struct port_config, fixed.pkey_table_size, read_u32,
	    .max = TABLE_SIZE_MAX),
	KEY("netdev", struct port_config, netdev, read_netdev),
	KEY("counters", struct port_config, pma, read_pma_counters),
	{ .name = "moves", .read = read_moves },
	{ .name = "gids" },
	{ .name = "pkeys" },
	{ .name = "traffic" },
	{ .name = "hw_counters" },
	{ .name = "optional_counters" },
	{ .name = "lifespan" },
	{ .name = "count" },
	{ .name = "on_infiniband" },
	{ .name = "on_ethernet" },
	{ 0 },
};

static int preset_port(struct loader *loader, const struct rdmasim_driver *driver,
		       const struct doc *doc, struct port_config *port)
{
	if (driver->default_rate &&
	    setting_parse_link(&port->attr, "rate", driver->default_rate, loader->err) < 0)
		return bad_value(loader, doc, "its driver's default_rate");
	if (!driver->default_pkey || doc_find(doc, "pkeys") || doc_get(doc, "pkey_table_size"))
		return 0;
	port->pkeys = arena_array(loader->keep, uint16_t, 1);
	if (!port->pkeys)
		return loader_no_memory(loader);
	port->pkeys[0] = driver->default_pkey;
	port->pkey_count = port->fixed.pkey_table_size = 1;
	return 0;
}

static int load_port(struct loader *loader, const struct doc *doc, struct port_config *port)
{
	int ret = read_keys(loader, doc, "a port", port_keys, setting_link_keys, port);

	ret = ret ?: load_attrs(loader, doc, port);
	ret = ret ?: load_gids(loader, doc, port);
	ret = ret ?: load_pkeys(loader, doc, port);
	ret = ret ?: load_traffic(loader, doc, port);
	ret = ret ?: load_counters(loader, doc, &port->counters);
	return ret ?: loader_check_size(loader, doc->place);
}

/* One's own keys over the model's port, and both over what that gives for the resulting link. */
static int merge_port(struct loader *loader, const struct doc *base, const struct doc *own,
		      const struct doc **merged)
{
	const struct doc *doc = own->kind == DOC_NULL ? base : own, *protocol, *defaults;
	uint32_t code = RDMASIM_PROTOCOL_IB;

	if (expect(loader, doc, DOC_MAP, "a port") < 0)
		return -EINVAL;
	doc = doc_merge(&loader->scratch, base, doc);
	if (!doc)
		return loader_no_memory(loader);
	protocol = doc_get(doc, "protocol");
	if (protocol && read_name(loader, &port_keys[0], protocol, &code) < 0)
		return -EINVAL;
	defaults = doc_get(doc, protocol_is_infiniband(code) ? "on_infiniband" : "on_ethernet");
	if (defaults && expect(loader, defaults, DOC_MAP, "on_infiniband or on_ethernet") < 0)
		return -EINVAL;
	*merged = doc_merge(&loader->scratch, defaults, doc);
	return *merged ? 0 : loader_no_memory(loader);
}

static int count_of(struct loader *loader, const struct doc *port, uint32_t *count)
{
	static const struct key key = { "count", .max = PORTS_MAX };
	const struct doc *value = doc_get(port, "count");

	*count = 1;
	return value ? read_u32(loader, &key, value, count) : 0;
}

int load_ports(struct loader *loader, const struct doc *model, const struct doc *own,
	       struct entry *entry)
{
	const struct doc empty = { DOC_MAP, 0, own->place, .pairs = &(struct doc_pair){ 0 } };
	const struct doc *bases = doc_get(model, "ports"), *list = doc_get(own, "ports") ?: bases;
	struct device_config *config = &entry->config;
	uint32_t entries = list ? list->len : 1, total = 0, count;

	if (list && expect(loader, list, DOC_LIST, "ports") < 0)
		return -EINVAL;
	for (uint32_t i = 0; i < entries; i++) {
		if (count_of(loader, list ? list->items[i] : NULL, &count) < 0)
			return -EINVAL;
		total += count;
		if (total > PORTS_MAX)
			return error_at(loader->err, list ? list->items[i]->place : own->place,
					"a device has more than the limit of %d ports", PORTS_MAX);
	}
	config->ports = arena_array(&loader->scratch, struct port_config, total + 1);
	entry->port_docs = arena_array(&loader->scratch, const struct doc *, total + 1);
	if (!config->ports || !entry->port_docs)
		return loader_no_memory(loader);

	for (uint32_t i = 0; i < entries; i++) {
		const struct doc *base = bases ? bases->items[MIN(i, bases->len - 1)] : &empty;
		struct port_config *port = &config->ports[config->port_count];
		const struct doc *doc = NULL;
		int ret;

		*port = (struct port_config){ 0 };
		ret = merge_port(loader, base, list ? list->items[i] : base, &doc);
		ret = ret ?: preset_port(loader, config->driver, doc, port);
		ret = ret ?: load_port(loader, doc, port);
		if (ret < 0)
			return ret;
		drop_idle_moves(config, port);
		for (count_of(loader, list ? list->items[i] : NULL, &count); count; count--) {
			entry->port_docs[config->port_count] = doc;
			config->ports[config->port_count++] = *port;
		}
	}
	return 0;
}
