"""Giving actions from the command line, and the actions that test suites need: get, stamp, reset."""

import json
import re
import subprocess

import pytest
from support import CLASS, PATIENCE, RDMASIM, ROOT, need, rdmasim, shell, wait_for


def doing(*actions):
    return [word for action in actions for word in ("--do", action)]


def test_do_acts_in_order_before_the_command_and_after_the_scenarios_first_steps(write):
    scenario = write("start.txt", "0s set mlx5_0 node_desc scenario\n0s set mlx5_0 fw_ver 1")
    actions = doing("set mlx5_0 node_desc first", "set mlx5_0 node_desc 'the  last' # a comment")
    assert shell("cat mlx5_0/node_desc mlx5_0/fw_ver", "--scenario", scenario, *actions) == "the  last\n1\n"


def test_a_later_step_may_rely_on_do_but_a_step_for_0s_may_not(write):
    flags = ["--clock", "manual", *doing("unplug mlx5_1", "get mlx5_0 name"), "--scenario"]
    script = "! test -e mlx5_1; rdmasim ctl advance 1s; ls -d mlx5_1"
    assert shell(script, *flags, write("later.txt", "1s plug mlx5_1")) == "mlx5_0\nmlx5_1\n"
    for line, steps in (1, "0s plug mlx5_1"), (2, "1s plug mlx5_1\n2s plug mlx5_1"):
        refused = rdmasim("run", *flags, write("bad.txt", steps), "--", "true", status=125)
        assert f"bad.txt:{line}: mlx5_1 is already plugged" in refused.stderr


def test_a_refused_do_names_itself_and_the_command_does_not_run():
    done = rdmasim("run", *doing("stamp *", "link mlx5_9/1 down"), "--", "echo", "ran", status=125)
    assert done.stdout == "" and done.stderr.startswith("rdmasim: --do 'link mlx5_9/1 down': unknown device")


def test_do_prints_warnings_and_reports_and_nothing_else():
    actions = doing("file mlx5_0 fw_vre error EIO", "qp create mlx5_0/1 RC", "get mlx5_0/1 width")
    done = rdmasim("run", *actions, "--", "echo", "ran")
    assert done.stdout == "4X\nran\n"
    assert done.stderr.startswith("rdmasim: warning: --do 'file mlx5_0 fw_vre error EIO': mlx5_0: there is no file")


def test_the_first_read_shows_do_however_long_the_lifespan():
    actions = doing("set mlx5_0/1 lifespan 10000", "set mlx5_0/1 hw_counters/out_of_buffer 7")
    assert shell("cat mlx5_0/ports/1/hw_counters/out_of_buffer", *actions) == "7\n"


def test_serve_takes_do(serve):
    assert serve(*doing("link mlx5_0/1 down")).ctl("get", "mlx5_0/1", "state").stdout == "1: DOWN\n"


def test_do_has_a_limit():
    rdmasim("run", *doing("add mlx5_0/1 counters/symbol_error 1") * 1024, "--", "true")
    assert "limit of 1024" in rdmasim("run", *doing("status") * 1025, "--", "true", status=125).stderr


def test_real_tools_show_each_stamp_where_get_says():
    need("rdma", "perfquery")
    script = """
        rdmasim ctl set mlx5_0/1 lifespan 10000; cat mlx5_0/ports/1/hw_counters/rx_write_requests >/dev/null
        rdmasim ctl stamp '*' 1
        rdmasim ctl get mlx5_0/1 '*counters/*'; echo
        cd mlx5_0/ports/1; grep . *counters/*; echo
        rdma -j statistic show link mlx5_0/1; echo
        perfquery -x -C mlx5_0 -P 1
    """
    truth, files, netlink, datagrams = shell(script, *doing("traffic mlx5_0/1 rx=50% tx=50%")).split("\n\n")
    values = dict(line.split() for line in truth.splitlines())
    assert dict(line.split(":") for line in files.splitlines()) == values
    assert len(set(values.values())) >= len(values) - 1 > 40  # the lifespan is no counter
    assert json.loads(netlink)[0]["out_of_buffer"] == int(values["hw_counters/out_of_buffer"])
    assert re.search(r"PortRcvPkts:\.+(\d+)", datagrams)[1] == values["counters/port_rcv_packets"]


