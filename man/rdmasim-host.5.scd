rdmasim-host(5)

# NAME

rdmasim-host - the file that describes a simulated RDMA host

# DESCRIPTION

A host file is YAML or JSON. Its keys are the names that sysfs uses. Only
*devices*, and each device's *model* or *driver*, are required. *rdmasim check*
reports a wrong file as _FILE_:_LINE_:_COLUMN_: and the cause. *rdmasim hosts*
and *rdmasim models* print the built-in files, and *rdmasim capture* writes one
for a real machine.

Editors can complete a file from the JSON Schema that is installed as
share/rdmasim/host.schema.json.

# EXAMPLE

```
kernel:
  hz: 250
devices:
  - model: connectx-7
    count: 8                # mlx5_0 to mlx5_7
    ports:
      - protocol: ib
        traffic: {tx: 100Gb/s, rx: 80Gb/s}
  - model: connectx-3
    name: old0
    firmware: {diag_per_port: false}
    pci: {address: 0000:81:00.0, numa_node: 1}
    files:
      board_id: null
      ports/1/counters/symbol_error: N/A (no PMA)
      ports/1/lid: {raw: ""}
      ports/1/rate: {error: EINVAL}
  - driver: generic
    name: odd0
    ports:
      - hw_counters: {bytes_out: 0}
        traffic: {tx: 1Gb/s}
        moves:
          tx_bytes: [hw_counters/bytes_out]
          link_down: [counters/link_downed]
```

# SYNTAX

The file is UTF-8 or UTF-16, with or without a byte-order mark, and with any
line ending. Anchors and merge keys work. An unknown or repeated key, a tab as
YAML indentation, a second document and a tag such as !!binary are refused.

- Text stays as typed: 2.10 is not 2.1, and no is not false.
- Numbers are decimal, or hexadecimal after 0x.
- Names of values take any letter case, and sysfs's spelling too: InfiniBand,
  "4: ACTIVE" (in quotes, because of the colon and space).
- A GUID is 0002:c903:00a1:b2c0 or 0x0002c90300a1b2c0. A GID is an IPv6 or IPv4
  address. No address needs quotes.
- A rate is 100G, 100 Gbps, 100 Gb/sec or 12.5GB/s. 100gb and 100GB are refused,
  since they could be bits or bytes.

Over a model, mappings merge key by key, null removes a key, and lists replace.
Each entry of *ports* merges over the model's port at that position, or its
last. A key that is left out has the model's value, or else the default below,
or else is zero or empty. Identities that are _derived_ follow from the device's
position, so they are distinct and the same on every run.

To use one file for many nodes, give each a name, with the key *node* or the
option *--node*. The derived GUIDs and MAC addresses, and the GIDs that are made
from them, then also follow from a hash of that name. A subnet has only 49,150
LIDs to give, so two names can get the same LID by chance. Names that differ only
in the number at their end, such as gpu001 and gpu002, get LIDs in turn, and share
none until the LIDs run out. Identities that the file gives stay as they are.

# KEYS

Each section below is one kind of mapping, with its keys in order of name.
*rdmasim keys* _SECTION_ [_KEY_] prints the same text.

; scripts/generate writes from here on, from the rows in src/hostfile/keys/.
## host: the top level of the file

Keys that start with *x-* are ignored. They are a place to keep YAML
anchors.

*$schema*
	Tells an editor where the JSON Schema is. rdmasim ignores it.

*devices*
	The RDMA devices, in order of index. At most 4096 devices. The keys of an
	entry are listed under device. This key is required.

*kernel*
	The settings of the simulated kernel. The keys of the mapping are listed
	under kernel.

*node*
	The name of this node in a cluster. The GUIDs, LIDs and MAC addresses that
	are derived then differ from node to node. The option --node replaces it. At
	most 253 bytes.

*numa_nodes*
	How many NUMA nodes /sys/devices/system/node shows. The machine's CPUs are
	dealt among them. A number from 1 to 64. Default: the machine's own nodes
	stay in place.

*pci_functions*
	PCI functions that are no adapters, such as GPUs, and bridges. At most 4096
	functions. The keys of an entry are listed under pci_function.

*pci_switches*
	PCIe switches. A function's key *switch* puts it behind one. At most 1024
	switches. The keys of an entry are listed under pci_switch.

*version*
	The version of the file's format. It can only be 1. Default: 1.

## kernel: the simulated kernel

*extra_modules*
	Further modules that are loaded, such as nvidia_peermem. A name is made of
	letters, digits, dashes and underscores. At most 24 modules.

*hz*
	The frequency of the kernel's timer. Each *lifespan* is rounded to its
	ticks. A number from 1 to 10000. Default: 1000.

*mlx5_version*
	What /sys/module/mlx5_core/version says. If it is empty there is no such
	file, as with the driver that comes with Linux. At most 63 bytes. Default:
	6.12.0.

*modules*
	The modules of the RDMA core that are loaded. The modules of the drivers
	follow from the devices. A list of: ib_umad, ib_uverbs, ib_cm, rdma_cm,
	ib_core. Default: ib_umad, ib_uverbs, ib_cm, rdma_cm.

*netns*
	Whether RDMA devices are shared among network namespaces. One of: shared,
	exclusive. Default: shared.

## device: an entry of devices

A device needs a *model* or a *driver*. Start from a model, and give only
the keys that should differ from it.

*board_id*
	The text of the file board_id. At most 1024 bytes.

*bond*
	Makes this the RDMA device of a bond, such as mlx5_bond_0. Its card gets a
	PCI function and a netdev for each leg, and its port's netdev is the bond.
	The keys of the mapping are listed under bond.

*count*
	How many such devices there are. A number from 0 to 4096. Default: 1.

