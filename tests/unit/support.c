/* The helpers of support.h, and a main() that runs the suite that is named, or all of them. */
#include "support.h"

#include <stdio.h>

#include "session/host.h"

struct rdmasim_host *host;
struct rdmasim_error last;

static VEC(char *) strings;
static size_t suite_count;
static struct suite {
	const char *name;
	const struct CMUnitTest *tests;
	size_t count;
} suites[64];

void add_suite(const char *name, const struct CMUnitTest *tests, size_t count)
{
	if (suite_count == ARRAY_SIZE(suites))
		abort();
	suites[suite_count++] = (struct suite){ name, tests, count };
}

int main(int argc, char **argv)
{
	int failed = 0, found = 0;

	for (const struct suite *suite = suites; suite < suites + suite_count; suite++) {
		if (argc > 1 && !same(argv[1], suite->name))
			continue;
		failed |= _cmocka_run_group_tests(suite->name, suite->tests, suite->count, NULL,
						  NULL);
		found++;
	}
	return failed || !found;
}

int end_test(void **state)
{
	rdmasim_host_free(TAKE(host));
	vec_each(string, &strings)
		free(*string);
	vec_free(&strings);
	return 0;
}

static char *keep(char *string)
{
	if (!string || vec_push(&strings, string) < 0)
		abort();
	return string;
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
	if (strstr(text, part))
		return;
	print_error("'%s' is not in '%s'\n", part, text);
	_fail(file, line);
}

const char *format(const char *pattern, ...)
{
	char *string;
	va_list args;

	va_start(args, pattern);
	assert_true(vasprintf(&string, pattern, args) >= 0);
	va_end(args);
	return keep(string);
}

uint64_t next_random(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return *seed >> 33;
}

void new_host(void)
{
	rdmasim_host_free(host);
	host = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);
	assert_non_null(host);
}

int try_load(const char *devices)
{
	const char *text = format("devices: [%s]", devices);

	return rdmasim_host_load_text(host, "test.yaml", text, strlen(text), &last);
}

void load(const char *devices)
{
	new_host();
	if (try_load(devices) < 0)
		fail_msg("%s: %s", devices, last.message);
}

const char *ctl(const char *line)
{
	char *output;

	if (rdmasim_host_control(host, line, &output, &last) < 0)
		fail_msg("%s: %s", line, last.message);
	return keep(output);
}

int try_ctl(const char *line)
{
	return rdmasim_host_control(host, line, NULL, &last);
}

static void keep_warning(void *data, const char *message)
{
	*(const char **)data = format("%s", message);
}

const char *warning_of(const char *line)
{
	const char *warning = "";

	rdmasim_host_on_warning(host, keep_warning, &warning);
	ctl(line);
	rdmasim_host_on_warning(host, NULL, NULL);
	return warning;
}

static const char *absolute(const char *path)
{
	return *path == '/' ? path : format("/sys/class/infiniband/%s", path);
}

const char *cat(const char *path)
{
	char *content;
	int len = rdmasim_host_read(host, absolute(path), &content, &last);

	if (len < 0)
		fail_msg("%s", last.message);
	if (len > 0 && content[len - 1] == '\n')
		content[len - 1] = '\0';
	return keep(content);
}

uint64_t number(const char *path)
{
	uint64_t value = 0;

	if (parse_number(cat(path), UINT64_MAX, &value, &last) < 0)
		fail_msg("%s: %s", path, last.message);
	return value;
}

int read_error(const char *path)
{
	AUTO(free) char *content = NULL;
	int ret = rdmasim_host_read(host, absolute(path), &content, &last);

	return MIN(ret, 0);
}

bool exists(const char *path)
{
	return read_error(path) != -ENOENT;
}

struct walk {
	struct tree_visitor visitor;
	struct text out;
	size_t count;
};

static int count_entry(struct tree_visitor *visitor, const char *name, const struct tree_node *node)
{
	container_of(visitor, struct walk, visitor)->count++;
	return 0;
}

