/* The kernel's codes and their names, as sysfs prints them and as people type them. */
#ifndef MODEL_CODES_H
#define MODEL_CODES_H

#include "base/names.h"
#include "model/config.h"

extern const struct named node_type_names[], state_names[], phys_state_names[];
extern const struct named protocol_names[], pma_kind_names[], feature_names[], module_names[];
extern const struct named gid_type_names[];

enum gid_type { GID_TYPE_V1, GID_TYPE_V2 };

const char *gid_type_name(const struct rdmasim_gid *gid);

/* Reads a name from @table, a number, or both together as sysfs prints them: "4: ACTIVE". */
int code_parse(const char *text, const struct named *table, uint32_t *code,
	       struct rdmasim_error *err);

#endif
