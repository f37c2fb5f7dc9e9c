/* What the files of this view offer each other. */
#ifndef VIEWS_UCMA_COMMANDS_H
#define VIEWS_UCMA_COMMANDS_H

#include "core/cm/cm.h"
#include "iface/device_file.h"

struct ucma_file {
	struct device_file file;
	struct cm_channel channel;
	bool is_closing;
};

union ucma_body {
	struct rdma_ucm_accept accept; /* it is the largest, so { 0 } clears all */
	struct rdma_ucm_create_id create_id;
	struct rdma_ucm_destroy_id destroy_id;
	struct rdma_ucm_bind_ip bind_ip;
	struct rdma_ucm_bind bind;
	struct rdma_ucm_resolve_ip resolve_ip;
	struct rdma_ucm_resolve_addr resolve_addr;
	struct rdma_ucm_resolve_route resolve_route;
	struct rdma_ucm_query query;
	struct rdma_ucm_connect connect;
	struct rdma_ucm_listen listen;
	struct rdma_ucm_reject reject;
	struct rdma_ucm_disconnect disconnect;
	struct rdma_ucm_init_qp_attr init_qp_attr;
	struct rdma_ucm_notify notify;
	struct rdma_ucm_join_ip_mcast join_ip_mcast;
	struct rdma_ucm_join_mcast join_mcast;
	struct rdma_ucm_get_event get_event;
	struct rdma_ucm_set_option set_option;
	struct rdma_ucm_migrate_id migrate_id;
};

struct ucma_request {
	struct call *call;
	struct ucma_file *file;
	struct cm_id *id; /* if the command's row asks for one */
	union ucma_body body;
	size_t room; /* for the response */
};

/* Copies as much of the response as the program has room for. */
static inline int ucma_respond(const struct ucma_request *request, uint64_t address,
			       const void *response, size_t size)
{
	return call_write_memory(request->call, address, response, MIN(size, request->room));
}

/* queries.c */
int ucma_query(struct ucma_request *request);
int ucma_query_route(struct ucma_request *request);
int ucma_init_qp_attr(struct ucma_request *request);
int ucma_set_option(struct ucma_request *request);

#endif
