/*
 * The verbs that create and destroy resources. A new resource brings what it needs and was not
 * given, such as a QP's PD and CQ; those go when it goes. A live owner has one context per device.
 */
#include <arpa/inet.h>

#include "base/names.h"
#include "base/suggest.h"
#include "control/action.h"
#include "core/counter.h"

#define CREATE_MAX 1000000
#define POLL_DIRECT 3

static const struct named qp_types[] = {
	{ "RC", QP_RC },
	{ "UC", QP_UC },
	{ "UD", QP_UD },
	{ "RAW_PACKET", QP_RAW_PACKET },
	{ "XRC_INI", QP_XRC_INI },
	{ "XRC_TGT", QP_XRC_TGT },
	{ "DCI", QP_DRIVER },
	{ "REG_UMR", QP_DRIVER },
	{ 0 },
};
static const struct named qp_states[] = {
	{ "RESET", 0 }, { "INIT", 1 }, { "RTR", 2 }, { "RTS", 3 },
	{ "SQD", 4 },	{ "SQE", 5 },  { "ERR", 6 }, { 0 },
};
static const struct named cm_states[] = {
	{ "IDLE", 0 },		 { "ADDR_QUERY", 1 },	  { "ADDR_RESOLVED", 2 },
	{ "ROUTE_QUERY", 3 },	 { "ROUTE_RESOLVED", 4 }, { "CONNECT", 5 },
	{ "DISCONNECT", 6 },	 { "ADDR_BOUND", 7 },	  { "LISTEN", 8 },
	{ "DEVICE_REMOVAL", 9 }, { "DESTROYING", 10 },	  { 0 },
};
static const struct named port_spaces[] = {
	{ "TCP", 0x106 }, { "UDP", 0x111 }, { "IB", 0x13f }, { "IPoIB", 2 }, { 0 },
};
static const struct named srq_types[] = {
	{ "BASIC", SRQ_BASIC },
	{ "XRC", SRQ_XRC },
	{ "TM", SRQ_TM },
	{ 0 },
};
static const struct named odp_kinds[] = { { "implicit", 0 }, { "explicit", 1 }, { 0 } };

enum key {
	KEY_PID,
	KEY_COUNT,
	KEY_PD,
	KEY_CQ,
	KEY_SRQ,
	KEY_QP,
	KEY_QP_STATE,
	KEY_REMOTE,
	KEY_CQE,
	KEY_LENGTH,
	KEY_ODP,
	KEY_FAULTS,
	KEY_INVALIDATIONS,
	KEY_PREFETCH,
	KEY_SRQ_TYPE,
	KEY_CM_STATE,
	KEY_PS,
	KEY_SRC,
	KEY_DST,
	KEYS
};

#define FOR(kind) BIT(RDMASIM_RES_##kind)

/* An option is a name from a table, a number up to a limit, or an address. */
static const struct {
	const char *name;
	unsigned int kinds;
	uint64_t fallback, max;
	const struct named *names;
} keys[KEYS] = {
	[KEY_PID] = { "pid", ~0U, .max = INT32_MAX },
	[KEY_COUNT] = { "count", ~0U, 1, .max = CREATE_MAX },
	[KEY_PD] = { "pd", FOR(QP) | FOR(MR) | FOR(SRQ), .max = UINT32_MAX },
	[KEY_CQ] = { "cq", FOR(QP) | FOR(SRQ), .max = UINT32_MAX },
	[KEY_SRQ] = { "srq", FOR(QP), .max = UINT32_MAX },
	[KEY_QP] = { "qp", FOR(CM_ID), .max = 0xffffff },
	[KEY_QP_STATE] = { "state", FOR(QP), QP_INIT, .names = qp_states },
	[KEY_REMOTE] = { "remote", FOR(QP), .max = 0xffffff },
	[KEY_CQE] = { "cqe", FOR(CQ), 16, .max = 1 << 24 },
	[KEY_LENGTH] = { "length", FOR(MR), 4096, .max = UINT64_MAX },
	[KEY_ODP] = { "odp", FOR(MR), .names = odp_kinds },
	[KEY_FAULTS] = { "page_faults", FOR(MR), .max = UINT64_MAX },
	[KEY_INVALIDATIONS] = { "page_invalidations", FOR(MR), .max = UINT64_MAX },
	[KEY_PREFETCH] = { "page_prefetch", FOR(MR), .max = UINT64_MAX },
	[KEY_SRQ_TYPE] = { "type", FOR(SRQ), .names = srq_types },
	[KEY_CM_STATE] = { "state", FOR(CM_ID), 8, .names = cm_states },
	[KEY_PS] = { "ps", FOR(CM_ID), 0x106, .names = port_spaces },
	[KEY_SRC] = { .name = "src", .kinds = FOR(CM_ID) },
	[KEY_DST] = { .name = "dst", .kinds = FOR(CM_ID) },
};

