/* The manifest's format: a heading, then "TYPE HASH PATH" for each entry. Each ends in a NUL. */
#include "transport/plain/manifest.h"

#include <fcntl.h>

#include "base/parse.h"
#include "base/path.h"

#define HEADING_EXACT "rdmasim export 1"
#define HEADING_LIVE "rdmasim live 1"
#define PATH_COLUMN 19
#define MANIFEST_SIZE_MAX (1 << 30)

struct written *manifest_entry(struct map *manifest, const char *path)
{
	size_t size = strlen(path) + 1;
	uint64_t key = hash_bytes(path, size);
	struct written *written = map_probe(manifest, struct written, key, same(it->path, path));

	if (written)
		return written;
	written = calloc(1, sizeof(*written) + size);
	if (!written || map_put(manifest, key, written) < 0) {
		free(written);
		return NULL;
	}
	written->type = WRITTEN_NOTHING;
	memcpy(written->path, path, size);
	return written;
}

static bool stays_inside(const char *path)
{
	for (size_t len;; path += len + 1) {
		len = strcspn(path, "/");
		if (!path_is_file_name(path, len) || !path[len])
			return path_is_file_name(path, len);
	}
}

int manifest_load(int dir, struct map *manifest, bool *exact, struct rdmasim_error *err)
{
	const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
	AUTO(close) int fd = openat(dir, MANIFEST_NAME, flags);
	AUTO(text_free) struct text text = { 0 };
	int ret;

	*exact = false;
	if (fd < 0 && errno == ENOENT)
		return 0;
	ret = fd < 0 ? last_error() : text_read(&text, fd, MANIFEST_SIZE_MAX);
	if (ret == -ENOMEM)
		return error_no_memory(err);
	*exact = same(text_string(&text), HEADING_EXACT);
	if (ret < 0 || (!*exact && !same(text_string(&text), HEADING_LIVE)))
		return error_set(err, -EEXIST,
				 MANIFEST_NAME " is there, and rdmasim did not write it");

	for (size_t at = strlen(text.data) + 1; at < text.len; at += strlen(text.data + at) + 1) {
		const char *line = text.data + at;
		struct written *written;

		if (strlen(line) <= PATH_COLUMN || !strchr("fld", line[0]) ||
		    !stays_inside(line + PATH_COLUMN))
			return error_set(err, -EINVAL,
					 MANIFEST_NAME " is damaged; remove the whole directory");
		written = manifest_entry(manifest, line + PATH_COLUMN);
		if (!written)
			return error_no_memory(err);
		written->type = (unsigned char)line[0];
		written->hash = strtoull(line + 2, NULL, 16);
	}
	return 0;
}

int manifest_format(const struct map *manifest, bool exact, struct text *out)
{
	text_printf(out, "%s%c", exact ? HEADING_EXACT : HEADING_LIVE, 0);
	map_each(slot, manifest) {
		const struct written *written = slot->value;

		if (written->type != WRITTEN_NOTHING)
			text_printf(out, "%c %016" PRIx64 " %s%c", written->type,
				    exact ? written->hash : 0, written->path, 0);
	}
	return text_status(out);
}
