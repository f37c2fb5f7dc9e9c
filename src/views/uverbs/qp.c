/* The commands for queue pairs. */
#include "core/verbs/engine.h"
#include "views/uverbs/command.h"

#define CLASSIC_ATTRS (((uint32_t)IBV_QP_DEST_QPN << 1) - 1)

static int find_qp_parts(const struct uverbs_file *file,
			 const struct ib_uverbs_ex_create_qp *request, struct verbs_qp_plan *plan)
{
	int ret = 0;

	if (request->is_srq)
		plan->srq = uverbs_find(file, VERBS_SRQ, request->srq_handle, &ret);
	if (ret == 0)
		plan->recv_cq = uverbs_find(file, VERBS_CQ, request->recv_cq_handle, &ret);
	if (ret == 0)
		plan->send_cq = uverbs_find(file, VERBS_CQ, request->send_cq_handle, &ret);
	if (ret == 0)
		plan->pd = uverbs_find(file, VERBS_PD, request->pd_handle, &ret);
	return ret;
}

static void describe_new_qp(const struct verbs_qp *qp, const struct verbs_qp_plan *plan,
			    struct ib_uverbs_create_qp_resp *response)
{
	/* With an SRQ the receive sizes mean nothing, and come back as they were asked for. */
	const struct ibv_qp_cap *receives = qp->srq ? &plan->cap : &qp->attr.cap;

	response->qp_handle = qp->object.handle;
	response->qpn = qp->number;
	response->max_send_wr = qp->attr.cap.max_send_wr;
	response->max_recv_wr = receives->max_recv_wr;
	response->max_send_sge = qp->attr.cap.max_send_sge;
	response->max_recv_sge = receives->max_recv_sge;
	response->max_inline_data = qp->attr.cap.max_inline_data;
}

static int create_qp(struct command *command, const struct ib_uverbs_ex_create_qp *request)
{
	const struct provider *provider = command->provider;
	struct verbs_qp_plan plan = {
		.cookie = request->user_handle,
		.type = request->qp_type,
		.cap.max_send_wr = request->max_send_wr,
		.cap.max_recv_wr = request->max_recv_wr,
		.cap.max_send_sge = request->max_send_sge,
		.cap.max_recv_sge = request->max_recv_sge,
		.cap.max_inline_data = request->max_inline_data,
		.signals_all = request->sq_sig_all != 0,
		.create_flags = request->create_flags,
	};
	struct verbs_qp *qp;
	int ret;

	/* These name other objects than a PD and two CQs, and no context has such objects. */
	if (plan.type == IBV_QPT_XRC_SEND || plan.type == IBV_QPT_XRC_RECV ||
	    (request->comp_mask & IB_UVERBS_CREATE_QP_MASK_IND_TABLE))
		return -EOPNOTSUPP;
	ret = find_qp_parts(command->file, request, &plan);
	if (ret < 0)
		return ret;
	ret = verbs_create_qp(command->call, &plan, &qp);
	if (ret < 0)
		return ret;
	ret = command_adopt_queue(command, &qp->object);
	if (ret == 0 && provider->create_qp)
		ret = provider->create_qp(&command->driver, qp);
	describe_new_qp(qp, &plan, command->response);
	return ret;
}

int command_create_qp(struct command *command)
{
	const struct ib_uverbs_create_qp *request = command->request;
	struct ib_uverbs_ex_create_qp extended = { 0 };

	/* After its response's address, the classic request is the start of the extended one. */
	memcpy(&extended, (const uint8_t *)request + sizeof(request->response),
	       offset_after(struct ib_uverbs_ex_create_qp, is_srq));
	return create_qp(command, &extended);
}

int command_ex_create_qp(struct command *command)
{
	const struct ib_uverbs_ex_create_qp *request = command->request;
	struct ib_uverbs_ex_create_qp_resp *response = command->response;

	if ((request->comp_mask & ~IB_UVERBS_CREATE_QP_SUP_COMP_MASK) || request->reserved)
		return -EINVAL;
	response->response_length = command_response_length(command);
	return create_qp(command, request);
}

