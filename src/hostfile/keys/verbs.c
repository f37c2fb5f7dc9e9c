/* The keys of a device's limits for verbs. */
#include "hostfile/keys/rows.h"

#define REQUESTS_MAX 1048576
#define COMPLETIONS_MAX 4194303
#define SGES_MAX 128
#define INLINE_MAX 1024
#define VECTORS_MAX 1024

static const struct named atomic_caps[] = {
	{ "none", 0 },
	{ "hca", 1 },
	{ 0 },
};

int key_read_verbs(struct loader *loader, const struct key *key, const struct doc *value,
		   void *object)
{
	struct device_config *device = object;
	struct verbs_config *config = arena_array(loader->keep, struct verbs_config, 1);
	struct verbs_limits limits = { 0 };
	int ret;

	if (!config)
		return loader_no_memory(loader);
	ret = loader_read_keys(loader, value, key->name, KEYS_VERBS, &limits);
	if (ret < 0)
		return ret;
	doc_each_pair(pair, value) {
		const struct key *row = key_find(KEYS_VERBS, pair->key->text);

		if (row && pair->value->kind != DOC_NULL)
			verbs_config_give(config, row->offset, (const char *)&limits + row->offset,
					  row->size);
	}
	device->verbs = config;
	return 0;
}

/* clang-format off */
#define LIMIT(member, least, most, text) \
	{ \
		.name = #member, \
		.type = KEY_NUMBER, \
		.min = (least), \
		.max = (most), \
		FIELD(struct verbs_limits, member), \
		.derived_default = "that of the driver", \
		.help = (text), \
	}

const struct key keys_of_verbs[] = {
	LIMIT(max_mr_size, 0, UINT64_MAX, "The bytes in a memory region."),
	LIMIT(max_pd, 0, INT32_MAX, "How many protection domains there can be."),
	LIMIT(max_mr, 0, INT32_MAX, "How many memory regions there can be."),
	LIMIT(max_mw, 0, INT32_MAX,
	      "How many memory windows there can be. Only mlx5 and rxe bind them."),
	LIMIT(max_ah, 0, INT32_MAX, "How many address handles there can be."),
	LIMIT(max_cq, 0, INT32_MAX, "How many CQs there can be."),
	LIMIT(max_cqe, 1, COMPLETIONS_MAX, "The entries in a CQ."),
	LIMIT(num_comp_vectors, 1, VECTORS_MAX, "How many completion vectors there are."),
	LIMIT(max_qp, 0, INT32_MAX, "How many QPs there can be."),
	LIMIT(max_qp_wr, 1, REQUESTS_MAX, "The work requests in each queue of a QP."),
	LIMIT(max_sge, 1, SGES_MAX, "The SGEs in a work request."),
	LIMIT(max_sge_rd, 0, SGES_MAX, "The SGEs in a read. It is reported, but not enforced."),
	LIMIT(max_inline_data, 0, INLINE_MAX, "The bytes of inline data in a work request."),
	LIMIT(max_qp_rd_atom, 0, UINT8_MAX, "The reads and atomics that a QP can serve at once."),
	LIMIT(max_qp_init_rd_atom, 0, UINT8_MAX,
	      "The reads and atomics that a QP can have outstanding."),
	{
		.name = "atomic_cap",
		.type = KEY_CHOICE,
		.names = atomic_caps,
		FIELD(struct verbs_limits, atomic_cap),
		.derived_default = "that of the driver",
		.help = "Whether the device has atomics. It is reported, but not enforced.",
	},
	LIMIT(max_srq, 0, INT32_MAX, "How many SRQs there can be."),
	LIMIT(max_srq_wr, 0, REQUESTS_MAX, "The work requests in an SRQ."),
	LIMIT(max_srq_sge, 0, SGES_MAX, "The SGEs in a work request of an SRQ."),
	LIMIT(max_mcast_grp, 0, INT32_MAX, "How many multicast groups there can be."),
	LIMIT(max_mcast_qp_attach, 0, INT32_MAX, "The QPs in a multicast group."),
	LIMIT(max_total_mcast_qp_attach, 0, INT32_MAX, "The QPs in all multicast groups together."),
	LIMIT(max_msg_sz, 1, UINT32_MAX, "The bytes in a message."),
	{ 0 },
};
/* clang-format on */
