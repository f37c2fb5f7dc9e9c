/* Reading the network adapters in the output of `lspci -nn` or `lspci -n`, with or without -vv. */
#include <stdio.h>

#include "capture/mapping.h"
#include "capture/text/scan.h"
#include "capture/valid.h"

#define ADDRESS_SIZE 20
#define ID_DIGITS 4
#define CLASS_NETWORK 0x02 /* the upper byte of a class */
#define CLASS_OLD_INFINIBAND 0x0c06
#define SPEED_SIZE 16

/* Returns what follows the address that starts @line, or NULL. lspci may leave out domain 0. */
static const char *take_address(const char *line, char address[ADDRESS_SIZE])
{
	size_t len = strcspn(line, " ");
	const char *domain = len == strlen("81:00.0") ? "0000:" : "";

	if (!line[len] || len + strlen(domain) >= ADDRESS_SIZE)
		return NULL;
	snprintf(address, ADDRESS_SIZE, "%s%.*s", domain, (int)len, line);
	return valid_pci_address(address, strlen(address)) ? line + len + 1 : NULL;
}

static bool is_id(const char *text)
{
	return strspn(text, HEX_DIGITS) == ID_DIGITS;
}

/* Finds the last "15b3:1021", with or without brackets. */
static bool find_ids(const char *text, uint64_t *vendor, uint64_t *device)
{
	bool found = false;

	for (const char *at = text; (at = strpbrk(at, " [")); at++) {
		if (!is_id(at + 1) || at[1 + ID_DIGITS] != ':' || !is_id(at + 2 + ID_DIGITS))
			continue;
		*vendor = strtoul(at + 1, NULL, 16);
		*device = strtoul(at + 2 + ID_DIGITS, NULL, 16);
		found = true;
	}
	return found;
}

/* The class is the first word, as "0207:", or follows its name, as "[0207]:". */
static bool find_class(const char *text, uint64_t *class)
{
	const char *bracket = strchr(text, '[');

	if (is_id(text) && text[ID_DIGITS] == ':')
		*class = strtoul(text, NULL, 16);
	else if (bracket && is_id(bracket + 1) && after_prefix(bracket + 1 + ID_DIGITS, "]:"))
		*class = strtoul(bracket + 1, NULL, 16);
	else
		return false;
	return true;
}

/* Returns the number after @label, or 0 if @text lacks the label. */
static uint64_t number_after(const char *text, const char *label, int base)
{
	const char *at = strstr(text, label);

	return at ? strtoull(at + strlen(label), NULL, base) : 0;
}

static void tell(struct scan *scan, enum fact_id id, uint64_t number)
{
	facts_tell_number(scan->facts, &scan->function->is, id, number, scan->lines.place);
}

static void read_first_line(struct scan *scan, const char *address, const char *text)
{
	uint64_t class, vendor, device;

	scan->function = NULL;
	if (!find_class(text, &class) || !find_ids(text, &vendor, &device)) {
		if (!scan->facts->one_machine && strstr(text, " controller: "))
			notes_about(scan->facts, "lspci",
				    "lines without ids are left out; `lspci -nn` prints the ids");
		return;
	}
	if (class >> CHAR_BIT != CLASS_NETWORK && class != CLASS_OLD_INFINIBAND)
		return;
	scan_begin_output(scan);
	scan->function = facts_function(scan->facts, address, scan->lines.place);
	if (!scan->function)
		return;
	tell(scan, FACT_PCI_VENDOR, vendor);
	tell(scan, FACT_PCI_DEVICE, device);
	tell(scan, FACT_PCI_CLASS,
	     class << CHAR_BIT | (uint8_t)number_after(text, "(prog-if ", 16));
	if (!scan->lines.unfinished || strchr(text, ')'))
		tell(scan, FACT_PCI_REVISION, number_after(text, "(rev ", 16));
}

/* As in "LnkSta: Speed 8GT/s (downgraded), Width x16". A virtual function's speed is "unknown". */
static void read_link(struct scan *scan, const char *text, enum fact_id speed_id,
		      enum fact_id width_id)
{
	const struct named *valid = mapping_key(KEYS_PCI, fact_kinds[speed_id].key)->names;
	const char *speed = strstr(text, "Speed ");
	char name[SPEED_SIZE] = "Unknown";
	uint32_t generation;

	if (!speed || !strstr(text, "Width x"))
		return;
	if (strstr(speed, "GT/s"))
		snprintf(name, sizeof(name), "%.1f GT/s", strtod(speed + strlen("Speed "), NULL));
	if (parse_named(name, valid, &generation, NULL) == 0)
		facts_tell_text(scan->facts, &scan->function->is, speed_id, name,
				scan->lines.place);
	else
		scan_note_bad_value(scan, "speed");
	tell(scan, width_id, number_after(text, "Width x", 10));
}

static void read_size(struct scan *scan, const char *line, const char *label, enum fact_id id)
{
	const struct named *valid = mapping_key(KEYS_PCI, fact_kinds[id].key)->names;
	uint64_t size = number_after(line, label, 10);

	if (size <= UINT16_MAX && name_of(valid, size, NULL))
		tell(scan, id, size);
	else
		scan_note_bad_value(scan, fact_kinds[id].noun);
}

static bool read_detail(struct scan *scan, const char *line)
{
	const char *driver = after_prefix(line, "Kernel driver in use: ");
	uint64_t vendor, device;

	if (after_prefix(line, "Subsystem: ") && find_ids(line, &vendor, &device)) {
		tell(scan, FACT_PCI_SUBSYSTEM_VENDOR, vendor);
		tell(scan, FACT_PCI_SUBSYSTEM_DEVICE, device);
	} else if (after_prefix(line, "NUMA node: ") ||
		   (after_prefix(line, "Flags: ") && strstr(line, "NUMA node "))) {
		tell(scan, FACT_PCI_NUMA_NODE,
		     number_after(line, "NUMA node: ", 10) + number_after(line, "NUMA node ", 10));
	} else if (after_prefix(line, "LnkCap: ")) {
		read_link(scan, line, FACT_PCI_MAX_SPEED, FACT_PCI_MAX_WIDTH);
		notes_about(scan->facts, "lspci",
			    "of a PCI function, only the address, the ids, the driver, the NUMA "
			    "node, the link, MaxPayload and MaxReadReq are kept");
	} else if (after_prefix(line, "LnkSta: ")) {
		read_link(scan, line, FACT_PCI_SPEED, FACT_PCI_WIDTH);
	} else if (after_prefix(line, "MaxPayload ") && strstr(line, "MaxReadReq ")) {
		read_size(scan, line, "MaxPayload ", FACT_PCI_MAX_PAYLOAD);
		read_size(scan, line, "MaxReadReq ", FACT_PCI_MAX_READ_REQUEST);
	} else if (after_prefix(line, "Initial VFs: ") && strstr(line, "Total VFs: ")) {
		tell(scan, FACT_PCI_TOTAL_VFS, number_after(line, "Total VFs: ", 10));
	} else if (driver && facts_is_name(KEYS_DEVICE, driver)) {
		facts_tell_text(scan->facts, &scan->function->is, FACT_PCI_DRIVER, driver,
				scan->lines.place);
	} else {
		return false;
	}
	return true;
}

bool lspci_read_line(struct scan *scan, char *line)
{
	char address[ADDRESS_SIZE];
	const char *rest = take_address(line, address);

	if (rest) {
		read_first_line(scan, address, rest);
		return true;
	}
	return scan->function && !scan->lines.unfinished && read_detail(scan, line);
}
