/* The action `status`, and its JSON. */
#include "control/missed.h"
#include "control/report.h"
#include "core/operations.h"
#include "model/codes.h"
#include "model/faults.h"
#include "model/link.h"
#include "model/pci.h"
#include "model/traffic.h"

#define USAGE_LINES 16

static void add_delay(struct json_object *delays, const char *key, uint64_t delay)
{
	AUTO(text_free) struct text text = { 0 };

	if (delay == NEVER)
		text_put(&text, "forever");
	else
		text_printf(&text, "%gs", (double)delay / NS_PER_S);
	report_add_text(delays, key, text_string(&text));
}

static void add_faults(struct json_object *parent, const struct adapter *adapter, uint32_t port)
{
	struct json_object *failures = report_add(parent, "fail", json_object_new_object());
	struct json_object *delays = report_add(parent, "delay", json_object_new_object());

	for (enum operation operation = 0; operation < OPERATIONS; operation++) {
		struct fault fault = faults_get(adapter, port, operation);
		const char *name = operation_table[operation].name;

		if (fault.error == FAULT_SHORT)
			report_add_text(failures, name, "short");
		else if (fault.error)
			report_add_text(failures, name, errno_name(fault.error));
		if (fault.delay)
			add_delay(delays, name, fault.delay);
	}
}

static void add_link(struct json_object *object, struct hw_port *port)
{
	struct rdmasim_port_attr link = hw_port_link(port);
	uint32_t protocol = port->bound ? port->bound->fixed.protocol : port->fixed.protocol;
	AUTO(text_free) struct text rate = { 0 };
	bool has_rate = link_put_rate(&rate, &link) == 0;

	report_add_text(object, "protocol", name_of(protocol_names, protocol, "unknown"));
	report_add_text(object, "state", name_of(state_names, link.state, "UNKNOWN"));
	report_add_text(object, "phys_state",
			name_of(phys_state_names, link.phys_state, "<unknown>"));
	report_add_text(object, "rate", has_rate ? rate.data : NULL);
	report_add_text(object, "netdev", port->netdev ? port->netdev->config->name : NULL);
	report_add_number(object, "tx_bits_per_second", traffic_bits_per_second(port, TX));
	report_add_number(object, "rx_bits_per_second", traffic_bits_per_second(port, RX));
}

static void add_ports(struct json_object *ports, struct adapter *adapter)
{
	each_port(port, adapter) {
		struct json_object *object = report_add(ports, NULL, json_object_new_object());

		report_add_number(object, "port", port->number);
		if (adapter->bound)
			add_link(object, port);
		add_faults(object, adapter, port->number);
	}
}

static void add_file_rules(struct json_object *files, const struct adapter *adapter)
{
	each_file_rule(held, adapter) {
		const struct file_rule *rule = &held->rule;
		struct json_object *object;

		if (held->trigger && trigger_is_spent(held->trigger))
			continue;
		object = report_add(files, NULL, json_object_new_object());
		report_add_text(object, "path", rule->pattern);
		report_add_text(object, "action", file_effect_name(rule->effect));
		if (rule->effect == FILE_ERROR)
			report_add_text(object, "error", errno_name(rule->error));
		if (rule->effect == FILE_DELAY)
			add_delay(object, "delay", rule->delay);
	}
}

static void add_usage(struct json_object *object, struct rdmasim_device *dev)
{
	struct rdmasim_usage usage[USAGE_LINES];
	size_t lines = dev ? driver_get_usage(dev, usage, USAGE_LINES) : 0;

	for (size_t i = 0; i < lines; i++)
		report_add_number(object, usage[i].name, usage[i].count);
}

static void add_adapter(struct json_object *devices, struct adapter *adapter)
{
	struct json_object *object = report_add(devices, NULL, json_object_new_object());
	struct rdmasim_device *dev = adapter->dev;

	report_add_text(object, "name", adapter->name);
	report_add_text(object, "driver", adapter->config->driver->name);
	report_add_text(object, "model", adapter->config->model);
	report_add(object, "plugged", json_object_new_boolean(adapter->plugged));
	report_add(object, "bound", json_object_new_boolean(adapter->bound));
	report_add(object, "registered", json_object_new_boolean(dev != NULL));
	report_add_text(object, "pci_address",
			adapter->function ? adapter->function->config->address : NULL);
	report_add(object, "index", dev ? json_object_new_uint64(dev->index) : NULL);
	add_faults(object, adapter, 0);
	add_file_rules(report_add(object, "files", json_object_new_array()), adapter);
	add_usage(report_add(object, "usage", json_object_new_object()), dev);
	add_ports(report_add(object, "ports", json_object_new_array()), adapter);
}

int action_status(struct action *action)
{
	AUTO(report_free) struct json_object *root = json_object_new_object();
	const struct world *world = &action->control->host->world;
	const char *transports = action->control->transports;
	bool as_json = action->arg_count > 0;
	struct json_object *devices;

	if (as_json && !same(action->args[0], "--json"))
		return action_usage_error(action);
	report_add_text(root, "clock", world->clock.manual ? "manual" : "real");
	report_add_number(root, "time_ns", clock_now(&world->clock));
	report_add_text(root, "transport", transports[0] ? transports : NULL);
	devices = report_add(root, "devices", json_object_new_array());
	vec_each(adapter, &world->adapters)
		add_adapter(devices, *adapter);
	if (missed_report_hits(action->control,
			       report_add(root, "faults", json_object_new_array())) < 0)
		return error_no_memory(action->err);
	if (as_json)
		return report_print_json(action, root);
	report_put_status_tables(action->out, root);
	return 0;
}
