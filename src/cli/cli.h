/* The command line. Only these files print or exit. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <getopt.h>
#include <signal.h>

#include "base/progress.h"
#include "session/server.h"

enum {
	EXIT_REFUSED = 1,
	EXIT_USAGE = 2,
	EXIT_OWN_FAILURE = 125,
	EXIT_CANNOT_EXECUTE,
	EXIT_NOT_FOUND
};

struct cli_command {
	const char *name, *summary;
	const char *usage; /* what follows the name */
	const char *help; /* its options, and examples */
	int (*run)(const struct cli_command *command, int argc, char **argv);
	void (*more_help)(void); /* optional */
	int usage_status; /* 0: EXIT_USAGE */
};

extern const struct cli_command run_command, serve_command, ctl_command, export_command,
	capture_command;
extern const struct cli_command check_command, hosts_command, models_command, keys_command;

/* Says what is wrong and how the command is used, and exits. */
PRINTF(2, 3) _Noreturn void usage_error(const struct cli_command *command, const char *format, ...);

/*
 * getopt_long(), with --help and mistakes dealt with. @options ends with OPTIONS_END. With
 * @in_order the first word that is no option ends them.
 */
int next_flag(const struct cli_command *command, int argc, char **argv,
	      const struct option *options, bool in_order);
/* clang-format off */
#define OPTIONS_END { "help", no_argument, NULL, 'h' }, { 0 }
/* clang-format on */

/* Prints the message, and returns @status. */
int complain(const struct rdmasim_error *err, int status);

/* Writes to standard output, and returns an exit status. */
int print_text(const char *text, size_t len);

struct host_options {
	const char *host, *scenario;
	bool manual_clock, given;
};

/* clang-format off */
#define OPTION_HOST { "host", required_argument, NULL, 'H' }
#define OPTION_CLOCK { "clock", required_argument, NULL, 'C' }
#define OPTION_SCENARIO { "scenario", required_argument, NULL, 'S' }
/* clang-format on */
#define HOST_OPTIONS OPTION_HOST, OPTION_CLOCK, OPTION_SCENARIO
#define HOST_OPTIONS_HELP                                                                \
	"  --host HOST       a host file, if it holds a '/' or a '.'; else a built-in\n" \
	"                    host (default: demo)\n"                                     \
	"  --clock real|manual\n"                                                        \
	"                    a manual clock moves only on `rdmasim ctl advance`\n"       \
	"  --scenario FILE   lines of TIME ACTION..., checked in full before the start\n"

void take_host_option(const struct cli_command *command, int flag, struct host_options *options);

/* Warnings go to standard error. @plain says that faults must be ones that plain files can show. */
int open_host(const struct host_options *options, bool plain, struct rdmasim_host **host,
	      struct rdmasim_error *err);

/* A line on standard error that shows how far some work has got, if that is a terminal. */
struct progress_line {
	struct progress progress;
	const char *what;
	uint64_t next_at;
	bool shown;
};

void progress_begin(struct progress_line *line, const char *what);
void progress_end(struct progress_line *line);

/* Signals as events of the loop. */
struct signals {
	struct watch watch;
	sigset_t caught, before;
	void (*handle)(struct signals *signals, int number, bool from_process, pid_t sender);
};

int signals_catch(struct signals *signals, struct loop *loop, struct rdmasim_error *err);

#endif
