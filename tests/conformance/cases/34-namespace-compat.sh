#!/bin/sh
# What another network namespace sees in shared mode.
. "$(dirname "$0")/../lib.sh"

tree mlx5_1 mlx4_0 iwarp0
run ls .
put mlx5_0/node_desc renamed
show mlx5_0/node_desc
run rdma dev
run rdma link
run rdma statistic show link mlx5_1/1
run rdma res show qp link mlx5_1/1
run rdma system
run rdma system set netns exclusive
run nlprobe port_get dev_index=1 port_index=1
run rdma dev set mlx4_1 name other
run ls .
