#!/bin/sh
# What the usual tools make of these devices.
. "$(dirname "$0")/../lib.sh"

run rdma -d dev
run rdma -d link
run rdma res
run rdma res show qp
run rdma res show pd
run rdma res show cq
run rdma statistic show link quad0
run rdma statistic mode supported link quad0
run rdma statistic set link bare-1.x/1 optional-counters stuck
run rdma statistic unset link bare-1.x/1 optional-counters
run ibstat
run ibstatus
run smpquery -C quad0 -P 2 -D portinfo 0 2
run smpquery -C quad0 -P 2 -D nodeinfo 0
run smpquery -C quad0 -P 2 -D pkeys 0
run perfquery -C quad0 -P 2 -x
run perfquery -C bare-1.x -P 1
