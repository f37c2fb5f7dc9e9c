/*
 * Replacing addresses in binary form. A MAC address or a GUID keeps its vendor's three bytes. Its
 * last three bytes, the unit, get the same number wherever they occur, so a MAC address, the GUID
 * made from it and the link-local GID still belong together.
 */
#include "base/bits.h"
#include "capture/anonymize_parts.h"

/* Sizes in bytes. */
#define VENDOR_SIZE 3
#define GUID_MIDDLE_SIZE 2
#define UNIT_SIZE 3
#define PREFIX_SIZE 8

/* The middle of a GUID that was made from a MAC address. */
#define EUI64_PADDING 0xfffe
#define MELLANOX_PADDING 0x0300

#define UNIQUE_LOCAL_PREFIX UINT64_C(0xfd00000000000000)
#define MULTICAST_START 0xff
#define BENCHMARK_NETWORK 0xc6120000 /* 198.18.0.0 */
#define LOOPBACK_START 127

static uint64_t get_bytes(const uint8_t *bytes, unsigned int size)
{
	return bits_get(bytes, 0, size * CHAR_BIT);
}

static void put_bytes(uint8_t *bytes, unsigned int size, uint64_t value)
{
	bits_put(bytes, 0, size * CHAR_BIT, value);
}

static bool is_filled_with(const uint8_t *bytes, size_t size, uint8_t byte)
{
	for (size_t i = 0; i < size; i++)
		if (bytes[i] != byte)
			return false;
	return true;
}

/* Zeros mean that there is no address, and ones are a broadcast or a mask. */
static void replace_bytes(struct anonymizer *anonymizer, enum identifier_kind kind, uint8_t *bytes,
			  unsigned int size)
{
	if (!is_filled_with(bytes, size, 0) && !is_filled_with(bytes, size, UINT8_MAX))
		put_bytes(bytes, size, anonymize_number(anonymizer, kind, get_bytes(bytes, size)));
}

/* MAC addresses and GUIDs. */

/* An interface id has one bit of its MAC address reversed, so that bit does not count. */
static uint64_t vendor_of(const uint8_t *bytes)
{
	return get_bytes(bytes, VENDOR_SIZE) & ~LOCAL_OUI;
}

static bool knows_vendor(const struct anonymizer *anonymizer, const uint8_t *bytes)
{
	return anonymize_known_number(anonymizer, IDENTIFIER_VENDOR, vendor_of(bytes)) != 0;
}

static bool knows_mac_or_guid(const struct anonymizer *anonymizer, const uint8_t *bytes,
			      size_t size)
{
	uint64_t unit = get_bytes(bytes + size - UNIT_SIZE, UNIT_SIZE);

	/* A small counter starts with zeros, which must not count as a vendor. */
	return vendor_of(bytes) && knows_vendor(anonymizer, bytes) &&
		anonymize_known_number(anonymizer, IDENTIFIER_UNIT, unit);
}

static void reverse(uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size / 2; i++) {
		uint8_t byte = bytes[i];

		bytes[i] = bytes[size - 1 - i];
		bytes[size - 1 - i] = byte;
	}
}

/* mlx5 shows its GUID backwards, as the phys_switch_id of its netdevs. */
static bool knows_reversed(const struct anonymizer *anonymizer, const uint8_t *bytes, size_t size)
{
	uint8_t reversed[GUID_SIZE];

	memcpy(reversed, bytes, size);
	reverse(reversed, size);
	return knows_mac_or_guid(anonymizer, reversed, size);
}

static bool knows_prefix(const struct anonymizer *anonymizer, const uint8_t *bytes)
{
	return anonymize_known_number(anonymizer, IDENTIFIER_SUBNET_PREFIX,
				      get_bytes(bytes, PREFIX_SIZE)) != 0;
}

static bool is_made_from_mac(const uint8_t *guid)
{
	uint64_t middle = get_bytes(guid + VENDOR_SIZE, GUID_MIDDLE_SIZE);

	return middle == EUI64_PADDING || middle == MELLANOX_PADDING;
}

static void replace_mac_or_guid(struct anonymizer *anonymizer, uint8_t *bytes, size_t size)
{
	if (size == GUID_SIZE && is_made_from_mac(bytes))
		anonymize_learn_vendor(anonymizer, bytes, size);
	else if (size == GUID_SIZE)
		replace_bytes(anonymizer, IDENTIFIER_GUID_MIDDLE, bytes + VENDOR_SIZE,
			      GUID_MIDDLE_SIZE);
	if (!knows_vendor(anonymizer, bytes))
		replace_bytes(anonymizer, IDENTIFIER_NOT_VENDOR, bytes, VENDOR_SIZE);
	replace_bytes(anonymizer, IDENTIFIER_UNIT, bytes + size - UNIT_SIZE, UNIT_SIZE);
}

