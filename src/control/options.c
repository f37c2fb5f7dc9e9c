/* The KEY=VALUE options of an action. */
#include <ctype.h>
#include <stdio.h>

#include "control/action.h"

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
