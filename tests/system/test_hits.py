"""Hit counts, after= and times=, slow files, netlink faults and planned unplugs, through real tools."""

import json
import subprocess

import pytest
from support import CLASS, PATIENCE, need, rdmasim, wait_for
from transport import python_argv

PORT = f"{CLASS}/mlx5_0/ports/1"


@pytest.fixture
def host(serve):
    need("rdma", "ibstat", "perfquery")
    return serve("--host", "gpu-ib-8", "--clock", "manual")


def hits(host):
    return [fault["hits"] for fault in json.loads(host.ctl("status", "--json").stdout)["faults"]]


def outcomes(host, command, count):
    """A '+' for each run of the command that succeeds, and a '-' for each that fails."""
    return host.shell(f"for i in $(seq {count}); do if {command} >/dev/null 2>&1; then printf +; else printf -; fi; done")


def test_status_shows_each_action_with_its_hits(host):
    assert hits(host) == []
    host.ctl("fail", "mlx5_*/1", "query_port", "EIO")
    host.ctl("file", "mlx5_1", "fw_ver", "text", "a b")
    host.shell("! cat mlx5_0/ports/1/state mlx5_7/ports/1/state mlx5_7/ports/1/rate")
    assert json.loads(host.ctl("status", "--json").stdout)["faults"] == [
        {"action": "fail mlx5_*/1 query_port EIO", "hits": 3},
        {"action": 'file mlx5_1 fw_ver text "a b"', "hits": 0},
    ]
    assert "\n       3  fail mlx5_*/1 query_port EIO\n       0  file mlx5_1 " in host.ctl("status").stdout


@pytest.mark.parametrize("action, command", [
    ("fail mlx5_0/1 query_port EIO", f"cat {PORT}/state"),
    ("fail mlx5_0/1 process_mad EIO", f"cat {PORT}/counters/symbol_error"),
    ("fail mlx5_0 netlink:PORT_GET EIO", "rdma link show mlx5_0/1"),
    ("fail mlx5_0/1 netlink:STAT_GET ENOMEM", "rdma statistic show link mlx5_0/1"),
    ("fail - netlink:SYS_GET EINVAL", "rdma system"),
    ("fail mlx5_0 netlink:SYS_GET EINVAL", "rdma system"),
    ("file mlx5_0/1 rate error EINVAL", f"cat {PORT}/rate"),
    ("file mlx5_0/1 rate error EINVAL", "ibstatus mlx5_0 | grep Gb"),
    ("file mlx5_0/1 rate text junk", f"grep Gb {PORT}/rate"),
    ("file mlx5_0/1 rate raw junk", f"grep Gb {PORT}/rate"),
    ("file mlx5_0/1 rate absent", f"cat {PORT}/rate"),
    ("file mlx5_0/1 counters absent", f"cat {PORT}/counters/symbol_error"),
    ("file mlx5_0/1 counters error EIO", f"ls {PORT}/counters"),
    ("file mlx5_0 device/infiniband_mad/umad0 absent", "ls /sys/class/infiniband_mad | grep umad0"),
    ("file mlx5_0 device/infiniband_mad absent", "ls /sys/class/infiniband_mad | grep umad0"),
    ("file mlx5_0 device/infiniband_mad/umad0 absent", "cat /sys/class/infiniband_mad/umad0/port"),
    ("file mlx5_0 device/numa_node error EIO", f"cat {CLASS}/mlx5_0/device/numa_node"),
])
def test_after_lets_uses_pass_and_times_ends_the_fault(host, action, command):
    """The command runs before the action too, so that the kernel has cached its names."""
    loop = f"for i in 1 2 3 4 5 6 7; do if {command} >/dev/null 2>&1; then printf +; else printf -; fi; done"
    assert host.shell(f"{command} >/dev/null; rdmasim ctl {action} after=2 times=3; {loop}") == "++---++"
    assert hits(host) == [3]


def test_each_target_counts_its_own_uses(host):
    host.ctl("file", "*/1", "rate", "error", "EIO", "times=1")
    assert outcomes(host, f"cat {PORT}/rate", 2) + outcomes(host, "cat mlx5_1/ports/1/rate", 2) == "-+-+"
    assert hits(host) == [2]


def test_a_failed_datagram_is_a_hit(host):
    host.ctl("fail", "mlx5_0/1", "process_mad", "EIO")
    assert outcomes(host, "perfquery -C mlx5_0 -t 50", 1) == "-"
    assert hits(host)[0] >= 1


