/*
 * The classic and extended commands, which come by write() or inside the method INVOKE_WRITE, and
 * the methods that every driver has. Observable behaviour follows Linux 6.12,
 * drivers/infiniband/core/uverbs_*.c.
 */
#ifndef VIEWS_UVERBS_COMMAND_H
#define VIEWS_UVERBS_COMMAND_H

#include <rdma/ib_user_verbs.h>

#include "views/uverbs/provider.h"

#define offset_after(type, member) (offsetof(type, member) + sizeof(((type *)NULL)->member))

/* A range of the client's memory. */
struct client_buffer {
	uint64_t address;
	size_t len;
	const void *copy; /* all of an input, if we have read it already */
};

/* Where the four parts of a command lie in the client. */
struct command_parts {
	struct client_buffer request, response, driver_in, driver_out;
};

/* The memory behind a struct driver_data. */
struct driver_buffers {
	_Alignas(uint64_t) uint8_t in[DRIVER_DATA_MAX], out[DRIVER_DATA_MAX];
};

/* A command, while it runs. */
struct command {
	struct call *call;
	struct uverbs_file *file;
	struct verbs_ucontext *context;
	const struct provider *provider;
	struct command_parts parts;
	struct method_call *method; /* NULL if the command came by write() */

	/* Each is the command's own struct. What the client left out of a request is zero. */
	const void *request;
	void *response;
	size_t response_size;
	struct driver_data driver;

	struct verbs_object *made; /* is destroyed again if the command fails */
};

/* file.c */

/* Gives -EIO if the device has gone, and -EINVAL before GET_CONTEXT. */
int uverbs_check_context(const struct uverbs_file *file);

/* As verbs_find(). If it returns NULL, *@error is the kernel's errno; otherwise it is unchanged. */
void *uverbs_find(const struct uverbs_file *file, enum verbs_kind kind, uint32_t handle,
		  int *error);
int uverbs_destroy(struct uverbs_file *file, enum verbs_kind kind, uint32_t handle,
		   struct verbs_events_read *read);

/* Copies @size bytes, padded with zeros. Gives -EOPNOTSUPP if any later byte is not zero. */
int client_buffer_read(struct call *call, const struct client_buffer *buffer, void *data,
		       size_t size);
/* Fills all of @buffer: with as much of @data as fits, and then with zeros. */
int client_buffer_write(struct call *call, const struct client_buffer *buffer, const void *data,
			size_t size);

/* Fills in the buffers of @data, which has its call and its file. */
int driver_data_read(struct driver_data *data, const struct command_parts *parts,
		     struct driver_buffers *buffers);

/* ioctl.c */

int64_t uverbs_ioctl(struct device_file *file, struct call *call, uint32_t command,
		     uint64_t address);

/* The buffer of an attribute. It is empty if there is no such attribute. */
struct client_buffer method_input_buffer(struct method_call *method, uint16_t id);
struct client_buffer method_output_buffer(struct method_call *method, uint16_t id);

/* Notes that an output has been filled in, if there is such an attribute. */
void method_mark_output(struct method_call *method, uint16_t id);

/* Copies the attributes back to the client now, unless they are as it has them. */
int method_write_back(struct method_call *method);

/* write.c */

int64_t uverbs_write(struct device_file *file, struct call *call, uint64_t address, size_t len);
int method_invoke_write(struct method_call *method);

/*
 * Writes the response as it stands. This happens by itself after a success. A command that cannot
 * be undone also calls it first, so that a bad address stops it before it has changed anything.
 */
int command_respond(struct command *command);

/*
 * Sets command->made to a new CQ, SRQ or QP. Its rings are in the memory of the calling process,
 * which may be a child of the one that started the context.
 */
int command_adopt_queue(struct command *command, struct verbs_object *queue);

/* The member `response_length` of an extended response. */
static inline uint32_t command_response_length(const struct command *command)
{
	return MIN(command->parts.response.len, command->response_size);
}

/* device.c */

int command_get_context(struct command *command);
int command_query_device(struct command *command);
int command_ex_query_device(struct command *command);
int command_query_port(struct command *command);
int method_get_context(struct method_call *method);
int method_alloc_async_events(struct method_call *method);
int method_query_port(struct method_call *method);
int method_query_gid_entry(struct method_call *method);
int method_query_gid_table(struct method_call *method);

/* domain.c */

int command_alloc_pd(struct command *command);
int command_dealloc_pd(struct command *command);
int command_reg_mr(struct command *command);
int command_rereg_mr(struct command *command);
int command_dereg_mr(struct command *command);
int command_alloc_mw(struct command *command);
int command_dealloc_mw(struct command *command);
int command_create_ah(struct command *command);
int command_destroy_ah(struct command *command);
int method_query_mr(struct method_call *method);

/* queues.c */

int command_create_channel(struct command *command);
int command_create_cq(struct command *command);
int command_ex_create_cq(struct command *command);
int command_resize_cq(struct command *command);
int command_notify_cq(struct command *command);
int command_destroy_cq(struct command *command);
int command_create_srq(struct command *command);
int command_create_xsrq(struct command *command);
int command_modify_srq(struct command *command);
int command_query_srq(struct command *command);
int command_destroy_srq(struct command *command);

/* qp.c */

int command_create_qp(struct command *command);
int command_ex_create_qp(struct command *command);
int command_modify_qp(struct command *command);
int command_ex_modify_qp(struct command *command);
int command_query_qp(struct command *command);
int command_destroy_qp(struct command *command);
int command_attach_multicast(struct command *command);
int command_detach_multicast(struct command *command);
int command_post_send(struct command *command);
int command_refuse_post(struct command *command);

#endif
