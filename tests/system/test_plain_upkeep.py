"""`--plain`: files are up to date or the action says why not, and the directory passes on."""

import os
import subprocess

import pytest
from support import CLASS, PATIENCE, RDMASIM, call, rdmasim, wait_for
from test_plain import WALK, plain, snapshot
from transport import has_ended, need_root

STATE = "sys/class/infiniband/mlx5_0/ports/1/state"


@pytest.mark.parametrize("size, fill", [
    ("size=32m", "cat /dev/zero >tree/fill/all"),
    ("nr_inodes=8000", "seq -f tree/fill/%g 8000 | xargs touch")])
def test_on_a_full_disk_an_action_fails_and_the_files_follow_later(tmp_path, size, fill):
    need_root()
    done = call("unshare", "-m", "sh", "-ec", f"""mkdir tree; mount -t tmpfs -o {size} none tree
        rdmasim run --clock manual --plain tree -- sh -ec 'mkdir tree/fill; ! {fill} 2>/dev/null
            rdmasim ctl link mlx5_0/1 down || echo $?; rm -r tree/fill
            until grep DOWN tree/{STATE}; do sleep 0.01; done; rdmasim ctl link mlx5_0/1 up'
        ls -A tree""", cwd=tmp_path)
    assert done.stdout == "1\n1: DOWN\n"
    assert "No space left on device" in done.stderr


@pytest.mark.parametrize("lost", ["mlx5_0/ports/1/counters", "mlx5_0/ports", "../../devices", "../../*"])
def test_deleted_directories_are_made_again(tmp_path, lost):
    done = plain(tmp_path, f"""find ../.. | sort >{tmp_path}/before; rm -r {lost}; cd $RDMASIM_SYSFS/..
        rdmasim ctl advance 1s; cd sys/class/infiniband; find ../.. | sort | diff {tmp_path}/before -""", "--clock", "manual")
    assert done.stderr == ""
    assert os.listdir(tmp_path) == ["before"]


def test_one_bad_directory_does_not_stop_the_rest_and_is_tried_again(user):
    done = user.call("rdmasim", "run", "--clock", "manual", "--plain", "tree", "--", "sh", "-ec", """
        cd tree/sys/class/infiniband; chmod a-w mlx5_0/ports/1
        rdmasim ctl link '*/1' down || cat */ports/1/state
        chmod u+w mlx5_0/ports/1; until grep DOWN mlx5_0/ports/1/state; do sleep 0.01; done""")
    assert done.stdout.splitlines() == ["1: DOWN", "4: ACTIVE", "1: DOWN", "1: DOWN"]
    assert "Permission denied" in done.stderr
    assert os.listdir(user.home / "tree") == []


def test_what_cannot_be_removed_fails_the_action_and_is_left_to_the_next_run(user):
    run = ["rdmasim", "run", "--plain", "tree", "--", "sh", "-ec"]
    done = user.call(*run, "chmod a-w tree/sys/class/infiniband; ! rdmasim ctl unplug mlx5_1")
    assert "cannot remove" in done.stderr
    (user.home / "tree/sys/class/infiniband").chmod(0o755)
    user.call(*run, f"chmod 0 tree/{STATE}")
    assert os.listdir(user.home / "tree/sys") == []


@pytest.mark.parametrize("command, status", [
    ("export new/tree", 1), ("run --plain new/tree -- true", 125), ("serve --socket s --plain new/tree", 1)])
@pytest.mark.parametrize("blocks", [0, 8])
def test_a_start_that_fails_leaves_nothing(tmp_path, command, status, blocks):
    done = call("sh", "-c", f"ulimit -f {blocks}; exec rdmasim {command}", cwd=tmp_path, status=status)
    assert "File too large" in done.stderr
    assert os.listdir(tmp_path) == []


def test_a_directory_that_cannot_be_made_is_refused_with_the_first_cause(user):
    done = user.call("sh", "-c", "mkdir -m 555 closed; rdmasim run --plain closed/new/tree -- true", status=125)
    assert "cannot make closed/new/tree/sys: Permission denied" in done.stderr


def test_an_export_that_runs_out_of_room_leaves_nothing(tmp_path):
    need_root()
    done = call("unshare", "-m", "sh", "-ec", """mkdir disk; mount -t tmpfs -o size=1m none disk
        mkdir disk/sys; rdmasim export disk || find disk""", cwd=tmp_path)
    assert done.stdout == "disk\ndisk/sys\n"
    assert "No space left on device" in done.stderr


def test_an_export_that_cannot_begin_keeps_the_earlier_export(tmp_path):
    rdmasim("export", tmp_path)
    before = snapshot(tmp_path)
    call("sh", "-c", f"ulimit -f 0; exec rdmasim export --host cloud-efa {tmp_path}", status=1)
    assert snapshot(tmp_path) == before


def test_the_manifest_does_not_grow_for_ever(tmp_path):
    done = plain(tmp_path, """size() { stat -c %s $RDMASIM_SYSFS/.rdmasim; }; size
        for round in $(seq 5); do rdmasim ctl unplug '*'; rdmasim ctl plug '*'; done; size""", "--clock", "manual")
    first, last = map(int, done.stdout.split())
    assert last <= 4 * first


