/*
 * Agents: registering them, and finding the one that a request is for.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/user_mad.c and mad.c.
 */
#include "views/umad/file.h"

#define CLASS_LIMIT 80
#define VERSION_LIMIT 0x83
#define VENDOR_OUI_OFFSET 37

static bool has_oui(uint8_t class)
{
	return class >= 0x30 && class <= 0x4f;
}

size_t rmpp_header_size(uint8_t class)
{
	enum { ADMINISTRATION = 0x03, DEVICE = 0x06, DEVICE_ADMINISTRATION = 0x10, BOOT = 0x12 };

	if (class == DEVICE || class == DEVICE_ADMINISTRATION || class == BOOT)
		return 64;
	return class == ADMINISTRATION ? 56 : has_oui(class) ? 40 : 0;
}

/* The first agent on the port, in any file, that shares a class and a method with @like. */
static struct agent *find_overlap(const struct umad_file *umad, const struct agent *like,
				  struct umad_file **owner)
{
	for (*owner = umad->host->umad_files; *owner; *owner = (*owner)->next) {
		if ((*owner)->device_index != umad->device_index ||
		    (*owner)->port_number != umad->port_number)
			continue;
		for (struct agent *agent = (*owner)->agents; agent < (*owner)->agents + AGENTS_MAX;
		     agent++)
			if (agent->used && agent->class == like->class &&
			    agent->version == like->version &&
			    (!has_oui(like->class) || !memcmp(agent->oui, like->oui, 3)) &&
			    ((agent->methods[0] & like->methods[0]) ||
			     (agent->methods[1] & like->methods[1])))
				return agent;
	}
	return NULL;
}

struct agent *agent_for_request(const struct umad_file *umad, const uint8_t *mad,
				struct umad_file **owner)
{
	struct agent like = { .class = mad[MAD_CLASS], .version = mad[MAD_CLASS_VERSION] };
	uint8_t method = mad[MAD_METHOD] & ~METHOD_RESPONSE;

	like.methods[method / 64] = UINT64_C(1) << (method % 64);
	memcpy(like.oui, mad + VENDOR_OUI_OFFSET, sizeof(like.oui));
	return like.class ? find_overlap(umad, &like, owner) : NULL;
}

static int check_agent(const struct umad_file *umad, const struct agent *agent)
{
	bool subnet = agent->class == CLASS_SUBNET || agent->class == CLASS_SUBNET_DIRECTED;
	struct umad_file *owner;

	if (agent->qp == 0 && !port_has_smi(umad_port(umad)))
		return -EPROTONOSUPPORT;
	if (agent->rmpp > 1)
		return -EINVAL;
	if (!agent->class) /* it only sends, and receives the responses */
		return agent->user_rmpp ? -EINVAL : 0;
	if (agent->version >= VERSION_LIMIT || (agent->class >= CLASS_LIMIT && !subnet) ||
	    (has_oui(agent->class) && !memcmp(agent->oui, "\0\0", 3)) ||
	    (agent->rmpp && !rmpp_header_size(agent->class)) || subnet != (agent->qp == 0))
		return -EINVAL;
	return find_overlap(umad, agent, &owner) ? -EINVAL : 0;
}

static uint32_t unused_tid(const struct rdmasim_host *host)
{
	uint32_t highest = 0;

	for (const struct umad_file *umad = host->umad_files; umad; umad = umad->next)
		for (int i = 0; i < AGENTS_MAX; i++)
			highest = MAX(highest, umad->agents[i].tid);
	return highest + 1;
}

static int add_agent(struct umad_file *umad, struct agent agent, uint32_t qp, uint32_t *id)
{
	uint32_t slot = 0;
	int ret;

	if (qp > 1)
		return -EINVAL;
	while (slot < AGENTS_MAX && umad->agents[slot].used)
		slot++;
	if (slot == AGENTS_MAX)
		return -ENOMEM;
	agent.qp = qp;
	ret = check_agent(umad, &agent);
	if (ret < 0)
		return ret;
	agent.used = umad->used = true;
	agent.tid = unused_tid(umad->host);
	umad->agents[slot] = agent;
	*id = slot;
	return 0;
}

static int register_agent(struct umad_file *umad, struct ib_user_mad_reg_req *request)
{
	struct agent agent = {
		.class = request->mgmt_class,
		.version = request->mgmt_class_version,
		.rmpp = request->rmpp_version,
	};

	memcpy(agent.methods, request->method_mask, sizeof(agent.methods));
	memcpy(agent.oui, request->oui, sizeof(agent.oui));
	return add_agent(umad, agent, request->qpn, &request->id);
}

static int register_agent2(struct umad_file *umad, struct ib_user_mad_reg_req2 *request)
{
	struct agent agent = {
		.class = request->mgmt_class,
		.version = request->mgmt_class_version,
		.rmpp = request->rmpp_version,
		.user_rmpp = request->flags & IB_USER_MAD_USER_RMPP,
		.oui = { request->oui >> 16, request->oui >> 8, request->oui },
		.methods = { request->method_mask[0], request->method_mask[1] },
	};
	bool first = !umad->used;
	int ret;

	if ((request->flags & ~IB_USER_MAD_REG_FLAGS_CAP) || (agent.class && request->oui >> 24))
		return -EINVAL;
	ret = add_agent(umad, agent, request->qpn, &request->id);
	umad->pkey_header |= ret == 0 && first;
	return ret;
}

static int unregister_agent(struct umad_file *umad, uint32_t id)
{
	if (id >= AGENTS_MAX || !umad->agents[id].used || !umad_port(umad))
		return -EINVAL;
	umad->agents[id].used = false;
	for (size_t i = umad->sends.len; i--;)
		if (umad->sends.items[i].packet.header.id == id)
			vec_remove(&umad->sends, i);
	return 0;
}

int umad_ioctl(struct tree_file *file, struct call *call, unsigned int command, void *data)
{
	struct umad_file *umad = container_of(file, struct umad_file, file);

	switch (command) {
	case IB_USER_MAD_REGISTER_AGENT:
		return umad_port(umad) ? register_agent(umad, data) : -EPIPE;
	case IB_USER_MAD_REGISTER_AGENT2:
		return umad_port(umad) ? register_agent2(umad, data) : -EPIPE;
	case IB_USER_MAD_UNREGISTER_AGENT:
		return unregister_agent(umad, *(uint32_t *)data);
	case IB_USER_MAD_ENABLE_PKEY:
		umad->pkey_header |= !umad->used;
		return umad->used ? -EINVAL : 0;
	default:
		return -ENOTTY;
	}
}
