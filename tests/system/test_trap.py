"""The trap transport: how it is chosen, and that it shows the tree as FUSE does."""

import errno
import json
import os
import re

import pytest
from support import CLASS, RDMASIM, call, free_port, need, rdmasim, shell
from transport import DOCKER_REFUSES, TRAP, need_root, privately, python, python_argv

PORT = f"{CLASS}/mlx5_0/ports/1"
STATUS = "rdmasim", "ctl", "status", "--json"
OLD_DOCKER_REFUSES = DOCKER_REFUSES + [f"process_vm_{way}v={errno.EPERM}" for way in ("read", "write")]


def transport_in(done):
    return json.loads(done.stdout)["transport"]


@pytest.mark.parametrize("flags, variable, wanted", [
    ([], None, "fuse"),
    ([], "", "fuse"),
    ([], "trap", "trap"),
    (["--transport", "trap"], None, "trap"),
    (["--transport", "fuse"], "trap", "fuse"),
    (["--transport", "auto"], "trap", "fuse"),
])
def test_the_option_and_then_the_variable_choose(flags, variable, wanted, monkeypatch):
    monkeypatch.delenv("RDMASIM_TRANSPORT", raising=False)
    if variable is not None:
        monkeypatch.setenv("RDMASIM_TRANSPORT", variable)
    assert transport_in(rdmasim("run", *flags, "--", *STATUS)) == wanted
    assert f"\ntransport: {wanted}\n" in rdmasim("run", *flags, "--", "rdmasim", "ctl", "status").stdout


def test_plain_files_ignore_the_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("RDMASIM_TRANSPORT", "trap")
    assert transport_in(rdmasim("run", "--plain", tmp_path, "--", *STATUS)) == "plain"


@pytest.mark.parametrize("flags, variable, words", [
    (["--transport", "ptrace"], "", "--transport: the transport is auto, fuse or trap, not 'ptrace'"),
    (["--transport", "plain"], "", "plain files are --plain DIR"),
    (["--transport", "trap", "--plain", "/tmp"], "", "give only one"),
    ([], "Trap", "$RDMASIM_TRANSPORT: the transport is auto, fuse or trap, not 'Trap'"),
])
def test_a_wrong_choice_is_explained(flags, variable, words, monkeypatch):
    monkeypatch.setenv("RDMASIM_TRANSPORT", variable)
    done = rdmasim("run", *flags, "--", "echo", "ran", status=125)
    assert words in done.stderr and not done.stdout


@pytest.mark.parametrize("refused", [
    OLD_DOCKER_REFUSES, DOCKER_REFUSES, [f"mount={errno.EACCES}"], DOCKER_REFUSES + [f"openat2={errno.ENOSYS}"],
    DOCKER_REFUSES + [f"close_range={errno.ENOSYS}"],
], ids=["docker-20", "docker", "no-mounts", "no-openat2", "no-close-range"])
def test_auto_takes_the_trap_where_fuse_is_refused(refuse, user, refused):
    need("ibstat", "rdma", "perfquery")
    script = f"cd {PORT}; ibstat -l; rdma dev; perfquery; read state <state; echo $state; ls /dev; id -u"
    script += "; rdmasim ctl status"
    done = user.call(refuse, *refused, "--", "rdmasim", "run", "--transport", "auto", "--", "sh", "-ec", script)
    assert not done.stderr
    for words in "mlx5_0\n", "node_guid", "PortXmitData", "4: ACTIVE", "\ninfiniband\n", "\nnull\n", "transport: trap":
        assert words in done.stdout


def test_a_command_that_falls_back_is_in_no_new_namespace(user):
    need_root()
    script = "readlink /proc/self/ns/user /proc/$PPID/ns/user /proc/self/ns/mnt /proc/$PPID/ns/mnt; ibstat -l"
    lines = user.call("rdmasim", "run", "--transport", "auto", "--", "sh", "-ec", script, fuse_mode="600").stdout.split()
    assert lines[0] == lines[1] and lines[2] == lines[3] and "mlx5_0" in lines


