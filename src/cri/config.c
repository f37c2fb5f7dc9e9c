/* Adding the wrapper's runtimes to a configuration of version 2 (containerd 1) or later. */
#include "cri/config.h"

#include "cri/marks.h"
#include "cri/toml.h"
#include "oci/spec.h"

#define TABLE_OF_VERSION_2 "plugins.\"io.containerd.grpc.v1.cri\".containerd"
#define TABLE_OF_VERSION_3 "plugins.\"io.containerd.cri.v1.runtime\".containerd"
#define RUNC_SHIM "io.containerd.runc.v2"
#define DEFAULT_KEY "default_runtime_name"
#define OLD_DEFAULT_KEY "default_runtime.runtime_type"
#define BINARY_KEY "options.BinaryName"
#define ANNOTATIONS_KEY "pod_annotations"

struct config {
	struct toml toml;
	const char *table; /* the one that holds `runtimes` */
	struct text base; /* the full name of the base's table */
};

static void config_free_auto(struct config *config)
{
	toml_free_auto(&config->toml);
	text_free(&config->base);
}

void config_edit_free_auto(struct config_edit *edit)
{
	text_free(&edit->text);
	text_free(&edit->base);
	text_free(&edit->runtime);
}

static int read_config(struct config *config, const char *file, const char *text,
		       struct rdmasim_error *err)
{
	struct place place = { .file = file, .line = 1, .column = 1 };
	const struct toml_entry *version;
	long number = 1;
	int ret = toml_scan(&config->toml, file, text, err);

	if (ret < 0)
		return ret;
	version = toml_find(&config->toml, "", "version");
	if (version) {
		number = strtol(text + version->value_start, NULL, 10);
		place = version->place;
	}
	if (number < 2)
		return error_at(err, place,
				"rdmasim needs `version = 2` or later here; `containerd config "
				"default` prints such a file");
	config->table = number == 2 ? TABLE_OF_VERSION_2 : TABLE_OF_VERSION_3;
	return 0;
}

/* Appends the string at @key in @table, or @fallback if that is missing or empty. */
static int get_string(const struct config *config, const char *table, const char *key,
		      const char *fallback, struct text *out, struct rdmasim_error *err)
{
	const struct toml_entry *entry = toml_find(&config->toml, table, key);
	int ret = entry ? toml_get_string(&config->toml, entry, out, err) : 0;

	if (ret == 0 && out->len == 0 && text_put(out, fallback) < 0)
		return error_no_memory(err);
	return ret;
}

static const struct toml_entry *first_within(const struct toml *toml, const char *table)
{
	vec_each(entry, &toml->entries)
		if (same(entry->name, table) || toml_name_within(entry, table))
			return entry;
	return NULL;
}

static int refuse_wrapper_runtimes(const struct toml *toml, struct rdmasim_error *err)
{
	static const char *const tables[] = {
		TABLE_OF_VERSION_2 ".runtimes." CRI_HANDLER,
		TABLE_OF_VERSION_2 ".runtimes." CRI_DEFAULT_HANDLER,
		TABLE_OF_VERSION_3 ".runtimes." CRI_HANDLER,
		TABLE_OF_VERSION_3 ".runtimes." CRI_DEFAULT_HANDLER,
	};

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		const struct toml_entry *entry = first_within(toml, tables[i]);

		if (entry)
			return error_at(err, entry->place,
					"this runtime has rdmasim's name, but not the comments by "
					"which rdmasim knows its own lines; remove it by hand");
	}
	return 0;
}

int config_check_unwrapped(const char *file, const char *text, struct rdmasim_error *err)
{
	AUTO(toml_free) struct toml toml = { 0 };
	int ret = toml_scan(&toml, file, text, err);

	return ret < 0 ? ret : refuse_wrapper_runtimes(&toml, err);
}

/* TOML lets nothing be added to an inline table, and the base must be plain enough to copy. */
static int check_form(const struct config *config, struct rdmasim_error *err)
{
	vec_each(entry, &config->toml.entries) {
		const char *base_rest = after_prefix(config->base.data, entry->name);
		bool holds_base = base_rest && *base_rest == '.';

		if (holds_base && entry->kind != TOML_HEADER)
			return error_at(err, entry->place,
					"no runtime can be added to this; write it as a table, "
					"under the header [%s]",
					entry->name);
		if (entry->kind == TOML_ARRAY_HEADER && toml_name_within(entry, config->base.data))
			return error_at(err, entry->place,
					"rdmasim cannot copy a runtime that has an array of "
					"tables");
		if (same(toml_name_within(entry, config->base.data) ?: "", ANNOTATIONS_KEY) &&
		    (entry->kind != TOML_VALUE || config->toml.text[entry->value_start] != '['))
			return error_at(err, entry->place, ANNOTATIONS_KEY " must be an array");
	}
	return 0;
}

