"""A replay equals its whole source, or a note says where it does not."""

import json
import re
import shutil
from fnmatch import fnmatchcase

import pytest
import yaml
from support import ROOT, call, need, rdmasim, shell
from test_capture import HOSTS, SMALL, capture, capture_under, devices, write_files

READER = ["/usr/bin/python3", ROOT / "tests/system/clients/adapter_files.py"]
KINDS = ("PCI function ", "PCI bridge ", "netdev ", "class ")
LISTS = re.compile("the replay (?:lacks|differs in|makes up what the source lacks:) (.*)")
WHOLE_PLACE = re.compile("missing from the replay|made up by the replay.*")

ONE_OF_EACH = """
    devices:
      - {model: connectx-7, name: ib, ports: [{netdev: ib0}]}
      - {model: connectx-6-dx, name: roce, ports: [{netdev: rail0, gid_table_size: 4}]}
"""


def notes_of(text):
    return re.findall("^# (.*)", text, re.M)[1:]


def read_copy(root):
    return json.loads(call(*READER, root).stdout)


def read_host(*flags):
    return json.loads(rdmasim("run", *flags, "--", *READER, "/").stdout)


def may_differ_in_a_copy(path, in_source, in_replay):
    """These are the two exceptions that docs/capture.md makes for a copy."""
    failed_read = in_source in (None, ["file", ""]) and in_replay and in_replay[0] == "error"
    return failed_read or (in_source is None and {"uevent", "subsystem", "power"} & set(path.split("/")))


def differences(source, replay, is_copy):
    """Yields (PLACE, PATH). The path is None if only one side has the place."""
    for place in source.keys() | replay.keys():
        if place not in source or place not in replay:
            yield place, None
            continue
        for path in source[place].keys() | replay[place].keys():
            sides = source[place].get(path), replay[place].get(path)
            if sides[0] != sides[1] and not (is_copy and may_differ_in_a_copy(path, *sides)):
                yield place, path


def names_path(listed, path):
    """A listed directory stands for all that is in it, and its contents stand for it."""
    listed = listed.rstrip("/")
    return fnmatchcase(path, listed) or fnmatchcase(path, f"{listed}/*") or listed.startswith(f"{path}/")


def covers(note, place, path):
    if note.startswith("the source has no infiniband_mad"):
        return bool(re.fullmatch(r"class infiniband_(mad|verbs)|(umad|issm|uverbs)\d+", place))
    subjects, _, sentence = note.partition(": ")
    kind = next((kind for kind in KINDS if subjects.startswith(kind)), "")
    listed = LISTS.fullmatch(sentence)
    paths = listed[1].split(", ") if listed else []
    if kind == "PCI function " and path is None and place.startswith("netdev "):
        return any(names_path(name, f"net/{place.split()[1]}") for name in paths)
    if not any(fnmatchcase(place, kind + name) for name in subjects.removeprefix(kind).split(", ")):
        return subjects == f"{place.split()[-1]}/{path}"
    return bool(WHOLE_PLACE.fullmatch(sentence)) or any(names_path(name, path or "") for name in paths)


def assert_noted(source, text, replay_path, is_copy):
    """Returns the replay's files."""
    replay_path.write_text(text)
    assert not rdmasim("check", replay_path).stderr
    replay = read_host("--host", replay_path, "--clock", "manual")
    silent = [
        difference
        for difference in differences(source, replay, is_copy)
        if not any(covers(note, *difference) for note in notes_of(text))
    ]
    assert source and silent == []
    return replay


def assert_copy_is_noted(root, tmp_path):
    text = capture("--from", root)
    return text, assert_noted(read_copy(root), text, tmp_path / "replay.yaml", is_copy=True)


def export(host, tmp_path):
    rdmasim("export", "--host", host, tmp_path / "copy")
    return tmp_path / "copy"


def text_of(value):
    return ["file", f"{value}\n".encode().hex()]


@pytest.mark.parametrize("host", HOSTS)
def test_an_export_comes_back_whole_with_no_note(host, tmp_path):
    text, _ = assert_copy_is_noted(export(host, tmp_path), tmp_path)
    assert not notes_of(text)


