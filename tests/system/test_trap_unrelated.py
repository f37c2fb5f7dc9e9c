"""Under the trap transport, work that has nothing to do with RDMA goes on as it would outside."""

import errno
import os
import shutil
import signal
import subprocess

import pytest
from support import CLASS, RDMASIM, call, need, rdmasim, wait_for
from transport import (DOCKER_REFUSES, NO_LEAK_CHECK, NOBODY, TRAP, build, has_ended, need_root, privately, python,
                       python_argv, started)

PORT = f"{CLASS}/mlx5_0/ports/1"
OUT_OF_TREE = f"{CLASS}/../../.."  # the root, by a way that only the tree has


def run(*argv, **options):
    return rdmasim("run", *TRAP, "--", *argv, **options)


@pytest.fixture(scope="module")
def signalled(tmp_path_factory):
    return build(tmp_path_factory.mktemp("signalled"), "signalled")


@pytest.mark.parametrize("check", ["paths /etc/passwd /usr /dev/null", "waits FIFO /proc/self/cwd/FIFO", "time-limits", "large-write"])
def test_signals_change_no_call(signalled, check, tmp_path):
    os.mkfifo(tmp_path / "FIFO")
    call(signalled, *check.split(), cwd=tmp_path)
    assert not run(signalled, *check.split(), cwd=tmp_path).stderr


def test_signals_fail_no_call_on_the_tree(signalled):
    assert not run(signalled, "paths", f"{PORT}/state", PORT, "/sys/class", f"{OUT_OF_TREE}/etc/passwd").stderr


def test_a_signal_ends_the_open_of_a_fifo_by_a_way_through_the_tree(signalled, tmp_path):
    os.mkfifo(tmp_path / "FIFO")
    run(signalled, "waits", f"{OUT_OF_TREE}{tmp_path}/FIFO")


def test_a_large_write_ends_when_its_reader_leaves():
    done = run("bash", "-c", """/usr/bin/python3 -c 'import os; n = os.write(1, bytes(10**6)); exit(n < 10**6)' | head -c1
                                exit ${PIPESTATUS[0]}""", status=1)
    assert not done.stderr


@pytest.mark.parametrize("sh", ["dash", "busybox sh"])
def test_a_shell_finds_its_files_while_jobs_end(sh):
    need("busybox")
    script = "for i in $(seq 300); do true & for j in 1 2 3 4 5 6 7 8 9; do [ -e /etc/passwd ] || exit 1; done; done"
    run(*sh.split(), "-c", script)


def test_the_machines_own_files_in_sys_and_dev_work_as_outside():
    script = """
        exec 2>&1
        cd /dev; pwd -P; echo hidden >null; stat -c '%i %d' . /sys /sys/class /sys/class/net
        cd /sys/class/net; cat lo/type; cat /sys/class/net/no/type /sys/no; mkdir /sys/class/no
        python3 -c 'import os; dev = os.open("/dev", 0); print(os.read(os.open("zero", 0, dir_fd=dev), 2)); os.fchdir(dev); print(os.getcwd())'
    """
    assert run("sh", "-c", script).stdout == call("sh", "-c", script).stdout
    find = "find /dev /sys/class/mem /sys/class/net /sys/bus/pci -maxdepth 2 ! -path /dev/kmsg ! -path '/dev/*/*' -printf '%p %y %m %l\\n'"
    assert set(run("sh", "-c", find).stdout.splitlines()) > set(call("sh", "-c", find).stdout.splitlines())


def test_a_chroot_without_sys_keeps_its_own_dev(tmp_path):
    need_root()
    need("busybox")
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev/own").touch()
    shutil.copy(shutil.which("busybox"), tmp_path)
    done = run("chroot", tmp_path, "/busybox", "sh", "-c", f"/busybox ls /dev; test ! -e {CLASS}")
    assert done.stdout == "own\n"


def test_a_chroot_with_sys_has_the_tree_by_relative_paths_too(tmp_path):
    need_root()
    need("busybox")
    (tmp_path / "sys").mkdir()
    shutil.copy(shutil.which("busybox"), tmp_path)
    done = call(*privately(f"mount --rbind /sys {tmp_path}/sys", RDMASIM, "run", *TRAP, "--", "chroot", tmp_path,
                           "/busybox", "sh", "-c", "cd /sys/class; /busybox ls infiniband"))
    assert "mlx5_0" in done.stdout


