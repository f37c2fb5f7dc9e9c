"""`rdmasim capture --from TEXT`: from what tools print to a host on which they print it again."""

import html
import json
import os
import re
import subprocess
import textwrap
from contextlib import suppress

import pytest
import yaml
from support import PATIENCE, RDMASIM, ROOT, need, rdmasim, shell, wait_for

HOSTS = sorted(path.stem for path in (ROOT / "hosts").glob("*.yaml"))
MODELS = sorted(path.stem for path in (ROOT / "models").glob("*.yaml"))
RXE = ROOT / "tests/system/outputs/rxe"
TOOLS = {"ibstat": "ibstat", "ibstatus": "ibstatus", "rdma": "rdma link"}

# Every value differs from the model's, so a value that is lost shows.
NODE = """
devices:
  - model: connectx-6
    node_guid: 0c42:a103:0065:4321
    sys_image_guid: 0c42:a103:0065:4320
    fw_ver: 20.39.1002
    hw_rev: a1
    ports: [{lid: 1234, sm_lid: 321, lid_mask_count: 2, rate: 100 Gb/sec (2X HDR), cap_mask: 0x2651e84a}]
  - model: connectx-7
    node_guid: 58a2:e103:00da:e626
    ports: [{protocol: roce, rate: 200G, netdev: {name: enp27s0np10, address: "58:a2:e1:da:e6:26"}}]
  - model: connectx-3
    ports: [{state: INIT, lid: 0, sm_lid: 0, rate: 40 Gb/sec (4X FDR10)}, {protocol: roce, state: DOWN}]
"""


def attempt(text, *flags):
    """Captures text or bytes from standard input. Returns the status, the file and the notes."""
    data = text if isinstance(text, bytes) else text.encode()
    argv = [RDMASIM, "capture", "--from", "-", *flags]
    done = subprocess.run(argv, input=data, capture_output=True, timeout=PATIENCE)
    assert done.returncode == 0 or (done.returncode, done.stdout) == (1, b""), done.stderr
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def capture(text, *flags):
    status, host, notes = attempt(text, *flags)
    assert status == 0, notes
    return host, notes


def refusal(text, *flags):
    status, _, message = attempt(text, *flags)
    assert status == 1
    return message


def devices(host):
    return {device["name"]: device for device in yaml.safe_load(host)["devices"]}


def outputs(*flags):
    """What each tool prints on a host. ibstat stops at a port without GIDs, as it does on hardware."""
    need("ibstat", "ibstatus", "rdma")
    script = "; echo =; ".join(f"{command} 2>/dev/null || true" for command in TOOLS.values())
    return dict(zip(TOOLS, re.split("^=\n", shell(script, *flags), flags=re.MULTILINE)))


@pytest.fixture
def replay(write):
    """replay(HOST FILE'S TEXT, SCRIPT) is what the script prints on that host."""
    return lambda host, script: shell(script, "--host", write("replay.yaml", host))


@pytest.fixture(scope="module")
def node_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("node") / "node.yaml"
    path.write_text(NODE)
    return path


@pytest.fixture(scope="module")
def node(node_file):
    return outputs("--host", node_file)


def check_round_trips(printed, replay, write):
    for tool, text in printed.items():
        if text:
            host, _ = capture(text)
            assert replay(host, TOOLS[tool]) == text, host
    host, notes = capture("".join(printed.values()))
    assert outputs("--host", write("all.yaml", host)) == printed, host
    assert "contradicts" not in notes and "cut short" not in notes and "files" not in host
    return host


@pytest.mark.parametrize("name", HOSTS)
def test_each_tool_prints_a_built_in_host_again(name, replay, write):
    check_round_trips(outputs("--host", name), replay, write)


@pytest.mark.parametrize("model", MODELS)
def test_each_model_is_recognised_and_supplies_the_rest(model, replay, write):
    original = write("model.yaml", f"devices: [{{model: {model}}}]")
    host = check_round_trips(outputs("--host", original), replay, write)
    assert [device["model"] for device in devices(host).values()] == [model]
    files = "find */ */device/ -maxdepth 4 | sort; cat */device/device */ports/1/pkeys/0 2>&1 || true"
    assert replay(host, files) == shell(files, "--host", original)


@pytest.mark.parametrize("flags", ["-j", "-jp", "-jpd"])
def test_the_json_of_rdma_gives_the_same_host_as_its_plain_output(node_file, flags):
    plain = shell("rdma link; rdma dev", "--host", node_file)
    host, notes = capture(shell(f"rdma {flags} link; rdma {flags} dev", "--host", node_file))
    assert devices(host) == devices(capture(plain)[0])
    assert "cut short" not in notes and "cannot be read" not in notes


