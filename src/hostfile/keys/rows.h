/*
 * What the tables of keys are written with. After changing a row, run scripts/generate. The order
 * of the rows is the order in which a message about an unknown key lists them.
 */
#ifndef HOSTFILE_KEYS_ROWS_H
#define HOSTFILE_KEYS_ROWS_H

#include "hostfile/keys.h"
#include "hostfile/loader.h"

#define FIELD(type, member) .offset = offsetof(type, member), .size = sizeof(((type *)0)->member)
#define DEFAULT(value) .has_default = true, .default_value = (value)

/* Puts the value of a numeric macro into a row's text. */
#define TEXT_OF(macro) TEXT_OF_EXPANDED(macro)
#define TEXT_OF_EXPANDED(value) #value

extern const struct key keys_of_host[], keys_of_kernel[];
extern const struct key keys_of_device[], keys_of_firmware[], keys_of_pci[], keys_of_file[];
extern const struct key keys_of_port[], keys_of_link[], keys_of_netdev[], keys_of_gid[];
extern const struct key keys_of_traffic[], keys_of_smi_device[], keys_of_plane[];
extern const struct key keys_of_pci_space[], keys_of_vpd[], keys_of_ethtool[];
extern const struct key keys_of_bond[], keys_of_leg[], keys_of_pci_switch[], keys_of_pci_function[];
extern const struct key keys_of_vf_settings[], keys_of_verbs[];
extern const struct named key_pci_speeds[];

int key_read_vf_settings(struct loader *loader, const struct key *key, const struct doc *value,
			 void *object);
loader_read_fn key_read_verbs;

/* The entries of collections that more than one table has. */
extern const struct key key_of_counter_value, key_of_file_content;
extern const struct key key_of_pci_switch, key_of_pci_function;

/* A device and a port can each have a set of counters, and both describe it with these rows. */
/* clang-format off */
#define COUNTER_SET_KEYS \
	{ \
		.name = "hw_counters", \
		.type = KEY_COUNTER_SET, \
		.item = &key_of_counter_value, \
		.max = COUNTERS_MAX, \
		.name_max = KEY_COUNTER_NAME_MAX, \
		.unit = "counters, together with `optional_counters`", \
		.help = "The counters in the directory hw_counters/, in index order. Give a " \
			"mapping from names to starting values, or a list of names that start " \
			"at 0. With mlx5 and mlx4, this gives values to the driver's counters. " \
			"A name is any file name but lifespan.", \
	}, \
	{ \
		.name = "optional_counters", \
		.type = KEY_COUNTER_SET, \
		.item = &key_of_counter_value, \
		.max = COUNTERS_MAX, \
		.name_max = KEY_COUNTER_NAME_MAX, \
		.unit = "counters, together with `hw_counters`", \
		.help = "Counters that only netlink shows, once they are switched on. Write " \
			"them like `hw_counters`.", \
	}, \
	{ \
		.name = "lifespan", \
		.type = KEY_NUMBER, \
		.max = LIFESPAN_MAX_MS, \
		DEFAULT(10), \
		.help = "Milliseconds for which hw_counters/ caches its values. The device " \
			"and each port have a lifespan of their own.", \
	}
/* clang-format on */

#endif
