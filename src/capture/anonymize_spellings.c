/* Finding addresses in text, however they are spelled, and writing their replacements alike. */
#include <arpa/inet.h>
#include <ctype.h>

#include "base/bits.h"
#include "capture/anonymize_parts.h"
#include "capture/valid.h"
#include "hostfile/keys.h"

#define BITS_PER_HEX_DIGIT 4
#define UUID_FORM "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
#define NO_VENDOR "000000"
#define DECIMAL_GUID_DIGITS_MIN 13

/* A place in a text at which an address may start. */
struct place_in_text {
	struct anonymizer *anonymizer;
	const char *at;
	char before, before_that; /* the two characters that precede it, or NULs */
	enum text_kind kind;
	struct text *out;
};

/* Groups of hexadecimal digits, with the same separator between each two. */
struct shape {
	unsigned int groups, digits;
	const char *separators;
	bool only_if_known; /* much else is written like this */
};

/* A shape comes before any other that could match the start of it. */
static const struct shape shapes[] = {
	{ 20, 2, ":-." }, /* IPoIB */
	{ 1, 40, "" },
	{ 16, 2, ":-." }, /* GIDs */
	{ 8, 4, ":-._" },
	{ 2, 16, ":" },
	{ 1, 32, "" },
	{ 8, 2, ":-._" }, /* GUIDs */
	{ 4, 4, ":-._" },
	{ 1, 16, "" },
	{ 8, 2, " ", .only_if_known = true },
	{ 4, 4, " ", .only_if_known = true },
	{ 2, 8, ":-._ ", .only_if_known = true },
	{ 6, 2, ":-._" }, /* MAC addresses */
	{ 3, 4, "." },
	{ 1, 12, "" },
	{ 6, 2, " ", .only_if_known = true },
	{ 3, 4, ":-_ ", .only_if_known = true },
	{ 2, 6, ":-", .only_if_known = true },
	{ 2, 4, ":", .only_if_known = true }, /* IPv4, as in a GID */
	{ 1, 8, "", .only_if_known = true },
};

static bool is_hex(char character)
{
	return isxdigit((unsigned char)character);
}

static bool is_digit(char character)
{
	return isdigit((unsigned char)character);
}

/* Counts hexadecimal digits, but looks at no more than @max. */
static size_t count_hex(const char *text, size_t max)
{
	size_t count = 0;

	while (count < max && is_hex(text[count]))
		count++;
	return count;
}

/* Returns the length of the text that has the shape, or 0. */
static size_t match_shape(const struct shape *shape, const char *text)
{
	size_t len = 0;

	for (unsigned int group = 0; group < shape->groups; group++) {
		if (group > 0) {
			if (!text[len] || !strchr(shape->separators, text[len]) ||
			    text[len] != text[shape->digits])
				return 0;
			len++;
		}
		if (count_hex(text + len, shape->digits) < shape->digits)
			return 0;
		len += shape->digits;
	}
	return len;
}

/* Reads the hexadecimal digits among @len characters, and returns how many bytes they make. */
static size_t read_digits(const char *text, size_t len, uint8_t *bytes)
{
	unsigned int bits = 0;

	for (size_t i = 0; i < len; i++) {
		const char digit[] = { text[i], '\0' };

		if (!is_hex(text[i]))
			continue;
		bits_put(bytes, bits, BITS_PER_HEX_DIGIT, strtoul(digit, NULL, 16));
		bits += BITS_PER_HEX_DIGIT;
	}
	return bits / CHAR_BIT;
}

/* Appends @bytes with the separators and the case of the @len characters that they replace. */
static void put_digits(struct text *out, const char *original, size_t len, const uint8_t *bytes)
{
	bool upper_case = false;
	unsigned int bits = 0;

	for (size_t i = 0; i < len; i++)
		if (isupper((unsigned char)original[i]))
			upper_case = true;
	for (size_t i = 0; i < len; i++) {
		char character = original[i];

		if (is_hex(character)) {
			character = HEX_DIGITS[bits_get(bytes, bits, BITS_PER_HEX_DIGIT)];
			bits += BITS_PER_HEX_DIGIT;
		}
		if (upper_case)
			character = (char)toupper((unsigned char)character);
		text_append(out, &character, 1);
	}
}