@pytest.mark.parametrize("reshape", [
    lambda text: json.dumps(json.loads(text), sort_keys=True, indent=2),
    lambda text: json.dumps({"state": "present", "stdout": text}),
    lambda text: repr(json.loads(text)),
    lambda text: textwrap.indent(json.dumps(json.loads(text), indent=4), "> "),
    lambda text: json.dumps([{**port, "ifname": f"{port['ifname']}/{port['port']}"} for port in json.loads(text)]),
    html.escape,
], ids=["sorted", "string", "python", "quoted", "old", "html"])
def test_the_json_of_rdma_may_be_reshaped(node, node_file, reshape):
    text = reshape(shell("rdma -j link", "--host", node_file))
    assert devices(capture(text)[0]) == devices(capture(node["rdma"])[0])


@pytest.mark.parametrize("dump", [json.dumps, repr])
def test_a_null_in_the_json_of_rdma_is_no_value(node, node_file, dump):
    """jq prints null for a key that an object lacks."""
    ports = [{"netdev": None, "lid": None, **port} for port in json.loads(shell("rdma -j link", "--host", node_file))]
    host, notes = capture(dump(ports) + "\n")
    assert devices(host) == devices(capture(node["rdma"])[0]) and "cannot be read" not in notes


@pytest.mark.parametrize("name", [None, "", "my adapter", "x" * 300], ids=["null", "empty", "spaced", "long"])
@pytest.mark.parametrize("what", ["link", "dev"])
def test_a_json_object_without_a_usable_name_is_noted(node_file, what, name):
    first, *others = json.loads(shell(f"rdma -j {what}", "--host", node_file))
    host, notes = capture(json.dumps([{**first, "ifname": name}, *others]))
    assert list(devices(host)) == ["mlx5_1", "mlx4_0"] and "no `ifname` that can be read" in notes


def test_other_json_of_iproute2_is_passed_over(node_file):
    assert "cannot be read as" in refusal(shell("rdma -j resource show qp; rdma -j statistic; ip -j link", "--host", node_file))


def test_json_that_is_cut_gives_no_wrong_value(node_file):
    text = shell("rdma -j link", "--host", node_file)
    host, notes = capture(text[:text.index("1234") + 2])
    assert "lid" not in devices(host)["mlx5_0"]["ports"][0] and "cut short" in notes
    host, notes = capture(text[:text.index("np10") + 3])
    assert "netdev" not in devices(host)["mlx5_1"]["ports"][0] and "cut short" in notes


def test_a_number_with_a_comma_in_it_is_noted_and_left_out(node):
    host, notes = capture(node["ibstat"].replace("1234", "1,234").replace("321\n", "321, as it should be\n", 1))
    port = devices(host)["mlx5_0"]["ports"][0]
    assert "lid" not in port and port["sm_lid"] == 321 and "`Base lid` cannot be read" in notes


def test_links_in_every_state_come_back(node, replay, write):
    check_round_trips(node, replay, write)
    links = """
        devices:
          - {model: connectx-7, ports: [{state: DOWN}]}
          - {model: connectx-7, ports: [{state: DOWN, phys_state: Disabled, down_rate: 40G, lid: 7}]}
          - {model: connectx-7, ports: [{protocol: roce, state: DOWN, netdev: null}]}
          - {model: connectx-7, ports: [{state: ARMED, rate: 2.5 Gb/sec (1X SDR), netdev: ib0}]}
          - {model: connectx-7, ports: [{phys_state: 4, state: DOWN, subnet_prefix: "fec0:0:0:7::"}]}
          - {model: connectx-8, firmware: {multiplane: false}, ports: [{cap_mask: 0xa751e84a}]}
          - {driver: generic, name: sx0, node_type: switch, hca_type: MT51000, ports: [{rate: 56G, pkeys: [0xffff]}]}
          - {model: e810, ports: [{protocol: iwarp}]}
          - {model: bnxt-re, name: rocep65s0f1, ports: [{state: DOWN}]}
    """
    host = check_round_trips(outputs("--host", write("links.yaml", links)), replay, write)
    assert devices(host)["irdma0"]["ports"][0]["protocol"] == "iwarp"
    assert devices(host)["rocep65s0f1"]["model"] == "bnxt-re"
    assert devices(host)["rocep65s0f1"]["pci"]["address"] == "0000:41:00.1"
    came_up = replay(host, "rdmasim ctl link 'mlx5_*/1' up; cat mlx5_1/ports/1/rate mlx5_0/ports/1/sm_lid")
    assert came_up == "400 Gb/sec (4X NDR)\n0x1\n"


