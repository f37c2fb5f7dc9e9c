/* Actions: the one language in which a host is changed from outside, now or in a scenario. */
#ifndef CONTROL_CONTROL_H
#define CONTROL_CONTROL_H

#include "base/progress.h"
#include "base/text.h"
#include "core/host.h"
#include "iface/tree.h"
#include "model/events.h"

#define TRANSPORT_NAMES_SIZE 32
#define ACTION_WORDS_MAX 256
#define ACTION_LENGTH_MAX (128 << 10) /* of all its words together */

/* The errno of an action that is not even well formed, as opposed to one that this host refuses. */
#define EUSAGE EBADMSG

/* What actions need beside the host itself. */
struct control {
	struct rdmasim_host *host;
	struct scenario *scenario; /* or NULL */

	/* The host's files, against which the action `file` checks its path. */
	struct tree *files;
	uint64_t (*device_directory)(struct rdmasim_device *dev); /* gives an id in @files */
	size_t searched_by_steps; /* how many entries the checks of a scenario's steps have searched
				   */
	/* The files are served in a way that cannot fail or wait, so such faults are refused. */
	bool static_files;
	/* Only a command that has joined the host has such files, so such faults get a warning. */
	bool joined_static_files;
	/* The host's one command cannot use verbs, so their faults get a warning. */
	bool without_verbs;
	/* This is the copy on which a scenario is tried. It lacks the QPs of programs. */
	bool is_rehearsal;
	/* The names of the transports that serve commands just now, with commas between them. */
	char transports[TRANSPORT_NAMES_SIZE];

	/* Actions that will follow a scenario's steps for 0s, and on which later steps may rely. */
	const char *const *first_actions;
	size_t first_action_count;

	struct stamp_plan
		*stamp_plan; /* what `stamp` keeps until the layout changes; to be freed */
};

/* An action as it was given. */
struct action_line {
	const char *const *words;
	size_t count;
	const struct packet_summary *summary; /* for `replay`: its file, already read; or NULL */
	bool scheduled; /* it is a scenario's step */
	/*
	 * If the action is accepted but may not do what was meant, it says so here. The message
	 * must start empty. NULL if no warning is wanted.
	 */
	struct rdmasim_error *warning;
};

/* Carries out an action, and appends what it prints to @out. May give -EWAIT. */
int control_execute(struct control *control, struct call *call, const struct action_line *line,
		    struct text *out, struct rdmasim_error *err);

/* Warns the host's user about each rule of the host file that cannot fire, or seems mistyped. */
void control_check_host_file(const struct control *control);

/* Whether @word is the first word of some action. */
bool control_is_action(const char *word);

/* Whether @word starts an action that is given for the sake of what it prints. */
bool control_is_report(const char *word);

/* Appends one line for each form of each action. */
void control_usage(struct text *out);

/* Appends, from a new line on, the names of the operations that `fail` and `delay` take. */
void control_list_operations(struct text *out);

/* The words of a line. It starts as { 0 }. */
struct words {
	VEC(const char *) list;
	char *storage;
};

/* Splits at blanks. Quotes keep words together, and '#' at the start of a word ends the line. */
int words_split(const char *line, size_t len, struct words *words, struct rdmasim_error *err);
void words_free(struct words *words);

static inline void words_free_auto(struct words *words)
{
	words_free(words);
}

/* Whether @line is a well-formed `replay`. If so, also gives its direction and its file. */
bool action_is_replay(const struct action_line *line, enum direction *direction, const char **path);

/* If @line is a `replay`, reads its file into a new summary. Otherwise leaves *@summary alone. */
int action_read_packets(const struct action_line *line, struct progress *progress,
			struct packet_summary **summary, struct rdmasim_error *err);

/* Reads a pcap or pcapng file, or standard input for "-", into a zeroed @summary. */
int replay_read(const char *path, enum direction direction, struct packet_summary *summary,
		struct progress *progress, struct rdmasim_error *err);

/*
 * Tries all of a scenario on @rehearsal, a fresh copy of the host with a manual clock. If that
 * works, schedules it on the host itself, with its times counted from now.
 */
int scenario_load(struct control *control, struct control *rehearsal, const char *name,
		  const char *data, size_t len, struct rdmasim_error *err);

/* Takes the steps that are due. Returns the real time of the next step, or NEVER. */
uint64_t scenario_run_due(struct control *control);

/* Gives the @n-th step that has not been taken yet, counted from 0. False if there is none. */
bool scenario_pending_step(const struct control *control, size_t n, struct action_line *line,
			   struct place *place);
/* Whether that step, which must exist, sets a fault or a file rule. */
bool scenario_pending_step_sets_fault(const struct control *control, size_t n);
void scenario_free(struct scenario *scenario);

#endif
