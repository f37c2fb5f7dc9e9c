/*
 * What the files of the loader share. Unless it says otherwise, a function returns 0, -ENOMEM, or
 * -EINVAL with the place and the cause of the mistake in loader->err.
 */
#ifndef HOSTFILE_LOADER_H
#define HOSTFILE_LOADER_H

#include "hostfile/doc.h"
#include "hostfile/hostfile.h"
#include "hostfile/keys.h"

struct loader {
	const struct rdmasim_host *host;
	struct arena *keep; /* holds the result */
	struct arena scratch; /* is freed when loading ends */
	struct map models; /* the models parsed so far, by their index in builtin_models */
	struct rdmasim_error *err;
	const char *error_file; /* the file that the message in err points into */
};

/* An entry of `devices`. It stands for @count devices that differ only in their identities. */
struct device_entry {
	const struct doc *doc; /* merged over the model */
	const struct doc **port_docs; /* one for each port, merged over the model's port */
	struct device_config config;
	const char *name_pattern;
	uint32_t count;
};

/* What the entries so far add up to, once each is multiplied by its count. */
struct host_totals {
	size_t devices, sub_devices, ports, values;
};

/* loader.c: errors, and checks that values of several types need. */

static inline int loader_no_memory(struct loader *loader)
{
	return error_no_memory(loader->err);
}

/* Puts @place before the cause that is in loader->err, and returns -EINVAL. */
static inline int loader_locate(struct loader *loader, struct place place)
{
	loader->error_file = place.file;
	return error_locate(loader->err, -EINVAL, place);
}

#define loader_error(loader, place, ...) \
	(error_write((loader)->err, __VA_ARGS__), loader_locate(loader, place))

/* Warns, at @place, of the cause that is in @cause. The file still loads. */
void loader_warn(struct loader *loader, struct place place, struct rdmasim_error *cause);

/* The value of @name in @map if the host file itself gives it, and not @device's model. Or NULL. */
const struct doc *loader_get_own(const struct device_config *device, const struct doc *map,
				 const char *name);

/* Puts the place of @value and @what before the cause that is in loader->err. */
int loader_bad_value(struct loader *loader, const struct doc *value, const char *what);

/* Says that @word is an unknown @what, and suggests what may have been meant. */
int loader_unknown_word(struct loader *loader, const struct doc *word, const char *what,
			const struct suggestion *suggestion);

int loader_expect(struct loader *loader, const struct doc *value, enum doc_kind kind,
		  const char *what);

/* Checks that @value can be the name of a file, and has at most @max bytes. */
int loader_check_name(struct loader *loader, const struct doc *value, const char *what, size_t max);

/* read.c: reading values as their rows describe them. */

/* Checks that @map is a mapping and has only keys of @section. Messages call it @what. */
int loader_check_keys(struct loader *loader, const struct doc *map, const char *what,
		      enum key_section_id section);

/*
 * Checks the same, and reads into @object every key that has a field or a read() and is not null.
 * The keys of an included section belong to another struct, so they are left to the caller.
 */
int loader_read_keys(struct loader *loader, const struct doc *map, const char *what,
		     enum key_section_id section, void *object);

/* Reads @value into the key's field of @object, by the key's type. */
int loader_read_field(struct loader *loader, const struct key *key, const struct doc *value,
		      void *object);

/* Reads a KEY_NUMBER, a KEY_BOOL or a KEY_CHOICE. If @value is NULL, gives the key's default. */
int loader_read_integer(struct loader *loader, const struct key *key, const struct doc *value,
			uint64_t *result);

/* Reads the key @name of @map in the same way. Its limit must fit into 32 bits. */
int loader_get_u32(struct loader *loader, const struct doc *map, enum key_section_id section,
		   const char *name, uint32_t *result);

/* Checks a KEY_TEXT. */
int loader_check_text(struct loader *loader, const struct key *key, const struct doc *value);

/* Each reads @value into a field of that type, and leaves the field alone if @value is empty. */
int loader_read_gid(struct loader *loader, const struct doc *value, uint8_t gid[16]);
int loader_read_netdev_name(struct loader *loader, const struct key *key, const struct doc *value,
			    char name[NETDEV_NAME_SIZE]);

/* unknown_key.c: refuses a key that @section lacks, and says what may have been meant. */
int loader_unknown_key(struct loader *loader, const struct doc_pair *pair,
		       enum key_section_id section);

