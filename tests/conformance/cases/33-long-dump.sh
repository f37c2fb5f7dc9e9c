#!/bin/sh
# A dump that spans several datagrams: one page first, then what the reader has room for.
. "$(dirname "$0")/../lib.sh"

for _ in $(seq 130); do
	poke qp create mlx5_1/1 RC >/dev/null
done
run nlprobe -b res_qp_get,dump dev_index=1 | sed -n '/^ /!p'
run nlprobe -b res_cq_get,dump dev_index=1 | sed -n '/^ /!p'
run nlprobe res_pd_get,dump dev_index=1 | sed -n -e '/^ /!p' -e '/res_pdn/p'
run rdma res show qp link mlx5_1/1

section 'a second dump on the socket has to wait for the first'
run nlprobe res_qp_get,dump dev_index=1 + get,dump + sys_get | sed -n '/^ /!p'