def test_a_sub_device_comes_back_with_its_parent(replay, write):
    original = write("smi.yaml", "devices: [{model: connectx-8, smi_device: smi%d, count: 2}]")
    printed = outputs("--host", original)
    assert "CA 'smi1'" in printed["ibstat"]
    found = devices(check_round_trips(printed, replay, write))
    assert {name: device["smi_device"]["name"] for name, device in found.items()} == {"mlx5_0": "smi0", "mlx5_1": "smi1"}
    assert list(devices(capture(printed["ibstat"], "--skip", "mlx5_*")[0])) == ["smi0", "smi1"]


@pytest.mark.parametrize("command", ["ibstat mlx4_0", "ibstat mlx4_0 2", "ibstatus mlx4_0:2"])
def test_one_device_or_one_port(command, node_file, replay):
    text = shell(command, "--host", node_file)
    host, notes = capture(text)
    assert replay(host, command) == text
    assert ("mlx4_0/1: not in the text" in notes) == command.endswith("2")


@pytest.mark.parametrize("name", ["ibv_devinfo", "ibv_devinfo_-v"])
def test_ibv_devinfo_of_linux_gives_what_the_other_tools_printed_there(name, replay):
    host, notes = capture((RXE / name).read_text())
    assert devices(host)["rxe0"]["model"] == "rxe"
    assert "max_m" in notes and "left out of what ibv_devinfo prints" in notes
    wanted = (RXE / "rdma_dev").read_text()
    assert replay(host, "rdma dev").split()[1:] == wanted.split()[1:]
    if name.endswith("-v"):
        assert replay(host, "ibstat") == (RXE / "ibstat").read_text()
        assert replay(host, "ibstatus") == (RXE / "ibstatus").read_text()
        assert replay(host, "cat rxe0/ports/1/gids/1") == "0000:0000:0000:0000:0000:ffff:c000:0207\n"


@pytest.mark.parametrize(
    "vendor, part, model",
    [(0x02C9, 4129, "connectx-7"), (0x02C9, 4100, "connectx-3"), (0x8086, 5522, "e810"), (0x14E4, 5968, "bnxt-re"),
     (0x1D0F, 61346, "efa"), (0x1175, 9456, "hfi1"), (0x1425, 25608, None)],
)
def test_the_ids_in_ibv_devinfo_choose_the_model(vendor, part, model, replay):
    text = (RXE / "ibv_devinfo_-v").read_text().replace("rxe0", "hca0").replace("0xffffff\n", f"{vendor:#06x}\n")
    host, _ = capture(re.sub(r"(vendor_part_id:\s*)0", rf"\g<1>{part}", text))
    assert devices(host)["hca0"].get("model") == model
    assert replay(host, "cat hca0/device/device; ibstatus") == f"{part:#06x}\n" + (RXE / "ibstatus").read_text().replace("rxe0", "hca0")


def test_a_failure_of_the_tool_is_noted(node):
    failure = shell("ibstat 2>&1 || true", "--host", "switchdev")
    assert "line 1: the tool failed on a device here" in capture(failure + node["ibstat"])[1]


def test_the_tools_of_linux_agree(replay):
    host, notes = capture("".join(path.read_text() for path in sorted(RXE.iterdir())))
    assert "contradicts" not in notes and "cut short" not in notes
    assert replay(host, "rdma link") == (RXE / "rdma_link").read_text()
    assert replay(host, "cat /sys/class/net/eth7/address") == "52:54:00:12:34:56\n"


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


