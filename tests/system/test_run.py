"""`run` as a wrapper: the command, and the machine around it, are as they would be without it."""

import errno
import os
import pty
import re
import resource
import select
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import CLASS, PATIENCE, RDMASIM, ROOT, call, need, rdmasim, shell, wait_for
from transport import has_ended, need_root, privately, python, started, state_of


@pytest.fixture(params=["as is", "ordinary user"])
def run(request, user):
    """run(ARGV...) with and without a user namespace; run.bare is the same without rdmasim."""
    caller = user.call if request.param == "ordinary user" else call

    def wrapped(*argv, **options):
        return caller(user.program, "run", "--", *argv, **options)

    wrapped.bare = caller
    return wrapped


def test_it_prints_nothing_and_passes_the_status_on(run):
    done = run("sh", "-c", "exit 42", status=42)
    assert (done.stdout, done.stderr) == ("", "")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL, signal.SIGUSR1])
def test_death_by_a_signal_is_passed_on(number):
    rdmasim("run", "--", "sh", "-c", f"kill -{number:d} $$", status=-number)


def test_a_command_that_cannot_run_is_as_in_a_shell(write):
    assert "no-such-tool" in rdmasim("run", "--", "no-such-tool", status=127).stderr
    assert "denied" in rdmasim("run", "--", write("plain", "text"), status=126).stderr


@pytest.mark.parametrize("flags", [["--host", "nothing"], ["--nonsense"], ["--socket", "/no/socket"], ["--clock", "slow"]])
def test_its_own_failures_are_125(flags):
    assert rdmasim("run", *flags, "--", "true", status=125).stderr


def test_the_command_keeps_what_it_inherits(run):
    script = """id -u; id -g; pwd; umask; ulimit -n; cat; ls /proc/self/fd; nproc
                grep -E 'Sig(Blk|Ign)|NoNewPrivs' /proc/self/status; env | grep -v ^RDMASIM_ | sort"""
    assert run("sh", "-c", script, input="in").stdout == run.bare("sh", "-c", script, input="in").stdout


def test_ignored_signals_and_closed_descriptors_are_inherited():
    inner = "grep SigIgn /proc/self/status; test -e /proc/self/fd/0 || echo closed"
    outer = 'trap "" INT CHLD; exec "$@" <&-'
    assert (call("bash", "-c", outer, "-", RDMASIM, "run", "--", "bash", "-c", inner).stdout
            == call("bash", "-c", outer, "-", "bash", "-c", inner).stdout)


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "USR2"])
def test_signals_reach_the_command_and_the_host_outlives_them(name):
    script = f"trap 'cat {CLASS}/mlx5_0/node_type; exit 7' {name}; echo ready; while :; do sleep 0.05; done"
    with started("run", "--", "sh", "-c", script, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(getattr(signal, f"SIG{name}"))
        assert (process.stdout.read(), process.wait(PATIENCE)) == (b"1: CA\n", 7)


def test_a_terminal_interrupts_the_command_once():
    script = """if 1:
        import os, signal
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        print("tty", os.isatty(0), os.tcgetpgrp(0) == os.getpgrp(), flush=True)
        signal.sigwait([signal.SIGINT])
        print("again", signal.sigtimedwait([signal.SIGINT], 0.3), flush=True)"""
    pid, terminal = pty.fork()
    if not pid:
        os.execv(RDMASIM, [RDMASIM, "run", "--", sys.executable, "-c", script])
    with open(terminal, "rb", buffering=0) as lines:
        assert lines.readline() == b"tty True True\r\n"
        os.write(terminal, b"\x03")
        assert lines.readline().endswith(b"again None\r\n")
        assert os.waitpid(pid, 0)[1] == 0


def test_a_terminal_interrupts_a_command_that_makes_its_own_group():
    pid, terminal = pty.fork()
    if not pid:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execv(RDMASIM, [RDMASIM, "run", "--", "timeout", "1000", "sh", "-c", "echo; exec sleep 1000"])
    with open(terminal, "rb", buffering=0) as lines:
        lines.readline()
        os.write(terminal, b"\x03")
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) in (-signal.SIGINT, 128 + signal.SIGINT)


