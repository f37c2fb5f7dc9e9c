#!/bin/sh
# A netlink reply has room for one page, while sysfs has every counter.
. "$(dirname "$0")/../lib.sh"

show many0/ports/1/hw_counters/counter_ce9
run rdma statistic show link many0/1
run nlprobe stat_get dev_index=2 port_index=1
run nlprobe stat_get_status dev_index=2 port_index=1

section 'the counter that is one too many'
wanted=
for index in 113 114 115 116; do
	wanted="$wanted hwcounter_index=$index"
	run nlprobe stat_set dev_index=2 port_index=2 'hwcounters{' $wanted '}'
	run nlprobe stat_get dev_index=2 port_index=2 | sed -n '/^ /!p'
done

section 'a QP counter that only fits once the reader has shown a larger buffer'
hw qp create many0/1 RC
run rdma statistic qp bind link many0/1 lqpn 100
run nlprobe stat_get dev_index=2 port_index=1 stat_res=19 stat_counter_id=1
run nlprobe -b stat_get,dump dev_index=2 stat_res=19 | sed -n '/^      /!p'