def spoil(root, start):
    """Changes, removes or adds a neighbour to every few files outside the large tables."""
    files = sorted(
        path
        for path in (root / "sys/devices").rglob("*")
        if path.is_file() and not path.is_symlink() and not re.search("gid|pkeys|counters|ports/[2-9]", str(path))
    )
    for position, path in enumerate(files, start):
        if position % 7 == 0:
            path.unlink()
        elif position % 7 == 2:
            path.unlink()
            path.write_text(f"{position % 5}\n")
        elif position % 21 == 4:
            write_files(path.parent, {"extra": "1\n", "more/extra": "2\n"})
        elif position % 21 == 11:
            (path.parent / f"to_{path.name}").symlink_to(path.name)


@pytest.mark.parametrize("start, host", list(enumerate(HOSTS)))
def test_every_difference_from_a_spoiled_export_is_noted(start, host, tmp_path):
    root = export(host, tmp_path)
    spoil(root, start)
    assert_copy_is_noted(root, tmp_path)


@pytest.mark.parametrize("host", HOSTS)
def test_every_difference_from_a_live_host_with_faults_is_noted(serve, host, tmp_path):
    served = serve("--host", host, "--clock", "manual")
    names = served.shell("ls").split()
    served.ctl("link", f"{names[0]}/1", "down")
    served.ctl("file", names[0], "ports/1/lid", "absent")
    for path in served.shell("ls -d */device/net/*/mtu */device/numa_node 2>/dev/null || true").split()[:3]:
        served.ctl("file", *path.split("/", 1), "error", "EIO")
    if len(names) > 2:
        served.ctl("unplug", names[1])
    text = served.shell("rdmasim capture")
    assert_noted(read_host("--socket", served.socket), text, tmp_path / "replay.yaml", is_copy=False)


@pytest.mark.parametrize(
    "place, path, value",
    [
        ("netdev ib0", "operstate", "down"),
        ("netdev ib0", "mode", "connected"),
        ("netdev ib0", "pkey", "0x8001"),
        ("netdev rail0", "flags", "0x1002"),
        ("netdev rail0", "speed", "25000"),
        ("netdev rail0", "phys_port_name", "p0"),
        ("netdev rail0", "statistics/rx_errors", "17"),
        ("PCI function 0000:41:00.0", "local_cpulist", "48-95"),
        ("PCI function 0000:41:00.0", "current_link_speed", "32 GT/s"),
        ("PCI function 0000:43:00.0", "irq", "171"),
    ],
)
def test_what_a_rule_can_keep_is_kept(write, tmp_path, place, path, value):
    root = export(write("host.yaml", ONE_OF_EACH), tmp_path)
    folder = "class/net" if place.startswith("netdev") else "bus/pci/devices"
    file = root / "sys" / folder / place.split()[-1] / path
    file.unlink(missing_ok=True)
    file.write_text(f"{value}\n")
    text, replay = assert_copy_is_noted(root, tmp_path)
    assert replay[place][path] == text_of(value) and not notes_of(text)


def test_a_captured_netdev_still_follows_its_link(write, tmp_path):
    root = export(write("host.yaml", ONE_OF_EACH), tmp_path)
    changes = root / "sys/class/net/rail0/carrier_changes"
    changes.unlink()
    changes.write_text("40\n")
    text = capture("--from", root)
    assert notes_of(text) == ["netdev rail0: the replay differs in carrier_changes"]
    script = "rdmasim ctl link roce/1 down; cd /sys/class/net/rail0; cat operstate carrier_down_count"
    assert shell(script, "--host", write("replay.yaml", text)) == "down\n1\n"


def test_files_that_reach_the_hardware_are_not_read(serve, write):
    files = "{device/resource0: x, device/rom: x}"
    served = serve("--host", write("host.yaml", f"devices: [{{model: connectx-7, files: {files}}}]"))
    assert "the replay lacks resource0, rom" in served.shell("rdmasim capture")
    accesses = served.ctl("accesses").stdout
    assert not re.search("resource0|rom", accesses) and "mlx5_0 device/vpd 1\n" in accesses


