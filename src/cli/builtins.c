/* `hosts` and `models`: the host files and the model files that are built in. */
#include "cli/cli.h"
#include "hostfile/hostfile.h"

/* The first line of each built-in file is a comment that says what the file describes. */
static int list_builtins(const struct builtin *table)
{
	AUTO(text_free) struct text out = { 0 };

	for (const struct builtin *builtin = table; builtin->name; builtin++) {
		const char *summary = builtin->text + strspn(builtin->text, "# ");
		int summary_len = (int)strcspn(summary, "\n");

		text_printf(&out, "%-14s  %.*s\n", builtin->name, summary_len, summary);
	}
	return cli_print_text(text_string(&out), out.len);
}

static int print_builtin(const struct builtin *table, const char *what, const char *name)
{
	struct rdmasim_error err;
	const struct builtin *builtin = builtin_find(table, what, name, &err);

	if (!builtin)
		return cli_complain(&err, EXIT_REFUSED);
	return cli_print_text(builtin->text, strlen(builtin->text));
}

static int show(const struct cli_command *command, int argc, char **argv,
		const struct builtin *table, const char *what)
{
	static const struct option options[] = { OPTIONS_END };

	cli_next_flag(command, argc, argv, options, false);
	if (argc - optind > 1)
		cli_usage_error(command, "give at most one name");
	if (optind == argc)
		return list_builtins(table);
	return print_builtin(table, what, argv[optind]);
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
