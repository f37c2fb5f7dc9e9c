/* The true values of counters: no cache or fault is in the way, and a read leaves no trace. */
#ifndef CONTROL_COUNTER_VALUES_H
#define CONTROL_COUNTER_VALUES_H

#include "core/device.h"

#define COUNTER_PATH_SIZE (sizeof("hw_counters/") + 255)

struct counter_row {
	uint32_t port; /* its number; 0 for a counter of the device, or of a switch's only port */
	bool of_device;
	const char *netdev; /* the name of the netdev whose counter it is, or NULL */
	bool optional; /* only netlink shows it, so @path names no file */
	char path[COUNTER_PATH_SIZE]; /* below the port or the device: "counters/port_xmit_data" */
	uint64_t value;
};

struct counter_rows {
	VEC(struct counter_row) list;
};

/*
 * Appends a row for each counter that the adapter's driver reports: those in counters/,
 * counters_ext/ and hw_counters/, and the optional ones that are on. File rules make no difference.
 * An unplugged adapter has none. Returns 0 or -ENOMEM.
 */
int counter_rows_add(struct counter_rows *rows, struct adapter *adapter);

/* The same for statistics/ and ethtool/ of the adapter's netdevs, and of the legs of its bond. */
int counter_rows_add_netdevs(struct counter_rows *rows, struct adapter *adapter);

static inline void counter_rows_free_auto(struct counter_rows *rows)
{
	vec_free(&rows->list);
}

/*
 * Gives the counter that `set` knows by @path, below @port or, for NULL, below @dev. That is the
 * value which the driver reports, or else the hardware's. Returns -ENOENT if there is no such
 * counter.
 */
int counter_true_value(struct rdmasim_device *dev, struct rdmasim_port *port, const char *path,
		       uint64_t *value);

#endif
