/*
 * Agents: registering them, and finding the one that a request is for.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/user_mad.c and mad.c.
 */
#include "views/umad/file.h"

/* The kernel's tables have room for the classes and versions below these. */
#define CLASS_LIMIT 80
#define CLASS_VERSION_LIMIT 0x83

#define RMPP_VERSION 1
#define VENDOR_OUI_OFFSET 37

enum {
	CLASS_ADMINISTRATION = 0x03,
	CLASS_DEVICE = 0x06,
	CLASS_DEVICE_ADMINISTRATION = 0x10,
	CLASS_BOOT = 0x12,
	CLASS_FIRST_WITH_OUI = 0x30,
	CLASS_LAST_WITH_OUI = 0x4f,
};

static bool class_has_oui(uint8_t class)
{
	return class >= CLASS_FIRST_WITH_OUI && class <= CLASS_LAST_WITH_OUI;
}

size_t umad_rmpp_header_size(uint8_t class)
{
	if (class == CLASS_DEVICE || class == CLASS_DEVICE_ADMINISTRATION || class == CLASS_BOOT)
		return 64;
	if (class == CLASS_ADMINISTRATION)
		return 56;
	if (class_has_oui(class))
		return 40;
	return 0;
}

/* Whether some request would be for both agents. */
static bool overlaps(const struct agent *a, const struct agent *b)
{
	if (a->class != b->class || a->class_version != b->class_version)
		return false;
	if (class_has_oui(a->class) && memcmp(a->oui, b->oui, OUI_SIZE) != 0)
		return false;
	return (a->methods[0] & b->methods[0]) || (a->methods[1] & b->methods[1]);
}

/* Looks at the agents of every file that is open on @umad's port. */
static struct agent *find_overlap(const struct umad_file *umad, const struct agent *wanted,
				  struct umad_file **owner)
{
	vec_each(file, &umad->view->files) {
		if (!umad_same_port(*file, umad))
			continue;
		for (int id = 0; id < AGENTS_MAX; id++) {
			struct agent *agent = &(*file)->agents[id];

			if (agent->used && overlaps(agent, wanted)) {
				*owner = *file;
				return agent;
			}
		}
	}
	return NULL;
}

struct agent *umad_agent_for(const struct umad_file *umad, const uint8_t *mad,
			     struct umad_file **owner)
{
	struct agent wanted = { .class = mad[MAD_CLASS], .class_version = mad[MAD_CLASS_VERSION] };
	uint8_t method = mad[MAD_METHOD] & ~METHOD_RESPONSE;

	if (!wanted.class)
		return NULL;
	wanted.methods[method / 64] = UINT64_C(1) << (method % 64);
	memcpy(wanted.oui, mad + VENDOR_OUI_OFFSET, OUI_SIZE);
	return find_overlap(umad, &wanted, owner);
}

static bool class_is_valid(const struct agent *agent)
{
	static const uint8_t no_oui[OUI_SIZE];
	bool subnet = agent->class == CLASS_SUBNET || agent->class == CLASS_SUBNET_DIRECTED;

	if (agent->class_version >= CLASS_VERSION_LIMIT || (agent->class >= CLASS_LIMIT && !subnet))
		return false;
	if (class_has_oui(agent->class) && memcmp(agent->oui, no_oui, OUI_SIZE) == 0)
		return false;
	if (agent->rmpp_version && !umad_rmpp_header_size(agent->class))
		return false;
	return agent->qp == (subnet ? MAD_QP_SUBNET : MAD_QP_GENERAL);
}

static int check_agent(const struct umad_file *umad, const struct agent *agent)
{
	struct umad_file *owner;

	if (agent->qp == MAD_QP_SUBNET && !port_has_smi(umad_port(umad)))
		return -EPROTONOSUPPORT;
	if (agent->rmpp_version > RMPP_VERSION)
		return -EINVAL;
	/* An agent without a class only sends, and receives the responses. */
	if (!agent->class)
		return agent->user_rmpp ? -EINVAL : 0;
	if (!class_is_valid(agent) || find_overlap(umad, agent, &owner))
		return -EINVAL;
	return 0;
}