def test_a_commands_own_sys_has_no_tree_but_its_own_dev_has():
    need_root()
    setup = f"mount -t tmpfs none /sys; mkdir -p {CLASS}/own0"
    assert run(*privately(setup, "find", "/sys")).stdout.split() == ["/sys", "/sys/class", CLASS, f"{CLASS}/own0"]
    assert "umad0" in run(*privately("mount -t tmpfs none /dev", "ls", "/dev/infiniband")).stdout


@pytest.mark.parametrize("place", ["/dev/shm", "/mnt"])
def test_a_file_system_that_hangs_holds_up_only_those_who_use_it(place):
    """Nobody answers for this FUSE mount. A path with `..` is one that the server follows."""
    need_root()
    setup = f"mount -t tmpfs none {place}; mkdir {place}/hung; exec 9<>/dev/fuse\n"
    setup += f"mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 none {place}/hung"
    script = f"""
        cat {place}/hung/a/../b &
        until grep -q fuse /proc/$!/wchan; do sleep 0.05; done
        cat {PORT}/state; kill -9 $!
    """
    assert call(*privately(setup, RDMASIM, "run", *TRAP, "--", "sh", "-c", script)).stdout == "4: ACTIVE\n"


def test_another_trees_dev_is_not_taken_for_ours(tmp_path):
    """In /proc, a detached mount reads as `/`, and so does the root of another namespace."""
    need_root()
    setup = f"mount -t tmpfs none {tmp_path}; cd {tmp_path}; mkdir dev; touch dev/detached; umount -l {tmp_path}"
    assert call(*privately(setup, RDMASIM, "run", *TRAP, "--", "find", "dev")).stdout == "dev\ndev/detached\n"
    other = "mount -t tmpfs none /dev; touch /dev/theirs; echo $$; exec sleep 99"
    script = f"unshare -m sh -c '{other}' | (read pid; ls /proc/$pid/root/dev; cd /proc/$pid/root; ls dev; kill $pid)"
    assert run("sh", "-c", script).stdout == "theirs\ntheirs\n"


def test_a_private_way_into_the_tree_stays_private(tmp_path):
    need_root()
    (tmp_path / "link").symlink_to(f"{PORT}/state")
    tmp_path.chmod(0o700)
    nobody = " ".join(NOBODY)
    script = f"cat {tmp_path}/link; cd {PORT}; {nobody} cat {tmp_path}/link /proc/$$/cwd/state /proc/$$/root{PORT}/state"
    done = run("sh", "-c", script, status=1)
    assert done.stdout == "4: ACTIVE\n" and done.stderr.count("Permission denied") == 3


def test_bad_paths_get_the_kernels_errnos():
    script = """
        import ctypes
        libc = ctypes.CDLL(None, use_errno=True)
        for path in None, ctypes.c_void_p(8), b"", b"/sys/" + b"x" * 300, b"/sys/class/" * 500, b"/dev/null/..", b"/etc/passwd/../x":
            print(libc.open(path, 0), ctypes.get_errno(), libc.openat(999, b"x", 0), ctypes.get_errno())
    """
    assert python(script, *TRAP) == call(*python_argv(script)).stdout


def test_a_path_through_the_tree_is_opened_with_the_clients_own_rights(tmp_path):
    need_root()
    script = f"cat {OUT_OF_TREE}/etc/passwd >/dev/null && ! cat {OUT_OF_TREE}/etc/shadow && ! ls {OUT_OF_TREE}/root"
    script += f" && ! touch {OUT_OF_TREE}/etc/by-nobody && ! cat {OUT_OF_TREE}/proc/$PPID/environ"
    done = run(*NOBODY, "sh", "-c", script)
    assert done.stderr.count("Permission denied") == 4 and not done.stdout
    assert run("cat", f"{OUT_OF_TREE}/proc/self/comm").stdout == "cat\n"


