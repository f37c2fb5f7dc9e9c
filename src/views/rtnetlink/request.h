/* A request to rtnetlink, and the functions that the files of this view offer each other. */
#ifndef VIEWS_RTNETLINK_REQUEST_H
#define VIEWS_RTNETLINK_REQUEST_H

#include <sys/socket.h>

#include <linux/rtnetlink.h>

#include "model/netdev.h"
#include "views/netlink/framing.h"
#include "views/rtnetlink/rtnetlink.h"

/* The attributes of links that the headers of older systems lack. */
enum {
	LINK_GRO_MAX_SIZE = 58,
	LINK_TSO_MAX_SIZE,
	LINK_TSO_MAX_SEGS,
	LINK_ALLMULTI,
	LINK_DEVLINK_PORT,
	LINK_GSO_IPV4_MAX_SIZE,
	LINK_GRO_IPV4_MAX_SIZE,
	LINK_DPLL_PIN,
	LINK_ATTRIBUTES, /* no other message has as many */
};

struct rtnl_request {
	struct netlink_request *frame;
	struct world *world;
	const struct caller *who;
	struct netdev *netdev; /* that it names, or NULL for a dump of all */
	const struct nlattr *attrs[LINK_ATTRIBUTES];
};

/* request.c */

/* The header of @size bytes that follows the netlink header, or NULL if the message is too short.
 */
const void *rtnl_header(const struct rtnl_request *request, size_t size);

/* The address family with which every request begins. */
uint8_t rtnl_family(const struct rtnl_request *request);

/* The last attribute @type behind a header of @header_size bytes, or NULL. It is not checked. */
const struct nlattr *rtnl_find_attr(const struct rtnl_request *request, size_t header_size,
				    uint16_t type);

/* The netdev that the caller sees at the index in that attribute, or NULL. */
struct netdev *rtnl_netdev_in_attr(const struct rtnl_request *request, size_t header_size,
				   uint16_t type);

/* Fills request->attrs, which @policy has @count rows for. Returns 0, -EINVAL or -ERANGE. */
int rtnl_parse(struct rtnl_request *request, size_t header_size, const struct policy_row *policy,
	       size_t count);

/* What a strict socket adds: no attribute of a type from @count on, and no bytes left over. */
int rtnl_check_strictly(struct rtnl_request *request, size_t header_size, size_t count);

/* The value of a parsed attribute, or 0 if the request lacks it. */
uint32_t rtnl_u32(const struct rtnl_request *request, uint16_t type);

/* Copies as much of the string in @attr as fits. @attr may be NULL. */
void rtnl_copy_text(const struct nlattr *attr, char *text, size_t size);

/* Returns @error, and gives the sender @text to go with it. */
int rtnl_refuse(struct rtnl_request *request, int error, const char *text);

/*
 * Passes the gate for a use of @netdev that is recorded as @name. Returns 0, or -ENODEV if the use
 * has unplugged the adapter.
 */
int rtnl_pass_gate(struct call *call, const struct netdev *netdev, const char *name, bool changes);

/* The first netdev from @index on that a dump lists: request->netdev alone, if that is set. */
const struct netdev *rtnl_next_to_dump(const struct rtnl_request *request, uint32_t index);

/* Says that a dump's message has not fitted. Returns what the dump's handler must return. */
int rtnl_datagram_is_full(const struct reply *reply);

/* link_message.c: each appends all that follows the netlink header. @mask is RTEXT_FILTER_*. */
void rtnl_put_link(struct reply *reply, const struct netdev *netdev, uint32_t changed_flags,
		   uint32_t mask);
void rtnl_put_ipv6_link(struct reply *reply, const struct netdev *netdev);

/* Appends a struct rtnl_link_stats64 as the attribute @type. */
void rtnl_put_statistics(struct reply *reply, uint16_t type, const struct netdev *netdev);

/* links.c */
struct netdev *rtnl_find_link(const struct rtnl_request *request);
int rtnl_parse_link(struct rtnl_request *request, size_t header_size);
enum netlink_claim rtnl_claim_links(struct rtnl_request *request);
int rtnl_get_link(struct rtnl_request *request, struct reply *reply);
int rtnl_dump_links(struct rtnl_request *request, struct reply *reply);

struct netdev *rtnl_find_statistics(const struct rtnl_request *request);
enum netlink_claim rtnl_claim_statistics(struct rtnl_request *request);
int rtnl_get_statistics(struct rtnl_request *request, struct reply *reply);
int rtnl_dump_statistics(struct rtnl_request *request, struct reply *reply);

/* link_changes.c */
struct netdev *rtnl_find_link_or_parent(const struct rtnl_request *request);
int rtnl_new_link(struct rtnl_request *request, struct reply *reply);
int rtnl_set_link(struct rtnl_request *request, struct reply *reply);

/* As netdev_set_name(), but a name that the machine has is taken too. */
int rtnl_rename(struct call *call, struct netdev *netdev, const char *name);

/* virtual_functions.c */
void rtnl_put_virtual_functions(struct reply *reply, const struct netdev *netdev);
int rtnl_set_virtual_functions(const struct netdev *netdev, const struct nlattr *list);

/* addresses.c */
void rtnl_put_address(struct reply *reply, const struct netdev *netdev,
		      const struct ip_address *address);
struct netdev *rtnl_find_address_owner(const struct rtnl_request *request);
enum netlink_claim rtnl_claim_addresses(struct rtnl_request *request);
int rtnl_dump_addresses(struct rtnl_request *request, struct reply *reply);
int rtnl_get_address(struct rtnl_request *request, struct reply *reply);
int rtnl_new_address(struct rtnl_request *request, struct reply *reply);
int rtnl_delete_address(struct rtnl_request *request, struct reply *reply);

const char *rtnl_label_of(const struct netdev *netdev, const struct ip_address *address);

/* The far end of a point-to-point link, and otherwise the address itself. */
const uint8_t *rtnl_peer_of(const struct ip_address *address);

/* routes.c */
struct netdev *rtnl_find_route_owner(const struct rtnl_request *request);
enum netlink_claim rtnl_claim_routes(struct rtnl_request *request);
int rtnl_dump_routes(struct rtnl_request *request, struct reply *reply);

/* ioctls.c: these are the members of struct ifreq_handler. */
int rtnl_handle_ioctl(struct ifreq_handler *handler, struct call *call, unsigned int command,
		      struct ifreq *request);
void rtnl_list_for_ioctl(struct ifreq_handler *handler, struct call *call, struct text *entries);

#endif
