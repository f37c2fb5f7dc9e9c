/* `sweep`: its options, its signals, and where its reports go. src/sweep/ does the work. */
#include "sweep/sweep.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/parse.h"
#include "cli/cli.h"
#include "cli/signals.h"
#include "sweep/baseline.h"
#include "sweep/cases.h"
#include "sweep/reports.h"

#define EXIT_FINDINGS 1
#define FILE_MODE 0666

struct request {
	struct host_options host;
	struct sweep_options sweep;
	struct invocation invocation;
	const char *baseline, *junit; /* paths, or NULL */
	bool json, list;
};

struct interruption {
	struct signals signals;
	bool has_come;
};

static const struct option options[] = {
	HOST_OPTIONS,
	OPTION_SWITCH("unprivileged", 'u'),
	OPTION_SWITCH("compat", 'c'),
	OPTION_VALUE("transport", 'T'),
	OPTION_VALUE("probe", 'p'),
	OPTION_VALUE("check", 'k'),
	OPTION_VALUE("timeout", 't'),
	OPTION_SWITCH("serial", 's'),
	OPTION_VALUE("jobs", 'j'),
	OPTION_VALUE("only", 'o'),
	OPTION_VALUE("baseline", 'b'),
	OPTION_SWITCH("json", 'J'),
	OPTION_VALUE("junit", 'x'),
	OPTION_SWITCH("list", 'l'),
	OPTIONS_END,
};

/* The letters of the options that a reproducer repeats: for `run` too, or only for `sweep`. */
#define HOST_LETTERS "HNCSDucT"
#define SWEEP_LETTERS "pkts"

static void request_free_auto(struct request *request)
{
	vec_free(&request->invocation.host_options);
	vec_free(&request->invocation.sweep_options);
}

static int remember_option(struct invocation *invocation, int flag)
{
	const struct option *option = options;
	struct given_option given;

	while (option->val != flag)
		option++;
	given = (struct given_option){ option->name, option->has_arg ? optarg : NULL };
	if (strchr(HOST_LETTERS, flag))
		return vec_push(&invocation->host_options, given);
	if (strchr(SWEEP_LETTERS, flag))
		return vec_push(&invocation->sweep_options, given);
	return 0;
}

static uint64_t parse_timeout(const struct cli_command *command)
{
	struct rdmasim_error err;
	uint64_t timeout;

	if (parse_duration(optarg, &timeout, &err) < 0)
		cli_usage_error(command, "--timeout: %s", err.message);
	if (timeout < NS_PER_MS || timeout > TIMEOUT_MAX)
		cli_usage_error(command, "--timeout is from 1ms to 24h, not '%s'", optarg);
	return timeout;
}

static unsigned int parse_jobs(const struct cli_command *command)
{
	uint64_t jobs;

	if (parse_number(optarg, JOBS_MAX, &jobs, NULL) < 0 || jobs == 0)
		cli_usage_error(command, "--jobs is a number from 1 to %d, not '%s'", JOBS_MAX,
				optarg);
	return jobs;
}

static unsigned int count_cpus(void)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) < 0)
		return 1;
	return MIN(CPU_COUNT(&cpus), JOBS_MAX);
}

/* Whoever gives one of these twice means both. */
static void take_once(const struct cli_command *command, const char *option, const char **value)
{
	if (*value)
		cli_usage_error(command, "%s may be given only once", option);
	*value = optarg;
}

static void take_option(const struct cli_command *command, int flag, struct request *request)
{
	switch (flag) {
	case 'u':
		request->sweep.run_flags |= RDMASIM_RUN_UNPRIVILEGED;
		break;
	case 'c':
		request->sweep.run_flags |= RDMASIM_RUN_COMPAT;
		break;
	case 'T':
		cli_take_transport(command, &request->sweep.run_flags);
		break;
	case 'p':
		take_once(command, "--probe", &request->sweep.probe);
		break;
	case 'k':
		take_once(command, "--check", &request->sweep.check);
		break;
	case 't':
		request->sweep.timeout = parse_timeout(command);
		break;
	case 's':
		request->sweep.serial = true;
		break;
	case 'j':
		request->sweep.jobs = parse_jobs(command);
		break;
	case 'o':
		take_once(command, "--only", &request->sweep.only);
		break;
	case 'b':
		take_once(command, "--baseline", &request->baseline);
		break;
	case 'J':
		request->json = true;
		break;
	case 'x':
		request->junit = optarg;
		break;
	case 'l':
		request->list = true;
		break;
	default:
		host_options_take(command, flag, &request->host);
	}
}

