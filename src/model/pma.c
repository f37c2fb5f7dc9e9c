/* The table of PMA counters. The names are those of the files in counters/. */
#include "model/pma.h"

#include "base/suggest.h"

const struct pma_field pma_fields[RDMASIM_PMA_COUNTERS] = {
	{ "symbol_error", 32, 16, 0 },
	{ "link_error_recovery", 48, 8, 0 },
	{ "link_downed", 56, 8, 0 },
	{ "port_rcv_errors", 64, 16, 0 },
	{ "port_rcv_remote_physical_errors", 80, 16, 0 },
	{ "port_rcv_switch_relay_errors", 96, 16, 0 },
	{ "port_xmit_discards", 112, 16, 0 },
	{ "port_xmit_constraint_errors", 128, 8, 0 },
	{ "port_rcv_constraint_errors", 136, 8, 0 },
	{ "local_link_integrity_errors", 152, 4, 0 },
	{ "excessive_buffer_overrun_errors", 156, 4, 0 },
	{ "VL15_dropped", 176, 16, 0 },
	{ "port_xmit_data", 192, 32, 64 },
	{ "port_rcv_data", 224, 32, 128 },
	{ "port_xmit_packets", 256, 32, 192 },
	{ "port_rcv_packets", 288, 32, 256 },
	{ "port_xmit_wait", 320, 32, 0 },
	{ "unicast_xmit_packets", 0, 0, 320 },
	{ "unicast_rcv_packets", 0, 0, 384 },
	{ "multicast_xmit_packets", 0, 0, 448 },
	{ "multicast_rcv_packets", 0, 0, 512 },
};

const struct pma_ext_file pma_ext_files[COUNTERS_EXT_FILES] = {
	{ "port_xmit_data_64", RDMASIM_PMA_XMIT_DATA },
	{ "port_rcv_data_64", RDMASIM_PMA_RCV_DATA },
	{ "port_xmit_packets_64", RDMASIM_PMA_XMIT_PACKETS },
	{ "port_rcv_packets_64", RDMASIM_PMA_RCV_PACKETS },
	{ "port_unicast_xmit_packets", RDMASIM_PMA_UNICAST_XMIT_PACKETS },
	{ "port_unicast_rcv_packets", RDMASIM_PMA_UNICAST_RCV_PACKETS },
	{ "port_multicast_xmit_packets", RDMASIM_PMA_MULTICAST_XMIT_PACKETS },
	{ "port_multicast_rcv_packets", RDMASIM_PMA_MULTICAST_RCV_PACKETS },
};

int pma_find(const char *name, struct rdmasim_error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (int i = 0; i < RDMASIM_PMA_COUNTERS; i++)
		if (same(pma_fields[i].name, name))
			return i;
	for (int i = 0; i < RDMASIM_PMA_COUNTERS; i++)
		suggestion_offer(&suggestion, pma_fields[i].name);
	return suggestion_error(&suggestion, "PMA counter", err);
}
