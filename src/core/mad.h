/* Management datagrams (MADs): their layout, and what the core keeps on a port to handle them. */
#ifndef CORE_MAD_H
#define CORE_MAD_H

#include "base/bits.h"
#include "core/device.h"

/* Byte offsets in a datagram. */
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

enum {
	CLASS_SUBNET = 0x01,
	CLASS_PERFORMANCE = 0x04,
	CLASS_CONNECTION = 0x07,
	CLASS_SUBNET_DIRECTED = 0x81,
};

enum {
	METHOD_GET = 0x01,
	METHOD_SET = 0x02,
	METHOD_SEND = 0x03,
	METHOD_TRAP_REPRESS = 0x07,
	METHOD_RESPONSE = 0x80, /* a bit */
	METHOD_GET_RESPONSE = 0x81,
};

enum {
	STATUS_BAD_ATTRIBUTE = 0x0c,
	STATUS_BAD_VALUE = 0x1c,
	STATUS_RETURNING = 0x8000, /* a bit: a directed datagram is on its way back */
};

enum {
	ATTRIBUTE_CLASS_PORT_INFO = 0x01, /* every class has it */
	PMA_PORT_COUNTERS = 0x12,
	PMA_PORT_COUNTERS_EXTENDED = 0x1d,
};

/* Bits of the capability mask in the PMA's ClassPortInfo. */
enum { PMA_CAP_EXTENDED = 0x200, PMA_CAP_NO_IETF = 0x400, PMA_CAP_XMIT_WAIT = 0x1000 };

/* Byte offsets in the data of PortCounters. PortCountersExtended has the first two as well. */
enum { PMA_PORT_SELECT = 1, PMA_COUNTER_SELECT = 2, PMA_COUNTER_SELECT_2 = 18 };

/* The queue pairs that datagrams use. */
enum { MAD_QP_SUBNET = 0, MAD_QP_GENERAL = 1 };

static inline uint16_t mad_get16(const uint8_t *mad, unsigned int offset)
{
	return bits_get(mad + offset, 0, 16);
}

static inline void mad_put16(uint8_t *mad, unsigned int offset, uint16_t value)
{
	bits_put(mad + offset, 0, 16, value);
}

static inline bool mad_is_subnet(const uint8_t *mad)
{
	return mad[MAD_CLASS] == CLASS_SUBNET || mad[MAD_CLASS] == CLASS_SUBNET_DIRECTED;
}

static inline bool mad_is_response(const uint8_t *mad)
{
	return (mad[MAD_METHOD] & METHOD_RESPONSE) || mad[MAD_METHOD] == METHOD_TRAP_REPRESS;
}

/* The queue pair that takes datagrams of this one's class. */
static inline uint32_t mad_qp(const uint8_t *mad)
{
	return mad_is_subnet(mad) ? MAD_QP_SUBNET : MAD_QP_GENERAL;
}

/* Adds the PD, the CQ and the queue pairs that `rdma resource` shows for ib_core on a port. */
int mad_add_resources(struct rdmasim_port *port);

#endif
