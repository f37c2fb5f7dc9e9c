/* Where a snapshot's items come from: this machine, a directory, an archive or a text. */
#ifndef CAPTURE_SOURCE_H
#define CAPTURE_SOURCE_H

#include "base/textfile.h"
#include "capture/snapshot.h"

#define SOURCE_TEXT_MIB_MAX (TEXTFILE_SIZE_MAX >> 20)

/* @from is a directory, an archive or a text; "-" for standard input; or NULL for /sys. */
int source_open(struct snapshot *snapshot, const char *from, struct rdmasim_error *err);

/* Adds those members of an archive that a capture may need. */
int source_read_archive(struct snapshot *snapshot, int fd, struct rdmasim_error *err);

/* The same, for a stream from which @head has already been read. */
int source_read_archive_after(struct snapshot *snapshot, const struct text *head, int fd,
			      struct rdmasim_error *err);

/* Makes a text the source. @name is what messages call it. */
void source_set_text(struct snapshot *snapshot, const char *name, const char *data, size_t len);

/* Appends a command's output, which may be larger than an item. Returns 0 or a negative errno. */
int source_read_whole(struct snapshot *snapshot, const struct item *file, struct text *out);

/* Takes an item's content, target or children from the source, unless that is already done. */
void source_load(struct snapshot *snapshot, struct item *item);

#endif
