/* The faults that the sweep knows. They are in faults.yaml, whose head describes each member. */
#ifndef SWEEP_KNOWN_FAULTS_H
#define SWEEP_KNOWN_FAULTS_H

#include <rdmasim/driver.h>

#include "base/arena.h"
#include "base/error.h"

enum sampling { SAMPLE_ONE, SAMPLE_ENDS, SAMPLE_ALL };
enum kind_of_tool { FOR_ANY_TOOL, FOR_DAEMONS, FOR_ONE_RUN };

/* Each list ends with NULL. */
struct known_fault {
	const char *name, *summary;
	const char *const *touches, *const *except;
	const char *action, *lift; /* @lift may be NULL */
	uint32_t sample; /* an enum sampling */
	bool hides_counters;
	uint32_t link_layer; /* an enum rdmasim_link_layer; unknown stands for any */
	uint64_t min_uses;
	uint32_t when; /* an enum kind_of_tool */
	const char *const *sources;
};

/* It starts as { 0 }. */
struct known_faults {
	struct arena arena;
	struct known_fault *rows;
	size_t count;
};

int known_faults_load(struct known_faults *catalog, struct rdmasim_error *err);

/* Returns 0 if some fault has that name. */
int known_faults_check_name(const struct known_faults *catalog, const char *name,
			    struct rdmasim_error *err);

static inline void known_faults_free_auto(struct known_faults *catalog)
{
	arena_free(&catalog->arena);
}

#define each_known_fault(fault, catalog)                        \
	for (const struct known_fault *fault = (catalog)->rows; \
	     fault < (catalog)->rows + (catalog)->count; fault++)

#endif
