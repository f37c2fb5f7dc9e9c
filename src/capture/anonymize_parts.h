/* What the files of the anonymizer share. */
#ifndef CAPTURE_ANONYMIZE_PARTS_H
#define CAPTURE_ANONYMIZE_PARTS_H

#include "capture/anonymize.h"
#include "model/address.h"

/* Sizes in bytes. */
#define IPV4_SIZE 4
#define GUID_SIZE 8
#define GID_SIZE 16

/* Returns the number that replaces @value. The first value of each kind gets 1. */
uint32_t anonymize_number(struct anonymizer *anonymizer, enum identifier_kind kind, uint64_t value);

/* Returns 0 if @value has no number yet. */
uint32_t anonymize_known_number(const struct anonymizer *anonymizer, enum identifier_kind kind,
				uint64_t value);

/* anonymize_address.c. The size tells what an address is: IPv4, MAC, GUID, GID or IPoIB. */
bool anonymize_knows_address(const struct anonymizer *anonymizer, const uint8_t *bytes,
			     size_t size);
void anonymize_learn_vendor(struct anonymizer *anonymizer, const uint8_t *bytes, size_t size);
void anonymize_address(struct anonymizer *anonymizer, uint8_t *bytes, size_t size);
void anonymize_ipv6(struct anonymizer *anonymizer, uint8_t bytes[GID_SIZE]);
void anonymize_uuid(struct anonymizer *anonymizer, uint8_t bytes[GID_SIZE]);

/* What the name of a file, or the label of a line, says about the text. */
enum text_kind {
	TEXT_ANY,
	TEXT_VERSION, /* 1.2.3.4 is probably no address */
	TEXT_ADDRESS, /* decimal digits alone are probably an address */
};

/*
 * If an identifier starts at @at, which points into @text, these append its replacement and return
 * its length. Otherwise they return 0.
 */
size_t anonymize_address_at(struct anonymizer *anonymizer, const char *text, const char *at,
			    enum text_kind kind, struct text *out); /* anonymize_spellings.c */
size_t anonymize_name_at(struct anonymizer *anonymizer, const char *text, const char *at,
			 struct text *out); /* anonymize_names.c */

/* anonymize_names.c. These append the replacement, and learn the names for other texts. */
void anonymize_serial_number(struct anonymizer *anonymizer, const char *serial, size_t len,
			     struct text *out);
void anonymize_node_desc(struct anonymizer *anonymizer, const char *device, const char *content,
			 struct text *out);

#endif
