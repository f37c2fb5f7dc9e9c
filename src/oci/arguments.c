/*
 * A runtime's command line is [OPTION]... COMMAND [OPTION]... ID, and perhaps more words. Those may
 * be options too, but not for `exec`, where they are the command to run.
 */
#include "oci/arguments.h"

#include "base/path.h"

/* The options that take a value: the general ones, and those of create, run, exec and delete. */
static const char *const options_with_value[] = {
	"root",
	"log",
	"log-format",
	"log-level",
	"criu",
	"rootless",
	"cgroup-manager",
	"bundle",
	"b",
	"console-socket",
	"pidfd-socket",
	"pid-file",
	"preserve-fds",
	"process",
	"p",
	"cwd",
	"env",
	"e",
	"user",
	"u",
	"additional-gids",
	"g",
	"process-label",
	"apparmor",
	"cap",
	"c",
	"cgroup",
};

static bool is_option(const char *name, const char *wanted)
{
	const char *rest = after_prefix(name, wanted);

	return rest && (*rest == '\0' || *rest == '=');
}

static bool takes_next_word(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(options_with_value); i++)
		if (same(name, options_with_value[i]))
			return true;
	return false;
}

static void take_option(struct runtime_arguments *arguments, const char *name, const char *value)
{
	if (is_option(name, "bundle") || is_option(name, "b"))
		arguments->bundle = value;
	else if (is_option(name, "log"))
		arguments->log = value;
	else if (is_option(name, "log-format"))
		arguments->log_is_json = same(value, "json");
}

static void take_operand(struct runtime_arguments *arguments, const char *word, size_t position)
{
	if (position == 0)
		arguments->command = word;
	else if (position == 1 && path_is_file_name(word, strlen(word)))
		arguments->id = word;
}

struct runtime_arguments arguments_read(char *const *words)
{
	struct runtime_arguments arguments = { .command = "", .bundle = "." };
	size_t operand_count = 0;

	for (; *words; words++) {
		const char *word = *words;
		const char *name = word + strspn(word, "-");
		const char *equals = strchr(name, '=');

		if (word[0] != '-')
			take_operand(&arguments, word, operand_count++);
		else if (equals)
			take_option(&arguments, name, equals + 1);
		else if (takes_next_word(name) && words[1])
			take_option(&arguments, name, *++words);

		if (operand_count == 2 && same(arguments.command, "exec"))
			break;
	}
	return arguments;
}
