/* Reading the words of a `create` action. */
#include <arpa/inet.h>

#include "base/names.h"
#include "base/suggest.h"
#include "control/create.h"

#define CM_LISTEN 8
#define PORT_SPACE_TCP 0x106
#define CQ_ENTRIES_MAX (1 << 24)
#define MR_DEFAULT_LENGTH 4096
#define QP_TYPE_SIZE 24

/* The numbers in these tables are the kernel's. */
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
	{ "RESET", QP_RESET }, { "INIT", QP_INIT }, { "RTR", QP_RTR }, { "RTS", QP_RTS },
	{ "SQD", QP_SQD },     { "SQE", QP_SQE },   { "ERR", QP_ERR }, { 0 },
};
static const struct named cm_states[] = {
	{ "IDLE", 0 },		 { "ADDR_QUERY", 1 },	  { "ADDR_RESOLVED", 2 },
	{ "ROUTE_QUERY", 3 },	 { "ROUTE_RESOLVED", 4 }, { "CONNECT", 5 },
	{ "DISCONNECT", 6 },	 { "ADDR_BOUND", 7 },	  { "LISTEN", CM_LISTEN },
	{ "DEVICE_REMOVAL", 9 }, { "DESTROYING", 10 },	  { 0 },
};
static const struct named port_spaces[] = {
	{ "TCP", PORT_SPACE_TCP }, { "UDP", 0x111 }, { "IB", 0x13f }, { "IPoIB", 2 }, { 0 },
};
static const struct named srq_types[] = {
	{ "BASIC", SRQ_BASIC },
	{ "XRC", SRQ_XRC },
	{ "TM", SRQ_TM },
	{ 0 },
};
static const struct named odp_kinds[] = { { "implicit", 0 }, { "explicit", 1 }, { 0 } };

#define FOR(kind) BIT(RDMASIM_RES_##kind)
#define FOR_ALL (BIT(RESOURCE_KINDS) - 1)

/* An option's value is a number up to @max, or one of @names, or else a socket address. */
static const struct {
	const char *name;
	unsigned int kinds; /* of the resources that take it */
	uint64_t fallback, max;
	const struct named *names;
} keys[CREATE_KEYS] = {
	[KEY_PID] = { .name = "pid", .kinds = FOR_ALL, .max = INT32_MAX },
	[KEY_COUNT] = { .name = "count", .kinds = FOR_ALL, .fallback = 1, .max = RESOURCES_MAX },
	[KEY_PD] = { .name = "pd", .kinds = FOR(QP) | FOR(MR) | FOR(SRQ), .max = UINT32_MAX },
	[KEY_CQ] = { .name = "cq", .kinds = FOR(QP) | FOR(SRQ), .max = UINT32_MAX },
	[KEY_SRQ] = { .name = "srq", .kinds = FOR(QP), .max = UINT32_MAX },
	[KEY_QP] = { .name = "qp", .kinds = FOR(CM_ID), .max = QPN_MAX },
	[KEY_QP_STATE] = { .name = "state",
			   .kinds = FOR(QP),
			   .fallback = QP_INIT,
			   .names = qp_states },
	[KEY_REMOTE] = { .name = "remote", .kinds = FOR(QP), .max = QPN_MAX },
	[KEY_CQE] = { .name = "cqe",
		      .kinds = FOR(CQ),
		      .fallback = CQ_DEFAULT_ENTRIES,
		      .max = CQ_ENTRIES_MAX },
	[KEY_LENGTH] = { .name = "length",
			 .kinds = FOR(MR),
			 .fallback = MR_DEFAULT_LENGTH,
			 .max = UINT64_MAX },
	[KEY_ODP] = { .name = "odp", .kinds = FOR(MR), .names = odp_kinds },
	[KEY_FAULTS] = { .name = "page_faults", .kinds = FOR(MR), .max = UINT64_MAX },
	[KEY_INVALIDATIONS] = { .name = "page_invalidations", .kinds = FOR(MR), .max = UINT64_MAX },
	[KEY_PREFETCH] = { .name = "page_prefetch", .kinds = FOR(MR), .max = UINT64_MAX },
	[KEY_SRQ_TYPE] = { .name = "type", .kinds = FOR(SRQ), .names = srq_types },
	[KEY_CM_STATE] = { .name = "state",
			   .kinds = FOR(CM_ID),
			   .fallback = CM_LISTEN,
			   .names = cm_states },
	[KEY_PS] = { .name = "ps",
		     .kinds = FOR(CM_ID),
		     .fallback = PORT_SPACE_TCP,
		     .names = port_spaces },
	[KEY_SRC] = { .name = "src", .kinds = FOR(CM_ID) },
	[KEY_DST] = { .name = "dst", .kinds = FOR(CM_ID) },
};

