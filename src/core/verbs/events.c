/* Asynchronous events and completion events, in the formats of <rdma/ib_user_verbs.h>. */
#include "core/verbs/devices.h"
#include "core/verbs/parts.h"
#include "model/link.h"

static bool post(struct event_pipe *pipe, uint64_t element, enum ibv_event_type event)
{
	const struct ib_uverbs_async_event_desc record = { .element = element,
							   .event_type = event };

	return pipe && pipe->ops->post(pipe, &record);
}

void verbs_post_event(struct verbs_ucontext *context, uint64_t element, enum ibv_event_type event)
{
	post(context->async_events, element, event);
}

void verbs_raise(struct verbs_object *object, enum ibv_event_type event)
{
	if (post(object->context->async_events, object->cookie, event))
		object->async_events++;
}

void verbs_notify_cq(struct verbs_cq *cq)
{
	const struct ib_uverbs_comp_event_desc record = { .cq_handle = cq->object.cookie };

	cq->arming = CQ_UNARMED;
	if (cq->channel && cq->channel->ops->post(cq->channel, &record))
		cq->completion_events++;
}

/* Returns how many of the @posted records have been read. */
static uint32_t withdraw(struct event_pipe *pipe, uint64_t cookie, uint32_t posted)
{
	return posted ? posted - pipe->ops->withdraw(pipe, cookie) : 0;
}

struct verbs_events_read verbs_withdraw_events(struct verbs_object *object)
{
	struct verbs_events_read read = {
		.async = withdraw(object->context->async_events, object->cookie,
				  object->async_events),
	};

	if (object->kind == VERBS_CQ) {
		const struct verbs_cq *cq = container_of(object, struct verbs_cq, object);

		read.completion = withdraw(cq->channel, object->cookie, cq->completion_events);
	}
	return read;
}

static void tell_contexts(struct rdmasim_port *port, enum ibv_event_type event)
{
	if (!port->dev->verbs)
		return;
	list_each(context, &port->dev->host->verbs->contexts, links)
		if (context->dev == port->dev)
			verbs_post_event(context, port->number, event);
}

/* A subnet manager configures a port before it makes the port active. */
void verbs_link_changed(struct rdmasim_port *port, const struct rdmasim_port_attr *before,
			const struct rdmasim_port_attr *after)
{
	if (link_is_active(before) && !link_is_active(after))
		tell_contexts(port, IBV_EVENT_PORT_ERR);
	if (protocol_is_infiniband(port->fixed.protocol)) {
		if (before->lid != after->lid || before->lmc != after->lmc)
			tell_contexts(port, IBV_EVENT_LID_CHANGE);
		if (before->sm_lid != after->sm_lid || before->sm_sl != after->sm_sl)
			tell_contexts(port, IBV_EVENT_SM_CHANGE);
		if (before->subnet_prefix != after->subnet_prefix)
			tell_contexts(port, IBV_EVENT_GID_CHANGE);
	}
	if (!link_is_active(before) && link_is_active(after))
		tell_contexts(port, IBV_EVENT_PORT_ACTIVE);
}

void verbs_gids_changed(struct rdmasim_port *port)
{
	tell_contexts(port, IBV_EVENT_GID_CHANGE);
}

void verbs_pkeys_changed(struct rdmasim_port *port)
{
	tell_contexts(port, IBV_EVENT_PKEY_CHANGE);
}
