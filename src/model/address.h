/* GUIDs and GIDs: how they are printed, and how they follow from other addresses. */
#ifndef MODEL_ADDRESS_H
#define MODEL_ADDRESS_H

#include "base/text.h"
#include "model/config.h"

#define GID_LINK_LOCAL UINT64_C(0xfe80000000000000) /* the default prefix of a GID */
#define LOCAL_OUI 0x020000 /* the bit that marks an address as locally administered */
#define MAC_SIZE 6

/* Each appends the address as sysfs prints it. */
int guid_put(struct text *out, uint64_t guid);
int gid_put(struct text *out, const uint8_t gid[16]);
int hardware_address_put(struct text *out, const uint8_t *bytes, size_t len);

/* The modified EUI-64 form of a MAC address. */
uint64_t guid_from_mac(const uint8_t *mac);

/* How many default GIDs the port would get in a table with room for them: 0, 1 or 2. */
uint32_t port_config_default_gid_count(const struct port_config *port);

/*
 * Puts the default GIDs at the start of the port's table, unless slot 0 is already given. They are
 * made from the netdev's MAC address where the protocol uses one, and otherwise from @guid.
 */
int port_config_derive_gids(struct arena *arena, struct port_config *port, uint64_t guid);

static inline bool gid_is_empty(const struct rdmasim_gid *gid)
{
	static const uint8_t zeros[sizeof(gid->raw)];

	return memcmp(gid->raw, zeros, sizeof(zeros)) == 0;
}

#endif
