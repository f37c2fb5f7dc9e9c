/* Tables that give names to numbers. */
#include "base/names.h"

#include <ctype.h>

#include "base/text.h"

bool same_word(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, " -_");
		b += strspn(b, " -_");
		if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
			return false;
		if (!*a)
			return true;
	}
}

const char *name_of(const struct named *table, uint32_t value, const char *otherwise)
{
	for (; table->name; table++)
		if (table->value == value)
			return table->name;
	return otherwise;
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
	/* Only the first name of each value is offered; later ones are other spellings. */
	for (const struct named *row = table; err && row->name; row++)
		if (name_of(table, row->value, NULL) == row->name)
			text_printf(&choices, "%s%s", choices.len ? ", " : "", row->name);
	return error_set(err, -EINVAL, "'%.60s' is none of %s", text, text_string(&choices));
}

bool is_listed(const char *const *words, const char *word)
{
	while (*words && !same(*words, word))
		words++;
	return *words;
}