def test_resources_and_indexes_are_noted(serve):
    served = serve("--host", "demo")
    served.ctl("qp", "create", "mlx5_1/1", "rc")
    served.ctl("unplug", "mlx5_0")
    notes = notes_of(served.shell("rdmasim capture"))
    assert "mlx5_1: the replay lacks the queue pairs and other resources" in notes
    assert any(re.fullmatch("mlx5_1.*: the replay gives it another index", note) for note in notes)


def test_equal_adapters_share_their_notes(tmp_path):
    root = export("gpu-ib-8", tmp_path)
    for device in (root / "sys/class/infiniband").iterdir():
        write_files(device / "device", {"ari_enabled": "1\n", **{f"msi_irqs/{irq}": "msix\n" for irq in range(64)}})
    (note,) = notes_of(capture("--from", root))
    assert note.endswith(": the replay lacks ari_enabled, msi_irqs/") and note.count("0000:") >= 8


@pytest.mark.parametrize("as_archive", [False, True])
@pytest.mark.parametrize("gid_netdev", ["rail0", "bond0"])
def test_a_bond_is_noted(write, tmp_path, gid_netdev, as_archive):
    root = export(write("host.yaml", ONE_OF_EACH), tmp_path)
    write_files(root / "sys/devices/virtual/net/bond0", {"bonding/slaves": "rail0 rail1\n", "mtu": "9000\n"})
    (root / "sys/class/net/bond0").symlink_to("../../devices/virtual/net/bond0")
    (root / "sys/class/net/rail0/master").symlink_to("../../../../../virtual/net/bond0")
    for file in root.glob("sys/class/infiniband/roce/ports/1/gid_attrs/ndevs/[01]"):
        file.unlink()
        file.write_text(f"{gid_netdev}\n")
    source = shutil.make_archive(tmp_path / "a", "tar", root) if as_archive else root
    text = capture("--from", source)
    assert_noted(read_copy(root), text, tmp_path / "replay.yaml", is_copy=True)
    assert any(re.search("bond0.* a bond of rail0 rail1|rail0.* a leg of bond0", note) for note in notes_of(text))


@pytest.mark.parametrize("clue", ["device", "address"])
def test_netdevs_are_found_in_their_class(write, tmp_path, clue):
    root = export(write("host.yaml", ONE_OF_EACH), tmp_path)
    netdevs, function = root / "sys/class/net", root / "sys/bus/pci/devices/0000:41:00.0"
    address = (netdevs / "ib0/address").read_text()
    (netdevs / "ib0").unlink()
    shutil.rmtree(function / "net")
    for name in "ib0", "ib0.8001":
        write_files(netdevs / name, {"operstate": "down\n"})
        if clue == "device":
            (netdevs / name / "device").symlink_to("../../../bus/pci/devices/0000:41:00.0")
        else:
            write_files(netdevs / name, {"address": address})
    write_files(netdevs, {"rail0.100/mtu": "1500\n", "eno1/mtu": "1500\n"})
    gid = {"gids/2": "0000:" * 5 + "ffff:c000:0201\n", "gid_attrs/ndevs/2": "rail0.100\n"}
    for path in gid:
        (root / "sys/class/infiniband/roce/ports/1" / path).unlink(missing_ok=True)
    write_files(root / "sys/class/infiniband/roce/ports/1", gid)
    text = capture("--from", root)
    assert "netdev ib0.8001, rail0.100: missing from the replay" in notes_of(text) and "eno1" not in text
    assert shell("cat /sys/class/net/ib0/operstate", "--host", write("replay.yaml", text)) == "down\n"


def test_a_copy_that_followed_the_link_to_the_function_keeps_the_function(write, tmp_path):
    device = export(write("host.yaml", ONE_OF_EACH), tmp_path) / "sys/class/infiniband/ib"
    shutil.copytree(device, tmp_path / "part/ib", symlinks=True, ignore=shutil.ignore_patterns("device"))
    shutil.copytree(device / "device", tmp_path / "part/ib/device", symlinks=True)
    wanted = devices(capture("--from", tmp_path / "copy"))["ib"]
    assert devices(capture("--from", tmp_path / "part"))["ib"] == wanted


