/*
 * UARs, and the doorbells that a program rings by storing to them. Many QPs or CQs share a
 * register, and one store overwrites another before we see it. So a store only says that the
 * doorbell records of all who share the page are worth reading. The register is cleared before the
 * records are read, and the program writes them in the other order, so no doorbell is lost.
 *
 * One poll reads a bounded number of a page's records, and the next poll goes on from there.
 */
#include <rdma/mlx5_user_ioctl_cmds.h>

#include "views/uverbs/providers/mlx5.h"

#define FIRST_SEND_REGISTER 0x800
#define END_OF_SEND_REGISTERS 0x1000
#define MAPPINGS_MAX 2

/* The QPs of a UAR, or its CQs. */
struct bells {
	VEC(struct mlx5_bell *) all;
	size_t next; /* the position at which the reading of records goes on */
	size_t unread; /* how many records have not been read since the last doorbell */
};

struct mlx5_uar {
	/* A fixed UAR has two offsets: one to map it with write combining, and one without. */
	struct shared_pages mappings[MAPPINGS_MAX];
	struct bells qps, cqs;
	uint32_t page_id;
	bool destroyed; /* the program may still have it mapped, so it stays while it has bells */
};

/* UARs. */

static size_t page_size(void)
{
	return sysconf(_SC_PAGESIZE);
}

/* Makes a UAR without mappings, which has the lowest free page id. */
static struct mlx5_uar *new_uar(struct mlx5_state *state)
{
	size_t id = 0;

	while (id < state->uars.len && state->uars.items[id])
		id++;
	if (id == MLX5_UARS_MAX || (id == state->uars.len && vec_push(&state->uars, NULL) < 0))
		return NULL;

	struct mlx5_uar *uar = calloc(1, sizeof(*uar));

	if (uar)
		uar->page_id = id;
	state->uars.items[id] = uar;
	return uar;
}

static void free_uar(struct uverbs_file *file, struct mlx5_uar *uar)
{
	struct mlx5_state *state = file->state;

	state->uars.items[uar->page_id] = NULL;
	for (size_t i = 0; i < MAPPINGS_MAX; i++)
		uverbs_unshare(file, &uar->mappings[i]);
	vec_free(&uar->qps.all);
	vec_free(&uar->cqs.all);
	free(uar);
}

static void free_uar_if_unused(struct uverbs_file *file, struct mlx5_uar *uar)
{
	if (uar->destroyed && !uar->qps.all.len && !uar->cqs.all.len)
		free_uar(file, uar);
}

void mlx5_free_uars(struct uverbs_file *file)
{
	struct mlx5_state *state = file->state;

	vec_each(uar, &state->uars)
		if (*uar)
			free_uar(file, *uar);
	vec_free(&state->uars);
}

int mlx5_add_fixed_uar(struct uverbs_file *file)
{
	static const uint64_t commands[MAPPINGS_MAX] = { MLX5_IB_MMAP_REGULAR_PAGE,
							 MLX5_IB_MMAP_NC_PAGE };
	struct mlx5_state *state = file->state;
	struct mlx5_uar *uar = new_uar(state);

	if (!uar)
		return -ENOMEM;
	for (size_t i = 0; i < MAPPINGS_MAX; i++) {
		uint64_t offset = (commands[i] << 8) * page_size();
		void *data = file->file.carrier_ops->map(&file->file, offset, page_size());

		if (!data) {
			free_uar(file, uar);
			return -ENOMEM;
		}
		uar->mappings[i] = (struct shared_pages){ data, offset, page_size() };
	}
	state->has_fixed_uar = true;
	return 0;
}

bool mlx5_has_uar(const struct mlx5_state *state, uint32_t page_id)
{
	return page_id < state->uars.len && state->uars.items[page_id];
}

static int describe_uar(struct method_call *method, const struct mlx5_uar *uar)
{
	uint64_t offset = uar->mappings[0].offset;
	uint32_t len = page_size();
	int ret = method_output(method, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET, &offset,
				sizeof(offset));

	if (ret == 0)
		ret = method_output(method, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH, &len,
				    sizeof(len));
	if (ret == 0)
		ret = method_output(method, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID, &uar->page_id,
				    sizeof(uar->page_id));
	return ret == -ENOENT ? -EINVAL : ret;
}

