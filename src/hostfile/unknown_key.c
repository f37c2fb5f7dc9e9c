/*
 * What to say about a key that its mapping does not take. It may be mistyped, be another tool's
 * word for a key, belong in another mapping, or be the name of a counter.
 */
#include <ctype.h>

#include "hostfile/loader.h"
#include "model/netdev.h"
#include "model/pma.h"

#define EDITS_OF_A_SLIP 1 /* So near a key is meant, even if another mapping has the typed one. */
#define EDITS_OF_A_TYPO 2

/* The mappings as a tree, and what messages call them. Included sections have no row. */
static const struct {
	enum key_section_id parent;
	const char *name;
} mappings[KEYS_END] = {
	[KEYS_HOST] = { KEYS_NONE, "the top level of the file" },
	[KEYS_KERNEL] = { KEYS_HOST, "'kernel'" },
	[KEYS_DEVICE] = { KEYS_HOST, "an entry of 'devices'" },
	[KEYS_PCI_SWITCH] = { KEYS_HOST, "an entry of 'pci_switches'" },
	[KEYS_PCI_FUNCTION] = { KEYS_HOST, "an entry of 'pci_functions'" },
	[KEYS_FIRMWARE] = { KEYS_DEVICE, "a device's 'firmware'" },
	[KEYS_PCI] = { KEYS_DEVICE, "a device's 'pci'" },
	[KEYS_FILE] = { KEYS_DEVICE, "an entry of a device's 'files'" },
	[KEYS_PORT] = { KEYS_DEVICE, "an entry of a device's 'ports'" },
	[KEYS_SMI_DEVICE] = { KEYS_DEVICE, "a device's 'smi_device'" },
	[KEYS_BOND] = { KEYS_DEVICE, "a device's 'bond'" },
	[KEYS_VERBS] = { KEYS_DEVICE, "a device's 'verbs'" },
	[KEYS_VPD] = { KEYS_PCI, "'vpd', in a device's 'pci'" },
	[KEYS_NETDEV] = { KEYS_PORT, "a port's 'netdev'" },
	[KEYS_GID] = { KEYS_PORT, "an entry of a port's 'gids'" },
	[KEYS_TRAFFIC] = { KEYS_PORT, "a port's 'traffic'" },
	[KEYS_ETHTOOL] = { KEYS_PORT, "a port's 'ethtool'" },
	[KEYS_PLANE] = { KEYS_SMI_DEVICE, "an entry of 'planes'" },
	[KEYS_LEG] = { KEYS_BOND, "an entry of a bond's 'netdevs'" },
};

/* The words that ip, netplan and the bonding driver have for some keys. */
static const struct other_word {
	enum key_section_id section;
	const char *key;
	const char *words[8];
} other_words[] = {
	{ KEYS_NETDEV,
	  "addresses",
	  { "ip", "ips", "ipv4", "ipv6", "inet", "inet6", "ip_address" } },
	{ KEYS_NETDEV, "address", { "mac", "mac_address", "macaddress", "hwaddr", "lladdr" } },
	{ KEYS_NETDEV, "tx_queue_len", { "txqueuelen", "qlen" } },
	{ KEYS_BOND, "netdevs", { "slaves", "members", "interfaces" } },
};

static const struct other_word *find_other_word(const char *typed)
{
	for (size_t i = 0; i < ARRAY_SIZE(other_words); i++)
		if (is_listed(other_words[i].words, typed))
			return &other_words[i];
	return NULL;
}

/* How many steps up and down the tree lead from one mapping to the other. */
static unsigned int steps_between(enum key_section_id from, enum key_section_id to)
{
	for (unsigned int up = 0; from != KEYS_NONE; from = mappings[from].parent, up++) {
		unsigned int down = 0;

		for (enum key_section_id at = to; at != KEYS_NONE; at = mappings[at].parent, down++)
			if (at == from)
				return up + down;
	}
	return UINT_MAX;
}

/* Switches and other functions take the keys of `pci` too, but their home is a device's. */
static bool is_home_of(enum key_section_id section, const char *name)
{
	if (key_sections[section].includes == KEYS_PCI && key_find(KEYS_PCI, name))
		return false;
	return mappings[section].name && key_find(section, name);
}

/* Appends the mappings nearest to @from that take the key @name. There may be none. */
static void put_nearest_homes(enum key_section_id from, const char *name, struct text *out)
{
	unsigned int least = UINT_MAX;

	for (enum key_section_id home = KEYS_HOST; home < KEYS_END; home++)
		if (is_home_of(home, name))
			least = MIN(least, steps_between(from, home));
	for (enum key_section_id home = KEYS_HOST; home < KEYS_END; home++)
		if (is_home_of(home, name) && steps_between(from, home) == least)
			text_printf(out, "%s%s", out->len ? ", or in " : "", mappings[home].name);
}

static bool is_statistic(const char *name)
{
	for (const struct named *row = netdev_statistic_names; row->name; row++)
		if (same(row->name, name))
			return true;
	return false;
}

/* The key under which @pair would be a counter, or NULL. Those of ethtool may have any name. */
static const char *counter_set_for(const struct doc_pair *pair, enum key_section_id section)
{
	const struct doc *value = pair->value;

	if (section == KEYS_ETHTOOL && value->kind == DOC_TEXT &&
	    isdigit((unsigned char)value->text[0]))
		return "counters";
	if (section == KEYS_PORT && pma_find(pair->key->text, NULL) >= 0)
		return "counters";
	if (key_find(section, "statistics") && is_statistic(pair->key->text))
		return "statistics";
	return NULL;
}

int loader_unknown_key(struct loader *loader, const struct doc_pair *pair,
		       enum key_section_id section)
{
	const struct doc *name = pair->key;
	const struct other_word *other = find_other_word(name->text);
	const char *counter_set = counter_set_for(pair, section);
	struct suggestion suggestion = { .typed = name->text };
	AUTO(text_free) struct text homes = { 0 };

	if (other && other->section == section)
		return loader_error(loader, name->place, "unknown key '%s'; did you mean '%s'?",
				    name->text, other->key);
	key_offer_all(section, &suggestion);
	if (suggestion.distance <= EDITS_OF_A_SLIP)
		return loader_unknown_word(loader, name, "key", &suggestion);
	if (other)
		return loader_error(loader, name->place, "unknown key '%s'; write '%s' in %s",
				    name->text, other->key, mappings[other->section].name);
	put_nearest_homes(section, name->text, &homes);
	if (homes.len)
		return loader_error(loader, name->place, "unknown key '%s' here; it belongs in %s",
				    name->text, text_string(&homes));
	if (counter_set && suggestion.distance > EDITS_OF_A_TYPO)
		return loader_error(loader, name->place,
				    "unknown key '%.80s'; if it is a counter, it belongs in '%s'",
				    name->text, counter_set);
	return loader_unknown_word(loader, name, "key", &suggestion);
}
