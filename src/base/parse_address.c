/*
 * Parsers for network addresses: GUIDs, GIDs and hardware addresses. A GUID is written as an
 * EUI-64 and a GID as an IPv6 address, and their spelling is all that this file knows of them.
 */
#include <arpa/inet.h>
#include <strings.h>

#include "base/parse.h"

#define BITS_PER_HEX_DIGIT 4

#define GUID_DIGITS 16
#define GUID_LENGTH_IN_FOURS strlen("0002:c903:00a1:b2c0")
#define GUID_LENGTH_IN_PAIRS strlen("00:02:c9:03:00:a1:b2:c0")

/* An IPv4 address is mapped into IPv6 as ::ffff:a.b.c.d. */
#define MAPPED_MARK_OFFSET 10
#define MAPPED_ADDRESS_OFFSET 12

/* Reads the 16 digits of a GUID, which colons may divide into groups. */
static bool read_guid_digits(const char *text, uint64_t *guid)
{
	size_t len = strlen(text);
	size_t group_size = len == GUID_LENGTH_IN_FOURS ? 4 : 2;
	size_t digits_in_group = 0;
	size_t digits = 0;
	uint64_t value = 0;

	if (len != GUID_DIGITS && len != GUID_LENGTH_IN_FOURS && len != GUID_LENGTH_IN_PAIRS)
		return false;
	for (const char *at = text; *at; at++) {
		int digit = parse_hex_digit(*at);

		if (*at == ':' && digits_in_group == group_size) {
			digits_in_group = 0;
			continue;
		}
		if (digit < 0)
			return false;
		value = (value << BITS_PER_HEX_DIGIT) | digit;
		digits++;
		digits_in_group++;
	}
	if (digits != GUID_DIGITS)
		return false;
	*guid = value;
	return true;
}

int parse_guid(const char *text, uint64_t *guid, struct rdmasim_error *err)
{
	if (same(text, "0") || strncasecmp(text, "0x", strlen("0x")) == 0)
		return parse_number(text, UINT64_MAX, guid, err);
	if (!read_guid_digits(text, guid))
		return error_set(err, -EINVAL, "'%.60s' is not a GUID such as 0002:c903:00a1:b2c0",
				 text);
	return 0;
}

int parse_gid(const char *text, uint8_t gid[16], struct rdmasim_error *err)
{
	memset(gid, 0, sizeof(struct in6_addr));
	if (same(text, "0") || inet_pton(AF_INET6, text, gid) == 1)
		return 0;

	memset(gid + MAPPED_MARK_OFFSET, 0xff, MAPPED_ADDRESS_OFFSET - MAPPED_MARK_OFFSET);
	if (inet_pton(AF_INET, text, gid + MAPPED_ADDRESS_OFFSET) == 1)
		return 0;
	return error_set(err, -EINVAL,
			 "'%.60s' is not a GID such as fe80::2:c903:a1:b2c1 or 192.0.2.10", text);
}

/* Reads two hexadecimal digits. Returns what follows them, or NULL if they are not there. */
static const char *read_hex_byte(const char *text, uint8_t *byte)
{
	int high = parse_hex_digit(text[0]);
	int low;

	if (high < 0)
		return NULL;
	low = parse_hex_digit(text[1]);
	if (low < 0)
		return NULL;
	*byte = (high << BITS_PER_HEX_DIGIT) | low;
	return text + 2;
}

int parse_address(const char *text, uint8_t *bytes, size_t room, struct rdmasim_error *err)
{
	const char *at = text;

	for (size_t i = 0; i < room; i++) {
		at = read_hex_byte(at, &bytes[i]);
		if (!at)
			break;
		if (*at == '\0')
			return (int)i + 1;
		if (*at != ':' && *at != '-')
			break;
		at++;
	}
	return error_set(err, -EINVAL, "'%.60s' is not an address such as 02:00:00:d4:e5:f0", text);
}
