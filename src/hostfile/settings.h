/* The keys of a host file that actions can set too, each read from one piece of text. */
#ifndef HOSTFILE_SETTINGS_H
#define HOSTFILE_SETTINGS_H

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "model/config.h"

/* Sets one attribute of a port. Returns -ENOENT, with @err untouched, if @key is not one. */
int setting_parse_link(struct rdmasim_port_attr *attr, const char *key, const char *text,
		       struct rdmasim_error *err);

bool setting_is_link_key(const char *key);

/* Offers every key that setting_parse_link() takes. */
void setting_offer_link_keys(struct suggestion *suggestion);

/* Sets one key of a port's traffic. An unknown @key gives -EINVAL with a suggestion. */
int setting_parse_traffic(struct traffic *traffic, const char *key, const char *text,
			  struct rdmasim_error *err);

/* A new value for one key of a device, or of its PCI function. */
struct setting {
	enum {
		SETTING_FIELD, /* a member of struct rdmasim_device_attr, with its bytes in @value
				*/
		SETTING_LABEL, /* such a member that points to text */
		SETTING_NAME,
		SETTING_PCI, /* a member of struct pci_config, with its bytes in @value */
		SETTING_LIMIT, /* a member of struct verbs_limits, likewise */
	} kind;
	const char *key; /* without "pci/" */
	size_t offset, size;
	uint8_t value[RDMASIM_NODE_DESC_SIZE];
};

/* Whether @key is a key of a device, or starts with "pci/", "device/" or "verbs/". */
bool setting_is_device_key(const char *key);

/* Whether @key, without such a start, is a key of `pci`. */
bool setting_is_pci_key(const char *key);
bool setting_is_verbs_key(const char *key);

/* Whether @key is pci/sriov_numvfs, which changes the hardware rather than a field. */
bool setting_is_vf_count(const char *key);

/* Checks @text as the value of such a key. A key that cannot change gives the reason. */
int setting_parse_device(const char *key, const char *text, struct setting *setting,
			 struct rdmasim_error *err);

/*
 * Each appends the value of a key, in a form that sets it. Returns 0, -ENOMEM, or -ENOENT if there
 * is no such key, or it has no single field. @function is NULL for a device without one.
 */
int setting_show_link(const struct rdmasim_port_attr *attr, const char *key, struct text *out);
int setting_show_limit(const struct verbs_limits *limits, const char *key, struct text *out);
int setting_show_device(const struct rdmasim_device_attr *attr, const struct pci_config *function,
			const char *key, struct text *out);

/* Appends, from a new line on, the keys that setting_parse_device() takes. */
void setting_list_device_keys(struct text *out);

/* Offers the keys of a device that can change, but not those of its PCI function. */
void setting_offer_device_keys(struct suggestion *suggestion);

/*
 * Each returns -EINVAL if @text is a valid value of that key of `pci`, but an unlikely one: a node
 * that the host lacks, or a class whose last two digits seem to be missing.
 */
int setting_check_numa_node(const struct host_config *config, const char *text,
			    struct rdmasim_error *err);
int setting_check_class(const char *text, struct rdmasim_error *err);

#endif
