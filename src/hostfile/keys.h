/*
 * The keys of a host file. Each key is defined once, as a row in one of the tables in keys/. The
 * loader, the actions, capture, the JSON Schema, the manual and completion all read those rows.
 *
 *	const struct key *key = key_find(KEYS_PORT, "sm_sl");
 *
 *	if (value <= key->max && !key_is_default(key, value))
 *		write_it_out(key->name, value);
 */
#ifndef HOSTFILE_KEYS_H
#define HOSTFILE_KEYS_H

#include "base/names.h"
#include "base/suggest.h"
#include "model/config.h"

/* The constants that derived defaults are made from. */
#define KEY_DEFAULT_MTU_ETHERNET 1500
#define KEY_DEFAULT_MTU_INFINIBAND 2044
#define KEY_DEFAULT_FIRST_LID 2 /* LID 1 is left for a subnet manager. */
#define KEY_DEFAULT_CLASS_ETHERNET 0x020000
#define KEY_DEFAULT_CLASS_INFINIBAND 0x020700
#define KEY_DEFAULT_TOTAL_VFS 127
#define KEY_DEFAULT_SMI_NAME "smi%d"

#define IPOIB_ADDRESS_SIZE 20 /* bytes in a netdev's address on InfiniBand; it ends in a GID */
#define KEY_COUNTER_NAME_MAX 255 /* bytes in the name of a counter, which is that of its file */

/* A section is the set of keys that one kind of mapping takes. */
enum key_section_id {
	KEYS_NONE,
	KEYS_HOST, /* the top level of the file */
	KEYS_KERNEL,
	KEYS_DEVICE,
	KEYS_FIRMWARE, /* only the help; the drivers have the capabilities and their defaults */
	KEYS_PCI, /* includes KEYS_PCI_SPACE */
	KEYS_PCI_SPACE,
	KEYS_FILE,
	KEYS_PORT, /* includes KEYS_LINK */
	KEYS_LINK, /* the attributes of a port, which the action `set` takes too */
	KEYS_NETDEV,
	KEYS_GID,
	KEYS_TRAFFIC,
	KEYS_SMI_DEVICE,
	KEYS_PLANE,
	KEYS_BOND,
	KEYS_LEG,
	KEYS_PCI_SWITCH,
	KEYS_PCI_FUNCTION,
	KEYS_VPD,
	KEYS_ETHTOOL,
	KEYS_VF_SETTINGS,
	KEYS_VERBS,
	KEYS_END
};

enum key_type {
	/* Single values that key_parse() reads. */
	KEY_NUMBER, /* from min to max */
	KEY_VERSION, /* a number that must equal the default */
	KEY_BOOL,
	KEY_CHOICE, /* one of names */
	KEY_CODE, /* one of names, or a number, or both as sysfs prints them */
	KEY_GUID,
	KEY_SUBNET_PREFIX,
	KEY_LINK_RATE,
	KEY_TRAFFIC_RATE,
	KEY_SHARE,

	/* Other single values. */
	KEY_TEXT, /* at most max bytes */
	KEY_FILE_NAME, /* text that becomes the name of a file */
	KEY_NETDEV_NAME, /* the same, but empty for no netdev */
	KEY_GID,
	KEY_PCI_ADDRESS,
	KEY_HARDWARE_ADDRESS,
	KEY_HEX, /* at most max bytes, as hexadecimal digits */
	KEY_ERRNO,
	KEY_FILE_MODE,
	KEY_MODEL,
	KEY_DRIVER,
	KEY_CAPABILITY,
	KEY_OFF, /* the word "off" */

	/* Collections. If one has a max, that is its largest number of entries. */
	KEY_CHOICES, /* a list of names, whose values are bits */
	KEY_MAPPING, /* the keys of section */
	KEY_LIST, /* a list of item */
	KEY_TABLE, /* a list of item from slot 0, or a mapping from slots to item */
	KEY_COUNTER_SET, /* a mapping from any names, or those in names, to item; or a list of names
			  */
	KEY_PMA_COUNTERS, /* a mapping from the names of the files in counters/ to item */
	KEY_MOVES, /* a mapping from names to the paths of counters */
	KEY_FILES, /* a mapping from paths to item */

	KEY_IGNORED,
};

struct doc;
struct loader;

/* A table of keys ends with a NULL name. */
struct key {
	const char *name;
	enum key_type type;
	int64_t min; /* The only negative number that a key can allow is -1. */
	uint64_t max;
	const struct named *names;
	const struct key *item; /* describes each entry of a collection */
	/* The keys of a KEY_MAPPING. A key of another type may also be given as such a mapping. */
	enum key_section_id section;
	bool required;

	/* A key has a constant default, or a derived one, or else it is zero or empty. */
	bool has_default;
	int64_t default_value;
	const char *derived_default; /* says how the loader finds it; follows "Default: " */

	const char *help; /* whole sentences, with `backquotes` around keys */
	const char *unit; /* what max counts, if it is not obvious from the type */
	const char *noun; /* what messages call a bad name */
	const char *too_small; /* replaces the usual message about a number below min */
	const char *hint; /* follows a refusal of the value: names the key that may be meant */
	size_t name_max; /* for a KEY_COUNTER_SET without names: bytes in a counter's name */

	/*
	 * Where the value goes in the struct that the section describes. The loader reads it there
	 * by its type, or calls read() with that whole struct. A key with neither a field nor
	 * read() depends on other keys, so the code that loads its section asks for it by name.
	 */
	size_t offset, size;
	int (*read)(struct loader *loader, const struct key *key, const struct doc *value,
		    void *object);
};

struct key_section {
	const char *name; /* as `rdmasim keys` takes it */
	const char *summary; /* follows the name in a heading */
	const char *help; /* what holds for all of its keys; may be NULL */
	const struct key *keys;
	enum key_section_id includes; /* a section whose keys are written in the same mapping */
	const char *ignored_prefix; /* keys that start so are allowed, and mean nothing */
};

extern const struct key_section key_sections[KEYS_END];

/* Returns NULL if neither @section nor a section that it includes has the key. */
const struct key *key_find(enum key_section_id section, const char *name);

/* Offers every key that key_find() would find. */
void key_offer_all(enum key_section_id section, struct suggestion *suggestion);

/*
 * Whether leaving the key out gives @value, on a device without a model. @value is a number, a
 * value from the key's names, or a set of such bits. False if the default is derived.
 */
bool key_is_default(const struct key *key, int64_t value);

/* Gives each field of @object, the struct that @section describes, its constant default. */
void key_set_defaults(enum key_section_id section, void *object);

/*
 * Reads @text into the key's field of @object, for the first group of types above. Returns 0, or
 * -EINVAL with the cause in @err, or -ERANGE with a cause that already names the key.
 */
int key_parse(const struct key *key, const char *text, void *object, struct rdmasim_error *err);

/* Stores @value in the key's field of @object, which is an integer or a bool. */
void key_store(const struct key *key, void *object, uint64_t value);

/* The derived default of a netdev's `mtu`, on a port with @protocol. */
uint32_t key_default_mtu(uint32_t protocol);

/* The derived default of `node_type`, for a device whose first port has @protocol. */
uint32_t key_default_node_type(uint32_t protocol);

/* The kinds of device that `rdma link add` makes. Each name is also that of a built-in model. */
extern const struct named key_link_types[];

#endif
