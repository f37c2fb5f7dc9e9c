/*
 * The mlx5 provider against a program that no library keeps in bounds, and against a library too
 * old for UAR objects. The program's memory is an array here, and its accesses are counted.
 */
#include <rdma/mlx5_user_ioctl_cmds.h>

#include "support.h"
#include "views/uverbs/providers/mlx5.h"

#define SLOTS 16
#define SEND_REGISTER 0x800
#define FIRST_GIVEN_OFFSET (16 << 20)

/* An address is an offset in this. */
static struct program {
	uint32_t qp_records[2], cq_records[2];
	struct mlx5_wqe_data_seg receives[SLOTS];
	uint8_t sends[SLOTS][MLX5_SEND_WQE_BB];
	struct mlx5_cqe64 completions[SLOTS];
} program;

static size_t reads;
static uint64_t *uar; /* the newest */
static struct mlx5_state provider_state;
static struct uverbs_file file;
static struct verbs_pd *pd;
static struct verbs_cq *cq;

static int check_range(struct address_space *space, struct memory_range range, bool writable)
{
	if (range.address > sizeof(program) || range.len > sizeof(program) - range.address)
		return -EFAULT;
	return 0;
}

static int read_ranges(struct address_space *space, const struct memory_range *ranges, size_t count,
		       void *data)
{
	reads++;
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(check_range(space, ranges[i], false), 0);
		data = mempcpy(data, (char *)&program + ranges[i].address, ranges[i].len);
	}
	return 0;
}

static const struct address_space_ops memory_ops = { .read = read_ranges, .check = check_range };
static struct address_space memory = { .ops = &memory_ops };

static void *map_pages(struct device_file *opened, uint64_t offset, size_t len)
{
	void *pages = calloc(1, len);

	if (offset == 0 || offset >= FIRST_GIVEN_OFFSET)
		uar = pages;
	return pages;
}

static void unmap_pages(struct device_file *opened, uint64_t offset, void *pages, size_t len,
			bool discard)
{
	free(pages);
}

static const struct device_carrier_ops carrier_ops = { .map = map_pages, .unmap = unmap_pages };

#define DRIVER_DATA(request)                                                 \
	(&(struct driver_data){ .call = NO_WAIT,                             \
				.file = &file,                               \
				.in = &(request),                            \
				.in_len = sizeof(request),                   \
				.out = (uint64_t[DRIVER_DATA_MAX / 8]){ 0 }, \
				.out_len = DRIVER_DATA_MAX })

/* Opens the device as a library does that maps its UAR by itself. */
static void open_device(void)
{
	struct mlx5_ib_alloc_ucontext_req_v2 request = { .total_num_bfregs = 16 };
	struct mlx5_ib_create_cq rings = { .buf_addr = offsetof(struct program, completions),
					   .db_addr = offsetof(struct program, cq_records),
					   .cqe_size = sizeof(struct mlx5_cqe64) };
	struct verbs_cq_plan plan = { .entries = SLOTS - 1 };

	load("{model: connectx-7}");
	program = (struct program){ 0 };
	memory.users = 1;
	memory.pid = getpid();
	file = (struct uverbs_file){ .file.carrier_ops = &carrier_ops,
				     .context.rings = &mlx5_provider.rings,
				     .provider = &mlx5_provider,
				     .state = &provider_state,
				     .next_offset = FIRST_GIVEN_OFFSET };
	assert_int_equal(verbs_open_context(device("mlx5_0"), &file.context), 0);
	assert_int_equal(mlx5_provider.get_context(DRIVER_DATA(request)), 0);
	assert_int_equal(verbs_start_context(NO_WAIT, &file.context, &memory), 0);
	assert_int_equal(verbs_alloc_pd(NO_WAIT, &file.context, &pd), 0);
	assert_int_equal(verbs_create_cq(NO_WAIT, &file.context, &plan, &cq), 0);
	assert_int_equal(mlx5_provider.create_cq(DRIVER_DATA(rings), cq), 0);
}

static void close_device(void)
{
	verbs_close_context(&file.context);
	mlx5_provider.close(&file);
}

static const struct mlx5_ib_create_qp good_rings = {
	.buf_addr = offsetof(struct program, receives),
	.db_addr = offsetof(struct program, qp_records),
	.sq_wqe_count = SLOTS,
	.rq_wqe_count = SLOTS,
	.rq_wqe_shift = 4,
};

static int try_qp(enum ibv_qp_type type, struct mlx5_ib_create_qp rings, struct verbs_qp **qp)
{
	struct verbs_qp_plan plan = { .type = type, .pd = pd, .send_cq = cq, .recv_cq = cq };

	assert_int_equal(verbs_create_qp(NO_WAIT, &plan, qp), 0);

	int ret = mlx5_provider.create_qp(DRIVER_DATA(rings), *qp);

	if (ret < 0)
		verbs_destroy(&(*qp)->object, NULL);
	return ret;
}

