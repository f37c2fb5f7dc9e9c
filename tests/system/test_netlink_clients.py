"""Clients in awkward circumstances: each is served unharmed, or is told once why it cannot be."""

import errno
import os
import platform
import subprocess

import pytest
from support import RDMASIM, call, missing, need, rdmasim, wait_for
from transport import DOCKER_REFUSES, NOBODY, NO_LEAK_CHECK, build, need_root, python, python_argv

OLD_DOCKER_REFUSES = [*DOCKER_REFUSES, f"process_vm_readv={errno.EPERM}", f"process_vm_writev={errno.EPERM}"]
NO_PTRACE = [f"ptrace={errno.EPERM}"]
NO_KCMP = [f"kcmp={errno.EPERM}"]
OWN_PROCESS_IDS = ["unshare", "--pid", "--fork", "--mount-proc"]
WITHOUT_CAPABILITY = ["setpriv", "--bounding-set=-sys_ptrace"]
SECOND_THREAD = "threading.Thread(target=time.sleep, args=[999], daemon=True).start()"


@pytest.fixture(scope="module")
def churn(tmp_path_factory):
    return build(tmp_path_factory.mktemp("churn"), "churn", "-pthread")


@pytest.fixture(scope="module")
def refuse(tmp_path_factory):
    return build(tmp_path_factory.mktemp("refuse"), "refuse", "-lseccomp")


def need_tracing():
    if platform.machine() != "x86_64":
        missing("rdmasim traces clients on x86-64 only")


def with_limit(limit, *argv):
    return ["sh", "-c", f'ulimit {limit}; exec "$@"', "sh", *argv]


def warnings(done):
    return [line for line in done.stderr.splitlines() if line.startswith("rdmasim:")]


@pytest.mark.parametrize("sharers", ["threads", "processes"])
@pytest.mark.parametrize("limit, held", [(4096, 3), (4096, 980), (4096, 3040), (1024, 480), (1024, 950), (100, 20)])
def test_a_socket_never_replaces_a_file(churn, sharers, limit, held):
    need_tracing()
    made, left = call(*with_limit(f"-n {limit}", RDMASIM, "run", "--", churn, sharers, held, 100)).stdout.split()
    assert (made, left) == ("100", "0")


@pytest.mark.parametrize("held", [3, 980])
def test_nor_does_it_where_the_client_cannot_be_traced(churn, refuse, held):
    done = call(*with_limit("-n 4096", refuse, *NO_PTRACE, "--", RDMASIM, "run", "--", churn, "threads", held, 100), env=NO_LEAK_CHECK)
    made = int(done.stdout.split()[0])
    assert made == 100 or "cannot trace" in done.stderr


@pytest.mark.parametrize("refused", [[], NO_KCMP, NO_PTRACE, NO_KCMP + NO_PTRACE], ids=lambda calls: ",".join(calls))
@pytest.mark.parametrize("sharer", ["child", "sibling", "orphan", "foreign-thread", "parent", "chosen-id"])
def test_nor_where_clone3_has_shared_the_descriptors(churn, refuse, sharer, refused):
    if sharer == "chosen-id":
        need_root()
    done = call(*with_limit("-n 4096", refuse, *refused, "--", RDMASIM, "run", "--", churn, sharer, 3, 200), env=NO_LEAK_CHECK)
    assert done.stdout.split()[0] == "200" or "cannot trace" in done.stderr


@pytest.mark.parametrize("refused", [NO_PTRACE, NO_KCMP + NO_PTRACE], ids=",".join)
@pytest.mark.parametrize("disturbance", ["pass", "next_id(2)", "next_id(20000)"])
def test_a_sharer_is_noticed_while_it_lasts_wherever_its_id_lies(refuse, refused, disturbance):
    """Without tracing, a socket is at a spare number exactly if a sharer is suspected."""
    need_root()
    if not os.path.exists("/proc/sys/kernel/ns_last_pid"):
        missing("this needs a kernel with ns_last_pid, to move the series of process ids")
    start = [*OWN_PROCESS_IDS, "sh", "-ec", 'echo 500 >/proc/sys/kernel/ns_last_pid; "$@"; exit', "sh"]
    call(*start, *with_limit("-n 4096", refuse, *refused, "--", RDMASIM, "run", "--", *python_argv(f"""
        import ctypes
        def next_id(number):
            with open("/proc/sys/kernel/ns_last_pid", "w") as file:
                file.write(str(number))
        assert open_socket().fileno() == 992
        {disturbance}
        CLONE3, CLONE_FILES = 435, 0x400
        arguments = struct.pack("8Q", CLONE_FILES, 0, 0, 0, signal.SIGCHLD, 0, 0, 0)
        if (child := ctypes.PyDLL(None).syscall(CLONE3, arguments, len(arguments))) == 0:
            signal.pause()
        assert open_socket().fileno() == 28
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        assert open_socket().fileno() == 992
    """)), env=NO_LEAK_CHECK)


