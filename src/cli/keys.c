/* `keys`: the keys of host files, for people, for editors, for the manual and for completion. */
#include "cli/cli.h"
#include "hostfile/describe/describe.h"

enum output { OUTPUT_LIST = 'l', OUTPUT_NAMES = 'n', OUTPUT_SCHEMA = 's', OUTPUT_MANUAL = 'm' };

/* What the operands select. Without them, that is every section. */
struct selection {
	enum key_section_id section;
	const struct key *key;
};

static int select_section(const char *name, struct selection *selection, struct rdmasim_error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (enum key_section_id section = KEYS_HOST; section < KEYS_END; section++) {
		if (same_word(key_sections[section].name, name)) {
			selection->section = section;
			return 0;
		}
		suggestion_offer(&suggestion, key_sections[section].name);
	}
	return suggestion_error(&suggestion, "section", err);
}

static int select_key(const char *name, struct selection *selection, struct rdmasim_error *err)
{
	struct suggestion suggestion = { .typed = name };

	selection->key = key_find(selection->section, name);
	if (selection->key)
		return 0;
	key_offer_all(selection->section, &suggestion);
	return suggestion_error(&suggestion, "key", err);
}

static void put_list(const struct rdmasim_host *host, const struct selection *selection,
		     enum describe_format format, struct text *out)
{
	enum key_section_id section = selection->section;

	if (selection->key) {
		describe_key(host, selection->key, format, out);
	} else if (section != KEYS_NONE) {
		for (; section != KEYS_NONE; section = key_sections[section].includes)
			describe_section(host, section, format, out);
	} else {
		for (section = KEYS_HOST; section < KEYS_END; section++)
			describe_section(host, section, format, out);
	}
	/* A blank line follows each key, and the last key does not need it. */
	if (!out->failed)
		text_truncate(out, out->len - 1);
}

static void put_names(const struct rdmasim_host *host, const struct selection *selection,
		      struct text *out)
{
	enum key_section_id section = selection->section;
	const char *name;

	if (selection->key) {
		for (size_t i = 0; (name = describe_choice(host, selection->key, i)); i++)
			if (!describe_choice_is_alias(selection->key, i))
				text_printf(out, "%s\n", name);
	} else if (section != KEYS_NONE) {
		for (; section != KEYS_NONE; section = key_sections[section].includes)
			for (const struct key *key = key_sections[section].keys; key->name; key++)
				text_printf(out, "%s\n", key->name);
	} else {
		for (section = KEYS_HOST; section < KEYS_END; section++)
			text_printf(out, "%s\n", key_sections[section].name);
	}
}

static int describe(const struct rdmasim_host *host, enum output output,
		    const struct selection *selection, struct text *out, struct rdmasim_error *err)
{
	if (describe_check_capabilities(host, err) < 0)
		return -EINVAL;
	switch (output) {
	case OUTPUT_LIST:
		put_list(host, selection, DESCRIBE_PLAIN, out);
		break;
	case OUTPUT_MANUAL:
		put_list(host, selection, DESCRIBE_SCDOC, out);
		break;
	case OUTPUT_NAMES:
		put_names(host, selection, out);
		break;
	case OUTPUT_SCHEMA:
		describe_schema(host, out);
		break;
	}
	if (out->failed)
		return error_no_memory(err);
	return 0;
}

static int print_keys(enum output output, const struct selection *selection)
{
	/* An empty host is enough: it has the built-in drivers. */
	struct rdmasim_host *host = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);
	AUTO(text_free) struct text out = { 0 };
	struct rdmasim_error err;
	int ret;

	if (host)
		ret = describe(host, output, selection, &out, &err);
	else
		ret = error_no_memory(&err);
	rdmasim_host_free(host);
	if (ret < 0)
		return cli_complain(&err, EXIT_REFUSED);
	return cli_print_text(text_string(&out), out.len);
}

static int keys_main(const struct cli_command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ .name = "names", .val = OUTPUT_NAMES },
		{ .name = "schema", .val = OUTPUT_SCHEMA },
		{ .name = "manual", .val = OUTPUT_MANUAL },
		OPTIONS_END,
	};
	struct selection selection = { .section = KEYS_NONE };
	enum output output = OUTPUT_LIST;
	struct rdmasim_error err;
	int flag, operands;

	while ((flag = cli_next_flag(command, argc, argv, options, false)) != -1) {
		if (output != OUTPUT_LIST)
			cli_usage_error(command, "give only one of --names, --schema and --manual");
		output = flag;
	}
	operands = argc - optind;
	if (operands > 2)
		cli_usage_error(command, "give at most a section and a key");
	if (operands > 0 && output == OUTPUT_SCHEMA)
		cli_usage_error(command, "--schema takes no section");
	if (operands >= 1 && select_section(argv[optind], &selection, &err) < 0)
		return cli_complain(&err, EXIT_REFUSED);
	if (operands == 2 && select_key(argv[optind + 1], &selection, &err) < 0)
		return cli_complain(&err, EXIT_REFUSED);
	return print_keys(output, &selection);
}

const struct cli_command keys_command = {
	.name = "keys",
	.summary = "Explain the keys of host files, or print their JSON Schema",
	.usage = "[--names | --schema | --manual] [SECTION [KEY]]",
	.help = "A section is one kind of mapping in a host file, such as device, pci or port.\n\n"
		"  --names           print only names, one on a line: the sections, the keys of\n"
		"                    SECTION, or the named values of KEY\n"
		"  --schema          print the JSON Schema, for editors\n"
		"  --manual          print the list as scdoc, for rdmasim-host(5)\n\n"
		"Examples:\n"
		"  rdmasim keys pci\n"
		"  rdmasim keys port gids\n"
		"  rdmasim keys --names port speed\n"
		"  rdmasim keys --schema >host.schema.json\n",
	.run = keys_main,
};
