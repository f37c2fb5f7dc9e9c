/* Tables that give names to numbers. */
#include "base/names.h"

#include <ctype.h>

#include "base/text.h"

#define IGNORED_CHARACTERS " -_"

bool same_word(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, IGNORED_CHARACTERS);
		b += strspn(b, IGNORED_CHARACTERS);
		if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
			return false;
		if (*a == '\0')
			return true;
	}
}

const char *name_of(const struct named *table, uint32_t value, const char *otherwise)
{
	for (const struct named *row = table; row->name; row++)
		if (row->value == value)
			return row->name;
	return otherwise;
}

/* Lists only the first name of each value, because its later names are other spellings. */
static void list_choices(const struct named *table, struct text *choices)
{
	for (const struct named *row = table; row->name; row++) {
		if (name_of(table, row->value, NULL) != row->name)
			continue;
		if (choices->len > 0)
			text_put(choices, ", ");
		text_put(choices, row->name);
	}
}

int parse_named(const char *text, const struct named *table, uint32_t *out,
		struct rdmasim_error *err)
{
	AUTO(text_free) struct text choices = { 0 };

	for (const struct named *row = table; row->name; row++) {
		if (same_word(row->name, text)) {
			*out = row->value;
			return 0;
		}
	}
	if (err)
		list_choices(table, &choices);
	return error_set(err, -EINVAL, "'%.60s' is none of %s", text, text_string(&choices));
}

bool is_listed(const char *const *words, const char *word)
{
	for (const char *const *listed = words; *listed; listed++)
		if (same(*listed, word))
			return true;
	return false;
}
