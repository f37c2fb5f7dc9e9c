/* The keys of a card's `pci` that come from its configuration space and from its VPD. */
#include "capture/anonymize.h"
#include "capture/describe.h"
#include "capture/source.h"
#include "capture/valid.h"
#include "model/pci_space.h"

/* The anonymizer would turn these files into zeros, so it gets only what is taken from them. */
static const struct item *read_binary(struct snapshot *snapshot, struct item *function,
				      const char *name)
{
	struct item *file = item_child(snapshot, function, name);

	if (!file || file->type != S_IFREG)
		return NULL;
	source_load(snapshot, file);
	return file->len && !file->error ? file : NULL;
}

static struct pci_space_config decode(struct snapshot *snapshot, struct item *function)
{
	const struct item *file = read_binary(snapshot, function, "config");
	struct pci_space_config space = { 0 };

	if (file)
		pci_space_decode((const uint8_t *)file->data, file->len, &space);
	return space;
}

static void put_size(const struct mapping *pci, const char *key, uint32_t size)
{
	const struct key *row = mapping_key(KEYS_PCI, key);

	if (name_of(row->names, size, NULL))
		mapping_put_number(pci, key, size);
}

void describe_pci_space(struct snapshot *snapshot, struct item *function, const struct mapping *pci)
{
	const struct pci_space_config space = decode(snapshot, function);
	bool acs = false;

	put_size(pci, "max_payload", space.max_payload);
	put_size(pci, "max_read_request", space.max_read_request);
	/* The physical function speaks for the ports above its virtual ones. */
	if (item_child(snapshot, function, "physfn"))
		return;
	for (struct item *port = function->parent; port; port = port->parent)
		if (valid_pci_address(port->name, strlen(port->name)) && decode(snapshot, port).acs)
			acs = true;
	if (acs)
		mapping_put(pci, "acs", document_bool(pci->document, true));
}

/* Blanks keep the field as long as it was. */
static const char *public_serial_number(struct snapshot *snapshot, const char *serial)
{
	AUTO(text_free) struct text replaced = { 0 };

	if (!snapshot->anonymizer)
		return serial;
	if (anonymize_file(snapshot->anonymizer, "", "serial", serial, strlen(serial), &replaced) <
	    0)
		snapshot_no_memory(snapshot);
	while (replaced.len < strlen(serial) && !replaced.failed)
		text_put(&replaced, " ");
	return snapshot_string(snapshot, text_string(&replaced));
}

static bool find_text(const struct item *file, const char *keyword, char text[VPD_TEXT_MAX + 1])
{
	return file && vpd_find_text((const uint8_t *)file->data, file->len, keyword, text) &&
		valid_text(text, strlen(text));
}

int describe_vpd(struct snapshot *snapshot, struct item *function, struct document *document)
{
	static const struct {
		const char *key, *keyword;
	} fields[] = {
		{ "product_name", NULL },
		{ "part_number", "PN" },
		{ "engineering_change", "EC" },
	};
	char text[VPD_TEXT_MAX + 1];
	const char *serial = ""; /* Without the key, one would be made up. */
	const struct item *file;
	struct mapping vpd;

	if (item_child(snapshot, function, "physfn") || !item_child(snapshot, function, "vpd"))
		return NO_NODE;
	file = read_binary(snapshot, function, "vpd");
	/* The serial number comes first, so that it is known when another field repeats it. */
	if (find_text(file, "SN", text))
		serial = public_serial_number(snapshot, snapshot_string(snapshot, text));
	vpd = mapping_new(document, KEYS_VPD, STYLE_FLOW);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (find_text(file, fields[i].keyword, text))
			mapping_put_text(&vpd, fields[i].key,
					 inventory_public_name(snapshot, text));
	mapping_put_text(&vpd, "serial_number", serial);
	return vpd.node;
}
