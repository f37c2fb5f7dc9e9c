/* Walking over a directory: every kind that occurs in it offers its nodes. */
#include "base/path.h"
#include "views/sysfs/node.h"

static bool is_present(const struct node *node)
{
	const struct node_type *type = node_type_of(node->kind);

	return !type->present || type->present(node);
}

void walk_offer(struct walk *walk, const struct node *child)
{
	char buffer[NODE_NAME_SIZE];
	const char *name;

	if (walk->done)
		return;
	/* Comparing the name is cheaper than finding out whether the entry is present. */
	if (walk->wanted) {
		name = node_name(child, buffer);
		if (!same(name, walk->wanted) || !is_present(child))
			return;
	} else {
		if (!is_present(child))
			return;
		name = node_name(child, buffer);
	}
	/* The kernel accepts "." and ".." as the names of devices, but no path leads to them. */
	if (name[0] == '.' && !path_is_file_name(name, strlen(name)))
		return;
	if (walk->without_rules || !node_is_hidden(child, walk))
		walk->result = walk->visit(walk, name, child);
	else
		walk->hidden_id = node_id(child);
	walk->done = walk->wanted || walk->result;
}

/* Offers the slots below @count whose numbers start with the digits that start the pattern. */
static bool search_slots(struct node child, uint32_t count, struct walk *walk)
{
	const uint64_t base = 10;
	uint64_t first, end;

	if (walk->pattern[0] < '1' || walk->pattern[0] > '9')
		return false;
	first = MIN(strtoull(walk->pattern, NULL, base), count);
	for (end = first + 1; first < count; first *= base, end *= base)
		for (child.item = first; child.item < MIN(end, count) && !walk->done; child.item++)
			walk_offer(walk, &child);
	return true;
}

static void walk_kind(const struct node *dir, enum kind kind, struct walk *walk)
{
	const struct node_type *type = node_type_of(kind);
	bool named_by_number = !type->name && !type->name_of;
	struct node child = node_as(dir, kind);
	uint32_t first = 0, end = 1;

	if (type->name && walk->wanted && !same(type->name, walk->wanted))
		return;
	if (type->each) {
		type->each(child, walk);
		return;
	}
	if (type->count)
		end = type->count(dir);
	if (walk->pattern && named_by_number && search_slots(child, end, walk))
		return;
	if (walk->pattern && type->search && type->search(child, walk))
		return;
	/* A table may have thousands of slots, and only one of them can match. */
	if (walk->wanted && (type->find || named_by_number)) {
		if (type->find)
			first = type->find(dir, walk->wanted);
		else
			first = MIN(strtoul(walk->wanted, NULL, 10), end);
		end = MIN(first + 1, end);
	}
	for (uint32_t i = first; i < end && !walk->done; i++) {
		if (type->adds & ADDS_GROUP)
			child.group = i;
		else
			child.item = i;
		walk_offer(walk, &child);
	}
}

int node_walk(const struct node *dir, struct walk *walk)
{
	walk->dir_kind = dir->kind;
	for (enum kind kind = node_next_kind_in(dir->kind, N_ROOT); kind != N_NONE && !walk->done;
	     kind = node_next_kind_in(dir->kind, kind))
		walk_kind(dir, kind, walk);
	if (!walk->done && !walk->without_rules)
		walk_added(dir, walk);
	return walk->result;
}

static int stop_at_first(struct walk *walk, const char *name, const struct node *node)
{
	return 1;
}

bool node_has_child(const struct node *dir, const char *name)
{
	struct walk walk = { .wanted = name, .without_rules = true, .visit = stop_at_first };

	return node_walk(dir, &walk) == 1;
}