@pytest.mark.parametrize("command, count", [
    (f"! cat {PORT}/rate", 1),
    (f"! cat {PORT}/rate {PORT}/rate", 2),
    (f"! test -e {PORT}/rate", 1),
    (f"ls {PORT}", 1),
    (f"ls -l {PORT}; ls {PORT}", 2),
    (f"cat {PORT}/state; ls {PORT}/counters {CLASS}/mlx5_1/ports/1", 0),
])
def test_an_absent_file_is_hit_by_its_name_or_a_listing_whatever_is_cached(host, command, count):
    host.shell(f"ls -l {PORT}; cat {PORT}/rate; rdmasim ctl file mlx5_0/1 rate absent; {command}")
    assert hits(host) == [count]


def test_a_file_that_was_open_before_it_went_is_hit(host):
    host.shell(f"exec 3<{PORT}/rate; rdmasim ctl file mlx5_0/1 rate absent; ! cat <&3")
    assert hits(host) == [1]


@pytest.mark.parametrize("path", ["counters/symbol_error", "counters"])
@pytest.mark.parametrize("opens_first", [True, False])
def test_a_reader_that_keeps_its_file_open_meets_an_absence_that_comes_later(host, path, opens_first):
    script = f"""
        import os, subprocess
        act = lambda: subprocess.run("rdmasim ctl file mlx5_0/1 {path} absent after=2 times=3".split(), check=True)
        {"" if opens_first else "act()"}
        fd = os.open("{PORT}/counters/symbol_error", os.O_RDONLY)
        {"act()" if opens_first else ""}
        for _ in range(7):
            try:
                print("+" * bool(os.pread(fd, 99, 0)), end="")
            except OSError as error:
                print("-" * (error.errno == errno.ENODEV), end="")
    """
    assert rdmasim("run", "--socket", host.socket, "--", *python_argv(script)).stdout == "++---++"
    assert hits(host) == [3]


@pytest.mark.parametrize("path", ["rate", "added"])
def test_a_limited_rule_leaves_the_rule_for_the_same_path_in_place(host, path):
    read_thrice = f"cat {PORT}/{path} {PORT}/{path} {PORT}/{path}"
    host.ctl("file", "mlx5_0/1", path, "text", "usual")
    host.ctl("file", "mlx5_0/1", path, "text", "replaced", "times=9")
    host.ctl("file", "mlx5_0/1", path, "text", "odd", "after=1", "times=1")
    assert (host.shell(read_thrice).split(), hits(host)) == (["usual", "odd", "usual"], [2, 1])
    host.ctl("file", "mlx5_0/1", path, "text", "last")
    assert (host.shell(read_thrice).split(), hits(host)) == (["last"] * 3, [3])


def test_a_file_goes_again_with_the_last_hit_of_the_rule_above_its_absence(host):
    host.ctl("file", "mlx5_0/1", "r*", "absent")
    host.ctl("file", "mlx5_0/1", "rate", "text", "once", "times=1")
    output = host.shell(f"! cat {PORT}/rate {PORT}/rate 2>&1").splitlines()
    assert [line.rpartition(": ")[2] for line in output] == ["once", "No such file or directory"]


@pytest.mark.parametrize("rule", ["delay 1s", "error EIO after=1"])
def test_a_rule_that_an_absence_keeps_from_firing_gets_a_warning(host, rule):
    host.ctl("file", "mlx5_0/1", "rate", "absent")
    assert "is hidden by the rule for 'ports/1/rate'" in host.ctl("file", "mlx5_0/1", "rate", *rule.split()).stderr


def test_lifting_a_delay_that_stays_or_of_a_mistyped_path_is_refused(host):
    host.ctl("file", "mlx5_0/1", "s*", "text", "x")
    host.ctl("file", "mlx5_0/1", "r*", "delay", "1s")
    assert "covers it" in host.ctl("file", "mlx5_0/1", "rate", "delay", "off", status=1).stderr
    assert "no file matches" in host.ctl("file", "mlx5_0/1", "lidd", "delay", "off", status=1).stderr
    assert host.ctl("file", "mlx5_0/1", "state", "delay", "off").stderr == ""
    assert hits(host) == [0, 0]