*device_cap_flags*
	The capability flags that *rdma dev* shows. A number of 64 bits.

*device_id*
	The part number. A number from 0 to 0xffff. Default: the PCI device id.

*driver*
	The simulated driver. mlx5 and mlx4 bring their own counters and features.
	The generic driver has only the counters and features that the file lists.
	One of: generic, mlx4, mlx5.

*driver_id*
	The kernel's number for the driver. It selects a libibverbs provider. A
	number from 0 to 0xffffffff.

*ethernet_cap_flags*
	Replaces *device_cap_flags* if every port is Ethernet. Models use this. A
	model's value gives way to the host file's *device_cap_flags*. A number of
	64 bits. Default: the same as *device_cap_flags*.

*features*
	What the device can do:

	- uverbs: it has a uverbs device.
	- modify_device: node_desc can be written.
	- modify_hw_stat: optional counters can be switched on and off.
	- qp_counters: queue pairs can be bound to counters.
	- netns: it can move to another network namespace.
	- dim: adaptive moderation is on at the start.
	- mac_guid: the node GUID follows from the MAC address.
	- parent_file: the file parent names the netdev.
	- round_cq: the size of a CQ is a power of two, less one.
	- odp: it has on-demand paging.
	- driver_qps: it has driver-private queue pairs.
	- prefix_gids: on InfiniBand, an unused GID slot holds the subnet prefix.
	- shared_guid: the first port's GUID is the node GUID.

	A list of: uverbs, modify_device, modify_hw_stat, qp_counters, netns, dim,
	mac_guid, parent_file, round_cq, odp, driver_qps, prefix_gids, shared_guid.

*files*
	Adds, replaces or removes files, by their path below the device. A path may
	hold \*. At most 8192 paths. The keys of an entry are listed under file.

*firmware*
	Switches capabilities of the driver's firmware on and off. The keys of the
	mapping are listed under firmware.

*fw_ver*
	The text of the file fw_ver, which is the firmware's version. At most 63
	bytes.

*hca_type*
	The text of the file hca_type. At most 1024 bytes.

*hw_counters*
	The counters in the directory hw_counters/, in index order. Give a mapping
	from names to starting values, or a list of names that start at 0. With mlx5
	and mlx4, this gives values to the driver's counters. A name is any file
	name but lifespan. A name has at most 255 bytes. A value has 64 bits. At
	most 4096 counters, together with *optional_counters*.

*hw_rev*
	The text of the file hw_rev. At most 1024 bytes.

*iwarp_cap_flags*
	The same, if the first port is iWARP. A number of 64 bits. Default: the same
	as *ethernet_cap_flags*.

*lifespan*
	Milliseconds for which hw_counters/ caches its values. The device and each
	port have a lifespan of their own. A number from 0 to 10000. Default: 10.

*link_type*
	Makes this a software device, which *rdma link delete* can remove. One of:
	rxe, siw.

*mac_from_guid*
	Whether a MAC address that the file leaves out is made from the first three
	and the last three bytes of the node GUID, as on real cards. Default: true
	for a bond, and otherwise false.

*model*
	Starts from a real adapter: a driver, and values for the other keys.
	*rdmasim models* lists the models and prints them. One of: connectx-3,
	connectx-5, connectx-6, connectx-6-dx, connectx-7, connectx-8, bluefield-3,
	efa, e810, bnxt-re, hfi1, rxe, siw.

*name*
	The name of the device. %d in it becomes the lowest free number. With a
	*count* above 1, the name needs a %d. At most 63 bytes. Default: the
	driver's pattern, such as mlx5_%d.

*node_desc*
	The text of the file node_desc, which describes the node. At most 64 bytes.

*node_guid*
	The GUID of the node. Default: derived from the device's position.

*node_type*
	The kind of node. A switch has only port 0. One of: CA, switch, router,
	RNIC, usNIC, usNIC UDP, unspecified, or a number. Default: CA, or RNIC if
	the first port is iWARP.

*optional_counters*
	Counters that only netlink shows, once they are switched on. Write them like
	*hw_counters*. A name has at most 255 bytes. A value has 64 bits. At most
	4096 counters, together with *hw_counters*.

*pci*
	The PCI function that the device sits on. A device without it is virtual.
	The keys of the mapping are listed under pci.

*pma*
	Which performance counters the ports have under counters/:

	- none: no counters.
	- basic: counters of 32 bits at most.
	- no-ietf: data and packets are counted in 64 bits.
	- extended: unicast and multicast packets are counted too.
	- opa: data is counted in flits of 8 bytes.

	One of: none, basic, no-ietf, extended, opa. Default: extended if a port has
	the key *counters*, or *moves* names a counter under counters/, and
	otherwise none.

*ports*
	The ports of the device. Each entry merges over the model's port. At most
	1023 ports. The keys of an entry are listed under port. Default: the model's
	ports, or else one port.

*rdma*
	Whether the adapter has an RDMA device. If not, it has only its PCI function
	and its netdevs, and actions know it as nic%d or by its *name*. Default:
	true.

*smi_device*
	Adds an SMI sub-device, as *rdma dev add NAME type SMI* does. Give its name,
	such as smi%d, or a mapping. The device needs *multiplane* in its
	*firmware*, which connectx-8 has. The sub-device has a port for each plane,
	and takes subnet management packets in place of the device. At most 63
	bytes. The keys of the mapping are listed under smi_device.

*sys_image_guid*
	The GUID of the system image. Default: the same as *node_guid*.

*uverbs_abi*
	The ABI version of the uverbs device. A number from 0 to 0xffffffff.
	Default: 1.

*vendor_id*
	The vendor's IEEE OUI. A number from 0 to 0xffffff.

