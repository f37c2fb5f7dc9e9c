/*
 * Each identifier is replaced by a running number, in the order in which the identifiers are met,
 * so the original cannot be worked out from its replacement. A MAC address or a GUID keeps its
 * vendor's three bytes. Its last three bytes, the unit, get the same number wherever they occur, so
 * a MAC address, the GUID made from it and the link-local GID still belong together.
 */
#include "capture/anonymize.h"

#include <arpa/inet.h>
#include <ctype.h>

#include "base/bits.h"
#include "base/glob.h"
#include "capture/valid.h"
#include "hostfile/keys.h"
#include "model/address.h"

/* Sizes in bytes. */
#define VENDOR_SIZE 3
#define GUID_MIDDLE_SIZE 2
#define UNIT_SIZE 3
#define IPV4_SIZE 4
#define GUID_SIZE 8
#define PREFIX_SIZE 8
#define GID_SIZE 16

/* The middle of a GUID that was made from a MAC address. */
#define EUI64_PADDING 0xfffe
#define MELLANOX_PADDING 0x0300

#define UNIQUE_LOCAL_PREFIX UINT64_C(0xfd00000000000000)
#define BENCHMARK_NETWORK 0xc6120000 /* 198.18.0.0 */

#define BITS_PER_HEX_DIGIT 4
#define WORD_SIZE 80 /* a longer word is not an address */
#define HEX_DUMP_BYTES_MIN 8

/* Whether a word such as 1.2.3.4 is taken for an IPv4 address. */
enum dotted_numbers { DOTTED_IS_ADDRESS, DOTTED_IS_VERSION };

void anonymize_free(struct anonymizer *anonymizer)
{
	for (int kind = 0; kind < IDENTIFIER_KINDS; kind++)
		map_free_with_values(&anonymizer->numbers[kind]);
}

/* Returns the number that replaces @value. The first value of each kind gets 1. */
static uint32_t number_for(struct anonymizer *anonymizer, enum identifier_kind kind, uint64_t value)
{
	struct map *numbers = &anonymizer->numbers[kind];
	uint32_t *number = map_get(numbers, value);

	if (number)
		return *number;
	number = malloc(sizeof(*number));
	if (!number || map_put(numbers, value, number) < 0) {
		free(number);
		anonymizer->out_of_memory = true;
		return 0;
	}
	*number = numbers->len;
	return *number;
}

/* Addresses in binary form. */

static uint64_t get_bytes(const uint8_t *bytes, unsigned int size)
{
	return bits_get(bytes, 0, size * CHAR_BIT);
}

static void put_bytes(uint8_t *bytes, unsigned int size, uint64_t value)
{
	bits_put(bytes, 0, size * CHAR_BIT, value);
}

/* Zero is not replaced, because it means that there is no address. */
static void replace_bytes(struct anonymizer *anonymizer, enum identifier_kind kind, uint8_t *bytes,
			  unsigned int size)
{
	uint64_t value = get_bytes(bytes, size);

	if (value)
		put_bytes(bytes, size, number_for(anonymizer, kind, value));
}

static void replace_mac(struct anonymizer *anonymizer, uint8_t *mac)
{
	replace_bytes(anonymizer, IDENTIFIER_UNIT, mac + VENDOR_SIZE, UNIT_SIZE);
}

static void replace_guid(struct anonymizer *anonymizer, uint8_t *guid)
{
	uint8_t *middle = guid + VENDOR_SIZE;
	uint64_t middle_value = get_bytes(middle, GUID_MIDDLE_SIZE);

	if (middle_value != EUI64_PADDING && middle_value != MELLANOX_PADDING)
		replace_bytes(anonymizer, IDENTIFIER_GUID_MIDDLE, middle, GUID_MIDDLE_SIZE);
	replace_bytes(anonymizer, IDENTIFIER_UNIT, middle + GUID_MIDDLE_SIZE, UNIT_SIZE);
}

