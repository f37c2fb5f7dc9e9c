"""`rdmasim capture`: from a machine, a copied tree or an archive to a host that gives it back."""

import io
import os
import pty
import re
import shutil
import subprocess
import tarfile

import pytest
import yaml
from support import CLASS, CONFORMANCE_HOST, RDMASIM, ROOT, call, need, rdmasim, shell

HOSTS = sorted(path.stem for path in (ROOT / "hosts").glob("*.yaml"))
MODELS = sorted(path.stem for path in (ROOT / "models").glob("*.yaml"))
REAL_HOSTS = sorted((ROOT.parent / "shared/real-hosts").glob("*.tar.gz"))

# This script prints every path below each device, with its mode and its content or its error.
TREE = r"""
for device in *; do
    find "$device/" -name power -prune -o ! -name uevent ! -type l -printf '%p %y %m\n' | sort
    find "$device/" -name power -prune -o ! -name uevent -type f -print0 | sort -z |
        xargs -0 grep -a '' 2>&1 | sort
done
"""
RDMA = """
rdma -d dev; rdma -d link | sed 's/netdev_index [0-9]*//'; rdma system | cut -d' ' -f1-2
for link in $(rdma link | cut -d' ' -f2); do
    rdma statistic show link $link 2>&1 || true
    rdma statistic mode supported link $link 2>&1 || true
done
"""

SMALL = {
    "fw_ver": "2.10\n",
    "node_guid": "0002:c903:00a1:b2c0\n",
    "ports/1/state": "4: ACTIVE\n",
    "ports/1/link_layer": "InfiniBand\n",
    "ports/1/rate": "100 Gb/sec (4X EDR)\n",
    "ports/1/counters/symbol_error": "7\n",
}


