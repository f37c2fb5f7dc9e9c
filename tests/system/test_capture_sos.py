"""`rdmasim capture --from SOSREPORT`, on a report that sos makes of a simulated host."""

import shutil
import tarfile
from pathlib import Path

import pytest
import yaml
from support import RDMASIM, ROOT, call, missing, need, rdmasim, shell
from transport import need_root

OUTPUTS = ROOT / "tests/system/outputs"

HOST = """
devices:
  - model: connectx-7
    pci: {address: "0000:81:00.0", numa_node: 1, current_link_width: 8, subsystem_device: 0x0041, max_read_request: 512}
    ports: [{netdev: ib0, lid: 77, counters: {symbol_error: 3, port_xmit_data: 31250000, port_rcv_data: 5000000000}}]
  - {model: connectx-7, pci: {address: "0000:c1:00.0", numa_node: -1}, ports: [{state: DOWN}]}
  - {model: connectx-6-dx, pci: {address: "0000:a1:00.1", current_link_speed: 8.0}, ports: [{netdev: eth9}]}
"""
VIEWS = """
ibstat; ibstatus; rdma link; perfquery -C mlx5_0 -P 1; lspci -nnvv -d 15b3: 2>/dev/null
ls */ports/1/hw_counters; readlink -f */device
"""


def capture(source, *flags):
    done = rdmasim("capture", "--from", source, *flags)
    return done.stdout, done.stderr


