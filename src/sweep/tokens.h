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
	TOKEN_NUMBER, /* with its unit, if that follows at once or is one of size, such as KiB */
	TOKEN_NOISE, /* other text that starts with a digit, or the name of a day or a month */
};

struct token {
	uint64_t hash; /* of its text */
	double value; /* of a number */
	uint32_t offset, len;
	float slack; /* how much rounding may have changed a number such as 1.2e+05 or 120K */
	enum token_kind kind;
};

/* How a tool writes numbers, where the text alone leaves that open. { 0 } is the usual way. */
struct notation {
	const char *separator; /* of thousands, or NULL */
	bool hexadecimal; /* also without "0x" */
	bool binary; /* "K" is 1024, as "Ki" always is */
};

/* It starts as { 0 }. */
struct tokens {
	const char *text;
	VEC(struct token) list;
};

/* Appends @len bytes to @out, without the terminal's escape sequences, and with blanks for NULs. */
int tokens_put_plain(struct text *out, const char *data, size_t len);

/* Returns false if @notation surely reads @text as the usual one does. */
bool notation_may_apply(const struct notation *notation, const char *text);

/* @text must outlive the tokens. Returns 0 or -ENOMEM. */
int tokens_split(struct tokens *tokens, const char *text, struct notation notation);

/* Whether the token is the number @value, but for rounding. */
static inline bool token_shows(const struct token *token, double value)
{
	if (token->kind != TOKEN_NUMBER)
		return false;
	return token->value == value ||
		(token->value > 0 && token->value - token->slack < value &&
		 value < token->value + token->slack);
}

static inline bool token_is_sign(const struct tokens *tokens, const struct token *token,
				 const char *signs)
{
	return token->kind == TOKEN_SIGN && strchr(signs, tokens->text[token->offset]);
}

/* Whether the token is a word that could be a piece of a UUID or of a hash. */
bool token_is_hexadecimal(const struct tokens *tokens, const struct token *token);

/* Fills an empty bag with the words. Returns 0 or -ENOMEM. */
int tokens_bag_words(const struct tokens *tokens, struct bag *bag);

#define EXCERPT_SIZE 160

struct excerpt {
	char text[EXCERPT_SIZE];
};

/* The part of the token's line that lies around it, with "..." where it is cut. */
struct excerpt tokens_excerpt(const struct tokens *tokens, const struct token *token);

static inline void tokens_free_auto(struct tokens *tokens)
{
	vec_free(&tokens->list);
}

#endif
