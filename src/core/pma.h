/* How the core reads the files of counters/: by datagrams to the port's performance agent. */
#ifndef CORE_PMA_H
#define CORE_PMA_H

#include "core/device.h"

/* Sets port->pma_table from what the agent says that it supports. */
void pma_choose_table(struct call *call, struct rdmasim_port *port);

/* How many files counters/ has. They are the first of enum rdmasim_pma_counter. */
size_t pma_file_count(const struct rdmasim_port *port);

/* Sends the driver one datagram. May give -EWAIT. */
int pma_read(struct call *call, struct rdmasim_port *port, enum rdmasim_pma_counter which,
	     uint64_t *value);

/* Reads the @file-th file of counters_ext/. The port need not have an agent. May give -EWAIT. */
int pma_read_ext(struct call *call, struct rdmasim_port *port, uint32_t file, uint64_t *value);

#endif
