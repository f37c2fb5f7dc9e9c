"""`export`, `--plain` and `--mount` stay inside their directory, and keep to their own files."""

import errno
import os
import shutil
import stat

import pytest
from support import RDMASIM, call, need, rdmasim
from test_plain import plain, snapshot
from transport import NOBODY, need_root

DEVICE = "sys/class/infiniband/mlx5_0"
LIVE, OLD_LIVE, EXPORT = "rdmasim live 2", "rdmasim live 1", "rdmasim export 1"


def fnv(data):
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value


def write_manifest(tree, heading, *records):
    """Each record is a type, a path and the content."""
    lines = [f"{kind} {0 if heading == OLD_LIVE else fnv(data):016x} {path}" for kind, path, data in records]
    (tree / "sys").mkdir(parents=True, exist_ok=True)
    (tree / "sys/.rdmasim").write_text("".join(f"{line}\0" for line in [heading, *lines]))


@pytest.fixture(params=["export", "plain"])
def start(request):
    """start(TREE) exports to TREE, or runs `true` with plain files there. It returns stderr."""

    def run(tree, refused=False, wrapper=()):
        if request.param == "export":
            return call(*wrapper, RDMASIM, "export", tree, status=1 if refused else 0).stderr
        return call(*wrapper, RDMASIM, "run", "--plain", tree, "--", "true", status=125 if refused else 0).stderr

    return run


@pytest.fixture
def outside(tmp_path):
    """A directory beside the tree, which must be the same when the test ends."""
    folder = tmp_path / "outside"
    folder.mkdir()
    for name in "file", "symbol_error", "link_downed":
        (folder / name).write_text("precious\n")
    before = snapshot(folder)
    yield folder
    assert snapshot(folder) == before


@pytest.fixture
def tree(tmp_path):
    return tmp_path / "tree"


@pytest.fixture
def killed(serve, tree):
    """The tree that a killed server has left, after it had rewritten files many times."""
    host = serve("--clock", "manual", "--plain", tree)
    for action in "advance 1s", "link mlx5_0/1 down", "unplug mlx5_1", "advance 1s":
        host.ctl(*action.split())
    host.process.kill()
    host.process.wait()
    return tree


@pytest.mark.parametrize("heading", [LIVE, OLD_LIVE])
@pytest.mark.parametrize("link", ["x", "a/b/x"])
def test_a_manifest_cannot_reach_through_a_link(start, tree, outside, heading, link):
    (tree / "sys" / link).parent.mkdir(parents=True)
    (tree / "sys" / link).symlink_to(outside)
    (outside / "empty").mkdir()
    write_manifest(tree, heading, ("f", f"{link}/file", b"precious\n"), ("d", f"{link}/empty", b""))
    start(tree)
    (outside / "empty").rmdir()
    assert (tree / "sys" / link).is_symlink()


@pytest.mark.parametrize("refusal", [f"openat2={errno.EPERM}", f"statx={errno.EPERM}", f"statx={errno.ENOSYS}"])
def test_that_holds_where_newer_calls_are_denied(start, tree, outside, refuse, refusal):
    write_manifest(tree, LIVE, ("f", "x/file", b"precious\n"))
    (tree / "sys/x").symlink_to(outside)
    start(tree, wrapper=[refuse, refusal, "--"])


@pytest.mark.parametrize("path", ["../../outside/file", "a/../../../outside/file", "{}/file", "a//b", ".", ".rdmasim"])
def test_a_manifest_with_a_path_that_could_leave_is_damaged(start, tree, outside, path):
    write_manifest(tree, LIVE, ("d", "a", b""), ("f", path.format(outside), b"precious\n"))
    (tree / "sys/a").mkdir()
    assert ".rdmasim is damaged at record 2" in start(tree, refused=True)


def test_a_manifest_has_a_size_limit(start, tree):
    write_manifest(tree, LIVE)
    os.truncate(tree / "sys/.rdmasim", 2**30 + 1)
    assert "larger than the limit of 1073741824 bytes" in start(tree, refused=True)