def test_under_a_debugger_the_server_opens_nothing_for_another_user():
    need_root()
    need("strace")
    for path in f"{OUT_OF_TREE}/etc/shadow", f"{CLASS}/../../kernel/uevent_seqnum":
        done = run("strace", "-o", "/dev/null", *NOBODY, "cat", path, status=1)
        assert not done.stdout and "leads through the simulated tree" in done.stderr


def test_a_client_that_changes_its_user_is_served_without_cap_sys_ptrace():
    need_root()
    done = call("setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-sys_ptrace", RDMASIM, "run", *TRAP, "--",
                "su", "nobody", "-s", "/bin/sh", "-c", f"cd {PORT}; cat <state; ls /sys/class | grep -c infiniband", cwd="/")
    assert done.stdout == "4: ACTIVE\n3\n" and not done.stderr


def test_a_client_that_is_not_dumpable_sees_the_machine_and_the_user_is_told(user):
    script = f"import ctypes, os; ctypes.CDLL(None).prctl(4, 0); print(os.path.exists('/etc/passwd'), os.path.exists('{PORT}'))"
    done = user.call("rdmasim", "run", *TRAP, "--", "/usr/bin/python3", "-c", script)
    assert done.stdout == "True False\n" and done.stderr.count("cannot use the simulated adapters") == 1


def test_strace_runs_and_its_tools_see_the_tree():
    need("strace", "ibstat")
    traced = "strace", "-f", "-o", "/dev/null"
    for argv in ["ibstat"], ["sh", "-c", "find /sys/class -name 'mlx5_0' -o -name lo | sort"]:
        done = run(*traced, *argv)
        assert done.stdout == run(*argv).stdout and "mlx5_0" in done.stdout and not done.stderr
    threaded = python_argv(f"threading.Thread(target=lambda: print(os.listdir('{CLASS}'))).start()")
    assert "mlx5_0" in run(*traced, *threaded).stdout


def test_strace_attaches_to_a_running_process_in_any_pid_namespace():
    need_root()
    need("strace")
    script = "sh -c 'while sleep 0.05; do :; done' & timeout 1 strace -p $! 2>&1; kill $!"
    for prefix in [], ["unshare", "--pid", "--fork", "--mount-proc"]:
        assert "wait4(" in run(*prefix, "sh", "-c", script).stdout


def test_a_process_has_the_whole_tree_again_when_its_debugger_has_left():
    need_root()
    need("strace")
    assert run("sh", "-ec", f"timeout 0.3 strace -qq -o /dev/null -p $$ || cd {PORT}; cat <state").stdout == "4: ACTIVE\n"


def test_the_user_is_told_if_the_tracer_is_killed():
    done = run("sh", "-ec", f"kill -9 $(sed -n 's/TracerPid://p' /proc/$$/status); sleep 0.2; cat {PORT}/state")
    assert done.stdout == "4: ACTIVE\n" and "rdmasim-tracer has been killed" in done.stderr


def test_what_cannot_work_under_a_debugger_is_said():
    need("strace")
    done = run("strace", "-f", "-o", "/dev/null", "sh", "-c", f"cat <{PORT}/state; cd {PORT}", status=2)
    assert done.stdout == "4: ACTIVE\n"
    assert "shell's redirection" in done.stderr and "working directory" in done.stderr


def test_gdb_stops_at_a_breakpoint():
    need("gdb")
    done = run("gdb", "-batch", "-ex", "catch syscall write", "-ex", "run", "-ex", "delete", "-ex", "continue",
               "--args", "cat", f"{PORT}/state")
    assert all(words in done.stdout for words in ["Catchpoint 1 (call to syscall write)", "4: ACTIVE", "exited normally"])


@pytest.mark.parametrize("leaks", [0, 1])
def test_leak_sanitizer_still_looks(tmp_path, leaks):
    source = f"""#include <pthread.h>
        #include <stdlib.h>
        #include <unistd.h>
        static void *idle(void *unused) {{ pause(); return 0; }}
        int main(void) {{
            pthread_t thread;
            pthread_create(&thread, 0, idle, 0);
            for (int i = 0; i < {leaks} * 100; i++) if (!malloc(77)) return 9;
            return access("{PORT}", R_OK);
        }}"""
    call("cc", "-fsanitize=address", "-x", "c", "-o", tmp_path / "leaker", "-", input=source)
    done = run(tmp_path / "leaker", status=leaks)
    assert ("detected memory leaks" in done.stderr) if leaks else not done.stderr


