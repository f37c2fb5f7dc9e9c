/* Messages about the syntax of a YAML file. */
#include "hostfile/syntax.h"

#include "hostfile/doc.h"

static bool is_ascii(char byte)
{
	return (byte & 0x80) == 0;
}

static bool continues_utf8_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

struct place syntax_place(const struct syntax_source *source, yaml_mark_t mark)
{
	return (struct place){
		.file = source->file,
		.line = mark.line + 1,
		.column = mark.column + 1,
	};
}

/* Gives the place of @byte, which points into the source. Columns count characters. */
static struct place place_of_byte(const struct syntax_source *source, const char *byte)
{
	struct place place = { .file = source->file, .line = 1, .column = 1 };

	for (const char *at = source->text; at < byte; at++) {
		if (*at == '\n') {
			place.line++;
			place.column = 1;
		} else if (!continues_utf8_character(*at)) {
			place.column++;
		}
	}
	return place;
}

/* Lines count from 1. Line 0 gives the first line, and a line beyond the end gives the last. */
static const char *start_of_line(const char *text, uint32_t line)
{
	for (uint32_t current = 1; current < line; current++) {
		const char *newline = strchr(text, '\n');

		if (!newline)
			break;
		text = newline + 1;
	}
	return text;
}

/*
 * Looks near @place for white space that looks right but is not. A no-break space after a colon
 * turns the whole line into a key, and libyaml notices that only on the next line. So the line
 * before @place is searched too.
 */
static int check_white_space(const struct syntax_source *source, struct place place,
			     struct rdmasim_error *err)
{
	const char *line = start_of_line(source->text, place.line);
	const char *line_before = start_of_line(source->text, place.line - 1);
	const char *no_break_space = strstr(line_before, NO_BREAK_SPACE);
	const char *after_spaces = line + strspn(line, " ");
	size_t first_column_of_text = strspn(line, " \t") + 1;

	if (*after_spaces == '\t' && place.column <= first_column_of_text)
		return error_at(err, place_of_byte(source, after_spaces),
				"a tab is used as indentation; YAML takes only spaces");
	if (no_break_space && no_break_space < strchrnul(line, '\n'))
		return error_at(err, place_of_byte(source, no_break_space),
				"this is a no-break space; YAML takes only plain ones");
	return 0;
}

int syntax_error(const struct syntax_source *source, const yaml_parser_t *parser,
		 struct rdmasim_error *err)
{
	struct place place = syntax_place(source, parser->problem_mark);
	const char *problem = parser->problem ?: "";

	if (parser->error == YAML_MEMORY_ERROR)
		return error_no_memory(err);
	if (parser->error == YAML_READER_ERROR)
		return error_at(err, place_of_byte(source, source->text + parser->problem_offset),
				"%s", problem);
	if (check_white_space(source, place, err) < 0)
		return -EINVAL;

	/* libyaml has no codes for its problems, so two common ones are known by their text. */
	if (strstr(problem, "mapping values are not allowed"))
		return error_at(err, place,
				"%s; check the indentation, and quote a value that holds ': ' or "
				"ends in ':'",
				problem);
	if (strstr(problem, "cannot start any token"))
		return error_at(err, place,
				"YAML text cannot start with `, @, %% or a tab; quote it or remove "
				"it");
	if (parser->context)
		return error_at(err, place, "%s, %s that starts on line %zu", problem,
				parser->context, parser->context_mark.line + 1);
	return error_at(err, place, "%s", problem);
}

/* YAML has line breaks outside ASCII too, so a line may start after any such character. */
static bool may_start_line(const char *text, const char *at)
{
	return at == text || at[-1] == '\n' || !is_ascii(at[-1]);
}

int syntax_refuse_tag_directives(const struct syntax_source *source, struct rdmasim_error *err)
{
	for (const char *at = strstr(source->text, "%TAG"); at; at = strstr(at + 1, "%TAG"))
		if (may_start_line(source->text, at))
			return error_at(err, place_of_byte(source, at),
					"%%TAG has no meaning in a host file");
	return 0;
}
