/*
 * Replacing the values that identify a machine. Equal values get equal replacements, and different
 * values get different replacements. A replacement is a running number, so the original cannot be
 * worked out from it.
 *
 * Some spellings, such as twelve decimal digits, are taken for an address only if that address is
 * known from elsewhere. So every text should pass through once before any result is used.
 */
#ifndef CAPTURE_ANONYMIZE_H
#define CAPTURE_ANONYMIZE_H

#include "base/map.h"
#include "base/text.h"

/* Each kind of value is numbered separately. */
enum identifier_kind {
	IDENTIFIER_VENDOR, /* the first three bytes of a MAC address or a GUID; they are kept */
	IDENTIFIER_NOT_VENDOR, /* three such bytes that may be random, and are replaced */
	IDENTIFIER_GUID_MIDDLE, /* the two bytes between a GUID's vendor and its unit */
	IDENTIFIER_UNIT, /* the last three bytes of a MAC address or a GUID */
	IDENTIFIER_SUBNET_PREFIX,
	IDENTIFIER_IPV4_ADDRESS,
	IDENTIFIER_UUID,
	IDENTIFIER_HOST_NAME,
	IDENTIFIER_DOMAIN,
	IDENTIFIER_SERIAL_NUMBER,
	IDENTIFIER_KINDS
};

/* It starts as { 0 }. */
struct anonymizer {
	struct map numbers[IDENTIFIER_KINDS]; /* from each value to the number that replaces it */
	uint64_t name_lengths[IDENTIFIER_KINDS]; /* bit n is set if a known name has n + 1 bytes */
	bool out_of_memory;
};

void anonymize_free(struct anonymizer *anonymizer);

/* From now on, this name of a host and its domain are replaced wherever they occur. */
void anonymize_learn_host(struct anonymizer *anonymizer, const char *name, size_t len);

/* These two append to @out, and return 0 or -ENOMEM. @dir_name is that of the file's directory. */
int anonymize_text(struct anonymizer *anonymizer, const char *text, struct text *out);
int anonymize_file(struct anonymizer *anonymizer, const char *dir_name, const char *name,
		   const char *data, size_t len, struct text *out);

uint64_t anonymize_prefix(struct anonymizer *anonymizer, uint64_t prefix);

#endif
