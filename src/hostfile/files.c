/* The key `files`: rules that add, replace or remove files below a device. */
#include <ctype.h>
#include <stdio.h>

#include "base/path.h"
#include "hostfile/loader.h"

static int set_content(struct loader *loader, const struct doc *value, struct file_rule *rule,
		       bool newline)
{
	char *data;

	if (value->kind != DOC_TEXT)
		return expect(loader, value, DOC_TEXT, "a file's content");
	if (value->len > FILE_SIZE_MAX)
		return error_at(loader->err, value->place,
				"a file is larger than the limit of %d bytes", FILE_SIZE_MAX);
	data = arena_copy(loader->keep, value->text, value->len);
	if (!data)
		return loader_no_memory(loader);
	data[value->len] = '\n';
	rule->effect = FILE_TEXT;
	rule->data = data;
	rule->len = value->len + newline;
	return 0;
}

static int read_text(struct loader *loader, const struct key *key, const struct doc *value,
		     void *field)
{
	return set_content(loader, value, field, same(key->name, "text"));
}

static int read_hex(struct loader *loader, const struct key *key, const struct doc *value,
		    void *field)
{
	struct file_rule *rule = field;
	char *data;

	if (expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	if (value->len % 2 || value->len > 2 * FILE_SIZE_MAX ||
	    strspn(value->text, HEX_DIGITS) != value->len)
		return error_at(loader->err, value->place,
				"hex must be pairs of hexadecimal digits, for at most %d bytes",
				FILE_SIZE_MAX);
	rule->effect = FILE_TEXT;
	rule->len = value->len / 2;
	rule->data = data = arena_alloc(loader->keep, rule->len);
	for (size_t i = 0; data && i < rule->len; i++)
		data[i] = (char)strtoul((char[]){ value->text[2 * i], value->text[2 * i + 1], 0 },
					NULL, 16);
	return data ? 0 : loader_no_memory(loader);
}

static int read_error(struct loader *loader, const struct key *key, const struct doc *value,
		      void *field)
{
	struct file_rule *rule = field;

	if (expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	rule->effect = FILE_ERROR;
	if (parse_errno(value->text, &rule->error, loader->err) < 0)
		return bad_value(loader, value, key->name);
	return 0;
}

static int read_directory(struct loader *loader, const struct key *key, const struct doc *value,
			  void *field)
{
	struct file_rule *rule = field;
	bool yes = false;

	rule->effect = FILE_DIRECTORY;
	if (value->kind == DOC_TEXT && parse_bool(value->text, &yes, NULL) == 0 && yes)
		return 0;
	return error_at(loader->err, value->place, "directory can only be true");
}

static int read_newline(struct loader *loader, const struct key *key, const struct doc *value,
			void *field)
{
	struct file_rule *rule = field;
	bool yes = true;

	rule->effect = FILE_NO_NEWLINE;
	if (value->kind == DOC_TEXT && parse_bool(value->text, &yes, NULL) == 0 && !yes)
		return 0;
	return error_at(loader->err, value->place, "newline can only be false");
}

static int read_mode(struct loader *loader, const struct key *key, const struct doc *value,
		     void *field)
{
	struct file_rule *rule = field;

	if (value->kind == DOC_TEXT && value->len <= 4 &&
	    strspn(value->text, "01234567") == value->len)
		rule->mode = strtoul(value->text, NULL, 8);
	if (!rule->mode || (rule->mode & ~0666))
		return error_at(loader->err, value->place,
				"mode must be octal read and write bits, such as \"0644\"");
	return 0;
}

const struct key file_keys[] = {
	{ .name = "text", .read = read_text },
	{ .name = "raw", .read = read_text },
	{ .name = "hex", .read = read_hex },
	{ .name = "error", .read = read_error },
	{ .name = "directory", .read = read_directory },
	{ .name = "newline", .read = read_newline },
	{ .name = "mode", .read = read_mode },
	{ 0 },
};

static int read_rule(struct loader *loader, const struct doc_pair *pair, struct file_rule *rule)
{
	const struct doc *value = pair->value;
	unsigned int given = 0;

	if (path_check_relative(pair->key->text, loader->err) < 0)
		return error_locate(loader->err, -EINVAL, pair->key->place);
	rule->pattern = arena_string(loader->keep, pair->key->text);
	rule->effect = FILE_ABSENT;
	if (!rule->pattern)
		return loader_no_memory(loader);
	if (value->kind == DOC_NULL)
		return 0;
	if (value->kind != DOC_MAP)
		return set_content(loader, value, rule, true);
	if (read_keys(loader, value, "a file", file_keys, NULL, rule) < 0)
		return -EINVAL;
	doc_each_pair(each, value)
		given += each->value->kind != DOC_NULL && !same(each->key->text, "mode");
	if (given != 1)
		return error_at(loader->err, value->place,
				"a file takes exactly one of text, raw, hex, error, directory and "
				"newline");
	return 0;
}

/* @field is the whole device. */
int read_files(struct loader *loader, const struct key *key, const struct doc *value, void *field)
{
	struct device_config *config = field;
	int ret = expect(loader, value, DOC_MAP, key->name);

	if (ret < 0)
		return ret;
	if (value->len > FILE_RULES_MAX)
		return error_at(loader->err, value->place,
				"there are more than the limit of %d files", FILE_RULES_MAX);
	config->files = arena_array(loader->keep, struct file_rule, value->len);
	if (!config->files)
		return loader_no_memory(loader);
	doc_each_pair(pair, value) {
		ret = ret ?: read_rule(loader, pair, &config->files[config->file_count++]);
		ret = ret ?: loader_check_size(loader, pair->key->place);
	}
	return ret;
}
