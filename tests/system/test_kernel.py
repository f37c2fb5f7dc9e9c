"""Modules, the kernel log and /proc/net/dev, as kmod, dmesg and health checks meet them."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support import PATIENCE, RDMASIM, call, need, rdmasim, shell

HOST = """
kernel: {extra_modules: [nvidia_peermem]}
devices:
  - {model: connectx-7, pci: {address: "0000:e1:00.0"}, ports: [{protocol: roce, netdev: rail0}]}
  - {model: connectx-7, pci: {address: "0000:e2:00.0", current_link_width: 8}, ports: [{netdev: ib0}]}
"""
ROCE, IB = "mlx5_core 0000:e1:00.0", "mlx5_core 0000:e2:00.0"
SICHEK_WANTS = "rdma_ucm rdma_cm ib_ipoib mlx5_core mlx5_ib ib_uverbs ib_umad ib_cm ib_core mlxfw".split()
TRANSPORTS = pytest.mark.parametrize("transport", ["fuse", "trap"])
PRELUDE = """
    no() { ! "$@" 2>&1; }
    ctl() { rdmasim ctl "$@"; }
    there() { for path; do [ ! -e "$path" ] || basename "$path"; done | xargs; }
"""
REFUSED = r"mlx5_cmd_out_err:815:\(pid \d+\): ACCESS_REG\(0x805\) op_mod\(0x1\) failed, status bad operation\(0x2\), "


@pytest.fixture
def host(write):
    need("dmesg", "lsmod")
    return write("host.yaml", HOST)


def lines(script, host, transport="fuse", *flags):
    return shell(PRELUDE + script, "--host", host, "--transport", transport, *flags).splitlines()


def parse_lsmod(output):
    """For each module, its count of users and their names."""
    rows = (line.split() + [""] for line in output[1:])
    return {row[0]: (int(row[2]), set(filter(None, row[3].split(",")))) for row in rows}


@pytest.mark.parametrize("name", ["gpu-node-ib", "gpu-node-roce"])
def test_lsmod_has_what_health_checks_want(name):
    need("lsmod")
    modules = parse_lsmod(lines("lsmod", name, "trap"))
    assert set(SICHEK_WANTS) <= set(modules)
    count, users = modules["ib_core"]
    assert "nvidia_peermem" in users and count == len(users)
    assert modules["mlx5_core"] == (1, {"mlx5_ib"})


def test_lsmod_works_under_fuse_only_if_the_machine_has_modules(host):
    done = rdmasim("run", "--host", host, "--transport", "fuse", "--", "lsmod", status=None)
    if Path("/proc/modules").exists():
        assert set(SICHEK_WANTS) <= set(parse_lsmod(done.stdout.splitlines()))
    else:
        assert "could not open /proc/modules" in done.stderr


@TRANSPORTS
def test_sysfs_describes_the_modules_beside_the_machines_own(host, transport):
    script = """cd /sys/module; cat mlx5_core/version mlx5_core/initstate mlx5_core/refcnt
        readlink mlx5_core/holders/*; there ib_core/holders/nvidia_peermem printk/parameters
        realpath /sys/class/infiniband/mlx5_0/device/driver/module"""
    assert lines(script, host, transport) == [
        "6.12.0", "live", "1", "../../mlx5_ib", "nvidia_peermem parameters", "/sys/module/mlx5_core"]


@TRANSPORTS
@pytest.mark.parametrize(
    "modules, paths, stays",
    [
        ("ib_umad", "../infiniband_mad /dev/infiniband/umad0 /dev/infiniband/issm1", "mlx5_0"),
        ("rdma_ucm", "/dev/infiniband/rdma_cm", "/dev/infiniband/uverbs0"),
        ("ib_ipoib", "../net/ib0", "../net/rail0"),
        ("mlx5_ib", "mlx5_0 mlx5_1 ../net/ib0 /dev/infiniband/uverbs0", "../net/rail0"),
        ("mlx5_ib rdma_ucm ib_uverbs", "../infiniband_verbs", "../infiniband_mad"),
        ("mlx5_ib mlx5_core", "mlx5_0 ../net/rail0 /sys/bus/pci/devices/0000:e1:00.0/driver",
         "/sys/bus/pci/devices/0000:e1:00.0"),
    ],
)
def test_what_a_module_gives_goes_and_comes_with_it(host, transport, modules, paths, stays):
    paths += f" /sys/module/{modules.split()[-1]} {stays}"
    script = f"""there {paths}
        for name in {modules}; do ctl module unload $name; done; there {paths}
        ctl module load $name; there {paths}"""
    whole = " ".join(map(os.path.basename, paths.split()))
    assert lines(script, host, transport) == [whole, os.path.basename(stays), whole]


@TRANSPORTS
def test_a_module_in_use_stays(host, transport):
    script = """no ctl module unload mlx5_core
        exec 7</dev/infiniband/umad0; cat /sys/module/ib_umad/refcnt; no ctl module unload ib_umad
        no rmmod ib_umad; there mlx5_0 /dev/infiniband/umad0"""
    assert lines(script, host, transport) == [
        "rdmasim: the module mlx5_core is in use by: mlx5_ib",
        "1",
        "rdmasim: the module ib_umad is in use by: an open umad device",
        "rmmod: ERROR: Module ib_umad is in use",
        "mlx5_0 umad0",
    ]


@TRANSPORTS
def test_rmmod_unloads_a_simulated_module(host, transport):
    script = "no rmmod mlx5_core; rmmod mlx5_ib; there mlx5_0 /sys/module/mlx5_core; no rmmod mlx5_ib"
    assert lines(script, host, transport) == [
        "rmmod: ERROR: Module mlx5_core is in use by: mlx5_ib",
        "mlx5_core",
        "rmmod: ERROR: Module mlx5_ib is not currently loaded",
    ]


def test_modprobe_removes_a_module_that_its_index_has(host, tmp_path):
    folder = tmp_path / "lib/modules" / os.uname().release
    folder.mkdir(parents=True)
    source = 'const char info[] __attribute__((section(".modinfo"))) = "name=ib_umad";'
    call("cc", "-xc", "-c", "-o", folder / "ib_umad.ko", "-", input=source)
    call("depmod", "--basedir", tmp_path)
    script = f"modprobe -d {tmp_path} -C /dev/null -r ib_umad; there mlx5_0 /dev/infiniband/umad0"
    assert lines(script, host) == ["mlx5_0"]


@TRANSPORTS
def test_an_unprivileged_command_can_neither_unload_nor_read_the_log(host, transport):
    script = "no rmmod ib_umad; no dmesg; no dmesg -S; there /sys/module/ib_umad"
    *refusals, left = lines(script, host, transport, "--unprivileged")
    assert len(refusals) >= 3 and all(line.endswith("Operation not permitted") for line in refusals)
    assert left == "ib_umad"


@TRANSPORTS
@pytest.mark.parametrize("reader", ["dmesg -t", "dmesg -tS"])
def test_the_log_tells_of_the_probe_and_of_a_link(host, transport, reader):
    script = f"ctl link rail0 down; ctl link mlx5_1/1 down; ctl link rail0 up; {reader}"
    assert lines(script, host, transport) == [
        f"{ROCE}: firmware version: 28.41.1000",
        f"{ROCE}: 504.112 Gb/s available PCIe bandwidth (32.0 GT/s PCIe x16 link)",
        f"{ROCE} rail0: Link up",
        f"{IB}: firmware version: 28.41.1000",
        f"{IB}: 252.056 Gb/s available PCIe bandwidth, limited by 32.0 GT/s PCIe x8 link at 0000:e2:00.0 "
        "(capable of 504.112 Gb/s with 32.0 GT/s PCIe x16 link)",
        f"{ROCE} rail0: Link down",
        f"{ROCE} rail0: Link up",
    ]


@TRANSPORTS
def test_each_read_of_a_restricted_port_adds_a_line(host, transport):
    script = """dmesg -C; ctl file mlx5_1/1 counters/symbol_error error EINVAL; dmesg | wc -l
        cd mlx5_1/ports/1/counters; ls -l >/dev/null; cat port_rcv_data >/dev/null
        for turn in 1 2 3; do no cat symbol_error >/dev/null; done; dmesg -t"""
    before, *logged = lines(script, host, transport)
    assert before == "0" and len(logged) == 3
    assert all(re.fullmatch(rf"{IB}: {REFUSED}syndrome \(0x[0-9a-f]+\), err\(-22\)", line) for line in logged)


# The formats are those of Linux 6.12's mlx5_core: health.c, events.c and cmd.c.
CABLE_ERROR = "port_module:257:(pid 0): Port module event[error]: module 0, Cable error, "
EVENTS = {
    "health-compromised": [("err", "poll_health:801:(pid 0): device's health compromised - reached miss count")],
    "fatal-error": [("err", "poll_health:785:(pid 0): Fatal error 1 detected")],
    "overheated": [("warn", "temp_warn:173:(pid 0): High temperature on sensors with bit set 0 1")],
    "insufficient-power": [("warn", "mlx5_pcie_event:301:(pid 11): Detected insufficient power on the PCIe slot (27W).")],
    "cable-plugged": [("info", "Port module event: module 0, Cable plugged")],
    "cable-unplugged": [("info", "Port module event: module 0, Cable unplugged")],
    "cable-too-hot": [("err", CABLE_ERROR + "High Temperature")],
    "cable-bad": [("err", CABLE_ERROR + "Bad or shorted cable/module")],
    "cable-power": [("err", CABLE_ERROR + "Power budget exceeded")],
    "command-failed": [("err", "mlx5_cmd_out_err:815:(pid 0): ACCESS_REG(0x805) op_mod(0x1) failed, "
                        "status bad operation(0x2), syndrome (0x305684), err(-22)")],
    "command-timeout": [
        ("warn", "wait_func_handle_exec_timeout:1156:(pid 0): cmd[0]: ACCESS_REG(0x805) No done completion"),
        ("warn", "wait_func:1186:(pid 0): ACCESS_REG(0x805) timeout. Will cause a leak of a command resource")],
    "pcie-bandwidth": [("info", "504.112 Gb/s available PCIe bandwidth (32.0 GT/s PCIe x16 link)")],
}


def test_each_event_has_the_drivers_line_and_level(host):
    script = f"no ctl log mlx5_0 other; dmesg -C; for event in {' '.join(EVENTS)}; do ctl log mlx5_0 $event; done; dmesg -xt"
    refusal, *logged = lines(script, host)
    assert refusal.endswith("is none of " + ", ".join(EVENTS))
    assert logged == [f"kern  :{level:6}: {ROCE}: {text}" for event in EVENTS.values() for level, text in event]


@TRANSPORTS
def test_text_stays_text_and_cannot_forge_a_record(host, transport):
    script = r"""dmesg -C; ctl log 'a "b" \ %s $(c)  größe'; ctl log "$(printf '<3>\033[1m\n6,0,0,-;forged')"
        ctl log 'mlx5_0 overheated'; ctl log two words
        dd if=/dev/kmsg iflag=nonblock bs=8192 2>/dev/null | tail -n 4 | sed 's/,[0-9]*,[0-9]*,/ /'"""
    assert lines(script, host, transport) == [
        r'4 -;a "b" \x5c %s $(c)  gr\xc3\xb6\xc3\x9fe',
        r"3 -;\x1b[1m\x0a6,0,0,-;forged",
        "4 -;mlx5_0 overheated",
        "4 -;two words",
    ]


def test_text_beyond_the_limit_is_refused(host):
    script = f"dmesg -C; no ctl log {'x' * 1025}; ctl log {'x' * 1024}; dmesg -t"
    assert lines(script, host) == ["rdmasim: the text is longer than the limit of 1024 bytes", "x" * 1024]


@TRANSPORTS
def test_a_write_to_kmsg_goes_to_the_simulated_log(host, transport):
    script = "dmesg -C; /bin/echo '<3>marker' >/dev/kmsg; dmesg -xt"
    done = rdmasim("run", "--host", host, "--transport", transport, "--", "sh", "-ec", script)
    assert done.stdout == "user  :err   : marker\n"
    assert "goes to the simulated kernel's log" in done.stderr


@TRANSPORTS
@pytest.mark.parametrize("reader", ["dmesg -w", "cat /dev/kmsg"])
def test_a_follower_hears_of_a_link_and_ends_on_a_signal(host, serve, transport, reader):
    served = serve("--host", host)
    served.ctl("log", "ready")
    argv = RDMASIM, "run", "--socket", served.socket, "--transport", transport, "--", *reader.split()
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as follower:
        try:
            assert any(line.endswith("ready\n") for line in follower.stdout)
            served.ctl("link", "rail0", "down")
            assert follower.stdout.readline().endswith(f"{ROCE} rail0: Link down\n")
        finally:
            follower.terminate()
        assert follower.wait(PATIENCE) != 0


@TRANSPORTS
def test_proc_net_dev_has_the_netdevs_beside_the_machines_own(host, transport):
    script = """ctl set rail0 statistics/rx_bytes 12345678901; ctl set rail0 statistics/rx_dropped 2
        ctl set rail0 statistics/rx_missed_errors 3; ctl set rail0 statistics/tx_errors 7; cat /proc/net/dev"""
    output = lines(script, host, transport)
    machines = Path("/proc/net/dev").read_text().splitlines()
    rows = {name.strip(): values.split() for name, values in (line.split(":") for line in output[2:])}
    assert output[:2] == machines[:2]
    assert set(rows) == {line.split(":")[0].strip() for line in machines[2:]} | {"rail0", "ib0"}
    assert rows["rail0"] == "12345678901 0 0 5 0 0 0 0 0 0 7 0 0 0 0 0".split()