@pytest.mark.parametrize("modules", [[], ["ib_uverbs"], ["ib_umad"], ["ib_umad", "ib_cm"], ["ib_umad", "ib_uverbs"]])
@pytest.mark.parametrize("model", ["connectx-6-dx", "rxe"])
def test_no_module_is_made_up_for_a_whole_copy(write, tmp_path, model, modules):
    host = write("host.yaml", yaml.safe_dump({"kernel": {"modules": modules}, "devices": [{"model": model}]}))
    text = capture("--from", export(host, tmp_path))
    assert sorted(yaml.safe_load(text)["kernel"]["modules"]) == sorted(modules) and not notes_of(text)
    script = "ls /sys/class /dev/infiniband/ | grep -E 'infiniband|umad|issm|uverbs|rdma_cm'"
    assert shell(script, "--host", write("replay.yaml", text)) == shell(script, "--host", host)


def test_a_partial_copy_gets_the_modules_and_a_note(tmp_path):
    write_files(tmp_path / "sys/class/infiniband/hca0", SMALL)
    text = capture("--from", tmp_path)
    assert "ib_umad" in yaml.safe_load(text)["kernel"]["modules"]
    assert "the replay makes up ib_umad, ib_uverbs and rdma_cm" in notes_of(text)[0]

    write_files(tmp_path, {"proc/modules": "ib_uverbs 1 0 - Live 0x0\nib_core 2 1 ib_uverbs, Live 0x0\n"})
    assert yaml.safe_load(capture("--from", tmp_path))["kernel"]["modules"] == ["ib_uverbs"]


def manual_command(tmp_path):
    (command,) = re.findall(r"```sh\n(cd / && tar .*?)```", (ROOT / "docs/capture.md").read_text(), re.S)
    return command.replace("/tmp/node.tar.gz", str(tmp_path / "node.tar.gz"))


@pytest.mark.parametrize("modules", ["[ib_umad, ib_uverbs, ib_cm]", "[ib_umad, ib_uverbs, ib_cm, rdma_cm]"])
def test_the_manuals_tar_command_keeps_the_whole_adapter(write, tmp_path, modules):
    need("lspci")
    host = write("host.yaml", f"    kernel: {{modules: {modules}}}{ONE_OF_EACH}")
    shell(manual_command(tmp_path), "--host", host)
    text = capture("--from", tmp_path / "node.tar.gz")
    assert [note for note in notes_of(text) if not note.startswith("PCI bridge")] == []
    script = "lspci -nnkvd 15b3:; ls /dev/infiniband; cat /sys/class/net/ib0/address */device/numa_node"
    wanted = shell(script, "--host", host)
    assert "15b3:1021" in wanted and shell(script, "--host", write("replay.yaml", text)) == wanted


def test_lost_pci_ids_are_noted(write, tmp_path):
    script = f"""cd /; tar -czf {tmp_path}/node.tar.gz --ignore-failed-read --warning=none \\
        sys/class/infiniband* $(realpath --relative-to=/ /sys/class/infiniband*/*)"""
    shell(script, "--host", write("host.yaml", ONE_OF_EACH))
    assert "# ib, roce: the PCI ids are lost" in capture("--from", tmp_path / "node.tar.gz")


@pytest.mark.parametrize("as_archive", [False, True])
@pytest.mark.parametrize("place", ["sys/bus/pci/devices", "node7/sys/bus/pci/devices", "pci/devices", ".", "sys/devices"])
def test_adapters_are_found_below_their_functions(write, tmp_path, place, as_archive):
    root = export(write("host.yaml", ONE_OF_EACH), tmp_path)
    wanted = devices(capture("--from", root))
    if place == "sys/devices":
        shutil.copytree(root / place, tmp_path / "part" / place, symlinks=True)
    else:
        for address in "0000:41:00.0", "0000:43:00.0":
            function = root / "sys/bus/pci/devices" / address
            shutil.copytree(function, tmp_path / "part" / place / address, symlinks=True)
    source = shutil.make_archive(tmp_path / "a", "tar", tmp_path / "part") if as_archive else tmp_path / "part"
    assert devices(capture("--from", source)) == wanted


