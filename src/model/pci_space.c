/* Reading and writing the configuration space of a PCI function, and what a write sets off. */
#include "model/pci_space.h"

#include "model/pci_space_layout.h"
#include "model/world.h"

#define VPD_DATA_SIZE 4
#define CAPABILITY_ALIGNMENT 4
#define CAPABILITIES_MAX (PCI_SPACE_SIZE / CAPABILITY_ALIGNMENT) /* a longer list has a loop */

/* The bits that programs have written. All other bits go on following the function. */
struct pci_writes {
	uint8_t written[LAYOUT_SIZE];
	uint8_t value[LAYOUT_SIZE];
};

static uint16_t word_at(const uint8_t *bytes, size_t offset)
{
	return bytes[offset] | bytes[offset + 1] << NBBY;
}

/* Reading. */

static void make_registers(const struct world *world, const struct pci_function *function,
			   const struct pci_config *shown, struct pci_layout *layout)
{
	const struct pci_writes *writes = function->space.writes;

	pci_layout_make(world, function, shown, layout);
	for (size_t at = 0; writes && at < LAYOUT_SIZE; at++)
		layout->value[at] = (layout->value[at] & ~writes->written[at]) |
			(writes->value[at] & writes->written[at]);
}

static uint16_t read_word(const struct world *world, const struct pci_function *function,
			  size_t offset)
{
	struct pci_layout layout;

	make_registers(world, function, function->config, &layout);
	return word_at(layout.value, offset);
}

/*
 * A program writes an address with a flag that says whether to read or to write, and waits for the
 * flag to flip. Here the transfer is over at once. The card ignores a write, as all of its VPD is
 * read-only.
 */
static void finish_vpd_transfer(const struct world *world, const struct pci_function *function,
				uint8_t *capability)
{
	size_t address = word_at(capability, PCI_VPD_ADDR) & PCI_VPD_ADDR_MASK;
	AUTO(text_free) struct text vpd = { 0 };

	capability[PCI_VPD_ADDR + 1] ^= PCI_VPD_ADDR_F >> NBBY;
	if (pci_space_put_vpd(world, function, &vpd) == 0 && address < vpd.len)
		memcpy(capability + PCI_VPD_DATA, vpd.data + address,
		       MIN(VPD_DATA_SIZE, vpd.len - address));
}

void pci_space_read(const struct world *world, const struct pci_function *function,
		    const struct pci_config *shown, uint8_t bytes[PCI_SPACE_SIZE])
{
	const struct pci_writes *writes = function->space.writes;
	struct pci_layout layout;

	make_registers(world, function, shown, &layout);
	memcpy(bytes, layout.value, LAYOUT_SIZE);
	memset(bytes + LAYOUT_SIZE, 0, PCI_SPACE_SIZE - LAYOUT_SIZE);
	if (writes && word_at(writes->written, CAP_VPD + PCI_VPD_ADDR))
		finish_vpd_transfer(world, function, bytes + CAP_VPD);
}

/* Writing. */

/* The function has only the power states D0 and D3hot, and discards a request for another. */
static bool asks_for_missing_power_state(size_t at, uint8_t byte)
{
	uint8_t state = byte & PCI_PM_CTRL_STATE_MASK;

	return at == CAP_POWER + PCI_PM_CTRL && state != 0 && state != PCI_PM_CTRL_STATE_MASK;
}

static void write_byte(struct pci_writes *writes, const struct pci_layout *layout, size_t at,
		       uint8_t byte)
{
	uint8_t taken = layout->writable[at];
	uint8_t cleared = layout->clearable[at] & byte;

	if (asks_for_missing_power_state(at, byte))
		taken &= ~PCI_PM_CTRL_STATE_MASK;
	writes->written[at] |= taken | cleared;
	writes->value[at] = (writes->value[at] & ~taken & ~cleared) | (byte & taken);
}

/* The highest generation that one end of a link agrees to. */
static uint32_t target_speed(const struct world *world, const struct pci_function *function)
{
	uint16_t control = read_word(world, function, CAP_EXPRESS + PCI_EXP_LNKCTL2);

	/* A target of 0 means the first generation. */
	return MIN(MAX(control & PCI_EXP_LNKCTL2_TLS, 1U), function->config->max_link_speed);
}

/* The link below @port comes back with the same lanes, at the best speed that both ends allow. */
static void retrain_link(struct world *world, const struct pci_function *port)
{
	id_table_each(struct pci_function, below, world_functions_under(world, port)) {
		struct pci_config wanted = *below->config;

		if (below->bridge != port || below->physfn || !pci_is_present(below))
			continue;
		wanted.link_speed = MIN(target_speed(world, port), target_speed(world, below));
		if (wanted.link_speed != below->config->link_speed)
			pci_change(world, below, &wanted);
		return;
	}
}

