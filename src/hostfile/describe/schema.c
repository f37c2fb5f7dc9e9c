/*
 * The JSON Schema of a host file, in draft 7.
 *
 * An editor checks the file after its own YAML parser has made numbers and booleans out of some
 * values, while the loader reads every value as text. So most types allow several JSON types. All
 * allow null, which removes a model's key.
 */
#include <ctype.h>

#include "base/path.h"
#include "hostfile/describe/describe.h"
#include "hostfile/describe/node.h"

#define NUMBER "([0-9]+|0[xX][0-9a-fA-F]+)"
#define HEX "[0-9a-fA-F]"

#define NUMBER_PATTERN "^" NUMBER "$"
#define SIGNED_NUMBER_PATTERN "^(-1|" NUMBER ")$"
#define CODE_PATTERN "^" NUMBER "(:.*)?$"
#define FILE_NAME_PATTERN "^(?!\\.\\.?$)[^/]+$"
#define BAD_PATH_PATTERN "(^|/)\\.{0,2}(/|$)"
#define COUNTER_PATH_PATTERN "^(hw_)?counters/"

/* Lists of JSON types. */
#define ANY_TEXT "string number boolean null"
#define WHOLE_NUMBER "integer string null"

/* The types whose schema is only a list of JSON types and a pattern for strings. */
static const struct {
	const char *types, *pattern;
} simple_types[] = {
	[KEY_TEXT] = { .types = ANY_TEXT },
	[KEY_FILE_NAME] = { .types = ANY_TEXT, .pattern = FILE_NAME_PATTERN },
	[KEY_NETDEV_NAME] = { .types = ANY_TEXT, .pattern = "^(?!\\.\\.?$)[^/]*$" },
	[KEY_GUID] = {
		.types = WHOLE_NUMBER,
		.pattern = "^(0|0[xX]" HEX "+|" HEX "{16}|" HEX "{4}(:" HEX "{4}){3}|"
			HEX "{2}(:" HEX "{2}){7})$",
	},
	[KEY_GID] = { .types = WHOLE_NUMBER, .pattern = "^(0[xX])?[0-9a-fA-F:.]*$" },
	[KEY_SUBNET_PREFIX] = { .types = WHOLE_NUMBER, .pattern = "^(0[xX])?[0-9a-fA-F:.]*$" },
	[KEY_LINK_RATE] = {
		.types = "string null",
		.pattern = "^[0-9.]+ *[a-zA-Z/]+ *(\\(.*\\))?$",
	},
	[KEY_TRAFFIC_RATE] = {
		.types = "string number null",
		.pattern = "^([0.]+|[0-9.]+ *(%|[kKmMgGtT]|"
			"[kKmMgGtT]?([bB]([iI][tT]|[yY][tT][eE])[sS]?|[bB](?=.))"
			"([pP][sS]|/[sS]([eE][cC])?)?|[KMGT]b))$",
	},
	[KEY_SHARE] = { .types = "string number null", .pattern = "^[0-9.]+ *%?$" },
	[KEY_PCI_ADDRESS] = {
		.types = "string number null",
		.pattern = "^(" HEX "+:)?" HEX "+:" HEX "+\\.[0-7]$",
	},
	[KEY_HARDWARE_ADDRESS] = {
		.types = WHOLE_NUMBER,
		.pattern = "^" HEX "{2}(([:-]" HEX "{2}){5}|([:-]" HEX "{2}){19})$",
	},
	[KEY_HEX] = { .types = "string number null", .pattern = "^(" HEX "{2})*$" },
	[KEY_ERRNO] = { .types = "string null", .pattern = "^[eE][a-zA-Z0-9]+$" },
	[KEY_FILE_MODE] = { .types = WHOLE_NUMBER, .pattern = "^0?[0246]{1,3}$" },
};

/* @types has the names of JSON types, with a space between them. */
static void put_types(struct schema *schema, json_object *node, const char *types)
{
	json_object *array = node_put_array(schema, node, "type");

	while (*types) {
		size_t len = strcspn(types, " ");

		node_append(schema, array, json_object_new_string_len(types, len));
		types += len;
		types += strspn(types, " ");
	}
}

