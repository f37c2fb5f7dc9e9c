/* The keys that actions can set. They are read by the same rows as in a host file. */
#include "hostfile/settings.h"

#include "base/path.h"
#include "hostfile/keys.h"
#include "model/address.h"

#define KEYS_PER_LINE 3
#define UNCLASSIFIED_MAX 0x00ffff /* the highest class code whose base class is 0 */

int setting_parse_link(struct rdmasim_port_attr *attr, const char *key, const char *text,
		       struct rdmasim_error *err)
{
	const struct key *row = key_find(KEYS_LINK, key);

	if (!row)
		return -ENOENT;
	if (key_parse(row, text, attr, err) < 0)
		return -EINVAL;
	return 0;
}

bool setting_is_link_key(const char *key)
{
	return key_find(KEYS_LINK, key) != NULL;
}

void setting_offer_link_keys(struct suggestion *suggestion)
{
	key_offer_all(KEYS_LINK, suggestion);
}

int setting_parse_traffic(struct traffic *traffic, const char *key, const char *text,
			  struct rdmasim_error *err)
{
	const struct key *row = key_find(KEYS_TRAFFIC, key);

	if (!row) {
		struct suggestion suggestion = { .typed = key };

		key_offer_all(KEYS_TRAFFIC, &suggestion);
		return suggestion_error(&suggestion, "key", err);
	}
	if (key_parse(row, text, traffic, err) < 0)
		return -EINVAL;
	return 0;
}

static const char *pci_key_of(const char *key)
{
	return after_prefix(key, "pci/") ?: after_prefix(key, "device/");
}

bool setting_is_device_key(const char *key)
{
	return pci_key_of(key) || key_find(KEYS_DEVICE, key) || after_prefix(key, "firmware/") ||
		after_prefix(key, "verbs/");
}

bool setting_is_pci_key(const char *key)
{
	return key_find(KEYS_PCI, key) != NULL;
}

bool setting_is_verbs_key(const char *key)
{
	return key_find(KEYS_VERBS, key) != NULL;
}

bool setting_is_vf_count(const char *key)
{
	return pci_key_of(key) && same(pci_key_of(key), "sriov_numvfs");
}

int setting_check_numa_node(const struct host_config *config, const char *text,
			    struct rdmasim_error *err)
{
	uint32_t count = config->numa.node_count;
	struct pci_config function = { 0 };

	if (!count || key_parse(key_find(KEYS_PCI, "numa_node"), text, &function, NULL) < 0 ||
	    function.numa_node < (int32_t)count)
		return 0;
	return error_set(err, -EINVAL,
			 "the host has no NUMA node %d: numa_nodes is %u, and nodes count from 0",
			 function.numa_node, count);
}

int setting_check_class(const char *text, struct rdmasim_error *err)
{
	struct pci_config function = { 0 };

	if (strlen(text) >= strlen("0x000000") ||
	    key_parse(key_find(KEYS_PCI, "class"), text, &function, NULL) < 0 ||
	    function.class_code == 0 || function.class_code > UNCLASSIFIED_MAX)
		return 0;
	return error_set(err, -EINVAL,
			 "class %s makes an unclassified device; write six hexadecimal digits, "
			 "such as 0x030200 where `lspci -n` prints 0302",
			 text);
}

static bool is_attr_field(const struct key *row)
{
	size_t start = offsetof(struct device_config, attr);

	return row->size && row->offset >= start &&
		row->offset < start + sizeof(struct rdmasim_device_attr);
}

