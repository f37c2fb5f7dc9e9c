/*
 * An open attribute. Its text is made by a read at offset 0, or anywhere but where the last read
 * ended; a read that goes on from there continues that text. Each write is one whole value.
 * Observable behaviour follows Linux 6.12, fs/kernfs/file.c and fs/seq_file.c.
 */
#include <fcntl.h>

#include "hardware/adapter.h"
#include "views/sysfs/node.h"

struct attribute {
	struct tree_file file;
	struct sysfs *view;
	uint64_t id, position;
	bool has_text;
	struct text text;
};

int node_show(const struct node *node, bool peek, struct text *out)
{
	const struct file_rule *rule = node_rule(node);
	const struct node_type *type = type_of(node->kind);
	int ret;

	if (rule && rule->effect == FILE_ABSENT)
		return -ENODEV;
	if (rule && rule->effect == FILE_ERROR)
		return rule->error;
	if (rule && rule->effect == FILE_TEXT)
		return text_append(out, rule->data, rule->len);
	ret = type->show ? type->show(node, peek, out) : -EIO;
	if (ret == 0 && rule && rule->effect == FILE_NO_NEWLINE && out->len &&
	    out->data[out->len - 1] == '\n')
		text_truncate(out, out->len - 1);
	return ret;
}

static void note_access(const struct node *node)
{
	AUTO(text_free) struct text path = { 0 };
	struct adapter *adapter = node_rule_path(node, &path);

	if (adapter && path.len && !path.failed)
		adapter_note_access(adapter, path.data);
}

static int make_text(struct attribute *attribute, struct call *call)
{
	struct rdmasim_host *host = attribute->view->host;
	struct node node;
	int ret;

	attribute->view->caller = call->who;
	attribute->has_text = false;
	text_truncate(&attribute->text, 0);
	if (node_from_id(attribute->view, attribute->id, &node) < 0)
		return -ENODEV;
	if (!call || !call->attempts.first_wait)
		note_access(&node);
	host->call = call;
	ret = node_show(&node, false, &attribute->text);
	host->call = NULL;
	attribute->has_text = ret == 0;
	return ret;
}

static ssize_t attribute_read(struct tree_file *file, struct call *call, uint64_t offset,
			      size_t size, bool nonblocking, const void **data)
{
	struct attribute *attribute = container_of(file, struct attribute, file);

	if (!offset || offset != attribute->position || !attribute->has_text) {
		int ret = make_text(attribute, call);

		if (ret < 0)
			return ret;
	}
	size = offset < attribute->text.len ? MIN(size, attribute->text.len - offset) : 0;
	*data = size ? attribute->text.data + offset : "";
	attribute->position = offset + size;
	return (ssize_t)size;
}

static ssize_t attribute_write(struct tree_file *file, struct call *call, const void *data,
			       size_t size)
{
	struct attribute *attribute = container_of(file, struct attribute, file);
	char value[RDMASIM_PAGE_SIZE + 1];
	const struct node_type *type;
	struct node node;
	int ret;

	attribute->view->caller = call->who;
	if (node_from_id(attribute->view, attribute->id, &node) < 0)
		return -ENODEV;
	type = type_of(node.kind);
	size = MIN(size, RDMASIM_PAGE_SIZE);
	memcpy(value, data, size);
	value[size] = '\0';
	ret = type->store ? type->store(&node, value, size) : -EIO;
	host_changed(attribute->view->host, CHANGE_VALUES);
	return ret < 0 ? ret : (ssize_t)size;
}

static void attribute_close(struct tree_file *file)
{
	struct attribute *attribute = container_of(file, struct attribute, file);

	text_free(&attribute->text);
	free(attribute);
}

int sysfs_open(const struct node *node, int flags, struct tree_file **file)
{
	static const struct tree_file_ops ops = {
		.read = attribute_read,
		.write = attribute_write,
		.close = attribute_close,
	};
	mode_t mode = node_mode(node) & (node->view->caller.admin ? 0666 : 0006);
	int access = flags & O_ACCMODE;
	struct attribute *attribute;

	/* Even root needs the bit. For O_TRUNC alone it is the VFS that checks, and root passes. */
	if ((access != O_WRONLY && !(mode & 0444)) || (access != O_RDONLY && !(mode & 0222)) ||
	    ((flags & O_TRUNC) && !node->view->caller.admin && !(mode & 0222)))
		return -EACCES;
	attribute = calloc(1, sizeof(*attribute));
	if (!attribute)
		return -ENOMEM;
	attribute->file.ops = &ops;
	attribute->view = node->view;
	attribute->id = node_id(node);
	*file = &attribute->file;
	return 0;
}
