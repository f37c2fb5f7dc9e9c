/*
 * The completion queues of mlx5. An entry belongs to the program once its last byte shows the
 * parity of the current lap. The program keeps two records: how many entries it has taken, and its
 * latest arming.
 *
 * An arming has a sequence number, which the library advances for each event that it reads, and one
 * that repeats the number of the last event is ignored. An arming also says how many entries had
 * been taken. An entry beyond those raises the event at once, unless it is older than the last
 * event.
 */
#include "base/time.h"
#include "core/verbs/query.h"
#include "views/uverbs/providers/mlx5.h"

#define ARMING_RECORD 4 /* the offset from the first record */
#define NO_SEQUENCE UINT32_MAX
/* The first arming may be all zeros, so the record starts as this, which is no arming. */
#define NEVER_ARMED UINT32_MAX

#define CQE_SOLICITED BIT(1)
#define CQE_GRH_IN_BUFFER BIT(28)

struct mlx5_cq {
	uint64_t buffer, record;
	uint32_t count, stride;
	/* These count entries since the CQ was made. */
	uint64_t written;
	uint64_t taken; /* as the record last showed it */
	uint64_t written_at_event, written_at_solicited;

	struct mlx5_bell bell; /* attached only if the CQ has a channel */
	enum verbs_arming arming;
	uint32_t arming_record; /* as it was last seen */
	uint32_t event_sequence; /* that of the arming which raised the last event */
};

static const uint8_t syndromes[] = {
	[IBV_WC_LOC_LEN_ERR] = MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR,
	[IBV_WC_LOC_QP_OP_ERR] = MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR,
	[IBV_WC_LOC_PROT_ERR] = MLX5_CQE_SYNDROME_LOCAL_PROT_ERR,
	[IBV_WC_WR_FLUSH_ERR] = MLX5_CQE_SYNDROME_WR_FLUSH_ERR,
	[IBV_WC_MW_BIND_ERR] = MLX5_CQE_SYNDROME_MW_BIND_ERR,
	[IBV_WC_BAD_RESP_ERR] = MLX5_CQE_SYNDROME_BAD_RESP_ERR,
	[IBV_WC_LOC_ACCESS_ERR] = MLX5_CQE_SYNDROME_LOCAL_ACCESS_ERR,
	[IBV_WC_REM_INV_REQ_ERR] = MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR,
	[IBV_WC_REM_ACCESS_ERR] = MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR,
	[IBV_WC_REM_OP_ERR] = MLX5_CQE_SYNDROME_REMOTE_OP_ERR,
	[IBV_WC_RETRY_EXC_ERR] = MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR,
	[IBV_WC_RNR_RETRY_EXC_ERR] = MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR,
	[IBV_WC_REM_ABORT_ERR] = MLX5_CQE_SYNDROME_REMOTE_ABORTED_ERR,
};

/* On RoCE, the field of the service level holds the type of the header. */
static const uint8_t roce_headers[] = { [HEADER_GRH] = 0, [HEADER_UDP6] = 1, [HEADER_UDP4] = 2 };

/* Entries. */

static uint32_t receive_opcode(const struct completion *completion)
{
	if (completion->opcode == WORK_WRITE)
		return MLX5_CQE_RESP_WR_IMM;
	if (completion->extra == EXTRA_IMMEDIATE)
		return MLX5_CQE_RESP_SEND_IMM;
	if (completion->extra == EXTRA_INVALIDATE)
		return MLX5_CQE_RESP_SEND_INV;
	return MLX5_CQE_RESP_SEND;
}

