/* The objects of verbs: their limits, their users, their keys, and the events of their devices. */
#include <arpa/inet.h>

#include "core/modules.h"
#include "core/verbs/query.h"
#include "fake_client.h"
#include "model/netdev_addresses.h"

#define POD 4026532000
#define IB "{model: connectx-7, name: ib}"
#define ROCE(name, address)                                                                 \
	"{model: connectx-7, name: " name ", ports: [{protocol: roce, netdev: {name: " name \
	"_eth, addresses: [" address "]}}]}"
#define RXE "{model: rxe, name: rxe, ports: [{netdev: soft}]}"
#define CLIENT(variable, name) \
	AUTO(fake_client_close) struct fake_client *variable = fake_client_open(name, NULL)

/* The limits belong to the description, which the test's host has to itself. */
static struct verbs_limits *limits_of(const char *name)
{
	return (struct verbs_limits *)verbs_limits_of(device(name));
}

static size_t count_shown(const char *name, enum rdmasim_resource_kind kind)
{
	size_t count = 0;

	id_table_each(const struct resource, res, &device(name)->resources[kind].all)
		count += res->of_program ? 1 : 0;
	return count;
}

static struct verbs_srq *make_srq(struct fake_client *client)
{
	const struct ibv_srq_attr attr = { .max_wr = 15, .max_sge = 1 };
	struct verbs_srq *srq;

	assert_int_equal(verbs_create_srq(client->pd, 0, &attr, &srq), 0);
	return srq;
}

static struct verbs_mw *make_mw(struct fake_client *client, enum ibv_mw_type type)
{
	struct verbs_mw *mw;

	assert_int_equal(verbs_alloc_mw(client->pd, type, &mw), 0);
	return mw;
}

static union ibv_gid gid_of(const char *text)
{
	union ibv_gid gid;

	assert_int_equal(inet_pton(AF_INET6, text, gid.raw), 1);
	return gid;
}

/* Objects in general. */

static void an_object_in_use_stays_and_shows_its_users(void **state)
{
	load(IB);
	CLIENT(client, "ib");
	struct verbs_qp_plan plan = fake_qp_plan(client, IBV_QPT_RC);
	const struct ibv_ah_attr path = fake_path(device("ib"));
	struct verbs_qp *qp;
	struct verbs_ah *ah;
	uint32_t handle;

	plan.srq = make_srq(client);
	assert_int_equal(verbs_create_qp(NO_WAIT, &plan, &qp), 0);
	assert_int_equal(verbs_create_ah(client->pd, &path, &ah), 0);
	assert_int_equal(client->pd->object.resource->users, 3);
	assert_int_equal(client->cq->object.resource->users, 2);
	assert_int_equal(verbs_destroy(&client->cq->object, NULL), -EBUSY);
	assert_int_equal(verbs_destroy(&plan.srq->object, NULL), -EBUSY);

	handle = qp->object.handle;
	assert_ptr_equal(verbs_find(&client->context, VERBS_QP, handle), qp);
	assert_null(verbs_find(&client->context, VERBS_PD, handle));
	assert_int_equal(verbs_destroy(&qp->object, NULL), 0);
	assert_null(verbs_find(&client->context, VERBS_QP, handle));
	assert_int_equal(verbs_destroy(&plan.srq->object, NULL), 0);
	assert_int_equal(verbs_destroy(&client->pd->object, NULL), -EBUSY);
	assert_int_equal(verbs_destroy(&ah->object, NULL), 0);
	assert_int_equal(verbs_destroy(&client->pd->object, NULL), 0);
	assert_int_equal(count_shown("ib", RDMASIM_RES_PD), 0);
}

static void a_limit_is_shared_by_all_contexts_of_a_device(void **state)
{
	static const struct {
		const char *name;
		int when_full;
	} rows[] = { { "ib", -ENOMEM }, { "rxe", -EINVAL } };

	load(IB ", " RXE);
	each_row(row, rows) {
		CLIENT(first, row->name);
		struct fake_client *second = fake_client_open(row->name, NULL);
		struct verbs_pd *pd;

		limits_of(row->name)->max_pd = 2;
		assert_int_equal(verbs_alloc_pd(NO_WAIT, &first->context, &pd), row->when_full);
		fake_client_close(second);
		assert_int_equal(verbs_alloc_pd(NO_WAIT, &first->context, &pd), 0);
	}
}

