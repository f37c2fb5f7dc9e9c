/* The keys that list counters: `hw_counters`, `optional_counters`, `lifespan` and `counters`. */
#include "hostfile/loader.h"
#include "model/pma.h"

/* The counters of one device or port, while they are being read. */
struct counter_list {
	struct loader *loader;
	const struct key *value_key;
	struct counters_config *counters;
	struct doc_draft seen; /* the names so far */
};

/* A message about a bad value names the counter. If @value is NULL, the counter starts at 0. */
static int read_counter_value(struct loader *loader, const struct key *value_key, const char *name,
			      const struct doc *value, uint64_t *result)
{
	struct key named = *value_key;

	named.name = name;
	return loader_read_integer(loader, &named, value, result);
}

/* The keys of a mapping are already unique, but a name may repeat in a list or across both keys. */
static int check_unique(struct counter_list *list, const struct doc *name)
{
	struct doc_pair *first = doc_draft_pair(&list->seen, name);

	if (!first)
		return loader_no_memory(list->loader);
	if (first->value)
		return loader_error(list->loader, name->place,
				    "the counter '%.80s' is repeated; it is first on line %u",
				    name->text, first->key->place.line);
	first->value = name;
	return 0;
}

static int add_counter(struct counter_list *list, unsigned int flags, const struct doc *name,
		       const struct doc *value)
{
	struct loader *loader = list->loader;
	struct counters_config *counters = list->counters;
	struct rdmasim_stat_desc *desc = &counters->descs[counters->count];
	struct counter_value *start = &counters->values[counters->count];

	if (loader_check_name(loader, name, "a counter's name", KEY_COUNTER_NAME_MAX) < 0)
		return -EINVAL;
	if (read_counter_value(loader, list->value_key, name->text, value, &start->value) < 0)
		return -EINVAL;
	if (same(name->text, "lifespan"))
		return loader_error(loader, name->place,
				    "'lifespan' is no counter; write it beside hw_counters, not "
				    "inside");
	start->place = name->place;
	desc->flags = flags;
	desc->name = arena_string(loader->keep, name->text);
	if (!desc->name)
		return loader_no_memory(loader);
	counters->count++;
	return check_unique(list, name);
}

/* @written is a list of names, a mapping from names to values, or NULL. */
static int add_counters(struct counter_list *list, unsigned int flags, const struct doc *written)
{
	if (!written)
		return 0;
	for (uint32_t i = 0; i < written->len; i++) {
		int ret = 0;

		if (written->kind == DOC_LIST)
			ret = add_counter(list, flags, written->items[i], NULL);
		else if (written->pairs[i].value->kind != DOC_NULL)
			ret = add_counter(list, flags, written->pairs[i].key,
					  written->pairs[i].value);
		if (ret < 0)
			return ret;
	}
	return 0;
}

/* Adds the number of counters that @owner lists under @key to @total. */
static int count_counters(struct loader *loader, const struct doc *owner, const struct key *key,
			  size_t *total)
{
	const struct doc *written = doc_get(owner, key->name);

	if (!written)
		return 0;
	if (written->kind != DOC_LIST && loader_expect(loader, written, DOC_MAP, key->name) < 0)
		return -EINVAL;
	*total += written->len;
	if (*total > key->max)
		return loader_error(loader, written->place,
				    "there are more than the limit of %" PRIu64 " counters",
				    key->max);
	return 0;
}

int loader_load_counters(struct loader *loader, const struct doc *owner,
			 enum key_section_id section, struct counters_config *counters)
{
	const struct key *usual = key_find(section, "hw_counters");
	const struct key *optional = key_find(section, "optional_counters");
	struct counter_list list = { .loader = loader,
				     .value_key = usual->item,
				     .counters = counters };
	AUTO(free) struct doc_pair *names = NULL;
	size_t total = 0;
	int ret;

	if (loader_get_u32(loader, owner, section, "lifespan", &counters->lifespan_ms) < 0)
		return -EINVAL;
	if (count_counters(loader, owner, usual, &total) < 0)
		return -EINVAL;
	if (count_counters(loader, owner, optional, &total) < 0)
		return -EINVAL;

	/* calloc() may return NULL for a size of 0, so there is room for one more name. */
	names = calloc(total + 1, sizeof(*names));
	counters->descs = arena_array(loader->keep, struct rdmasim_stat_desc, total);
	counters->values = arena_array(loader->keep, struct counter_value, total);
	if (!names || !counters->descs || !counters->values)
		return loader_no_memory(loader);
	list.seen.pairs = names;
	ret = add_counters(&list, 0, doc_get(owner, usual->name));
	if (ret == 0)
		ret = add_counters(&list, RDMASIM_STAT_OPTIONAL, doc_get(owner, optional->name));
	map_free(&list.seen.index);
	return ret;
}

int loader_read_pma_counters(struct loader *loader, const struct key *key, const struct doc *value,
			     void *object)
{
	struct port_config *port = object;

	if (loader_expect(loader, value, DOC_MAP, key->name) < 0)
		return -EINVAL;
	doc_each_pair(pair, value) {
		const char *name = pair->key->text;
		int index = pma_find(name, loader->err);

		if (index < 0)
			return loader_locate(loader, pair->key->place);
		if (pair->value->kind == DOC_NULL)
			continue;
		if (read_counter_value(loader, key->item, name, pair->value, &port->pma[index]) < 0)
			return -EINVAL;
	}
	return 0;
}
