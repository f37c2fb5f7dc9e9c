/* The sample host, and the checks that several targets make. */
#include "fuzz.h"

#include <fcntl.h>
#include <limits.h>

#include "base/nlmsg.h"
#include "base/path.h"
#include "session/host.h"

#define DUMP_PARTS_MAX 100
#define NODES_MAX 3000
#define ENTRIES_MAX 80 /* of one directory, so that a large table does not use up the nodes */

static const char sample[] =
	"devices:\n"
	"- model: connectx-7\n"
	"  firmware: {multiplane: true}\n"
	"  ports: [{protocol: ib, gid_table_size: 2, pkey_table_size: 2}]\n"
	"- {model: connectx-7, ports: [{protocol: roce, gid_table_size: 4, netdev: sim0}]}\n"
	"- {model: connectx-3, ports: [{count: 2, gid_table_size: 1, pkey_table_size: 1}]}\n"
	"- driver: generic\n"
	"  name: odd0\n"
	"  features: [uverbs, modify_device, modify_hw_stat, qp_counters, netns, dim]\n"
	"  pma: opa\n"
	"  hw_counters: [whole]\n"
	"  ports:\n"
	"  - {protocol: opa, pkeys: [0xffff], hw_counters: [a], optional_counters: [b]}\n"
	"- {driver: generic, name: sw0, node_type: switch, pma: basic}\n";

void take_bytes(struct input *input, void *out, size_t len)
{
	size_t have = MIN(len, input->left);

	memcpy(out, input->data, have);
	memset((char *)out + have, 0, len - have);
	input->data += have;
	input->left -= have;
}

uint8_t take_byte(struct input *input)
{
	uint8_t byte;

	take_bytes(input, &byte, 1);
	return byte;
}

struct rdmasim_host *described_host(const char *text)
{
	static struct rdmasim_host *first; /* it lends its description, which is slow to load */
	struct rdmasim_host *host = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);

	if (!first) {
		first = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);
		REQUIRE(rdmasim_host_load_text(first, "sample", text, strlen(text), NULL) == 0);
	}
	REQUIRE(host_adopt(host, first->world.config, NULL) == 0);
	return host;
}

struct rdmasim_host *sample_host(void)
{
	return described_host(sample);
}

void disturb(struct rdmasim_host *host, uint8_t choice)
{
	static const char *const actions[] = {
		"unplug mlx5_0",
		"unplug *",
		"plug *",
		"link */* down",
		"link */* up",
		"advance 1s",
		"traffic */* tx=50% rx=50%",
		"fail */* get_hw_stats EIO",
		"fail */* get_hw_stats short",
		"fail */* query_port EIO",
		"fail */* process_mad EIO",
		"fail */* modify_hw_stat EIO",
		"delay */* get_hw_stats forever",
		"delay */* query_port forever",
		"delay */* process_mad forever",
		"delay */* process_mad off",
		"qp create mlx5_1/1 rc:user count=40",
		"qp create odd0/1 ud",
		"qp destroy odd0 2",
		"cq create mlx5_1 count=3",
		"mr create mlx5_1",
		"srq create mlx5_1",
		"ctx create mlx5_1",
		"cm_id create mlx5_1/1",
	};

	rdmasim_host_control(host, actions[choice % ARRAY_SIZE(actions)], NULL, NULL);
}

struct listed {
	char name[NAME_MAX + 1];
	struct tree_node node;
};

struct listing {
	struct tree_visitor visitor;
	VEC(struct listed) entries;
};

static void read_file(struct tree *tree, uint64_t id)
{
	struct tree_file *file;
	const void *data = NULL;
	ssize_t len;

	if (tree->ops->open(tree, OWN_CALL(CALL_NO_WAIT), id, O_RDONLY, &file) < 0)
		return;
	len = file->ops->read(file, OWN_CALL(CALL_NO_WAIT), 0, FILE_SIZE_MAX, true, &data);
	if (len > 0)
		hash_bytes(data, len); /* for the sanitizer to look at every byte */
	file->ops->close(file);
}

static int collect(struct tree_visitor *visitor, const char *name, const struct tree_node *node)
{
	struct listing *listing = container_of(visitor, struct listing, visitor);
	struct listed entry = { .node = *node };

	REQUIRE(path_is_file_name(name, strlen(name)) && strlen(name) <= NAME_MAX);
	copy_string(entry.name, sizeof(entry.name), name);
	REQUIRE(vec_push(&listing->entries, entry) == 0);
	return listing->entries.len > ENTRIES_MAX;
}

/* As a program does, this lists first and reads afterwards, for a read may unplug a device. */
static void read_directory(struct rdmasim_host *host, uint64_t dir, size_t *nodes)
{
	const uint64_t changes_before = host->world.waiting.changes;
	struct listing listing = { .visitor.visit = collect };
	struct tree *tree = host_files(host);

	tree->ops->list(tree, OWN_CALL(CALL_NO_WAIT), dir, &listing.visitor);
	vec_each(entry, &listing.entries) {
		const struct tree_node *node = &entry->node;
		const uint64_t hits_before = host->world.hits.total;
		AUTO(text_free) struct text text = { 0 };
		struct tree_node found;
		int ret;

		if (++*nodes > NODES_MAX)
			break;
		ret = tree->ops->lookup(tree, OWN_CALL(CALL_NO_WAIT), dir, entry->name, &found);
		/* A name that was listed can only go through a fault. */
		if (ret < 0) {
			REQUIRE(host->world.hits.total != hits_before ||
				host->world.waiting.changes != changes_before);
			continue;
		}
		REQUIRE(found.id == node->id);
		/* A file that is absent only at times may go as soon as it has been found. */
		if (found.uncached)
			continue;
		REQUIRE(tree->ops->stat(tree, OWN_CALL(CALL_NO_WAIT), node->id, &found) == 0 &&
			found.mode == node->mode);
		if (S_ISDIR(node->mode))
			read_directory(host, node->id, nodes);
		else if (S_ISLNK(node->mode))
			REQUIRE(tree->ops->readlink(tree, OWN_CALL(CALL_NO_WAIT), node->id,
						    &text) == 0);
		else
			read_file(tree, node->id);
	}
	vec_free(&listing.entries);
}

void read_tree(struct rdmasim_host *host)
{
	size_t nodes = 0;

	read_directory(host, host_files(host)->root, &nodes);
}

void check_message(const struct rdmasim_error *err, const char *prefix)
{
	REQUIRE(err->message[0] && after_prefix(err->message, prefix));
	for (const char *at = err->message; *at; at++)
		REQUIRE((unsigned char)*at >= ' ' && *at != 0x7f);
}

void send_if_claimed(struct netlink_family *family, struct netlink_peer *peer, struct call *call,
		     const struct nlmsghdr *message)
{
	const enum netlink_claim claim = family->claim(family, peer, call, message);
	size_t offset = 0;

	if (claim == CLAIM_KERNEL)
		return;
	peer->merges = claim == CLAIM_MERGED;
	REQUIRE(family->request(family, peer, call, message, message->nlmsg_len, &offset) == 0);
	for (int parts = 0; peer->dump; parts++) {
		REQUIRE(parts < DUMP_PARTS_MAX);
		REQUIRE(family->continue_dump(family, peer, call) == 0);
	}
}

void check_framing(const void *data, size_t len)
{
	const struct nlmsghdr *header = data;
	int left = (int)len;

	REQUIRE(len);
	while (nlmsg_ok(header, left))
		header = nlmsg_next(header, &left);
	REQUIRE(left == 0);
}
