/* `serve`: keeps one host for many commands. The socket appears only when the host is ready. */
#include <sys/resource.h>
#include <sys/stat.h>

#include "cli/cli.h"

struct serving {
	const char *address;
	const char *dir; /* where to show the tree, or NULL */
	bool plain; /* show the tree as plain files, and not as a mount */

	struct server server;
	struct signals signals;
	bool stopped;
	struct text made_mount_point; /* empty unless this process made the directory */
	ino_t socket_inode; /* 0 unless this process made a socket file */
};

static void stop(struct signals *signals, const struct caught_signal *received)
{
	container_of(signals, struct serving, signals)->stopped = true;
}

static int catch_signals(struct serving *serving, struct rdmasim_error *err)
{
	struct signals *signals = &serving->signals;
	bool under_nohup = signal(SIGHUP, SIG_IGN) == SIG_IGN;

	signal(SIGPIPE, SIG_IGN);
	signals->handle = stop;
	sigemptyset(&signals->caught);
	sigaddset(&signals->caught, SIGTERM);
	sigaddset(&signals->caught, SIGINT);
	if (!under_nohup)
		sigaddset(&signals->caught, SIGHUP);
	return signals_catch(signals, &serving->server.loop, err);
}

/* Each `run` that joins the host takes several descriptors. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static int show_tree(struct serving *serving, struct rdmasim_error *err)
{
	if (!serving->plain) {
		if (text_printf(&serving->made_mount_point, "%s/sys", serving->dir) < 0)
			return error_no_memory(err);
		mkdir(serving->dir, 0755);
		if (mkdir(serving->made_mount_point.data, 0755) < 0)
			text_free(&serving->made_mount_point);
	}
	return server_show(&serving->server, serving->dir, serving->plain, err);
}

/* Returns 0 if nothing is at @path. */
static ino_t inode_at(const char *path)
{
	struct stat status;

	if (lstat(path, &status) < 0)
		return 0;
	return status.st_ino;
}

static int open_socket(struct serving *serving, struct rdmasim_error *err)
{
	int fd = channel_bind(serving->address, err);

	if (fd < 0)
		return fd;
	serving->socket_inode = inode_at(serving->address);
	if (channel_listen(serving->server.channel, fd) < 0)
		return error_no_memory(err);
	return 0;
}

static int start(struct serving *serving, struct rdmasim_host *host, struct rdmasim_error *err)
{
	int ret = server_init(&serving->server, host, err);

	if (ret < 0)
		return ret;
	raise_descriptor_limit();
	ret = catch_signals(serving, err);
	if (ret < 0)
		return ret;
	ret = channel_check_address(serving->address, err);
	if (ret < 0)
		return ret;
	if (serving->dir) {
		ret = show_tree(serving, err);
		if (ret < 0)
			return ret;
	}
	return open_socket(serving, err);
}

static int serve_until_stopped(struct serving *serving, struct rdmasim_error *err)
{
	while (!serving->stopped) {
		int ret = server_step(&serving->server, true);

		if (ret < 0)
			return error_set(err, ret, "cannot go on serving: %s", strerror(-ret));
	}
	return 0;
}

static void clean_up(struct serving *serving)
{
	/* Another server may have put its own socket at the path since. */
	if (serving->socket_inode != 0 && inode_at(serving->address) == serving->socket_inode)
		unlink(serving->address);
	server_release(&serving->server);
	if (serving->made_mount_point.len > 0)
		rmdir(serving->made_mount_point.data);
	text_free(&serving->made_mount_point);
}

static void parse_options(const struct cli_command *command, int argc, char **argv,
			  struct serving *serving, struct host_options *host_options)
{
	static const struct option options[] = {
		HOST_OPTIONS,
		OPTION_VALUE("socket", 's'),
		OPTION_VALUE("mount", 'm'),
		OPTION_VALUE("plain", 'p'),
		OPTIONS_END,
	};
	int flag;

	while ((flag = cli_next_flag(command, argc, argv, options, false)) != -1) {
		switch (flag) {
		case 's':
			serving->address = optarg;
			break;
		case 'm':
		case 'p':
			if (serving->dir)
				cli_usage_error(command, "give only one of --mount and --plain");
			serving->dir = optarg;
			serving->plain = flag == 'p';
			break;
		default:
			host_options_take(command, flag, host_options);
		}
	}
	if (optind < argc)
		cli_usage_error(command, "unexpected argument '%s'", argv[optind]);
	if (!serving->address)
		cli_usage_error(command, "--socket is needed");
	host_options->static_files = serving->plain;
}

static int serve_main(const struct cli_command *command, int argc, char **argv)
{
	struct host_options host_options = { 0 };
	struct serving serving = { 0 };
	struct rdmasim_host *host;
	struct rdmasim_error err;
	int ret;

	parse_options(command, argc, argv, &serving, &host_options);
	if (host_options_open(&host_options, &host, &err) < 0)
		return cli_complain(&err, EXIT_REFUSED);

	ret = start(&serving, host, &err);
	if (ret == 0)
		ret = serve_until_stopped(&serving, &err);
	clean_up(&serving);
	rdmasim_host_free(host);
	if (ret < 0)
		return cli_complain(&err, EXIT_REFUSED);
	return 0;
}

const struct cli_command serve_command = {
	.name = "serve",
	.summary = "Keep a host for many commands, until stopped",
	.usage = "[HOST OPTIONS] --socket PATH [--mount DIR | --plain DIR]",
	.help = "  --socket PATH     for `run` and `ctl`; it appears when the host is ready\n"
		"  --mount DIR       also show the tree at DIR/sys\n"
		"  --plain DIR       also keep it as plain files in DIR/sys\n" HOST_OPTIONS_HELP
		"\nExample:\n"
		"  rdmasim serve --host gpu-ib-8 --socket /tmp/host.sock &\n"
		"  rdmasim ctl --socket /tmp/host.sock link mlx5_3/1 down\n"
		"  rdmasim run --socket /tmp/host.sock -- rdma link\n",
	.run = serve_main,
};
