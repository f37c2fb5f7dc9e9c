/* Gaps are what still differs between the source and the replay of the finished host file. */
#ifndef CAPTURE_GAPS_H
#define CAPTURE_GAPS_H

#include "capture/inventory.h"

/* Writes notes that cover every gap. A failure is remembered in the snapshot. */
void gaps_note(struct inventory *inventory, struct rdmasim_host *host);

#endif
