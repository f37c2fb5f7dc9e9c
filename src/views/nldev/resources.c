/* The resource commands: a summary for each device, and what each kind of resource shows. */
#include "core/operations.h"
#include "core/verbs/verbs.h"
#include "views/nldev/commands.h"
#include "views/nldev/tables.h"

/* The keys of a memory region that an action made follow from its id. */
#define FIRST_MEMORY_KEY 0x1000
#define MEMORY_KEY_SHIFT 8

int nldev_get_summary(struct request *request, struct reply *reply)
{
	size_t summary;

	answer_begin(request, reply);
	answer_device(reply, request->dev);
	summary = reply_nest(reply, A_RES_SUMMARY);
	for (int kind = 0; kind < RESOURCE_KINDS; kind++) {
		const struct resource_table *table = &request->dev->resources[kind];
		size_t entry = reply_nest(reply, A_RES_SUMMARY_ENTRY);
		uint64_t count = table->all.len;

		if (!request_u8(request, A_DRIVER_DETAILS))
			count -= table->driver_private;
		reply_string(reply, A_RES_SUMMARY_ENTRY_NAME, resource_names[kind]);
		reply_u64(reply, A_RES_SUMMARY_ENTRY_CURR, count);
		reply_nest_end(reply, entry);
	}
	reply_nest_end(reply, summary);
	return reply_end(reply);
}

int nldev_dump_summaries(struct request *request, struct reply *reply)
{
	int found = request_next_device(request);

	if (found <= 0)
		return found;
	return nldev_get_summary(request, reply);
}

static bool on_other_port(const struct request *request, const struct resource *res)
{
	return request->port && request->port->number && request->port->number != res->port;
}

/* Appends the id of a resource that @res uses. Only the resources of processes show it. */
static void put_used(struct reply *reply, enum nldev_attribute type, const struct resource *res,
		     enum resource_use used)
{
	if (!res->owner.kernel && res->uses[used])
		reply_u32(reply, type, res->uses[used]->id);
}

static int fill_qp(const struct request *request, const struct resource *qp, struct reply *reply)
{
	const struct verbs_qp *live = verbs_find_qp(request->dev, qp->id);
	const struct ibv_qp_attr *attr = live ? &live->attr : &(const struct ibv_qp_attr){ 0 };
	bool connected = qp->type == QP_RC || qp->type == QP_UC;

	if (on_other_port(request, qp))
		return -EAGAIN;
	if (qp->port)
		reply_u32(reply, A_PORT_INDEX, qp->port);
	reply_u32(reply, A_RES_LQPN, resource_qpn(qp));
	put_used(reply, A_RES_PDN, qp, USES_PD);
	answer_owner(reply, &qp->owner);
	if (connected) {
		reply_u32(reply, A_RES_RQPN, qp->qp.remote);
		reply_u32(reply, A_RES_RQ_PSN, attr->rq_psn);
	}
	reply_u32(reply, A_RES_SQ_PSN, attr->sq_psn);
	if (connected || qp->type == QP_XRC_INI || qp->type == QP_XRC_TGT)
		reply_u8(reply, A_RES_PATH_MIG_STATE, attr->path_mig_state);
	reply_u8(reply, A_RES_TYPE, qp->type);
	reply_u8(reply, A_RES_STATE, qp->state);
	if (qp->qp.subtype) {
		reply_string(reply, A_RES_SUBTYPE, qp->qp.subtype);
		reply_u8(reply, A_RES_TYPE, QP_DRIVER);
	}
	return 0;
}

static void put_address(struct reply *reply, enum nldev_attribute type,
			const struct sockaddr_in6 *address)
{
	struct sockaddr_storage whole = { 0 };

	memcpy(&whole, address, sizeof(*address));
	if (whole.ss_family)
		reply_bytes(reply, type, &whole, sizeof(whole));
}

static int fill_cm_id(const struct request *request, const struct resource *id, struct reply *reply)
{
	if (on_other_port(request, id))
		return -EAGAIN;
	if (id->port)
		reply_u32(reply, A_PORT_INDEX, id->port);
	if (id->cm.qpn) {
		reply_u32(reply, A_RES_LQPN, id->cm.qpn);
		reply_u8(reply, A_RES_TYPE, id->type);
	}
	reply_u32(reply, A_RES_PS, id->cm.port_space);
	reply_u8(reply, A_RES_STATE, id->state);
	put_address(reply, A_RES_SRC_ADDR, &id->cm.source);
	put_address(reply, A_RES_DST_ADDR, &id->cm.destination);
	reply_u32(reply, A_RES_CM_IDN, id->id);
	answer_owner(reply, &id->owner);
	return 0;
}

static int fill_cq(const struct request *request, const struct resource *cq, struct reply *reply)
{
	reply_u32(reply, A_RES_CQE, cq->cq.entries);
	reply_u64(reply, A_RES_USECNT, cq->users);
	if (cq->owner.kernel)
		reply_u8(reply, A_RES_POLL_CTX, cq->cq.poll_context);
	reply_u8(reply, A_DEV_DIM, cq->cq.dim);
	reply_u32(reply, A_RES_CQN, cq->id);
	put_used(reply, A_RES_CTXN, cq, USES_CTX);
	answer_owner(reply, &cq->owner);
	return 0;
}