*verbs*
	How many objects of verbs the device holds, and how large they can be. The
	keys of the mapping are listed under verbs.

## firmware: the capabilities of a device's firmware

Each capability is true, false or ethernet. Write ethernet for a capability
that is true only if the first port is Ethernet. A model may change the
defaults.

*bond*
	The default name of the device is mlx5_bond_%d. For mlx5. Default: false.

*bth_opcode*
	The optional counters cc_rx_cnp_pkts and cc_tx_cnp_pkts need this. For mlx5.
	Default: true.

*cc_query_allowed*
	Adds the congestion counters rp_\* and np_\* to hw_counters. For mlx5.
	Default: true.

*diag_per_port*
	Each port has hw_counters too, and not only the device. For mlx4. Default:
	true.

*enhanced_error_q_counters*
	Adds the error counters req_\* and resp_\* to hw_counters. For mlx5. Default:
	true.

*max_qp_cnt*
	Without this, there are no hw_counters at all. For mlx5. Default: true.

*multi_port*
	One device spans several ports. For mlx5. Default: false.

*multiplane*
	An SMI sub-device can be added, over netlink or by *smi_device*. For mlx5.
	Default: false.

*out_of_seq_cnt*
	Adds out_of_sequence to hw_counters. For mlx5. Default: true.

*outer_ip_version*
	The optional counter cc_rx_ce_pkts can be switched on. For mlx5. Default:
	true.

*peers_joined*
	With *multi_port*, the ports after the first are present. For mlx5. Default:
	true.

*q_counter_aggregation*
	With *q_counter_other_vport*, representor ports have their own counters. For
	mlx5. Default: true.

*q_counter_other_vport*
	With *q_counter_aggregation*, representor ports have their own counters. For
	mlx5. Default: true.

*rdma_counters*
	Adds the optional counters rdma_tx_\* and rdma_rx_\*, such as rdma_tx_bytes
	and rdma_rx_packets. For mlx5. Default: false.

*retransmission_q_counters*
	Adds duplicate_request, packet_seq_err and the other retransmission counters
	to hw_counters. For mlx5. Default: true.

*roce*
	Ethernet ports do RoCE. For mlx5. Default: true.

*roce_accl*
	Adds roce_adp_\* and roce_slow_restart\* to hw_counters. For mlx5. Default:
	true.

*rts2rts_qp_counters_set_id*
	A running queue pair can be bound to a counter. For mlx5. Default: true.

*rx_bth_opcode*
	With *bth_opcode*, the optional counter cc_rx_cnp_pkts is listed. For mlx5.
	Default: true.

*rx_icrc_encapsulated_counter*
	Adds rx_icrc_encapsulated to hw_counters. For mlx5. Default: true.

*source_vhca_port*
	A device with *multi_port* needs this to switch optional counters on. For
	mlx5. Default: true.

*switchdev*
	The ports are representors, and the last port is the uplink. For mlx5.
	Default: false.

*tx_bth_opcode*
	With *bth_opcode*, the optional counter cc_tx_cnp_pkts is listed. For mlx5.
	Default: true.

*vf*
	The device is a virtual function, which has no hw_counters. For mlx4.
	Default: false.

*vport_counters*
	The driver answers the queries behind counters/, instead of the firmware,
	and always with extended counters. For mlx5. Default: true.

## pci: the PCI function of a device

*address*
	The address of the function, such as 0000:81:00.0. Leave it out if the
	device has a *count* above 1. Default: derived from the device's position.

*bound*
	Whether the driver is bound to the function at the start. If not, the
	function is on the bus, but has no RDMA device and no netdev, as after a
	probe that has failed. Default: true.

*class*
	The class code, which says whether this is an InfiniBand or an Ethernet
	controller. It has six hexadecimal digits, of which *lspci -n* prints the
	first four. A shorter one gets a warning. A number from 0 to 0xffffff.
	Default: 0x020700 if the first port is InfiniBand, and otherwise 0x020000.

*current_link_speed*
	The speed at which the PCIe link runs. The unit may be left out. One of: 2.5
	GT/s, 5.0 GT/s, 8.0 GT/s, 16.0 GT/s, 32.0 GT/s, 64.0 GT/s, Unknown. Default:
	the lower of *max_link_speed* and *root_port_max_link_speed*.

*current_link_width*
	The number of lanes that the PCIe link uses. A number from 0 to 32. Default:
	the lower of *max_link_width* and *root_port_max_link_width*.

*device*
	The device id. A number from 0 to 0xffff. Default: the device's *device_id*.

*driver*
	The name of the PCI driver, such as mlx5_core. At most 63 bytes.

*max_link_speed*
	The highest speed of the PCIe link. The unit may be left out. One of: 2.5
	GT/s, 5.0 GT/s, 8.0 GT/s, 16.0 GT/s, 32.0 GT/s, 64.0 GT/s, Unknown.

*max_link_width*
	The number of lanes that the PCIe link has. A number from 0 to 32.

*numa_node*
	The NUMA node, or -1 for none. A node beyond *numa_nodes* gets a warning. A
	number from -1 to 1023. Default: -1.

*physfn*
	Makes this a virtual function. Give the device name or the address of its
	physical function. At most 63 bytes.

*revision*
	The revision id. A number from 0 to 255.

*root_port_max_link_speed*
	The highest speed of the root port, or of the switch's port, above the
	function. One of: 2.5 GT/s, 5.0 GT/s, 8.0 GT/s, 16.0 GT/s, 32.0 GT/s, 64.0
	GT/s, Unknown. Default: that of the switch's port, or else the same as
	*current_link_speed*.

*root_port_max_link_width*
	The number of lanes of that port. A number from 0 to 32. Default: that of
	the switch's port, or else the same as *max_link_width*.