struct creation {
	struct resource res;
	uint64_t values[KEYS];
	bool given[KEYS];
	bool exited; /* TYPE:user, with no pid */
	struct resource *context; /* the live owner's, once there is one */
};

/* 192.0.2.1:4420 or [2001:db8::1]:4420; the port may be left out. */
static int parse_socket_address(const char *text, struct sockaddr_in6 *out,
				struct rdmasim_error *err)
{
	bool bracket = *text == '[', six = bracket || strchr(text, ':') != strrchr(text, ':');
	size_t len = six && !bracket ? strlen(text) : strcspn(text, bracket ? "]" : ":");
	const char *rest = text + len + (bracket && text[len]);
	struct sockaddr_in four = { .sin_family = AF_INET };
	char host[INET6_ADDRSTRLEN];
	uint64_t port = 0;

	copy_string(host, MIN(sizeof(host), len - bracket + 1), text + bracket);
	if ((*rest && (*rest != ':' || parse_number(rest + 1, UINT16_MAX, &port, NULL) < 0)) ||
	    (six ? inet_pton(AF_INET6, host, &out->sin6_addr) :
		   inet_pton(AF_INET, host, &four.sin_addr)) != 1)
		return error_set(err, -EINVAL, "'%.60s' is not an address such as 192.0.2.1:4420",
				 text);
	out->sin6_family = AF_INET6;
	out->sin6_port = four.sin_port = htons(port);
	if (!six)
		memcpy(out, &four, sizeof(four));
	return 0;
}

static int take_option(struct action *action, const struct option *option,
		       struct creation *creation)
{
	struct suggestion suggestion = { .typed = option->key };

	for (enum key key = 0; key < KEYS; key++) {
		uint32_t named = 0;
		int ret;

		if (!(keys[key].kinds & BIT(action->verb->kind)))
			continue;
		suggestion_offer(&suggestion, keys[key].name);
		if (!same(keys[key].name, option->key))
			continue;
		creation->given[key] = true;
		if (keys[key].max)
			return parse_number(option->value, keys[key].max, &creation->values[key],
					    action->err);
		if (!keys[key].names)
			return parse_socket_address(option->value,
						    key == KEY_SRC ? &creation->res.cm.source :
								     &creation->res.cm.destination,
						    action->err);
		ret = parse_named(option->value, keys[key].names, &named, action->err);
		creation->values[key] = named;
		return ret;
	}
	return suggestion_error(&suggestion, "option", action->err);
}

static int parse_qp_type(struct action *action, struct creation *creation)
{
	const char *text = action->args[0], *colon = strchr(text, ':');
	char name[24];
	uint32_t type;

	copy_string(name, MIN(sizeof(name), strcspn(text, ":") + 1), text);
	if (parse_named(name, qp_types, &type, action->err) < 0)
		return -EINVAL;
	if (colon && !same_word(colon, ":user"))
		return error_set(action->err, -EINVAL, "a QP's type can only be followed by :user");
	if (type == QP_DRIVER && !(action->dev->attr.features & RDMASIM_FEATURE_DRIVER_QPS))
		return error_set(action->err, -EOPNOTSUPP, "its driver has no QPs of type %s",
				 name);
	creation->exited = colon;
	creation->res.type = type;
	if (type == QP_DRIVER)
		creation->res.qp.subtype = same_word(name, "DCI") ? "DCI" : "REG_UMR";
	return 0;
}

static int find_given(struct action *action, const struct creation *creation, enum key key,
		      enum rdmasim_resource_kind kind, struct resource **found)
{
	if (!creation->given[key])
		return 0;
	*found = resource_find(action->dev, kind, creation->values[key]);
	if (*found)
		return 0;
	return error_set(action->err, -ENOENT, "it has no %s %" PRIu64, resource_names[kind],
			 creation->values[key]);
}

