/* `capture`: a host file for this machine, or from another machine's files or tools' outputs. */
#include "capture/capture.h"

#include <stdio.h>

#include "capture/source.h"
#include "cli/cli.h"

#define DEFAULT_TIMEOUT_NS (5 * NS_PER_S)

static uint64_t read_timeout(const struct cli_command *command, const char *text)
{
	struct rdmasim_error err;
	uint64_t ns;

	if (parse_duration(text, &ns, &err) < 0)
		cli_usage_error(command, "--timeout: %s", err.message);
	if (!ns)
		cli_usage_error(command, "--timeout must be more than 0");
	return ns;
}

static int print_capture(const char *from, uint64_t timeout_ns,
			 const struct capture_options *options)
{
	AUTO(text_free) struct text host_file = { 0 };
	struct progress_line line;
	struct snapshot snapshot;
	struct rdmasim_error err;
	int ret;

	progress_begin(&line, "reading");
	snapshot_init(&snapshot, timeout_ns, &line.progress);
	ret = source_open(&snapshot, from, &err);
	if (ret == 0)
		ret = capture_host(&snapshot, options, &host_file, &err);
	progress_end(&line);
	if (ret == 0) {
		vec_each(note, &snapshot.notes)
			fprintf(stderr, "rdmasim: note: %s\n", *note);
	}
	snapshot_free(&snapshot);

	if (ret < 0)
		return cli_complain(&err, EXIT_REFUSED);
	return cli_print_text(host_file.data, host_file.len);
}

static int capture_main(const struct cli_command *command, int argc, char **argv)
{
	static const struct option flags[] = {
		{ .name = "from", .has_arg = required_argument, .val = 'f' },
		{ .name = "skip", .has_arg = required_argument, .val = 's' },
		{ .name = "anonymize", .has_arg = no_argument, .val = 'a' },
		{ .name = "timeout", .has_arg = required_argument, .val = 't' },
		OPTIONS_END,
	};
	const char *skip[argc];
	struct capture_options options = { .skip = skip };
	uint64_t timeout_ns = DEFAULT_TIMEOUT_NS;
	const char *from = NULL;
	int flag;

	while ((flag = cli_next_flag(command, argc, argv, flags, false)) != -1) {
		if (flag == 'f')
			from = optarg;
		else if (flag == 's')
			skip[options.skip_count++] = optarg;
		else if (flag == 't')
			timeout_ns = read_timeout(command, optarg);
		else if (flag == 'a')
			options.anonymize = true;
	}
	if (optind != argc)
		cli_usage_error(command, "to read '%s', write --from before it", argv[optind]);
	return print_capture(from, timeout_ns, &options);
}

const struct cli_command capture_command = {
	.name = "capture",
	.summary = "Print a host file for this machine, or from a copy, a sosreport or pasted text",
	.usage = "[--from SOURCE] [--skip DEV]... [--anonymize] [--timeout DURATION]",
	.help = "  --from SOURCE       a copy of /sys or a sosreport, as a directory or a tar, "
		"cpio\n"
		"                      or zip archive; or text with the output of ibstat, "
		"ibstatus,\n"
		"                      ibv_devinfo or rdma link; - is standard input (default: "
		"this\n"
		"                      machine)\n"
		"  --skip DEV          leave a device unread and out of the file; may hold *\n"
		"  --anonymize         replace GUIDs, addresses, serial numbers and host names\n"
		"  --timeout DURATION  give up on a read after this long (default: 5s)\n\n"
		"It needs no root and changes nothing.\n\n"
		"Examples:\n"
		"  rdmasim capture > node.yaml\n"
		"  rdmasim capture --from sosreport-node7.tar.xz --anonymize > node.yaml\n"
		"  rdmasim capture --from bug-report.txt > node.yaml\n"
		"  rdmasim run --host node.yaml -- ibstat\n",
	.run = capture_main,
};
