/*
 * An open sysfs file. A read at offset 0 makes the file's text. So does a read anywhere but where
 * the previous read ended; a read from there continues the same text. Each write is one whole
 * value, except in a binary file, which takes bytes at an offset. Observable behaviour follows
 * Linux 6.12, fs/kernfs/file.c and fs/seq_file.c.
 */
#include <fcntl.h>

#include "views/sysfs/node.h"

struct open_file {
	struct tree_file file;
	struct rdmasim_host *host;
	uint64_t id;
	uint64_t position; /* where the previous read ended */
	/* For the triggers up to this one, the open was a use, and the first read is not another.
	 */
	uint64_t triggers_met;
	bool has_text;
	struct text text;
};

int node_read(const struct node *node, struct text *out)
{
	const struct node_type *type = node_type_of(node->kind);
	const struct file_rule *rule = NULL;
	int ret = node_gate(node, ACCESS_READ, &rule);

	if (ret < 0)
		return ret;
	if (rule && rule->effect == FILE_TEXT)
		return text_append(out, rule->data, rule->len);
	if (!type->show)
		return -EIO;
	ret = type->show(node, out);
	if (ret < 0)
		return ret;
	if (rule && rule->effect == FILE_NO_NEWLINE && out->len &&
	    out->data[out->len - 1] == '\n') {
		file_rule_use(rule, &(struct rule_use){ .call = node->call });
		text_truncate(out, out->len - 1);
	}
	return 0;
}

static int make_text(struct open_file *open_file, struct call *call)
{
	struct node node;
	int ret;

	open_file->has_text = false;
	text_truncate(&open_file->text, 0);
	do {
		if (node_for_use(open_file->host, call, open_file->id, &node) < 0 ||
		    node_goes_at_read(&node, open_file->triggers_met))
			return -ENODEV;
		ret = node_read(&node, &open_file->text);
	} while (ret == -EUNPLUGGED);
	if (ret != -EWAIT)
		open_file->triggers_met = 0;
	open_file->has_text = ret == 0;
	return ret;
}

static ssize_t file_read(struct tree_file *file, struct call *call, uint64_t offset, size_t size,
			 bool nonblocking, const void **data)
{
	struct open_file *open_file = container_of(file, struct open_file, file);
	bool continues = open_file->has_text && offset > 0 && offset == open_file->position;
	size_t len = 0;

	if (!continues) {
		int ret = make_text(open_file, call);

		if (ret < 0)
			return ret;
	}
	*data = "";
	if (offset < open_file->text.len) {
		*data = open_file->text.data + offset;
		len = MIN(size, open_file->text.len - offset);
	}
	open_file->position = offset + len;
	return (ssize_t)len;
}

static ssize_t file_write(struct tree_file *file, struct call *call, uint64_t offset,
			  const void *data, size_t size)
{
	struct open_file *open_file = container_of(file, struct open_file, file);
	size_t len = MIN(size, RDMASIM_PAGE_SIZE);
	char value[RDMASIM_PAGE_SIZE + 1];
	struct node node;
	int ret;

	if (node_for_use(open_file->host, call, open_file->id, &node) < 0)
		return -ENODEV;
	ret = node_gate(&node, ACCESS_WRITE, NULL);
	if (ret < 0)
		return ret;
	node_use_mode(&node);
	if (node_type_of(node.kind)->store_at) {
		/* The next read must show this write, wherever it starts. */
		open_file->has_text = false;
		return node_type_of(node.kind)->store_at(&node, offset, data, len);
	}
	if (!node_type_of(node.kind)->store)
		return -EIO;
	memcpy(value, data, len);
	value[len] = '\0';
	ret = node_type_of(node.kind)->store(&node, value, len);
	if (ret < 0)
		return ret;
	return (ssize_t)len;
}

static void file_close(struct tree_file *file)
{
	struct open_file *open_file = container_of(file, struct open_file, file);

	text_free(&open_file->text);
	free(open_file);
}

/* Sysfs itself checks the mode, so even root cannot read or write a file that lacks the bit. */
static bool may_open(const struct node *node, int flags)
{
	bool admin = node->call->who.admin;
	mode_t mode = node_mode(node);
	int access = flags & O_ACCMODE;

	if (!admin)
		mode &= S_IRWXO;
	if (access != O_WRONLY && !(mode & READ_BITS))
		return false;
	if (access != O_RDONLY && !(mode & WRITE_BITS))
		return false;
	/* For O_TRUNC alone it is the VFS that checks, and root passes that check. */
	return !(flags & O_TRUNC) || admin || (mode & WRITE_BITS);
}

int node_open(const struct node *node, int flags, struct tree_file **file)
{
	static const struct tree_file_ops ops = {
		.read = file_read,
		.write = file_write,
		.close = file_close,
	};
	struct open_file *open_file;

	if (!may_open(node, flags)) {
		node_use_mode(node);
		return -EACCES;
	}
	open_file = calloc(1, sizeof(*open_file));
	if (!open_file)
		return -ENOMEM;
	open_file->file.ops = &ops;
	open_file->host = node->host;
	open_file->id = node_id(node);
	open_file->triggers_met = node->host->world.hits.triggers_made;
	*file = &open_file->file;
	return 0;
}
