"""Faults as a program meets them, through the mounts and the filter."""

import signal
import subprocess

import pytest
from support import CLASS, PATIENCE, need, rdmasim, shell, wait_for
from transport import python, python_argv

STATE = f"{CLASS}/mlx5_0/ports/1/state"
CTL = """
        def ctl(line):
            subprocess.run(["rdmasim", "ctl", *line.split()], check=True)
        def read(path):
            with open(path) as file:
                return file.read()
        os.chdir("/sys/class/infiniband")
"""


def test_file_rules_take_effect_at_once_and_can_be_undone():
    python(CTL + """
        rate, counters = "mlx5_0/ports/1/rate", "mlx5_0/ports/1/counters"
        before, names = read(rate), os.listdir(counters)
        ctl("file mlx5_0/1 rate error EINVAL")
        assert failure(os.read, os.open(rate, os.O_RDONLY), 99) == "EINVAL"
        ctl("file mlx5_0/1 rate absent")
        assert not os.path.exists(rate) and "rate" not in os.listdir("mlx5_0/ports/1")
        ctl("file mlx5_0/1 rate off")
        assert read(rate) == before

        ctl("file mlx5_*/* counters/* text N/A (no PMA)")
        assert {read(f"{counters}/{name}") for name in names} == {"N/A (no PMA)\\n"}
        ctl("file mlx5_0/1 counters error EIO")
        assert failure(os.listdir, os.open(counters, os.O_RDONLY)) == "EIO"
        ctl("file mlx5_0/1 counters absent")
        assert not os.path.exists(f"{counters}/symbol_error")

        ctl("file mlx5_0 new/deep/file text hello")
        assert read("mlx5_0/new/deep/file") == "hello\\n" and "new" in os.listdir("mlx5_0")
        ctl("file mlx5_0 new/deep/file off")
        assert not os.path.exists("mlx5_0/new")
        ctl("file mlx5_0 device/numa_node text -1")
        assert read("mlx5_0/device/numa_node") == "-1\\n"
    """)


def test_off_reaches_nested_rules_or_says_that_it_found_none(serve):
    host = serve()
    host.ctl("file", "mlx5_0/1", "rate", "error", "EIO")
    host.ctl("file", "mlx5_0/1", "counters/*", "text", "none")
    assert "no rule and no file" in host.ctl("file", "mlx5_0", "rate", "off", status=1).stderr
    assert "ports/1/counters/*" in host.ctl("file", "mlx5_0/1", "counters/symbol_error", "off", status=1).stderr
    host.ctl("file", "mlx5_0", "*", "off")
    assert host.shell("cd mlx5_0/ports/1; cat rate counters/symbol_error") == "400 Gb/sec (4X NDR)\n0\n"
    host.ctl("file", "mlx5_0/1", "rate", "off")


def test_unplug_and_plug_leave_nothing_stale():
    python(CTL + """
        paths = ["mlx5_1/fw_ver", os.path.realpath("mlx5_1"), os.path.realpath("mlx5_1/device"), "/dev/infiniband/umad1",
                 "/sys/class/net/ens2np0", "/sys/class/infiniband_verbs/uverbs1", "/sys/bus/pci/devices/0000:43:00.0"]
        assert all(map(os.path.exists, paths))
        held = os.open("mlx5_1/ports/1/state", os.O_RDONLY)
        inside = os.open("mlx5_1/ports/1", os.O_RDONLY)
        ctl("unplug mlx5_1")
        assert not any(map(os.path.lexists, paths)) and sorted(os.listdir()) == ["mlx4_0", "mlx5_0"]
        assert failure(lambda: os.stat("state", dir_fd=inside)) == "ENOENT"
        assert failure(os.read, held, 99) == "ENODEV" and os.fstat(held).st_size == 4096
        ctl("plug mlx5_1")
        assert all(map(os.path.exists, paths)) and read("mlx5_1/ports/1/state") == "4: ACTIVE\\n"
        assert failure(os.read, held, 99) == "ENODEV"
    """)


def test_a_rename_keeps_open_files_and_frees_the_old_name():
    python(CTL + """
        guids = {name: read(f"{name}/node_guid") for name in ("mlx5_0", "mlx5_1")}
        held = os.open("mlx5_0/node_guid", os.O_RDONLY)
        for old, new in ("mlx5_0", "spare"), ("mlx5_1", "mlx5_0"), ("spare", "mlx5_1"):
            subprocess.run(["rdma", "dev", "set", old, "name", new], check=True)
            assert not os.path.lexists(old) and os.readlink(new).endswith(f"/{new}")
        assert (read("mlx5_0/node_guid"), read("mlx5_1/node_guid")) == (guids["mlx5_1"], guids["mlx5_0"])
        assert os.read(held, 99).decode() == guids["mlx5_0"]
    """)


