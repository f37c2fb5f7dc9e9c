/*
 * The table of rtnetlink's commands, and its events. A request is the view's if it names a netdev
 * that the caller sees, and otherwise the real kernel's.
 * Observable behaviour follows Linux 6.12, net/core/rtnetlink.c.
 */
#include <linux/neighbour.h>

#include "model/gate.h"
#include "model/netns.h"
#include "views/rtnetlink/request.h"

#define ROUTE_GROUPS 32 /* those that getsockname() shows; the view sends to no other */
#define EVENT_ROOM 2048
#define LARGE_ROOM (68 << 10) /* for a link with the longest list of virtual functions */

struct command {
	const char *name; /* in the record of accesses */
	/* Returns the netdev that a request names, or NULL. It must not trust the request. */
	struct netdev *(*find)(const struct rtnl_request *request);
	int (*answer)(struct rtnl_request *request, struct reply *reply);

	/* Without these, every dump is the kernel's. The first may set request->netdev. */
	enum netlink_claim (*claim_dump)(struct rtnl_request *request);
	int (*dump)(struct rtnl_request *request, struct reply *reply);

	/* A command without @answer is always refused so. */
	int error;
	const char *excuse;
};

/* The headers of neighbours and of traffic control have the index in the same place. */
static struct netdev *find_by_header(const struct rtnl_request *request)
{
	const struct ndmsg *header = rtnl_header(request, sizeof(*header));

	return header ? netdev_by_index(request->world, request->who, header->ndm_ifindex) : NULL;
}

/* clang-format off */
#define COMMAND(type, ...) [RTM_##type] = { "rtnetlink:" #type, __VA_ARGS__ }
#define LACKING(type, finder, what) \
	COMMAND(type, finder, .error = -EOPNOTSUPP, .excuse = "A simulated netdev has no " what)

static const struct command commands[] = {
	COMMAND(NEWLINK, rtnl_find_link_or_parent, rtnl_new_link),
	COMMAND(DELLINK, rtnl_find_link, .error = -EOPNOTSUPP),
	COMMAND(GETLINK, rtnl_find_link, rtnl_get_link, rtnl_claim_links, rtnl_dump_links),
	COMMAND(SETLINK, rtnl_find_link, rtnl_set_link),
	LACKING(NEWLINKPROP, rtnl_find_link, "alternative names"),
	COMMAND(DELLINKPROP, rtnl_find_link, .error = -ENOENT),
	COMMAND(GETSTATS, rtnl_find_statistics, rtnl_get_statistics,
		rtnl_claim_statistics, rtnl_dump_statistics),

	COMMAND(NEWADDR, rtnl_find_address_owner, rtnl_new_address),
	COMMAND(DELADDR, rtnl_find_address_owner, rtnl_delete_address),
	COMMAND(GETADDR, rtnl_find_address_owner, rtnl_get_address,
		rtnl_claim_addresses, rtnl_dump_addresses),

	LACKING(NEWROUTE, rtnl_find_route_owner, "routes but those of its addresses"),
	COMMAND(DELROUTE, rtnl_find_route_owner, .error = -ESRCH),
	COMMAND(GETROUTE, rtnl_find_route_owner, NULL, rtnl_claim_routes, rtnl_dump_routes,
		-ENETUNREACH),
	LACKING(NEWNEIGH, find_by_header, "neighbours"),
	COMMAND(DELNEIGH, find_by_header, .error = -ENOENT),
	COMMAND(GETNEIGH, find_by_header, .error = -ENOENT),
	LACKING(NEWQDISC, find_by_header, "traffic control"),
	COMMAND(DELQDISC, find_by_header, .error = -ENOENT),
	LACKING(NEWTCLASS, find_by_header, "traffic control"),
	LACKING(NEWTFILTER, find_by_header, "traffic control"),
};
/* clang-format on */

static struct rtnetlink *view_of(const struct netlink_request *frame)
{
	return container_of(frame->family, struct rtnetlink, family);
}

static struct rtnl_request request_of(struct netlink_request *frame)
{
	return (struct rtnl_request){
		.frame = frame,
		.world = view_of(frame)->world,
		.who = &frame->call->who,
	};
}

static const struct command *command_of(const struct netlink_request *frame)
{
	const uint16_t type = frame->header->nlmsg_type;

	return type < ARRAY_SIZE(commands) && commands[type].find ? &commands[type] : NULL;
}

static enum netlink_claim claim(struct netlink_request *frame, bool is_dump)
{
	const struct command *command = command_of(frame);
	struct rtnl_request request = request_of(frame);

	if (!command || !rtnl_header(&request, sizeof(struct rtgenmsg)))
		return CLAIM_KERNEL;
	if (is_dump)
		return command->claim_dump ? command->claim_dump(&request) : CLAIM_KERNEL;
	return command->find(&request) ? CLAIM_OURS : CLAIM_KERNEL;
}

