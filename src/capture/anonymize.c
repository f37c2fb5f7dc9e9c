/*
 * A stand-in is a value's place in the order of meeting, so nothing can be worked back from it. An
 * identifier keeps its vendor's three bytes, and its last three get the same number wherever they
 * occur: a MAC address, the GUID made from it and the link-local GID still belong together.
 */
#include "capture/anonymize.h"

#include <arpa/inet.h>
#include <ctype.h>

#include "base/bits.h"
#include "base/glob.h"
#include "capture/snapshot.h"
#include "model/address.h"

#define LOCAL_PREFIX UINT64_C(0xfd00000000000000)
#define TEST_NETWORK 0xc6120000 /* 198.18.0.0 */
#define WORD_MAX 80
#define DUMP_BYTES_MIN 8

void aliases_free(struct aliases *aliases)
{
	for (int kind = 0; kind < ALIASES; kind++)
		map_free_with_values(&aliases->numbers[kind]);
}

static uint32_t alias(struct aliases *aliases, enum alias_kind kind, uint64_t value)
{
	struct map *map = &aliases->numbers[kind];
	uint32_t *number = map_get(map, value);

	if (number)
		return *number;
	number = malloc(sizeof(*number));
	if (!number || map_put(map, value, number) < 0) {
		free(number);
		aliases->failed = true;
		return 0;
	}
	return *number = map->len;
}

/* Zero stays: it means that there is none. */
static void replace(struct aliases *aliases, enum alias_kind kind, uint8_t *bytes,
		    unsigned int bits)
{
	uint64_t value = bits_get(bytes, 0, bits);

	if (value)
		bits_put(bytes, 0, bits, alias(aliases, kind, value));
}

static void scrub_guid(struct aliases *aliases, uint8_t *guid)
{
	uint64_t middle = bits_get(guid + 3, 0, 16);

	/* These two are the padding that turns a MAC address into a GUID. */
	if (middle != 0xfffe && middle != 0x0300)
		replace(aliases, ALIAS_MIDDLE, guid + 3, 16);
	replace(aliases, ALIAS_UNIT, guid + 5, 24);
}

uint64_t anonymize_prefix(struct aliases *aliases, uint64_t prefix)
{
	return !prefix || prefix == GID_LINK_LOCAL ?
		prefix :
		LOCAL_PREFIX | alias(aliases, ALIAS_PREFIX, prefix);
}

static void scrub_ip4(struct aliases *aliases, uint8_t *address)
{
	bits_put(address, 0, 32, TEST_NETWORK + alias(aliases, ALIAS_IP, bits_get(address, 0, 32)));
}

static void scrub_gid(struct aliases *aliases, uint8_t *gid)
{
	uint64_t prefix = bits_get(gid, 0, 64), rest = bits_get(gid, 64, 64);

	if (!prefix && rest >> 32 == 0xffff) {
		scrub_ip4(aliases, gid + 12);
	} else if (!rest && !(prefix & 0xffff) && prefix != GID_LINK_LOCAL) {
		replace(aliases, ALIAS_UNIT, gid + 3, 24); /* iWARP: a MAC address, then zeros */
	} else {
		bits_put(gid, 0, 64, anonymize_prefix(aliases, prefix));
		scrub_guid(aliases, gid + 8);
	}
}

/* Rewrites the digits of a MAC address, a GUID, a GID or an IPoIB address, however punctuated. */
static void scrub_digits(struct aliases *aliases, char *word)
{
	uint8_t bytes[WORD_MAX / 2] = { 0 };
	unsigned int count = 0;

	for (const char *at = word; *at; at++)
		if (*at != ':')
			bits_put(bytes, 4 * count++, 4, strtoul((char[]){ *at, 0 }, NULL, 16));
	if (count == 12)
		replace(aliases, ALIAS_UNIT, bytes + 3, 24);
	else if (count == 16)
		scrub_guid(aliases, bytes);
	else if (count == 32 || count == 40)
		scrub_gid(aliases, bytes + (count - 32) / 2);
	else
		return;
	for (count = 0; *word; word++)
		if (*word != ':')
			*word = HEX_DIGITS[bits_get(bytes, 4 * count++, 4)];
}

/* An address with colons, or one that ends a name as udev makes them: enx..., ibx..., rocex... */
static void scrub_word(struct aliases *aliases, char *word, bool dotted)
{
	char *x = strrchr(word, 'x');
	uint8_t address[16];

	if (dotted && inet_pton(AF_INET, word, address) == 1) {
		scrub_ip4(aliases, address);
		inet_ntop(AF_INET, address, word, WORD_MAX);
	} else if (strstr(word, "::") && inet_pton(AF_INET6, word, address) == 1) {
		scrub_gid(aliases, address);
		inet_ntop(AF_INET6, address, word, WORD_MAX);
	} else if (strchr(word, ':') && !word[strspn(word, HEX_DIGITS ":")]) {
		scrub_digits(aliases, word);
	} else if (x && isalpha((unsigned char)*word) && x > word &&
		   !x[1 + strspn(x + 1, HEX_DIGITS)]) {
		scrub_digits(aliases, x + 1);
	}
}