VIEWS = {
    "tools": "ibstat; ibstatus; ibv_devices; lspci -vv; rdma link; perfquery",
    "listings": "ls /sys/class /sys/bus/pci/devices /sys/class/net /dev/infiniband; ls -lRL --time-style=+ mlx5_0/ports",
    "find": "find /sys/class/infiniband* /sys/class/net /sys/devices/pci0000:40 -printf '%p %y %l\\n' | sort",
    "execdir": "find mlx5_0/ports/1/ -name 'port_xmit_*' -execdir cat {} + ",
    "relative": "cd mlx5_0/ports/1/..; pwd; pwd -P; realpath ../device/driver; cd -P ../device/subsystem; pwd; ls",
    "copies": "d=$(mktemp -d); cp -r mlx5_0/ports/1/counters $d; cd $d; grep -r . | sort; rm -r $d",
    "busybox": "busybox ls mlx5_0/; busybox cat mlx5_0/node_guid; busybox sh -c 'cd mlx5_0; read a <fw_ver; echo $a'",
    "links in /proc": "cd mlx5_0; readlink /proc/self/cwd /proc/$$/cwd; cat /proc/self/cwd/fw_ver; exec 3<fw_ver;"
                      "readlink /proc/self/fd/3; cat /dev/fd/3; cat /dev/stdin <node_guid; cat /proc/self/root/$PWD/hca_type",
    "out and in": f"cat mlx5_0/../../../../../../../etc/passwd /etc/../{PORT}/rate /sys/class/net/lo/subsystem/ens2np0/mtu",
    "errors": "for p in no mlx5_0/no/no mlx5_0/fw_ver/ mlx5_0/fw_ver/.. mlx5_0 /dev/infiniband/uverbs0; do cat $p || :; done;"
              "ln mlx5_0/fw_ver /tmp/no || :; mkfifo mlx5_0/no || :; ln -s a mlx5_0/fw_ver || :; touch mlx5_0/fw_ver",
    "python": """python3 -c 'import glob, os, shutil, tempfile
print(sorted(glob.glob("/sys/class/infiniband*/*/*")))
print(sorted((top, sorted(files)) for top, _, files, _ in os.fwalk("mlx5_0/ports")))
print(sorted(top for top, _, _ in os.walk("mlx5_0/")))
with tempfile.NamedTemporaryFile() as copy:
    print(open(shutil.copyfile("mlx5_0/fw_ver", copy.name)).read())'""",
}


@pytest.mark.parametrize("view", VIEWS)
def test_tools_see_what_they_see_under_fuse(view):
    need("ibstat", "ibv_devices", "lspci", "rdma", "busybox")
    script = "exec 2>&1\n" + VIEWS[view]
    under_fuse = shell(script, "--clock", "manual", "--transport", "fuse")
    assert len(under_fuse.split()) > 2
    assert shell(script, "--clock", "manual", *TRAP) == under_fuse


def test_the_tree_is_sysfs_and_one_file_system_with_the_rest():
    python(f"""
        assert subprocess.check_output(["stat", "-f", "-c", "%T", "{PORT}"]) == b"sysfs\\n"
        for path in "/sys/class", "{CLASS}", "{PORT}", "{PORT}/rate":
            by_path, by_descriptor = os.stat(path), os.fstat(os.open(path, os.O_RDONLY))
            assert by_path == by_descriptor and by_path.st_dev == os.stat("/sys").st_dev
    """, *TRAP)