/* The types come in fours: new, delete, get and set. */
static bool is_change(const struct netlink_request *frame)
{
	return frame->header->nlmsg_type % 4 != RTM_GETLINK % 4;
}

static int admit(struct netlink_request *frame, bool is_dump)
{
	const struct command *command = command_of(frame);

	if (is_change(frame) && !frame->call->who.admin)
		return -EPERM;
	if (!command || (is_dump && !command->dump))
		return -EOPNOTSUPP;
	return 0;
}

static int answer(struct netlink_request *frame, struct reply *reply)
{
	const struct command *command = command_of(frame);
	struct rtnl_request request = request_of(frame);
	int ret;

	/* An earlier message of the same datagram may have renamed or moved the netdev. */
	request.netdev = command->find(&request);
	if (!request.netdev ||
	    rtnl_pass_gate(frame->call, request.netdev, command->name, is_change(frame)) < 0)
		return -ENODEV;
	if (!command->answer)
		return rtnl_refuse(&request, command->error, command->excuse);
	view_of(frame)->cause = frame;
	ret = command->answer(&request, reply);
	view_of(frame)->cause = NULL;
	return ret;
}

/* A dump is recorded as the host's and no device's, so it cannot bring a planned unplug about. */
static int dump(struct netlink_request *frame, struct reply *reply)
{
	const struct command *command = command_of(frame);
	struct rtnl_request request = request_of(frame);

	if (command->claim_dump(&request) == CLAIM_KERNEL)
		return 0;
	if (frame->is_first_datagram)
		gate(frame->call,
		     (struct fault_point){
			     .world = request.world, .kind = ACCESS_QUERY, .name = command->name });
	return command->dump(&request, reply);
}

/* An event stays in the netdev's network namespace. */
static bool reaches(struct netlink_family *family, const struct caller *who)
{
	const struct rtnetlink *view = container_of(family, struct rtnetlink, family);

	return netns_of_caller(view->world, who) == view->event_netns &&
		(view->event_netns != NETNS_HOST || !who->compat);
}

/* Of all events, only that of an IPv4 address names the request which has asked for it. */
static void begin_address_event(struct reply *reply, const struct netdev_event *event,
				const struct netlink_request *cause)
{
	const uint16_t type = event->kind == NETDEV_ADDRESS_ADDED ? RTM_NEWADDR : RTM_DELADDR;

	if (cause && cause->header->nlmsg_type == type && event->address->family == AF_INET)
		netlink_begin_answer(cause, type, reply);
	else
		reply_begin(reply, type, 0, 0, 0);
}

/* Makes the message for @event, and returns its group. */
static unsigned int put_event(struct reply *reply, const struct netdev_event *event,
			      const struct netlink_request *cause)
{
	const bool is_whole = event->kind == NETDEV_APPEARED || event->kind == NETDEV_VANISHED;

	if (event->address) {
		begin_address_event(reply, event, cause);
		rtnl_put_address(reply, event->netdev, event->address);
		return event->address->family == AF_INET ? RTNLGRP_IPV4_IFADDR :
							   RTNLGRP_IPV6_IFADDR;
	}
	reply_begin(reply, event->kind == NETDEV_VANISHED ? RTM_DELLINK : RTM_NEWLINK, 0, 0, 0);
	rtnl_put_link(reply, event->netdev, is_whole ? UINT32_MAX : event->changed_flags, 0);
	return RTNLGRP_LINK;
}

static void host_changed(struct observer *observer, const struct change *change)
{
	struct rtnetlink *view = container_of(observer, struct rtnetlink, observer);
	_Alignas(struct nlmsghdr) char buffer[EVENT_ROOM];
	struct reply reply = { .buffer = buffer, .room = sizeof(buffer) };
	unsigned int group;

	if (!change->netdev_event || !view->family.broadcast)
		return;
	group = put_event(&reply, change->netdev_event, view->cause);
	view->event_netns = change->netdev_event->netdev->netns;
	if (reply_end(&reply) == 0)
		view->family.broadcast(&view->family, group, buffer, reply.used);
}

int rtnetlink_init(struct rtnetlink *view, struct world *world)
{
	static const struct netlink_handlers handlers = {
		.claim = claim,
		.large_room = LARGE_ROOM,
		.admit = admit,
		.answer = answer,
		.dump = dump,
	};

	*view = (struct rtnetlink){
		.ioctls = { .handle = rtnl_handle_ioctl, .list = rtnl_list_for_ioctl },
		.world = world,
		.observer.changed = host_changed,
	};
	netlink_family_init(&view->family, NETLINK_ROUTE, ROUTE_GROUPS, &handlers);
	view->family.reaches = reaches;
	return world_observe(world, &view->observer);
}

void rtnetlink_release(struct rtnetlink *view)
{
	if (view->world)
		world_unobserve(view->world, &view->observer);
}
