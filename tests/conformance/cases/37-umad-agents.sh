#!/bin/sh
# Registering agents on a umad device. The fields are those of madprobe.c.
. "$(dirname "$0")/../lib.sh"

ib=/dev/infiniband/umad0 roce=/dev/infiniband/umad1
run madprobe $ib pkey reg=1,4,1 pkey reg=0,0x81,1 unreg=0 unreg=0 unreg=32 reg2=1,4,1
run madprobe $roce reg=0,1,1 reg=0 reg=1,4,1

section 'classes, versions and QPs that do not go together'
run madprobe $ib reg=2 reg=0,4,1 reg=1,1,1 reg=1,0x50,1 reg=1,4,0x83 reg=1,4,1,1 reg=1,3,2,2 \
	reg=1,3,2,1 reg=1,0x30,1 reg=1,0x30,1,0,0x1405 reg2=1,4,1,0,0,0,2 reg2=1,0x30,1,0,0x1000000

section 'a method has one receiver'
run madprobe $ib reg=1,9,1,0,0,6 reg=1,9,1,0,0,2 reg=1,9,1,0,0,8 reg=1,9,2,0,0,2 unreg=0 reg=1,9,1,0,0,2

section 'a file has room for 32'
run madprobe $ib $(seq 33 | sed 's/.*/reg=1/') | tail -n 2