DRESSES = {
    "prompt": lambda text: f"[root@node7 ~]# ibstat\n{text}[root@node7 ~]# ",
    "prose": lambda text: f"Hi,\nState: unclear. The port: 8080\n\n{text}\nstate: Running\nport: 8080\nThanks",
    "tcp ports": lambda text: f"Port 18515: busy\nState: Down\n{text}port: 8080\nstate: PORT_DOWN (1)\n",
    "quoted-printable": lambda text: text.replace("\t", "=A0 =C2=A0=09").replace(" \n", "=20\n"),
    "fence": lambda text: f"Output:\n```console\n{text}```\n",
    "code span": lambda text: f"I get `{text.strip()}`\n",
    "spaces": lambda text: text.expandtabs(),
    "no indentation": each_line(lambda line: " ".join(line.split())),
    "no-break spaces": lambda text: text.expandtabs().replace(" ", "\u00a0"),
    "latin-1": lambda text: f"Grüße\n{text}".replace("\t", "\u00a0 ").encode("latin-1"),
    "quoted": each_line(lambda line: f"> > {line}"),
    "commented": each_line(lambda line: f"    # {line}"),
    "log": each_line(lambda line: f"2024-05-01T10:00:00Z {line}"),
    "pdsh": each_line(lambda line: f"node7: {line}"),
    "mpirun": each_line(lambda line: f"[1,0]<stdout>:{line}"),
    "grep -n": lambda text: "".join(f"{number}:{line}" for number, line in enumerate(text.splitlines(True), 1)),
    "json string": lambda text: json.dumps({"stdout": text}) + "\n",
    "colours in json": lambda text: json.dumps(re.sub(r"\w+", "\033[1;32m\\g<0>\033[m", text)) + "\n",
    "unicode escapes": lambda text: json.dumps(text.replace("\t", "\u00a0")).replace("'", r"\u0027") + "\n",
    "json lines": lambda text: json.dumps({"stdout_lines": text.splitlines()}, indent=2),
    "repr": lambda text: repr(f'"{text}') + "\n",
    "html": lambda text: f"<pre><code>{html.escape(text.strip())}</code></pre>\n".replace("\n", "<br/>\n"),
    "words after a version": lambda text: re.sub("(?m)((type|version|fw_ver):.*[0-9].*)$", r"\1 (as on node7)", text),
    "double spacing": each_line(lambda line: f"{line}  \n"),
    "one line": lambda text: " ".join(text.split()) + "\n",
    "curly quotes": lambda text: re.sub("'(.*)'", "\u2018\\1\u2019", text),
    "colours": each_line(lambda line: "\033]0;title\007" + re.sub(r"\w+", "\033[1;32m\\g<0>\033[m\033[K", line)),
    "remarks": lambda text: re.sub("(?im)(state:.*|Firmware.*)$", r"\1   <-- look", text),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without bom": lambda text: text.encode("utf-16-be"),
    "nul": lambda text: text.replace("\n", "\n\0", 1),
    "stripped": str.strip,
    "twice": lambda text: text * 2,
}


@pytest.mark.parametrize("dress", DRESSES)
def test_what_surrounds_an_output_changes_nothing(dress, node):
    for text in *node.values(), (RXE / "ibv_devinfo").read_text():
        assert devices(capture(DRESSES[dress](text))[0]) == devices(capture(text)[0])


def told(host):
    """The values that a capture took from its text, by device, port and key."""
    chosen = {"model", "protocol", "pci", "ports", "gids", "rate", "down_rate"}
    values = {}
    for name, device in devices(host).items():
        for number, part in enumerate([device, *device["ports"]]):
            values |= {(name, number, key): part[key] for key in part.keys() - chosen}
            if "rate" in part:
                values[name, number, "rate"] = part["rate"].split()[0]
    return values


@pytest.mark.parametrize("tool", [*TOOLS, "ibv_devinfo"])
def test_a_text_that_is_cut_anywhere_gives_no_wrong_value(tool, node, node_file):
    commands = {"ibstat": "ibstat mlx5_0", "ibstatus": "ibstatus mlx5_0", "rdma": "rdma link show mlx5_0/1"}
    if tool in commands:
        text = shell(commands[tool], "--host", node_file)
    else:
        text = (RXE / tool).read_text()
    whole = told(capture(text)[0])
    most = 0
    for end in range(1, len(text)):
        status, host, notes = attempt(text[:end])
        if status == 0:
            values = told(host)
            assert values.items() <= whole.items(), text[:end]
            assert values == whole or notes, text[:end]
            assert len(values) >= most, text[:end]
            most = len(values)
    assert most == len(whole)


def test_a_netdev_at_the_very_end_is_never_taken_for_whole_in_silence(node):
    line = node["rdma"].splitlines()[1]
    assert line.endswith(" netdev enp27s0np10 ")
    for end in range(line.index(" netdev") + 2, len(line) - 1):
        assert re.search("cut short|is whole", capture(line[:end])[1]), line[:end]


@pytest.mark.parametrize("tool", TOOLS)
def test_a_text_without_its_start_keeps_the_whole_devices(tool, node):
    text = node[tool]
    whole = devices(capture(text)[0])
    first_end = text.index("mlx5_1" if tool == "rdma" else "mlx5_0")
    last = "mlx4_0" if tool == "rdma" else "mlx5_1"
    for start in range(7, first_end, 11):
        found = devices(capture(text[start:])[0])
        assert found[last] == whole[last] and found.keys() <= whole.keys(), text[start:]


