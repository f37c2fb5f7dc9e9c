#!/bin/sh
# Starts netdata with an empty /tmp of its own, where its command socket has a fixed name. Several
# can then run at once, and each finds no plugin or script to run.
set -eu
cd "$(dirname "$0")"
export DO_NOT_TRACK=1
exec unshare --map-root-user --mount sh -ec '
	mount -t tmpfs netdata /tmp
	mkdir /tmp/lock
	cp netdata.conf /tmp
	touch /tmp/.opt-out-from-anonymous-statistics
	exec netdata -D -c /tmp/netdata.conf'