static int fill_mr(const struct request *request, const struct resource *mr, struct reply *reply)
{
	const uint32_t key = mr->mr.key ?: (FIRST_MEMORY_KEY + mr->id) << MEMORY_KEY_SHIFT;

	if (request->call->who.admin) {
		reply_u32(reply, A_RES_RKEY, key);
		reply_u32(reply, A_RES_LKEY, key);
	}
	reply_u64(reply, A_RES_MRLEN, mr->mr.length);
	reply_u32(reply, A_RES_MRN, mr->id);
	put_used(reply, A_RES_PDN, mr, USES_PD);
	answer_owner(reply, &mr->owner);
	if (mr->mr.odp) {
		size_t nest = reply_nest(reply, A_DRIVER | NLA_F_NESTED);

		reply_string(reply, A_DRIVER_STRING, "odp");
		reply_string(reply, A_DRIVER_STRING, mr->mr.odp);
		reply_nest_end(reply, nest);
	}
	return 0;
}

static int fill_pd(const struct request *request, const struct resource *pd, struct reply *reply)
{
	if (request->call->who.admin)
		reply_u32(reply, A_RES_LOCAL_DMA_LKEY, 0);
	reply_u64(reply, A_RES_USECNT, pd->users);
	reply_u32(reply, A_RES_PDN, pd->id);
	put_used(reply, A_RES_CTXN, pd, USES_CTX);
	answer_owner(reply, &pd->owner);
	return 0;
}

static int fill_ctx(const struct request *request, const struct resource *ctx, struct reply *reply)
{
	reply_u32(reply, A_RES_CTXN, ctx->id);
	answer_owner(reply, &ctx->owner);
	return 0;
}

/* Appends the QP numbers from @first to @last as one entry. */
static void put_qp_range(struct reply *reply, uint32_t first, uint32_t last)
{
	size_t entry = reply_nest(reply, A_RES_QP_ENTRY | NLA_F_NESTED);

	if (first == last) {
		reply_u32(reply, A_RES_LQPN, first);
	} else {
		reply_u32(reply, A_MIN_RANGE, first);
		reply_u32(reply, A_MAX_RANGE, last);
	}
	reply_nest_end(reply, entry);
}

static void put_qps_using(const struct resource *srq, struct reply *reply)
{
	uint32_t first = 0, last = 0; /* the range so far; no QP that can use an SRQ has number 0 */

	id_table_each(const struct resource, qp, &srq->srq.qps) {
		if (first && qp->id != last + 1) {
			put_qp_range(reply, first, last);
			first = 0;
		}
		if (!first)
			first = qp->id;
		last = qp->id;
	}
	if (first)
		put_qp_range(reply, first, last);
}

static int fill_srq(const struct request *request, const struct resource *srq, struct reply *reply)
{
	size_t nest;

	reply_u32(reply, A_RES_SRQN, srq->id);
	reply_u8(reply, A_RES_TYPE, srq->type);
	reply_u32(reply, A_RES_PDN, srq->uses[USES_PD]->id);
	if (srq->uses[USES_CQ])
		reply_u32(reply, A_RES_CQN, srq->uses[USES_CQ]->id);
	nest = reply_nest(reply, A_RES_QP | NLA_F_NESTED);
	put_qps_using(srq, reply);
	reply_nest_end(reply, nest);
	answer_owner(reply, &srq->owner);
	return 0;
}

static int fill_raw(const struct request *request, const struct resource *res, struct reply *reply)
{
	uint8_t page[RDMASIM_PAGE_SIZE];
	int len;

	if (res->kind == RDMASIM_RES_QP && on_other_port(request, res))
		return -EAGAIN;
	len = driver_fill_res_raw(request->call, request->dev, res, page);
	if (len < 0)
		return len;
	reply_bytes(reply, A_RES_RAW, page, MIN((size_t)len, sizeof(page)));
	return 0;
}

/* clang-format off */
#define TABLE(name, id_attribute, ...) \
	[RDMASIM_RES_##name] = { .kind = RDMASIM_RES_##name, .table = A_RES_##name, \
				 .entry = A_RES_##name##_ENTRY, .id = (id_attribute), __VA_ARGS__ }
/* clang-format on */

static struct object_table table_for(const struct command *command)
{
	static const struct object_table tables[RESOURCE_KINDS] = {
		TABLE(QP, A_RES_LQPN, .fill_resource = fill_qp, .per_port = true),
		TABLE(CM_ID, A_RES_CM_IDN, .fill_resource = fill_cm_id, .per_port = true),
		TABLE(CQ, A_RES_CQN, .fill_resource = fill_cq),
		TABLE(MR, A_RES_MRN, .fill_resource = fill_mr),
		TABLE(PD, A_RES_PDN, .fill_resource = fill_pd),
		TABLE(CTX, A_RES_CTXN, .fill_resource = fill_ctx),
		TABLE(SRQ, A_RES_SRQN, .fill_resource = fill_srq),
	};
	struct object_table table = tables[command->kind];

	if (command->raw)
		table.fill_resource = fill_raw;
	return table;
}

int nldev_get_resource(struct request *request, struct reply *reply)
{
	struct object_table table = table_for(request->command);

	return object_table_get(request, &table, reply);
}

int nldev_dump_resources(struct request *request, struct reply *reply)
{
	struct object_table table = table_for(request->command);

	return object_table_dump(request, &table, reply);
}
