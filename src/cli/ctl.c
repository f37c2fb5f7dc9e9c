/* `ctl`: sends one action to a host that is being served. */
#include <stdio.h>

#include "cli/cli.h"
#include "hostfile/settings.h"

static int ctl_main(const struct cli_command *command, int argc, char **argv)
{
	static const struct option options[] = { OPTION_VALUE("socket", 's'), OPTIONS_END };
	AUTO(text_free) struct text out = { 0 };
	const char *address = getenv("RDMASIM_SOCKET");
	struct progress_line line;
	struct rdmasim_error warning = { .message = "" };
	struct action_line action = { .warning = &warning };
	struct rdmasim_error err;
	int ret;

	while (cli_next_flag(command, argc, argv, options, true) != -1)
		address = optarg;
	if (optind == argc)
		cli_usage_error(command, "no action is given; `rdmasim ctl --help` lists them");
	if (same(argv[optind], "help")) {
		argv[optind] = "--help";
		cli_next_flag(command, argc, argv, options, true); /* prints the help, and exits */
	}
	if (!address || !*address)
		cli_usage_error(command,
				"there is no host to control: use this under `rdmasim run`, or "
				"give --socket before the action, or set $RDMASIM_SOCKET");
	action.words = (const char *const *)argv + optind;
	action.count = argc - optind;
	progress_begin(&line, "reading packets");
	ret = client_act(address, &action, &line.progress, &out, &err);
	progress_end(&line);
	if (ret == -EUSAGE)
		return cli_complain(&err, EXIT_USAGE);
	if (ret < 0)
		return cli_complain(&err, EXIT_REFUSED);
	if (warning.message[0])
		fprintf(stderr, "rdmasim: warning: %s\n", warning.message);
	return cli_print_text(text_string(&out), out.len);
}

static void list_actions(void)
{
	AUTO(text_free) struct text operations = { 0 };
	AUTO(text_free) struct text keys = { 0 };
	AUTO(text_free) struct text actions = { 0 };

	control_list_operations(&operations);
	printf("\nOperations of a driver (OP):%s", text_string(&operations));
	setting_list_device_keys(&keys);
	printf("\nKeys of a device, for set (KEY):%s", text_string(&keys));
	control_usage(&actions);
	printf("\nActions (TARGET is DEV, DEV/PORT, a netdev or a pattern; see "
	       "rdmasim-actions(7)):\n%s",
	       text_string(&actions));
}

const struct cli_command ctl_command = {
	.name = "ctl",
	.summary = "Change a running host, or ask about it",
	.usage = "[--socket PATH] ACTION...",
	.help = "  --socket PATH     the host's (default: $RDMASIM_SOCKET, which `run` sets)\n\n"
		"Examples:\n"
		"  rdmasim ctl link mlx5_0/1 down\n"
		"  rdmasim ctl set mlx5_0/1 counters/symbol_error 65535\n"
		"  rdmasim ctl set mlx5_0 pci/current_link_width 8\n"
		"  rdmasim ctl file 'mlx5_*/1' rate error EINVAL\n"
		"  rdmasim ctl traffic mlx5_1/1 rx=50Gb/s ce=1%\n",
	.run = ctl_main,
	.more_help = list_actions,
};
