/* Reading mappings by a table of keys, and the readers of plain values. */
#include "base/names.h"
#include "base/path.h"
#include "base/suggest.h"
#include "hostfile/loader.h"

void loader_free(struct loader *loader)
{
	arena_free(&loader->scratch);
	map_free(&loader->models);
}

int loader_check_size(struct loader *loader, struct place place)
{
	if (loader->keep->total + loader->scratch.total <= DESCRIPTION_SIZE_MAX)
		return 0;
	return error_at(loader->err, place,
			"the host's description passes the limit of %d MiB here",
			DESCRIPTION_SIZE_MAX >> 20);
}

int expect(struct loader *loader, const struct doc *value, enum doc_kind kind, const char *what)
{
	static const char *const kinds[] = {
		[DOC_NULL] = "nothing",
		[DOC_TEXT] = "a single value",
		[DOC_LIST] = "a list",
		[DOC_MAP] = "a mapping",
	};

	if (value->kind != kind)
		return error_at(loader->err, value->place, "%.80s must be %s, not %s", what,
				kinds[kind], kinds[value->kind]);
	if (kind == DOC_TEXT && strlen(value->text) != value->len)
		return error_at(loader->err, value->place, "%.80s must not hold a NUL", what);
	return 0;
}

int bad_value(struct loader *loader, const struct doc *value, const char *what)
{
	error_prepend(loader->err, "%.80s", what);
	return error_locate(loader->err, -EINVAL, value->place);
}

int unknown_word(struct loader *loader, const struct doc *word, const char *what,
		 const struct suggestion *suggestion)
{
	suggestion_error(suggestion, what, loader->err);
	return error_locate(loader->err, -EINVAL, word->place);
}

static int unknown_key(struct loader *loader, const struct doc *key, const struct key *keys,
		       const char *const *also)
{
	struct suggestion suggestion = { .typed = key->text };

	if (strstr(key->text, NO_BREAK_SPACE))
		return error_at(loader->err, key->place,
				"this key has a no-break space; YAML takes only plain ones");
	for (; keys->name; keys++)
		suggestion_offer(&suggestion, keys->name);
	if (also)
		suggestion_offer_all(&suggestion, also);
	return unknown_word(loader, key, "key", &suggestion);
}

int read_keys(struct loader *loader, const struct doc *map, const char *what,
	      const struct key *keys, const char *const *also, void *object)
{
	int ret = expect(loader, map, DOC_MAP, what);

	for (uint32_t i = 0; ret == 0 && i < map->len; i++) {
		const struct doc_pair *pair = &map->pairs[i];
		const struct key *key = keys;

		while (key->name && !same(key->name, pair->key->text))
			key++;
		/* At the top, keys that start with x- are a place to keep anchors. */
		if (!key->name && !(also && is_listed(also, pair->key->text)) &&
		    !(keys == host_keys && after_prefix(pair->key->text, "x-")))
			ret = unknown_key(loader, pair->key, keys, also);
		else if (key->read && pair->value->kind != DOC_NULL)
			ret = key->read(loader, key, pair->value, (char *)object + key->offset);
	}
	return ret;
}

int read_u64(struct loader *loader, const struct key *key, const struct doc *value, void *field)
{
	if (expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	if (parse_number(value->text, key->max ?: UINT64_MAX, field, loader->err) < 0)
		return bad_value(loader, value, key->name);
	return 0;
}

int read_u32(struct loader *loader, const struct key *key, const struct doc *value, void *field)
{
	const struct key limited = { key->name, .max = key->max ?: UINT32_MAX };
	uint64_t number = 0;
	int ret = read_u64(loader, &limited, value, &number);

	*(uint32_t *)field = number;
	return ret;
}

int read_guid(struct loader *loader, const struct key *key, const struct doc *value, void *field)
{
	if (expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	if (parse_guid(value->text, field, loader->err) < 0)
		return bad_value(loader, value, key->name);
	return 0;
}

int read_string(struct loader *loader, const struct key *key, const struct doc *value, void *field)
{
	const char **string = field;

	if (expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	if (value->len > key->max)
		return error_at(loader->err, value->place,
				"%s is longer than the limit of %" PRIu64 " bytes", key->name,
				key->max);
	*string = arena_string(loader->keep, value->text);
	return *string ? 0 : loader_no_memory(loader);
}

int read_name(struct loader *loader, const struct key *key, const struct doc *value, void *field)
{
	if (expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	if (parse_named(value->text, key->names, field, loader->err) < 0)
		return bad_value(loader, value, key->name);
	return 0;
}

int read_either(struct loader *loader, const struct key *key, const struct doc *value, void *field)
{
	uint32_t named = 0;
	int ret = read_name(loader, key, value, &named);

	*(bool *)field = named;
	return ret;
}

int read_flags(struct loader *loader, const struct key *key, const struct doc *value, void *field)
{
	uint32_t *flags = field;

	if (expect(loader, value, DOC_LIST, key->name) < 0)
		return -EINVAL;
	*flags = 0;
	for (uint32_t i = 0; i < value->len; i++) {
		uint32_t flag = 0;

		if (read_name(loader, key, value->items[i], &flag) < 0)
			return -EINVAL;
		*flags |= flag;
	}
	return 0;
}

int check_name(struct loader *loader, const struct doc *value, const char *what, size_t max)
{
	if (value->kind != DOC_NULL && expect(loader, value, DOC_TEXT, what) < 0)
		return -EINVAL;
	if (value->len > max)
		return error_at(loader->err, value->place,
				"%s '%.80s' is longer than the limit of %zu bytes", what,
				value->text, max);
	if (!path_is_file_name(value->text, value->len))
		return error_at(loader->err, value->place,
				"%s '%.80s' cannot be a file's name: it is empty, '.' or '..', or "
				"holds a '/'",
				what, value->text);
	return 0;
}