@contextmanager
def job(script):
    """Runs a shell script as a shell with job control would. Yields run and the script's process id."""
    with subprocess.Popen([RDMASIM, "run", "--", "sh", "-c", f"echo $$; {script}"], process_group=0, bufsize=0,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield process, int(process.stdout.readline())
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def next_stop(process):
    status = os.waitpid(process.pid, os.WUNTRACED)[1]
    assert os.WIFSTOPPED(status)
    return os.WSTOPSIG(status)


@pytest.mark.parametrize("name", ["STOP", "TSTP", "TTIN", "TTOU"])
@pytest.mark.parametrize("continued", ["the job", "run", "the command"])
def test_run_stops_and_continues_with_its_command(name, continued):
    with job(f"kill -{name} $$; echo on; read go; kill -{name} $$; cat {CLASS}/mlx5_0/node_type") as (process, command):
        target = {"the job": -process.pid, "run": process.pid, "the command": command}[continued]
        assert next_stop(process) == getattr(signal, f"SIG{name}")
        os.kill(target, signal.SIGCONT)
        assert process.stdout.readline() == b"on\n"
        wait_for(lambda: state_of(process.pid) == "S", "run to continue")
        process.stdin.write(b"\n")
        next_stop(process)
        os.kill(target, signal.SIGCONT)
        assert (process.stdout.read(), process.wait(PATIENCE)) == (b"1: CA\n", 0)


def test_a_stop_that_is_sent_to_run_is_the_commands_to_take_or_leave():
    with job("trap 'echo caught; trap - TSTP' TSTP; echo ready; while :; do read go; done") as (process, command):
        process.stdout.readline()
        process.send_signal(signal.SIGTSTP)
        assert process.stdout.readline() == b"caught\n" and state_of(process.pid) != "T"
        wait_for(lambda: state_of(command) == "S")
        process.send_signal(signal.SIGTSTP)
        assert next_stop(process) == signal.SIGTSTP and state_of(command) == "T"


def test_the_host_is_served_while_its_command_is_stopped():
    script = f"""exec 3<&0; rdmasim ctl delay mlx5_0 query_port 500ms
        (read go <&3; cat {CLASS}/mlx5_0/ports/1/state; rdma dev | wc -l) & kill -STOP $$"""
    with job(script) as (process, command):
        next_stop(process)
        process.stdin.write(b"\n")
        assert [process.stdout.readline() for _ in range(2)] == [b"4: ACTIVE\n", b"3\n"]
        wait_for(lambda: state_of(process.pid) == "T", "run to stop again")
        os.kill(command, signal.SIGKILL)
        assert process.wait(PATIENCE) == -signal.SIGKILL


def test_a_job_that_the_terminal_stops_is_not_woken_by_a_request():
    """A shell would take it for a running job, and `fg` would not continue it."""
    script = f"setsid sh -c 'echo $$; kill -STOP $$; cat {CLASS}/mlx5_0/node_type' & read go"
    with job(script) as (process, command):
        reader = int(process.stdout.readline())
        wait_for(lambda: state_of(reader) == "T")
        os.killpg(process.pid, signal.SIGTSTP)
        next_stop(process)
        os.kill(reader, signal.SIGCONT)
        assert not select.select([process.stdout], [], [], 0.5)[0]
        assert os.waitpid(process.pid, os.WCONTINUED | os.WUNTRACED | os.WNOHANG) == (0, 0)
        os.killpg(process.pid, signal.SIGCONT)
        assert process.stdout.readline() == b"1: CA\n"


def test_a_lock_that_the_caller_took_before_its_exec_is_kept(tmp_path):
    take = f"import fcntl, os, sys; fd = os.open({str(tmp_path / 'lock')!r}, os.O_CREAT | os.O_RDWR); fcntl.lockf(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)"
    wrapper = [sys.executable, "-c", f"{take}; os.set_inheritable(fd, True); os.execv(sys.argv[1], sys.argv[1:])"]
    done = call(*wrapper, RDMASIM, "run", "--", "sh", "-c", 'rdmasim ctl status >/dev/null; exec "$@"', "sh", sys.executable, "-c", take, status=1)
    assert "BlockingIOError" in done.stderr


@pytest.mark.parametrize("joins", [False, True])
def test_a_pipe_closes_when_the_command_closes_it(serve, joins):
    flags = ["--socket", serve().socket] if joins else []
    (extra, extra_end), (hold_end, hold) = os.pipe(), os.pipe()
    script = f"exec <&- >&- 2>&- {extra_end}>&-; read go <&{hold_end}"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([RDMASIM, "run", *flags, "--", "bash", "-c", script], pass_fds=[extra_end, hold_end],
                          bufsize=0, **pipes) as process, open(hold, "wb", buffering=0) as go, open(extra, "rb") as other:
        os.close(extra_end)
        os.close(hold_end)
        assert (process.stdout.read(), other.read(), process.stderr.read()) == (b"", b"", b"")
        with pytest.raises(BrokenPipeError):
            process.stdin.write(b"anyone?")
        go.write(b"\n")
    assert process.returncode == 0


def test_run_can_warn_after_it_has_let_go_of_standard_error(write):
    script = "while test -p /proc/$PPID/fd/2; do sleep 0.01; done; rdmasim ctl unplug mlx5_0; rdmasim ctl advance 2s"
    flags = "--clock", "manual", "--scenario", write("steps", "1s link mlx5_0/1 down\n")
    assert "steps:1" in rdmasim("run", *flags, "--", "sh", "-c", script).stderr


def test_a_warning_about_a_left_over_process_is_not_lost(tmp_path, write):
    os.mkfifo(tmp_path / "go")
    script = "(read go <go; rdmasim ctl unplug mlx5_0; rdmasim ctl advance 2s) >/dev/null 2>&1 &"
    flags = "--clock", "manual", "--scenario", write("steps", "1s link mlx5_0/1 down\n")
    call("sh", "-c", '"$@" 2>log', "-", RDMASIM, "run", *flags, "--", "sh", "-c", script, cwd=tmp_path)
    (tmp_path / "go").write_text("\n")
    wait_for(lambda: "steps:1" in (tmp_path / "log").read_text(), "the warning")


def test_limits_masks_and_the_umask_are_the_callers():
    def prepare():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGTSTP, signal.SIGTERM])
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 200))
        os.umask(0o777)

    show = "grep", "-hE", "^(Sig(Blk|Ign)|Umask|Max)", "/proc/self/status", "/proc/self/limits"
    assert rdmasim("run", "--", *show, preexec_fn=prepare).stdout == call(*show, preexec_fn=prepare).stdout


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_standard_descriptor_stays_closed(closed):
    inner = "for fd in 0 1 2; do test -e /proc/$$/fd/$fd; seen=$seen$?; done; exit $((2#$seen))"
    bare = call("bash", "-c", f'exec "$@" {closed}', "-", "bash", "-c", inner, status=None).returncode
    call("bash", "-c", f'exec "$@" {closed}', "-", RDMASIM, "run", "--", "bash", "-c", inner, status=bare)


