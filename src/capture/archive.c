/*
 * Streaming an archive into a snapshot, with libarchive. Nothing is written out. Of a sosreport's
 * gigabytes only the adapters' files, their PCI functions and the netdevs are kept.
 */
#include <archive.h>
#include <archive_entry.h>

#include "base/library.h"
#include "base/progress.h"
#include "capture/snapshot.h"

#define BLOCK_SIZE 65536
#define STRAY_ITEMS_MAX 100000
#define STRAY_SIZE_MAX (32 << 20)

/* clang-format off */
#define ARCHIVE_FUNCTIONS(X) \
	X(archive_read_new) X(archive_read_free) X(archive_read_open_fd) \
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

struct unpacking {
	struct archive_api api;
	struct archive *archive;
	struct snapshot *snapshot;
	bool seen_class;
	char content[FILE_SIZE_MAX + 1];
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

/* Whether a member is an adapter's, a PCI function's own, or a netdev's own. */
static bool in_usual_place(const char *path)
{
	const char *last = strrchr(path, '/'), *dir = last, *net = strstr(path, "/net/");

	while (dir && dir > path && dir[-1] != '/')
		dir--;
	if (net && (strstr(path, "class/net/") || strstr(path, "devices/")) && dir <= net + 5)
		return true;
	return strstr(path, "infiniband") || (dir && is_pci_address(dir, last - dir));
}

/* Until a class directory turns up, the archive may be the inside of one, where any name goes. */
static bool wanted(struct unpacking *unpacking, const char *path)
{
	struct snapshot *snapshot = unpacking->snapshot;

	unpacking->seen_class |= strstr(path, "class/infiniband") != NULL;
	if (in_usual_place(path))
		return true;
	snapshot->partial |= snapshot->items.len > STRAY_ITEMS_MAX ||
		snapshot->arena.total > STRAY_SIZE_MAX;
	return !unpacking->seen_class && !snapshot->partial;
}

CALLS_LOADED_LIBRARY static int take_file(struct unpacking *unpacking, const char *path)
{
	size_t len = 0;
	ssize_t got = 1;

	while (got > 0 && len < sizeof(unpacking->content)) {
		got = unpacking->api.archive_read_data(unpacking->archive, unpacking->content + len,
						       sizeof(unpacking->content) - len);
		len += MAX(got, 0);
	}
	/* tar pads a sysfs file with zeros, up to the page that it claimed to hold. */
	if (len == RDMASIM_PAGE_SIZE || len == FILE_SIZE_MAX)
		while (len && !unpacking->content[len - 1])
			len--;
	snapshot_add(unpacking->snapshot, path, S_IFREG, unpacking->content, len);
	return got < 0 ? ARCHIVE_FATAL : ARCHIVE_OK;
}

CALLS_LOADED_LIBRARY static int take_member(struct unpacking *unpacking,
					    struct archive_entry *entry)
{
	const struct archive_api *api = &unpacking->api;
	struct snapshot *snapshot = unpacking->snapshot;
	const char *path = api->archive_entry_pathname(entry);
	const char *twin = api->archive_entry_hardlink(entry);
	const char *target = api->archive_entry_symlink(entry) ?: "";
	mode_t type = api->archive_entry_filetype(entry);
	const struct item *first;

	if (!path || !wanted(unpacking, path))
		return ARCHIVE_OK;
	first = twin ? item_at(snapshot, &snapshot->root, twin + strspn(twin, "/")) : NULL;
	if (first && first->type == S_IFREG)
		snapshot_add(snapshot, path, S_IFREG, first->data, first->len);
	else if (type == S_IFREG)
		return take_file(unpacking, path);
	else if (type == S_IFDIR || type == S_IFLNK)
		snapshot_add(snapshot, path, type, target, strlen(target));
	return ARCHIVE_OK;
}

CALLS_LOADED_LIBRARY static int take_members(struct unpacking *unpacking, int fd,
					     struct rdmasim_error *err)
{
	const struct archive_api *api = &unpacking->api;
	struct progress *progress = unpacking->snapshot->progress;
	struct archive *archive = unpacking->archive;
	struct archive_entry *entry;
	struct stat status = { 0 };
	int ret;

	api->archive_read_support_filter_gzip(archive);
	api->archive_read_support_filter_bzip2(archive);
	api->archive_read_support_filter_xz(archive);
	api->archive_read_support_filter_zstd(archive);
	api->archive_read_support_format_tar(archive);
	api->archive_read_support_format_cpio(archive);
	api->archive_read_support_format_zip(archive);
	fstat(fd, &status);
	ret = api->archive_read_open_fd(archive, fd, BLOCK_SIZE);
	while (ret == ARCHIVE_OK && !unpacking->snapshot->failure) {
		ret = api->archive_read_next_header(archive, &entry);
		if (ret == ARCHIVE_OK || ret == ARCHIVE_WARN)
			ret = take_member(unpacking, entry);
		if (progress)
			progress->report(progress, api->archive_filter_bytes(archive, -1),
					 status.st_size);
	}
	if (ret >= 0)
		return 0;
	return error_set(err, -EINVAL, "cannot be read as a tar, cpio or zip archive: %.200s",
			 api->archive_error_string(archive) ?: "it is damaged");
}

CALLS_LOADED_LIBRARY int snapshot_read_archive(struct snapshot *snapshot, int fd,
					       struct rdmasim_error *err)
{
	AUTO(free) struct unpacking *unpacking = calloc(1, sizeof(*unpacking));
	int ret = unpacking ? load_libarchive(&unpacking->api, err) : error_no_memory(err);

	if (ret < 0)
		return ret;
	unpacking->snapshot = snapshot;
	unpacking->archive = unpacking->api.archive_read_new();
	if (!unpacking->archive)
		return error_no_memory(err);
	ret = take_members(unpacking, fd, err);
	unpacking->api.archive_read_free(unpacking->archive);
	return ret;
}
