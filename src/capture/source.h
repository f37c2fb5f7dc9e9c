/* Where a snapshot's items come from: this machine, a directory or an archive. */
#ifndef CAPTURE_SOURCE_H
#define CAPTURE_SOURCE_H

#include "capture/snapshot.h"

/* @from is a directory, an archive, "-" for an archive on standard input, or NULL for /sys. */
int source_open(struct snapshot *snapshot, const char *from, struct rdmasim_error *err);

/* Adds those members of an archive that a capture may need. */
int source_read_archive(struct snapshot *snapshot, int fd, struct rdmasim_error *err);

/* Takes an item's content, target or children from the source, unless that is already done. */
void source_load(struct snapshot *snapshot, struct item *item);

#endif
