/*
 * The registers of a PCI function. An adapter's values are those of a ConnectX-7 that Linux has
 * set up, and a bridge's are those of the ports above that card.
 */
#include "model/pci_space_layout.h"

#include "model/world.h"

#define REGIONS_START (UINT64_C(0x2000) << 32)
#define ALL_BITS UINT64_MAX

#define EXPRESS_VERSION 2
#define EXPRESS_TYPE_SHIFT 4
#define ADAPTER_PAYLOAD_LIMIT 512
#define BRIDGE_PAYLOAD_LIMIT 2048
#define FIRST_EQUALIZED_GENERATION 3

/* <linux/pci_regs.h> has no names for these bits. */
#define HEADER_MULTIFUNCTION 0x80
#define DEVCAP2_TIMEOUT_RANGES_ABC 0x00000007
#define DEVCAP2_10_BIT_TAGS 0x00030000 /* as completer and as requester */
#define DEVCTL2_TIMEOUT_210_MS 0x0006
#define DEVCTL2_10_BIT_TAGS 0x1000
#define LNKCAP_ASPM_OPTIONAL 0x00400000
#define LNKCTL2_WRITABLE 0xffbf /* all but the selectable de-emphasis */
#define LNKSTA2_EQUALIZED 0x001e /* as a whole, and in each of the three phases */

#define POWER_VERSION 3
#define MSIX_VECTORS 64
#define MSIX_TABLE_OFFSET 0x2000
#define MSIX_PENDING_OFFSET 0x3000
#define SRIOV_PAGE_SIZES 0x7ff /* 4 KiB to 4 MiB */
#define EXTENDED_VERSION (1 << 16)
#define EXTENDED_NEXT_SHIFT 20

#define STATUS_ERRORS                                                                    \
	(PCI_STATUS_PARITY | PCI_STATUS_SIG_TARGET_ABORT | PCI_STATUS_REC_TARGET_ABORT | \
	 PCI_STATUS_REC_MASTER_ABORT | PCI_STATUS_SIG_SYSTEM_ERROR | PCI_STATUS_DETECTED_PARITY)
#define FATAL_ERRORS                                                                          \
	(PCI_ERR_UNC_DLP | PCI_ERR_UNC_POISON_TLP | PCI_ERR_UNC_FCP | PCI_ERR_UNC_COMP_TIME | \
	 PCI_ERR_UNC_COMP_ABORT | PCI_ERR_UNC_RX_OVER | PCI_ERR_UNC_MALF_TLP | PCI_ERR_UNC_ECRC)
#define UNCORRECTABLE_ERRORS (FATAL_ERRORS | PCI_ERR_UNC_UNX_COMP | PCI_ERR_UNC_UNSUP)
#define CORRECTABLE_ERRORS                                                                      \
	(PCI_ERR_COR_RCVR | PCI_ERR_COR_BAD_TLP | PCI_ERR_COR_BAD_DLLP | PCI_ERR_COR_REP_ROLL | \
	 PCI_ERR_COR_REP_TIMER | PCI_ERR_COR_ADV_NFAT)
#define ERROR_REPORTS \
	(PCI_EXP_DEVCTL_CERE | PCI_EXP_DEVCTL_NFERE | PCI_EXP_DEVCTL_FERE | PCI_EXP_DEVCTL_URRE)
/* The bits that Linux turns on. */
#define ACS_ISOLATION (PCI_ACS_SV | PCI_ACS_RR | PCI_ACS_CR | PCI_ACS_UF)

/* A little-endian register. Its offset counts from the start of its capability. */
struct pci_register {
	uint16_t offset, size;
	uint64_t value;
	uint64_t writable, clearable;
};

/* What a bridge takes from the functions that are anywhere behind it. */
struct behind {
	uint64_t first_region, last_region; /* their start addresses; 0 if there is none */
	uint32_t max_payload; /* the largest that the host file gives */
	bool acs;
};

struct builder {
	const struct world *world;
	const struct pci_function *function;
	const struct pci_config *config;
	struct behind behind;
	struct pci_layout *layout;
	uint16_t last_capability, last_extended; /* the ends of the two lists so far, or 0 */
};

uint64_t pci_space_region_start(const struct pci_function *function)
{
	const struct pci_config *config = function->config;
	uint64_t address = (uint64_t)config->domain << 16 | config->bus_number << 8 | config->devfn;

	return REGIONS_START +
		(function->region_follows_address ? address : function->number) * PCI_REGION_SIZE;
}

