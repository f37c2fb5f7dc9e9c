/* A program that uses verbs, inside the test's own process. */
#include "fake_client.h"

#include "core/verbs/query.h"

struct fake_client *fake_client_open(const char *device_name, const struct verbs_rings *rings)
{
	static const struct verbs_rings no_data_path;
	struct fake_client *client = calloc(1, sizeof(*client));
	struct verbs_cq_plan plan = { .cookie = FAKE_CQ_COOKIE, .entries = 255 };

	if (!client)
		abort();
	client->memory = fake_memory_new();
	client->async = fake_pipe_new(sizeof(struct ib_uverbs_async_event_desc));
	client->channel = fake_pipe_new(sizeof(struct ib_uverbs_comp_event_desc));
	client->context.rings = rings ?: &no_data_path;
	plan.channel = &client->channel->pipe;

	assert_int_equal(verbs_open_context(device(device_name), &client->context), 0);
	assert_int_equal(verbs_start_context(NO_WAIT, &client->context, &client->memory->space), 0);
	verbs_set_async_events(&client->context, &client->async->pipe);
	assert_int_equal(verbs_alloc_pd(NO_WAIT, &client->context, &client->pd), 0);
	assert_int_equal(verbs_create_cq(NO_WAIT, &client->context, &plan, &client->cq), 0);
	return client;
}

void fake_client_close(struct fake_client *client)
{
	verbs_close_context(&client->context);
	assert_int_equal(client->memory->space.users, 1);
	assert_int_equal(client->async->pipe.users, 1);
	assert_int_equal(client->channel->pipe.users, 1);
	address_space_release(&client->memory->space);
	event_pipe_release(&client->async->pipe);
	event_pipe_release(&client->channel->pipe);
	free(client);
}

const char *fake_client_events(struct fake_client *client)
{
#define NAME(event) [IBV_EVENT_##event] = #event
	static const char *const names[] = {
		NAME(CQ_ERR),	     NAME(QP_FATAL),	      NAME(QP_REQ_ERR),
		NAME(QP_ACCESS_ERR), NAME(COMM_EST),	      NAME(SQ_DRAINED),
		NAME(DEVICE_FATAL),  NAME(PORT_ACTIVE),	      NAME(PORT_ERR),
		NAME(LID_CHANGE),    NAME(PKEY_CHANGE),	      NAME(SM_CHANGE),
		NAME(SRQ_ERR),	     NAME(SRQ_LIMIT_REACHED), NAME(QP_LAST_WQE_REACHED),
		NAME(GID_CHANGE),
	};
#undef NAME
	struct ib_uverbs_async_event_desc record;
	const char *text = "";

	while (fake_pipe_read(client->async, &record)) {
		assert_true(record.event_type < ARRAY_SIZE(names) && names[record.event_type]);
		text = format("%s%s%s:%" PRIx64, text, *text ? " " : "", names[record.event_type],
			      (uint64_t)record.element);
	}
	return text;
}

struct verbs_region fake_region(struct fake_client *client, uint64_t offset, uint64_t length,
				uint32_t access)
{
	return (struct verbs_region){
		.pd = client->pd,
		.memory = &client->memory->space,
		.start = FAKE_MEMORY_BASE + offset,
		.iova = FAKE_MEMORY_BASE + offset,
		.length = length,
		.access = access,
	};
}

struct verbs_mr *fake_mr(struct fake_client *client, uint64_t offset, uint64_t length,
			 uint32_t access)
{
	const struct verbs_region region = fake_region(client, offset, length, access);
	struct verbs_mr *mr;

	assert_int_equal(verbs_reg_mr(NO_WAIT, &region, &mr), 0);
	return mr;
}

struct verbs_qp_plan fake_qp_plan(struct fake_client *client, enum ibv_qp_type type)
{
	return (struct verbs_qp_plan){
		.cookie = FAKE_QP_COOKIE,
		.type = type,
		.pd = client->pd,
		.send_cq = client->cq,
		.recv_cq = client->cq,
		.cap = { .max_send_wr = 64,
			 .max_recv_wr = 64,
			 .max_send_sge = 2,
			 .max_recv_sge = 2 },
	};
}

struct verbs_qp *fake_qp(struct fake_client *client, enum ibv_qp_type type)
{
	const struct verbs_qp_plan plan = fake_qp_plan(client, type);
	struct verbs_qp *qp;

	assert_int_equal(verbs_create_qp(NO_WAIT, &plan, &qp), 0);
	return qp;
}

struct ibv_ah_attr fake_path(struct rdmasim_device *to)
{
	struct rdmasim_port *port = device_port(to, 1);
	struct ibv_ah_attr path = { .port_num = 1, .dlid = hw_port_link(port->hw).lid };
	struct ibv_gid_entry entry;

	if (!protocol_is_roce(port->fixed.protocol))
		return path;
	assert_int_equal(verbs_query_gid(NO_WAIT, port, 0, &entry), 0);
	path.is_global = true;
	path.grh = (struct ibv_global_route){ .dgid = entry.gid, .hop_limit = 1 };
	return path;
}

struct ibv_qp_attr fake_attr(const struct verbs_qp *qp, const struct verbs_qp *peer)
{
	return (struct ibv_qp_attr){
		.port_num = 1,
		.qkey = FAKE_QKEY,
		.qp_access_flags = FAKE_ACCESS,
		.ah_attr = fake_path(peer->object.context->dev),
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->number,
		.sq_psn = qp->number,
		.rq_psn = peer->number,
		.max_rd_atomic = 1,
		.max_dest_rd_atomic = 1,
		.min_rnr_timer = 12,
		.timeout = 14,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};
}

uint32_t fake_required(const struct verbs_qp *qp, enum ibv_qp_state state)
{
	static const uint32_t of_all[IBV_QPS_RTS + 1] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN,
	};
	static const uint32_t of_datagram[IBV_QPS_RTS + 1] = { [IBV_QPS_INIT] = IBV_QP_QKEY };
	static const uint32_t of_connected[IBV_QPS_RTS + 1] = {
		[IBV_QPS_INIT] = IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
	};
	static const uint32_t of_reliable[IBV_QPS_RTS + 1] = {
		[IBV_QPS_RTR] = IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			IBV_QP_MAX_QP_RD_ATOMIC,
	};
	const uint32_t mask = IBV_QP_STATE | of_all[state];

	if (qp->type == IBV_QPT_RC)
		return mask | of_connected[state] | of_reliable[state];
	return mask | (qp->type == IBV_QPT_UC ? of_connected[state] : of_datagram[state]);
}

void fake_bring_up(struct verbs_qp *qp, struct ibv_qp_attr attr, enum ibv_qp_state state)
{
	for (attr.qp_state = IBV_QPS_INIT; attr.qp_state <= state; attr.qp_state++)
		assert_int_equal(
			verbs_modify_qp(NO_WAIT, qp, &attr, fake_required(qp, attr.qp_state)), 0);
}