static int parse_options(const struct cli_command *command, int argc, char **argv,
			 struct request *request, struct rdmasim_error *err)
{
	bool has_other_option = false;
	int flag;

	request->invocation.program = program_invocation_name;
	request->sweep.jobs = count_cpus();
	while ((flag = cli_next_flag(command, argc, argv, options, true)) != -1) {
		take_option(command, flag, request);
		has_other_option = has_other_option || (flag != 'l' && flag != 'J');
		if (remember_option(&request->invocation, flag) < 0)
			return error_no_memory(err);
	}
	if (request->list && (optind < argc || has_other_option))
		cli_usage_error(command, "--list takes no command, and no option but --json");
	if (!request->list && optind == argc)
		cli_usage_error(command, "no command is given");
	if ((request->sweep.probe || request->sweep.check) && access("/bin/sh", X_OK) < 0)
		return error_errno(err, "--probe and --check need /bin/sh");
	request->sweep.argv = argv + optind;
	return 0;
}

/* Returns @status, or rdmasim's own if the text cannot be written. */
static int print(const struct text *text, int status)
{
	return cli_print_text(text_string(text), text->len) == 0 ? status : EXIT_OWN_FAILURE;
}

static int list_faults(const struct request *request)
{
	AUTO(known_faults_free) struct known_faults catalog = { 0 };
	AUTO(text_free) struct text out = { 0 };
	struct rdmasim_error err;

	if (known_faults_load(&catalog, &err) < 0)
		return cli_complain(&err, EXIT_OWN_FAILURE);
	if ((request->json ? report_faults_as_json : report_faults_for_people)(&catalog, &out) <
	    0) {
		error_write(&err, "out of memory");
		return cli_complain(&err, EXIT_OWN_FAILURE);
	}
	return print(&out, 0);
}

static void show_progress(struct progress *progress, uint64_t done, uint64_t total)
{
	progress_draw(container_of(progress, struct progress_line, progress),
		      "%" PRIu64 " of %" PRIu64 " cases", done, total);
}

/* The first run may take long, so the line is drawn at once. */
static void begin_progress(struct progress_line *line)
{
	progress_begin(line, "sweep");
	line->progress.report = show_progress;
	if (line->next_at != NEVER)
		line->next_at = 0;
	progress_draw(line, "learning from the healthy host");
}

static void note_signal(struct signals *signals, const struct caught_signal *received)
{
	if (sigismember(&signals->ending, received->number))
		container_of(signals, struct interruption, signals)->has_come = true;
}