@pytest.mark.parametrize("place", ["sys", "sys/.rdmasim", "sys/.rdmasim-new", "sys/class", "sys/class/infiniband"])
@pytest.mark.parametrize("kind", ["link to a directory", "link to a file", "dangling link", "hard link", "fifo"])
def test_whatever_is_in_the_way_is_refused_and_kept(start, tree, outside, place, kind):
    path = tree / place
    path.parent.mkdir(parents=True)
    {
        "link to a directory": lambda: path.symlink_to(outside),
        "link to a file": lambda: path.symlink_to(outside / "file"),
        "dangling link": lambda: path.symlink_to(outside / "new"),
        "hard link": lambda: os.link(outside / "file", path),
        "fifo": lambda: os.mkfifo(path),
    }[kind]()
    before, inode = snapshot(tree), path.lstat().st_ino
    assert path.name in start(tree, refused=True)
    assert (snapshot(tree), path.lstat().st_ino) == (before, inode)


def test_the_directory_that_the_user_names_may_be_a_link(start, tree, tmp_path):
    tree.mkdir()
    (tmp_path / "link").symlink_to(tree)
    assert start(tmp_path / "link") == ""


@pytest.mark.parametrize("directory", ["ports/1/counters", "ports", "..", "../../../../.."])
def test_a_directory_that_becomes_a_link_during_a_run_is_not_followed(tree, tmp_path, directory):
    # The real directory is moved out, so that every path through the link exists.
    done = plain(tree, f"""victim=$(realpath mlx5_0/{directory}); cd {tmp_path}
        mv $victim moved; ln -s $PWD/moved $victim; cp -a moved before
        rdmasim ctl set mlx5_0/1 counters/symbol_error 7 || echo refused
        rdmasim ctl unplug mlx5_0 || :""", "--clock", "manual")
    assert done.stdout == "refused\n"
    call("diff", "-r", "--no-dereference", tmp_path / "before", tmp_path / "moved")


@pytest.mark.parametrize("make", ["echo mine >$file", "mkfifo $file", "ln {}/file $file", "ln -s {}/file $file", "mkdir $file"])
def test_what_replaces_a_file_during_a_run_stays(tree, outside, make):
    done = plain(tree, f"""for file in $(realpath mlx5_0/board_id mlx5_0/ports/1/state); do
            rm $file; {make.format(outside)}; stat -c '%n %i %F %s' $file
        done
        ! rdmasim ctl link mlx5_0/1 down""")
    assert "state is in the way" in done.stderr
    paths = [line.split()[0] for line in done.stdout.splitlines()]
    assert call("stat", "-c", "%n %i %F %s", *paths).stdout == done.stdout


def test_a_file_that_a_program_writes_to_is_still_rewritten_and_removed(tree):
    done = plain(tree, """echo 5 >mlx5_0/ports/1/hw_counters/lifespan; echo x >mlx5_0/ports/1/state
        rdmasim ctl link mlx5_0/1 down; cat mlx5_0/ports/1/state""")
    assert (done.stdout, os.listdir(tree)) == ("1: DOWN\n", [])


def test_a_hard_link_to_a_file_keeps_its_text(tree, tmp_path):
    plain(tree, f"ln mlx5_0/ports/1/state {tmp_path}/kept; rdmasim ctl link mlx5_0/1 down")
    assert (tmp_path / "kept").read_text() == "4: ACTIVE\n"


@pytest.mark.parametrize("name", [".rdmasim", ".rdmasim-new"])
def test_a_link_in_place_of_rdmasims_own_names_during_a_run_is_not_followed(tree, outside, name):
    done = plain(tree, f"ln -sf {outside}/file $RDMASIM_SYSFS/{name}; ! rdmasim ctl link mlx5_0/1 down")
    assert f"sys/{name} is in the way" in done.stderr
    assert (tree / "sys" / name).is_symlink()


def test_all_that_a_killed_run_has_left_is_taken_over(killed):
    (killed / "sys/.rdmasim-new").write_text("half")
    with open(killed / "sys/.rdmasim", "a") as manifest:
        manifest.write("f 01234")
    plain(killed, "test -e efa_0", "--host", "cloud-efa")
    assert os.listdir(killed / "sys") == []


