/* The program's entry: choosing the command, reading its options, and printing help and errors. */
#include <stdio.h>

#include "base/suggest.h"
#include "cli/cli.h"
#include "cli/inherited.h"
#include "control/control.h"

static const struct cli_command *const commands[] = {
	&run_command,	 &sweep_command,   &serve_command, &ctl_command,
	&export_command, &capture_command, &check_command, &hosts_command,
	&models_command, &keys_command,	   &cri_command,   &oci_command,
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

int cli_print_text(const char *text, size_t len)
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

void cli_usage_error(const struct cli_command *command, const char *format, ...)
{
	struct rdmasim_error visible;
	va_list args;

	va_start(args, format);
	error_vwrite(&visible, format, args);
	va_end(args);
	fprintf(stderr, "rdmasim: %s\nusage: rdmasim %s %s\n", visible.message, command->name,
		command->usage);
	if (command->usage_status != 0)
		exit(command->usage_status);
	exit(EXIT_USAGE);
}

static _Noreturn void refuse_long_option(const struct cli_command *command,
					 const struct option *options, const char *word)
{
	const size_t typing_mistakes = 2;

	for (const struct option *option = options; option->name; option++)
		if (suggestion_distance(word + strlen("--"), option->name) <= typing_mistakes)
			cli_usage_error(command, "unknown option %s; did you mean --%s?", word,
					option->name);
	cli_usage_error(command, "unknown option %s", word);
}

int cli_next_flag(const struct cli_command *command, int argc, char **argv,
		  const struct option *options, bool in_order)
{
	const char *short_options = in_order ? "+:h" : ":h";
	int index = 0;
	int flag = getopt_long(argc, argv, short_options, options, &index);

	if (flag == 'h')
		exit(print_help(command));
	if (flag == ':')
		cli_usage_error(command, "%s needs a value", argv[optind - 1]);
	if (flag != -1 && optarg == argv[optind - 1] && same(optarg, "--"))
		cli_usage_error(command, "%s needs a value", argv[optind - 2]);
	if (flag == '?' && optopt && !after_prefix(argv[optind - 1], "--"))
		cli_usage_error(command, "unknown option -%c", optopt);
	if (flag == '?')
		refuse_long_option(command, options, argv[optind - 1]);
	if (flag != -1 && optarg && !*optarg)
		cli_usage_error(command, "--%s: the option's value is empty", options[index].name);
	return flag;
}

/* Whether @message starts with FILE:LINE:. A struct rdmasim_error holds nothing but its text. */
static bool starts_with_place(const char *message)
{
	const char *colon = strchr(message, ':');
	const char *line_number;
	size_t digits;

	if (!colon)
		return false;
	line_number = colon + 1;
	digits = strspn(line_number, "0123456789");
	return digits > 0 && line_number[digits] == ':';
}

/* A message about a place in a file starts with that place, as a compiler's message does. */
int cli_complain(const struct rdmasim_error *err, int status)
{
	if (starts_with_place(err->message))
		fprintf(stderr, "%s\n", err->message);
	else
		fprintf(stderr, "rdmasim: %s\n", err->message);
	return status;
}

static const struct cli_command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (same(commands[i]->name, name))
			return commands[i];
	return NULL;
}

static int refuse_unknown_command(const char *name)
{
	struct suggestion suggestion = { .typed = name };
	struct rdmasim_error err;

	if (control_is_action(name)) {
		error_write(&err, "'%s' is an action, not a command; write `rdmasim ctl %s ...`",
			    name, name);
		return cli_complain(&err, EXIT_USAGE);
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		suggestion_offer(&suggestion, commands[i]->name);
	suggestion_error(&suggestion, "command", &err);
	return cli_complain(&err, EXIT_USAGE);
}

/* @name is the command that help is wanted for, or NULL for the overview. */
static int show_help(const char *name)
{
	const struct cli_command *command;

	if (!name) {
		print_overview(stdout);
		return finish_output();
	}
	command = find_command(name);
	if (!command)
		return refuse_unknown_command(name);
	return print_help(command);
}

int main(int argc, char **argv)
{
	const struct cli_command *command;
	const char *word;

	inherited_fill_standard();
	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	word = argv[1];
	if (same(word, "--help") || same(word, "-h") || same(word, "help"))
		return show_help(argv[2]);
	if (same(word, "--version") || same(word, "-V") || same(word, "version")) {
		printf("rdmasim %s\n", rdmasim_version());
		return finish_output();
	}
	command = find_command(word);
	if (!command)
		return refuse_unknown_command(word);
	return command->run(command, argc - 1, argv + 1);
}