uint64_t anonymize_prefix(struct anonymizer *anonymizer, uint64_t prefix)
{
	if (!prefix || prefix == GID_LINK_LOCAL)
		return prefix;
	return UNIQUE_LOCAL_PREFIX | number_for(anonymizer, IDENTIFIER_SUBNET_PREFIX, prefix);
}

static void replace_ipv4(struct anonymizer *anonymizer, uint8_t *address)
{
	uint64_t original = get_bytes(address, IPV4_SIZE);
	uint32_t number = number_for(anonymizer, IDENTIFIER_IPV4_ADDRESS, original);

	put_bytes(address, IPV4_SIZE, BENCHMARK_NETWORK + number);
}

static bool is_mapped_ipv4(const uint8_t *gid)
{
	static const uint8_t start[GID_SIZE - IPV4_SIZE] = { [10] = 0xff, [11] = 0xff };

	return memcmp(gid, start, sizeof(start)) == 0;
}

/* The GID of an iWARP port is a MAC address, followed by zeros. */
static bool is_iwarp_gid(const uint8_t *gid)
{
	static const uint8_t zeros[GID_SIZE - MAC_SIZE];

	return memcmp(gid + MAC_SIZE, zeros, sizeof(zeros)) == 0 &&
		get_bytes(gid, PREFIX_SIZE) != GID_LINK_LOCAL;
}

static void replace_gid(struct anonymizer *anonymizer, uint8_t *gid)
{
	if (is_mapped_ipv4(gid)) {
		replace_ipv4(anonymizer, gid + GID_SIZE - IPV4_SIZE);
	} else if (is_iwarp_gid(gid)) {
		replace_mac(anonymizer, gid);
	} else {
		uint64_t prefix = get_bytes(gid, PREFIX_SIZE);

		put_bytes(gid, PREFIX_SIZE, anonymize_prefix(anonymizer, prefix));
		replace_guid(anonymizer, gid + PREFIX_SIZE);
	}
}

/* Addresses and host names in text. */

/* Reads a word of hexadecimal digits and colons into @bytes. Returns how many bits it held. */
static unsigned int read_hex_digits(const char *word, uint8_t *bytes)
{
	unsigned int bits = 0;

	for (; *word; word++) {
		const char digit[] = { *word, '\0' };

		if (*word == ':')
			continue;
		bits_put(bytes, bits, BITS_PER_HEX_DIGIT, strtoul(digit, NULL, 16));
		bits += BITS_PER_HEX_DIGIT;
	}
	return bits;
}

/* Overwrites the digits of such a word, and leaves its colons where they are. */
static void write_hex_digits(char *word, const uint8_t *bytes)
{
	unsigned int bits = 0;

	for (; *word; word++) {
		if (*word == ':')
			continue;
		*word = HEX_DIGITS[bits_get(bytes, bits, BITS_PER_HEX_DIGIT)];
		bits += BITS_PER_HEX_DIGIT;
	}
}

/* The number of digits tells which kind of address the word is, wherever its colons are. */
static void replace_hex_address(struct anonymizer *anonymizer, char *word)
{
	uint8_t bytes[WORD_SIZE / 2] = { 0 };

	switch (read_hex_digits(word, bytes)) {
	case MAC_SIZE *CHAR_BIT:
		replace_mac(anonymizer, bytes);
		break;
	case GUID_SIZE *CHAR_BIT:
		replace_guid(anonymizer, bytes);
		break;
	case GID_SIZE *CHAR_BIT:
		replace_gid(anonymizer, bytes);
		break;
	case IPOIB_ADDRESS_SIZE *CHAR_BIT:
		replace_gid(anonymizer, bytes + IPOIB_ADDRESS_SIZE - GID_SIZE);
		break;
	default:
		return;
	}
	write_hex_digits(word, bytes);
}

static bool consists_of(const char *word, const char *characters)
{
	return strspn(word, characters) == strlen(word);
}