def write_files(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def pack(path, members, mode="w"):
    """Writes a tar archive. A member's content is bytes, or (TYPE, TARGET) for a link."""
    with tarfile.open(path, mode) as archive:
        for name, content in members:
            info = tarfile.TarInfo(name)
            if isinstance(content, tuple):
                info.type, info.linkname = content
                content = b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return path


def members(prefix, files=SMALL):
    return [(f"{prefix}{path}", content.encode()) for path, content in files.items()]


def capture(*flags, **options):
    return rdmasim("capture", *flags, **options).stdout


def capture_under(host, *flags, run=()):
    return rdmasim("run", "--host", host, *run, "--", RDMASIM, "capture", *flags).stdout


def devices(text):
    return {device["name"]: device for device in yaml.safe_load(text)["devices"] if "name" in device}


def files_below(device):
    for folder, folders, names in os.walk(device):
        folders[:] = [name for name in folders if name != "power"]
        for name in names:
            path = os.path.join(folder, name)
            if name != "uevent" and not os.path.islink(path) and os.path.getsize(path):
                with open(path, "rb") as file:
                    yield os.path.relpath(path, device), file.read()


def assert_reads_back(host, source):
    """Checks that the host has every non-empty regular file below each device in `source`."""
    wanted = {
        f"{device.name}/{path}": content
        for device in source.iterdir()
        for path, content in files_below(device)
    }
    reader = "import sys\nfor path in sys.stdin.read().split('\\0'): print(open(path, 'rb').read().hex())"
    paths = "\0".join(f"{CLASS}/{path}" for path in wanted)
    done = rdmasim("run", "--host", host, "--", "/usr/bin/python3", "-c", reader, input=paths)
    assert wanted and dict(zip(wanted, map(bytes.fromhex, done.stdout.splitlines()))) == wanted


@pytest.mark.parametrize("host", [*HOSTS, CONFORMANCE_HOST], ids=os.path.basename)
def test_capturing_a_replay_gives_the_same_file(host, write):
    first = capture_under(host)
    assert capture_under(write("first.yaml", first)) == first
    assert first.count("#") == 1, "there is nothing to note"


@pytest.mark.parametrize("host", ["mixed-vendors", "switchdev", CONFORMANCE_HOST], ids=os.path.basename)
def test_a_replay_has_the_tree_and_the_netlink_of_the_original(host, write):
    need("rdma")
    run_flags = ["--unprivileged"] if host == "switchdev" else []
    replay = write("replay.yaml", capture_under(host, run=run_flags))
    assert shell(TREE + RDMA, "--host", replay) == shell(TREE + RDMA, "--host", host)


def test_the_file_is_short_and_names_the_driver():
    text = capture_under("gpu-ib-8")
    assert len(text.splitlines()) < 8 * 30
    for device in devices(text).values():
        assert device["driver"] == "mlx5" and "files" not in device
        assert len(device["ports"][0]["gids"]) == 1 and device["ports"][0]["pkeys"] == [0xFFFF]


def test_every_model_is_recognised_with_and_without_netlink(write):
    host = write("host.yaml", yaml.safe_dump({"devices": [{"model": model} for model in MODELS]}))
    with_netlink = devices(capture_under(host))
    without_netlink = devices(capture_under(host, "--from", "/sys"))
    assert len(with_netlink) == len(MODELS)
    for name, device_name in zip(MODELS, with_netlink):
        model = yaml.safe_load((ROOT / f"models/{name}.yaml").read_text())
        for device in with_netlink[device_name], without_netlink[device_name]:
            for key in "driver", "driver_id", "link_type":
                assert device.get(key) == model.get(key), f"{key} of {name}"
            assert device["ports"][0]["protocol"] == model["ports"][0]["protocol"], name


def test_firmware_capabilities_are_told_from_the_counters(write):
    wanted = [
        {"driver": "mlx5", "firmware": {"max_qp_cnt": False}},
        {"driver": "mlx5", "firmware": {"out_of_seq_cnt": False, "roce_accl": False}},
        {"driver": "mlx5", "firmware": {"tx_bth_opcode": False, "rdma_counters": True}},
        {"driver": "mlx5", "firmware": {"switchdev": True, "cc_query_allowed": False}},
        {"driver": "mlx5", "firmware": {"switchdev": True, "q_counter_other_vport": False}},
        {"driver": "mlx4", "firmware": {"diag_per_port": False}},
    ]
    found = devices(capture_under(write("host.yaml", yaml.safe_dump({"devices": wanted})))).values()
    assert [{"driver": device["driver"], "firmware": device["firmware"]} for device in found] == wanted


def test_a_capability_stays_if_a_copy_has_only_some_of_its_counters(tmp_path, write):
    rdmasim("export", "--host", write("host.yaml", "devices: [{driver: mlx5}]"), tmp_path / "copy")
    (tmp_path / "copy/sys/class/infiniband/mlx5_0/ports/1/hw_counters/packet_seq_err").unlink()
    device = devices(capture("--from", tmp_path / "copy"))["mlx5_0"]
    assert "firmware" not in device
    assert device["files"]["ports/1/hw_counters/packet_seq_err"] is None


def test_the_mtu_is_kept_on_a_port_of_unknown_protocol(write):
    host = write("host.yaml", "devices: [{driver: generic, ports: [{protocol: unknown, netdev: {mtu: 2044}}]}]")
    (device,) = devices(capture_under(host)).values()
    assert device["ports"][0]["netdev"]["mtu"] == 2044


def test_a_generic_device_still_counts_traffic(write):
    replay = write("replay.yaml", capture_under("cloud-efa"))
    script = """
        rdmasim ctl traffic efa_0/1 tx=8Gb/s; rdmasim ctl advance 1s
        cat efa_0/ports/1/hw_counters/tx_bytes
    """
    assert shell(script, "--host", replay, "--clock", "manual") == "1000000000\n"


if REAL_HOSTS:

    @pytest.mark.parametrize("archive", REAL_HOSTS, ids=lambda path: path.name)
    def test_a_real_host_reads_back_identically(archive, tmp_path, write):
        call("tar", "-C", tmp_path, "-xf", archive)
        text = capture("--from", archive)
        assert capture("--from", tmp_path) == text
        assert_reads_back(write("real.yaml", text), tmp_path / "sys/class/infiniband")

    @pytest.mark.parametrize("archive", REAL_HOSTS, ids=lambda path: path.name)
    def test_a_real_host_is_alive(archive, write):
        need("rdma", "perfquery")
        text = capture("--from", archive)
        name, device = next(
            (name, device)
            for name, device in devices(text).items()
            if "counters" in device["ports"][0] and "smi" not in device["ports"][0]
        )
        extended = "" if device.get("pma") == "basic" else "-x"
        script = f"""
            data() {{ printf '%s\n' "$(cat {name}/ports/1/counters/port_xmit_data)"; }}
            rdmasim ctl link {name}/1 up; rdmasim ctl set {name}/1 counters/port_xmit_data 0
            rdmasim ctl traffic {name}/1 tx=32Mb/s; rdmasim ctl advance 1s; data
            perfquery {extended} -C {name} -P 1 2>&1 | grep XmitData || true
            rdmasim ctl link {name}/1 down; rdma link show {name}/1; cat {name}/ports/1/state
        """
        output = shell(script, "--host", write("real.yaml", text), "--clock", "manual")
        count = "500000" if device.get("pma") == "opa" else "1000000"
        assert output.startswith(f"{count}\n")
        assert "state DOWN" in output and output.rstrip().endswith("1: DOWN")
        if device["ports"][0]["protocol"] == "ib":
            assert re.search(rf"PortXmitData:\.+{count}\n", output)


@pytest.mark.qemu
def test_a_capture_of_the_real_kernel_gives_that_kernel_back(tmp_path):
    need("qemu-system-x86_64", "rdma")
    script = tmp_path / "guest.sh"
    script.write_text(
        f"""set -e
        modprobe -a dummy crc32_generic rdma_rxe
        ip link add d0 type dummy; ip address add 192.0.2.7/24 dev d0; ip link set d0 up
        rdma link add rxe0 type rxe netdev d0
        until grep -qs c000:0207 {CLASS}/rxe0/ports/1/gids/[0-3]; do sleep 1; done
        setpriv --reuid 65534 --inh-caps +dac_read_search --ambient-caps +dac_read_search \\
            {RDMASIM} capture --timeout 60s > $OUT/host.yaml
        cd {CLASS}
        {{ {TREE + RDMA} }} > $OUT/kernel.txt
        """
    )
    call(ROOT / "tests/oracle/ask", "-w", tmp_path, script, cwd=ROOT, timeout=900)
    captured = devices((tmp_path / "host.yaml").read_text())
    assert list(captured) == ["mlx5_0", "mlx5_1", "mlx4_0", "mlx4_1", "iwarp0", "rxe0"]
    assert captured["rxe0"]["link_type"] == "rxe" and "files" not in captured["rxe0"]
    assert shell(TREE + RDMA, "--host", tmp_path / "host.yaml") == (tmp_path / "kernel.txt").read_text()


@pytest.mark.parametrize("wrapper", ["", "./", "node7/"])
@pytest.mark.parametrize("place", ["sys/class/infiniband/", "class/infiniband/", "infiniband/", ""])
def test_the_root_may_be_at_any_level(tmp_path, wrapper, place):
    wanted = capture("--from", write_files(tmp_path / "plain/sys/class/infiniband/hca0", SMALL).parents[3])
    write_files(tmp_path / f"copy/{wrapper}{place}hca0", SMALL)
    assert devices(wanted)["hca0"]["fw_ver"] == "2.10"
    assert capture("--from", tmp_path / "copy") == wanted
    assert capture("--from", pack(tmp_path / "a.tar", members(f"{wrapper}{place}hca0/"))) == wanted


@pytest.mark.parametrize("kind", ["gztar", "bztar", "xztar", "zip"])
def test_archive_formats_and_standard_input(tmp_path, kind):
    write_files(tmp_path / "copy/sys/class/infiniband/hca0", SMALL)
    archive = shutil.make_archive(tmp_path / "a", kind, tmp_path / "copy")
    wanted = capture("--from", tmp_path / "copy")
    assert capture("--from", archive) == wanted
    assert call("sh", "-c", 'cat "$1" | "$0" capture --from -', RDMASIM, archive).stdout == wanted


def test_a_tree_is_picked_out_of_a_large_archive(tmp_path):
    function = "node/sys/devices/pci0000:80/0000:81:00.0"
    archive = pack(
        tmp_path / "node.tar.gz",
        [
            ("node/var/log/messages", bytes(300 << 20)),
            (f"{function}/vendor", b"0x15b3\n".ljust(4096, b"\0")),
            *members(f"{function}/infiniband/hca0/"),
            (f"{function}/infiniband/hca0/link", (tarfile.LNKTYPE, f"{function}/infiniband/hca0/fw_ver")),
            ("node/sys/class/infiniband/hca0", (tarfile.SYMTYPE, f"{function[4:]}/infiniband/hca0")),
        ],
        "w:gz",
    )
    (tmp_path / "empty").mkdir()
    device = devices(capture("--from", archive, cwd=tmp_path / "empty"))["hca0"]
    assert device["pci"] == {"address": "0000:81:00.0", "vendor": 0x15B3}
    assert device["files"]["link"] == "2.10"
    assert not list((tmp_path / "empty").iterdir())


def test_nothing_outside_the_source_is_read_or_written(tmp_path):
    outside = write_files(tmp_path / "outside", {**SMALL, "fw_ver": "secret\n"})
    inside = write_files(tmp_path / "copy/infiniband/hca0", SMALL)
    (inside.parent / "absolute").symlink_to(outside)
    (inside.parent / "relative").symlink_to("../../outside")
    (inside.parent / "loop").symlink_to("loop")
    (inside / "board_id").symlink_to(outside / "fw_ver")
    os.mkfifo(inside / "hca_type")
    with tarfile.open(tmp_path / "copy/a.tar", "w") as archive:
        archive.add(inside.parent, "infiniband")
        archive.add(outside / "fw_ver", "infiniband/../../escaped")
    before = sorted(tmp_path.rglob("*"))
    for source in tmp_path / "copy", tmp_path / "copy/a.tar":
        done = rdmasim("capture", "--from", source, cwd=tmp_path / "copy")
        assert list(devices(done.stdout)) == ["hca0"] and "secret" not in done.stdout
        assert done.stderr.count("left out, as its link leads to nothing in the source") == 3
    assert sorted(tmp_path.rglob("*")) == before


def test_irregular_files_come_back_byte_for_byte(tmp_path, write):
    odd = {
        "node_desc": "a: #b \"c\" \\ é\u2028\n",
        "hca_type": "null\n",
        "board_id": "two\nlines\n\n",
        "blob": b"\0\xff\x1b[2J\r\n",
        "<<": "~\n",
        "a b: {c}/&d": " padded \n",
        "ports/1/phys_state": "4: ACTIVE\n",
        "ports/1/lid": "junk\n",
        "ports/1/counters/link_downed": "70000\n",
        "ports/1/hw_counters/x,y": "18446744073709551615\n",
        "ports/3/gids/2": "fe80:0000:0000:0000:0002:c903:00a1:b2c1\n",
        "ports/0/state": "9: UNKNOWN",
    }
    source = write_files(tmp_path / "infiniband/hca0", {**SMALL, **odd}).parent
    assert_reads_back(write("odd.yaml", capture("--from", source)), source)


def test_what_a_host_file_cannot_hold_is_noted(tmp_path):
    write_files(tmp_path / "hca0", {**SMALL, "a*b": "1\n", "big": "x" * 70000, "\x1b[2J\nkernel: 1": "1\n"})
    done = rdmasim("capture", "--from", tmp_path)
    for note in "hca0/a*b: a host file cannot hold this path", "hca0/big: larger than the limit":
        assert f"# {note}" in done.stdout and note in done.stderr
    assert "\x1b" not in done.stdout + done.stderr and "hca0" in devices(done.stdout)


@pytest.mark.parametrize("error", ["EAGAIN", "EINTR"])
def test_read_errors_are_kept(serve, write, error):
    host = serve("--host", "demo")
    host.ctl("fail", "mlx5_0/1", "get_hw_stats", "EIO")
    host.ctl("file", "mlx4_0/1", "rate", "error", error)
    text = host.shell("rdmasim capture")
    assert devices(text)["mlx4_0"]["files"] == {"ports/1/rate": {"error": error}}
    script = "cat mlx5_0/ports/1/hw_counters/out_of_buffer 2>&1 || cat mlx5_0/ports/1/hw_counters/lifespan"
    assert shell(script, "--host", write("h.yaml", text)).endswith("Input/output error\n10\n")


def test_a_read_that_hangs_is_given_up_and_noted(serve):
    host = serve("--host", "demo")
    host.ctl("delay", "mlx5_1/1", "get_hw_stats", "forever")
    text, _, notes = host.shell("{ rdmasim capture --timeout 3s 2>&1 >&3 | tac; } 3>&1").partition("rdmasim: ")
    assert text.count("the read timed out") == notes.count("the read timed out") == 2
    assert "so the rest of its directory was not read" in text
    assert devices(text)["mlx5_1"]["files"] == {"ports/1/hw_counters/*": {"error": "ETIMEDOUT"}}
    assert "files" not in devices(text)["mlx4_0"]


def test_a_skipped_device_is_not_read(serve):
    host = serve("--host", "demo")
    text = host.shell("rdmasim capture --skip 'mlx4*' --skip mlx5_0")
    assert list(devices(text)) == ["mlx5_1"] and "# mlx4_0: skipped" in text
    touched = [line.split()[1] for line in host.ctl("accesses").stdout.splitlines() if "mlx4_0" in line]
    harmless = r"netlink:GET|list:device(/infiniband|/infiniband_.*)?|device/infiniband_.*/ibdev"
    assert all(re.fullmatch(harmless, what) for what in touched), "only lists of devices name it"


def test_anonymize_replaces_identities_consistently(write):
    host = write(
        "host.yaml",
        """
        devices:
          - model: connectx-7
            node_guid: "b8ce:f603:00a1:b2c0"
            node_desc: gpu17.lab.example mlx5_0
            files:
              serial: MT2219X01234
              info: "Serial: MT2219X01234\\nowner gpu17 10.9.8.7"
              dump: 4D 54 32 32 31 39 58 30
            ports:
              - protocol: roce
                netdev: {name: enxb8cef6a1b2c0, address: "b8:ce:f6:a1:b2:c0"}
                gids: {2: "::ffff:10.9.8.7", 3: "2001:db8:77::bace:f6ff:fea1:b2c0"}
          - {model: bnxt-re, sys_image_guid: "b8ce:f603:00a1:b2c0", node_desc: gpu17.lab.example HCA-2}
          - {model: connectx-3, ports: [{subnet_prefix: "2001:0db8:0077:0000"}]}
        """,
    )
    text = capture_under(host, "--anonymize")
    assert not re.search("a1:?b2|gpu17|example|MT2219|10\\.9\\.8|a09:0?807|db8|4D 54", text)
    first, second, third = devices(text).values()
    assert first["node_guid"] == second["sys_image_guid"] != second["node_guid"]
    assert (first["node_desc"], second["node_desc"]) == ("host1 mlx5_0", "host1 HCA-2")
    address = first["ports"][0]["gids"][2].removeprefix("::ffff:")
    assert first["files"]["info"].endswith(f"owner host1 {address}")
    assert second["fw_ver"] == "231.0.154.0" and "files" not in second and "files" not in third
    assert "mlx4_0" in shell("ls", "--host", write("replay.yaml", text))


@pytest.mark.parametrize(
    "flags, status, message",
    [
        (["--from", "missing"], 1, "missing: No such file or directory"),
        (["--from", "text"], 1, "text: cannot be read as a tar, cpio or zip archive"),
        (["--from", "cut.tar"], 1, "cut.tar: cannot be read as"),
        (["--from", "empty"], 1, "the source holds no RDMA device"),
        (["--from", "a.tar", "--skip", "hca1"], 1, "there is no device 'hca1' to skip"),
        (["--from", "a.tar", "--skip", "*"], 1, "no RDMA device is left to capture"),
        (["--timeout", "soon"], 2, "--timeout"),
        (["a.tar"], 2, "write --from"),
    ],
)
def test_refusals_name_the_cause_and_print_no_file(tmp_path, flags, status, message):
    (tmp_path / "text").write_text("devices: []\n" * 100)
    (tmp_path / "empty").mkdir()
    (tmp_path / "cut.tar").write_bytes(pack(tmp_path / "a.tar", members("hca0/")).read_bytes()[:2700])
    done = rdmasim("capture", *flags, status=status, cwd=tmp_path)
    assert message in done.stderr and not done.stdout


def test_too_many_irregular_files_are_refused(tmp_path):
    archive = pack(tmp_path / "a.tar", members("hca0/", {**SMALL, **{f"x/{i}": "1" for i in range(8193)}}))
    assert "more than the limit of 8192" in rdmasim("capture", "--from", archive, status=1).stderr


def test_a_terminal_shows_progress(serve):
    host = serve("--host", "demo")
    host.ctl("delay", "mlx4_0", "get_hw_stats", "20ms")
    host.ctl("delay", "mlx5_0/1", "process_mad", "20ms")
    ours, theirs = pty.openpty()
    with host.start(RDMASIM, "capture", stdout=subprocess.DEVNULL, stderr=theirs) as process:
        os.close(theirs)
        shown = os.read(ours, 100)
    os.close(ours)
    assert process.returncode == 0 and shown.startswith(b"\rreading: ")


def test_a_copy_without_final_newlines_stays_alive(tmp_path, write):
    source = write_files(tmp_path / "infiniband/hca0", {path: text.strip() for path, text in SMALL.items()}).parent
    host = write("host.yaml", capture("--from", source))
    assert_reads_back(host, source)
    assert shell("rdmasim ctl link hca0/1 down; cat hca0/ports/1/state", "--host", host) == "1: DOWN"


def test_a_copied_roce_port_without_pkeys_passes_ibstat(tmp_path, write):
    need("ibstat")
    port = tmp_path / "copy/sys/class/infiniband/roce0/ports/1"
    port.mkdir(parents=True)
    for name, text in {"link_layer": "Ethernet", "state": "4: ACTIVE", "rate": "200 Gb/sec (2X NDR)"}.items():
        (port / name).write_text(text + "\n")
    host = write("host.yaml", capture("--from", tmp_path / "copy"))
    assert shell("ibstat >/dev/null; cat roce0/ports/1/pkeys/0", "--host", host) == "0xffff\n"
