/* Reading a port's counters from the output of perfquery, with or without -x. */
#include "capture/text/scan.h"
#include "model/pma.h"

/* The names that perfquery has today and had before version 1.5.9, and the file of the counter. */
static const struct {
	const char *name, *old_name, *file;
} counter_names[] = {
	{ "SymbolErrorCounter", "SymbolErrors", "symbol_error" },
	{ "LinkErrorRecoveryCounter", "LinkRecovers", "link_error_recovery" },
	{ "LinkDownedCounter", "LinkDowned", "link_downed" },
	{ "PortRcvErrors", "RcvErrors", "port_rcv_errors" },
	{ "PortRcvRemotePhysicalErrors", "RcvRemotePhysErrors", "port_rcv_remote_physical_errors" },
	{ "PortRcvSwitchRelayErrors", "RcvSwRelayErrors", "port_rcv_switch_relay_errors" },
	{ "PortXmitDiscards", "XmtDiscards", "port_xmit_discards" },
	{ "PortXmitConstraintErrors", "XmtConstraintErrors", "port_xmit_constraint_errors" },
	{ "PortRcvConstraintErrors", "RcvConstraintErrors", "port_rcv_constraint_errors" },
	{ "LocalLinkIntegrityErrors", "LinkIntegrityErrors", "local_link_integrity_errors" },
	{ "ExcessiveBufferOverrunErrors", "ExcBufOverrunErrors",
	  "excessive_buffer_overrun_errors" },
	{ "VL15Dropped", "", "VL15_dropped" },
	{ "PortXmitData", "XmtData", "port_xmit_data" },
	{ "PortRcvData", "RcvData", "port_rcv_data" },
	{ "PortXmitPkts", "XmtPkts", "port_xmit_packets" },
	{ "PortRcvPkts", "RcvPkts", "port_rcv_packets" },
	{ "PortXmitWait", "XmtWait", "port_xmit_wait" },
	{ "PortUnicastXmitPkts", "", "unicast_xmit_packets" },
	{ "PortUnicastRcvPkts", "", "unicast_rcv_packets" },
	{ "PortMulticastXmitPkts", "", "multicast_xmit_packets" },
	{ "PortMulticastRcvPkts", "", "multicast_rcv_packets" },
};

/* Returns the port with that LID among those that the text has shown so far, if it is the only. */
static struct told_port *port_with_lid(struct scan *scan, uint64_t lid)
{
	static struct told_port several;
	struct facts *facts = scan->facts;
	struct told_port *port;

	for (; scan->ports_indexed < facts->all_ports.len; scan->ports_indexed++) {
		uint64_t key;

		port = facts->all_ports.items[scan->ports_indexed];
		key = fact_number(&port->is, FACT_LID, 0);
		if (map_get(&scan->ports_by_lid, key))
			port = &several;
		if (map_put(&scan->ports_by_lid, key, port) < 0)
			snapshot_no_memory(facts->snapshot);
	}
	port = map_get(&scan->ports_by_lid, lid);
	return lid && port != &several ? port : NULL;
}

/* As in "Lid 2 port 1 (CapMask: 0x5A00)". Port 0 is the port that has the LID. */
static struct told_port *port_in_heading(struct scan *scan, const char *target)
{
	const char *lid = after_prefix(target, "Lid ");
	const char *after_lid = strstr(target, " port ");
	uint64_t number = after_lid ? strtoull(after_lid + strlen(" port "), NULL, 10) : 0;
	struct told_port *port = lid ? port_with_lid(scan, strtoull(lid, NULL, 10)) : NULL;

	return port && (!number || number == port->number) ? port : NULL;
}

static bool read_heading(struct scan *scan, const char *line)
{
	const char *target = after_prefix(line, "Port counters: ") ?:
		after_prefix(line, "Port extended counters: ");

	if (!target)
		return false;
	scan_begin_output(scan);
	scan->counted_port = scan->queried_port ?: port_in_heading(scan, target);
	if (!scan->counted_port)
		notes_at(scan->facts, scan->lines.place,
			 "these counters are left out, as their LID and port are not those of "
			 "exactly one port above them");
	return true;
}

static void tell_counter(struct scan *scan, const char *name, uint64_t value)
{
	struct told_port *port = scan->counted_port;

	for (size_t i = 0; i < ARRAY_SIZE(counter_names); i++) {
		int counter;

		if (!same(name, counter_names[i].name) && !same(name, counter_names[i].old_name))
			continue;
		/* Counters only grow, so the larger value is the later one, or the wider one. */
		counter = pma_find(counter_names[i].file, NULL);
		port->counters[counter] = MAX(port->counters[counter], value);
		return;
	}
	if (value && !strstr(name, "Select"))
		notes_at(scan->facts, scan->lines.place,
			 "this counter is left out, as host files have no key for it");
}

/* A counter's line is "PortXmitData:....................31250000". */
bool perfquery_read_line(struct scan *scan, char *line)
{
	char *colon = line + strcspn(line, ": ");
	char *digits;
	uint64_t value;

	if (read_heading(scan, line))
		return true;
	if (!scan->counted_port || colon == line || !after_prefix(colon, ":."))
		return false;
	*colon = '\0';
	digits = colon + 1 + strspn(colon + 1, ".");
	digits[strcspn(digits, " ")] = '\0';
	if (scan->lines.unfinished || parse_number(digits, UINT64_MAX, &value, NULL) < 0)
		scan_note_bad_value(scan, "counter");
	else
		tell_counter(scan, line, value);
	return true;
}
