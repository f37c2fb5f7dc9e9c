#!/bin/sh
# Files that are still open when their device goes, and names that are awkward in a path.
. "$(dirname "$0")/../lib.sh"

add() {
	run rdma link add "$1" type rxe netdev ens1np0
}

add rxe0
run fileprobe rxe0/node_desc rw read=1 'run=rdma link delete rxe0' read=1 pread=9@0 write=x size
add rxe0
run fileprobe rxe0/ports/1/state r 'run=rdma dev set rxe0 name other' read=64 \
	'run=rdma link delete other; rdma link add other type rxe netdev ens1np0' pread=64@0

section 'names'
for name in 'a b' 'a!b' 7 "$(printf 'caf\303\251')" mlx5_0x; do
	run nlprobe set,ack dev_index=7 dev_name="$name"
	run ls -b
	show ../infiniband_mad/umad5/ibdev
done
run nlprobe dellink,ack dev_index=7
add a/b
run ls
run rdma dev show
