"""What the oracle's fixture cannot show: every kind of resource, live owners, the modelled
adapters, sub-devices, siw, namespaces and hot plugging."""

import json
import os
import re
import shlex

import pytest
from support import need, shell
from transport import python_argv

IB = "devices: [{model: connectx-7, name: ib0, ports: [{protocol: ib}]}]"
ROCE = "devices: [{model: connectx-7, name: eth0, ports: [{protocol: roce, netdev: ens9}]}]"
INFINIBAND_MODELS = "connectx-3", "connectx-5", "connectx-6", "connectx-7", "connectx-8"


@pytest.fixture(autouse=True)
def tools():
    need("rdma", "perfquery", "smpquery", "ibv_devices", "unshare")


@pytest.fixture
def on(write):
    """on(HOST, SCRIPT) is what the script prints. `ctl` is a quiet action; `no COMMAND` must fail."""

    def run(host, script, *flags):
        helpers = 'ctl() { rdmasim ctl "$@" >/dev/null; }; no() { ! "$@" 2>&1 || exit 1; }\n'
        return shell(helpers + script, "--host", write("host.yaml", host), *flags)

    return run


def documents(text):
    return [json.loads(line) for line in text.splitlines()]


def fields(text):
    """The `Name:....value` lines of perfquery and smpquery."""
    return dict(re.findall(r"^(\w[\w ]*):\.+(.*)$", text, re.M))


def events(text):
    """The type and the device's name of each monitor event that nlprobe printed."""
    found = re.findall(r'^monitor .*?dev_name "(\w+)".*?event_type u8 (\d)', text, re.M | re.S)
    kinds = ["register", "unregister", "attach", "detach", "rename"]
    return [f"{kinds[int(kind)]} {name}" for name, kind in found]


ME = os.getpid()
RESOURCES = [
    ("pd", "ib0", "pdn", {"users": 0}),
    ("cq", "ib0 cqe=63", "cqn", {"cqe": 63, "users": 0}),
    ("mr", "ib0 length=65536", "mrn", {"mrlen": 65536}),
    ("ctx", "ib0", "ctxn", {}),
    ("srq", "ib0 type=xrc", "srqn", {"type": "XRC"}),
    ("qp", "ib0/1 RC state=RTS remote=77", "lqpn", {"type": "RC", "state": "RTS", "rqpn": 77}),
    (
        "cm_id",
        "ib0/1 state=CONNECT src=192.0.2.1:4420 dst=192.0.2.2:9",
        "cm-idn",
        {"state": "CONNECT", "ps": "TCP", "src-addr": "192.0.2.1:4420", "dst-addr": "192.0.2.2:9"},
    ),
]


@pytest.mark.parametrize("kind, words, key, wanted", RESOURCES, ids=[row[0] for row in RESOURCES])
def test_resource_is_listed_with_its_owner_until_destroyed(on, kind, words, key, wanted):
    before, number, listed, during, after = documents(
        on(
            IB,
            f"""rdma -j res
            id=$(rdmasim ctl {kind} create {words} pid={ME}); echo $id
            rdma -j res show {kind}; rdma -j res
            ctl {kind} destroy ib0 $id; rdma -j res""",
        )
    )
    [entry] = [entry for entry in listed if entry.get("pid") == ME]
    assert entry.items() >= {**wanted, key: number}.items()
    assert during[0][kind] == before[0][kind] + 1
    assert after == before


def test_srq_lists_its_qps_in_runs(on):
    script = f"""srq=$(rdmasim ctl srq create ib0 pid={ME})
        ctl qp create ib0/1 RC srq=$srq count=5 pid={ME}; ctl qp destroy ib0 103
        rdma res show srq"""
    assert " lqpn 100-102,104 " in on(IB, script)


def test_memory_keys_are_for_the_administrator(serve, write):
    host = serve("--host", write("host.yaml", IB))
    host.ctl("mr", "create", "ib0", "odp=implicit", "page_faults=7")
    assert "rkey" in host.shell("rdma -d res show mr")
    assert "page_faults 7" in host.shell("rdma statistic show mr")
    plain = host.shell("rdma -d res show mr", "--unprivileged")
    assert "mrlen 4096" in plain and "rkey" not in plain