static void put_reference(struct schema *schema, json_object *node, const char *definition)
{
	AUTO(text_free) struct text path = { 0 };

	text_printf(&path, "#/definitions/%s", definition);
	node_put_text(schema, node, "$ref", &path);
}

/* Appends a pattern for @word as same_word() compares it: in any case, with any separators. */
static void append_word_pattern(struct text *pattern, const char *word)
{
	for (; *word; word++) {
		int character = (unsigned char)*word;

		if (isalpha(character))
			text_printf(pattern, "[%c%c]", tolower(character), toupper(character));
		else if (strchr(" _-", character))
			text_put(pattern, "[ _-]?");
		else if (character == '.')
			text_put(pattern, "\\.");
		else
			text_append(pattern, word, 1);
	}
}

/* Whether an editor reads @name as a number. "5.0" is left out, because it equals "5". */
static bool is_distinct_number(const char *name)
{
	return strspn(name, "0123456789.") == strlen(name) && !strstr(name, ".0");
}

/*
 * Adds alternatives to @any_of for the key's names. The first lists them, for editors to offer.
 * The second is a pattern, which also takes other letter cases and the words in @also.
 */
static void append_names(struct schema *schema, json_object *any_of, const struct key *key,
			 const char *const *also)
{
	json_object *names = node_put_array(schema, node_append_object(schema, any_of), "enum");
	json_object *any_case = node_append_object(schema, any_of);
	AUTO(text_free) struct text pattern = { 0 };
	json_object *numbers = NULL;
	const char *name;

	for (size_t i = 0; (name = describe_choice(schema->host, key, i)); i++) {
		if (same(name, "true") || same(name, "false"))
			node_append(schema, names, json_object_new_boolean(same(name, "true")));
		else
			node_append(schema, names, json_object_new_string(name));
		text_put(&pattern, i == 0 ? "^(" : "|");
		append_word_pattern(&pattern, name);
		if (!is_distinct_number(name))
			continue;
		if (!numbers)
			numbers =
				node_put_array(schema, node_append_object(schema, any_of), "enum");
		node_append(schema, numbers, json_tokener_parse(name));
	}
	node_append_null(schema, names);
	for (; also && *also; also++) {
		text_put(&pattern, "|");
		append_word_pattern(&pattern, *also);
	}
	text_put(&pattern, ")$");
	node_put_string(schema, any_case, "type", "string");
	node_put_text(schema, any_case, "pattern", &pattern);
}

static void fill_bool(struct schema *schema, json_object *node, const struct key *key)
{
	static const char *const other_words[] = { "yes", "no", "on", "off", "1", "0", NULL };
	json_object *any_of = node_put_array(schema, node, "anyOf");

	append_names(schema, any_of, key, other_words);
	node_put(schema, node_append_object(schema, any_of), "enum", json_tokener_parse("[0, 1]"));
}

static void put_range(struct schema *schema, json_object *node, int64_t min, uint64_t max)
{
	node_put(schema, node, "minimum", json_object_new_int64(min));
	node_put_limit(schema, node, "maximum", max);
}

static void fill_code(struct schema *schema, json_object *node, const struct key *key)
{
	json_object *any_of = node_put_array(schema, node, "anyOf");
	json_object *number;

	append_names(schema, any_of, key, NULL);
	number = node_append_object(schema, any_of);
	put_types(schema, number, "integer string");
	node_put_string(schema, number, "pattern", CODE_PATTERN);
	put_range(schema, number, 0, UINT8_MAX);
}

static void fill_number(struct schema *schema, json_object *node, const struct key *key)
{
	put_types(schema, node, WHOLE_NUMBER);
	node_put_string(schema, node, "pattern",
			key->min < 0 ? SIGNED_NUMBER_PATTERN : NUMBER_PATTERN);
	put_range(schema, node, key->min, key->max);
}

static void fill_version(struct schema *schema, json_object *node, const struct key *key)
{
	json_object *values = node_put_array(schema, node, "enum");
	json_object *number =
		node_append(schema, values, json_object_new_int64(key->default_value));
	const char *digits = json_object_get_string(number);

	if (digits)
		node_append(schema, values, json_object_new_string(digits));
	node_append_null(schema, values);
}

