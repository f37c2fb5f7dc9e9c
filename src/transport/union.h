/* A tree that wraps another tree, and adds stand-ins (transport/stand_in.h) to its directories. */
#ifndef TRANSPORT_UNION_H
#define TRANSPORT_UNION_H

#include "base/map.h"
#include "iface/tree.h"

/* A stand-in that a lookup finds, but that no listing shows. */
struct union_unlisted {
	const char *name;
	mode_t type; /* S_IFDIR or S_IFREG */
};

struct union_options {
	struct tree *inner;
	/* Whether shared directories also have the entries of the machine's real directory. */
	bool with_machine;
	/* Optional. The entries, up to a NULL name, are in the directory with this id. */
	const struct union_unlisted *unlisted;
	uint64_t unlisted_dir;
};

struct union_tree {
	struct tree tree;
	struct union_options options;
	struct map stand_ins; /* by id */
};

void union_init(struct union_tree *united, const struct union_options *options);

/* This may also be called on a struct of zeros. */
void union_release(struct union_tree *united);

#endif