*sriov_numvfs*
	How many virtual functions there are at the start. Each takes after this
	device, and has one port. Those that name it as their *physfn* count too. A
	number from 0 to 255.

*sriov_offset*
	How far the first virtual function is from this function. A number from 1 to
	0xffff. Default: such that they follow the physical functions of the bus.

*sriov_stride*
	How far each virtual function is from the one before. A number from 1 to
	0xffff. Default: 1, or the distance between those that the file lists.

*sriov_totalvfs*
	How many virtual functions there can be. A number from 0 to 0xffff. Default:
	127 if the function has a virtual function, and otherwise 0.

*sriov_vf_device*
	The device id of the virtual functions that *sriov_numvfs* makes. A number
	from 0 to 0xffff. Default: that of the first that the file lists, or else
	the same as *device*.

*subsystem_device*
	The subsystem device id. A number from 0 to 0xffff.

*subsystem_vendor*
	The subsystem vendor id. A number from 0 to 0xffff.

*switch*
	Puts the function behind a downstream port of its own, on the switch of that
	name in *pci_switches*. It gets its address from there, and its NUMA node
	unless it gives one. At most 63 bytes.

*vendor*
	The vendor id. A number from 0 to 0xffff.

*vf_settings*
	For a function with *physfn*, what its physical function has set for it. The
	keys of the mapping are listed under vf_settings.

## pci_space: more keys of a PCI function, which its configuration space shows

Write these directly in the mapping *pci*, beside its other keys.

*acs*
	Whether Access Control Services are on in the root port and the downstream
	ports above the function. They send peer-to-peer traffic through the CPU,
	which slows GPUDirect.

*iommu*
	Whether the function is behind an IOMMU. It then has the link iommu_group,
	to a group of its own in /sys/kernel/iommu_groups.

*max_payload*
	The largest payload of a PCIe packet, in bytes, which lspci calls
	MaxPayload. The bridges above the function start with the same size. One of:
	128, 256, 512, 1024, 2048, 4096. Default: 256.

*max_read_request*
	The most bytes that the function asks for in one read, which lspci calls
	MaxReadReq. One of: 128, 256, 512, 1024, 2048, 4096. Default: 4096.

*vpd*
	The vital product data, in the file vpd. Give null for a card without any. A
	virtual function has none. The keys of the mapping are listed under vpd.

## file: an entry of a device's files

To remove a file, give null. To set its text, give the text. For anything
else, give a mapping. It may have a *mode*, and must have exactly one of the
other keys below.

A path with \* changes the files that it matches. Any other path also adds
its file, and the directories on the way to it. No step of a path may be
empty, . or .., so a path cannot leave the device.

Rules reach all that is below device/, as the action *file* does. A rule
that cannot fire, or that adds a failing file, gives a warning when the host
file is loaded. To add a failing file on purpose, give it a *mode*.

*directory*
	Write true to make an empty directory.

*error*
	The errno, such as EINVAL, that reading the file or listing the directory
	gives.

*hex*
	The exact content of the file, as pairs of hexadecimal digits. At most 65536
	bytes.

*mode*
	The file's read and write permissions, in octal, such as 0644.

*newline*
	Write false to keep the file's live value but drop its last newline.

*raw*
	The exact content of the file, with no newline added. At most 65536 bytes.

*text*
	The content of the file. A newline is added to it. At most 65536 bytes.

## port: an entry of a device's ports

The state, the rate and the LIDs of a port are listed under link.

*count*
	How many such ports there are. A number from 0 to 1023. Default: 1.

*counters*
	Starting values for the files under counters/, such as {symbol_error: 3}.
	The counters are: symbol_error, link_error_recovery, link_downed,
	port_rcv_errors, port_rcv_remote_physical_errors,
	port_rcv_switch_relay_errors, port_xmit_discards,
	port_xmit_constraint_errors, port_rcv_constraint_errors,
	local_link_integrity_errors, excessive_buffer_overrun_errors, VL15_dropped,
	port_xmit_data, port_rcv_data, port_xmit_packets, port_rcv_packets,
	port_xmit_wait, unicast_xmit_packets, unicast_rcv_packets,
	multicast_xmit_packets, multicast_rcv_packets.

*counters_ext*
	Adds counters_ext/, where vendors' kernels repeat the data and packet
	counters. A number that the device's *files* gives to one of these files
	adds that file too, and is the value from which it counts on. Default:
	false.

*down_phys_state*
	The physical state that the port takes when it has no link. One of: Sleep,
	Polling, Disabled, PortConfigurationTraining, LinkUp, LinkErrorRecovery, Phy
	Test, or a number. Default: Polling on InfiniBand, and otherwise Disabled.

*down_rate*
	The rate that the port shows while its link is down. Write it like *rate*.
	Default: on mlx5 and mlx4, what the real driver shows, and otherwise the
	rate stays.

*ethtool*
	What *ethtool* shows about the port's netdev. Without a netdev, this gets a
	warning. The keys of the mapping are listed under ethtool.

*gid_table_size*
	The number of slots in the GID table. A number from 0 to 32768. Default:
	just enough for the port's GIDs.

*gids*
	The GID table. Give a list that starts at slot 0, or a mapping from slots.
	Each entry is a GID or a mapping. To start with an empty table, write *gids:
	null*. At most 32768 slots. The keys of an entry are listed under gid.
	Default: if the file gives no slot 0, that slot gets a GID made from the
	port's GUID or MAC address. A roce port then gets the same GID in slot 1, as
	RoCE v2.

*hw_counters*
	The counters in the directory hw_counters/, in index order. Give a mapping
	from names to starting values, or a list of names that start at 0. With mlx5
	and mlx4, this gives values to the driver's counters. A name is any file
	name but lifespan. A name has at most 255 bytes. A value has 64 bits. At
	most 4096 counters, together with *optional_counters*.

