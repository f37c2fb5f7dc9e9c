/*
 * A mapping of a host file that is being written, such as one device or one port. Every key that is
 * put into it is looked up in the table of keys, which also supplies the defaults and the limits.
 */
#ifndef CAPTURE_MAPPING_H
#define CAPTURE_MAPPING_H

#include "capture/document.h"
#include "hostfile/keys.h"

struct mapping {
	struct document *document;
	enum key_section_id section;
	int node;
};

/* Returns the key's row in the table. To ask for a key that has no row is a bug, and aborts. */
const struct key *mapping_key(enum key_section_id section, const char *name);

struct mapping mapping_new(struct document *document, enum key_section_id section,
			   enum document_style style);

/* Begins @document, and returns the mapping of the whole host, which has its version already. */
struct mapping mapping_begin_host(struct document *document);

/* Leaves the key out if @value is NO_NODE. */
void mapping_put(const struct mapping *mapping, const char *key, int value);

/* Leaves the key out if @node is a mapping or a list with nothing in it. */
void mapping_put_unless_empty(const struct mapping *mapping, const char *key, int node);

/* Leaves the key out if @text is NULL, or is longer than the key allows. */
void mapping_put_text(const struct mapping *mapping, const char *key, const char *text);

/* Writes the name that the key has for @value, or the number if it has no such name. */
void mapping_put_name(const struct mapping *mapping, const char *key, uint32_t value);

/*
 * These leave the key out if @value is its default. For a key whose default is not a constant, they
 * take 0 to mean that the value is not known, and leave that out.
 */
void mapping_put_number(const struct mapping *mapping, const char *key, uint64_t value);
void mapping_put_hex(const struct mapping *mapping, const char *key, uint64_t value, int digits);
void mapping_put_choice(const struct mapping *mapping, const char *key, uint32_t value);
void mapping_put_flags(const struct mapping *mapping, const char *key, uint32_t flags);

#endif