static void put_register(struct builder *builder, uint16_t start, struct pci_register reg)
{
	struct pci_layout *layout = builder->layout;

	for (unsigned int byte = 0; byte < reg.size; byte++) {
		unsigned int at = start + reg.offset + byte;

		layout->value[at] |= reg.value >> (NBBY * byte);
		layout->writable[at] |= reg.writable >> (NBBY * byte);
		layout->clearable[at] |= reg.clearable >> (NBBY * byte);
	}
}

/* Adds the bits of an array of registers to those that are there. */
#define put_registers(builder, start, registers)                       \
	do {                                                           \
		for (size_t i_ = 0; i_ < ARRAY_SIZE(registers); i_++)  \
			put_register(builder, start, (registers)[i_]); \
	} while (0)

static void put_constant(struct builder *builder, uint16_t offset, uint16_t size, uint64_t value)
{
	put_register(builder, offset, (struct pci_register){ .size = size, .value = value });
}

static void begin_capability(struct builder *builder, uint16_t start, uint8_t id)
{
	if (builder->last_capability)
		put_constant(builder, builder->last_capability + PCI_CAP_LIST_NEXT, 1, start);
	else
		put_constant(builder, PCI_CAPABILITY_LIST, 1, start);
	put_constant(builder, start, 1, id);
	builder->last_capability = start;
}

static void begin_extended(struct builder *builder, uint16_t start, uint16_t id)
{
	if (builder->last_extended)
		put_constant(builder, builder->last_extended, 4, start << EXTENDED_NEXT_SHIFT);
	put_constant(builder, start, 4, id | EXTENDED_VERSION);
	builder->last_extended = start;
}

static uint32_t payload_of(const struct pci_config *config)
{
	return config->space.max_payload ?: PCI_DEFAULT_MAX_PAYLOAD;
}

static void look_behind(const struct world *world, const struct pci_function *bridge,
			struct behind *behind)
{
	id_table_each(const struct pci_function, other, world_functions_under(world, bridge)) {
		uint64_t start = pci_space_region_start(other);

		if (other->bridge != bridge)
			continue;
		if (pci_is_bridge(other)) {
			look_behind(world, other, behind);
			continue;
		}
		if (other->physfn) {
			/* A virtual function takes after its physical one, unless it is changed. */
			behind->acs |= other->config->space.acs && !other->described->space.acs;
			continue;
		}
		behind->acs |= other->config->space.acs;
		behind->max_payload = MAX(behind->max_payload, payload_of(other->described));
		behind->first_region = MIN(behind->first_region ?: start, start);
		behind->last_region = MAX(behind->last_region, start);
	}
}

/* The header. */

static void put_common_header(struct builder *builder)
{
	const struct pci_function *function = builder->function;
	const struct pci_config *config = builder->config;
	bool is_master = function->bound || pci_is_bridge(function);
	const struct pci_register registers[] = {
		{ PCI_COMMAND, 2, is_master ? PCI_COMMAND_MASTER : 0,
		  .writable = PCI_COMMAND_MASTER },
		{ PCI_STATUS, 2, PCI_STATUS_CAP_LIST, .clearable = STATUS_ERRORS },
		{ PCI_CLASS_REVISION, 4, config->class_code << 8 | config->revision },
	};
	const struct pci_register of_physical[] = {
		{ PCI_VENDOR_ID, 2, config->vendor },
		{ PCI_DEVICE_ID, 2, config->device },
		{ PCI_COMMAND, 2, PCI_COMMAND_MEMORY,
		  .writable = PCI_COMMAND_MEMORY | PCI_COMMAND_PARITY | PCI_COMMAND_SERR |
			  PCI_COMMAND_INTX_DISABLE },
		{ PCI_CACHE_LINE_SIZE, 1, .writable = ALL_BITS },
		{ PCI_HEADER_TYPE, 1, config->multifunction ? HEADER_MULTIFUNCTION : 0 },
		{ PCI_INTERRUPT_LINE, 1, .writable = ALL_BITS },
	};

	put_registers(builder, 0, registers);
	/* A virtual function's ids read as all ones. The kernel has them from the physical one. */
	if (function->physfn)
		put_constant(builder, PCI_VENDOR_ID, 4, ALL_BITS);
	else
		put_registers(builder, 0, of_physical);
}

