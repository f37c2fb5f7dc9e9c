/* Parsers for numbers, durations, rates and errnos. The arithmetic is exact: it uses no floats. */
#include "base/parse.h"

#include <ctype.h>
#include <limits.h>
#include <strings.h>

#include "base/errno_names.h"
#include "base/names.h"
#include "base/suggest.h"

#define DECIMAL_DIGITS_MAX 19 /* any number of this many digits fits in 64 bits */

#define NS_PER_MINUTE (60 * NS_PER_S)
#define NS_PER_HOUR (60 * NS_PER_MINUTE)
#define NS_PER_DAY (24 * NS_PER_HOUR)
#define NS_PER_YEAR (365 * NS_PER_DAY)
#define DURATION_MAX (100 * NS_PER_YEAR)

#define KILO UINT64_C(1000)
#define MEGA (1000 * KILO)
#define GIGA (1000 * MEGA)
#define TERA (1000 * GIGA)
#define RATE_MAX (100 * TERA)

/* A number with a fraction: 2.5 has the digits 25 and the divisor 10. */
struct decimal {
	unsigned __int128 digits;
	uint64_t divisor;
};

/* What the unit of a rate counts. */
enum rate_unit { UNIT_UNKNOWN, UNIT_AMBIGUOUS, UNIT_BITS, UNIT_BYTES };

int parse_hex_digit(char c)
{
	if (isdigit((unsigned char)c))
		return c - '0';
	if (isxdigit((unsigned char)c))
		return tolower((unsigned char)c) - 'a' + 10;
	return -1;
}

static bool same_ignoring_case(const char *a, const char *b)
{
	return strcasecmp(a, b) == 0;
}

int parse_number(const char *text, uint64_t max, uint64_t *out, struct rdmasim_error *err)
{
	unsigned __int128 value = 0;
	const char *at = text;
	int base = 10;

	if (strncasecmp(text, "0x", strlen("0x")) == 0) {
		at += strlen("0x");
		base = 16;
	}
	do {
		int digit = parse_hex_digit(*at);

		if (digit < 0 || digit >= base)
			return error_set(err, -EINVAL,
					 "'%.60s' is not a whole number such as 26 or 0x1a", text);
		value = value * base + digit;
		if (value > max)
			return error_set(err, -EINVAL, "%.60s is above the limit of %" PRIu64, text,
					 max);
		at++;
	} while (*at);
	*out = value;
	return 0;
}

int parse_bool(const char *text, bool *out, struct rdmasim_error *err)
{
	static const struct named words[] = {
		{ .name = "true", .value = true },
		{ .name = "false", .value = false },
		{ .name = "yes", .value = true },
		{ .name = "no", .value = false },
		{ .name = "on", .value = true },
		{ .name = "off", .value = false },
		{ .name = "1", .value = true },
		{ .name = "0", .value = false },
		{ 0 },
	};
	uint32_t value;

	if (parse_named(text, words, &value, NULL) < 0)
		return error_set(err, -EINVAL, "'%.60s' is neither true nor false", text);
	*out = value;
	return 0;
}

/* Reads "12" or "2.5" and any spaces after it. Returns the rest of @text, or NULL if it cannot. */
static const char *read_decimal(const char *text, struct decimal *number)
{
	unsigned int digit_count = 0;
	bool in_fraction = false;
	const char *at;

	*number = (struct decimal){ .divisor = 1 };
	for (at = text;; at++) {
		if (*at == '.' && !in_fraction) {
			in_fraction = true;
			continue;
		}
		if (!isdigit((unsigned char)*at))
			break;
		digit_count++;
		if (digit_count > DECIMAL_DIGITS_MAX)
			return NULL;
		number->digits = number->digits * 10 + (*at - '0');
		if (in_fraction)
			number->divisor *= 10;
	}
	if (digit_count == 0)
		return NULL;
	return at + strspn(at, " ");
}

/* Sets @out to @number times @factor, rounded down. Returns whether that is at most @max. */
static bool scale(struct decimal number, uint64_t factor, uint64_t max, uint64_t *out)
{
	unsigned __int128 value = number.digits * factor / number.divisor;

	*out = value;
	return value <= max;
}

/* Zero is the same in every unit, so it may be written without one. */
static bool is_bare_zero(struct decimal number, const char *unit)
{
	return number.digits == 0 && *unit == '\0';
}

/* Returns the nanoseconds in a unit of time, or 0 if there is no such unit. */
static uint64_t ns_per_unit(const char *unit)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {
		{ .name = "ns", .ns = 1 },
		{ .name = "us", .ns = NS_PER_US },
		{ .name = "ms", .ns = NS_PER_MS },
		{ .name = "s", .ns = NS_PER_S },
		{ .name = "m", .ns = NS_PER_MINUTE },
		{ .name = "min", .ns = NS_PER_MINUTE },
		{ .name = "h", .ns = NS_PER_HOUR },
		{ .name = "d", .ns = NS_PER_DAY },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (same_ignoring_case(unit, units[i].name))
			return units[i].ns;
	return 0;
}