/* The read() functions of rows. Each is defined in the file that loads its section. */
typedef int loader_read_fn(struct loader *loader, const struct key *key, const struct doc *value,
			   void *object);
loader_read_fn loader_read_kernel;
loader_read_fn loader_read_node_desc, loader_read_link_type, loader_read_files;
loader_read_fn loader_read_pci_address;
loader_read_fn loader_read_file_text, loader_read_file_raw, loader_read_file_hex;
loader_read_fn loader_read_file_error, loader_read_file_directory, loader_read_file_newline;
loader_read_fn loader_read_file_mode;
loader_read_fn loader_read_smi, loader_read_pma_counters, loader_read_moves;
loader_read_fn loader_read_counters_ext, loader_read_planes;
loader_read_fn loader_read_down_rate, loader_read_netdev, loader_read_netdev_address;
loader_read_fn loader_read_ip_addresses, loader_read_statistics;
loader_read_fn loader_read_extra_modules;

/* ethtool.c: @doc is the whole port, whose protocol and netdev must be loaded first. */
int loader_load_ethtool(struct loader *loader, const struct device_config *device,
			const struct doc *doc, struct port_config *port);

/* moves.c: reads @name as one of the events that @key names. */
int loader_find_event(struct loader *loader, const struct key *key, const struct doc *name,
		      uint32_t *event);

/* limits.c: the limits on a host as a whole. */
int loader_check_memory(struct loader *loader, struct place place);
int loader_check_device_count(struct loader *loader, size_t count, struct place place);
int loader_add_to_totals(struct loader *loader, const struct device_entry *entry,
			 struct host_totals *totals);

/* device.c */
int loader_load_entry(struct loader *loader, const struct doc *doc, struct device_entry *entry);

/* firmware.c: also chooses the entry's default name pattern. The ports must be loaded first. */
int loader_load_firmware(struct loader *loader, struct device_entry *entry);

/* port.c: @model may be NULL. @device is the entry as written, not merged over the model. */
int loader_load_ports(struct loader *loader, const struct doc *model, const struct doc *device,
		      struct device_entry *entry);

/* link.c and tables.c: @doc is the whole port. */
int loader_load_link(struct loader *loader, const struct device_config *device,
		     const struct doc *doc, struct port_config *port);
int loader_load_traffic(struct loader *loader, const struct doc *doc, struct port_config *port);
int loader_load_gids(struct loader *loader, const struct doc *doc, struct port_config *port);
int loader_load_pkeys(struct loader *loader, const struct doc *doc, struct port_config *port);

/* netdev.c: unless @doc gives the size of the port's GID table, it grows for the addresses. */
void loader_make_room_for_gids(const struct doc *doc, struct port_config *port);
/* Gives @device, which is number @copy of its entry and has ports of its own, its own addresses. */
int loader_count_up_addresses(struct loader *loader, struct device_config *device, uint32_t copy);

/* counters.c: @owner is a device or a port, and @section says which. */
int loader_load_counters(struct loader *loader, const struct doc *owner,
			 enum key_section_id section, struct counters_config *counters);

/* counters_ext.c: turns the device's rules for files of counters_ext/ into starting values. */
void loader_adopt_counters_ext(struct device_config *device);

/* smi_device.c: the ports must be loaded first. The sub-device's name may be left a pattern. */
int loader_load_smi_device(struct loader *loader, struct device_entry *entry);

/* moves.c: forgets the model's moves of counters that the host file has removed. */
void loader_drop_moves_without_counter(const struct device_config *device,
				       struct port_config *port);

/* pci.c: reads a device's `pci`, and gives the device its default `device_id`. */
int loader_load_function(struct loader *loader, const struct device_entry *entry,
			 struct device_config *device, struct pci_config *function);

/*
 * naming.c and identity.c fill in what the file leaves out, in this order.
 * entries[i] is the entry that config->devices[i] was copied from.
 */
int loader_name_devices(struct loader *loader, struct host_config *config,
			const struct device_entry **entries);
int loader_derive_identities(struct loader *loader, struct host_config *config,
			     const struct device_entry **entries);

/* doubts.c: warns of what is probably a mistake, once the host is complete. @root may be NULL. */
void loader_warn_of_doubts(struct loader *loader, const struct host_config *config,
			   const struct doc *root, const struct device_entry **entries);

#endif
