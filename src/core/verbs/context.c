/*
 * Contexts, from the open() of a device to the close(), and what becomes of them when the device
 * goes. Observable behaviour follows Linux 6.12, drivers/infiniband/core/uverbs_main.c.
 */
#include "core/verbs/devices.h"
#include "core/verbs/engine.h"
#include "core/verbs/parts.h"

static int prepare_host(struct rdmasim_host *host)
{
	if (host->verbs)
		return 0;
	host->verbs = calloc(1, sizeof(*host->verbs));
	if (!host->verbs)
		return -ENOMEM;
	host->verbs->engine = engine_new(host);
	if (host->verbs->engine)
		return 0;
	free(TAKE(host->verbs));
	return -ENOMEM;
}

int verbs_open_context(struct rdmasim_device *dev, struct verbs_ucontext *context)
{
	struct rdmasim_host *host = dev->host;

	if (prepare_host(host) < 0)
		return -ENOMEM;
	if (!dev->verbs)
		dev->verbs = calloc(1, sizeof(*dev->verbs));
	if (!dev->verbs)
		return -ENOMEM;
	context->host = host;
	context->dev = dev;
	list_append(&host->verbs->contexts, context, links);
	host->verbs->open_contexts++;
	return 0;
}

int verbs_start_context(struct call *call, struct verbs_ucontext *context,
			struct address_space *memory)
{
	const struct resource shown = { .kind = RDMASIM_RES_CTX,
					.owner.pid = memory->pid,
					.of_program = true };
	int ret = driver_permit_verb(call, context->dev, OP_OPEN_DEVICE);

	if (ret < 0)
		return ret;
	if (context->memory)
		return -EINVAL;
	if (resource_add(context->dev, &shown, &context->resource) < 0)
		return -ENOMEM;
	context->memory = address_space_hold(memory);
	return 0;
}

void verbs_set_async_events(struct verbs_ucontext *context, struct event_pipe *pipe)
{
	event_pipe_hold(pipe);
	event_pipe_release(context->async_events);
	context->async_events = pipe;
}

static void hang_up_channels(struct verbs_ucontext *context)
{
	id_table_each(struct verbs_cq, cq, &context->objects[VERBS_CQ])
		if (cq->channel)
			cq->channel->ops->hang_up(cq->channel);
}

/* What is left of an object whose device has gone. */
struct remnant {
	enum verbs_kind kind;
	struct verbs_events_read read;
};

static void leave_remnant(struct verbs_object *object)
{
	struct verbs_ucontext *context = object->context;
	struct remnant *remnant = calloc(1, sizeof(*remnant));

	if (remnant && id_table_add(&context->remnants, object->handle, remnant) < 0)
		free(TAKE(remnant));
	if (remnant)
		remnant->kind = object->kind;
	verbs_remove_object(object, remnant ? &remnant->read : NULL);
}

int verbs_destroy_remnant(struct verbs_ucontext *context, enum verbs_kind kind, uint32_t handle,
			  struct verbs_events_read *read)
{
	struct remnant *remnant = id_table_get(&context->remnants, handle);

	if (!remnant)
		return -ENOENT;
	if (remnant->kind != kind)
		return -EINVAL;
	if (read)
		*read = remnant->read;
	id_table_remove(&context->remnants, handle, remnant);
	free(remnant);
	return 0;
}

static void remove_all(struct verbs_ucontext *context, enum verbs_kind kind)
{
	struct verbs_object *object;

	while ((object = id_table_at_most(&context->objects[kind], UINT32_MAX))) {
		if (context->has_lost_device)
			leave_remnant(object);
		else
			verbs_remove_object(object, NULL);
	}
}

static void leave_device(struct verbs_ucontext *context)
{
	hang_up_channels(context);
	for (int kind = VERBS_KINDS - 1; kind >= 0; kind--)
		remove_all(context, kind);
	if (context->resource)
		resource_remove(context->dev, TAKE(context->resource));
	list_remove(&context->host->verbs->contexts, context, links);
	context->dev = NULL;
}

void verbs_close_context(struct verbs_ucontext *context)
{
	struct rdmasim_host *host = context->host;

	if (context->dev)
		leave_device(context);
	id_table_each(struct remnant, remnant, &context->remnants)
		free(remnant);
	id_table_free(&context->remnants);
	event_pipe_release(TAKE(context->async_events));
	address_space_release(TAKE(context->memory));
	if (host->verbs)
		host->verbs->open_contexts--;
}

/* As in the kernel, the pipe of asynchronous events stays open: this event is its last. */
void verbs_disassociate(struct rdmasim_device *dev)
{
	struct verbs_ucontext *next;

	if (!dev->verbs)
		return;
	for (struct verbs_ucontext *each = dev->host->verbs->contexts.first; each; each = next) {
		next = each->links.next;
		if (each->dev != dev)
			continue;
		each->has_lost_device = true;
		leave_device(each);
		verbs_post_event(each, 0, IBV_EVENT_DEVICE_FATAL);
	}
	map_free(&dev->verbs->qps);
	map_free(&dev->verbs->regions);
	vec_free(&dev->verbs->memberships);
	free(TAKE(dev->verbs));
}

uint32_t verbs_count_open(const struct rdmasim_host *host)
{
	return host->verbs ? host->verbs->open_contexts : 0;
}

void verbs_release_host(struct rdmasim_host *host)
{
	if (!host->verbs)
		return;
	engine_free(host->verbs->engine);
	free(TAKE(host->verbs));
}
