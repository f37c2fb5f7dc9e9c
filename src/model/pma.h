/* The counters of a port's performance management agent (PMA): their names and their layout. */
#ifndef MODEL_PMA_H
#define MODEL_PMA_H

#include "base/error.h"
#include "model/config.h"

/* Offsets are in bits from the start of the attribute. */
struct pma_field {
	const char *name;
	uint16_t bit, width; /* in PortCounters; both are 0 if the counter is not there */
	uint16_t extended_bit; /* in PortCountersExtended, 64 bits wide; 0 if it is not there */
};

extern const struct pma_field pma_fields[RDMASIM_PMA_COUNTERS];

/* The files of counters_ext/, in which vendors' kernels show PortCountersExtended. */
struct pma_ext_file {
	const char *name;
	enum rdmasim_pma_counter counter;
};

extern const struct pma_ext_file pma_ext_files[COUNTERS_EXT_FILES];

/* Whether the counter is one of data or packets, as opposed to one of errors or waiting. */
static inline bool pma_counts_traffic(enum rdmasim_pma_counter which)
{
	return pma_fields[which].extended_bit != 0;
}

/* Returns an enum rdmasim_pma_counter, or -EINVAL with a suggestion in @err. */
int pma_find(const char *name, struct rdmasim_error *err);

#endif