@pytest.mark.parametrize("sh", ["dash", "bash", "busybox sh"])
def test_redirections_fail_wait_and_count_as_other_reads_do(sh):
    need("busybox")
    script = f"""
        cd {PORT}
        exec 2>&1 3<state
        rdmasim ctl link mlx5_0/1 down
        cat <&3
        rdmasim ctl file mlx5_0/1 rate error EINVAL times=2
        cat <rate || read line <rate || head -c2 <rate
        echo
        rdmasim ctl file mlx5_0/1 lid delay forever
        /usr/bin/timeout 0.3 cat <lid || echo waited
        printf "new name" >../../node_desc; cat ../../node_desc
        /bin/echo junk >hw_counters/lifespan || echo refused
    """
    done = rdmasim("run", "--strict", *TRAP, "--", *sh.split(), "-c", script).stdout
    assert re.fullmatch(r"1: DOWN\n.*Invalid argument\n(.*\n)?\d\d\nwaited\nnew name\n.*Invalid argument\nrefused\n", done), done


def test_copies_of_a_file_share_its_offset_in_every_thread_and_child():
    python(f"""
        import fcntl
        fd = os.open("{PORT}/state", os.O_RDONLY)
        first, go = [], threading.Event()
        thread = threading.Thread(target=lambda: (go.wait(), first.append(os.read(20, 1))))
        thread.start()
        copies = [os.dup2(fd, 20), os.dup(fd), fcntl.fcntl(fd, fcntl.F_DUPFD, 10)]
        go.set()
        thread.join()
        assert first + [os.read(copy, 1) for copy in copies] == [b"4", b":", b" ", b"A"]
        assert subprocess.check_output("cat", stdin=fd) == b"CTIVE\\n"
        assert os.read(fd, 9) == b"" and fcntl.fcntl(20, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
    """, *TRAP)


@pytest.mark.parametrize("limit", [24, 200, 1024])
def test_files_work_when_no_reserved_number_is_left(limit):
    python(f"""
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, ({limit}, {limit}))
        files = [os.open("{PORT}/state", os.O_RDONLY) for _ in range({min(limit // 2, 100)})]
        subprocess.run("rdmasim ctl link mlx5_0/1 down", shell=True, check=True)
        assert {{os.read(fd, 99) for fd in files}} == {{b"1: DOWN\\n"}}
        assert "state" in os.listdir("{PORT}")
    """, *TRAP)


def test_closed_files_give_the_server_its_descriptors_back():
    python(f"""
        for _ in range(3000):
            open("{PORT}/state").close()
            os.listdir("{PORT}")
        assert len(os.listdir(f"/proc/{{os.getppid()}}/fd")) < 100
    """, *TRAP)


def test_opens_fail_only_while_open_files_take_all_of_the_servers_descriptors():
    script = f"""
        def hold(count):
            return [os.open("{PORT}/state", os.O_RDONLY) for _ in range(count)]

        def work():
            for _ in range(200):
                os.listdir("/dev")
                open("{PORT}/rate").close()

        held = hold(150)
        work()
        if os.fork() == 0:
            for fd in held:
                os.close(fd)
            try:
                hold(150)
            except OSError as error:
                os._exit(error.errno)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == {errno.ENFILE}
        work()
    """
    call("prlimit", "--nofile=256", RDMASIM, "run", *TRAP, "--", *python_argv(script))


def test_a_file_that_is_passed_over_a_socket_keeps_its_value_and_takes_writes():
    python(f"""
        ours, theirs = socket.socketpair()
        socket.send_fds(ours, [b"x"], [os.open("{CLASS}/mlx5_0/" + name, flags)
                                       for name, flags in (("node_type", os.O_RDONLY), ("node_desc", os.O_WRONLY))])
        reader, writer = socket.recv_fds(theirs, 1, 2)[1]
        assert os.read(reader, 99) == b"1: CA\\n" and os.write(writer, b"passed") == 6
        assert open("{CLASS}/mlx5_0/node_desc").read() == "passed\\n"
    """, *TRAP)


