/* A mount, as the files of the FUSE transport share it. */
#ifndef TRANSPORT_FUSE_MOUNT_H
#define TRANSPORT_FUSE_MOUNT_H

#define FUSE_USE_VERSION 35

#include <fuse_lowlevel.h>
#include <pthread.h>

#include "transport/fuse/entry_table.h"
#include "transport/fuse/fuse.h"

#define CACHE_SECONDS 1e9 /* for ever, in effect: what changes is invalidated */
#define WRITE_SIZE_MAX 12288
#define REQUEST_HEADERS_SIZE_MAX 4096

/* A node whose attributes the kernel must forget. */
struct invalidation {
	fuse_ino_t inode;
	fuse_ino_t parent;
	char *name; /* the name in @parent that must be forgotten too, or NULL */
};

struct invalidations {
	VEC(struct invalidation) items;
};

/* The kernel repeats a lookup that finds a cached name gone. This is the latest such lookup. */
struct failed_lookup {
	pid_t pid;
	uint64_t dir; /* 0 once it has been repeated */
	uint64_t name_hash;
};

struct mount {
	struct transport transport;
	struct mount_options options;
	struct fuse_session *session;
	struct watch requests;
	uint64_t root; /* the id of options.root */
	time_t started; /* every file has this as its times */

	struct entry_table entries; /* the names that the kernel has cached */
	uint64_t reshapes_seen; /* how much of the tree's log has been acted on */
	uint64_t generation; /* counts the revalidations of those names */
	struct failed_lookup failed_lookup;
	struct invalidations waiting;
	struct invalidations sending; /* only the second thread touches these while it runs */
	pthread_t thread;
	bool thread_runs;
	struct watch thread_finished;

	struct map files, listings; /* the open files and directories, by their addresses */
	VEC(struct transfer *) parked; /* the requests that wait */

	/* These are for mount_at(). Closing the pipe makes the guard process unmount. */
	int guard_pipe; /* or -1 */
	pid_t guard_pid;
	int mount_point; /* the directory that is mounted on */

	_Alignas(8) char buffer[REQUEST_HEADERS_SIZE_MAX + WRITE_SIZE_MAX];
};

struct open_file {
	struct tree_file *file;
	struct mount *mount;
	fuse_ino_t inode;
	struct fuse_pollhandle *poller; /* wakes a client that waits in poll(), or NULL */
	struct call poll_call; /* is parked while there is a poller */
	bool has_moved; /* a stream that can seek: the kernel's offset for it is no longer 0 */
	unsigned int known_events; /* the POLL* bits when they were last looked at */
};

static inline struct mount *mount_of(fuse_req_t req)
{
	return fuse_req_userdata(req);
}

static inline struct call mount_make_call(fuse_req_t req, enum call_mode mode)
{
	const struct mount_options *options = &mount_of(req)->options;
	struct call call = call_by_thread(options->who, fuse_req_ctx(req)->pid, mode);

	if (!options->has_fixed_network)
		tree_find_network(options->tree, &call.who);
	return call;
}

static inline struct open_file *mount_open_file(fuse_req_t req, const struct fuse_file_info *info)
{
	return map_get(&mount_of(req)->files, info->fh);
}

/* A node's inode number is its id, except that FUSE fixes the number of the mount's root. */
static inline uint64_t mount_id_of(const struct mount *mount, fuse_ino_t inode)
{
	return inode == FUSE_ROOT_ID ? mount->root : inode;
}

static inline fuse_ino_t mount_inode_of(const struct mount *mount, uint64_t id)
{
	return id == mount->root ? FUSE_ROOT_ID : id;
}

/* session.c */
int mount_new(const struct mount_options *options, const char *mount_flags, struct mount **mount,
	      struct rdmasim_error *err);
int mount_watch(struct mount *mount, struct rdmasim_error *err);
void mount_free(struct mount *mount);
DEFINE_AUTO(mount_free, struct mount)

/* visible.c: undoes mount_at(). */
void mount_unmount(struct mount *mount);

/* operations.c */
extern const struct fuse_lowlevel_ops mount_operations;
struct fuse_entry_param mount_describe(fuse_req_t req, const struct tree_node *node);

/* entries.c */
int mount_remember_entry(struct mount *mount, uint64_t dir, const char *name,
			 const struct tree_node *node);
void mount_forget_entry(struct mount *mount, uint64_t id, uint64_t lookups);
/* A lookup has missed node @id. Returns whether it was the kernel's check of an uncached name. */
bool mount_lose_entry(struct mount *mount, uint64_t id);
int mount_recall_entry(const struct mount *mount, uint64_t id, struct tree_node *node);
/* After the tree's layout has changed, makes the kernel forget what is no longer true. */
void mount_revalidate(struct mount *mount);
void mount_thread_finished(struct watch *watch, short events);
void mount_free_entries(struct mount *mount);

/* directories.c */
void mount_on_lookup(fuse_req_t req, fuse_ino_t parent, const char *name);
/* Answers an opendir() that need not wait any longer. */
void mount_open_listing(fuse_req_t req, fuse_ino_t inode);
void mount_on_readdir(fuse_req_t req, fuse_ino_t inode, size_t size, off_t offset,
		      struct fuse_file_info *info);
void mount_on_readdirplus(fuse_req_t req, fuse_ino_t inode, size_t size, off_t offset,
			  struct fuse_file_info *info);
void mount_on_releasedir(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info);
void mount_free_listings(struct mount *mount);

/* files.c */
void mount_on_open(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info);
void mount_on_ioctl(fuse_req_t req, fuse_ino_t inode, unsigned int command, void *argument,
		    struct fuse_file_info *info, unsigned int flags, const void *in, size_t in_size,
		    size_t out_size);
void mount_on_poll(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info,
		   struct fuse_pollhandle *poller);
void mount_on_release(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info);
/* Tells the file's poller, if it has one, of any event that is new. */
void mount_update_poller(struct open_file *open);
void mount_free_files(struct mount *mount);

/* seeks.c */
void mount_on_lseek(fuse_req_t req, fuse_ino_t inode, off_t offset, int whence,
		    struct fuse_file_info *info);
/* Call this before each read of the file. */
void mount_notice_rewind(struct open_file *open, uint64_t offset);
/* Answers a getattr() that stands for a seek to the end. Returns whether it was one. */
bool mount_answer_seek_to_end(fuse_req_t req, const struct fuse_file_info *info,
			      struct stat status);

/* transfers.c */
void mount_on_opendir(fuse_req_t req, fuse_ino_t inode, struct fuse_file_info *info);
void mount_on_read(fuse_req_t req, fuse_ino_t inode, size_t size, off_t offset,
		   struct fuse_file_info *info);
void mount_on_write(fuse_req_t req, fuse_ino_t inode, const char *data, size_t size, off_t offset,
		    struct fuse_file_info *info);
/* Answers a setattr() that has changed the host, once every view shows the change. */
void mount_answer_setattr(fuse_req_t req, fuse_ino_t inode);
/* Answers every parked request. A read or a write that has not been made gets ENODEV. */
void mount_fail_transfers(struct mount *mount);

#endif