def test_a_text_is_hit_once_however_it_is_read(host):
    host.ctl("file", "mlx5_0/1", "rate", "text", "many bytes")
    assert host.shell(f"dd bs=1 status=none <{PORT}/rate; stat {PORT}/rate >/dev/null") == "many bytes\n"
    assert hits(host) == [1]


def waits_until_lifted(host, command, lift):
    with host.start("sh", "-c", command, stdout=subprocess.PIPE, text=True) as waiter:
        try:
            wait_for(lambda: hits(host) == [1], "the hit")
            assert "ACTIVE" in host.shell(f"cat {PORT}/state; rdma link show mlx5_1/1")
            assert waiter.poll() is None and hits(host) == [1]
        finally:
            host.ctl(*lift.split())
        output = waiter.communicate(timeout=PATIENCE)[0]
    assert waiter.returncode == 0
    return output


@pytest.mark.parametrize("action, command, shown", [
    ("file mlx5_0/1 rate delay", f"cat {PORT}/rate", "400 Gb/sec"),
    ("file mlx5_0/1 rate delay", "ibstat mlx5_0", "Rate: 400"),
    ("file mlx5_0/1 counters delay", f"ls {PORT}/counters", "symbol_error"),
    ("delay mlx5_0 netlink:PORT_GET", "rdma link", "mlx5_7/1"),
    ("delay mlx5_0/1 netlink:STAT_GET", "rdma statistic show link mlx5_0/1", "out_of_buffer"),
    ("delay mlx5_0 netlink:RES_GET", "rdma resource", "mlx5_7"),
    ("delay - netlink:SYS_GET", "rdma system", "netns"),
])
def test_a_delay_holds_its_own_user_alone_and_is_one_hit(host, action, command, shown):
    host.ctl(*action.split(), "forever")
    assert shown in waits_until_lifted(host, command, f"{action} off")


def test_a_delay_in_the_middle_of_a_dump_loses_no_device(host):
    healthy = host.shell("rdma dev")
    host.ctl("delay", "mlx5_3", "netlink:GET", "forever", "times=1")
    assert waits_until_lifted(host, "rdma dev", "delay mlx5_3 netlink:GET off") == healthy


def test_a_call_that_waits_remembers_its_use_of_each_of_many_faults(host):
    """The plug meets 16 delays, and is attempted again after each. Those that are not due must not hold it."""
    host.ctl("unplug", "*")
    host.ctl("delay", "*", "query_port", "1ms")
    host.ctl("delay", "*", "get_hw_stats", "forever", "after=1")
    host.ctl("plug", "*")
    assert hits(host) == [8, 0]


def test_a_slow_file_takes_its_time_and_keeps_the_text_of_another_rule(host):
    host.ctl("file", "mlx5_0/1", "rate", "text", "late")
    host.ctl("file", "mlx5_0/1", "rate", "delay", "200ms")
    text, nanoseconds = host.shell(f"start=$(date +%s%N); cat {PORT}/rate; echo $(($(date +%s%N) - start))").split()
    assert text == "late" and int(nanoseconds) >= 200_000_000
    assert hits(host) == [1, 1]


def test_the_reader_of_a_slow_file_can_be_killed_and_the_next_is_served(host):
    host.ctl("file", "mlx5_0/1", "rate", "delay", "forever", "times=1")
    with host.start("cat", f"{PORT}/rate") as reader:
        wait_for(lambda: hits(host) == [1], "the hit")
        reader.terminate()
    assert "400 Gb/sec" in host.shell(f"cat {PORT}/rate")


def test_a_dump_leaves_out_a_device_that_fails_and_fails_as_a_whole_for_the_host(host):
    host.ctl("fail", "mlx5_3", "netlink:GET", "EIO")
    assert [dev["ifname"] for dev in json.loads(host.shell("rdma -j dev"))] == [f"mlx5_{n}" for n in (0, 1, 2, 4, 5, 6, 7)]
    host.ctl("fail", "-", "netlink:GET", "ENOBUFS")
    rdmasim("run", "--socket", host.socket, "--", *python_argv("""
        sock = open_socket()
        sock.send(request(GET, DUMP))
        end = sock.recv(4096)
        assert kind_of(end) == DONE and struct.unpack_from("i", end, 16) == (-errno.ENOBUFS,)
    """))
    assert hits(host) == [1, 1]


