"""Runs the server and the client of a tool, such as perftest, under one simulated host.

    server, client = pair("ib_write_bw -d mlx5_1", "ib_write_bw -d mlx5_0 127.0.0.1", "--host", "gpu-ib-8")

Such servers listen on every address, so the host runs in a network namespace of its own, where only
lo is up and every port is free. The client starts once the server listens.
"""

import os
from collections import namedtuple
from shlex import quote

from support import PATIENCE, RDMASIM, call

Outputs = namedtuple("Outputs", "server client")

# Each is a command that succeeds once the server listens.
ON_TCP = "grep -qs ':0000 0A ' /proc/net/tcp /proc/net/tcp6"
ON_RDMA_CM = "rdma resource show cm_id | grep -q LISTEN"

END_OF_PAIR = "==== end of the pair"
END_OF_CLIENT = "==== end of the client"

# Defines `pair SERVER CLIENT [READY]`. It prints the client's output and then the server's, each
# with its errors and a line that ends it, and fails unless both programs succeed.
PAIR_FUNCTION = f"""
pair() {{
    log=$(mktemp); failed=0
    timeout -s KILL {PATIENCE / 2} sh -c "exec $1" >"$log" 2>&1 &
    server=$!
    ready=${{3:-"{ON_TCP}"}}
    until eval "$ready" || ! kill -0 $server 2>/dev/null; do sleep 0.01; done
    timeout -s KILL {PATIENCE / 2} sh -c "exec $2" 2>&1 || {{ failed=$?; kill $server 2>/dev/null || true; }}
    echo "{END_OF_CLIENT}"
    wait $server || failed=$?
    cat "$log"; rm "$log"
    echo "{END_OF_PAIR}"
    [ $failed = 0 ] || echo "failed: $1 | $2" >&2
    return $failed
}}
"""


def isolated(*argv):
    """A command line that runs @argv in a network namespace of its own, with lo up."""
    unshare = ["unshare", "-rn" if os.geteuid() else "-n"]
    return [*unshare, "sh", "-ec", 'ip link set lo up; exec "$@"', "sh", *map(str, argv)]


def with_pairs(script, *flags, **options):
    """What `sh -e` prints for a script that may call `pair`, under an isolated `rdmasim run FLAGS`."""
    return call(*isolated(RDMASIM, "run", *flags, "--", "sh", "-ec", PAIR_FUNCTION + script), **options).stdout


def pairs(commands, *flags, ready=ON_TCP, **options):
    """Runs each (server, client) of @commands in turn under one host. Returns a list of Outputs."""
    script = "".join(f"pair {quote(server)} {quote(client)} {quote(ready)}\n" for server, client in commands)
    printed = with_pairs(script, *flags, **options).split(f"{END_OF_PAIR}\n")[:-1]
    return [Outputs(*reversed(both.split(f"{END_OF_CLIENT}\n"))) for both in printed]


def pair(server, client, *flags, **options):
    """Runs one pair, and returns its Outputs. Each command is one simple command for sh."""
    return pairs([(server, client)], *flags, **options)[0]
