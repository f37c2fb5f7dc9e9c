"""Each row of src/sweep/faults.yaml gives a case, shows to a reader, and ends when it is lifted."""

import functools
import json
import re
import shlex
import subprocess

import pytest
import yaml
from support import CLASS, PATIENCE, ROOT, Served, call, need, rdmasim, wait_for
from sweeping import daemon

ROWS = yaml.safe_load((ROOT / "src/sweep/faults.yaml").read_text())["faults"]
SOURCE = r"https://github\.com/\S+/(issues|pull|blob)/\S+|Linux 6\.12, [\w/-]+\.c, \w+\(\)"
INFINIBAND, ROCE = "gpu-ib-8", "gpu-roce-8"

# This touches something of every kind on mlx5_0. It reads the counters twice, as for a rate.
READER = f"""
exec 2>&1
cd {CLASS}
rdma dev show mlx5_0 | cut -d: -f2-
rdma link show mlx5_0/1
rdma statistic show link mlx5_0/1
cd mlx5_0 || exit 0
ls ports ports/1/hw_counters device/net device/infiniband_mad
counters="ports/1/counters/port_xmit_data ports/1/hw_counters/out_of_buffer"
grep -h '' $counters $counters fw_ver board_id hca_type node_desc node_guid node_type \\
    device/numa_node device/current_link_speed device/current_link_width device/max_link_width
cd ports/1 || exit 0
grep -h '' state phys_state rate lid link_layer gids/0 gid_attrs/types/0 pkeys/0 \\
    counters/symbol_error counters/link_downed counters/port_xmit_wait
exit 0
"""
READ = "sh", "-c", READER

# This touches the node around the adapters.
NODE = "gpu-node-roce"
NODE_READER = f"""
exec 2>&1
cd {CLASS}
ls mlx5_0/device/net
cat mlx5_0/device/net/*/speed mlx5_0/device/net/*/operstate /sys/class/net/bond0/bonding/ad_num_ports
cat mlx5_0/device/net/*/mtu mlx5_0/device/net/*/statistics/rx_errors mlx5_0/device/net/*/statistics/rx_errors
cat /sys/module/rdma_ucm/initstate /sys/module/nvidia_peermem/initstate
cksum mlx5_0/device/config mlx5_0/device/vpd mlx5_0/device/../config
ethtool -i rail0
ethtool -S rail0 | grep rx_prio3_pause
dmesg | grep -c 'health compromised\\|Cable unplugged\\|insufficient power'
exit 0
"""

# This makes each object of verbs twice, and sends messages. It is built into the folder $EXAMPLE.
VERBS = ROOT / "hosts/gpu-roce-8.yaml"
USE_VERBS = "sh", "-c", 'exec "$EXAMPLE/recover" mlx5_0 mlx5_0 2>&1'
READERS = {INFINIBAND: READ, ROCE: READ, NODE: ("sh", "-c", NODE_READER), VERBS: USE_VERBS}


@functools.cache
def swept(host, *argv):
    done = rdmasim("sweep", "--json", "--host", host, "--timeout", "2s", *argv, status=None)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)["cases"]


def first_case(row):
    """The host and the action of the row's first case. Most rows share the first sweep."""
    sweeps = [(INFINIBAND, "--", *READ), (NODE, "--", *READERS[NODE]), (ROCE, "--only", row["name"], "--", *READ)]
    if re.search(r"driver:(reg_mr|\w+_qp|message)", " ".join(row["touches"])):
        sweeps = [(VERBS, "--", *USE_VERBS)]
    if row.get("when") == "daemon":
        sweeps = [(INFINIBAND, "--only", row["name"], *daemon())]
    for host, *argv in sweeps:
        for case in swept(host, *argv):
            if case["fault"] == row["name"]:
                return host, case["action"]
    pytest.fail("the row gives no case")