def test_an_output_without_its_name_is_noted(node, node_file, replay):
    text = shell("ibstat mlx5_0", "--host", node_file)
    host, notes = capture(text.split("\n", 1)[1])
    assert "line 1: the start of this output is missing, so the name mlx5_0 is made up" in notes
    assert replay(host, "ibstat") == text

    # The rest of another device must not complete the device before it.
    head = "".join(text.splitlines(keepends=True)[:10])
    host, notes = capture(f"{head}$ ibstat | tail -7\n" + "".join(node["ibstat"].splitlines(keepends=True)[-7:]))
    assert "lid" not in devices(host)["mlx5_0"]["ports"][0]
    assert "line 10: the output of ibstat for mlx5_0 is cut short" in notes
    assert "line 12: this part of an output is left out" in notes


def test_two_machines_are_not_mixed(node):
    other = outputs("--host", "gpu-ib-8")
    for first, second in ("ibstat", "ibstat"), ("ibstat", "ibstatus"), ("ibstatus", "ibstatus"):
        message = refusal(node[first] + other[second])
        assert re.search(r"standard input:\d+: mlx5_0.* than on line \d+.* two machines", message)

    host, notes = capture(node["rdma"] + other["rdma"])
    assert "line 5: the lid of mlx5_0/1 contradicts line 1" in notes
    assert devices(host)["mlx5_0"]["ports"][0]["lid"] == 1234

    ours, theirs = node["rdma"].splitlines()[0], other["rdma"].splitlines()[7]
    host, notes = capture(f"me@left:~$ rdma link\n{ours}\n[me@right ~]$ rdma link\n{theirs}\n", "--anonymize")
    assert "line 4: this output is from host2 and the output on line 2 is from host1" in notes
    assert "left" not in host and "right" not in host
    assert "from right and the output on line 2 is from left" in capture(f"left:~ # rdma link\n{ours}\nright$ rdma link\n{theirs}\n")[1]
    assert "two machines" not in capture(f"a@left:~$ rdma link\n{ours}\nb@left:/# rdma link\n{theirs}\n")[1]


def test_the_hosts_in_the_lines_of_pdsh_are_told_apart(node_file):
    def from_host(name, command):
        return [f"{name}: {line}\n" for line in shell(command, "--host", node_file).splitlines()]

    for command in "ibstat", "rdma link show":
        port = "/1" if command.startswith("rdma") else ""
        first, second = from_host("n1", f"{command} mlx5_0{port}"), from_host("10.0.0.2", f"{command} mlx5_1{port}")
        assert "from 10.0.0.2 and the output on line 1 is from n1" in capture("".join(first + second))[1]

    shuffled = zip(from_host("n1", "ibstat mlx5_0"), from_host("n2", "ibstat mlx5_1"))
    assert ":3: this line has another host's name" in refusal("".join(map("".join, shuffled)))

    lines = shell("ibstat", "--host", node_file).splitlines()
    for prefix in "{}:", "2024-05-01T10:00:{:02}Z:", "1714557600.{}:":
        assert "two machines" not in capture("".join(f"{prefix.format(n)} {line}\n" for n, line in enumerate(lines)))[1]

    link = from_host("node7", "rdma link show mlx5_1/1")[0].replace("enp27s0np10", "node7_a")
    assert "node7" not in "".join(capture(link, "--anonymize"))


@pytest.mark.parametrize("gap", ["...", "[...]", "\u2026", "--", "<snip>", "and for the other card:"])
def test_an_output_that_goes_on_after_a_gap_is_noted(gap, node):
    lines = node["ibstat"].splitlines(keepends=True)
    _, notes = capture("".join([*lines[:7], f"{gap}\n", *lines[-10:]]))
    assert "line 9: the output is interrupted above, so check that this line is still about mlx4_0" in notes
    assert "interrupted" not in capture(node["ibstat"].replace("\nCA '", f"\n{gap}\nCA '"))[1]


def test_only_an_elision_interrupts_ibv_devinfo():
    text = (RXE / "ibv_devinfo_-v").read_text()
    notes = capture(text)[1]
    assert "interrupted" not in notes and capture(DRESSES["pdsh"](text))[1] == notes
    assert "interrupted" in capture(re.sub(r"\tmax_qp:.*", "...", text))[1]