def devices(host):
    return {device["name"]: device for device in yaml.safe_load(host)["devices"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A folder with host.yaml, and with the report on that host as an archive and unpacked."""
    need("sos", "ibstat", "lspci", "xz")
    if not any(path.is_dir() for path in Path("/proc/bus/pci").glob("*")):
        missing("sos runs lspci only on a machine that has a PCI bus")
    need_root()
    folder = tmp_path_factory.mktemp("sos")
    (folder / "host.yaml").write_text(HOST)
    sos = ["sos", "report", "--batch", "--no-report", "-o", "infiniband,pci,networking", "--tmp-dir", folder]
    rdmasim("run", "--host", folder / "host.yaml", "--", *sos)
    (archive,) = folder.glob("sosreport-*.tar.xz")
    archive.rename(folder / "report.tar.xz")
    (folder / "unpacked").mkdir()
    call("tar", "-xf", folder / "report.tar.xz", "-C", folder / "unpacked")
    return folder


@pytest.fixture
def report(folder, tmp_path):
    """A copy of the unpacked report, to change."""
    (original,) = (folder / "unpacked").iterdir()
    return shutil.copytree(original, tmp_path / "copy" / original.name, symlinks=True)


def test_the_tools_print_the_same_on_the_replay(folder, write):
    with tarfile.open(folder / "report.tar.xz") as archive:
        assert not any("sys/class/infiniband" in name for name in archive.getnames())
    host, notes = capture(folder / "report.tar.xz")
    assert [device["model"] for device in devices(host).values()] == ["connectx-7", "connectx-7", "connectx-6-dx"]
    assert shell(VIEWS, "--host", write("replay.yaml", host)) == shell(VIEWS, "--host", folder / "host.yaml")
    assert "left out of what ibv_devinfo prints" in notes
    assert "mlx5_0/1: perfquery's traffic counters had stopped at 32 bits" in notes
    assert "iblinkinfo_-C_mlx5_0_-P_1" in notes


def test_a_command_that_failed_is_noted(report):
    (report / "sos_commands/infiniband/ibv_devinfo_-v").write_text("Failed to open device\n")
    assert "ibv_devinfo_-v: the command failed" in capture(report)[1]


def test_sos_copies_proc_net_without_an_error(report):
    assert not list(report.glob("sos_logs/*-plugin-errors.txt"))
    assert "eth9:" in (report / "proc/net/dev").read_text()


def test_only_a_netdev_tells_which_of_two_equal_functions_is_whose(report):
    guess = "mlx5_0, mlx5_1: taken to be numbered in the order of their PCI addresses"
    assert guess not in capture(report)[1]
    shutil.rmtree(report / "sos_commands/networking")
    assert guess in capture(report)[1]


def test_a_directory_and_a_pipe_give_the_same_as_the_archive(folder, report):
    wanted = capture(folder / "report.tar.xz")
    assert capture(report) == wanted
    assert capture(report.parent) == wanted
    assert call("sh", "-c", 'cat "$1" | "$0" capture --from -', RDMASIM, folder / "report.tar.xz").stdout == wanted[0]


def test_anonymizing_and_skipping(folder):
    plain = devices(capture(folder / "report.tar.xz")[0])
    hidden = devices(capture(folder / "report.tar.xz", "--anonymize", "--skip", "mlx5_0")[0])
    assert list(hidden) == ["mlx5_1", "mlx5_2"]
    for name, device in hidden.items():
        assert device["node_guid"] != plain[name]["node_guid"]
        assert device["ports"][0]["gids"][0] != plain[name]["ports"][0]["gids"][0]
        assert device["pci"] == plain[name]["pci"]


def test_udev_tells_each_device_its_function(report):
    (report / "sos_commands/devices").mkdir()
    shutil.copy(OUTPUTS / "udev/udevadm_info_--export-db", report / "sos_commands/devices")
    host, notes = capture(report)
    assert [device["pci"]["address"] for device in devices(host).values()][:2] == ["0000:c1:00.0", "0000:81:00.0"]
    assert "in the order of their PCI addresses" not in notes


def test_the_outputs_of_linux_give_the_gids_and_the_netdev(report, write):
    commands = report / "sos_commands"
    for name in "ibstat", "ibstatus", "ibv_devinfo_-v":
        shutil.copy(OUTPUTS / "rxe" / name, commands / "infiniband")
    shutil.copy(OUTPUTS / "rxe/ip_-d_address", commands / "networking")
    (report / "proc/modules").write_text((OUTPUTS / "rxe/modules").read_text())
    host, notes = capture(report)
    printed = shell("rdma link; cat /sys/class/net/eth7/mtu", "--host", write("replay.yaml", host))
    assert printed == (OUTPUTS / "rxe/rdma_link").read_text() + "4200\n"
    assert devices(host)["rxe0"]["ports"][0]["gids"][1] == "::ffff:192.0.2.7"
    assert " 192.0.2.7/24 " in shell("ip -br address show eth7", "--host", write("replay.yaml", host))
    hidden = devices(capture(report, "--anonymize")[0])["rxe0"]["ports"][0]
    assert "192.0.2" not in str(hidden) and hidden["gids"][1].removeprefix("::ffff:") + "/24" in hidden["netdev"]["addresses"]
    assert "0000:81:00.0, 0000:a1:00.1, 0000:c1:00.0: left out" in notes
    assert yaml.safe_load(host)["kernel"] == {"modules": ["ib_uverbs"]}

    (commands / "networking/ip_-d_address").unlink()
    shutil.copy(OUTPUTS / "rxe/rdma_link", commands / "infiniband")
    assert devices(capture(report)[0])["rxe0"]["ports"][0]["netdev"]["name"] == "eth7"


def test_outputs_may_be_far_larger_than_a_file_of_sysfs(report, tmp_path):
    wanted = capture(report)
    lspci = report / "sos_commands/pci/lspci_-nnvv"
    lspci.write_text("\n" * (1 << 20) + lspci.read_text())
    call("tar", "-cf", tmp_path / "large.tar", "-C", report.parent, report.name)
    assert capture(report) == wanted and capture(tmp_path / "large.tar") == wanted
    lspci.write_text("\n" * (8 << 20) + lspci.read_text())
    call("tar", "-cf", tmp_path / "large.tar", "-C", report.parent, report.name)
    for source in report, tmp_path / "large.tar":
        assert "lspci_-nnvv: passed over, as it is larger than 8 MiB" in capture(source)[1]


def test_refusals(report):
    shutil.copytree(report, report.with_name("second"), symlinks=True)
    assert "give one at a time" in rdmasim("capture", "--from", report.parent, status=1).stderr
    shutil.rmtree(report / "sos_commands/infiniband")
    assert "the sosreport holds no RDMA device" in rdmasim("capture", "--from", report, status=1).stderr
