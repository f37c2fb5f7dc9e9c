/* The keys that actions can set. They are read by the same rows as in a host file. */
#include "hostfile/settings.h"

#include "hostfile/keys.h"

int setting_parse_link(struct rdmasim_port_attr *attr, const char *key, const char *text,
		       struct rdmasim_error *err)
{
	const struct key *row = key_find(KEYS_LINK, key);

	if (!row)
		return -ENOENT;
	if (key_parse(row, text, attr, err) < 0)
		return -EINVAL;
	return 0;
}

void setting_offer_link_keys(struct suggestion *suggestion)
{
	key_offer_all(KEYS_LINK, suggestion);
}

int setting_parse_traffic(struct traffic *traffic, const char *key, const char *text,
			  struct rdmasim_error *err)
{
	const struct key *row = key_find(KEYS_TRAFFIC, key);

	if (!row) {
		struct suggestion suggestion = { .typed = key };

		key_offer_all(KEYS_TRAFFIC, &suggestion);
		return suggestion_error(&suggestion, "key", err);
	}
	if (key_parse(row, text, traffic, err) < 0)
		return -EINVAL;
	return 0;
}
