/* What several commands share: the host options, the progress line, and signals. */
#include <stdio.h>
#include <sys/signalfd.h>

#include "cli/cli.h"

#define PROGRESS_DELAY_NS (300 * NS_PER_MS)
#define PROGRESS_INTERVAL_NS (100 * NS_PER_MS)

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
	host->plain = plain;
	ret = rdmasim_host_load(host, options->host ?: "demo", err);
	if (ret == 0 && options->scenario)
		ret = rdmasim_host_load_scenario(host, options->scenario, err);
	if (ret < 0)
		rdmasim_host_free(host);
	else
		*result = host;
	return ret;
}

static void show_progress(struct progress *progress, uint64_t done, uint64_t total)
{
	struct progress_line *line = container_of(progress, struct progress_line, progress);

	if (real_time() < line->next_at)
		return;
	line->next_at = real_time() + PROGRESS_INTERVAL_NS;
	line->shown = true;
	if (total)
		fprintf(stderr, "\r%s: %.0f%%\033[K", line->what,
			100.0 * (double)done / (double)total);
	else
		fprintf(stderr, "\r%s: %" PRIu64 "\033[K", line->what, done);
}

void progress_begin(struct progress_line *line, const char *what)
{
	*line = (struct progress_line){
		.progress = { show_progress },
		.what = what,
		.next_at = isatty(STDERR_FILENO) ? real_time() + PROGRESS_DELAY_NS : NEVER,
	};
}

void progress_end(struct progress_line *line)
{
	if (line->shown)
		fputs("\r\033[K", stderr);
}

static void signals_ready(struct watch *watch, short events)
{
	struct signals *signals = container_of(watch, struct signals, watch);
	struct signalfd_siginfo info;

	if (read(watch->fd, &info, sizeof(info)) == sizeof(info))
		signals->handle(signals, (int)info.ssi_signo, info.ssi_code <= 0,
				(pid_t)info.ssi_pid);
}

int signals_catch(struct signals *signals, struct loop *loop, struct rdmasim_error *err)
{
	sigprocmask(SIG_BLOCK, &signals->caught, &signals->before);
	signals->watch = (struct watch){ signalfd(-1, &signals->caught, SFD_NONBLOCK | SFD_CLOEXEC),
					 POLLIN, signals_ready };
	if (signals->watch.fd < 0)
		return error_errno(err, "cannot catch signals");
	return loop_add(loop, &signals->watch) < 0 ? error_no_memory(err) : 0;
}
