/* The link modes of ethtool that an Ethernet port can have. Each is a bit in a set. */
#ifndef MODEL_LINK_MODES_H
#define MODEL_LINK_MODES_H

#include "model/config.h"

#define LINK_MODE_BITS 103 /* as many as Linux 6.12 knows */
#define LINK_MODE_WORDS howmany(LINK_MODE_BITS, 32)

static inline bool link_mode_is_set(const uint32_t modes[LINK_MODE_WORDS], unsigned int bit)
{
	return modes[bit / 32] & BIT(bit % 32);
}

/* The kernel's name for a bit that link_modes_of() can set. */
const char *link_mode_name(unsigned int bit);

/* Sets @modes to those of a port that has all the widths and speeds in @lanes. */
void link_modes_of(struct lanes lanes, uint32_t modes[LINK_MODE_WORDS]);

/* The widths and speeds that @modes use. A mode that no simulated port has adds nothing. */
struct lanes link_modes_lanes(const uint32_t modes[LINK_MODE_WORDS]);

#endif
