/*
 * QP counters. A QP counter is a stats set that queue pairs are bound to, by hand or automatically.
 * What a bound queue pair does is counted there, and is added to its port's totals when they are
 * read.
 */
#ifndef CORE_QP_COUNTER_H
#define CORE_QP_COUNTER_H

#include "core/device.h"

/* In auto mode, queue pairs share a QP counter if they agree in these. */
enum { AUTO_BY_TYPE = BIT(0), AUTO_BY_PID = BIT(1) };

struct rdmasim_counter {
	struct rdmasim_port *port;
	uint32_t id;
	size_t position; /* in its port's list */
	struct id_table qps; /* those that are bound to it */

	/* These are as they were at its first bind. */
	enum qp_counter_mode mode;
	uint32_t mask;
	bool takes_optional; /* a QP brings along the optional counters that are enabled */
	uint8_t qp_type;
	struct resource_owner owner;

	struct rdmasim_stats *stats;
	bool refreshed; /* the latest qp_counter_refresh() worked */
	bool is_stale; /* it is in its port's stale_counters */
	uint64_t hardware[]; /* its hardware counters, in the order of the port's */
};

/*
 * A @mask of 0 ends auto mode. @optional is for the takes_optional of the counters that it makes.
 */
int qp_counter_set_auto_mode(struct rdmasim_port *port, uint32_t mask, bool optional);

/* Each of these may give -EWAIT. The first makes a QP counter, and gives its id. */
int qp_counter_bind_new(struct call *call, struct rdmasim_port *port, uint32_t qpn, uint32_t *id);
int qp_counter_bind(struct call *call, struct rdmasim_port *port, uint32_t qpn, uint32_t id);
int qp_counter_unbind(struct call *call, struct rdmasim_port *port, uint32_t qpn, uint32_t id);

/* Binds a QP on its way from RESET to INIT, if the port is in auto mode. A failure is silent. */
void qp_counter_bind_auto(struct call *call, struct rdmasim_port *port, struct resource *qp);

/* Unbinds a QP that is being destroyed, whatever the driver says. */
void qp_counter_release(struct resource *qp);

/* Counts in the QP's counter if it is bound and @index is counted per QP, and else in its port. */
void qp_counter_add(struct rdmasim_port *port, struct resource *qp, uint32_t index, uint64_t delta);

/* The same, but returns false in place of counting in the port, and announces nothing. */
bool qp_counter_take(struct rdmasim_port *port, struct resource *qp, uint32_t index,
		     uint64_t delta);

/* Sets to 0 all that the port's QP counters, past and present, have counted. */
void qp_counters_zero(struct rdmasim_port *port);

struct rdmasim_counter *qp_counter_find(struct rdmasim_device *dev, uint32_t id);

/* Each returns 0 or -EWAIT. A QP counter whose refresh fails keeps its values. */
int qp_counter_refresh(struct call *call, struct rdmasim_counter *counter);
int qp_counters_refresh(struct call *call, struct rdmasim_port *port);

/*
 * What the port's QP counters, past and present, add to one counter. Call it straight after
 * qp_counters_refresh(); the QP counters whose refresh has failed there add nothing.
 */
uint64_t qp_counters_sum(const struct rdmasim_port *port, uint32_t index);

#endif
