/* Numbers, durations, rates and addresses. All arithmetic is exact; nothing goes through floats. */
#include "base/parse.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <strings.h>

#include "base/names.h"
#include "base/suggest.h"

struct decimal {
	unsigned __int128 digits;
	uint64_t divisor;
};

static int hex_digit(char c)
{
	if (!isxdigit((unsigned char)c))
		return -1;
	return isdigit((unsigned char)c) ? c - '0' : tolower((unsigned char)c) - 'a' + 10;
}

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " ");
}

int parse_number(const char *text, uint64_t max, uint64_t *out, struct rdmasim_error *err)
{
	bool hex = !strncasecmp(text, "0x", 2);
	const char *at = text + (hex ? 2 : 0);
	int base = hex ? 16 : 10;
	unsigned __int128 value = 0;

	do {
		int digit = hex_digit(*at);

		if (digit < 0 || digit >= base)
			return error_set(err, -EINVAL,
					 "'%.60s' is not a whole number such as 26 or 0x1a", text);
		value = value * base + digit;
		if (value > max)
			return error_set(err, -EINVAL, "%.60s is above the limit of %" PRIu64, text,
					 max);
	} while (*++at);
	*out = value;
	return 0;
}

int parse_bool(const char *text, bool *out, struct rdmasim_error *err)
{
	static const struct named words[] = {
		{ "true", 1 }, { "false", 0 }, { "yes", 1 }, { "no", 0 }, { "on", 1 },
		{ "off", 0 },  { "1", 1 },     { "0", 0 },   { 0 },
	};
	uint32_t value;

	if (parse_named(text, words, &value, NULL) < 0)
		return error_set(err, -EINVAL, "'%.60s' is neither true nor false", text);
	*out = value;
	return 0;
}

/* Reads "12" or "2.5" and the spaces after it. Returns the rest, or NULL. */
static const char *read_decimal(const char *text, struct decimal *number)
{
	unsigned int count = 0;
	bool point = false;

	*number = (struct decimal){ .divisor = 1 };
	for (;; text++) {
		if (*text == '.' && !point) {
			point = true;
			continue;
		}
		if (!isdigit((unsigned char)*text))
			return count ? skip_spaces(text) : NULL;
		if (++count > 19)
			return NULL;
		number->digits = number->digits * 10 + (*text - '0');
		number->divisor *= point ? 10 : 1;
	}
}

static bool scale(struct decimal number, uint64_t unit, uint64_t max, uint64_t *out)
{
	unsigned __int128 value = number.digits * unit / number.divisor;

	*out = value;
	return value <= max;
}

int parse_duration(const char *text, uint64_t *ns, struct rdmasim_error *err)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_S },
		{ "m", 60 * NS_PER_S },
		{ "min", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S },
		{ "d", 86400 * NS_PER_S },
	};
	struct decimal number;
	const char *unit = read_decimal(text, &number);

	for (size_t i = 0; unit && i < ARRAY_SIZE(units); i++) {
		if (strcasecmp(unit, units[i].name) != 0 && (*unit || number.digits))
			continue;
		if (!scale(number, units[i].ns, NS_PER_S * 86400 * 36500, ns))
			return error_set(err, -EINVAL, "%.60s is above the limit of 100 years",
					 text);
		return 0;
	}
	return error_set(err, -EINVAL, "'%.60s' is not a duration such as 250ms, 2.5s or 1h", text);
}

int parse_share(const char *text, uint64_t *share, struct rdmasim_error *err)
{
	struct decimal number;
	const char *unit = read_decimal(text, &number);

	if (!unit || (*unit && !same(unit, "%")))
		return error_set(err, -EINVAL, "'%.60s' is not a share such as 1%% or 0.01", text);
	if (!scale(number, *unit ? SHARE_WHOLE / 100 : SHARE_WHOLE, SHARE_WHOLE, share))
		return error_set(err, -EINVAL, "%.60s is more than 100%%", text);
	return 0;
}

