/* Building the nodes of the JSON Schema with json-c, with one check for memory at the end. */
#ifndef HOSTFILE_DESCRIBE_NODE_H
#define HOSTFILE_DESCRIBE_NODE_H

#include <json.h>
#include <rdmasim/rdmasim.h>

#include "base/text.h"

/* After a failed allocation nodes may be NULL. Adding to such a node does nothing. */
struct schema {
	const struct rdmasim_host *host;
	bool failed;
};

/* Returns @value, which then belongs to @object, or NULL. */
static inline json_object *node_put(struct schema *schema, json_object *object, const char *name,
				    json_object *value)
{
	if (object && value && json_object_object_add(object, name, value) == 0)
		return value;
	json_object_put(value);
	schema->failed = true;
	return NULL;
}

/* Returns @value, which then belongs to @array, or NULL. */
static inline json_object *node_append(struct schema *schema, json_object *array,
				       json_object *value)
{
	if (array && value && json_object_array_add(array, value) == 0)
		return value;
	json_object_put(value);
	schema->failed = true;
	return NULL;
}

/* json-c has no node for null; it uses NULL. */
static inline void node_append_null(struct schema *schema, json_object *array)
{
	if (!array || json_object_array_add(array, NULL) != 0)
		schema->failed = true;
}

static inline json_object *node_put_object(struct schema *schema, json_object *object,
					   const char *name)
{
	return node_put(schema, object, name, json_object_new_object());
}

static inline json_object *node_put_array(struct schema *schema, json_object *object,
					  const char *name)
{
	return node_put(schema, object, name, json_object_new_array());
}

static inline json_object *node_append_object(struct schema *schema, json_object *array)
{
	return node_append(schema, array, json_object_new_object());
}

static inline void node_put_string(struct schema *schema, json_object *object, const char *name,
				   const char *string)
{
	node_put(schema, object, name, json_object_new_string(string));
}

static inline void node_put_text(struct schema *schema, json_object *object, const char *name,
				 const struct text *text)
{
	if (text->failed)
		schema->failed = true;
	node_put_string(schema, object, name, text_string(text));
}

static inline void node_put_limit(struct schema *schema, json_object *object, const char *name,
				  uint64_t limit)
{
	node_put(schema, object, name, json_object_new_uint64(limit));
}

#endif
