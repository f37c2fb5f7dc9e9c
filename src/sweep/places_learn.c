/*
 * Learning places. A candidate is a number that is a counter's value in the first round, and whose
 * shortest label is followed by that counter's value in the second. Its label then grows until no
 * number shares it but the same counter of other ports.
 */
#include "sweep/places.h"

#define LABEL_TOKENS_MAX 48 /* of what a label takes in unasked */
#define LABEL_SEGMENTS_MAX 256
#define CONTEXT_TOKENS_MAX 4096
#define STAMPS_TRIED_MAX 32 /* for one number */
#define BYTE_STAMP_LEAST 16
#define WIDE_STAMP_LEAST 1000 /* below this, noise can follow a counter by chance */
#define STRAYS_MAX 2
#define SLACK_SHARE_MAX 0.02

/* Stamps are sorted by a key that holds both a value and a scope: the host, or an adapter. */
#define SCOPE_STEP 0x1p33
#define WHOLE_HOST 0.0

/* The data counters count words of 4 bytes, or on Omni-Path of 8. Tools give bytes or bits. */
static const unsigned int scales[] = { 1, 4, 8, 32, 64 };

static const struct notation notations[] = {
	{ 0 },
	{ .separator = "," },
	{ .separator = "." },
	{ .separator = "'" },
	{ .separator = "_" },
	{ .separator = " " },
	{ .separator = "\u00a0" },
	{ .separator = "\u202f" },
	{ .binary = true },
	{ .hexadecimal = true },
};

struct indexed_stamp {
	double key;
	const struct stamp *stamp;
};

struct stamp_index {
	VEC(struct indexed_stamp) list;
	struct map by_device; /* the hash of a device's name gives one of its stamps */
};

/* A number of the first round. */
struct member {
	struct token_label shortest, label;
	const struct stamp *stamp; /* NULL if it is no candidate */
	uint64_t counter; /* the hash of the stamp's path, or 0 */
	unsigned int scale;
	uint32_t reach; /* its label must go back to this segment */
	bool is_pending; /* its label is still to be chosen */
};

/* The members that have one label. */
struct group {
	uint64_t counter;
	uint32_t size;
	bool is_mixed, is_pending;
};

/* The work for one notation. */
struct study {
	struct places *places;
	const struct stamp_index *index;
	struct tokens second;
	struct labels labels[STAMP_ROUNDS];
	struct sightings later; /* numbers of the second round, by their shortest labels */
	VEC(struct member) members;
	/* Numbers that began as the stamp of a byte, and did not follow it. A repeat counts once.
	 */
	size_t strays;
	double last_stray;
};

static void stamp_index_free_auto(struct stamp_index *index)
{
	vec_free(&index->list);
	map_free(&index->by_device);
}

static void study_free_auto(struct study *study)
{
	tokens_free_auto(&study->second);
	for (size_t round = 0; round < STAMP_ROUNDS; round++)
		labels_free_auto(&study->labels[round]);
	sightings_free_auto(&study->later);
	vec_free(&study->members);
}

static double scope_of(const struct stamp *stamp)
{
	return (stamp->adapter + 1.0) * SCOPE_STEP;
}

static bool is_small(const struct stamp *stamp)
{
	return stamp->values[0] < WIDE_STAMP_LEAST;
}

static int compare_stamps(const void *left, const void *right)
{
	const struct indexed_stamp *a = left, *b = right;

	if (a->key != b->key)
		return a->key < b->key ? -1 : 1;
	return (int)(a->stamp - b->stamp);
}

static int index_stamps(struct stamp_index *index, const struct places *places)
{
	vec_each(stamp, &places->stamps) {
		double value = (double)stamp->values[0];
		uint64_t device = hash_bytes(stamp->name, strcspn(stamp->name, "/ "));

		if (stamp->values[0] == stamp->values[1] || stamp->values[0] > UINT32_MAX)
			continue;
		if (vec_push(&index->list, (struct indexed_stamp){ value, stamp }) < 0 ||
		    vec_push(&index->list,
			     (struct indexed_stamp){ scope_of(stamp) + value, stamp }) < 0 ||
		    map_put(&index->by_device, device, stamp) < 0)
			return -ENOMEM;
	}
	if (index->list.len > 0)
		qsort(index->list.items, index->list.len, sizeof(struct indexed_stamp),
		      compare_stamps);
	return 0;
}

