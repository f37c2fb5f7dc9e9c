/*
 * Copies a buffer from one adapter to another by RDMA writes, and recovers if a link drops on the
 * way. It uses only libibverbs, so it runs on real adapters too. `make check` runs it on simulated
 * ones, with a link that drops.
 *
 *     recover SENDER RECEIVER
 */
#include <err.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PORT 1
#define CHUNKS 256
#define CHUNK_BYTES 16384
#define TOTAL_BYTES ((size_t)CHUNKS * CHUNK_BYTES)
#define WINDOW 16 /* writes in flight */
#define CONNECTIONS_MAX 10
#define LINK_WAIT_MS 5000

struct side {
	const char *name;
	struct ibv_context *context;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	bool is_down;
};

static struct side sender, receiver;

static void *need(void *object, const char *what)
{
	if (!object)
		err(1, "%s", what);
	return object;
}

static void check(int error, const char *what)
{
	if (error)
		errx(1, "%s: %s", what, strerror(error));
}

static void open_side(struct side *side, const char *name)
{
	struct ibv_device **devices = need(ibv_get_device_list(NULL), "ibv_get_device_list");
	struct ibv_qp_init_attr wanted = {
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_wr = WINDOW, .max_send_sge = 1 },
		.sq_sig_all = 1,
	};
	struct ibv_pd *pd;

	side->name = name;
	for (struct ibv_device **device = devices; *device; device++)
		if (strcmp(ibv_get_device_name(*device), name) == 0)
			side->context = need(ibv_open_device(*device), "ibv_open_device");
	ibv_free_device_list(devices);
	if (!side->context)
		errx(1, "there is no device %s", name);

	pd = need(ibv_alloc_pd(side->context), "ibv_alloc_pd");
	side->mr = need(ibv_reg_mr(pd, need(calloc(1, TOTAL_BYTES), "calloc"), TOTAL_BYTES,
				   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE),
			"ibv_reg_mr");
	side->cq = need(ibv_create_cq(side->context, WINDOW, NULL, NULL, 0), "ibv_create_cq");
	wanted.send_cq = side->cq;
	wanted.recv_cq = side->cq;
	side->qp = need(ibv_create_qp(pd, &wanted), "ibv_create_qp");
}

/* A QP that has failed can only go to RESET, so every connection starts there. */
static void connect_side(struct side *side, const struct side *peer)
{
	struct ibv_qp_attr attr = {
		.port_num = PORT,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp->qp_num,
		.ah_attr = { .port_num = PORT, .grh.hop_limit = 1 },
		.timeout = 12, /* 17 ms */
		.retry_cnt = 3,
	};
	const struct {
		enum ibv_qp_state state;
		int mask;
	} steps[] = {
		{ IBV_QPS_RESET, 0 },
		{ IBV_QPS_INIT, IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS },
		{ IBV_QPS_RTR,
		  IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			  IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER },
		{ IBV_QPS_RTS,
		  IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			  IBV_QP_MAX_QP_RD_ATOMIC },
	};
	struct ibv_port_attr port;

	/* A port may have another address after its link has been down. */
	check(ibv_query_port(peer->context, PORT, &port), "ibv_query_port");
	if (ibv_query_gid(peer->context, PORT, 0, &attr.ah_attr.grh.dgid))
		errx(1, "%s has no GID", peer->name);
	attr.ah_attr.dlid = port.lid;
	attr.ah_attr.is_global = port.link_layer == IBV_LINK_LAYER_ETHERNET;

	for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {
		attr.qp_state = steps[i].state;
		check(ibv_modify_qp(side->qp, &attr, IBV_QP_STATE | steps[i].mask),
		      "ibv_modify_qp");
	}
}

