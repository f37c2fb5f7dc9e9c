/* A driver that does what a test tells it to. It uses the public driver API alone. */
#ifndef TESTS_SCRIPTED_H
#define TESTS_SCRIPTED_H

#include <rdmasim/driver.h>

/* Two ports. The device counts `whole`; each port `first`, `second`, and optionally `extra`. */
#define SCRIPTED "{driver: scripted, name: dev, ports: [{pkeys: [0xffff], count: 2}]}"

/* All zero is a healthy device. What can go wrong on a port goes wrong on the second. */
struct script {
	int probe, query_device, get_port_immutable, query_port, modify_hw_stat; /* errnos */
	int device_read, port_read; /* in place of get_hw_stats's result, unless 0 */
	bool no_queries, no_get_hw_stats, no_device_allocator, no_port_allocator, no_modify;
	bool no_device_set, no_history, no_port_set, no_descriptors, optional_first;
	bool partial; /* a read of one counter refreshes only that one */
	bool no_pma, pma_fails;
	uint16_t pma_mask;

	unsigned int probes, removes, reads, switches, port_sets; /* calls so far */
};

extern struct script script;
extern const struct rdmasim_driver scripted_driver;

#endif
