#!/bin/sh
# Drops the sender's link after 100 messages, and brings it back once the program waits for it.
# No step depends on a clock, so each run prints the same. Run it under `rdmasim run`.
set -e

rdmasim ctl link mlx5_0/1 down after_messages=100
./recover mlx5_0 mlx5_1 | {
	while read -r line; do
		echo "$line"
		case $line in
		waiting*) rdmasim ctl link mlx5_0/1 up ;;
		done:*) status=0 ;;
		esac
	done
	exit "${status:-1}"
}