def test_owner_is_named_while_it_lives(on):
    script = """sleep 1000 & owner=$!
        until [ "$(cat /proc/$owner/comm)" = sleep ]; do :; done
        ctl qp create ib0/1 UD pid=$owner; echo $owner
        rdma -j res show qp link ib0/1 lqpn 100
        kill $owner; wait $owner 2>/dev/null || true
        rdma -j res show qp link ib0/1 lqpn 100"""
    owner, [alive], [gone] = documents(on(IB, script))
    assert (alive["pid"], alive["comm"]) == (owner, "sleep")
    assert gone["lqpn"] == 100 and "pid" not in gone


def test_auto_mode_groups_mlx5_qps_by_type_and_owner(on):
    script = f"""rdma statistic qp set link eth0/1 auto type,pid on
        ctl qp create eth0/1 RC pid={ME} count=2; ctl qp create eth0/1 UD pid={ME}
        ctl qp create eth0/1 RC pid=$$; echo $$
        for qp in 100 101 102 103; do ctl qp add eth0 $qp out_of_sequence $qp; done
        rdma -j statistic qp show link eth0/1
        for qp in 100 101 102 103; do ctl qp destroy eth0 $qp; done
        rdma -j statistic qp show link eth0/1
        cat eth0/ports/1/hw_counters/out_of_sequence"""
    other, counters, left, total = documents(on(ROCE, script))
    seen = [(c["qp-type"], c["pid"], c["lqpn"], c["out_of_sequence"]) for c in counters]
    assert seen == [("RC", ME, [100, 101], 201), ("UD", ME, [102], 102), ("RC", other, [103], 103)]
    assert (left, total) == ([], 406)


# What `rdma statistic qp set link eth0/1 auto type on optional-counters on` sends, in a newer rdma.
AUTO_WITH_OPTIONAL = python_argv("""
    STAT_SET, STAT_MODE, STAT_RES, MASK, RES_QP = 5 << 10 | 16, 74, 75, 76, 19
    enabled = struct.pack("HHB3x", 5, 104, 1)
    mode = u32(1, 0) + u32(3, 1) + u32(STAT_RES, RES_QP) + u32(STAT_MODE, 1)
    sock = open_socket()
    sock.send(request(STAT_SET, 0, mode + u32(MASK, 1) + enabled))
    assert kind_of(sock.recv(4096)) == STAT_SET
    sock.send(request(STAT_GET, 0, mode))
    assert sock.recv(4096).endswith(enabled)
""")


@pytest.mark.parametrize("before, after, wanted", [
    (shlex.join(map(str, AUTO_WITH_OPTIONAL)), "", {"cc_rx_ce_pkts": 5}),
    ("rdma statistic qp set link eth0/1 auto type on", "", {}),
    ("", "rdma statistic qp bind link eth0/1 lqpn 100", {"cc_rx_ce_pkts": 5}),
], ids=["auto-with", "auto-without", "manual"])
def test_a_qp_counter_has_the_enabled_optional_counters(on, before, after, wanted):
    script = f"""rdma statistic set link eth0/1 optional-counters cc_rx_ce_pkts
        {before}
        ctl qp create eth0/1 RC:user; {after}
        ctl qp add eth0 100 cc_rx_ce_pkts 5
        rdma -j statistic qp show link eth0/1; rdma -j statistic show link eth0/1"""
    [counter], [port] = documents(on(ROCE, script))
    assert {name: value for name, value in counter.items() if name.startswith("cc_")} == wanted
    assert port["cc_rx_ce_pkts"] == 5


def test_total_of_an_mlx5_port_survives_binding_and_unbinding(on):
    script = f"""total() {{ rdma -j statistic show link eth0/1; }}
        ctl qp create eth0/1 RC state=RTS pid={ME}; ctl qp add eth0 100 out_of_sequence 1
        rdma statistic qp bind link eth0/1 lqpn 100; ctl qp add eth0 100 out_of_sequence 20; total
        id=$(rdma statistic qp show link eth0/1 | sed -n 's/.* cntn \\([0-9]*\\).*/\\1/p')
        rdma statistic qp unbind link eth0/1 cntn $id; total
        ctl qp add eth0 100 out_of_sequence 300; total"""
    assert [port["out_of_sequence"] for [port] in documents(on(ROCE, script))] == [21, 21, 321]