def test_a_second_machine_in_the_source_is_noted(tmp_path):
    for node in "node1", "node2":
        write_files(tmp_path / node / "sys/class/infiniband/hca0", SMALL)
    assert "node2: left out, as a capture holds only one machine" in notes_of(capture("--from", tmp_path))


@pytest.mark.parametrize("live", [False, True])
def test_a_slot_that_is_better_than_its_link_is_kept(write, tmp_path, live):
    pci = "{current_link_speed: 16, root_port_max_link_speed: 32, root_port_max_link_width: 8}"
    host = write("host.yaml", f"devices: [{{model: connectx-7, pci: {pci}}}]")
    text = capture_under(host) if live else capture("--from", export(host, tmp_path))
    assert not notes_of(text) and "root_port_max_link_width: 8" in " ".join(text.split())


@pytest.mark.parametrize("model", ["connectx-3", "connectx-7", "e810", "bnxt-re", "hfi1", "rxe", "siw"])
def test_a_captured_link_goes_down_as_its_model_does(write, tmp_path, model):
    host = write("host.yaml", f"devices: [{{model: {model}}}]")
    replay = write("replay.yaml", capture("--from", export(host, tmp_path)))
    script = "cat */ports/1/rate; rdmasim ctl link $(ls)/1 down; cat */ports/1/rate */ports/1/*state"
    assert shell(script, "--host", replay) == shell(script, "--host", host)


@pytest.mark.parametrize("model", ["connectx-6", "connectx-8"])
def test_a_copy_of_a_degraded_link_answers_datagrams_as_its_source(write, tmp_path, model):
    need("smpquery")
    host = write("host.yaml", f"devices: [{{model: {model}, ports: [{{width: 1X}}]}}]")
    replay = write("replay.yaml", capture("--from", export(host, tmp_path)))
    script = "smpquery -D portinfo 0 | grep -E '^(Link(Width|Speed)|CapabilityMask2)'"
    assert shell(script, "--host", replay) == shell(script, "--host", host)


def test_counters_ext_comes_back_and_moves(write, tmp_path):
    host = write("host.yaml", "devices: [{model: connectx-3, ports: [{counters_ext: true}]}]")
    text, _ = assert_copy_is_noted(export(host, tmp_path), tmp_path)
    script = """rdmasim ctl traffic mlx4_0/1 tx=32Mb/s; rdmasim ctl advance 1s
        cat mlx4_0/ports/1/counters_ext/port_xmit_data_64"""
    assert not notes_of(text) and shell(script, "--host", tmp_path / "replay.yaml", "--clock", "manual") == "1000000\n"


@pytest.mark.parametrize("live", [False, True])
def test_a_sub_device_comes_back_as_one(write, tmp_path, live):
    planes = "[{counters: {port_xmit_data: 7}}, {}, {counters: {symbol_error: 2}}]"
    host = write("host.yaml", f"devices: [{{model: connectx-8, count: 2, smi_device: {{planes: {planes}}}}}]")
    if live:
        text = capture_under(host)
        assert_noted(read_host("--host", host), text, tmp_path / "replay.yaml", is_copy=False)
    else:
        text, _ = assert_copy_is_noted(export(host, tmp_path), tmp_path)
    assert not notes_of(text) and "files" not in text
    assert [device["smi_device"]["name"] for device in devices(text).values()] == ["smi0", "smi1"]
    script = "rdmasim ctl link mlx5_1/1 down; cat smi?/ports/4/state"
    assert shell(script, "--host", tmp_path / "replay.yaml") == "4: ACTIVE\n1: DOWN\n"


def test_a_sub_device_that_mlx5_would_not_make_is_a_device_of_its_own(write, tmp_path):
    root = export(write("host.yaml", "devices: [{model: connectx-8, smi_device: smi0}]"), tmp_path)
    shutil.rmtree(root / "sys/class/infiniband/smi0/ports/4")
    text, _ = assert_copy_is_noted(root, tmp_path)
    assert list(devices(text)) == ["mlx5_0", "smi0"]
