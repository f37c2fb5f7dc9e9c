/* `check`: loads a host file and registers its devices, and says nothing if all is well. */
#include "cli/cli.h"

static int check_main(const struct cli_command *command, int argc, char **argv)
{
	static const struct option options[] = { OPTION_SCENARIO, OPTIONS_END };
	struct host_options host_options = { .manual_clock = true };
	AUTO(text_free) struct text path = { 0 };
	struct rdmasim_host *host = NULL;
	struct rdmasim_error err;
	int ret;

	for (int flag; (flag = next_flag(command, argc, argv, options, false)) != -1;)
		take_host_option(command, flag, &host_options);
	if (optind != argc - 1)
		usage_error(command, "give one file");
	/* Here a bare name is a file first, and only otherwise a built-in host. */
	host_options.host = argv[optind];
	if (!strpbrk(argv[optind], "/.") && access(argv[optind], F_OK) == 0 &&
	    text_printf(&path, "./%s", argv[optind]) == 0)
		host_options.host = path.data;
	ret = open_host(&host_options, false, &host, &err);
	rdmasim_host_free(host);
	return ret < 0 ? complain(&err, EXIT_REFUSED) : 0;
}

const struct cli_command check_command = {
	.name = "check",
	.summary = "Validate a host file",
	.usage = "[--scenario FILE] FILE",
	.help = "  --scenario FILE   also check this scenario against the host\n\n"
		"It prints nothing if all is well, and else FILE:LINE:COLUMN: and the cause.\n\n"
		"Example:\n"
		"  rdmasim check --scenario flap.txt node.yaml\n",
	.run = check_main,
};
