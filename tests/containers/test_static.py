"""The static program has every command in an image with nothing else, and works beside musl."""

import json
import shutil
import struct
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest
from support import PATIENCE, ROOT, call, need, rdmasim, wait_for

CAPTURE = ["run", "--clock", "manual", "--", "rdmasim", "capture"]
MUSL_IMAGE = """
FROM scratch
COPY root /
RUN ["/bin/busybox", "--install", "-s", "/bin"]
COPY --from=rdmasim /usr/local/bin/rdmasim /usr/local/bin/
"""


@pytest.fixture(scope="session")
def archives(tmp_path_factory):
    """A folder with a host's tree in each kind of archive. One name in each is not ASCII."""
    need("cpio", "zstd")
    tree, folder = tmp_path_factory.mktemp("tree"), tmp_path_factory.mktemp("archives")
    rdmasim("export", tree)
    (tree / "sys/café").touch()
    for compression in "gz", "bz2", "xz":
        with tarfile.open(folder / f"tar.{compression}", f"w:{compression}") as archive:
            archive.add(tree / "sys", "sys")
    call("tar", "--zstd", "-cf", folder / "tar.zst", "sys", cwd=tree)
    call("sh", "-c", f"find sys | cpio -o -H newc >{folder}/cpio", cwd=tree)
    with zipfile.ZipFile(folder / "zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in (tree / "sys").rglob("*"):
            member = zipfile.ZipInfo(str(path.relative_to(tree)))
            member.external_attr = path.lstat().st_mode << 16
            if path.is_symlink():
                archive.writestr(member, str(path.readlink()))
            elif path.is_file():
                archive.writestr(member, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return folder


@pytest.fixture(scope="session")
def musl_image(engine, tmp_path_factory):
    """An image laid out as Alpine is: BusyBox, musl, and a program that is linked against musl."""
    need("busybox")
    folder = tmp_path_factory.mktemp("musl")
    (loader,) = Path("/lib").glob("ld-musl-*.so.1")
    files = {"bin/busybox": shutil.which("busybox"), "bin/on-musl": ROOT / "build-musl/rdmasim",
             f"lib/{loader.name}": loader}
    for name, source in files.items():
        (folder / "root" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, folder / "root" / name)
    (folder / "Dockerfile").write_text(MUSL_IMAGE)
    call(engine, "build", "-t", "musl", folder)
    return "musl"


def test_the_image_holds_no_file_but_the_program(engine, tmp_path):
    call(engine, "save", "-o", tmp_path / "image.tar", "rdmasim")
    with tarfile.open(tmp_path / "image.tar") as image:
        (layer,) = json.load(image.extractfile("manifest.json"))[0]["Layers"]
        with tarfile.open(fileobj=image.extractfile(layer)) as files:
            assert [file.name for file in files if not file.isdir()] == ["usr/local/bin/rdmasim"]


@pytest.mark.parametrize("command", ["hosts gpu-ib-8", "models", "keys", "sweep --list"])
def test_built_in_data_is_there(command, engine):
    inside = call(engine, "run", "--rm", "rdmasim", "rdmasim", *command.split())
    assert inside.stdout == rdmasim(*command.split()).stdout != ""


def test_run_serves_files_and_netlink(container):
    assert call(*container, "rdmasim", "rdmasim", *CAPTURE).stdout == rdmasim(*CAPTURE).stdout


@pytest.mark.parametrize("kind", ["tar.gz", "tar.bz2", "tar.xz", "tar.zst", "cpio", "zip"])
def test_capture_reads_an_archive(kind, archives, engine):
    command = ["capture", "--anonymize", "--from"]
    inside = call(engine, "run", "--rm", "-v", f"{archives / kind}:/archive:ro", "rdmasim",
                  "rdmasim", *command, "/archive")
    assert "mlx5_0" in inside.stdout
    assert inside.stdout == rdmasim(*command, archives / kind).stdout


def test_replay_reads_a_pcap_file(engine, tmp_path):
    write = struct.pack("!BBHII", 0x0A, 0, 0xFFFF, 0x118, 0) + bytes(20)
    udp = struct.pack("!4H", 49152, 4791, 8 + len(write), 0) + write
    ip = struct.pack("!BBHIBBH8x", 0x45, 0, 20 + len(udp), 0x4000, 64, 17, 0) + udp
    header = struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 65535, 101)  # 101 is raw IP
    (tmp_path / "pcap").write_bytes(header + 3 * (struct.pack("<8xII", len(ip), len(ip)) + ip))
    inside = call(engine, "run", "--rm", "-v", f"{tmp_path}/pcap:/pcap:ro", "rdmasim",
                  "rdmasim", "run", "--", "rdmasim", "ctl", "replay", "mlx5_1/1", "rx", "/pcap")
    assert "3 RoCE packets" in inside.stdout


def test_export_writes_a_tree(engine, tmp_path):
    call(engine, "run", "--rm", "-v", f"{tmp_path}:/out", "rdmasim", "rdmasim", "export", "/out")
    assert (tmp_path / "sys/class/infiniband/mlx5_0/ports/1/state").read_text() == "4: ACTIVE\n"


def test_sweep_runs_a_tool_under_a_fault(container):
    fault = "file mlx5_0/1 rate error EINVAL"
    command = ["sweep", "--json", "--only", fault, "--", "rdmasim", "capture"]
    inside = json.loads(call(*container, "rdmasim", "rdmasim", *command).stdout)
    assert [(case["action"], case["verdict"]) for case in inside["cases"]] == [(fault, "survived")]


def test_serve_keeps_a_host_for_later_commands(container, engine):
    socket = ["--socket", "/dev/shm/host.sock"]
    beside = [engine, "exec", "served", "rdmasim"]
    server = subprocess.Popen([*container, "--name", "served", "rdmasim", "rdmasim", "serve", *socket])
    try:
        wait_for(lambda: server.poll() is not None
                 or call(*beside, "ctl", *socket, "status", status=None).returncode == 0)
        call(*beside, "ctl", *socket, "unplug", "mlx4_0")
        captured = call(*beside, "run", *socket, "--", "rdmasim", "capture").stdout
    finally:
        call(engine, "stop", "served", status=None)
    assert server.wait(PATIENCE) == 0
    assert "mlx5_0" in captured and "mlx4_0" not in captured


def test_busybox_sees_the_host(container, musl_image):
    script = "cd /sys/class/infiniband; ls; cat mlx5_0/ports/1/state; find mlx5_0/ports/1/counters | sort"
    inside = call(*container, musl_image, "rdmasim", "run", "--", "sh", "-ec", script)
    assert inside.stdout == rdmasim("run", "--", "sh", "-ec", script).stdout


@pytest.mark.parametrize("server", ["rdmasim", "on-musl"])
def test_a_program_on_musl_sees_the_host(server, container, musl_image):
    inside = call(*container, musl_image, server, "run", "--clock", "manual", "--", "on-musl", "capture")
    assert inside.stdout == rdmasim(*CAPTURE).stdout