def test_get_gives_a_binary_file_whole():
    shell(f"rdmasim ctl get mlx5_0 device/config | cmp - {CLASS}/mlx5_0/device/config")


def test_the_manuals_examples_of_get_and_stamp_work():
    lines = re.findall(r"^rdmasim ctl (?:get|stamp) .*", (ROOT / "man/rdmasim-actions.7.scd").read_text(), re.M)
    assert len(lines) >= 4 and "counters/port_xmit_data " in shell("\n".join(lines))


def test_the_manuals_example_of_reset_works():
    manual = (ROOT / "man/rdmasim-actions.7.scd").read_text()
    [example] = re.findall(r"^rdmasim ctl - <<END\n.*?^END$", manual, re.M | re.S)
    assert shell(example) == "4: ACTIVE\n"


def feed(data, status=0):
    """Gives the bytes to `ctl -`. Returns its output, its errors, and the node_desc that results."""
    script = f"rdmasim ctl -; echo status $?; cat {CLASS}/mlx5_0/node_desc"
    argv = [RDMASIM, "run", "--do", "set mlx5_0 node_desc old", "--", "sh", "-c", script]
    done = subprocess.run(argv, input=data, capture_output=True, timeout=PATIENCE, check=True)
    output, _, rest = done.stdout.decode().partition("status ")
    assert int(rest.split()[0]) == status, done.stderr
    return output, done.stderr.decode(), rest.splitlines()[1]


@pytest.mark.parametrize("start, newline, end", [
    ("", "\n", "\n"), ("", "\n", ""), ("", "\r\n", "\r\n"), ("", "\r", ""), ("\ufeff", "\r\n", "\r\n\r\n"),
])
def test_ctl_takes_lines_as_editors_save_them(start, newline, end):
    lines = ["# a comment", "", "  set mlx5_0 node_desc 'é  #1' # why", "get mlx5_0/1 width", "file mlx5_0 x error EIO"]
    output, errors, desc = feed((start + newline.join(lines) + end).encode())
    assert (output, desc) == ("4X\n", "é  #1") and errors.startswith("rdmasim: warning: <stdin>:5: mlx5_0: ")


@pytest.mark.parametrize("line, status, cause", [
    (b"link mlx5_9/1 down", 1, "unknown device"),
    (b"lnik mlx5_0/1 down", 2, "did you mean 'link'"),
    (b"set mlx5_0 node_desc 'open", 2, "quote"),
    (b"set mlx5_0 node_desc cut\0off", 2, "NUL"),
    (b"file mlx5_0 x text " + b"x" * (128 << 10), 2, "limit of 128 KiB"),
    (b"replay mlx5_1/1 rx -", 2, "needs a file"),
    (b"replay mlx5_1/1 rx /dev/stdin", 2, "needs a file"),
], ids=lambda value: str(value)[:24])
def test_ctl_stops_at_the_first_bad_line_and_names_it(line, status, cause):
    _, errors, desc = feed(b"set mlx5_0 node_desc first\r\n\n" + line + b"\nset mlx5_0 node_desc last\n", status)
    assert errors.startswith("<stdin>:3: ") and cause in errors and desc == "first"


def test_ctl_does_nothing_for_no_lines_or_for_utf_16():
    assert feed(b"") == ("", "", "old")
    assert feed("set mlx5_0 node_desc new\n".encode("utf-16"), 2)[2] == "old"