static void sizes_are_held_to_the_limits(void **state)
{
	load(RXE);
	CLIENT(client, "rxe");
	const struct verbs_limits *limits = limits_of("rxe");
	const struct verbs_cq_plan cqs[] = {
		{ .entries = 0 },
		{ .entries = limits->max_cqe + 1 },
		{ .entries = 1, .vector = limits->num_comp_vectors },
	};
	const struct ibv_srq_attr srqs[] = {
		{ .max_wr = 0 },
		{ .max_wr = limits->max_srq_wr + 1 },
		{ .max_wr = 1, .max_sge = limits->max_srq_sge + 1 },
	};
	const struct ibv_qp_cap caps[] = {
		{ .max_send_wr = limits->max_qp_wr + 1 },
		{ .max_recv_wr = limits->max_qp_wr + 1 },
		{ .max_send_sge = limits->max_sge + 1 },
		{ .max_recv_sge = limits->max_sge + 1 },
		{ .max_inline_data = limits->max_inline_data + 1 },
	};
	struct verbs_qp_plan plan = fake_qp_plan(client, IBV_QPT_RC);
	struct verbs_srq *srq;
	struct verbs_cq *cq;
	struct verbs_qp *qp;

	each_row(row, cqs)
		assert_int_equal(verbs_create_cq(NO_WAIT, &client->context, row, &cq), -EINVAL);
	each_row(row, srqs)
		assert_int_equal(verbs_create_srq(client->pd, 0, row, &srq), -EINVAL);
	each_row(row, caps) {
		plan.cap = *row;
		assert_int_equal(verbs_create_qp(NO_WAIT, &plan, &qp), -EINVAL);
	}
	assert_int_equal(client->pd->object.users, 0);
	assert_int_equal(verbs_check_cq_size(client->cq, limits->max_cqe), 0);
}

static void only_some_devices_resize_an_srq(void **state)
{
	load(IB ", " RXE);
	CLIENT(hard, "ib");
	CLIENT(soft, "rxe");
	const struct ibv_srq_attr attr = { .max_wr = 100, .srq_limit = 16 };

	assert_int_equal(verbs_check_srq_change(make_srq(hard), &attr, IBV_SRQ_MAX_WR), -EINVAL);
	assert_int_equal(verbs_check_srq_change(make_srq(soft), &attr, IBV_SRQ_MAX_WR), 0);
	assert_int_equal(verbs_check_srq_change(make_srq(soft), &attr, IBV_SRQ_LIMIT), -EINVAL);
}

static void each_driver_has_its_types_of_qp(void **state)
{
	static const struct {
		const char *name;
		enum ibv_qp_type type;
		int result;
	} rows[] = {
		{ "ib", IBV_QPT_UC, 0 },
		{ "ib", IBV_QPT_DRIVER, -EOPNOTSUPP },
		{ "ib", IBV_QPT_RAW_PACKET, -EOPNOTSUPP },
		{ "ib", IBV_QPT_XRC_SEND, -EOPNOTSUPP },
		{ "ib", IBV_QPT_RC - 1, -EINVAL },
		{ "efa", IBV_QPT_DRIVER, 0 },
		{ "efa", IBV_QPT_RC, -EOPNOTSUPP },
		{ "siw", IBV_QPT_RC, 0 },
		{ "siw", IBV_QPT_UD, -EOPNOTSUPP },
	};

	load(IB ", {model: efa, name: efa}, {model: siw, name: siw, ports: [{netdev: a}]}");
	each_row(row, rows) {
		CLIENT(client, row->name);
		const struct verbs_qp_plan plan = fake_qp_plan(client, row->type);
		struct verbs_qp *qp;

		assert_int_equal(verbs_create_qp(NO_WAIT, &plan, &qp), row->result);
	}
}

