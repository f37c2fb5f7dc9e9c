/* Observable behaviour follows Linux 6.12, fs/kernfs/inode.c, fs/attr.c and fs/namei.c. */
#include "transport/permissions.h"

int permissions_check_access(struct tree *tree, struct call *call, uint64_t id, int wanted)
{
	struct tree_node node;
	mode_t allowed;
	int ret = tree->ops->stat(tree, call, id, &node);

	if (ret < 0)
		return ret;
	/* The bits for others have the same values as R_OK, W_OK and X_OK. */
	allowed = node.mode & S_IRWXO;
	if (call->who.admin)
		allowed |= R_OK | W_OK;
	if (wanted & ~allowed)
		return -EACCES;
	return 0;
}

int permissions_change_attributes(struct tree *tree, struct call *call, uint64_t id,
				  const struct attribute_change *change)
{
	if (!call->who.admin && !change->on_open_file)
		return change->needs_write_access ? -EACCES : -EPERM;
	if (!change->sets_mode)
		return 0;
	if (!call->who.admin)
		return -EPERM;
	return tree->ops->chmod(tree, call, id, change->mode);
}

int permissions_refuse_entry_change(const struct call *call, enum entry_change change)
{
	if (change == ENTRY_CREATE_FILE)
		return -EACCES;
	if (change == ENTRY_HARD_LINK)
		return -EPERM;
	/* Only an administrator may write to a directory, and learns that sysfs cannot do this. */
	return call->who.admin ? -EPERM : -EACCES;
}
