/* `serve`: one host for many commands. Its socket appears only when all is ready. */
#include <sys/resource.h>
#include <sys/stat.h>

#include "cli/cli.h"

struct serving {
	struct server server;
	struct signals signals;
	const char *address, *dir;
	bool plain, stopped;
	struct text mount_point; /* if it was made here */
	struct stat socket;
};

static void stop(struct signals *signals, int number, bool from_process, pid_t sender)
{
	container_of(signals, struct serving, signals)->stopped = true;
}

static int show_tree(struct serving *serving, struct rdmasim_error *err)
{
	if (!serving->plain) {
		if (text_printf(&serving->mount_point, "%s/sys", serving->dir) < 0)
			return error_no_memory(err);
		mkdir(serving->dir, 0755);
		if (mkdir(serving->mount_point.data, 0755) < 0)
			text_free(&serving->mount_point);
	}
	return server_show(&serving->server, serving->dir, serving->plain, err);
}

static int start(struct serving *serving, struct rdmasim_error *err)
{
	struct rlimit files;
	int ret, fd;

	/* Each `run` that joins takes several descriptors. */
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	signal(SIGPIPE, SIG_IGN);
	serving->signals.handle = stop;
	sigemptyset(&serving->signals.caught);
	sigaddset(&serving->signals.caught, SIGTERM);
	sigaddset(&serving->signals.caught, SIGINT);
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* as under nohup */
		sigaddset(&serving->signals.caught, SIGHUP);

	ret = signals_catch(&serving->signals, &serving->server.loop, err);
	ret = ret ?: channel_check_address(serving->address, err);
	if (ret == 0 && serving->dir)
		ret = show_tree(serving, err);
	fd = ret ?: channel_bind(serving->address, err);
	if (fd < 0)
		return fd;
	lstat(serving->address, &serving->socket);
	return channel_listen(serving->server.channel, fd) < 0 ? error_no_memory(err) : 0;
}

static void clean_up(struct serving *serving)
{
	struct stat now;

	/* Another server may have been given the path since. */
	if (serving->socket.st_ino && lstat(serving->address, &now) == 0 &&
	    now.st_ino == serving->socket.st_ino)
		unlink(serving->address);
	server_release(&serving->server);
	if (serving->mount_point.len)
		rmdir(serving->mount_point.data);
	text_free(&serving->mount_point);
}

static int serve_main(const struct cli_command *command, int argc, char **argv)
{
	static const struct option options[] = {
		HOST_OPTIONS,
		{ "socket", required_argument, NULL, 's' },
		{ "mount", required_argument, NULL, 'm' },
		{ "plain", required_argument, NULL, 'p' },
		OPTIONS_END,
	};
	struct host_options host_options = { 0 };
	struct serving serving = { 0 };
	struct rdmasim_host *host;
	struct rdmasim_error err;
	int ret;

	for (int flag; (flag = next_flag(command, argc, argv, options, false)) != -1;) {
		if (flag == 's') {
			serving.address = optarg;
		} else if (flag == 'm' || flag == 'p') {
			if (serving.dir)
				usage_error(command, "give only one of --mount and --plain");
			serving.dir = optarg;
			serving.plain = flag == 'p';
		} else {
			take_host_option(command, flag, &host_options);
		}
	}
	if (optind < argc)
		usage_error(command, "unexpected argument '%s'", argv[optind]);
	if (!serving.address)
		usage_error(command, "--socket is needed");
	if (open_host(&host_options, serving.plain, &host, &err) < 0)
		return complain(&err, EXIT_REFUSED);

	ret = server_init(&serving.server, host, &err) ?: start(&serving, &err);
	while (ret == 0 && !serving.stopped) {
		ret = server_step(&serving.server, true);
		if (ret < 0)
			error_write(&err, "cannot go on serving: %s", strerror(-ret));
	}
	clean_up(&serving);
	rdmasim_host_free(host);
	return ret < 0 ? complain(&err, EXIT_REFUSED) : 0;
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
