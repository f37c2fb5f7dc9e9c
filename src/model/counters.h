/*
 * Hardware counters: the true, 64-bit values of what a device or a port has counted. The driver
 * declares them when it is bound. A move ties a counter to an event, so that the event adds to it.
 */
#ifndef MODEL_COUNTERS_H
#define MODEL_COUNTERS_H

#include "base/error.h"
#include "base/map.h"
#include "model/events.h"

struct adapter;
struct hw_port;
struct resource;

/* The named counters of one port, or of the device itself. */
struct hw_counters {
	const struct counters_config *config;
	const struct rdmasim_stat_desc *descs; /* the driver's */
	uint64_t *values; /* NULL until the driver has declared the counters */
	uint32_t count;
	struct map by_name; /* the descs, by the hash of their names; empty if they are few */
};

struct move {
	enum event event;
	uint64_t *counter;
};

/* The counters of port number @port, or of the device for 0. NULL if there is no such port. */
struct hw_counters *hw_counters_of(struct adapter *adapter, uint32_t port);

/* Declares the counters, all at 0. @descs must last until hw_counters_clear(). */
int hw_counters_declare(struct hw_counters *counters, const struct rdmasim_stat_desc *descs,
			size_t count);
void hw_counters_clear(struct hw_counters *counters);

/* Returns the counter's index, or -EINVAL with a suggestion in @err. */
int hw_counters_find(const struct hw_counters *counters, const char *name,
		     struct rdmasim_error *err);

/* The values of hw_counters_of(), brought up to the present. NULL if there are none. */
uint64_t *hw_counters_now(struct adapter *adapter, uint32_t port);

/* Announces that one counter has another value, and that nothing else has changed. */
void hw_counters_announce(struct adapter *adapter, uint32_t port, uint32_t index);

/* Adds @delta, modulo 2^64, to a counter that exists. */
void hw_counters_add(struct adapter *adapter, uint32_t port, uint32_t index, uint64_t delta);

/* The port's PMA counters, brought up to the present. */
uint64_t *hw_counters_pma(struct hw_port *port);

void hw_counters_reset_pma(struct hw_port *port, enum rdmasim_pma_counter which);

/* Adds @delta, modulo 2^64, to a PMA counter. */
void hw_counters_add_pma(struct hw_port *port, enum rdmasim_pma_counter which, uint64_t delta);

/*
 * Makes each event called @name on @port add 1 to *@counter. Giving the same move again, as a
 * driver and a host file may, changes nothing. Returns 0, -ENOMEM, or -EINVAL for an unknown name.
 */
int hw_counters_add_named_move(struct hw_port *port, const char *name, uint64_t *counter);

/*
 * Applies the host file's values and moves to the counters that the driver has declared. Returns
 * 0, -ENOMEM, or -EINVAL with the place of a name that the driver does not know.
 */
int hw_counters_apply_config(struct adapter *adapter, struct rdmasim_error *err);

/* What hw_counters_end() puts back. */
struct counting {
	struct hw_port *port;
	struct resource *qp;
	bool was_counting;
};

/*
 * Between these two, additions to counters are not announced, and those to the named counters of
 * @port are offered to @qp first, unless that is NULL. Pairs may nest.
 */
struct counting hw_counters_begin(struct hw_port *port, struct resource *qp);
void hw_counters_end(struct counting counting);

/* Adds @events to the port's counters. The words and flits that the bytes make are added too. */
void hw_counters_count_events(struct hw_port *port, uint64_t events[EVENT_COUNT]);

#endif
