/*
 * The kernel's half of one of libibverbs's providers: the part of each command that is the
 * driver's own, and the rings that the driver shares with the program.
 */
#ifndef VIEWS_UVERBS_PROVIDER_H
#define VIEWS_UVERBS_PROVIDER_H

#include <rdma/rdma_user_ioctl_cmds.h>

#include "core/verbs/rings.h"
#include "iface/device_file.h"

#define DRIVER_DATA_MAX 512 /* bytes, each way */

/* An open uverbsN. */
struct uverbs_file {
	struct device_file file;
	struct verbs_ucontext context;
	const struct provider *provider;
	uint32_t driver_id; /* the device's, which every ioctl must repeat */
	void *state; /* the provider's own: state_size bytes, which start as zeros */
	uint64_t next_offset; /* for uverbs_share() */
	int start_error; /* what verbs_start_context() has failed with, or 0 */
};

static inline struct uverbs_file *uverbs_file_of(const struct verbs_ucontext *context)
{
	return container_of(context, struct uverbs_file, context);
}

/* The driver's part of a command. Both buffers are aligned, and zero beyond what the client gave.
 */
struct driver_data {
	struct call *call;
	struct uverbs_file *file;
	const void *in;
	void *out;
	size_t in_len, out_len; /* as the client gave them; at most DRIVER_DATA_MAX */
};

/* A method of the ioctl, while it runs. */
struct method_call {
	struct call *call;
	struct uverbs_file *file;
	struct ib_uverbs_attr *attrs; /* our copy, which is written back after a success */
	size_t attr_count;
};

/* A table of methods ends with a NULL @run. */
struct method {
	uint16_t object, id;
	int (*run)(struct method_call *method);
};

/* The attribute with @id, or NULL. A handle is read from its `data`, and returned there. */
struct ib_uverbs_attr *method_attr(struct method_call *method, uint16_t id);
/* Copies an input, and pads it with zeros. Gives -ENOENT if there is no such attribute. */
int method_input(struct method_call *method, uint16_t id, void *data, size_t size);
/* Copies as much of an output as the client has room for. Gives -ENOENT likewise. */
int method_output(struct method_call *method, uint16_t id, const void *data, size_t size);

/* Pages that the program maps from its uverbsN. It starts as { 0 }. */
struct shared_pages {
	void *data;
	uint64_t offset;
	size_t len;
};

/* Gives an offset for @len bytes that only the program uses. It is never one below 16 MiB. */
uint64_t uverbs_new_offset(struct uverbs_file *file, size_t len);
/* The same, and maps the pages for us too. Returns 0 or -ENOMEM. */
int uverbs_share(struct uverbs_file *file, size_t len, struct shared_pages *pages);
/* Does nothing if @pages holds none. */
void uverbs_unshare(struct uverbs_file *file, struct shared_pages *pages);

/*
 * Every function is optional, and returns 0 or a negative errno. One that takes a new object runs
 * once the core has made it. If it fails the object is destroyed, through rings.release().
 */
struct provider {
	uint32_t driver_id; /* enum rdma_driver_id */
	size_t state_size;
	struct verbs_rings rings;
	const struct method *methods; /* those of the driver's own */
	bool has_post_send; /* the command POST_SEND is its doorbell */

	/* Runs before the core's part, and may run again if either fails. */
	int (*get_context)(struct driver_data *data);
	/* Runs at the file's close, after its objects have gone. */
	void (*close)(struct uverbs_file *file);
	int (*query_device)(struct driver_data *data);

	int (*alloc_pd)(struct driver_data *data, struct verbs_pd *pd);
	int (*reg_mr)(struct driver_data *data, struct verbs_mr *mr);
	int (*create_ah)(struct driver_data *data, struct verbs_ah *ah);
	/* These may raise the object's sizes to what its rings hold; the response follows. */
	int (*create_cq)(struct driver_data *data, struct verbs_cq *cq);
	int (*create_srq)(struct driver_data *data, struct verbs_srq *srq);
	int (*create_qp)(struct driver_data *data, struct verbs_qp *qp);
	/* Runs once the core has changed the QP, and only fills in the response. */
	void (*modified_qp)(struct driver_data *data, struct verbs_qp *qp);
	/* Changes @attr, a copy of the QP's attributes, to what the driver would report. */
	void (*query_qp)(const struct verbs_qp *qp, struct ibv_qp_attr *attr);

	/* Without these, the commands give -EOPNOTSUPP. The sizes have been checked. */
	int (*resize_cq)(struct driver_data *data, struct verbs_cq *cq, uint32_t entries);
	int (*resize_srq)(struct driver_data *data, struct verbs_srq *srq, uint32_t max_wr);
};

extern const struct provider mlx5_provider, rxe_provider;

/* The provider for the device. One whose driver is unknown gets a provider that adds nothing. */
const struct provider *provider_for(const struct rdmasim_device *dev);

#endif
