/*
 * What a transcript says about devices, ports and PCI functions, merged by name, number and
 * address. Each fact remembers its line. Of two facts that contradict each other, the first is kept
 * and the second is noted. Everything lives in the snapshot's memory, and a failure is remembered
 * there.
 */
#ifndef CAPTURE_TEXT_FACTS_H
#define CAPTURE_TEXT_FACTS_H

#include "base/names.h"
#include "capture/catalog.h"
#include "hostfile/keys.h"

#define FACTS_FUNCTIONS_MAX 16384 /* PCI functions of network adapters */

/* A fact whose name has VERBS is as libibverbs shows it, which may differ from sysfs. */
enum fact_id {
	FACT_NONE,

	/* Of a device. */
	FACT_NODE_TYPE,
	FACT_NODE_GUID,
	FACT_SYS_IMAGE_GUID,
	FACT_FW_VER,
	FACT_HCA_TYPE,
	FACT_HW_REV,
	FACT_BOARD_ID,
	FACT_VENDOR_ID,
	FACT_CAP_FLAGS,
	FACT_PART,
	FACT_PORT_COUNT,
	FACT_INDEX, /* as `rdma dev` prints it */
	FACT_VERBS_FW_VER,
	FACT_VERBS_HW_VER,
	FACT_VERBS_CAP_FLAGS, /* only the lower 32 bits */

	/* Of a port. */
	FACT_STATE,
	FACT_PHYS_STATE,
	FACT_LID,
	FACT_LMC,
	FACT_SM_LID,
	FACT_SM_SL,
	FACT_CAP_MASK,
	FACT_CAP_MASK2,
	FACT_SUBNET_PREFIX,
	FACT_GID_TABLE_SIZE,
	FACT_PKEY_TABLE_SIZE,
	FACT_LINK_LAYER,
	FACT_RATE, /* as sysfs prints it */
	FACT_GBPS, /* the rate, rounded down */
	FACT_WIDTH,
	FACT_SPEED,
	FACT_PORT_GUID,
	FACT_VERBS_CAP_MASK,
	FACT_NETDEV, /* empty if the port has none */
	FACT_NETDEV_ADDRESS,
	FACT_NETDEV_MTU,

	/* Of a PCI function. */
	FACT_PCI_DRIVER,
	FACT_PCI_VENDOR,
	FACT_PCI_DEVICE,
	FACT_PCI_SUBSYSTEM_VENDOR,
	FACT_PCI_SUBSYSTEM_DEVICE,
	FACT_PCI_CLASS,
	FACT_PCI_REVISION,
	FACT_PCI_NUMA_NODE,
	FACT_PCI_TOTAL_VFS,
	FACT_PCI_MAX_SPEED,
	FACT_PCI_MAX_WIDTH,
	FACT_PCI_SPEED,
	FACT_PCI_WIDTH,
	FACT_PCI_MAX_PAYLOAD,
	FACT_PCI_MAX_READ_REQUEST,

	FACT_COUNT
};

enum link_layer { LINK_LAYER_INFINIBAND, LINK_LAYER_ETHERNET, LINK_LAYER_UNKNOWN };

/* How sysfs spells a value. */
enum fact_form { FORM_TEXT, FORM_DECIMAL, FORM_HEX, FORM_GUID, FORM_CODE, FORM_NAME };

struct fact_kind {
	const char *noun; /* what notes call it */
	const char *key; /* the key that takes the value as it is, or NULL */
	const char *file; /* the file of the device or of the port that shows the value, or NULL */
	const struct named *names; /* for FORM_CODE and FORM_NAME */
	uint64_t max; /* the largest number or length; 0 for the limit of the key */
	enum key_section_id section; /* of the key */
	enum fact_form form;
	int digits; /* for FORM_HEX */
	bool identifies; /* a different value means different hardware */
};

extern const struct fact_kind fact_kinds[FACT_COUNT];

struct fact {
	uint64_t number;
	const char *text; /* for FORM_TEXT */
	struct place place;
	bool left_to_model; /* the model shows the same by itself, so the fact is not written */
	bool pinned; /* the replay differs, so the fact goes under `files` */
};

/* The facts about one device, port or PCI function. */
struct subject {
	const char *name; /* such as mlx5_0, mlx5_0/1 or 0000:81:00.0 */
	struct place place; /* where it is first mentioned */
	struct fact *facts[FACT_COUNT]; /* NULL where the transcript is silent */
	bool contradicted;
};

enum told_gid_type { TOLD_GID_UNTYPED, TOLD_GID_V1, TOLD_GID_V2 };

struct told_gid {
	uint32_t slot;
	uint8_t raw[16];
	enum told_gid_type type;
	struct place place;
};

struct told_port {
	struct subject is;
	uint32_t number;
	VEC(struct told_gid *) gids;
	bool lists_gids; /* @gids is the whole table, and not only its first entry */
	bool has_no_gids; /* the table has no slots */
	bool has_no_lid; /* `rdma link` shows none, as on every port but InfiniBand */
	uint64_t counters[RDMASIM_PMA_COUNTERS];
	const struct told_netdev *netdev; /* or NULL */

