/*
 * Streaming an archive into a snapshot, with libarchive. Nothing is written to disk. Of the
 * gigabytes in a sosreport, only the files of adapters, PCI functions and netdevs are kept, and the
 * outputs of a few commands.
 */
#include <archive.h>
#include <archive_entry.h>

#include "base/library.h"
#include "capture/item.h"
#include "capture/source.h"
#include "capture/text/sos.h"
#include "capture/valid.h"
#include "model/config.h"

#define BLOCK_SIZE 65536
#define RAW_INPUT_FILTER (-1) /* libarchive's number for the bytes before any decompression */

#define STEPS_KEPT 2 /* below the directory of a netdev or a PCI function */

/* Once the snapshot is this large, members outside the usual places are dropped. */
#define STRAY_ITEMS_MAX 100000
#define STRAY_SIZE_MAX (32 << 20)

/* clang-format off */
#define ARCHIVE_FUNCTIONS(X) \
	X(archive_read_new) X(archive_read_free) X(archive_read_open_fd) \
	X(archive_read_open) \
	X(archive_read_support_filter_gzip) X(archive_read_support_filter_bzip2) \
	X(archive_read_support_filter_xz) X(archive_read_support_filter_zstd) \
	X(archive_read_support_format_tar) X(archive_read_support_format_cpio) \
	X(archive_read_support_format_zip) X(archive_read_next_header) X(archive_read_data) \
	X(archive_error_string) X(archive_filter_bytes) X(archive_entry_pathname) \
	X(archive_entry_filetype) X(archive_entry_symlink) X(archive_entry_hardlink)
/* clang-format on */

struct archive_api {
	ARCHIVE_FUNCTIONS(LIBRARY_MEMBER)
};

struct unpacker {
	struct archive_api api;
	struct archive *archive;
	struct snapshot *snapshot;
	int fd;
	const struct text *head; /* what has been read from @fd and is still to be used; or NULL */
	char block[BLOCK_SIZE];
	bool seen_class_directory;
	char content[FILE_SIZE_MAX + 1]; /* the extra byte shows that a file is too large */
};

static int load_libarchive(struct archive_api *api, struct rdmasim_error *err)
{
	static const char *const names[] = { "libarchive.so.13", NULL };
	void *library = library_open(names, err);

	if (!library)
		return -ELIBACC;
	ARCHIVE_FUNCTIONS(LIBRARY_BIND)
	return 0;
}

/* Counts the steps of a relative path. A directory's path may end in '/'. */
static size_t count_steps(const char *path)
{
	char name[NAME_MAX + 1];
	size_t count = 0;

	while (snapshot_next_step(&path, name))
		count++;
	return count;
}

/* Whether the member is a netdev's directory or its link, or is not far below such a directory. */
static bool belongs_to_netdev(const char *path)
{
	const char *net = strstr(path, "/net/");

	if (!net || !(strstr(path, "class/net/") || strstr(path, "devices/")))
		return false;
	return count_steps(net + strlen("/net/")) <= 1 + STEPS_KEPT;
}

/* The same for a PCI function. */
static bool belongs_to_pci_function(const char *path)
{
	size_t steps_below = SIZE_MAX;
	char name[NAME_MAX + 1];

	while (snapshot_next_step(&path, name)) {
		if (valid_pci_address(name, strlen(name)))
			steps_below = 0;
		else if (steps_below != SIZE_MAX)
			steps_below++;
	}
	return steps_below <= STEPS_KEPT;
}

/* Whether the member tells of the machine's modules, its NUMA nodes or its name. */
static bool describes_machine(const char *path)
{
	static const char *const ends[] = { "proc/modules",	  "sys/.rdmasim",
					    "class/misc/rdma_cm", "hostname",
					    "system/node/online", "module/mlx5_core/version",
					    "initstate" };
	size_t len = strlen(path);

	if (strstr(path, "module/") && strstr(path, "/holders/"))
		return true;
	if (len && path[len - 1] == '/')
		len--;
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		size_t end_len = strlen(ends[i]);

		if (len >= end_len && after_prefix(path + len - end_len, ends[i]) &&
		    (len == end_len || path[len - end_len - 1] == '/'))
			return true;
	}
	return false;
}

