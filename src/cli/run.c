/* `run`: its options and its exit status. wrapper.c does the work. */
#include "cli/cli.h"
#include "cli/wrapper.h"
#include "core/host.h"
#include "model/interface.h"
#include "session/choice.h"

static int exit_status_of(const struct launch_failure *failure)
{
	if (!failure->at_exec)
		return EXIT_OWN_FAILURE;
	if (failure->code == -ENOENT)
		return EXIT_NOT_FOUND;
	return EXIT_CANNOT_EXECUTE;
}

void cli_take_transport(const struct cli_command *command, unsigned int *flags)
{
	struct rdmasim_error err;

	if (choice_parse(optarg, flags, &err) < 0)
		cli_usage_error(command, "--transport: %s", err.message);
}

static void parse_options(const struct cli_command *command, int argc, char **argv,
			  struct run_request *request, struct host_options *host_options,
			  bool *strict)
{
	static const struct option options[] = {
		HOST_OPTIONS,
		OPTION_VALUE("socket", 's'),
		OPTION_SWITCH("unprivileged", 'u'),
		OPTION_SWITCH("compat", 'c'),
		OPTION_SWITCH("no-verbs", 'V'),
		OPTION_VALUE("plain", 'p'),
		OPTION_VALUE("transport", 'T'),
		OPTION_SWITCH("strict", 't'),
		OPTIONS_END,
	};
	int flag;

	while ((flag = cli_next_flag(command, argc, argv, options, true)) != -1) {
		switch (flag) {
		case 's':
			request->address = optarg;
			break;
		case 'u':
			request->options.flags |= RDMASIM_RUN_UNPRIVILEGED;
			break;
		case 'c':
			request->options.flags |= RDMASIM_RUN_COMPAT;
			break;
		case 'V':
			request->options.flags |= RDMASIM_RUN_NO_VERBS;
			host_options->without_verbs = true;
			break;
		case 'p':
			request->options.plain_dir = optarg;
			host_options->static_files = true;
			host_options->without_verbs = true;
			break;
		case 'T':
			cli_take_transport(command, &request->options.flags);
			break;
		case 't':
			*strict = true;
			break;
		default:
			host_options_take(command, flag, host_options);
		}
	}
	if (request->address && host_options->describes_host)
		cli_usage_error(command,
				"--socket joins a host as it is; give --host, --node, --clock and "
				"--scenario to `serve`");
	if (request->options.plain_dir && (request->options.flags & CHOICE_AUTO))
		cli_usage_error(command,
				"--plain takes the place of a transport; give only one of them");
	if (optind == argc)
		cli_usage_error(command, "no command is given");
	request->argv = argv + optind;
}

static int run_main(const struct cli_command *command, int argc, char **argv)
{
	struct host_options host_options = { 0 };
	struct run_request request = { 0 };
	struct rdmasim_host *host = NULL;
	struct launch_failure failure;
	struct strict strict = { 0 };
	bool is_strict = false;
	int status;

	parse_options(command, argc, argv, &request, &host_options, &is_strict);
	if (request.address && is_strict && strict_join(&strict, request.address, &failure.err) < 0)
		return cli_complain(&failure.err, EXIT_OWN_FAILURE);
	if (request.address && host_options_send(&host_options, request.address, &failure.err) < 0)
		return cli_complain(&failure.err, EXIT_OWN_FAILURE);
	if (!request.address && host_options_open(&host_options, &host, &failure.err) < 0)
		return cli_complain(&failure.err, EXIT_OWN_FAILURE);
	if (host)
		interface_warn_of_hidden(&host->world);
	if (wrapper_run(host, &request, is_strict ? &strict : NULL, &status, &failure) < 0)
		return cli_complain(&failure.err, exit_status_of(&failure));
	if (is_strict && status == 0)
		return strict_conclude(&strict, request.options.plain_dir != NULL);
	return wrapper_end_as_command_did(status);
}

const struct cli_command run_command = {
	.name = "run",
	.summary = "Run a command against a simulated host",
	.usage = "[HOST OPTIONS | --socket PATH] [--unprivileged] [--compat] [--no-verbs] "
		 "[--transport NAME | --plain DIR] [--strict] -- COMMAND...",
	.help = HOST_OPTIONS_HELP
	"  --socket PATH     join the host that `rdmasim serve` keeps there\n"
	"  --unprivileged    the command is an ordinary user, not the administrator\n"
	"  --compat          show what a container in another network namespace sees\n"
	"  --no-verbs        trap nothing for libibverbs and librdmacm, whose opens then fail\n"
	"  --transport NAME  how the files are shown: auto (the default), fuse or trap\n"
	"  --plain DIR       instead, keep the tree as plain files in DIR/sys\n"
	"  --strict          give 125 if the command succeeds and some fault was never hit\n\n"
	"The command gets $RDMASIM_SOCKET, for `rdmasim ctl`, and $RDMASIM_SYSFS. Its\n"
	"exit status is passed on; 125 is rdmasim's own failure, and 126 and 127 are as\n"
	"in a shell.\n\n"
	"Examples:\n"
	"  rdmasim run -- ibstat\n"
	"  rdmasim run --host gpu-ib-8 -- rdma statistic\n"
	"  rdmasim run --strict --do 'file mlx5_0/1 rate text junk' -- ibstatus\n"
	"  rdmasim run -- sh -c 'rdmasim ctl link mlx5_0/1 down; rdma link'\n",
	.run = run_main,
	.usage_status = EXIT_OWN_FAILURE,
};