/* A signal that would end this process does so, but only once every trial has been cleared away. */
static int sweep_until_signal(struct sweep *sweep, struct rdmasim_error *err)
{
	static const int ending[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	struct interruption interruption = { .signals.handle = note_signal };
	struct signals *signals = &interruption.signals;
	struct progress_line line;
	struct loop loop = { 0 };
	int ret;

	sigemptyset(&signals->caught);
	for (size_t i = 0; i < ARRAY_SIZE(ending); i++)
		sigaddset(&signals->caught, ending[i]);
	ret = signals_catch(signals, &loop, err);

	begin_progress(&line);
	sweep->loop = &loop;
	sweep->cancelled = &interruption.has_come;
	sweep->progress = &line.progress;
	sweep->options.signal_mask = &signals->original_mask;
	if (ret == 0)
		ret = sweep_run(sweep, err);
	progress_end(&line);

	loop_free(&loop);
	close_auto(&signals->watch.fd);
	if (interruption.has_come) {
		fputs("rdmasim: the sweep was interrupted, so it has no report\n", stderr);
		signal_suffer(signals->last_ending);
		/* The first process of a container survives its own signals. */
		exit(EXIT_SIGNAL_BASE + signals->last_ending);
	}
	sigprocmask(SIG_SETMASK, &signals->original_mask, NULL);
	return ret;
}

/* Finds a wrong path before the work is done, and leaves the file as it is. */
static int check_writable(const char *path, struct rdmasim_error *err)
{
	AUTO(close) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
	struct stat status;

	if (fd >= 0) {
		unlink(path);
		return 0;
	}
	if (errno != EEXIST || access(path, W_OK) < 0 || stat(path, &status) < 0)
		return error_errno(err, "%s", path);
	if (S_ISDIR(status.st_mode))
		return error_set(err, -EISDIR, "%s: %s", path, strerror(EISDIR));
	return 0;
}

static int write_junit(const struct report *report, const char *path, struct rdmasim_error *err)
{
	AUTO(text_free) struct text xml = { 0 };
	bool is_whole;
	FILE *file;

	if (report_as_junit(report, &xml) < 0)
		return error_no_memory(err);
	file = fopen(path, "we");
	if (!file)
		return error_errno(err, "%s", path);
	is_whole = fwrite(xml.data, 1, xml.len, file) == xml.len;
	if (fclose(file) != 0 || !is_whole)
		return error_errno(err, "%s", path);
	return 0;
}

/* Returns an exit status or a negative errno. */
static int sweep_and_report(const struct request *request, struct sweep *sweep,
			    struct rdmasim_error *err)
{
	const struct report report = {
		.sweep = sweep,
		.invocation = &request->invocation,
		.has_baseline = request->baseline != NULL,
	};
	AUTO(baseline_free) struct baseline baseline = { 0 };
	AUTO(text_free) struct text out = { 0 };
	int status, ret = 0;

	if (request->baseline)
		ret = baseline_read(&baseline, request->baseline, err);
	if (ret == 0)
		ret = host_options_open(&request->host, &sweep->host, err);
	if (ret == 0 && request->junit)
		ret = check_writable(request->junit, err);
	if (ret == 0)
		ret = sweep_until_signal(sweep, err);
	if (ret < 0)
		return ret;

	baseline_apply(&baseline, &sweep->plan);
	if ((request->json ? report_as_json : report_for_people)(&report, &out) < 0)
		return error_no_memory(err);
	if (request->junit)
		ret = write_junit(&report, request->junit, err);
	status = print(&out, findings_count_new(sweep) > 0 ? EXIT_FINDINGS : 0);
	return ret < 0 ? ret : status;
}

static int sweep_main(const struct cli_command *command, int argc, char **argv)
{
	AUTO(request_free) struct request request = { 0 };
	struct sweep sweep = { 0 };
	struct rdmasim_error err;
	int status;

	if (parse_options(command, argc, argv, &request, &err) < 0)
		return cli_complain(&err, EXIT_OWN_FAILURE);
	if (request.list)
		return list_faults(&request);
	sweep.options = request.sweep;
	status = sweep_and_report(&request, &sweep, &err);
	sweep_free(&sweep);
	rdmasim_host_free(sweep.host);
	return status < 0 ? cli_complain(&err, EXIT_OWN_FAILURE) : status;
}

const struct cli_command sweep_command = {
	.name = "sweep",
	.summary = "Find the faults that break a command",
	.usage = "[HOST OPTIONS] [OPTIONS] -- COMMAND... | --list",
	.help = HOST_OPTIONS_HELP
	"  --unprivileged    the command is an ordinary user, not the administrator\n"
	"  --compat          show what a container in another network namespace sees\n"
	"  --transport NAME  how the files are shown: auto (the default), fuse or trap\n"
	"  --probe COMMAND   the command is a daemon; judge what this one prints\n"
	"  --check COMMAND   your own judge: it reads the output, and must succeed\n"
	"  --timeout TIME    a longer run is hung (default: 10s and ten healthy runs)\n"
	"  --jobs N          run N cases at once (default: one for each CPU)\n"
	"  --serial          never run two copies, not even while one of them waits\n"
	"  --only FAULT      try only the cases with this fault's name, or this action\n"
	"  --baseline FILE   an earlier --json; only findings that it lacks count\n"
	"  --json            print every case as JSON\n"
	"  --junit FILE      also write every case to FILE, as JUnit's XML\n"
	"  --list            print the faults, each with its evidence\n\n"
	"The command runs on the healthy host, and then under each fault that real hosts\n"
	"have where it looks. It is a finding if it crashes, hangs, loses healthy devices,\n"
	"gives a number for a counter that it could not read, or does not recover. The exit\n"
	"status is 0, 1 for findings, or 125 if the command cannot be swept.\n\n"
	"Examples:\n"
	"  rdmasim sweep --host gpu-ib-8 -- ibstat\n"
	"  rdmasim sweep --probe 'curl -sf 127.0.0.1:9100/metrics' -- prometheus-node-exporter\n",
	.run = sweep_main,
	.usage_status = EXIT_OWN_FAILURE,
};
