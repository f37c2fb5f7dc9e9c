/*
 * Healthy output is compared as a bag of words and of fields, so their order does not matter. A
 * field is all the numbers that have the same few words before them in their lines.
 */
#include "sweep/usual.h"

#include <ctype.h>

#include "sweep/labels.h"
#include "sweep/named.h"

#define FIELD_WORDS 8
#define WHOLE_MAX 0x1p53

static const struct notation usual_notation;

static bool is_calendar_word(const struct tokens *tokens, const struct token *token)
{
	return token->kind == TOKEN_NOISE && isalpha((unsigned char)tokens->text[token->offset]);
}

/* Whether the number is a part of a date or a time, which starts again from a lower number. */
static bool is_on_a_clock(const struct tokens *tokens, const struct token *number)
{
	const char *start = tokens->text + number->offset, *end = start + number->len;

	/* A day of the month stands beside the month's name. */
	if (number->len <= 2 &&
	    (is_calendar_word(tokens, number - 1) || is_calendar_word(tokens, number + 1)))
		return true;
	if (strspn(start, "0123456789") != 2)
		return false;
	if (token_is_sign(tokens, number + 1, ":-/") && isdigit((unsigned char)end[1]))
		return true;
	return number->offset >= 2 && token_is_sign(tokens, number - 1, ":-/") &&
		isdigit((unsigned char)start[-2]);
}

static bool is_whole(const struct token *number)
{
	return number->value >= -1 && number->value <= WHOLE_MAX &&
		number->value == (double)(int64_t)number->value;
}

/* Gives each number the key of its field. */
static int find_fields(const struct tokens *tokens, struct sightings *fields)
{
	uint64_t words[FIELD_WORDS] = { 0 }, column = 0;

	vec_each(token, &tokens->list) {
		if (token->kind == TOKEN_LINE_END) {
			memset(words, 0, sizeof(words));
			column = 0;
		} else if (token->kind == TOKEN_WORD && !token_is_hexadecimal(tokens, token)) {
			memmove(words + 1, words, sizeof(words) - sizeof(words[0]));
			words[0] = token->hash;
			column = 0;
		} else {
			column++;
		}
		if (token->kind == TOKEN_NUMBER && !is_on_a_clock(tokens, token) &&
		    vec_push(&fields->list,
			     (struct sighting){ hash_bytes(words, sizeof(words)) + column,
						token }) < 0)
			return -ENOMEM;
	}
	sightings_sort(fields);
	return 0;
}

/* The numbers of one field, from the lowest up. */
struct field {
	const struct sighting *numbers;
	size_t count;
	uint64_t hash; /* of the key and all the numbers */
};

/* Moves @field, which starts as { 0 }, to the next field. Returns false after the last. */
static bool next_field(const struct sightings *fields, struct field *field)
{
	size_t at = field->numbers ? field->numbers + field->count - fields->list.items : 0;

	if (at == fields->list.len)
		return false;
	*field = (struct field){ .numbers = &fields->list.items[at] };
	field->hash = field->numbers->key;
	for (; at < fields->list.len && fields->list.items[at].key == field->numbers->key; at++) {
		field->hash += hash_number(value_hash(fields->list.items[at].token->value));
		field->count++;
	}
	return true;
}

static int fill_bags(const struct tokens *tokens, struct bag *words, struct bag *hashes)
{
	AUTO(sightings_free) struct sightings fields = { 0 };

	if (find_fields(tokens, &fields) < 0)
		return -ENOMEM;
	for (struct field field = { 0 }; next_field(&fields, &field);)
		if (vec_push(&hashes->hashes, field.hash) < 0)
			return -ENOMEM;
	bag_sort(hashes);
	return tokens_bag_words(tokens, words);
}

int usual_learn(struct usual *usual, const char *output)
{
	AUTO(tokens_free) struct tokens tokens = { 0 };
	AUTO(bag_free) struct bag words = { 0 };
	AUTO(bag_free) struct bag fields = { 0 };

	if (!usual->tokens.text) {
		if (text_put(&usual->sample, output) < 0 ||
		    tokens_split(&usual->tokens, text_string(&usual->sample), usual_notation) < 0)
			return -ENOMEM;
		return fill_bags(&usual->tokens, &usual->words, &usual->fields);
	}
	if (tokens_split(&tokens, output, usual_notation) < 0 ||
	    fill_bags(&tokens, &words, &fields) < 0)
		return -ENOMEM;
	bag_keep_common(&usual->words, &words);
	bag_keep_common(&usual->fields, &fields);
	return 0;
}

