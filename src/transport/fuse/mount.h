/* A mount, as the files of the FUSE transport share it. */
#ifndef TRANSPORT_FUSE_MOUNT_H
#define TRANSPORT_FUSE_MOUNT_H

#define FUSE_USE_VERSION 35

#include <fuse_lowlevel.h>
#include <pthread.h>

#include "base/map.h"
#include "transport/fuse/fuse.h"

#define CACHE_SECONDS 1e9 /* for ever, in effect: what changes is invalidated */
#define WRITE_SIZE_MAX 12288

struct invalidation {
	fuse_ino_t parent, inode;
	char *name;
};

struct batch {
	VEC(struct invalidation) items;
};

struct mount {
	struct loop *loop;
	struct watch requests, finished;
	struct fuse_session *session;
	struct mount_options options;
	struct call call;
	uint64_t root;
	time_t started;

	struct map entries; /* what the kernel knows, by id */
	uint64_t generation; /* counts revalidations */
	struct batch waiting, sending; /* only the second thread touches @sending while it runs */
	pthread_t thread;
	bool thread_runs;

	struct map stand_ins; /* by id */
	struct map handles, listings; /* open files and directories, by address */
	VEC(struct parked *) parked;
	VEC(struct handle *) polled;

	int guard; /* of mount_at(): closing it unmounts; else -1 */
	pid_t guard_pid;
	_Alignas(8) char buffer[WRITE_SIZE_MAX + 4096];
};

static inline struct mount *mount_of(fuse_req_t req)
{
	return fuse_req_userdata(req);
}

static inline uint64_t id_of(const struct mount *mount, fuse_ino_t inode)
{
	return inode == FUSE_ROOT_ID ? mount->root : inode;
}

static inline fuse_ino_t inode_of(const struct mount *mount, uint64_t id)
{
	return id == mount->root ? FUSE_ROOT_ID : id;
}

/* session.c */
int mount_new(struct loop *loop, const struct mount_options *options, const char *mount_flags,
	      struct mount **mount, struct rdmasim_error *err);
int mount_watch(struct mount *mount, struct rdmasim_error *err);

/* operations.c */
extern const struct fuse_lowlevel_ops mount_operations;

/* machine.c: the tree's operations, with the machine's entries added. */
int union_stat(struct mount *mount, uint64_t id, struct tree_node *node);
int union_lookup(struct mount *mount, uint64_t dir, const char *name, struct tree_node *node);
int union_list(struct mount *mount, uint64_t dir, struct tree_visitor *visitor);
int union_readlink(struct mount *mount, uint64_t id, struct text *out);

/* entries.c */
int entry_remember(struct mount *mount, uint64_t dir, const char *name,
		   const struct tree_node *node);
void entry_forget(struct mount *mount, uint64_t id, uint64_t count);
int entry_last_known(const struct mount *mount, uint64_t id, struct tree_node *node);
void entries_finished(struct watch *watch, short events);
void entries_free(struct mount *mount);

/* directories.c */
void describe_node(const struct mount *mount, const struct tree_node *node,
		   struct fuse_entry_param *entry);
void serve_lookup(fuse_req_t req, fuse_ino_t parent, const char *name);
void serve_opendir(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info);
void serve_readdir(fuse_req_t req, fuse_ino_t inode, size_t size, off_t offset,
		   struct fuse_file_info *info);
void serve_readdirplus(fuse_req_t req, fuse_ino_t inode, size_t size, off_t offset,
		       struct fuse_file_info *info);
void serve_releasedir(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info);
void listings_free(struct mount *mount);

/* files.c */
void serve_open(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info);
void serve_read(fuse_req_t req, fuse_ino_t inode, size_t size, off_t offset,
		struct fuse_file_info *info);
void serve_write(fuse_req_t req, fuse_ino_t inode, const char *data, size_t size, off_t offset,
		 struct fuse_file_info *info);
void serve_ioctl(fuse_req_t req, fuse_ino_t inode, unsigned int command, void *argument,
		 struct fuse_file_info *info, unsigned int flags, const void *in, size_t in_size,
		 size_t out_size);
void serve_poll(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info,
		struct fuse_pollhandle *waiter);
void serve_release(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info);
void files_free(struct mount *mount);

#endif
