/* The key `extra_modules`. */
#include <ctype.h>

#include "hostfile/loader.h"

static int check_module_name(struct loader *loader, const struct key *key, const struct doc *name)
{
	if (loader_check_name(loader, name, key->name, key->max) < 0)
		return -EINVAL;
	for (const char *at = name->text; *at; at++)
		if (!isalnum((unsigned char)*at) && *at != '_' && *at != '-')
			return loader_error(loader, name->place,
					    "'%s' is no module's name; use letters, digits, '-' "
					    "and '_'",
					    name->text);
	return 0;
}

int loader_read_extra_modules(struct loader *loader, const struct key *key, const struct doc *list,
			      void *object)
{
	struct kernel_config *kernel = &((struct host_config *)object)->kernel;

	if (loader_expect(loader, list, DOC_LIST, key->name) < 0)
		return -EINVAL;
	if (list->len > key->max)
		return loader_error(loader, list->items[key->max]->place,
				    "%s has more than the limit of %" PRIu64 " modules", key->name,
				    key->max);
	kernel->extra_modules = arena_array(loader->keep, const char *, list->len);
	if (!kernel->extra_modules)
		return loader_no_memory(loader);
	for (uint32_t i = 0; i < list->len; i++) {
		if (check_module_name(loader, key->item, list->items[i]) < 0)
			return -EINVAL;
		kernel->extra_modules[i] = arena_string(loader->keep, list->items[i]->text);
		if (!kernel->extra_modules[i])
			return loader_no_memory(loader);
	}
	kernel->extra_module_count = list->len;
	return 0;
}
