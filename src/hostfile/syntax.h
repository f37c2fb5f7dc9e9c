/* Messages about the syntax of a YAML file, which say more than libyaml's do. */
#ifndef HOSTFILE_SYNTAX_H
#define HOSTFILE_SYNTAX_H

#include <yaml.h>

#include "base/error.h"

/* The text that libyaml is given, and what messages call it. */
struct syntax_source {
	const char *file, *text;
};

struct place syntax_place(const struct syntax_source *source, yaml_mark_t mark);

/* Says why @parser has failed. Returns -EINVAL or -ENOMEM. */
int syntax_error(const struct syntax_source *source, const yaml_parser_t *parser,
		 struct rdmasim_error *err);

/*
 * Refuses %TAG directives before libyaml sees them. It takes minutes over many directives, or over
 * a long directive that is used often.
 */
int syntax_refuse_tag_directives(const struct syntax_source *source, struct rdmasim_error *err);

#endif
