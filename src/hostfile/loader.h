/* What the files of the loader share. Every function reports a bad value at its place. */
#ifndef HOSTFILE_LOADER_H
#define HOSTFILE_LOADER_H

#include "base/names.h"
#include "base/suggest.h"
#include "hostfile/doc.h"
#include "hostfile/hostfile.h"

#define DESCRIPTION_SIZE_MAX (48 << 20) /* bytes of memory for what one host file describes */

/* A device as written, which `count` and `count` on its ports then multiply. */
struct entry {
	const struct doc *doc; /* merged over its model */
	const struct doc **port_docs; /* likewise, one for each port */
	struct device_config config;
	const char *name_pattern;
	uint32_t count;
};

struct loader {
	const struct rdmasim_host *host;
	struct arena *keep; /* for the result */
	struct arena scratch;
	struct map models; /* parsed, by their row in the table */
	struct rdmasim_error *err;
};

/* One key of a mapping. A table of these ends with a NULL name. */
struct key {
	const char *name;
	/* NULL for a key that is read elsewhere. @field is @offset bytes into the object. */
	int (*read)(struct loader *loader, const struct key *key, const struct doc *value,
		    void *field);
	size_t offset;
	uint64_t max;
	const struct named *names;
};

#define KEY(name, type, member, reader, ...)                                \
	{                                                                   \
		name, reader, .offset = offsetof(type, member), __VA_ARGS__ \
	}

extern const struct key host_keys[], kernel_keys[], device_keys[], port_keys[], pci_keys[];
extern const struct key netdev_keys[], gid_keys[], file_keys[];

static inline int loader_no_memory(struct loader *loader)
{
	return error_no_memory(loader->err);
}

/* fields.c */
void loader_free(struct loader *loader);
int loader_check_size(struct loader *loader, struct place place);
int expect(struct loader *loader, const struct doc *value, enum doc_kind kind, const char *what);

/* Reads each key that is not null. One that is not in @keys or @also is an error. */
int read_keys(struct loader *loader, const struct doc *map, const char *what,
	      const struct key *keys, const char *const *also, void *object);

/* Puts @what and the value's place before the cause in loader->err. */
int bad_value(struct loader *loader, const struct doc *value, const char *what);

/* Says at its place that @word is an unknown @what, and what may have been meant. */
int unknown_word(struct loader *loader, const struct doc *word, const char *what,
		 const struct suggestion *suggestion);

int read_u32(struct loader *loader, const struct key *key, const struct doc *value, void *field);
int read_u64(struct loader *loader, const struct key *key, const struct doc *value, void *field);
int read_guid(struct loader *loader, const struct key *key, const struct doc *value, void *field);
int read_string(struct loader *loader, const struct key *key, const struct doc *value, void *field);
int read_name(struct loader *loader, const struct key *key, const struct doc *value, void *field);
int read_flags(struct loader *loader, const struct key *key, const struct doc *value, void *field);

/* As read_name(), for names of 0 and 1 and a field that is a bool. */
int read_either(struct loader *loader, const struct key *key, const struct doc *value, void *field);

/* A name that becomes a file's, of at most @max bytes. */
int check_name(struct loader *loader, const struct doc *value, const char *what, size_t max);

/* counters.c: `hw_counters`, `optional_counters` and `lifespan` of a device or a port. */
int load_counters(struct loader *loader, const struct doc *owner, struct counters_config *counters);
int read_pma_counters(struct loader *loader, const struct key *key, const struct doc *value,
		      void *field);
int read_moves(struct loader *loader, const struct key *key, const struct doc *value, void *field);
/* Forgets the model's moves of counters that the host file has removed. */
void drop_idle_moves(const struct device_config *config, struct port_config *port);

/* files.c */
int read_files(struct loader *loader, const struct key *key, const struct doc *value, void *field);

/* port.c */
int load_ports(struct loader *loader, const struct doc *model, const struct doc *own,
	       struct entry *entry);
int read_netdev_name(struct loader *loader, const struct key *key, const struct doc *value,
		     void *field);

/* tables.c: @doc is the whole port. */
int load_gids(struct loader *loader, const struct doc *doc, struct port_config *port);
int load_pkeys(struct loader *loader, const struct doc *doc, struct port_config *port);

/* device.c */
int load_entry(struct loader *loader, const struct doc *doc, struct entry *entry);

/* identity.c: fills in what was left out. @entries has one for each device. */
int derive_identities(struct loader *loader, struct host_config *config,
		      const struct entry **entries);

/* pci.c */
int load_functions(struct loader *loader, struct host_config *config, const struct entry **entries);

#endif
