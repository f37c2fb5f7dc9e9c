/*
 * What a capture reads: a tree in memory. An archive fills it at once; a directory is read as it is
 * asked for, and each file only once. Links are followed here, never by the kernel, so none leads
 * out of the source. Every function takes NULL for an item that is not there, and the first
 * failure (memory, or a limit) is remembered, so a run of calls needs one check.
 */
#ifndef CAPTURE_SNAPSHOT_H
#define CAPTURE_SNAPSHOT_H

#include <sys/stat.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/map.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/vec.h"
#include "model/config.h"

#define SNAPSHOT_ITEMS_MAX 1000000
#define SNAPSHOT_SIZE_MAX (256 << 20)
#define SNAPSHOT_DEPTH_MAX 64
#define NOTES_MAX 100

struct item {
	const char *name;
	struct item *parent, *first, *next; /* children are in order once listed */
	mode_t type, mode; /* the mode is 0 where it means nothing */
	int error; /* of the read or the listing */
	const char *data; /* a file's content or a link's target; NUL-terminated */
	uint32_t len, count, depth, timeouts;
	bool loaded, ready; /* taken from the source; sorted, or scrubbed */
};

/* A process that does whatever may hang. */
struct reader {
	pid_t pid; /* 0: none yet */
	int socket, root;
	uint64_t timeout;
};

struct snapshot {
	struct arena arena;
	struct map items;
	struct item root;
	struct reader reader;
	bool live; /* it is this machine's /sys, so modes count and netlink can be asked */
	bool partial; /* an archive's members outside the usual places were not all kept */
	struct progress *progress; /* optional */
	uint64_t reads;
	struct aliases *aliases; /* when anonymizing */
	struct text notes; /* a line each */
	uint32_t note_count;
	int failure;
	struct rdmasim_error cause;
};

void snapshot_init(struct snapshot *snapshot, uint64_t timeout, struct progress *progress);
void snapshot_free(struct snapshot *snapshot);

/* A directory, an archive, "-" for an archive on standard input, or NULL for this machine. */
int snapshot_open(struct snapshot *snapshot, const char *from, struct rdmasim_error *err);
int snapshot_read_archive(struct snapshot *snapshot, int fd, struct rdmasim_error *err);

/* Adds a member and the directories on its way. NULL if its path leaves the tree or cannot be. */
struct item *snapshot_add(struct snapshot *snapshot, const char *path, mode_t type,
			  const char *data, size_t len);

void *snapshot_alloc(struct snapshot *snapshot, size_t size);
PRINTF(2, 3) void snapshot_note(struct snapshot *snapshot, const char *format, ...);

#define snapshot_fail(snapshot, code, ...)                                                      \
	do {                                                                                    \
		if (!(snapshot)->failure)                                                       \
			(snapshot)->failure = error_set(&(snapshot)->cause, code, __VA_ARGS__); \
	} while (0)

#define snapshot_no_memory(snapshot) snapshot_fail(snapshot, -ENOMEM, "out of memory")

/* The entry itself; and what a path leads to, through links. */
struct item *item_child(struct snapshot *snapshot, struct item *dir, const char *name);
struct item *item_at(struct snapshot *snapshot, struct item *dir, const char *path);

/* The last step of a link's target, which need not be in the source; or NULL. */
const char *item_link_name(struct snapshot *snapshot, struct item *dir, const char *name);

struct item *item_first(struct snapshot *snapshot, struct item *dir);
#define each_item(child, snapshot, dir) \
	for (struct item *child = item_first(snapshot, dir); child; child = child->next)

/* Gives @file with its content or its error, or NULL if it is no regular file. */
struct item *item_read(struct snapshot *snapshot, struct item *file);

/* A file's first line, in the snapshot's memory; NULL unless it is printable text. */
const char *item_line(struct snapshot *snapshot, struct item *dir, const char *path);
bool item_number(struct snapshot *snapshot, struct item *dir, const char *path, uint64_t max,
		 uint64_t *number);

bool is_text(const char *data, size_t len); /* UTF-8, with no control but tab and newline */
bool is_pci_address(const char *name, size_t len);

/* These give 0 or the reply's negative errno, which is -ETIMEDOUT if none came in time. */
int reader_read(struct reader *reader, const char *path, mode_t *mode, struct text *content);
int reader_ask_netlink(struct reader *reader, const void *request, size_t len,
		       struct text *replies);
void reader_stop(struct reader *reader);

#endif
