/*
 * Writing the host file for an inventory. A value that the loader would refuse is left out. The
 * comparison with the source then finds the file that is wrong, and `files` puts it right.
 */
#ifndef CAPTURE_DESCRIBE_H
#define CAPTURE_DESCRIBE_H

#include "capture/inventory.h"
#include "capture/mapping.h"
#include "model/ethtool_drivers.h"

/* Appends the whole host file to @out. Returns 0 or -ENOMEM. */
int describe_host(const struct inventory *inventory, struct text *out);

/* Each function below adds its keys to @entry, which is the mapping of a device or of a port. */

void describe_firmware(const struct inventory *inventory, const struct found_device *device,
		       const struct mapping *entry);
void describe_pci(const struct inventory *inventory, const struct found_device *device,
		  const struct mapping *entry);
void describe_ports(const struct inventory *inventory, const struct found_device *device,
		    const struct mapping *entry);
void describe_files(const struct found_device *device, const struct mapping *entry);
void describe_bond(struct snapshot *snapshot, const struct found_device *device,
		   const struct mapping *entry);
void describe_ethtool(struct snapshot *snapshot, const struct found_device *device,
		      const struct found_port *port, const struct found_interface *interface,
		      const struct mapping *entry);

/* The widths and speeds that an Ethernet port supports. @attr has its rate; @model may be NULL. */
void describe_link_modes(const struct found_interface *interface, const struct port_config *model,
			 const struct rdmasim_port_attr *attr, const struct mapping *entry);

/* Adds to the mapping of a PCI function what its configuration space shows. */
void describe_pci_space(struct snapshot *snapshot, struct item *function,
			const struct mapping *pci);

/* These return a node: the value of the key `netdev`, of `vpd`, and of `pci_functions`. */
int describe_netdev(struct snapshot *snapshot, const struct found_device *device,
		    const struct found_port *port, struct document *document);
int describe_vpd(struct snapshot *snapshot, struct item *function, struct document *document);
int describe_other_functions(const struct inventory *inventory, struct document *document);

/* The driver that the port's netdev will have in the replay, unless that netdev is a bond. */
enum net_driver describe_net_driver(const struct found_device *device,
				    const struct found_port *port);

/* describe_counters.c */
void describe_pma_kind(const struct inventory *inventory, const struct found_device *device,
		       const struct mapping *entry);
void describe_device_counters(const struct inventory *inventory, const struct found_device *device,
			      const struct mapping *entry);
void describe_port_counters(const struct inventory *inventory, const struct found_device *device,
			    const struct found_port *port, const struct mapping *entry);
void describe_planes(struct snapshot *snapshot, const struct found_device *sub_device,
		     const struct mapping *entry);

/* @counters are those that the port's entry lists. */
void describe_moves(const struct inventory *inventory, const struct found_device *device,
		    const struct found_counters *counters, const struct mapping *entry);

/* The keys `subnet_prefix` and `netdev`, and the tables of GIDs and P_Keys. */
void describe_addresses(struct snapshot *snapshot, const struct found_device *device,
			const struct found_port *port, const struct mapping *entry);

/* Whether the unused slots of the device's GID table have the subnet prefix. */
bool describe_has_prefix_gids(struct snapshot *snapshot, const struct found_device *device);

#endif
