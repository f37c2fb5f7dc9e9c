/* Suggesting the word that was meant, when a user has mistyped one. */
#ifndef BASE_SUGGEST_H
#define BASE_SUGGEST_H

#include "base/error.h"

/* If no valid word is near the typed word, the message lists up to this many valid words. */
#define SUGGESTION_CHOICES 12

/* Set @typed, offer every valid word, and then call suggestion_error(). */
struct suggestion {
	const char *typed;
	const char *best; /* the nearest word that has been offered */
	size_t distance; /* the number of edits from @typed to @best */
	const char *first[SUGGESTION_CHOICES]; /* the first words that were offered */
	size_t offered; /* how many words were offered */
};

/* How many characters must be added, removed or replaced to turn @a into @b, ignoring case. */
size_t suggestion_distance(const char *a, const char *b);

/* @word is not copied, so it must last as long as @suggestion. */
void suggestion_offer(struct suggestion *suggestion, const char *word);

/* Offers each of @words. The list ends with NULL. */
void suggestion_offer_all(struct suggestion *suggestion, const char *const *words);

/* Writes "unknown WHAT 'typed'; did you mean 'best'?" to @err, and returns -EINVAL. */
int suggestion_error(const struct suggestion *suggestion, const char *what,
		     struct rdmasim_error *err);

#endif