def test_a_listing_that_spans_an_unplug_does_not_bring_the_device_back(write):
    python(CTL + """
        listing = os.scandir()
        next(listing)
        ctl("unplug generic_599")
        list(listing)
        assert not os.path.lexists("generic_599")
    """, "--host", write("many.yaml", "devices: [{driver: generic, count: 600}]"))


def waiting(host, what, *argv):
    """Starts a command, and returns once the host has seen it ask for @what."""
    process = host.start(*argv, stdout=subprocess.PIPE, text=True)
    wait_for(lambda: what in host.ctl("accesses").stdout, what)
    return process


WAITERS = [
    ("query_port", "ports/1/state", ["cat", STATE], "ACTIVE"),
    ("query_port", "PORT_GET", ["rdma", "link", "show", "mlx5_0/1"], "ACTIVE"),
    ("get_hw_stats", "STAT_GET", ["rdma", "statistic", "show", "link", "mlx5_0/1"], "out_of_buffer"),
    ("process_mad", "symbol_error", ["cat", f"{CLASS}/mlx5_0/ports/1/counters/symbol_error"], "0"),
    ("process_mad", "umad", ["perfquery", "-C", "mlx5_0", "-t", "100000"], "PortXmitData"),
]


@pytest.mark.parametrize("operation, what, argv, result", WAITERS)
def test_one_reader_waits_while_all_others_are_served(serve, operation, what, argv, result):
    need(argv[0])
    host = serve()
    host.ctl("delay", "mlx5_0", operation, "forever")
    with waiting(host, what, *argv) as reader:
        assert host.shell("cat mlx5_0/node_type mlx5_1/ports/1/state; rdma link show mlx5_1/1 | wc -l") == "1: CA\n4: ACTIVE\n1\n"
        assert reader.poll() is None
        host.ctl("delay", "mlx5_0", operation, "off")
        assert result in reader.communicate(timeout=PATIENCE)[0] and reader.returncode == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGQUIT])
@pytest.mark.parametrize("operation, what, argv, result", WAITERS[:2])
def test_a_waiting_reader_can_be_ended(serve, operation, what, argv, result, number):
    host = serve()
    host.ctl("delay", "mlx5_0", operation, "forever")
    with waiting(host, what, "env", "--default-signal", "sh", "-c", 'ulimit -c 0; exec "$@"', "sh", *argv) as reader:
        reader.send_signal(number)
        assert reader.wait(PATIENCE) == -number


def test_a_handled_signal_does_not_end_the_wait_and_kill_9_still_does(serve):
    host = serve()
    host.ctl("delay", "mlx5_0", "query_port", "forever")
    script = python_argv(f"""
        signal.signal(signal.SIGUSR1, lambda *_: os._exit(1))
        print(os.getpid(), flush=True)
        open("{STATE}").read()
    """)
    with waiting(host, "state", *script) as reader:
        pid = reader.stdout.readline().strip()
        host.shell(f"kill -USR1 {pid}; sleep 0.3; kill -KILL {pid}")
        assert reader.wait(PATIENCE) == -signal.SIGKILL


def test_an_unplug_ends_the_wait(serve):
    host = serve()
    host.ctl("delay", "mlx5_0", "query_port", "forever")
    with waiting(host, "state", "sh", "-c", f"cat {STATE} 2>&1") as reader:
        host.ctl("unplug", "mlx5_0")
        assert "No such device" in reader.communicate(timeout=PATIENCE)[0]


def test_a_delay_lasts_at_least_its_duration_in_real_time():
    python(CTL + """
        def lasts(action):
            start = time.monotonic()
            action()
            return time.monotonic() - start >= 0.2
        ctl("delay mlx5_0 query_port 200ms")
        assert lasts(lambda: read("mlx5_0/ports/1/state"))
        sock = open_socket()
        assert lasts(lambda: sock.send(request(PORT_GET, DUMP, u32(1, 0))) and drain(lambda: sock.recv(4096)))
        ctl("unplug mlx5_0")
        assert lasts(lambda: ctl("plug mlx5_0"))
    """, "--clock", "manual")


def test_a_blocked_read_of_umad_holds_up_neither_a_write_nor_a_signal():
    python("""
        import fcntl
        fd = os.open("/dev/infiniband/umad0", os.O_RDWR)
        fcntl.ioctl(fd, 0xC01C1B01, bytes(28))
        replies = []
        reader = threading.Thread(target=lambda: replies.append(os.read(fd, 1024)))
        reader.start()
        time.sleep(0.1)
        mad = struct.pack(">4BH2BQHHI8xHH", 1, 0x81, 1, 1, 0, 0, 0, 7, 0x10, 0, 0, 0xFFFF, 0xFFFF).ljust(256, b"\\0")
        os.write(fd, struct.pack("4I", 0, 0, 10000, 0).ljust(56, b"\\0") + mad)
        reader.join()
        assert b"ConnectX7" in replies[0]

        select.select([open("/sys/class/infiniband/mlx5_0/fw_ver")], [], [], 0)  # must not end polling
        assert not select.select([fd], [], [], 0)[0]
        signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        os.read(fd, 1024)
        assert False
    """)


