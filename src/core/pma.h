/* Performance management: the counters' layout in a datagram, and the core's way to read them. */
#ifndef CORE_PMA_H
#define CORE_PMA_H

#include "core/device.h"

/* Byte offsets and codes of a management datagram. */
enum {
	MAD_BASE_VERSION = 0,
	MAD_CLASS = 1,
	MAD_CLASS_VERSION = 2,
	MAD_METHOD = 3,
	MAD_STATUS = 4,
	MAD_HOP_POINTER = 6,
	MAD_HOP_COUNT = 7,
	MAD_TID = 8,
	MAD_ATTRIBUTE = 16,
	MAD_MODIFIER = 20,
	MAD_HEADER_SIZE = 24,
	MAD_DATA = 64,
};
enum { CLASS_SUBNET = 0x01, CLASS_PERFORMANCE = 0x04, CLASS_SUBNET_DIRECTED = 0x81 };
enum { METHOD_GET = 0x01, METHOD_SET = 0x02, METHOD_RESPONSE = 0x80, METHOD_GET_RESPONSE = 0x81 };
enum { STATUS_BAD_ATTRIBUTE = 0x0c, STATUS_BAD_VALUE = 0x1c, STATUS_RETURNING = 0x8000 };
enum { PMA_CLASS_PORT_INFO = 0x01, PMA_PORT_COUNTERS = 0x12, PMA_PORT_COUNTERS_EXTENDED = 0x1d };
enum { PMA_CAP_EXTENDED = 0x200, PMA_CAP_NO_IETF = 0x400, PMA_CAP_XMIT_WAIT = 0x1000 };

void pma_choose_table(struct rdmasim_port *port);
size_t pma_file_count(const struct rdmasim_port *port);

/* Sends the driver one datagram. May give -EWAIT. */
int pma_read(struct rdmasim_port *port, enum rdmasim_pma_counter which, uint64_t *value);

static inline bool mad_is_subnet(const uint8_t *mad)
{
	return mad[MAD_CLASS] == CLASS_SUBNET || mad[MAD_CLASS] == CLASS_SUBNET_DIRECTED;
}

#endif