/* udev puts an address at the end of some names: enx..., ibx..., rocex... Returns it, or NULL. */
static char *address_in_udev_name(char *word)
{
	char *last_x = strrchr(word, 'x');

	if (!last_x || last_x == word || !isalpha((unsigned char)word[0]))
		return NULL;
	return consists_of(last_x + 1, HEX_DIGITS) ? last_x + 1 : NULL;
}

/* Rewrites @word in place if it is an address or ends in one. */
static void replace_address(struct anonymizer *anonymizer, char word[WORD_SIZE],
			    enum dotted_numbers dotted)
{
	char *name_suffix = address_in_udev_name(word);
	uint8_t address[GID_SIZE];

	if (dotted == DOTTED_IS_ADDRESS && inet_pton(AF_INET, word, address) == 1) {
		replace_ipv4(anonymizer, address);
		inet_ntop(AF_INET, address, word, WORD_SIZE);
	} else if (strstr(word, "::") && inet_pton(AF_INET6, word, address) == 1) {
		replace_gid(anonymizer, address);
		inet_ntop(AF_INET6, address, word, WORD_SIZE);
	} else if (strchr(word, ':') && consists_of(word, HEX_DIGITS ":")) {
		replace_hex_address(anonymizer, word);
	} else if (name_suffix) {
		replace_hex_address(anonymizer, name_suffix);
	}
}

static bool is_word_character(unsigned char character)
{
	return isalnum(character) || (character && strchr(":.-_", character));
}

/* Returns the length of the word that @text starts with, or 1 for a character of no word. */
static size_t word_length(const char *text)
{
	size_t len = 0;

	while (is_word_character(text[len]))
		len++;
	if (len <= 1)
		return 1;
	/* A single colon at the end is punctuation, but two colons can end an IPv6 address. */
	if (text[len - 1] == ':' && text[len - 2] != ':')
		return len - 1;
	return len;
}

/* A host's name gets the same hash with or without its domain. */
static uint64_t hash_host_name(const char *name, size_t len)
{
	const char *dot = memchr(name, '.', len);

	if (dot)
		len = dot - name;
	return hash_bytes(name, len);
}

static void put_word(struct anonymizer *anonymizer, const char *word, size_t len,
		     enum dotted_numbers dotted, struct text *out)
{
	const struct map *hosts = &anonymizer->numbers[IDENTIFIER_HOST_NAME];
	const uint32_t *host_number = map_get(hosts, hash_host_name(word, len));
	char copy[WORD_SIZE];

	if (host_number && isalpha((unsigned char)word[0])) {
		text_printf(out, "host%u", *host_number);
	} else if (len < sizeof(copy)) {
		copy_string(copy, len + 1, word);
		replace_address(anonymizer, copy, dotted);
		text_put(out, copy);
	} else {
		text_append(out, word, len);
	}
}

static void put_words(struct anonymizer *anonymizer, const char *text, enum dotted_numbers dotted,
		      struct text *out)
{
	while (*text) {
		size_t len = word_length(text);

		put_word(anonymizer, text, len, dotted, out);
		text += len;
	}
}

static int status_of(const struct anonymizer *anonymizer, const struct text *out)
{
	if (anonymizer->out_of_memory)
		return -ENOMEM;
	return text_status(out);
}

int anonymize_text(struct anonymizer *anonymizer, const char *text, struct text *out)
{
	put_words(anonymizer, text, DOTTED_IS_ADDRESS, out);
	return status_of(anonymizer, out);
}

/* Whole files. */

/*
 * Whether the content of node_desc is known to name no machine. The built-in models cannot say
 * this, because a model may have a host's name there too. Any other content is replaced.
 */
