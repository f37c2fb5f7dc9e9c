/* A tool's output as words, numbers and signs, so that no format has to be known. */
#ifndef SWEEP_TOKENS_H
#define SWEEP_TOKENS_H

#include "base/text.h"
#include "sweep/bag.h"

enum token_kind {
	TOKEN_START, /* before the first character */
	TOKEN_LINE_END, /* also after the last character */
	TOKEN_SIGN, /* one character that is no letter, digit or blank */
	TOKEN_WORD,
	TOKEN_NUMBER, /* with its unit, if that follows at once */
	TOKEN_NOISE, /* other text that starts with a digit, or the name of a day or a month */
};

struct token {
	uint64_t hash; /* of its text */
	double value; /* of a number */
	uint32_t offset, len;
	enum token_kind kind;
};

/* It starts as { 0 }. */
struct tokens {
	const char *text;
	VEC(struct token) list;
};

/* Appends @len bytes to @out, without the terminal's escape sequences, and with blanks for NULs. */
int tokens_put_plain(struct text *out, const char *data, size_t len);

/*
 * @text must outlive the tokens. With @grouped, "12,345" is one number and not two. Returns 0 or
 * -ENOMEM.
 */
int tokens_split(struct tokens *tokens, const char *text, bool grouped);

/* Fills an empty bag with the words. Returns 0 or -ENOMEM. */
int tokens_bag_words(const struct tokens *tokens, struct bag *bag);

/* The part of the token's line that lies around it, for a message. Gives its length in *@len. */
const char *tokens_excerpt(const struct tokens *tokens, const struct token *token, int *len);

static inline void tokens_free_auto(struct tokens *tokens)
{
	vec_free(&tokens->list);
}

#endif