void usual_free(struct usual *usual)
{
	text_free(&usual->sample);
	tokens_free_auto(&usual->tokens);
	bag_free_auto(&usual->words);
	bag_free_auto(&usual->fields);
}

/* Whether a healthy tool may stop printing @word. */
static bool may_go(const struct tokens *tokens, const struct token *word)
{
	/* A field such as "last_error" has one of these until the first fault, and never again. */
	static const char *const nothing[] = { "null", "none", "nil", "never" };
	/* An uptime outgrows its unit. */
	static const char *const units[] = { "ns",  "us",   "µs",     "ms",	 "s",
					     "sec", "secs", "second", "seconds", "minute" };
	const char *text = tokens->text + word->offset;

	for (size_t i = 0; i < ARRAY_SIZE(nothing); i++)
		if (word->len == strlen(nothing[i]) && !strncasecmp(text, nothing[i], word->len))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(units) && word[-1].kind == TOKEN_NUMBER; i++)
		if (word->len == strlen(units[i]) && !strncmp(text, units[i], word->len))
			return true;
	return false;
}

static bool is_rarer(const struct usual *usual, const struct token *word, const struct bag *words)
{
	const char *text = usual->tokens.text + word->offset;
	size_t was = bag_count(&usual->words, word->hash), is = bag_count(words, word->hash);

	/* "0 errors" may have become "1 error". */
	if (is < was && word[-1].kind == TOKEN_NUMBER && text[word->len - 1] == 's') {
		uint64_t singular = hash_bytes(text, word->len - 1);

		was += bag_count(&usual->words, singular);
		is += bag_count(words, singular);
	}
	return is < was && !may_go(&usual->tokens, word);
}

static bool is_near(const struct tokens *tokens, const struct token *token, const char *device)
{
	return named_in(tokens_excerpt(tokens, token).text, device);
}

/*
 * Returns a word of the sample that has become rarer. What is gone is best shown by a word near the
 * device's name, and then by the word of which least is left.
 */
static const struct token *missing_word(const struct usual *usual, const struct bag *words,
					const char *device)
{
	const struct token *missing = NULL;
	size_t best_rank = SIZE_MAX;

	vec_each(word, &usual->tokens.list) {
		size_t rank;

		if (word->kind != TOKEN_WORD || !is_rarer(usual, word, words))
			continue;
		rank = bag_count(words, word->hash);
		if (rank < best_rank && !is_near(&usual->tokens, word, device))
			rank += words->hashes.len + 1;
		if (rank < best_rank) {
			best_rank = rank;
			missing = word;
		}
	}
	return missing;
}

/* A state, a rate or a flag of health that has not come back is lower than it was. */
static const struct token *sunken_number(const struct field *was, const struct tokens *output,
					 const struct sightings *fields, const char *device)
{
	size_t count;
	const struct sighting *numbers = sightings_of(fields, was->numbers->key, &count);

	if (count != was->count)
		return NULL;
	for (size_t i = 0; i < count; i++) {
		const struct token *old = was->numbers[i].token, *now = numbers[i].token;

		if (now->value < old->value && is_whole(now) && is_whole(old) &&
		    (now->value == 0 || is_near(output, now, device)))
			return now;
	}
	return NULL;
}

static int report(struct outcome *outcome, const char *verb, const struct tokens *tokens,
		  const struct token *token)
{
	outcome_set(outcome, VERDICT_NOT_RECOVERED, "the output still %s: %s", verb,
		    tokens_excerpt(tokens, token).text);
	return 0;
}

int usual_is_back(const struct usual *usual, const char *output, const char *device,
		  struct outcome *outcome)
{
	AUTO(tokens_free) struct tokens tokens = { 0 };
	AUTO(bag_free) struct bag words = { 0 };
	AUTO(sightings_free) struct sightings were = { 0 };
	AUTO(sightings_free) struct sightings are = { 0 };
	const struct token *token;

	if (tokens_split(&tokens, output, usual_notation) < 0 ||
	    tokens_bag_words(&tokens, &words) < 0)
		return -ENOMEM;
	token = missing_word(usual, &words, device);
	if (token)
		return report(outcome, "lacks a part of this healthy line", &usual->tokens, token);

	if (find_fields(&usual->tokens, &were) < 0 || find_fields(&tokens, &are) < 0)
		return -ENOMEM;
	for (struct field field = { 0 }; next_field(&were, &field);) {
		if (bag_count(&usual->fields, field.hash) == 0)
			continue;
		token = sunken_number(&field, &tokens, &are, device);
		if (token)
			return report(outcome, "has", &tokens, token);
	}
	return 1;
}