@pytest.mark.parametrize("refused", [NO_PTRACE, NO_KCMP + NO_PTRACE], ids=",".join)
def test_forked_relatives_are_not_taken_for_sharers(refuse, refused):
    need_root()
    call(*OWN_PROCESS_IDS, *with_limit("-n 4096", refuse, *refused, "--", RDMASIM, "run", "--", *python_argv("""
        if not (child := os.fork()):
            signal.pause()
        other = subprocess.Popen(["sleep", "999"])
        try:
            assert [open_socket().fileno() for _ in range(5)] == [992] * 5
        finally:
            other.kill(), os.kill(child, signal.SIGKILL)
    """)), env=NO_LEAK_CHECK)


def test_a_client_with_threads_works_under_strace():
    need("strace")
    rdmasim("run", "--", "strace", "-fo", os.devnull, *python_argv(f"""
        {SECOND_THREAD}
        assert works(open_socket())
        before = os.listdir("/proc/self/fd")
        assert all(works(open_socket()) for _ in range(20))
        assert os.listdir("/proc/self/fd") == before
    """))


def test_placing_a_socket_leaves_signals_flags_and_limits_as_they_were():
    need_tracing()
    call(*with_limit("-Sn 100", RDMASIM, "run", "--", *python_argv(f"""
        import ctypes, resource
        {SECOND_THREAD}
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        caught = []
        signal.signal(signal.SIGALRM, lambda *_: caught.append(1))
        signal.siginterrupt(signal.SIGALRM, False)
        signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
        assert all(works(open_socket()) for _ in range(200)) and caught
        signal.setitimer(signal.ITIMER_REAL, 0)

        assert signal.pthread_sigmask(signal.SIG_BLOCK, []) == {{signal.SIGUSR1}}
        assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] == 100
        assert not open_socket().get_inheritable() and os.get_inheritable(ctypes.CDLL(None).socket(16, 3, 20))
        assert "TracerPid:\\t0\\n" in open("/proc/self/status").read()
    """)))


def test_a_client_can_be_stopped_or_killed_while_it_gets_a_socket():
    python("""
        for round in range(30):
            ready, tell = os.pipe()
            if not (child := os.fork()):
                threading.Thread(target=time.sleep, args=[999]).start()
                os.close(tell)
                while True:
                    open_socket().close()
            os.close(tell)
            os.read(ready, 1)
            time.sleep(round / 10000)
            os.kill(child, signal.SIGSTOP)
            assert os.WIFSTOPPED(os.waitpid(child, os.WUNTRACED)[1])
            os.kill(child, signal.SIGCONT)
            time.sleep(round / 10000)
            os.kill(child, signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == signal.SIGKILL
        assert works(open_socket())
    """)


@pytest.mark.parametrize("limit, ports", [(32, 2), (64, 8), (256, 50), (512, 64), (1000, 100), (1024, 100)])
def test_a_job_can_lower_its_own_limit(write, limit, ports):
    host = write("h.yaml", f"devices: [{{model: connectx-7, count: {ports}, ports: [{{protocol: roce}}]}}]")
    done = rdmasim("run", "--host", host, "--", "sh", "-c", f"ulimit -n {limit}; rdma link | grep -c netdev; ulimit -Hn")
    assert (done.stdout.split(), done.stderr) == ([str(ports), str(limit)], "")