/* Many YAML parsers turn the word "off" into false. */
static void fill_off(struct schema *schema, json_object *node)
{
	put_types(schema, node, "string boolean");
	node_put_string(schema, node, "pattern", "^[oO][fF][fF]$");
	node_put(schema, node_put_object(schema, node, "not"), "const",
		 json_object_new_boolean(true));
}

static void fill_simple(struct schema *schema, json_object *node, const struct key *key)
{
	if (key->type >= ARRAY_SIZE(simple_types) || !simple_types[key->type].types)
		return;
	put_types(schema, node, simple_types[key->type].types);
	if (simple_types[key->type].pattern)
		node_put_string(schema, node, "pattern", simple_types[key->type].pattern);

	if (key->type == KEY_TRAFFIC_RATE)
		put_range(schema, node, 0, 0); /* Any other rate needs a unit. */
	else if (key->type == KEY_SHARE)
		put_range(schema, node, 0, 1);
	else if (key->type == KEY_HEX)
		node_put_limit(schema, node, "maxLength", 2 * key->max);
	else if (key->max)
		node_put_limit(schema, node, "maxLength", key->max);
}

static void fill_value(struct schema *schema, json_object *node, const struct key *key);
static void fill_section(struct schema *schema, json_object *node, enum key_section_id section);

static void fill_choices(struct schema *schema, json_object *node, const struct key *key)
{
	json_object *items;

	put_types(schema, node, "array null");
	items = node_put_object(schema, node, "items");
	append_names(schema, node_put_array(schema, items, "anyOf"), key, NULL);
}

/* Draft 7 ignores whatever stands beside a "$ref", so the reference goes into an "allOf". */
static void fill_mapping(struct schema *schema, json_object *node, const struct key *key)
{
	if (key->section == KEYS_KERNEL) {
		fill_section(schema, node, key->section);
		return;
	}
	if (key->required)
		node_put_string(schema, node, "type", "object");
	put_reference(schema, node_append_object(schema, node_put_array(schema, node, "allOf")),
		      key_sections[key->section].name);
}

static void fill_list(struct schema *schema, json_object *node, const struct key *key)
{
	put_types(schema, node, key->required ? "array" : "array null");
	fill_value(schema, node_put_object(schema, node, "items"), key->item);
	if (key->min > 0)
		node_put_limit(schema, node, "minItems", key->min);
	node_put_limit(schema, node, "maxItems", key->max);
}

static void fill_table(struct schema *schema, json_object *node, const struct key *key)
{
	put_types(schema, node, "array object null");
	fill_value(schema, node_put_object(schema, node, "items"), key->item);
	node_put_limit(schema, node, "maxItems", key->max);
	node_put_string(schema, node_put_object(schema, node, "propertyNames"), "pattern",
			NUMBER_PATTERN);
	fill_value(schema, node_put_object(schema, node, "additionalProperties"), key->item);
}

static void fill_counter_set(struct schema *schema, json_object *node, const struct key *key)
{
	put_types(schema, node, "object array null");
	put_reference(schema, node_put_object(schema, node, "propertyNames"), "counter_name");
	fill_value(schema, node_put_object(schema, node, "additionalProperties"), key->item);
	node_put_limit(schema, node, "maxProperties", key->max);
	put_reference(schema, node_put_object(schema, node, "items"), "counter_name");
	node_put(schema, node, "uniqueItems", json_object_new_boolean(true));
	node_put_limit(schema, node, "maxItems", key->max);
}

/* Describes a mapping from the key's names to values that all follow @definition, or for
 * NULL the key's item. */
static void fill_named_mapping(struct schema *schema, json_object *node, const struct key *key,
			       const char *definition)
{
	json_object *properties;
	const char *name;

	put_types(schema, node, "object null");
	properties = node_put_object(schema, node, "properties");
	for (size_t i = 0; (name = describe_choice(schema->host, key, i)); i++) {
		json_object *value = node_put_object(schema, properties, name);

		if (definition)
			put_reference(schema, value, definition);
		else
			fill_value(schema, value, key->item);
	}
	node_put(schema, node, "additionalProperties", json_object_new_boolean(false));
}

