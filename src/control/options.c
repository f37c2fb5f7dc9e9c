/* The KEY=VALUE options of an action. */
#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "control/faults.h"

/* Whether an arg before args[@position] starts with the same @len bytes, in any letter case. */
static bool given_before(const struct action *action, size_t position, size_t len)
{
	for (size_t i = 0; i < position; i++)
		if (strncasecmp(action->args[i], action->args[position], len) == 0)
			return true;
	return false;
}

int action_next_option(struct action *action, size_t *at, struct action_option *option)
{
	size_t position = *at;
	size_t key_len, value_len;
	const char *word;

	if (position == action->arg_count)
		return 0;
	word = action->args[position];
	key_len = strcspn(word, "=");
	if (!word[key_len])
		return error_set(action->err, -EINVAL, "'%.60s' is not of the form KEY=VALUE",
				 word);
	copy_string(option->key, MIN(sizeof(option->key), key_len + 1), word);
	for (char *letter = option->key; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);

	value_len = snprintf(option->value, sizeof(option->value), "%s", word + key_len + 1);
	for (++*at; *at < action->arg_count && !strchr(action->args[*at], '='); ++*at) {
		if (value_len >= sizeof(option->value))
			break;
		value_len += snprintf(option->value + value_len, sizeof(option->value) - value_len,
				      " %s", action->args[*at]);
	}
	if (value_len >= sizeof(option->value))
		return error_set(action->err, -EINVAL, "the value of %s is too long", option->key);
	if (given_before(action, position, key_len + 1))
		return error_set(action->err, -EINVAL, "%s is given twice", option->key);
	return 1;
}

static bool has_key(const char *word, const char *key)
{
	return strncasecmp(word, key, strlen(key)) == 0;
}

bool window_is_option(const char *word)
{
	return has_key(word, "after=") || has_key(word, "times=");
}

size_t window_position(const struct action *action, size_t first)
{
	while (first < action->arg_count && !strchr(action->args[first], '='))
		first++;
	return first;
}

int window_parse(struct action *action, size_t first, size_t end, struct use_window *window)
{
	for (size_t i = first; i < end; i++) {
		const char *word = action->args[i];
		bool is_after = has_key(word, "after=");
		uint64_t *count = is_after ? &window->after : &window->times;
		size_t key_len = strcspn(word, "=");

		if (!window_is_option(word))
			return error_set(action->err, -EINVAL,
					 "'%.60s' is neither after=N nor times=N", word);
		if (given_before(action, i, key_len + 1))
			return error_set(action->err, -EINVAL, "%.5s is given twice", word);
		if (parse_number(word + key_len + 1, USES_MAX, count, action->err) < 0)
			return error_prefix(action->err, -EINVAL, "%.5s", word);
		if (!is_after && *count == 0)
			return error_set(action->err, -EINVAL,
					 "with times=0 the fault would never fire");
	}
	return 0;
}