def test_where_ptrace_is_refused_the_user_is_told_and_tools_still_work(refuse):
    need("ibstat")
    done = call(refuse, f"ptrace={errno.EPERM}", *DOCKER_REFUSES, "--", RDMASIM, "run", "--", "ibstat", "-l",
                env=NO_LEAK_CHECK)
    assert "mlx5_0" in done.stdout and "cannot be traced" in done.stderr


def test_a_stopped_process_stays_stopped_until_it_is_continued():
    python("""
        child = subprocess.Popen(["sh", "-c", "kill -STOP $$; echo continued"], stdout=subprocess.PIPE)
        assert os.WSTOPSIG(os.waitpid(child.pid, os.WUNTRACED)[1]) == signal.SIGSTOP
        assert not select.select([child.stdout], [], [], 0.2)[0]
        child.send_signal(signal.SIGCONT)
        assert child.communicate()[0] == b"continued\\n"
    """, *TRAP)


def test_after_kill_9_of_rdmasim_programs_go_on_without_the_host():
    script = f"rdmasim ctl file mlx5_0/1 lid delay forever; cat {PORT}/lid >/dev/null & sleep 0.2; echo ready; read go;"
    script += f"wait; cat /etc/passwd >/dev/null && test ! -e {PORT} && echo survived"
    with started("run", *TRAP, "--", "sh", "-c", script, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as host:
        assert host.stdout.readline() == "ready\n"
        helpers = open(f"/proc/{host.pid}/task/{host.pid}/children").read().split()
        host.send_signal(signal.SIGKILL)
        assert host.communicate("go\n")[0] == "survived\n"
    wait_for(lambda: all(map(has_ended, helpers)), "the end of the command and the tracer")


def test_a_joiner_outlives_its_server(serve):
    host = serve()
    joiner = subprocess.Popen([RDMASIM, "run", "--socket", host.socket, *TRAP, "--", "sh", "-c",
                               "echo ready; read go; head -c4 /etc/passwd"],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert joiner.stdout.readline() == "ready\n"
    assert host.stop() == 0
    assert joiner.communicate("go\n")[0] == "root" and joiner.returncode == 0


def test_a_joiner_outside_the_servers_pid_namespace_is_refused(tmp_path):
    need_root()
    socket = tmp_path / "host.sock"
    with subprocess.Popen(["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", RDMASIM, "serve",
                           "--socket", socket]) as server:
        try:
            wait_for(socket.exists)
            assert "pid namespace" in rdmasim("run", "--socket", socket, *TRAP, "--", "true", status=125).stderr
        finally:
            server.kill()


def test_the_machines_own_adapters_are_hidden(tmp_path):
    need_root()
    setup = "mount -t tmpfs none /sys/class; mkdir -p /sys/class/infiniband/real0 /sys/class/infiniband_cm /sys/class/own"
    script = f"ls /sys/class {CLASS}; test ! -e {CLASS}/real0; test ! -e /sys/class/infiniband_cm"
    names = call(*privately(setup, RDMASIM, "run", *TRAP, "--", "sh", "-ec", script)).stdout.split()
    assert {"own", "mlx5_0"} <= set(names) and not {"real0", "infiniband_cm"} & set(names)


def test_under_yama_joiners_and_orphans_are_served(user):
    """CI also runs this on the oracle's kernel, with Yama in force."""
    script = f"""
        rdmasim serve --socket host.sock & server=$!
        until [ -S host.sock ]; do sleep 0.1; done
        rdmasim run --socket host.sock --transport trap -- sh -c '(cd {PORT}; cat <state; rdma dev | wc -l)'
        kill $server
        rdmasim run --transport trap -- sh -c '(while kill -0 $PPID; do sleep 0.1; done 2>&-; cat {PORT}/state) &' | cat
    """
    done = user.call("sh", "-ec", script)
    assert done.stdout == "4: ACTIVE\n3\n4: ACTIVE\n" and not done.stderr
