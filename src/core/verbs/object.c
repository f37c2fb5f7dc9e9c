/*
 * What all objects have in common: a handle, users, a resource, and a place within the device's
 * limits. A PD has nothing more.
 */
#include "core/verbs/parts.h"
#include "core/verbs/rings.h"

static uint32_t limit_of(const struct rdmasim_device *dev, enum verbs_kind kind)
{
	const struct verbs_limits *limits = verbs_limits_of(dev);
	const uint32_t of_kind[VERBS_KINDS] = {
		[VERBS_PD] = limits->max_pd,   [VERBS_CQ] = limits->max_cq,
		[VERBS_SRQ] = limits->max_srq, [VERBS_MR] = limits->max_mr,
		[VERBS_AH] = limits->max_ah,   [VERBS_QP] = limits->max_qp,
		[VERBS_MW] = limits->max_mw,
	};

	return MIN(of_kind[kind], RESOURCES_MAX);
}

void *verbs_find(const struct verbs_ucontext *context, enum verbs_kind kind, uint32_t handle)
{
	return id_table_get(&context->objects[kind], handle);
}

/* Handles count up and wrap, so a stale one names nothing for a long time. */
static uint32_t new_handle(struct verbs_ucontext *context, enum verbs_kind kind)
{
	uint32_t handle;

	do
		handle = context->next_handle++ & INT32_MAX;
	while (verbs_find(context, kind, handle));
	return handle;
}

static int add_resource(struct verbs_object *object, const struct resource *shown)
{
	struct verbs_ucontext *context = object->context;
	struct resource wanted = *shown;

	wanted.owner = context->resource->owner;
	wanted.of_program = true;
	wanted.uses[USES_CTX] = context->resource;
	return resource_add(context->dev, &wanted, &object->resource);
}

int verbs_add_object(struct verbs_ucontext *context, enum verbs_kind kind, size_t size,
		     const struct resource *shown, struct verbs_object **added)
{
	struct rdmasim_device *dev = context->dev;
	const uint32_t limit = limit_of(dev, kind);
	struct verbs_object *object;

	if (!context->resource)
		return -EINVAL;
	if (!limit)
		return -EOPNOTSUPP;
	if (dev->verbs->counts[kind] >= limit)
		return verbs_rules_of(dev)->calls_excess_invalid ? -EINVAL : -ENOMEM;
	object = calloc(1, size);
	if (!object)
		return -ENOMEM;

	object->kind = kind;
	object->context = context;
	object->memory = address_space_hold(context->memory);
	object->handle = new_handle(context, kind);
	dev->verbs->counts[kind]++;
	if (id_table_add(&context->objects[kind], object->handle, object) < 0 ||
	    (shown && add_resource(object, shown) < 0)) {
		verbs_free_object(object);
		return -ENOMEM;
	}
	*added = object;
	return 0;
}

void verbs_free_object(struct verbs_object *object)
{
	struct verbs_ucontext *context = object->context;

	if (object->resource)
		resource_remove(context->dev, object->resource);
	id_table_remove(&context->objects[object->kind], object->handle, object);
	context->dev->verbs->counts[object->kind]--;
	address_space_release(object->memory);
	free(object);
}

void verbs_set_memory(struct verbs_object *object, struct address_space *memory)
{
	address_space_hold(memory);
	address_space_release(object->memory);
	object->memory = memory;
}

static void set_users(struct verbs_object *object, uint32_t users)
{
	object->users = users;
	if (object->resource)
		object->resource->users = users;
}

void verbs_hold(struct verbs_object *object)
{
	set_users(object, object->users + 1);
}

void verbs_drop(struct verbs_object *object)
{
	set_users(object, object->users - 1);
}

static void release_cq(struct verbs_object *object)
{
	event_pipe_release(TAKE(container_of(object, struct verbs_cq, object)->channel));
}

static void release_srq(struct verbs_object *object)
{
	verbs_drop(&container_of(object, struct verbs_srq, object)->pd->object);
}

static void release_ah(struct verbs_object *object)
{
	verbs_drop(&container_of(object, struct verbs_ah, object)->pd->object);
}

void verbs_remove_object(struct verbs_object *object, struct verbs_events_read *read)
{
	static void (*const release[VERBS_KINDS])(struct verbs_object *) = {
		[VERBS_CQ] = release_cq,       [VERBS_SRQ] = release_srq,
		[VERBS_MR] = verbs_release_mr, [VERBS_AH] = release_ah,
		[VERBS_QP] = verbs_release_qp, [VERBS_MW] = verbs_release_mw,
	};
	const struct verbs_rings *rings = object->context->rings;
	const struct verbs_events_read were_read = verbs_withdraw_events(object);

	if (read)
		*read = were_read;
	if (release[object->kind])
		release[object->kind](object);
	if (rings && rings->release)
		rings->release(object);
	verbs_free_object(object);
}

int verbs_destroy(struct verbs_object *object, struct verbs_events_read *read)
{
	/* Only a window uses an MR, and it is the driver that refuses then. */
	if (object->users)
		return object->kind == VERBS_MR ? -EINVAL : -EBUSY;
	if (object->kind == VERBS_QP && verbs_rules_of(object->context->dev)->windows_hold_qp &&
	    verbs_has_windows(container_of(object, struct verbs_qp, object)))
		return -EBUSY;
	verbs_remove_object(object, read);
	return 0;
}

int verbs_alloc_pd(struct call *call, struct verbs_ucontext *context, struct verbs_pd **pd)
{
	const struct resource shown = { .kind = RDMASIM_RES_PD };
	struct verbs_object *object;
	int ret = driver_permit_verb(call, context->dev, OP_ALLOC_PD);

	if (ret < 0)
		return ret;
	ret = verbs_add_object(context, VERBS_PD, sizeof(**pd), &shown, &object);
	if (ret != 0)
		return ret;
	*pd = container_of(object, struct verbs_pd, object);
	return 0;
}
