/* Writing the keys of a host file, as the table of keys defines them. */
#include "capture/mapping.h"

#include <stdio.h>

#include "hostfile/hostfile.h"

const struct key *mapping_key(enum key_section_id section, const char *name)
{
	const struct key *key = key_find(section, name);

	if (!key) {
		fprintf(stderr, "rdmasim: bug: capture uses '%s', which is not a key of %s\n", name,
			key_sections[section].summary);
		abort();
	}
	return key;
}

struct mapping mapping_new(struct document *document, enum key_section_id section,
			   enum document_style style)
{
	return (struct mapping){
		.document = document,
		.section = section,
		.node = document_map(document, style),
	};
}

struct mapping mapping_begin_host(struct document *document)
{
	struct mapping root;

	document_begin(document);
	root = mapping_new(document, KEYS_HOST, STYLE_BLOCK);
	mapping_put(&root, "version", document_number(document, HOSTFILE_VERSION));
	return root;
}

void mapping_put(const struct mapping *mapping, const char *key, int value)
{
	const struct key *row = mapping_key(mapping->section, key);

	document_put(mapping->document, mapping->node, row->name, value);
}

void mapping_put_unless_empty(const struct mapping *mapping, const char *key, int node)
{
	mapping_put(mapping, key, document_unless_empty(mapping->document, node));
}

void mapping_put_text(const struct mapping *mapping, const char *key, const char *text)
{
	const struct key *row = mapping_key(mapping->section, key);

	if (!text || (row->max && strlen(text) > row->max))
		return;
	mapping_put(mapping, key, document_text(mapping->document, text));
}

void mapping_put_name(const struct mapping *mapping, const char *key, uint32_t value)
{
	const char *name = name_of(mapping_key(mapping->section, key)->names, value, NULL);

	if (name)
		mapping_put_text(mapping, key, name);
	else
		mapping_put(mapping, key, document_number(mapping->document, value));
}

static bool is_left_out(const struct mapping *mapping, const char *key, uint64_t value)
{
	const struct key *row = mapping_key(mapping->section, key);

	if (row->derived_default)
		return value == 0;
	return key_is_default(row, value);
}

void mapping_put_number(const struct mapping *mapping, const char *key, uint64_t value)
{
	if (!is_left_out(mapping, key, value))
		mapping_put(mapping, key, document_number(mapping->document, value));
}

void mapping_put_hex(const struct mapping *mapping, const char *key, uint64_t value, int digits)
{
	if (!is_left_out(mapping, key, value))
		mapping_put(mapping, key,
			    document_plain(mapping->document, "0x%0*" PRIx64, digits, value));
}

void mapping_put_choice(const struct mapping *mapping, const char *key, uint32_t value)
{
	if (!is_left_out(mapping, key, value))
		mapping_put_name(mapping, key, value);
}

void mapping_put_flags(const struct mapping *mapping, const char *key, uint32_t flags)
{
	const struct named *names = mapping_key(mapping->section, key)->names;
	struct document *document = mapping->document;
	int list;

	if (is_left_out(mapping, key, flags))
		return;
	list = document_list(document, STYLE_FLOW);
	for (uint32_t flag = 1; flag; flag <<= 1)
		if (flags & flag)
			document_append(document, list,
					document_text(document, name_of(names, flag, NULL)));
	mapping_put(mapping, key, list);
}
