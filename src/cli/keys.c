/* `keys`: the keys of host files. */
#include "hostfile/keys.h"
#include "cli/cli.h"

static int keys_main(const struct cli_command *command, int argc, char **argv)
{
	AUTO(text_free) struct text out = { 0 };

	for (const struct key *key = key_sections[KEYS_LINK].keys; key->name; key++)
		text_printf(&out, "%s\n", key->name);
	return print_text(text_string(&out), out.len);
}

const struct cli_command keys_command = {
	.name = "keys",
	.summary = "List the keys of host files",
	.usage = "",
	.help = "",
	.run = keys_main,
};