def test_a_write_or_a_chmod_under_a_mount_is_in_the_plain_files_when_it_returns(serve, tmp_path):
    host = serve("--clock", "manual", "--plain", tmp_path / "tree")
    device = tmp_path / "tree/sys/class/infiniband/mlx5_0"
    assert host.shell(f"""umask 022; for n in 1 2 3; do
            for file in node_desc ports/1/hw_counters/lifespan; do
                echo $n >mlx5_0/$file; read text <{device}/$file; test $text = $n
            done
        done
        for mode in 600 644; do chmod $mode mlx5_0/node_desc; stat -c %a {device}/node_desc; done""") == "600\n644\n"


def test_the_files_follow_each_netlink_command_as_the_mount_does(serve, tmp_path, write):
    description = write("host.yaml", "devices: [{model: connectx-7, ports: [{protocol: roce, netdev: rail0}]}]")
    host = serve("--host", description, "--clock", "manual", "--plain", tmp_path / "tree")
    walk = write("walk", WALK)
    before = host.shell(f"sh {walk} /sys")
    for command in ["link add soft type rxe netdev rail0", "dev set soft name softer", "dev set mlx5_0 name lower",
                    "link delete softer"]:
        mounted = host.shell(f"rdma {command} && sh {walk} /sys")
        assert mounted != before
        before = mounted
        assert call("sh", walk, tmp_path / "tree/sys").stdout == mounted, command


def test_a_chmod_is_seen_under_another_mount_when_it_returns(tmp_path):
    need_root()
    script = f"""
import os
for mode in [0o600, 0o644] * 100:
    os.chmod("{CLASS}/mlx5_0/node_desc", mode)
    assert os.stat("shown{CLASS}/mlx5_0/node_desc").st_mode & 0o777 == mode
"""
    call("unshare", "-m", "sh", "-ec", """rdmasim serve --socket s --mount shown & trap "kill $!; wait" EXIT
        until test -S s; do sleep 0.01; done; rdmasim run --socket s -- python3 -c "$1" """, "sh", script, cwd=tmp_path)


class Orphan:
    """A process that outlives its `run --plain`, and runs the lines that it is sent."""

    def __init__(self, tree, *flags, first=":"):
        script = f'{first}; exec 3<&0; (while read line; do eval "$line"; echo; done) <&3 & echo $!'
        self.run = subprocess.Popen(
            [RDMASIM, "run", *map(str, flags), "--plain", tree, "--", "sh", "-c", script],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
        self.pid = int(self.run.stdout.readline())
        assert self.run.wait(PATIENCE) == 0

    def do(self, line):
        print(line, file=self.run.stdin)
        assert self.run.stdout.readline() == "\n"

    def end(self):
        self.run.stdin.close()
        self.run.stdout.close()
        wait_for(lambda: has_ended(self.pid), "the orphan's end")


@pytest.fixture(params=["own host", "served host"])
def flags(request, serve):
    return ["--socket", serve().socket] if request.param == "served host" else []


def test_what_a_command_leaves_running_keeps_its_files(tmp_path, flags):
    orphan = Orphan(tmp_path / "tree", *flags)
    orphan.do("rdmasim ctl link mlx5_0/1 down")
    assert (tmp_path / "tree" / STATE).read_text() == "1: DOWN\n"
    orphan.end()
    wait_for(lambda: os.listdir(tmp_path / "tree") == [], "the removal of the files")


def test_but_only_until_the_directory_is_wanted_again(serve, tmp_path, flags):
    tree = tmp_path / "tree"
    orphan = Orphan(tree, *flags, first=f"echo written >{tree}/{STATE}")
    serve("--clock", "manual", "--plain", tree)
    before = snapshot(tree)
    orphan.do("rdmasim ctl link mlx5_0/1 down")
    orphan.end()
    assert snapshot(tree) == before and (tree / STATE).read_text() == "4: ACTIVE\n"


def test_the_next_run_works_while_the_last_ones_processes_are_ending(tmp_path, flags):
    for pause in "0", "0.01", "0.03", "0.1", "0.3":
        plain(tmp_path / "tree", f"sleep {pause} >/dev/null 2>&1 &", *flags)
        assert plain(tmp_path / "tree", "cat mlx5_0/node_type", *flags).stdout == "1: CA\n"


def test_a_directory_is_not_taken_from_a_command_that_still_runs(tmp_path, serve):
    host = serve()
    done = plain(tmp_path / "tree", f"rdmasim export {tmp_path}/tree || cat mlx5_0/node_type", "--socket", host.socket)
    assert done.stdout == "1: CA\n" and "another rdmasim is keeping" in done.stderr


def test_an_export_in_an_images_layer_can_be_renewed_and_files_can_be_kept_there(tmp_path):
    need_root()
    done = call("unshare", "-m", "sh", "-ec", f"""mount -t tmpfs none {tmp_path}; cd {tmp_path}
        mkdir lower upper work root; rdmasim export lower/fixture; mkdir -p lower/tree/sys
        mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none root; cd root
        rdmasim export --host cloud-efa fixture; ls fixture/sys/class/infiniband | xargs
        rdmasim run --plain tree -- sh -ec 'echo x >tree/{STATE}; rdmasim ctl link mlx5_0/1 down; cat tree/{STATE}'
        ls -A tree/sys""")
    assert done.stdout == "efa_0 efa_1 efa_2 efa_3\n1: DOWN\n"