static void qp_numbers_wrap_around_those_in_use(void **state)
{
	load(IB);
	CLIENT(client, "ib");
	struct resource_table *table = &device("ib")->resources[RDMASIM_RES_QP];
	const uint32_t first = fake_qp(client, IBV_QPT_RC)->number;

	table->next_id = VERBS_MULTICAST_QPN - 1 - first;
	assert_int_equal(fake_qp(client, IBV_QPT_RC)->number, VERBS_MULTICAST_QPN - 1);
	assert_int_equal(fake_qp(client, IBV_QPT_RC)->number, first + 1);

	/* An action that is taken back removes its own QPs, and not those with higher numbers. */
	assert_string_equal(ctl("qp create ib/1 RC"), format("%u\n", first + 2));
	resource_remove_newest(device("ib"), RDMASIM_RES_QP, 1);
	assert_null(resource_find(device("ib"), RDMASIM_RES_QP, first + 2));
	assert_int_equal(count_shown("ib", RDMASIM_RES_QP), 3);
}

static void actions_leave_a_programs_resources_alone(void **state)
{
	load(IB);
	struct fake_client *client = fake_client_open("ib", NULL);
	const uint32_t number = fake_qp(client, IBV_QPT_RC)->number;
	const uint32_t pd = client->pd->object.resource->id;
	const struct resource *made;

	assert_int_equal(try_ctl(format("qp destroy ib %u", number)), -EBUSY);
	assert_contains(last.message, "belongs to a program");
	assert_int_equal(try_ctl(format("ctx destroy ib %u", client->context.resource->id)),
			 -EBUSY);
	assert_int_equal(try_ctl(format("mr create ib pd=%u", pd)), -ENOENT);
	assert_int_equal(try_ctl(format("qp add ib %u out_of_buffer 1", number)), -EINVAL);

	ctl(format("mr create ib pid=%d", client->memory->space.pid));
	made = id_table_at_most(&device("ib")->resources[RDMASIM_RES_MR].all, UINT32_MAX);
	assert_ptr_not_equal(made->uses[USES_CTX], client->context.resource);
	fake_client_close(client);
	assert_ptr_equal(resource_find_context(device("ib"), made->owner.pid),
			 made->uses[USES_CTX]);
}

/* Memory. */

static void a_region_is_checked_as_the_kernel_would_pin_it(void **state)
{
	static const struct {
		uint64_t offset, length, skew;
		uint32_t access;
		int result;
	} rows[] = {
		{ 0, FAKE_MEMORY_SIZE, 0, FAKE_ACCESS, 0 },
		{ 0, FAKE_MEMORY_SIZE + 1, 0, 0, -EFAULT },
		{ 0, 0, 0, 0, -EINVAL },
		{ 1, 0, 0, 0, 0 },
		{ 0, UINT64_MAX, 0, 0, -EINVAL },
		{ 0, 1, 1, 0, -EINVAL },
		{ 0, 1, RDMASIM_PAGE_SIZE, 0, 0 },
		{ 0, 1, 0, IBV_ACCESS_REMOTE_WRITE, -EINVAL },
		{ 0, 1, 0, IBV_ACCESS_REMOTE_ATOMIC, -EINVAL },
		{ 0, 1, 0, BIT(15), -EINVAL },
		{ 0, 1, 0, IBV_ACCESS_ON_DEMAND, -EOPNOTSUPP },
		{ 0, 1, 0, IBV_ACCESS_RELAXED_ORDERING, 0 },
	};
	struct verbs_region region;
	struct verbs_mr *mr;

	load(IB);
	CLIENT(client, "ib");
	each_row(row, rows) {
		region = fake_region(client, row->offset, row->length, row->access);
		region.iova += row->skew;
		assert_int_equal(verbs_reg_mr(NO_WAIT, &region, &mr), row->result);
	}
	client->memory->read_only = true;
	fake_mr(client, 0, 1, IBV_ACCESS_REMOTE_READ);
	region = fake_region(client, 0, 1, IBV_ACCESS_LOCAL_WRITE);
	assert_int_equal(verbs_reg_mr(NO_WAIT, &region, &mr), -EFAULT);
}

static void a_key_opens_only_its_own_region(void **state)
{
	load(IB ", " RXE);
	CLIENT(client, "ib");
	CLIENT(other, "rxe");

	for (int i = 0; i < 100; i++) {
		struct verbs_mr *mr = fake_mr(client, 0, 1, 0);
		const uint32_t key = mr->region.key;

		fake_mr(client, 0, 1, 0);
		fake_mr(other, 0, 1, 0);
		assert_ptr_equal(verbs_find_region(device("ib"), key), &mr->region);
		assert_null(verbs_find_region(device("ib"), key + 1));
		assert_null(verbs_find_region(device("ib"), key + 0x100));
		assert_null(verbs_find_region(device("rxe"), key));
		assert_int_equal(verbs_destroy(&mr->object, NULL), 0);
		fake_mr(client, 0, 1, 0);
		assert_null(verbs_find_region(device("ib"), key));
	}
}