/* Handles one asynchronous event of either adapter. Returns false if none comes in time. */
static bool handle_event(int timeout_ms)
{
	struct pollfd fds[] = { { .fd = sender.context->async_fd, .events = POLLIN },
				{ .fd = receiver.context->async_fd, .events = POLLIN } };
	struct ibv_async_event event;
	struct side *side;

	if (poll(fds, 2, timeout_ms) <= 0)
		return false;
	side = fds[0].revents ? &sender : &receiver;
	if (ibv_get_async_event(side->context, &event))
		err(1, "ibv_get_async_event");
	printf("%s: %s\n", side->name, ibv_event_type_str(event.event_type));
	if (event.event_type == IBV_EVENT_PORT_ERR)
		side->is_down = true;
	else if (event.event_type == IBV_EVENT_PORT_ACTIVE)
		side->is_down = false;
	else if (event.event_type == IBV_EVENT_DEVICE_FATAL)
		errx(1, "%s has gone", side->name);
	ibv_ack_async_event(&event);
	return true;
}

static void post_write(unsigned int chunk)
{
	size_t offset = (size_t)chunk * CHUNK_BYTES;
	struct ibv_sge sge = { (uintptr_t)sender.mr->addr + offset, CHUNK_BYTES, sender.mr->lkey };
	struct ibv_send_wr *bad,
		write = {
			.opcode = IBV_WR_RDMA_WRITE,
			.sg_list = &sge,
			.num_sge = 1,
			.wr.rdma = { (uintptr_t)receiver.mr->addr + offset, receiver.mr->rkey },
		};

	check(ibv_post_send(sender.qp, &write, &bad), "ibv_post_send");
}

static enum ibv_wc_status await_completion(void)
{
	struct ibv_wc wc;
	int count;

	while ((count = ibv_poll_cq(sender.cq, 1, &wc)) == 0)
		handle_event(1);
	if (count < 0)
		errx(1, "ibv_poll_cq has failed");
	return wc.status;
}

/* Writes the chunks from @done on, until one fails. Returns how many have arrived in all. */
static unsigned int transfer(unsigned int done)
{
	enum ibv_wc_status status = IBV_WC_SUCCESS;
	unsigned int posted = done, flushed = 0;

	while (done < CHUNKS && status == IBV_WC_SUCCESS) {
		while (posted < CHUNKS && posted - done < WINDOW)
			post_write(posted++);
		status = await_completion();
		if (status == IBV_WC_SUCCESS)
			done++;
	}
	if (status == IBV_WC_SUCCESS)
		return done;

	/* The QP is in ERR now, and every write behind the failed one completes too. */
	for (unsigned int chunk = done + 1; chunk < posted; chunk++)
		if (await_completion() == IBV_WC_WR_FLUSH_ERR)
			flushed++;
	while (handle_event(0))
		continue;
	printf("chunk %u: %s; %u more flushed\n", done, ibv_wc_status_str(status), flushed);
	return done;
}

static void await_links(void)
{
	if (sender.is_down || receiver.is_down)
		puts("waiting for the link");
	while (sender.is_down || receiver.is_down)
		if (!handle_event(LINK_WAIT_MS))
			errx(1, "the link has stayed down");
}

int main(int argc, char **argv)
{
	unsigned int done = 0, connections = 0;
	uint32_t *words;

	if (argc != 3)
		errx(2, "usage: recover SENDER RECEIVER");
	setlinebuf(stdout);
	open_side(&sender, argv[1]);
	open_side(&receiver, argv[2]);
	words = sender.mr->addr;
	for (uint32_t i = 0; i < TOTAL_BYTES / sizeof(*words); i++)
		words[i] = i;

	while (done < CHUNKS) {
		if (++connections > CONNECTIONS_MAX)
			errx(1, "%d connections have failed", CONNECTIONS_MAX);
		await_links();
		connect_side(&receiver, &sender);
		connect_side(&sender, &receiver);
		printf("sending from chunk %u\n", done);
		done = transfer(done);
	}
	if (memcmp(sender.mr->addr, receiver.mr->addr, TOTAL_BYTES) != 0)
		errx(1, "the data differs");
	printf("done: %zu bytes have arrived intact\n", TOTAL_BYTES);
	return 0;
}