static void put_endpoint_header(struct builder *builder)
{
	const struct pci_register region = { PCI_BASE_ADDRESS_0, 8,
					     pci_space_region_start(builder->function) |
						     PCI_BASE_ADDRESS_MEM_TYPE_64 |
						     PCI_BASE_ADDRESS_MEM_PREFETCH,
					     .writable = ~(PCI_REGION_SIZE - 1) };

	if (!builder->function->physfn)
		put_register(builder, 0, region);
	put_constant(builder, PCI_SUBSYSTEM_VENDOR_ID, 2, builder->config->subsystem_vendor);
	put_constant(builder, PCI_SUBSYSTEM_ID, 2, builder->config->subsystem_device);
}

/* A window whose base is above its limit is closed. Only the prefetchable one is in use. */
static void put_bridge_header(struct builder *builder)
{
	const struct pci_config *config = builder->config;
	const uint8_t io_bits = 0xf0;
	const uint16_t memory_bits = 0xfff0;
	const struct behind *behind = &builder->behind;
	uint64_t base = behind->first_region ?: ALL_BITS;
	uint64_t limit = behind->last_region + PCI_REGION_SIZE - 1;
	const struct pci_register registers[] = {
		{ PCI_HEADER_TYPE, 1, PCI_HEADER_TYPE_BRIDGE },
		{ PCI_PRIMARY_BUS, 1, config->bus_number, .writable = ALL_BITS },
		{ PCI_SECONDARY_BUS, 1, config->secondary_bus, .writable = ALL_BITS },
		{ PCI_SUBORDINATE_BUS, 1, config->subordinate_bus, .writable = ALL_BITS },
		{ PCI_IO_BASE, 1, io_bits, .writable = io_bits },
		{ PCI_IO_LIMIT, 1, .writable = io_bits },
		{ PCI_SEC_STATUS, 2, .clearable = STATUS_ERRORS },
		{ PCI_MEMORY_BASE, 2, memory_bits, .writable = memory_bits },
		{ PCI_MEMORY_LIMIT, 2, .writable = memory_bits },
		{ PCI_PREF_MEMORY_BASE, 2, (base >> 16 & memory_bits) | PCI_PREF_RANGE_TYPE_64,
		  .writable = memory_bits },
		{ PCI_PREF_MEMORY_LIMIT, 2, (limit >> 16 & memory_bits) | PCI_PREF_RANGE_TYPE_64,
		  .writable = memory_bits },
		{ PCI_PREF_BASE_UPPER32, 4, base >> 32, .writable = ALL_BITS },
		{ PCI_PREF_LIMIT_UPPER32, 4, limit >> 32, .writable = ALL_BITS },
		{ PCI_BRIDGE_CONTROL, 2, PCI_BRIDGE_CTL_SERR,
		  .writable = PCI_BRIDGE_CTL_PARITY | PCI_BRIDGE_CTL_SERR | PCI_BRIDGE_CTL_ISA |
			  PCI_BRIDGE_CTL_VGA | PCI_BRIDGE_CTL_BUS_RESET },
	};

	put_registers(builder, 0, registers);
}

/* The PCI Express capability. */

static uint32_t size_code(uint32_t bytes)
{
	return __builtin_ctz(bytes / SMALLEST_TRANSFER);
}

static uint32_t express_type(const struct pci_function *function)
{
	switch (function->config->port_type) {
	case PCI_PORT_ROOT:
		return PCI_EXP_TYPE_ROOT_PORT;
	case PCI_PORT_UPSTREAM:
		return PCI_EXP_TYPE_UPSTREAM;
	case PCI_PORT_DOWNSTREAM:
		return PCI_EXP_TYPE_DOWNSTREAM;
	default:
		return PCI_EXP_TYPE_ENDPOINT;
	}
}

/* The function supports at least @limit, and any larger payload that it is set to. */
static void put_device_control(struct builder *builder, uint32_t limit, uint32_t payload,
			       uint32_t read_request)
{
	const uint16_t switches = ERROR_REPORTS | PCI_EXP_DEVCTL_RELAX_EN | PCI_EXP_DEVCTL_EXT_TAG |
		PCI_EXP_DEVCTL_NOSNOOP_EN;
	const struct pci_register registers[] = {
		{ PCI_EXP_DEVCAP, 4,
		  size_code(MAX(limit, payload)) | PCI_EXP_DEVCAP_EXT_TAG | PCI_EXP_DEVCAP_RBER },
		{ PCI_EXP_DEVCTL, 2,
		  switches | size_code(payload) << PAYLOAD_SHIFT |
			  size_code(read_request) << READ_REQUEST_SHIFT,
		  .writable = switches | PCI_EXP_DEVCTL_PAYLOAD | PCI_EXP_DEVCTL_READRQ },
		{ PCI_EXP_DEVSTA, 2,
		  .clearable = PCI_EXP_DEVSTA_CED | PCI_EXP_DEVSTA_NFED | PCI_EXP_DEVSTA_FED |
			  PCI_EXP_DEVSTA_URD },
	};

	put_registers(builder, CAP_EXPRESS, registers);
}

