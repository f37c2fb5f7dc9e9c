/* Tables that give names to numbers, and matching a name as people type it. */
#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include "base/error.h"

/* A row of a table that ends with a NULL name. Of a value's several names, the first is printed. */
struct named {
	const char *name;
	uint32_t value;
};

/* Compares two words. Letter case, spaces, '-' and '_' make no difference. */
bool same_word(const char *a, const char *b);

/* Finds @text in @table. Returns 0, or -EINVAL with the choices in @err. */
int parse_named(const char *text, const struct named *table, uint32_t *out,
		struct rdmasim_error *err);

/* Returns the name of @value, or @otherwise if the table has none. */
const char *name_of(const struct named *table, uint32_t value, const char *otherwise);

/* Whether @word is exactly one of @words. The list ends with NULL. */
bool is_listed(const char *const *words, const char *word);

#endif
