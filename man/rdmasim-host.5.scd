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
or else is zero or empty. Defaults called _derived_ follow from the device's
position, so they are distinct and the same on every run.

# THE TOP LEVEL

*version*
	1, the default.

*devices*
	A list of devices, in order of index.

*kernel*
	A mapping of *hz* (rounds *lifespan*; default 1000), *netns* (shared, the
	default, or exclusive) and *modules* (a list; by default ib_umad,
	ib_uverbs, ib_cm and rdma_cm).

*$schema*, and keys that start with *x-*
	Ignored. The second kind is a place to keep anchors.

# A DEVICE

*model*
	A driver with the values of a real adapter: connectx-3, connectx-5,
	connectx-6, connectx-6-dx, connectx-7, connectx-8, bluefield-3, bnxt-re,
	e810, efa, hfi1, rxe or siw.

*driver*
	mlx5 or mlx4, which bring their own counters and abilities, or generic,
	which has exactly those listed.

*name*, *count*
	%d in the name becomes the lowest free number; a *count* above 1 needs it.
	Default: the driver's pattern, such as mlx5_%d.

*node_type*
	CA, switch, router, RNIC, usNIC, usNIC UDP, unspecified, or a number.
	Default: CA, or RNIC if the first port is iWARP. A switch has only port 0.

*node_guid*, *sys_image_guid*
	Default: derived, and the same for both.

*node_desc*, *fw_ver*, *hca_type*, *hw_rev*, *board_id*
	The text of those files.

*vendor_id*, *device_id*, *device_cap_flags*, *driver_id*, *uverbs_abi*
	The vendor's OUI, the part number (default: the PCI device id), the flags
	that *rdma dev* shows, the kernel's number for the driver, and the uverbs
	ABI version (default 1).

*pma*
	What the ports have under counters/: none; basic (32 bits at most); no-ietf
	(64-bit data and packets); extended (unicast and multicast too); or opa
	(data in 8-byte flits). Default: extended if a port names such a counter.

*features*
	A list of: uverbs (has a uverbs device), modify_device (node_desc can be
	written), modify_hw_stat (optional counters can be switched), qp_counters
	(queue pairs can be bound to counters), netns (can move to another network
	namespace), dim (adaptive moderation starts on), mac_guid (the node GUID
	follows from the MAC address), parent_file (the file parent names the
	netdev), round_cq (a CQ holds a power of two, less one), odp (on-demand
	paging) and driver_qps (driver-private queue pairs).

*link_type*
	rxe or siw: a software device, which *rdma link delete* can remove.

*hw_counters*, *optional_counters*, *lifespan*
	The device's own set; see *COUNTERS*.

*ports*
	A list of ports. Default: the model's, or one.

*firmware*, *pci*, *files*
	See below.

# A PORT

*protocol*
	ib (the default), opa, roce (v1 and v2), roce-v2, iwarp, raw-ethernet or
	unknown.

*count*
	That many such ports.

*state*
	NOP, DOWN, INIT, ARMED, ACTIVE (the default), ACTIVE_DEFER, or a number.

*phys_state*
	Sleep, Polling, Disabled, PortConfigurationTraining, LinkUp,
	LinkErrorRecovery, Phy Test, or a number. Default: LinkUp; when DOWN,
	Polling on InfiniBand and otherwise Disabled.

*width*, *speed*
	1, 2, 4, 8 or 12 lanes, also as 4X; and SDR, DDR, QDR, FDR10, FDR, EDR, HDR,
	NDR or XDR. Both take invalid. Without a model the default is 4X EDR on mlx5,
	4X QDR on mlx4, and otherwise invalid.

*rate*
	Both at once: 100 Gb/sec (2X HDR), or 100G for its usual lanes.

*lid*, *lid_mask_count*, *sm_lid*, *sm_sl*, *cap_mask*, *cap_mask2*
	Numbers. On InfiniBand, *lid* is derived.

*subnet_prefix*
	Such as fe80::. Default on InfiniBand: that of GID 0.

*smi*
	false for an InfiniBand port that takes no subnet management packets.

*netdev*
	A name, which may hold %d; a mapping of *name*, *address* and *mtu*
	(default 1500, or 2044 on InfiniBand); or null for none. An Ethernet port
	has a derived one. It shows in /sys/class/net and over NETLINK_RDMA, but is
	no real interface. Ports that give the same name share it.

*gids*, *gid_table_size*
	A list from slot 0, or a mapping from slots. An entry is a GID, or a mapping
	of *gid*, *type* (IB/RoCE v1 or RoCE v2) and *netdev*. Slot 0 is derived,
	and on roce slot 1 with it, unless it is given or *gids* is null. The size
	is by default just enough. A GID without a type, an IPv4 one too, is
	IB/RoCE v1 unless the protocol is roce-v2; for v2, write
	{gid: 192.0.2.1, type: RoCE v2}.

*pkeys*, *pkey_table_size*
	The same, with numbers as entries, and none derived. An mlx5 or mlx4 port
	with neither key has the one P_Key 0xffff.

*traffic*
	off, or a mapping. *tx* and *rx* are rates, or shares of the link such as
	50%. *size* is bytes in a packet (default 4096). *ce*, *cnp* and *loss* are
	shares of received packets, as 1% or 0.01. See *rdmasim-actions*(7).

