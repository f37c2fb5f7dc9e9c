/* Values as people type them. Each parser returns 0, or -EINVAL with the cause in @err. */
#ifndef UTIL_PARSE_H
#define UTIL_PARSE_H

#include "util/error.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define SHARE_WHOLE UINT64_C(1000000000) /* a share is in billionths */

/* Bits per second, or a share of the link's rate. */
struct rate {
	uint64_t amount;
	bool of_link;
};

/* A table of these ends with a NULL name. */
struct named {
	const char *name;
	uint32_t value;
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

/* Any letter case; spaces, '-' and '_' make no difference. */
bool same_word(const char *a, const char *b);
int parse_named(const char *text, const struct named *table, uint32_t *out,
		struct rdmasim_error *err);
const char *name_of(const struct named *table, uint32_t value, const char *otherwise);

#define SUGGESTION_CHOICES 12

/* Finds the likeliest correction of a typo among the words offered to it. */
struct suggestion {
	const char *typed, *best;
	size_t distance;
	const char *first[SUGGESTION_CHOICES]; /* shown instead if none is near */
	size_t offered;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);
void suggestion_offer_all(struct suggestion *suggestion, const char *const *words); /* up to NULL */

/* "unknown WHAT 'typed'; did you mean 'best'?". Returns -EINVAL. */
int suggestion_error(const struct suggestion *suggestion, const char *what,
		     struct rdmasim_error *err);

/* Whether @word is exactly one of @words, which NULL ends. */
bool is_listed(const char *const *words, const char *word);

/* In @pattern, '*' stands for any run of characters but '/'. Nothing else is special. */
bool glob_matches(const char *pattern, const char *text);

/* Whether @name can be one step of a path that stays inside its directory. */
bool is_file_name(const char *name, size_t len);
int check_relative_path(const char *path, struct rdmasim_error *err);

#define PATH_DEPTH_MAX 16
#define PATH_LENGTH_MAX 1023

#endif
