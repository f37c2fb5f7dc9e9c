/* The kernel's codes and their names, as sysfs prints them and as people type them. */
#ifndef CORE_VALUES_H
#define CORE_VALUES_H

#include "core/config.h"
#include "util/text.h"

#define LINK_LOCAL UINT64_C(0xfe80000000000000) /* a GID's default prefix */

extern const struct named node_type_names[], state_names[], phys_state_names[];
extern const struct named protocol_names[], pma_kind_names[], feature_names[], module_names[];
extern const struct named gid_type_names[];

/* The keys that port_attr_parse() takes, ending with NULL. */
extern const char *const port_attr_keys[];

/* Sets one attribute from text. -ENOENT, with @err untouched, if @key is none of them. */
int port_attr_parse(struct rdmasim_port_attr *attr, const char *key, const char *text,
		    struct rdmasim_error *err);

/* A name from @table, a number, or sysfs's own "4: ACTIVE". */
int parse_code(const char *text, const struct named *table, uint32_t *code,
	       struct rdmasim_error *err);

unsigned int width_lanes(uint32_t width); /* 0 if the code is invalid */
const char *speed_name(uint32_t speed);
uint64_t link_bits_per_second(const struct rdmasim_port_attr *attr); /* 0 if unknown */

/* "200 Gb/sec (4X HDR)", or -EINVAL. */
int put_link_rate(struct text *out, const struct rdmasim_port_attr *attr);
int put_guid(struct text *out, uint64_t guid);
int put_gid(struct text *out, const uint8_t gid[16]);

/* The width and speed that the core gives an Ethernet interface of @mbps; 0 is unknown. */
void ethernet_link(uint64_t mbps, struct rdmasim_port_attr *attr);

static inline bool gid_is_empty(const struct rdmasim_gid *gid)
{
	return memcmp(gid->raw, (const uint8_t[16]){ 0 }, 16) == 0;
}

/* Big-endian fields of up to 64 bits, at any bit offset. Writing sticks at the largest value. */
uint64_t field_get(const uint8_t *data, unsigned int bit, unsigned int width);
void field_put(uint8_t *data, unsigned int bit, unsigned int width, uint64_t value);

#endif
