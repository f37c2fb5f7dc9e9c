#!/bin/sh
# A switch has port 0 and no other.
. "$(dirname "$0")/../lib.sh"

tree switch0
run rdma link show switch0
run rdma res show qp link switch0
for port in 0 1; do
	run nlprobe port_get dev_index=3 port_index=$port
	run nlprobe res_qp_get,dump dev_index=3 port_index=$port
	run nlprobe res_qp_get dev_index=3 port_index=$port res_lqpn=1
	run nlprobe res_pd_get dev_index=3 port_index=$port res_pdn=0
	run nlprobe stat_get dev_index=3 port_index=$port
	run nlprobe get_chardev dev_index=3 port_index=$port chardev_type=umad
done
run nlprobe get dev_index=3
run nlprobe port_get,dump dev_index=3
run ibstat switch0
run smpquery -C switch0 -D nodeinfo 0
run perfquery -C switch0
