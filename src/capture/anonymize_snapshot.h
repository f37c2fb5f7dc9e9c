/*
 * Anonymizing the names and the notes of a snapshot. A public name is the name that the result has.
 * It is the source's own name unless the snapshot has an anonymizer. Contents are anonymized as
 * they are read, by item_read().
 */
#ifndef CAPTURE_ANONYMIZE_SNAPSHOT_H
#define CAPTURE_ANONYMIZE_SNAPSHOT_H

#include "capture/snapshot.h"

/*
 * These three show the anonymizer what it will meet, and must come before anything is anonymized.
 * The first looks for the machine's name around @sys_dir, which may be NULL. The second reads the
 * files that say who a device is. The third reads every file of a device.
 */
void anonymize_learn_machine(struct snapshot *snapshot, struct item *sys_dir);
void anonymize_learn_identity(struct snapshot *snapshot, struct item *device_dir);
void anonymize_learn_files(struct snapshot *snapshot, struct item *dir);

/* The items of one directory get different public names. */
const char *anonymize_item_name(struct snapshot *snapshot, struct item *item);

/* Returns the child of @dir that has this public name, or NULL. @dir may be NULL. */
struct item *anonymize_find_child(struct snapshot *snapshot, struct item *dir, const char *name);

/* Anonymizes the notes that have been added since snapshot->public_notes was last set. */
void anonymize_notes(struct snapshot *snapshot);

#endif