/* Copies the IP address out of @text. Returns what follows it, and says whether it is IPv6. */
static const char *split_socket_address(const char *text, char ip[INET6_ADDRSTRLEN], bool *is_ipv6)
{
	size_t len;

	if (*text == '[') {
		const char *close = strchrnul(text, ']');

		*is_ipv6 = true;
		copy_string(ip, MIN(INET6_ADDRSTRLEN, close - text), text + 1);
		return *close ? close + 1 : close;
	}
	/* Without brackets, an address with two colons or more is IPv6, and has no port. */
	*is_ipv6 = strchr(text, ':') != strrchr(text, ':');
	len = *is_ipv6 ? strlen(text) : strcspn(text, ":");
	copy_string(ip, MIN(INET6_ADDRSTRLEN, len + 1), text);
	return text + len;
}

/* Reads 192.0.2.1:4420 or [2001:db8::1]:4420. The port may be left out. */
static bool read_socket_address(const char *text, struct sockaddr_in6 *out)
{
	struct sockaddr_in ipv4 = { .sin_family = AF_INET };
	char ip[INET6_ADDRSTRLEN];
	uint64_t port = 0;
	bool is_ipv6;
	const char *rest = split_socket_address(text, ip, &is_ipv6);

	if (*rest && (*rest != ':' || parse_number(rest + 1, UINT16_MAX, &port, NULL) < 0))
		return false;
	if (is_ipv6) {
		out->sin6_family = AF_INET6;
		out->sin6_port = htons(port);
		return inet_pton(AF_INET6, ip, &out->sin6_addr) == 1;
	}
	ipv4.sin_port = htons(port);
	if (inet_pton(AF_INET, ip, &ipv4.sin_addr) != 1)
		return false;
	memcpy(out, &ipv4, sizeof(ipv4));
	return true;
}

static int parse_value(enum create_key key, const char *text, struct creation *creation,
		       struct rdmasim_error *err)
{
	struct resource *res = &creation->res;
	uint32_t named;

	if (keys[key].max)
		return parse_number(text, keys[key].max, &creation->values[key], err);
	if (keys[key].names) {
		if (parse_named(text, keys[key].names, &named, err) < 0)
			return -EINVAL;
		creation->values[key] = named;
		return 0;
	}
	if (!read_socket_address(text, key == KEY_SRC ? &res->cm.source : &res->cm.destination))
		return error_set(err, -EINVAL, "'%.60s' is not an address such as 192.0.2.1:4420",
				 text);
	return 0;
}

static int take_option(struct action *action, const struct action_option *option,
		       struct creation *creation)
{
	struct suggestion suggestion = { .typed = option->key };

	for (enum create_key key = 0; key < CREATE_KEYS; key++) {
		if (!(keys[key].kinds & BIT(action->type->kind)))
			continue;
		if (same(keys[key].name, option->key)) {
			creation->given[key] = true;
			return parse_value(key, option->value, creation, action->err);
		}
		suggestion_offer(&suggestion, keys[key].name);
	}
	return suggestion_error(&suggestion, "option", action->err);
}