static bool is_default_node_desc(const char *content)
{
	static const char *const patterns[] = {
		"\n",
		"rxe\n",
		"Software iWARP stack\n",
		"@ HCA-*\n",
		"Broadcom * HCA\n",
		"MT* Mellanox Technologies\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (glob_matches(patterns[i], content))
			return true;
	return false;
}

/* Whether what follows the host's name in node_desc is known to be only a device's name. */
static bool is_harmless_suffix(const char *suffix)
{
	static const char *const starts[] = { " HCA-", " mlx4_", " mlx5_", " hfi1_" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		const char *number = after_prefix(suffix, starts[i]);

		if (number && same(number + strspn(number, DECIMAL_DIGITS), "\n"))
			return true;
	}
	return false;
}

/*
 * node_desc is free text, which rdma-ndd sets to "HOST DEVICE". Only the parts that are known to be
 * harmless are kept.
 */
static void put_node_desc(struct anonymizer *anonymizer, const char *content, struct text *out)
{
	size_t host_len = strcspn(content, " \n");
	uint64_t host = hash_host_name(content, host_len);
	const char *suffix = content + host_len;

	if (is_default_node_desc(content)) {
		text_put(out, content);
		return;
	}
	text_printf(out, "host%u", number_for(anonymizer, IDENTIFIER_HOST_NAME, host));
	text_put(out, is_harmless_suffix(suffix) ? suffix : "\n");
}

/* Whether the line is bytes in hexadecimal with blanks between, as in a cable's memory dump. */
static bool is_hex_dump(const char *line)
{
	unsigned int bytes = 0;

	line += strspn(line, " ");
	while (*line) {
		if (strspn(line, HEX_DIGITS) != 2)
			return false;
		bytes++;
		line += 2;
		line += strspn(line, " ");
	}
	return bytes >= HEX_DUMP_BYTES_MIN;
}

static void zero_hex_dump(char *line)
{
	for (; *line; line++)
		if (*line != ' ')
			*line = '0';
}

static void put_serial_number(struct anonymizer *anonymizer, const char *serial, struct text *out)
{
	text_printf(out, "SN%08u",
		    number_for(anonymizer, IDENTIFIER_SERIAL_NUMBER, hash_string(serial)));
}

static void put_line(struct anonymizer *anonymizer, const char *file_name, char *line,
		     struct text *out)
{
	if (is_hex_dump(line))
		zero_hex_dump(line);

	if (strcasestr(line, "serial")) {
		/* Of a line such as "Serial: MT2219X01234", only the label is kept. */
		const char *separator = strpbrk(line, ":=");
		const char *serial = separator ? separator + 1 : line;

		text_append(out, line, serial - line);
		put_serial_number(anonymizer, serial, out);
	} else if (strcasestr(file_name, "serial")) {
		put_serial_number(anonymizer, line, out);
	} else if (strstr(file_name, "ver")) {
		put_words(anonymizer, line, DOTTED_IS_VERSION, out);
	} else {
		put_words(anonymizer, line, DOTTED_IS_ADDRESS, out);
	}
}

static void put_lines(struct anonymizer *anonymizer, const char *file_name, const char *content,
		      struct text *out)
{
	while (*content) {
		size_t len = strcspn(content, "\n");
		AUTO(free) char *line = strndup(content, len);

		if (!line) {
			anonymizer->out_of_memory = true;
			return;
		}
		put_line(anonymizer, file_name, line, out);
		content += len;
		if (*content == '\n') {
			text_put(out, "\n");
			content++;
		}
	}
}

int anonymize_file(struct anonymizer *anonymizer, const char *name, const char *data, size_t len,
		   struct text *out)
{
	if (!valid_text(data, len)) {
		/* There is no telling what a binary file holds, so it becomes zeros. */
		for (size_t i = 0; i < len; i++)
			text_append(out, "\0", 1);
	} else if (same(name, "ibdev")) {
		/* This file is used only to find a device, and is not part of the result. */
		text_put(out, data);
	} else if (same(name, "node_desc")) {
		put_node_desc(anonymizer, data, out);
	} else {
		put_lines(anonymizer, name, data, out);
	}
	return status_of(anonymizer, out);
}