static struct ibv_ah_attr unpack_path(const struct ib_uverbs_qp_dest *packed)
{
	struct ibv_ah_attr path = {
		.dlid = packed->dlid,
		.sl = packed->sl,
		.src_path_bits = packed->src_path_bits,
		.static_rate = packed->static_rate,
		.is_global = packed->is_global != 0,
		.port_num = packed->port_num,
	};

	if (path.is_global) {
		memcpy(path.grh.dgid.raw, packed->dgid, sizeof(path.grh.dgid.raw));
		path.grh.flow_label = packed->flow_label;
		path.grh.sgid_index = packed->sgid_index;
		path.grh.hop_limit = packed->hop_limit;
		path.grh.traffic_class = packed->traffic_class;
	}
	return path;
}

static struct ib_uverbs_qp_dest pack_path(const struct ibv_ah_attr *path)
{
	struct ib_uverbs_qp_dest packed = {
		.flow_label = path->grh.flow_label,
		.dlid = path->dlid,
		.sgid_index = path->grh.sgid_index,
		.hop_limit = path->grh.hop_limit,
		.traffic_class = path->grh.traffic_class,
		.sl = path->sl,
		.src_path_bits = path->src_path_bits,
		.static_rate = path->static_rate,
		.is_global = path->is_global,
		.port_num = path->port_num,
	};

	memcpy(packed.dgid, path->grh.dgid.raw, sizeof(packed.dgid));
	return packed;
}

/* The members that a change, a query's response and struct ibv_qp_attr all have. */
#define SHARED_QP_ATTRS(from)                                                                     \
	.qp_state = (from)->qp_state, .cur_qp_state = (from)->cur_qp_state,                       \
	.path_mtu = (from)->path_mtu, .path_mig_state = (from)->path_mig_state,                   \
	.qkey = (from)->qkey, .rq_psn = (from)->rq_psn, .sq_psn = (from)->sq_psn,                 \
	.dest_qp_num = (from)->dest_qp_num, .qp_access_flags = (from)->qp_access_flags,           \
	.pkey_index = (from)->pkey_index, .alt_pkey_index = (from)->alt_pkey_index,               \
	.max_rd_atomic = (from)->max_rd_atomic, .max_dest_rd_atomic = (from)->max_dest_rd_atomic, \
	.min_rnr_timer = (from)->min_rnr_timer, .port_num = (from)->port_num,                     \
	.timeout = (from)->timeout, .retry_cnt = (from)->retry_cnt,                               \
	.rnr_retry = (from)->rnr_retry, .alt_port_num = (from)->alt_port_num,                     \
	.alt_timeout = (from)->alt_timeout

static int modify_qp(struct command *command, const struct ib_uverbs_modify_qp *request,
		     uint32_t rate_limit)
{
	const struct ibv_qp_attr attr = {
		SHARED_QP_ATTRS(request),
		.ah_attr = unpack_path(&request->dest),
		.alt_ah_attr = unpack_path(&request->alt_dest),
		.en_sqd_async_notify = request->en_sqd_async_notify,
		.rate_limit = rate_limit,
	};
	int ret = 0;
	struct verbs_qp *qp = uverbs_find(command->file, VERBS_QP, request->qp_handle, &ret);

	if (!qp)
		return ret;
	ret = verbs_modify_qp(command->call, qp, &attr, request->attr_mask);
	if (ret == 0 && command->provider->modified_qp)
		command->provider->modified_qp(&command->driver, qp);
	return ret;
}

int command_modify_qp(struct command *command)
{
	const struct ib_uverbs_modify_qp *request = command->request;

	if (request->attr_mask & ~CLASSIC_ATTRS)
		return -EOPNOTSUPP;
	return modify_qp(command, request, 0);
}

