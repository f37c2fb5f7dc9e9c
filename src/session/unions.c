/* What each FUSE mount gains: the machine's own entries, and the unlisted ones for mounts. */
#include "session/unions.h"

static int make_union(struct union_tree *united, struct union_options options,
		      const char *unlisted_dir, struct rdmasim_error *err)
{
	struct tree_node dir;

	if (tree_resolve(options.inner, OWN_CALL(CALL_PEEK), unlisted_dir, &dir) < 0)
		return error_set(err, -ENOENT, "the tree has no %s", unlisted_dir);
	options.with_machine = true;
	options.unlisted_dir = dir.id;
	union_init(united, &options);
	return 0;
}

/* A machine has hundreds of modules, and to bind each of them back would take milliseconds. */
int unions_make_sys(struct union_tree *united, struct tree *files, struct rdmasim_error *err)
{
	static const struct union_unlisted unlisted[] = {
		{ .name = HIDDEN_MACHINE_MODULES, .type = S_IFDIR },
		/* The machine's modules lie one level deeper, so their links to drivers end here.
		 */
		{ .name = "bus", .type = S_IFLNK, .path = "../bus" },
		{ 0 },
	};
	const struct union_options options = {
		.inner = files,
		.unlisted = unlisted,
		.linked_dir = MODULES_DIR,
		.linked_to = HIDDEN_MACHINE_MODULES,
	};

	return make_union(united, options, MODULES_DIR, err);
}

int unions_make_devices(struct union_tree *united, struct tree *files, struct rdmasim_error *err)
{
	static const struct union_unlisted unlisted[] = {
		{ .name = OLD_DEV_NAME, .type = S_IFDIR },
		{ .name = INNER_SOCKET_NAME, .type = S_IFREG },
		{ .name = HIDDEN_MACHINE_PROC, .type = S_IFDIR },
		{ .name = HIDDEN_KMSG, .path = "/dev/kmsg" },
		{ .name = HIDDEN_PROC_MODULES, .path = "/proc/modules" },
		{ .name = HIDDEN_PROC_NET, .path = "/proc/net" },
		{ 0 },
	};
	const struct union_options options = {
		.inner = files,
		.unlisted = unlisted,
		.linked_dir = "/proc/net",
		.linked_to = "/proc/self/net",
		.links_only_files = true,
	};

	return make_union(united, options, DEVICES_DIR, err);
}

/* A pod's /proc is the runtime's, so nothing can be mounted there. */
int unions_make_pod_devices(struct union_tree *united, struct tree *files,
			    struct rdmasim_error *err)
{
	static const struct union_unlisted unlisted[] = {
		{ .name = HIDDEN_KMSG, .path = "/dev/kmsg" },
		{ 0 },
	};

	return make_union(united, (struct union_options){ .inner = files, .unlisted = unlisted },
			  DEVICES_DIR, err);
}
