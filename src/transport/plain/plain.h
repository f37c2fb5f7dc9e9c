/*
 * A tree as plain files. Each file is replaced whole, so no reader sees half of one. A manifest in
 * the tree lists what was written; nothing else is ever replaced or removed.
 */
#ifndef TRANSPORT_PLAIN_PLAIN_H
#define TRANSPORT_PLAIN_PLAIN_H

#include "base/error.h"
#include "iface/tree.h"

struct mirror;

struct mirror_options {
	struct tree *tree;
	const char
		*root; /* a directory in the tree's root, such as "sys"; it is written to DIR/sys */
	bool lasting; /* an export, which stays; otherwise the files go with the mirror */
	/* Called when a file begins to fail, and is therefore left out. */
	void (*left_out)(void *data, const char *path, int error);
	void *data;
	struct caller who; /* whose view of the tree is written */
};

/* Writes the tree, or nothing if something is in the way. */
int mirror_open(const char *dir, const struct mirror_options *options, struct mirror **mirror,
		struct rdmasim_error *err);
int mirror_refresh(struct mirror *mirror, struct rdmasim_error *err);
void mirror_close(struct mirror *mirror);

#endif