static uint32_t unused_tid(const struct umad *view)
{
	uint32_t highest = 0;

	vec_each(file, &view->files)
		for (int id = 0; id < AGENTS_MAX; id++)
			highest = MAX(highest, (*file)->agents[id].tid);
	return highest + 1;
}

static bool qp_is_valid(uint32_t qp)
{
	return qp == MAD_QP_SUBNET || qp == MAD_QP_GENERAL;
}

/* Returns AGENTS_MAX if there is none. */
static uint32_t free_slot(const struct umad_file *umad)
{
	uint32_t slot = 0;

	while (slot < AGENTS_MAX && umad->agents[slot].used)
		slot++;
	return slot;
}

static int add_agent(struct umad_file *umad, struct agent agent, uint32_t qp, uint32_t *id)
{
	uint32_t slot = free_slot(umad);
	int ret;

	if (!qp_is_valid(qp))
		return -EINVAL;
	if (slot == AGENTS_MAX)
		return -ENOMEM;
	agent.qp = qp;
	ret = check_agent(umad, &agent);
	if (ret < 0)
		return ret;
	agent.used = true;
	agent.tid = unused_tid(umad->view);
	umad->agents[slot] = agent;
	umad->has_had_agent = true;
	*id = slot;
	return 0;
}

static int register_agent(struct umad_file *umad, struct ib_user_mad_reg_req *request)
{
	struct agent agent = {
		.class = request->mgmt_class,
		.class_version = request->mgmt_class_version,
		.rmpp_version = request->rmpp_version,
	};

	if (!umad_port(umad))
		return -EPIPE;
	memcpy(agent.methods, request->method_mask, sizeof(agent.methods));
	memcpy(agent.oui, request->oui, sizeof(agent.oui));
	return add_agent(umad, agent, request->qpn, &request->id);
}

static int register_agent2(struct umad_file *umad, struct ib_user_mad_reg_req2 *request)
{
	struct agent agent = {
		.class = request->mgmt_class,
		.class_version = request->mgmt_class_version,
		.rmpp_version = request->rmpp_version,
		.user_rmpp = request->flags & IB_USER_MAD_USER_RMPP,
		.oui = { request->oui >> 16, request->oui >> 8, request->oui },
		.methods = { request->method_mask[0], request->method_mask[1] },
	};
	bool oui_is_too_long = request->oui >= BIT(8 * OUI_SIZE);
	bool is_first = !umad->has_had_agent;
	int ret;

	if (!umad_port(umad))
		return -EPIPE;
	if (!qp_is_valid(request->qpn))
		return -EINVAL;
	/* The program is told which flags there are. */
	if (request->flags & ~IB_USER_MAD_REG_FLAGS_CAP) {
		request->flags = IB_USER_MAD_REG_FLAGS_CAP;
		return -EINVAL;
	}
	if (agent.class && oui_is_too_long && free_slot(umad) < AGENTS_MAX)
		return -EINVAL;
	ret = add_agent(umad, agent, request->qpn, &request->id);
	/* A file whose first agent is registered in this newer way uses the newer header too. */
	if (ret == 0 && is_first)
		umad->pkey_header = true;
	return ret;
}

static int unregister_agent(struct umad_file *umad, uint32_t id)
{
	if (id >= AGENTS_MAX || !umad->agents[id].used || !umad_port(umad))
		return -EINVAL;
	umad->agents[id].used = false;
	umad_drop_sends(umad, &umad->agents[id]);
	return 0;
}

static int enable_pkey(struct umad_file *umad)
{
	if (umad->has_had_agent)
		return -EINVAL;
	umad->pkey_header = true;
	return 0;
}

int umad_ioctl(struct tree_file *file, struct call *call, unsigned int command, void *data)
{
	struct umad_file *umad = container_of(file, struct umad_file, file);

	switch (command) {
	case IB_USER_MAD_REGISTER_AGENT:
		return register_agent(umad, data);
	case IB_USER_MAD_REGISTER_AGENT2:
		return register_agent2(umad, data);
	case IB_USER_MAD_UNREGISTER_AGENT:
		return unregister_agent(umad, *(uint32_t *)data);
	case IB_USER_MAD_ENABLE_PKEY:
		return enable_pkey(umad);
	default:
		return -ENOTTY;
	}
}