@pytest.mark.parametrize("threads", ["", SECOND_THREAD])
def test_a_socket_under_a_lowered_limit_has_every_call_and_fault(write, threads):
    python(f"""
        import resource
        {threads}
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
        sock = open_socket()
        sock.bind((77, 0))
        assert sock.fileno() < 40 and sock.getsockname() == (77, 0) and works(sock) and works(sock.dup())
        sock.sendmsg([request(GET, DUMP)], [], 0, KERNEL)
        assert len(drain(lambda: os.read(sock.fileno(), 4096))) == 600

        subprocess.run(["rdmasim", "ctl", "delay", "mlx5_0", "query_port", "forever"], check=True)
        sock.send(request(PORT_GET, 0, u32(1, 0) + u32(3, 1), seq=1))
        sock.send(request(SYS_GET, seq=2))
        assert works(open_socket()) and not select.select([sock], [], [], 0.1)[0]
        subprocess.run(["rdmasim", "ctl", "delay", "mlx5_0", "query_port", "off"], check=True)
        assert [struct.unpack_from("I", sock.recv(4096), 8)[0] for _ in range(2)] == [1, 2]
    """, "--host", write("h.yaml", "devices: [{model: connectx-7, count: 600}]"))


def test_plain_reads_and_writes_at_spare_numbers_are_not_trapped():
    """They go on working when the server has been stopped."""
    python("""
        near, far = socket.socketpair()
        spare = socket.socket(fileno=os.dup2(near.fileno(), 60))
        server = os.getppid()
        os.kill(server, signal.SIGSTOP)
        signal.signal(signal.SIGALRM, lambda *_: (os.kill(server, signal.SIGCONT), os._exit(1)))
        signal.alarm(20)
        assert os.write(60, b"a") + spare.send(b"b") == far.send(b"cd")
        assert os.read(60, 1) + spare.recv(1) == b"cd"
        os.kill(server, signal.SIGCONT)
    """)


def test_a_limit_that_leaves_no_number_is_explained_once():
    done = rdmasim("run", "--", "sh", "-c", "ulimit -n 20; rdma link; rdma dev", status=1)
    assert len(warnings(done)) == 1 and "ulimit -n" in warnings(done)[0]


@pytest.mark.parametrize("threads", ["", SECOND_THREAD])
def test_netlink_works_under_the_profile_of_docker_20(refuse, tmp_path, threads):
    need_tracing()
    done = call(refuse, *OLD_DOCKER_REFUSES, "--", RDMASIM, "run", "--plain", tmp_path, "--", *python_argv(f"""
        import ctypes
        {threads}
        sock = open_socket()
        assert works(sock) and works(sock.dup())
        libc = ctypes.CDLL(None, use_errno=True)
        assert (libc.send(sock.fileno(), 8, 16, 0), ctypes.get_errno()) == (-1, errno.EFAULT)
        subprocess.run(["rdma", "link"], check=True)
    """))
    assert len(done.stdout.splitlines()) == 3 and done.stderr == ""


def test_a_command_that_drops_to_nobody_is_served_without_cap_sys_ptrace(churn):
    need_root()
    need_tracing()
    as_nobody = [*WITHOUT_CAPABILITY, RDMASIM, "run", "--", *NOBODY]
    done = call(*as_nobody, "rdma", "link")
    assert len(done.stdout.splitlines()) == 3 and done.stderr == ""
    with open(churn) as program:  # nobody cannot reach its folder
        done = call(*as_nobody, f"/proc/self/fd/{program.fileno()}", "threads", 9, 20, pass_fds=[program.fileno()])
    assert done.stdout == "20 0\n"


@pytest.mark.parametrize("before, attempt", [("", "open_socket"), ("sock = open_socket()", "lambda: works(sock)")])
def test_a_client_that_cannot_be_read_is_explained_once(before, attempt):
    need_root()
    done = call(*WITHOUT_CAPABILITY, RDMASIM, "run", "--", *python_argv(f"""
        {before}
        os.setuid(65534)
        assert failure({attempt}) and failure({attempt})
    """))
    assert len(warnings(done)) == 1 and "CAP_SYS_PTRACE" in warnings(done)[0]


@pytest.mark.parametrize("threads", ["", SECOND_THREAD])
def test_a_copy_gets_an_ordinary_number_when_the_reserved_ones_are_taken(threads):
    need_tracing()
    done = rdmasim("run", "--", *python_argv(f"""
        import resource
        {threads}
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
        held = [open_socket() for _ in range(4)]
        assert os.dup(held[0].fileno()) < 28
    """))
    assert len(warnings(done)) == 1 and "write() and read()" in warnings(done)[0]


