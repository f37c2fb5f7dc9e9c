/* The key `files`: rules that add, replace or remove files below a device. */
#include "base/path.h"
#include "hostfile/loader.h"

#define MODE_DIGITS_MAX 4
#define MODE_READ_WRITE 0666

enum ending { AS_WRITTEN, WITH_NEWLINE };

static int set_content(struct loader *loader, const struct key *key, const struct doc *value,
		       enum ending ending, struct file_rule *rule)
{
	char *data;

	/* loader_expect() refuses NULs, which content may hold, so it is only for the message. */
	if (value->kind != DOC_TEXT)
		return loader_expect(loader, value, DOC_TEXT, "a file's content");
	if (value->len > key->max)
		return loader_error(loader, value->place,
				    "a file is larger than the limit of %" PRIu64 " bytes",
				    key->max);
	data = arena_copy(loader->keep, value->text, value->len);
	if (!data)
		return loader_no_memory(loader);
	rule->effect = FILE_TEXT;
	rule->data = data;
	rule->len = value->len;
	/* The newline takes the place of the NUL that ends the copy. */
	if (ending == WITH_NEWLINE)
		data[rule->len++] = '\n';
	return 0;
}

int loader_read_file_text(struct loader *loader, const struct key *key, const struct doc *value,
			  void *object)
{
	return set_content(loader, key, value, WITH_NEWLINE, object);
}

int loader_read_file_raw(struct loader *loader, const struct key *key, const struct doc *value,
			 void *object)
{
	return set_content(loader, key, value, AS_WRITTEN, object);
}

int loader_read_file_hex(struct loader *loader, const struct key *key, const struct doc *value,
			 void *object)
{
	struct file_rule *rule = object;
	size_t len = value->len / 2;
	char *data;

	if (loader_expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	if (value->len % 2 != 0 || len > key->max || strspn(value->text, HEX_DIGITS) != value->len)
		return loader_error(loader, value->place,
				    "hex must be pairs of hexadecimal digits, for at most %" PRIu64
				    " bytes",
				    key->max);
	data = arena_alloc(loader->keep, len);
	if (!data)
		return loader_no_memory(loader);
	for (size_t i = 0; i < len; i++) {
		const char digits[] = { value->text[2 * i], value->text[2 * i + 1], '\0' };

		data[i] = (char)strtoul(digits, NULL, 16);
	}
	rule->effect = FILE_TEXT;
	rule->data = data;
	rule->len = len;
	return 0;
}

int loader_read_file_error(struct loader *loader, const struct key *key, const struct doc *value,
			   void *object)
{
	struct file_rule *rule = object;

	if (loader_expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	if (parse_errno(value->text, &rule->error, loader->err) < 0)
		return loader_bad_value(loader, value, key->name);
	rule->effect = FILE_ERROR;
	return 0;
}

static bool is_bool(const struct doc *value, bool wanted)
{
	bool given;

	if (value->kind != DOC_TEXT || parse_bool(value->text, &given, NULL) < 0)
		return false;
	return given == wanted;
}

int loader_read_file_directory(struct loader *loader, const struct key *key,
			       const struct doc *value, void *object)
{
	struct file_rule *rule = object;

	if (!is_bool(value, true))
		return loader_error(loader, value->place, "directory can only be true");
	rule->effect = FILE_DIRECTORY;
	return 0;
}

int loader_read_file_newline(struct loader *loader, const struct key *key, const struct doc *value,
			     void *object)
{
	struct file_rule *rule = object;

	if (!is_bool(value, false))
		return loader_error(loader, value->place, "newline can only be false");
	rule->effect = FILE_NO_NEWLINE;
	return 0;
}

int loader_read_file_mode(struct loader *loader, const struct key *key, const struct doc *value,
			  void *object)
{
	struct file_rule *rule = object;
	mode_t mode = 0;

	if (value->kind == DOC_TEXT && value->len <= MODE_DIGITS_MAX &&
	    strspn(value->text, "01234567") == value->len)
		mode = strtoul(value->text, NULL, 8);
	if (mode == 0 || (mode & ~MODE_READ_WRITE))
		return loader_error(loader, value->place,
				    "mode must be octal read and write bits, such as \"0644\"");
	rule->mode = mode;
	return 0;
}

/* Every key but `mode` says what the file is, so a rule takes exactly one of those keys. */
static int check_one_effect(struct loader *loader, const struct doc *map)
{
	unsigned int effects = 0;

	doc_each_pair(pair, map)
		if (pair->value->kind != DOC_NULL && !same(pair->key->text, "mode"))
			effects++;
	if (effects != 1)
		return loader_error(loader, map->place,
				    "a file takes exactly one of text, raw, hex, error, directory "
				    "and newline");
	return 0;
}

static int read_rule(struct loader *loader, const struct key *key, const struct doc_pair *pair,
		     struct file_rule *rule)
{
	const struct doc *value = pair->value;
	int ret;

	if (path_check_relative(pair->key->text, loader->err) < 0)
		return loader_locate(loader, pair->key->place);
	rule->pattern = arena_string(loader->keep, pair->key->text);
	if (!rule->pattern)
		return loader_no_memory(loader);
	key_set_defaults(KEYS_FILE, rule);
	if (value->kind == DOC_NULL) {
		rule->effect = FILE_ABSENT;
		return 0;
	}
	if (value->kind != DOC_MAP)
		return set_content(loader, key, value, WITH_NEWLINE, rule);
	ret = loader_read_keys(loader, value, key->name, KEYS_FILE, rule);
	if (ret < 0)
		return ret;
	return check_one_effect(loader, value);
}

/* The `files` of the device's model, or NULL. */
static const struct doc *files_of_model(struct loader *loader, const struct device_config *device)
{
	const struct builtin *model;

	if (!device->model)
		return NULL;
	model = builtin_find(builtin_models, "model", device->model, NULL);
	return doc_get(map_get(&loader->models, model - builtin_models), "files");
}

static bool has_key(const struct doc *map, const char *key)
{
	if (map)
		doc_each_pair(pair, map)
			if (same(pair->key->text, key))
				return true;
	return false;
}

int loader_read_files(struct loader *loader, const struct key *key, const struct doc *value,
		      void *object)
{
	struct device_config *device = object;
	const struct doc *of_model = files_of_model(loader, device);

	if (loader_expect(loader, value, DOC_MAP, key->name) < 0)
		return -EINVAL;
	if (value->len > key->max)
		return loader_error(loader, value->place,
				    "there are more than the limit of %" PRIu64 " files", key->max);
	device->files = arena_array(loader->keep, struct file_rule, value->len);
	if (!device->files)
		return loader_no_memory(loader);
	doc_each_pair(pair, value) {
		struct file_rule *rule = &device->files[device->file_count++];
		int ret = read_rule(loader, key->item, pair, rule);

		if (ret < 0)
			return ret;
		/* A path that the model has is no typo. A rule without a place gets no warning. */
		if (!has_key(of_model, rule->pattern)) {
			rule->place = pair->key->place;
			rule->written_at = pair->key->place;
		} else if (pair->value->place.file != of_model->place.file) {
			rule->written_at = pair->value->place;
		}
		ret = loader_check_memory(loader, pair->key->place);
		if (ret < 0)
			return ret;
	}
	return 0;
}
