/* Well-formed commands, from which the fuzzer starts. The driver's parts are mlx5's and rxe's. */
#include "endpoint.h"

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/mlx5-abi.h>
#include <rdma/rdma_user_rxe.h>

#include "core/verbs/engine.h"
#include "core/verbs/query.h"
#include "views/uverbs/uverbs.h"

#define REQUEST_ADDRESS (COMMAND_ADDRESS + 0x1000)
#define DRIVER_RESPONSE_ADDRESS (RESPONSE_ADDRESS + 0x1000)
#define DRIVER_RESPONSE_WORDS 32
#define GIDS_MAX 4
#define RECEIVE_SHIFT 6 /* an mlx5 receive request holds QUEUE_SGES pointers */
#define ALL_RIGHTS                                                                   \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
	 IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND)

/* A request whose struct is ib_uverbs_@name, and which has a response. */
#define REQUEST(command, name, ...)                                                         \
	request_of(IB_USER_VERBS_CMD_##command,                                             \
		   &(struct ib_uverbs_##name){ .response = RESPONSE_ADDRESS, __VA_ARGS__ }, \
		   sizeof(struct ib_uverbs_##name), sizeof(struct ib_uverbs_##name##_resp))
#define RESPONSE(name) ((const struct ib_uverbs_##name##_resp *)program_bytes(RESPONSE_ADDRESS))

static struct request request_of(uint8_t number, const void *in, size_t len, size_t out_len)
{
	struct request request = { .number = number,
				   .in_len = len,
				   .out_words = out_len / sizeof(uint32_t),
				   .driver_out_words = out_len ? DRIVER_RESPONSE_WORDS : 0 };

	memcpy(request.in, in, len);
	return request;
}

/* An input of up to 8 bytes lies in the attribute itself. */
static struct ib_uverbs_attr input_attr(uint16_t id, uint64_t address, const void *data, size_t len)
{
	struct ib_uverbs_attr attr = { .attr_id = id, .len = MIN(len, PART_MAX), .data = address };

	memcpy(program_bytes(address), data, attr.len);
	if (attr.len <= sizeof(attr.data))
		memcpy(&attr.data, data, sizeof(attr.data));
	return attr;
}

size_t frame_invocation(const struct endpoint *end, const struct request *request)
{
	const uint64_t number = (request->number & ~REQUEST_IS_EXTENDED) |
		(request->number & REQUEST_IS_EXTENDED ? IB_USER_VERBS_CMD_FLAG_EXTENDED : 0);
	const struct ib_uverbs_attr attrs[] = {
		{ .attr_id = UVERBS_ATTR_WRITE_CMD, .len = sizeof(number), .data = number },
		input_attr(UVERBS_ATTR_CORE_IN, REQUEST_ADDRESS, request->in, request->in_len),
		input_attr(UVERBS_ATTR_UHW_IN, REQUEST_ADDRESS + PART_MAX, request->driver_in,
			   request->driver_in_len),
		{ .attr_id = UVERBS_ATTR_CORE_OUT,
		  .len = request->out_words * sizeof(uint32_t),
		  .data = RESPONSE_ADDRESS },
		{ .attr_id = UVERBS_ATTR_UHW_OUT,
		  .len = request->driver_out_words * sizeof(uint32_t),
		  .data = DRIVER_RESPONSE_ADDRESS },
	};
	const struct ib_uverbs_ioctl_hdr header = {
		.length = sizeof(header) + sizeof(attrs),
		.object_id = UVERBS_OBJECT_DEVICE,
		.method_id = UVERBS_METHOD_INVOKE_WRITE,
		.num_attrs = ARRAY_SIZE(attrs),
		.driver_id = end->driver_id,
	};

	memcpy(program_bytes(COMMAND_ADDRESS), &header, sizeof(header));
	memcpy(program_bytes(COMMAND_ADDRESS + sizeof(header)), attrs, sizeof(attrs));
	return header.length;
}

/* @for_mlx5 is the driver's part of the request, if the device is one of mlx5's. */
static bool run(struct endpoint *end, struct request request, const void *for_mlx5, size_t len)
{
	if (len && end->driver_id == RDMA_DRIVER_MLX5) {
		request.driver_in_len = len;
		memcpy(request.driver_in, for_mlx5, len);
	}
	if (end->logged < ARRAY_SIZE(end->log))
		end->log[end->logged++] = request;
	frame_invocation(end, &request);
	return program_ioctl(end->fd, RDMA_VERBS_IOCTL) == 0;
}

bool endpoint_command(struct endpoint *end, uint8_t number, const void *in, size_t len)
{
	struct request request = request_of(number, in, len, 0);

	request.out_words = UINT8_MAX;
	return run(end, request, NULL, 0);
}

/* Returns the address of the records of a new mlx5 queue. */
static uint64_t place_queue(struct endpoint *end, struct queue *queue)
{
	const uint64_t address = end->free_queue;

	end->free_queue += QUEUE_ROOM;
	queue->record = program_bytes(address);
	queue->entries = program_bytes(address + RECORDS_SIZE);
	return address;
}

/* For rxe, the driver's response starts with the places of the new queues. */
static void map_queue(const struct endpoint *end, struct queue *queue, size_t nth)
{
	const struct mminfo *places = program_bytes(DRIVER_RESPONSE_ADDRESS);

	if (end->driver_id == RDMA_DRIVER_RXE)
		queue->entries = program_pages(end->fd, places[nth].offset);
}

static bool register_region(struct endpoint *end, uint64_t address, size_t len, uint32_t access,
			    uint32_t *key)
{
	const bool good = run(end,
			      REQUEST(REG_MR, reg_mr, .start = address, .hca_va = address,
				      .length = len, .pd_handle = end->pd, .access_flags = access),
			      NULL, 0);

	*key = RESPONSE(reg_mr)->lkey;
	return good;
}

static bool make_domain(struct endpoint *end)
{
	const struct mlx5_ib_alloc_ucontext_req_v2 mlx5 = { .total_num_bfregs = 2,
							    .max_cqe_version = end->fd };
	struct ib_uverbs_ah_attr path = { .dlid = end->address.dlid,
					  .is_global = end->address.is_global,
					  .port_num = 1 };
	bool good = run(end, REQUEST(GET_CONTEXT, get_context), &mlx5, sizeof(mlx5));

	good &= run(end, REQUEST(ALLOC_PD, alloc_pd), NULL, 0);
	end->pd = RESPONSE(alloc_pd)->pd_handle;
	good &= register_region(end, REGION_ADDRESS, REGION_SIZE, ALL_RIGHTS, &end->key);
	good &= register_region(end, READ_ONLY_ADDRESS, GUARD_SIZE, IBV_ACCESS_MW_BIND,
				&end->read_only_key);
	/* Not every device has memory windows. */
	run(end, REQUEST(ALLOC_MW, alloc_mw, .pd_handle = end->pd, .mw_type = IBV_MW_TYPE_2), NULL,
	    0);
	end->window_key = RESPONSE(alloc_mw)->rkey;
	path.grh.sgid_index = end->address.sgid_index;
	memcpy(path.grh.dgid, end->address.dgid, sizeof(path.grh.dgid));
	good &= run(end, REQUEST(CREATE_AH, create_ah, .pd_handle = end->pd, .attr = path), NULL,
		    0);
	end->ah = RESPONSE(create_ah)->ah_handle;
	return good;
}

static bool make_cq(struct endpoint *end)
{
	const uint64_t records = place_queue(end, &end->completions);
	const struct mlx5_ib_create_cq mlx5 = { .buf_addr = records + RECORDS_SIZE,
						.db_addr = records,
						.cqe_size = 64 };
	bool good = run(end, REQUEST(CREATE_COMP_CHANNEL, create_comp_channel), NULL, 0);

	good &= run(end,
		    REQUEST(CREATE_CQ, create_cq, .cqe = 2 * QUEUE_ENTRIES - 1,
			    .comp_channel = (int32_t)RESPONSE(create_comp_channel)->fd),
		    &mlx5, sizeof(mlx5));
	end->cq = RESPONSE(create_cq)->cq_handle;
	map_queue(end, &end->completions, 0);
	return good;
}

static bool make_srq(struct endpoint *end)
{
	const uint64_t records = place_queue(end, &end->shared_receives);
	const struct mlx5_ib_create_srq mlx5 = { .buf_addr = records + RECORDS_SIZE,
						 .db_addr = records };
	const bool good = run(end,
			      REQUEST(CREATE_SRQ, create_srq, .pd_handle = end->pd,
				      .max_wr = QUEUE_ENTRIES - 1, .max_sge = QUEUE_SGES - 1),
			      &mlx5, sizeof(mlx5));
	const struct ib_uverbs_modify_srq limit = { .srq_handle = RESPONSE(create_srq)->srq_handle,
						    .attr_mask = IBV_SRQ_LIMIT,
						    .srq_limit = 1 };

	end->srq = limit.srq_handle;
	map_queue(end, &end->shared_receives, 0);
	return good && endpoint_command(end, IB_USER_VERBS_CMD_MODIFY_SRQ, &limit, sizeof(limit));
}

static bool make_qp(struct endpoint *end, size_t kind)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD, IBV_QPT_RC };
	struct endpoint_qp *qp = &end->qps[kind];
	const uint32_t receives = kind == WITH_SRQ ? 0 : QUEUE_ENTRIES;
	const uint64_t records = place_queue(end, &qp->receives);
	const struct mlx5_ib_create_qp mlx5 = { .buf_addr = records + RECORDS_SIZE,
						.db_addr = records,
						.sq_wqe_count = QUEUE_ENTRIES,
						.rq_wqe_count = receives,
						.rq_wqe_shift = RECEIVE_SHIFT };
	const bool good =
		run(end,
		    REQUEST(CREATE_QP, create_qp, .user_handle = kind, .pd_handle = end->pd,
			    .send_cq_handle = end->cq, .recv_cq_handle = end->cq,
			    .srq_handle = end->srq, .is_srq = kind == WITH_SRQ,
			    .max_send_wr = QUEUE_ENTRIES - 1, .max_recv_wr = QUEUE_ENTRIES - 1,
			    .max_send_sge = QUEUE_SGES - 1, .max_recv_sge = QUEUE_SGES,
			    .qp_type = types[kind]),
		    &mlx5, sizeof(mlx5));

	qp->type = types[kind];
	qp->handle = RESPONSE(create_qp)->qp_handle;
	qp->number = RESPONSE(create_qp)->qpn;
	qp->sends.record = qp->receives.record + 1;
	qp->sends.entries = qp->receives.entries + (receives << RECEIVE_SHIFT);
	map_queue(end, &qp->receives, 0);
	map_queue(end, &qp->sends, 1);
	if (kind == WITH_SRQ)
		qp->receives = end->shared_receives;
	return good;
}

static struct ib_uverbs_qp_dest address_of(struct rdmasim_device *dev)
{
	struct rdmasim_port *port = device_port(dev, 1);
	struct ib_uverbs_qp_dest address = { .dlid = hw_port_link(port->hw).lid,
					     .is_global =
						     protocol_is_ethernet(port->fixed.protocol),
					     .port_num = 1 };
	struct ibv_gid_entry entry;

	/* On RoCE, the last GID is that of the netdev's address. */
	for (uint8_t index = 0; index < GIDS_MAX && address.is_global; index++) {
		if (verbs_query_gid(OWN_CALL(CALL_INSPECT), port, index, &entry) < 0)
			break;
		memcpy(address.dgid, entry.gid.raw, sizeof(address.dgid));
		address.sgid_index = index;
	}
	return address;
}

bool endpoint_open(struct endpoint *end, int fd, size_t device)
{
	struct rdmasim_host *host = program.host;
	struct uverbs_view view;
	char name[32];
	bool good;

	*end = (struct endpoint){ .fd = fd,
				  .free_queue = FREE_ADDRESS + (uint64_t)fd * QUEUES_SIZE };
	snprintf(name, sizeof(name), "uverbs%zu", device);
	uverbs_view_init(&view, host);
	program_open(fd, &view.opener, name);
	if (!program.files[fd])
		return false;
	end->driver_id = host->uverbs.items[device]->attr.driver_id;
	end->address = address_of(host->uverbs.items[device]);
	good = make_domain(end);
	good &= make_cq(end);
	good &= make_srq(end);
	for (size_t kind = 0; kind < QP_KINDS; kind++)
		good &= make_qp(end, kind);
	return good;
}

static uint32_t attributes_for(enum ibv_qp_type type, enum ibv_qp_state state)
{
	const uint32_t path = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	const uint32_t port = IBV_QP_PKEY_INDEX | IBV_QP_PORT;
	const uint32_t masks[][IBV_QPS_RTS + 1] = {
		[IBV_QPT_RC] = { 0, port | IBV_QP_ACCESS_FLAGS,
				 path | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
				 IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
					 IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC },
		[IBV_QPT_UC] = { 0, port | IBV_QP_ACCESS_FLAGS, path, IBV_QP_SQ_PSN },
		[IBV_QPT_UD] = { 0, port | IBV_QP_QKEY, 0, IBV_QP_SQ_PSN },
	};

	return IBV_QP_STATE | masks[type][state];
}

bool endpoint_connect(struct endpoint *end, const struct endpoint *peer, size_t qp)
{
	struct ib_uverbs_modify_qp change = {
		.dest = peer->address,
		.qp_handle = end->qps[qp].handle,
		.qkey = ENDPOINT_QKEY,
		.dest_qp_num = peer->qps[qp].number,
		.qp_access_flags = ALL_RIGHTS,
		.path_mtu = IBV_MTU_1024,
		.max_rd_atomic = 1,
		.max_dest_rd_atomic = 1,
		.min_rnr_timer = 1,
		.port_num = 1,
		.timeout = 20,
		.retry_cnt = 1,
		.rnr_retry = 1,
	};
	bool good = true;

	change.dest.sgid_index = end->address.sgid_index;
	for (change.qp_state = IBV_QPS_INIT; change.qp_state <= IBV_QPS_RTS; change.qp_state++) {
		change.attr_mask = attributes_for(end->qps[qp].type, change.qp_state);
		good &= endpoint_command(end, IB_USER_VERBS_CMD_MODIFY_QP, &change, sizeof(change));
	}
	return good;
}

bool endpoint_set_state(struct endpoint *end, size_t qp, enum ibv_qp_state state)
{
	const struct ib_uverbs_modify_qp change = { .qp_handle = end->qps[qp].handle,
						    .attr_mask = IBV_QP_STATE,
						    .qp_state = state };

	return endpoint_command(end, IB_USER_VERBS_CMD_MODIFY_QP, &change, sizeof(change));
}

void run_engine(uint64_t ahead)
{
	if (program.host->verbs)
		engine_step(program.host->verbs->engine, real_time() + ahead);
	wait_run_due(&program.host->world.waiting);
}