/* Returns the position in the index of the first stamp that @number can show, and sets *@count. */
static size_t stamps_shown(const struct stamp_index *index, const struct token *number,
			   double scope, unsigned int scale, size_t *count)
{
	double least = scope + (number->value - number->slack) / scale;
	double most = scope + (number->value + number->slack) / scale;
	size_t first;

	*count = 0;
	if (number->value < 2 || number->value / scale > UINT32_MAX ||
	    number->slack > number->value * SLACK_SHARE_MAX ||
	    (scale > 1 && number->value / scale < WIDE_STAMP_LEAST))
		return 0;
	first = vec_lower_bound(&index->list, it->key, least);
	while (*count < STAMPS_TRIED_MAX && first + *count < index->list.len &&
	       index->list.items[first + *count].key <= most)
		++*count;
	return first;
}

static bool shows_a_stamp(const struct stamp_index *index, const struct token *number)
{
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(scales) && count == 0; i++)
		stamps_shown(index, number, WHOLE_HOST, scales[i], &count);
	return count > 0;
}

static const struct token *number_of(const struct study *study, const struct token_label *label)
{
	return &study->places->tokens.list.items[label->at];
}

/* Makes @member a candidate if it follows a counter in @scope. Returns whether it does. */
static bool follow(const struct study *study, struct member *member, double scope)
{
	const struct token *number = number_of(study, &member->label);

	for (const unsigned int *scale = scales; scale < scales + ARRAY_SIZE(scales); scale++) {
		size_t count, first = stamps_shown(study->index, number, scope, *scale, &count);

		for (size_t i = first; i < first + count; i++) {
			const struct stamp *stamp = study->index->list.items[i].stamp;

			if (!token_shows(number, (double)stamp->values[0] * *scale) ||
			    !sightings_show(&study->later, member->label.key,
					    (double)stamp->values[1] * *scale))
				continue;
			member->stamp = stamp;
			member->counter = hash_string(strchrnul(stamp->name, ' '));
			member->scale = *scale;
			member->is_pending = true;
			return true;
		}
	}
	return false;
}

/* Small stamps repeat on a large host, so those of @named, the device last named, come first. */
static void examine(struct study *study, struct member *member, const struct stamp *named)
{
	const struct token *number = number_of(study, &member->label);
	bool is_wide = number->value >= WIDE_STAMP_LEAST;
	bool stays;

	if (!shows_a_stamp(study->index, number))
		return;
	stays = sightings_show(&study->later, member->label.key, number->value);
	if (stays && is_wide && number->slack == 0)
		return;
	if ((named && follow(study, member, scope_of(named))) || follow(study, member, WHOLE_HOST))
		return;
	if (stays || is_wide || number->value < BYTE_STAMP_LEAST)
		return;
	if (number->value != study->last_stray)
		study->strays++;
	study->last_stray = number->value;
}

/* Whether the name of the counter's file stands between the start of @segment and the number. */
static bool is_named(const struct study *study, const struct member *member, uint32_t segment)
{
	const struct tokens *tokens = &study->places->tokens;
	uint32_t first = study->labels[0].segments.items[segment].first;
	const char *start = tokens->text + tokens->list.items[first].offset;
	const char *end = tokens->text + number_of(study, &member->label)->offset;
	const char *file = basename(member->stamp->name);

	return member->label.at - first <= LABEL_TOKENS_MAX &&
		memmem(start, end - start, file, strlen(file));
}

/* A key in a list, such as `,"link_downed":`, needs no more words. Its neighbours may vary. */
static bool is_key(const struct study *study, const struct member *member)
{
	const struct tokens *tokens = &study->places->tokens;
	const struct token *word =
		&tokens->list.items[label_first_token(&member->label, &study->labels[0])];

	if (word->kind != TOKEN_WORD || !is_named(study, member, member->label.segment))
		return false;
	return token_is_sign(tokens, word - 1, ",{") ||
		(token_is_sign(tokens, word - 1, "\"'") && token_is_sign(tokens, word - 2, ",{"));
}