@pytest.mark.slow
def test_a_hundred_thousand_qps_dump_completely(on):
    listing = on(IB, "ctl qp create ib0/1 RC count=100000; rdma res show qp link ib0/1")
    numbers = [int(number) for number in re.findall(r" lqpn (\d+) .*type RC", listing)]
    assert numbers == list(range(100, 100100))


def test_smi_sub_device_comes_and_goes(on, probes):
    script = """add() {
            nlprobe newdev,ack dev_index=$1 dev_name=$2 dev_type=$3 | grep -o 'errno=[A-Z0]*'
        }
        add 1 smi1 1; add 0 smi0 2; add 0 smi0 1; add 0 smi1 1
        ls smi0/ports | xargs
        nlprobe get dev_index=2 | grep -e parent_name -e dev_type
        smpquery -C smi0 -P 4 -D nodeinfo 0 | grep LocalPort
        nlprobe deldev,ack dev_index=0 + deldev,ack dev_index=2 | grep -o 'errno=[A-Z0]*'
        ls | xargs; add 0 smi0 1; ctl unplug mlx5_0; ls"""
    output = on("devices: [{model: connectx-8}, {model: connectx-7}]", script)
    assert [line.strip() for line in output.splitlines()] == [
        *("errno=EOPNOTSUPP", "errno=EOPNOTSUPP", "errno=0", "errno=EEXIST"),
        *("1 2 3 4", "99 dev_type u8 1", '100 parent_name "mlx5_0"', f"LocalPort:{'.' * 23}4"),
        *("errno=EOPNOTSUPP", "errno=0", "mlx5_0 mlx5_1", "errno=0", "mlx5_1"),
    ]


def test_siw_link_is_added_and_deleted(on):
    script = """rdma link add siw0 type siw netdev ens9
        cat siw0/node_type; rdma link show siw0/1; ibv_devices | grep -c siw0
        no rdma link add siw1 type siw netdev ens9
        rdma link delete siw0; ls"""
    assert [line.strip() for line in on(ROCE, script).splitlines()] == [
        "4: RNIC",
        "link siw0/1 state ACTIVE physical_state LINK_UP netdev ens9",
        "1",
        "error: File exists",
        "eth0",
    ]


def after_a_move(script):
    """Moves the first device to a new network namespace, which lasts while the script runs."""
    return f"""unshare -Urn sh -c 'echo $$; exec sleep 1000' | {{
        read -r pid; trap 'kill $pid' EXIT
        nlprobe set,ack dev_index=0 net_ns_fd=7 7</proc/$pid/ns/net | grep -o 'errno=[A-Z0]*'
        {script}
    }}"""


def test_shared_mode_refuses_a_move(on, probes):
    assert on(IB, after_a_move("ls")).splitlines() == ["errno=EOPNOTSUPP", "ib0"]


def test_moved_device_leaves_every_view_in_exclusive_mode(on, probes):
    script = "rdma system set netns exclusive; " + after_a_move("""
        ls; rdma dev; rdma link; ls ../infiniband_verbs ../infiniband_mad | grep -c '[0-9]' || true
        no rdma system set netns shared""")
    assert on(IB, script).splitlines() == ["errno=0", "0", "error: Device or resource busy"]


def test_subscriber_hears_of_unplug_plug_and_rename(on, probes):
    actions = "rdmasim ctl unplug eth0 && rdmasim ctl plug eth0 && rdma dev set eth0 name new0"
    heard = events(on(ROCE, f"nlprobe -m -x '{actions}' sys_get"))
    assert heard == ["unregister eth0", "register eth0", "attach eth0", "rename new0"]


def test_another_namespace_hears_nothing(on, probes):
    output = on(ROCE, "nlprobe -m -x 'rdmasim ctl unplug eth0' sys_get", "--compat")
    assert output.startswith("sys_get") and not events(output)


