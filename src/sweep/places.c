/*
 * Learning places, and looking at them. In the tokens that identify a place, a number stands for
 * any number, and a word that differs between the rounds for any word.
 */
#include "sweep/places.h"

#define LABEL_TOKENS_MAX 48
#define CONTEXT_TOKENS_MAX 4096
#define CANDIDATES_MAX 64 /* for one counter and scale; a small value may be all over the output \
			   */
#define WIDE_STAMP_LEAST 1000

/* The data counters count words of 4 bytes, or on Omni-Path of 8. Tools give bytes or bits. */
static const unsigned int scales[] = { 1, 4, 8, 32, 64 };

static bool is_noise(const struct places *places, const struct token *token)
{
	if (token->kind == TOKEN_WORD)
		return bag_count(&places->steady_words, token->hash) == 0;
	return token->kind == TOKEN_NOISE;
}

static bool stands_for(const struct places *places, const struct token *known,
		       const struct token *seen)
{
	if (known->kind == seen->kind && known->hash == seen->hash)
		return true;
	if (known->kind == TOKEN_NUMBER)
		return seen->kind == TOKEN_NUMBER || seen->kind == TOKEN_NOISE;
	if (seen->kind != TOKEN_WORD && seen->kind != TOKEN_NUMBER && seen->kind != TOKEN_NOISE)
		return false;
	return is_noise(places, known);
}

/* How many tokens, up to @most, agree before the first round's token @at and before @seen_at. */
static size_t agreement(const struct places *places, size_t at, const struct tokens *output,
			size_t seen_at, size_t most)
{
	const struct token *known = places->tokens[0].list.items + at;
	const struct token *seen = output->list.items + seen_at;
	size_t len = 0;

	most = MIN(most, MIN(at, seen_at));
	while (len < most && stands_for(places, --known, --seen))
		len++;
	return len;
}

/* The tokens back to the start of the line, or to the counter before, say what a number is. */
static size_t label_length(const struct tokens *tokens, size_t at)
{
	size_t len = 1;

	for (; len < at && len < LABEL_TOKENS_MAX; len++) {
		const struct token *token = &tokens->list.items[at - len];

		if (token->kind == TOKEN_LINE_END ||
		    (token->kind == TOKEN_NUMBER && token->value >= WIDE_STAMP_LEAST))
			break;
	}
	return len;
}

/* How many tokens before token @at tell it from every other number. */
static size_t context_length(const struct places *places, size_t at)
{
	const struct tokens *tokens = &places->tokens[0];
	size_t len = label_length(tokens, at);

	for (size_t other = 0; other < tokens->list.len; other++)
		if (other != at && tokens->list.items[other].kind == TOKEN_NUMBER)
			len = MAX(len,
				  agreement(places, at, tokens, other, CONTEXT_TOKENS_MAX) + 1);
	return len;
}

/* What stands at the place in @output: a number if there is one, another token, or else NULL. */
static const struct token *look_at(const struct places *places, const struct counter_place *place,
				   const struct tokens *output)
{
	const struct token *found = NULL;

	for (size_t at = place->context; at < output->list.len; at++) {
		if (agreement(places, place->at, output, at, place->context) < place->context)
			continue;
		found = &output->list.items[at];
		if (found->kind == TOKEN_NUMBER)
			break;
	}
	return found;
}

static bool shows_round(const struct counter_place *place, unsigned int round,
			const struct token *token)
{
	return token && token->kind == TOKEN_NUMBER &&
		token->value == (double)(place->stamp.values[round] * place->scale);
}

static int learn_counter(struct places *places, const struct stamp *stamp, unsigned int scale)
{
	struct counter_place place = { .stamp = *stamp, .scale = scale };
	const struct tokens *first = &places->tokens[0];
	unsigned int candidates = 0;

	for (; place.at < first->list.len && candidates < CANDIDATES_MAX; place.at++) {
		if (!shows_round(&place, 0, &first->list.items[place.at]))
			continue;
		candidates++;
		place.context = context_length(places, place.at);
		if (place.context > CONTEXT_TOKENS_MAX ||
		    !shows_round(&place, 1, look_at(places, &place, &places->tokens[1])))
			continue;
		if (vec_push(&places->list, place) < 0)
			return -ENOMEM;
	}
	return 0;
}

