/* Finding what a trapped call's path names, and whose business the call therefore is. */
#ifndef TRANSPORT_PATHS_FIND_H
#define TRANSPORT_PATHS_FIND_H

#include "transport/paths/walk.h"

/* What the call does with the file. It decides who answers for a directory that both have. */
enum purpose {
	PURPOSE_LOOK, /* reads its attributes, or a link's target */
	PURPOSE_ASK, /* changes nothing, but the answer depends on the caller's rights */
	PURPOSE_LIST, /* opens it for reading, which must show the entries of both */
	PURPOSE_OTHER,
};

struct find_request {
	struct trap_path_layout layout;
	enum purpose purpose;
	bool takes_empty_path; /* as with AT_EMPTY_PATH */
	uint64_t resolve; /* as in struct walk_request */

	/* The call that the client makes if the path leads out of the tree. It has @layout too. */
	int nr;
	const uint64_t *args;
};

/* The request that the call's rule describes. */
struct find_request find_request_of(const struct call *call, const uint64_t *args,
				    enum purpose purpose);

/*
 * Returns 0 if the caller is to answer, for a node, a missing name or place->machine_fd. The last
 * happens only for a call that changes nothing, from a client that is not traced. Any other value
 * is the call's result, which may be TRAP_LET_THROUGH.
 */
int64_t find_place(struct paths *paths, struct call *call, const struct find_request *request,
		   struct location *place);

/* The same, for the request that the call's rule describes. A missing name gives -ENOENT. */
int64_t find_file(struct trap_service *service, struct call *call, const uint64_t *args,
		  enum purpose purpose, struct location *place);

/* The same, for the file in the call's first argument. It sets machine_fd if both have it. */
int64_t find_open_node(struct trap_service *service, struct call *call, const uint64_t *args,
		       struct location *place);

/* The argument after the path, and those that follow it. */
static inline const uint64_t *find_later_args(const struct call *call, const uint64_t *args)
{
	return args + trap_rule_of(call)->layout.path + 1;
}

/* A client may be about to make or move a link, so paths that were unrelated may not stay so. */
void find_forget_paths(struct paths *paths);

#endif
