/* Healthy output is compared as a bag of words and of lines, so their order does not matter. */
#include "sweep/usual.h"

struct line {
	const struct token *first, *end;
	uint64_t hash;
	uint64_t shape; /* the hash with all numbers alike */
};

/* Moves @line, which starts as { 0 }, to the next line. Returns false after the last. */
static bool next_line(const struct tokens *tokens, struct line *line)
{
	const struct token *token = line->end ? line->end + 1 : tokens->list.items + 1;

	if (token == tokens->list.items + tokens->list.len)
		return false;
	*line = (struct line){ .first = token };
	for (; token->kind != TOKEN_LINE_END; token++) {
		uint64_t shape = token->kind == TOKEN_NUMBER ? 1 : token->hash;

		line->hash = (line->hash ^ token->hash) * HASH_FNV_PRIME;
		line->shape = (line->shape ^ shape) * HASH_FNV_PRIME;
	}
	line->end = token;
	return true;
}

static int fill_bags(const struct tokens *tokens, struct bag *words, struct bag *lines)
{
	for (struct line line = { 0 }; next_line(tokens, &line);)
		if (vec_push(&lines->hashes, line.hash) < 0)
			return -ENOMEM;
	bag_sort(lines);
	return tokens_bag_words(tokens, words);
}

int usual_learn(struct usual *usual, const char *output)
{
	AUTO(tokens_free) struct tokens tokens = { 0 };
	AUTO(bag_free) struct bag words = { 0 };
	AUTO(bag_free) struct bag lines = { 0 };

	if (!usual->tokens.text) {
		if (text_put(&usual->sample, output) < 0 ||
		    tokens_split(&usual->tokens, text_string(&usual->sample), false) < 0)
			return -ENOMEM;
		return fill_bags(&usual->tokens, &usual->words, &usual->lines);
	}
	if (tokens_split(&tokens, output, false) < 0 || fill_bags(&tokens, &words, &lines) < 0)
		return -ENOMEM;
	bag_keep_common(&usual->words, &words);
	bag_keep_common(&usual->lines, &lines);
	return 0;
}

void usual_free(struct usual *usual)
{
	text_free(&usual->sample);
	tokens_free_auto(&usual->tokens);
	bag_free_auto(&usual->words);
	bag_free_auto(&usual->lines);
}

/* A field such as "last_error" has one of these until the first fault, and never again. */
static bool means_nothing(const struct tokens *tokens, const struct token *word)
{
	static const char *const words[] = { "null", "none", "nil", "never" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (word->len == strlen(words[i]) &&
		    strncasecmp(tokens->text + word->offset, words[i], word->len) == 0)
			return true;
	return false;
}

/* Returns a word of the sample that has become rarer, from a line that is gone if there is one. */
static const struct token *missing_word(const struct usual *usual, const struct bag *words,
					const struct bag *shapes)
{
	const struct token *missing = NULL;

	for (struct line line = { 0 }; next_line(&usual->tokens, &line);) {
		for (const struct token *word = line.first; word < line.end; word++) {
			if (word->kind != TOKEN_WORD || means_nothing(&usual->tokens, word) ||
			    bag_count(words, word->hash) >= bag_count(&usual->words, word->hash))
				continue;
			if (bag_count(shapes, line.shape) == 0)
				return word;
			if (!missing)
				missing = word;
		}
	}
	return missing;
}

static bool is_whole(const struct token *number)
{
	return number->value >= 0 && number->value <= UINT32_MAX * 1e6 &&
		number->value == (double)(uint64_t)number->value;
}

/* A state, a rate or a flag of health that has not come back is lower than it was. */
static const struct token *lower_number(const struct line *was, const struct line *is,
					bool is_about_device)
{
	const struct token *old = was->first;

	if (was->end - was->first != is->end - is->first)
		return NULL;
	for (const struct token *now = is->first; now < is->end; now++, old++)
		if (now->kind == TOKEN_NUMBER && is_whole(now) && is_whole(old) &&
		    now->value < old->value && (is_about_device || now->value == 0))
			return now;
	return NULL;
}

/* Looks at what has taken the place of @was, a steady line that is gone. */
static const struct token *sunken_number(const struct usual *usual, const struct line *was,
					 const struct tokens *output, const char *device)
{
	bool is_about_device = memmem(usual->tokens.text + was->first->offset,
				      was->end->offset - was->first->offset, device,
				      strlen(device));

	for (struct line line = { 0 }; next_line(output, &line);) {
		const struct token *lower;

		if (line.shape != was->shape || bag_count(&usual->lines, line.hash) > 0)
			continue;
		lower = lower_number(was, &line, is_about_device);
		if (lower)
			return lower;
	}
	return NULL;
}

int usual_is_back(const struct usual *usual, const char *output, const char *device,
		  struct outcome *outcome)
{
	AUTO(tokens_free) struct tokens tokens = { 0 };
	AUTO(bag_free) struct bag words = { 0 };
	AUTO(bag_free) struct bag lines = { 0 };
	AUTO(bag_free) struct bag shapes = { 0 };
	const struct token *token;
	const char *excerpt;
	int len;

	if (tokens_split(&tokens, output, false) < 0 || fill_bags(&tokens, &words, &lines) < 0)
		return -ENOMEM;
	for (struct line line = { 0 }; next_line(&tokens, &line);)
		if (vec_push(&shapes.hashes, line.shape) < 0)
			return -ENOMEM;
	bag_sort(&shapes);

	token = missing_word(usual, &words, &shapes);
	if (token) {
		excerpt = tokens_excerpt(&usual->tokens, token, &len);
		outcome_set(outcome, VERDICT_NOT_RECOVERED, "the output still lacks: %.*s", len,
			    excerpt);
		return 0;
	}
	for (struct line line = { 0 }; next_line(&usual->tokens, &line);) {
		if (bag_count(&lines, line.hash) >= bag_count(&usual->lines, line.hash))
			continue;
		token = sunken_number(usual, &line, &tokens, device);
		if (!token)
			continue;
		excerpt = tokens_excerpt(&tokens, token, &len);
		outcome_set(outcome, VERDICT_NOT_RECOVERED, "the output still has: %.*s", len,
			    excerpt);
		return 0;
	}
	return 1;
}
