/* Offering the lines of a text to the readers, and following its shell prompts. */
#include "capture/text/scan.h"

#include <ctype.h>

#include "capture/anonymize.h"

#define IPV4_DOTS 3
#define CUTS_NOTED_APART 2 /* After `ibstat | grep`, every device is cut short. */

static void close_output(struct scan *scan)
{
	rdma_json_close(scan);
	blocks_close(scan);
	rdma_close(scan);
	scan->function = NULL;
	scan->counted_port = NULL;
}

/* Devices of different names do not contradict each other, so only the prompts can tell. */
static void check_host(struct scan *scan)
{
	if (!scan->host || scan->hosts_differ)
		return;
	if (!scan->first_host) {
		scan->first_host = scan->host;
		copy_string(scan->first_host_name, SCAN_HOST_NAME_SIZE, scan->host_name);
		scan->first_host_place = scan->lines.place;
	}
	if (scan->host == scan->first_host)
		return;
	scan->hosts_differ = true;
	notes_at(scan->facts, scan->lines.place,
		 "this output is from %s and the output on %s is from %s, so the result may mix "
		 "two machines",
		 scan->host_name, notes_place(scan->facts, scan->first_host_place),
		 scan->first_host_name);
}

void scan_begin_output(struct scan *scan)
{
	close_output(scan);
	check_host(scan);
	scan->outputs++;
}

static void set_host(struct scan *scan, const char *name, size_t len)
{
	struct anonymizer *anonymizer = scan->facts->snapshot->anonymizer;

	scan->host = hash_bytes(name, len);
	copy_string(scan->host_name, MIN(len + 1, SCAN_HOST_NAME_SIZE), name);
	/* A device or a netdev may be named after its host. */
	if (anonymizer)
		anonymize_learn_host(anonymizer, name, len);
}

/* A time, a line's number or a word such as "Output" may stand before a colon too. */
static bool looks_like_host(const char *word, size_t len)
{
	size_t letters = 0, digits = 0, dots = 0;

	for (size_t i = 0; i < len; i++) {
		if (isalpha((unsigned char)word[i]))
			letters++;
		else if (isdigit((unsigned char)word[i]))
			digits++;
		else if (word[i] == '.')
			dots++;
		else if (word[i] != '-' && word[i] != '_')
			return false;
	}
	if (!letters)
		return dots == IPV4_DOTS;
	return digits || !isupper((unsigned char)*word);
}

bool scan_read_host_prefix(struct scan *scan, const char *line)
{
	size_t len = strcspn(line, ": ");

	if (line[len] != ':' || isdigit((unsigned char)line[len + 1]) ||
	    !looks_like_host(line, len))
		return false;
	set_host(scan, line, len);
	return true;
}

void scan_note_bad_value(struct scan *scan, const char *noun)
{
	notes_at(scan->facts, scan->lines.place, "the %s %s, so it is left out", noun,
		 scan->lines.unfinished ? "may be cut short" : "cannot be read");
}

void scan_note_cut(struct scan *scan, const char *tool, const struct told_device *device,
		   struct place place)
{
	if (scan->cuts++ < CUTS_NOTED_APART)
		notes_at(scan->facts, place,
			 "the output of %s for %s is cut short; what it lacks is the model's", tool,
			 device->is.name);
	else
		notes_about(scan->facts, device->is.name, "the output of %s is cut short too",
			    tool);
}

/* Whatever follows such a line is a new output, even if its first line is missing. */
static bool names_command(const char *line)
{
	return strstr(line, "ibstat") || strstr(line, "ibv_devinfo") || strstr(line, "rdma link");
}

/*
 * Recognises "USER@HOST:DIR$", "[USER@HOST DIR]#" and their like. Before a known command, it also
 * recognises "HOST:DIR #" and "HOST$".
 */
static bool read_prompt(struct scan *scan, const char *line)
{
	const char *at = strchr(line, '@');
	bool has_user = at && at > line && isalnum((unsigned char)at[-1]);
	const char *host = has_user ? at + 1 : line;
	const char *end = host + strcspn(host, ":] $#%>");
	const char *sign = strpbrk(end, "$#%");

	if (end == host || !sign)
		return false;
	if (!has_user && (!names_command(sign) || (*end != ':' && end != sign)))
		return false;
	set_host(scan, host, end - host);
	return true;
}

/* ibstat stops at the first device that it cannot read, and ibv_devinfo passes over it. */
static void find_failure(struct scan *scan, const char *line)
{
	if (!scan->failure.line &&
	    (strstr(line, "stat of IB device '") || strstr(line, "Failed to open device")))
		scan->failure = scan->lines.place;
}

static void read_line(struct scan *scan, char *line)
{
	if (scan->lines.is_fence)
		close_output(scan);
	if (!*line) {
		if (scan->lines.is_elision)
			blocks_interrupt(scan);
		return;
	}
	rdma_json_read_line(scan, line);
	if (lspci_read_line(scan, line) || perfquery_read_line(scan, line) ||
	    rdma_read_line(scan, line) || blocks_read_line(scan, line))
		return;
	find_failure(scan, line);
	if (read_prompt(scan, line) || names_command(line))
		close_output(scan);
}

size_t scan_text(struct facts *facts, const char *name, const char *data, size_t len,
		 struct told_port *queried_port)
{
	struct scan scan = { .facts = facts, .queried_port = queried_port };
	char *line;

	lines_open(&scan.lines, facts, name, data, len);
	while ((line = lines_next(&scan.lines)))
		read_line(&scan, line);
	close_output(&scan);
	/* In a sosreport, a file without any output gets a note of its own. */
	if (scan.failure.line && (scan.outputs || !facts->one_machine))
		notes_at(facts, scan.failure,
			 "the tool failed on a device here, so that device is missing unless "
			 "another output shows it");
	map_free(&scan.ports_by_lid);
	map_free(&scan.labels_noted);
	lines_close_auto(&scan.lines);
	return scan.outputs;
}
