/*
 * The order of the steps keeps one thing true, wherever they are cut short: if containerd's
 * configuration names the wrapper, on disk or in containerd's memory, the wrapper's files are
 * there. Only a restart command that reports failure is trusted to have loaded nothing.
 */
#include "cri/install.h"

#include <fcntl.h>
#include <libgen.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "base/textfile.h"
#include "cri/dump.h"
#include "cri/marks.h"
#include "oci/records.h"
#include "oci/spawn.h"
#include "session/client.h"
#include "transport/sandbox/container.h"

#define PROGRAM_MODE 0700

struct config_file {
	struct file_path path; /* with its links followed, so that they stay links */
	mode_t mode;
	struct text current;
	struct text original; /* without rdmasim's edits */
};

static void config_file_free_auto(struct config_file *file)
{
	text_free(&file->current);
	text_free(&file->original);
}

static int missing_config(const char *path, struct rdmasim_error *err)
{
	return error_errno(err, "cannot read containerd's configuration, %s", path);
}

static int read_config_file(const char *path, struct config_file *file, struct rdmasim_error *err)
{
	struct stat status;
	int ret;

	if (!realpath(path, file->path.text) || stat(path, &status) < 0)
		return missing_config(path, err);
	file->mode = status.st_mode & ~S_IFMT;
	ret = textfile_read(path, &file->current, err);
	if (ret < 0)
		return ret;
	return marks_undo(path, &file->current, &file->original, err);
}

static bool is_current(const struct config_file *file, const struct text *text)
{
	return same(text_string(&file->current), text_string(text));
}

int cri_lock(const struct installation *installation, struct rdmasim_error *err)
{
	AUTO(free) char *path = strdup(installation->config);
	AUTO(close) int dir = path ? open(dirname(path), O_RDONLY | O_CLOEXEC) : -1;

	if (dir < 0)
		return missing_config(installation->config, err);
	if (flock(dir, LOCK_EX | LOCK_NB) < 0)
		return error_set(err, -EBUSY, "another `rdmasim cri` is looking after %s",
				 installation->config);
	return take_fd(&dir);
}

static int restart_containerd(const struct installation *installation, struct rdmasim_error *err)
{
	int ret = spawn_and_check(installation->restart, NULL, err);

	return ret < 0 ? error_prefix(err, ret, "cannot restart containerd") : 0;
}

static int have_draft_checked(const struct installation *installation,
			      const struct config_file *file, const struct config_edit *edit,
			      struct rdmasim_error *err)
{
	const struct file_path draft = files_draft_path(file->path.text);
	AUTO(text_free) struct text dump = { 0 };
	int ret =
		dump_draft(installation->containerd, installation->config, draft.text, &dump, err);

	if (ret < 0)
		return error_prefix(err, ret, "%s: cannot have the new configuration checked",
				    installation->config);
	return config_check_dump(edit, text_string(&dump), err);
}

static bool is_in_memory(const char *path)
{
	struct statfs filesystem;

	return statfs(path, &filesystem) == 0 && filesystem.f_type == TMPFS_MAGIC;
}

/* With its default runtime gone, a node could start no pod, not even the one that would mend it. */
static int check_lasts_as_long_as_config(const struct installation *installation,
					 struct rdmasim_error *err)
{
	if (is_in_memory(installation->dir) && !is_in_memory(installation->config))
		return error_set(err, -EINVAL,
				 "%s is in memory, so a reboot would leave containerd without its "
				 "runtime; choose a directory on disk",
				 installation->dir);
	return 0;
}

static int copy_program(const struct installation *installation, struct rdmasim_error *err)
{
	const struct file_path path = files_path(installation->dir, FILE_PROGRAM);
	const char *const argv[] = { path.text, "--version", NULL };
	AUTO(text_free) struct text program = { 0 };
	AUTO(text_free) struct text version = { 0 };
	int ret = text_read(&program, installation->program, CRI_PROGRAM_SIZE_MAX);

	if (ret < 0)
		return error_set(err, ret, "cannot read this program: %s", strerror(-ret));
	ret = files_replace(path.text, &program, PROGRAM_MODE, err);
	if (ret < 0)
		return ret;
	ret = spawn_and_check(argv, &version, err);
	if (ret < 0)
		return error_prefix(err, ret,
				    "the node needs the static rdmasim, in a directory from which "
				    "programs may run");
	return 0;
}

/* Both scripts are always written, since an older pod may have begun with either. */
static int write_files(const struct installation *installation, const char *runtime,
		       struct rdmasim_error *err)
{
	struct runtime_settings settings = {
		.dir = installation->dir,
		.runtime = runtime,
		.socket = installation->socket,
		.required = true,
	};
	int ret = files_claim_dir(installation->dir, err);

