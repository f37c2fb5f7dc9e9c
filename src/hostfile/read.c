/* Reading mappings and values as the rows of their keys describe them. */
#include "hostfile/loader.h"

int loader_check_text(struct loader *loader, const struct key *key, const struct doc *value)
{
	if (loader_expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	if (value->len > key->max)
		return loader_error(loader, value->place,
				    "%s is longer than the limit of %" PRIu64 " bytes", key->name,
				    key->max);
	return 0;
}

static int read_text(struct loader *loader, const struct key *key, const struct doc *value,
		     const char **text)
{
	if (loader_check_text(loader, key, value) < 0)
		return -EINVAL;
	*text = arena_string(loader->keep, value->text);
	if (!*text)
		return loader_no_memory(loader);
	return 0;
}

static int read_file_name(struct loader *loader, const struct key *key, const struct doc *value,
			  const char **name)
{
	if (loader_check_name(loader, value, key->noun ?: key->name, key->max) < 0)
		return -EINVAL;
	return read_text(loader, key, value, name);
}

int loader_read_netdev_name(struct loader *loader, const struct key *key, const struct doc *value,
			    char name[NETDEV_NAME_SIZE])
{
	if (value->kind == DOC_TEXT && value->len == 0)
		return 0;
	if (loader_check_name(loader, value, "a netdev's name", key->max) < 0)
		return -EINVAL;
	copy_string(name, NETDEV_NAME_SIZE, value->text);
	return 0;
}

int loader_read_gid(struct loader *loader, const struct doc *value, uint8_t gid[16])
{
	if (loader_expect(loader, value, DOC_TEXT, "a GID") < 0)
		return -EINVAL;
	if (value->len > 0 && parse_gid(value->text, gid, loader->err) < 0)
		return loader_locate(loader, value->place);
	return 0;
}

static int read_choices(struct loader *loader, const struct key *key, const struct doc *list,
			void *object)
{
	uint32_t bits = 0;

	if (loader_expect(loader, list, DOC_LIST, key->name) < 0)
		return -EINVAL;
	for (uint32_t i = 0; i < list->len; i++) {
		const struct doc *item = list->items[i];
		uint32_t bit;

		if (loader_expect(loader, item, DOC_TEXT, key->name) < 0)
			return -EINVAL;
		if (parse_named(item->text, key->names, &bit, loader->err) < 0)
			return loader_bad_value(loader, item, key->name);
		bits |= bit;
	}
	key_store(key, object, bits);
	return 0;
}

static int read_single_value(struct loader *loader, const struct key *key, const struct doc *value,
			     void *object)
{
	int ret;

	if (loader_expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	ret = key_parse(key, value->text, object, loader->err);
	if (ret == -ERANGE)
		return loader_locate(loader, value->place);
	if (ret < 0)
		return loader_bad_value(loader, value, key->name);
	return 0;
}

int loader_read_field(struct loader *loader, const struct key *key, const struct doc *value,
		      void *object)
{
	void *field = (char *)object + key->offset;

	switch (key->type) {
	case KEY_TEXT:
		return read_text(loader, key, value, field);
	case KEY_FILE_NAME:
		return read_file_name(loader, key, value, field);
	case KEY_NETDEV_NAME:
		return loader_read_netdev_name(loader, key, value, field);
	case KEY_GID:
		return loader_read_gid(loader, value, field);
	case KEY_CHOICES:
		return read_choices(loader, key, value, object);
	default:
		return read_single_value(loader, key, value, object);
	}
}

int loader_read_integer(struct loader *loader, const struct key *key, const struct doc *value,
			uint64_t *result)
{
	struct key into_result = *key;

	*result = key->default_value;
	if (!value)
		return 0;
	into_result.offset = 0;
	into_result.size = sizeof(*result);
	return read_single_value(loader, &into_result, value, result);
}

/* Returns @ret. If that is a refusal of @key's value, its message gets the key's hint. */
static int add_hint(struct loader *loader, const struct key *key, int ret)
{
	struct rdmasim_error cause;

	if (ret != -EINVAL || !key->hint || !loader->err)
		return ret;
	cause = *loader->err;
	error_write(loader->err, "%s (%s)", cause.message, key->hint);
	return ret;
}

int loader_get_u32(struct loader *loader, const struct doc *map, enum key_section_id section,
		   const char *name, uint32_t *result)
{
	const struct key *key = key_find(section, name);
	uint64_t value;

	if (loader_read_integer(loader, key, doc_get(map, name), &value) < 0) {
		add_hint(loader, key, -EINVAL);
		return -EINVAL;
	}
	*result = value;
	return 0;
}

/* Checks a key for which @section has no row. It is allowed only if it has the ignored prefix. */
static int check_unknown_key(struct loader *loader, const struct doc_pair *pair,
			     enum key_section_id section)
{
	const char *ignored_prefix = key_sections[section].ignored_prefix;
	const struct doc *name = pair->key;

	if (ignored_prefix && after_prefix(name->text, ignored_prefix))
		return 0;
	if (strstr(name->text, NO_BREAK_SPACE))
		return loader_error(loader, name->place,
				    "this key has a no-break space; YAML takes only plain ones");
	return loader_unknown_key(loader, pair, section);
}

int loader_check_keys(struct loader *loader, const struct doc *map, const char *what,
		      enum key_section_id section)
{
	if (loader_expect(loader, map, DOC_MAP, what) < 0)
		return -EINVAL;
	doc_each_pair(pair, map) {
		if (key_find(section, pair->key->text))
			continue;
		if (check_unknown_key(loader, pair, section) < 0)
			return -EINVAL;
	}
	return 0;
}

static int read_pair(struct loader *loader, const struct doc_pair *pair,
		     enum key_section_id section, void *object)
{
	const struct key *key;

	if (key_find(key_sections[section].includes, pair->key->text))
		return 0;
	key = key_find(section, pair->key->text);
	if (!key)
		return check_unknown_key(loader, pair, section);
	if (pair->value->kind == DOC_NULL)
		return 0;
	if (key->read)
		return add_hint(loader, key, key->read(loader, key, pair->value, object));
	if (key->size)
		return add_hint(loader, key, loader_read_field(loader, key, pair->value, object));
	return 0;
}

int loader_read_keys(struct loader *loader, const struct doc *map, const char *what,
		     enum key_section_id section, void *object)
{
	if (loader_expect(loader, map, DOC_MAP, what) < 0)
		return -EINVAL;
	doc_each_pair(pair, map) {
		int ret = read_pair(loader, pair, section, object);

		if (ret < 0)
			return ret;
	}
	return 0;
}