size_t entries(const char *path)
{
	struct walk walk = { .visitor.visit = count_entry };
	struct tree *tree = host_files(host);
	struct tree_node node;

	if (tree_resolve(tree, OWN_CALL(CALL_PEEK), absolute(path), &node) < 0 ||
	    tree->ops->list(tree, OWN_CALL(CALL_PEEK), node.id, &walk.visitor) < 0)
		fail_msg("%s cannot be listed", path);
	return walk.count;
}

static int record(struct tree_visitor *visitor, const char *name, const struct tree_node *node)
{
	struct walk *walk = container_of(visitor, struct walk, visitor);
	AUTO(text_free) struct text content = { 0 };
	struct tree *tree = host_files(host);
	int ret = 0;

	if (S_ISDIR(node->mode))
		ret = tree->ops->list(tree, OWN_CALL(CALL_PEEK), node->id, visitor);
	else if (S_ISLNK(node->mode))
		ret = tree->ops->readlink(tree, OWN_CALL(CALL_PEEK), node->id, &content);
	else if (S_ISREG(node->mode))
		ret = tree->ops->content(tree, OWN_CALL(CALL_PEEK), node->id, &content);
	return text_printf(&walk->out, "%s %o %d %s\n", name, node->mode, ret,
			   text_string(&content));
}

/* A request that changes nothing may still be a hit. */
static void put_without_hits(struct text *out, const char *status)
{
	static const char key[] = ",\"hits\":";
	const char *hits;

	while ((hits = strstr(status, key))) {
		text_append(out, status, hits - status);
		status = hits + strlen(key);
		status += strspn(status, "0123456789");
	}
	text_put(out, status);
}

const char *snapshot(void)
{
	struct walk walk = { .visitor.visit = record };
	struct tree *tree = host_files(host);

	assert_int_equal(tree->ops->list(tree, OWN_CALL(CALL_PEEK), tree->root, &walk.visitor), 0);
	put_without_hits(&walk.out, ctl("status --json"));
	return keep(walk.out.data);
}

struct rdmasim_device *device(const char *name)
{
	struct rdmasim_device *dev = host_device_by_name(host, name);

	if (!dev)
		fail_msg("there is no device %s", name);
	return dev;
}

struct rdmasim_port *port_of(const char *name, uint32_t port)
{
	return device_port(device(name), port);
}

uint64_t usage(const char *name, const char *object)
{
	struct rdmasim_usage lines[16];
	size_t count = device(name)->ops.get_usage(device(name), lines, ARRAY_SIZE(lines));

	for (size_t i = 0; i < count; i++)
		if (same(lines[i].name, object))
			return lines[i].count;
	fail_msg("%s does not count %s", name, object);
	return 0;
}

const char *stat_names(const struct rdmasim_stats *stats)
{
	struct text names = { 0 };

	for (uint32_t i = 0; i < stats->count; i++)
		text_printf(&names, "%s%s", i ? " " : "", stats->descs[i].name);
	return keep(names.data);
}

uint32_t stat_index(const struct rdmasim_port *port, const char *name)
{
	for (uint32_t i = 0; i < port->stats->count; i++)
		if (same(port->stats->descs[i].name, name))
			return i;
	fail_msg("there is no counter %s", name);
	return 0;
}

uint64_t total(struct rdmasim_port *port, const char *name)
{
	uint32_t index = stat_index(port, name);

	assert_int_equal(stats_refresh_port(NO_WAIT, port), port->stats->count);
	return port->stats->values[index] + qp_counters_sum(port, index);
}

int set_optional(struct rdmasim_port *port, const char *name, bool enable)
{
	return stats_switch(NO_WAIT, port, stat_index(port, name), enable);
}

void load_scripted(struct script wanted)
{
	new_host();
	script = wanted;
	assert_int_equal(rdmasim_host_add_driver(host, &scripted_driver, &last), 0);
	if (try_load(SCRIPTED) < 0)
		fail_msg("%s", last.message);
}