static void fill_files(struct schema *schema, json_object *node, const struct key *key)
{
	json_object *paths;

	put_types(schema, node, "object null");
	node_put_limit(schema, node, "maxProperties", key->max);
	paths = node_put_object(schema, node, "propertyNames");
	node_put_limit(schema, paths, "maxLength", PATH_LENGTH_MAX);
	node_put_string(schema, node_put_object(schema, paths, "not"), "pattern", BAD_PATH_PATTERN);
	fill_value(schema, node_put_object(schema, node, "additionalProperties"), key->item);
}

static void fill_type(struct schema *schema, json_object *node, const struct key *key)
{
	switch (key->type) {
	case KEY_NUMBER:
		fill_number(schema, node, key);
		break;
	case KEY_VERSION:
		fill_version(schema, node, key);
		break;
	case KEY_BOOL:
	case KEY_CAPABILITY:
		fill_bool(schema, node, key);
		break;
	case KEY_CHOICE:
	case KEY_MODEL:
	case KEY_DRIVER:
		append_names(schema, node_put_array(schema, node, "anyOf"), key, NULL);
		break;
	case KEY_CODE:
		fill_code(schema, node, key);
		break;
	case KEY_OFF:
		fill_off(schema, node);
		break;
	case KEY_CHOICES:
		fill_choices(schema, node, key);
		break;
	case KEY_MAPPING:
		fill_mapping(schema, node, key);
		break;
	case KEY_LIST:
		fill_list(schema, node, key);
		break;
	case KEY_TABLE:
		fill_table(schema, node, key);
		break;
	case KEY_COUNTER_SET:
		fill_counter_set(schema, node, key);
		break;
	case KEY_PMA_COUNTERS:
		fill_named_mapping(schema, node, key, "counter");
		break;
	case KEY_MOVES:
		fill_named_mapping(schema, node, key, key->item ? NULL : "counter_paths");
		break;
	case KEY_FILES:
		fill_files(schema, node, key);
		break;
	default:
		fill_simple(schema, node, key);
		break;
	}
}

/* A key that has a section but is no KEY_MAPPING takes either its own type or that mapping. */
static void fill_value(struct schema *schema, json_object *node, const struct key *key)
{
	json_object *any_of;

	if (key->section == KEYS_NONE || key->type == KEY_MAPPING) {
		fill_type(schema, node, key);
		return;
	}
	any_of = node_put_array(schema, node, "anyOf");
	fill_type(schema, node_append_object(schema, any_of), key);
	put_reference(schema, node_append_object(schema, any_of), key_sections[key->section].name);
}

static void put_default(struct schema *schema, json_object *node, const struct key *key)
{
	if (key->type == KEY_CHOICES) {
		json_object *names = node_put_array(schema, node, "default");

		for (size_t i = 0; key->names[i].name; i++)
			if ((key->names[i].value & key->default_value) &&
			    !describe_choice_is_alias(key, i))
				node_append(schema, names,
					    json_object_new_string(key->names[i].name));
	} else if (key->names) {
		node_put_string(schema, node, "default",
				name_of(key->names, key->default_value, ""));
	} else if (key->type == KEY_BOOL) {
		node_put(schema, node, "default", json_object_new_boolean(key->default_value != 0));
	} else {
		node_put(schema, node, "default", json_object_new_int64(key->default_value));
	}
}

static void put_property(struct schema *schema, json_object *properties, const struct key *key)
{
	json_object *node = node_put_object(schema, properties, key->name);
	AUTO(text_free) struct text description = { 0 };

	text_put(&description, key->help);
	describe_default(schema->host, key, &description);
	node_put_text(schema, node, "description", &description);
	fill_value(schema, node, key);
	if (key->has_default)
		put_default(schema, node, key);
}

static void append_required(struct schema *schema, json_object *alternatives, const char *name)
{
	json_object *required =
		node_put_array(schema, node_append_object(schema, alternatives), "required");

	node_append(schema, required, json_object_new_string(name));
}

/* Adds the rules that concern several keys of a section at once. */
static void put_combinations(struct schema *schema, json_object *node, enum key_section_id section)
{
	if (section == KEYS_DEVICE) {
		json_object *any_of = node_put_array(schema, node, "anyOf");

		append_required(schema, any_of, "model");
		append_required(schema, any_of, "driver");
	} else if (section == KEYS_FILE) {
		json_object *one_of = node_put_array(schema, node, "oneOf");

		for (const struct key *key = key_sections[section].keys; key->name; key++)
			if (key->type != KEY_FILE_MODE)
				append_required(schema, one_of, key->name);
	}
}

