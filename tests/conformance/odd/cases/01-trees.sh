#!/bin/sh
# Every file of the four-port adapter and the bare one, and the companion classes.
. "$(dirname "$0")/../lib.sh"

tree quad0 bare-1.x
show ../infiniband_mad/*/ibdev ../infiniband_mad/*/port ../infiniband_mad/*/dev
run ls ../infiniband_verbs /dev/infiniband
