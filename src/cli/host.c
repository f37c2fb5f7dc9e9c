/* The options that choose a host, and opening it. */
#include <stdio.h>

#include "base/names.h"
#include "cli/cli.h"

void take_host_option(const struct cli_command *command, int flag, struct host_options *options)
{
	options->given = true;
	if (flag == 'H')
		options->host = optarg;
	else if (flag == 'S')
		options->scenario = optarg;
	else if (same_word(optarg, "manual") || same_word(optarg, "real"))
		options->manual_clock = same_word(optarg, "manual");
	else
		usage_error(command, "--clock is real or manual, not '%s'", optarg);
}

static void print_warning(void *data, const char *message)
{
	fprintf(stderr, "rdmasim: warning: %s\n", message);
}

int open_host(const struct host_options *options, bool plain, struct rdmasim_host **result,
	      struct rdmasim_error *err)
{
	struct rdmasim_host *host =
		rdmasim_host_new(options->manual_clock ? RDMASIM_MANUAL_CLOCK : 0);
	int ret;

	if (!host)
		return error_no_memory(err);
	rdmasim_host_on_warning(host, print_warning, NULL);
	host_control(host)->static_files = plain;
	ret = rdmasim_host_load(host, options->host ?: "demo", err);
	if (ret == 0 && options->scenario)
		ret = rdmasim_host_load_scenario(host, options->scenario, err);
	if (ret < 0)
		rdmasim_host_free(host);
	else
		*result = host;
	return ret;
}
