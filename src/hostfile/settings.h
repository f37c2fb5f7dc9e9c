/* The keys of a host file that actions can set too, each read from one piece of text. */
#ifndef HOSTFILE_SETTINGS_H
#define HOSTFILE_SETTINGS_H

#include "base/error.h"
#include "base/suggest.h"
#include "model/config.h"

/* Sets one attribute of a port. Returns -ENOENT, with @err untouched, if @key is not one. */
int setting_parse_link(struct rdmasim_port_attr *attr, const char *key, const char *text,
		       struct rdmasim_error *err);

/* Offers every key that setting_parse_link() takes. */
void setting_offer_link_keys(struct suggestion *suggestion);

/* Sets one key of a port's traffic. An unknown @key gives -EINVAL with a suggestion. */
int setting_parse_traffic(struct traffic *traffic, const char *key, const char *text,
			  struct rdmasim_error *err);

#endif