int pci_space_write(struct world *world, struct pci_function *function, size_t offset,
		    const uint8_t *data, size_t len)
{
	const size_t link_control = CAP_EXPRESS + PCI_EXP_LNKCTL;
	bool reaches_link_control = offset <= link_control && link_control < offset + len;
	struct pci_layout layout;

	if (!function->space.writes)
		function->space.writes = calloc(1, sizeof(struct pci_writes));
	if (!function->space.writes)
		return -ENOMEM;
	pci_layout_make(world, function, function->config, &layout);
	for (size_t at = offset; at < MIN(offset + len, LAYOUT_SIZE); at++)
		write_byte(function->space.writes, &layout, at, data[at - offset]);

	if (reaches_link_control && (data[link_control - offset] & PCI_EXP_LNKCTL_RL) &&
	    pci_leads_down(function))
		retrain_link(world, function);
	world_emit(world, VALUES_CHANGED_OF(function->adapters));
	return 0;
}

void pci_space_forget(struct pci_function *function)
{
	free(TAKE(function->space.writes));
}

/* The keys of host files. */

static void forget_bits(struct pci_function *function, size_t offset, uint16_t bits)
{
	struct pci_writes *writes = function->space.writes;

	if (!writes)
		return;
	writes->written[offset] &= ~bits;
	writes->written[offset + 1] &= ~(bits >> NBBY);
}

void pci_space_apply_key(struct world *world, struct pci_function *function, size_t offset)
{
	if (offset == offsetof(struct pci_config, space.max_payload)) {
		forget_bits(function, CAP_EXPRESS + PCI_EXP_DEVCTL, PCI_EXP_DEVCTL_PAYLOAD);
	} else if (offset == offsetof(struct pci_config, space.max_read_request)) {
		forget_bits(function, CAP_EXPRESS + PCI_EXP_DEVCTL, PCI_EXP_DEVCTL_READRQ);
	} else if (offset == offsetof(struct pci_config, space.acs)) {
		for (struct pci_function *port = function->bridge; port; port = port->bridge)
			forget_bits(port, CAP_ACS + PCI_ACS_CTRL, UINT16_MAX);
	} else {
		return;
	}
	world_emit(world, VALUES_CHANGED);
}

/* Returns the offset of the capability with @id, or 0. The bytes may be any. */
static size_t find_capability(const uint8_t *bytes, size_t len, uint8_t id)
{
	size_t at = len > PCI_CAPABILITY_LIST ? bytes[PCI_CAPABILITY_LIST] : 0;

	for (int i = 0; i < CAPABILITIES_MAX && at && at + PCI_CAP_LIST_NEXT < len; i++) {
		if (bytes[at] == id)
			return at;
		at = bytes[at + PCI_CAP_LIST_NEXT];
	}
	return 0;
}

static size_t find_extended_capability(const uint8_t *bytes, size_t len, uint16_t id)
{
	size_t at = PCI_CFG_SPACE_SIZE;

	for (int i = 0; i < CAPABILITIES_MAX && at && at + sizeof(uint32_t) <= len; i++) {
		uint32_t header = word_at(bytes, at) | (uint32_t)word_at(bytes, at + 2) << 16;

		if (PCI_EXT_CAP_ID(header) == id)
			return at;
		at = PCI_EXT_CAP_NEXT(header);
	}
	return 0;
}

void pci_space_decode(const uint8_t *bytes, size_t len, struct pci_space_config *config)
{
	size_t express = find_capability(bytes, len, PCI_CAP_ID_EXP);
	size_t acs = find_extended_capability(bytes, len, PCI_EXT_CAP_ID_ACS);

	if (express && express + PCI_EXP_DEVCTL + sizeof(uint16_t) <= len) {
		uint16_t control = word_at(bytes, express + PCI_EXP_DEVCTL);

		config->max_payload = SMALLEST_TRANSFER
			<< ((control & PCI_EXP_DEVCTL_PAYLOAD) >> PAYLOAD_SHIFT);
		config->max_read_request = SMALLEST_TRANSFER
			<< ((control & PCI_EXP_DEVCTL_READRQ) >> READ_REQUEST_SHIFT);
	}
	/* Health checks take source validation for the sign that ACS is on. */
	if (acs && acs + PCI_ACS_CTRL + sizeof(uint16_t) <= len)
		config->acs = (word_at(bytes, acs + PCI_ACS_CTRL) & PCI_ACS_SV) != 0;
}

static struct pci_space_config decode_function(const struct world *world,
					       const struct pci_function *function)
{
	struct pci_space_config config = { .iommu = function->config->space.iommu,
					   .vpd = function->config->space.vpd };
	struct pci_layout layout;

	make_registers(world, function, function->config, &layout);
	pci_space_decode(layout.value, LAYOUT_SIZE, &config);
	return config;
}

struct pci_config pci_space_current_config(const struct world *world,
					   const struct pci_function *function)
{
	struct pci_config config = *function->config;

	config.space = decode_function(world, function);
	for (const struct pci_function *port = function->bridge; port; port = port->bridge)
		config.space.acs |= decode_function(world, port).acs;
	return config;
}