*hw_counters*, *optional_counters*, *lifespan*, *counters*, *moves*
	See *COUNTERS*.

*on_infiniband*, *on_ethernet*
	Defaults for the port's other keys: the first if its protocol is ib or opa,
	else the second. Models use them for adapters that can be either.

# COUNTERS

*hw_counters*
	A mapping from names to starting values, or a list of names, in index order.
	A value has 64 bits, and a name is any file name but lifespan. With mlx5 and
	mlx4 it gives values to the driver's counters.

*optional_counters*
	The same, for counters that only netlink shows, once they are switched on.

*lifespan*
	Milliseconds for which that one directory caches its values. Default 10.

*counters*
	Starting values for the files under counters/, such as symbol_error.

*moves*
	A mapping from events to the counters that count them, each written as
	hw_counters/_NAME_ or counters/_NAME_. The data and packet counters under
	counters/ follow traffic without it.

The events are loss, duplicate, link_down and link_up, and each of these with
the prefix tx or rx, as in tx_bytes: bytes, words (4 bytes), flits (8 bytes),
packets, unicast, multicast, ce, cnp, send, write, read, atomic, read_response,
sequence_nak, rnr_nak, ip4_bytes, ip4_packets, ip6_bytes and ip6_packets.

# FIRMWARE

*firmware* maps capabilities to true, false, or ethernet, which is true only if
the first port is Ethernet. A model may change the defaults.

For mlx4, *diag_per_port* (default true) gives each port hw_counters too, and
*vf* (default false) makes a virtual function, which has none.

For mlx5, these are true by default:

*max_qp_cnt*
	There are hw_counters at all.

*out_of_seq_cnt*, *retransmission_q_counters*, *enhanced_error_q_counters*, *roce_accl*, *cc_query_allowed*, *rx_icrc_encapsulated_counter*
	Each adds its group of hw_counters.

*bth_opcode*, *rx_bth_opcode*, *tx_bth_opcode*, *outer_ip_version*, *source_vhca_port*
	What the optional congestion counters need in order to be listed and
	switched on.

*rts2rts_qp_counters_set_id*
	A running queue pair can be bound to a counter.

*vport_counters*
	The driver answers performance queries, not the firmware.

*q_counter_other_vport*, *q_counter_aggregation*
	With both, representor ports have counters of their own.

*roce*
	Ethernet ports do RoCE.

*peers_joined*
	With *multi_port*, the ports after the first are there.

These are false by default:

*rdma_counters*
	The optional counters rdma_tx_bytes, rdma_rx_packets and so on.

*switchdev*
	The ports are representors, and the last is the uplink.

*multi_port*
	One device spans several ports.

*bond*
	The default name is mlx5_bond_%d.

*multiplane*
	SMI sub-devices can be added.

# PCI

A device without *pci* is virtual.

*address*
	Such as 0000:81:00.0. Default: derived, as it must be with *count*.

*vendor*, *device*, *subsystem_vendor*, *subsystem_device*, *class*, *revision*
	Numbers. *device* is by default *device_id*, and *class* that of an
	InfiniBand or Ethernet controller.

*numa_node*
	Default -1.

*max_link_speed*, *max_link_width*, *current_link_speed*, *current_link_width*
	2.5, 5, 8, 16, 32 or 64 GT/s, and lanes. The current ones are by default the
	highest.

*driver*
	The PCI driver's name, such as mlx5_core.

*sriov_totalvfs*, *physfn*
	How many virtual functions there can be; and on a virtual function, the name
	or address of its physical one.

# FILES BELOW A DEVICE

*files* maps paths below the device to what is there. A path with \* changes the
files that it matches. Any other also adds its file and the directories on the
way. No step of a path may be empty, . or .., so none leaves the device.

The value is null to remove the file, or its text, or a mapping with exactly one
of these and perhaps a *mode* such as 0644:

*text*
	The content, to which a newline is added.

*raw*, *hex*
	Exactly these bytes, as text or as pairs of hexadecimal digits.

*error*
	The errno, such as EINVAL, that a read or a listing gives.

*directory*
	true, for an empty directory.

*newline*
	false, to keep the file's live value but drop its last newline.

# LIMITS

[[ The file
:< 8 MiB, 32 levels, 10000 anchors
|  With aliases and merges expanded
:  500000 values, 32 MiB of text
|  The loaded description
:  48 MiB
|  Devices
:  4096
|  Ports
:  1023 on a device, 16384 in all
|  GID or P_Key slots
:  32768 on a port
|  Counters
:  4096 in a set
|  Moves
:  1024 on a port
|  Files
:  8192 on a device, of 65536 bytes
|  Added files and directories
:  65535 on a device
|  A path
:  1023 bytes, 16 steps
|  Bytes in a name
:  device 63, netdev 15, counter 255
|  Bytes in text
:  node_desc 64, fw_ver 63, others 1024
|  lifespan, hz
:  10000
|  Listed values in all
:  2000000

In the last row a counter, a move or a GID counts as one, eight P_Keys as one,
and a file as eight and one more for every 16 bytes. Files among many files, and
moves among many counters, count for more.

# SEE ALSO

*rdmasim*(1), *rdmasim-actions*(7)
