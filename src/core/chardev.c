/* Numbering and opening character devices. */
#include "core/chardev.h"

#include <sys/sysmacros.h>

/*
 * Stores @owner in the first free slot of @vec, or in room reserved at its end. Yields the slot.
 * No slot before @first is free, and @first moves on.
 */
#define take_lowest_number(vec, first, owner)                       \
	({                                                          \
		while ((first) < (vec)->len && (vec)->items[first]) \
			(first)++;                                  \
		(vec)->items[first] = (owner);                      \
		(vec)->len = MAX((vec)->len, (first) + 1);          \
		(first);                                            \
	})

static void remove_umads(struct rdmasim_device *dev)
{
	struct rdmasim_host *host = dev->host;

	each_port(port, dev) {
		if (port->umad == NO_NUMBER)
			continue;
		host->umads.items[port->umad] = NULL;
		host->umads_taken = MIN(host->umads_taken, port->umad);
		port->umad = NO_NUMBER;
	}
}

static void remove_uverbs(struct rdmasim_device *dev)
{
	struct rdmasim_host *host = dev->host;

	if (dev->uverbs == NO_NUMBER)
		return;
	host->uverbs.items[dev->uverbs] = NULL;
	host->uverbs_taken = MIN(host->uverbs_taken, dev->uverbs);
	dev->uverbs = NO_NUMBER;
}

void chardev_follow_modules(struct rdmasim_device *dev)
{
	struct rdmasim_host *host = dev->host;
	const bool has_umad = host_has_module(host, MODULE_UMAD);

	if (!has_umad)
		remove_umads(dev);
	/* NOLINTBEGIN(clang-analyzer-core.uninitialized.Branch): items are set up to len */
	each_port(port, dev)
		if (has_umad && port->umad == NO_NUMBER && port_has_mad(port))
			port->umad = take_lowest_number(&host->umads, host->umads_taken, port);
	if (!host_has_module(host, MODULE_UVERBS))
		remove_uverbs(dev);
	else if (dev->uverbs == NO_NUMBER && (dev->attr.features & RDMASIM_FEATURE_UVERBS))
		dev->uverbs = take_lowest_number(&host->uverbs, host->uverbs_taken, dev);
	/* NOLINTEND(clang-analyzer-core.uninitialized.Branch) */
}

static int reserve(struct rdmasim_host *host, size_t devices, size_t ports)
{
	if (vec_reserve(&host->umads, ports) < 0)
		return -ENOMEM;
	return vec_reserve(&host->uverbs, devices);
}

int chardev_reserve_for_all(struct rdmasim_host *host)
{
	size_t ports = 0;

	vec_each(dev, &host->devices)
		ports += (*dev)->port_count;
	return reserve(host, host->devices.len, ports);
}

int chardev_add_all(struct rdmasim_device *dev)
{
	if (reserve(dev->host, 1, dev->port_count) < 0)
		return -ENOMEM;
	chardev_follow_modules(dev);
	return 0;
}

void chardev_remove_all(struct rdmasim_device *dev)
{
	remove_uverbs(dev);
	remove_umads(dev);
}

dev_t chardev_number(enum chardev kind, uint32_t n)
{
	/*
	 * The first devices of a kind have fixed numbers. For the rest the kernel allots a major
	 * number; 510 and 511 are typical.
	 */
	static const struct {
		uint32_t major, first_minor, fixed_count, dynamic_major, first_dynamic_minor;
	} ranges[CHARDEV_KINDS] = {
		[CHARDEV_UMAD] = { 231, 0, 64, 510, 0 },
		[CHARDEV_ISSM] = { 231, 64, 64, 510, HOST_PORTS_MAX },
		[CHARDEV_UVERBS] = { 231, 192, 32, 511, 0 },
		[CHARDEV_RDMA_CM] = { 10, 260, 1, 0, 0 },
	};

	if (n < ranges[kind].fixed_count)
		return makedev(ranges[kind].major, ranges[kind].first_minor + n);
	return makedev(ranges[kind].dynamic_major,
		       ranges[kind].first_dynamic_minor + n - ranges[kind].fixed_count);
}

int chardev_open(enum chardev kind, struct rdmasim_device *dev, struct rdmasim_port *port,
		 struct tree_file **file)
{
	struct chardev_driver *driver = dev->host->chardev_drivers[kind];

	if (!driver)
		return -EACCES;
	return driver->open(driver, dev, port, file);
}