/* The words back to the start of the line, or to the counter before, say what a number is. */
static uint32_t reach_of(const struct study *study, const struct member *member,
			 uint32_t counter_before)
{
	const struct labels *labels = &study->labels[0];
	const struct token *tokens = study->places->tokens.list.items;
	struct token_label label = member->label;
	uint32_t reach = label.segment;

	if (is_key(study, member))
		return reach;
	while (tokens[label_first_token(&label, labels)].kind == TOKEN_WORD &&
	       label_extend(&label, labels)) {
		uint32_t first = label_first_token(&label, labels);

		if (first < counter_before || label.at - first > LABEL_TOKENS_MAX)
			break;
		reach = label.segment;
	}
	return reach;
}

/* Finds those numbers of the second round whose labels have a stamp in the first. */
static int sight_later(struct study *study, struct label_set *set)
{
	vec_each(label, &study->labels[0].list)
		if (!map_get(&set->whole, label->key) &&
		    shows_a_stamp(study->index, number_of(study, label)) &&
		    label_set_add(set, &study->labels[0], *label, label->segment) < 0)
			return -ENOMEM;
	return sightings_find(&study->later, &study->second, &study->labels[1], set);
}

static int find_members(struct study *study)
{
	AUTO(label_set_free) struct label_set set = { 0 };
	const struct token *token = study->places->tokens.list.items;
	const struct stamp *named = NULL;
	uint32_t counter_before = 0;

	if (sight_later(study, &set) < 0)
		return -ENOMEM;
	vec_each(label, &study->labels[0].list) {
		struct member member = { .shortest = *label, .label = *label };

		for (; token < number_of(study, label); token++)
			if (token->kind == TOKEN_WORD)
				named = map_get(&study->index->by_device, token->hash) ?: named;
		if (!map_get(&set.whole, label->key))
			continue;
		examine(study, &member, named);
		if (member.stamp) {
			member.reach = reach_of(study, &member, counter_before);
			counter_before = label->at;
		}
		if (vec_push(&study->members, member) < 0)
			return -ENOMEM;
	}
	return 0;
}

/* A duration may go from 3 to 7 by chance. It follows a byte only where many others stray. */
static void distrust_chance(struct study *study)
{
	uint64_t least = study->strays > STRAYS_MAX ? WIDE_STAMP_LEAST : BYTE_STAMP_LEAST;

	vec_each(member, &study->members) {
		if (!member->stamp || member->stamp->values[0] >= least ||
		    is_named(study, member, member->reach))
			continue;
		member->is_pending = false;
		member->counter = 0;
	}
}

/* Fills @groups, which has room for each member, and @by_key, which points into it. */
static int group_members(const struct study *study, struct group *groups, struct map *by_key)
{
	vec_each(member, &study->members) {
		struct group *group = map_get(by_key, member->label.key);

		if (!group) {
			group = &groups[by_key->len];
			*group = (struct group){ .counter = member->counter };
			if (map_put(by_key, member->label.key, group) < 0)
				return -ENOMEM;
		}
		group->size++;
		group->is_mixed = group->is_mixed || member->counter != group->counter;
	}
	return 0;
}

static int add_place(struct study *study, const struct member *member, const struct group *group)
{
	struct places *places = study->places;
	const struct counter_place place = {
		.stamp = member->stamp,
		.scale = member->scale,
		.key = member->label.key,
		.first = label_first_token(&member->label, &study->labels[0]),
		.at = member->label.at,
		.sharers = group->size,
	};

	if (place.at - place.first > CONTEXT_TOKENS_MAX)
		return 0;
	if (vec_push(&places->list, place) < 0)
		return -ENOMEM;
	return label_set_add(&places->labels, &study->labels[0], member->shortest,
			     member->label.segment);
}

/* Makes places of the candidates whose labels are long enough, and extends the other labels. */
static int refine(struct study *study, struct group *groups)
{
	AUTO(map_free) struct map by_key = { 0 };
	size_t kept = 0;

	if (group_members(study, groups, &by_key) < 0)
		return -ENOMEM;
	vec_each(member, &study->members) {
		struct group *group = map_get(&by_key, member->label.key);

		if (!member->is_pending)
			continue;
		member->is_pending = group->is_mixed || member->label.segment > member->reach;
		if (member->is_pending)
			group->is_pending = true;
		else if (add_place(study, member, group) < 0)
			return -ENOMEM;
	}
	vec_each(member, &study->members) {
		const struct group *group = map_get(&by_key, member->label.key);

		if (group->is_pending && label_extend(&member->label, &study->labels[0]))
			study->members.items[kept++] = *member;
	}
	study->members.len = kept;
	return 0;
}