int parse_duration(const char *text, uint64_t *ns, struct rdmasim_error *err)
{
	struct decimal number;
	const char *unit = read_decimal(text, &number);
	uint64_t factor = unit ? ns_per_unit(unit) : 0;

	if (unit && is_bare_zero(number, unit)) {
		*ns = 0;
		return 0;
	}
	if (factor == 0)
		return error_set(err, -EINVAL,
				 "'%.60s' is not a duration such as 250ms, 2.5s or 1h", text);
	if (!scale(number, factor, DURATION_MAX, ns))
		return error_set(err, -EINVAL, "%.60s is above the limit of 100 years", text);
	return 0;
}

int parse_share(const char *text, uint64_t *share, struct rdmasim_error *err)
{
	struct decimal number;
	const char *unit = read_decimal(text, &number);
	uint64_t factor;

	if (unit && same(unit, "%"))
		factor = SHARE_WHOLE / 100;
	else if (unit && same(unit, ""))
		factor = SHARE_WHOLE;
	else
		return error_set(err, -EINVAL, "'%.60s' is not a share such as 1%% or 0.01", text);

	if (!scale(number, factor, SHARE_WHOLE, share))
		return error_set(err, -EINVAL, "%.60s is more than 100%%", text);
	return 0;
}

/* Returns the factor that a metric prefix stands for, or 1 if @letter is not a prefix. */
static uint64_t prefix_factor(char letter)
{
	switch (tolower((unsigned char)letter)) {
	case 'k':
		return KILO;
	case 'm':
		return MEGA;
	case 'g':
		return GIGA;
	case 't':
		return TERA;
	default:
		return 1;
	}
}

/* Whether @unit is @stem, alone or followed by a way to write "per second". */
static bool has_stem(const char *unit, const char *stem)
{
	static const char *const endings[] = { "", "ps", "/s", "/sec" };
	size_t len = strlen(stem);

	if (strncasecmp(unit, stem, len) != 0)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (same_ignoring_case(unit + len, endings[i]))
			return true;
	return false;
}

/* Tells what a unit such as "b/s" or "Bps" counts. @unit does not include the metric prefix. */
static enum rate_unit classify_unit(const char *unit, bool prefix_is_capital)
{
	bool has_ending;

	if (has_stem(unit, "bit") || has_stem(unit, "bits"))
		return UNIT_BITS;
	if (has_stem(unit, "byte") || has_stem(unit, "bytes"))
		return UNIT_BYTES;
	if (!has_stem(unit, "b"))
		return UNIT_UNKNOWN;

	/*
	 * A single letter tells bits from bytes only where its case looks deliberate. It does in
	 * "Gb", "gb/s" and "GB/s", but not in "gb", "GB" or "GB/S".
	 */
	has_ending = unit[1] != '\0';
	if (unit[0] == 'b' && (has_ending || prefix_is_capital))
		return UNIT_BITS;
	if (unit[0] == 'B' && has_ending && islower((unsigned char)unit[2]))
		return UNIT_BYTES;
	return UNIT_AMBIGUOUS;
}

/* Tells what a unit such as "Gb/s" counts, and sets @factor to the value of its metric prefix. */
static enum rate_unit read_rate_unit(const char *unit, uint64_t *factor)
{
	*factor = prefix_factor(unit[0]);
	if (*factor == 1)
		return classify_unit(unit, false);
	if (unit[1] == '\0')
		return UNIT_BITS; /* A prefix alone, as in "100G", means bits. */
	return classify_unit(unit + 1, isupper((unsigned char)unit[0]));
}

int parse_rate(const char *text, struct rate *rate, struct rdmasim_error *err)
{
	struct decimal number;
	const char *unit = read_decimal(text, &number);
	enum rate_unit counted = UNIT_UNKNOWN;
	uint64_t factor = 1;

	*rate = (struct rate){ 0 };
	if (unit) {
		if (is_bare_zero(number, unit))
			return 0;
		if (same(unit, "%")) {
			rate->of_link = true;
			return parse_share(text, &rate->amount, err);
		}
		counted = read_rate_unit(unit, &factor);
	}
	if (counted == UNIT_UNKNOWN)
		return error_set(err, -EINVAL,
				 "'%.60s' is not a rate such as 100Gb/s, 12.5GB/s or 50%%", text);
	if (counted == UNIT_AMBIGUOUS)
		return error_set(err, -EINVAL,
				 "'%.60s' is ambiguous: write Gb/s for bits or GB/s for bytes",
				 text);
	if (counted == UNIT_BYTES)
		factor *= CHAR_BIT;
	if (!scale(number, factor, RATE_MAX, &rate->amount))
		return error_set(err, -EINVAL, "%.60s is above the limit of 100Tb/s", text);
	return 0;
}

int parse_errno(const char *text, int *code, struct rdmasim_error *err)
{
	struct suggestion suggestion = { .typed = text };

	/* On Linux these two names have one number, which is listed only as EOPNOTSUPP. */
	if (same_ignoring_case(text, "ENOTSUP")) {
		*code = -EOPNOTSUPP;
		return 0;
	}
	for (int number = 1; number <= ERRNO_LAST; number++) {
		const char *name = errno_names_find(number);

		if (!name)
			continue;
		if (same_ignoring_case(name, text)) {
			*code = -number;
			return 0;
		}
		suggestion_offer(&suggestion, name);
	}
	return suggestion_error(&suggestion, "errno", err);
}
