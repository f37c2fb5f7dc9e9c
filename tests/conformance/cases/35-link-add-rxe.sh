#!/bin/sh
# Adding and deleting soft-RoCE, against the real driver.
. "$(dirname "$0")/../lib.sh"

run rdma link add rxe0 type rxe netdev ens1np0
run rdma -d dev show rxe0
run rdma -d link show rxe0/1
run rdma statistic show link rxe0/1
run rdma res show rxe0
run rdma res show qp link rxe0/1
run rdma res show cq dev rxe0
run rdma res show pd dev rxe0 | sed 's/lkey 0x[0-9a-f]*/lkey RANDOM/'
run nlprobe get dev_index=5
run nlprobe get_chardev dev_index=5 chardev_type=uverbs
port=rxe0/ports/1
tree $(printf '%s\n' rxe0/* $port/* | sed -e '/\/ports$/d' -e '/\/gid/d')
for slot in 0 1 2 1023 1024; do
	show $port/gids/$slot $port/gid_attrs/types/$slot $port/gid_attrs/ndevs/$slot
done
run ls /dev/infiniband

section 'refusals'
run rdma link add rxe1 type rxe netdev ens1np0
run rdma link add rxe0 type rxe netdev ens2
run rdma link add mlx5_0 type rxe netdev ens2
run rdma link add rxe1 type rxe netdev missing
run rdma link add rxe1 type other netdev ens2
run rdma link add 'rxe%d' type rxe netdev ens2
run rdma link delete mlx5_0

section 'an index is not used again'
run rdma link delete rxe0
run rdma link add second type rxe netdev ens2
run rdma dev
run rdma link delete second
run ls . /dev/infiniband
