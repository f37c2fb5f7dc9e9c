/* The verbs `status` and `accesses`. Both build JSON, from which the tables are made. */
#include <json.h>

#include "base/names.h"
#include "control/action.h"
#include "model/codes.h"
#include "model/link.h"

#define USAGE_LINES 16

static void json_free(struct json_object *object)
{
	json_object_put(object);
}
DEFINE_AUTO(json_free, struct json_object)

static struct json_object *add(struct json_object *parent, const char *key,
			       struct json_object *child)
{
	if (!parent ||
	    (key ? json_object_object_add(parent, key, child) :
		   json_object_array_add(parent, child)) < 0)
		json_object_put(TAKE(child));
	return child;
}

/* Names are any bytes. What is not Unicode, or would move a terminal, is spelled out. */
static void add_text(struct json_object *parent, const char *key, const char *text)
{
	AUTO(text_free) struct text visible = { 0 };

	if (text)
		text_put_visible(&visible, text);
	add(parent, key, text ? json_object_new_string(text_string(&visible)) : NULL);
}

static void add_number(struct json_object *parent, const char *key, uint64_t number)
{
	add(parent, key, json_object_new_uint64(number));
}

static void add_faults(struct json_object *parent, const struct faults *faults)
{
	struct json_object *fail = add(parent, "fail", json_object_new_object());
	struct json_object *delay = add(parent, "delay", json_object_new_object());

	for (int op = 0; op < OPERATION_COUNT; op++) {
		AUTO(text_free) struct text text = { 0 };
		const char *name = name_of(operation_names, op, "");

		if (faults->error[op])
			add_text(fail, name,
				 faults->error[op] == FAULT_SHORT ? "short" :
								    errno_name(faults->error[op]));
		text_printf(&text, "%gs", (double)faults->delay[op] / NS_PER_S);
		if (faults->delay[op])
			add_text(delay, name,
				 faults->delay[op] == NEVER ? "forever" : text_string(&text));
	}
}

static void add_port(struct json_object *ports, struct adapter *adapter, uint32_t position)
{
	struct json_object *object = add(ports, NULL, json_object_new_object());
	uint32_t number = adapter_port_number(adapter, position);
	AUTO(text_free) struct text rate = { 0 };

	add_number(object, "port", number);
	if (adapter->dev) {
		const struct rdmasim_port *port = &adapter->dev->ports[position];
		const struct rdmasim_port_attr *attr = &port->hardware.attr;

		add_text(object, "protocol",
			 name_of(protocol_names, port->fixed.protocol, "unknown"));
		add_text(object, "state", name_of(state_names, attr->state, "UNKNOWN"));
		add_text(object, "phys_state",
			 name_of(phys_state_names, attr->phys_state, "<unknown>"));
		add_text(object, "rate", link_put_rate(&rate, attr) < 0 ? NULL : rate.data);
		add_text(object, "netdev", rdmasim_port_netdev(port));
		add_number(object, "tx_bits_per_second", port_bits_per_second(port, TX));
		add_number(object, "rx_bits_per_second", port_bits_per_second(port, RX));
	}
	add_faults(object, &adapter->faults[number]);
}

static void add_file_rules(struct json_object *files, const struct adapter *adapter)
{
	static const char *const actions[] = { "text", "error", "absent", "directory",
					       "no-newline" };

	vec_each(rule, &adapter->files) {
		struct json_object *object = add(files, NULL, json_object_new_object());

		add_text(object, "path", rule->pattern);
		add_text(object, "action", actions[rule->effect]);
		if (rule->effect == FILE_ERROR)
			add_text(object, "error", errno_name(rule->error));
	}
}

static void add_adapter(struct json_object *devices, struct adapter *adapter)
{
	struct json_object *object = add(devices, NULL, json_object_new_object()), *part;
	struct rdmasim_device *dev = adapter->dev;
	struct rdmasim_usage usage[USAGE_LINES];
	size_t lines = dev && dev->ops.get_usage ? dev->ops.get_usage(dev, usage, USAGE_LINES) : 0;

	add_text(object, "name", adapter->name);
	add_text(object, "driver", adapter->config->driver->name);
	add_text(object, "model", adapter->config->model);
	add(object, "plugged", json_object_new_boolean(dev != NULL));
	add(object, "index", dev ? json_object_new_uint64(dev->index) : NULL);
	add_faults(object, &adapter->faults[0]);
	add_file_rules(add(object, "files", json_object_new_array()), adapter);
	part = add(object, "usage", json_object_new_object());
	for (size_t i = 0; i < MIN(lines, USAGE_LINES); i++)
		add_number(part, usage[i].name, usage[i].count);
	part = add(object, "ports", json_object_new_array());
	for (uint32_t i = 0; i < adapter->config->port_count; i++)
		add_port(part, adapter, i);
}

