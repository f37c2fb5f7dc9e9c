/* JSON documents on disk. A member that is missing, or is of another type, counts as absent. */
#ifndef OCI_JSONFILE_H
#define OCI_JSONFILE_H

#include "control/report.h"

/* The file must hold one object, after a line that starts with "#!" if it has one. */
int jsonfile_read(const char *path, struct json_object **root, struct rdmasim_error *err);

/* Appends @root as one line. */
int jsonfile_put(struct text *out, struct json_object *root);

/* The members of @object, which may be NULL. The first two give NULL for an absent one. */
struct json_object *jsonfile_list(const struct json_object *object, const char *key);
const char *jsonfile_text(const struct json_object *object, const char *key);
bool jsonfile_flag(const struct json_object *object, const char *key);

/* Whether the list @key of @object holds the text @word. */
bool jsonfile_list_has(const struct json_object *object, const char *key, const char *word);

static inline size_t jsonfile_length(const struct json_object *list)
{
	return list ? json_object_array_length(list) : 0;
}

/* Adds @text as it is, byte for byte. Returns whether it could. */
bool jsonfile_add_text(struct json_object *parent, const char *key, const char *text);
bool jsonfile_add_flag(struct json_object *parent, const char *key, bool flag);

#endif
