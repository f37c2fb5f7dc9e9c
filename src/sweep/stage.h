/*
 * The stage of one trial: its copy of the host, the tool that runs under it, and the user's probe
 * and check, which run beside it. It lives in the trial's worker process, and ends with that
 * process, so nothing here is freed. A function that fails leaves its message in the trial's
 * result.
 */
#ifndef SWEEP_STAGE_H
#define SWEEP_STAGE_H

#include "session/run.h"
#include "sweep/reader.h"
#include "sweep/trial.h"

/* A process, and what it has printed. */
struct speaker {
	struct reader out, err;
	int status; /* as from waitpid(), once it has ended */
	bool timed_out;
};

struct stage {
	struct sweep *sweep;
	const struct trial *trial;
	struct trial_result *result;
	struct rdmasim_error *err; /* the result's */
	struct outcome *outcome; /* the result's */

	struct run run;
	struct speaker tool, probe, check;
	uint64_t started_at; /* when the tool was started */

	/* From this real time on, the trial mostly waits, so another may start. Or NEVER. */
	uint64_t idle_at;
	int idle_fd; /* a byte written here says so */

	struct watch signals;
	bool is_cancelled; /* by SIGTERM; each step then gives -ECANCELED */
	pid_t helper; /* the probe or the check while it runs, or 0 */
	struct speaker *helper_speaker;
	int orphans_crash; /* the status of an adopted process that has crashed, or 0 */

	struct fault_record *record; /* of the case's fault; NULL if that is a change of state */
	uint64_t uses_before_fault, fault_set_at;
	bool fault_is_lifted;
};

/* The caller has set @sweep, @trial, @result and @idle_fd. */
int stage_open(struct stage *stage);

/* Gives every counter its value for @round, if the trial is stamped. */
int stage_stamp(struct stage *stage, unsigned int round);

/* Puts the values that the counters of the faulty devices have in each round into the result. */
int stage_note_stamps(struct stage *stage);

int stage_note_accesses(struct stage *stage, enum trial_text where);

/* Sets the case's fault, or lifts it. The result says if the host refuses the fault. */
int stage_set_fault(struct stage *stage);
int stage_lift_fault(struct stage *stage);

/* Whether the tool has met the fault. */
bool stage_fault_is_hit(const struct stage *stage);

uint64_t stage_uses(const struct stage *stage);

int stage_start_tool(struct stage *stage);

/* The trial becomes idle if its next step takes much longer than is @usual. */
void stage_expect_within(struct stage *stage, uint64_t usual);

/* Serves the tool until something has happened, but not beyond the real time @deadline. */
int stage_step(struct stage *stage, uint64_t deadline);

/* Serves the tool for that long. */
int stage_pause(struct stage *stage, uint64_t duration);

/* Asks the tool to end, and kills it after @grace. Returns whether it has ended by itself. */
bool stage_end_tool(struct stage *stage, uint64_t grace);

/*
 * helpers.c: runs the probe or the check to its end, or until the time-out. With @elsewhere, the
 * probe gets an empty network.
 */
int stage_run_probe(struct stage *stage, uint64_t timeout, bool elsewhere);
int stage_run_check(struct stage *stage, const struct text *input, uint64_t timeout);

static inline bool speaker_has_succeeded(const struct speaker *speaker)
{
	return !speaker->timed_out && speaker->status == 0;
}

#endif