def lift_of(row, action, host):
    """Fills in the row's lift with the words that the sweep has put into its action."""
    words = dict(zip(shlex.split(row["action"]), shlex.split(action)))
    values = {word.strip("{}"): shlex.quote(value) for word, value in words.items()}
    values["rate"] = shlex.quote(host.rate)
    if "{mtu}" in row["lift"]:
        values["mtu"] = host.mtu
    return row["lift"].format_map(values)


class Host(Served):
    """A host on a manual clock, whose counters all have values of their own."""

    def __init__(self, path, name):
        super().__init__(path, "--host", name, "--clock", "manual")
        self.reader = READERS[name]
        self.rate = self.ctl("get", "mlx5_0/1", "rate").stdout.strip()
        self.mtu = self.ctl("get", "mlx5_0", "device/net/rail0/mtu", status=None).stdout.strip()
        self.act("stamp mlx5_0")
        self.healthy = self.read()

    def act(self, *actions):
        """Carries out the actions, which must give no warning, with no cache in the way."""
        assert self.ctl("-", input="\n".join(["advance 1s", *actions, ""])).stderr == ""

    def start_reader(self):
        return self.start(*self.reader, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)

    def read(self):
        return self.start_reader().communicate(timeout=PATIENCE)[0]

    def is_hit(self):
        return any(fault["hits"] for fault in json.loads(self.ctl("status", "--json").stdout)["faults"])


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    need("rdma", "curl", "ethtool", "dmesg")
    folder = tmp_path_factory.mktemp("hosts")
    call("cc", "-o", folder / "recover", ROOT / "examples/verbs/recover.c", "-libverbs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EXAMPLE", str(folder))
        served = {name: Host(folder / f"{number}.sock", name) for number, name in enumerate(READERS)}
        yield served
    assert [host.stop() for host in served.values()] == [0] * len(served)


def test_names_are_unique_and_plain():
    names = [row["name"] for row in ROWS]
    assert len(set(names)) == len(names)
    assert [name for name in names if not re.fullmatch(r"[a-z]+(-[a-z]+)*", name)] == []


def test_every_row_has_a_summary_and_evidence():
    for row in ROWS:
        assert row["summary"].endswith("."), row["name"]
        assert row["sources"] and all(re.fullmatch(SOURCE, source) for source in row["sources"]), row["name"]


def test_the_list_has_every_row_with_its_evidence():
    entries = rdmasim("sweep", "--list").stdout.strip().split("\n\n")
    assert [entry.split()[0] for entry in entries] == [row["name"] for row in ROWS]
    for entry, row in zip(entries, ROWS):
        assert all(text in entry for text in [row["summary"], row["action"], *row["sources"]]), row["name"]


def check_wait(host, lift):
    reader = host.start_reader()
    try:
        wait_for(host.is_hit, "the reader to meet the delay")
        assert reader.poll() is None
    finally:
        host.act(lift)
    assert reader.communicate(timeout=PATIENCE)[0] == host.healthy


def check_change(host, lift):
    assert host.read() != host.healthy
    if not lift:
        return
    host.act(lift)
    if lift.startswith("add "):
        assert "out_of_buffer 9 " in host.read()  # the counter has wrapped
    # A lost link and a pause are counted, and a device comes back with its counters at zero.
    if lift.startswith(("add ", "link ", "plug ", "bind ", "traffic ")):
        host.act("stamp mlx5_0")
    assert host.read() == host.healthy


@pytest.mark.slow
@pytest.mark.parametrize("row", ROWS, ids=[row["name"] for row in ROWS])
def test_a_reader_meets_the_fault_until_it_is_lifted(row, hosts):
    name, action = first_case(row)
    host = hosts[name]
    lift = lift_of(row, action, host) if "lift" in row else None

    host.act("reset", "stamp mlx5_0", action)
    if action.startswith("traffic "):
        host.act()  # time passes
    if action.endswith(" forever"):
        check_wait(host, lift)
    else:
        check_change(host, lift)