static void a_region_changes_as_far_as_its_driver_lets_it(void **state)
{
	const uint32_t all = IBV_REREG_MR_CHANGE_TRANSLATION | IBV_REREG_MR_CHANGE_PD |
		IBV_REREG_MR_CHANGE_ACCESS;

	load(IB ", " RXE);
	CLIENT(hard, "ib");
	CLIENT(soft, "rxe");
	struct verbs_region wanted = fake_region(hard, 8, 80, FAKE_ACCESS);
	struct verbs_mr *mr = fake_mr(hard, 0, 1, 0);

	assert_int_equal(verbs_alloc_pd(NO_WAIT, &hard->context, &wanted.pd), 0);
	assert_int_equal(verbs_rereg_mr(NO_WAIT, mr, 0, &wanted), -EINVAL);
	assert_int_equal(verbs_rereg_mr(NO_WAIT, mr, all, &wanted), 0);
	assert_int_equal(mr->region.start, wanted.start);
	assert_int_equal(mr->region.access, FAKE_ACCESS);
	assert_int_equal(mr->object.resource->mr.length, 80);
	assert_ptr_equal(mr->object.resource->uses[USES_PD], wanted.pd->object.resource);
	assert_int_equal(verbs_destroy(&hard->pd->object, NULL), 0);

	mr = fake_mr(soft, 0, 1, 0);
	wanted = fake_region(soft, 8, 80, FAKE_ACCESS);
	assert_int_equal(verbs_rereg_mr(NO_WAIT, mr, all, &wanted), -EOPNOTSUPP);
	assert_int_equal(verbs_rereg_mr(NO_WAIT, mr, IBV_REREG_MR_CHANGE_ACCESS, &wanted), -EACCES);
	assert_int_equal(mr->region.access, 0);
}

static struct verbs_bind usual_bind(const struct verbs_mw *mw, const struct verbs_mr *mr)
{
	return (struct verbs_bind){
		.mw_key = mw->region.key,
		.mr_key = mr->region.key,
		.new_key = mw->region.key + 1,
		.access = IBV_ACCESS_REMOTE_READ,
		.address = mr->region.iova + 10,
		.length = 90,
	};
}

static void a_window_opens_no_more_than_its_region(void **state)
{
	load(RXE);
	CLIENT(client, "rxe");
	CLIENT(stranger, "rxe");
	struct verbs_qp *qp = fake_qp(client, IBV_QPT_RC);
	struct verbs_mw *mw = make_mw(client, IBV_MW_TYPE_1);
	const struct verbs_bind good = usual_bind(mw, fake_mr(client, 0, 100, IBV_ACCESS_MW_BIND));
	struct verbs_bind bad[] = { good, good, good, good, good, good, good, good };

	bad[0].length++;
	bad[1].address -= 11;
	bad[2].length = UINT64_MAX;
	bad[3].access = IBV_ACCESS_REMOTE_WRITE;
	bad[4].access |= IBV_ACCESS_ZERO_BASED;
	bad[5].mw_key ^= 1;
	bad[6].mr_key = fake_mr(client, 0, 100, FAKE_ACCESS)->region.key;
	bad[7].mr_key = fake_mr(stranger, 0, 100, IBV_ACCESS_MW_BIND)->region.key;
	each_row(bind, bad)
		assert_false(verbs_bind_window(qp, bind));
	assert_false(verbs_bind_window(fake_qp(stranger, IBV_QPT_RC), &good));
	assert_null(verbs_find_region(device("rxe"), good.mw_key));

	assert_true(verbs_bind_window(qp, &good));
	assert_int_equal(verbs_find_region(device("rxe"), good.new_key)->start, good.address);
	assert_false(verbs_invalidate_key(qp, good.new_key));
	assert_int_equal(verbs_destroy(&mw->mr->object, NULL), -EINVAL);
	assert_true(verbs_bind_window(qp, &(struct verbs_bind){ .mw_key = good.new_key }));
	assert_null(verbs_find_region(device("rxe"), mw->region.key));
}

