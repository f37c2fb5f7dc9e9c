/* The paths service: its rules, its start and its end. */
#include "transport/paths/service.h"

#include <sys/syscall.h>

#include "base/random.h"
#include "transport/paths/open_node.h"

#ifndef SYS_fchmodat2
#define SYS_fchmodat2 452 /* since Linux 6.6, on every machine */
#endif

/* clang-format off */
#define ON_FILE { TRAP_ARG_IS_OWN_FILE(0) }
#define ALWAYS { { 0 } }

/* The path is the first argument, or follows a directory's descriptor. */
#define PATH(...) { .path = 0, __VA_ARGS__ }
#define PATH_AT(...) { .path = 1, .has_directory = true, __VA_ARGS__ }

/* The C library makes fstat() from these calls, and that must stay untrapped on other files. */
#define STAT_RULES(nr, arg, handler) \
	{ nr, { TRAP_ARG_LACKS(arg, AT_EMPTY_PATH) }, handler, PATH_AT(.flags = (arg)) }, \
	{ nr, { TRAP_ARG_IS(0, (uint32_t)AT_FDCWD) }, handler, PATH_AT(.flags = (arg)) }, \
	{ nr, ON_FILE, handler, PATH_AT(.flags = (arg)) }

/* The calls that programs make most often come first, since the filter tests them in this order. */
const struct trap_rule paths_rules[] = {
	{ SYS_openat, ALWAYS, paths_on_open, PATH_AT(.opens = true) },
	STAT_RULES(SYS_newfstatat, 3, paths_on_stat),
	STAT_RULES(SYS_statx, 2, paths_on_statx),
	{ SYS_read, ON_FILE, paths_on_transfer },
	{ SYS_write, ON_FILE, paths_on_transfer },
	{ SYS_fstat, ON_FILE, paths_on_fstat },
	{ SYS_lseek, ON_FILE, paths_on_lseek },
	{ SYS_pread64, ON_FILE, paths_on_transfer },
	{ SYS_pwrite64, ON_FILE, paths_on_transfer },
	{ SYS_getdents64, ON_FILE, paths_on_getdents },
	{ SYS_ioctl, ON_FILE, paths_on_ioctl },
	{ SYS_fcntl, { TRAP_ARG_IS(1, F_GETFL), TRAP_ARG_IS_OWN_FILE(0) }, paths_on_get_flags },
	{ SYS_fcntl, { TRAP_ARG_IS(1, F_DUPFD), TRAP_ARG_IS_OWN_FILE(0) }, trap_on_fcntl_dup_file },
	{ SYS_fcntl, { TRAP_ARG_IS(1, F_DUPFD_CLOEXEC), TRAP_ARG_IS_OWN_FILE(0) },
	  trap_on_fcntl_dup_file },
	{ SYS_readlinkat, ALWAYS, paths_on_readlink, PATH_AT(.keeps_link = true) },
	{ SYS_faccessat, ALWAYS, paths_on_access, PATH_AT() },
	{ SYS_faccessat2, ALWAYS, paths_on_access, PATH_AT(.flags = 3) },

#ifdef SYS_open /* newer architectures have only the calls that take a directory */
	{ SYS_open, ALWAYS, paths_on_open, PATH(.opens = true) },
	{ SYS_stat, ALWAYS, paths_on_stat, PATH() },
	{ SYS_lstat, ALWAYS, paths_on_stat, PATH(.keeps_link = true) },
	{ SYS_readlink, ALWAYS, paths_on_readlink, PATH(.keeps_link = true) },
	{ SYS_access, ALWAYS, paths_on_access, PATH() },
	{ SYS_dup2, ON_FILE, trap_on_dup2_file },
	{ SYS_creat, ALWAYS, paths_on_creat, PATH(.opens = true) },
	{ SYS_mkdir, ALWAYS, paths_on_mkdir, PATH(.keeps_link = true) },
	{ SYS_mknod, ALWAYS, paths_on_mknod, PATH(.keeps_link = true) },
	{ SYS_symlink, ALWAYS, paths_on_symlink, { .path = 1, .keeps_link = true } },
	{ SYS_link, ALWAYS, paths_on_link, PATH(.keeps_link = true) },
	{ SYS_rename, ALWAYS, paths_on_rename, PATH(.keeps_link = true) },
	{ SYS_unlink, ALWAYS, paths_on_unlink, PATH(.keeps_link = true) },
	{ SYS_rmdir, ALWAYS, paths_on_rmdir, PATH(.keeps_link = true) },
	{ SYS_chmod, ALWAYS, paths_on_chmod, PATH() },
	{ SYS_chown, ALWAYS, paths_on_chown, PATH() },
	{ SYS_lchown, ALWAYS, paths_on_chown, PATH(.keeps_link = true) },
#endif
#ifdef SYS_renameat
	{ SYS_renameat, ALWAYS, paths_on_rename, PATH_AT(.keeps_link = true) },
#endif

	{ SYS_readv, ON_FILE, paths_on_transfer },
	{ SYS_writev, ON_FILE, paths_on_transfer },
	{ SYS_preadv, ON_FILE, paths_on_transfer },
	{ SYS_pwritev, ON_FILE, paths_on_transfer },
	{ SYS_preadv2, ON_FILE, paths_on_transfer },
	{ SYS_pwritev2, ON_FILE, paths_on_transfer },
	{ SYS_sendfile, ON_FILE, paths_on_splice },
	{ SYS_sendfile, { TRAP_ARG_IS_OWN_FILE(1) }, paths_on_splice },
	{ SYS_splice, ON_FILE, paths_on_splice },
	{ SYS_splice, { TRAP_ARG_IS_OWN_FILE(2) }, paths_on_splice },
	{ SYS_dup, ON_FILE, trap_on_dup_file },
	{ SYS_dup3, ON_FILE, trap_on_dup2_file },
	{ SYS_fstatfs, ON_FILE, paths_on_fstatfs },
	{ SYS_fchdir, ON_FILE, paths_on_fchdir },
	{ SYS_fsync, ON_FILE, paths_on_fsync },
	{ SYS_fdatasync, ON_FILE, paths_on_fsync },
	{ SYS_ftruncate, ON_FILE, paths_on_ftruncate },
	{ SYS_fchmod, ON_FILE, paths_on_fchmod },
	{ SYS_fchown, ON_FILE, paths_on_fchown },
	{ SYS_flistxattr, ON_FILE, paths_on_flistxattr },

	{ SYS_openat2, ALWAYS, paths_on_openat2, PATH_AT(.opens = true) },
	{ SYS_statfs, ALWAYS, paths_on_statfs, PATH() },
	{ SYS_chdir, ALWAYS, paths_on_chdir, PATH() },
	{ SYS_getcwd, ALWAYS, paths_on_getcwd },
	{ SYS_getxattr, ALWAYS, paths_on_getxattr, PATH() },
	{ SYS_lgetxattr, ALWAYS, paths_on_getxattr, PATH(.keeps_link = true) },
	{ SYS_listxattr, ALWAYS, paths_on_listxattr, PATH() },
	{ SYS_llistxattr, ALWAYS, paths_on_listxattr, PATH(.keeps_link = true) },
	{ SYS_setxattr, ALWAYS, paths_on_setxattr, PATH() },
	{ SYS_lsetxattr, ALWAYS, paths_on_setxattr, PATH(.keeps_link = true) },
	{ SYS_removexattr, ALWAYS, paths_on_setxattr, PATH() },
	{ SYS_lremovexattr, ALWAYS, paths_on_setxattr, PATH(.keeps_link = true) },
	{ SYS_mkdirat, ALWAYS, paths_on_mkdir, PATH_AT(.keeps_link = true) },
	{ SYS_mknodat, ALWAYS, paths_on_mknod, PATH_AT(.keeps_link = true) },
	{ SYS_symlinkat, ALWAYS, paths_on_symlink,
	  { .path = 2, .has_directory = true, .keeps_link = true } },
	{ SYS_linkat, ALWAYS, paths_on_link, PATH_AT(.keeps_link = true) },
	{ SYS_renameat2, ALWAYS, paths_on_rename, PATH_AT(.keeps_link = true) },
	{ SYS_unlinkat, ALWAYS, paths_on_unlinkat, PATH_AT(.keeps_link = true) },
	{ SYS_fchmodat, ALWAYS, paths_on_chmod, PATH_AT() },
	{ SYS_fchmodat2, ALWAYS, paths_on_chmod, PATH_AT(.flags = 3) },
	{ SYS_fchownat, ALWAYS, paths_on_chown, PATH_AT(.flags = 4) },
	{ SYS_utimensat, { TRAP_ARG_IS_NOT_ZERO(1) }, paths_on_utimes, PATH_AT(.flags = 3) },
	{ SYS_utimensat, ON_FILE, paths_on_utimes, PATH_AT(.flags = 3) },
	{ SYS_truncate, ALWAYS, paths_on_truncate, PATH() },
	{ 0 },
};
/* clang-format on */

static bool owns_socket(struct trap_service *service, uint64_t inode)
{
	return map_get(&paths_of(service)->open_nodes, inode) != NULL;
}

static void paths_free(struct trap_service *service)
{
	struct paths *paths = paths_of(service);

	open_nodes_free(paths);
	free(paths);
}

int paths_start(const struct trap_options *trap_options, const struct paths_options *options,
		struct trap_service **service, struct rdmasim_error *err)
{
	static const struct trap_service_ops ops = {
		.owns_socket = owns_socket,
		.free = paths_free,
	};
	struct paths *paths = calloc(1, sizeof(*paths));

	if (!paths)
		return error_no_memory(err);
	paths->service.ops = &ops;
	paths->trap = trap_options;
	paths->options = options;
	paths->tree = options->tree;
	paths->uid = options->uid;
	paths->gid = options->gid;
	paths->started = time(NULL);
	paths->token = random_number();
	machine_init(&paths->machine);
	*service = &paths->service;
	return 0;
}
