/* What a sweep has found: for people, as JSON and as JUnit. Each returns 0 or -ENOMEM. */
#ifndef SWEEP_REPORTS_H
#define SWEEP_REPORTS_H

#include "sweep/sweep.h"

struct given_option {
	const char *name; /* without its dashes */
	const char *value; /* or NULL */
};

/* How the user has called the program, for the lines that reproduce a case. */
struct invocation {
	const char *program;
	VEC(struct given_option) host_options; /* those that `run` takes too */
	VEC(struct given_option) sweep_options; /* the others that bear on a verdict */
};

struct report {
	const struct sweep *sweep;
	const struct invocation *invocation;
	bool has_baseline;
};

int report_for_people(const struct report *report, struct text *out);
int report_as_json(const struct report *report, struct text *out);
int report_as_junit(const struct report *report, struct text *out);

/* The faults, with their sources. */
int report_faults_for_people(const struct known_faults *catalog, struct text *out);
int report_faults_as_json(const struct known_faults *catalog, struct text *out);

#define REMARKS_MAX 7

/* remarks.c: gives the sentences on what could not be judged, and returns how many. */
size_t remarks_find(const struct sweep *sweep, const char *remarks[REMARKS_MAX]);

/* reproduce.c: appends one line for `sh`, with no control character in it. */
int reproduce_put(struct text *out, const struct report *report, const struct sweep_case *one);

/* Appends the tool's command in the same way, but only to be read. */
int reproduce_put_command(struct text *out, char *const *argv);

#endif
