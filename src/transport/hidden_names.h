/* The unlisted entries of the FUSE mounts, through which a sandbox reaches what it mounts. */
#ifndef TRANSPORT_HIDDEN_NAMES_H
#define TRANSPORT_HIDDEN_NAMES_H

/* In /sys/module: the place for the machine's own directory. */
#define MODULES_DIR "/sys/module"
#define HIDDEN_MACHINE_MODULES ".machine"

/* In /sys/devices/virtual: the place for the machine's own directory of interfaces. */
#define VIRTUAL_DIR "/sys/devices/virtual"
#define VIRTUAL_NET_DIR VIRTUAL_DIR "/net"
#define HIDDEN_VIRTUAL_NET ".net"

/* In the directory of the devices: three nodes of the tree, and the place for a copy of /proc. */
#define HIDDEN_KMSG ".kmsg"
#define HIDDEN_PROC_MODULES ".modules"
#define HIDDEN_PROC_NET ".net"
#define HIDDEN_MACHINE_PROC ".proc"

#endif
