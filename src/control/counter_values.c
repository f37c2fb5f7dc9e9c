/* Reading counters as their driver reports them, with a call that only inspects. */
#include "control/counter_values.h"

#include <stdio.h>

#include "core/pma.h"
#include "core/stats.h"
#include "model/pma.h"

static int read_stat(struct rdmasim_device *dev, struct rdmasim_port *port, uint32_t index,
		     uint64_t *value)
{
	if (port)
		return stats_read_port(OWN_CALL(CALL_INSPECT), port, index, value);
	return stats_read_device(OWN_CALL(CALL_INSPECT), dev, index, value);
}

static int add_row(struct counter_rows *rows, struct counter_row row, const char *directory,
		   const char *name)
{
	snprintf(row.path, sizeof(row.path), "%s/%s", directory, name);
	return vec_push(&rows->list, row);
}

/* @port is NULL for the device's own set. */
static int add_stats(struct counter_rows *rows, struct rdmasim_device *dev,
		     struct rdmasim_port *port)
{
	const struct rdmasim_stats *stats = port ? port->stats : dev->stats;
	struct counter_row row = { .port = port ? port->number : 0, .of_device = !port };

	for (uint32_t i = 0; stats && i < stats->count; i++) {
		int ret;

		if (!rdmasim_stats_enabled(stats, i))
			continue;
		row.optional = i >= stats->ordinary;
		ret = read_stat(dev, port, i, &row.value);
		if (ret == 0)
			ret = add_row(rows, row, "hw_counters", stats->descs[i].name);
		if (ret == -ENOMEM)
			return ret;
	}
	return 0;
}

static size_t pma_files(const struct rdmasim_port *port)
{
	return port->pma_table == PMA_TABLE_NONE ? 0 : pma_file_count(port);
}

static int add_pma(struct counter_rows *rows, struct rdmasim_port *port)
{
	struct counter_row row = { .port = port->number };

	for (size_t which = 0; which < pma_files(port); which++)
		if (pma_read(OWN_CALL(CALL_INSPECT), port, which, &row.value) == 0 &&
		    add_row(rows, row, "counters", pma_fields[which].name) < 0)
			return -ENOMEM;
	for (uint32_t file = 0; file < COUNTERS_EXT_FILES; file++) {
		if (!(port->hw->config->counters_ext.present & BIT(file)))
			continue;
		if (pma_read_ext(OWN_CALL(CALL_INSPECT), port, file, &row.value) == 0 &&
		    add_row(rows, row, "counters_ext", pma_ext_files[file].name) < 0)
			return -ENOMEM;
	}
	return 0;
}

int counter_rows_add(struct counter_rows *rows, struct adapter *adapter)
{
	struct rdmasim_device *dev = adapter->dev;

	if (!dev)
		return 0;
	each_port(port, dev)
		if (add_pma(rows, port) < 0 || add_stats(rows, dev, port) < 0)
			return -ENOMEM;
	return add_stats(rows, dev, NULL);
}

static int add_netdev(struct counter_rows *rows, struct netdev *netdev, uint32_t port)
{
	struct counter_row row = { .port = port, .netdev = netdev->config->name };
	const struct ethtool_list *list;

	if (!netdev->is_present)
		return 0;
	list = ethtool_counters(netdev);
	if (!list)
		return -ENOMEM;
	ethtool_catch_up(netdev);
	for (const struct named *file = netdev_statistic_names; file->name; file++) {
		row.value = netdev_statistic(netdev, file->value);
		if (add_row(rows, row, "statistics", file->name) < 0)
			return -ENOMEM;
	}
	vec_each(counter, &list->counters) {
		row.value = ethtool_value(netdev, counter);
		if (add_row(rows, row, "ethtool", counter->name) < 0)
			return -ENOMEM;
	}
	return 0;
}

int counter_rows_add_netdevs(struct counter_rows *rows, struct adapter *adapter)
{
	if (!adapter->dev)
		return 0;
	each_port(port, adapter) {
		if (!hw_port_owns_netdev(port))
			continue;
		if (add_netdev(rows, port->netdev, port->number) < 0)
			return -ENOMEM;
		vec_each(leg, &port->netdev->legs)
			if (add_netdev(rows, *leg, port->number) < 0)
				return -ENOMEM;
	}
	return 0;
}

static int true_pma_value(struct rdmasim_port *port, const char *name, uint64_t *value)
{
	int which = pma_find(name, NULL);

	if (which < 0 || !port->dev->ops.process_mad)
		return -ENOENT;
	if ((size_t)which < pma_files(port))
		return pma_read(OWN_CALL(CALL_INSPECT), port, which, value);
	*value = hw_counters_pma(port->hw)[which];
	return 0;
}

static int true_hw_value(struct rdmasim_device *dev, struct rdmasim_port *port, const char *name,
			 uint64_t *value)
{
	const struct hw_counters *counters = port ? &port->hw->counters : &dev->adapter->counters;
	const struct rdmasim_stats *stats = port ? port->stats : dev->stats;
	int index = hw_counters_find(counters, name, NULL);

	if (index < 0)
		return -ENOENT;
	if (stats && (uint32_t)index < stats->count && rdmasim_stats_enabled(stats, index))
		return read_stat(dev, port, index, value);
	*value = hw_counters_now(dev->adapter, port ? port->number : 0)[index];
	return 0;
}

int counter_true_value(struct rdmasim_device *dev, struct rdmasim_port *port, const char *path,
		       uint64_t *value)
{
	const char *pma_name = after_prefix(path, "counters/");
	const char *hw_name = after_prefix(path, "hw_counters/");

	if (pma_name && port)
		return true_pma_value(port, pma_name, value);
	if (hw_name)
		return true_hw_value(dev, port, hw_name, value);
	return -ENOENT;
}
