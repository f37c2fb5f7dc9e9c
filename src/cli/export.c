/* `export`: writes a host's tree as plain files, in the state in which the host starts. */
#include <stdio.h>

#include "cli/cli.h"
#include "hostfile/hostfile.h"
#include "session/attachment.h"

static int export_main(const struct cli_command *command, int argc, char **argv)
{
	static const struct option options[] = { OPTION_HOST, OPTION_NODE, OPTIONS_END };
	struct host_options host_options = { .manual_clock = true, .static_files = true };
	struct rdmasim_host *host;
	struct rdmasim_error err;
	int flag, ret;

	while ((flag = cli_next_flag(command, argc, argv, options, false)) != -1)
		host_options_take(command, flag, &host_options);
	if (optind != argc - 1)
		cli_usage_error(command, "give one directory; a host goes after --host");
	if (!host_options.host && builtin_find(builtin_hosts, "host", argv[optind], &err))
		fprintf(stderr,
			"rdmasim: warning: %s is taken as the directory, and the host is demo; for "
			"that host, write --host %s DIR\n",
			argv[optind], argv[optind]);

	if (host_options_open(&host_options, &host, &err) < 0)
		return cli_complain(&err, EXIT_REFUSED);
	ret = attachment_export(host, argv[optind], &err);
	rdmasim_host_free(host);
	if (ret < 0)
		return cli_complain(&err, EXIT_REFUSED);
	return 0;
}

const struct cli_command export_command = {
	.name = "export",
	.summary = "Write a host's tree once, as plain files in DIR/sys",
	.usage = "[--host HOST] [--node NAME] DIR",
	.help = "  --host HOST       a host file or a built-in host (default: demo)\n"
		"  --node NAME       as for `run`\n\n"
		"An earlier export is brought up to date. Nothing else in DIR is replaced.\n\n"
		"Example:\n"
		"  rdmasim export --host gpu-ib-8 fixture\n"
		"  cat fixture/sys/class/infiniband/mlx5_0/ports/1/rate\n",
	.run = export_main,
};
