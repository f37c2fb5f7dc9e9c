/* The key `pci`, which describes the PCI function of one device. */
#include "hostfile/topology.h"

/* Reads a hexadecimal number up to @max and then @separator, and moves @text past both. */
static bool take_part(const char **text, char separator, unsigned long max, uint32_t *part)
{
	unsigned long value;
	char *end;

	if (strspn(*text, HEX_DIGITS) == 0)
		return false;
	value = strtoul(*text, &end, 16);
	if (*end != separator || value > max)
		return false;
	*part = value;
	*text = end + 1;
	return true;
}

/* The domain may be left out, as lspci does. */
static bool parse_pci_address(const char *text, struct pci_config *function)
{
	bool has_domain = strchr(text, ':') != strrchr(text, ':');
	uint32_t slot, function_number;

	function->domain = 0;
	if (has_domain && !take_part(&text, ':', PCI_DOMAIN_MAX, &function->domain))
		return false;
	if (!take_part(&text, ':', PCI_BUS_MAX, &function->bus_number) ||
	    !take_part(&text, '.', PCI_SLOT_MAX, &slot) ||
	    !take_part(&text, '\0', PCI_FUNCTION_MAX, &function_number))
		return false;
	function->devfn = PCI_DEVFN(slot, function_number);
	return true;
}

int loader_read_pci_address(struct loader *loader, const struct key *key, const struct doc *value,
			    void *object)
{
	if (loader_expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	if (!parse_pci_address(value->text, object))
		return loader_error(loader, value->place,
				    "'%.60s' is not a PCI address such as 0000:81:00.0",
				    value->text);
	return 0;
}

static uint32_t default_class(const struct device_config *device)
{
	if (device->port_count > 0 && protocol_is_infiniband(device->ports[0].fixed.protocol))
		return KEY_DEFAULT_CLASS_INFINIBAND;
	return KEY_DEFAULT_CLASS_ETHERNET;
}

/* A @slot of 0 is one that the file says nothing of. */
static uint32_t best_of_both(uint32_t card, uint32_t slot)
{
	return slot ? MIN(card, slot) : card;
}

/*
 * A link runs at the best that both of its ends can do, unless the file says otherwise. Neither
 * end's maximum is ever below the link. A slow link is taken to come from an older slot, and a
 * narrow one from lanes that failed to train.
 */
void loader_derive_link(const struct doc *pci, struct pci_config *function,
			const struct pci_config *above)
{
	if (above && !function->root_port_max_link_speed)
		function->root_port_max_link_speed = above->max_link_speed;
	if (above && !function->root_port_max_link_width)
		function->root_port_max_link_width = above->max_link_width;
	if (!doc_get(pci, "current_link_speed"))
		function->link_speed =
			best_of_both(function->max_link_speed, function->root_port_max_link_speed);
	if (!doc_get(pci, "current_link_width"))
		function->link_width =
			best_of_both(function->max_link_width, function->root_port_max_link_width);
	function->max_link_speed = MAX(function->max_link_speed, function->link_speed);
	function->max_link_width = MAX(function->max_link_width, function->link_width);
	function->root_port_max_link_speed =
		MAX(function->root_port_max_link_speed, function->link_speed);
	function->root_port_max_link_width =
		MAX(function->root_port_max_link_width ?: function->max_link_width,
		    function->link_width);
}

int loader_refuse_keys(struct loader *loader, const struct doc *map, const char *const *names,
		       const char *what)
{
	for (const char *const *name = names; *name; name++)
		if (doc_get(map, *name))
			return loader_error(loader, doc_get(map, *name)->place, "%s takes no '%s'",
					    what, *name);
	return 0;
}

int loader_read_pci_keys(struct loader *loader, const struct doc *map, struct pci_config *function)
{
	doc_each_pair(pair, map) {
		const struct key *key = key_find(KEYS_PCI, pair->key->text);
		int ret = 0;

		if (!key || pair->value->kind == DOC_NULL)
			continue;
		if (key->read)
			ret = key->read(loader, key, pair->value, function);
		else if (key->size)
			ret = loader_read_field(loader, key, pair->value, function);
		if (ret < 0)
			return ret;
	}
	if (function->vf_settings && !doc_get(map, "physfn"))
		return loader_error(loader, doc_get(map, "vf_settings")->place,
				    "only a function with physfn takes vf_settings");
	if (function->num_vfs && !doc_get(map, "sriov_totalvfs"))
		function->total_vfs = MAX(function->num_vfs, KEY_DEFAULT_TOTAL_VFS);
	return 0;
}

int loader_load_function(struct loader *loader, const struct device_entry *entry,
			 struct device_config *device, struct pci_config *function)
{
	const struct doc *pci = doc_get(entry->doc, "pci");
	const struct doc *address = doc_get(pci, "address");
	int ret;

	*function = (struct pci_config){
		.device = device->attr.device_id,
		.class_code = default_class(device),
		.has_adapters = true,
	};
	key_set_defaults(KEYS_PCI, function);
	if (loader_check_keys(loader, pci, "pci", KEYS_PCI) < 0)
		return -EINVAL;
	ret = loader_read_pci_keys(loader, pci, function);
	if (ret < 0)
		return ret;
	if (address && entry->count > 1)
		return loader_error(loader, address->place,
				    "with count, leave the address out: each device needs its own");
	if (!doc_get(entry->doc, "device_id"))
		device->attr.device_id = function->device;
	return 0;
}
