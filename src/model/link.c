/* Links: the arithmetic of their rates, the text of a rate, and what a port can report. */
#include "model/link.h"

#include <stdio.h>

#include "model/codes.h"

#define BITS_PER_GIGABIT UINT64_C(1000000000)

/* clang-format off */
const struct named link_width_names[] = {
	{ "1X", WIDTH_1X }, { "2X", WIDTH_2X }, { "4X", WIDTH_4X }, { "8X", WIDTH_8X },
	{ "12X", WIDTH_12X }, { "invalid", 0 },
	{ "1", WIDTH_1X }, { "2", WIDTH_2X }, { "4", WIDTH_4X }, { "8", WIDTH_8X },
	{ "12", WIDTH_12X }, { "0", 0 },
	{ "x1", WIDTH_1X }, { "x2", WIDTH_2X }, { "x4", WIDTH_4X }, { "x8", WIDTH_8X },
	{ "x12", WIDTH_12X },
	{ 0 },
};
/* clang-format on */

const struct named link_speed_names[] = {
	{ "SDR", SPEED_SDR }, { "DDR", SPEED_DDR }, { "QDR", SPEED_QDR }, { "FDR10", SPEED_FDR10 },
	{ "FDR", SPEED_FDR }, { "EDR", SPEED_EDR }, { "HDR", SPEED_HDR }, { "NDR", SPEED_NDR },
	{ "XDR", SPEED_XDR }, { "invalid", 0 },	    { "0", 0 },		  { 0 },
};

struct link_mode {
	uint32_t gbps, width, speed;
};

unsigned int link_width_lanes(uint32_t width)
{
	switch (width) {
	case WIDTH_1X:
		return 1;
	case WIDTH_2X:
		return 2;
	case WIDTH_4X:
		return 4;
	case WIDTH_8X:
		return 8;
	case WIDTH_12X:
		return 12;
	default:
		return 0;
	}
}

const char *link_speed_name(uint32_t speed)
{
	return speed ? name_of(link_speed_names, speed, "SDR") : "SDR";
}

/* The rate of one lane, in tenths of a gigabit per second. */
static unsigned int lane_rate(uint32_t speed)
{
	static const struct {
		uint32_t speed, tenths;
	} rates[] = {
		{ SPEED_DDR, 50 },  { SPEED_QDR, 100 }, { SPEED_FDR10, 100 }, { SPEED_FDR, 140 },
		{ SPEED_EDR, 250 }, { SPEED_HDR, 500 }, { SPEED_NDR, 1000 },  { SPEED_XDR, 2000 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rates); i++)
		if (rates[i].speed == speed)
			return rates[i].tenths;
	return 25; /* SDR, and every invalid code */
}

uint64_t link_bits_per_second(const struct rdmasim_port_attr *attr)
{
	return BITS_PER_GIGABIT / 10 * link_width_lanes(attr->width) * lane_rate(attr->speed);
}

int link_put_rate(struct text *out, const struct rdmasim_port_attr *attr)
{
	unsigned int lanes = link_width_lanes(attr->width);
	unsigned int tenths = lanes * lane_rate(attr->speed);

	if (!lanes)
		return -EINVAL;
	return text_printf(out, "%u%s Gb/sec (%uX %s)", tenths / 10, tenths % 10 ? ".5" : "", lanes,
			   link_speed_name(attr->speed));
}

void link_set_ethernet_speed(uint64_t mbps, struct rdmasim_port_attr *attr)
{
	/* Each row covers the speeds up to its own. The last row covers all that are faster. */
	static const struct link_mode modes[] = {
		{ 1, WIDTH_1X, SPEED_SDR },    { 10, WIDTH_1X, SPEED_FDR10 },
		{ 20, WIDTH_4X, SPEED_DDR },   { 25, WIDTH_1X, SPEED_EDR },
		{ 40, WIDTH_4X, SPEED_FDR10 }, { 50, WIDTH_2X, SPEED_EDR },
		{ 100, WIDTH_4X, SPEED_EDR },  { 200, WIDTH_4X, SPEED_HDR },
		{ 400, WIDTH_4X, SPEED_NDR },
	};
	size_t row = 0;

	while (row < ARRAY_SIZE(modes) - 1 && mbps > modes[row].gbps * UINT64_C(1000))
		row++;
	attr->width = modes[row].width;
	attr->speed = modes[row].speed;
}

