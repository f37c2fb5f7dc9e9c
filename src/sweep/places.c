/*
 * Looking at the places in an output. A place is false if its counter's value is missing, and its
 * label is followed by a number that the healthy output does not account for.
 */
#include "sweep/places.h"

#define RUN_TOKENS_MAX 4096
#define SUSPECTS_TRIED_MAX 64 /* for one place */
#define STAMP_LEAST 2
#define UNIQUE_STAMP_LEAST 1000 /* smaller stamps repeat on a large host */

/* What one output has at the places. */
struct survey {
	const struct places *places;
	const struct tokens *output;
	unsigned int round;
	struct sightings all;
	struct sightings suspects; /* those of them that may be wrong */
};

static void survey_free_auto(struct survey *survey)
{
	sightings_free_auto(&survey->all);
	sightings_free_auto(&survey->suspects);
}

static int sight_places(struct survey *survey, bool all_tokens)
{
	AUTO(labels_free) struct labels labels = { 0 };
	const struct places *places = survey->places;

	if (labels_find(&labels, survey->output, &places->steady_words, all_tokens) < 0)
		return -ENOMEM;
	return sightings_find(&survey->all, survey->output, &labels, &places->labels);
}

bool places_exist_for(const struct places *places, uint32_t adapter)
{
	vec_each(place, &places->list)
		if (place->stamp->adapter == adapter)
			return true;
	return false;
}

/* Where a tool leaves a counter out, the next can slide into its place. That is no false value. */
static int find_suspects(struct survey *survey)
{
	const struct bag *healthy = &survey->places->values[survey->round];

	vec_each(sighting, &survey->all.list) {
		uint64_t value = value_hash(sighting->token->value);

		if (bag_count(&survey->all.values, value) > bag_count(healthy, value) &&
		    vec_push(&survey->suspects.list, *sighting) < 0)
			return -ENOMEM;
	}
	return 0;
}

/* A number, a date or an id, as opposed to a word of a message. */
static bool is_datum(const struct places *places, const struct tokens *tokens,
		     const struct token *token)
{
	const char *text = tokens->text + token->offset;

	if (token->kind != TOKEN_WORD)
		return token->kind == TOKEN_NUMBER || token->kind == TOKEN_NOISE;
	if (bag_count(&places->steady_words, token->hash) > 0)
		return false;
	for (size_t i = 0; i < token->len; i++)
		if (text[i] >= '0' && text[i] <= '9')
			return true;
	return token_is_hexadecimal(tokens, token);
}

/* How many columns follow @token, up to the next word or the end of the line. */
static size_t columns_after(const struct places *places, const struct tokens *tokens,
			    const struct token *token)
{
	size_t columns = 0;

	for (size_t i = 1; i < RUN_TOKENS_MAX; i++) {
		if (is_datum(places, tokens, &token[i]))
			columns++;
		else if (token[i].kind != TOKEN_SIGN)
			break;
	}
	return columns;
}

static bool ends_field(const struct tokens *tokens, const struct token *token)
{
	return token->kind == TOKEN_LINE_END || token_is_sign(tokens, token, ",;]}");
}

static bool ends_value(const struct tokens *tokens, const struct token *token)
{
	return token->kind == TOKEN_NUMBER || ends_field(tokens, token);
}

static bool is_followed_alike(const struct survey *survey, const struct token *known,
			      const struct token *seen)
{
	const struct places *places = survey->places;
	const struct tokens *healthy = &places->tokens;

	/* After "key=", the fields may come in any order, and a timestamp may follow the last. */
	if (token_is_sign(healthy, known - 1, "=") && ends_value(healthy, known + 1) &&
	    ends_value(survey->output, seen + 1))
		return true;
	if (columns_after(places, healthy, known) != columns_after(places, survey->output, seen))
		return false;
	if (ends_field(healthy, known + 1))
		return ends_field(survey->output, seen + 1);
	if (is_datum(places, healthy, known + 1))
		return true;
	/* A remark such as "ok" may well change, but the words after an errno explain it. */
	return known[1].hash == seen[1].hash ||
		(known[1].kind == TOKEN_WORD && seen[1].kind == TOKEN_WORD && seen->value == 0);
}

/*
 * Whether @seen, which has the place's label, stands there as a value. It may instead be an errno
 * in a message, or a count of errors that has moved into a blank column.
 */
static bool is_given_for(const struct survey *survey, const struct counter_place *place,
			 const struct token *seen)
{
	const struct places *places = survey->places;
	const struct token *known = &places->tokens.list.items[place->at];
	size_t len = MIN(place->at - place->first, (size_t)(seen - survey->output->list.items));

	for (size_t back = 1; back <= len; back++)
		if (is_datum(places, &places->tokens, known - back) &&
		    !is_datum(places, survey->output, seen - back))
			return false;
	return is_followed_alike(survey, known, seen);
}