static int alloc_uar(struct method_call *method)
{
	struct ib_uverbs_attr *handle = method_attr(method, MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE);
	struct uverbs_file *file = method->file;
	uint64_t type;

	if (!handle || !file->context.memory ||
	    method_input(method, MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE, &type, sizeof(type)) < 0)
		return -EINVAL;
	if (type != MLX5_IB_UAPI_UAR_ALLOC_TYPE_BF && type != MLX5_IB_UAPI_UAR_ALLOC_TYPE_NC)
		return -EOPNOTSUPP;

	struct mlx5_uar *uar = new_uar(file->state);

	if (!uar)
		return -ENOMEM;

	int ret = uverbs_share(file, page_size(), &uar->mappings[0]);

	if (ret == 0)
		ret = describe_uar(method, uar);
	if (ret < 0) {
		free_uar(file, uar);
		return ret;
	}
	handle->data = uar->page_id;
	return 0;
}

static int destroy_uar(struct method_call *method)
{
	struct ib_uverbs_attr *handle = method_attr(method, MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE);
	struct mlx5_state *state = method->file->state;

	if (!handle || handle->data > UINT32_MAX)
		return -EINVAL;
	if (!mlx5_has_uar(state, handle->data) || (state->has_fixed_uar && handle->data == 0))
		return -ENOENT;

	struct mlx5_uar *uar = state->uars.items[handle->data];

	if (uar->destroyed)
		return -ENOENT;
	uar->destroyed = true;
	free_uar_if_unused(method->file, uar);
	return 0;
}

const struct method mlx5_uar_methods[] = {
	{ MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_ALLOC, alloc_uar },
	{ MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_DESTROY, destroy_uar },
	{ 0 },
};

/* The QPs and CQs of a UAR. */

static struct bells *bells_for(struct mlx5_uar *uar, const struct mlx5_bell *bell)
{
	return bell->object->kind == VERBS_QP ? &uar->qps : &uar->cqs;
}

int mlx5_attach_bell(struct mlx5_bell *bell, uint32_t page_id)
{
	struct mlx5_state *state = mlx5_state_of(bell->object->context);

	if (!mlx5_has_uar(state, page_id))
		return -EINVAL;

	struct mlx5_uar *uar = state->uars.items[page_id];
	struct bells *bells = bells_for(uar, bell);

	if (vec_push(&bells->all, bell) < 0)
		return -ENOMEM;
	bell->uar = uar;
	bell->position = bells->all.len - 1;
	if (bells->unread)
		bells->unread = bells->all.len;
	return 0;
}

void mlx5_detach_bell(struct mlx5_bell *bell)
{
	struct mlx5_uar *uar = TAKE(bell->uar);

	if (!uar)
		return;

	struct bells *bells = bells_for(uar, bell);
	struct mlx5_bell *last = bells->all.items[--bells->all.len];

	bells->all.items[bell->position] = last;
	last->position = bell->position;
	/* The bell that has moved may now lie among those that were read, so all are read again. */
	if (bells->unread)
		bells->unread = bells->all.len;
	free_uar_if_unused(uverbs_file_of(bell->object->context), uar);
}

/* Doorbells. */

static void note_record(struct mlx5_bell *bell, uint32_t big_endian)
{
	struct verbs_object *object = bell->object;

	if (object->kind == VERBS_QP)
		mlx5_note_sends(container_of(object, struct verbs_qp, object), be32toh(big_endian));
	else
		mlx5_note_arming(container_of(object, struct verbs_cq, object),
				 be32toh(big_endian));
}

static void read_record(struct mlx5_bell *bell)
{
	uint32_t record;

	if (address_space_read(bell->object->memory, bell->record, &record, sizeof(record)) == 0)
		note_record(bell, record);
}