static int check_shim(const struct config *config, struct rdmasim_error *err)
{
	const struct toml_entry *type = toml_find(&config->toml, config->base.data, "runtime_type");
	AUTO(text_free) struct text shim = { 0 };
	int ret = get_string(config, config->base.data, "runtime_type", RUNC_SHIM, &shim, err);

	if (ret == 0 && !same(shim.data, RUNC_SHIM))
		return error_at(err, type->place,
				"the default runtime is of the type %.100s, and rdmasim wraps "
				"only " RUNC_SHIM,
				shim.data);
	return ret;
}

/* containerd 1 prefers the runtime of this older table to the one that DEFAULT_KEY names. */
static int refuse_old_default(const struct config *config, struct rdmasim_error *err)
{
	AUTO(text_free) struct text type = { 0 };
	int ret = get_string(config, config->table, OLD_DEFAULT_KEY, "", &type, err);

	if (ret == 0 && type.len > 0)
		return error_at(err,
				toml_find(&config->toml, config->table, OLD_DEFAULT_KEY)->place,
				"the table default_runtime is deprecated, and rdmasim cannot "
				"wrap it; move its settings to runtimes.runc");
	return ret;
}

static int find_base(struct config *config, struct config_edit *edit, struct rdmasim_error *err)
{
	AUTO(text_free) struct text name = { 0 };
	int ret = get_string(config, config->table, DEFAULT_KEY, "runc", &name, err);

	if (ret < 0)
		return ret;
	if (toml_put_key(&edit->base, name.data, name.len) < 0 ||
	    text_printf(&config->base, "%s.runtimes.%s", config->table, edit->base.data) < 0)
		return error_no_memory(err);
	if (!same(name.data, "runc") && !first_within(&config->toml, config->base.data))
		return error_at(err, toml_find(&config->toml, config->table, DEFAULT_KEY)->place,
				"the default runtime, %.100s, is not described in this file",
				name.data);
	ret = check_form(config, err);
	if (ret == 0)
		ret = check_shim(config, err);
	if (ret < 0)
		return ret;
	return get_string(config, config->base.data, BINARY_KEY, "runc", &edit->runtime, err);
}

/* containerd shows a runtime only those annotations of a pod that are listed. */
static void put_annotations(struct text *out, const struct config *config)
{
	const struct toml_entry *list =
		toml_find(&config->toml, config->base.data, ANNOTATIONS_KEY);

	text_put(out, ANNOTATIONS_KEY " = [\"" SPEC_ANNOTATION "\", ");
	if (list)
		text_append(out, config->toml.text + list->value_start + 1,
			    list->value_end - list->value_start - 1);
	else
		text_put(out, "]");
	text_put(out, "\n");
}

static void put_runtime(struct config_edit *edit, const struct config *config, const char *handler,
			const char *script)
{
	struct text *out = &edit->text;

	text_printf(out, "[%s.runtimes.%s]\n", config->table, handler);
	text_put(out, "runtime_type = \"" RUNC_SHIM "\"\n");
	put_annotations(out, config);
	text_printf(out, BINARY_KEY " = \"%s/%s\"\n", edit->dir, script);
	vec_each(entry, &config->toml.entries) {
		const char *key = toml_name_within(entry, config->base.data);

		if (!key || entry->kind != TOML_VALUE || same(key, "runtime_type") ||
		    same(key, ANNOTATIONS_KEY) || same(key, BINARY_KEY))
			continue;
		text_printf(out, "%s = ", key);
		toml_put_value(out, &config->toml, entry);
		text_put(out, "\n");
	}
}

/* The statement that opens the table: its header, or a key with dots under an outer header. */
static const struct toml_entry *find_opening(const struct config *config)
{
	vec_each(entry, &config->toml.entries)
		if (same(entry->name, config->table) ||
		    (toml_name_within(entry, config->table) &&
		     entry->header_len < strlen(config->table)))
			return entry;
	return NULL;
}

/* Copies the file to @out with another default. Returns false if the table is not opened yet. */
static bool copy_with_default(struct text *out, const struct config *config)
{
	const struct toml_entry *old = toml_find(&config->toml, config->table, DEFAULT_KEY);
	const struct toml_entry *beside = old ?: find_opening(config);
	const char *text = config->toml.text;
	const char *outer_keys;

	if (!beside) {
		text_put(out, text);
		return false;
	}
	text_append(out, text, beside->start);
	if (old)
		text_put(out, MARK_REPLACED);
	text_append(out, text + beside->start, beside->end - beside->start);

	outer_keys = config->table + beside->header_len;
	outer_keys += strspn(outer_keys, ".");
	text_printf(out, MARK_BEGIN "%s%s" DEFAULT_KEY " = \"" CRI_DEFAULT_HANDLER "\"\n" MARK_END,
		    outer_keys, *outer_keys ? "." : "");
	text_put(out, text + beside->end);
	return true;
}

