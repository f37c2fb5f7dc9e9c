/* Writing the wrapper's files so that no reader sees half of one, and removing them. */
#include "oci/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "oci/records.h"

#define DRAFT_SUFFIX ".rdmasim-new"
#define DIRECTORY_MODE 0700
#define MARK_MODE 0600

static struct file_path join(const char *first, const char *middle, const char *last)
{
	struct file_path path;

	if (snprintf(path.text, sizeof(path.text), "%s%s%s", first, middle, last) >= PATH_MAX)
		path.text[0] = '\0';
	return path;
}

struct file_path files_path(const char *dir, const char *name)
{
	return join(dir, "/", name);
}

struct file_path files_draft_path(const char *path)
{
	return join(path, "", DRAFT_SUFFIX);
}

/* Returns 0, or -1 with errno set. The file keeps the owner of the one that it is to replace. */
static int fill(int fd, const char *replaced, const struct text *content, mode_t mode)
{
	struct stat old;

	if (stat(replaced, &old) == 0 && fchown(fd, old.st_uid, old.st_gid) < 0)
		return -1;
	for (size_t done = 0; done < content->len;) {
		ssize_t len = write(fd, content->data + done, content->len - done);

		if (len < 0)
			return -1;
		done += len;
	}
	if (fchmod(fd, mode) < 0)
		return -1;
	return fsync(fd);
}

int files_draft(const char *path, const struct text *content, mode_t mode,
		struct rdmasim_error *err)
{
	const struct file_path draft = files_draft_path(path);
	AUTO(close) int fd = -1;
	int ret;

	if (text_status(content) < 0)
		return error_no_memory(err);
	unlink(draft.text);
	fd = open(draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (fd >= 0 && fill(fd, path, content, mode) == 0)
		return 0;
	ret = error_errno(err, "cannot write %s", path);
	unlink(draft.text);
	return ret;
}

int files_publish(const char *path, struct rdmasim_error *err)
{
	const struct file_path draft = files_draft_path(path);
	int ret;

	if (rename(draft.text, path) == 0)
		return 0;
	ret = error_errno(err, "cannot replace %s", path);
	unlink(draft.text);
	return ret;
}

int files_replace(const char *path, const struct text *content, mode_t mode,
		  struct rdmasim_error *err)
{
	int ret = files_draft(path, content, mode, err);

	return ret < 0 ? ret : files_publish(path, err);
}

int files_mark(const char *dir, const char *name, const struct text *content,
	       struct rdmasim_error *err)
{
	return files_replace(files_path(dir, name).text, content, MARK_MODE, err);
}

/*
 * A retired directory is removed, or taken back into use, only under this lock. Returns -1 for any
 * other directory. Once the lock is held, look again: the directory may have gone meanwhile.
 */
static int lock_if_retired(const char *dir)
{
	int fd = files_has(dir, FILE_RETIRED) ? open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	if (fd >= 0)
		flock(fd, LOCK_EX);
	return fd;
}

static int claim_dir(const char *dir, struct rdmasim_error *err)
{
	if (!files_has(dir, FILE_RECORDS)) {
		if (rmdir(dir) < 0 && errno == ENOTEMPTY)
			return error_set(err, -EEXIST,
					 "%s holds other files; the wrapper needs a directory of "
					 "its own",
					 dir);
		if (mkdir(dir, DIRECTORY_MODE) < 0 ||
		    mkdir(files_path(dir, FILE_RECORDS).text, DIRECTORY_MODE) < 0)
			return error_errno(err, "cannot make the directory %s", dir);
	}
	unlink(files_path(dir, FILE_RETIRED).text);
	return 0;
}

int files_claim_dir(const char *dir, struct rdmasim_error *err)
{
	int lock = lock_if_retired(dir);
	int ret = claim_dir(dir, err);

	close_auto(&lock);
	return ret;
}

void files_remove_if_unused(const char *dir)
{
	static const char *const names[] = { FILE_RUNTIME, FILE_DEFAULT_RUNTIME, FILE_PROGRAM,
					     FILE_RETIRED };
	AUTO(close) int lock = lock_if_retired(dir);

	if (lock < 0 || !files_has(dir, FILE_RETIRED))
		return;
	records_forget_ended(dir);
	if (rmdir(files_path(dir, FILE_RECORDS).text) < 0)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		unlink(files_path(dir, names[i]).text);
	rmdir(dir);
}
