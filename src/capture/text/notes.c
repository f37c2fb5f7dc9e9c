/*
 * The notes of a transcript. They name lines and never quote a value or the source's own name,
 * since either could identify the machine. The anonymizer knows the hosts that they name.
 */
#include <stdarg.h>
#include <stdio.h>

#include "capture/text/facts.h"

#define NOTE_SIZE 512
#define NAMES_LISTED 3

/* One sentence that is true of several devices or ports. */
struct remark {
	const char *text;
	const char *names[NAMES_LISTED];
	size_t count;
};

static void write_place(const struct facts *facts, struct place place, char text[NOTE_SIZE])
{
	if (facts->snapshot->paste)
		snprintf(text, NOTE_SIZE, "line %u", place.line);
	else
		snprintf(text, NOTE_SIZE, "%s, line %u", place.file, place.line);
}

const char *notes_place(struct facts *facts, struct place place)
{
	char text[NOTE_SIZE];

	write_place(facts, place, text);
	return snapshot_string(facts->snapshot, text);
}

void notes_at(struct facts *facts, struct place place, const char *format, ...)
{
	char where[NOTE_SIZE], text[NOTE_SIZE];
	va_list args;

	write_place(facts, place, where);
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	snapshot_note(facts->snapshot, "%s: %s", where, text);
}

static struct remark *find_remark(struct facts *facts, const char *text)
{
	uint64_t key = hash_string(text);
	struct remark *remark =
		map_probe(&facts->remarks_by_text, struct remark, key, same(it->text, text));

	if (remark)
		return remark;
	remark = snapshot_alloc(facts->snapshot, sizeof(*remark));
	if (!remark)
		return NULL;
	remark->text = snapshot_string(facts->snapshot, text);
	if (map_put(&facts->remarks_by_text, key, remark) < 0)
		snapshot_no_memory(facts->snapshot);
	snapshot_push(facts->snapshot, &facts->remarks, remark);
	return remark;
}

static bool lists_name(const struct remark *remark, const char *name)
{
	for (size_t i = 0; i < MIN(remark->count, NAMES_LISTED); i++)
		if (same(remark->names[i], name))
			return true;
	return false;
}

void notes_about(struct facts *facts, const char *name, const char *format, ...)
{
	char text[NOTE_SIZE];
	struct remark *remark;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	remark = find_remark(facts, text);
	if (!remark || lists_name(remark, name))
		return;
	if (remark->count < NAMES_LISTED)
		remark->names[remark->count] = snapshot_string(facts->snapshot, name);
	remark->count++;
}

static void add_note_for(struct snapshot *snapshot, const struct remark *remark)
{
	AUTO(text_free) struct text names = { 0 };

	for (size_t i = 0; i < MIN(remark->count, NAMES_LISTED); i++)
		text_printf(&names, "%s%s", i ? ", " : "", remark->names[i]);
	if (remark->count > NAMES_LISTED)
		text_printf(&names, " and %zu more", remark->count - NAMES_LISTED);
	if (names.failed)
		snapshot_no_memory(snapshot);
	snapshot_note(snapshot, "%s: %s", text_string(&names), remark->text);
}

void notes_flush(struct facts *facts)
{
	vec_each(remark, &facts->remarks)
		add_note_for(facts->snapshot, *remark);
	vec_free(&facts->remarks);
	map_free(&facts->remarks_by_text);
}