def test_accesses_show_what_was_read_and_what_never_was():
    lines = shell("cat mlx5_0/fw_ver mlx5_0/fw_ver mlx5_1/ports/1/rate >/dev/null; rdmasim ctl accesses")
    assert lines.splitlines() == ["mlx5_0 fw_ver 2", "mlx5_1 ports/1/rate 1"]


def test_accesses_show_missing_files_listings_and_what_is_outside_a_device():
    script = """
        { cat mlx5_0/ports/1/speed mlx9/fw_ver ../net/ens2np0/mtu ../infiniband_mad/abi_version
          ls . mlx4_0/ mlx4_0/ports /sys/class/mem; } >/dev/null 2>&1 || true
        rdmasim ctl accesses
    """
    assert shell(script).splitlines() == [
        "mlx5_0 missing:ports/1/speed 1",
        "mlx5_1 device/net/ens2np0/mtu 1",
        "mlx4_0 list:. 1",
        "mlx4_0 list:ports 1",
        "- /sys/class/infiniband_mad/abi_version 1",
        "- list:/sys/class/infiniband 1",
        "- missing:/sys/class/infiniband/mlx9 1",
    ]


def test_rules_below_device_reach_a_reader_who_has_been_there_before():
    python(CTL + """
        operstate, driver = "/sys/class/net/ens2np0/operstate", "mlx5_1/device/driver"
        assert read(operstate) == "up\\n" and os.readlink(driver).endswith("mlx5_core")
        ctl("file mlx5_1 device/net/ens2np0/operstate error EIO")
        ctl("file mlx5_1 device/driver absent")
        assert failure(read, operstate) == "EIO" and failure(os.readlink, driver) == "ENOENT"
        ctl("file mlx5_1 device/net/ens2np0 absent")
        assert not os.path.lexists("/sys/class/net/ens2np0")
        ctl("file mlx5_1 * off")
        assert read(operstate) == "up\\n" and os.path.exists(driver)
    """)


def test_an_absent_directory_is_gone_for_a_reader_who_is_inside():
    python(CTL + """
        mtu = os.open("/sys/class/net/ens2np0/mtu", os.O_RDONLY)
        os.chdir("mlx5_0/ports/1/counters")
        held, names = os.open("symbol_error", os.O_RDONLY), os.listdir()
        assert read("port_rcv_errors") == "0\\n"
        for hidden in "ports/1/counters", "ports":
            ctl(f"file mlx5_0 {hidden} absent")
            assert failure(os.pread, held, 99, 0) == "ENODEV" and os.fstat(held).st_size == 4096
            assert failure(read, "port_rcv_errors") == failure(read, "link_downed") == "ENOENT"
            assert not subprocess.run(["ls"], capture_output=True).stdout
            ctl(f"file mlx5_0 {hidden} off")
            assert read("port_rcv_errors") == "0\\n" and os.listdir() == names
        ctl("file mlx5_1 device absent")
        assert os.pread(mtu, 99, 0)
        ctl("file mlx5_1 device/net absent")
        assert failure(os.pread, mtu, 99, 0) == "ENODEV"
    """)


def test_a_mistyped_rule_is_a_warning_that_names_its_place_and_the_nearest_path(serve, write):
    done = serve().ctl("file", "mlx5_*/1", "raet", "absent")
    assert done.stderr == "rdmasim: warning: mlx5_0/1: no file matches 'ports/1/raet'; the nearest real path is mlx5_0/ports/1/rate\n"

    host = write("host.yaml", """\
        devices:
          - model: connectx-7
            count: 2
            files:
              ports/1/raet: {error: EIO}
              ports/1/meant: {error: EIO, mode: "0444"}
              ports/*/countrs/*: 0
              device/driver: {error: EIO}
              fw_ver: 1
              fw_*: 2
          - model: hfi1
            files: {serial: {error: EIO}, tempsense: null, ports/1/sc2vl: null}
    """)
    scenario = write("steps.txt", "1s link mlx5_0/1 down\n2s file mlx5_* nod_desc absent\n")
    warnings = rdmasim("check", "--scenario", scenario, host).stderr.splitlines()
    expected = [(f"{host}:5:", "mlx5_0/ports/1/rate"), (f"{host}:7:", "mlx5_0/ports/1/counters/"), (f"{host}:8:", "is a link"),
                (f"{host}:9:", "overridden by the rule for 'fw_*'"), (f"{scenario}:2:", "mlx5_0/node_desc")]
    assert len(warnings) == len(expected)
    for warning, (place, cause) in zip(warnings, expected):
        assert warning.startswith(f"rdmasim: warning: {place}") and cause in warning


