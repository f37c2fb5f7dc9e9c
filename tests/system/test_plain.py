"""`export` and `--plain`: the tree as plain files."""

import os

import pytest
from support import RDMASIM, call, need, rdmasim, shell
from transport import DOCKER_REFUSES, python

WALK = r"""cd "$1"; for device in class/infiniband*/*; do readlink $device || :
    find -H $device -type f ! -path '*/gid_attrs/*' ! -name autosuspend_delay_ms -perm -400 | sort | xargs grep -H ''
done"""


def plain(folder, script, *flags, **options):
    return rdmasim("run", *flags, "--plain", folder, "--", "sh", "-ec", f'cd "$RDMASIM_SYSFS/class/infiniband"\n{script}', **options)


def test_an_export_holds_what_the_mount_shows(tmp_path):
    assert rdmasim("export", tmp_path / "new/deep").stderr == ""
    mounted = rdmasim("run", "--clock", "manual", "--", "sh", "-c", WALK, "sh", "/sys").stdout
    assert call("sh", "-c", WALK, "sh", tmp_path / "new/deep/sys").stdout == mounted
    assert "mlx5_0/ports/1/rate:400 Gb/sec (4X NDR)" in mounted


def test_it_works_as_a_user_under_dockers_default_refusals(user, refuse):
    need("rdma")
    done = user.call(refuse, *DOCKER_REFUSES, "--", "rdmasim", "run", "--plain", "tree", "--", "sh", "-ec", """
        test $RDMASIM_SYSFS = $PWD/tree/sys; ! unshare -Urm true 2>/dev/null
        rdmasim ctl link mlx5_0/1 down; rdma dev set mlx5_0 name ib0; rdma link show ib0/1 | grep -o DOWN
        cat tree/sys/class/infiniband/ib0/ports/1/state; ls tree/sys/class/infiniband""", fuse_mode="000")
    assert done.stdout.split() == ["DOWN", "1:", "DOWN", "ib0", "mlx4_0", "mlx5_1"]
    assert os.listdir(user.home / "tree") == []


def test_without_plain_nothing_falls_back_to_it(refuse):
    assert call(refuse, *DOCKER_REFUSES, "--", RDMASIM, "run", "--", "printenv", "RDMASIM_SYSFS").stdout == "/sys\n"
    assert shell("echo $RDMASIM_SYSFS") == "/sys\n"


def test_the_files_follow_actions_and_a_manual_clock(tmp_path):
    done = plain(tmp_path, """rdmasim ctl advance 2s; cat mlx5_0/ports/1/counters/port_xmit_data
        rdmasim ctl set mlx5_0/1 hw_counters/out_of_buffer 5; cat mlx5_0/ports/1/hw_counters/out_of_buffer
        rdmasim ctl unplug mlx5_1; ls; rdmasim ctl plug mlx5_1; cat mlx5_1/node_type
        rdmasim ctl file mlx4_0 board_id absent; test ! -e mlx4_0/board_id""", "--clock", "manual")
    assert (done.stdout.split(), done.stderr) == (["6250000000", "5", "mlx4_0", "mlx5_0", "1:", "CA"], "")


def test_readers_see_traffic_move_and_never_half_a_file(tmp_path):
    python("""
        seen = [0]
        while len(seen) < 6:
            text = open(os.environ["RDMASIM_SYSFS"] + "/class/infiniband/mlx5_0/ports/1/counters/port_xmit_data").read()
            assert text.endswith("\\n") and int(text) >= seen[-1]
            seen += [int(text)] if int(text) > seen[-1] else []
    """, "--plain", tmp_path)


@pytest.mark.parametrize("action", ["file mlx5_0/1 rate error EINVAL", "delay mlx5_0 query_port 1s", "fail mlx5_0 get_hw_stats EIO"])
def test_whatever_asks_a_file_to_fail_or_wait_is_told_so(tmp_path, write, action):
    assert "a plain file cannot" in plain(tmp_path, f"rdmasim ctl {action}", status=1).stderr
    assert "a plain file cannot" in plain(tmp_path, "true", "--scenario", write("s.txt", f"1h {action}"), status=125).stderr