*lifespan*
	Milliseconds for which hw_counters/ caches its values. The device and each
	port have a lifespan of their own. A number from 0 to 10000. Default: 10.

*moves*
	Makes counters count events, as in {tx_bytes: [hw_counters/bytes_out]}.
	Write each counter as hw_counters/NAME or counters/NAME. The data and packet
	counters under counters/ follow traffic without this key. A word is 4 bytes,
	and a flit is 8. The events are: tx_bytes, rx_bytes, tx_packets, rx_packets,
	tx_words, rx_words, tx_flits, rx_flits, tx_unicast, rx_unicast,
	tx_multicast, rx_multicast, tx_ce, rx_ce, tx_cnp, rx_cnp, tx_send, rx_send,
	tx_write, rx_write, tx_read, rx_read, tx_atomic, rx_atomic,
	tx_read_response, rx_read_response, tx_sequence_nak, rx_sequence_nak,
	tx_rnr_nak, rx_rnr_nak, tx_ip4_bytes, rx_ip4_bytes, tx_ip4_packets,
	rx_ip4_packets, tx_ip6_bytes, rx_ip6_bytes, tx_ip6_packets, rx_ip6_packets,
	loss, duplicate, link_down, link_up, rx_write_immediate, no_buffer,
	ack_timeout, retries_exceeded, rnr_retries_exceeded, send_error, send_flush,
	receive_error, receive_flush, receive_too_long, tx_access_nak,
	rx_access_nak, rx_invalid_nak. At most 1024 counters in all.

*netdev*
	The port's network interface. Give its name, which may hold %d, or a
	mapping. For a port without one, write null. Tools see the netdev beside the
	machine's interfaces, but no packet passes it. Ports that give the same name
	share one netdev. A card gets a warning if that comes from a *count*, or if
	the name is lo. The name has at most 15 bytes. The keys of the mapping are
	listed under netdev. Default: an Ethernet port has a netdev with a derived
	name, and any other port has none.

*on_ethernet*
	Defaults for the port's other keys, which apply if its protocol is neither
	ib nor opa. The keys of the mapping are listed under port.

*on_infiniband*
	Defaults for the port's other keys, which apply if its protocol is ib or
	opa. Models use this for adapters that can be InfiniBand or Ethernet. The
	keys of the mapping are listed under port.

*on_iwarp*
	Takes the place of *on_ethernet* if the port's protocol is iwarp. The keys
	of the mapping are listed under port.

*optional_counters*
	Counters that only netlink shows, once they are switched on. Write them like
	*hw_counters*. A name has at most 255 bytes. A value has 64 bits. At most
	4096 counters, together with *hw_counters*.

*pkey_table_size*
	The number of slots in the P_Key table. A number from 0 to 32768. Default:
	just enough for *pkeys*.

*pkeys*
	The P_Key table. Give a list of numbers that starts at slot 0, or a mapping
	from slots to numbers. At most 32768 slots. Default: empty, but an mlx5 or
	mlx4 port with neither this key nor *pkey_table_size* has the one P_Key
	0xffff.

*protocol*
	What the port speaks. A roce port does both RoCE v1 and RoCE v2. One of: ib,
	opa, roce, roce-v2, iwarp, raw-ethernet, unknown. Default: ib.

*smi*
	Write false for an InfiniBand port that takes no subnet management packets.
	Default: true.

*supported_speeds*
	The speeds that the port supports and has enabled. They stay when the link
	comes up slower. Any other speed gets a warning. A list of: SDR, DDR, QDR,
	FDR10, FDR, EDR, HDR, NDR, XDR, invalid. Default: the port's *speed*, and no
	other gets a warning.

*supported_widths*
	The widths that the port supports and has enabled. They stay when the link
	comes up narrower. Any other width gets a warning. A list of: 1X, 2X, 4X,
	8X, 12X, invalid. Default: the port's *width*, and no other gets a warning.

*traffic*
	The traffic that flows from the start, such as {tx: 100Gb/s, rx: 50%}. For
	none, write off. The keys of the mapping are listed under traffic.

## link: more keys of a port, which the action set can change

Write these directly in the port's mapping, beside its other keys.

*cap_mask*
	The port's capability mask. A number from 0 to 0xffffffff.

*cap_mask2*
	The port's second capability mask. A number from 0 to 0xffff.

*lid*
	The port's LID. A number from 0 to 0xffffffff. Default: on InfiniBand, the
	lowest free LID from 2.

*lid_mask_count*
	The LID mask count (LMC). A number from 0 to 7.

*phys_state*
	The physical state of the port. One of: Sleep, Polling, Disabled,
	PortConfigurationTraining, LinkUp, LinkErrorRecovery, Phy Test, or a number.
	Default: LinkUp, or *down_phys_state* for a port that is DOWN. An iWARP port
	that is INIT is PortConfigurationTraining.

*rate*
	Sets *width* and *speed* at once. Write it as sysfs does, 100 Gb/sec (2X
	HDR), or write 100G to get the usual lanes for that rate.

*sm_lid*
	The LID of the subnet manager. A number from 0 to 0xffffffff.

*sm_sl*
	The service level of the subnet manager. A number from 0 to 31.

*speed*
	The speed of one lane. One of: SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR,
	XDR, invalid. Default: without a model, EDR on mlx5, QDR on mlx4, and
	otherwise invalid.

*state*
	The logical state of the port. A real Ethernet port is only DOWN or ACTIVE,
	so any other state gets a warning there, except on the generic driver
	without a model. One of: NOP, DOWN, INIT, ARMED, ACTIVE, ACTIVE_DEFER, or a
	number. Default: ACTIVE.