static void a_window_of_type_2_is_its_qps_until_it_is_invalidated(void **state)
{
	load(RXE);
	CLIENT(client, "rxe");
	struct verbs_qp *qp = fake_qp(client, IBV_QPT_RC);
	struct verbs_mr *mr = fake_mr(client, 0, 100, IBV_ACCESS_MW_BIND);
	struct verbs_mw *mw = make_mw(client, IBV_MW_TYPE_2);
	struct verbs_bind bind = usual_bind(mw, mr);

	bind.access |= IBV_ACCESS_ZERO_BASED;
	assert_true(verbs_bind_window(qp, &bind));
	assert_ptr_equal(mw->region.only_qp, qp);
	assert_int_equal(mw->region.iova, 0);
	bind = usual_bind(mw, mr);
	assert_false(verbs_bind_window(qp, &bind));
	assert_int_equal(verbs_destroy(&qp->object, NULL), -EBUSY);
	assert_false(verbs_invalidate_key(qp, mr->region.key));
	assert_true(verbs_invalidate_key(qp, mw->region.key));
	assert_null(verbs_find_region(device("rxe"), mw->region.key));
	assert_int_equal(mr->object.users, 0);
	assert_true(verbs_bind_window(qp, &bind));
}

/* The states of QPs. */

static void each_step_needs_its_attributes_and_takes_no_others(void **state)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };

	load(IB);
	CLIENT(client, "ib");
	each_row(type, types) {
		struct verbs_qp *qp = fake_qp(client, *type);
		struct ibv_qp_attr attr = fake_attr(qp, qp);

		for (attr.qp_state = IBV_QPS_INIT; attr.qp_state <= IBV_QPS_RTS; attr.qp_state++) {
			const uint32_t mask = fake_required(qp, attr.qp_state);

			for (uint32_t bit = IBV_QP_CUR_STATE; bit <= IBV_QP_DEST_QPN; bit *= 2)
				if (mask & bit)
					assert_int_equal(verbs_modify_qp(NO_WAIT, qp, &attr,
									 mask & ~bit),
							 -EINVAL);
			assert_int_equal(verbs_modify_qp(NO_WAIT, qp, &attr, mask | IBV_QP_CAP),
					 -EINVAL);
			assert_int_equal(qp->attr.qp_state, attr.qp_state - 1);
			assert_int_equal(verbs_modify_qp(NO_WAIT, qp, &attr, mask), 0);
			assert_int_equal(qp->object.resource->state, attr.qp_state);
		}
	}
}

static void only_some_states_follow_each(void **state)
{
	/* A row is the state before, and a column the state after: RESET, INIT, ... ERR. */
	static const char *const allowed[] = {
		"yy.....", "yyy...y", "y..y..y", "y..yy.y", "y..yy.y", "y..y..y", "y.....y",
	};

	load(IB);
	CLIENT(client, "ib");
	for (enum ibv_qp_state from = IBV_QPS_RESET; from <= IBV_QPS_ERR; from++) {
		for (enum ibv_qp_state to = IBV_QPS_RESET; to <= IBV_QPS_ERR; to++) {
			struct verbs_qp *qp = fake_qp(client, IBV_QPT_UD);
			struct ibv_qp_attr attr = fake_attr(qp, qp);
			const bool is_step = to == from + 1 && to <= IBV_QPS_RTS;

			verbs_set_qp_state(qp, from);
			attr.qp_state = to;
			assert_int_equal(verbs_modify_qp(NO_WAIT, qp, &attr,
							 is_step ? fake_required(qp, to) :
								   IBV_QP_STATE),
					 allowed[from][to] == 'y' ? 0 : -EINVAL);
		}
	}
}

