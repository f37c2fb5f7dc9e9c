/* Choosing the command, its options, and help. */
#include <stdio.h>

#include "base/suggest.h"
#include "cli/cli.h"
#include "control/control.h"

static const struct cli_command *const commands[] = {
	&run_command,	&serve_command, &ctl_command,	 &export_command, &capture_command,
	&check_command, &hosts_command, &models_command, &keys_command,
};

static void print_overview(FILE *to)
{
	fputs("usage: rdmasim COMMAND ...\n\n"
	      "Simulated RDMA adapters for unmodified programs: /sys/class/infiniband,\n"
	      "NETLINK_RDMA and /dev/infiniband, as the kernel gives them.\n\n",
	      to);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(to, "  %-8s  %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nExample:\n  rdmasim run -- rdma link\n\n"
	      "`rdmasim COMMAND --help` tells more, and `rdmasim --version` the version.\n",
	      to);
}

static int finish_output(void)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return 0;
	fprintf(stderr, "rdmasim: cannot write the output: %s\n", strerror(errno));
	return EXIT_REFUSED;
}

int print_text(const char *text, size_t len)
{
	fwrite(text, 1, len, stdout);
	return finish_output();
}

static int print_help(const struct cli_command *command)
{
	printf("usage: rdmasim %s %s\n\n%s.\n\n%s", command->name, command->usage, command->summary,
	       command->help);
	if (command->more_help)
		command->more_help();
	return finish_output();
}

void usage_error(const struct cli_command *command, const char *format, ...)
{
	struct rdmasim_error visible;
	va_list args;

	va_start(args, format);
	error_vwrite(&visible, format, args);
	va_end(args);
	fprintf(stderr, "rdmasim: %s\nusage: rdmasim %s %s\n", visible.message, command->name,
		command->usage);
	exit(command->usage_status ?: EXIT_USAGE);
}

int next_flag(const struct cli_command *command, int argc, char **argv,
	      const struct option *options, bool in_order)
{
	int flag = getopt_long(argc, argv, in_order ? "+:h" : ":h", options, NULL);

	if (flag == 'h')
		exit(print_help(command));
	if (flag == ':')
		usage_error(command, "%s needs a value", argv[optind - 1]);
	if (flag == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
		usage_error(command, "unknown option -%c", optopt);
	if (flag == '?')
		usage_error(command, "unknown option %s", argv[optind - 1]);
	if (flag != -1 && optarg && !*optarg)
		usage_error(command, "an option's value is empty");
	return flag;
}

/* A message about a place in a file starts with that place, as a compiler's does. */
int complain(const struct rdmasim_error *err, int status)
{
	const char *colon = strchr(err->message, ':');
	size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;

	fprintf(stderr, "%s%s\n",
		digits && colon[1 + digits] == ':' ? "" : "rdmasim: ", err->message);
	return status;
}

/* Each line of the actions' usage starts with an action. */
static bool is_action(const char *word)
{
	AUTO(text_free) struct text usage = { 0 };

	control_usage(&usage);
	for (const char *line = usage.data; line; line = strchr(line, '\n')) {
		const char *rest = after_prefix(line += strspn(line, " \n"), word);

		if (*word && rest && (*rest == ' ' || *rest == '\n'))
			return true;
	}
	return false;
}

int main(int argc, char **argv)
{
	bool help = argc > 1 &&
		(same(argv[1], "--help") || same(argv[1], "-h") || same(argv[1], "help"));
	struct suggestion suggestion = { .typed = argc > 1 + help ? argv[1 + help] : NULL };
	struct rdmasim_error err;

	if (!suggestion.typed) {
		print_overview(help ? stdout : stderr);
		return help ? finish_output() : EXIT_USAGE;
	}
	if (same(argv[1], "--version") || same(argv[1], "-V") || same(argv[1], "version")) {
		printf("rdmasim %s\n", rdmasim_version());
		return finish_output();
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (same(commands[i]->name, suggestion.typed))
			return help ? print_help(commands[i]) :
				      commands[i]->run(commands[i], argc - 1, argv + 1);
		suggestion_offer(&suggestion, commands[i]->name);
	}
	if (is_action(suggestion.typed))
		error_write(&err, "'%s' is an action, not a command; write `rdmasim ctl %s ...`",
			    suggestion.typed, suggestion.typed);
	else
		suggestion_error(&suggestion, "command", &err);
	return complain(&err, EXIT_USAGE);
}