@pytest.mark.parametrize("how", ["replaced", "edited"])
def test_after_a_killed_run_the_users_file_is_neither_overwritten_nor_deleted(start, killed, how):
    file = (killed / DEVICE / "board_id").resolve()
    if how == "replaced":
        file.unlink()
    file.write_text("my own\n")
    assert "board_id is in the way" in start(killed, refused=True)
    rdmasim("export", "--host", "cloud-efa", killed)
    assert file.read_text() == "my own\n"


def as_the_first_release_left_it(tree):
    """A killed run of the first release left the same records, but without their hashes."""
    records = (tree / "sys/.rdmasim").read_text().split("\0")[1:-1]
    write_manifest(tree, OLD_LIVE, *{(record[0], record[19:], b"") for record in records})


def test_what_a_killed_run_of_the_first_release_has_left_is_taken_over(killed):
    as_the_first_release_left_it(killed)
    plain(killed, "test -e efa_0", "--host", "cloud-efa")
    assert os.listdir(killed / "sys") == []


def test_there_a_file_that_is_newer_than_the_run_is_the_users(start, killed):
    as_the_first_release_left_it(killed)
    later = (killed / "sys/.rdmasim").stat().st_mtime + 10
    for name in "board_id", "fw_ver":
        os.utime(killed / DEVICE / name, (later, later))
    (killed / DEVICE / "board_id").write_text("my own\n")
    os.utime(killed / DEVICE / "board_id", (later, later))
    assert "board_id is in the way" in start(killed, refused=True)
    (killed / DEVICE / "board_id").unlink()
    start(killed)


def test_a_copy_of_an_export_can_be_renewed(tree, tmp_path):
    rdmasim("export", tmp_path / "first")
    shutil.copytree(tmp_path / "first", tree, symlinks=True, copy_function=shutil.copyfile)
    rdmasim("export", "--host", "cloud-efa", tree)
    assert sorted(os.listdir(tree / "sys/class/infiniband")) == [f"efa_{n}" for n in range(4)]


@pytest.mark.parametrize("heading", [LIVE, OLD_LIVE, EXPORT])
def test_another_users_manifest_speaks_only_for_that_users_files(tree, heading):
    need_root()
    (tree / "sys/private").mkdir(parents=True, mode=0o700)
    for name in "private/roots", "theirs":
        (tree / "sys" / name).write_text("text")
    write_manifest(tree, heading, ("f", "private/roots", b"text"), ("f", "theirs", b"text"))
    call("chown", "65534", tree / "sys/theirs", tree / "sys/.rdmasim", tree / "sys")
    for _ in range(2):
        rdmasim("export", tree)
    assert (tree / "sys/private/roots").exists() and not (tree / "sys/theirs").exists()


def test_root_can_renew_a_users_export(user):
    need_root()
    call(*NOBODY, user.program, "export", user.home / "tree")
    rdmasim("export", "--host", "cloud-efa", user.home / "tree")
    assert not os.path.lexists(user.home / "tree" / DEVICE)


def test_a_device_in_place_of_a_file_is_not_opened(start, killed):
    need_root()
    file = (killed / DEVICE / "board_id").resolve()
    file.unlink()
    os.mknod(file, stat.S_IFCHR | 0o644, os.makedev(1, 5))  # /dev/zero, which never ends
    assert "board_id is in the way" in start(killed, refused=True)


def in_namespace(folder, script):
    need_root()
    return call("unshare", "-m", "sh", "-ec", script, cwd=folder)


@pytest.mark.parametrize("source, target", [("outside", "x"), ("outside/file", "x/file")])
def test_a_manifest_cannot_reach_into_a_mount(tree, outside, tmp_path, source, target):
    write_manifest(tree, LIVE, ("f", "x/file", b"precious\n"))
    (tree / "sys/x").mkdir()
    (tree / "sys/x/file").touch()
    done = in_namespace(tmp_path, f"mount --bind {source} tree/sys/{target}; ! rdmasim export tree")
    assert "a mount point is in the way" in done.stderr