static void describe_message(const struct completion *completion, struct mlx5_cqe64 *entry)
{
	const struct rdmasim_port *port = verbs_qp_port(completion->qp);
	uint32_t source = completion->source_qpn & MLX5_NUMBER_MASK;

	if (port && protocol_is_roce(port->fixed.protocol)) {
		source |= (uint32_t)roce_headers[completion->header] << 24;
	} else {
		source |= (completion->service_level & 0xfU) << 24;
		entry->slid = htobe16(completion->source_lid);
		entry->ml_path = completion->path_bits & 0x7f;
	}
	if (completion->header != HEADER_LRH)
		source |= CQE_GRH_IN_BUFFER;
	entry->flags_rqpn = htobe32(source);

	if (completion->extra == EXTRA_IMMEDIATE)
		entry->imm_inval_pkey = completion->extra_value;
	else if (completion->extra == EXTRA_INVALIDATE)
		entry->imm_inval_pkey = htobe32(completion->extra_value);
	else
		entry->imm_inval_pkey = htobe32(completion->pkey_index);

	entry->op_own = receive_opcode(completion) << 4;
	if (completion->solicited)
		entry->op_own |= CQE_SOLICITED;
}

static void describe_failure(const struct completion *completion, struct mlx5_cqe64 *entry)
{
	uint8_t *syndrome = (uint8_t *)entry + offsetof(struct mlx5_err_cqe, syndrome);

	/* The library reads a syndrome that it does not know as IBV_WC_GENERAL_ERR. */
	if (completion->status < ARRAY_SIZE(syndromes))
		*syndrome = syndromes[completion->status];
	entry->op_own = (completion->send ? MLX5_CQE_REQ_ERR : MLX5_CQE_RESP_ERR) << 4;
}

/* How the library finds the queue: by its own index, or in version 0 by the number of an SRQ. */
static uint32_t queue_name(const struct completion *completion)
{
	const struct verbs_qp *qp = completion->qp;
	const struct mlx5_qp *rings = qp->object.rings;

	if (mlx5_state_of(qp->object.context)->cqe_version)
		return rings->user_index;
	return completion->receive && qp->srq ? mlx5_number_of(&qp->srq->object) : 0;
}

/* The adapter's clock counts the nanoseconds since 1970. */
static uint64_t timestamp(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return timespec_to_ns(now);
}

static struct mlx5_cqe64 entry_for(const struct completion *completion)
{
	const struct send_work *send = completion->send;
	uint32_t native_opcode = send ? send->native_opcode : 0;
	struct mlx5_cqe64 entry = {
		.srqn_uidx = htobe32(queue_name(completion)),
		.sop_drop_qpn = htobe32(native_opcode << 24 | completion->qp->number),
		.wqe_counter = htobe16(send ? send->id : completion->receive->id),
		.op_own = MLX5_CQE_REQ << 4,
	};

	if (completion->status != IBV_WC_SUCCESS) {
		describe_failure(completion, &entry);
		return entry;
	}
	entry.byte_cnt = htobe32(completion->length);
	entry.timestamp = htobe64(timestamp());
	if (!send)
		describe_message(completion, &entry);
	return entry;
}

/* The ring. */

/* Widens the 24 bits in which a record says how many entries have been taken. */
static uint64_t taken_by(const struct mlx5_cq *rings, uint32_t record)
{
	uint64_t left = (rings->written - record) & MLX5_NUMBER_MASK;

	return rings->written - MIN(left, rings->written);
}

static bool read_taken(struct verbs_cq *cq)
{
	struct address_space *memory = cq->object.memory;
	struct mlx5_cq *rings = cq->object.rings;
	uint32_t record;

	if (address_space_read(memory, rings->record, &record, sizeof(record)) < 0)
		return false;
	/* After a resize the record lags behind, until the program next polls. */
	rings->taken = MAX(rings->taken, taken_by(rings, be32toh(record)));
	return true;
}

/* The record may have gone with the program, which is no overrun. */
static bool is_full(struct verbs_cq *cq)
{
	const struct mlx5_cq *rings = cq->object.rings;

	if (rings->written - rings->taken < rings->count || !read_taken(cq))
		return false;
	return rings->written - rings->taken >= rings->count;
}

