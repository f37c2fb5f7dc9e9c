/*
 * Which driver a device gets, and what makes it alive. mlx5 and mlx4 take the firmware capabilities
 * that their counters show. Anything else is generic, and borrows from the built-in models.
 */
#include <stdio.h>

#include "base/names.h"
#include "capture/survey.h"
#include "hostfile/hostfile.h"
#include "model/codes.h"

static const char *const driver_names[] = { "generic", "mlx5", "mlx4" };

/* For an mlx5 or mlx4 whose list of counters is not the simulated driver's, and for strangers. */
static const char usual_moves[] =
	"ports:\n"
	"- moves:\n"
	"    rx_write: [hw_counters/rx_write_requests]\n"
	"    rx_read: [hw_counters/rx_read_requests]\n"
	"    rx_atomic: [hw_counters/rx_atomic_requests]\n"
	"    tx_rnr_nak: [hw_counters/out_of_buffer, hw_counters/rq_num_rnr]\n"
	"    rx_rnr_nak: [hw_counters/rnr_nak_retry_err, hw_counters/sq_num_rnr]\n"
	"    loss: [hw_counters/out_of_sequence, hw_counters/rq_num_oos]\n"
	"    duplicate: [hw_counters/duplicate_request, hw_counters/rq_num_dup]\n"
	"    rx_sequence_nak: [hw_counters/packet_seq_err, hw_counters/sq_num_oos]\n"
	"    rx_ce: [hw_counters/np_ecn_marked_roce_packets, hw_counters/cc_rx_ce_pkts]\n"
	"    rx_cnp: [hw_counters/rp_cnp_handled, hw_counters/cc_rx_cnp_pkts]\n"
	"    tx_cnp: [hw_counters/np_cnp_sent, hw_counters/cc_tx_cnp_pkts]\n"
	"    tx_bytes: [hw_counters/rdma_tx_bytes, hw_counters/sent_bytes]\n"
	"    rx_bytes: [hw_counters/rdma_rx_bytes, hw_counters/rcvd_bytes]\n"
	"    tx_packets: [hw_counters/rdma_tx_packets]\n"
	"    rx_packets: [hw_counters/rdma_rx_packets]\n";

static const char *text_at(const struct doc *map, const char *key)
{
	const struct doc *value = doc_get(map, key);

	return value && value->kind == DOC_TEXT ? value->text : NULL;
}

static const char *model_text(const struct found_device *device, const char *key)
{
	return text_at(device->model, key);
}

static uint32_t model_number(const struct found_device *device, const char *key, uint32_t otherwise)
{
	return model_text(device, key) ? strtoul(model_text(device, key), NULL, 0) : otherwise;
}

static void add_model(struct survey *survey, const char *text)
{
	const struct doc *model;

	if (doc_parse(&survey->snapshot->arena, "", text, &model, NULL) < 0)
		snapshot_no_memory(survey->snapshot);
	else
		survey_push(survey, &survey->models, model);
}

/* The kernel's id if it gave one; else the PCI driver, or the start of the name. */
static bool is_of(struct snapshot *snapshot, const struct found_device *device, uint32_t id,
		  const char *pci, const char *name)
{
	if (device->answered && device->has_uverbs)
		return id && device->driver_id == id;
	return (pci &&
		after_prefix(item_link_name(snapshot, device->function, "driver") ?: "", pci)) ||
		(name && !strncmp(device->name, name, strcspn(name, "%")));
}

static void recognise(struct survey *survey, struct found_device *device)
{
	/* A sub-device has no uverbs, which the simulated drivers always give. */
	bool whole = device->has_uverbs || !survey->verbs_listed;

	for (enum driver_kind kind = DRIVER_MLX5; kind <= DRIVER_MLX4; kind++)
		if (whole && device->node_type != RDMASIM_NODE_SWITCH &&
		    is_of(survey->snapshot, device, kind, driver_names[kind], driver_names[kind]))
			device->driver = kind;
	vec_each(model, &survey->models) {
		const char *id = text_at(*model, "driver_id");

		if (id && !device->model && !device->driver &&
		    is_of(survey->snapshot, device, strtoul(id, NULL, 0),
			  text_at(doc_get(*model, "pci"), "driver"), text_at(*model, "name")))
			device->model = *model;
	}
	device->switchdev = device->driver == DRIVER_MLX5 &&
		(device->counters.all.len ||
		 find_counter(first_port_counters(device), "vport_rx_write_requests"));
}

static bool has_only_roce_v2(struct snapshot *snapshot, struct item *port)
{
	struct item *types = item_at(snapshot, port, "gid_attrs/types");
	bool any = false;

	each_item(file, snapshot, types) {
		const char *type = item_line(snapshot, types, file->name);

		if (type && !same(type, "RoCE v2"))
			return false;
		any |= type != NULL;
	}
	return any;
}

