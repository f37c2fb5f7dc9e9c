"""Giving actions from the command line, and the actions that test suites need: get, stamp, reset."""

import json
import re

from support import CLASS, ROOT, need, rdmasim, shell


def doing(*actions):
    return [word for action in actions for word in ("--do", action)]


def test_do_acts_in_order_before_the_command_and_after_the_scenarios_first_steps(write):
    scenario = write("start.txt", "0s set mlx5_0 node_desc scenario\n0s set mlx5_0 fw_ver 1")
    actions = doing("set mlx5_0 node_desc first", "set mlx5_0 node_desc 'the  last' # a comment")
    assert shell("cat mlx5_0/node_desc mlx5_0/fw_ver", "--scenario", scenario, *actions) == "the  last\n1\n"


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
