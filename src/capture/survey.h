/* What is known about the captured host, and the steps that find it out and write it down. */
#ifndef CAPTURE_SURVEY_H
#define CAPTURE_SURVEY_H

#include "capture/anonymize.h"
#include "capture/capture.h"
#include "capture/document.h"
#include "core/host.h"
#include "hostfile/doc.h"

enum driver_kind { DRIVER_GENERIC, DRIVER_MLX5, DRIVER_MLX4 }; /* the last two are their ids */

struct found_counter {
	const char *name;
	uint64_t value;
	bool optional;
};

struct counter_set {
	struct item *dir; /* hw_counters, or NULL */
	VEC(struct found_counter) all;
	bool ordered; /* it is netlink's list */
};

struct found_port {
	struct item *dir; /* NULL for a gap in the numbers */
	uint32_t number, protocol;
	struct counter_set counters;
	bool has_umad, has_issm;

	bool answered; /* over netlink, with the following */
	uint32_t cap_mask2;
	uint64_t subnet_prefix;
	const char *netdev;
};

/* What a path below a device must give, where that is not what the description gives anyway. */
struct difference {
	const char *path;
	const struct item *wanted; /* NULL: nothing */
	mode_t mode; /* 0: the one that it gets anyway */
	bool differs, simulated;
	bool trimmed; /* it only lacks the final newline, so its value can stay alive */
};

struct found_device {
	const char *name, *source_name; /* anonymized, and not */
	struct item *dir, *function; /* the PCI function, or NULL */
	struct found_port *ports;
	uint32_t port_count, node_type;
	struct counter_set counters;
	bool has_uverbs;
	uint64_t uverbs_abi;

	bool answered, dim; /* as above */
	uint32_t index, driver_id;
	uint64_t cap_flags;
	const char *protocol;

	enum driver_kind driver;
	const struct doc *model; /* the built-in one for the same kernel driver, or NULL */
	bool switchdev;
	struct rdmasim_device *trial; /* its driver's bare device, which tells its counters */
	VEC(struct difference) rules;
};

struct survey {
	struct snapshot *snapshot;
	struct item *devices_dir, *classes; /* class/infiniband, and class if the source has it */
	VEC(struct found_device) devices;
	VEC(const struct doc *) models;
	uint32_t modules, hz;
	bool exclusive, verbs_listed;
	struct document document;
};

#define each_found_port(port, device)                   \
	for (struct found_port *port = (device)->ports; \
	     port < (device)->ports + (device)->port_count; port++)

/* Failures go to the snapshot, where they are remembered. */
#define survey_push(survey, vec, ...)                           \
	do {                                                    \
		if (vec_push(vec, __VA_ARGS__) < 0)             \
			snapshot_no_memory((survey)->snapshot); \
	} while (0)

/* survey.c */
void survey_host(struct survey *survey, const struct capture_options *options);
void survey_free(struct survey *survey);
const char *survey_keep(struct survey *survey, const char *text);
const char *survey_name(struct survey *survey, const char *name); /* kept, and anonymized */
const struct found_counter *find_counter(const struct counter_set *set, const char *name);
const struct counter_set *first_port_counters(const struct found_device *device); /* or empty */
uint32_t table_size(struct snapshot *snapshot, struct item *dir); /* its last number, plus 1 */

/* netlink.c */
void ask_netlink(struct survey *survey);

/* drivers.c */
void recognise_drivers(struct survey *survey);
bool driver_fits(const struct found_device *device);
void describe_driver(struct survey *survey, const struct found_device *device, int map);
void describe_abilities(struct survey *survey, const struct found_device *device, int map);
int describe_moves(struct survey *survey, const struct found_device *device,
		   const struct counter_set *set);

/* device.c and port.c */
int describe_device(struct survey *survey, const struct found_device *device);
int describe_ports(struct survey *survey, const struct found_device *device);

/* The device's own if @port is NULL. */
void describe_counters(struct survey *survey, const struct found_device *device,
		       const struct found_port *port, int map);

/* remainder.c */
void find_rules(struct survey *survey, struct found_device *device, struct rdmasim_host *host);
void note_remaining(struct survey *survey, struct found_device *device, struct rdmasim_host *host);

/* rules.c */
int describe_rules(struct survey *survey, const struct found_device *device);

#endif
