/* The values, the limit and the default of a key, as its row gives them. */
#include "hostfile/describe/describe.h"
#include "model/pma.h"

static const char *word_at(const char *const *words, size_t count, size_t index)
{
	if (index >= count)
		return NULL;
	return words[index];
}

const char *describe_choice(const struct rdmasim_host *host, const struct key *key, size_t index)
{
	static const char *const bools[] = { "true", "false" };
	static const char *const capabilities[] = { "true", "false", "ethernet" };

	if (key->names)
		return key->names[index].name;
	switch (key->type) {
	case KEY_BOOL:
		return word_at(bools, ARRAY_SIZE(bools), index);
	case KEY_CAPABILITY:
		return word_at(capabilities, ARRAY_SIZE(capabilities), index);
	case KEY_MODEL:
		return builtin_models[index].name;
	case KEY_DRIVER:
		return index < host->drivers.len ? host->drivers.items[index]->name : NULL;
	case KEY_PMA_COUNTERS:
		return index < RDMASIM_PMA_COUNTERS ? pma_fields[index].name : NULL;
	default:
		return NULL;
	}
}

bool describe_choice_is_alias(const struct key *key, size_t index)
{
	if (!key->names)
		return false;
	return name_of(key->names, key->names[index].value, NULL) != key->names[index].name;
}

const struct rdmasim_capability *describe_find_capability(const struct rdmasim_host *host,
							  const struct key *key,
							  const char **driver_name)
{
	if (key->type != KEY_CAPABILITY)
		return NULL;
	vec_each(driver, &host->drivers) {
		const struct rdmasim_capability *capability = (*driver)->firmware;

		for (; capability && capability->name; capability++) {
			if (same(capability->name, key->name)) {
				*driver_name = (*driver)->name;
				return capability;
			}
		}
	}
	return NULL;
}

int describe_check_capabilities(const struct rdmasim_host *host, struct rdmasim_error *err)
{
	vec_each(driver, &host->drivers) {
		const struct rdmasim_capability *capability = (*driver)->firmware;

		for (; capability && capability->name; capability++)
			if (!key_find(KEYS_FIRMWARE, capability->name))
				return error_set(err, -EINVAL,
						 "the capability %s of %s needs a row in "
						 "src/hostfile/keys/firmware.c",
						 capability->name, (*driver)->name);
	}
	return 0;
}

/* Appends " INTRODUCTION: a, b, c", without other spellings and without a full stop. */
static void put_choices(const struct rdmasim_host *host, const struct key *key,
			const char *introduction, struct text *out)
{
	const char *separator = ": ";
	const char *name;

	text_printf(out, " %s", introduction);
	for (size_t i = 0; (name = describe_choice(host, key, i)); i++) {
		if (describe_choice_is_alias(key, i))
			continue;
		text_printf(out, "%s%s", separator, name);
		separator = ", ";
	}
}

/* A limit such as 0xffff, in which every bit is set, is easier to read in hexadecimal. */
static void put_range(const struct key *key, struct text *out)
{
	bool all_ones = (key->max & (key->max + 1)) == 0;

	if (key->max == UINT64_MAX)
		text_put(out, " A number of 64 bits.");
	else if (all_ones && key->max >= UINT16_MAX)
		text_printf(out, " A number from %" PRId64 " to 0x%" PRIx64 ".", key->min,
			    key->max);
	else
		text_printf(out, " A number from %" PRId64 " to %" PRIu64 ".", key->min, key->max);
}

static void put_type(const struct rdmasim_host *host, const struct key *key, struct text *out)
{
	switch (key->type) {
	case KEY_NUMBER:
		put_range(key, out);
		break;
	case KEY_VERSION:
		text_printf(out, " It can only be %" PRId64 ".", key->default_value);
		break;
	case KEY_CHOICE:
	case KEY_DRIVER:
	case KEY_MODEL:
		put_choices(host, key, "One of", out);
		text_put(out, ".");
		break;
	case KEY_CODE:
		put_choices(host, key, "One of", out);
		text_put(out, ", or a number.");
		break;
	case KEY_CHOICES:
		put_choices(host, key, "A list of", out);
		text_put(out, ".");
		break;
	case KEY_PMA_COUNTERS:
		put_choices(host, key, "The counters are", out);
		text_put(out, ".");
		break;
	case KEY_MOVES:
		put_choices(host, key, "The events are", out);
		text_put(out, ".");
		break;
	case KEY_TEXT:
	case KEY_FILE_NAME:
	case KEY_HEX:
		text_printf(out, " At most %" PRIu64 " bytes.", key->max);
		break;
	case KEY_NETDEV_NAME:
		text_printf(out, " The name has at most %" PRIu64 " bytes.", key->max);
		break;
	case KEY_COUNTER_SET:
		if (key->names)
			put_choices(host, key, "The names are", out);
		else
			text_printf(out, " A name has at most %zu bytes", key->name_max);
		text_put(out, ". A value has 64 bits.");
		break;
	case KEY_TRAFFIC_RATE:
		text_put(out,
			 " A rate such as 100Gb/s or 12.5GB/s, or a share of the link such as "
			 "50%.");
		break;
	case KEY_SHARE:
		text_put(out, " A share such as 1% or 0.01.");
		break;
	case KEY_OFF:
		text_put(out, " For none, write off.");
		break;
	default:
		break;
	}
}

void describe_values(const struct rdmasim_host *host, const struct key *key, struct text *out)
{
	put_type(host, key, out);
	if (key->unit)
		text_printf(out, " At most %" PRIu64 " %s.", key->max, key->unit);
	if (key->section != KEYS_NONE)
		text_printf(out, " The keys of the mapping are listed under %s.",
			    key_sections[key->section].name);
	if (key->item && key->item->section != KEYS_NONE)
		text_printf(out, " The keys of an entry are listed under %s.",
			    key_sections[key->item->section].name);
	if (key->required)
		text_put(out, " This key is required.");
}

static void put_default_choices(const struct key *key, struct text *out)
{
	const char *separator = "";

	for (size_t i = 0; key->names[i].name; i++) {
		if (!(key->names[i].value & key->default_value) || describe_choice_is_alias(key, i))
			continue;
		text_printf(out, "%s%s", separator, key->names[i].name);
		separator = ", ";
	}
}

static const char *bool_name(bool value)
{
	return value ? "true" : "false";
}

static void put_constant_default(const struct key *key, struct text *out)
{
	if (key->type == KEY_CHOICES)
		put_default_choices(key, out);
	else if (key->names)
		text_put(out, name_of(key->names, key->default_value, ""));
	else if (key->type == KEY_BOOL)
		text_put(out, bool_name(key->default_value));
	else
		text_printf(out, "%" PRId64, key->default_value);
}

void describe_default(const struct rdmasim_host *host, const struct key *key, struct text *out)
{
	const char *driver_name = NULL;
	const struct rdmasim_capability *capability =
		describe_find_capability(host, key, &driver_name);

	if (capability) {
		text_printf(out, " For %s. Default: %s.", driver_name, bool_name(capability->on));
	} else if (key->derived_default) {
		text_printf(out, " Default: %s.", key->derived_default);
	} else if (key->has_default) {
		text_put(out, " Default: ");
		put_constant_default(key, out);
		text_put(out, ".");
	}
}