static void fill_in(struct creation *creation, const struct resource *qp)
{
	struct resource *res = &creation->res;
	const uint64_t *values = creation->values;

	if (res->kind == RDMASIM_RES_QP) {
		res->qp.remote = values[KEY_REMOTE];
	} else if (res->kind == RDMASIM_RES_CQ) {
		res->cq.entries = values[KEY_CQE];
		res->cq.poll_context = POLL_DIRECT;
	} else if (res->kind == RDMASIM_RES_MR) {
		res->mr.length = values[KEY_LENGTH];
		res->mr.odp = creation->given[KEY_ODP] ? odp_kinds[values[KEY_ODP]].name : NULL;
		res->mr.page_faults = values[KEY_FAULTS];
		res->mr.page_invalidations = values[KEY_INVALIDATIONS];
		res->mr.page_prefetch = values[KEY_PREFETCH];
	} else if (res->kind == RDMASIM_RES_SRQ) {
		res->type = values[KEY_SRQ_TYPE];
	} else if (res->kind == RDMASIM_RES_CM_ID) {
		res->state = values[KEY_CM_STATE];
		res->cm.port_space = values[KEY_PS];
		res->cm.qpn = values[KEY_QP];
		res->type = qp ? qp->type : 0;
	}
}

static int parse_creation(struct action *action, struct creation *creation)
{
	struct resource *res = &creation->res, *qp = NULL;
	size_t at = action->verb->kind == RDMASIM_RES_QP;
	struct option option;
	int ret = at ? parse_qp_type(action, creation) : 0;

	res->kind = action->verb->kind;
	res->port = action->port ? action->port->number : 0;
	for (enum key key = 0; key < KEYS; key++)
		creation->values[key] = keys[key].fallback;
	while (ret == 0 && (ret = next_option(action, &at, &option)) > 0)
		ret = take_option(action, &option, creation);
	ret = ret ?: find_given(action, creation, KEY_PD, RDMASIM_RES_PD, &res->uses[USES_PD]);
	ret = ret ?: find_given(action, creation, KEY_CQ, RDMASIM_RES_CQ, &res->uses[USES_CQ]);
	ret = ret ?: find_given(action, creation, KEY_SRQ, RDMASIM_RES_SRQ, &res->uses[USES_SRQ]);
	ret = ret ?: find_given(action, creation, KEY_QP, RDMASIM_RES_QP, &qp);
	if (ret < 0)
		return ret;
	fill_in(creation, qp);
	res->owner.pid = (int64_t)creation->values[KEY_PID];
	res->owner.kernel = creation->given[KEY_PID] ? NULL : "rdmasim";
	creation->exited = !creation->given[KEY_PID] &&
		(creation->exited || res->kind == RDMASIM_RES_CTX);
	return 0;
}

static int check_creation(struct action *action, const struct creation *creation)
{
	uint64_t count = creation->values[KEY_COUNT];

	if (creation->given[KEY_PID] && !owner_pid(&creation->res.owner))
		return error_set(action->err, -ESRCH, "there is no process %" PRIu64,
				 creation->values[KEY_PID]);
	if (creation->given[KEY_ODP] && !(action->dev->attr.features & RDMASIM_FEATURE_ODP))
		return error_set(action->err, -EOPNOTSUPP, "its driver has no on-demand paging");
	for (int kind = 0; kind < RESOURCE_KINDS; kind++)
		if (action->dev->resources[kind].all.len + count > RESOURCES_MAX)
			return error_set(action->err, -ENOSPC,
					 "that would pass the limit of %d of a kind of resource",
					 RESOURCES_MAX);
	return count ? 0 : error_set(action->err, -EINVAL, "count must be at least 1");
}

static int need_context(struct rdmasim_device *dev, struct creation *creation)
{
	struct resource wanted = { .kind = RDMASIM_RES_CTX,
				   .owner = creation->res.owner,
				   .implied = true };

	if (creation->context || wanted.owner.kernel || creation->res.kind == RDMASIM_RES_CTX ||
	    creation->res.kind == RDMASIM_RES_CM_ID)
		return 0;
	vec_each(context, &dev->resources[RDMASIM_RES_CTX].all)
		if ((*context)->owner.pid == wanted.owner.pid)
			creation->context = *context;
	return creation->context ? 0 : resource_add(dev, &wanted, &creation->context);
}

