/* The key `smi_device`, which adds an SMI sub-device to a device. */
#include "hostfile/naming.h"

int loader_read_planes(struct loader *loader, const struct key *key, const struct doc *value,
		       void *object)
{
	struct device_config *sub = object;

	if (loader_expect(loader, value, DOC_LIST, key->name) < 0)
		return -EINVAL;
	if (value->len > key->max)
		return loader_error(loader, value->place,
				    "there are more than the limit of %" PRIu64 " planes",
				    key->max);
	sub->ports = arena_array(loader->keep, struct port_config, value->len);
	if (!sub->ports)
		return loader_no_memory(loader);
	sub->port_count = value->len;
	for (uint32_t i = 0; i < value->len; i++) {
		int ret;

		if (value->items[i]->kind == DOC_NULL)
			continue;
		ret = loader_read_keys(loader, value->items[i], key->item->name, KEYS_PLANE,
				       &sub->ports[i]);
		if (ret < 0)
			return ret;
	}
	return 0;
}

/* @name may be NULL. */
static int load_name(struct loader *loader, const struct device_entry *entry,
		     const struct doc *name, struct device_config *sub)
{
	const struct key *key = key_find(KEYS_SMI_DEVICE, "name");

	copy_string(sub->name, sizeof(sub->name), KEY_DEFAULT_SMI_NAME);
	if (!name)
		return 0;
	if (loader_check_name(loader, name, key->noun, key->max) < 0)
		return -EINVAL;
	if (entry->count > 1 && !naming_is_pattern(name->text))
		return loader_error(loader, name->place,
				    "with count, a name needs a %%d, as in '%.40s%%d'", name->text);
	copy_string(sub->name, sizeof(sub->name), name->text);
	return 0;
}

int loader_load_smi_device(struct loader *loader, struct device_entry *entry)
{
	const struct doc *value = doc_get(entry->doc, "smi_device");
	struct device_config *device = &entry->config;
	struct device_config *sub;
	int ret;

	if (!value)
		return 0;
	sub = arena_alloc(loader->keep, sizeof(*sub));
	if (!sub)
		return loader_no_memory(loader);
	sub->place = value->place;
	memcpy(sub->attr.node_desc, device->attr.node_desc, sizeof(sub->attr.node_desc));
	device->smi_device = sub;
	for (uint32_t i = 0; i < device->port_count; i++)
		device->ports[i].fixed.no_smi = true;

	if (value->kind == DOC_TEXT)
		return load_name(loader, entry, value, sub);
	ret = loader_read_keys(loader, value, "smi_device", KEYS_SMI_DEVICE, sub);
	if (ret < 0)
		return ret;
	return load_name(loader, entry, doc_get(value, "name"), sub);
}
