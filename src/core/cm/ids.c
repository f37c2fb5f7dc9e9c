/*
 * Channels, ids and their events. An id belongs to one channel, and so do all its unread events.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/ucma.c.
 */
#include "base/random.h"
#include "core/cm/parts.h"
#include "core/verbs/objects.h"

static void free_host(struct cm_host *cm)
{
	cm_stop_watching(cm);
	cm->host->cm = NULL;
	vec_free(&cm->ids);
	map_free(&cm->joins);
	multimap_free(&cm->bound);
	map_free(&cm->active_ends);
	map_free(&cm->passive_ends);
	free(cm);
}

int cm_open_channel(struct rdmasim_host *host, struct cm_channel *channel)
{
	if (!host->cm) {
		AUTO(free) struct cm_host *cm = calloc(1, sizeof(*cm));

		if (!cm)
			return -ENOMEM;
		cm->host = host;
		if (cm_start_watching(cm) < 0)
			return -ENOMEM;
		host->cm = TAKE(cm);
	}
	channel->cm = host->cm;
	channel->cm->channels++;
	world_emit(&host->world, VALUES_CHANGED); /* the module has another user */
	return 0;
}

void cm_close_channel(struct cm_channel *channel)
{
	struct cm_host *cm = channel->cm;
	struct world *world = &cm->host->world;

	while (channel->ids.first)
		cm_destroy_id(channel->ids.first);
	if (--cm->channels == 0)
		free_host(cm);
	world_emit(world, VALUES_CHANGED);
}

static void enqueue(struct cm_channel *channel, struct cm_event *event)
{
	list_append(&channel->events, event, in_channel);
	if (channel->events.first == event)
		channel->show_readable(channel, true);
	wait_wake(&channel->cm->host->world.waiting);
}

static void dequeue(struct cm_channel *channel, struct cm_event *event)
{
	list_remove(&channel->events, event, in_channel);
	if (!channel->events.first)
		channel->show_readable(channel, false);
}

static void free_event(struct cm_event *event)
{
	struct cm_id *id = event->id;

	dequeue(id->channel, event);
	list_remove(&id->events, event, in_id);
	id->cm->events--;
	free(event);
}

static struct cm_event *new_event(struct cm_id *id, enum cm_event_type type, int status)
{
	struct cm_event *event = NULL;

	if (id->cm->events < CM_EVENTS_MAX)
		event = calloc(1, sizeof(*event));
	if (!event)
		return NULL;
	event->id = id;
	event->body.uid = id->cookie;
	event->body.id = id->number;
	event->body.event = type;
	event->body.status = status;
	list_append(&id->events, event, in_id);
	id->cm->events++;
	enqueue(id->channel, event);
	return event;
}

struct cm_event *cm_post(struct cm_id *id, enum cm_event_type type, int status)
{
	return id->cookie ? new_event(id, type, status) : NULL;
}

struct cm_event *cm_post_request(struct cm_id *listener, struct cm_id *requested)
{
	struct cm_event *event = new_event(listener, CM_CONNECT_REQUEST, 0);

	if (event) {
		event->requested = requested;
		event->body.id = requested->number;
		requested->request = event;
		listener->backlog--;
	}
	return event;
}

struct cm_event *cm_post_for_join(struct cm_join *join, enum cm_event_type type, int status)
{
	struct cm_event *event = cm_post(join->id, type, status);

	if (event) {
		event->join = join;
		event->body.uid = join->cookie;
		event->body.id = join->number;
	}
	return event;
}

void cm_take_event(struct cm_channel *channel)
{
	struct cm_event *event = channel->events.first;

	event->id->events_read++;
	if (event->join)
		event->join->events_read++;
	if (event->requested)
		event->requested->request = NULL;
	if (event->body.event == CM_CONNECT_REQUEST)
		event->id->backlog++;
	free_event(event);
}

void cm_withdraw_events_of_join(struct cm_join *join)
{
	struct cm_event *next;

	for (struct cm_event *event = join->id->events.first; event; event = next) {
		next = event->in_id.next;
		if (event->join == join)
			free_event(event);
	}
}

/* The ids of requests that nobody has read go with their listener. */
static void withdraw_events(struct cm_id *id)
{
	struct cm_event *next;

	for (struct cm_event *event = id->events.first; event; event = next) {
		if (event->requested)
			cm_destroy_id(event->requested);
		next = event->in_id.next;
		free_event(event);
	}
}

