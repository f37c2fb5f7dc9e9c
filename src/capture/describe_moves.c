/*
 * The `moves` of a generic device's port, which say which counters count each event. The source
 * does not show them, so they are borrowed from the built-in model that fits most of the counters.
 */
#include "capture/describe.h"
#include "model/events.h"

#define HW_COUNTERS "hw_counters/"

struct move_list {
	const struct move_config *items; /* the moves of one event are neighbours */
	size_t len;
};

/*
 * These moves are used unless a model's moves fit more counters. They serve devices that have no
 * model, and mlx5 and mlx4 devices that have to be generic: the driver API cannot be asked for a
 * driver's moves.
 */
static const struct move_config common_moves[] = {
	{ .event = EVENT_RX_WRITE, .path = HW_COUNTERS "rx_write_requests" },
	{ .event = EVENT_RX_READ, .path = HW_COUNTERS "rx_read_requests" },
	{ .event = EVENT_RX_ATOMIC, .path = HW_COUNTERS "rx_atomic_requests" },
	{ .event = EVENT_RNR_NAK, .path = HW_COUNTERS "out_of_buffer" },
	{ .event = EVENT_RNR_NAK, .path = HW_COUNTERS "rq_num_rnr" },
	{ .event = EVENT_RX_RNR_NAK, .path = HW_COUNTERS "rnr_nak_retry_err" },
	{ .event = EVENT_RX_RNR_NAK, .path = HW_COUNTERS "sq_num_rnr" },
	{ .event = EVENT_LOSS, .path = HW_COUNTERS "out_of_sequence" },
	{ .event = EVENT_LOSS, .path = HW_COUNTERS "rq_num_oos" },
	{ .event = EVENT_DUPLICATE, .path = HW_COUNTERS "duplicate_request" },
	{ .event = EVENT_DUPLICATE, .path = HW_COUNTERS "rq_num_dup" },
	{ .event = EVENT_RX_SEQUENCE_NAK, .path = HW_COUNTERS "packet_seq_err" },
	{ .event = EVENT_RX_SEQUENCE_NAK, .path = HW_COUNTERS "sq_num_oos" },
	{ .event = EVENT_RX_CE, .path = HW_COUNTERS "np_ecn_marked_roce_packets" },
	{ .event = EVENT_RX_CE, .path = HW_COUNTERS "cc_rx_ce_pkts" },
	{ .event = EVENT_RX_CNP, .path = HW_COUNTERS "rp_cnp_handled" },
	{ .event = EVENT_RX_CNP, .path = HW_COUNTERS "cc_rx_cnp_pkts" },
	{ .event = EVENT_CNP, .path = HW_COUNTERS "np_cnp_sent" },
	{ .event = EVENT_CNP, .path = HW_COUNTERS "cc_tx_cnp_pkts" },
	{ .event = EVENT_BYTES, .path = HW_COUNTERS "rdma_tx_bytes" },
	{ .event = EVENT_BYTES, .path = HW_COUNTERS "sent_bytes" },
	{ .event = EVENT_RX_BYTES, .path = HW_COUNTERS "rdma_rx_bytes" },
	{ .event = EVENT_RX_BYTES, .path = HW_COUNTERS "rcvd_bytes" },
	{ .event = EVENT_PACKETS, .path = HW_COUNTERS "rdma_tx_packets" },
	{ .event = EVENT_RX_PACKETS, .path = HW_COUNTERS "rdma_rx_packets" },
};

/* Whether the move is of a hardware counter that the port or its device has. */
static bool move_fits(const struct move_config *move, const struct found_device *device,
		      const struct found_counters *counters)
{
	const char *name = after_prefix(move->path, HW_COUNTERS);

	if (!name)
		return false;
	return inventory_find_counter(counters, name) ||
		inventory_find_counter(&device->counters, name);
}

static size_t count_fitting(const struct move_list *moves, const struct found_device *device,
			    const struct found_counters *counters)
{
	size_t count = 0;

	vec_each(move, moves)
		if (move_fits(move, device, counters))
			count++;
	return count;
}

static struct move_list choose_moves(const struct catalog *catalog,
				     const struct found_device *device,
				     const struct found_counters *counters)
{
	struct move_list best = { .items = common_moves, .len = ARRAY_SIZE(common_moves) };
	size_t best_count = count_fitting(&best, device, counters);

	vec_each(model, &catalog->models) {
		const struct port_config *port = &model->device->ports[0];
		const struct move_list moves = { .items = port->moves, .len = port->move_count };
		size_t count = count_fitting(&moves, device, counters);

		if (count > best_count) {
			best = moves;
			best_count = count;
		}
	}
	return best;
}

/* A link that goes down counts in the PMA, and in a hardware counter that is named for it. */
static int list_link_down_counters(struct snapshot *snapshot, const struct found_device *device,
				   const struct found_counters *counters, struct document *document)
{
	static const char *const paths[] = { HW_COUNTERS "link_downed", HW_COUNTERS "LinkDown" };
	int list = document_list(document, STYLE_FLOW);

	if (item_child(snapshot, device->ports[0].dir, "counters"))
		document_append(document, list, document_text(document, "counters/link_downed"));
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		if (inventory_find_counter(counters, after_prefix(paths[i], HW_COUNTERS)))
			document_append(document, list, document_text(document, paths[i]));
	return document_unless_empty(document, list);
}

void describe_moves(const struct inventory *inventory, const struct found_device *device,
		    const struct found_counters *counters, const struct mapping *entry)
{
	const struct move_list moves = choose_moves(&inventory->catalog, device, counters);
	struct document *document = entry->document;
	int by_event = document_map(document, STYLE_FLOW);
	const struct move_config *previous = NULL;
	int paths = NO_NODE;

	vec_each(move, &moves) {
		if (move->event == EVENT_LINK_DOWN || !move_fits(move, device, counters))
			continue;
		if (!previous || move->event != previous->event) {
			paths = document_list(document, STYLE_FLOW);
			document_put(document, by_event, name_of(event_names, move->event, NULL),
				     paths);
		}
		document_append(document, paths, document_text(document, move->path));
		previous = move;
	}
	document_put(document, by_event, name_of(event_names, EVENT_LINK_DOWN, NULL),
		     list_link_down_counters(inventory->snapshot, device, counters, document));
	mapping_put_unless_empty(entry, "moves", by_event);
}
