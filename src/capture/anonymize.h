/*
 * Replacing the values that identify a machine. Equal values get equal replacements, and different
 * values get different replacements.
 */
#ifndef CAPTURE_ANONYMIZE_H
#define CAPTURE_ANONYMIZE_H

#include "base/map.h"
#include "base/text.h"

/* Each kind of value is numbered separately. */
enum identifier_kind {
	IDENTIFIER_UNIT, /* the last three bytes of a MAC address or a GUID */
	IDENTIFIER_GUID_MIDDLE, /* the two bytes between a GUID's vendor and its unit */
	IDENTIFIER_SUBNET_PREFIX,
	IDENTIFIER_IPV4_ADDRESS,
	IDENTIFIER_HOST_NAME,
	IDENTIFIER_SERIAL_NUMBER,
	IDENTIFIER_KINDS
};

/* It starts as { 0 }. */
struct anonymizer {
	struct map numbers[IDENTIFIER_KINDS]; /* from each value to the number that replaces it */
	bool out_of_memory;
};

void anonymize_free(struct anonymizer *anonymizer);

/*
 * These two append to @out, and return 0 or -ENOMEM. They recognise a host's name only after
 * anonymize_file() has seen that name in a file called node_desc.
 */
int anonymize_text(struct anonymizer *anonymizer, const char *text, struct text *out);
int anonymize_file(struct anonymizer *anonymizer, const char *name, const char *data, size_t len,
		   struct text *out);

uint64_t anonymize_prefix(struct anonymizer *anonymizer, uint64_t prefix);

#endif
