/* Comparing the facts with the files of a replay. */
#include <stdio.h>

#include "capture/text/decide.h"
#include "core/device.h"
#include "core/host.h"
#include "model/address.h"
#include "model/link.h"
#include "model/pma.h"
#include "session/host.h"

/* A device of the replay, or one of its ports. */
struct shown {
	struct facts *facts;
	struct rdmasim_host *replay;
	const struct told_device *device;
	const struct told_port *port; /* or NULL */
};

/* Gives the file's first line, which is empty if the file is absent or cannot be read. */
static const char *read_line(const struct shown *shown, const char *file, struct text *line)
{
	struct tree *tree = host_files(shown->replay);
	char path[PATH_MAX], port[sizeof("/ports/4294967295")] = "";
	struct tree_node node;

	if (shown->port)
		snprintf(port, sizeof(port), "/ports/%u", shown->port->number);
	snprintf(path, sizeof(path), "/sys/class/infiniband/%s%s/%s", shown->device->public_name,
		 port, file);
	if (tree_resolve(tree, OWN_CALL(CALL_PEEK), path, &node) < 0 ||
	    tree->ops->content(tree, OWN_CALL(CALL_PEEK), node.id, line) < 0)
		text_truncate(line, 0);
	if (line->failed)
		snapshot_no_memory(shown->facts->snapshot);
	text_truncate(line, strcspn(text_string(line), "\n"));
	return text_string(line);
}

/* Whether @rate, which the replay shows, agrees with all that is known about the port's rate. */
static bool rate_agrees(const struct told_port *port, const char *rate)
{
	const struct subject *is = &port->is;
	struct rdmasim_port_attr link = { 0 };
	uint64_t gbps = strtoull(rate, NULL, 10);

	if (link_parse_rate(&link, rate, NULL) < 0)
		return !is->facts[FACT_GBPS] && !port->link.width;
	if (fact_number(is, FACT_GBPS, gbps) != gbps)
		return false;
	if (is->facts[FACT_WIDTH])
		return link.width == port->link.width && link.speed == port->link.speed;
	return (link.speed == SPEED_FDR10) == (port->link.speed == SPEED_FDR10);
}

static bool tells_rate(const struct told_port *port)
{
	const struct fact *width = port->is.facts[FACT_WIDTH];

	/* A width alone is no rate, unless it is the invalid width. */
	if (port->is.facts[FACT_GBPS] || (width && !width->number))
		return true;
	return width && port->is.facts[FACT_SPEED] && port->link.width;
}

/* The generic driver has no rate by itself, and ibstat fails on a port without a rate. */
static void make_up_rate(struct facts *facts, struct told_port *port)
{
	port->link = (struct rdmasim_port_attr){ .width = WIDTH_4X, .speed = SPEED_EDR };
	port->writes_rate = true;
	notes_about(facts, port->is.name, "the text gives no rate, so 100 Gb/s is made up");
}

/* The text may give a width without a speed, or the reverse. @rate is the model's. */
static void complete_rate(struct facts *facts, struct told_port *port, const char *rate)
{
	struct rdmasim_port_attr link = { .width = WIDTH_4X, .speed = SPEED_EDR };

	link_parse_rate(&link, rate, NULL);
	link.width = fact_number(&port->is, FACT_WIDTH, link.width);
	link.speed = fact_number(&port->is, FACT_SPEED, link.speed);
	if (!link_width_lanes(link.width) || !link.speed ||
	    !name_of(link_speed_names, link.speed, NULL)) {
		notes_about(facts, port->is.name,
			    "the width and the speed are left out, as they make no valid rate");
		return;
	}
	port->link = link;
	port->writes_rate = true;
	notes_about(facts, port->is.name,
		    "the text gives only the width or the speed, so the other is assumed");
}

static void check_rate(const struct shown *shown, struct told_port *port)
{
	AUTO(text_free) struct text line = { 0 };
	const char *rate = read_line(shown, "rate", &line);

	if (!tells_rate(port)) {
		if (port->is.facts[FACT_WIDTH] || port->is.facts[FACT_SPEED])
			complete_rate(shown->facts, port, rate);
		if (!*rate && !port->writes_rate)
			make_up_rate(shown->facts, port);
		return;
	}
	/* A port without a link that shows the model's rate for that will come up as the model. */
	if (rate_agrees(port, rate)) {
		link_parse_rate(&port->link, rate, NULL);
		port->writes_rate = fact_number(&port->is, FACT_STATE, 0) != RDMASIM_PORT_DOWN;
		return;
	}
	port->writes_rate = true;
	if (!port->is.facts[FACT_WIDTH])
		notes_about(shown->facts, port->is.name,
			    "the text gives only the rate, so its width and speed are assumed");
}