/* The QP stays in INIT, so the engine leaves its requests to the test. */
static struct verbs_qp *new_qp(enum ibv_qp_type type, struct mlx5_ib_create_qp rings)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1 };
	uint32_t mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
		(type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	struct verbs_qp *qp;

	assert_int_equal(try_qp(type, rings, &qp), 0);
	assert_int_equal(verbs_modify_qp(NO_WAIT, qp, &attr, mask), 0);
	return qp;
}

static void put_request(uint32_t block, uint8_t opcode, uint8_t segments)
{
	struct mlx5_wqe_ctrl_seg control = { .opmod_idx_opcode = htobe32(opcode),
					     .qpn_ds = htobe32(segments) };

	memcpy(program.sends[block % SLOTS], &control, sizeof(control));
}

static void ring(uint32_t producer)
{
	program.qp_records[MLX5_SND_DBR] = htobe32(producer);
	uar[SEND_REGISTER / sizeof(*uar)] = 1;
	assert_true(mlx5_poll_doorbells(&file.context));
}

static void bad_rings_are_refused(void **state)
{
	static const struct {
		struct mlx5_ib_create_qp rings;
		int error;
	} cases[] = {
		{ { .sq_wqe_count = 3 }, -EINVAL },
		{ { .sq_wqe_count = 2 * MLX5_RING_MAX }, -EINVAL },
		{ { .rq_wqe_count = 3, .rq_wqe_shift = 4 }, -EINVAL },
		{ { .rq_wqe_count = 1, .rq_wqe_shift = 3 }, -EINVAL },
		{ { .rq_wqe_count = 1, .rq_wqe_shift = 10 }, -EINVAL },
		{ { .rq_wqe_count = 1, .rq_wqe_shift = 36 }, -EINVAL },
		{ { .sq_wqe_count = 1, .buf_addr = UINT64_MAX }, -EINVAL },
		{ { .sq_wqe_count = 1024 }, -EFAULT },
		{ { .db_addr = sizeof(program) }, -EFAULT },
		{ { .flags = MLX5_QP_FLAG_UAR_PAGE_INDEX, .bfreg_index = 1 }, -EINVAL },
		{ { .flags = MLX5_QP_FLAG_TYPE_DCI }, -EOPNOTSUPP },
	};
	struct verbs_qp *qp;

	open_device();
	each_row(row, cases)
		assert_int_equal(try_qp(IBV_QPT_RC, row->rings, &qp), row->error);
	close_device();
}

static void requests_are_read_ahead_and_silence_costs_nothing(void **state)
{
	struct send_work work;

	open_device();

	struct verbs_qp *qp = new_qp(IBV_QPT_RC, good_rings);

	reads = 0;
	assert_false(mlx5_poll_doorbells(&file.context));
	assert_false(mlx5_peek_send(qp, &work));
	assert_int_equal(reads, 0);

	for (uint32_t i = 0; i < SLOTS; i++)
		put_request(i, MLX5_OPCODE_NOP, 1);
	ring(SLOTS);
	for (uint32_t i = 0; i < SLOTS; i++) {
		assert_true(mlx5_peek_send(qp, &work));
		assert_int_equal(work.opcode, WORK_NOTHING);
		mlx5_pop_send(qp, &work);
	}
	assert_false(mlx5_peek_send(qp, &work));
	assert_false(mlx5_poll_doorbells(&file.context));
	assert_int_equal(reads, 2);
	close_device();
}

static void a_request_that_lacks_its_parts_is_malformed(void **state)
{
	static const struct {
		uint8_t opcode, segments;
	} cases[] = {
		{ MLX5_OPCODE_NOP, 0 },	      { MLX5_OPCODE_NOP, 5 },
		{ MLX5_OPCODE_SEND, 255 },    { MLX5_OPCODE_RDMA_WRITE, 1 },
		{ MLX5_OPCODE_ATOMIC_FA, 2 }, { MLX5_OPCODE_UMR, 4 },
		{ MLX5_OPCODE_TSO, 1 },	      { 0xff, 1 },
	};
	struct send_work work;
	uint32_t posted = 0;

	open_device();

	struct verbs_qp *qp = new_qp(IBV_QPT_RC, good_rings);

	each_row(row, cases) {
		put_request(posted, row->opcode, row->segments);
		ring(++posted);
		assert_true(mlx5_peek_send(qp, &work));
		assert_int_equal(work.opcode, WORK_MALFORMED);
		mlx5_pop_send(qp, &work);
		assert_false(mlx5_peek_send(qp, &work));
	}
	close_device();
}