static void values_beyond_the_device_are_refused(void **state)
{
	load(IB);
	CLIENT(client, "ib");
	struct verbs_qp *qp = fake_qp(client, IBV_QPT_RC);
	const uint32_t mask = fake_required(qp, IBV_QPS_RTR) | IBV_QP_PKEY_INDEX;
	const struct ibv_qp_attr good = fake_attr(qp, qp);
	struct ibv_qp_attr bad[] = { good, good, good, good, good };

	bad[0].ah_attr.port_num = 2;
	bad[1].pkey_index = port_of("ib", 1)->fixed.pkey_table_size;
	bad[2].path_mtu = IBV_MTU_4096 + 1;
	bad[3].max_dest_rd_atomic = limits_of("ib")->max_qp_rd_atom + 1;
	bad[4].ah_attr.is_global = true;
	bad[4].ah_attr.grh.sgid_index = port_of("ib", 1)->fixed.gid_table_size;
	fake_bring_up(qp, good, IBV_QPS_INIT);
	each_row(attr, bad) {
		attr->qp_state = IBV_QPS_RTR;
		assert_int_equal(verbs_modify_qp(NO_WAIT, qp, attr, mask), -EINVAL);
		assert_int_equal(qp->attr.dest_qp_num, 0);
	}
}

static void a_controlled_qkey_needs_a_privilege(void **state)
{
	load(IB);
	CLIENT(client, "ib");
	struct verbs_qp *qp = fake_qp(client, IBV_QPT_UD);
	struct ibv_qp_attr attr = fake_attr(qp, qp);
	struct call user = { .mode = CALL_NO_WAIT };

	fake_bring_up(qp, attr, IBV_QPS_RTS);
	attr.qkey = 0x80010000;
	assert_int_equal(verbs_modify_qp(&user, qp, &attr, IBV_QP_QKEY), -EPERM);
	assert_int_equal(verbs_modify_qp(NO_WAIT, qp, &attr, IBV_QP_QKEY), 0);
	host_set_privileged_qkey(host, true);
	assert_int_equal(verbs_modify_qp(&user, qp, &attr, IBV_QP_QKEY), 0);
}

static void a_qp_is_bound_in_auto_mode_as_it_gets_its_port(void **state)
{
	load(IB);
	CLIENT(client, "ib");
	struct verbs_qp *qp = fake_qp(client, IBV_QPT_RC);

	assert_int_equal(qp_counter_set_auto_mode(port_of("ib", 1), AUTO_BY_PID, false), 0);
	assert_null(qp->object.resource->qp.counter);
	fake_bring_up(qp, fake_attr(qp, qp), IBV_QPS_INIT);
	assert_int_equal(qp->object.resource->qp.counter->owner.pid, client->memory->space.pid);
	assert_int_equal(verbs_destroy(&qp->object, NULL), 0);
	assert_int_equal(port_of("ib", 1)->qp_counters.len, 0);
}

/* Paths and groups. */

static int try_path(struct fake_client *client, uint8_t source, const char *destination)
{
	const struct ibv_ah_attr path = { .port_num = 1,
					  .is_global = true,
					  .grh = { .sgid_index = source,
						   .dgid = gid_of(destination) } };
	struct verbs_ah *ah;

	return verbs_create_ah(client->pd, &path, &ah);
}

static void on_roce_a_path_needs_a_neighbour(void **state)
{
	enum { V1_DEFAULT, V2_DEFAULT, V2_ADDRESS = 3, EMPTY = 9 };
	struct verbs_ah *ah;

	load(ROCE("a", "192.0.2.1/24") ", " ROCE("b", "192.0.2.2/24"));
	CLIENT(client, "a");
	assert_int_equal(verbs_create_ah(client->pd, &(struct ibv_ah_attr){ .port_num = 1 }, &ah),
			 -EINVAL);
	assert_int_equal(try_path(client, EMPTY, "::ffff:192.0.2.2"), -ENODATA);
	assert_int_equal(try_path(client, V2_ADDRESS, "::ffff:192.0.2.2"), 0);
	assert_int_equal(try_path(client, V2_ADDRESS, "::ffff:224.0.0.5"), 0);
	assert_int_equal(try_path(client, V2_ADDRESS, "::ffff:192.0.2.3"), -ETIMEDOUT);
	assert_int_equal(try_path(client, V2_DEFAULT, "2001:db8::1"), -ENETUNREACH);
	assert_int_equal(try_path(client, V2_DEFAULT, "::ffff:192.0.2.2"), -EINVAL);
	assert_int_equal(try_path(client, V2_DEFAULT, "fe80::99"), -ETIMEDOUT);
	assert_int_equal(try_path(client, V1_DEFAULT, "fe80::99"), 0);
	ctl("link b/1 down");
	assert_int_equal(try_path(client, V2_ADDRESS, "::ffff:192.0.2.2"), -ETIMEDOUT);
}

