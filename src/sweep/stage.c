/* Acting on a trial's host, and running the tool under it. */
#include "sweep/stage.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "control/counter_values.h"
#include "sweep/crash.h"
#include "sweep/descendants.h"
#include "transport/sandbox/sandbox.h"

/* A tool that has taken this many times as long as usual, and the margin, is taken to wait. */
#define IDLE_FACTOR 3
#define IDLE_MARGIN (250 * NS_PER_MS)

/* A tool that takes longer than this to end is taken to be waiting. */
#define ENDING_IDLE (100 * NS_PER_MS)

/* A daemon that has gone into the background is an orphan, and this process has adopted it. */
static void reap(struct stage *stage, pid_t pid)
{
	int status;

	if (pid == run_pid(&stage->run) && !stage->run.command_ended) {
		run_reap_command(&stage->run);
		stage->tool.status = stage->run.status;
	} else if (waitpid(pid, &status, WNOHANG) <= 0 || WIFSTOPPED(status)) {
		return;
	} else if (pid == stage->helper) {
		stage->helper_speaker->status = status;
		stage->helper = 0;
	} else if (WIFSIGNALED(status) && crash_is_fault_signal(WTERMSIG(status))) {
		stage->orphans_crash = status;
	}
}

static void signal_ready(struct watch *watch, short events)
{
	struct stage *stage = container_of(watch, struct stage, signals);
	struct signalfd_siginfo info;

	if (read(watch->fd, &info, sizeof(info)) < 0)
		return;
	if (info.ssi_signo == SIGTERM)
		stage->is_cancelled = true;
	for (;;) {
		siginfo_t child = { .si_pid = 0 };

		if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) < 0 || child.si_pid == 0)
			return;
		reap(stage, child.si_pid);
	}
}

/* The worker blocks every signal. */
static int watch_signals(struct stage *stage)
{
	sigset_t caught;

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	sigemptyset(&caught);
	sigaddset(&caught, SIGCHLD);
	sigaddset(&caught, SIGTERM);
	stage->signals = (struct watch){
		.fd = signalfd(-1, &caught, SFD_NONBLOCK | SFD_CLOEXEC),
		.events = POLLIN,
		.ready = signal_ready,
	};
	if (stage->signals.fd < 0)
		return error_errno(stage->err, "cannot catch signals");
	if (loop_add(stage->run.loop, &stage->signals) < 0)
		return error_no_memory(stage->err);
	return 0;
}

/* Passes on the result of a function of the run. */
static int from_run(struct stage *stage, int ret)
{
	if (ret < 0)
		*stage->err = stage->run.failure.err;
	return ret;
}

int stage_open(struct stage *stage)
{
	struct sweep *sweep = stage->sweep;
	int ret = 0;

	stage->err = &stage->result->summary.err;
	stage->outcome = &stage->result->summary.outcome;
	stage->idle_at = NEVER;

	/* Each trial finds the host as old as `run` would, which matters to a scenario. */
	sweep->host->world.clock.origin += real_time() - sweep->began_at;
	/* A quick tool would read within the lifespan that began at registration. */
	host_expire_stats(sweep->host);
	if (!stage->trial->is_first)
		rdmasim_host_on_warning(sweep->host, NULL, NULL);
	if (stage->trial->of)
		named_forget(&sweep->known.named, stage->trial->of->device->adapter);

	if (sweep->known.own_network)
		ret = sandbox_enter_network(stage->err);
	if (ret == 0)
		ret = from_run(stage, run_init(&stage->run, sweep->host));
	return ret < 0 ? ret : watch_signals(stage);
}

/* Afterwards the tool sees the change, whatever the kernel or hw_counters/ had cached. */
static int act(struct stage *stage, const char *action)
{
	int ret = rdmasim_host_control(stage->sweep->host, action, NULL, stage->err);

	if (ret < 0)
		return error_prefix(stage->err, ret, "%.200s", action);
	host_expire_stats(stage->sweep->host);
	return 0;
}

static int settle(struct stage *stage)
{
	return stage->started_at ? from_run(stage, run_settle(&stage->run)) : 0;
}

static int stamp(struct stage *stage, unsigned int round)
{
	char action[sizeof("stamp * 4294967295")];

	snprintf(action, sizeof(action), "stamp * %u", round);
	return act(stage, action);
}

int stage_stamp(struct stage *stage, unsigned int round)
{
	return stage->trial->stamped ? stamp(stage, round) : 0;
}

/* The stamps of @round go into the result from the stamp with the index *@next on. */
static int note_device(struct stage *stage, uint32_t position, unsigned int round, size_t *next)
{
	struct adapter *adapter = stage->sweep->host->world.adapters.items[position];
	struct text *stamps = &stage->result->texts[TEXT_STAMPS];
	AUTO(counter_rows_free) struct counter_rows rows = { 0 };

	if (counter_rows_add(&rows, adapter) < 0 || counter_rows_add_netdevs(&rows, adapter) < 0)
		return error_no_memory(stage->err);
	vec_each(row, &rows.list) {
		struct stamp stamp = { .adapter = position };
		const char *name = row->netdev ?: adapter->name;

		if (row->of_device || row->netdev)
			snprintf(stamp.name, sizeof(stamp.name), "%s %.80s", name, row->path);
		else
			snprintf(stamp.name, sizeof(stamp.name), "%s/%" PRIu32 " %.80s", name,
				 row->port, row->path);
		if (round == 0 && text_append(stamps, &stamp, sizeof(stamp)) < 0)
			return error_no_memory(stage->err);
		((struct stamp *)stamps->data)[(*next)++].values[round] = row->value;
	}
	return 0;
}

