/*
 * The bytes of a PCI function. The input is first read as a configuration space and as VPD, as
 * capture does. Then it is written to functions, as a choice of function, an offset and 4 bytes.
 */
#include "fuzz.h"

#include "model/pci.h"

#define HOST "devices: [{model: connectx-7, count: 2, pci: {vpd: {part_number: P}}}]"
#define WRITES_MAX 64

static void decode(const uint8_t *data, size_t size)
{
	static const char *const keywords[] = { NULL, "PN", "SN" };
	struct pci_space_config config = { 0 };
	char text[VPD_TEXT_MAX + 1];

	pci_space_decode(data, size, &config);
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		if (vpd_find_text(data, size, keywords[i], text))
			REQUIRE(strlen(text) <= VPD_TEXT_MAX);
}

static void write_once(struct world *world, struct input *input)
{
	struct pci_function *function = pci_function_by_number(
		world->functions, 1 + take_byte(input) % world->config->function_count);
	uint8_t before[PCI_SPACE_SIZE], after[PCI_SPACE_SIZE], bytes[4];
	uint16_t offset;

	take_bytes(input, &offset, sizeof(offset));
	take_bytes(input, bytes, sizeof(bytes));
	offset %= PCI_SPACE_SIZE;
	pci_space_read(world, function, function->config, before);
	REQUIRE(pci_space_write(world, function, offset, bytes,
				MIN(sizeof(bytes), (size_t)PCI_SPACE_SIZE - offset)) == 0);
	pci_space_read(world, function, function->config, after);
	REQUIRE(memcmp(before, after, sizeof(uint32_t)) == 0); /* the ids */
	REQUIRE(function->config->link_speed >= 1 &&
		function->config->link_speed <= function->config->max_link_speed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct rdmasim_host *host = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);
	struct input input = { data, size };

	decode(data, size);
	REQUIRE(host && rdmasim_host_load_text(host, "host", HOST, strlen(HOST), NULL) == 0);
	for (int i = 0; i < WRITES_MAX && input.left; i++)
		write_once(&host->world, &input);
	rdmasim_host_free(host);
	return 0;
}
