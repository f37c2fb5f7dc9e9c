/* `keys`: the keys of host files. */
#include "cli/cli.h"
#include "hostfile/settings.h"

static int keys_main(const struct cli_command *command, int argc, char **argv)
{
	AUTO(text_free) struct text out = { 0 };

	for (const char *const *key = setting_link_keys; *key; key++)
		text_printf(&out, "%s\n", *key);
	return print_text(text_string(&out), out.len);
}

const struct cli_command keys_command = {
	.name = "keys",
	.summary = "List the keys of host files",
	.usage = "",
	.help = "",
	.run = keys_main,
};
