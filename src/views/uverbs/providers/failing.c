/* The rings of the providers that have no data path. */
#include "views/uverbs/providers/failing.h"

#include <stdatomic.h>

#include "core/verbs/engine.h"

uint32_t failing_round_up(uint32_t count)
{
	return MIN(round_up_to_power(count), BIT(31));
}

static void warn_once(const struct uverbs_file *file)
{
	struct rdmasim_host *host = file->context.host;
	uint64_t driver = BIT(file->provider->driver_id);

	if (host->verbs->warned_drivers & driver)
		return;
	host->verbs->warned_drivers |= driver;
	world_warn(&host->world,
		   "%s: this model has no data path, so every send fails; data moves on rxe and on "
		   "the models of mlx5, such as connectx-7",
		   file->context.dev->name);
}

struct failing_rings *failing_add_rings(struct driver_data *data, struct verbs_object *object,
					size_t shared_len)
{
	AUTO(free) struct failing_rings *rings = calloc(1, sizeof(*rings));

	if (!rings || (shared_len && uverbs_share(data->file, shared_len, &rings->pages) < 0))
		return NULL;
	if (object->kind == VERBS_QP)
		warn_once(data->file);
	object->rings = TAKE(rings);
	return object->rings;
}

void failing_release(struct verbs_object *object)
{
	struct failing_rings *rings = failing_rings_of(object);

	if (!rings)
		return;
	uverbs_unshare(uverbs_file_of(object->context), &rings->pages);
	free(TAKE(object->rings));
}

static bool lies_within(const struct shared_pages *pages, uint64_t offset, size_t len)
{
	return offset <= pages->len && len <= pages->len - offset;
}

bool failing_read(const struct verbs_object *object, uint64_t address, void *data, size_t len)
{
	const struct shared_pages *pages = &failing_rings_of(object)->pages;

	if (!pages->data)
		return address_space_read(object->memory, address, data, len) == 0;
	if (!lies_within(pages, address, len))
		return false;
	atomic_thread_fence(memory_order_seq_cst);
	memcpy(data, (const char *)pages->data + address, len);
	return true;
}

bool failing_write(const struct verbs_object *object, uint64_t address, const void *data,
		   size_t len)
{
	const struct shared_pages *pages = &failing_rings_of(object)->pages;

	if (!pages->data)
		return address_space_write(object->memory, address, data, len) == 0;
	if (!lies_within(pages, address, len))
		return false;
	atomic_thread_fence(memory_order_seq_cst);
	memcpy((char *)pages->data + address, data, len);
	return true;
}

bool failing_send(struct send_work *work, uint64_t id, uint32_t slots)
{
	*work = (struct send_work){ .id = id, .slots = slots, .opcode = WORK_MALFORMED };
	return true;
}

void failing_pop_send(struct verbs_qp *qp, const struct send_work *work)
{
	failing_rings_of(&qp->object)->sends.done += work->slots;
}

bool failing_receive(struct verbs_qp *qp, struct receive_work *work, uint64_t id, uint32_t slots)
{
	*work = (struct receive_work){ .id = id, .malformed = true };
	failing_rings_of(&qp->object)->receives.done += slots;
	return true;
}

bool failing_post(struct verbs_cq *cq, const void *entry, size_t len, size_t owner_byte,
		  uint8_t owner_bit)
{
	struct failing_ring *ring = &failing_rings_of(&cq->object)->completions;
	uint64_t address = failing_entry(ring, 0);
	uint8_t withheld[FAILING_ENTRY_MAX];

	memcpy(withheld, entry, len);
	withheld[owner_byte] ^= owner_bit;
	if (!failing_write(&cq->object, address, withheld, len) ||
	    !failing_write(&cq->object, address + owner_byte, (const char *)entry + owner_byte, 1))
		return false;
	ring->done++;
	cq->arming = CQ_ARMED;
	return true;
}

bool failing_poll_doorbells(struct verbs_ucontext *context)
{
	bool found = false;
	struct send_work work;

	id_table_each(struct verbs_qp, qp, &context->objects[VERBS_QP]) {
		enum ibv_qp_state state = qp->attr.qp_state;

		if ((state == IBV_QPS_RTS || state == IBV_QPS_ERR) &&
		    context->rings->peek_send(qp, &work)) {
			engine_ring(qp);
			found = true;
		}
	}
	return found;
}