/* Adds the PD and the CQ that @res needs and lacks. */
static int add_implied(struct rdmasim_device *dev, struct resource *res)
{
	bool qp = res->kind == RDMASIM_RES_QP, srq = res->kind == RDMASIM_RES_SRQ;
	struct resource implied = { .owner = res->owner,
				    .implied = true,
				    .uses[USES_CTX] = res->uses[USES_CTX] };
	int ret = 0;

	implied.kind = RDMASIM_RES_PD;
	if (!res->uses[USES_PD] && (qp || srq || res->kind == RDMASIM_RES_MR))
		ret = resource_add(dev, &implied, &res->uses[USES_PD]);
	implied.kind = RDMASIM_RES_CQ;
	implied.cq.entries = keys[KEY_CQE].fallback;
	implied.cq.poll_context = POLL_DIRECT;
	if (ret == 0 && !res->uses[USES_CQ] && (qp || (srq && res->type != SRQ_BASIC)))
		ret = resource_add(dev, &implied, &res->uses[USES_CQ]);
	return ret;
}

static int create_one(struct action *action, struct creation *creation, struct resource **made)
{
	struct resource res = creation->res;
	int ret = need_context(action->dev, creation);

	res.uses[USES_CTX] = creation->context;
	ret = ret ?: add_implied(action->dev, &res);
	if (creation->exited)
		res.owner = (struct owner){ .pid = --action->host->exited_owners };
	ret = ret ?: resource_add(action->dev, &res, made);
	for (int i = 0; ret < 0 && i < USES_COUNT; i++)
		if (res.uses[i] && res.uses[i]->implied && !res.uses[i]->users)
			resource_remove(action->dev, res.uses[i]);
	if (ret != 0 || res.kind != RDMASIM_RES_QP)
		return ret;
	if (creation->values[KEY_QP_STATE] != QP_RESET)
		counter_bind_auto(action->port, *made);
	(*made)->state = creation->values[KEY_QP_STATE];
	return 0;
}

/* Ids count up, so the newest are the last but for the core's own. */
static void remove_newest(struct action *action, uint64_t count)
{
	const struct resource_table *table = &action->dev->resources[action->verb->kind];

	for (size_t i = table->all.len; count && i--;) {
		if (!table->all.items[i]->permanent) {
			resource_remove(action->dev, table->all.items[i]);
			count--;
		}
	}
}

int verb_create(struct action *action)
{
	struct creation creation = { 0 };
	int ret = parse_creation(action, &creation) ?: check_creation(action, &creation);
	uint64_t count = 0;

	if (ret < 0 || !action->commit)
		return ret;
	while (ret == 0 && count < creation.values[KEY_COUNT]) {
		struct resource *made;

		ret = create_one(action, &creation, &made);
		if (ret != 0)
			break;
		count++;
		ret = text_printf(action->out, "%u\n", made->id);
	}
	if (ret == 0)
		return 0;
	remove_newest(action, count);
	return error_set(action->err, ret, "%s", strerror(-ret));
}

void undo_create(struct action *action)
{
	struct creation creation = { 0 };

	if (parse_creation(action, &creation) == 0)
		remove_newest(action, creation.values[KEY_COUNT]);
}

static int find_resource(struct action *action, enum rdmasim_resource_kind kind,
			 struct resource **res)
{
	uint64_t id;

	if (parse_number(action->args[0], UINT32_MAX, &id, action->err) < 0)
		return -EINVAL;
	*res = resource_find(action->dev, kind, id);
	if (!*res || (*res)->permanent)
		return error_set(action->err, -ENOENT,
				 "it has no %s %" PRIu64 " that an action made",
				 resource_names[kind], id);
	return 0;
}

int verb_destroy(struct action *action)
{
	struct resource *res;

	if (find_resource(action, action->verb->kind, &res) < 0)
		return -ENOENT;
	if (res->users)
		return error_set(action->err, -EBUSY, "%s %u is in use", resource_names[res->kind],
				 res->id);
	if (action->commit)
		resource_remove(action->dev, res);
	return 0;
}

/* Events count in the QP's own set if it is bound and the counter is per QP; else in the port's. */
int verb_qp_add(struct action *action)
{
	const struct bank *bank;
	struct resource *qp;
	uint64_t delta;
	int position;

	if (find_resource(action, RDMASIM_RES_QP, &qp) < 0)
		return -ENOENT;
	bank = &device_port(action->dev, qp->port)->hardware.bank;
	position = bank_find(bank, after_prefix(action->args[1], "hw_counters/") ?: action->args[1],
			     action->err);
	if (position < 0 || parse_number(action->args[2], UINT64_MAX, &delta, action->err) < 0)
		return -EINVAL;
	if (action->commit && qp->qp.counter &&
	    !(bank->descs[position].flags & RDMASIM_STAT_PORT_ONLY))
		qp->qp.counter->hardware[position] += delta;
	else if (action->commit)
		bank->values[position] += delta;
	return 0;
}
