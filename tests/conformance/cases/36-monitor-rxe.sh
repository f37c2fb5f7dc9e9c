#!/bin/sh
# Monitor events, for a device that comes and goes.
. "$(dirname "$0")/../lib.sh"

run nlprobe -m -b newlink,ack dev_name=rxe0 link_type=rxe ndev_name=ens2
run nlprobe -m -b -x 'poke link mlx5_0/1 down' set,ack dev_index=5 dev_dim=1
run nlprobe -m -b dellink,ack dev_index=5

section 'only for those who asked'
run nlprobe newlink,ack dev_name=rxe0 link_type=rxe ndev_name=ens2
run nlprobe -m -x 'rdma link delete rxe0' sys_get
run nlprobe -m monitor
