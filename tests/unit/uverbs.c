/* The view of uverbsN: its two framings, what it undoes, and what it makes of rxe's rings. */
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>

#include "core/chardev.h"
#include "core/verbs/engine.h"
#include "fake_client.h"
#include "views/uverbs/providers/rxe_ring.h"
#include "views/uverbs/uverbs.h"

#define CMD(name) IB_USER_VERBS_CMD_##name
#define EXTENDED IB_USER_VERBS_CMD_FLAG_EXTENDED
#define IN FAKE_MEMORY_BASE /* where the program puts a command */
#define OUT (FAKE_MEMORY_BASE + 0x10000) /* and where it expects the response */
#define NOWHERE 0x1000
#define FIRST_FD 10
#define MAPPINGS_MAX 8

/* The program, and the transport between it and the view. */
static struct program {
	struct device_file *file;
	struct fake_memory *memory;
	struct fake_pipe *pipes[4];
	size_t pipe_count, mapping_count;
	struct shared_pages mappings[MAPPINGS_MAX];
	struct call call;
} program;

static void *at(uint64_t address)
{
	return program.memory->bytes + (address - FAKE_MEMORY_BASE);
}

static int read_memory(struct call *call, const struct client_span *span, size_t count)
{
	return address_space_read(&program.memory->space, span->address, span->data, span->len);
}

static int write_memory(struct call *call, const struct client_span *span, size_t count)
{
	return address_space_write(&program.memory->space, span->address, span->data, span->len);
}

static int hold_memory(struct device_file *file, struct call *call, struct address_space **space)
{
	*space = address_space_hold(&program.memory->space);
	return 0;
}

static int give_pipe(struct device_file *file, struct call *call, size_t record_size,
		     struct event_pipe **pipe)
{
	struct fake_pipe *made = fake_pipe_new(record_size);

	program.pipes[program.pipe_count] = made;
	*pipe = event_pipe_hold(&made->pipe);
	return FIRST_FD + (int)program.pipe_count++;
}

static struct event_pipe *find_pipe(struct device_file *file, struct call *call, int fd)
{
	size_t index = (size_t)fd - FIRST_FD;

	return index < program.pipe_count ? &program.pipes[index]->pipe : NULL;
}

/* Each mapping is an allocation of its own, so that a sanitizer sees any access outside it. */
static void *map(struct device_file *file, uint64_t offset, size_t len)
{
	if (program.mapping_count == MAPPINGS_MAX)
		return NULL;
	program.mappings[program.mapping_count] =
		(struct shared_pages){ calloc(1, len), offset, len };
	return program.mappings[program.mapping_count++].data;
}

static struct shared_pages *mapping_at(uint64_t offset)
{
	for (size_t i = 0; i < program.mapping_count; i++)
		if (program.mappings[i].offset == offset)
			return &program.mappings[i];
	abort();
}

static void unmap(struct device_file *file, uint64_t offset, void *pages, size_t len, bool discard)
{
	*mapping_at(offset) = program.mappings[program.mapping_count - 1];
	program.mapping_count--;
	free(pages);
}

static int try_open(const char *name)
{
	struct uverbs_view view;

	uverbs_view_init(&view, host);
	return view.opener.open(&view.opener, NO_WAIT, name, &program.file);
}

static void open_model(const char *model)
{
	static const struct client_ops client = { .read_memory = read_memory,
						  .write_memory = write_memory };
	static const struct device_carrier_ops carrier = {
		.hold_memory = hold_memory,
		.give_pipe = give_pipe,
		.find_pipe = find_pipe,
		.map = map,
		.unmap = unmap,
	};

	load(format("{model: %s, name: dev0}", model));
	program = (struct program){ .memory = fake_memory_new(), .call.client = &client };
	assert_int_equal(try_open("uverbs0"), 0);
	program.file->carrier_ops = &carrier;
}

static void close_file(void)
{
	program.file->ops->close(program.file);
	assert_int_equal(program.mapping_count, 0);
	for (size_t i = 0; i < program.pipe_count; i++) {
		assert_int_equal(program.pipes[i]->pipe.users, 1);
		event_pipe_release(&program.pipes[i]->pipe);
	}
	assert_int_equal(program.memory->space.users, 1);
	address_space_release(&program.memory->space);
}

