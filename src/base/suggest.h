/* Suggesting the word that was meant, when a user has mistyped one. */
#ifndef BASE_SUGGEST_H
#define BASE_SUGGEST_H

#include "base/error.h"

#define SUGGESTION_CHOICES 12

/* Set @typed, offer every valid word, and then call suggestion_error(). */
struct suggestion {
	const char *typed, *best;
	size_t distance;
	const char *first[SUGGESTION_CHOICES]; /* these are listed if no word is near */
	size_t offered;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);

/* Offers each of @words. The list ends with NULL. */
void suggestion_offer_all(struct suggestion *suggestion, const char *const *words);

/* Writes "unknown WHAT 'typed'; did you mean 'best'?" to @err, and returns -EINVAL. */
int suggestion_error(const struct suggestion *suggestion, const char *what,
		     struct rdmasim_error *err);

#endif