@pytest.mark.parametrize("parent", ["home", "/dev/shm"])
@pytest.mark.parametrize("spoil", ["chmod 0 .", "chmod 0 ..", "rmdir $PWD"])
def test_a_working_directory_that_cannot_be_entered_is_kept(user, parent, spoil):
    need_root()
    with tempfile.TemporaryDirectory(dir=user.home if parent == "home" else parent) as top:
        os.chmod(top, 0o755)
        os.mkdir(f"{top}/here")
        argv = user.argv(user.program, "run", "--", "readlink", "/proc/self/cwd")
        done = call("sh", "-c", f'{spoil}; exec "$@"', "-", *argv, cwd=f"{top}/here")
        assert done.stdout.removesuffix("\n").removesuffix(" (deleted)") == f"{top}/here"


def test_a_new_terminal_has_its_usual_name(run):
    need("script")
    assert re.fullmatch(r"/dev/pts/\d+\n", run("script", "-qec", "tty", "/dev/null").stdout)


def test_new_terminals_and_the_usual_devices_work(run):
    need("script")
    done = run("sh", "-ec", """script -qec 'test -t 0 && echo on a pty >/dev/tty' /dev/null
        head -c 4 /dev/urandom | wc -c; echo piped | cat /dev/stdin; touch /dev/shm/$$; rm /dev/shm/$$""")
    assert done.stdout.split() == ["on", "a", "pty", "4", "piped"]