/* Returns the handle, which is also the page id, or a negative errno. It takes no outputs. */
static int alloc_uar(void)
{
	struct ib_uverbs_attr attrs[] = {
		{ .attr_id = MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE },
		{ .attr_id = MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE, .len = sizeof(uint64_t) },
		{ .attr_id = MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET },
		{ .attr_id = MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH },
		{ .attr_id = MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID },
	};
	int ret = mlx5_uar_methods[0].run(
		&(struct method_call){ NO_WAIT, &file, attrs, ARRAY_SIZE(attrs) });

	return ret < 0 ? ret : (int)attrs[0].data;
}

static int destroy_uar(int handle)
{
	struct ib_uverbs_attr attr = { .attr_id = MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE,
				       .data = handle };

	return mlx5_uar_methods[1].run(&(struct method_call){ NO_WAIT, &file, &attr, 1 });
}

static void a_destroyed_uar_rings_until_its_qp_goes(void **state)
{
	struct mlx5_ib_create_qp rings = good_rings;
	struct send_work work;

	open_device();

	int handle = alloc_uar();

	rings.flags = MLX5_QP_FLAG_UAR_PAGE_INDEX;
	rings.bfreg_index = handle;

	struct verbs_qp *qp = new_qp(IBV_QPT_RC, rings);

	assert_int_equal(destroy_uar(handle), 0);
	assert_int_equal(destroy_uar(handle), -ENOENT);
	put_request(0, MLX5_OPCODE_NOP, 1);
	ring(1);
	assert_true(mlx5_peek_send(qp, &work));

	for (int i = handle + 1; i < MLX5_UARS_MAX; i++)
		assert_int_equal(alloc_uar(), i);
	assert_int_equal(alloc_uar(), -ENOMEM);
	assert_int_equal(verbs_destroy(&qp->object, NULL), 0);
	assert_int_equal(alloc_uar(), handle);
	close_device();
}

/* The QPs share one record here, so the one doorbell is for them all. */
static void a_poll_reads_once_and_no_qp_is_passed_over(void **state)
{
	static struct verbs_qp *qps[3 * MEMORY_RANGES_MAX];
	struct send_work work;

	open_device();
	each_row(qp, qps)
		*qp = new_qp(IBV_QPT_RC, good_rings);
	put_request(0, MLX5_OPCODE_NOP, 1);
	reads = 0;
	ring(1);
	assert_int_equal(reads, 1);

	/* The last QP, whose record is unread, takes the place of one whose record has been read.
	 */
	assert_int_equal(verbs_destroy(&qps[0]->object, NULL), 0);
	while (mlx5_poll_doorbells(&file.context))
		assert_true(reads <= 4);
	for (size_t i = 1; i < ARRAY_SIZE(qps); i++)
		assert_true(mlx5_peek_send(qps[i], &work));
	close_device();
}

/* Most bytes are small, so that many requests get past their first checks. */
static void scribble(uint64_t *seed)
{
	static const uint8_t opcodes[] = { MLX5_OPCODE_SEND, MLX5_OPCODE_RDMA_READ,
					   MLX5_OPCODE_ATOMIC_CS, MLX5_OPCODE_UMR };
	uint8_t *bytes = (uint8_t *)&program;

	for (size_t i = 0; i < sizeof(program); i++)
		bytes[i] = next_random(seed) % 3 ? 0 : next_random(seed);
	for (uint32_t i = 0; i < SLOTS; i++)
		put_request(i, opcodes[next_random(seed) % 4], next_random(seed) % 70);
}

static void random_rings_give_only_requests_that_fit(void **state)
{
	struct receive_work receive;
	struct send_work send;
	uint64_t seed = 1;
	size_t well_formed = 0;

	open_device();

	struct verbs_qp *qps[] = { new_qp(IBV_QPT_RC, good_rings), new_qp(IBV_QPT_UD, good_rings) };

	for (int round = 0; round < 2000; round++) {
		struct verbs_qp *qp = qps[round % 2];

		scribble(&seed);
		ring(next_random(&seed));
		for (int i = 0; i < 4 && mlx5_peek_send(qp, &send); i++) {
			assert_in_range(send.slots, 1, SLOTS);
			assert_true(send.sge_count <= WORK_SGES_MAX);
			assert_true(send.inline_len <= WORK_INLINE_MAX);
			if (send.opcode != WORK_MALFORMED)
				well_formed++;
			mlx5_pop_send(qp, &send);
		}
		if (mlx5_take_receive(qp, &receive))
			assert_true(receive.sge_count <= 1);
	}
	assert_true(well_formed > 100);
	close_device();
}

SUITE("mlx5_rings", TEST(bad_rings_are_refused),
      TEST(requests_are_read_ahead_and_silence_costs_nothing),
      TEST(a_request_that_lacks_its_parts_is_malformed),
      TEST(a_destroyed_uar_rings_until_its_qp_goes),
      TEST(a_poll_reads_once_and_no_qp_is_passed_over),
      TEST(random_rings_give_only_requests_that_fit))
