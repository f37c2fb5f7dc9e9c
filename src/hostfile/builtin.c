/* The models and hosts that are built in. embed.py makes their tables from models/ and hosts/. */
#include "base/names.h"
#include "base/suggest.h"
#include "base/text.h"
#include "hostfile/doc.h"
#include "hostfile/hostfile.h"

const struct builtin *builtin_find(const struct builtin *table, const char *what, const char *name,
				   struct rdmasim_error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (const struct builtin *row = table; row->name; row++)
		if (same_word(row->name, name))
			return row;
	for (const struct builtin *row = table; row->name; row++)
		suggestion_offer(&suggestion, row->name);
	suggestion_error(&suggestion, what, err);
	return NULL;
}

int hostfile_load_model(const struct rdmasim_host *host, const struct builtin *model,
			struct host_config **config, struct rdmasim_error *err)
{
	AUTO(text_free) struct text text = { 0 };
	AUTO(arena_free) struct arena arena = { 0 };
	struct device_config *device;
	const struct doc *root, *name;
	int ret;

	if (text_printf(&text, "devices: [{model: %s}]", model->name) < 0)
		return error_no_memory(err);
	ret = doc_parse(&arena, model->file, model->text, &root, err);
	if (ret < 0)
		return ret;
	ret = hostfile_parse(host, model->name, text.data, text.len, config, err);
	if (ret < 0)
		return ret;
	device = &(*config)->devices[0];
	name = doc_get(root, "name");
	copy_string(device->name, sizeof(device->name),
		    name ? name->text : device->driver->name_pattern);
	return 0;
}