static void groups_take_only_ud_qps_and_have_limits(void **state)
{
	const union ibv_gid group = gid_of("ff12::1"), second = gid_of("ff12::2");
	const union ibv_gid unicast = gid_of("fe80::1");

	load(IB);
	CLIENT(client, "ib");
	struct verbs_qp *qp = fake_qp(client, IBV_QPT_UD);

	limits_of("ib")->max_mcast_grp = 1;
	limits_of("ib")->max_mcast_qp_attach = 1;
	assert_int_equal(verbs_attach_multicast(fake_qp(client, IBV_QPT_RC), &group, 0xc001),
			 -EINVAL);
	assert_int_equal(verbs_attach_multicast(qp, &unicast, 0xc001), -EINVAL);
	assert_int_equal(verbs_attach_multicast(qp, &group, 1), -EINVAL);
	assert_int_equal(verbs_attach_multicast(qp, &group, 0xc001), 0);
	assert_int_equal(verbs_attach_multicast(qp, &group, 0xc001), 0);
	assert_int_equal(verbs_attach_multicast(qp, &second, 0xc002), -ENOMEM);
	assert_int_equal(verbs_attach_multicast(fake_qp(client, IBV_QPT_UD), &group, 0xc001),
			 -ENOMEM);
	assert_int_equal(verbs_destroy(&qp->object, NULL), -EBUSY);
	assert_int_equal(verbs_detach_multicast(qp, &group, 0xc001), 0);
	assert_int_equal(verbs_detach_multicast(qp, &group, 0xc001), -EINVAL);
	assert_int_equal(verbs_attach_multicast(qp, &second, 0xc002), 0);
}

/* Events. */

static void every_context_of_a_device_hears_of_its_port(void **state)
{
	static const struct {
		const char *line, *events;
	} rows[] = {
		{ "link ib/1 down", "PORT_ERR:1" },
		{ "link ib/1 down", "" },
		{ "link ib/1 up", "PORT_ACTIVE:1" },
		{ "set ib/1 lid 77", "LID_CHANGE:1" },
		{ "set ib/1 sm_lid 78", "SM_CHANGE:1" },
		{ "set ib/1 pkeys/1 0x8001", "PKEY_CHANGE:1" },
		{ "set ib/1 pkeys/1 0x8001", "" },
		{ "set ib/1 gids/1 fe80::1", "GID_CHANGE:1" },
		{ "set ib/1 gids/1 fe80::1", "" },
	};

	load(IB ", " RXE);
	CLIENT(first, "ib");
	CLIENT(second, "ib");
	CLIENT(other, "rxe");
	each_row(row, rows) {
		ctl(row->line);
		assert_string_equal(fake_client_events(first), row->events);
		assert_string_equal(fake_client_events(second), row->events);
	}
	assert_string_equal(fake_client_events(other), "");
}

static void a_port_follows_its_netdev_and_its_bond(void **state)
{
	struct ip_address address;

	load(ROCE("a", "192.0.2.1/24") ", {model: rxe, name: rxe, ports: [{netdev: a_eth}]}, "
				       "{model: connectx-6-dx, name: both, bond: {name: bond0, "
				       "netdevs: [left, right]}}");
	CLIENT(soft, "rxe");
	CLIENT(bonded, "both");

	ctl("link a/1 down");
	ctl("link a/1 up");
	assert_string_equal(fake_client_events(soft), "PORT_ERR:1 PORT_ACTIVE:1");
	assert_int_equal(ip_address_parse("192.0.2.9/24", &address, NULL), 0);
	assert_int_equal(netdev_add_ip(netdev_find(&host->world, "a_eth"), &address), 0);
	assert_string_equal(fake_client_events(soft), "GID_CHANGE:1");

	ctl("link left down");
	assert_string_equal(fake_client_events(bonded), "");
	ctl("link right down");
	ctl("link left up");
	assert_string_equal(fake_client_events(bonded), "PORT_ERR:1 PORT_ACTIVE:1");
}

