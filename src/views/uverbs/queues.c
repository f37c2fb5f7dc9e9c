/* The commands for completion channels, completion queues and shared receive queues. */
#include <rdma/ib_user_ioctl_verbs.h>

#include "views/uverbs/command.h"

#define CHANNEL_RECORD_SIZE sizeof(struct ib_uverbs_comp_event_desc)

int command_create_channel(struct command *command)
{
	struct ib_uverbs_create_comp_channel_resp *response = command->response;
	struct device_file *file = &command->file->file;
	AUTO(event_pipe_release) struct event_pipe *pipe = NULL;
	int ret = command_respond(command);

	if (ret == 0)
		ret = file->carrier_ops->give_pipe(file, command->call, CHANNEL_RECORD_SIZE, &pipe);
	if (ret < 0)
		return ret;
	response->fd = ret;
	return 0;
}

/* A negative @channel stands for none. */
static int create_cq(struct command *command, struct verbs_cq_plan plan, int channel)
{
	struct ib_uverbs_create_cq_resp *response = command->response;
	const struct provider *provider = command->provider;
	struct device_file *file = &command->file->file;
	struct verbs_cq *cq;
	int ret;

	if (channel >= 0) {
		plan.channel = file->carrier_ops->find_pipe(file, command->call, channel);
		if (!plan.channel || plan.channel->record_size != CHANNEL_RECORD_SIZE)
			return -EBADF;
	}
	ret = verbs_create_cq(command->call, command->context, &plan, &cq);
	if (ret < 0)
		return ret;
	ret = command_adopt_queue(command, &cq->object);
	if (ret == 0 && provider->create_cq)
		ret = provider->create_cq(&command->driver, cq);
	if (ret < 0)
		return ret;
	verbs_set_cq_size(cq, cq->entries);
	response->cq_handle = cq->object.handle;
	response->cqe = cq->entries;
	return 0;
}

int command_create_cq(struct command *command)
{
	const struct ib_uverbs_create_cq *request = command->request;
	const struct verbs_cq_plan plan = {
		.cookie = request->user_handle,
		.entries = request->cqe,
		.vector = request->comp_vector,
	};

	return create_cq(command, plan, request->comp_channel);
}

int command_ex_create_cq(struct command *command)
{
	const struct ib_uverbs_ex_create_cq *request = command->request;
	struct ib_uverbs_ex_create_cq_resp *response = command->response;
	const struct verbs_cq_plan plan = {
		.cookie = request->user_handle,
		.entries = request->cqe,
		.vector = request->comp_vector,
		.flags = request->flags,
	};

	if (request->comp_mask || request->reserved)
		return -EINVAL;
	response->response_length = command_response_length(command);
	return create_cq(command, plan, request->comp_channel);
}

int command_resize_cq(struct command *command)
{
	const struct ib_uverbs_resize_cq *request = command->request;
	struct ib_uverbs_resize_cq_resp *response = command->response;
	struct verbs_cq *cq;
	int ret = 0;

	if (!command->provider->resize_cq)
		return -EOPNOTSUPP;
	cq = uverbs_find(command->file, VERBS_CQ, request->cq_handle, &ret);
	if (!cq)
		return ret;
	ret = verbs_check_cq_size(cq, request->cqe);
	if (ret == 0)
		ret = command_respond(command);
	if (ret == 0)
		ret = command->provider->resize_cq(&command->driver, cq, request->cqe);
	if (ret < 0)
		return ret;
	verbs_set_cq_size(cq, cq->entries);
	response->cqe = cq->entries;
	return 0;
}

int command_notify_cq(struct command *command)
{
	const struct ib_uverbs_req_notify_cq *request = command->request;
	struct verbs_cq *cq;
	int ret = 0;

	/* Where doorbells are stores to memory, a store arms a CQ too. */
	if (command->provider->rings.poll_doorbells)
		return -EOPNOTSUPP;
	cq = uverbs_find(command->file, VERBS_CQ, request->cq_handle, &ret);
	if (!cq)
		return ret;
	if (!request->solicited_only)
		cq->arming = CQ_ARMED;
	else if (cq->arming == CQ_UNARMED)
		cq->arming = CQ_ARMED_SOLICITED;
	return 0;
}

