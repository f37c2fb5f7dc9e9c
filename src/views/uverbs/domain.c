/* The commands for protection domains, memory regions, memory windows and address handles. */
#include <rdma/ib_user_ioctl_cmds.h>

#include "views/uverbs/command.h"

int command_alloc_pd(struct command *command)
{
	struct ib_uverbs_alloc_pd_resp *response = command->response;
	const struct provider *provider = command->provider;
	struct verbs_pd *pd;
	int ret = verbs_alloc_pd(command->call, command->context, &pd);

	if (ret < 0)
		return ret;
	command->made = &pd->object;
	response->pd_handle = pd->object.handle;
	return provider->alloc_pd ? provider->alloc_pd(&command->driver, pd) : 0;
}

int command_dealloc_pd(struct command *command)
{
	const struct ib_uverbs_dealloc_pd *request = command->request;

	return uverbs_destroy(command->file, VERBS_PD, request->pd_handle, NULL);
}

/* A region is in the memory of the process that registers it, which may be a child by now. */
static int hold_callers_memory(struct command *command, struct address_space **memory)
{
	struct device_file *file = &command->file->file;

	return file->carrier_ops->hold_memory(file, command->call, memory);
}

int command_reg_mr(struct command *command)
{
	const struct ib_uverbs_reg_mr *request = command->request;
	struct ib_uverbs_reg_mr_resp *response = command->response;
	const struct provider *provider = command->provider;
	AUTO(address_space_release) struct address_space *memory = NULL;
	struct verbs_region wanted = {
		.start = request->start,
		.iova = request->hca_va,
		.length = request->length,
		.access = request->access_flags,
	};
	struct verbs_mr *mr;
	int ret = 0;

	wanted.pd = uverbs_find(command->file, VERBS_PD, request->pd_handle, &ret);
	if (ret == 0)
		ret = hold_callers_memory(command, &memory);
	if (ret < 0)
		return ret;
	wanted.memory = memory;
	ret = verbs_reg_mr(command->call, &wanted, &mr);
	if (ret < 0)
		return ret;
	command->made = &mr->object;
	response->mr_handle = mr->object.handle;
	response->lkey = mr->region.key;
	response->rkey = mr->region.key;
	return provider->reg_mr ? provider->reg_mr(&command->driver, mr) : 0;
}

int command_rereg_mr(struct command *command)
{
	const struct ib_uverbs_rereg_mr *request = command->request;
	struct ib_uverbs_rereg_mr_resp *response = command->response;
	AUTO(address_space_release) struct address_space *memory = NULL;
	struct verbs_region wanted = {
		.start = request->start,
		.iova = request->hca_va,
		.length = request->length,
		.access = request->access_flags,
	};
	int ret = 0;
	struct verbs_mr *mr = uverbs_find(command->file, VERBS_MR, request->mr_handle, &ret);

	if (!mr)
		return ret;
	if (request->flags & IBV_REREG_MR_CHANGE_PD)
		wanted.pd = uverbs_find(command->file, VERBS_PD, request->pd_handle, &ret);
	if (ret == 0)
		ret = hold_callers_memory(command, &memory);
	if (ret < 0)
		return ret;
	wanted.memory = memory;
	ret = verbs_rereg_mr(command->call, mr, request->flags, &wanted);
	response->lkey = mr->region.key;
	response->rkey = mr->region.key;
	return ret;
}

int command_dereg_mr(struct command *command)
{
	const struct ib_uverbs_dereg_mr *request = command->request;

	return uverbs_destroy(command->file, VERBS_MR, request->mr_handle, NULL);
}

int method_query_mr(struct method_call *method)
{
	uint64_t handle = method_attr(method, UVERBS_ATTR_QUERY_MR_HANDLE)->data;
	const struct verbs_region *region;
	struct verbs_mr *mr;
	int ret = uverbs_check_context(method->file);

	if (ret < 0)
		return ret;
	mr = uverbs_find(method->file, VERBS_MR, MIN(handle, UINT32_MAX), &ret);
	if (!mr)
		return ret;
	region = &mr->region;
	ret = method_output(method, UVERBS_ATTR_QUERY_MR_RESP_LKEY, &region->key,
			    sizeof(region->key));
	if (ret == 0)
		ret = method_output(method, UVERBS_ATTR_QUERY_MR_RESP_RKEY, &region->key,
				    sizeof(region->key));
	if (ret == 0)
		ret = method_output(method, UVERBS_ATTR_QUERY_MR_RESP_LENGTH, &region->length,
				    sizeof(region->length));
	if (ret == 0 && method_attr(method, UVERBS_ATTR_QUERY_MR_RESP_IOVA))
		ret = method_output(method, UVERBS_ATTR_QUERY_MR_RESP_IOVA, &region->iova,
				    sizeof(region->iova));
	return ret;
}

int command_alloc_mw(struct command *command)
{
	const struct ib_uverbs_alloc_mw *request = command->request;
	struct ib_uverbs_alloc_mw_resp *response = command->response;
	struct verbs_mw *mw;
	int ret = 0;
	struct verbs_pd *pd = uverbs_find(command->file, VERBS_PD, request->pd_handle, &ret);

	if (!pd)
		return ret;
	ret = verbs_alloc_mw(pd, request->mw_type, &mw);
	if (ret < 0)
		return ret;
	command->made = &mw->object;
	response->mw_handle = mw->object.handle;
	response->rkey = mw->region.key;
	return 0;
}

int command_dealloc_mw(struct command *command)
{
	const struct ib_uverbs_dealloc_mw *request = command->request;

	return uverbs_destroy(command->file, VERBS_MW, request->mw_handle, NULL);
}

static struct ibv_ah_attr unpack_ah_attr(const struct ib_uverbs_ah_attr *packed)
{
	struct ibv_ah_attr attr = {
		.dlid = packed->dlid,
		.sl = packed->sl,
		.src_path_bits = packed->src_path_bits,
		.static_rate = packed->static_rate,
		.is_global = packed->is_global != 0,
		.port_num = packed->port_num,
	};

	if (attr.is_global) {
		memcpy(attr.grh.dgid.raw, packed->grh.dgid, sizeof(attr.grh.dgid.raw));
		attr.grh.flow_label = packed->grh.flow_label;
		attr.grh.sgid_index = packed->grh.sgid_index;
		attr.grh.hop_limit = packed->grh.hop_limit;
		attr.grh.traffic_class = packed->grh.traffic_class;
	}
	return attr;
}

int command_create_ah(struct command *command)
{
	const struct ib_uverbs_create_ah *request = command->request;
	struct ib_uverbs_create_ah_resp *response = command->response;
	const struct provider *provider = command->provider;
	struct ibv_ah_attr attr = unpack_ah_attr(&request->attr);
	struct verbs_ah *ah;
	int ret = 0;
	struct verbs_pd *pd = uverbs_find(command->file, VERBS_PD, request->pd_handle, &ret);

	if (!pd)
		return ret;
	ret = verbs_create_ah(pd, &attr, &ah);
	if (ret < 0)
		return ret;
	command->made = &ah->object;
	response->ah_handle = ah->object.handle;
	return provider->create_ah ? provider->create_ah(&command->driver, ah) : 0;
}

int command_destroy_ah(struct command *command)
{
	const struct ib_uverbs_destroy_ah *request = command->request;

	return uverbs_destroy(command->file, VERBS_AH, request->ah_handle, NULL);
}