static void put_link(struct builder *builder)
{
	const struct pci_config *config = builder->config;
	bool is_equalized = config->link_speed >= FIRST_EQUALIZED_GENERATION;
	const struct pci_register registers[] = {
		{ PCI_EXP_LNKCAP, 4,
		  config->max_link_speed | config->max_link_width << PCI_EXP_LNKSTA_NLW_SHIFT |
			  LNKCAP_ASPM_OPTIONAL },
		{ PCI_EXP_LNKCTL, 2,
		  .writable = PCI_EXP_LNKCTL_ASPMC | PCI_EXP_LNKCTL_CCC | PCI_EXP_LNKCTL_ES |
			  PCI_EXP_LNKCTL_HAWD },
		{ PCI_EXP_LNKSTA, 2,
		  config->link_speed | config->link_width << PCI_EXP_LNKSTA_NLW_SHIFT },
		/* Bit n says that generation n is supported. */
		{ PCI_EXP_LNKCAP2, 4, (BIT(config->max_link_speed) - 1) << 1 },
		{ PCI_EXP_LNKCTL2, 2, config->max_link_speed, .writable = LNKCTL2_WRITABLE },
		{ PCI_EXP_LNKSTA2, 2, is_equalized ? LNKSTA2_EQUALIZED : 0 },
	};

	put_registers(builder, CAP_EXPRESS, registers);
}

static void put_express_endpoint(struct builder *builder)
{
	static const struct pci_register registers[] = {
		{ PCI_EXP_DEVCAP, 4, PCI_EXP_DEVCAP_L0S | PCI_EXP_DEVCAP_L1 | PCI_EXP_DEVCAP_FLR },
		{ PCI_EXP_LNKCTL, 2, .writable = PCI_EXP_LNKCTL_RCB },
		{ PCI_EXP_LNKSTA, 2, PCI_EXP_LNKSTA_SLC },
		{ PCI_EXP_DEVCAP2, 4,
		  DEVCAP2_TIMEOUT_RANGES_ABC | PCI_EXP_DEVCAP2_COMP_TMOUT_DIS |
			  PCI_EXP_DEVCAP2_ATOMIC_COMP32 | PCI_EXP_DEVCAP2_ATOMIC_COMP64 |
			  PCI_EXP_DEVCAP2_ATOMIC_COMP128 | DEVCAP2_10_BIT_TAGS },
		{ PCI_EXP_DEVCTL2, 2, DEVCTL2_TIMEOUT_210_MS | PCI_EXP_DEVCTL2_ATOMIC_REQ,
		  .writable = PCI_EXP_DEVCTL2_COMP_TIMEOUT | PCI_EXP_DEVCTL2_COMP_TMOUT_DIS |
			  PCI_EXP_DEVCTL2_ATOMIC_REQ | DEVCTL2_10_BIT_TAGS },
	};
	const struct pci_config *config = builder->config;

	put_device_control(builder, ADAPTER_PAYLOAD_LIMIT, payload_of(config),
			   config->space.max_read_request ?: PCI_DEFAULT_MAX_READ_REQUEST);
	put_registers(builder, CAP_EXPRESS, registers);
}

static void put_express_bridge(struct builder *builder)
{
	bool link_is_up = builder->config->link_width > 0;
	const struct pci_register of_downward_port[] = {
		{ PCI_EXP_LNKCAP, 4, PCI_EXP_LNKCAP_DLLLARC },
		{ PCI_EXP_LNKCTL, 2, .writable = PCI_EXP_LNKCTL_LD },
		{ PCI_EXP_LNKSTA, 2, link_is_up ? PCI_EXP_LNKSTA_DLLLA : 0 },
		{ PCI_EXP_DEVCAP2, 4, PCI_EXP_DEVCAP2_ARI },
		{ PCI_EXP_DEVCTL2, 2, PCI_EXP_DEVCTL2_ARI, .writable = PCI_EXP_DEVCTL2_ARI },
	};
	static const struct pci_register root_control = { PCI_EXP_RTCTL, 2,
							  .writable = PCI_EXP_RTCTL_SECEE |
								  PCI_EXP_RTCTL_SENFEE |
								  PCI_EXP_RTCTL_SEFEE |
								  PCI_EXP_RTCTL_PMEIE };

	put_device_control(builder, BRIDGE_PAYLOAD_LIMIT,
			   builder->behind.max_payload ?: PCI_DEFAULT_MAX_PAYLOAD,
			   SMALLEST_TRANSFER);
	put_constant(builder, CAP_EXPRESS + PCI_EXP_DEVCAP2, 4, PCI_EXP_DEVCAP2_ATOMIC_ROUTE);
	if (pci_leads_down(builder->function))
		put_registers(builder, CAP_EXPRESS, of_downward_port);
	if (builder->config->port_type == PCI_PORT_ROOT)
		put_register(builder, CAP_EXPRESS, root_control);
}

