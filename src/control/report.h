/*
 * The JSON of a report. The actions `status` and `accesses` build it first, and make their tables
 * from it. Adding to a parent that is NULL, because memory ran short, does nothing.
 */
#ifndef CONTROL_REPORT_H
#define CONTROL_REPORT_H

#include <json.h>

#include "control/action.h"

static inline void report_free(struct json_object *object)
{
	json_object_put(object);
}
DEFINE_AUTO(report_free, struct json_object)

/* Each adds a member called @key, or for a NULL @key an element of an array. NULL adds a null. */
struct json_object *report_add(struct json_object *parent, const char *key,
			       struct json_object *child);
void report_add_text(struct json_object *parent, const char *key, const char *text);
void report_add_number(struct json_object *parent, const char *key, uint64_t number);

/* Returns NULL if the member is missing or null. */
struct json_object *report_member(const struct json_object *object, const char *key);

/* The member as text, or "-" if it is missing or null. */
const char *report_text(const struct json_object *object, const char *key);

/* Returns NULL past the end, and for a NULL @array. */
struct json_object *report_element(const struct json_object *array, size_t index);

/* Prints @root as the action's output. */
int report_print_json(struct action *action, struct json_object *root);

/* status_table.c: appends the tables for the JSON of `status`. */
void report_put_status_tables(struct text *out, const struct json_object *root);

#endif