def test_the_rest_of_dev_is_the_same(run):
    script = "cd /dev; ls -A | grep -vx -e infiniband -e kmsg -e ptmx | xargs stat -c '%N %F %a %t:%T'"
    assert run("sh", "-c", script).stdout == run.bare("sh", "-c", script).stdout
    script = "find /dev -maxdepth 1 -type c ! -name kmsg ! -name ptmx | sort"
    assert run("sh", "-c", script).stdout == run.bare("sh", "-c", script).stdout


def test_dev_is_filled_where_no_thread_can_be_had(run, user, refuse):
    script = "ls -A /dev; head -c 4 /dev/zero | wc -c"
    alone = run.bare(refuse, f"clone3={errno.EAGAIN}", "--", user.program, "run", "--", "sh", "-c", script)
    assert alone.stdout == run("sh", "-c", script).stdout


def test_it_works_where_pidfd_open_is_refused(refuse):
    script = "rdma dev | wc -l; exit 42"
    done = call(refuse, f"pidfd_open={errno.EPERM}", "--", RDMASIM, "run", "--", "sh", "-c", script, status=42)
    assert (done.stdout, done.stderr) == ("3\n", "")


def test_the_rest_of_sys_is_the_same(run):
    # Every FUSE mount on the machine has an entry in bdi.
    script = """find /sys/class /sys/bus/pci /sys/devices -maxdepth 3 ! -path '*/bdi/*' -printf '%p %y %l\n' 2>/dev/null
        stat -f -c '%n %T' /sys /sys/class/mem /sys/class/net/lo/ /sys/devices/system/cpu
        realpath /sys/class/net/lo /sys/class/mem/null; cat /sys/class/net/lo/mtu"""
    inside, outside = (set(each("sh", "-c", script).stdout.splitlines()) for each in (run, run.bare))
    assert outside - inside == set()
    ours = ("infiniband", "mlx", "ens2np0", "pcieport", "0000:4")
    assert [line for line in inside - outside if not any(word in line for word in ours)] == []


