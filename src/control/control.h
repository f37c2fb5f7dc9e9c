/* Verbs and scenarios: the one language in which a host is changed from outside. */
#ifndef CONTROL_CONTROL_H
#define CONTROL_CONTROL_H

#include "core/host.h"
#include "hardware/events.h"
#include "util/text.h"

#define VERB_WORDS_MAX 256
#define VERB_LENGTH_MAX (128 << 10) /* all its words together */

/* A verb that is not even well formed, as against one that this host refuses. */
#define EUSAGE EBADMSG

struct order {
	const char *const *words;
	size_t count;
	const struct tally *tally; /* for `replay`: its file, already read; or NULL */
	bool scheduled; /* from a scenario: a renamed device still answers to its first name */
};

/* Appends what the verb prints to @out. May give -EWAIT if host->call is set. */
int control_execute(struct rdmasim_host *host, const struct order *order, struct text *out,
		    struct rdmasim_error *err);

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
bool order_is_replay(const struct order *order, enum direction *direction, const char **path);

struct progress {
	/* @total may be 0. */
	void (*report)(struct progress *progress, uint64_t done, uint64_t total);
};

/* Reads a pcap or pcapng file, or standard input for "-", into a zeroed @tally. */
int replay_read(const char *path, enum direction direction, struct tally *tally,
		struct progress *progress, struct rdmasim_error *err);

/* Checks all of a scenario on a copy of the host, then schedules it. */
int scenario_load(struct rdmasim_host *host, const char *name, const char *data, size_t len,
		  struct rdmasim_error *err);

/* Takes the steps that are due. Returns the real time of the next, or NEVER. */
uint64_t scenario_run_due(struct rdmasim_host *host);
void scenario_free(struct scenario *scenario);

#endif
