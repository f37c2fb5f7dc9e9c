/* Turning text into the value of a key, and storing values in the fields that rows name. */
#include "base/bits.h"
#include "hostfile/keys.h"
#include "model/codes.h"
#include "model/link.h"

static void *field_of(const struct key *key, void *object)
{
	return (char *)object + key->offset;
}

void key_store(const struct key *key, void *object, uint64_t value)
{
	void *field = field_of(key, object);

	switch (key->size) {
	case sizeof(uint8_t):
		*(uint8_t *)field = value;
		break;
	case sizeof(uint16_t):
		*(uint16_t *)field = value;
		break;
	case sizeof(uint32_t):
		*(uint32_t *)field = value;
		break;
	case sizeof(uint64_t):
		*(uint64_t *)field = value;
		break;
	}
}

void key_set_defaults(enum key_section_id section, void *object)
{
	for (const struct key *key = key_sections[section].keys; key->name; key++)
		if (key->has_default && key->size)
			key_store(key, object, key->default_value);
}

static int store_number(const struct key *key, const char *text, void *object,
			struct rdmasim_error *err)
{
	uint64_t number;

	if (key->min < 0 && same(text, "-1")) {
		key_store(key, object, (uint64_t)-1);
		return 0;
	}
	if (parse_number(text, key->max, &number, err) < 0)
		return -EINVAL;
	if (key->min > 0 && number < (uint64_t)key->min) {
		if (key->too_small)
			return error_set(err, -EINVAL, "%s", key->too_small);
		return error_set(err, -ERANGE, "%s must be at least %" PRId64, key->name, key->min);
	}
	key_store(key, object, number);
	return 0;
}

static int store_bool(const struct key *key, const char *text, void *object,
		      struct rdmasim_error *err)
{
	bool value;

	if (parse_bool(text, &value, err) < 0)
		return -EINVAL;
	key_store(key, object, value);
	return 0;
}

static int store_choice(const struct key *key, const char *text, void *object,
			struct rdmasim_error *err)
{
	uint32_t value;

	if (parse_named(text, key->names, &value, err) < 0)
		return -EINVAL;
	key_store(key, object, value);
	return 0;
}

static int store_code(const struct key *key, const char *text, void *object,
		      struct rdmasim_error *err)
{
	uint32_t code;

	if (code_parse(text, key->names, &code, err) < 0)
		return -EINVAL;
	key_store(key, object, code);
	return 0;
}

/* A subnet prefix is written like a GUID, or like a GID, whose first half is then taken. */
static int parse_subnet_prefix(const char *text, uint64_t *prefix, struct rdmasim_error *err)
{
	uint8_t gid[16];

	if (!strstr(text, "::"))
		return parse_guid(text, prefix, err);
	if (parse_gid(text, gid, err) < 0)
		return -EINVAL;
	*prefix = bits_get(gid, 0, 64);
	return 0;
}

int key_parse(const struct key *key, const char *text, void *object, struct rdmasim_error *err)
{
	switch (key->type) {
	case KEY_NUMBER:
	case KEY_VERSION:
		return store_number(key, text, object, err);
	case KEY_BOOL:
		return store_bool(key, text, object, err);
	case KEY_CHOICE:
		return store_choice(key, text, object, err);
	case KEY_CODE:
		return store_code(key, text, object, err);
	case KEY_GUID:
		return parse_guid(text, field_of(key, object), err);
	case KEY_SUBNET_PREFIX:
		return parse_subnet_prefix(text, field_of(key, object), err);
	case KEY_LINK_RATE:
		return link_parse_rate(field_of(key, object), text, err);
	case KEY_TRAFFIC_RATE:
		return parse_rate(text, field_of(key, object), err);
	case KEY_SHARE:
		return parse_share(text, field_of(key, object), err);
	default:
		return error_set(err, -EINVAL, "it can only be given in a host file");
	}
}
