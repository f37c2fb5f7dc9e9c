/* `capture`: a host file for this machine, or for a copy of another's files. */
#include "capture/capture.h"

#include <stdio.h>

#include "cli/cli.h"

#define DEFAULT_TIMEOUT_NS (5 * NS_PER_S)

static uint64_t read_timeout(const struct cli_command *command, const char *text)
{
	struct rdmasim_error err;
	uint64_t ns;

	if (parse_duration(text, &ns, &err) < 0)
		usage_error(command, "--timeout: %s", err.message);
	if (!ns)
		usage_error(command, "--timeout must be more than 0");
	return ns;
}

static int capture(const char *from, uint64_t timeout, const struct capture_options *options)
{
	AUTO(text_free) struct text out = { 0 };
	struct progress_line line;
	struct snapshot snapshot;
	struct rdmasim_error err;
	const char *note;
	int ret;

	progress_begin(&line, "reading");
	snapshot_init(&snapshot, timeout, &line.progress);
	ret = snapshot_open(&snapshot, from, &err) ?: capture_host(&snapshot, options, &out, &err);
	progress_end(&line);
	note = text_string(&snapshot.notes);
	for (const char *end; ret == 0 && (end = strchr(note, '\n')); note = end + 1)
		fprintf(stderr, "rdmasim: note: %.*s\n", (int)(end - note), note);
	snapshot_free(&snapshot);
	return ret < 0 ? complain(&err, EXIT_REFUSED) : print_text(out.data, out.len);
}

static int capture_main(const struct cli_command *command, int argc, char **argv)
{
	static const struct option flags[] = {
		{ "from", required_argument, NULL, 'f' },
		{ "skip", required_argument, NULL, 's' },
		{ "anonymize", no_argument, NULL, 'a' },
		{ "timeout", required_argument, NULL, 't' },
		OPTIONS_END,
	};
	const char *skip[argc], *from = NULL;
	struct capture_options options = { .skip = skip };
	uint64_t timeout = DEFAULT_TIMEOUT_NS;

	for (int flag; (flag = next_flag(command, argc, argv, flags, false)) != -1;) {
		if (flag == 'f')
			from = optarg;
		else if (flag == 's')
			skip[options.skip_count++] = optarg;
		else if (flag == 't')
			timeout = read_timeout(command, optarg);
		else
			options.anonymize = true;
	}
	if (optind != argc)
		usage_error(command, "to read '%s', write --from before it", argv[optind]);
	return capture(from, timeout, &options);
}

const struct cli_command capture_command = {
	.name = "capture",
	.summary = "Print a host file for this machine, or for a copy of another's /sys",
	.usage = "[--from DIR|ARCHIVE] [--skip DEV]... [--anonymize] [--timeout DURATION]",
	.help = "  --from DIR|ARCHIVE  a copied tree, or a tar, cpio or zip archive such as a\n"
		"                      sosreport; - is standard input (default: this machine)\n"
		"  --skip DEV          leave a device unread and out of the file; may hold *\n"
		"  --anonymize         replace GUIDs, addresses, serial numbers and host names\n"
		"  --timeout DURATION  give up on a read after this long (default: 5s)\n\n"
		"It needs no root and changes nothing.\n\n"
		"Examples:\n"
		"  rdmasim capture > node.yaml\n"
		"  rdmasim capture --from sosreport-node7.tar.xz --anonymize > node.yaml\n"
		"  rdmasim run --host node.yaml -- ibstat\n",
	.run = capture_main,
};