int stage_note_stamps(struct stage *stage)
{
	int ret = 0;

	for (unsigned int round = 0; round < STAMP_ROUNDS && ret == 0; round++) {
		size_t next = 0;

		ret = stamp(stage, round);
		for (uint32_t i = 0; i < stage->sweep->host->world.adapters.len && ret == 0; i++)
			ret = note_device(stage, i, round, &next);
	}
	return ret;
}

int stage_note_accesses(struct stage *stage, enum trial_text where)
{
	AUTO(free) char *report = NULL;
	int ret = rdmasim_host_control(stage->sweep->host, "accesses --all --json", &report,
				       stage->err);

	if (ret == 0 && text_put(&stage->result->texts[where], report) < 0)
		return error_no_memory(stage->err);
	return ret;
}

uint64_t stage_uses(const struct stage *stage)
{
	const struct world *world = &stage->sweep->host->world;
	const struct sweep_case *one = stage->trial->of;
	bool with_node = one ? one->is_of_node : stage->result->summary.pace.reads_only_node;

	return touches_count_uses(world) + (with_node ? touches_count_node_uses(world) : 0);
}

int stage_set_fault(struct stage *stage)
{
	const struct hit_log *hits = &stage->sweep->host->world.hits;
	uint32_t serial = hits->records_made;
	int ret = act(stage, stage->trial->of->action);

	if (ret < 0) {
		stage->result->summary.refused = ret != -ENOMEM;
		return ret;
	}
	stage->record = id_table_get(&hits->records, serial);
	if (stage->record)
		stage->record->holders++;
	stage->uses_before_fault = stage_uses(stage);
	stage->fault_set_at = real_time();
	return settle(stage);
}

int stage_lift_fault(struct stage *stage)
{
	int ret = act(stage, stage->trial->of->lift);

	stage->fault_is_lifted = true;
	return ret < 0 ? ret : settle(stage);
}

bool stage_fault_is_hit(const struct stage *stage)
{
	const struct world *world = &stage->sweep->host->world;

	if (stage->record)
		return stage->record->hits.count > 0;
	if (stage->trial->of->is_guess)
		return false;
	if (stage_uses(stage) > stage->uses_before_fault)
		return true;
	/* A tool can only learn from the host's directories that its only device has gone. */
	return !stage->trial->of->device->adapter->dev && world->accesses.len > 0;
}

int stage_start_tool(struct stage *stage)
{
	const struct sweep_options *options = &stage->sweep->options;
	AUTO(close) int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	AUTO(close) int out = reader_open(&stage->tool.out, stage->run.loop, stage->err);
	AUTO(close) int err = reader_open(&stage->tool.err, stage->run.loop, stage->err);
	struct run_request request = {
		.argv = options->argv,
		.options = {
			.flags = options->run_flags | RDMASIM_RUN_PROCESS_GROUP,
			.input_fd = nothing,
			.output_fd = out,
			.error_fd = err,
		},
		.signal_mask = options->signal_mask,
		.caller_reaps = true,
	};

	if (out < 0 || err < 0)
		return MIN(out, err);
	if (nothing < 0)
		return error_set(stage->err, -EIO, "cannot open /dev/null");
	stage->started_at = real_time();
	return from_run(stage, run_start(&stage->run, &request));
}

void stage_expect_within(struct stage *stage, uint64_t usual)
{
	stage->idle_at = real_time() + IDLE_FACTOR * usual + IDLE_MARGIN;
}

static bool has_become_idle(const struct stage *stage)
{
	const struct sweep_case *one = stage->trial->of;

	if (one && case_is_delay(one) && stage->record && stage_fault_is_hit(stage))
		return true;
	return real_time() >= stage->idle_at;
}

int stage_step(struct stage *stage, uint64_t deadline)
{
	int ret;

	if (stage->idle_fd >= 0 && has_become_idle(stage) && write(stage->idle_fd, "", 1) == 1)
		close(take_fd(&stage->idle_fd));
	stage->run.wake_at = stage->idle_fd >= 0 ? MIN(deadline, stage->idle_at) : deadline;
	ret = from_run(stage, run_step(&stage->run, true));
	if (ret == 0 && stage->is_cancelled)
		return error_set(stage->err, -ECANCELED, "the trial was ended by SIGTERM");
	return ret;
}

int stage_pause(struct stage *stage, uint64_t duration)
{
	uint64_t deadline = real_time() + duration;
	int ret = 0;

	while (ret == 0 && real_time() < deadline)
		ret = stage_step(stage, deadline);
	return ret;
}

bool stage_end_tool(struct stage *stage, uint64_t grace)
{
	AUTO(pids_free) struct pids asked = { 0 };
	uint64_t deadline = real_time() + grace, ask_at = 0;
	bool has_ended;

	stage->idle_at = MIN(stage->idle_at, real_time() + ENDING_IDLE);
	while (run_is_active(&stage->run) && real_time() < deadline) {
		/* A wrapper that has ended leaves its daemon to this process. */
		if (real_time() >= ask_at) {
			descendants_ask_to_end(&asked);
			ask_at = real_time() + ENDING_IDLE;
		}
		stage_step(stage, MIN(ask_at, deadline));
	}
	has_ended = !run_is_active(&stage->run);
	run_signal(&stage->run, SIGKILL);
	return has_ended;
}