*subnet_prefix*
	The subnet prefix, such as fe80:: or fe80:0000:0000:0000. Default: on
	InfiniBand, the prefix of GID 0.

*width*
	The number of lanes. The X may be left out. One of: 1X, 2X, 4X, 8X, 12X,
	invalid. Default: without a model, 4X on mlx5 and mlx4, and otherwise
	invalid.

## netdev: the netdev of a port

*address*
	The hardware address: 6 bytes, or 20 on InfiniBand, with colons between
	them. Default: derived from the port's position.

*addresses*
	The IP addresses, such as 192.0.2.10/24 or 2001:db8::1/64. With a *count* of
	devices or ports, they count up. A RoCE port gets GIDs for each. At most
	1024 addresses.

*alias*
	The text that *ip link* shows as the alias, and sysfs as ifalias. At most
	255 bytes.

*mtu*
	The MTU, in bytes. One above what a card's driver takes gets a warning. A
	number from 0 to 65536. Default: 1500, or 2044 on InfiniBand.

*name*
	The name of the netdev. %d in it becomes the lowest free number. The name
	has at most 15 bytes. Default: derived from the port's position.

*statistics*
	Starting values for the files under statistics/, such as {rx_dropped: 3}.
	The names are: rx_packets, tx_packets, rx_bytes, tx_bytes, rx_errors,
	tx_errors, rx_dropped, tx_dropped, multicast, collisions, rx_length_errors,
	rx_over_errors, rx_crc_errors, rx_frame_errors, rx_fifo_errors,
	rx_missed_errors, tx_aborted_errors, tx_carrier_errors, tx_fifo_errors,
	tx_heartbeat_errors, tx_window_errors, rx_compressed, tx_compressed,
	rx_nohandler. A value has 64 bits.

*tx_queue_len*
	The length of the transmit queue, in packets. A number from 0 to 0xffffffff.
	Default: 1000, or 256 on InfiniBand.

*up*
	Whether the netdev has been set up. An Ethernet netdev that is down holds
	its port's link down. An InfiniBand port stays ACTIVE. Default: true.

## gid: an entry of a port's gids

*gid*
	The GID, as an IPv6 or IPv4 address.

*netdev*
	The name of the netdev that the GID belongs to. The name has at most 15
	bytes. Default: the port's netdev.

*type*
	The type of the GID. An IPv4 address is not RoCE v2 by itself: write {gid:
	192.0.2.1, type: RoCE v2}. One of: IB/RoCE v1, RoCE v2. Default: RoCE v2 on
	a roce-v2 port, and otherwise IB/RoCE v1.

## traffic: the traffic on a port, which the action traffic can change

See also *rdmasim-actions*(7).

*ce*
	The share of received packets that are marked Congestion Experienced. A
	share such as 1% or 0.01.

*cnp*
	The share of received packets that are congestion notifications (CNPs). A
	share such as 1% or 0.01.

*loss*
	The share of received packets that are out of sequence. A share such as 1%
	or 0.01.

*pause*
	The share of time for which the port is paused by the frames that it
	receives. It sends only in the rest of the time. A share such as 1% or 0.01.

*priority*
	The priority of the packets, and of the pauses. A number from 0 to 7.
	Default: 3.

*rx*
	How fast the port receives. A rate such as 100Gb/s or 12.5GB/s, or a share
	of the link such as 50%.

*size*
	The number of bytes in a packet. A number from 1 to 1073741824. Default:
	4096.

*tx*
	How fast the port sends. A rate such as 100Gb/s or 12.5GB/s, or a share of
	the link such as 50%.

*tx_pause*
	The share of time for which the port pauses its peer. It receives only in
	the rest of the time. A share such as 1% or 0.01.

## smi_device: the SMI sub-device of a device

It is registered after all devices, and again whenever its device is
plugged. It has that device's identity, PCI function, LID, tables and link
state.

*files*
	Adds, replaces or removes files, by their path below the sub-device. At most
	8192 paths. The keys of an entry are listed under file.

*name*
	The name of the sub-device. %d in it becomes the lowest free number. At most
	63 bytes. Default: smi%d.

*node_desc*
	The text of the sub-device's file node_desc. At most 64 bytes. Default: the
	device's.

*planes*
	More about the first ports of the sub-device. mlx5 makes four ports, however
	many are listed. At most 1023 planes. The keys of an entry are listed under
	plane.

## plane: an entry of an SMI sub-device's planes

*counters*
	Starting values for the files under counters/. Each plane then counts its
	share of the traffic on the device's port. An error counter that is left at
	0 shows that port's errors. The counters are: symbol_error,
	link_error_recovery, link_downed, port_rcv_errors,
	port_rcv_remote_physical_errors, port_rcv_switch_relay_errors,
	port_xmit_discards, port_xmit_constraint_errors, port_rcv_constraint_errors,
	local_link_integrity_errors, excessive_buffer_overrun_errors, VL15_dropped,
	port_xmit_data, port_rcv_data, port_xmit_packets, port_rcv_packets,
	port_xmit_wait, unicast_xmit_packets, unicast_rcv_packets,
	multicast_xmit_packets, multicast_rcv_packets.

## bond: the bond of a device

*legs*
	How many PCI functions the card has. Each has one leg of the bond. A number
	from 2 to 4. Default: 2.

*name*
	The name of the bond's netdev. %d in it becomes the lowest free number. The
	port's *netdev* may not give another name. The name has at most 15 bytes.
	Default: the name of the port's *netdev*, or else bond%d.

*netdevs*
	The legs' netdevs, one for each leg. Each is a name or a mapping. At most 4
	names. The keys of an entry are listed under leg. Default: such as ens9f0np0
	and ens9f1np1.