@pytest.mark.parametrize("action", [
    "file mlx5_0/1 rate delay 1s",
    "file mlx5_0/1 rate text junk times=1",
    "delay mlx5_0/1 query_port 1s",
    "fail mlx5_0 process_mad EIO after=1",
    "unplug mlx5_0 after=1",
])
def test_a_joiner_is_warned_of_a_fault_that_its_files_cannot_follow(tmp_path, serve, action):
    host = serve("--do", "delay mlx5_0 netlink:GET 1s", "--do", "file mlx5_0 fw_ver text 1")
    join = ["--socket", host.socket]
    assert plain(tmp_path, "true", *join).stderr == ""
    assert f"will not follow `{action}`" in plain(tmp_path, "true", *join, "--do", action).stderr
    assert "files will not follow this fault" in plain(tmp_path, f"rdmasim ctl {action}", *join).stderr


def test_a_failing_file_of_the_host_is_left_out_with_a_warning(tmp_path, write):
    host = write("host.yaml", "devices: [{model: connectx-7, files: {ports/1/rate: {error: EINVAL}}}]")
    assert "ports/1/rate, which gives EINVAL" in rdmasim("export", "--host", host, tmp_path).stderr
    assert not (tmp_path / "sys/class/infiniband/mlx5_0/ports/1/rate").exists()


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("command", [["export"], ["run", "--plain"]])
@pytest.mark.parametrize("obstacle", ["sys/class/infiniband/mlx5_0", "sys/devices", "sys/.rdmasim", "sys"])
def test_nothing_foreign_is_overwritten(tmp_path, command, obstacle):
    (tmp_path / obstacle).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / obstacle).write_text("mine")
    before = snapshot(tmp_path)
    rdmasim(*command, tmp_path, *(["true"] if "run" in command else []), status=125 if "run" in command else 1)
    assert snapshot(tmp_path) == before


def test_a_link_in_the_way_is_not_followed(tmp_path):
    (tmp_path / "tree/sys").mkdir(parents=True)
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "tree/sys/devices").symlink_to(tmp_path / "elsewhere")
    assert "in the way" in rdmasim("export", tmp_path / "tree", status=1).stderr
    assert os.listdir(tmp_path / "elsewhere") == []


def test_an_export_can_be_renewed_but_edits_and_additions_are_kept(tmp_path):
    devices = tmp_path / "sys/class/infiniband"
    rdmasim("export", tmp_path)
    (devices / "notes").write_text("mine")
    rdmasim("export", "--host", "cloud-efa", tmp_path)
    assert sorted(os.listdir(devices)) == ["efa_0", "efa_1", "efa_2", "efa_3", "notes"]
    (devices / "efa_0/fw_ver").write_text("edited\n")
    assert "efa_0/fw_ver" in rdmasim("export", "--host", "cloud-efa", tmp_path, status=1).stderr
    assert (devices / "efa_0/fw_ver").read_text() == "edited\n"


def test_plain_leaves_an_export_alone(tmp_path):
    rdmasim("export", "--host", "cloud-efa", tmp_path)
    before = snapshot(tmp_path)
    assert "holds an export" in plain(tmp_path, "true", status=125).stderr
    assert snapshot(tmp_path) == before


def test_a_served_host_keeps_plain_files_alone_and_after_a_crash(serve, tmp_path):
    host = serve("--plain", tmp_path / "tree")
    host.ctl("link", "mlx5_0/1", "down")
    state = tmp_path / "tree/sys/class/infiniband/mlx5_0/ports/1/state"
    assert state.read_text() == "1: DOWN\n"
    assert "another rdmasim" in rdmasim("export", tmp_path / "tree", status=1).stderr
    host.process.kill()
    host.process.wait()
    assert plain(tmp_path / "tree", f"cat {state}").stdout == "4: ACTIVE\n"


def test_a_command_can_join_a_served_host_with_plain_files(serve, tmp_path):
    host = serve()
    host.ctl("unplug", "mlx5_*")
    assert plain(tmp_path / "tree", "ls; rdma dev | wc -l", "--socket", host.socket).stdout == "mlx4_0\n1\n"
