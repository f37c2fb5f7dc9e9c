/*
 * The configuration space of a PCI function, and its vital product data (VPD). No bytes are stored.
 * Each read makes the registers from the function as it is now, and then puts the bits that
 * programs have written over them.
 */
#ifndef MODEL_PCI_SPACE_H
#define MODEL_PCI_SPACE_H

#include "base/text.h"
#include "model/pci_config.h"

#define PCI_SPACE_SIZE 4096

struct pci_function;
struct pci_writes;
struct world;

/* It starts as { 0 }. */
struct pci_space {
	struct pci_writes *writes; /* NULL until a program writes to the function */
};

/* @shown has the ids and the link to show. It is function->config, or a changed copy of that. */
void pci_space_read(const struct world *world, const struct pci_function *function,
		    const struct pci_config *shown, uint8_t bytes[PCI_SPACE_SIZE]);

/*
 * Writes as hardware does: a read-only bit stays, and a 1 clears an error bit. The range must lie
 * within the space. Returns 0 or -ENOMEM.
 */
int pci_space_write(struct world *world, struct pci_function *function, size_t offset,
		    const uint8_t *data, size_t len);

/* Drops all that was written, for a function that leaves the bus or is freed. */
void pci_space_forget(struct pci_function *function);

/*
 * An action has set the member of struct pci_config at @offset. If that member stands for bits of
 * a register, the new value replaces what programs have written there.
 */
void pci_space_apply_key(struct world *world, struct pci_function *function, size_t offset);

/* The function's values, with those that programs have changed by writing to registers. */
struct pci_config pci_space_current_config(const struct world *world,
					   const struct pci_function *function);

/*
 * Sets the sizes in @config from the first @len bytes of any function's space. For a bridge, sets
 * @config->acs. What the bytes do not show stays as it is.
 */
void pci_space_decode(const uint8_t *bytes, size_t len, struct pci_space_config *config);

/* The one region of memory that a function other than a bridge has. */
#define PCI_REGION_SIZE (UINT64_C(32) << 20)
uint64_t pci_space_region_start(const struct pci_function *function);

/* pci_space_vpd.c */
bool pci_space_has_vpd(const struct pci_function *function);
int pci_space_put_vpd(const struct world *world, const struct pci_function *function,
		      struct text *out);

/* Finds the read-only field @keyword in any card's VPD, or the product's name for NULL. */
bool vpd_find_text(const uint8_t *vpd, size_t len, const char *keyword,
		   char text[VPD_TEXT_MAX + 1]);

#endif
