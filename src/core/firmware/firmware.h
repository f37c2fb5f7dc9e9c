/*
 * The management agents in an adapter's firmware, which rdmasim_answer_mad() offers to drivers.
 * Each agent fills in the zeroed data of a response, and returns the response's status.
 */
#ifndef CORE_FIRMWARE_FIRMWARE_H
#define CORE_FIRMWARE_FIRMWARE_H

#include "core/mad.h"

/* A field of an attribute. Its offset is in bits, as in the InfiniBand specification. */
struct firmware_field {
	uint16_t bit, width;
	uint64_t value;
};

void firmware_put_fields(uint8_t *data, const struct firmware_field *fields, size_t count);

/* The performance management agent. A NULL @profile follows the device's kind of PMA. */
uint16_t firmware_answer_performance(struct rdmasim_port *port,
				     const struct rdmasim_pma_profile *profile,
				     const uint8_t *request, uint8_t *data);

/* The subnet management agent. It answers only Gets. */
uint16_t firmware_answer_subnet(struct rdmasim_port *port, const uint8_t *request, uint8_t *data);

#endif