/* Takes the next unread bells that one system call can read: they are all of one process. */
static size_t choose_bells(struct bells *bells, struct mlx5_bell *chosen[MEMORY_RANGES_MAX])
{
	size_t count = 0;

	while (count < MIN(bells->unread, MEMORY_RANGES_MAX)) {
		if (bells->next >= bells->all.len)
			bells->next = 0;
		chosen[count] = bells->all.items[bells->next];
		if (chosen[count]->object->memory != chosen[0]->object->memory)
			break;
		bells->next++;
		count++;
	}
	bells->unread -= count;
	return count;
}

/* Returns whether there were any unread records. */
static bool read_some_records(struct bells *bells)
{
	struct mlx5_bell *chosen[MEMORY_RANGES_MAX];
	struct memory_range ranges[MEMORY_RANGES_MAX];
	uint32_t records[MEMORY_RANGES_MAX];
	const size_t count = choose_bells(bells, chosen);

	if (!count)
		return false;
	for (size_t i = 0; i < count; i++)
		ranges[i] = (struct memory_range){ chosen[i]->record, sizeof(records[i]) };

	struct address_space *memory = chosen[0]->object->memory;
	int ret = memory->ops->read(memory, ranges, count, records);

	for (size_t i = 0; i < count; i++) {
		if (ret == 0)
			note_record(chosen[i], records[i]);
		else if (ret == -EFAULT) /* One record that is unmapped must not hide the others. */
			read_record(chosen[i]);
	}
	return true;
}

/* Returns what the program last stored in a register, in host order, or 0; and clears it. */
static uint64_t take_register(const struct shared_pages *page, size_t offset)
{
	uint64_t *address = (uint64_t *)page->data + offset / sizeof(uint64_t);

	if (!__atomic_load_n(address, __ATOMIC_RELAXED))
		return 0;
	return be64toh(__atomic_exchange_n(address, 0, __ATOMIC_SEQ_CST));
}

static void take_arming_doorbells(struct mlx5_uar *uar)
{
	for (size_t i = 0; i < MAPPINGS_MAX && uar->mappings[i].data; i++)
		if (take_register(&uar->mappings[i], MLX5_CQ_DOORBELL))
			uar->cqs.unread = uar->cqs.all.len;
}

/* A send doorbell is the start of a request, which names its QP. That QP need not await its turn.
 */
static void serve_named_qp(struct verbs_ucontext *context, uint64_t doorbell)
{
	struct verbs_qp *qp = verbs_find_qp(context->dev, doorbell >> 8 & MLX5_NUMBER_MASK);

	if (qp && qp->object.context == context && qp->object.rings) {
		struct mlx5_qp *rings = qp->object.rings;

		read_record(&rings->bell);
	}
}

static void take_send_doorbells(struct verbs_ucontext *context, struct mlx5_uar *uar)
{
	for (size_t i = 0; i < MAPPINGS_MAX && uar->mappings[i].data; i++) {
		for (size_t offset = FIRST_SEND_REGISTER; offset < END_OF_SEND_REGISTERS;
		     offset += MLX5_REGISTER_BYTES / 2) {
			uint64_t doorbell = take_register(&uar->mappings[i], offset);

			if (!doorbell)
				continue;
			uar->qps.unread = uar->qps.all.len;
			if (uar->qps.unread > MEMORY_RANGES_MAX)
				serve_named_qp(context, doorbell);
		}
	}
}

void mlx5_catch_up_arming(struct mlx5_bell *bell)
{
	if (!bell->uar)
		return;
	take_arming_doorbells(bell->uar);
	if (bell->uar->cqs.unread)
		read_record(bell);
}

bool mlx5_poll_doorbells(struct verbs_ucontext *context)
{
	bool found = false;

	vec_each(slot, &mlx5_state_of(context)->uars) {
		struct mlx5_uar *uar = *slot;

		if (uar && uar->qps.all.len) {
			take_send_doorbells(context, uar);
			found |= read_some_records(&uar->qps);
		}
		if (uar && uar->cqs.all.len) {
			take_arming_doorbells(uar);
			found |= read_some_records(&uar->cqs);
		}
	}
	return found;
}