static void put_ignored_keys(struct schema *schema, json_object *node, const char *prefix)
{
	json_object *patterns = node_put_object(schema, node, "patternProperties");
	AUTO(text_free) struct text pattern = { 0 };

	if (text_printf(&pattern, "^%s", prefix) < 0)
		schema->failed = true;
	node_put_string(schema, node_put_object(schema, patterns, text_string(&pattern)),
			"description", "A place to keep anchors. rdmasim ignores it.");
}

static void fill_section(struct schema *schema, json_object *node, enum key_section_id section)
{
	json_object *properties, *required = NULL;

	put_types(schema, node, section == KEYS_HOST ? "object" : "object null");
	properties = node_put_object(schema, node, "properties");
	for (enum key_section_id part = section; part != KEYS_NONE;
	     part = key_sections[part].includes) {
		for (const struct key *key = key_sections[part].keys; key->name; key++) {
			put_property(schema, properties, key);
			if (!key->required)
				continue;
			if (!required)
				required = node_put_array(schema, node, "required");
			node_append(schema, required, json_object_new_string(key->name));
		}
	}
	if (key_sections[section].ignored_prefix)
		put_ignored_keys(schema, node, key_sections[section].ignored_prefix);
	node_put(schema, node, "additionalProperties", json_object_new_boolean(false));
	put_combinations(schema, node, section);
}

/* These are the parts of keys that would otherwise be repeated many times. */
static void put_counter_definitions(struct schema *schema, json_object *definitions)
{
	json_object *name = node_put_object(schema, definitions, "counter_name");
	json_object *value = node_put_object(schema, definitions, "counter");
	json_object *paths = node_put_object(schema, definitions, "counter_paths");
	json_object *one_path;

	put_types(schema, name, ANY_TEXT);
	node_put_string(schema, name, "pattern", FILE_NAME_PATTERN);
	node_put_limit(schema, name, "maxLength", KEY_COUNTER_NAME_MAX);
	node_put_string(schema, node_put_object(schema, name, "not"), "const", "lifespan");

	fill_value(schema, value, key_find(KEYS_PORT, "counters")->item);

	put_types(schema, paths, "array string null");
	node_put_string(schema, paths, "pattern", COUNTER_PATH_PATTERN);
	one_path = node_put_object(schema, paths, "items");
	node_put_string(schema, one_path, "type", "string");
	node_put_string(schema, one_path, "pattern", COUNTER_PATH_PATTERN);
}

/* The top level and `kernel` are written in place, and `link` is a part of `port`. */
static bool has_definition(enum key_section_id section)
{
	return section != KEYS_HOST && section != KEYS_KERNEL && section != KEYS_LINK;
}

void describe_schema(const struct rdmasim_host *host, struct text *out)
{
	const int flags = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
		JSON_C_TO_STRING_NOSLASHESCAPE;
	struct schema schema = { .host = host };
	json_object *root = json_object_new_object();
	json_object *definitions;
	const char *printed;

	node_put_string(&schema, root, "$schema", "http://json-schema.org/draft-07/schema#");
	node_put_string(&schema, root, "$comment",
			"Made by `rdmasim keys --schema`. Do not edit it.");
	node_put_string(&schema, root, "title", "rdmasim host file");
	node_put_string(&schema, root, "description",
			"A machine with RDMA adapters; see rdmasim-host(5). `rdmasim check` has "
			"the last word.");
	fill_section(&schema, root, KEYS_HOST);
	definitions = node_put_object(&schema, root, "definitions");
	for (enum key_section_id section = KEYS_HOST; section < KEYS_END; section++)
		if (has_definition(section))
			fill_section(&schema,
				     node_put_object(&schema, definitions,
						     key_sections[section].name),
				     section);
	put_counter_definitions(&schema, definitions);

	printed = json_object_to_json_string_ext(root, flags);
	if (schema.failed || !printed)
		out->failed = true;
	else
		text_printf(out, "%s\n", printed);
	json_object_put(root);
}