static void a_destroyed_object_takes_its_unread_events_along(void **state)
{
	load(IB);
	CLIENT(client, "ib");
	struct ib_uverbs_async_event_desc record;
	struct verbs_events_read read;

	for (int i = 0; i < 3; i++) {
		verbs_notify_cq(client->cq);
		verbs_raise(&client->cq->object, IBV_EVENT_CQ_ERR);
	}
	ctl("link ib/1 down");
	assert_true(fake_pipe_read(client->async, &record));
	assert_true(fake_pipe_read(client->channel, &record));
	assert_true(fake_pipe_read(client->channel, &record));
	assert_int_equal(verbs_destroy(&client->cq->object, &read), 0);
	assert_int_equal(read.async, 1);
	assert_int_equal(read.completion, 2);
	assert_string_equal(fake_client_events(client), "PORT_ERR:1");
	assert_false(fake_pipe_read(client->channel, &record));
}

static void move_away(const char *line)
{
	assert_int_equal(host_set_exclusive(host, NO_WAIT, true), 0);
	assert_int_equal(device_move_to_namespace(NO_WAIT, device("ib"), POD), 0);
}

static void run_line(const char *line)
{
	ctl(line);
}

static void a_context_outlasts_its_device(void **state)
{
	static const struct {
		void (*take_away)(const char *line);
		const char *line;
	} rows[] = {
		{ run_line, "unplug ib" },
		{ run_line, "unbind ib" },
		{ run_line, "module unload mlx5_ib" },
		{ run_line, "reset" },
		{ move_away },
	};
	const union ibv_gid group = gid_of("ff12::1");

	each_row(row, rows) {
		load(IB);
		CLIENT(client, "ib");
		struct verbs_qp *qp = fake_qp(client, IBV_QPT_UD);

		fake_bring_up(qp, fake_attr(qp, qp), IBV_QPS_RTS);
		assert_int_equal(verbs_attach_multicast(qp, &group, 0xc001), 0);
		fake_mr(client, 0, 1, 0);
		row->take_away(row->line);
		assert_null(client->context.dev);
		assert_string_equal(fake_client_events(client), "DEVICE_FATAL:0");
		assert_true(client->channel->hung_up);
		vec_each(dev, &host->devices)
			for (int kind = 0; kind < RESOURCE_KINDS; kind++)
				assert_int_equal(count_shown((*dev)->name, kind), 0);
	}
}

static void an_open_context_holds_its_module(void **state)
{
	load(IB);
	struct fake_client *client = fake_client_open("ib", NULL);

	ctl("module unload mlx5_ib");
	ctl("module unload rdma_ucm");
	assert_int_equal(modules_count_users(host, MOD_IB_UVERBS), 1);
	assert_int_not_equal(try_ctl("module unload ib_uverbs"), 0);
	fake_client_close(client);
	ctl("module unload ib_uverbs");
}

/* clang-format off */
SUITE("verbs_objects",
	TEST(an_object_in_use_stays_and_shows_its_users),
	TEST(a_limit_is_shared_by_all_contexts_of_a_device),
	TEST(sizes_are_held_to_the_limits),
	TEST(only_some_devices_resize_an_srq),
	TEST(each_driver_has_its_types_of_qp),
	TEST(qp_numbers_wrap_around_those_in_use),
	TEST(actions_leave_a_programs_resources_alone),
	TEST(a_region_is_checked_as_the_kernel_would_pin_it),
	TEST(a_key_opens_only_its_own_region),
	TEST(a_region_changes_as_far_as_its_driver_lets_it),
	TEST(a_window_opens_no_more_than_its_region),
	TEST(a_window_of_type_2_is_its_qps_until_it_is_invalidated),
	TEST(each_step_needs_its_attributes_and_takes_no_others),
	TEST(only_some_states_follow_each),
	TEST(values_beyond_the_device_are_refused),
	TEST(a_controlled_qkey_needs_a_privilege),
	TEST(a_qp_is_bound_in_auto_mode_as_it_gets_its_port),
	TEST(on_roce_a_path_needs_a_neighbour),
	TEST(groups_take_only_ud_qps_and_have_limits),
	TEST(every_context_of_a_device_hears_of_its_port),
	TEST(a_port_follows_its_netdev_and_its_bond),
	TEST(a_destroyed_object_takes_its_unread_events_along),
	TEST(a_context_outlasts_its_device),
	TEST(an_open_context_holds_its_module))