def test_nothing_changes_outside(tmp_path):
    def machine():
        return Path("/proc/self/mountinfo").read_text(), os.listdir("/sys/class"), os.listdir("/dev"), os.listdir(tmp_path)

    before = machine()
    with subprocess.Popen([RDMASIM, "run", "--", "sh", "-c", "echo; cat"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        process.stdout.readline()
        assert machine() == before
    assert machine() == before


def test_real_adapters_are_hidden(write):
    need_root()
    host = write("host.yaml", "kernel: {modules: []}\ndevices: [{model: connectx-7}]")
    setup = "mount -t tmpfs none /sys/class; mkdir -p /sys/class/infiniband/real0 /sys/class/infiniband_mad/umad9 /sys/class/other"
    done = call(*privately(setup, RDMASIM, "run", "--host", host, "--", "sh", "-c", "echo /sys/class/[io]*/* /sys/class/[io]*"))
    assert done.stdout.split() == [f"{CLASS}/mlx5_0", CLASS, "/sys/class/other"]


def test_a_working_directory_under_a_cover_shows_the_host():
    assert "infiniband" in rdmasim("run", "--", "ls", cwd="/sys/class").stdout.split()


def test_an_ordinary_user_can_do_it_all(user):
    need("rdma", "ibstat", "perfquery")
    done = user.call("rdmasim", "run", "--", "sh", "-ec", f"""
        test $(id -u) != 0
        rdma statistic set link mlx5_1/1 optional-counters cc_rx_ce_pkts; rdma statistic mode link mlx5_1/1
        echo mine >{CLASS}/mlx5_0/node_desc; head -1 {CLASS}/mlx5_0/node_desc
        rdmasim ctl link mlx5_0/1 down; ibstat mlx5_0 1 | grep State
        rdma dev set mlx4_0 name old; perfquery -C old | grep -c LinkDowned""")
    assert done.stdout.splitlines() == ["link mlx5_1/1 optional-counters cc_rx_ce_pkts", "mine", "State: Down", "1"]


def test_an_ordinary_user_gets_the_kernels_file_semantics(user):
    corpus = shutil.copytree(ROOT / "tests/conformance", user.home / "corpus")
    assert "4 passed" in user.call(corpus / "check", "06", "07", "31", "32").stdout


def test_a_command_that_changes_its_uid_is_still_the_administrator():
    need_root()
    assert shell("setpriv --reuid=1234 sh -ec 'rdma dev set mlx5_0 name x; echo y >x/node_desc'; head -1 x/node_desc") == "y\n"


def test_access_tells_an_unprivileged_command_the_truth():
    script = "for test in -r -w -x; do test $test mlx5_0/node_desc && echo $test || :; done"
    assert (shell(script).split(), shell(script, "--unprivileged").split()) == (["-r", "-w"], ["-r"])


def test_the_host_lives_until_its_last_process_ends(tmp_path):
    os.mkfifo(tmp_path / "go")
    done = rdmasim("run", "--", "sh", "-c", f"""echo $RDMASIM_SOCKET
        (read x <go; rdmasim ctl unplug mlx5_1; ls {CLASS}; rdma dev | wc -l; echo end) >out 2>&1 & exit 3""",
                   status=3, cwd=tmp_path)
    (tmp_path / "go").write_text("\n")
    wait_for(lambda: "end" in (tmp_path / "out").read_text())
    assert (tmp_path / "out").read_text().split() == ["mlx4_0", "mlx5_0", "2", "end"]
    wait_for(lambda: rdmasim("ctl", "--socket", done.stdout.strip(), "status", status=None).returncode, "the host to end")


def test_after_kill_9_nothing_hangs(tmp_path):
    script = f"""rdmasim ctl delay mlx5_0 query_port forever
        cat {CLASS}/mlx5_0/ports/1/state & echo $!; rdma link & echo $!; echo $$
        until rdmasim ctl accesses | grep -c 'state\\|PORT_GET' | grep -qx 2; do :; done; echo ready
        wait; rdma dev; ls {CLASS}; cat /sys/class/mem/null/dev >{tmp_path}/out"""
    with subprocess.Popen([RDMASIM, "run", "--", "sh", "-c", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        pids = [int(process.stdout.readline()) for _ in range(3)]
        assert process.stdout.readline() == b"ready\n"
        process.kill()
        wait_for(lambda: all(map(has_ended, pids)), "the clients to end")
    assert (tmp_path / "out").read_text() == "1:3\n"
    assert "rdmasim" not in Path("/proc/self/mountinfo").read_text()


def test_another_network_namespace_makes_no_difference():
    need_root()
    assert "state DOWN" in shell("unshare -n sh -ec 'rdmasim ctl link mlx5_0/1 down; rdma link show mlx5_0/1'")


@pytest.mark.slow
def test_strace_works_inside_and_outside():
    need("strace")
    trace = "strace", "-f", "-o", os.devnull
    assert "mlx5_0" in rdmasim("run", "--", *trace, "rdma", "dev").stdout
    assert "mlx5_0" in call(*trace, RDMASIM, "run", "--", "rdma", "dev").stdout


def test_a_nested_run_says_why_it_cannot_work(run, user):
    assert "nested" in run(user.program, "run", "--", "true", status=125).stderr


@pytest.mark.parametrize("refused, words", [
    (f"unshare={errno.EPERM}", ["user namespaces", "Docker", "AppArmor", "--transport trap", "--plain"]),
    (f"mount={errno.EACCES}", ["user namespaces", "AppArmor", "--plain"]),
    (f"seccomp={errno.EPERM}", ["seccomp listeners are not allowed"]),
    (f"seccomp={errno.EINVAL}", ["offers no seccomp listeners", "gVisor"]),
])
def test_a_machine_that_refuses_is_told_what_to_do(refuse, refused, words):
    done = call(refuse, refused, "--", RDMASIM, "run", "--transport", "fuse", "--", "echo", "ran", status=125)
    assert not done.stdout and all(word in done.stderr for word in words), done.stderr


def test_a_closed_dev_fuse_is_explained(user):
    need_root()
    complaint = user.call("rdmasim", "run", "--transport", "fuse", "--", "true", fuse_mode="600", status=125).stderr
    assert all(word in complaint for word in ["FUSE", "/dev/fuse", "--plain"])


def test_an_idle_host_with_traffic_is_never_woken():
    python("""
        def wakeups():
            status = open(f"/proc/{os.getppid()}/status").read()
            return int(status.split("voluntary_ctxt_switches:")[1].split()[0])
        seen = wakeups()
        time.sleep(1)
        assert wakeups() - seen <= 3, wakeups() - seen
    """)
