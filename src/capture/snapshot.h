/*
 * A snapshot is the source of a capture, as a tree of items in memory. An archive fills the tree at
 * once. A directory is read as its items are asked for, and each file is read only once.
 *
 * The snapshot also holds the capture's memory and its notes, and it remembers the first failure,
 * such as a lack of memory or a limit that was passed. So a run of calls needs only one check.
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
#include "capture/reader.h"

#define MODE_READ_BITS 0444
#define MODE_READ_WRITE_BITS 0666

/* A file, a directory or a symbolic link. */
struct item {
	const char *name;
	const char *public_name; /* NULL until the name has been anonymized */
	mode_t type; /* S_IFREG, S_IFDIR or S_IFLNK */
	mode_t mode; /* the read and write bits; 0 in a copy, whose modes mean nothing */
	struct item *parent, *next_sibling;
	uint32_t depth;
	bool loaded; /* the content, the target or the children have been taken from the source */
	int error; /* the negative errno of the read or of the listing, or 0 */

	/* A file's content or a link's target, with a NUL after it. */
	const char *data;
	uint32_t len;
	bool anonymized;

	/* A directory's children. */
	struct item *first_child;
	uint32_t child_count;
	uint32_t timeouts; /* how many reads of them have timed out */
	bool sorted;
};

struct snapshot {
	struct arena arena;
	struct item root;
	struct map items; /* every item except the root, by a hash of its parent and its name */
	struct reader reader;
	bool live; /* the source is this machine's /sys, so modes count and netlink can be asked */
	bool partial; /* some of an archive's members outside the usual places were dropped */
	const struct item *paste; /* the source, if it is one plain text; the tree is then empty */
	struct anonymizer *anonymizer; /* NULL unless contents are to be anonymized */
	struct map renamed; /* the items whose public name is not their name, keyed likewise */
	size_t name_clashes; /* how often a public name was taken already */

	struct progress *progress; /* optional */
	uint64_t files_read;

	VEC(const char *) notes; /* each is one line of ASCII, with no newline */
	size_t public_notes; /* how many of the first notes need no more anonymizing */
	int failure; /* 0, or a negative errno */
	struct rdmasim_error cause; /* of the failure */
};

void snapshot_init(struct snapshot *snapshot, uint64_t timeout_ns, struct progress *progress);
void snapshot_free(struct snapshot *snapshot);

/* These allocate memory that lasts as long as the snapshot. They return NULL on failure. */
void *snapshot_alloc(struct snapshot *snapshot, size_t size);
const char *snapshot_copy(struct snapshot *snapshot, const char *data, size_t len);

/* Copies a string into such memory. Returns "" on failure. */
const char *snapshot_string(struct snapshot *snapshot, const char *string);

/* Tells the user about something that the capture could not take over. */
PRINTF(2, 3) void snapshot_note(struct snapshot *snapshot, const char *format, ...);

/* Remembers a failure, unless there has already been one. */
PRINTF(3, 4) void snapshot_fail(struct snapshot *snapshot, int code, const char *format, ...);
void snapshot_no_memory(struct snapshot *snapshot);

/* As vec_push(), but a failure is remembered in the snapshot. */
#define snapshot_push(snapshot, vec, ...)             \
	do {                                          \
		if (vec_push(vec, __VA_ARGS__) < 0)   \
			snapshot_no_memory(snapshot); \
	} while (0)

/* Building the tree. */

/* The hash under which a child of @dir is kept in a map. */
uint64_t snapshot_child_hash(const struct item *dir, const char *name);

/* Returns the child of that name among those that have been added so far, or NULL. */
struct item *snapshot_find_child(const struct snapshot *snapshot, const struct item *dir,
				 const char *name);

/* Returns the new or existing child; or NULL if a child of another type already has the name. */
struct item *snapshot_add_child(struct snapshot *snapshot, struct item *dir, const char *name,
				mode_t type);

void snapshot_set_data(struct snapshot *snapshot, struct item *item, const char *data, size_t len);

/* Adds an item and the directories above it. A path that would leave the tree is ignored. */
void snapshot_add(struct snapshot *snapshot, const char *path, mode_t type, const char *data,
		  size_t len);

/*
 * Copies the first step of *@path to @name, and moves *@path on to the next step. A step that is
 * too long for a name becomes "". Returns false if there are no more steps.
 */
bool snapshot_next_step(const char **path, char name[NAME_MAX + 1]);

#endif