static int parse_qp_type(struct action *action, struct creation *creation)
{
	const char *text = action->args[0];
	const char *suffix = strchrnul(text, ':');
	char name[QP_TYPE_SIZE];
	uint32_t type;

	copy_string(name, MIN(sizeof(name), (size_t)(suffix - text) + 1), text);
	if (parse_named(name, qp_types, &type, action->err) < 0)
		return -EINVAL;
	if (*suffix && !same_word(suffix, ":user"))
		return error_set(action->err, -EINVAL, "a QP's type can only be followed by :user");
	creation->for_exited_process = *suffix != '\0';
	creation->res.type = type;
	if (type == QP_DRIVER)
		creation->res.qp.subtype = same_word(name, "DCI") ? "DCI" : "REG_UMR";
	return 0;
}

static void fill_in_fields(struct creation *creation)
{
	struct resource *res = &creation->res;
	const uint64_t *values = creation->values;

	switch (res->kind) {
	case RDMASIM_RES_QP:
		res->state = values[KEY_QP_STATE];
		res->qp.remote = values[KEY_REMOTE];
		break;
	case RDMASIM_RES_CQ:
		res->cq.entries = values[KEY_CQE];
		res->cq.poll_context = CQ_POLL_DIRECT;
		break;
	case RDMASIM_RES_MR:
		res->mr.length = values[KEY_LENGTH];
		if (creation->given[KEY_ODP])
			res->mr.odp = name_of(odp_kinds, values[KEY_ODP], NULL);
		res->mr.page_faults = values[KEY_FAULTS];
		res->mr.page_invalidations = values[KEY_INVALIDATIONS];
		res->mr.page_prefetch = values[KEY_PREFETCH];
		break;
	case RDMASIM_RES_SRQ:
		res->type = values[KEY_SRQ_TYPE];
		break;
	case RDMASIM_RES_CM_ID:
		res->state = values[KEY_CM_STATE];
		res->cm.port_space = values[KEY_PS];
		res->cm.qpn = values[KEY_QP];
		break;
	default:
		break;
	}
}

/* Without pid=, the owner is a kernel module. Only a process can own a context, though. */
static void fill_in_owner(struct creation *creation)
{
	struct resource *res = &creation->res;

	if (creation->given[KEY_PID]) {
		res->owner.pid = (int64_t)creation->values[KEY_PID];
		creation->for_exited_process = false;
		return;
	}
	res->owner.kernel = "rdmasim";
	if (res->kind == RDMASIM_RES_CTX)
		creation->for_exited_process = true;
}

static int check_idle_options(struct action *action, const struct creation *creation)
{
	const bool *given = creation->given;
	bool counts_pages = given[KEY_FAULTS] || given[KEY_INVALIDATIONS] || given[KEY_PREFETCH];
	uint32_t type = creation->res.type;

	if (counts_pages && !given[KEY_ODP])
		return error_set(action->err, -EINVAL,
				 "only a region with on-demand paging has page counters; add "
				 "odp=explicit");
	if (given[KEY_REMOTE] && type != QP_RC && type != QP_UC)
		action_warn(action, "only an RC or UC QP shows its remote QP");
	return 0;
}

int creation_parse(struct action *action, struct creation *creation)
{
	struct action_option option;
	size_t at = 0;
	int ret;

	creation->res.kind = action->type->kind;
	for (enum create_key key = 0; key < CREATE_KEYS; key++)
		creation->values[key] = keys[key].fallback;
	if (creation->res.kind == RDMASIM_RES_QP) {
		if (parse_qp_type(action, creation) < 0)
			return -EINVAL;
		at = 1;
	}
	while ((ret = action_next_option(action, &at, &option)) > 0)
		if (take_option(action, &option, creation) < 0)
			return -EINVAL;
	if (ret < 0)
		return ret;
	fill_in_fields(creation);
	fill_in_owner(creation);

	if (creation->given[KEY_PID] && !resource_owner_pid(&creation->res.owner))
		return error_set(action->err, -ESRCH, "there is no process %" PRIu64,
				 creation->values[KEY_PID]);
	if (!creation->values[KEY_COUNT])
		return error_set(action->err, -EINVAL, "count must be at least 1");
	return check_idle_options(action, creation);
}
