/*
 * Finding the PCI function of each device. No tool prints both together. But udev's names hold the
 * address, and a driver numbers its devices in the order of their addresses.
 */
#include <stdio.h>

#include "capture/text/decide.h"

#define ADDRESS_SIZE 32
#define SLOT_MAX 0x1f
#define FUNCTION_MAX 7
#define DOMAIN_MAX 0xfffff

/* The devices and the functions that have the same ids. A part of 0 stands for any of a driver. */
struct group {
	const char *pci_driver; /* of the first device; "" if that is not known */
	struct group *next; /* with the part 0 too, and another driver of the vendor; or NULL */
	VEC(struct told_device *) devices;
	VEC(struct told_function *) functions;
};

static uint64_t group_key(uint32_t vendor, uint32_t part)
{
	return (uint64_t)vendor << 32 | part;
}

/* Reads @letter and a number, if they come next. */
static bool take_number(const char **text, char letter, unsigned long *number)
{
	char *end;

	if (**text != letter || strspn(*text + 1, "0123456789") == 0)
		return false;
	*number = strtoul(*text + 1, &end, 10);
	*text = end;
	return true;
}

/* As in ibp26s0, rocep193s0f1 and rdmaP23800p0s2. A virtual function's name ends differently. */
static bool address_in_name(const char *name, char address[ADDRESS_SIZE])
{
	static const char *const prefixes[] = { "ib", "roce", "iw", "opa", "rdma" };
	unsigned long domain = 0, bus, slot, function = 0;
	const char *rest = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(prefixes) && !rest; i++)
		rest = after_prefix(name, prefixes[i]);
	if (!rest)
		return false;
	take_number(&rest, 'P', &domain);
	if (!take_number(&rest, 'p', &bus) || !take_number(&rest, 's', &slot))
		return false;
	take_number(&rest, 'f', &function);
	if (*rest || domain > DOMAIN_MAX || bus > UINT8_MAX || slot > SLOT_MAX ||
	    function > FUNCTION_MAX)
		return false;
	snprintf(address, ADDRESS_SIZE, "%04lx:%02lx:%02lx.%lx", domain, bus, slot, function);
	return true;
}

static void assign(struct told_device *device, struct told_function *function)
{
	device->function = function;
	if (function)
		function->taken = true;
}

static struct group *group_with_driver(struct group *group, const char *pci_driver)
{
	while (group && !same(group->pci_driver, pci_driver))
		group = group->next;
	return group;
}

static void add_device(struct facts *facts, struct map *groups, struct told_device *device)
{
	uint64_t key = group_key(device->pci_vendor, device->part);
	const char *pci_driver = device->pci_driver ?: "";
	struct group *first = map_get(groups, key);
	struct group *group = device->part ? first : group_with_driver(first, pci_driver);

	if (!group) {
		group = snapshot_alloc(facts->snapshot, sizeof(*group));
		if (!group || map_put(groups, key, group) < 0) {
			snapshot_no_memory(facts->snapshot);
			return;
		}
		group->pci_driver = pci_driver;
		group->next = first;
	}
	snapshot_push(facts->snapshot, &group->devices, device);
}

static void add_function(struct facts *facts, struct map *groups, struct told_function *function)
{
	uint32_t vendor = fact_number(&function->is, FACT_PCI_VENDOR, 0);
	uint32_t part = fact_number(&function->is, FACT_PCI_DEVICE, 0);
	const char *driver = fact_text(&function->is, FACT_PCI_DRIVER);
	struct group *group = map_get(groups, group_key(vendor, part));

	/* A function that is passed to a guest has no device here. */
	if (function->taken || (driver && (strstr(driver, "vfio") || same(driver, "pci-stub"))))
		return;
	if (!group) {
		group = map_get(groups, group_key(vendor, 0));
		if (driver)
			group = group_with_driver(group, driver);
		else if (group && group->next)
			return;
	}
	if (group)
		snapshot_push(facts->snapshot, &group->functions, function);
}

static int compare_names(const void *a, const void *b)
{
	const struct told_device *const *first = a, *const *second = b;

	return strverscmp((*first)->is.name, (*second)->is.name);
}

static void pair_in_order(struct facts *facts, struct group *group)
{
	size_t count = group->devices.len;

	qsort(group->devices.items, count, sizeof(*group->devices.items), compare_names);
	for (size_t i = 0; i < count && group->functions.len; i++) {
		struct told_device *device = group->devices.items[i];

		if (group->functions.len != count) {
			notes_about(facts, device->is.name,
				    "the PCI address is made up, as nothing tells which of lspci's "
				    "functions is whose");
			continue;
		}
		assign(device, group->functions.items[i]);
		if (count > 1)
			notes_about(facts, device->is.name,
				    "taken to be numbered in the order of their PCI addresses");
	}
}

static void note_unused(struct facts *facts, const struct told_function *function)
{
	if (!function->taken &&
	    models_is_adapter(facts, fact_number(&function->is, FACT_PCI_VENDOR, 0),
			      fact_number(&function->is, FACT_PCI_DEVICE, 0)))
		notes_about(facts, function->is.name,
			    "left out, as no RDMA device is known to be on this PCI function");
}

void functions_assign(struct facts *facts)
{
	AUTO(map_free) struct map groups = { 0 };
	char address[ADDRESS_SIZE];

	vec_each(entry, &facts->devices) {
		struct told_device *device = *entry;

		/* A sub-device is on its parent's function. */
		if (device->parent)
			continue;

		if (!device->function && address_in_name(device->is.name, address))
			assign(device, facts_function(facts, address, device->is.place));
		models_choose(facts, device);
		if (!device->function && device->pci_vendor)
			add_device(facts, &groups, device);
	}
	vec_each(function, &facts->functions)
		add_function(facts, &groups, *function);
	map_each(slot, &groups) {
		for (struct group *group = slot->value; group; group = group->next) {
			if (!facts->snapshot->failure)
				pair_in_order(facts, group);
			vec_free(&group->devices);
			vec_free(&group->functions);
		}
	}
	vec_each(function, &facts->functions)
		note_unused(facts, *function);
}
