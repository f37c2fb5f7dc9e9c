/* The options that choose a host, and loading the host that they choose. */
#include "base/names.h"
#include "cli/cli.h"
#include "cli/warnings.h"

#define DEFAULT_HOST "demo"

static bool is_manual_clock(const struct cli_command *command, const char *word)
{
	if (same_word(word, "manual"))
		return true;
	if (same_word(word, "real"))
		return false;
	cli_usage_error(command, "--clock is real or manual, not '%s'", word);
}

void host_options_take(const struct cli_command *command, int flag, struct host_options *options)
{
	options->any_given = true;
	switch (flag) {
	case 'H':
		options->host = optarg;
		break;
	case 'S':
		options->scenario = optarg;
		break;
	case 'C':
		options->manual_clock = is_manual_clock(command, optarg);
		break;
	}
}

DEFINE_AUTO(rdmasim_host_free, struct rdmasim_host)

int host_options_open(const struct host_options *options, struct rdmasim_host **result,
		      struct rdmasim_error *err)
{
	unsigned int flags = options->manual_clock ? RDMASIM_MANUAL_CLOCK : 0;
	AUTO(rdmasim_host_free) struct rdmasim_host *host = rdmasim_host_new(flags);
	int ret;

	if (!host)
		return error_no_memory(err);
	rdmasim_host_on_warning(host, warnings_print, NULL);
	host_control(host)->static_files = options->static_files;

	ret = rdmasim_host_load(host, options->host ? options->host : DEFAULT_HOST, err);
	if (ret < 0)
		return ret;
	if (options->scenario) {
		ret = rdmasim_host_load_scenario(host, options->scenario, err);
		if (ret < 0)
			return ret;
	}
	*result = TAKE(host);
	return 0;
}
