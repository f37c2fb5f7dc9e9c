/* The rate of a link: a width, which is a number of lanes, times the speed of a lane. */
#ifndef MODEL_LINK_H
#define MODEL_LINK_H

#include "base/names.h"
#include "base/text.h"
#include "model/config.h"

#define BITS_PER_MEGABIT 1000000
#define PHYS_STATE_TRAINING 4 /* PortConfigurationTraining */

/* The kernel's codes for widths and speeds. */
enum { WIDTH_1X = 1, WIDTH_4X = 2, WIDTH_8X = 4, WIDTH_12X = 8, WIDTH_2X = 16 };
enum {
	SPEED_SDR = 1,
	SPEED_DDR = 2,
	SPEED_QDR = 4,
	SPEED_FDR10 = 8,
	SPEED_FDR = 16,
	SPEED_EDR = 32,
	SPEED_HDR = 64,
	SPEED_NDR = 128,
	SPEED_XDR = 256,
};

extern const struct named link_width_names[], link_speed_names[];

/* Returns 0 if @width is not a valid code. */
unsigned int link_width_lanes(uint32_t width);

/* An invalid code counts as SDR, as in the kernel. */
const char *link_speed_name(uint32_t speed);

/* Returns 0 if the width is not valid. */
uint64_t link_bits_per_second(const struct rdmasim_port_attr *attr);

/* Appends the rate as sysfs prints it, "200 Gb/sec (4X HDR)". -EINVAL if the width is not valid. */
int link_put_rate(struct text *out, const struct rdmasim_port_attr *attr);

/* Sets the width and speed from that form, or from a bare rate such as "200Gb/s". */
int link_parse_rate(struct rdmasim_port_attr *attr, const char *text, struct rdmasim_error *err);

/* Sets the width and speed that the kernel reports for Ethernet at @mbps, where 0 is unknown. */
void link_set_ethernet_speed(uint64_t mbps, struct rdmasim_port_attr *attr);

/*
 * Each returns 0, or -EINVAL with the cause in @err. The first asks whether a port of @device that
 * has @protocol can be in @state, and the second whether the width and speed of @attr are among the
 * @supported.
 */
int link_check_state(const struct device_config *device, uint32_t protocol, uint32_t state,
		     struct rdmasim_error *err);
int link_check_rate(const struct lanes *supported, const struct rdmasim_port_attr *attr,
		    struct rdmasim_error *err);

/* Whether there is a link at all, even one that no subnet manager has activated. */
static inline bool link_is_up(const struct rdmasim_port_attr *attr)
{
	return attr->state > RDMASIM_PORT_DOWN;
}

/* Whether the link carries traffic. */
static inline bool link_is_active(const struct rdmasim_port_attr *attr)
{
	return attr->state == RDMASIM_PORT_ACTIVE;
}

/* Whether a subnet manager has given the port its LID. */
static inline bool link_is_configured(const struct rdmasim_port_attr *attr)
{
	return attr->state > RDMASIM_PORT_INIT;
}

/* The physical state that usually goes with the logical @state. */
static inline uint32_t link_usual_phys_state(uint32_t protocol, uint32_t state)
{
	if (state == RDMASIM_PORT_INIT && protocol == RDMASIM_PROTOCOL_IWARP)
		return PHYS_STATE_TRAINING;
	if (state != RDMASIM_PORT_DOWN)
		return RDMASIM_PHYS_LINK_UP;
	if (protocol_is_infiniband(protocol))
		return RDMASIM_PHYS_POLLING;
	return RDMASIM_PHYS_DISABLED;
}

/* The same for the port that @config describes, which may have another way of being down. */
static inline uint32_t link_phys_state_of(const struct port_config *config, uint32_t state)
{
	if (state == RDMASIM_PORT_DOWN && config->down_phys_state)
		return config->down_phys_state;
	return link_usual_phys_state(config->fixed.protocol, state);
}

#endif