static struct json_object *member(const struct json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

static const char *string_of(const struct json_object *object, const char *key)
{
	return json_object_get_string(member(object, key)) ?: "-";
}

#define each_item(item, array)                                                                     \
	for (size_t item##_at = 0; (array) && item##_at < json_object_array_length(array);         \
	     item##_at++)                                                                          \
		for (struct json_object *item = json_object_array_get_idx(array, item##_at); item; \
		     item = NULL)

/* Appends " PREFIXkey=value" for each member. */
static void put_pairs(struct text *out, const char *prefix, const struct json_object *object)
{
	if (!object)
		return;
	json_object_object_foreach(object, key, value)
		text_printf(out, " %s%s=%s", prefix, key, json_object_get_string(value));
}

static void put_flow(struct text *out, const struct json_object *port, const char *key)
{
	AUTO(text_free) struct text rate = { 0 };
	uint64_t bits = json_object_get_uint64(member(port, key));

	text_printf(&rate, bits ? "%gGb/s" : "-", (double)bits / 1e9);
	text_printf(out, "  %-9s", text_string(&rate));
}

static void put_port_line(struct text *out, int width, const struct json_object *device,
			  const struct json_object *port)
{
	AUTO(text_free) struct text name = { 0 };
	size_t before;

	text_printf(&name, "%s/%s", string_of(device, "name"), string_of(port, "port"));
	text_printf(out, "%-*s  %-12s  %-9s  %-21s", width, text_string(&name),
		    string_of(port, "protocol"),
		    member(port, "state") ? string_of(port, "state") : "unplugged",
		    string_of(port, "rate"));
	put_flow(out, port, "tx_bits_per_second");
	put_flow(out, port, "rx_bits_per_second");
	text_put(out, " ");
	before = out->len;
	put_pairs(out, "fail:", member(port, "fail"));
	put_pairs(out, "delay:", member(port, "delay"));
	text_put(out, out->len == before ? " -\n" : "\n");
}

static void put_device_line(struct text *out, int width, const struct json_object *device)
{
	struct json_object *files = member(device, "files");
	size_t texts = 0;

	text_printf(out, "%-*s  %-5s  %-7s  %-13s ", width, string_of(device, "name"),
		    string_of(device, "index"), string_of(device, "driver"),
		    string_of(device, "model"));
	put_pairs(out, "", member(device, "usage"));
	put_pairs(out, "fail:", member(device, "fail"));
	put_pairs(out, "delay:", member(device, "delay"));
	each_item(rule, files) {
		if (json_object_array_length(files) > 8 && same(string_of(rule, "action"), "text"))
			texts++;
		else
			text_printf(out, " file:%s=%s", string_of(rule, "path"),
				    string_of(rule, member(rule, "error") ? "error" : "action"));
	}
	if (texts)
		text_printf(out, " text_files=%zu", texts);
	while (out->len && out->data[out->len - 1] == ' ')
		text_truncate(out, out->len - 1);
	text_put(out, "\n");
}

static void put_status(struct text *out, const struct json_object *root)
{
	struct json_object *devices = member(root, "devices");
	int width = 6;

	each_item(device, devices)
		width = MAX(width, (int)strlen(string_of(device, "name")) + 3);
	text_printf(out, "%-*s  %-12s  %-9s  %-21s  %-9s  %-9s  FAULTS\n", width, "PORT",
		    "PROTOCOL", "STATE", "RATE", "TX", "RX");
	each_item(device, devices)
		each_item(port, member(device, "ports"))
			put_port_line(out, width, device, port);
	text_printf(out, "\n%-*s  %-5s  %-7s  %-13s  LIVE OBJECTS AND FAULTS\n", width, "DEVICE",
		    "INDEX", "DRIVER", "MODEL");
	each_item(device, devices)
		put_device_line(out, width, device);
	text_printf(out, "\n%s clock at %.3fs\n", string_of(root, "clock"),
		    (double)json_object_get_uint64(member(root, "time_ns")) / NS_PER_S);
}

static int put_json(struct action *action, struct json_object *root)
{
	const char *text = json_object_to_json_string_ext(
		root, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);

	return root && text ? text_printf(action->out, "%s\n", text) : error_no_memory(action->err);
}

int verb_status(struct action *action)
{
	AUTO(json_free) struct json_object *root = json_object_new_object();
	struct json_object *devices;

	if (action->count && !same(action->args[0], "--json"))
		return error_set(action->err, -EUSAGE, "usage: status %s", action->verb->usage);
	add_text(root, "clock", action->host->clock.manual ? "manual" : "real");
	add_number(root, "time_ns", host_now(action->host));
	devices = add(root, "devices", json_object_new_array());
	vec_each(adapter, &action->host->adapters)
		add_adapter(devices, *adapter);
	if (action->count)
		return put_json(action, root);
	put_status(action->out, root);
	return 0;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct access *)a)->what, ((const struct access *)b)->what);
}

static int add_accesses(struct json_object *list, const struct adapter *adapter)
{
	size_t count = adapter->accesses.len;
	AUTO(free) struct access *sorted = calloc(count + 1, sizeof(*sorted));

	if (!sorted)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		sorted[i] = adapter->accesses.items[i];
	qsort(sorted, count, sizeof(*sorted), by_name);
	for (size_t i = 0; i < count; i++) {
		struct json_object *object = add(list, NULL, json_object_new_object());

		add_text(object, "device", adapter->name);
		add_text(object, "what", sorted[i].what);
		add_number(object, "count", sorted[i].count);
	}
	return 0;
}

int verb_accesses(struct action *action)
{
	AUTO(json_free) struct json_object *list = json_object_new_array();
	bool reset = action->count && same(action->args[0], "--reset");

	if (action->count && !reset && !same(action->args[0], "--json"))
		return error_set(action->err, -EUSAGE, "usage: accesses %s", action->verb->usage);
	vec_each(adapter, &action->host->adapters) {
		if (reset)
			vec_free(&(*adapter)->accesses);
		if (add_accesses(list, *adapter) < 0)
			return error_no_memory(action->err);
	}
	if (action->count && !reset)
		return put_json(action, list);
	each_item(item, list)
		text_printf(action->out, "%s %s %s\n", string_of(item, "device"),
			    string_of(item, "what"), string_of(item, "count"));
	return 0;
}
