/* The options that choose a host, and loading the host that they choose. */
#include <stdio.h>

#include "base/names.h"
#include "capture/text/transcript.h"
#include "cli/cli.h"
#include "cli/warnings.h"
#include "hostfile/hostfile.h"

#define DEFAULT_HOST "demo"
#define ABOUT_ACTION "--do '%.200s'"

static bool is_manual_clock(const struct cli_command *command, const char *word)
{
	if (same_word(word, "manual"))
		return true;
	if (same_word(word, "real"))
		return false;
	cli_usage_error(command, "--clock is real or manual, not '%s'", word);
}

static void check_node_name(const struct cli_command *command, const char *name)
{
	const char *extension = strrchr(name, '.');

	if (strlen(name) > NODE_NAME_MAX)
		cli_usage_error(command, "--node is longer than the limit of %d bytes",
				NODE_NAME_MAX);
	/* With an empty variable for its value, it has taken the next option. */
	if (name[0] == '-')
		cli_usage_error(command, "--node needs a value");
	if (extension && (same(extension, ".yaml") || same(extension, ".yml")))
		cli_usage_error(command, "--node takes a node's name; a host file needs --host");
}

void host_options_take(const struct cli_command *command, int flag, struct host_options *options)
{
	options->any_given = true;
	if (flag != 'D')
		options->describes_host = true;
	switch (flag) {
	case 'H':
		options->host = optarg;
		break;
	case 'N':
		check_node_name(command, optarg);
		options->node = optarg;
		break;
	case 'S':
		options->scenario = optarg;
		break;
	case 'C':
		options->manual_clock = is_manual_clock(command, optarg);
		break;
	case 'D':
		if (options->action_count == HOST_ACTIONS_MAX)
			cli_usage_error(command, "--do is given more than the limit of %d times",
					HOST_ACTIONS_MAX);
		options->actions[options->action_count++] = optarg;
		break;
	}
}

static int act_here(struct rdmasim_host *host, struct action_line line, struct text *out,
		    struct rdmasim_error *err)
{
	AUTO(free) struct packet_summary *summary = NULL;
	int ret = host_check_loaded(host, err);

	if (ret == 0)
		ret = action_read_packets(&line, NULL, &summary, err);
	if (ret < 0)
		return ret;
	line.summary = summary;
	return control_execute(host_control(host), OWN_CALL(CALL_NO_WAIT), &line, out, err);
}

/* The action is for @host or, if that is NULL, for the host at @address. */
static int act(struct rdmasim_host *host, const char *address, const char *text,
	       struct rdmasim_error *err)
{
	AUTO(words_free) struct words words = { 0 };
	AUTO(text_free) struct text out = { 0 };
	struct rdmasim_error warning = { .message = "" };
	struct action_line line = { .warning = &warning };
	int ret = words_split(text, strlen(text), &words, err);

	if (ret < 0)
		return ret;
	if (!words.list.len)
		return error_set(err, -EUSAGE,
				 "no action is given; `rdmasim ctl --help` lists them");
	line.words = words.list.items;
	line.count = words.list.len;
	ret = host ? act_here(host, line, &out, err) : client_act(address, &line, NULL, &out, err);
	if (ret < 0)
		return ret;
	if (warning.message[0]) {
		error_prepend(&warning, ABOUT_ACTION, text);
		warnings_print(NULL, warning.message);
	}
	/* Standard output is the command's, so the id of a new resource, say, is not printed. */
	if (control_is_report(line.words[0]) &&
	    (fwrite(text_string(&out), 1, out.len, stdout) != out.len || fflush(stdout) != 0))
		return error_set(err, -EIO, "cannot write its output: %s", strerror(errno));
	return 0;
}

static int act_in_order(const struct host_options *options, struct rdmasim_host *host,
			const char *address, struct rdmasim_error *err)
{
	for (size_t i = 0; i < options->action_count; i++) {
		int ret = act(host, address, options->actions[i], err);

		if (ret < 0)
			return error_prefix(err, ret, ABOUT_ACTION, options->actions[i]);
	}
	return 0;
}

int host_options_send(const struct host_options *options, const char *address,
		      struct rdmasim_error *err)
{
	return act_in_order(options, NULL, address, err);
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
	host_control(host)->without_verbs = options->without_verbs;
	host_set_node(host, options->node);
	if (options->node && !options->host &&
	    builtin_find(builtin_hosts, "host", options->node, NULL))
		warnings_print(NULL, "--node only names the node; a built-in host needs --host");

	ret = rdmasim_host_load(host, options->host ? options->host : DEFAULT_HOST, err);
	if (ret < 0 && options->host && transcript_is_in_file(options->host))
		return error_set(err, ret,
				 "%.200s holds the output of a tool, and is no host file. Make one "
				 "from it with `rdmasim capture --from FILE > node.yaml`",
				 options->host);
	if (ret < 0)
		return ret;
	if (options->scenario) {
		struct control *control = host_control(host);

		control->first_actions = options->actions;
		control->first_action_count = options->action_count;
		ret = rdmasim_host_load_scenario(host, options->scenario, err);
		control->first_action_count = 0;
		if (ret < 0)
			return ret;
	}
	ret = act_in_order(options, host, NULL, err);
	if (ret < 0)
		return ret;
	/* A command may start within the lifespan that began at registration. */
	if (options->action_count)
		host_expire_stats(host);
	*result = TAKE(host);
	return 0;
}