	/* What has been decided. */
	uint32_t protocol; /* enum rdmasim_protocol */
	struct rdmasim_port_attr link; /* only the width and the speed */
	bool writes_rate;
};

/* An IP address with its prefix length. */
struct told_address {
	const char *text, *public_text;
	struct ip_address parsed;
	struct told_address *next;
};

/* A network interface in a sosreport. */
struct told_netdev {
	struct subject is;
	struct told_function *function; /* or NULL */
	struct told_address *addresses;
	bool is_down; /* it has not been set up */
};

struct told_function {
	struct subject is;
	bool taken; /* by a device */
	VEC(struct told_netdev *) netdevs;
};

struct told_device {
	struct subject is;
	bool unnamed; /* the line with its name is missing */
	uint32_t fact_count; /* with those of its ports */
	uint32_t index; /* its position in the output of `rdma`, from 1; or 0 */
	VEC(struct told_port *) ports; /* by number; NULL for a port that is not mentioned */
	struct told_function *function; /* or NULL */

	/* What has been decided. */
	const char *public_name; /* in the result, where it may be anonymized */
	const struct catalog_model *model; /* NULL if no model is near */
	uint32_t pci_vendor, part; /* 0 if they are not known */
	const char *pci_driver; /* for a device without a model; or NULL */
	uint32_t driver_id; /* likewise; or 0 */
	bool is_virtual_function, is_in_switchdev_mode;
	struct told_device *parent, *sub_device; /* or NULL */
};

/* Set @snapshot, and leave the other members zero. */
struct facts {
	struct snapshot *snapshot;
	struct catalog catalog;
	bool one_machine; /* the source is known to be of one machine */
	VEC(struct told_device *) devices;
	VEC(struct told_function *) functions;
	VEC(struct told_port *) all_ports;
	struct map devices_by_name, functions_by_address, gids;
	size_t port_slots; /* in the `ports` of all devices */
	uint32_t last_index;
	uint32_t missing_modules; /* enum module */

	VEC(struct remark *) remarks;
	struct map remarks_by_text;
};

#define each_told_port(port, device)                                       \
	for (size_t number_ = 0; number_ < (device)->ports.len; number_++) \
		for (struct told_port *port = (device)->ports.items[number_]; port; port = NULL)

void facts_free(struct facts *facts);

/* These return the subject, which is added if it is new. They return NULL on failure. */
struct told_device *facts_device(struct facts *facts, const char *name, struct place place);
struct told_device *facts_unnamed_device(struct facts *facts, struct place place);
struct told_port *facts_port(struct facts *facts, struct told_device *device, uint64_t number,
			     struct place place);
struct told_function *facts_function(struct facts *facts, const char *address, struct place place);

/* Returns NULL if there is no device of that name. */
struct told_device *facts_find_device(const struct facts *facts, const char *name);
void facts_name_device(struct facts *facts, struct told_device *device, const char *name);

/* Whether a host file could give @name to a device or to a netdev, as @section says. */
bool facts_is_name(enum key_section_id section, const char *name);

/* Whether the value is within the limits of its kind. */
bool facts_fits(enum fact_id id, const struct fact *value);

/* These do nothing if @subject is NULL, and note a value that does not fit. Text is copied. */
void facts_tell(struct facts *facts, struct subject *subject, enum fact_id id,
		const struct fact *value);
void facts_tell_number(struct facts *facts, struct subject *subject, enum fact_id id,
		       uint64_t number, struct place place);
void facts_tell_text(struct facts *facts, struct subject *subject, enum fact_id id,
		     const char *text, struct place place);
void facts_tell_gid(struct facts *facts, struct told_port *port, const struct told_gid *gid);

/* Notes that what is said at @place about @noun differs from what was said at @first. */
void facts_contradict(struct facts *facts, struct subject *subject, const char *noun,
		      struct place first, struct place place);

/* Returns the fact's number, or @otherwise if the transcript is silent. */
static inline uint64_t fact_number(const struct subject *subject, enum fact_id id,
				   uint64_t otherwise)
{
	return subject->facts[id] ? subject->facts[id]->number : otherwise;
}

/* Returns NULL if the transcript is silent. */
static inline const char *fact_text(const struct subject *subject, enum fact_id id)
{
	return subject->facts[id] ? subject->facts[id]->text : NULL;
}

static inline bool fact_is_of_port(enum fact_id id)
{
	return id >= FACT_STATE && id < FACT_PCI_DRIVER;
}

/* Appends the value as sysfs spells it. */
void fact_put(struct text *out, enum fact_id id, const struct fact *value);

/* notes.c */

/* Adds a note that starts with the line, and in a sosreport with the file. */
PRINTF(3, 4) void notes_at(struct facts *facts, struct place place, const char *format, ...);

/* Adds a remark about a device or a port. Equal remarks become one note, in notes_flush(). */
PRINTF(3, 4) void notes_about(struct facts *facts, const char *name, const char *format, ...);
void notes_flush(struct facts *facts);

/* Returns "line 7", or in a sosreport "ibstat, line 7". */
const char *notes_place(struct facts *facts, struct place place);

#endif
