/* A tree that wraps another tree, and adds stand-ins (transport/stand_in.h) to its directories. */
#ifndef TRANSPORT_UNION_H
#define TRANSPORT_UNION_H

#include "base/map.h"
#include "iface/tree.h"

/* An entry that a lookup finds, but that no listing shows. */
struct union_unlisted {
	const char *name;
	mode_t type; /* of a stand-in; or 0 for a second name of the inner tree's node at @path */
	const char *path; /* also the target of a link */
};

struct union_options {
	struct tree *inner;
	/* Whether shared directories also have the entries of the machine's real directory. */
	bool with_machine;
	/* Optional. The entries, up to a NULL name, are in the directory with this id. */
	const struct union_unlisted *unlisted;
	uint64_t unlisted_dir;
	/*
	 * Optional. Whatever the machine has below the path @linked_dir shows as a link to the same
	 * place below @linked_to. It then needs no mount of its own.
	 */
	const char *linked_dir, *linked_to;
	bool links_only_files; /* its directories stay, for programs that copy them */
	/* Optional. The machine's directory at the path @moved_dir is the open @moved_to instead.
	 */
	const char *moved_dir;
	int moved_to;
};

struct union_tree {
	struct tree tree;
	struct union_options options;
	struct map stand_ins; /* by id */
	bool has_listed_netdevs; /* the machine's, in VIRTUAL_NET_DIR */
};

void union_init(struct union_tree *united, const struct union_options *options);

/* This may also be called on a struct of zeros. */
void union_release(struct union_tree *united);

#endif