def test_a_mount_that_appears_during_a_run_is_left_alone_until_it_goes(outside, tmp_path):
    done = in_namespace(tmp_path, f"""rdmasim run --clock manual --plain tree -- sh -ec '
        counters=tree/{DEVICE}/ports/1/counters; mount --bind outside $counters
        rdmasim ctl set mlx5_0/1 counters/symbol_error 7 || umount $counters
        until grep -q 7 $counters/symbol_error; do sleep 0.01; done'""")
    assert "a mount point is in the way" in done.stderr
    assert os.listdir(tmp_path / "tree") == []


def test_the_top_directory_may_be_a_mount_point(tmp_path):
    done = in_namespace(tmp_path, f"""mkdir -p tree/sys; mount -t tmpfs none tree/sys
        rdmasim run --plain tree -- cat tree/{DEVICE}/node_type; ls -A tree/sys""")
    assert done.stdout == "1: CA\n"


SERVE_MOUNT = """rdmasim serve --socket s --mount shown & server=$!
    trap 'kill -9 $server' EXIT; until test -S s; do sleep 0.01; done
"""
STOP_SERVER = "\nrdmasim ctl --socket s status >/dev/null; trap - EXIT; kill $server; wait $server"


@pytest.mark.parametrize("directory", ["shown", "shown/sys/class", "shown/sys/class/new", "/proc/$server/cwd/shown"])
def test_plain_files_on_the_servers_own_mount_are_refused(tmp_path, directory):
    script = f"rdmasim run --socket s --plain {directory} -- true || echo $?"
    assert in_namespace(tmp_path, SERVE_MOUNT + script + STOP_SERVER).stdout == "125\n"


@pytest.mark.parametrize("source, target", [
    ("sys", "sys"), ("sys/devices", "sys/devices"), (f"{DEVICE}/ports/1/state", f"{DEVICE}/ports/1/state")])
def test_the_server_does_not_wait_on_its_own_mount_among_plain_files(tmp_path, source, target):
    script = f"""rdmasim run --socket s --plain tree -- sh -ec '
        mount --bind shown/{source} tree/{target}; rdmasim ctl link mlx5_0/1 down || echo refused'"""
    assert in_namespace(tmp_path, SERVE_MOUNT + script + STOP_SERVER).stdout == "refused\n"


def test_nothing_is_mounted_through_a_link(tree, outside, tmp_path):
    tree.mkdir()
    (tree / "sys").symlink_to(outside)
    done = in_namespace(tmp_path, "! rdmasim serve --socket s --mount tree")
    assert "tree/sys is a symbolic link" in done.stderr


@pytest.mark.parametrize("signal", ["TERM", "KILL"])
def test_nothing_is_unmounted_through_a_link(tmp_path, signal):
    done = in_namespace(tmp_path, SERVE_MOUNT + f"""mkdir -p other/sys; mount -t tmpfs other other/sys
        mv shown moved; ln -s other shown; trap - EXIT; kill -{signal} $server; wait $server || :
        while grep -q "$PWD/moved" /proc/self/mountinfo; do sleep 0.01; done
        grep -c "$PWD/other/sys" /proc/self/mountinfo""")
    assert done.stdout == "1\n"


@pytest.mark.parametrize("name", ["..", ".", "../../../x", "a/b", "a b", "a\nb", ".rdmasim"])
def test_no_name_of_a_device_leads_out(tree, tmp_path, name):
    need("rdma")
    done = plain(tree, f"rdma dev set mlx5_0 name '{name}' || :; ls {tmp_path} {tree}; rdmasim ctl link mlx4_0/1 down")
    assert done.stdout.split() == [f"{tmp_path}:", "tree", f"{tree}:", "sys"]
    assert os.listdir(tree) == []


@pytest.mark.parametrize("name", ["a b", "a\\nb", ".rdmasim", ".rdmasim-new", "%s", "\\u00e9" * 127])
def test_an_added_file_may_have_any_name(tree, write, name):
    host = write("host.yaml", f'devices: [{{model: connectx-7, files: {{"dir/{name}": {{text: x}}}}}}]')
    for _ in range(2):
        rdmasim("export", "--host", host, tree)
    assert os.listdir(tree / DEVICE / "dir") == [name.encode().decode("unicode_escape")]
    rdmasim("export", tree)
    assert not (tree / DEVICE / "dir").exists()