static size_t word_length(const char *text)
{
	size_t len = 0;

	while (isalnum((unsigned char)text[len]) || (text[len] && strchr(":.-_", text[len])))
		len++;
	while (len && text[len - 1] == ':' && (len < 2 || text[len - 2] != ':'))
		len--;
	return len;
}

/* A host is the same with or without its domain. */
static uint64_t host_key(const char *word, size_t len)
{
	return hash_bytes(word, (const char *)(memchr(word, '.', len) ?: word + len) - word);
}

static int scrub_text(struct aliases *aliases, const char *text, bool dotted, struct text *out)
{
	for (size_t len; *text; text += len) {
		const uint32_t *host;
		char word[WORD_MAX];

		len = MAX(word_length(text), 1);
		host = map_get(&aliases->numbers[ALIAS_HOST], host_key(text, len));
		if (host && isalpha((unsigned char)*text)) {
			text_printf(out, "host%u", *host);
		} else if (len < sizeof(word)) {
			copy_string(word, len + 1, text);
			scrub_word(aliases, word, dotted);
			text_put(out, word);
		} else {
			text_append(out, text, len);
		}
	}
	return aliases->failed ? -ENOMEM : text_status(out);
}

int anonymize_text(struct aliases *aliases, const char *text, struct text *out)
{
	return scrub_text(aliases, text, true, out);
}

/* Free text, which rdma-ndd makes "HOST DEVICE". Only what is known to be harmless is kept. */
static int scrub_node_desc(struct aliases *aliases, const char *text, struct text *out)
{
	static const char *const defaults[] = {
		"\n",
		"rxe\n",
		"Software iWARP stack\n",
		"@ HCA-*\n",
		"Broadcom * HCA\n",
		"MT* Mellanox Technologies\n",
	};
	static const char *const devices[] = { " HCA-", " mlx4_", " mlx5_", " hfi1_" };
	size_t len = strcspn(text, " \n");

	for (size_t i = 0; i < ARRAY_SIZE(defaults); i++)
		if (glob_matches(defaults[i], text))
			return text_put(out, text);
	text_printf(out, "host%u", alias(aliases, ALIAS_HOST, host_key(text, len)));
	for (size_t i = 0; i < ARRAY_SIZE(devices); i++) {
		const char *number = after_prefix(text + len, devices[i]);

		if (number && same(number + strspn(number, "0123456789"), "\n"))
			return text_put(out, text + len);
	}
	return text_put(out, "\n");
}

/* Bytes in hexadecimal with blanks between, as in the dump of a cable's memory. */
static bool is_hex_dump(const char *line)
{
	unsigned int count = 0;

	for (; *(line += strspn(line, " ")); line += 2, count++)
		if (strspn(line, HEX_DIGITS) != 2)
			return false;
	return count >= DUMP_BYTES_MIN;
}

/* A line that holds a serial number keeps only its label. */
static int scrub_lines(struct aliases *aliases, const char *name, const char *text,
		       struct text *out)
{
	for (size_t len; *text; text += len) {
		AUTO(free) char *line = strndup(text, len = strcspn(text, "\n"));
		bool labelled = line && strcasestr(line, "serial");
		const char *mark = labelled ? strpbrk(line, ":=") : NULL;
		int label = mark ? mark + 1 - line : 0;

		if (!line)
			return -ENOMEM;
		for (size_t i = is_hex_dump(line) ? len : 0; i--;)
			line[i] = line[i] == ' ' ? ' ' : '0';
		if (labelled || strcasestr(name, "serial"))
			text_printf(out, "%.*sSN%08u", label, line,
				    alias(aliases, ALIAS_SERIAL,
					  hash_bytes(line + label, len - label)));
		else /* a version may look like an IPv4 address */
			scrub_text(aliases, line, !strstr(name, "ver"), out);
		if (text[len])
			text_append(out, &text[len++], 1);
	}
	return text_status(out);
}

int anonymize_file(struct aliases *aliases, const char *name, const char *data, size_t len,
		   struct text *out)
{
	int ret = 0;

	/* There is no telling what a binary file holds. */
	if (!is_text(data, len))
		while (ret == 0 && len--)
			ret = text_append(out, "", 1);
	else if (same(name, "ibdev")) /* only used to find the device */
		ret = text_put(out, data);
	else if (same(name, "node_desc"))
		ret = scrub_node_desc(aliases, data, out);
	else
		ret = scrub_lines(aliases, name, data, out);
	return aliases->failed ? -ENOMEM : ret;
}