@pytest.mark.parametrize("model", INFINIBAND_MODELS)
def test_perfquery_and_sysfs_show_one_state(on, model):
    script = """counters=ib0/ports/1/counters
        ctl set ib0/1 counters/symbol_error 12; ctl set ib0/1 counters/port_xmit_data 5000000000
        perfquery; echo =; perfquery -x; echo =; perfquery -x -r; echo =
        cat $counters/port_xmit_data $counters/symbol_error
        perfquery -R; cat $counters/symbol_error"""
    host = f"devices: [{{model: {model}, name: ib0, ports: [{{protocol: ib}}]}}]"
    basic, extended, reset, files = on(host, script).split("=\n")
    assert fields(basic)["SymbolErrorCounter"] == "12"
    assert fields(extended)["PortXmitData"] == fields(reset)["PortXmitData"] == "5000000000"
    assert files.split() == ["0", "12", "0"]


@pytest.mark.parametrize("model", INFINIBAND_MODELS)
def test_smpquery_and_sysfs_show_one_state(on, model):
    script = """smpquery -D nodeinfo 0; smpquery portinfo $(cat ib0/ports/1/lid) 1; echo =
        ctl link ib0/1 down; smpquery -D portinfo 0 1; echo =; cat ib0/node_guid ib0/ports/1/lid"""
    host = f"devices: [{{model: {model}, name: ib0, ports: [{{protocol: ib}}]}}]"
    up, down, files = on(host, script).split("=\n")
    guid, lid = files.split()
    assert fields(up)["Guid"] == "0x" + guid.replace(":", "")
    assert int(fields(up)["Lid"]) == int(lid, 16)
    assert (fields(up)["LinkState"], fields(down)["LinkState"]) == ("Active", "Down")


def test_ibv_devices_lists_every_adapter_with_its_guid(on):
    models = [*INFINIBAND_MODELS, "connectx-6-dx", "bluefield-3", "bnxt-re", "e810", "efa", "hfi1"]
    host = json.dumps({"devices": [{"model": model} for model in models]})
    listing, guids = on(host, "ibv_devices; echo =; grep . */node_guid").split("=\n")
    listed = dict(line.split() for line in listing.splitlines()[2:])
    assert len(listed) == len(models)
    assert listed == dict(line.replace(":", "").split("/node_guid") for line in guids.split())


COUNTERS_REQUEST = "reg=1,4,1 send=0,1,$(cat ib0/ports/1/lid),{ms},0,256:01040101@15@010012@65@01"


def test_a_registration_with_unknown_flags_is_told_the_known_ones(on):
    """Linux 6.12 gives the same. It checks the QP first."""
    program = python_argv("""
        import ctypes, os
        REGISTER_AGENT2 = 0xC0281B04
        umad = os.open("/dev/infiniband/umad0", os.O_RDWR)
        libc = ctypes.CDLL(None, use_errno=True)
        for qp, flags in (1, 6), (2, 6), (1, 0):
            agent = ctypes.create_string_buffer(struct.pack("IIBBHI", 0, qp, 4, 1, 0, flags), 40)
            failed = libc.ioctl(umad, ctypes.c_ulong(REGISTER_AGENT2), agent)
            print(errno.errorcode[ctypes.get_errno()] if failed else 0, *struct.unpack_from("12xI", agent))
    """)
    assert on(IB, shlex.join(map(str, program))).splitlines() == ["EINVAL 1", "EINVAL 6", "0 0"]


def test_slow_firmware_answers_late_or_lets_a_datagram_time_out(on, probes):
    probe = "madprobe /dev/infiniband/umad0 " + COUNTERS_REQUEST + " wait | grep -o 'status=[0-9]*'"
    script = f"""ctl delay ib0 process_mad 50ms; {probe.format(ms=60000)}
        ctl delay ib0 process_mad forever; {probe.format(ms=50)}"""
    assert on(IB, script).split() == ["status=0", "status=110"]


def test_unplugging_wakes_the_reader_of_a_umad_device(on, probes):
    script = f"""ctl delay ib0 process_mad forever
        madprobe /dev/infiniband/umad0 {COUNTERS_REQUEST.format(ms=600000)} wait reg=1 &
        until rdmasim ctl accesses | grep -q umad; do sleep 0.01; done
        ctl unplug ib0; wait"""
    assert on(IB, script).endswith("    read -> EIO\n  reg=1 -> EPIPE\n")