int command_destroy_cq(struct command *command)
{
	const struct ib_uverbs_destroy_cq *request = command->request;
	struct ib_uverbs_destroy_cq_resp *response = command->response;
	struct verbs_events_read read = { 0 };
	int ret = uverbs_destroy(command->file, VERBS_CQ, request->cq_handle, &read);

	response->comp_events_reported = read.completion;
	response->async_events_reported = read.async;
	return ret;
}

static int create_srq(struct command *command, uint32_t pd_handle, uint64_t cookie,
		      const struct ibv_srq_attr *attr)
{
	struct ib_uverbs_create_srq_resp *response = command->response;
	const struct provider *provider = command->provider;
	struct verbs_srq *srq;
	int ret = 0;
	struct verbs_pd *pd = uverbs_find(command->file, VERBS_PD, pd_handle, &ret);

	if (!pd)
		return ret;
	ret = verbs_create_srq(pd, cookie, attr, &srq);
	if (ret < 0)
		return ret;
	ret = command_adopt_queue(command, &srq->object);
	if (ret == 0 && provider->create_srq)
		ret = provider->create_srq(&command->driver, srq);
	response->srq_handle = srq->object.handle;
	response->max_wr = srq->attr.max_wr;
	response->max_sge = srq->attr.max_sge;
	return ret;
}

int command_create_srq(struct command *command)
{
	const struct ib_uverbs_create_srq *request = command->request;
	const struct ibv_srq_attr attr = { request->max_wr, request->max_sge, request->srq_limit };

	return create_srq(command, request->pd_handle, request->user_handle, &attr);
}

int command_create_xsrq(struct command *command)
{
	const struct ib_uverbs_create_xsrq *request = command->request;
	const struct ibv_srq_attr attr = { request->max_wr, request->max_sge, request->srq_limit };

	if (request->srq_type != IB_UVERBS_SRQT_BASIC)
		return -EOPNOTSUPP;
	return create_srq(command, request->pd_handle, request->user_handle, &attr);
}

int command_modify_srq(struct command *command)
{
	const struct ib_uverbs_modify_srq *request = command->request;
	const struct provider *provider = command->provider;
	const struct ibv_srq_attr attr = { .max_wr = request->max_wr,
					   .srq_limit = request->srq_limit };
	int ret = 0;
	struct verbs_srq *srq = uverbs_find(command->file, VERBS_SRQ, request->srq_handle, &ret);

	if (!srq)
		return ret;
	ret = verbs_check_srq_change(srq, &attr, request->attr_mask);
	if (ret < 0)
		return ret;
	if (request->attr_mask & IBV_SRQ_MAX_WR) {
		if (!provider->resize_srq)
			return -EOPNOTSUPP;
		ret = provider->resize_srq(&command->driver, srq, attr.max_wr);
		if (ret < 0)
			return ret;
	}
	if (request->attr_mask & IBV_SRQ_LIMIT)
		srq->attr.srq_limit = attr.srq_limit;
	return 0;
}

int command_query_srq(struct command *command)
{
	const struct ib_uverbs_query_srq *request = command->request;
	struct ib_uverbs_query_srq_resp *response = command->response;
	int ret = 0;
	struct verbs_srq *srq = uverbs_find(command->file, VERBS_SRQ, request->srq_handle, &ret);

	if (!srq)
		return ret;
	response->max_wr = srq->attr.max_wr;
	response->max_sge = srq->attr.max_sge;
	response->srq_limit = srq->attr.srq_limit;
	return 0;
}

int command_destroy_srq(struct command *command)
{
	const struct ib_uverbs_destroy_srq *request = command->request;
	struct ib_uverbs_destroy_srq_resp *response = command->response;
	struct verbs_events_read read = { 0 };
	int ret = uverbs_destroy(command->file, VERBS_SRQ, request->srq_handle, &read);

	response->events_reported = read.async;
	return ret;
}