static bool is_among(const struct bag *values, const struct counter_place *place,
		     const struct token *seen)
{
	double least = (seen->value - seen->slack) / place->scale;
	size_t at = vec_lower_bound(&values->hashes, (double)*it, least);

	return least >= STAMP_LEAST && at < values->hashes.len &&
		(double)values->hashes.items[at] * place->scale <= seen->value + seen->slack;
}

/* Another port may share the label, and be shown late, or more often than in the healthy run. */
static bool is_of_another_port(const struct survey *survey, const struct counter_place *place,
			       const struct token *seen)
{
	const struct bag *values = survey->places->values;
	uint64_t value = value_hash(seen->value);
	size_t sharers;

	if (survey->round > 0 && bag_count(&values[survey->round - 1], value) > 0)
		return true;
	sightings_of(&survey->all, place->key, &sharers);
	return sharers != place->sharers && bag_count(&values[survey->round], value) > 0;
}

/* Returns the wrong number at @place, or NULL. */
static const struct token *wrong_number(const struct survey *survey,
					const struct counter_place *place, const struct bag *others,
					enum place_truth *truth)
{
	const struct sighting *suspects;
	size_t count;

	if (sightings_show(&survey->all, place->key, place_value(place, survey->round)))
		return NULL;
	if (survey->round > 0) {
		const struct token *old = sightings_show(&survey->suspects, place->key,
							 place_value(place, survey->round - 1));

		*truth = PLACES_OLD;
		if (old)
			return is_given_for(survey, place, old) ? old : NULL;
	}
	*truth = PLACES_FALSE;
	suspects = sightings_of(&survey->suspects, place->key, &count);
	for (size_t i = 0; i < MIN(count, SUSPECTS_TRIED_MAX); i++) {
		const struct token *seen = suspects[i].token;

		if (!is_among(others, place, seen) && !is_of_another_port(survey, place, seen) &&
		    is_given_for(survey, place, seen))
			return seen;
	}
	return NULL;
}

int places_judge(const struct places *places, uint32_t adapter, unsigned int round,
		 const struct tokens *output, const struct bag *others, struct outcome *outcome)
{
	AUTO(survey_free)
	struct survey survey = { .places = places, .output = output, .round = round };
	enum place_truth worst = PLACES_TRUE;

	if (sight_places(&survey, false) < 0 || find_suspects(&survey) < 0)
		return -ENOMEM;
	vec_each(place, &places->list) {
		enum place_truth truth;
		const struct token *seen;

		if (place->stamp->adapter != adapter || worst == PLACES_FALSE)
			continue;
		seen = wrong_number(&survey, place, others, &truth);
		if (!seen || truth <= worst)
			continue;
		worst = truth;
		outcome_set(outcome, VERDICT_FALSE_VALUE,
			    "the output gives %s%.*s for %s, where %.0f is true: %s",
			    truth == PLACES_OLD ? "the old value " : "", (int)seen->len,
			    output->text + seen->offset, place->stamp->name,
			    place_value(place, round), tokens_excerpt(output, seen).text);
	}
	return worst;
}

/* Returns what stands at @place in place of a new value, or NULL. */
static const struct token *stuck_token(const struct survey *survey,
				       const struct counter_place *place)
{
	const struct token *first = &survey->places->tokens.list.items[place->at];
	size_t count, dead;
	const struct sighting *seen = sightings_of(&survey->all, place->key, &count);

	/* Only a value that no other port can have by now is known to be old. */
	if (first->slack == 0 && (place->sharers == 1 || first->value >= UNIQUE_STAMP_LEAST)) {
		for (unsigned int round = 0; round < STAMP_ROUNDS; round++) {
			const struct token *old =
				sightings_show(&survey->all, place->key, place_value(place, round));

			if (old && old->slack == 0)
				return old;
		}
	}
	/* Words and signs have the value 0, so they come first, with the numbers up to 0. */
	sightings_of(&survey->suspects, place->key, &dead);
	return dead > 0 && count - dead < place->sharers ? seen->token : NULL;
}

int places_are_stuck(const struct places *places, uint32_t adapter, const struct tokens *output,
		     struct outcome *outcome)
{
	AUTO(survey_free) struct survey survey = { .places = places, .output = output };

	if (sight_places(&survey, true) < 0)
		return -ENOMEM;
	vec_each(sighting, &survey.all.list)
		if (sighting->token->value <= 0 && vec_push(&survey.suspects.list, *sighting) < 0)
			return -ENOMEM;
	vec_each(place, &places->list) {
		const struct token *seen;

		seen = place->stamp->adapter == adapter ? stuck_token(&survey, place) : NULL;
		if (!seen)
			continue;
		return outcome_set(outcome, VERDICT_NOT_RECOVERED,
				   "the output no longer follows %s: %s", place->stamp->name,
				   tokens_excerpt(output, seen).text);
	}
	return 0;
}