static uint32_t protocol_of(struct snapshot *snapshot, const struct found_device *device,
			    const struct found_port *port)
{
	const char *layer = item_line(snapshot, port->dir, "link_layer") ?: "InfiniBand";
	const char *told = device->protocol ?: model_text(device, "pma") ?: "";
	uint64_t mask = 1;

	if (same(layer, "InfiniBand"))
		return same(told, "opa") ? RDMASIM_PROTOCOL_OPA : RDMASIM_PROTOCOL_IB;
	if (!same(layer, "Ethernet"))
		return RDMASIM_PROTOCOL_UNKNOWN;
	if (same(told, "iw") || device->node_type == RDMASIM_NODE_RNIC)
		return RDMASIM_PROTOCOL_IWARP;
	item_number(snapshot, port->dir, "cap_mask", UINT32_MAX, &mask);
	if (!table_size(snapshot, item_child(snapshot, port->dir, "gids")) &&
	    (snapshot->live || !mask))
		return RDMASIM_PROTOCOL_RAW_ETHERNET;
	return has_only_roce_v2(snapshot, port->dir) ? RDMASIM_PROTOCOL_ROCE_V2 :
						       RDMASIM_PROTOCOL_ROCE;
}

void recognise_drivers(struct survey *survey)
{
	bool managed = false;

	add_model(survey, usual_moves);
	for (const struct builtin *model = builtin_models; model->name; model++)
		add_model(survey, model->text);
	vec_each(device, &survey->devices) {
		if (!device->port_count)
			continue;
		recognise(survey, device);
		each_found_port(port, device) {
			port->protocol = protocol_of(survey->snapshot, device, port);
			managed |= protocol_is_infiniband(port->protocol) ||
				protocol_is_roce(port->protocol);
		}
	}
	/* Where ib_cm would leave no trace, it stays at its default. */
	if (!managed)
		survey->modules |= MODULE_CM;
}

/* A counter that is added as a file is not on netlink, so netlink's list must be the driver's. */
bool driver_fits(const struct found_device *device)
{
	each_found_port(port, device) {
		size_t count =
			port->number ? rdmasim_hw_counter_count(device->trial, port->number) : 0;

		if (port->counters.ordered && port->counters.all.len != count)
			return false;
		for (uint32_t i = 0; port->counters.ordered && i < count; i++)
			if (!same(rdmasim_hw_counter_name(device->trial, port->number, i),
				  port->counters.all.items[i].name))
				return false;
	}
	return true;
}

static void put_capability(struct document *document, int map, const char *name, bool on,
			   bool usual)
{
	if (on != usual)
		put(document, map, name, new_word(document, on ? "true" : "false"));
}

static void describe_mlx5(struct document *document, const struct found_device *device, int map)
{
	static const struct {
		const char *capability, *counter;
		bool optional, usual;
	} signs[] = {
		{ "out_of_seq_cnt", "out_of_sequence", false, true },
		{ "retransmission_q_counters", "packet_seq_err", false, true },
		{ "enhanced_error_q_counters", "resp_cqe_error", false, true },
		{ "roce_accl", "roce_adp_retrans", false, true },
		{ "cc_query_allowed", "np_cnp_sent", false, true },
		{ "rx_icrc_encapsulated_counter", "rx_icrc_encapsulated", false, true },
		{ "rx_bth_opcode", "cc_rx_cnp_pkts", true, true },
		{ "tx_bth_opcode", "cc_tx_cnp_pkts", true, true },
		{ "rdma_counters", "rdma_tx_packets", true, false },
	};
	const struct counter_set *ports = first_port_counters(device);
	const struct counter_set *set = device->counters.all.len ? &device->counters : ports;

	put_capability(document, map, "max_qp_cnt", set->all.len, true);
	put_capability(document, map, "switchdev", device->switchdev, false);
	put_capability(document, map, "q_counter_other_vport", !device->switchdev || ports->all.len,
		       true);
	for (size_t i = 0; set->all.len && i < ARRAY_SIZE(signs); i++) {
		char vport[64];

		snprintf(vport, sizeof(vport), "vport_%s", signs[i].counter);
		if (!signs[i].optional || (set->ordered && !device->switchdev))
			put_capability(document, map, signs[i].capability,
				       find_counter(set, signs[i].counter) ||
					       find_counter(set, vport),
				       signs[i].usual);
	}
}

void describe_driver(struct survey *survey, const struct found_device *device, int map)
{
	struct document *document = &survey->document;
	int firmware = new_map(document, FLOW);

	put(document, map, "driver", new_text(document, driver_names[device->driver]));
	if (device->driver == DRIVER_MLX5)
		describe_mlx5(document, device, firmware);
	if (device->driver == DRIVER_MLX4) {
		put_capability(document, firmware, "diag_per_port",
			       first_port_counters(device)->all.len, true);
		put_capability(document, firmware, "vf",
			       !device->counters.dir &&
				       item_child(survey->snapshot, device->function, "physfn"),
			       false);
	}
	put(document, map, "firmware", unless_empty(document, firmware));
}

