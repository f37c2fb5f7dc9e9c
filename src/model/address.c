/* GUIDs and GIDs. */
#include "model/address.h"

#include "base/bits.h"

int guid_put(struct text *out, uint64_t guid)
{
	return text_printf(out, "%04x:%04x:%04x:%04x", (uint16_t)(guid >> 48),
			   (uint16_t)(guid >> 32), (uint16_t)(guid >> 16), (uint16_t)guid);
}

int gid_put(struct text *out, const uint8_t gid[16])
{
	guid_put(out, bits_get(gid, 0, 64));
	text_put(out, ":");
	return guid_put(out, bits_get(gid, 64, 64));
}

int hardware_address_put(struct text *out, const uint8_t *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++)
		text_printf(out, "%s%02x", i > 0 ? ":" : "", bytes[i]);
	return text_status(out);
}

uint64_t guid_from_mac(const uint8_t *mac)
{
	uint64_t vendor = bits_get(mac, 0, 24) ^ LOCAL_OUI;
	uint64_t serial = bits_get(mac, 24, 24);

	return vendor << 40 | UINT64_C(0xfffe) << 24 | serial;
}

static void make_default_gid(const struct port_config *port, uint64_t guid, uint8_t *gid)
{
	uint32_t protocol = port->fixed.protocol;
	bool has_mac = port->netdev.address_len == MAC_SIZE;
	uint64_t prefix = port->attr.subnet_prefix ?: GID_LINK_LOCAL;

	if (has_mac && protocol == RDMASIM_PROTOCOL_IWARP) {
		memcpy(gid, port->netdev.address, MAC_SIZE);
		return;
	}
	if (has_mac && protocol_is_roce(protocol))
		guid = guid_from_mac(port->netdev.address);
	bits_put(gid, 0, 64, prefix);
	bits_put(gid, 64, 64, guid);
}

/* A port that speaks both versions of RoCE has a default GID for each, if slot 1 is free too. */
uint32_t port_config_default_gid_count(const struct port_config *port)
{
	uint32_t first_given = port->gid_count ? port->gids[0].index : UINT32_MAX;

	if (port->fixed.protocol == RDMASIM_PROTOCOL_RAW_ETHERNET || first_given == 0)
		return 0;
	if (port->fixed.protocol == RDMASIM_PROTOCOL_ROCE && first_given > 1)
		return 2;
	return 1;
}

int port_config_derive_gids(struct arena *arena, struct port_config *port, uint64_t guid)
{
	uint32_t count = MIN(port_config_default_gid_count(port), port->fixed.gid_table_size);
	struct gid_slot *gids;

	if (!count)
		return 0;
	gids = arena_array(arena, struct gid_slot, count + port->gid_count);
	if (!gids)
		return -ENOMEM;
	for (uint32_t i = 0; i < count; i++) {
		gids[i].index = i;
		gids[i].gid.roce_v2 = i == 1 || port->fixed.protocol == RDMASIM_PROTOCOL_ROCE_V2;
		make_default_gid(port, guid, gids[i].gid.raw);
	}
	for (uint32_t i = 0; i < port->gid_count; i++)
		gids[count + i] = port->gids[i];
	port->gids = gids;
	port->gid_count += count;
	return 0;
}
