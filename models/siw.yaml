# Soft-iWARP (siw) on an interface of unknown speed, with no counters of any kind
# Seen on hardware: nothing; it is software.
# From the Linux 6.12 driver: node_type, node_desc, the capability flags, cap_mask, the GID, the ids
#   and the rate of a port without a carrier.
# Assumed: nothing.
# The limits of verbs are those of the Linux 6.12 driver, with one CPU.
driver: generic
name: siw%d
link_type: siw
node_type: RNIC
node_desc: Software iWARP stack
vendor_id: 0x626d74
device_cap_flags: 0x0000000000200000
driver_id: 18
features: [uverbs, mac_guid]
ports:
  - protocol: iwarp
    width: 1X
    speed: SDR
    down_rate: 2.5 Gb/sec (1X SDR)
    cap_mask: 0x00090000
# List position: 130
