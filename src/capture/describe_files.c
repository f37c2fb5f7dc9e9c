/* A device's `files`, written from the rules that rules.c has found. */
#include <stdio.h>

#include "capture/describe.h"
#include "capture/valid.h"

static bool is_text_with_final_newline(const struct item *item)
{
	return item->len && item->data[item->len - 1] == '\n' && valid_text(item->data, item->len);
}

/* The loader adds the final newline again. */
static int describe_text(struct document *document, const struct item *file)
{
	return document_bytes(document, file->data, file->len - 1);
}

static int describe_hex(struct document *document, const struct item *file)
{
	AUTO(text_free) struct text hex = { 0 };

	for (size_t i = 0; i < file->len; i++)
		text_printf(&hex, "%02x", (unsigned char)file->data[i]);
	if (hex.failed)
		document->failed = true;
	return document_bytes(document, text_string(&hex), hex.len);
}

/* An errno for which host files have no name becomes EIO. */
static const char *loadable_errno_name(int error)
{
	const char *name = errno_name(error);
	int loaded;

	if (parse_errno(name, &loaded, NULL) < 0)
		return errno_name(-EIO);
	return name;
}

static void describe_content(const struct wanted_file *wanted, const struct mapping *file)
{
	struct document *document = file->document;
	const struct item *item = wanted->item;
	/* The mode of such a file is enough to make its read fail. */
	bool write_only = item->mode && !(item->mode & MODE_READ_BITS);

	if (wanted->only_lacks_newline)
		mapping_put(file, "newline", document_bool(document, false));
	else if (item->error && !write_only)
		mapping_put_text(file, "error", loadable_errno_name(item->error));
	else if (item->type == S_IFDIR)
		mapping_put(file, "directory", document_bool(document, true));
	else if (is_text_with_final_newline(item))
		mapping_put(file, "text", describe_text(document, item));
	else if (valid_text(item->data, item->len))
		mapping_put(file, "raw", document_bytes(document, item->data, item->len));
	else
		mapping_put(file, "hex", describe_hex(document, item));
}

static int describe_file(struct document *document, const struct wanted_file *wanted)
{
	struct mapping file;

	if (!wanted->item)
		return document_null(document);
	if (is_text_with_final_newline(wanted->item) && !wanted->mode &&
	    !wanted->only_lacks_newline)
		return describe_text(document, wanted->item);

	file = mapping_new(document, KEYS_FILE, STYLE_FLOW);
	describe_content(wanted, &file);
	if (wanted->mode) {
		char octal[sizeof("0666")];

		snprintf(octal, sizeof(octal), "%04o", wanted->mode & MODE_READ_WRITE_BITS);
		mapping_put_text(&file, "mode", octal);
	}
	return file.node;
}

void describe_files(const struct found_device *device, const struct mapping *entry)
{
	struct document *document = entry->document;
	int files = document_map(document, STYLE_BLOCK);

	vec_each(rule, &device->rules)
		document_put(document, files, rule->pattern,
			     describe_file(document, &rule->wanted));
	mapping_put_unless_empty(entry, "files", files);
}