	if (ret == 0)
		ret = check_lasts_as_long_as_config(installation, err);
	if (ret == 0)
		ret = copy_program(installation, err);
	if (ret == 0)
		ret = settings_write(&settings, FILE_RUNTIME, err);
	if (ret < 0)
		return ret;
	settings.required = false;
	settings.idle = !installation->as_default;
	settings.except_namespaces = installation->except_namespaces;
	settings.except_count = installation->except_count;
	ret = settings_write(&settings, FILE_DEFAULT_RUNTIME, err);
	if (ret < 0)
		return ret;
	records_forget_ended(installation->dir);
	return sandbox_make_devices_dir(DEVICES_DIR, err);
}

/* The file alone does not tell, since an installer may have been killed before its restart. */
static bool containerd_has_read(const struct config_edit *edit)
{
	AUTO(text_free) struct text in_use = { 0 };

	return textfile_read(files_path(edit->dir, FILE_IN_USE).text, &in_use, NULL) == 0 &&
		same(text_string(&in_use), text_string(&edit->text));
}

/* Until the restart has succeeded the mark is empty: it keeps the files, and matches no edit. */
static int put_in_use(const struct installation *installation, const struct config_file *file,
		      const struct config_edit *edit, struct rdmasim_error *err)
{
	const bool was_in_use = files_has(installation->dir, FILE_IN_USE);
	int ret = files_mark(installation->dir, FILE_IN_USE, &(struct text){ 0 }, err);

	if (ret == 0)
		ret = files_publish(file->path.text, err);
	if (ret == 0)
		ret = restart_containerd(installation, err);
	if (ret == 0)
		return files_mark(installation->dir, FILE_IN_USE, &edit->text, err);
	if (!was_in_use)
		unlink(files_path(installation->dir, FILE_IN_USE).text);
	return ret;
}

static int try_to_install(const struct installation *installation, struct rdmasim_error *err)
{
	AUTO(config_file_free) struct config_file file = { 0 };
	AUTO(config_edit_free)
	struct config_edit edit = {
		.file = installation->config,
		.dir = installation->dir,
		.as_default = installation->as_default,
	};
	int ret = read_config_file(installation->config, &file, err);

	if (ret == 0)
		ret = config_add_wrapper(&edit, &file.original, err);
	if (ret == 0)
		ret = files_draft(file.path.text, &edit.text, file.mode, err);
	if (ret < 0)
		return ret;
	ret = have_draft_checked(installation, &file, &edit, err);
	if (ret == 0)
		ret = write_files(installation, edit.runtime.data, err);
	if (ret == 0 && !(is_current(&file, &edit.text) && containerd_has_read(&edit)))
		ret = put_in_use(installation, &file, &edit, err);
	unlink(files_draft_path(file.path.text).text);
	return ret;
}

int cri_install(const struct installation *installation, struct rdmasim_error *err)
{
	int ret = try_to_install(installation, err);

	if (ret < 0 && files_has(installation->dir, FILE_RECORDS))
		cri_uninstall(installation, NULL);
	return ret;
}

static int retire_files(const char *dir, struct rdmasim_error *err)
{
	int ret;

	if (!files_has(dir, FILE_RECORDS))
		return 0;
	unlink(files_path(dir, FILE_IN_USE).text);
	rmdir(DEVICES_DIR); /* A real adapter's devices keep it. */
	ret = files_mark(dir, FILE_RETIRED, &(struct text){ 0 }, err);
	if (ret == 0)
		files_remove_if_unused(dir);
	return ret;
}

int cri_uninstall(const struct installation *installation, struct rdmasim_error *err)
{
	const bool is_in_use = files_has(installation->dir, FILE_IN_USE);
	AUTO(config_file_free) struct config_file file = { 0 };
	int ret = read_config_file(installation->config, &file, err);
	int restarted = 0;
	bool is_edited;

	if (ret == 0)
		ret = config_check_unwrapped(installation->config, text_string(&file.original),
					     err);
	if (ret < 0)
		return ret;
	is_edited = !is_current(&file, &file.original);
	if (is_edited)
		ret = files_replace(file.path.text, &file.original, file.mode, err);
	if (ret < 0)
		return ret;
	if (is_edited || is_in_use)
		restarted = restart_containerd(installation, err);
	if (restarted < 0 && is_in_use)
		return restarted;
	ret = retire_files(installation->dir, err);
	return ret < 0 ? ret : restarted;
}
