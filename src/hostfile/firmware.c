/* The key `firmware`. Bit n of a device's `firmware` is capability n in its driver's table. */
#include "hostfile/loader.h"

static unsigned int capability_count(const struct rdmasim_driver *driver)
{
	unsigned int count = 0;

	while (driver->firmware && driver->firmware[count].name)
		count++;
	return count;
}

static uint64_t capability_bit(unsigned int index)
{
	return UINT64_C(1) << index;
}

static void set_capability(struct device_config *device, unsigned int index, bool on)
{
	if (on)
		device->firmware |= capability_bit(index);
	else
		device->firmware &= ~capability_bit(index);
}

/* Returns the index of the capability in the driver's table, or -EINVAL. */
static int find_capability(struct loader *loader, const struct rdmasim_driver *driver,
			   const struct doc *name)
{
	struct suggestion suggestion = { .typed = name->text };
	unsigned int count = capability_count(driver);

	for (unsigned int i = 0; i < count; i++)
		if (strcasecmp(driver->firmware[i].name, name->text) == 0)
			return i;
	for (unsigned int i = 0; i < count; i++)
		suggestion_offer(&suggestion, driver->firmware[i].name);
	return loader_unknown_word(loader, name, "firmware capability", &suggestion);
}

/* A capability is true, false, or `ethernet`, which is true if the first port is Ethernet. */
static int read_capability(struct loader *loader, const struct doc_pair *pair,
			   struct device_config *device)
{
	int index = find_capability(loader, device->driver, pair->key);
	const struct doc *value = pair->value;
	const char *name;
	bool on;

	if (index < 0)
		return index;
	if (value->kind == DOC_NULL)
		return 0;
	name = device->driver->firmware[index].name;
	if (loader_expect(loader, value, DOC_TEXT, name) < 0)
		return -EINVAL;
	if (same_word(value->text, "ethernet"))
		on = protocol_is_ethernet(device->ports[0].fixed.protocol);
	else if (parse_bool(value->text, &on, loader->err) < 0)
		return loader_bad_value(loader, value, name);
	set_capability(device, index, on);
	return 0;
}

/* A capability that is on may replace the driver's name pattern. The last such one wins. */
static const char *default_name_pattern(const struct device_config *device)
{
	const struct rdmasim_driver *driver = device->driver;
	const char *pattern = driver->name_pattern;
	unsigned int count = capability_count(driver);

	for (unsigned int i = 0; i < count; i++)
		if (driver->firmware[i].name_pattern && (device->firmware & capability_bit(i)))
			pattern = driver->firmware[i].name_pattern;
	return pattern;
}

int loader_load_firmware(struct loader *loader, struct device_entry *entry)
{
	const struct doc *firmware = doc_get(entry->doc, "firmware");
	struct device_config *device = &entry->config;
	unsigned int count = capability_count(device->driver);

	for (unsigned int i = 0; i < count; i++)
		set_capability(device, i, device->driver->firmware[i].on);
	if (firmware) {
		if (loader_expect(loader, firmware, DOC_MAP, "firmware") < 0)
			return -EINVAL;
		doc_each_pair(pair, firmware)
			if (read_capability(loader, pair, device) < 0)
				return -EINVAL;
	}
	entry->name_pattern = default_name_pattern(device);
	return 0;
}