static void replace_in_either_order(struct anonymizer *anonymizer, uint8_t *bytes, size_t size)
{
	bool backwards = !knows_mac_or_guid(anonymizer, bytes, size) &&
		knows_reversed(anonymizer, bytes, size);

	if (backwards)
		reverse(bytes, size);
	replace_mac_or_guid(anonymizer, bytes, size);
	if (backwards)
		reverse(bytes, size);
}

void anonymize_learn_vendor(struct anonymizer *anonymizer, const uint8_t *bytes, size_t size)
{
	if (size == MAC_SIZE || size == GUID_SIZE)
		anonymize_number(anonymizer, IDENTIFIER_VENDOR, vendor_of(bytes));
}

/* IP addresses and GIDs. */

uint64_t anonymize_prefix(struct anonymizer *anonymizer, uint64_t prefix)
{
	if (!prefix || prefix == GID_LINK_LOCAL)
		return prefix;
	return UNIQUE_LOCAL_PREFIX | anonymize_number(anonymizer, IDENTIFIER_SUBNET_PREFIX, prefix);
}

static void replace_prefix(struct anonymizer *anonymizer, uint8_t *prefix)
{
	put_bytes(prefix, PREFIX_SIZE,
		  anonymize_prefix(anonymizer, get_bytes(prefix, PREFIX_SIZE)));
}

static void replace_ipv4(struct anonymizer *anonymizer, uint8_t *address)
{
	uint64_t original = get_bytes(address, IPV4_SIZE);

	/* No machine is known by the unspecified address, a loopback address or a netmask. */
	if (!original || address[0] == LOOPBACK_START || address[0] == UINT8_MAX)
		return;
	put_bytes(address, IPV4_SIZE,
		  BENCHMARK_NETWORK +
			  anonymize_number(anonymizer, IDENTIFIER_IPV4_ADDRESS, original));
}

static bool is_mapped_ipv4(const uint8_t *gid)
{
	static const uint8_t start[GID_SIZE - IPV4_SIZE] = { [10] = 0xff, [11] = 0xff };

	return memcmp(gid, start, sizeof(start)) == 0;
}

void anonymize_ipv6(struct anonymizer *anonymizer, uint8_t bytes[GID_SIZE])
{
	/* These are :: and ::1. */
	if (is_filled_with(bytes, GID_SIZE - 1, 0))
		return;
	if (is_mapped_ipv4(bytes)) {
		replace_ipv4(anonymizer, bytes + GID_SIZE - IPV4_SIZE);
	} else if (bytes[0] == MULTICAST_START) {
		replace_bytes(anonymizer, IDENTIFIER_UNIT, bytes + GID_SIZE - UNIT_SIZE, UNIT_SIZE);
	} else {
		replace_prefix(anonymizer, bytes);
		replace_mac_or_guid(anonymizer, bytes + PREFIX_SIZE, GUID_SIZE);
	}
}

/* The GID of an iWARP port is a MAC address, followed by zeros. */
static void replace_gid(struct anonymizer *anonymizer, uint8_t *gid)
{
	if (is_filled_with(gid + MAC_SIZE, GID_SIZE - MAC_SIZE, 0) &&
	    get_bytes(gid, PREFIX_SIZE) != GID_LINK_LOCAL && knows_vendor(anonymizer, gid))
		replace_mac_or_guid(anonymizer, gid, MAC_SIZE);
	else
		anonymize_ipv6(anonymizer, gid);
}

void anonymize_uuid(struct anonymizer *anonymizer, uint8_t bytes[GID_SIZE])
{
	uint32_t number =
		anonymize_number(anonymizer, IDENTIFIER_UUID, hash_bytes(bytes, GID_SIZE));

	memset(bytes, 0, GID_SIZE);
	put_bytes(bytes + GID_SIZE - sizeof(number), sizeof(number), number);
}

/* Addresses of any size. */

bool anonymize_knows_address(const struct anonymizer *anonymizer, const uint8_t *bytes, size_t size)
{
	if (size == IPV4_SIZE)
		return anonymize_known_number(anonymizer, IDENTIFIER_IPV4_ADDRESS,
					      get_bytes(bytes, size)) != 0;
	if (size == GUID_SIZE && knows_prefix(anonymizer, bytes))
		return true;
	if (size == MAC_SIZE || size == GUID_SIZE)
		return knows_mac_or_guid(anonymizer, bytes, size) ||
			knows_reversed(anonymizer, bytes, size);
	return false;
}

void anonymize_address(struct anonymizer *anonymizer, uint8_t *bytes, size_t size)
{
	if (size == IPV4_SIZE)
		replace_ipv4(anonymizer, bytes);
	else if (size >= GID_SIZE)
		replace_gid(anonymizer, bytes + size - GID_SIZE);
	else if (size == PREFIX_SIZE &&
		 (knows_prefix(anonymizer, bytes) || get_bytes(bytes, size) == GID_LINK_LOCAL))
		replace_prefix(anonymizer, bytes);
	else
		replace_in_either_order(anonymizer, bytes, size);
}
