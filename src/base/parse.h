/* Values as people type them. Each parser returns 0, or -EINVAL with the cause in @err. */
#ifndef BASE_PARSE_H
#define BASE_PARSE_H

#include "base/error.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define SHARE_WHOLE UINT64_C(1000000000) /* a share is in billionths */

/* Bits per second, or a share of the link's rate. */
struct rate {
	uint64_t amount;
	bool of_link;
};

int parse_number(const char *text, uint64_t max, uint64_t *out, struct rdmasim_error *err);
int parse_bool(const char *text, bool *out, struct rdmasim_error *err);
int parse_duration(const char *text, uint64_t *ns, struct rdmasim_error *err);
int parse_share(const char *text, uint64_t *share, struct rdmasim_error *err);
int parse_rate(const char *text, struct rate *rate, struct rdmasim_error *err);
int parse_errno(const char *text, int *code, struct rdmasim_error *err); /* gives it negative */
int parse_guid(const char *text, uint64_t *guid, struct rdmasim_error *err);
int parse_gid(const char *text, uint8_t gid[16], struct rdmasim_error *err);

/* Colon-separated bytes, as in a MAC address. Returns how many. */
int parse_address(const char *text, uint8_t *bytes, size_t room, struct rdmasim_error *err);

#endif
