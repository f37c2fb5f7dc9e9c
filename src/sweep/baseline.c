/* Of each case in a baseline, only the action and the verdict are read. */
#include "sweep/baseline.h"

#include <fcntl.h>

#include "base/textfile.h"
#include "control/report.h"

#define ADVICE "a baseline is what `rdmasim sweep --json` prints"

static inline void tokener_free_auto(struct json_tokener **tokener)
{
	if (*tokener)
		json_tokener_free(*tokener);
}

static const char *after_count_key(const char *text)
{
	static const char *const keys[] = { " after=", " times=", " after_messages=" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (after_prefix(text, keys[i]))
			return text + strlen(keys[i]);
	return NULL;
}

/* The numbers of after= and its like follow how much the tool does, so they do not count. */
static uint64_t key_of(const char *action, const char *verdict)
{
	uint64_t key = hash_string(verdict);

	while (*action) {
		const char *number = after_count_key(action);
		size_t len = number ? (size_t)(number - action) : 1;

		key = (key ^ hash_bytes(action, len)) * HASH_FNV_PRIME;
		action += len;
		if (number)
			action += strspn(action, "0123456789");
	}
	return key;
}

static struct place place_of(const char *name, const char *text, size_t offset)
{
	struct place place = { .file = name, .line = 1, .column = 1 };

	for (size_t i = 0; i < offset && text[i]; i++) {
		place.column++;
		if (text[i] == '\n')
			place = (struct place){ .file = name, .line = place.line + 1, .column = 1 };
	}
	return place;
}

static int parse_json(const char *name, const struct text *text, struct json_object **root,
		      struct rdmasim_error *err)
{
	AUTO(tokener_free) struct json_tokener *tokener = json_tokener_new();
	const char *data = text_string(text);
	enum json_tokener_error failure;
	size_t end;

	if (!tokener)
		return error_no_memory(err);
	if (!data[strspn(data, " \t\r\n")])
		return error_set(err, -EINVAL, "%s is empty; " ADVICE, name);
	*root = json_tokener_parse_ex(tokener, data, (int)text->len + 1);
	failure = json_tokener_get_error(tokener);
	end = MIN(json_tokener_get_parse_end(tokener), text->len);
	if (failure != json_tokener_success)
		return error_at(err, place_of(name, data, end), "%s; " ADVICE,
				json_tokener_error_desc(failure));
	if (end < text->len)
		return error_at(err, place_of(name, data, end), "text follows the JSON; " ADVICE);
	return 0;
}

static const char *text_member(const struct json_object *object, const char *key)
{
	struct json_object *member = NULL;

	if (json_object_is_type(object, json_type_object))
		member = report_member(object, key);
	return json_object_is_type(member, json_type_string) ? json_object_get_string(member) :
							       NULL;
}

int baseline_parse(struct baseline *baseline, const char *name, const char *data, size_t len,
		   struct rdmasim_error *err)
{
	AUTO(text_free) struct text text = { 0 };
	AUTO(report_free) struct json_object *root = NULL;
	struct json_object *cases = NULL;
	int ret = textfile_decode(name, data, len, &text, err);

	if (ret == 0)
		ret = parse_json(name, &text, &root, err);
	if (ret < 0)
		return ret;
	if (json_object_is_type(root, json_type_object))
		cases = report_member(root, "cases");
	if (!json_object_is_type(cases, json_type_array))
		return error_at(err, place_of(name, "", 0),
				"there is no list of \"cases\"; " ADVICE);

	/* A verdict that is not known here may come from a later version, and matches no case. */
	for (size_t i = 0; i < json_object_array_length(cases); i++) {
		const char *action = text_member(report_element(cases, i), "action");
		const char *verdict = text_member(report_element(cases, i), "verdict");

		if (!action || !verdict)
			return error_set(err, -EINVAL,
					 "%s: case %zu has no text as its \"%s\"; " ADVICE, name,
					 i + 1, action ? "verdict" : "action");
		if (vec_push(&baseline->findings.hashes, key_of(action, verdict)) < 0)
			return error_no_memory(err);
	}
	bag_sort(&baseline->findings);
	return 0;
}

int baseline_read(struct baseline *baseline, const char *path, struct rdmasim_error *err)
{
	AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO(text_free) struct text data = { 0 };
	int ret;

	if (fd < 0)
		return error_errno(err, "%s", path);
	ret = text_read(&data, fd, BASELINE_SIZE_MAX);
	if (ret == -EFBIG)
		return error_set(err, ret, "%s is larger than the limit of %d MiB", path,
				 BASELINE_SIZE_MAX >> 20);
	if (ret < 0)
		return error_set(err, ret, "%s: %s", path, strerror(-ret));
	return baseline_parse(baseline, path, text_string(&data), data.len, err);
}

void baseline_apply(const struct baseline *baseline, struct plan *plan)
{
	vec_each(one, &plan->cases) {
		AUTO(text_free) struct text action = { 0 };
		uint64_t key;

		/* That is how the JSON spells it. */
		text_put_visible(&action, one->action);
		key = key_of(text_string(&action), verdict_names[one->outcome.verdict]);
		one->known = one->finding && bag_count(&baseline->findings, key) > 0;
	}
}