/* Whether digits without separators are more likely to be an address than a count. */
static bool is_hexadecimal_number(const struct place_in_text *place, size_t len)
{
	if (place->kind == TEXT_ADDRESS)
		return true;
	/* A MAC address or a GUID has a vendor, and a padded register or mask has none. */
	if (len <= 2 * GUID_SIZE && after_prefix(place->at, NO_VENDOR))
		return false;
	if (place->at[0] == '0' || tolower(place->before) == 'x')
		return true;
	for (size_t i = 0; i < len; i++)
		if (!is_digit(place->at[i]))
			return true;
	return false;
}

/* Whether the text is to be taken for an address even if that address occurs nowhere else. */
static bool is_unmistakable(const struct place_in_text *place, const struct shape *shape,
			    size_t len)
{
	if (shape->only_if_known || is_hex(place->before) || is_hex(place->at[len]))
		return false;
	return shape->groups > 1 || is_hexadecimal_number(place, len);
}

/* Takes the first shape that matches at least @min_len characters. */
static size_t replace_shape(const struct place_in_text *place, size_t min_len)
{
	for (const struct shape *shape = shapes; shape < shapes + ARRAY_SIZE(shapes); shape++) {
		uint8_t bytes[IPOIB_ADDRESS_SIZE] = { 0 };
		size_t len = match_shape(shape, place->at);
		size_t size;

		if (!len || len < min_len)
			continue;
		size = read_digits(place->at, len, bytes);
		if (!is_unmistakable(place, shape, len) &&
		    !anonymize_knows_address(place->anonymizer, bytes, size))
			continue;
		if (shape->groups > 1)
			anonymize_learn_vendor(place->anonymizer, bytes, size);
		anonymize_address(place->anonymizer, bytes, size);
		put_digits(place->out, place->at, len, bytes);
		return len;
	}
	return 0;
}

static size_t replace_uuid(const struct place_in_text *place)
{
	const size_t len = strlen(UUID_FORM);
	uint8_t bytes[GID_SIZE] = { 0 };

	for (size_t i = 0; i < len; i++)
		if (UUID_FORM[i] == '-' ? place->at[i] != '-' : !is_hex(place->at[i]))
			return 0;
	read_digits(place->at, len, bytes);
	anonymize_uuid(place->anonymizer, bytes);
	put_digits(place->out, place->at, len, bytes);
	return len;
}

/* Returns the length of the longest IPv6 address that starts here, or 0. */
static size_t read_ipv6(const struct place_in_text *place, uint8_t bytes[GID_SIZE])
{
	char copy[INET6_ADDRSTRLEN];
	unsigned int colons = 0;
	size_t len = 0;

	if (is_hex(place->before))
		return 0;
	for (; len < sizeof(copy) - 1 && place->at[len]; len++) {
		if (place->at[len] == ':')
			colons++;
		else if (!is_hex(place->at[len]) && place->at[len] != '.')
			break;
	}
	for (; colons >= 2 && len > 0; len--) {
		copy_string(copy, len + 1, place->at);
		if (isalnum((unsigned char)place->at[len]) || inet_pton(AF_INET6, copy, bytes) != 1)
			continue;
		/* After a label, as in "addr::1" or "std::bad", "::" is probably punctuation. */
		if (isalpha((unsigned char)place->before) && len <= sizeof("::ffff"))
			return 0;
		return len;
	}
	return 0;
}

static void put_ip_address(struct text *out, int family, const uint8_t *bytes)
{
	char text[INET6_ADDRSTRLEN];

	text_put(out, inet_ntop(family, bytes, text, sizeof(text)));
}

/* An address with every digit written out is also a shape, and then keeps that shape. */
static size_t replace_hexadecimal(const struct place_in_text *place)
{
	uint8_t ipv6[GID_SIZE];
	size_t ipv6_len = read_ipv6(place, ipv6);
	size_t len = replace_shape(place, ipv6_len);

	if (len || !ipv6_len)
		return len;
	anonymize_ipv6(place->anonymizer, ipv6);
	put_ip_address(place->out, AF_INET6, ipv6);
	return ipv6_len;
}

/*
 * Reads @count bytes in the given base, with the same one of @separators between each two. Leading
 * zeros are optional. Returns the length of the text, or 0.
 */