static struct verbs_ucontext *context(void)
{
	return &container_of(program.file, struct uverbs_file, file)->context;
}

/* Returns 0 for a write() that has taken all of its bytes. */
static int write_from(uint64_t address, size_t len)
{
	int64_t ret = program.file->ops->write(program.file, &program.call, address, len);

	if (ret >= 0)
		assert_int_equal(ret, len);
	return (int)MIN(ret, 0);
}

static int write_classic(uint32_t command, const void *request, size_t size, size_t out_size)
{
	const struct ib_uverbs_cmd_hdr header = { command, (sizeof(header) + size) / 4,
						  out_size / 4 };

	memcpy(at(IN), &header, sizeof(header));
	memcpy(at(IN + sizeof(header)), request, size);
	return write_from(IN, sizeof(header) + size);
}

/* Sends struct ib_uverbs_@type, which has the members that follow. */
#define SEND(name, type, out_size, ...)                                     \
	write_classic(CMD(name), &(struct ib_uverbs_##type){ __VA_ARGS__ }, \
		      sizeof(struct ib_uverbs_##type), out_size)

static uint32_t word(size_t index)
{
	return ((const uint32_t *)at(OUT))[index];
}

static void start(const char *model)
{
	open_model(model);
	assert_int_equal(SEND(GET_CONTEXT, get_context, 8, OUT), 0);
}

static uint32_t new_pd(void)
{
	assert_int_equal(SEND(ALLOC_PD, alloc_pd, 4, OUT), 0);
	return word(0);
}

/* The response of each ends with the mappings of its rings. */
static uint32_t new_cq(uint32_t entries, int channel)
{
	assert_int_equal(
		SEND(CREATE_CQ, create_cq, 24, OUT, .cqe = entries, .comp_channel = channel), 0);
	return word(0);
}

static struct verbs_qp *new_qp(uint32_t cq, enum ibv_qp_type type)
{
	uint32_t pd = new_pd();

	assert_int_equal(SEND(CREATE_QP, create_qp, 64, OUT, .pd_handle = pd, .send_cq_handle = cq,
			      .recv_cq_handle = cq, .max_send_wr = 3, .max_recv_wr = 3,
			      .max_send_sge = 2, .max_recv_sge = 2, .qp_type = type),
			 0);
	return verbs_find(context(), VERBS_QP, word(0));
}

static struct rxe_queue_buf *ring_in_response(size_t offset)
{
	return mapping_at(((const struct mminfo *)at(OUT + offset))->offset)->data;
}

static void only_the_exact_name_of_a_node_opens(void **state)
{
	static const char *const names[] = {
		"uverbs",   "uverbs1",	"uverbs00", "uverbs+0",
		"uverbs0x", "uverbs-1", "umad0",    "uverbs4294967296"
	};

	open_model("rxe");
	assert_int_equal(program.file->number, chardev_number(CHARDEV_UVERBS, 0));
	each_row(name, names)
		assert_int_equal(try_open(*name), -ENOENT);
	close_file();
}

static void a_context_is_started_once_and_first(void **state)
{
	open_model("rxe");
	assert_int_equal(SEND(ALLOC_PD, alloc_pd, 4, OUT), -EINVAL);
	assert_int_equal(SEND(GET_CONTEXT, get_context, 8, NOWHERE), -EFAULT);
	assert_int_equal(program.pipe_count, 0);
	assert_int_equal(SEND(GET_CONTEXT, get_context, 8, OUT), 0);
	assert_int_equal(word(0), FIRST_FD);
	assert_int_equal(SEND(GET_CONTEXT, get_context, 8, OUT), -EINVAL);
	assert_int_equal(program.pipe_count, 1);
	close_file();
}

static void the_sizes_of_a_write_are_checked(void **state)
{
	static const struct {
		struct ib_uverbs_cmd_hdr header;
		struct ib_uverbs_ex_cmd_hdr extension; /* or the start of a classic request */
		size_t len;
		int result;
	} cases[] = {
		{ { CMD(QUERY_DEVICE), 4, 44 }, { OUT }, 16, 0 },
		{ { CMD(QUERY_DEVICE), 1024, 2000 }, { OUT }, 4096, 0 },
		{ { CMD(QUERY_DEVICE), 1, 44 }, { OUT }, 4, -EINVAL },
		{ { CMD(QUERY_DEVICE), 5, 44 }, { OUT }, 16, -EINVAL },
		{ { CMD(QUERY_DEVICE), 3, 44 }, { OUT }, 12, -ENOSPC },
		{ { CMD(QUERY_DEVICE), 4, 43 }, { OUT }, 16, -ENOSPC },
		{ { CMD(QUERY_DEVICE), 4, 44 }, { NOWHERE }, 16, -EFAULT },
		{ { CMD(QUERY_DEVICE), 6, 44 }, { OUT, 1 }, 24, -EOPNOTSUPP },
		{ { CMD(QUERY_DEVICE) | 0x100, 4, 44 }, { OUT }, 16, -EINVAL },
		{ { CMD(OPEN_XRCD), 6, 1 }, { OUT }, 24, -EOPNOTSUPP },
		{ { CMD(QUERY_DEVICE) | EXTENDED, 1, 23 }, { OUT }, 32, 0 },
		{ { CMD(QUERY_DEVICE) | EXTENDED, 1, 23 }, { OUT }, 16, -EINVAL },
		{ { CMD(QUERY_DEVICE) | EXTENDED, 1, 23 }, { OUT, 1 }, 32, -EINVAL },
		{ { CMD(QUERY_DEVICE) | EXTENDED, 0, 23 }, { OUT }, 24, -ENOSPC },
		{ { CMD(QUERY_DEVICE) | EXTENDED, 1, 22 }, { OUT }, 32, -ENOSPC },
		{ { CMD(QUERY_DEVICE) | EXTENDED, 1, 23 }, { 0 }, 32, -EINVAL },
		{ { CMD(QUERY_DEVICE) | EXTENDED, 1, 0 }, { OUT }, 32, -EINVAL },
		{ { CMD(QUERY_DEVICE) | EXTENDED, 1, 23 }, { OUT, 0, 0, 1 }, 32, -EINVAL },
		{ { CMD(ALLOC_PD) | EXTENDED, 1, 1 }, { OUT }, 32, -EOPNOTSUPP },
	};

	start("rxe");
	each_row(row, cases) {
		memcpy(at(IN), &row->header, sizeof(row->header));
		memcpy(at(IN + sizeof(row->header)), &row->extension, sizeof(row->extension));
		assert_int_equal(write_from(IN, row->len), row->result);
	}
	assert_int_equal(write_from(NOWHERE, 16), -EFAULT);
	close_file();
}

static int run_ioctl(struct ib_uverbs_ioctl_hdr header, const struct ib_uverbs_attr *attrs,
		     size_t count)
{
	header.length += sizeof(header) + count * sizeof(*attrs);
	header.num_attrs = count;
	header.driver_id += RDMA_DRIVER_RXE;
	memcpy(at(IN), &header, sizeof(header));
	memcpy(at(IN + sizeof(header)), attrs, count * sizeof(*attrs));
	return (int)program.file->ops->ioctl(program.file, &program.call, RDMA_VERBS_IOCTL, IN);
}

static void the_envelope_of_an_ioctl_is_checked(void **state)
{
	static const struct {
		struct ib_uverbs_attr third;
		uint16_t extra_length, method;
		uint32_t other_driver, reserved;
		int result;
	} cases[] = {
		{ .third = { 99 }, .result = 0 },
		{ .third = { 99, .flags = UVERBS_ATTR_F_MANDATORY }, .result = -EPROTONOSUPPORT },
		{ .third = { UVERBS_ATTR_WRITE_CMD, 8 }, .result = -EINVAL },
		{ .third = { UVERBS_ATTR_UHW_OUT, .attr_data.reserved = 1 }, .result = -EINVAL },
		{ .third = { UVERBS_ATTR_UHW_IN, 9, .data = NOWHERE }, .result = -EFAULT },
		{ .third = { UVERBS_ATTR_UHW_OUT, 8, .data = NOWHERE }, .result = -EFAULT },
		{ .third = { 99 }, .extra_length = 16, .result = -EINVAL },
		{ .third = { 99 }, .method = 99, .result = -EPROTONOSUPPORT },
		{ .third = { 99 }, .method = UVERBS_METHOD_QUERY_CONTEXT, .result = -EOPNOTSUPP },
		{ .third = { 99 }, .other_driver = 1, .result = -EINVAL },
		{ .third = { 99 }, .reserved = 1, .result = -EPROTONOSUPPORT },
	};
	struct ib_uverbs_attr attrs[] = {
		{ UVERBS_ATTR_WRITE_CMD, 8, .data = CMD(ALLOC_PD) },
		{ UVERBS_ATTR_CORE_IN, 8 },
		{ 0 },
		{ UVERBS_ATTR_CORE_OUT, 4, .data = OUT },
	};
	const struct ib_uverbs_ioctl_hdr plain = { 0 };

	start("rxe");
	each_row(row, cases) {
		const struct ib_uverbs_ioctl_hdr header = { .length = row->extra_length,
							    .method_id = row->method,
							    .driver_id = row->other_driver,
							    .reserved2 = row->reserved };

		attrs[2] = row->third;
		assert_int_equal(run_ioctl(header, attrs, ARRAY_SIZE(attrs)), row->result);
		assert_int_equal(context()->objects[VERBS_PD].len, 1);
	}
	assert_int_equal(run_ioctl(plain, attrs, 2), -ENOSPC);
	assert_int_equal(run_ioctl(plain, attrs + 1, 1), -EINVAL);
	assert_int_equal(program.file->ops->ioctl(program.file, &program.call, 1, IN), -ENOTTY);
	assert_int_equal(program.file->ops->ioctl(program.file, &program.call, RDMA_VERBS_IOCTL,
						  NOWHERE),
			 -EFAULT);
	close_file();
}

static void the_table_of_gids_comes_in_the_size_that_the_program_asks_for(void **state)
{
	const struct ib_uverbs_ioctl_hdr header = { .method_id = UVERBS_METHOD_QUERY_GID_TABLE };
	struct ib_uverbs_attr attrs[] = {
		{ UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE, 8, .data = 40 },
		{ UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, 8, .data = OUT },
		{ UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES, 80, .data = OUT + 8 },
	};
	const struct ib_uverbs_gid_entry *entry;

	start("rxe");
	entry = memset(at(OUT + 8), 0xff, 80);
	assert_int_equal(run_ioctl(header, attrs, ARRAY_SIZE(attrs)), 0);
	assert_int_equal(word(0), 1);
	assert_int_equal(entry->port_num, 1);
	assert_int_equal(entry->gid_type, IB_UVERBS_GID_TYPE_ROCE_V2);
	assert_int_equal(word(2 + sizeof(*entry) / 4), 0);
	attrs[0].data = 0;
	assert_int_equal(run_ioctl(header, attrs, ARRAY_SIZE(attrs)), -EINVAL);
	attrs[0].data = 32;
	assert_int_equal(run_ioctl(header, attrs, ARRAY_SIZE(attrs)), -EINVAL);
	close_file();
}

static void a_command_that_fails_or_waits_leaves_nothing(void **state)
{
	uint32_t cq;

	start("rxe");
	assert_int_equal(SEND(CREATE_CQ, create_cq, 24, NOWHERE, .cqe = 1, .comp_channel = -1),
			 -EFAULT);
	assert_int_equal(SEND(CREATE_CQ, create_cq, 8, OUT, .cqe = 1, .comp_channel = -1), -EINVAL);
	assert_int_equal(SEND(CREATE_CQ, create_cq, 24, OUT, .cqe = 1, .comp_channel = FIRST_FD),
			 -EBADF);
	assert_int_equal(SEND(CREATE_COMP_CHANNEL, create_comp_channel, 4, NOWHERE), -EFAULT);
	ctl("delay dev0 create_cq 1s");
	program.call.mode = CALL_MAY_WAIT;
	assert_int_equal(SEND(CREATE_CQ, create_cq, 24, OUT, .cqe = 1, .comp_channel = -1), -EWAIT);
	assert_int_equal(context()->objects[VERBS_CQ].len, 0);
	assert_int_equal(program.mapping_count, 0);
	assert_int_equal(program.pipe_count, 1);

	program.call.mode = CALL_NO_WAIT;
	cq = new_cq(3, -1);
	assert_int_equal(SEND(RESIZE_CQ, resize_cq, 24, NOWHERE, cq, 100), -EFAULT);
	assert_int_equal(((struct verbs_cq *)verbs_find(context(), VERBS_CQ, cq))->entries, 3);
	close_file();
}

static void a_handle_must_be_of_the_right_kind(void **state)
{
	uint32_t pd;

	start("rxe");
	pd = new_pd();
	assert_int_equal(SEND(DEREG_MR, dereg_mr, 0, pd), -EINVAL);
	assert_int_equal(SEND(DEALLOC_PD, dealloc_pd, 0, pd + 1), -ENOENT);
	assert_int_equal(SEND(QUERY_QP, query_qp, 128, OUT, UINT32_MAX), -ENOENT);
	assert_int_equal(SEND(DEALLOC_PD, dealloc_pd, 0, pd), 0);
	assert_int_equal(SEND(DEALLOC_PD, dealloc_pd, 0, pd), -ENOENT);
	close_file();
}

static void once_the_device_has_gone_objects_can_only_be_destroyed(void **state)
{
	struct ib_uverbs_async_event_desc event;
	uint32_t pd, cq;

	start("rxe");
	pd = new_pd();
	assert_int_equal(SEND(CREATE_COMP_CHANNEL, create_comp_channel, 4, OUT), 0);
	cq = new_cq(1, (int)word(0));
	verbs_notify_cq(verbs_find(context(), VERBS_CQ, cq));
	verbs_notify_cq(verbs_find(context(), VERBS_CQ, cq));
	assert_true(fake_pipe_read(program.pipes[1], &event));

	ctl("unplug dev0");
	assert_int_equal(SEND(ALLOC_PD, alloc_pd, 4, OUT), -EIO);
	assert_int_equal(SEND(QUERY_PORT, query_port, 40, OUT, 1), -EIO);
	assert_int_equal(SEND(REQ_NOTIFY_CQ, req_notify_cq, 0, cq), -EIO);
	assert_int_equal(SEND(DEREG_MR, dereg_mr, 0, pd), -EINVAL);
	assert_int_equal(SEND(DESTROY_CQ, destroy_cq, 8, OUT, cq), 0);
	assert_int_equal(word(0), 1);
	assert_int_equal(SEND(DESTROY_CQ, destroy_cq, 8, OUT, cq), -ENOENT);
	close_file();
}

static void a_post_that_is_refused_still_has_a_response(void **state)
{
	start("hfi1");
	memset(at(OUT), 0xff, 4);
	assert_int_equal(SEND(POST_RECV, post_recv, 4, OUT), -EOPNOTSUPP);
	assert_int_equal(word(0), 0);
	memset(at(OUT), 0xff, 4);
	assert_int_equal(SEND(POST_SEND, post_send, 4, OUT), -EOPNOTSUPP);
	assert_int_equal(word(0), 0);
	close_file();
}

static void a_request_that_exceeds_its_slot_is_malformed(void **state)
{
	static const struct {
		uint32_t opcode, flags, sges, length, ah;
		enum work_opcode seen;
	} cases[] = {
		{ IBV_WR_SEND, 0, 2, 8, 0, WORK_SEND },
		{ IBV_WR_SEND, 0, 3, 8, 0, WORK_MALFORMED },
		{ IBV_WR_SEND, 0, UINT32_MAX, 8, 0, WORK_MALFORMED },
		{ IBV_WR_SEND, IBV_SEND_INLINE, 0, 32, 0, WORK_SEND },
		{ IBV_WR_SEND, IBV_SEND_INLINE, 0, 33, 0, WORK_MALFORMED },
		{ IBV_WR_SEND, 0, 1, 8, 77, WORK_MALFORMED },
		{ UINT32_MAX, 0, 1, 8, 0, WORK_MALFORMED },
	};
	struct rxe_queue_buf *sends, *receives;
	struct receive_work receive;
	struct send_work work;
	struct verbs_qp *qp;

	start("rxe");
	qp = new_qp(new_cq(1, -1), IBV_QPT_UD);
	receives = ring_in_response(32);
	sends = ring_in_response(48);
	sends->producer_index = 1;
	each_row(row, cases) {
		const struct rxe_send_wqe wqe = {
			.wr = { .opcode = row->opcode, .send_flags = row->flags },
			.wr.wr.ud.ah_num = row->ah,
			.dma.num_sge = row->sges,
			.dma.length = row->length,
		};

		memcpy(sends->data, &wqe, sizeof(wqe));
		assert_true(rxe_provider.rings.peek_send(qp, &work));
		assert_int_equal(work.opcode, row->seen);
	}
	memset(receives->data, 0xff, sizeof(struct rxe_recv_wqe));
	receives->producer_index = 1;
	assert_true(rxe_provider.rings.take_receive(qp, &receive));
	assert_true(receive.malformed);
	assert_int_equal(receive.sge_count, 0);
	close_file();
}

static void the_header_of_a_ring_is_not_trusted(void **state)
{
	struct rxe_queue_buf *completions, *sends;
	struct verbs_qp *qp;
	uint32_t cq;

	start("rxe");
	cq = new_cq(1, -1);
	completions = ring_in_response(8);
	qp = new_qp(cq, IBV_QPT_RC);
	sends = ring_in_response(48);
	fake_bring_up(qp, fake_attr(qp, qp), IBV_QPS_INIT);
	memset(sends, 0xff, sizeof(*sends));
	memset(completions, 0xfe, sizeof(*completions));

	/* The producer's index counts as 3, and the CQ overruns after its single entry. */
	assert_int_equal(SEND(MODIFY_QP, modify_qp, 0, .qp_handle = qp->object.handle,
			      .attr_mask = IBV_QP_STATE, .qp_state = IBV_QPS_ERR),
			 0);
	assert_int_equal(SEND(POST_SEND, post_send, 4, OUT, qp->object.handle, .wqe_size = 128), 0);
	engine_catch_up(context());
	assert_int_equal(sends->consumer_index, 3);
	assert_int_equal(completions->producer_index, 1);
	assert_true(qp->send_cq->overrun);

	assert_int_equal(SEND(RESIZE_CQ, resize_cq, 24, OUT, cq, 4), 0);
	completions = ring_in_response(8);
	assert_int_equal(completions->index_mask, 7);
	assert_int_equal(completions->producer_index, 1);
	assert_int_equal(((struct ib_uverbs_wc *)completions->data)->status, IBV_WC_WR_FLUSH_ERR);
	close_file();
}

static void a_reset_empties_both_queues(void **state)
{
	struct rxe_queue_buf *sends, *receives;
	struct verbs_qp *qp;

	start("rxe");
	qp = new_qp(new_cq(1, -1), IBV_QPT_UD);
	receives = ring_in_response(32);
	sends = ring_in_response(48);
	fake_bring_up(qp, fake_attr(qp, qp), IBV_QPS_INIT);
	sends->producer_index = 2;
	receives->producer_index = 3;
	assert_int_equal(SEND(POST_SEND, post_send, 4, OUT, qp->object.handle, .wqe_size = 128),
			 -EINVAL);
	assert_int_equal(SEND(MODIFY_QP, modify_qp, 0, .qp_handle = qp->object.handle,
			      .attr_mask = IBV_QP_STATE, .qp_state = IBV_QPS_RESET),
			 0);
	assert_int_equal(sends->consumer_index, 2);
	assert_int_equal(receives->consumer_index, 3);
	close_file();
}

SUITE("uverbs", TEST(only_the_exact_name_of_a_node_opens),
      TEST(a_context_is_started_once_and_first), TEST(the_sizes_of_a_write_are_checked),
      TEST(the_envelope_of_an_ioctl_is_checked),
      TEST(the_table_of_gids_comes_in_the_size_that_the_program_asks_for),
      TEST(a_command_that_fails_or_waits_leaves_nothing), TEST(a_handle_must_be_of_the_right_kind),
      TEST(once_the_device_has_gone_objects_can_only_be_destroyed),
      TEST(a_post_that_is_refused_still_has_a_response),
      TEST(a_request_that_exceeds_its_slot_is_malformed), TEST(the_header_of_a_ring_is_not_trusted),
      TEST(a_reset_empties_both_queues))