static uint32_t pma_of(struct snapshot *snapshot, const struct found_device *device)
{
	uint32_t kind = RDMASIM_PMA_NONE;

	each_found_port(port, device) {
		struct item *dir = item_child(snapshot, port->dir, "counters");

		if (dir && port->protocol == RDMASIM_PROTOCOL_OPA)
			return RDMASIM_PMA_OPA;
		each_item(file, snapshot, dir) {
			uint64_t value = 0;

			item_number(snapshot, dir, file->name, UINT64_MAX, &value);
			if (strstr(file->name, "cast_"))
				return RDMASIM_PMA_EXTENDED;
			kind = MAX(kind,
				   value > UINT32_MAX ? RDMASIM_PMA_NO_IETF : RDMASIM_PMA_BASIC);
		}
	}
	return kind;
}

/* Most abilities show only in being used, which would change the machine. Those are the model's. */
static uint32_t features_of(struct survey *survey, const struct found_device *device)
{
	const struct doc *listed = doc_get(device->model, "features");
	uint32_t features = listed ? 0 : RDMASIM_FEATURE_MODIFY_DEVICE, one;

	for (uint32_t i = 0; listed && i < listed->len; i++)
		if (parse_named(listed->items[i]->text, feature_names, &one, NULL) == 0)
			features |= one;
	features &=
		~(RDMASIM_FEATURE_UVERBS | RDMASIM_FEATURE_MAC_GUID | RDMASIM_FEATURE_PARENT_FILE);
	if (device->has_uverbs || !(survey->verbs_listed || survey->snapshot->live))
		features |= RDMASIM_FEATURE_UVERBS;
	if (item_child(survey->snapshot, device->dir, "parent"))
		features |= RDMASIM_FEATURE_PARENT_FILE;
	vec_each(counter, &first_port_counters(device)->all)
		if (counter->optional)
			features |= RDMASIM_FEATURE_MODIFY_HW_STAT | RDMASIM_FEATURE_QP_COUNTERS;
	return features | (device->dim ? RDMASIM_FEATURE_DIM : 0);
}

void describe_abilities(struct survey *survey, const struct found_device *device, int map)
{
	struct document *document = &survey->document;
	uint32_t pma = pma_of(survey->snapshot, device), features = features_of(survey, device);
	uint32_t id = device->driver_id ?: model_number(device, "driver_id", 0);
	uint32_t abi = device->uverbs_abi ?: model_number(device, "uverbs_abi", 1);
	int list = new_list(document, FLOW);

	if (pma &&
	    (!device->driver || (device->driver == DRIVER_MLX4 && pma != RDMASIM_PMA_EXTENDED)))
		put(document, map, "pma", new_text(document, name_of(pma_kind_names, pma, NULL)));
	if (device->driver)
		return;
	for (uint32_t bit = 1; bit <= features; bit <<= 1)
		if (features & bit)
			append(document, list,
			       new_text(document, name_of(feature_names, bit, NULL)));
	put(document, map, "features", unless_empty(document, list));
	put(document, map, "driver_id", id ? new_word(document, "%u", id) : 0);
	put(document, map, "uverbs_abi", abi != 1 ? new_word(document, "%u", abi) : 0);
	put(document, map, "link_type", new_text(document, model_text(device, "link_type")));
}

/* A model's moves, cut down to the counters that are there. Gives how many those are. */
static size_t fit_moves(struct survey *survey, const struct doc *model,
			const struct found_device *device, const struct counter_set *set, int map)
{
	const struct doc *ports = doc_get(model, "ports");
	const struct doc *moves = ports ? doc_get(ports->items[0], "moves") : NULL;
	struct document *document = &survey->document;
	size_t count = 0;

	for (uint32_t i = 0; moves && i < moves->len; i++) {
		const struct doc *paths = moves->pairs[i].value;
		int list = map ? new_list(document, FLOW) : 0;

		for (uint32_t j = 0; paths->kind == DOC_LIST && j < paths->len; j++) {
			const char *name = after_prefix(paths->items[j]->text, "hw_counters/");

			if (!name ||
			    (!find_counter(set, name) && !find_counter(&device->counters, name)))
				continue;
			count++;
			append(document, list, map ? new_text(document, paths->items[j]->text) : 0);
		}
		if (!same(moves->pairs[i].key->text, "link_down"))
			put(document, map, moves->pairs[i].key->text, unless_empty(document, list));
	}
	return count;
}

int describe_moves(struct survey *survey, const struct found_device *device,
		   const struct counter_set *set)
{
	struct document *document = &survey->document;
	int map = new_map(document, FLOW), down = new_list(document, FLOW);
	const struct doc *best = NULL;
	size_t most = 0;

	vec_each(model, &survey->models) {
		size_t count = fit_moves(survey, *model, device, set, 0);

		best = count > most ? *model : best;
		most = MAX(most, count);
	}
	fit_moves(survey, best, device, set, map);
	if (item_child(survey->snapshot, device->ports[0].dir, "counters"))
		append(document, down, new_text(document, "counters/link_downed"));
	if (find_counter(set, "link_downed"))
		append(document, down, new_text(document, "hw_counters/link_downed"));
	if (find_counter(set, "LinkDown"))
		append(document, down, new_text(document, "hw_counters/LinkDown"));
	put(document, map, "link_down", unless_empty(document, down));
	return unless_empty(document, map);
}
