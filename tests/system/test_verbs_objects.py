"""What programs make through verbs, as `rdma` shows it, and the events that they hear."""

import contextlib
import json
import subprocess

import pytest
from support import PATIENCE, need, rdmasim, wait_for
from transport import build

HOST = """
version: 1
devices:
  - {model: connectx-7, name: ib}
  - {model: connectx-7, name: roce, ports: [{protocol: roce, netdev: rail0}]}
"""
KINDS = "ctx", "pd", "cq", "mr", "srq", "qp"


@pytest.fixture(scope="module")
def holder(tmp_path_factory):
    return build(tmp_path_factory.mktemp("holder"), "verbs_holder", "-libverbs")


@pytest.fixture
def host(serve, write):
    need("rdma")
    served = serve("--host", write("host.yaml", HOST))
    served.shell("rdma link add soft type rxe netdev rail0")
    return served


@contextlib.contextmanager
def running(host, *argv):
    """Gives the pid of a program under the host, and a function that reads its next line."""
    with host.start("sh", "-c", 'echo $$; exec "$@"', "sh", *argv, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield int(process.stdout.readline()), lambda: process.stdout.readline().strip()
        finally:
            process.terminate()
            process.wait(PATIENCE)


def resources(host, device, pid):
    """For each kind, the resources of one process."""
    lines = host.shell("\n".join(f"rdma -j -d resource show {kind}" for kind in KINDS)).splitlines()
    return {
        kind: [each for each in json.loads(line) if each["ifname"] == device and each.get("pid") == pid]
        for kind, line in zip(KINDS, lines, strict=True)
    }


def pick(rows, *keys):
    return [tuple(row.get(key) for key in keys) for row in rows]


# On InfiniBand, the mlx5 provider makes an address handle without the kernel.
@pytest.mark.parametrize(("device", "users_of_pd"), [("ib", 5), ("soft", 6)])
def test_a_programs_objects_show_until_it_is_killed(host, holder, device, users_of_pd):
    with running(host, holder, device) as (pid, next_line):
        _, qpn, key = next_line().split()
        shown = resources(host, device, pid)
        assert pick(shown["ctx"], "comm") == [("verbs_holder",)]
        assert pick(shown["pd"], "users", "ctxn") == [(users_of_pd, shown["ctx"][0]["ctxn"])]
        assert pick(shown["cq"], "cqe", "users") == [(127, 5), (15, 1)]
        assert pick(shown["mr"], "mrlen", "pdn") == [(12345, shown["pd"][0]["pdn"])]
        assert int(shown["mr"][0]["rkey"], 16) == int(key)
        assert pick(shown["srq"], "lqpn") == [([f"{int(qpn) - 1}-{qpn}"],)]
        assert pick(shown["qp"], "type", "state", "port", "rqpn", "rq-psn", "sq-psn") == [
            ("UC", "RESET", None, 0, 0, 0),
            ("UD", "INIT", 1, None, None, 0),
            ("RC", "RTS", 1, 77, 11, 22),
        ]
        assert "belongs to a program" in host.ctl("qp", "destroy", device, qpn, status=1).stderr

        host.shell(f"kill -9 {pid}")
        wait_for(lambda: f"lqpn {qpn} " not in host.shell(f"rdma resource show qp link {device}"), "the QP to go")
        assert " ctx 0 srq 0" in host.shell(f"rdma resource show {device}")


def test_auto_mode_binds_the_qps_that_have_left_reset(host, holder):
    host.shell("rdma statistic qp set link ib/1 auto type on")
    with running(host, holder, "ib") as (_, next_line):
        qpn = int(next_line().split()[1])
        counters = json.loads(host.shell("rdma -j statistic qp show link ib/1"))
        assert pick(counters, "qp-type", "lqpn") == [("UD", [qpn - 1]), ("RC", [qpn])]
    wait_for(lambda: not host.shell("rdma statistic qp show link ib/1"), "the counters to go")


def test_asyncwatch_hears_of_each_change(host):
    need("ibv_asyncwatch")
    with running(host, "ibv_asyncwatch", "-d", "ib") as (_, next_line):
        assert "async event FD" in next_line()
        for action, event in [
            ("link ib/1 down", "PORT_ERR (10), port 1"),
            ("link ib/1 up", "PORT_ACTIVE (9), port 1"),
            ("set ib/1 lid 77", "LID_CHANGE (11), port 1"),
            ("set ib/1 sm_lid 78", "SM_CHANGE (13), port 1"),
            ("set ib/1 pkeys/1 0x8001", "PKEY_CHANGE (12), port 1"),
            ("set ib/1 gids/1 fe80::1", "GID_CHANGE (18), port 1"),
            ("unplug ib", "DEVICE_FATAL (8), port 0"),
        ]:
            host.ctl(*action.split())
            assert next_line() == f"event_type IBV_EVENT_{event}"


@pytest.mark.parametrize(
    ("device", "command"),
    [("ib", "rdmasim ctl unbind ib"), ("roce", "rdmasim ctl reset"), ("soft", "rdma link del soft")],
)
def test_a_program_outlasts_its_device(host, holder, device, command):
    with running(host, holder, device) as (_, next_line):
        assert next_line().startswith("ready")
        host.shell(command)
        assert list(iter(next_line, ""))[-3:] == [
            "local catastrophic error",
            "alloc_pd: Input/output error",
            "get_cq_event: -1",
        ]


@pytest.mark.parametrize(("device", "command"), [("ib", "rdmasim ctl unbind ib"), ("soft", "rdma link del soft")])
def test_a_completion_outlasts_its_device(host, holder, device, command):
    with running(host, holder, device, "flush") as (_, next_line):
        assert next_line().startswith("ready")
        assert next_line() == "last WQE reached"
        host.shell(command)
        assert "completion 7" in list(iter(next_line, ""))


def test_each_verb_fails_on_request(holder):
    verbs = "open_device", "alloc_pd", "reg_mr", "create_cq", "create_qp", "modify_qp"
    script = "".join(
        f"rdmasim ctl fail mlx5_0 {verb} EBUSY; {holder} mlx5_0; rdmasim ctl fail mlx5_0 {verb} off\n"
        for verb in verbs
    )
    done = rdmasim("run", "--strict", "--", "sh", "-c", script + "dmesg >&2")
    assert done.stdout.splitlines() == [f"{verb}: Device or resource busy" for verb in verbs]
    assert "CREATE_QP(0x500) op_mod(0x0) failed, status resource busy" in done.stderr


def test_an_open_device_holds_its_module(host, holder):
    def users():
        return int(host.shell("cat /sys/module/ib_uverbs/refcnt"))

    idle = users()
    with running(host, holder, "ib") as (_, next_line):
        assert next_line().startswith("ready")
        assert users() == idle + 1
    wait_for(lambda: users() == idle, "the module to be let go")
