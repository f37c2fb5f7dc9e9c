/*
 * Captured trees. The first byte's lowest bit asks for anonymizing. After an 'A' or a 'B' comes an
 * archive; otherwise lines of PATH=CONTENT, PATH>TARGET or PATH, which mutate far better. In a
 * content, '~' stands for a newline. Whatever the tree holds, the result must be a host that loads.
 */
#include "capture/capture.h"

#include <sys/mman.h>

#include "fuzz.h"

static void add_line(struct snapshot *snapshot, char *line, size_t len)
{
	size_t path_len = strcspn(line, "=>");
	char mark = line[path_len];
	char *rest = line + path_len + !!mark;
	mode_t type = mark ? S_IFLNK : S_IFDIR;

	if (mark == '=')
		type = S_IFREG;
	line[path_len] = '\0';
	for (char *at = rest; at < line + len; at++)
		*at = *at == '~' ? '\n' : *at;
	snapshot_add(snapshot, line, type, rest, line + len - rest);
}

static int add_lines(struct snapshot *snapshot, const uint8_t *data, size_t size)
{
	AUTO(text_free) struct text copy = { 0 };

	text_append(&copy, data, size);
	REQUIRE(text_put(&copy, "\n") == 0);
	for (char *line = copy.data, *end; (end = memchr(line, '\n', copy.data + copy.len - line));
	     line = end + 1) {
		*end = '\0';
		add_line(snapshot, line, end - line);
	}
	return 0;
}

static int add_archive(struct snapshot *snapshot, const uint8_t *data, size_t size,
		       struct rdmasim_error *err)
{
	AUTO(close) int fd = memfd_create("archive", 0);

	REQUIRE(pwrite(fd, data, size, 0) == (ssize_t)size);
	return snapshot_read_archive(snapshot, fd, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(text_free) struct text out = { 0 };
	struct input input = { data, size };
	uint8_t kind = take_byte(&input);
	const struct capture_options options = { .anonymize = kind & 1 };
	struct rdmasim_host *host = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);
	struct snapshot snapshot;
	struct rdmasim_error err;
	int ret;

	snapshot_init(&snapshot, NS_PER_S, NULL);
	ret = kind == 'A' || kind == 'B' ? add_archive(&snapshot, input.data, input.left, &err) :
					   add_lines(&snapshot, input.data, input.left);
	ret = ret ?: capture_host(&snapshot, &options, &out, &err);
	if (ret == 0) {
		REQUIRE(rdmasim_host_load_text(host, "result", out.data, out.len, &err) == 0);
	} else {
		check_message(&err, "");
		if (ret == -EPROTO && !strstr(err.message, "limit")) {
			fprintf(stderr, "%s\n", err.message);
			abort();
		}
	}
	snapshot_free(&snapshot);
	rdmasim_host_free(host);
	return 0;
}
