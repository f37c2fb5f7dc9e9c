/*
 * The line that reproduces a case. A tool that runs once is shown under `run`, where the user can
 * add a debugger. A daemon needs the fault at the right moment, which takes `sweep --only`.
 */
#include "sweep/reports.h"

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_"

struct shell_line {
	struct text assignments, words;
	unsigned int variables;
};

static bool is_visible(const char *word)
{
	AUTO(text_free) struct text visible = { 0 };

	text_put_visible(&visible, word);
	return same(text_string(&visible), word);
}

static void put_quoted(struct text *out, const char *word)
{
	text_put(out, "'");
	for (; *word; word++)
		if (*word == '\'')
			text_put(out, "'\\''");
		else
			text_append(out, word, 1);
	text_put(out, "'");
}

/* Appends a command substitution that gives @word and then @end. */
static void put_printed(struct text *out, const char *word, const char *end)
{
	text_put(out, "\"$(printf '");
	for (const char *at = word; *at; at++) {
		unsigned char byte = *at;

		if (byte == '\n')
			text_put(out, "\\n");
		else if (byte < ' ' || byte > '~' || strchr("'\\%!", byte) ||
			 (byte == '-' && at == word))
			text_printf(out, "\\%03o", byte);
		else
			text_append(out, at, 1);
	}
	text_printf(out, "%s')\"", end);
}

static void put_word(struct shell_line *line, const char *word)
{
	size_t len = strlen(word);

	if (len > 0 && strspn(word, PLAIN_CHARACTERS) == len) {
		text_put(&line->words, word);
	} else if (is_visible(word)) {
		put_quoted(&line->words, word);
	} else if (word[len - 1] != '\n') {
		put_printed(&line->words, word, "");
	} else {
		/* A substitution drops newlines at its end, so a dot guards them. */
		text_printf(&line->assignments, "word%u=", ++line->variables);
		put_printed(&line->assignments, word, ".");
		text_put(&line->assignments, "; ");
		text_printf(&line->words, "\"${word%u%%.}\"", line->variables);
	}
}

static void add_word(struct shell_line *line, const char *word)
{
	text_put(&line->words, " ");
	put_word(line, word);
}

static void add_option(struct shell_line *line, const char *name, const char *value)
{
	text_printf(&line->words, " --%s", name);
	if (value)
		add_word(line, value);
}

static int finish(struct shell_line *line, struct text *out)
{
	int ret = MIN(text_status(&line->assignments), text_status(&line->words));

	text_put(out, text_string(&line->assignments));
	text_put(out, text_string(&line->words));
	text_free(&line->assignments);
	text_free(&line->words);
	return ret < 0 ? ret : text_status(out);
}

/* Ends `out=$(`. The status follows the output there, which also keeps its last newlines. */
static void add_check(struct shell_line *line, const struct sweep_case *one, const char *check)
{
	text_put(&line->words,
		 "; echo \":$?\"); printf %s \"${out%:*}\" | "
		 "RDMASIM_STATUS=${out##*:} RDMASIM_FAULT=");
	put_word(line, one->fault->name);
	text_put(&line->words, " RDMASIM_ACTION=");
	put_word(line, one->action);
	text_put(&line->words, " sh -c");
	add_word(line, check);
}

int reproduce_put(struct text *out, const struct report *report, const struct sweep_case *one)
{
	const struct sweep_options *options = &report->sweep->options;
	const struct invocation *invocation = report->invocation;
	const bool is_checked = !options->probe && one->outcome.verdict == VERDICT_CHECK_FAILED;
	struct shell_line line = { 0 };

	if (is_checked)
		text_put(&line.words, "out=$(");
	/* Unquoted, a first word with '=' in it would be an assignment. */
	if (strchr(invocation->program, '=') && is_visible(invocation->program))
		put_quoted(&line.words, invocation->program);
	else
		put_word(&line, invocation->program);
	add_word(&line, options->probe ? "sweep" : "run");
	vec_each(option, &invocation->host_options)
		add_option(&line, option->name, option->value);
	if (options->probe) {
		vec_each(option, &invocation->sweep_options)
			add_option(&line, option->name, option->value);
		add_option(&line, "only", one->action);
	} else {
		if (one->stamped)
			add_option(&line, "do", "stamp *");
		add_option(&line, "do", one->action);
	}
	add_word(&line, "--");
	for (char *const *word = options->argv; *word; word++)
		add_word(&line, *word);

	if (is_checked)
		add_check(&line, one, options->check);
	return finish(&line, out);
}

int reproduce_put_command(struct text *out, char *const *argv)
{
	struct shell_line line = { 0 };

	put_word(&line, *argv);
	while (*++argv)
		add_word(&line, *argv);
	return finish(&line, out);
}
