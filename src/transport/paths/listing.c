/* Listing a directory. A shared one has the machine's entries after the tree's. */
#include "base/path.h"
#include "transport/paths/find.h"
#include "transport/paths/open_node.h"

#define PAGE_SIZE_MAX 32768

/* The start of the kernel's struct linux_dirent64. The name follows, and padding to 8 bytes. */
struct __attribute__((packed)) record {
	uint64_t inode;
	int64_t next_offset;
	uint16_t size;
	uint8_t type;
};

struct collector {
	struct tree_visitor visitor;
	struct open_node *open;
};

static int add_entry(struct open_node *open, const char *name, uint64_t inode, unsigned char type)
{
	const struct listed_entry entry = {
		.name = arena_string(&open->names, name),
		.inode = inode,
		.type = type,
	};

	return entry.name ? vec_push(&open->entries, entry) : -ENOMEM;
}

static int add_node(struct tree_visitor *visitor, const char *name, const struct tree_node *node)
{
	return add_entry(container_of(visitor, struct collector, visitor)->open, name,
			 paths_inode_of(node), IFTODT(node->mode));
}

static int add_machines_entries(struct open_node *open, struct call *call, int machine_fd)
{
	AUTO(closedir) DIR *real = opendir(path_of_descriptor(machine_fd).text);
	struct tree *tree = open->paths->tree;
	struct call peek = paths_peek(call);
	int ret = 0;

	if (!real)
		return errno == EMFILE ? -ENFILE : last_error();
	for (const struct dirent *entry; ret == 0 && (entry = readdir(real));) {
		const char *name = entry->d_name;
		struct tree_node node;

		if (path_is_file_name(name, strlen(name)) &&
		    !tree_hides(tree, open->node.id, name) &&
		    tree->ops->lookup(tree, &peek, open->node.id, name, &node) < 0)
			ret = add_entry(open, name, entry->d_ino, entry->d_type);
	}
	return ret;
}

static int64_t collect(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct open_node *open = open_node_of(service, call);
	struct collector collector = { .visitor.visit = add_node, .open = open };
	struct tree *tree = open->paths->tree;
	AUTO(location_release) struct location place;
	int64_t ret = find_open_node(service, call, args, &place);
	struct call at_once = call_without_waiting(call); /* the walk has found its namespace */

	arena_free(&open->names);
	vec_free(&open->entries);
	if (ret == 0)
		ret = add_node(&collector.visitor, ".", &open->node);
	if (ret == 0)
		ret = add_node(&collector.visitor, "..", &open->node);
	if (ret == 0)
		ret = tree->ops->list(tree, &at_once, open->node.id, &collector.visitor);
	if (ret == 0 && place.machine_fd >= 0)
		ret = add_machines_entries(open, call, place.machine_fd);
	if (ret != 0)
		vec_free(&open->entries);
	return ret;
}

/* Returns how many bytes of @page are used, and moves *@position behind the entries there. */
static size_t fill_page(const struct open_node *open, uint64_t *position, char *page, size_t room)
{
	size_t used = 0;

	for (; *position < open->entries.len; (*position)++) {
		const struct listed_entry *entry = &open->entries.items[*position];
		const size_t name_size = strlen(entry->name) + 1;
		const struct record record = {
			.inode = entry->inode,
			.next_offset = (int64_t)*position + 1,
			.size = roundup(sizeof(record) + name_size, sizeof(uint64_t)),
			.type = entry->type,
		};

		if (record.size > room - used)
			break;
		memset(page + used, 0, record.size);
		memcpy(page + used, &record, sizeof(record));
		memcpy(page + used + sizeof(record), entry->name, name_size);
		used += record.size;
	}
	return used;
}

int64_t paths_on_getdents(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct open_node *open = open_node_of(service, call);
	uint64_t position = open->offset;
	char page[PAGE_SIZE_MAX];
	int64_t ret = 0;
	size_t used;

	if (open->flags & O_PATH)
		return -EBADF;
	if (!S_ISDIR(open->node.mode))
		return -ENOTDIR;
	if (position == 0 || open->entries.len == 0)
		ret = collect(service, call, args);
	if (ret != 0)
		return ret;
	used = fill_page(open, &position, page, MIN((uint32_t)args[2], sizeof(page)));
	if (used == 0)
		return position < open->entries.len ? -EINVAL : 0;
	ret = call_write_memory(call, args[1], page, used);
	if (ret < 0)
		return ret;
	open->offset = position;
	return (int64_t)used;
}
