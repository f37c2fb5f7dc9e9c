/* Verbs and scenarios: the one language in which a host is changed from outside. */
#ifndef CONTROL_CONTROL_H
#define CONTROL_CONTROL_H

#include "base/progress.h"
#include "base/text.h"
#include "core/host.h"
#include "model/events.h"

#define ACTION_WORDS_MAX 256
#define ACTION_LENGTH_MAX (128 << 10) /* all its words together */

/* A verb that is not even well formed, as against one that this host refuses. */
#define EUSAGE EBADMSG

struct action_line {
	const char *const *words;
	size_t count;
	const struct packet_summary *summary; /* for `replay`: its file, already read; or NULL */
	bool scheduled; /* from a scenario: a renamed device still answers to its first name */
};

/* What actions need beside the host itself. */
struct control {
	struct rdmasim_host *host;
	struct tree *files;
	struct scenario *scenario; /* or NULL */
	/* The files are served in a way that cannot fail or wait, so such faults are refused. */
	bool static_files;
};

/* Carries out an action, and appends what it prints to @out. May give -EWAIT. */
int control_execute(struct control *control, struct call *call, const struct action_line *order,
		    struct text *out, struct rdmasim_error *err);

/* One line for each form of each verb. */
void control_usage(struct text *out);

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

/* Whether @order is a `replay`; then also its direction and its file. */
bool action_is_replay(const struct action_line *order, enum direction *direction,
		      const char **path);

/* If @line is a `replay`, reads its file into a new summary. Otherwise leaves *@summary alone. */
int action_read_packets(const struct action_line *line, struct progress *progress,
			struct packet_summary **summary, struct rdmasim_error *err);

/* Reads a pcap or pcapng file, or standard input for "-", into a zeroed @summary. */
int replay_read(const char *path, enum direction direction, struct packet_summary *summary,
		struct progress *progress, struct rdmasim_error *err);

/* Checks all of a scenario on a copy of the host, then schedules it. */
int scenario_load(struct control *control, const char *name, const char *data, size_t len,
		  struct rdmasim_error *err);

/* Takes the steps that are due. Returns the real time of the next, or NEVER. */
uint64_t scenario_run_due(struct control *control);
void scenario_free(struct scenario *scenario);

#endif
