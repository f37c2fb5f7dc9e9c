/* QP counters: sets of counters that queue pairs are bound to, by hand or automatically. */
#ifndef CORE_COUNTER_H
#define CORE_COUNTER_H

#include "core/device.h"

enum { AUTO_BY_TYPE = BIT(0), AUTO_BY_PID = BIT(1) };

struct rdmasim_counter {
	struct rdmasim_port *port;
	uint32_t id;
	VEC(struct resource *) qps; /* those bound to it, in order of id */
	enum counter_mode mode;
	uint32_t mask;
	uint8_t qp_type;
	struct owner owner;
	struct rdmasim_stats *stats;
	uint64_t hardware[]; /* laid out like the port's bank */
};

int counter_set_auto_mask(struct rdmasim_port *port, uint32_t mask);
int counter_bind_new(struct rdmasim_port *port, uint32_t qpn, uint32_t *id);
int counter_bind(struct rdmasim_port *port, uint32_t qpn, uint32_t id);
int counter_unbind(struct rdmasim_port *port, uint32_t qpn, uint32_t id);

/* For a QP on its way from RESET to INIT. Failure is silent. */
void counter_bind_auto(struct rdmasim_port *port, struct resource *qp);

/* For a QP that is being destroyed: unbinds it whatever the driver says. */
void counter_release_qp(struct resource *qp);

struct rdmasim_counter *counter_find(struct rdmasim_device *dev, uint32_t id);
int counter_refresh(struct rdmasim_counter *counter);

/* What QP counters, living and dead, add to a port's counter as of counters_refresh(). */
void counters_refresh(struct rdmasim_port *port);
uint64_t counters_share(const struct rdmasim_port *port, uint32_t index);

#endif