def test_the_part_numbers_of_two_tools_must_agree(node_file):
    text = shell("ibstat mlx5_0 | grep -v GUID", "--host", node_file)
    verbs = (RXE / "ibv_devinfo").read_text().replace("rxe0", "mlx5_0")
    assert "has another part number than on line 2" in refusal(text + re.sub(r"(part_id:\s*)0", r"\g<1>4129", verbs))


def test_a_hidden_value_is_left_out(node):
    host, notes = capture(node["ibstat"].replace("20.39.1002", "<redacted>"))
    assert "fw_ver" not in devices(host)["mlx5_0"] and "the value of `Firmware version` cannot be read" in notes


def test_indexes_and_bonds_that_are_lost_are_noted(node_file):
    text = shell("rdma dev", "--host", node_file)
    assert "index" not in capture(text)[1]
    notes = capture(text.split("\n", 1)[1].replace("mlx5_1", "mlx5_bond_0"))[1]
    assert "mlx5_bond_0, mlx4_0: the replay gives it another index" in notes
    assert "mlx5_bond_0: the replay has no bonds" in notes


def test_efa_is_not_infiniband_though_an_old_ibv_devinfo_says_so(replay):
    text = (RXE / "ibv_devinfo").read_text().replace("rxe0", "efa_0").replace("InfiniBand (0)", "unspecified (4)")
    host, _ = capture(text.replace("Ethernet", "InfiniBand"))
    assert replay(host, "cat efa_0/ports/1/link_layer") == "Unknown\n"


def test_rdma_link_may_be_wrapped_after_any_word(node):
    whole = devices(capture(node["rdma"])[0])
    for width in range(36, 110, 3):
        host, notes = capture(each_line(lambda line: textwrap.fill(line, width))(node["rdma"]))
        assert devices(host) == whole and "line " not in notes, width


def test_punctuation_is_no_part_of_a_name(node):
    link = node["rdma"].splitlines()[1].strip()
    assert devices(capture(f"I get `{link}` there\n")[0]) == devices(capture(f"{link}\n")[0])
    host, notes = capture(f"I get ({link})\n")
    assert "enp27" not in host and "the netdev cannot be read" in notes


@pytest.mark.parametrize(
    "line, rate, note",
    [
        ("active_width: 1X (1)", "100 Gb/sec (1X NDR)", "only the width or the speed"),
        ("active_speed: 2.5 Gbps (1)", "10 Gb/sec (4X SDR)", "only the width or the speed"),
        ("active_width: 1X (1)\nactive_speed: invalid speed (0)", "400 Gb/sec (4X NDR)", "no valid rate"),
    ],
)
def test_half_a_rate_is_kept_or_noted(line, rate, note, replay):
    host, notes = capture(f"hca_id: mlx5_0\nvendor_part_id: 4129\n{line}\n")
    assert note in notes and replay(host, "cat mlx5_0/ports/1/rate") == f"{rate}\n"


@pytest.mark.parametrize("target", ["Lid 1234 port 2", "DR path slid 0; dlid 0; 0,1 port 1"])
def test_the_counters_of_another_port_are_left_out(target, node_file):
    need("perfquery")
    text = shell("ibstat mlx5_0; perfquery -C mlx5_0", "--host", node_file)
    other = text[text.index("# Port counters") :].replace("Lid 1234 port 1", target)
    host, notes = capture(text + re.sub(r"(LinkDownedCounter:\.+)0", r"\g<1>9", other))
    assert "link_downed" not in host and "these counters are left out" in notes


def test_a_pci_id_that_differs_from_the_part_number_is_noted(node_file, write):
    need("lspci")
    other = write("a.yaml", "devices: [{model: connectx-7, pci: {address: '0000:81:00.0'}}]")
    text = shell("ibstat mlx5_0", "--host", node_file).replace("mlx5_0", "ibp129s0")
    notes = capture(text + shell("lspci -nn -d 15b3:", "--host", other))[1]
    assert "line 2: the part number of ibp129s0 differs from the PCI id on line 18" in notes


def test_a_state_that_is_assumed_is_noted(node):
    notes = capture(node["rdma"].replace("ACTIVE", "UNKNOWN").replace("LINK_UP", "UNKNOWN"))[1]
    assert 'mlx5_0/1, mlx5_1/1: the text gives no state, so "4: ACTIVE" is assumed' in notes
    assert "cut short" not in notes


def test_many_outputs_that_are_cut_short_share_a_note():
    notes = capture(shell("ibstat | grep -E \"CA '|State|Rate\"", "--host", "gpu-ib-8"))[1]
    assert notes.count("cut short") == 3 and "more: the output of ibstat is cut short too" in notes


