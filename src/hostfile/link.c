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

int loader_read_down_rate(struct loader *loader, const struct key *key, const struct doc *value,
			  void *object)
{
	struct port_config *port = object;
	struct rdmasim_port_attr attr = { 0 };

	if (loader_expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	if (link_parse_rate(&attr, value->text, loader->err) < 0)
		return loader_bad_value(loader, value, key->name);
	port->down_rate = (struct lanes){ .width = attr.width, .speed = attr.speed };
	return 0;
}

/* One of the keys by which the host file itself gives the port a rate, or NULL. */
static const struct doc *own_rate(const struct device_config *device, const struct doc *doc)
{
	static const char *const names[] = { "rate", "width", "speed" };
	const struct doc *value = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(names) && !value; i++)
		value = loader_get_own(device, doc, names[i]);
	return value;
}

/* A host file may describe what no real port shows, to try a tool on it, so these only warn. */
static void warn_of_unreal_link(struct loader *loader, const struct device_config *device,
				const struct doc *doc, const struct port_config *port)
{
	const struct doc *state = doc_get(doc, "state");
	const struct doc *rate = own_rate(device, doc);
	struct rdmasim_error cause;

	if (state && link_check_state(device, port->fixed.protocol, port->attr.state, &cause) < 0)
		loader_warn(loader, state->place, &cause);
	if (rate && link_check_rate(&port->supported, &port->attr, &cause) < 0)
		loader_warn(loader, rate->place, &cause);
}

int loader_load_link(struct loader *loader, const struct device_config *device,
		     const struct doc *doc, struct port_config *port)
{
	struct rdmasim_port_attr *attr = &port->attr;

	key_set_defaults(KEYS_LINK, attr);
	for (const struct key *key = key_sections[KEYS_LINK].keys; key->name; key++) {
		const struct doc *value = doc_get(doc, key->name);

		if (value && loader_read_field(loader, key, value, attr) < 0)
			return -EINVAL;
	}
	if (!doc_get(doc, "phys_state"))
		attr->phys_state = link_phys_state_of(port, attr->state);
	if (reconcile_rate(loader, doc, attr) < 0)
		return -EINVAL;
	port->gives_rate = own_rate(device, doc) != NULL;
	port->gives_lid = loader_get_own(device, doc, "lid") != NULL;
	port->gives_sm_lid = loader_get_own(device, doc, "sm_lid") != NULL;
	warn_of_unreal_link(loader, device, doc, port);
	return 0;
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
	if (traffic_check(&port->traffic, &port->attr, loader->err) < 0 ||
	    traffic_check_port(&port->traffic, port, loader->err) < 0)
		return loader_bad_value(loader, traffic, "traffic");
	return 0;
}
