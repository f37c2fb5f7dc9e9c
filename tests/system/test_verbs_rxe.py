"""Unmodified verbs programs on the rxe model, through the stock rxe provider."""

import re

import pytest
from pairs import pairs
from support import ROOT, need, shell
from transport import build

RECORDED_DEVINFO = ROOT / "tests/system/outputs/rxe/ibv_devinfo_-v"
RECORDED_ANSWERS = ROOT / "tests/verbs/answers.txt"


@pytest.fixture
def host(tmp_path):
    path = tmp_path / "host.yaml"
    path.write_text("devices: [{model: rxe}, {model: rxe}]\n")
    return ["--host", path]


def between_devices(commands):
    return [(f"{command} -d rxe1", f"{command} -d rxe0 127.0.0.1") for command in commands]


def test_ibv_devinfo_prints_what_it_does_on_linux(host):
    def apart_from_the_netdev(text):
        return [line for line in text.splitlines() if not re.search(r"_guid:|active_mtu:|GID\[", line)]

    need("ibv_devinfo")
    printed = shell("ibv_devinfo -v -d rxe0", *host)
    assert apart_from_the_netdev(printed) == apart_from_the_netdev(RECORDED_DEVINFO.read_text())


def test_sizes_completions_and_failures_are_those_of_linux(host, tmp_path):
    program = build(tmp_path, "verbs_answers", "-libverbs")
    assert shell(f"{program} rxe0 0", *host) == RECORDED_ANSWERS.read_text()


@pytest.mark.parametrize("kind", ["rc", "uc", "ud", "srq"])
def test_a_pingpong_moves_checked_data_by_polling_and_with_events(host, kind):
    program = f"ibv_{kind}_pingpong"
    need(program)
    size = 1000 if kind == "ud" else 9000
    commands = [f"{program} -g 0 -c -n 20 -s {size} {option}" for option in ["", "-e"]]
    for outputs in pairs(between_devices(commands), *host):
        for printed in outputs:
            assert f"{40 * size} bytes in" in printed
            assert "invalid data" not in printed


def test_perftest_writes_reads_sends_and_adds(host):
    commands = [
        "ib_write_bw -s 65536",
        "ib_read_bw -s 65536",
        "ib_send_bw -s 4096 --use-srq",
        "ib_send_lat -s 64 -e -c UD",
        "ib_atomic_lat",
    ]
    need(*(command.split()[0] for command in commands))
    results = pairs(between_devices(f"{command} -F -x 0 -n 20" for command in commands), *host)
    sizes = [re.search(r"^ (\d+) +20 +\d", outputs.client, re.M)[1] for outputs in results]
    assert sizes == ["65536", "65536", "4096", "64", "8"]
