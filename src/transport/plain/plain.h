/*
 * A mirror is a copy of a tree in plain files, which programs can read without any mount. Each file
 * is replaced whole, so no reader sees half of a file. A manifest in the mirror lists what rdmasim
 * has written, and nothing else is ever replaced or removed. No link is followed, and no mount
 * is entered.
 */
#ifndef TRANSPORT_PLAIN_PLAIN_H
#define TRANSPORT_PLAIN_PLAIN_H

#include "base/error.h"
#include "iface/region_watch.h"
#include "iface/tree.h"
#include "transport/plain/top.h"

struct mirror;

struct mirror_options {
	struct tree *tree;
	/* The directory to copy, in the tree's root. "sys" is written to DIR/sys. */
	const char *root;
	/* The mirror is an export: its files stay when it is closed, instead of being removed. */
	bool is_export;
	/* Called with @data when a file can no longer be read, and is therefore left out. */
	void (*left_out)(void *data, const char *path, int error);
	/*
	 * Appends the paths, from the tree's root, of nodes from which all of @region can be
	 * reached without leaving it. Each ends in a NUL. Without this, every refresh reads the
	 * whole tree.
	 */
	int (*list_entrances)(void *data, struct call *call, uint32_t region, struct text *paths);
	void *data;
	/* The tree is copied as this caller sees it. */
	struct caller who;
};

/* Writes the tree below @dir. If someone else's file is in the way, it writes nothing and fails. */
int mirror_open(const char *dir, const struct mirror_options *options, struct mirror **mirror,
		struct rdmasim_error *err);

/* The same for a top directory that is open already. Takes its descriptor. @dir is only for
 * messages. */
int mirror_open_at(struct top_dir top, const char *dir, const struct mirror_options *options,
		   struct mirror **mirror, struct rdmasim_error *err);

/*
 * Brings the files up to date, given what has @changed since the last refresh; that may grow. What
 * fails is reported, and tried again by the next refresh, which then reads the whole tree.
 */
int mirror_refresh(struct mirror *mirror, struct region_set *changed, struct rdmasim_error *err);

/* Lets the next mirror that wants the directory have it. Until then this mirror goes on. */
void mirror_yield(struct mirror *mirror);

/* Frees the mirror, and removes its files unless it is an export. */
void mirror_close(struct mirror *mirror);

#endif