static bool is_in_usual_place(const char *path)
{
	return strstr(path, "infiniband") || strstr(path, "/pci_bus/") || belongs_to_netdev(path) ||
		belongs_to_pci_function(path) || describes_machine(path);
}

/*
 * Until a member below class/infiniband turns up, the archive may be a copy of the inside of that
 * directory. A device can have any name there, so every member is kept, up to a limit.
 */
static bool should_keep(struct unpacker *unpacker, const char *path)
{
	struct snapshot *snapshot = unpacker->snapshot;

	if (strstr(path, "class/infiniband"))
		unpacker->seen_class_directory = true;
	if (is_in_usual_place(path) || sos_wants_member(path))
		return true;
	if (snapshot->items.len > STRAY_ITEMS_MAX || snapshot->arena.total > STRAY_SIZE_MAX)
		snapshot->partial = true;
	return !unpacker->seen_class_directory && !snapshot->partial;
}

/* tar pads a sysfs file with zeros, up to the size of a page, which the file claims to have. */
static size_t length_without_padding(const char *content, size_t len)
{
	if (len != RDMASIM_PAGE_SIZE && len != FILE_SIZE_MAX)
		return len;
	while (len && !content[len - 1])
		len--;
	return len;
}

CALLS_LOADED_LIBRARY static int add_file(struct unpacker *unpacker, const char *path)
{
	char *content = unpacker->content;
	size_t len = 0;

	while (len < sizeof(unpacker->content)) {
		ssize_t count = unpacker->api.archive_read_data(unpacker->archive, content + len,
								sizeof(unpacker->content) - len);

		if (count < 0)
			return ARCHIVE_FATAL;
		if (count == 0)
			break;
		len += count;
	}
	snapshot_add(unpacker->snapshot, path, S_IFREG, content,
		     length_without_padding(content, len));
	return ARCHIVE_OK;
}

/* The output of a command may be far larger than a file of sysfs. */
CALLS_LOADED_LIBRARY static int add_output(struct unpacker *unpacker, const char *path)
{
	struct snapshot *snapshot = unpacker->snapshot;
	AUTO(text_free) struct text output = { 0 };
	struct item *file;
	ssize_t count;

	do {
		count = unpacker->api.archive_read_data(unpacker->archive, unpacker->content,
							sizeof(unpacker->content));
		if (count < 0)
			return ARCHIVE_FATAL;
		if (text_append(&output, unpacker->content, count) < 0)
			snapshot_no_memory(snapshot);
	} while (count > 0 && output.len <= TEXTFILE_SIZE_MAX && !snapshot->failure);

	snapshot_add(snapshot, path, S_IFREG, "", 0);
	file = item_at(snapshot, &snapshot->root, path + strspn(path, "/"));
	if (!file || file->type != S_IFREG)
		return ARCHIVE_OK;
	if (output.len > TEXTFILE_SIZE_MAX)
		file->error = -EFBIG;
	else
		snapshot_set_data(snapshot, file, text_string(&output), output.len);
	return ARCHIVE_OK;
}

/* Adds a copy of the file that a hard link names. Returns false if that file was not kept. */
static bool add_hard_link(struct snapshot *snapshot, const char *path, const char *target)
{
	const struct item *file = item_at(snapshot, &snapshot->root, target + strspn(target, "/"));

	if (!file || file->type != S_IFREG)
		return false;
	snapshot_add(snapshot, path, S_IFREG, file->data, file->len);
	return true;
}