def test_a_working_directory_and_a_listing_follow_renames_and_plugs():
    need("rdma")
    python(f"""
        run = lambda line: subprocess.run(line, shell=True, check=True)
        listing = os.open("{CLASS}", os.O_RDONLY)
        assert "mlx5_0" in os.listdir(listing)
        os.chdir("{PORT}")
        run("rdma dev set mlx5_0 name new0")
        assert os.getcwd().endswith("/infiniband/new0/ports/1") and "new0" in os.listdir(listing)
        assert open("state").read() == "4: ACTIVE\\n"
        run("rdmasim ctl unplug new0")
        assert not os.path.exists("state") and sorted(os.listdir(listing)) == ["mlx4_0", "mlx5_1"]
        os.chdir("/")
        run("rdmasim ctl plug new0")
        assert len(os.listdir(listing)) == 3
    """, *TRAP)


@pytest.mark.parametrize("action", ["unplug mlx5_0", "file mlx5_0/1 counters absent"])
def test_a_working_directory_that_has_gone_holds_nothing(action, tmp_path):
    script = f"cd {PORT}/counters; rdmasim ctl {action}; test ! -e etc/passwd; ! touch .{tmp_path}/made; ! cd -P tmp"
    shell(script, *TRAP)
    assert not list(tmp_path.iterdir())


def test_calls_that_would_bypass_the_tree_fail():
    python(f"""
        import ctypes, errno
        fd, (_, pipe) = os.open("{PORT}/state", os.O_RDONLY), os.pipe()
        assert failure(os.sendfile, pipe, fd, 0, 9) == failure(os.splice, fd, pipe, 9) == "EINVAL"
        libc = ctypes.CDLL(None, use_errno=True)
        assert libc.inotify_add_watch(libc.inotify_init(), b"{PORT}", 2) < 0 and ctypes.get_errno() == errno.ENOENT
    """, *TRAP)


def test_a_working_directory_leaves_nothing_behind():
    assert not [name for name in shell("cd mlx5_0; ls /dev/shm /tmp", *TRAP).split()
                if re.fullmatch(r"rdmasim-\w{16}-\w+", name)]


def test_links_from_elsewhere_lead_into_the_tree(tmp_path):
    (tmp_path / "host").symlink_to("/sys")
    (tmp_path / "port").symlink_to(os.path.relpath(PORT, tmp_path))
    script = f"cd {tmp_path}; cat host/class/infiniband/mlx5_0/node_type port/state; test ! -e new/state;"
    script += "ln -s port new; cat new/state; readlink new"
    assert shell(script, *TRAP) == "1: CA\n4: ACTIVE\n4: ACTIVE\nport\n"


@pytest.mark.parametrize("place", ["/dev", "/dev/shm"])
def test_links_below_dev_lead_into_the_tree(place):
    need_root()
    setup = "mount -t tmpfs none /dev; mkdir /dev/shm; mount -t tmpfs none /dev/shm\n"
    setup += f"mkdir {place}/links; ln -s {PORT} {place}/links/port"
    assert call(*privately(setup, RDMASIM, "run", *TRAP, "--", "cat", f"{place}/links/port/state")).stdout == "4: ACTIVE\n"


def test_openat2_honours_its_flags_as_it_does_under_fuse():
    script = f"""
        import ctypes, errno
        libc = ctypes.CDLL(None, use_errno=True)
        NO_XDEV, NO_MAGICLINKS, NO_SYMLINKS, BENEATH, IN_ROOT = 1, 2, 4, 8, 16
        for start, path, resolve in [
            ("/", "{PORT}/state", 0), ("/", "{PORT}/state", NO_SYMLINKS), ("/", "{PORT}/state", NO_XDEV),
            ("/sys", "class/infiniband/mlx5_0/node_type", BENEATH), ("/sys", "/class/infiniband/mlx5_0/fw_ver", IN_ROOT),
            ("{CLASS}", "mlx5_0/node_type", BENEATH), ("{PORT}", "state", BENEATH), ("{PORT}", "/state", BENEATH),
            ("{PORT}", "../1/state", BENEATH), ("{PORT}", "../../state", IN_ROOT), ("{PORT}", "/etc/passwd", IN_ROOT),
            ("/sys/class", "net/lo/type", NO_SYMLINKS), ("/sys/class", "net/lo/type", BENEATH),
            ("/dev", "stdin", NO_MAGICLINKS), ("/dev", "pts", NO_XDEV),
        ]:
            how = struct.pack("QQQ", os.O_RDONLY, 0, resolve)
            arguments = os.open(start, os.O_RDONLY), path.encode(), how, ctypes.c_size_t(len(how))
            # The kernel asks for another try if anything on the machine is mounted or renamed meanwhile.
            while (fd := libc.syscall(437, *arguments)) < 0 and ctypes.get_errno() == errno.EAGAIN:
                pass
            print(os.read(fd, 99) if fd >= 0 else errno.errorcode[ctypes.get_errno()])
    """
    assert python(script, *TRAP) == python(script, "--transport", "fuse")