static bool shows_fact(const struct shown *shown, enum fact_id id, const struct fact *fact)
{
	AUTO(text_free) struct text wanted = { 0 };
	AUTO(text_free) struct text line = { 0 };

	fact_put(&wanted, id, fact);
	return same(read_line(shown, fact_kinds[id].file, &line), text_string(&wanted));
}

static void check_port_defaults(const struct shown *shown, struct told_port *port)
{
	AUTO(text_free) struct text state = { 0 };

	if (!port->is.facts[FACT_STATE])
		notes_about(shown->facts, port->is.name,
			    "the text gives no state, so \"%s\" is assumed",
			    read_line(shown, "state", &state));
	check_rate(shown, port);
	for (enum fact_id id = FACT_NONE; id < FACT_COUNT; id++) {
		struct fact *fact = port->is.facts[id];

		if (fact && fact->left_to_model)
			fact->left_to_model = shows_fact(shown, id, fact);
	}
}

void check_defaults(struct facts *facts, struct rdmasim_host *replay)
{
	vec_each(device, &facts->devices) {
		if ((*device)->parent)
			continue;
		each_told_port(port, *device)
			check_port_defaults(&(struct shown){ facts, replay, *device, port }, port);
	}
}

/* A rate that is known only in parts becomes the text of its file, so that it can be pinned. */
static void spell_out_rate(const struct shown *shown, struct told_port *port)
{
	AUTO(text_free) struct text line = { 0 };
	const struct fact *part = port->is.facts[FACT_GBPS] ?: port->is.facts[FACT_WIDTH];

	if (!part || !tells_rate(port) || port->is.facts[FACT_RATE] ||
	    rate_agrees(port, read_line(shown, "rate", &line)))
		return;
	text_truncate(&line, 0);
	if (link_put_rate(&line, &port->link) == -EINVAL && port->is.facts[FACT_GBPS])
		text_printf(&line, "%" PRIu64 " Gb/sec", fact_number(&port->is, FACT_GBPS, 0));
	facts_tell_text(shown->facts, &port->is, FACT_RATE, text_string(&line), part->place);
}

static void check_files(const struct shown *shown, struct subject *subject)
{
	for (enum fact_id id = FACT_NONE; id < FACT_COUNT; id++) {
		const char *file = fact_kinds[id].file;

		if (!subject->facts[id] || !file || shows_fact(shown, id, subject->facts[id]))
			continue;
		subject->facts[id]->pinned = true;
		notes_about(shown->facts, subject->name,
			    "the driver would show another %s, so that file is fixed under `files`",
			    file);
	}
}

static void check_gids(const struct shown *shown, const struct told_port *port)
{
	vec_each(gid, &port->gids) {
		AUTO(text_free) struct text wanted = { 0 };
		AUTO(text_free) struct text line = { 0 };
		char file[NAME_MAX];

		snprintf(file, sizeof(file), "gids/%u", (*gid)->slot);
		gid_put(&wanted, (*gid)->raw);
		if (same(read_line(shown, file, &line), text_string(&wanted)))
			continue;
		notes_about(shown->facts, port->is.name,
			    "the driver shows other GIDs than the text");
		return;
	}
}

static void check_counters(const struct shown *shown, const struct told_port *port)
{
	for (size_t i = 0; i < RDMASIM_PMA_COUNTERS; i++) {
		AUTO(text_free) struct text line = { 0 };
		char file[NAME_MAX];

		if (!port->counters[i])
			continue;
		snprintf(file, sizeof(file), "counters/%s", pma_fields[i].name);
		if (strtoull(read_line(shown, file, &line), NULL, 10) != port->counters[i])
			notes_about(shown->facts, port->is.name,
				    "the driver shows another %s than perfquery did", file);
		else if (pma_fields[i].extended_bit && port->counters[i] == UINT32_MAX)
			notes_about(shown->facts, port->is.name,
				    "perfquery's traffic counters had stopped at 32 bits, so the "
				    "true values are higher");
		else
			continue;
		return;
	}
}

static void check_index(const struct shown *shown)
{
	const struct told_device *device = shown->device;
	const struct rdmasim_device *dev = host_device_by_name(shown->replay, device->public_name);

	if (dev && fact_number(&device->is, FACT_INDEX, dev->index) != dev->index)
		notes_about(shown->facts, device->is.name, "the replay gives it another index");
}

void check_facts(struct facts *facts, struct rdmasim_host *replay)
{
	vec_each(device, &facts->devices) {
		struct shown shown = { .facts = facts, .replay = replay, .device = *device };

		check_files(&shown, &(*device)->is);
		check_index(&shown);
		each_told_port(port, *device) {
			shown.port = port;
			spell_out_rate(&shown, port);
			check_files(&shown, &port->is);
			check_gids(&shown, port);
			check_counters(&shown, port);
		}
	}
}