static void describe(const struct cm_id *id, struct resource *resource)
{
	resource->port = id->port ? id->port->number : 0;
	resource->type = id->qp_type;
	resource->state = id->state;
	resource->cm.source = id->source.ip6;
	resource->cm.destination = id->port ? id->destination.ip6 : (struct sockaddr_in6){ 0 };
	resource->cm.port_space = id->port_space;
	resource->cm.qpn = id->connection.own.param.qp_num;
}

void cm_set_state(struct cm_id *id, enum cm_state state)
{
	id->state = state;
	vec_each(listing, &id->listings) {
		describe(id, listing->resource);
		device_changed(listing->dev);
	}
}

void cm_list_on(struct cm_id *id, struct rdmasim_device *dev)
{
	struct resource wanted = {
		.kind = RDMASIM_RES_CM_ID,
		.owner.pid = id->owner.pid,
		.permanent = true,
	};
	struct cm_listing listing = { .dev = dev };

	describe(id, &wanted);
	if (vec_reserve(&id->listings, 1) == 0 &&
	    resource_add(dev, &wanted, &listing.resource) == 0)
		vec_push(&id->listings, listing);
}

void cm_unlist_from(struct cm_id *id, const struct rdmasim_device *dev)
{
	for (size_t i = id->listings.len; i > 0; i--) {
		const struct cm_listing listing = id->listings.items[i - 1];

		if (dev && listing.dev != dev)
			continue;
		vec_remove(&id->listings, i - 1);
		resource_remove(listing.dev, listing.resource);
	}
}

/* librdmacm keeps ids in a small table by number, so each gets the lowest that is free. */
static int give_number(struct cm_host *cm, struct cm_id *id)
{
	while (cm->ids_taken < cm->ids.len && cm->ids.items[cm->ids_taken])
		cm->ids_taken++;
	if (cm->ids_taken == CM_IDS_MAX)
		return -ENOMEM;
	if (cm->ids_taken == cm->ids.len && vec_push(&cm->ids, NULL) < 0)
		return -ENOMEM;
	id->number = cm->ids_taken;
	cm->ids.items[id->number] = id;
	return 0;
}

struct cm_id *cm_create_id(struct cm_channel *channel, const struct caller *owner,
			   uint16_t port_space, uint8_t qp_type)
{
	struct cm_id *id = calloc(1, sizeof(*id));

	if (!id || give_number(channel->cm, id) < 0) {
		free(id);
		return NULL;
	}
	id->cm = channel->cm;
	id->channel = channel;
	id->owner = *owner;
	id->port_space = port_space;
	id->qp_type = qp_type;
	id->deadline = NEVER;
	id->connection.own.psn = random_number() & VERBS_PSN_MASK;
	list_append(&channel->ids, id, in_channel);
	return id;
}

void cm_shut_id(struct cm_id *id)
{
	id->state = ID_DEVICE_REMOVAL;
	cm_release_service(id);
	cm_end_connection(id);
	cm_set_deadline(id, NEVER);
	cm_unlist_from(id, NULL);
	id->port = NULL;
}

void cm_destroy_id(struct cm_id *id)
{
	struct cm_host *cm = id->cm;

	cm_shut_id(id);
	withdraw_events(id);
	while (id->joins.first)
		cm_leave(id->joins.first);
	if (id->request)
		id->request->requested = NULL;
	list_remove(&id->channel->ids, id, in_channel);
	cm->ids.items[id->number] = NULL;
	cm->ids_taken = MIN(cm->ids_taken, id->number);
	vec_free(&id->listings);
	free(id);
}

struct cm_id *cm_find_id(const struct cm_host *cm, uint32_t number)
{
	return number < cm->ids.len ? cm->ids.items[number] : NULL;
}

void cm_migrate_id(struct cm_id *id, struct cm_channel *to)
{
	struct cm_channel *from = id->channel;

	if (from == to)
		return;
	list_remove(&from->ids, id, in_channel);
	list_append(&to->ids, id, in_channel);
	id->channel = to;
	list_each(event, &id->events, in_id) {
		dequeue(from, event);
		enqueue(to, event);
		if (event->requested)
			cm_migrate_id(event->requested, to);
	}
}