def test_a_signal_ends_a_wait_for_a_datagram():
    python("""
        def give_up(*_):
            raise TimeoutError
        signal.signal(signal.SIGALRM, give_up)
        umad = os.open("/dev/infiniband/umad0", os.O_RDWR)
        assert select.select([umad], [umad], [], 0) == ([], [umad], [])
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            os.read(umad, 1024)
            assert False
        except TimeoutError:
            pass
    """, *TRAP)


def test_joiners_of_both_transports_share_one_host(serve):
    host = serve()
    assert json.loads(host.ctl("status", "--json").stdout)["transport"] is None
    host.shell("printf 'from trap' >mlx5_0/node_desc", *TRAP)
    assert host.shell("cat mlx5_0/node_desc", "--transport", "fuse") == "from trap\n"
    host.ctl("unplug", "mlx5_1")
    assert host.shell("ls", *TRAP) == "mlx4_0\nmlx5_0\n"


def test_a_joiner_takes_fuse_where_it_can_and_otherwise_the_trap(serve, refuse):
    for prefix, wanted in ([], "fuse"), ([refuse, *DOCKER_REFUSES, "--"], "trap"):
        done = call(*prefix, RDMASIM, "run", "--socket", serve().socket, "--transport", "auto", "--", *STATUS)
        assert transport_in(done) == wanted


def test_processes_that_outlive_the_command_keep_the_host():
    script = f"(while grep -qs 'State:.[^Z]' /proc/$PPID/status; do sleep 0.05; done; cd {PORT}; cat <state) & exit 3"
    assert rdmasim("run", *TRAP, "--", "sh", "-c", script, status=3).stdout == "4: ACTIVE\n"


def test_the_sweep_finds_the_same_where_fuse_is_refused(refuse):
    tool = python_argv(f"print(int(open('{PORT}/counters/symbol_error').read()))")
    argv = RDMASIM, "sweep", "--json", "--timeout", "5s", "--only", "counter-einval", "--", *tool
    verdicts = [[(case["action"], case["verdict"]) for case in json.loads(done.stdout)["cases"]]
                for done in (call(*argv, status=1), call(refuse, *DOCKER_REFUSES, "--", *argv, status=1))]
    assert verdicts[0] == verdicts[1] and "crashed" in dict(verdicts[0]).values()


def test_a_daemon_is_swept_where_no_network_can_be_made(refuse):
    need("prometheus-node-exporter", "curl")
    address = f"127.0.0.1:{free_port()}"
    done = call(refuse, *DOCKER_REFUSES, "--", RDMASIM, "sweep", "--json", "--only", "counter-einval",
                "--probe", f"curl -sf {address}/metrics", "--", "prometheus-node-exporter",
                "--collector.disable-defaults", "--collector.infiniband", "--web.disable-exporter-metrics",
                f"--web.listen-address={address}", status=None)
    assert done.returncode in (0, 1), done.stderr
    assert {case["verdict"] for case in json.loads(done.stdout)["cases"]} - {"not-reached"}


def test_a_sweep_with_a_check_says_that_it_needs_a_shell():
    need_root()
    done = call(*privately("mount --bind /dev/null /bin/sh", RDMASIM, "sweep", "--check", "true", "--", "true"), status=125)
    assert "need /bin/sh" in done.stderr
