/* The loader's messages, and the checks that values of several types need. */
#include "hostfile/loader.h"

#include "base/path.h"

void loader_warn(struct loader *loader, struct place place, struct rdmasim_error *cause)
{
	const struct world *world = &loader->host->world;

	error_prepend_place(cause, place);
	if (world->warn)
		world->warn(world->warn_data, cause->message);
}

const struct doc *loader_get_own(const struct device_config *device, const struct doc *map,
				 const char *name)
{
	const struct doc *value = doc_get(map, name);

	return value && value->place.file == device->place.file ? value : NULL;
}

int loader_bad_value(struct loader *loader, const struct doc *value, const char *what)
{
	error_prepend(loader->err, "%.80s", what);
	return loader_locate(loader, value->place);
}

int loader_unknown_word(struct loader *loader, const struct doc *word, const char *what,
			const struct suggestion *suggestion)
{
	suggestion_error(suggestion, what, loader->err);
	return loader_locate(loader, word->place);
}

int loader_expect(struct loader *loader, const struct doc *value, enum doc_kind kind,
		  const char *what)
{
	static const char *const kind_names[] = {
		[DOC_NULL] = "nothing",
		[DOC_TEXT] = "a single value",
		[DOC_LIST] = "a list",
		[DOC_MAP] = "a mapping",
	};

	if (value->kind != kind)
		return loader_error(loader, value->place, "%.80s must be %s, not %s", what,
				    kind_names[kind], kind_names[value->kind]);
	if (kind == DOC_TEXT && strlen(value->text) != value->len)
		return loader_error(loader, value->place, "%.80s must not hold a NUL", what);
	return 0;
}

int loader_check_name(struct loader *loader, const struct doc *value, const char *what, size_t max)
{
	/* A null keeps the text that it was written with, so a counter can be called "null". */
	if (value->kind != DOC_NULL && loader_expect(loader, value, DOC_TEXT, what) < 0)
		return -EINVAL;
	if (value->len > max)
		return loader_error(loader, value->place,
				    "%s '%.80s' is longer than the limit of %zu bytes", what,
				    value->text, max);
	if (!path_is_file_name(value->text, value->len))
		return loader_error(loader, value->place,
				    "%s '%.80s' cannot be a file's name: it is empty, '.' or '..', "
				    "or holds a '/'",
				    what, value->text);
	return 0;
}