/* Returns NULL if the key can change. */
static const char *why_fixed(enum key_section_id section, const struct key *row)
{
	static const struct {
		enum key_section_id section;
		const char *key, *why;
	} fixed[] = {
		{ KEYS_DEVICE, "pma", "the kernel chooses the files of counters/ at registration" },
		{ KEYS_DEVICE, "features", "the driver chooses its operations at registration" },
		{ KEYS_DEVICE, "firmware",
		  "the driver reads its capabilities at registration. For the version, set "
		  "fw_ver" },
		{ KEYS_DEVICE, "ethernet_cap_flags", "it is only a default; set device_cap_flags" },
		{ KEYS_DEVICE, "iwarp_cap_flags", "it is only a default; set device_cap_flags" },
		{ KEYS_DEVICE, "files", "use the action `file`" },
		{ KEYS_DEVICE, "pci", "set one of its keys, as in pci/numa_node" },
		{ KEYS_DEVICE, "verbs", "set one of its keys, as in verbs/max_qp" },
		{ KEYS_DEVICE, "ports", "give DEV/PORT as the target, and set a key of that port" },
		{ KEYS_DEVICE, "hw_counters", "set one counter, as hw_counters/NAME" },
		{ KEYS_PCI, "address", "a function cannot move on its bus" },
		{ KEYS_PCI, "driver", "the device would go with its driver" },
		{ KEYS_PCI, "bound", "use the actions `bind` and `unbind`" },
		{ KEYS_PCI, "sriov_offset", "a function cannot move on its bus" },
		{ KEYS_PCI, "sriov_stride", "a function cannot move on its bus" },
		{ KEYS_PCI, "iommu",
		  "the kernel chooses a function's IOMMU group when it finds it" },
		{ KEYS_PCI, "physfn", "a function cannot become part of another" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
		if (fixed[i].section == section && same(fixed[i].key, row->name))
			return fixed[i].why;
	if ((section == KEYS_PCI || section == KEYS_VERBS) && row->size)
		return NULL;
	if (section == KEYS_DEVICE &&
	    (is_attr_field(row) || same(row->name, "node_desc") || same(row->name, "name")))
		return NULL;
	return "it says which hardware there is, so change it in the host file";
}

static void offer_changeable(enum key_section_id section, struct suggestion *suggestion)
{
	for (enum key_section_id part = section; part; part = key_sections[part].includes)
		for (const struct key *row = key_sections[part].keys; row->name; row++)
			if (!why_fixed(section, row))
				suggestion_offer(suggestion, row->name);
}

void setting_offer_device_keys(struct suggestion *suggestion)
{
	offer_changeable(KEYS_DEVICE, suggestion);
}

static void list_changeable(enum key_section_id section, const char *prefix, struct text *out)
{
	unsigned int listed = 0;

	for (enum key_section_id part = section; part; part = key_sections[part].includes) {
		for (const struct key *row = key_sections[part].keys; row->name; row++) {
			if (why_fixed(section, row))
				continue;
			text_put(out, listed++ % KEYS_PER_LINE == 0 ? "\n  " : " ");
			text_printf(out, "%s%s", prefix, row->name);
		}
	}
}

void setting_list_device_keys(struct text *out)
{
	list_changeable(KEYS_DEVICE, "", out);
	list_changeable(KEYS_PCI, "pci/", out);
	list_changeable(KEYS_VERBS, "verbs/", out);
	text_put(out, "\n");
}

static int parse_text(const struct key *row, const char *text, struct setting *setting,
		      struct rdmasim_error *err)
{
	size_t len = strlen(text);

	if (len > row->max)
		return error_set(err, -EINVAL, "%s is longer than the limit of %" PRIu64 " bytes",
				 row->name, row->max);
	if (row->type == KEY_FILE_NAME) {
		setting->kind = SETTING_NAME;
		if (!path_is_file_name(text, len) || strchr(text, '%'))
			return error_set(err, -EINVAL, "'%.64s' cannot be %s", text, row->noun);
	} else if (row->size) {
		setting->kind = SETTING_LABEL;
	} else {
		setting->offset = offsetof(struct rdmasim_device_attr, node_desc);
		setting->size = RDMASIM_NODE_DESC_SIZE;
		memcpy(setting->value, text, len);
	}
	return 0;
}

static int parse_field(const struct key *row, const char *text, struct setting *setting,
		       struct rdmasim_error *err)
{
	union {
		struct device_config device;
		struct pci_config function;
		struct verbs_limits limits;
	} object;
	int ret = key_parse(row, text, &object, err);

	if (ret == -ERANGE)
		return -EINVAL;
	if (ret < 0)
		return error_prefix(err, -EINVAL, "%s", row->name);
	memcpy(setting->value, (const char *)&object + row->offset, row->size);
	return 0;
}

static int parse_limit(const char *name, const char *text, struct setting *setting,
		       struct rdmasim_error *err)
{
	const struct key *row = key_find(KEYS_VERBS, name);

	if (!row) {
		struct suggestion suggestion = { .typed = name };

		key_offer_all(KEYS_VERBS, &suggestion);
		return suggestion_error(&suggestion, "limit of verbs", err);
	}
	*setting = (struct setting){
		.kind = SETTING_LIMIT,
		.key = row->name,
		.offset = row->offset,
		.size = row->size,
	};
	return parse_field(row, text, setting, err);
}

int setting_parse_device(const char *key, const char *text, struct setting *setting,
			 struct rdmasim_error *err)
{
	enum key_section_id section = pci_key_of(key) ? KEYS_PCI : KEYS_DEVICE;
	const char *name = after_prefix(key, "firmware/") ? "firmware" : key;
	const struct key *row = key_find(section, pci_key_of(key) ?: name);

	if (after_prefix(key, "verbs/"))
		return parse_limit(after_prefix(key, "verbs/"), text, setting, err);
	if (!row) {
		struct suggestion suggestion = { .typed = pci_key_of(key) ?: key };

		/* The nearest name is max_link_*, but it is the link in use that is meant. */
		if (same(suggestion.typed, "link_width"))
			suggestion_offer(&suggestion, "current_link_width");
		else if (same(suggestion.typed, "link_speed"))
			suggestion_offer(&suggestion, "current_link_speed");
		else
			offer_changeable(KEYS_PCI, &suggestion);
		return suggestion_error(&suggestion, "key of the PCI function", err);
	}
	if (why_fixed(section, row))
		return error_set(err, -EINVAL, "%.80s cannot be set on a running device: %s", key,
				 why_fixed(section, row));

	*setting = (struct setting){ .key = row->name, .offset = row->offset, .size = row->size };
	if (section == KEYS_PCI)
		setting->kind = SETTING_PCI;
	else if (row->size)
		setting->offset -= offsetof(struct device_config, attr);
	if (row->type == KEY_TEXT || row->type == KEY_FILE_NAME)
		return parse_text(row, text, setting, err);
	return parse_field(row, text, setting, err);
}

static uint64_t load_number(const struct key *row, const void *field)
{
	switch (row->size) {
	case sizeof(uint8_t):
		return *(const uint8_t *)field;
	case sizeof(uint16_t):
		return *(const uint16_t *)field;
	case sizeof(uint32_t):
		return *(const uint32_t *)field;
	default:
		return *(const uint64_t *)field;
	}
}

static int show_field(const struct key *row, const void *field, struct text *out)
{
	static const char *const hexadecimal[] = { "cap_mask2", "vendor_id", "device_id",
						   "device_cap_flags", NULL };
	const char *name;

	switch (row->type) {
	case KEY_NUMBER:
		if (is_listed(hexadecimal, row->name))
			return text_printf(out, "0x%" PRIx64, load_number(row, field));
		return text_printf(out, "%" PRIu64, load_number(row, field));
	case KEY_CHOICE:
	case KEY_CODE:
		name = name_of(row->names, load_number(row, field), NULL);
		if (name)
			return text_put(out, name);
		return text_printf(out, "%" PRIu64, load_number(row, field));
	case KEY_GUID:
	case KEY_SUBNET_PREFIX:
		return guid_put(out, load_number(row, field));
	case KEY_TEXT:
		if (row->size != sizeof(const char *))
			return text_printf(out, "%.*s", (int)row->size, (const char *)field);
		return text_put(out, *(const char *const *)field ?: "");
	default:
		return -ENOENT;
	}
}

int setting_show_link(const struct rdmasim_port_attr *attr, const char *key, struct text *out)
{
	const struct key *row = key_find(KEYS_LINK, key);

	if (!row)
		return -ENOENT;
	return show_field(row, (const char *)attr + row->offset, out);
}

int setting_show_limit(const struct verbs_limits *limits, const char *key, struct text *out)
{
	const char *name = after_prefix(key, "verbs/");
	const struct key *row = name ? key_find(KEYS_VERBS, name) : NULL;

	if (!row)
		return -ENOENT;
	return show_field(row, (const char *)limits + row->offset, out);
}

int setting_show_device(const struct rdmasim_device_attr *attr, const struct pci_config *function,
			const char *key, struct text *out)
{
	const struct key *row;

	if (pci_key_of(key)) {
		row = key_find(KEYS_PCI, pci_key_of(key));
		if (function && row && row->type == KEY_PCI_ADDRESS)
			return text_put(out, function->address);
		if (!function || !row || !row->size)
			return -ENOENT;
		return show_field(row, (const char *)function + row->offset, out);
	}
	row = key_find(KEYS_DEVICE, key);
	if (!row || !is_attr_field(row))
		return -ENOENT;
	return show_field(
		row, (const char *)attr + row->offset - offsetof(struct device_config, attr), out);
}