/* A bare rate stands for the width and speed that are most common at that rate. */
static int parse_bare_rate(struct rdmasim_port_attr *attr, const char *text,
			   struct rdmasim_error *err)
{
	static const struct link_mode usual[] = {
		{ 1, WIDTH_1X, SPEED_SDR },   { 5, WIDTH_1X, SPEED_DDR },
		{ 10, WIDTH_1X, SPEED_QDR },  { 20, WIDTH_4X, SPEED_DDR },
		{ 25, WIDTH_1X, SPEED_EDR },  { 40, WIDTH_4X, SPEED_QDR },
		{ 50, WIDTH_2X, SPEED_EDR },  { 56, WIDTH_4X, SPEED_FDR },
		{ 100, WIDTH_4X, SPEED_EDR }, { 200, WIDTH_4X, SPEED_HDR },
		{ 400, WIDTH_4X, SPEED_NDR }, { 800, WIDTH_4X, SPEED_XDR },
	};
	struct rate rate;

	if (!text[strspn(text, "0123456789.%")])
		return error_set(err, -EINVAL, "'%.60s' is not a link's rate such as 100Gb/s",
				 text);
	if (parse_rate(text, &rate, err) < 0)
		return -EINVAL;
	for (size_t i = 0; i < ARRAY_SIZE(usual); i++) {
		if (!rate.of_link && rate.amount == usual[i].gbps * BITS_PER_GIGABIT) {
			attr->width = usual[i].width;
			attr->speed = usual[i].speed;
			return 0;
		}
	}
	return error_set(err, -EINVAL, "no usual link runs at %.60s; give width and speed", text);
}

int link_parse_rate(struct rdmasim_port_attr *attr, const char *text, struct rdmasim_error *err)
{
	struct rdmasim_port_attr parsed = *attr;
	char total[40], width[8], speed[8];
	struct rate rate;

	if (sscanf(text, "%39[^(](%7[^ )] %7[^)])", total, width, speed) != 3)
		return parse_bare_rate(attr, text, err);
	for (size_t len = strlen(total); len > 0 && total[len - 1] == ' '; len--)
		total[len - 1] = '\0';
	if (parse_rate(total, &rate, err) < 0 ||
	    parse_named(width, link_width_names, &parsed.width, err) < 0 ||
	    parse_named(speed, link_speed_names, &parsed.speed, err) < 0)
		return -EINVAL;
	if (link_bits_per_second(&parsed) != rate.amount)
		return error_set(err, -EINVAL, "%s %s does not make %s", width, speed, total);
	*attr = parsed;
	return 0;
}

/*
 * An Ethernet port follows its netdev's carrier, so it is DOWN or ACTIVE. The one exception is an
 * iWARP port, which the kernel calls INIT while its netdev has no IPv4 address. The drivers of
 * the built-in models overrule that. The generic driver without a model stands for any driver, and
 * the kernel lets that report any state.
 */
int link_check_state(const struct device_config *device, uint32_t protocol, uint32_t state,
		     struct rdmasim_error *err)
{
	if (!protocol_is_ethernet(protocol) || state == RDMASIM_PORT_DOWN ||
	    state == RDMASIM_PORT_ACTIVE)
		return 0;
	if (!device->model && same(device->driver->name, "generic"))
		return 0;
	if (protocol == RDMASIM_PROTOCOL_IWARP && state == RDMASIM_PORT_INIT && !device->model)
		return 0;
	return error_set(err, -EINVAL,
			 "a real Ethernet port is never %s, since it has no subnet manager; it is "
			 "DOWN or ACTIVE",
			 name_of(state_names, state, "in that state"));
}

/* @what is "width" or "speed". A @code of 0 is how a file asks for an invalid rate on purpose. */
static int check_supported(const char *what, const struct named *names, uint32_t supported,
			   uint32_t code, struct rdmasim_error *err)
{
	AUTO(text_free) struct text list = { 0 };

	if (!supported || !code || (supported & code))
		return 0;
	for (const struct named *row = names; row->value; row++)
		if (supported & row->value)
			text_printf(&list, "%s%s", list.len ? ", " : "", row->name);
	return error_set(err, -EINVAL, "the real adapter has no %s %s; it supports %s", what,
			 name_of(names, code, "like that"), text_string(&list));
}

int link_check_rate(const struct lanes *supported, const struct rdmasim_port_attr *attr,
		    struct rdmasim_error *err)
{
	if (check_supported("width", link_width_names, supported->width, attr->width, err) < 0)
		return -EINVAL;
	return check_supported("speed", link_speed_names, supported->speed, attr->speed, err);
}
