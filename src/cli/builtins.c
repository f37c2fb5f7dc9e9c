/* `hosts` and `models`. The first line of each file is a comment that says what it is. */
#include "cli/cli.h"
#include "hostfile/hostfile.h"

static int show(const struct cli_command *command, int argc, char **argv,
		const struct builtin *table, const char *what)
{
	static const struct option options[] = { OPTIONS_END };
	AUTO(text_free) struct text out = { 0 };
	struct rdmasim_error err;

	next_flag(command, argc, argv, options, false);
	if (argc - optind > 1)
		usage_error(command, "give at most one name");
	if (optind < argc) {
		const struct builtin *builtin = builtin_find(table, what, argv[optind], &err);

		return builtin ? print_text(builtin->text, strlen(builtin->text)) :
				 complain(&err, EXIT_REFUSED);
	}
	for (; table->name; table++) {
		const char *summary = table->text + strspn(table->text, "# ");

		text_printf(&out, "%-14s  %.*s\n", table->name, (int)strcspn(summary, "\n"),
			    summary);
	}
	return print_text(text_string(&out), out.len);
}

static int hosts_main(const struct cli_command *command, int argc, char **argv)
{
	return show(command, argc, argv, builtin_hosts, "host");
}

static int models_main(const struct cli_command *command, int argc, char **argv)
{
	return show(command, argc, argv, builtin_models, "model");
}

const struct cli_command hosts_command = {
	.name = "hosts",
	.summary = "List the built-in hosts, or print one",
	.usage = "[NAME]",
	.help = "Example:\n  rdmasim hosts gpu-ib-8 >node.yaml\n",
	.run = hosts_main,
};

const struct cli_command models_command = {
	.name = "models",
	.summary = "List the built-in adapter models, or print one",
	.usage = "[NAME]",
	.help = "Each says which of its values were seen on hardware, and which are assumed.\n\n"
		"Example:\n  rdmasim models connectx-7\n",
	.run = models_main,
};