def test_a_port_with_the_old_spelling_of_sdr_comes_up_at_the_rate_of_its_model(write, replay):
    text = shell("ibstatus", "--host", write("a.yaml", "devices: [{model: connectx-3, ports: [{state: DOWN}]}]"))
    host, notes = capture(text.replace(" SDR)", ")"))
    assert "as in today's kernels" in notes and replay(host, "ibstatus") == text
    assert replay(host, "rdmasim ctl link mlx4_0/1 up; cat mlx4_0/ports/1/rate") == "56 Gb/sec (4X FDR)\n"


def test_without_a_gid_the_mac_address_comes_from_the_node_guid(node_file, replay):
    host, notes = capture((RXE / "ibv_devinfo").read_text())
    assert "made from the node GUID" in notes
    assert replay(host, "ibstat | grep 'Port GUID'") in (RXE / "ibstat").read_text()

    text = shell("ibstat mlx5_1", "--host", node_file)
    without_gid = re.sub(".*Port GUID.*\n", "", text)
    assert replay(capture(without_gid)[0], "ibstat") == text
    assert "the GIDs are made up" in capture(without_gid.replace("0x58a2e103", "0x58a2e177"))[1]


def test_devices_on_one_netdev_may_show_different_addresses(node_file, replay):
    text = shell("ibstat mlx5_1; rdma link show mlx5_1/1", "--host", node_file).replace("enp27s0np10", "eth7")
    host, _ = capture(text + (RXE / "ibv_devinfo").read_text() + (RXE / "rdma_link").read_text())
    assert replay(host, "rdma link").count("netdev eth7") == 2


def test_two_drivers_of_one_vendor_each_get_their_function(write, replay):
    need("lspci")
    original = write("a.yaml", "devices: [{model: e810}, {model: hfi1}]")
    host, _ = capture(shell("ibstat; for d in */device; do lspci -nnv -s $(basename $(readlink $d)); done 2>/dev/null", "--host", original))
    assert replay(host, "readlink -f */device") == shell("readlink -f */device", "--host", original)


def test_outputs_of_different_times_are_noted(node, node_file):
    later = shell("rdmasim ctl link mlx5_0/1 down; ibstatus mlx5_0", "--host", node_file)
    host, notes = capture(node["ibstat"] + later)
    assert re.search(r"line \d+: the .* of mlx5_0/1 contradicts line \d+", notes)
    port = devices(host)["mlx5_0"]["ports"][0]
    assert (port["state"], port["rate"].split()[0]) == ("ACTIVE", "100") and "files" not in host


@pytest.mark.parametrize(
    "device, model, note",
    [
        ("model: connectx-5, pci: {device: 0x1015}", "connectx-5", "this part has no model"),
        ("model: connectx-3, pci: {device: 0x1004}", "connectx-3", "a virtual function"),
        ("model: connectx-3, name: ibp3s0, pci: {device: 0x673c}", "connectx-3", "this part has no model"),
        ("model: connectx-7, fw_ver: 22.31.1014, pci: {device: 0x101e}", "connectx-6-dx", "a virtual function"),
        ("model: connectx-7, pci: {device: 0xa2d6}", "bluefield-3", "this part has no model"),
        ("model: connectx-3, name: mthca0, hca_type: MT25204", None, "no model is near"),
        ("model: connectx-3, name: qib0, hca_type: InfiniPath_QLE7340", None, "no model is near"),
    ],
)
def test_a_part_without_a_model_gets_the_nearest(device, model, note, write, replay):
    text = shell("ibstat", "--host", write("part.yaml", f"devices: [{{{device}}}]"))
    host, notes = capture(text)
    (found,) = devices(host).values()
    assert found.get("model") == model and note in notes
    assert replay(host, "ibstat; cat */ports/1/counters/symbol_error") == text + "0\n"
    if part := re.search("device: (0x....)", device):
        assert replay(host, "cat */device/device") == part[1] + "\n"


@pytest.mark.parametrize("model", ["connectx-5", "connectx-6", "connectx-6-dx", "connectx-7", "connectx-8"])
def test_without_a_part_number_the_rate_decides(model, write):
    host, notes = capture(shell("ibstatus", "--host", write("a.yaml", f"devices: [{{model: {model}}}]")))
    assert devices(host)["mlx5_0"]["model"] == model and "gives no part number" in notes


