/* An nldev request as its handler sees it, and the parts that many answers have. */
#ifndef VIEWS_NLDEV_REQUEST_H
#define VIEWS_NLDEV_REQUEST_H

#include "core/device.h"
#include "model/faults.h"
#include "views/netlink/framing.h"
#include "views/nldev/nldev.h"
#include "views/nldev/protocol.h"

struct request {
	struct netlink_request *frame;
	struct call *call;
	struct rdmasim_host *host;
	const struct command *command;
	const struct nlattr *attrs[A_COUNT]; /* by number; NULL where the request has none */
	struct rdmasim_device *dev; /* these two are set as far as the command's row asks */
	struct rdmasim_port *port;
};

/* What a request must name before its handler is called. */
enum request_target { TARGET_NONE, TARGET_DEVICE, TARGET_PORT };

struct command {
	enum operation operation; /* by which faults and `accesses` know it */
	enum request_target target, dump_target;
	/* These are as in struct netlink_handlers. */
	int (*answer)(struct request *request, struct reply *reply);
	int (*dump)(struct request *request, struct reply *reply);

	/* These two are for the commands that list resources. */
	enum rdmasim_resource_kind kind;
	bool raw;

	bool privileged;
	bool changes; /* it is not a query, and so is parsed strictly */
	bool dump_ignores_attributes;
};

/* Fills request->attrs. Returns 0, -EINVAL or -ERANGE. */
int request_parse(struct request *request, bool strict);

/* An attribute that the request lacks gives 0, or an empty string. */
uint32_t request_u32(const struct request *request, enum nldev_attribute type);
uint8_t request_u8(const struct request *request, enum nldev_attribute type);
void request_string(const struct request *request, enum nldev_attribute type, char *text,
		    size_t size);

/* Sets request->dev, and for TARGET_PORT also request->port, and passes the device's gate. */
int request_find(struct request *request, enum request_target target);

/* Passes the gate for a request that names no device. */
int request_pass_host_gate(const struct request *request);

/* Meets the faults of one @port in a dump of ports. Returns 0, -EWAIT or the errno. */
int request_pass_port_gate(const struct request *request, const struct rdmasim_port *port);

/* Sets request->port if the request names a port. Gives -EINVAL if there is no such port. */
int request_find_optional_port(struct request *request);

/* Moves a dump on to the next device, as request->dev. Returns 1, 0 after the last, or an errno. */
int request_next_device(struct request *request);

/* Each begins an answer. The first labels it with the request's own command. */
void answer_begin(const struct request *request, struct reply *reply);
void answer_begin_as(const struct request *request, enum nldev_command label, struct reply *reply);

/* Each appends the attributes that say which device, port or owner a message is about. */
void answer_device(struct reply *reply, const struct rdmasim_device *dev);
void answer_port(struct reply *reply, const struct rdmasim_port *port);
void answer_owner(struct reply *reply, const struct resource_owner *owner);

#endif