static int learn_as(struct places *places, bool grouped, const struct stamp *stamps, size_t count)
{
	AUTO(bag_free) struct bag second_words = { 0 };

	places->grouped = grouped;
	places->list.len = 0;
	places->steady_words.hashes.len = 0;
	for (size_t round = 0; round < STAMP_ROUNDS; round++)
		if (tokens_split(&places->tokens[round], text_string(&places->outputs[round]),
				 grouped) < 0)
			return -ENOMEM;
	if (tokens_bag_words(&places->tokens[0], &places->steady_words) < 0 ||
	    tokens_bag_words(&places->tokens[1], &second_words) < 0)
		return -ENOMEM;
	bag_keep_common(&places->steady_words, &second_words);

	for (const struct stamp *stamp = stamps; stamp < stamps + count; stamp++) {
		if (stamp->values[0] == stamp->values[1])
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(scales); i++)
			if (learn_counter(places, stamp, scales[i]) < 0)
				return -ENOMEM;
	}
	return 0;
}

/* A comma between digits parts either thousands or columns. The right reading finds more. */
int places_learn(struct places *places, const struct stamp *stamps, size_t count)
{
	size_t found_grouped = 0;
	int ret;

	if (strchr(text_string(&places->outputs[0]), ',')) {
		if (learn_as(places, true, stamps, count) < 0)
			return -ENOMEM;
		found_grouped = places->list.len;
	}
	ret = learn_as(places, false, stamps, count);
	if (ret == 0 && found_grouped > places->list.len)
		ret = learn_as(places, true, stamps, count);
	return ret;
}

void places_free(struct places *places)
{
	for (size_t round = 0; round < STAMP_ROUNDS; round++) {
		text_free(&places->outputs[round]);
		tokens_free_auto(&places->tokens[round]);
	}
	bag_free_auto(&places->steady_words);
	vec_free(&places->list);
}

bool places_exist_for(const struct places *places, uint32_t adapter)
{
	vec_each(place, &places->list)
		if (place->stamp.adapter == adapter)
			return true;
	return false;
}

static size_t count_number(const struct tokens *tokens, double value)
{
	size_t count = 0;

	vec_each(token, &tokens->list)
		if (token->kind == TOKEN_NUMBER && token->value == value)
			count++;
	return count;
}

/*
 * Where a tool leaves a counter out, the next number can slide into its place; and a message may
 * start with an errno. Neither is a value for the counter. Stamps are never below 2.
 */
static bool is_given_for(const struct places *places, const struct counter_place *place,
			 unsigned int round, const struct tokens *output, const struct token *seen)
{
	if (!stands_for(places, &places->tokens[0].list.items[place->at + 1], seen + 1))
		return false;
	return seen->value < 2 ||
		count_number(output, seen->value) >
		count_number(&places->tokens[round], seen->value);
}

static bool is_among(const struct bag *values, const struct counter_place *place,
		     const struct token *seen)
{
	double value = seen->value / place->scale;

	return value >= 2 && value <= UINT32_MAX && bag_count(values, (uint64_t)value) > 0;
}

enum place_truth places_judge(const struct places *places, uint32_t adapter, unsigned int round,
			      const struct tokens *output, const struct bag *others,
			      struct outcome *outcome)
{
	enum place_truth truth = PLACES_TRUE;

	vec_each(place, &places->list) {
		const struct token *seen;
		const char *excerpt;
		bool is_old;
		int len;

		if (place->stamp.adapter != adapter)
			continue;
		seen = look_at(places, place, output);
		if (!seen || seen->kind != TOKEN_NUMBER || shows_round(place, round, seen) ||
		    is_among(others, place, seen) ||
		    !is_given_for(places, place, round, output, seen))
			continue;
		is_old = round > 0 && shows_round(place, round - 1, seen);
		if (is_old && truth == PLACES_OLD)
			continue;
		excerpt = tokens_excerpt(output, seen, &len);
		outcome_set(outcome, VERDICT_FALSE_VALUE,
			    "the output gives %s%.*s for %s, where %" PRIu64 " is true: %.*s",
			    is_old ? "the old value " : "", (int)seen->len,
			    output->text + seen->offset, place->stamp.name,
			    place->stamp.values[round] * place->scale, len, excerpt);
		if (!is_old)
			return PLACES_FALSE;
		truth = PLACES_OLD;
	}
	return truth;
}

bool places_are_stuck(const struct places *places, uint32_t adapter, const struct tokens *output,
		      struct outcome *outcome)
{
	vec_each(place, &places->list) {
		const struct token *seen;
		const char *excerpt;
		int len;

		if (place->stamp.adapter != adapter)
			continue;
		seen = look_at(places, place, output);
		if (!seen ||
		    (seen->kind == TOKEN_NUMBER && seen->value > 0 &&
		     !shows_round(place, 0, seen) && !shows_round(place, 1, seen)))
			continue;
		excerpt = tokens_excerpt(output, seen, &len);
		return outcome_set(outcome, VERDICT_NOT_RECOVERED,
				   "the output no longer follows %s: %.*s", place->stamp.name, len,
				   excerpt);
	}
	return false;
}
