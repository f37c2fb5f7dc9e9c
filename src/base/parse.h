/*
 * Parsers for values as people type them. Unless its comment says otherwise, a parser returns 0,
 * or -EINVAL with the cause in @err.
 */
#ifndef BASE_PARSE_H
#define BASE_PARSE_H

#include "base/error.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"

/* A share is a fraction of a whole, counted in billionths. */
#define SHARE_WHOLE UINT64_C(1000000000)

struct rate {
	uint64_t amount; /* bits per second, or a share if @of_link is set */
	bool of_link; /* the rate is relative to the link's rate */
};

/* Returns the value of a hexadecimal digit, or -1 for any other character. */
int parse_hex_digit(char c);

/* Accepts "26" or "0x1a", up to @max. A leading zero does not mean octal. */
int parse_number(const char *text, uint64_t max, uint64_t *out, struct rdmasim_error *err);

/* Accepts true, yes, on and 1, and their opposites. */
int parse_bool(const char *text, bool *out, struct rdmasim_error *err);

/* Accepts "250ms", "2.5s" or "1h". Only zero needs no unit. */
int parse_duration(const char *text, uint64_t *ns, struct rdmasim_error *err);

/* Accepts "1%" or "0.01", up to the whole. */
int parse_share(const char *text, uint64_t *share, struct rdmasim_error *err);

/* Accepts "100Gb/s", "12.5GB/s" or "50%". A unit that could be bits or bytes is refused. */
int parse_rate(const char *text, struct rate *rate, struct rdmasim_error *err);

/* Accepts a name such as "EIO", and sets @code to the negative errno. */
int parse_errno(const char *text, int *code, struct rdmasim_error *err);

/* Accepts 16 hexadecimal digits, whole or in groups of two or four; or a number such as "0x1a". */
int parse_guid(const char *text, uint64_t *guid, struct rdmasim_error *err);

/* Accepts an IPv6 address, an IPv4 address, which is mapped into IPv6, or "0". */
int parse_gid(const char *text, uint8_t gid[16], struct rdmasim_error *err);

/* Accepts up to @room bytes between colons or dashes, as in a MAC address. Returns their count. */
int parse_address(const char *text, uint8_t *bytes, size_t room, struct rdmasim_error *err);

#endif