def test_ctl_answers_each_line_as_it_arrives(serve):
    host = serve()
    argv = [RDMASIM, "ctl", "--socket", host.socket, "-"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as ctl:
        for count in range(1, 4):
            ctl.stdin.write("add mlx5_0/1 counters/symbol_error 1\nget mlx5_0/1 counters/symbol_error\n")
            assert ctl.stdout.readline() == f"{count}\n"
    assert ctl.returncode == 0


EVERYTHING = """
    devices:
      - {model: connectx-8, smi_device: smi0}
      - {model: connectx-6-dx, ports: [{netdev: eth7}]}
      - {model: connectx-7, files: {fw_ver: pinned}}
      - {model: connectx-3}
      - {model: rxe, name: rxe0}
"""
LOOK = """
    look() {
        (cd "$RDMASIM_SYSFS"; find class/infiniband*/ class/infiniband/*/ class/infiniband/*/device/ \\
            -printf '%p %m %l\\n' | sort; grep -ars . class/infiniband/*/ class/infiniband/*/device/ | sort)
        for object in dev link system resource 'resource show qp' 'resource show pd' statistic 'statistic mode' \\
            'statistic qp mode' 'statistic qp show'; do rdma -d $object 2>&1 || echo refused; done
        rdmasim ctl status --json
    }
"""
CHANGES = """
    rdma system set netns exclusive
    rdma dev set mlx5_1 adaptive-moderation off
    rdma statistic set link mlx5_1/1 optional-counters cc_rx_ce_pkts
    rdma statistic qp set link mlx5_1/1 auto type on
    rdma link add siw0 type siw netdev eth7
    rdma link delete rxe0
    rdma dev set mlx5_2 name spare; rdma dev set mlx5_1 name mlx5_2; rdma dev set spare name mlx5_1
    rdmasim ctl - <<END
        qp create mlx5_2/1 RC:user
        stamp *
        file mlx5_1 fw_ver off
        file mlx5_1/1 counters absent
        file mlx5_1 more/files text here
        set mlx5_1 pci/current_link_width 2
        link mlx5_2/1 down
        unplug mlx5_0,mlx4_0
        plug mlx4_0
END
"""


@pytest.mark.parametrize("plain", [False, True])
def test_after_a_reset_tools_see_a_fresh_host(write, tmp_path, plain):
    need("rdma")
    writes = "" if plain else "echo new >mlx5_1/node_desc; chmod 400 mlx5_1/fw_ver; echo 9 >mlx4_0/hw_counters/lifespan"
    script = f"{LOOK}\nlook; echo @@\n{CHANGES}\n{writes and f'cd {CLASS}; {writes}'}\n"
    script += "look; echo @@; rdmasim ctl reset; look"
    flags = ["--host", write("host.yaml", EVERYTHING), "--clock", "manual", *["--plain", tmp_path / "tree"] * plain]
    fresh, changed, after = rdmasim("run", *flags, "--", "sh", "-ec", script).stdout.split("@@\n")
    assert "siw0" in changed and "smi0" in fresh
    assert after.splitlines() == fresh.splitlines()


def test_a_reset_keeps_the_open_files_of_devices_that_stayed_and_of_no_others(write):
    program = write("daemon.py", f"""
        import errno, os, subprocess
        def ctl(lines):
            subprocess.run(["rdmasim", "ctl", "-"], input=lines, text=True, check=True)
        def read(fd):
            try:
                return os.pread(fd, 99, 0).decode().strip()
            except OSError as error:
                return errno.errorcode[error.errno]
        stayed, left = (os.open(f"{CLASS}/mlx5_{{n}}/ports/1/state", os.O_RDONLY) for n in (0, 1))
        directory = os.open("{CLASS}/mlx5_0/ports/1", os.O_RDONLY)
        ctl("link mlx5_0/1 down\\nunplug mlx5_1\\nplug mlx5_1")
        later = os.open("{CLASS}/mlx5_1/ports/1/hw_counters/np_cnp_sent", os.O_RDONLY)
        ctl("reset\\nunplug mlx5_1\\nplug mlx5_1")
        print(read(stayed), read(left), read(later), read(os.open("state", os.O_RDONLY, dir_fd=directory)), sep=",")
    """)
    assert shell(f"python3 {program}") == "4: ACTIVE,ENODEV,ENODEV,4: ACTIVE\n"


def test_a_reset_releases_a_reader_that_waits(serve):
    host = serve("--do", "delay mlx5_0 query_port forever")
    reader = host.start("cat", f"{CLASS}/mlx5_0/ports/1/state", stdout=subprocess.PIPE, text=True)
    wait_for(lambda: "driver:query_port" in host.ctl("accesses", "--all").stdout, "the reader")
    host.ctl("reset")
    assert reader.communicate(timeout=PATIENCE)[0] == "4: ACTIVE\n"