static void put_express(struct builder *builder)
{
	begin_capability(builder, CAP_EXPRESS, PCI_CAP_ID_EXP);
	put_constant(builder, CAP_EXPRESS + PCI_EXP_FLAGS, 2,
		     EXPRESS_VERSION | express_type(builder->function) << EXPRESS_TYPE_SHIFT);
	put_link(builder);
	if (pci_is_bridge(builder->function))
		put_express_bridge(builder);
	else
		put_express_endpoint(builder);
}

/* The other capabilities. */

/* pci_space.c fills in the data that the address asks for. */
static void put_vpd(struct builder *builder)
{
	begin_capability(builder, CAP_VPD, PCI_CAP_ID_VPD);
	put_register(builder, CAP_VPD,
		     (struct pci_register){ PCI_VPD_ADDR, 2, .writable = ALL_BITS });
}

static void put_msix(struct builder *builder)
{
	const struct pci_register registers[] = {
		{ PCI_MSIX_FLAGS, 2,
		  (MSIX_VECTORS - 1) | (builder->function->bound ? PCI_MSIX_FLAGS_ENABLE : 0),
		  .writable = PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL },
		{ PCI_MSIX_TABLE, 4, MSIX_TABLE_OFFSET },
		{ PCI_MSIX_PBA, 4, MSIX_PENDING_OFFSET },
	};

	begin_capability(builder, CAP_MSIX, PCI_CAP_ID_MSIX);
	put_registers(builder, CAP_MSIX, registers);
}

static void put_power(struct builder *builder)
{
	static const struct pci_register registers[] = {
		{ PCI_PM_PMC, 2, POWER_VERSION | PCI_PM_CAP_PME_D3cold },
		{ PCI_PM_CTRL, 2, PCI_PM_CTRL_NO_SOFT_RESET,
		  .writable = PCI_PM_CTRL_STATE_MASK | PCI_PM_CTRL_PME_ENABLE,
		  .clearable = PCI_PM_CTRL_PME_STATUS },
	};

	begin_capability(builder, CAP_POWER, PCI_CAP_ID_PM);
	put_registers(builder, CAP_POWER, registers);
}

/* A healthy card has an advisory error on record, from the search for functions that it lacks. */
static void put_error_reporting(struct builder *builder)
{
	const struct pci_register registers[] = {
		{ PCI_ERR_UNCOR_STATUS, 4, .clearable = UNCORRECTABLE_ERRORS },
		{ PCI_ERR_UNCOR_MASK, 4, PCI_ERR_UNC_UNX_COMP, .writable = UNCORRECTABLE_ERRORS },
		{ PCI_ERR_UNCOR_SEVER, 4, FATAL_ERRORS, .writable = UNCORRECTABLE_ERRORS },
		{ PCI_ERR_COR_STATUS, 4,
		  pci_is_bridge(builder->function) ? 0 : PCI_ERR_COR_ADV_NFAT,
		  .clearable = CORRECTABLE_ERRORS },
		{ PCI_ERR_COR_MASK, 4, CORRECTABLE_ERRORS, .writable = CORRECTABLE_ERRORS },
		{ PCI_ERR_CAP, 4, PCI_ERR_CAP_ECRC_GENC | PCI_ERR_CAP_ECRC_CHKC,
		  .writable = PCI_ERR_CAP_ECRC_GENE | PCI_ERR_CAP_ECRC_CHKE },
	};
	static const struct pci_register root_command = { PCI_ERR_ROOT_COMMAND, 4,
							  .writable = PCI_ERR_ROOT_CMD_COR_EN |
								  PCI_ERR_ROOT_CMD_NONFATAL_EN |
								  PCI_ERR_ROOT_CMD_FATAL_EN };

	begin_extended(builder, CAP_AER, PCI_EXT_CAP_ID_ERR);
	put_registers(builder, CAP_AER, registers);
	if (builder->config->port_type == PCI_PORT_ROOT)
		put_register(builder, CAP_AER, root_command);
}

