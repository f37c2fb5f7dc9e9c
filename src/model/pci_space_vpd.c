/*
 * The vital product data (VPD) of a card, in the format of the PCI specification: a resource with
 * the product's name, a resource of read-only fields that ends in a checksum, and an end tag.
 */
#include "model/pci_space.h"

#include "model/pci.h"
#include "model/world.h"

#define TAG_NAME 0x82
#define TAG_READ_ONLY 0x90
#define TAG_END 0x78
#define RESOURCE_HEADER_SIZE 3 /* a tag and a length of two bytes */
#define FIELD_HEADER_SIZE 3 /* a keyword of two letters and a length */
#define KEYWORD_SIZE 2
#define VPD_ALIGNMENT 4

/* It shares no factor with 10, so cards that differ keep different last digits. */
#define SERIAL_STEP 7919

bool pci_space_has_vpd(const struct pci_function *function)
{
	return function->config->space.vpd && !function->physfn;
}

/* The functions of one card share a slot, and so get the same serial number. */
static void derive_serial_number(const struct world *world, const struct pci_config *config,
				 char serial[VPD_TEXT_MAX + 1])
{
	uint64_t slot =
		((uint64_t)config->domain << 16 | config->bus_number << 8 | config->devfn) >> 3;
	uint64_t of_node = hash_number(hash_string(world->config->node ?: "")) >> 1;
	uint64_t digits = of_node + slot * SERIAL_STEP;

	copy_string(serial, VPD_TEXT_MAX + 1,
		    config->space.vpd->serial_number ?: VPD_DEFAULT_SERIAL_NUMBER);
	for (size_t i = strlen(serial); i-- > 0;) {
		if (serial[i] == '#') {
			serial[i] = (char)('0' + digits % 10);
			digits /= 10;
		}
	}
}

static void put_byte(struct text *out, uint8_t byte)
{
	text_append(out, &byte, 1);
}

static void put_resource_header(struct text *out, uint8_t tag, size_t len)
{
	put_byte(out, tag);
	put_byte(out, len);
	put_byte(out, len >> NBBY);
}

static void put_field(struct text *out, const char *keyword, const char *text)
{
	if (!text)
		return;
	text_put(out, keyword);
	put_byte(out, strlen(text));
	text_put(out, text);
}

int pci_space_put_vpd(const struct world *world, const struct pci_function *function,
		      struct text *out)
{
	const struct vpd_config *vpd = function->config->space.vpd;
	const char *name = vpd->product_name ?: "";
	AUTO(text_free) struct text fields = { 0 };
	char serial[VPD_TEXT_MAX + 1];
	size_t start = out->len, before_padding, padding;
	uint8_t sum = 0;

	derive_serial_number(world, function->config, serial);
	put_field(&fields, "PN", vpd->part_number);
	put_field(&fields, "EC", vpd->engineering_change);
	put_field(&fields, "SN", serial);
	if (text_put(&fields, "RV") < 0)
		return -ENOMEM;

	/* The field RV has a length and the checksum, and pads the data to whole double words. */
	before_padding = 2 * RESOURCE_HEADER_SIZE + strlen(name) + fields.len + 2;
	padding = VPD_ALIGNMENT - 1 - before_padding % VPD_ALIGNMENT;
	put_resource_header(out, TAG_NAME, strlen(name));
	text_put(out, name);
	put_resource_header(out, TAG_READ_ONLY, fields.len + 2 + padding);
	text_append(out, fields.data, fields.len);
	put_byte(out, 1 + padding);
	for (size_t i = start; i < out->len; i++)
		sum += (uint8_t)out->data[i];
	put_byte(out, -sum);
	for (size_t i = 0; i < padding; i++)
		put_byte(out, 0);
	put_byte(out, TAG_END);
	return text_status(out);
}

static bool find_in_fields(const uint8_t *fields, size_t len, const char *keyword,
			   char text[VPD_TEXT_MAX + 1])
{
	for (size_t at = 0; at + FIELD_HEADER_SIZE <= len;) {
		size_t start = at + FIELD_HEADER_SIZE;
		size_t field_len = fields[at + KEYWORD_SIZE];

		if (start + field_len > len)
			return false;
		if (memcmp(fields + at, keyword, KEYWORD_SIZE) == 0) {
			memcpy(text, fields + start, field_len);
			text[field_len] = '\0';
			return true;
		}
		at = start + field_len;
	}
	return false;
}

bool vpd_find_text(const uint8_t *vpd, size_t len, const char *keyword, char text[VPD_TEXT_MAX + 1])
{
	for (size_t at = 0; at + RESOURCE_HEADER_SIZE <= len && vpd[at] != TAG_END;) {
		size_t start = at + RESOURCE_HEADER_SIZE;
		size_t resource_len = vpd[at + 1] | vpd[at + 2] << NBBY;

		if (start + resource_len > len)
			return false;
		if (vpd[at] == TAG_READ_ONLY && keyword)
			return find_in_fields(vpd + start, resource_len, keyword, text);
		if (vpd[at] == TAG_NAME && !keyword) {
			resource_len = MIN(resource_len, VPD_TEXT_MAX);
			memcpy(text, vpd + start, resource_len);
			text[resource_len] = '\0';
			return true;
		}
		at = start + resource_len;
	}
	return false;
}
