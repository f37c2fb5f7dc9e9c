/*
 * One pass over a text. Each line is offered to the readers of the tools' outputs, and a line that
 * none of them knows is prose. At most one output is open at a time.
 */
#ifndef CAPTURE_TEXT_SCAN_H
#define CAPTURE_TEXT_SCAN_H

#include "capture/text/lines.h"

#define SCAN_HOST_NAME_SIZE 65
#define RDMA_OBJECT_MEMBERS 17
#define RDMA_OBJECT_VALUE_SIZE (2 * DEVICE_NAME_SIZE)

/* The part of the output of ibstat, ibstatus or ibv_devinfo that is about one device. */
struct block {
	const struct tool *tool; /* NULL if no block is open */
	uint64_t seen; /* bit n is set if the device or its current port has had label n */
	bool may_end; /* a whole output may end after the last label */
	char name[DEVICE_NAME_SIZE]; /* empty if the block's first line is missing */
	struct told_device *device; /* NULL until the block tells something */
	uint32_t node_type; /* or 0 */
	uint64_t port_number;
	bool in_port;
	size_t prefix_words; /* before the first label, such as a time or a host's name */
	size_t last_prefix_words; /* likewise, in the last line that had a label */
	uint64_t host; /* the scan's host when the block was opened */
	bool interrupted; /* by prose or an elision, since the last label */
	struct place place; /* of the last label */
};

/* A line of `rdma link` or `rdma dev`, which may be wrapped. */
struct rdma_entry {
	struct told_device *device; /* NULL if no entry is open */
	struct told_port *port; /* NULL in `rdma dev` */
	const struct rdma_key *wrapped_key; /* ends a line, so its value starts the next; or NULL */
	bool is_whole, has_netdev, has_lid;
	struct place place;
};

/* An object in the output of `rdma -j`, which may go on over many lines. */
struct rdma_object {
	char values[RDMA_OBJECT_MEMBERS][RDMA_OBJECT_VALUE_SIZE]; /* empty where there is none */
	bool is_telling; /* it has a key that only `rdma link` and `rdma dev` print */
	struct place place; /* of its first member; line 0 if no object is open */
};

struct scan {
	struct facts *facts;
	struct lines lines;

	struct block block;
	struct rdma_entry rdma;
	struct rdma_object rdma_object;
	struct told_function *function; /* of the open entry of lspci */
	struct told_port *counted_port; /* of the open output of perfquery */
	struct told_port *queried_port; /* what perfquery was asked about, if that is known */
	struct map ports_by_lid; /* of the first @ports_indexed ports */
	size_t ports_indexed;
	struct map labels_noted;

	/* The hosts of shell prompts and of prefixes, as hashes and as names. 0 is none. */
	uint64_t host, first_host;
	char host_name[SCAN_HOST_NAME_SIZE], first_host_name[SCAN_HOST_NAME_SIZE];
	struct place first_host_place;
	bool hosts_differ;

	struct place failure; /* where a tool first failed; line 0 if none did */
	size_t cuts; /* how many outputs are cut short */
	size_t outputs; /* how many have been found */
};

/*
 * Adds the facts in a text, and returns how many outputs it holds. If the text is that of a
 * perfquery, @queried_port may say which port it is about.
 */
size_t scan_text(struct facts *facts, const char *name, const char *data, size_t len,
		 struct told_port *queried_port);

/* A reader calls this before it opens an output. It closes the output that was open. */
void scan_begin_output(struct scan *scan);

/*
 * pdsh and clush put "HOST:" before every line. If the line starts so, this makes that host the
 * scan's, and returns true.
 */
bool scan_read_host_prefix(struct scan *scan, const char *line);

/* Notes a value that is left out, because it is not valid or may be cut short. */
void scan_note_bad_value(struct scan *scan, const char *noun);

/* Notes that the output of @tool for @device ends too early, at @place. */
void scan_note_cut(struct scan *scan, const char *tool, const struct told_device *device,
		   struct place place);

/* The readers. Each returns whether the line is one of its own, and may then have changed it. */
bool blocks_read_line(struct scan *scan, char *line);
bool rdma_read_line(struct scan *scan, char *line);
bool lspci_read_line(struct scan *scan, char *line);
bool perfquery_read_line(struct scan *scan, char *line);

/* This reader claims no line, since a line of JSON may also have other outputs in its strings. */
void rdma_json_read_line(struct scan *scan, const char *line);

/* Says that the current line is no part of the open block, which may still go on after it. */
void blocks_interrupt(struct scan *scan);

void blocks_close(struct scan *scan);
void rdma_close(struct scan *scan);
void rdma_json_close(struct scan *scan);

#endif