def test_a_paused_client_holds_up_nobody_for_long():
    need_root()
    root = next((path for path in ("/sys/fs/cgroup/unified", "/sys/fs/cgroup") if os.path.exists(f"{path}/cgroup.procs")), None)
    if not root or not os.access(root, os.W_OK):
        missing("this needs to make a control group of version 2")
    python(f"""
        group = "{root}/rdmasim-test-" + str(os.getpid())
        def put(name, value):
            with open(f"{{group}}/{{name}}", "w") as file:
                file.write(str(value))
        os.mkdir(group)
        if not (child := os.fork()):
            {SECOND_THREAD}
            while works(open_socket()):
                pass
            os._exit(1)
        try:
            put("cgroup.procs", child)
            for _ in range(5):
                time.sleep(0.05)
                put("cgroup.freeze", 1)
                subprocess.run(["rdmasim", "ctl", "status"], check=True, timeout=30)
                put("cgroup.freeze", 0)
            time.sleep(0.05)
        finally:
            put("cgroup.freeze", 0)
            os.kill(child, signal.SIGKILL)
            status = os.waitpid(child, 0)[1]
            os.rmdir(group)
        assert status == signal.SIGKILL
    """)


def test_a_copy_that_is_not_served_in_full_is_explained_once():
    done = rdmasim("run", "--", *python_argv("""
        sock = open_socket()
        os.dup2(sock.fileno(), 40), os.dup2(sock.fileno(), 41)
    """))
    assert len(warnings(done)) == 1 and "write() and read()" in warnings(done)[0]


@pytest.mark.slow
def test_a_32_bit_client_is_explained_once(tmp_path):
    need("go")
    if platform.machine() != "x86_64":
        missing("32-bit clients are noticed on x86-64 only")
    (tmp_path / "main.go").write_text("""package main
        import ("os"; "strconv"; "syscall")
        func main() { protocol, _ := strconv.Atoi(os.Args[1]); syscall.Socket(16, 3, protocol) }""")
    env = {**os.environ, "GOARCH": "386", "GO111MODULE": "off", "CGO_ENABLED": "0", "GOFLAGS": ""}
    call("go", "build", "-o", "client", "main.go", cwd=tmp_path, env=env, timeout=600)
    assert rdmasim("run", "--", "./client", 0, cwd=tmp_path).stderr == ""
    done = rdmasim("run", "--", "sh", "-c", "./client 20; ./client 20", cwd=tmp_path)
    assert len(warnings(done)) == 1 and "64 bits" in warnings(done)[0]


def test_a_joiner_outside_the_pid_namespace_is_explained_and_harms_nobody(tmp_path):
    need_root()
    socket = tmp_path / "socket"
    server = subprocess.Popen(["unshare", "-pf", "--mount-proc", "--kill-child", RDMASIM, "serve", "--socket", socket])
    try:
        wait_for(lambda: rdmasim("ctl", "--socket", socket, "status", status=None).returncode == 0)
        done = rdmasim("run", "--socket", socket, "--", "sh", "-c", "rdma link; rdma dev; ibstat -l")
        assert done.stdout.split() == ["mlx4_0", "mlx5_0", "mlx5_1"]
        assert len(warnings(done)) == 1 and "pid namespace" in warnings(done)[0]
        rdmasim("ctl", "--socket", socket, "status")
    finally:
        server.kill()
        server.wait()


def test_a_proc_of_another_pid_namespace_is_never_trusted():
    need_root()
    done = call("unshare", "-pf", RDMASIM, "run", "--", "rdma", "link", status=1)
    assert len(warnings(done)) == 1 and "--mount-proc" in warnings(done)[0]


@pytest.mark.parametrize("use", ["failure(sock.send, page) == 'EFAULT'", "failure(sock.sendmsg, [b'ab', page]) == 'EFAULT'",
                                 "page[:2] == b'28' and sock.send(page)"])
def test_a_mapped_file_of_the_host_cannot_block_the_server(use):
    python(f"""
        import mmap
        page = mmap.mmap(os.open("/sys/class/infiniband/mlx5_0/fw_ver", 0), 4096, mmap.MAP_PRIVATE, mmap.PROT_READ)
        sock = open_socket()
        assert {use}
        assert works(open_socket())
    """)


@pytest.mark.parametrize("code, told, not_told", [(errno.EINVAL, "gVisor", "5.19"), (errno.EBUSY, "WSL2", "nested")])
def test_a_refused_listener_is_given_its_true_cause(refuse, code, told, not_told):
    done = call(refuse, f"seccomp={code}", "--", RDMASIM, "run", "--", "true", status=125)
    assert told in done.stderr and not_told not in done.stderr


def test_only_a_nested_run_is_called_nested():
    assert "nested" in rdmasim("run", "--", RDMASIM, "run", "--", "true", status=125).stderr