static void put_edited(struct config_edit *edit, const struct config *config)
{
	struct text *out = &edit->text;
	bool lacks_default = false;

	if (edit->as_default)
		lacks_default = !copy_with_default(out, config);
	else
		text_put(out, config->toml.text);

	text_put(out, MARK_BEGIN);
	if (lacks_default)
		text_printf(out, "[%s]\n" DEFAULT_KEY " = \"" CRI_DEFAULT_HANDLER "\"\n",
			    config->table);
	/* containerd 1 forgets its built-in runtime once the file describes any. */
	if (!first_within(&config->toml, config->base.data))
		text_printf(out, "[%s]\nruntime_type = \"" RUNC_SHIM "\"\n", config->base.data);
	put_runtime(edit, config, CRI_HANDLER, FILE_RUNTIME);
	if (edit->as_default)
		put_runtime(edit, config, CRI_DEFAULT_HANDLER, FILE_DEFAULT_RUNTIME);
	text_put(out, MARK_END);
}

int config_add_wrapper(struct config_edit *edit, const struct text *original,
		       struct rdmasim_error *err)
{
	const bool lacks_newline = marks_lacks_last_newline(original);
	AUTO(text_free) struct text lines = { 0 };
	AUTO(config_free) struct config config = { 0 };
	int ret;

	if (text_printf(&lines, "%s%s", text_string(original), lacks_newline ? "\n" : "") < 0)
		return error_no_memory(err);
	ret = read_config(&config, edit->file, text_string(&lines), err);
	if (ret == 0)
		ret = refuse_wrapper_runtimes(&config.toml, err);
	if (ret == 0)
		ret = refuse_old_default(&config, err);
	if (ret == 0)
		ret = find_base(&config, edit, err);
	if (ret < 0)
		return ret;
	put_edited(edit, &config);
	if (text_status(&edit->text) < 0)
		return error_no_memory(err);
	if (lacks_newline)
		text_truncate(&edit->text, edit->text.len - 1);
	return 0;
}

/* The value at @key of the runtime @name, as the dump spells it. An unset one is left empty. */
static void get_dumped(const struct config *dump, const char *name, const char *key,
		       struct text *out)
{
	static const char *const unset[] = { "\"\"", "''", "false", "0" };
	AUTO(text_free) struct text table = { 0 };
	const struct toml_entry *entry;

	text_printf(&table, "%s.runtimes.%s", dump->table, name);
	entry = toml_find(&dump->toml, text_string(&table), key);
	if (entry)
		toml_put_value(out, &dump->toml, entry);
	for (size_t i = 0; i < ARRAY_SIZE(unset); i++)
		if (same(text_string(out), unset[i]))
			text_truncate(out, 0);
}

/* Returns the first of the base's options that the wrapper's runtime does not share, or NULL. */
static const char *find_lost_option(const struct config *dump, const char *base)
{
	vec_each(entry, &dump->toml.entries) {
		const char *key = toml_name_within(entry, text_string(&dump->base));
		AUTO(text_free) struct text theirs = { 0 };
		AUTO(text_free) struct text ours = { 0 };

		if (!key || !after_prefix(key, "options.") || same(key, BINARY_KEY))
			continue;
		get_dumped(dump, base, key, &theirs);
		get_dumped(dump, CRI_HANDLER, key, &ours);
		if (!same(text_string(&theirs), text_string(&ours)))
			return key;
	}
	return NULL;
}

static bool has_string(const struct config *dump, const char *table, const char *key,
		       const char *fallback, const char *wanted)
{
	AUTO(text_free) struct text value = { 0 };

	return get_string(dump, table, key, fallback, &value, NULL) == 0 &&
		same(text_string(&value), wanted);
}

static const char *find_lost_key(const struct config *dump, const struct config_edit *edit)
{
	AUTO(text_free) struct text script = { 0 };

	text_printf(&script, "%s/" FILE_RUNTIME, edit->dir);
	if (!has_string(dump, dump->table, "runtimes." CRI_HANDLER "." BINARY_KEY, "",
			text_string(&script)))
		return "runtimes." CRI_HANDLER;
	if (edit->as_default &&
	    !has_string(dump, dump->table, DEFAULT_KEY, "", CRI_DEFAULT_HANDLER))
		return DEFAULT_KEY;
	if (!has_string(dump, dump->base.data, BINARY_KEY, "runc", edit->runtime.data))
		return BINARY_KEY;
	return find_lost_option(dump, edit->base.data);
}

int config_check_dump(const struct config_edit *edit, const char *dump, struct rdmasim_error *err)
{
	AUTO(config_free) struct config config = { 0 };
	const char *lost;
	int ret = read_config(&config, "containerd config dump", dump, err);

	if (ret < 0)
		return ret;
	if (text_printf(&config.base, "%s.runtimes.%s", config.table, edit->base.data) < 0)
		return error_no_memory(err);
	lost = find_lost_key(&config, edit);
	if (lost)
		return error_set(err, -EINVAL,
				 "%s: containerd does not take %.100s from this file. If it "
				 "imports one that describes runtimes, move that part here",
				 edit->file, lost);
	return 0;
}
