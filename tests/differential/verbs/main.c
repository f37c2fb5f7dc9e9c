/*
 * Runs a sequence of verbs from the standard input, and prints each line with its answer.
 *
 *   executor DEVICE GID_INDEX PAUSE_US PATIENCE_S
 *
 * No answer holds an address, a key or a QP's number, which differ from run to run.
 */
#include <fcntl.h>
#include <sys/mman.h>

#include "executor.h"

struct scene scene;
uint8_t *arena;
int gid_index;
unsigned int pause_us, patience_s;

static const char *device_name;
static char line[1024];

_Noreturn void give_up(const char *why)
{
	fprintf(stderr, "executor: %s, at: %s\n", why, line);
	exit(1);
}

void print_result(int error)
{
	printf("  %s\n", error ? strerrorname_np(error) : "ok");
}

const char *arg_text(const char *key, size_t nth)
{
	const size_t len = strlen(key);

	for (const char *at = strchr(line, ' '); at; at = strchr(at + 1, ' ')) {
		if (strncmp(at + 1, key, len) == 0 && at[len + 1] == '=' && nth-- == 0)
			return at + len + 2;
	}
	return NULL;
}

uint64_t arg(const char *key)
{
	const char *text = arg_text(key, 0);

	return text ? strtoull(text, NULL, 0) : 0;
}

void *object_arg(enum kind kind, const char *key)
{
	return scene.objects[kind][arg(key) % SLOTS];
}

unsigned int slot_of_qp(uint32_t number)
{
	unsigned int gone = 0;

	for (unsigned int slot = 1; slot < SLOTS; slot++) {
		if (scene.qp_numbers[slot] != number)
			continue;
		if (scene.objects[KIND_QP][slot])
			return slot;
		gone = slot;
	}
	return gone;
}

static void fill_arena(void)
{
	uint64_t *words = (uint64_t *)arena;

	for (size_t i = 0; i < ARENA_SIZE / sizeof(*words); i++)
		words[i] = (i + 1) * 0x9e3779b97f4a7c15;
}

static void open_device(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_port_attr port;

	for (struct ibv_device **device = devices; device && *device; device++) {
		if (strcmp(ibv_get_device_name(*device), device_name) == 0)
			scene.context = ibv_open_device(*device);
	}
	if (!scene.context)
		give_up("the device does not open");
	ibv_free_device_list(devices);
	scene.channel = ibv_create_comp_channel(scene.context);
	if (!scene.channel || ibv_query_port(scene.context, 1, &port) ||
	    ibv_query_gid(scene.context, 1, gid_index, &scene.gid))
		give_up("the device does not answer");
	scene.lid = port.lid;
	fcntl(scene.context->async_fd, F_SETFL, O_NONBLOCK);
	fcntl(scene.channel->fd, F_SETFL, O_NONBLOCK);
	fill_arena();
}

/* What cannot be destroyed, such as a QP in a multicast group, is left to the close. */
static void close_device(void)
{
	for (int kind = KINDS - 1; kind >= 0; kind--) {
		for (unsigned int slot = 1; slot < SLOTS; slot++) {
			if (scene.objects[kind][slot])
				destroy_slot(kind, slot);
		}
	}
	ibv_destroy_comp_channel(scene.channel);
	print_result(ibv_close_device(scene.context));
	memset(&scene, 0, sizeof(scene));
}

static const struct operation {
	const char *name;
	void (*run)(void);
} operations[] = {
	{ "open", open_device }, { "close", close_device }, { "pd", alloc_pd },
	{ "cq", create_cq },	 { "resize", resize_cq },   { "arm", arm_cq },
	{ "srq", create_srq },	 { "limit", modify_srq },   { "mr", reg_mr },
	{ "mw", alloc_mw },	 { "ah", create_ah },	    { "qp", create_qp },
	{ "modify", modify_qp }, { "query", query_qp },	    { "attach", attach },
	{ "detach", detach },	 { "destroy", destroy },    { "recv", post_receive },
	{ "send", post_send },	 { "settle", settle },
};

static void run_line(void)
{
	const size_t len = strcspn(line, " ");

	for (size_t i = 0; i < sizeof(operations) / sizeof(operations[0]); i++) {
		if (strlen(operations[i].name) == len && !memcmp(operations[i].name, line, len)) {
			operations[i].run();
			return;
		}
	}
	give_up("no such operation");
}

int main(int argc, char **argv)
{
	if (argc != 5)
		give_up("usage: executor DEVICE GID_INDEX PAUSE_US PATIENCE_S");
	device_name = argv[1];
	gid_index = (int)strtol(argv[2], NULL, 10);
	pause_us = strtoul(argv[3], NULL, 10);
	patience_s = strtoul(argv[4], NULL, 10);

	arena = mmap(NULL, ARENA_SIZE + PAGE + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (arena == MAP_FAILED || mprotect(arena, ARENA_SIZE, PROT_READ | PROT_WRITE) ||
	    mprotect(arena + ARENA_SIZE, PAGE, PROT_READ))
		give_up("no memory");
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		printf("$ %s\n", line);
		fflush(stdout);
		if (line[0] != '#')
			run_line();
	}
	return 0;
}
