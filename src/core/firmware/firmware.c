/* Passing a datagram to the agent of its class. */
#include "core/firmware/firmware.h"

#define SUBNET_DATA_SIZE 64

void firmware_put_fields(uint8_t *data, const struct firmware_field *fields, size_t count)
{
	for (size_t i = 0; i < count; i++)
		bits_put(data, fields[i].bit, fields[i].width, fields[i].value);
}

enum rdmasim_mad_result rdmasim_answer_mad(struct rdmasim_port *port,
					   const struct rdmasim_pma_profile *profile,
					   const uint8_t *in, uint8_t *out)
{
	uint16_t status;

	/* Responses, and datagrams of other classes, are for whoever is waiting for them. */
	if (in[MAD_METHOD] != METHOD_GET && in[MAD_METHOD] != METHOD_SET)
		return RDMASIM_MAD_IGNORED;
	if (!mad_is_subnet(in) && in[MAD_CLASS] != CLASS_PERFORMANCE)
		return RDMASIM_MAD_IGNORED;

	memcpy(out, in, RDMASIM_MAD_SIZE);
	if (mad_is_subnet(in)) {
		/* The bytes after the data hold the route, which the response keeps. */
		memset(out + MAD_DATA, 0, SUBNET_DATA_SIZE);
		status = firmware_answer_subnet(port, in, out + MAD_DATA);
	} else {
		memset(out + MAD_DATA, 0, RDMASIM_MAD_SIZE - MAD_DATA);
		status = firmware_answer_performance(port, profile, in, out + MAD_DATA);
	}
	if (in[MAD_CLASS] == CLASS_SUBNET_DIRECTED)
		status |= STATUS_RETURNING;
	out[MAD_METHOD] = METHOD_GET_RESPONSE;
	mad_put16(out, MAD_STATUS, status);
	return RDMASIM_MAD_REPLY;
}