def test_a_dump_of_ports_ends_before_the_port_that_fails(serve, write):
    host = serve("--host", write("host.yaml", "devices: [{model: connectx-3, ports: [{count: 2}]}]"))
    dump = python_argv("""
        sock = open_socket()
        sock.send(request(PORT_GET, DUMP, u32(1, 0)))
        print(b"".join(drain(lambda: sock.recv(65536))).count(b"mlx4_0"))
    """)
    assert rdmasim("run", "--socket", host.socket, "--", *dump).stdout == "2\n"
    host.ctl("fail", "mlx4_0/2", "netlink:PORT_GET", "EIO")
    assert rdmasim("run", "--socket", host.socket, "--", *dump).stdout == "1\n"
    assert hits(host) == [1]


def test_a_failed_query_for_a_character_device_is_a_hit(host):
    need("ibv_devices")
    host.ctl("fail", "mlx5_0", "netlink:GET_CHARDEV", "EIO")
    host.shell("ibv_devices")
    assert hits(host) == [1]


EVERY_COMMAND_OF_RDMA = """
    for words in dev link system resource statistic 'statistic mode' 'statistic qp show' 'dev set mlx5_0 adaptive-moderation on' \\
        'resource show qp' 'resource show cq' 'resource show mr' 'resource show pd' 'resource show cm_id' \\
        'resource show ctx' 'resource show srq' '-r resource show qp' 'system set netns shared' \\
        'statistic qp set link mlx5_0/1 auto type on' 'link add soft0 type rxe netdev none' 'link delete mlx5_0'
    do rdma $words >/dev/null 2>&1 || true; done
"""


def test_every_netlink_command_that_accesses_prints_can_fail(host):
    host.shell(EVERY_COMMAND_OF_RDMA)
    used = {
        (access["device"], access["what"]): access["count"]
        for access in json.loads(host.ctl("accesses", "--all", "--json").stdout)
        if access["what"].startswith("netlink:") and access["device"] in ("mlx5_0", "-")
    }
    assert {("-", "netlink:SYS_GET"), ("-", "netlink:SYS_SET"), ("mlx5_0", "netlink:RES_QP_GET")} <= set(used)
    for (device, command), count in used.items():
        host.ctl("fail", device, command, "EIO", f"after={count - 1}")
        host.shell(EVERY_COMMAND_OF_RDMA)
        assert hits(host) == [1], command
        host.ctl("fail", device, command, "off")


@pytest.mark.parametrize("command", [
    "ibstat mlx5_0",
    "rdma link",
    "rdma statistic",
    "perfquery -C mlx5_0 -t 50",
    f"grep -r . {PORT}/counters",
])
def test_a_device_goes_after_as_many_uses_as_accesses_counts(host, command):
    host.shell(command)
    uses = sum(
        access["count"]
        for access in json.loads(host.ctl("accesses", "--all", "--json").stdout)
        if access["device"] == "mlx5_0" and not access["what"].startswith(("driver:", "missing:", "write:"))
    )
    for after in sorted({0, 1, uses // 2, uses - 1, uses}):
        host.ctl("unplug", "mlx5_0", f"after={after}")
        listed = host.shell(f"{command} >/dev/null 2>&1 || true; ls")
        assert (hits(host), "mlx5_0" in listed) == (([0], True) if after == uses else ([1], False)), after
        if after < uses:
            host.ctl("plug", "mlx5_0")


def test_the_read_that_unplugs_a_device_gets_enodev(host):
    host.ctl("unplug", "mlx5_0", "after=1")
    output = host.shell(f"! cat {PORT}/state {PORT}/rate {PORT}/lid 2>&1").splitlines()
    assert [line.rpartition(": ")[2] for line in output] == ["ACTIVE", "No such device", "No such file or directory"]


def test_a_planned_unplug_can_be_called_off(host):
    host.ctl("unplug", "mlx5_0", "after=0")
    host.ctl("unplug", "mlx5_0", "off")
    assert outcomes(host, f"cat {PORT}/state", 2) == "++"
    assert hits(host) == []


def test_a_software_device_can_go_in_the_middle_of_a_command(serve):
    need("rdma")
    host = serve("--host", "demo")
    netdev = next(link["netdev"] for link in json.loads(host.shell("rdma -j link")) if "netdev" in link)
    for command in "rdma link", "cat soft0/ports/1/state soft0/ports/1/rate", "ls soft0/ soft0/ports":
        script = f"rdma link add soft0 type rxe netdev {netdev}; rdmasim ctl unplug soft0 after=1; {command} >&2 || true; ls"
        assert "soft0" not in host.shell(script)