/* The entry lies at the end of its slot, and the byte that hands it over is stored last. */
static void write_entry(struct verbs_cq *cq, struct mlx5_cqe64 entry)
{
	struct address_space *memory = cq->object.memory;
	struct mlx5_cq *rings = cq->object.rings;
	uint64_t end = rings->buffer + ((rings->written & (rings->count - 1)) + 1) * rings->stride;
	struct memory_range ranges[] = { { end - sizeof(entry), sizeof(entry) - 1 },
					 { end - 1, 1 } };

	if (rings->written & rings->count)
		entry.op_own |= MLX5_CQE_OWNER_MASK;
	memory->ops->write(memory, ranges, ARRAY_SIZE(ranges), &entry);
	rings->written++;
}

/* Events. */

static uint32_t sequence_of(uint32_t arming_record)
{
	return arming_record >> 28 & 3;
}

/* Raises the event if an entry that the CQ is armed for lies beyond the first @seen entries. */
static void notify_beyond(struct verbs_cq *cq, uint64_t seen)
{
	struct mlx5_cq *rings = cq->object.rings;
	uint64_t newest = rings->arming == CQ_ARMED ? rings->written : rings->written_at_solicited;

	if (rings->arming == CQ_UNARMED || newest <= seen)
		return;
	rings->arming = CQ_UNARMED;
	rings->event_sequence = sequence_of(rings->arming_record);
	rings->written_at_event = rings->written;
	verbs_notify_cq(cq);
}

void mlx5_note_arming(struct verbs_cq *cq, uint32_t record)
{
	struct mlx5_cq *rings = cq->object.rings;

	if (record == rings->arming_record)
		return;
	rings->arming_record = record;
	if (sequence_of(record) == rings->event_sequence)
		return;
	if (!(record & MLX5_CQ_DB_REQ_NOT_SOL))
		rings->arming = CQ_ARMED;
	else if (rings->arming == CQ_UNARMED)
		rings->arming = CQ_ARMED_SOLICITED;
	notify_beyond(cq, MAX(taken_by(rings, record), rings->written_at_event));
}

bool mlx5_complete(struct verbs_cq *cq, const struct completion *completion)
{
	struct mlx5_cq *rings = cq->object.rings;

	if (!cq->ignores_overrun && is_full(cq))
		return false;
	/* An arming that came before the entry counts, even if the program then arms again. */
	if (rings->arming != CQ_ARMED)
		mlx5_catch_up_arming(&rings->bell);
	write_entry(cq, entry_for(completion));
	if (completion->status != IBV_WC_SUCCESS || (completion->receive && completion->solicited))
		rings->written_at_solicited = rings->written;
	notify_beyond(cq, rings->written - 1);
	return true;
}

/* Commands. */

/* Gives the number of slots for @entries. One slot is spare, for the entry that ends a resize. */
static int count_slots(const struct verbs_cq *cq, uint32_t entries, uint32_t stride,
		       uint32_t *count)
{
	uint64_t slots = round_up_to_power((uint64_t)entries + 1);
	uint64_t most = (uint64_t)verbs_limits_of(cq->object.context->dev)->max_cqe + 1;

	if (slots > round_up_to_power(most) || slots > MLX5_NUMBER_MASK ||
	    (stride != 64 && stride != 128))
		return -EINVAL;
	*count = slots;
	return 0;
}

static int check_cq_request(const struct driver_data *data)
{
	const struct mlx5_ib_create_cq *in = data->in;
	const struct mlx5_state *state = data->file->state;
	uint32_t known = MLX5_IB_CREATE_CQ_FLAGS_CQE_128B_PAD |
		MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX | MLX5_IB_CREATE_CQ_FLAGS_REAL_TIME_TS;

	if (data->in_len < offsetof(struct mlx5_ib_create_cq, flags) || in->flags & ~known ||
	    in->reserved0 || in->reserved1)
		return -EINVAL;
	if (!(in->flags & MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX) && !state->has_fixed_uar)
		return -EINVAL;
	if (in->cqe_comp_en == 1 || in->flags & MLX5_IB_CREATE_CQ_FLAGS_REAL_TIME_TS ||
	    (in->flags & MLX5_IB_CREATE_CQ_FLAGS_CQE_128B_PAD && in->cqe_size != 128))
		return -EOPNOTSUPP;
	return 0;
}

