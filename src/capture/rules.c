/* A device's `files`, written from the rules that remainder.c has found. */
#include <stdio.h>

#include "capture/survey.h"

static int describe_hex(struct document *document, const struct item *file)
{
	AUTO(text_free) struct text hex = { 0 };

	for (size_t i = 0; i < file->len; i++)
		text_printf(&hex, "%02x", (unsigned char)file->data[i]);
	document->failed |= hex.failed;
	return new_bytes(document, text_string(&hex), hex.len);
}

static int describe_rule(struct document *document, const struct difference *rule)
{
	const struct item *item = rule->wanted;
	bool text = item && is_text(item->data, item->len);
	bool line = text && item->len && item->data[item->len - 1] == '\n';
	bool write_only = item && item->mode && !(item->mode & 0444);
	int map, code;

	if (!item)
		return new_word(document, "null");
	if (line && !rule->mode && !rule->trimmed)
		return new_bytes(document, item->data, item->len - 1);
	map = new_map(document, FLOW);
	if (rule->trimmed)
		put(document, map, "newline", new_word(document, "false"));
	else if (item->error && !write_only)
		put(document, map, "error",
		    new_text(document,
			     parse_errno(errno_name(item->error), &code, NULL) < 0 ?
				     "EIO" :
				     errno_name(item->error)));
	else if (item->type == S_IFDIR)
		put(document, map, "directory", new_word(document, "true"));
	else if (text)
		put(document, map, line ? "text" : "raw",
		    new_bytes(document, item->data, item->len - line));
	else
		put(document, map, "hex", describe_hex(document, item));
	if (rule->mode) {
		char mode[8];

		snprintf(mode, sizeof(mode), "%04o", rule->mode & 0666);
		put(document, map, "mode", new_text(document, mode));
	}
	return map;
}

int describe_rules(struct survey *survey, const struct found_device *device)
{
	struct document *document = &survey->document;
	int map = new_map(document, BLOCK);

	vec_each(rule, &device->rules)
		put(document, map, rule->path, describe_rule(document, rule));
	return unless_empty(document, map);
}