## leg: an entry of a bond's netdevs

*alias*
	The text that *ip link* shows as the alias, and sysfs as ifalias. At most
	255 bytes.

*carrier*
	Write false for a leg whose link is down at the start. Default: true.

*ethtool*
	Takes the place of the port's *ethtool* for this leg. The keys of the
	mapping are listed under ethtool.

*name*
	The name of the leg's netdev. The name has at most 15 bytes. Default: such
	as ens9f0np0.

*statistics*
	Starting values for the files under statistics/. The bond adds them to its
	own. The names are: rx_packets, tx_packets, rx_bytes, tx_bytes, rx_errors,
	tx_errors, rx_dropped, tx_dropped, multicast, collisions, rx_length_errors,
	rx_over_errors, rx_crc_errors, rx_frame_errors, rx_fifo_errors,
	rx_missed_errors, tx_aborted_errors, tx_carrier_errors, tx_fifo_errors,
	tx_heartbeat_errors, tx_window_errors, rx_compressed, tx_compressed,
	rx_nohandler. A value has 64 bits.

## pci_switch: an entry of pci_switches

The keys of *pci* describe the switch's upstream port, but for those of
addresses, drivers and SR-IOV. By default the switch has 16 lanes at 32
GT/s, and the ids of a Broadcom PEX890xx.

*count*
	How many such switches there are, each below a root port of its own. The
	functions of an entry with a *count* are dealt among them in turn. A number
	from 1 to 1024. Default: 1.

*downstream_max_link_speed*
	The highest speed of each downstream port. One of: 2.5 GT/s, 5.0 GT/s, 8.0
	GT/s, 16.0 GT/s, 32.0 GT/s, 64.0 GT/s, Unknown. Default: the same as
	*max_link_speed*.

*downstream_max_link_width*
	The number of lanes of each downstream port. A number from 0 to 32. Default:
	the same as *max_link_width*.

*name*
	The name by which a function's key *switch* finds this entry. At most 63
	bytes. This key is required.

## pci_function: an entry of pci_functions

The keys of *pci* describe the function, but for *physfn* and
*sriov_numvfs*.

*count*
	How many such functions there are. A number from 0 to 4096. Default: 1.

*secondary_bus*
	Makes this a bridge, which needs an *address*. The functions whose addresses
	are on this bus are behind it. The highest bridge is a root port; upstream
	and downstream ports of switches follow in turn. A number from 1 to 255.

## vpd: the vital product data of a card

Cards pad some of these texts with blanks. Put a text in quotes to keep
them.

*engineering_change*
	The field EC, which is the revision of the board. At most 255 bytes.

*part_number*
	The field PN. At most 255 bytes.

*product_name*
	The name of the product. At most 255 bytes.

*serial_number*
	The field SN. Each # becomes a digit that is derived from the node's name
	and the card's address. At most 255 bytes. Default: SN, and ten derived
	digits.

## ethtool: the driver and the counters of a port's netdev

*channels*
	For how many channels mlx5 lists counters, such as rx0_packets. A number
	from 0 to 256. Default: 1.

*counters*
	The counters of *ethtool -S*, in order. Give a mapping from names to
	starting values, or a list of names that start at 0. With mlx5 and on
	InfiniBand, this gives values to the driver's counters. A counter that has
	the name of a file in the netdev's statistics/ shows that file, unless
	something moves it. A name has at most 31 bytes. A value has 64 bits. At
	most 8192 counters.

*driver*
	The driver that *ethtool -i* names. At most 31 bytes. Default: the driver of
	the PCI function, or IPoIB's.

*firmware*
	The firmware's version. At most 31 bytes. Default: the device's *fw_ver*,
	and on mlx5 its *board_id* after that.

*global_pause*
	Whether the port sends and obeys frames that pause the whole link, as
	*ethtool -a* shows. Default: false.

*moves*
	Makes counters count what passes the port, as in {rx_frames: [rx_total,
	rx_prio%d_frames]}. A counter counts one event. Packets are RDMA's. Frames
	include pause frames, and their bytes include the checksum. Pauses are XOFF
	and XON frames, and their time is in microseconds. For frames, their bytes
	and the events of pauses, a name with %d stands for a counter of each
	priority, and any other name is about the whole link. The events are:
	tx_packets, rx_packets, tx_bytes, rx_bytes, tx_unicast, rx_unicast,
	tx_unicast_bytes, rx_unicast_bytes, tx_multicast, rx_multicast,
	tx_multicast_bytes, rx_multicast_bytes, tx_frames, rx_frames,
	tx_frame_bytes, rx_frame_bytes, tx_multicast_frames, rx_multicast_frames,
	tx_control_frames, rx_control_frames, tx_pfc_frames, rx_pfc_frames,
	tx_pauses, rx_pauses, tx_xoff, rx_xoff, tx_xon, rx_xon, tx_resumes,
	rx_resumes, tx_pause_time, rx_pause_time, link_down. At most 8192 counters
	in all.

*only_listed*
	Write true if *counters* is the whole list, as for another version of mlx5.
	The counters that the built-in driver knows still follow traffic. Default:
	false.

*pfc*
	The priorities that have priority flow control (PFC). mlx5 has pause
	counters only for these. A list of: 0, 1, 2, 3, 4, 5, 6, 7. Default: all, or
	none if *global_pause* is true.

*version*
	The driver's version. At most 31 bytes. Default: the release of the
	machine's kernel.

## vf_settings: what a physical function has set for a virtual one

These act as if *ip link set NETDEV vf N* had set them just after the host
started. They end when the virtual function leaves the bus.

*mac*
	The MAC address that the function gets when its driver next binds.