def test_lspci_and_perfquery_add_to_a_paste(write, replay):
    need("lspci", "perfquery")
    device = "{model: bluefield-3, pci: {address: '0000:b1:00.0'}, ports: [{protocol: ib, counters: {link_downed: 9}}]}"
    commands = "ibstatus; lspci -nn -d 15b3:; perfquery"
    text = shell(commands, "--host", write("a.yaml", f"devices: [{device}]"))
    host, notes = capture(text)
    assert devices(host)["mlx5_0"]["model"] == "bluefield-3" and not notes
    assert replay(host, commands) == text


def test_anonymizing_leaves_no_address(node, replay):
    text = "me@node7:~$ ibstat\n" + "".join(node.values()) + (RXE / "ibv_devinfo_-v").read_text()
    host, notes = capture(text.replace("mlx4_0", "node7_a"), "--anonymize")
    printed = replay(host, "ibstat; ibstatus; cat /sys/class/net/enp27s0np10/address rxe0/ports/1/gids/1")
    for secret in "654321", "654320", "654322", "dae626", "123456", "192.0.2.7", "c0000207", "node7":
        assert secret not in (host + notes + printed).replace(":", "")
    assert "Base lid: 1234" in printed
    device = devices(host)["mlx5_1"]
    unit = device["node_guid"].replace(":", "")[-6:]
    assert f"Port GUID: 0x5aa2e1fffe{unit}" in printed
    assert device["ports"][0]["netdev"]["address"].replace(":", "") == f"58a2e1{unit}"


def test_a_file_is_read_and_devices_can_be_skipped(node, write):
    done = rdmasim("capture", "--from", write("report.md", node["ibstat"]), "--skip", "mlx5*")
    assert list(devices(done.stdout)) == ["mlx4_0"] and "mlx5_1: skipped" in done.stderr
    assert "there is no device 'hca' to skip" in refusal(node["ibstat"], "--skip", "hca")
    assert "no RDMA device is left" in refusal(node["ibstat"], "--skip", "*")


@pytest.mark.parametrize("text", ["\n", "My link is down.\nState: Down\n", "can't open CA 'mlx5_0'\n", NODE], ids=len)
def test_a_text_without_outputs_is_refused(text):
    assert "nor as the output of ibstat, ibstatus, ibv_devinfo or `rdma link`" in refusal(text)


def test_a_fifo_is_read_though_its_writer_comes_late(node, tmp_path):
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)

    def open_if_it_has_a_reader():
        assert process.poll() is None
        with suppress(OSError):
            return os.open(fifo, os.O_WRONLY | os.O_NONBLOCK)

    with subprocess.Popen([RDMASIM, "capture", "--from", fifo], stdout=subprocess.PIPE, text=True) as process:
        with open(wait_for(open_if_it_has_a_reader), "w") as writer:
            writer.write(node["rdma"])
        assert devices(process.stdout.read()) == devices(capture(node["rdma"])[0])


def test_an_empty_text_is_called_empty():
    assert "standard input: it is empty" in refusal("")


@pytest.mark.parametrize("tool", TOOLS)
def test_an_output_that_is_given_as_a_host_file_points_to_capture(tool, node, write):
    report = write("report.txt", f"These are my devices:\n{node[tool]}")
    for argv, status in (["run", "--host", report, "--", "true"], 125), (["check", report], 1):
        assert "Make one from it with `rdmasim capture --from" in rdmasim(*argv, status=status).stderr


@pytest.mark.parametrize("host", ["devices: [{model: nope}]", '{version: 1, "devices": [{model: nope}]}'])
def test_a_host_file_that_quotes_an_output_keeps_its_own_error(host, node, write):
    path = write("host.yaml", textwrap.indent(node["ibstat"], "# ") + host)
    message = rdmasim("run", "--host", path, "--", "true", status=125).stderr
    assert "'nope'" in message and "capture" not in message


def test_limits(node):
    line = node["rdma"].splitlines(keepends=True)[0]

    def links(names, port=1):
        return "".join(line.replace("mlx5_0/1", f"d{name}/{port}") for name in range(names))

    assert "larger than the limit of 8 MiB" in refusal(line + "\n" * (8 << 20))
    assert "mlx5_0" in capture(line + "\n" * ((8 << 20) - len(line)))[0]
    assert "line 1: passed over, as it is longer than the limit of 65536" in capture("x" * 65537 + "\n" + line)[1]
    assert capture(links(4096))[0].count("- name:") == 4096
    assert ":4097: there are more than the limit of 4096 devices" in refusal(links(4097))
    assert ":1: there are more than the limit of 1023 ports on one device" in refusal(links(1, 1024))
    assert ":17: there are more than the limit of 16384 ports in all" in refusal(links(17, 1023))
