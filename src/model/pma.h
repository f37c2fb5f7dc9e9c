/* The counters of a port's performance management agent (PMA): their names and their layout. */
#ifndef MODEL_PMA_H
#define MODEL_PMA_H

#include <rdmasim/driver.h>

#include "base/error.h"

/* Offsets are in bits from the start of the attribute. */
struct pma_field {
	const char *name;
	uint16_t bit, width; /* in PortCounters; both are 0 if the counter is not there */
	uint16_t extended_bit; /* in PortCountersExtended, 64 bits wide; 0 if it is not there */
};

extern const struct pma_field pma_fields[RDMASIM_PMA_COUNTERS];

/* Returns an enum rdmasim_pma_counter, or -EINVAL with a suggestion in @err. */
int pma_find(const char *name, struct rdmasim_error *err);

#endif
