/* `check`: loads a host file and registers its devices, and says nothing if all is well. */
#include "cli/cli.h"

/* Other commands take a name with no '/' or '.' for a built-in host. `check` tries a file first. */
static bool is_bare_file_name(const char *name)
{
	return !strpbrk(name, "/.") && access(name, F_OK) == 0;
}

static int check_main(const struct cli_command *command, int argc, char **argv)
{
	static const struct option options[] = { OPTION_SCENARIO, OPTIONS_END };
	struct host_options host_options = { .manual_clock = true };
	AUTO(text_free) struct text path = { 0 };
	struct rdmasim_host *host;
	struct rdmasim_error err;
	int flag;

	while ((flag = cli_next_flag(command, argc, argv, options, false)) != -1)
		host_options_take(command, flag, &host_options);
	if (optind != argc - 1)
		cli_usage_error(command, "give one file");
	host_options.host = argv[optind];
	if (is_bare_file_name(argv[optind]) && text_printf(&path, "./%s", argv[optind]) == 0)
		host_options.host = path.data;

	if (host_options_open(&host_options, &host, &err) < 0)
		return cli_complain(&err, EXIT_REFUSED);
	rdmasim_host_free(host);
	return 0;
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
