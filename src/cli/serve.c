/* `serve`: keeps one host for many commands. The socket appears only when the host is ready. */
#include <stdio.h>
#include <sys/stat.h>

#include "base/path.h"
#include "cli/cli.h"
#include "cli/inherited.h"
#include "cli/signals.h"
#include "cli/warnings.h"
#include "model/interface.h"

#define DIRECTORY_MODE 0755

struct serving {
	const char *address;
	const char *dir; /* where to show the tree, or NULL */
	bool plain; /* show the tree as plain files, and not as a mount */

	struct server server;
	struct signals signals;
	bool stopped;
	struct channel_place place;
	struct text mount_point;
	bool made_dir, made_mount_point;
};

static void stop(struct signals *signals, const struct caught_signal *received)
{
	container_of(signals, struct serving, signals)->stopped = true;
}

static int catch_signals(struct serving *serving, struct rdmasim_error *err)
{
	struct signals *signals = &serving->signals;
	bool under_nohup = signal_is_ignored(SIGHUP);
	int ret;

	signal(SIGPIPE, SIG_IGN);
	signals->handle = stop;
	sigemptyset(&signals->caught);
	sigaddset(&signals->caught, SIGTERM);
	sigaddset(&signals->caught, SIGINT);
	if (!under_nohup)
		sigaddset(&signals->caught, SIGHUP);
	ret = signals_catch(signals, &serving->server.loop, err);
	if (ret < 0)
		return ret;
	/* A warning that is written from the background must not stop the server. */
	signal_mask(SIG_BLOCK, SIGTTOU);
	watchdog_start(signals);
	return 0;
}

/* Whether the mount would hide the socket. */
static bool socket_is_below_mount_point(const struct serving *serving)
{
	AUTO(free) char *mount_point = realpath(serving->mount_point.data, NULL);
	AUTO(free) char *socket_dir = realpath(path_of_descriptor(serving->place.dir).text, NULL);

	return mount_point && socket_dir && path_is_within(socket_dir, mount_point);
}

/* The socket's directory is looked up before the mount, which this process must never enter. */
static int mount_tree(struct serving *serving, struct rdmasim_error *err)
{
	int ret;

	if (text_printf(&serving->mount_point, "%s/sys", serving->dir) < 0)
		return error_no_memory(err);
	serving->made_dir = mkdir(serving->dir, DIRECTORY_MODE) == 0;
	serving->made_mount_point = mkdir(serving->mount_point.data, DIRECTORY_MODE) == 0;

	ret = channel_place_open(&serving->place, serving->address, err);
	if (ret < 0)
		return ret;
	if (socket_is_below_mount_point(serving))
		return error_set(err, -EINVAL, "the mount at %s would hide the socket %s",
				 serving->mount_point.data, serving->address);
	return server_show(&serving->server, serving->dir, false, err);
}

/* The socket may be in a directory that is made for the files, so they come first. */
static int write_tree(struct serving *serving, struct rdmasim_error *err)
{
	int ret = server_show(&serving->server, serving->dir, true, err);

	if (ret < 0)
		return ret;
	return channel_place_open(&serving->place, serving->address, err);
}

static int open_socket(struct serving *serving, struct rdmasim_error *err)
{
	int fd = channel_place_bind(&serving->place, err);

	if (fd < 0)
		return fd;
	if (channel_listen(serving->server.channel, fd) < 0)
		return error_no_memory(err);
	return 0;
}

static int start(struct serving *serving, struct rdmasim_host *host, struct rdmasim_error *err)
{
	int ret = server_init(&serving->server, host, err);

	if (ret < 0)
		return ret;
	inherited_raise_limit();
	ret = warnings_begin(&serving->server.loop, err);
	if (ret < 0)
		return ret;
	ret = catch_signals(serving, err);
	if (ret < 0)
		return ret;

	if (!serving->dir)
		ret = channel_place_open(&serving->place, serving->address, err);
	else if (serving->plain)
		ret = write_tree(serving, err);
	else
		ret = mount_tree(serving, err);
	if (ret < 0)
		return ret;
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

static void clean_up(struct serving *serving, bool has_started)
{
	signals_leave_to_watchdog(&serving->signals);
	channel_place_close(&serving->place);
	server_release(&serving->server);
	if (serving->made_mount_point)
		rmdir(serving->mount_point.data);
	if (serving->made_dir && !has_started)
		rmdir(serving->dir);
	text_free(&serving->mount_point);
	warnings_end();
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
	struct serving serving = { .signals.watch.fd = -1, .place.dir = -1 };
	struct rdmasim_host *host;
	struct rdmasim_error err;
	bool has_started;
	int ret;

	parse_options(command, argc, argv, &serving, &host_options);
	if (host_options_open(&host_options, &host, &err) < 0)
		return cli_complain(&err, EXIT_REFUSED);
	interface_warn_of_hidden(&host->world);

	ret = start(&serving, host, &err);
	has_started = ret == 0;
	if (has_started)
		ret = serve_until_stopped(&serving, &err);
	clean_up(&serving, has_started);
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
