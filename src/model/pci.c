/* Making the table of PCI functions. */
#include "model/pci.h"

struct pci_function *pci_function_by_number(struct pci_function *table, uint32_t number)
{
	return number ? &table[number - 1] : NULL;
}

struct pci_function *pci_functions_new(const struct host_config *config)
{
	struct pci_function *table = calloc(MAX(config->function_count, 1), sizeof(*table));

	if (!table)
		return NULL;
	for (uint32_t i = 0; i < config->function_count; i++) {
		const struct pci_config *described = &config->functions[i];

		table[i] = (struct pci_function){
			.config = described,
			.number = i + 1,
			.bridge = pci_function_by_number(table, described->bridge),
			.physfn = pci_function_by_number(table, described->physfn),
			.root_owner = pci_function_by_number(table, described->root_owner),
			.driver_owner = pci_function_by_number(table, described->driver_owner),
		};
	}
	for (uint32_t i = 0; i < config->function_count; i++)
		if (table[i].physfn)
			table[i].virtfn = table[i].physfn->virtfn_count++;
	return table;
}
