/* The command line. The files of this directory are the only ones that print or exit. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <getopt.h>

#include "base/progress.h"
#include "session/server.h"

enum {
	EXIT_REFUSED = 1,
	EXIT_USAGE = 2,
	/* `run` passes its command's status on, so it keeps to the statuses that env(1) uses. */
	EXIT_OWN_FAILURE = 125,
	EXIT_CANNOT_EXECUTE = 126,
	EXIT_NOT_FOUND = 127,
};

struct cli_command {
	const char *name, *summary;
	const char *usage; /* what follows the name in the usage line */
	const char *help; /* describes the options, and gives examples */
	int (*run)(const struct cli_command *command, int argc, char **argv);
	void (*more_help)(void); /* optional: prints what follows the help */
	int usage_status; /* the exit status after a usage error; 0 means EXIT_USAGE */
};

extern const struct cli_command run_command, sweep_command, serve_command, ctl_command,
	export_command, capture_command;
extern const struct cli_command check_command, hosts_command, models_command, keys_command;
extern const struct cli_command cri_command, oci_command;

/* Says what is wrong and how the command is used, and exits. */
PRINTF(2, 3)
_Noreturn void cli_usage_error(const struct cli_command *command, const char *format, ...);

/* Puts the choice that `--transport` has just given into the RDMASIM_RUN_* @flags. */
void cli_take_transport(const struct cli_command *command, unsigned int *flags);

/*
 * Returns the next option as getopt_long() does, but deals with --help and with mistakes itself.
 * @options ends with OPTIONS_END. With @in_order, the first word that is not an option ends the
 * options.
 */
int cli_next_flag(const struct cli_command *command, int argc, char **argv,
		  const struct option *options, bool in_order);

/* These make the rows of a table of options. cli_next_flag() returns the row's @letter. */
/* clang-format off */
#define OPTION_SWITCH(word, letter) { .name = (word), .has_arg = no_argument, .val = (letter) }
#define OPTION_VALUE(word, letter) { .name = (word), .has_arg = required_argument, .val = (letter) }
#define OPTIONS_END OPTION_SWITCH("help", 'h'), { 0 }
/* clang-format on */

/* Prints the message, and returns @status. */
int cli_complain(const struct rdmasim_error *err, int status);

/* Writes to standard output, and returns an exit status. */
int cli_print_text(const char *text, size_t len);

#define HOST_ACTIONS_MAX 1024

/* The options that choose a host. */
struct host_options {
	const char *host, *node, *scenario; /* NULL if not given */
	bool manual_clock;
	bool static_files; /* refuse the faults that plain files cannot show */
	bool without_verbs; /* the command will not be able to open a device */
	bool any_given;
	bool describes_host; /* one other than --do was given */
	const char *actions[HOST_ACTIONS_MAX]; /* the lines of --do, in order */
	size_t action_count;
};

#define OPTION_HOST OPTION_VALUE("host", 'H')
#define OPTION_NODE OPTION_VALUE("node", 'N')
#define OPTION_CLOCK OPTION_VALUE("clock", 'C')
#define OPTION_SCENARIO OPTION_VALUE("scenario", 'S')
#define OPTION_DO OPTION_VALUE("do", 'D')
#define HOST_OPTIONS OPTION_HOST, OPTION_NODE, OPTION_CLOCK, OPTION_SCENARIO, OPTION_DO
#define HOST_OPTIONS_HELP                                                                 \
	"  --host HOST       a host file, if it holds a '/' or a '.'; else a built-in\n"  \
	"                    host (default: demo)\n"                                      \
	"  --node NAME       derive GUIDs, LIDs and MACs that differ from other nodes'\n" \
	"  --clock real|manual\n"                                                         \
	"                    a manual clock moves only on `rdmasim ctl advance`\n"        \
	"  --scenario FILE   lines of TIME ACTION..., checked in full before the start\n" \
	"  --do ACTION       carry out this action before the start; may be repeated\n"

/* Stores the option that cli_next_flag() has just returned, which is one of HOST_OPTIONS. */
void host_options_take(const struct cli_command *command, int flag, struct host_options *options);

/*
 * Loads the host and its scenario, and carries out the actions. The host's warnings go to standard
 * error, and what a report among the actions prints goes to standard output.
 */
int host_options_open(const struct host_options *options, struct rdmasim_host **host,
		      struct rdmasim_error *err);

/* Carries out the actions on the host that is being served at @address instead. */
int host_options_send(const struct host_options *options, const char *address,
		      struct rdmasim_error *err);

/* A line on standard error that shows how far some work has got. Only a terminal gets the line. */
struct progress_line {
	struct progress progress;
	const char *what;
	uint64_t next_at; /* the real time before which the line is not drawn again */
	bool shown;
};

void progress_begin(struct progress_line *line, const char *what);
/* Draws the line with a text of the caller's own, unless it is too soon for that. */
PRINTF(2, 3) void progress_draw(struct progress_line *line, const char *format, ...);
void progress_end(struct progress_line *line);

#endif