CALLS_LOADED_LIBRARY static int add_member(struct unpacker *unpacker, struct archive_entry *entry)
{
	const struct archive_api *api = &unpacker->api;
	const char *path = api->archive_entry_pathname(entry);
	const char *hard_link_target = api->archive_entry_hardlink(entry);
	const char *symlink_target = api->archive_entry_symlink(entry) ?: "";
	mode_t type = api->archive_entry_filetype(entry);

	if (!path || !should_keep(unpacker, path))
		return ARCHIVE_OK;
	if (hard_link_target && add_hard_link(unpacker->snapshot, path, hard_link_target))
		return ARCHIVE_OK;
	if (type == S_IFREG)
		return sos_wants_member(path) ? add_output(unpacker, path) :
						add_file(unpacker, path);
	/* Of a character device, only its presence counts. */
	if (type == S_IFCHR)
		snapshot_add(unpacker->snapshot, path, S_IFREG, "", 0);
	if (type == S_IFDIR || type == S_IFLNK)
		snapshot_add(unpacker->snapshot, path, type, symlink_target,
			     strlen(symlink_target));
	return ARCHIVE_OK;
}

/* Gives libarchive the head of a stream, and then the rest. */
static la_ssize_t read_stream(struct archive *archive, void *data, const void **block)
{
	struct unpacker *unpacker = data;
	const struct text *head = TAKE(unpacker->head);

	*block = head ? head->data : unpacker->block;
	if (head)
		return (la_ssize_t)head->len;
	return TEMP_FAILURE_RETRY(read(unpacker->fd, unpacker->block, sizeof(unpacker->block)));
}

CALLS_LOADED_LIBRARY static int add_members(struct unpacker *unpacker, struct rdmasim_error *err)
{
	const struct archive_api *api = &unpacker->api;
	struct progress *progress = unpacker->snapshot->progress;
	struct archive *archive = unpacker->archive;
	struct stat status = { 0 };
	int result;

	api->archive_read_support_filter_gzip(archive);
	api->archive_read_support_filter_bzip2(archive);
	api->archive_read_support_filter_xz(archive);
	api->archive_read_support_filter_zstd(archive);
	api->archive_read_support_format_tar(archive);
	api->archive_read_support_format_cpio(archive);
	api->archive_read_support_format_zip(archive);
	fstat(unpacker->fd, &status);

	if (unpacker->head)
		result = api->archive_read_open(archive, unpacker, NULL, read_stream, NULL);
	else
		result = api->archive_read_open_fd(archive, unpacker->fd, BLOCK_SIZE);
	while (result == ARCHIVE_OK && !unpacker->snapshot->failure) {
		struct archive_entry *entry;

		result = api->archive_read_next_header(archive, &entry);
		if (result == ARCHIVE_OK || result == ARCHIVE_WARN)
			result = add_member(unpacker, entry);
		if (progress)
			progress->report(progress,
					 api->archive_filter_bytes(archive, RAW_INPUT_FILTER),
					 status.st_size);
	}
	if (result == ARCHIVE_OK || result == ARCHIVE_EOF)
		return 0;
	return error_set(err, -EINVAL, "cannot be read as a tar, cpio or zip archive: %.200s",
			 api->archive_error_string(archive) ?: "it is damaged");
}

CALLS_LOADED_LIBRARY int source_read_archive_after(struct snapshot *snapshot,
						   const struct text *head, int fd,
						   struct rdmasim_error *err)
{
	AUTO(free) struct unpacker *unpacker = calloc(1, sizeof(*unpacker));
	int ret;

	if (!unpacker)
		return error_no_memory(err);
	ret = load_libarchive(&unpacker->api, err);
	if (ret < 0)
		return ret;
	unpacker->snapshot = snapshot;
	unpacker->fd = fd;
	unpacker->head = head;
	unpacker->archive = unpacker->api.archive_read_new();
	if (!unpacker->archive)
		return error_no_memory(err);
	ret = add_members(unpacker, err);
	unpacker->api.archive_read_free(unpacker->archive);
	return ret;
}

int source_read_archive(struct snapshot *snapshot, int fd, struct rdmasim_error *err)
{
	return source_read_archive_after(snapshot, NULL, fd, err);
}
