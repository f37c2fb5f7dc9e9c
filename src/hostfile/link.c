/* The keys of a port's link, and the traffic that flows over it. */
#include "model/link.h"

#include "hostfile/loader.h"
#include "model/traffic.h"

/* Reads @name again if it stands in the same file as @rate. */
static void reread_if_beside_rate(const struct doc *doc, const char *name, const struct doc *rate,
				  struct rdmasim_port_attr *attr)
{
	const struct doc *value = doc_get(doc, name);

	if (value && value->place.file == rate->place.file)
		key_parse(key_find(KEYS_LINK, name), value->text, attr, NULL);
}

/*
 * Reading `rate` has replaced the width and the speed. That is right if they came from the model.
 * If the same file gives them, they count, and they must agree with the rate.
 */
static int reconcile_rate(struct loader *loader, const struct doc *doc,
			  struct rdmasim_port_attr *attr)
{
	const struct doc *rate = doc_get(doc, "rate");
	uint64_t wanted = link_bits_per_second(attr);

	if (!rate)
		return 0;
	reread_if_beside_rate(doc, "width", rate, attr);
	reread_if_beside_rate(doc, "speed", rate, attr);
	if (link_bits_per_second(attr) != wanted)
		return loader_error(loader, rate->place,
				    "rate disagrees with width and speed; give rate alone, or "
				    "those two");
	return 0;
}

int loader_load_link(struct loader *loader, const struct doc *doc, struct port_config *port)
{
	struct rdmasim_port_attr *attr = &port->attr;

	key_set_defaults(KEYS_LINK, attr);
	for (const struct key *key = key_sections[KEYS_LINK].keys; key->name; key++) {
		const struct doc *value = doc_get(doc, key->name);

		if (value && loader_read_field(loader, key, value, attr) < 0)
			return -EINVAL;
	}
	if (!doc_get(doc, "phys_state"))
		attr->phys_state = link_usual_phys_state(port->fixed.protocol, attr->state);
	return reconcile_rate(loader, doc, attr);
}

int loader_load_traffic(struct loader *loader, const struct doc *doc, struct port_config *port)
{
	const struct doc *traffic = doc_get(doc, "traffic");

	key_set_defaults(KEYS_TRAFFIC, &port->traffic);
	if (!traffic)
		return 0;
	if (traffic->kind == DOC_TEXT && same_word(traffic->text, "off"))
		return 0;
	/* An unknown key is reported before any bad value. */
	if (loader_check_keys(loader, traffic, "traffic", KEYS_TRAFFIC) < 0)
		return -EINVAL;
	if (loader_read_keys(loader, traffic, "traffic", KEYS_TRAFFIC, &port->traffic) < 0)
		return -EINVAL;
	if (traffic_check(&port->traffic, &port->attr, loader->err) < 0)
		return loader_bad_value(loader, traffic, "traffic");
	return 0;
}
