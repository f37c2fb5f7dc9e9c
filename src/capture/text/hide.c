/* Anonymizing the facts. Each goes to the anonymizer as sysfs spells it, and is then read back. */
#include "capture/anonymize.h"
#include "capture/text/decide.h"
#include "model/address.h"

/* The anonymizer must have seen every address before its results are used. */
enum pass { LEARN, REPLACE };

static const char *hide_text(struct snapshot *snapshot, const char *text)
{
	AUTO(text_free) struct text hidden = { 0 };

	if (anonymize_text(snapshot->anonymizer, text, &hidden) < 0)
		snapshot_no_memory(snapshot);
	return snapshot_string(snapshot, text_string(&hidden));
}

static void hide_fact(struct snapshot *snapshot, struct subject *subject, enum fact_id id,
		      enum pass pass)
{
	AUTO(text_free) struct text text = { 0 };
	struct fact *hidden;

	if (!subject->facts[id])
		return;
	/* Ports may share a fact, which must not be replaced twice. */
	hidden = snapshot_alloc(snapshot, sizeof(*hidden));
	if (!hidden)
		return;
	*hidden = *subject->facts[id];
	fact_put(&text, id, hidden);
	if (text.failed)
		snapshot_no_memory(snapshot);
	if (id == FACT_SUBNET_PREFIX) {
		hidden->number = anonymize_prefix(snapshot->anonymizer, hidden->number);
	} else if (fact_kinds[id].form == FORM_TEXT) {
		hidden->text = hide_text(snapshot, text_string(&text));
	} else if (parse_guid(hide_text(snapshot, text_string(&text)), &hidden->number, NULL) < 0) {
		hidden->number = 0;
	}
	if (pass == REPLACE)
		subject->facts[id] = facts_fits(id, hidden) ? hidden : NULL;
}

static void hide_gid(struct snapshot *snapshot, struct told_gid *gid, enum pass pass)
{
	AUTO(text_free) struct text text = { 0 };
	const char *hidden;

	if (gid_put(&text, gid->raw) < 0)
		snapshot_no_memory(snapshot);
	hidden = hide_text(snapshot, text_string(&text));
	if (pass == REPLACE && parse_gid(hidden, gid->raw, NULL) < 0)
		memset(gid->raw, 0, sizeof(gid->raw));
}

static void hide_addresses(struct snapshot *snapshot, struct told_address *address)
{
	for (; address; address = address->next)
		address->public_text = hide_text(snapshot, address->text);
}

static void hide_device(struct snapshot *snapshot, struct told_device *device, enum pass pass)
{
	hide_fact(snapshot, &device->is, FACT_NODE_GUID, pass);
	hide_fact(snapshot, &device->is, FACT_SYS_IMAGE_GUID, pass);
	each_told_port(port, device) {
		vec_each(gid, &port->gids)
			hide_gid(snapshot, *gid, pass);
		hide_fact(snapshot, &port->is, FACT_SUBNET_PREFIX, pass);
		hide_fact(snapshot, &port->is, FACT_NETDEV_ADDRESS, pass);
		hide_fact(snapshot, &port->is, FACT_NETDEV, pass);
		if (port->netdev)
			hide_addresses(snapshot, port->netdev->addresses);
	}
	device->public_name = hide_text(snapshot, device->is.name);
}

void hide_identities(struct facts *facts)
{
	vec_each(device, &facts->devices)
		(*device)->public_name = (*device)->is.name;
	if (!facts->snapshot->anonymizer)
		return;
	for (enum pass pass = LEARN; pass <= REPLACE; pass++)
		vec_each(device, &facts->devices)
			hide_device(facts->snapshot, *device, pass);
}
