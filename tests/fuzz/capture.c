/*
 * Captured trees. Whatever a tree holds, the result must be a host file that loads.
 *
 * If the input's first byte is odd, the capture is anonymized. If that byte is 'A' or 'B', an
 * archive follows. Otherwise lines follow, which mutate far better than an archive does:
 *
 *	PATH=CONTENT    a file
 *	PATH>TARGET     a symbolic link
 *	PATH            a directory
 *
 * In a content or a target, '~' stands for a newline.
 */
#include "capture/capture.h"

#include <sys/mman.h>

#include "capture/source.h"
#include "fuzz.h"

/* @line has a NUL after its @len bytes, and may have NULs among them. */
static void add_line(struct snapshot *snapshot, char *line, size_t len)
{
	char *separator = line + strcspn(line, "=>");
	char *data = separator + 1;
	char *end = line + len;
	mode_t type = *separator == '=' ? S_IFREG : S_IFLNK;

	if (!*separator) {
		snapshot_add(snapshot, line, S_IFDIR, "", 0);
		return;
	}
	*separator = '\0';
	for (char *at = data; at < end; at++)
		if (*at == '~')
			*at = '\n';
	snapshot_add(snapshot, line, type, data, end - data);
}

static void add_lines(struct snapshot *snapshot, const uint8_t *data, size_t size)
{
	AUTO(text_free) struct text copy = { 0 };
	size_t offset = 0;

	text_append(&copy, data, size);
	REQUIRE(text_put(&copy, "\n") == 0);
	while (offset < copy.len) {
		char *line = copy.data + offset;
		char *newline = memchr(line, '\n', copy.len - offset);
		size_t len = newline - line;

		line[len] = '\0';
		add_line(snapshot, line, len);
		offset += len + 1;
	}
}

static int add_archive(struct snapshot *snapshot, const uint8_t *data, size_t size,
		       struct rdmasim_error *err)
{
	AUTO(close) int fd = memfd_create("archive", 0);

	REQUIRE(pwrite(fd, data, size, 0) == (ssize_t)size);
	return source_read_archive(snapshot, fd, err);
}

static void check_loads(const struct text *host_file)
{
	struct rdmasim_host *host = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);
	struct rdmasim_error err;

	REQUIRE(rdmasim_host_load_text(host, "result", host_file->data, host_file->len, &err) == 0);
	rdmasim_host_free(host);
}

/* The loader may refuse a capture's own result only because the result passes a limit. */
static void check_refusal(int code, const struct rdmasim_error *err)
{
	check_message(err, "");
	if (code == -EPROTO && !strstr(err->message, "limit")) {
		fprintf(stderr, "%s\n", err->message);
		abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(text_free) struct text host_file = { 0 };
	struct input input = { .data = data, .left = size };
	uint8_t first_byte = take_byte(&input);
	const struct capture_options options = { .anonymize = first_byte % 2 == 1 };
	struct snapshot snapshot;
	struct rdmasim_error err;
	int ret = 0;

	snapshot_init(&snapshot, NS_PER_S, NULL);
	if (first_byte == 'A' || first_byte == 'B')
		ret = add_archive(&snapshot, input.data, input.left, &err);
	else
		add_lines(&snapshot, input.data, input.left);
	if (ret == 0)
		ret = capture_host(&snapshot, &options, &host_file, &err);

	if (ret == 0)
		check_loads(&host_file);
	else
		check_refusal(ret, &err);
	snapshot_free(&snapshot);
	return 0;
}