int command_ex_modify_qp(struct command *command)
{
	const struct ib_uverbs_ex_modify_qp *request = command->request;
	struct ib_uverbs_ex_modify_qp_resp *response = command->response;

	if (request->base.attr_mask & ~(CLASSIC_ATTRS | IBV_QP_RATE_LIMIT))
		return -EOPNOTSUPP;
	response->response_length = command_response_length(command);
	return modify_qp(command, &request->base, request->rate_limit);
}

int command_query_qp(struct command *command)
{
	const struct ib_uverbs_query_qp *request = command->request;
	struct ib_uverbs_query_qp_resp *response = command->response;
	struct ibv_qp_attr attr;
	int ret = 0;
	struct verbs_qp *qp = uverbs_find(command->file, VERBS_QP, request->qp_handle, &ret);

	if (!qp)
		return ret;
	attr = qp->attr;
	attr.cur_qp_state = attr.qp_state;
	if (command->provider->query_qp)
		command->provider->query_qp(qp, &attr);
	*response = (struct ib_uverbs_query_qp_resp){
		SHARED_QP_ATTRS(&attr),
		.dest = pack_path(&attr.ah_attr),
		.alt_dest = pack_path(&attr.alt_ah_attr),
		.max_send_wr = attr.cap.max_send_wr,
		.max_recv_wr = attr.cap.max_recv_wr,
		.max_send_sge = attr.cap.max_send_sge,
		.max_recv_sge = attr.cap.max_recv_sge,
		.max_inline_data = attr.cap.max_inline_data,
		.sq_draining = attr.sq_draining,
		.sq_sig_all = qp->signals_all,
	};
	return 0;
}

int command_destroy_qp(struct command *command)
{
	const struct ib_uverbs_destroy_qp *request = command->request;
	struct ib_uverbs_destroy_qp_resp *response = command->response;
	struct verbs_events_read read = { 0 };
	int ret = uverbs_destroy(command->file, VERBS_QP, request->qp_handle, &read);

	response->events_reported = read.async;
	return ret;
}

static union ibv_gid unpack_gid(const uint8_t *bytes)
{
	union ibv_gid gid;

	memcpy(gid.raw, bytes, sizeof(gid.raw));
	return gid;
}

int command_attach_multicast(struct command *command)
{
	const struct ib_uverbs_attach_mcast *request = command->request;
	union ibv_gid gid = unpack_gid(request->gid);
	int ret = 0;
	struct verbs_qp *qp = uverbs_find(command->file, VERBS_QP, request->qp_handle, &ret);

	return qp ? verbs_attach_multicast(qp, &gid, request->mlid) : ret;
}

int command_detach_multicast(struct command *command)
{
	const struct ib_uverbs_detach_mcast *request = command->request;
	union ibv_gid gid = unpack_gid(request->gid);
	int ret = 0;
	struct verbs_qp *qp = uverbs_find(command->file, VERBS_QP, request->qp_handle, &ret);

	return qp ? verbs_detach_multicast(qp, &gid, request->mlid) : ret;
}

/*
 * libibverbs reads the response even after a failure, to learn which work request has failed. The
 * response says 0, which it takes for the first.
 */
int command_refuse_post(struct command *command)
{
	int ret = command_respond(command);

	return ret < 0 ? ret : -EOPNOTSUPP;
}

/* The work requests are in the send queue. Any that come with the command are ignored. */
int command_post_send(struct command *command)
{
	const struct ib_uverbs_post_send *request = command->request;
	size_t room = command->parts.request.len - sizeof(*request);
	struct verbs_qp *qp;
	int ret = 0;

	if (!command->provider->has_post_send)
		return command_refuse_post(command);
	if (add_saturating((uint64_t)request->wr_count * request->wqe_size,
			   (uint64_t)request->sge_count * sizeof(struct ib_uverbs_sge)) > room)
		return -ENOSPC;
	if (request->wqe_size < sizeof(struct ib_uverbs_send_wr))
		return -EINVAL;
	qp = uverbs_find(command->file, VERBS_QP, request->qp_handle, &ret);
	if (!qp)
		return ret;
	if (qp->attr.qp_state < IBV_QPS_RTS)
		return -EINVAL;
	engine_ring(qp);
	return 0;
}