static void put_access_control(struct builder *builder)
{
	const uint16_t supported = ACS_ISOLATION | PCI_ACS_TB | PCI_ACS_DT;
	const struct pci_register registers[] = {
		{ PCI_ACS_CAP, 2, supported },
		{ PCI_ACS_CTRL, 2, builder->behind.acs ? ACS_ISOLATION : 0, .writable = supported },
	};

	begin_extended(builder, CAP_ACS, PCI_EXT_CAP_ID_ACS);
	put_registers(builder, CAP_ACS, registers);
}

/* The number of the card's next physical function, or 0 if this is the last. */
static uint32_t next_function(const struct builder *builder)
{
	const struct pci_function *function = builder->function;
	const struct pci_config *config = function->config;
	uint32_t next = 0;

	if (!config->multifunction || function->physfn)
		return 0;
	id_table_each(const struct pci_function, other,
		      world_functions_under(builder->world,
					    function->bridge ?: function->root_owner)) {
		uint32_t devfn = other->config->devfn;

		if (!other->physfn && other->config->bus_number == config->bus_number &&
		    other->root_owner == function->root_owner && devfn > config->devfn)
			next = MIN(next ?: devfn, devfn);
	}
	return next;
}

static void put_routing_ids(struct builder *builder)
{
	begin_extended(builder, CAP_ARI, PCI_EXT_CAP_ID_ARI);
	put_constant(builder, CAP_ARI + PCI_ARI_CAP, 2, next_function(builder) << NBBY);
}

/* The kernel alone makes virtual functions, so the bits that switch them on take no write. */
static void put_sriov(struct builder *builder)
{
	const struct pci_config *config = builder->config;
	uint32_t count = builder->function->vfs_present;
	const struct pci_register registers[] = {
		{ PCI_SRIOV_CTRL, 2,
		  PCI_SRIOV_CTRL_ARI | (count ? PCI_SRIOV_CTRL_VFE | PCI_SRIOV_CTRL_MSE : 0) },
		{ PCI_SRIOV_INITIAL_VF, 2, config->total_vfs },
		{ PCI_SRIOV_TOTAL_VF, 2, config->total_vfs },
		{ PCI_SRIOV_NUM_VF, 2, count },
		{ PCI_SRIOV_FUNC_LINK, 1, config->devfn },
		{ PCI_SRIOV_VF_OFFSET, 2, config->vf_offset },
		{ PCI_SRIOV_VF_STRIDE, 2, config->vf_stride },
		{ PCI_SRIOV_VF_DID, 2, config->vf_device },
		{ PCI_SRIOV_SUP_PGSIZE, 4, SRIOV_PAGE_SIZES },
		{ PCI_SRIOV_SYS_PGSIZE, 4, 1, .writable = SRIOV_PAGE_SIZES },
	};

	begin_extended(builder, CAP_SRIOV, PCI_EXT_CAP_ID_SRIOV);
	put_registers(builder, CAP_SRIOV, registers);
}

static void put_bridge(struct builder *builder)
{
	look_behind(builder->world, builder->function, &builder->behind);
	put_bridge_header(builder);
	put_express(builder);
	put_power(builder);
	put_error_reporting(builder);
	if (pci_leads_down(builder->function))
		put_access_control(builder);
}

static void put_endpoint(struct builder *builder)
{
	bool is_physical = !builder->function->physfn;

	put_endpoint_header(builder);
	put_express(builder);
	if (pci_space_has_vpd(builder->function))
		put_vpd(builder);
	put_msix(builder);
	if (is_physical)
		put_power(builder);
	put_error_reporting(builder);
	if (!is_physical || builder->config->total_vfs)
		put_routing_ids(builder);
	if (is_physical && builder->config->total_vfs)
		put_sriov(builder);
}

void pci_layout_make(const struct world *world, const struct pci_function *function,
		     const struct pci_config *shown, struct pci_layout *layout)
{
	struct builder builder = {
		.world = world, .function = function, .config = shown, .layout = layout
	};

	*layout = (struct pci_layout){ 0 };
	put_common_header(&builder);
	if (pci_is_bridge(function))
		put_bridge(&builder);
	else
		put_endpoint(&builder);
}
