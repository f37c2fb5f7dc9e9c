/* A host as the library hands it out: the core, together with its views and its actions. */
#ifndef SESSION_HOST_H
#define SESSION_HOST_H

#include "control/control.h"
#include "iface/tree.h"

/* Where the host's actions and its scenario are carried out. */
struct control *host_control(struct rdmasim_host *host);

/* The tree that holds the host's `sys` and `dev/infiniband`. */
struct tree *host_files(struct rdmasim_host *host);

/* Replaces the key `node` of the host file that is loaded next. @node must last until then. */
void host_set_node(struct rdmasim_host *host, const char *node);

/* As rdmasim_host_load_scenario(), for the text of a scenario. @name is its file's path. */
int host_load_scenario_text(struct rdmasim_host *host, const char *name, const char *text,
			    size_t len, struct rdmasim_error *err);

/* Returns -EINVAL if the host has no devices yet. Otherwise takes the scenario's due steps. */
int host_check_loaded(struct rdmasim_host *host, struct rdmasim_error *err);

#endif
