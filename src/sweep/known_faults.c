/* Reading faults.yaml, which is built into the program. */
#include "sweep/known_faults.h"

#include "base/names.h"
#include "base/parse.h"
#include "base/suggest.h"
#include "hostfile/doc.h"
#include "hostfile/hostfile.h"

extern const struct builtin builtin_faults[];

static const struct named samplings[] = {
	{ "one", SAMPLE_ONE },
	{ "ends", SAMPLE_ENDS },
	{ "all", SAMPLE_ALL },
	{ 0 },
};
static const struct named link_layers[] = {
	{ "InfiniBand", RDMASIM_LINK_INFINIBAND },
	{ "Ethernet", RDMASIM_LINK_ETHERNET },
	{ 0 },
};
static const struct named kinds_of_tool[] = {
	{ "daemon", FOR_DAEMONS },
	{ "once", FOR_ONE_RUN },
	{ 0 },
};

static int read_list(struct arena *arena, const struct doc *list, const char *const **out,
		     struct rdmasim_error *err)
{
	const char **items = arena_array(arena, const char *, list->len + 1);

	if (!items)
		return error_no_memory(err);
	for (uint32_t i = 0; i < list->len; i++) {
		if (list->items[i]->kind != DOC_TEXT)
			return error_set(err, -EINVAL, "each item must be a text");
		items[i] = list->items[i]->text;
	}
	*out = items;
	return 0;
}

static int read_member(struct arena *arena, const char *key, const struct doc *value,
		       struct known_fault *fault, struct rdmasim_error *err)
{
	const struct {
		const char *key;
		const char *const **list;
		const char **text;
		uint32_t *choice;
		const struct named *choices;
		bool *flag;
		uint64_t *number;
	} members[] = {
		{ "name", .text = &fault->name },
		{ "summary", .text = &fault->summary },
		{ "touches", .list = &fault->touches },
		{ "except", .list = &fault->except },
		{ "action", .text = &fault->action },
		{ "lift", .text = &fault->lift },
		{ "sample", .choice = &fault->sample, .choices = samplings },
		{ "hides_counters", .flag = &fault->hides_counters },
		{ "link_layer", .choice = &fault->link_layer, .choices = link_layers },
		{ "min_uses", .number = &fault->min_uses },
		{ "when", .choice = &fault->when, .choices = kinds_of_tool },
		{ "sources", .list = &fault->sources },
	};

	for (__auto_type member = &members[0]; member < members + ARRAY_SIZE(members); member++) {
		if (!same(member->key, key))
			continue;
		if (value->kind != (member->list ? DOC_LIST : DOC_TEXT))
			return error_set(err, -EINVAL, "%s has a value of the wrong kind", key);
		if (member->list)
			return read_list(arena, value, member->list, err);
		if (member->choice)
			return parse_named(value->text, member->choices, member->choice, err);
		if (member->flag)
			return parse_bool(value->text, member->flag, err);
		if (member->number)
			return parse_number(value->text, UINT32_MAX, member->number, err);
		*member->text = value->text;
		return 0;
	}
	return error_set(err, -EINVAL, "unknown key '%s'", key);
}

static int read_fault(struct arena *arena, const struct doc *row, struct known_fault *fault,
		      struct rdmasim_error *err)
{
	static const char *const none[] = { NULL };

	if (row->kind != DOC_MAP)
		return error_at(err, row->place, "a fault must be a mapping");
	fault->except = none;
	doc_each_pair(pair, row) {
		int ret = read_member(arena, pair->key->text, pair->value, fault, err);

		if (ret < 0)
			return error_locate(err, ret, pair->value->place);
	}
	if (!fault->name || !fault->summary || !fault->touches || !fault->action || !fault->sources)
		return error_at(err, row->place,
				"a fault needs a name, a summary, touches, an action and sources");
	return 0;
}

int known_faults_load(struct known_faults *catalog, struct rdmasim_error *err)
{
	const struct doc *root, *rows;
	int ret =
		doc_parse(&catalog->arena, builtin_faults->file, builtin_faults->text, &root, err);

	if (ret < 0)
		return ret;
	rows = doc_get(root, "faults");
	if (!rows || rows->kind != DOC_LIST)
		return error_at(err, root->place, "faults must be a list");
	catalog->rows = arena_array(&catalog->arena, struct known_fault, rows->len);
	if (!catalog->rows)
		return error_no_memory(err);
	catalog->count = rows->len;
	for (size_t i = 0; i < catalog->count && ret == 0; i++)
		ret = read_fault(&catalog->arena, rows->items[i], &catalog->rows[i], err);
	return ret;
}

int known_faults_check_name(const struct known_faults *catalog, const char *name,
			    struct rdmasim_error *err)
{
	struct suggestion suggestion = { .typed = name };

	each_known_fault(fault, catalog)
	{
		if (same(fault->name, name))
			return 0;
		suggestion_offer(&suggestion, fault->name);
	}
	suggestion_error(&suggestion, "fault", err);
	return error_prefix(err, -EINVAL, "--only takes one fault of `sweep --list`");
}