static size_t read_bytes(const char *text, int base, const char *separators, uint8_t *bytes,
			 size_t count)
{
	const char *digits = base == 10 ? DECIMAL_DIGITS : HEX_DIGITS;
	const char *at = text;
	char separator = '\0';

	for (size_t i = 0; i < count; i++) {
		size_t len = strspn(at, digits);
		unsigned long value = strtoul(at, NULL, base);

		if (!len || len > strlen("255") || value > UINT8_MAX)
			return 0;
		bytes[i] = value;
		at += len;
		if (i == count - 1)
			break;
		if (i == 0)
			separator = *at;
		if (!*at || *at != separator || !strchr(separators, separator))
			return 0;
		at++;
	}
	return at - text;
}

/* ether_ntoa() writes a MAC address without leading zeros. */
static size_t replace_short_mac(const struct place_in_text *place)
{
	uint8_t mac[MAC_SIZE];
	size_t len;

	if (is_hex(place->before))
		return 0;
	len = read_bytes(place->at, 16, ":", mac, sizeof(mac));
	if (!len)
		return 0;
	anonymize_address(place->anonymizer, mac, sizeof(mac));
	for (size_t i = 0; i < sizeof(mac); i++)
		text_printf(place->out, "%s%x", i ? ":" : "", mac[i]);
	return len;
}

/* Host names in clouds hold the address with hyphens, as in ip-10-0-0-7. */
static size_t replace_ipv4(const struct place_in_text *place)
{
	uint8_t bytes[IPV4_SIZE];
	bool in_longer_number;
	char separator;
	size_t len;

	if (is_digit(place->before))
		return 0;
	len = read_bytes(place->at, 10, ".-_", bytes, sizeof(bytes));
	if (!len)
		return 0;
	separator = place->at[strspn(place->at, DECIMAL_DIGITS)];
	in_longer_number = place->before == '.' && is_digit(place->before_that);
	if ((separator != '.' || in_longer_number || place->kind == TEXT_VERSION) &&
	    !anonymize_knows_address(place->anonymizer, bytes, sizeof(bytes)))
		return 0;
	anonymize_address(place->anonymizer, bytes, sizeof(bytes));
	text_printf(place->out, "%u%c%u%c%u%c%u", bytes[0], separator, bytes[1], separator,
		    bytes[2], separator, bytes[3]);
	return len;
}

/* A GUID that was printed as a number: in decimal, or with 0x and without its leading zeros. */
static size_t replace_guid_number(const struct place_in_text *place)
{
	bool hexadecimal = place->before_that == '0' && tolower(place->before) == 'x';
	uint8_t guid[GUID_SIZE] = { 0 };
	uint64_t value;
	char *end;

	if (is_hex(place->before) ||
	    count_hex(place->at, DECIMAL_GUID_DIGITS_MIN) < DECIMAL_GUID_DIGITS_MIN)
		return 0;
	value = strtoull(place->at, &end, hexadecimal ? 16 : 10);
	bits_put(guid, 0, GUID_SIZE * CHAR_BIT, value);
	if (is_hex(*end) || !anonymize_knows_address(place->anonymizer, guid, sizeof(guid)))
		return 0;
	anonymize_address(place->anonymizer, guid, sizeof(guid));
	value = bits_get(guid, 0, GUID_SIZE * CHAR_BIT);
	text_printf(place->out, hexadecimal ? "%" PRIx64 : "%" PRIu64, value);
	return end - place->at;
}

size_t anonymize_address_at(struct anonymizer *anonymizer, const char *text, const char *at,
			    enum text_kind kind, struct text *out)
{
	static size_t (*const replacers[])(const struct place_in_text *) = {
		replace_uuid,	   replace_guid_number, replace_hexadecimal,
		replace_short_mac, replace_ipv4,
	};
	struct place_in_text place = {
		.anonymizer = anonymizer, .at = at, .kind = kind, .out = out
	};

	if (!is_hex(*at) && *at != ':')
		return 0;
	if (at - text >= 1)
		place.before = at[-1];
	if (at - text >= 2)
		place.before_that = at[-2];
	for (size_t i = 0; i < ARRAY_SIZE(replacers); i++) {
		size_t len = replacers[i](&place);

		if (len)
			return len;
	}
	return 0;
}