/* The bits in a unit such as "b/s" or "Bps": 1, 8, 0 if it could be either, or -1. */
static int unit_bits(const char *unit, bool capital_prefix)
{
	static const struct named stems[] = {
		{ "bits", 1 }, { "bit", 1 }, { "bytes", 8 }, { "byte", 8 }, { "b", 0 }, { 0 },
	};

	for (const struct named *stem = stems; stem->name; stem++) {
		size_t len = strlen(stem->name);
		const char *per = unit + strnlen(unit, len);

		if (strncasecmp(unit, stem->name, len) != 0)
			continue;
		if (*per && strcasecmp(per, "ps") != 0 && strcasecmp(per, "/s") != 0 &&
		    strcasecmp(per, "/sec") != 0)
			continue;
		if (stem->value)
			return (int)stem->value;
		/* A lone B means something only where the letter case looks deliberate. */
		if (*unit == 'b')
			return *per || capital_prefix ? 1 : 0;
		return *per && islower((unsigned char)per[1]) ? 8 : 0;
	}
	return -1;
}

int parse_rate(const char *text, struct rate *rate, struct rdmasim_error *err)
{
	static const char prefixes[] = "kmgt";
	struct decimal number;
	const char *unit = read_decimal(text, &number), *prefix;
	uint64_t factor = 1;
	int bits = -1;

	*rate = (struct rate){ .of_link = unit && same(unit, "%") };
	if (rate->of_link)
		return parse_share(text, &rate->amount, err);
	if (unit && !*unit && !number.digits)
		return 0;
	if (unit && *unit) {
		prefix = strchr(prefixes, tolower((unsigned char)*unit));
		for (const char *step = prefixes; prefix && step <= prefix; step++)
			factor *= 1000;
		bits = prefix && !unit[1] ?
			1 :
			unit_bits(unit + !!prefix, isupper((unsigned char)*unit));
	}
	if (bits < 0)
		return error_set(err, -EINVAL,
				 "'%.60s' is not a rate such as 100Gb/s, 12.5GB/s or 50%%", text);
	if (!bits)
		return error_set(err, -EINVAL,
				 "'%.60s' is ambiguous: write Gb/s for bits or GB/s for bytes",
				 text);
	if (!scale(number, factor * bits, UINT64_C(100000000000000), &rate->amount))
		return error_set(err, -EINVAL, "%.60s is above the limit of 100Tb/s", text);
	return 0;
}

int parse_errno(const char *text, int *code, struct rdmasim_error *err)
{
	struct suggestion suggestion = { .typed = text };

	if (!strcasecmp(text, "ENOTSUP"))
		text = "EOPNOTSUPP";
	for (int i = 1; i <= EHWPOISON; i++) {
		const char *name = strerrorname_np(i);

		if (name && !strcasecmp(name, text)) {
			*code = -i;
			return 0;
		}
		if (name)
			suggestion_offer(&suggestion, name);
	}
	return suggestion_error(&suggestion, "errno", err);
}

int parse_guid(const char *text, uint64_t *guid, struct rdmasim_error *err)
{
	size_t digits = 0, group = 0, len = strlen(text);
	const char *at = text;
	uint64_t value = 0;

	if (same(text, "0") || !strncasecmp(text, "0x", 2))
		return parse_number(text, UINT64_MAX, guid, err);
	for (; *at; at++) {
		if (*at == ':' && group == (len == 19 ? 4 : 2)) {
			group = 0;
		} else if (hex_digit(*at) >= 0) {
			value = value << 4 | hex_digit(*at);
			digits++;
			group++;
		} else {
			break;
		}
	}
	if (*at || digits != 16 || (len != 16 && len != 19 && len != 23))
		return error_set(err, -EINVAL, "'%.60s' is not a GUID such as 0002:c903:00a1:b2c0",
				 text);
	*guid = value;
	return 0;
}

int parse_gid(const char *text, uint8_t gid[16], struct rdmasim_error *err)
{
	memset(gid, 0, 16);
	if (same(text, "0") || inet_pton(AF_INET6, text, gid) == 1)
		return 0;
	gid[10] = gid[11] = 0xff;
	if (inet_pton(AF_INET, text, gid + 12) == 1)
		return 0;
	return error_set(err, -EINVAL,
			 "'%.60s' is not a GID such as fe80::2:c903:a1:b2c1 or 192.0.2.10", text);
}

int parse_address(const char *text, uint8_t *bytes, size_t room, struct rdmasim_error *err)
{
	const char *at = text;

	for (size_t count = 0; count < room && hex_digit(at[0]) >= 0 && hex_digit(at[1]) >= 0;
	     at += 3) {
		bytes[count++] = hex_digit(at[0]) * 16 + hex_digit(at[1]);
		if (!at[2])
			return (int)count;
		if (at[2] != ':' && at[2] != '-')
			break;
	}
	return error_set(err, -EINVAL, "'%.60s' is not an address such as 02:00:00:d4:e5:f0", text);
}
