"""What docs/sweep-results.md says of Debian's tools."""

import collections
import json
import os
import re
import shlex

import pytest
from support import PATIENCE, ROOT, call, missing, need

pytestmark = pytest.mark.slow

PAGE = (ROOT / "docs/sweep-results.md").read_text()
EXAMPLES = ROOT / "examples/sweep"
COMMANDS = dict(re.findall(r"^### (.+?)\n.*?```sh\n(.*?)```", PAGE, re.M | re.S))


def table(*columns):
    """The rows of the page's table that starts with these columns, cut to them."""
    lines = PAGE[PAGE.index(f"| {' | '.join(columns)} |") :].split("\n\n")[0].splitlines()[2:]
    return [[cell.strip(" `") for cell in line.split("|")[1 : 1 + len(columns)]] for line in lines]


TOOLS = table("Tool", "Package", "Version", "Cases")
FINDINGS = table("Tool", "Verdict", "Cases", "First fault")


def need_package(package, version):
    need("dpkg-query", "curl", "ip")
    installed = call("dpkg-query", "--show", "--showformat=${Version}", package, status=None).stdout
    if not installed.startswith(f"{version}-"):
        missing(f"the page is about {package} {version}, but this machine has {installed or 'none'}")


def need_tool(name):
    (row,) = (row for row in TOOLS if row[0] == name)
    need_package(*row[1:3])


def isolated(*argv, **options):
    """Runs a command in the examples' folder, in a network that has only its own loopback."""
    direct = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
    wrapper = "unshare", "--map-root-user", "--net", "sh", "-ec", 'ip link set lo up; exec "$@"', "sh"
    return call(*wrapper, *argv, cwd=EXAMPLES, env=direct, timeout=5 * PATIENCE, **options)


def words_of(tool):
    return shlex.split(COMMANDS[tool].replace("\\\n", ""))


def is_count(cell, number):
    """Whether the cell, "N" or "over N", is true of the number."""
    if cell.startswith("over "):
        return number > int(cell.removeprefix("over "))
    return number == int(cell)


def test_every_tool_has_a_command_and_findings():
    assert [row[0] for row in TOOLS] == list(COMMANDS) == list(dict.fromkeys(row[0] for row in FINDINGS))


@pytest.mark.parametrize("tool, package, version, cases", TOOLS, ids=list(COMMANDS))
def test_the_sweep_finds_what_the_page_says(tool, package, version, cases):
    need_package(package, version)
    program, command, *rest = words_of(tool)
    report = json.loads(isolated(program, command, "--json", *rest, status=1).stdout)

    verdicts = "\n".join(f"{case['action']}: {case['verdict']}: {case['evidence']}" for case in report["cases"])
    rows = [row[1:] for row in FINDINGS if row[0] == tool]
    found = [(one["verdict"], one["fault"]) for one in report["findings"]]
    assert found == [(verdict, fault) for verdict, _, fault in rows], verdicts

    sizes = collections.Counter(case["finding"] for case in report["cases"])
    for one, (_, size, _) in zip(report["findings"], rows):
        assert is_count(size, sizes[one["finding"]]), verdicts
    assert len(report["cases"]) == int(cases)


def under_host(host, script):
    return isolated("rdmasim", "run", "--host", host, "--", "timeout", PATIENCE, "sh", "-ec", script).stdout


def test_netdata_keeps_its_zero_after_an_adapter_is_back():
    need_tool("netdata")
    words = words_of("netdata")
    script = f"""
        sent() {{ {words[words.index("--probe") + 1]} | sed -n "s/.*cntbytes_$1-1.*Sent.}} //p"; }}
        await() {{ until [ "$(sent "$1")" = "$2" ]; do sleep 0.2; done; }}
        rdmasim ctl set '*/1' counters/port_xmit_data 5
        ./netdata.sh & trap "kill $!" EXIT
        await ibp26s0 5
        rdmasim ctl unplug ibp26s0
        await ibp26s0 0
        rdmasim ctl plug ibp26s0
        for value in 6 7; do
            rdmasim ctl set '*/1' counters/port_xmit_data $value
            await ibp60s0 $value
        done
        sent ibp26s0
    """
    assert under_host("two-adapters.yaml", script) == "0\n"


@pytest.mark.parametrize(
    "action, line",
    [
        ("link mlx5_0/1 up width=1X speed=SDR", r"ib_rate \S+ [\d.]+:2\.0+"),
        (f"file mlx5_0/1 counters/port_rcv_data text {2**64 - 1}", r"ib_octets \S+ [\d.]+:-4:0"),
    ],
    ids=["rate", "counter"],
)
def test_collectd_misreads_a_value_that_it_can_read(action, line):
    need_tool("collectd")
    printed = under_host("gpu-ib-8", f"rdmasim ctl {action}; collectd -T -C collectd.conf")
    assert re.search(f"mlx5_0:1/{line}$", printed, re.M)


def test_collectd_as_a_daemon_finds_an_adapter_again(tmp_path):
    need_tool("collectd")
    (tmp_path / "conf").write_text("Interval 0.1\n" + (EXAMPLES / "collectd.conf").read_text())
    script = f"""
        cd {shlex.quote(str(tmp_path))}
        await() {{ until grep -qs "$1:1/ib_octets.*:$2$" log; do sleep 0.1; done; }}
        stdbuf -oL collectd -f -C "$PWD/conf" >log & trap "kill $!" EXIT
        await mlx5_0 0
        rdmasim ctl unplug mlx5_0
        for value in 1 2; do
            rdmasim ctl set mlx5_1/1 counters/port_xmit_data $value
            await mlx5_1 $((value * 4))
        done
        rdmasim ctl plug mlx5_0
        rdmasim ctl set mlx5_0/1 counters/port_xmit_data 5
        await mlx5_0 20
        echo back
    """
    assert under_host("gpu-ib-8", script) == "back\n"