static int choose_labels(struct study *study)
{
	AUTO(free) struct group *groups = calloc(study->members.len + 1, sizeof(*groups));
	int ret = groups ? 0 : -ENOMEM;

	for (int i = 0; i < LABEL_SEGMENTS_MAX && study->members.len > 0 && ret == 0; i++)
		ret = refine(study, groups);
	return ret;
}

/* Keeps the places whose whole labels lead to the counter in @round, and notes what they show. */
static int confirm(struct study *study, const struct tokens *tokens, unsigned int round)
{
	AUTO(sightings_free) struct sightings sightings = { 0 };
	struct places *places = study->places;
	size_t kept = 0;

	if (sightings_find(&sightings, tokens, &study->labels[round], &places->labels) < 0)
		return -ENOMEM;
	vec_each(place, &places->list)
		if (sightings_show(&sightings, place->key, place_value(place, round)))
			places->list.items[kept++] = *place;
	places->list.len = kept;
	places->values[round] = sightings.values;
	sightings.values = (struct bag){ 0 };
	return 0;
}

static void forget(struct places *places)
{
	for (size_t round = 0; round < STAMP_ROUNDS; round++)
		bag_free_auto(&places->values[round]);
	bag_free_auto(&places->steady_words);
	label_set_free(&places->labels);
	vec_free(&places->list);
}

static int learn_as(struct places *places, const struct stamp_index *index,
		    const struct notation *notation)
{
	AUTO(study_free) struct study study = { .places = places, .index = index };
	AUTO(bag_free) struct bag second_words = { 0 };
	struct bag *words = &places->steady_words;

	forget(places);
	places->notation = *notation;
	if (tokens_split(&places->tokens, text_string(&places->outputs[0]), *notation) < 0 ||
	    tokens_split(&study.second, text_string(&places->outputs[1]), *notation) < 0 ||
	    tokens_bag_words(&places->tokens, words) < 0 ||
	    tokens_bag_words(&study.second, &second_words) < 0)
		return -ENOMEM;
	bag_keep_common(words, &second_words);

	if (labels_find(&study.labels[0], &places->tokens, words, false) < 0 ||
	    labels_find(&study.labels[1], &study.second, words, false) < 0 ||
	    find_members(&study) < 0)
		return -ENOMEM;
	distrust_chance(&study);
	if (choose_labels(&study) < 0 || confirm(&study, &places->tokens, 0) < 0)
		return -ENOMEM;
	return confirm(&study, &study.second, 1);
}

/* A wrong notation finds small and rounded values too, but no wide value to the last digit. */
static bool has_proof_of_notation(const struct places *places)
{
	vec_each(place, &places->list)
		if (!is_small(place->stamp) && places->tokens.list.items[place->at].slack <= 1)
			return true;
	return false;
}

int places_learn(struct places *places, const struct stamp *stamps, size_t count)
{
	AUTO(stamp_index_free) struct stamp_index index = { 0 };
	const struct notation *best = notations;
	size_t most = 0;

	for (size_t i = 0; i < count; i++)
		if (vec_push(&places->stamps, stamps[i]) < 0)
			return -ENOMEM;
	if (index_stamps(&index, places) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < ARRAY_SIZE(notations); i++) {
		if (!notation_may_apply(&notations[i], text_string(&places->outputs[0])))
			continue;
		if (learn_as(places, &index, &notations[i]) < 0)
			return -ENOMEM;
		if (has_proof_of_notation(places))
			return 0;
		if (places->list.len > most) {
			most = places->list.len;
			best = &notations[i];
		}
	}
	return most > 0 ? learn_as(places, &index, best) : 0;
}

void places_free(struct places *places)
{
	forget(places);
	for (size_t round = 0; round < STAMP_ROUNDS; round++)
		text_free(&places->outputs[round]);
	tokens_free_auto(&places->tokens);
	vec_free(&places->stamps);
}