static int await_arming(struct verbs_cq *cq, uint32_t page_id)
{
	struct mlx5_cq *rings = cq->object.rings;
	uint32_t record = htobe32(NEVER_ARMED);

	rings->arming_record = NEVER_ARMED;
	rings->event_sequence = NO_SEQUENCE;
	rings->bell = (struct mlx5_bell){ .object = &cq->object,
					  .record = rings->record + ARMING_RECORD };
	if (address_space_write(cq->object.memory, rings->bell.record, &record, sizeof(record)) < 0)
		return -EFAULT;
	return mlx5_attach_bell(&rings->bell, page_id);
}

int mlx5_create_cq(struct driver_data *data, struct verbs_cq *cq)
{
	const struct mlx5_ib_create_cq *in = data->in;
	struct mlx5_ib_create_cq_resp *out = data->out;
	uint32_t page_id = 0;
	uint32_t count = 0;
	int ret = check_cq_request(data);

	if (ret == 0)
		ret = count_slots(cq, cq->entries, in->cqe_size, &count);
	if (ret == 0)
		ret = mlx5_check_memory(cq->object.memory,
					(struct memory_range){ in->buf_addr,
							       (size_t)count * in->cqe_size },
					in->db_addr);
	if (ret < 0)
		return ret;
	if (in->flags & MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX)
		page_id = in->uar_page_index;
	if (!mlx5_has_uar(data->file->state, page_id))
		return -EINVAL;

	struct mlx5_cq *rings = calloc(1, sizeof(*rings));

	if (!rings)
		return -ENOMEM;
	cq->object.rings = rings;
	rings->buffer = in->buf_addr;
	rings->record = in->db_addr;
	rings->count = count;
	rings->stride = in->cqe_size;
	verbs_set_cq_size(cq, count - 1);
	out->cqn = mlx5_number_of(&cq->object);
	return cq->channel ? await_arming(cq, page_id) : 0;
}

/*
 * A last entry in the old buffer tells the library where to stop. It moves the entries that it has
 * not taken to the new buffer, each one position on, and so over the place of that last entry.
 */
int mlx5_resize_cq(struct driver_data *data, struct verbs_cq *cq, uint32_t entries)
{
	const struct mlx5_ib_resize_cq *in = data->in;
	struct mlx5_cq *rings = cq->object.rings;
	uint32_t count;

	if (in->reserved0 || in->reserved1 || count_slots(cq, entries, in->cqe_size, &count) < 0)
		return -EINVAL;
	if (count == rings->count)
		return 0;

	int ret = mlx5_check_memory(
		cq->object.memory,
		(struct memory_range){ in->buf_addr, (size_t)count * in->cqe_size }, rings->record);

	if (ret < 0)
		return ret;
	read_taken(cq);
	if (rings->written - rings->taken >= MIN(count, rings->count))
		return -EINVAL;
	mlx5_catch_up_arming(&rings->bell);
	write_entry(cq, (struct mlx5_cqe64){ .op_own = MLX5_CQE_RESIZE_CQ << 4 });
	rings->taken++;
	rings->written_at_event++;
	rings->written_at_solicited++;
	rings->buffer = in->buf_addr;
	rings->count = count;
	rings->stride = in->cqe_size;
	verbs_set_cq_size(cq, count - 1);
	return 0;
}

void mlx5_release_cq(struct verbs_object *object)
{
	struct mlx5_cq *rings = object->rings;

	mlx5_detach_bell(&rings->bell);
}
