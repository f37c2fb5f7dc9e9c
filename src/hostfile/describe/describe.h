/*
 * The keys of host files, described for people, editors and the shell. Everything comes from the
 * rows in keys/. @host supplies the drivers. Each function appends to @out, which remembers a
 * failed allocation.
 */
#ifndef HOSTFILE_DESCRIBE_DESCRIBE_H
#define HOSTFILE_DESCRIBE_DESCRIBE_H

#include "base/text.h"
#include "hostfile/hostfile.h"
#include "hostfile/keys.h"

enum describe_format { DESCRIBE_PLAIN, DESCRIBE_SCDOC };

/* list.c: a heading and the section's keys in order of name, or a single key. */
void describe_section(const struct rdmasim_host *host, enum key_section_id section,
		      enum describe_format format, struct text *out);
void describe_key(const struct rdmasim_host *host, const struct key *key,
		  enum describe_format format, struct text *out);

/* schema.c: the JSON Schema of a host file. */
void describe_schema(const struct rdmasim_host *host, struct text *out);

/* facts.c: what follows from a row, apart from its help. */

/*
 * Returns name number @index of those that the key's value is chosen from, or NULL after the last.
 * For a mapping with a fixed set of names, such as `moves`, these are the names in the mapping.
 */
const char *describe_choice(const struct rdmasim_host *host, const struct key *key, size_t index);

/* Whether that name is only another spelling of an earlier name. */
bool describe_choice_is_alias(const struct key *key, size_t index);

/* Finds the capability that a key of `firmware` stands for, and gives its driver. NULL if none. */
const struct rdmasim_capability *describe_find_capability(const struct rdmasim_host *host,
							  const struct key *key,
							  const char **driver_name);

/* Returns -EINVAL if a driver has a capability for which there is no row. */
int describe_check_capabilities(const struct rdmasim_host *host, struct rdmasim_error *err);

/* Each appends whole sentences, with a space before each, or nothing. */
void describe_values(const struct rdmasim_host *host, const struct key *key, struct text *out);
void describe_default(const struct rdmasim_host *host, const struct key *key, struct text *out);

#endif
