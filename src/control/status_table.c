/* The tables that `status` prints for people, made from its JSON. */
#include "control/report.h"

#define PORT_SUFFIX_WIDTH 3 /* a slash and two digits */
#define LISTED_RULES_MAX 8 /* a device with more rules has its text rules counted, not listed */

/* Appends " PREFIXkey=value" for each member of @object. */
static void put_pairs(struct text *out, const char *prefix, const struct json_object *object)
{
	if (!object)
		return;
	json_object_object_foreach(object, key, value)
		text_printf(out, " %s%s=%s", prefix, key, json_object_get_string(value));
}

static void put_faults(struct text *out, const struct json_object *owner)
{
	put_pairs(out, "fail:", report_member(owner, "fail"));
	put_pairs(out, "delay:", report_member(owner, "delay"));
}

static void put_traffic(struct text *out, const struct json_object *port, const char *key)
{
	uint64_t bits_per_second = json_object_get_uint64(report_member(port, key));
	AUTO(text_free) struct text rate = { 0 };

	if (bits_per_second)
		text_printf(&rate, "%gGb/s", (double)bits_per_second / 1e9);
	else
		text_put(&rate, "-");
	text_printf(out, "  %-9s", text_string(&rate));
}

static bool is_true(const struct json_object *object, const char *key)
{
	return json_object_get_boolean(report_member(object, key));
}

static const char *state_of(const struct json_object *device, const struct json_object *port)
{
	if (is_true(device, "bound"))
		return report_text(port, "state");
	return is_true(device, "plugged") ? "unbound" : "unplugged";
}

static void put_port_line(struct text *out, int name_width, const struct json_object *device,
			  const struct json_object *port)
{
	const char *state = state_of(device, port);
	AUTO(text_free) struct text name = { 0 };
	size_t before_faults;

	text_printf(&name, "%s/%s", report_text(device, "name"), report_text(port, "port"));
	text_printf(out, "%-*s  %-12s  %-9s  %-21s", name_width, text_string(&name),
		    report_text(port, "protocol"), state, report_text(port, "rate"));
	put_traffic(out, port, "tx_bits_per_second");
	put_traffic(out, port, "rx_bits_per_second");
	text_put(out, " ");
	before_faults = out->len;
	put_faults(out, port);
	if (out->len == before_faults)
		text_put(out, " -");
	text_put(out, "\n");
}

static void put_file_rules(struct text *out, const struct json_object *rules)
{
	bool has_many = report_element(rules, LISTED_RULES_MAX) != NULL;
	const struct json_object *rule;
	size_t unlisted = 0;

	for (size_t i = 0; (rule = report_element(rules, i)); i++) {
		const char *effect = report_text(rule, "action");

		if (has_many && same(effect, "text")) {
			unlisted++;
			continue;
		}
		if (report_member(rule, "error"))
			effect = report_text(rule, "error");
		if (report_member(rule, "delay"))
			effect = report_text(rule, "delay");
		text_printf(out, " file:%s=%s", report_text(rule, "path"), effect);
	}
	if (unlisted)
		text_printf(out, " text_files=%zu", unlisted);
}

static void put_device_line(struct text *out, int name_width, const struct json_object *device)
{
	text_printf(out, "%-*s  %-5s  %-7s  %-13s ", name_width, report_text(device, "name"),
		    report_text(device, "index"), report_text(device, "driver"),
		    report_text(device, "model"));
	if (is_true(device, "bound") && !is_true(device, "registered"))
		text_put(out, " no RDMA device");
	put_pairs(out, "", report_member(device, "usage"));
	put_faults(out, device);
	put_file_rules(out, report_member(device, "files"));
	while (out->len && out->data[out->len - 1] == ' ')
		text_truncate(out, out->len - 1);
	text_put(out, "\n");
}

/* A captured host has many rules, so only the first of the host file's are listed. */
static void put_hits(struct text *out, const struct json_object *faults)
{
	const struct json_object *fault;
	size_t of_host_file = 0;

	if (report_element(faults, 0))
		text_printf(out, "\n%8s  ACTION\n", "HITS");
	for (size_t i = 0; (fault = report_element(faults, i)); i++) {
		bool has_place = report_member(fault, "place") != NULL;
		struct rdmasim_error line;

		if (has_place && ++of_host_file > LISTED_RULES_MAX)
			continue;
		/* A message spells out control characters, which a rule's text may hold. */
		error_write(&line, "%.300s", report_text(fault, "action"));
		if (has_place)
			error_prepend(&line, "%s", report_text(fault, "place"));
		text_printf(out, "%8s  %s\n", report_text(fault, "hits"), line.message);
	}
	if (of_host_file > LISTED_RULES_MAX)
		text_printf(out, "%8s  and %zu more rules of the host file, which --json lists\n",
			    "", of_host_file - LISTED_RULES_MAX);
}

void report_put_status_tables(struct text *out, const struct json_object *root)
{
	const struct json_object *devices = report_member(root, "devices");
	const struct json_object *device, *port;
	int name_width = strlen("DEVICE");

	for (size_t i = 0; (device = report_element(devices, i)); i++)
		name_width = MAX(name_width,
				 (int)strlen(report_text(device, "name")) + PORT_SUFFIX_WIDTH);

	text_printf(out, "%-*s  %-12s  %-9s  %-21s  %-9s  %-9s  FAULTS\n", name_width, "PORT",
		    "PROTOCOL", "STATE", "RATE", "TX", "RX");
	for (size_t i = 0; (device = report_element(devices, i)); i++)
		for (size_t j = 0; (port = report_element(report_member(device, "ports"), j)); j++)
			put_port_line(out, name_width, device, port);

	text_printf(out, "\n%-*s  %-5s  %-7s  %-13s  LIVE OBJECTS AND FAULTS\n", name_width,
		    "DEVICE", "INDEX", "DRIVER", "MODEL");
	for (size_t i = 0; (device = report_element(devices, i)); i++)
		put_device_line(out, name_width, device);
	put_hits(out, report_member(root, "faults"));

	text_put(out, "\n");
	if (report_member(root, "transport"))
		text_printf(out, "transport: %s\n", report_text(root, "transport"));
	text_printf(out, "%s clock at %.3fs\n", report_text(root, "clock"),
		    (double)json_object_get_uint64(report_member(root, "time_ns")) / NS_PER_S);
}
