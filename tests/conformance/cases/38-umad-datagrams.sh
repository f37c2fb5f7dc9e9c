#!/bin/sh
# Answers, time-outs, retries and malformed datagrams. The fields are those of madprobe.c.
. "$(dirname "$0")/../lib.sh"

ib=/dev/infiniband/umad0
counters=01040101@15@070012@65@01
node=01810101@15@080011@32@ffffffff
vendor=01090101@15@09ff00

section 'answered by the firmware'
run madprobe $ib pkey reg=1,4,1 send=0,1,0x1a,5000,0,256:$counters wait read=400
run madprobe $ib reg=0,0x81,1 send=0,0,0xffff,5000,0,256:$node ready read=8 read=100 read=312

section 'nobody has that LID; a transaction that is under way cannot be started again'
run madprobe $ib reg=1,4,1 send=0,1,0x1b,700,2,256:$counters send=0,1,0x1b,50,0,256:$counters wait

section 'each retry reaches the agent that asked for the method, and nobody answers'
run madprobe $ib reg=1,9,1,0,0,2 reg=1 send=1,1,0x1a,500,2,256:$vendor wait

section 'with no such agent the core refuses'
run madprobe $ib reg=1 send=0,1,0x1a,5000,0,256:$vendor wait

section 'malformed'
run madprobe $ib reg=1,4,1 send=0,1,0x1a,50,0,35:$counters send=0,1,0x1a,50,0,257:$counters \
	send=1,1,0x1a,50,0,256:$counters send=32,1,0x1a,50,0,256:$counters \
	send=0,1,0x1a,50,0,256:02040101@15@07 wait send=0,0,0x1a,50,0,256:$counters wait
run madprobe $ib reg=0 send=0,0,0xffff,50,0,256:0181010100000040@32@ffffffff \
	send=0,0,0xffff,50,0,256:0181010100000001@32@ffffffff@129@02 \
	send=0,0,0xffff,50,0,256:0181010100000001@32@ffffffff@129@01 wait
run madprobe /dev/infiniband/umad1 reg=1,4,1 send=0,1,0,50,0,256:$counters

section 'firmware that fails'
hw fail mlx5_0 process_mad EIO
run madprobe $ib reg=1,4,1 send=0,1,0x1a,500,0,256:$counters wait
run madprobe $ib reg=0,0x81,1 send=0,0,0xffff,500,0,256:$node wait
