/* The models and hosts that are built in. embed.py makes their tables from models/ and hosts/. */
#include "base/names.h"
#include "base/suggest.h"
#include "hostfile/hostfile.h"

const struct builtin *builtin_find(const struct builtin *table, const char *what, const char *name,
				   struct rdmasim_error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (const struct builtin *row = table; row->name; row++)
		if (same_word(row->name, name))
			return row;
	for (const struct builtin *row = table; row->name; row++)
		suggestion_offer(&suggestion, row->name);
	suggestion_error(&suggestion, what, err);
	return NULL;
}
