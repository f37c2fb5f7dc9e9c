/* `export`: a host's tree as it is at its start, as plain files. */
#include "cli/cli.h"

static int export_main(const struct cli_command *command, int argc, char **argv)
{
	static const struct option options[] = { OPTION_HOST, OPTIONS_END };
	struct host_options host_options = { .manual_clock = true };
	struct rdmasim_host *host = NULL;
	struct rdmasim_error err;
	int ret;

	for (int flag; (flag = next_flag(command, argc, argv, options, false)) != -1;)
		take_host_option(command, flag, &host_options);
	if (optind != argc - 1)
		usage_error(command, "give one directory");
	ret = open_host(&host_options, true, &host, &err) ?: export_tree(host, argv[optind], &err);
	rdmasim_host_free(host);
	return ret < 0 ? complain(&err, EXIT_REFUSED) : 0;
}

const struct cli_command export_command = {
	.name = "export",
	.summary = "Write a host's tree once, as plain files in DIR/sys",
	.usage = "[--host HOST] DIR",
	.help = "  --host HOST       a host file or a built-in host (default: demo)\n\n"
		"An earlier export is brought up to date. Nothing else in DIR is replaced.\n\n"
		"Example:\n"
		"  rdmasim export --host gpu-ib-8 fixture\n"
		"  cat fixture/sys/class/infiniband/mlx5_0/ports/1/rate\n",
	.run = export_main,
};