def test_a_key_that_is_set_shows_in_every_view(serve):
    for tool in "ibstat", "smpquery", "lspci":
        need(tool)
    host = serve()
    for key, value in ("fw_ver", "28.99.1"), ("node_guid", "1122:3344:5566:7788"), ("node_desc", "rack 7"), ("pci/current_link_width", "8"):
        host.ctl("set", "mlx5_0", key, value)
    assert "fw 28.99.1 node_guid 1122:3344:5566:7788" in host.shell("rdma dev show mlx5_0")
    assert "Firmware version: 28.99.1" in host.shell("ibstat mlx5_0")
    assert "0x1122334455667788" in host.shell("smpquery -C mlx5_0 -D nodeinfo 0")
    assert "rack 7" in host.shell("smpquery -C mlx5_0 -D nodedesc 0")
    assert host.shell("cd mlx5_0/device; cat current_link_width ../current_link_width max_link_width") == "8\n8\n16\n"
    assert "Width x8 (downgraded)" in host.shell("lspci -vvs 41:00.0 2>/dev/null")
    host.ctl("set", "mlx5_0", "name", "rail0")
    assert host.shell("cat rail0/fw_ver; rdma dev show rail0 | wc -l") == "28.99.1\n1\n"


def test_a_rule_for_a_pci_register_s_file_reaches_lspci_if_its_text_is_valid(serve):
    need("lspci")
    host = serve()
    host.ctl("file", "mlx5_0", "device/current_link_width", "text", "8")
    host.ctl("file", "mlx5_0", "device/current_link_speed", "text", "8.0 GT/s PCIe")
    assert "Speed 8GT/s (downgraded), Width x8 (downgraded)" in host.shell("lspci -vvs 41:00.0 2>/dev/null")
    host.ctl("file", "mlx5_0", "device/current_link_*", "text", "garbage")
    assert "Speed 32GT/s, Width x16\n" in host.shell("lspci -vvs 41:00.0 2>/dev/null")


def test_a_key_that_is_set_reaches_plain_files(tmp_path):
    script = f"rdmasim ctl set mlx5_0 board_id B7; rdmasim ctl set mlx5_0 pci/numa_node 3; cd {tmp_path}{CLASS}/mlx5_0; cat board_id device/numa_node"
    assert rdmasim("run", "--plain", tmp_path, "--", "sh", "-c", script).stdout == "B7\n3\n"


def test_a_chmod_shows_under_another_attachment(serve):
    host = serve()
    script = "stat -c %a mlx5_0/fw_ver; read go; stat -c %a mlx5_0/fw_ver"
    with host.start("sh", "-c", f"cd {CLASS}; {script}", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as watcher:
        assert watcher.stdout.readline() == "444\n"
        host.shell("chmod 400 mlx5_0/fw_ver")
        assert watcher.communicate("go\n", timeout=PATIENCE)[0] == "400\n"


def test_ctl_help_needs_no_host_and_no_errno_of_a_fault_looks_like_a_usage_error(serve):
    assert rdmasim("ctl", "help").stdout == rdmasim("ctl", "--help").stdout
    host = serve()
    host.ctl("unplug", "mlx5_0")
    host.ctl("fail", "mlx5_0", "query_port", "EBADMSG")
    assert "EBADMSG" in host.ctl("plug", "mlx5_0", status=1).stderr


def test_a_scenario_runs_on_the_real_clock_with_exact_totals(write):
    scenario = write("flap.txt", """
        0s    traffic mlx5_0/1 tx=8Gb/s
        100ms link mlx5_0/1 down
        150ms link mlx5_0/1 init
        200ms link mlx5_0/1 up width=1X
        300ms traffic mlx5_0/1 off
        300ms unplug mlx5_1
    """)
    script = "while test -e mlx5_1; do sleep 0.02; done; cd mlx5_0/ports/1; cat counters/port_xmit_data counters/link_downed rate"
    assert shell(script, "--host", "gpu-ib-8", "--scenario", scenario) == "50000000\n1\n100 Gb/sec (1X NDR)\n"


def test_a_wrong_scenario_keeps_the_command_from_starting(write):
    scenario = write("wrong.txt", "1s link mlx5_0/1 down\n1h link mlx5_0/2 down\n")
    done = rdmasim("run", "--scenario", scenario, "--", "echo", "ran", status=125)
    assert not done.stdout and done.stderr.startswith(f"{scenario}:2: ")
