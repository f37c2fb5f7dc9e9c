/* `ctl`: sends one action, or each line of standard input, to a host that is being served. */
#include <stdio.h>
#include <sys/stat.h>

#include "base/textfile.h"
#include "cli/cli.h"
#include "hostfile/settings.h"

/* Standard input, as lines that end in LF, CR or both. */
struct input {
	struct place place; /* of @line */
	struct text line;
	bool after_cr;
};

/* @place is NULL for an action from the command line. Returns the exit status. */
static int report_error(int code, struct rdmasim_error *err, const struct place *place)
{
	if (place)
		error_prepend_place(err, *place);
	return cli_complain(err, code == -EUSAGE ? EXIT_USAGE : EXIT_REFUSED);
}

static int send_action(const char *address, struct action_line action, const struct place *place)
{
	AUTO(text_free) struct text out = { 0 };
	struct rdmasim_error warning = { .message = "" };
	struct progress_line line;
	struct rdmasim_error err;
	int ret;

	action.warning = &warning;
	progress_begin(&line, "reading packets");
	ret = client_act(address, &action, &line.progress, &out, &err);
	progress_end(&line);
	if (ret < 0)
		return report_error(ret, &err, place);
	if (warning.message[0]) {
		if (place)
			error_prepend_place(&warning, *place);
		fprintf(stderr, "rdmasim: warning: %s\n", warning.message);
	}
	return cli_print_text(text_string(&out), out.len);
}

/* Returns 1 as soon as a line is whole, 0 at the end of the input, or a negative errno. */
static int read_line(struct input *input, struct rdmasim_error *err)
{
	int next = getchar();

	input->place.line++;
	text_truncate(&input->line, 0);
	if (input->after_cr && next == '\n')
		next = getchar();
	for (; next != EOF && next != '\n' && next != '\r'; next = getchar()) {
		char byte = (char)next;

		if (byte == '\0')
			return error_set(err, -EUSAGE,
					 "a line holds a NUL byte; actions are text in UTF-8");
		if (input->line.len == ACTION_LENGTH_MAX)
			return error_set(err, -EUSAGE, "a line is longer than the limit of %d KiB",
					 ACTION_LENGTH_MAX >> 10);
		if (text_append(&input->line, &byte, 1) < 0)
			return error_no_memory(err);
	}
	if (ferror(stdin))
		return error_errno(err, "cannot read");
	input->after_cr = next == '\r';
	return next != EOF || input->line.len > 0;
}

static bool replays_standard_input(const struct action_line *action)
{
	struct stat input, file;
	enum direction direction;
	const char *path;

	if (!action_is_replay(action, &direction, &path))
		return false;
	if (same(path, "-"))
		return true;
	return fstat(STDIN_FILENO, &input) == 0 && stat(path, &file) == 0 &&
		input.st_dev == file.st_dev && input.st_ino == file.st_ino;
}

static int send_line(const char *address, const struct input *input)
{
	const char *text = text_string(&input->line);
	AUTO(words_free) struct words words = { 0 };
	struct action_line action;
	struct rdmasim_error err;
	int ret;

	text = after_prefix(text, BYTE_ORDER_MARK_IN_UTF8) ?: text;
	ret = words_split(text, strlen(text), &words, &err);
	action = (struct action_line){ .words = words.list.items, .count = words.list.len };
	if (ret == 0 && replays_standard_input(&action))
		ret = error_set(&err, -EUSAGE,
				"standard input holds the actions, so replay needs a file");
	if (ret < 0)
		return report_error(ret, &err, &input->place);
	return action.count ? send_action(address, action, &input->place) : 0;
}

/* Later lines may rely on an earlier one, so the first that fails is the last. */
static int send_lines(const char *address)
{
	struct input input = { .place.file = "<stdin>" };
	struct rdmasim_error err;
	int status = 0;

	while (status == 0) {
		int ret = read_line(&input, &err);

		if (ret == 0)
			break;
		if (ret < 0)
			status = report_error(ret, &err, &input.place);
		else
			status = send_line(address, &input);
	}
	text_free(&input.line);
	return status;
}

static int ctl_main(const struct cli_command *command, int argc, char **argv)
{
	static const struct option options[] = { OPTION_VALUE("socket", 's'), OPTIONS_END };
	const char *address = getenv("RDMASIM_SOCKET");
	struct action_line action = { 0 };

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
	if (!same(action.words[0], "-"))
		return send_action(address, action, NULL);
	if (action.count > 1)
		cli_usage_error(command,
				"nothing may follow '-'; the actions are on standard input");
	return send_lines(address);
}

static void list_actions(void)
{
	AUTO(text_free) struct text operations = { 0 };
	AUTO(text_free) struct text keys = { 0 };
	AUTO(text_free) struct text actions = { 0 };

	control_list_operations(&operations);
	printf("\nOperations of a driver, and netlink commands (OP):%s", text_string(&operations));
	setting_list_device_keys(&keys);
	printf("\nKeys of a device, for set (KEY):%s", text_string(&keys));
	control_usage(&actions);
	printf("\nA target is DEV, DEV/PORT, DEV:PORT, a netdev or a PCI address. It may hold\n"
	       "*, ? and [0-7], and commas make a list.\n\n"
	       "Actions (see rdmasim-actions(7)):\n%s",
	       text_string(&actions));
}

const struct cli_command ctl_command = {
	.name = "ctl",
	.summary = "Change a running host, or ask about it",
	.usage = "[--socket PATH] ACTION... | -",
	.help = "  --socket PATH     the host's (default: $RDMASIM_SOCKET, which `run` sets)\n\n"
		"With -, each line of standard input is an action, until one fails.\n\n"
		"Examples:\n"
		"  rdmasim ctl link mlx5_0/1 down\n"
		"  rdmasim ctl set mlx5_0/1 counters/symbol_error 65535\n"
		"  rdmasim ctl set mlx5_0 pci/current_link_width 8\n"
		"  rdmasim ctl file 'mlx5_*/1' rate error EINVAL\n"
		"  rdmasim ctl traffic mlx5_1/1 rx=50Gb/s ce=1%\n"
		"  rdmasim ctl get mlx5_1/1 counters/port_rcv_packets\n"
		"  printf 'reset\\nunplug mlx5_1\\n' | rdmasim ctl -\n",
	.run = ctl_main,
	.more_help = list_actions,
};