*max_tx_rate*
	The highest rate, in Mb/s, or 0 for no limit. A number from 0 to 0xffffffff.

*min_tx_rate*
	The guaranteed rate, in Mb/s. A number from 0 to 0xffffffff.

*node_guid*
	The node GUID that the function gets when its driver next binds.

*port_guid*
	The port GUID that the function gets when its driver next binds.

*qos*
	The priority in the VLAN's tag. A number from 0 to 7.

*spoofchk*
	Whether spoof checking is on.

*state*
	Whether the link follows that of the physical function, or is held up or
	down. One of: auto, enable, disable. Default: auto.

*trust*
	Whether the function is trusted.

*vlan*
	The VLAN, or 0 for none. A number from 0 to 4095.

## verbs: the limits of a device, for programs that use verbs

To test a program that runs out of QPs, write *verbs: {max_qp: 8}*. One
object too many gives ENOMEM, but a count of 0 means that the device has no
such object, and gives EOPNOTSUPP. Each count is for all of the device's
programs together. A limit that neither the host file nor the model gives
follows from *driver_id*, and is that of mlx5 for a driver that has no
model.

*atomic_cap*
	Whether the device has atomics. It is reported, but not enforced. One of:
	none, hca. Default: that of the driver.

*max_ah*
	How many address handles there can be. A number from 0 to 0x7fffffff.
	Default: that of the driver.

*max_cq*
	How many CQs there can be. A number from 0 to 0x7fffffff. Default: that of
	the driver.

*max_cqe*
	The entries in a CQ. A number from 1 to 0x3fffff. Default: that of the
	driver.

*max_inline_data*
	The bytes of inline data in a work request. A number from 0 to 1024.
	Default: that of the driver.

*max_mcast_grp*
	How many multicast groups there can be. A number from 0 to 0x7fffffff.
	Default: that of the driver.

*max_mcast_qp_attach*
	The QPs in a multicast group. A number from 0 to 0x7fffffff. Default: that
	of the driver.

*max_mr*
	How many memory regions there can be. A number from 0 to 0x7fffffff.
	Default: that of the driver.

*max_mr_size*
	The bytes in a memory region. A number of 64 bits. Default: that of the
	driver.

*max_msg_sz*
	The bytes in a message. A number from 1 to 0xffffffff. Default: that of the
	driver.

*max_mw*
	How many memory windows there can be. Only mlx5 and rxe bind them. A number
	from 0 to 0x7fffffff. Default: that of the driver.

*max_pd*
	How many protection domains there can be. A number from 0 to 0x7fffffff.
	Default: that of the driver.

*max_qp*
	How many QPs there can be. A number from 0 to 0x7fffffff. Default: that of
	the driver.

*max_qp_init_rd_atom*
	The reads and atomics that a QP can have outstanding. A number from 0 to
	255. Default: that of the driver.

*max_qp_rd_atom*
	The reads and atomics that a QP can serve at once. A number from 0 to 255.
	Default: that of the driver.

*max_qp_wr*
	The work requests in each queue of a QP. A number from 1 to 1048576.
	Default: that of the driver.

*max_sge*
	The SGEs in a work request. A number from 1 to 128. Default: that of the
	driver.

*max_sge_rd*
	The SGEs in a read. It is reported, but not enforced. A number from 0 to
	128. Default: that of the driver.

*max_srq*
	How many SRQs there can be. A number from 0 to 0x7fffffff. Default: that of
	the driver.

*max_srq_sge*
	The SGEs in a work request of an SRQ. A number from 0 to 128. Default: that
	of the driver.

*max_srq_wr*
	The work requests in an SRQ. A number from 0 to 1048576. Default: that of
	the driver.

*max_total_mcast_qp_attach*
	The QPs in all multicast groups together. A number from 0 to 0x7fffffff.
	Default: that of the driver.

*num_comp_vectors*
	How many completion vectors there are. A number from 1 to 1024. Default:
	that of the driver.
; scripts/generate writes up to here.

# A PORT THAT IS DOWN

A port's *rate* is the one that it has with a link. Without a link it shows what
the real driver does:

[[ *Port*
:< *Rate*
:< *First LID*
|  mlx5, InfiniBand
:  10 Gb/sec (4X SDR)
:  65535
|  mlx4, InfiniBand
:  10 Gb/sec (4X SDR)
:  0
|  hfi1
:  100 Gb/sec (4X EDR)
:  0
|  mlx5, Ethernet
:  40 Gb/sec (4X QDR)
:  none
|  mlx4, Ethernet
:  10 Gb/sec (1X QDR)
:  none
|  e810, bnxt-re, rxe, siw
:  2.5 Gb/sec (1X SDR)
:  none
|  efa, representors, the generic driver
:  unchanged
:  0

An InfiniBand port that starts as DOWN or INIT has that first LID, and SM LID 0,
until it is first ARMED or ACTIVE. From then on it keeps its LIDs, link or not.

What the host file itself gives such a port is shown as written, so a capture
replays as it was. That holds for *lid* and *sm_lid*, and for *rate*, *width*
and *speed* until the port has had a link.

# LIMITS

The limit of each key is listed with it. These limits apply as well:

[[ The file
:< 8 MiB, 32 levels, 10000 anchors
|  With aliases and merges expanded
:  500000 values, 32 MiB of text
|  The loaded description
:  48 MiB
|  Ports
:  16384 in all
|  Added files and directories
:  65535 on a device
|  A path
:  1023 bytes, 16 steps
|  Listed values in all
:  2000000

In the last row a counter, a move or a GID counts as one, eight P_Keys as one,
and a file as eight and one more for every 16 bytes. Files among many files, and
moves among many counters, count for more.

# SEE ALSO

*rdmasim*(1), *rdmasim-actions*(7)
