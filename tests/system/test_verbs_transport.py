"""How the devices of verbs reach a command: their descriptors, their end, and what stays untouched."""

import errno
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from pairs import PAIR_FUNCTION, isolated
from support import RDMASIM, call, need, rdmasim, wait_for
from transport import DOCKER_REFUSES, python_argv, started

both_transports = pytest.mark.parametrize("transport", ["fuse", "trap"])
PRELUDE = "\n        import ctypes, errno, fcntl, mmap, resource, stat\n        from ibv import *"
PINGPONG = "ibv_rc_pingpong -e -c -n 20 -s 20000 -g 0 -d mlx5_0"
PINGPONG_PAIR = f"{PAIR_FUNCTION} pair '{PINGPONG}' '{PINGPONG} 127.0.0.1'"


@pytest.fixture(autouse=True)
def tools():
    need("ibv_devinfo", "ibv_rc_pingpong", "rdma")


def client(script):
    return python_argv(PRELUDE + script)


def run(script, transport, *flags):
    """Runs a script that has clients/ibv.py at hand. Its assertions are the test's."""
    done = rdmasim("run", "--transport", transport, *flags, "--", *client(script))
    assert done.stderr == ""


@both_transports
def test_an_ordinary_user_moves_data(user, transport):
    argv = user.argv(user.program, "run", "--transport", transport, "--", "sh", "-ec", PINGPONG_PAIR)
    assert call(*isolated(*argv), cwd=user.home, env=user.env).stdout.count("20 iters in") == 2


def test_data_moves_where_docker_refuses_the_calls_that_copy_memory(refuse):
    refused = [*DOCKER_REFUSES, f"process_vm_readv={errno.EPERM}", f"process_vm_writev={errno.EPERM}"]
    done = call(*isolated(refuse, *refused, "--", RDMASIM, "run", "--", "sh", "-ec", PINGPONG_PAIR),
                env={**os.environ, "RDMASIM_TRANSPORT": "auto"})
    assert done.stdout.count("20 iters in") == 2


def test_data_moves_between_commands_that_joined_one_host(serve):
    join = f"{RDMASIM} run --socket {serve().socket} --transport"
    script = f"{PAIR_FUNCTION} pair '{join} fuse -- {PINGPONG}' '{join} trap -- {PINGPONG} 127.0.0.1'"
    assert call(*isolated("sh", "-ec", script)).stdout.count("20 iters in") == 2


@both_transports
def test_an_open_device_is_the_character_device_of_its_node(transport):
    run("""
        for path in UVERBS, RDMA_CM:
            fd, node = os.open(path, FLAGS), os.stat(path)
            for copy in fd, os.dup(fd), libc.dup(fd), fcntl.fcntl(fd, fcntl.F_DUPFD, 0):
                opened = os.fstat(copy)
                assert stat.S_ISCHR(opened.st_mode) and opened.st_rdev == node.st_rdev
                assert errno_of(os.read, copy, 1) == errno.EINVAL
                assert errno_of(os.write, copy, b"x") == errno.EINVAL
            assert not os.get_inheritable(fd)
            assert errno_of(os.ftruncate, fd, 0) != 0

            extended, at_empty_path = ctypes.create_string_buffer(256), 0x1000
            assert libc.statx(fd, b"", at_empty_path, 0x7ff, extended) == 0
            assert struct.unpack_from("H", extended, 28) == (node.st_mode,)
            assert os.makedev(*struct.unpack_from("II", extended, 128)) == node.st_rdev
        assert errno_of(os.open, "/dev/infiniband/uverbs99", FLAGS) == errno.ENOENT
        """, transport)


@both_transports
def test_a_context_lasts_as_long_as_any_descriptor_or_mapping(transport):
    run("""
        declare(libc.mmap, c_void_p, c_void_p, c_size_t, c_int, c_int, c_int, ctypes.c_long)
        declare(libc.munmap, c_int, c_void_p, c_size_t)
        context = context_with_pd()
        copy = os.dup(context[0].cmd_fd)
        pages = libc.mmap(None, 4096, mmap.PROT_READ, mmap.MAP_SHARED, copy, 0)
        close_device(context)
        assert count() == 1
        os.close(copy)
        assert count() == 1
        libc.munmap(pages, 4096)
        assert count() == 0
        """, transport)


@both_transports
def test_a_context_follows_forks_threads_and_descriptors_that_are_passed(transport):
    run("""
        context = context_with_pd()
        if os.fork() == 0:
            os._exit(0 if alloc_pd(context) else 1)
        assert os.wait()[1] == 0 and count() == 2

        threads = [threading.Thread(target=context_with_pd) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert count() == 6

        sender, receiver = socket.socketpair()
        socket.send_fds(sender, [b"x"], [context[0].cmd_fd])
        context[0].cmd_fd = socket.recv_fds(receiver, 1, 1)[1][0]
        assert alloc_pd(context) and count() == 7
        """, transport)


@both_transports
def test_a_thread_registers_memory_after_the_main_thread_has_ended(transport):
    run("""
        def work():
            try:
                while "State:\\tZ" not in open(f"/proc/{os.getpid()}/status").read():
                    time.sleep(0.01)
                pd, buffer = alloc_pd(context_with_pd()), ctypes.create_string_buffer(100000)
                assert reg_mr(pd, buffer, len(buffer), LOCAL_WRITE)
                assert not reg_mr(pd, 4096, 4096, LOCAL_WRITE) and ctypes.get_errno() == errno.EFAULT
                os._exit(0)
            finally:
                os._exit(1)

        threading.Thread(target=work).start()
        libc.pthread_exit(None)
        """, transport)


def test_a_copy_at_a_chosen_number_is_served_or_earns_a_warning():
    script = """
        channel = create_event_channel()
        channel[0] = os.dup2(channel[0], 20)
        print(create_id(channel, byref(c_void_p()), None, 0x106))  # RDMA_PS_TCP
        """
    traced, mounted = (rdmasim("run", "--transport", name, "--", *client(script)) for name in ("trap", "fuse"))
    assert (traced.stdout, traced.stderr) == ("0\n", "")
    assert mounted.stdout == "-1\n" and "only ioctl() and mmap() work on the copy" in mounted.stderr


@both_transports
def test_a_context_goes_at_an_exec_and_at_a_kill(transport):
    run("""
        def start_holder(then):
            ready, told = os.pipe()
            if (pid := os.fork()) == 0:
                context_with_pd()
                os.dup2(told, 1)
                then()
            assert os.read(ready, 1)
            return pid

        start_holder(lambda: os.execlp("sh", "sh", "-c", "echo"))
        assert count() == 0
        os.wait()

        holder = start_holder(lambda: (os.write(1, b"x"), signal.pause()))
        assert count() == 1
        os.kill(holder, signal.SIGKILL)
        os.wait()
        assert count() == 0
        """, transport)


@both_transports
def test_a_command_holds_hundreds_of_contexts_under_the_usual_soft_limit(transport):
    run("""
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(1024, hard), hard))
        contexts = [context_with_pd() for _ in range(150)]
        threading.Thread(target=signal.pause, daemon=True).start()
        contexts += [context_with_pd() for _ in range(150)]
        assert count() == 300
        for context in contexts:
            close_device(context)
        assert count() == 0
        """, transport)


@both_transports
@pytest.mark.parametrize("waiter", ["alone", "main", "other"])
def test_a_wait_for_an_event_of_rdma_cm_honours_sa_restart(transport, waiter):
    run(f"""
        channel, results = create_event_channel(), []
        os.set_blocking(channel[0], False)
        assert wait_for_cm_event(channel) == errno.EAGAIN
        os.set_blocking(channel[0], True)

        # The child sends SIGUSR2, which ends the wait, only after two handlers of SIGUSR1 have run.
        handled, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup)
        for number in signal.SIGUSR1, signal.SIGUSR2:
            signal.signal(number, lambda *_: None)
        signal.siginterrupt(signal.SIGUSR1, False)
        told, tell = os.pipe()
        if (child := os.fork()) == 0:
            tid = int(os.read(told, 16))
            for number in signal.SIGUSR1, signal.SIGUSR1, signal.SIGUSR2:
                while "seccomp" not in open(f"/proc/{{tid}}/wchan").read():
                    time.sleep(0.01)
                # The server takes calls in order, so after this open it has parked the write.
                os.close(os.open("/dev/null", FLAGS))
                os.kill(os.getppid(), number)
                os.read(handled, 1)
            os._exit(0)

        def wait():
            os.write(tell, b"%d" % threading.get_native_id())
            results.append(wait_for_cm_event(channel))

        if "{waiter}" == "other":
            thread = threading.Thread(target=wait)
            thread.start()
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGUSR2])
            thread.join()
        else:
            if "{waiter}" == "main":
                threading.Thread(target=time.sleep, args=[1000], daemon=True).start()
            wait()
        assert results == [errno.EINTR] and os.waitpid(child, 0)[1] == 0
        """, transport)


@both_transports
def test_no_verbs_lists_the_devices_and_opens_none(serve, transport):
    script = """
        assert get_device_list(None)[0] and not open_device(get_device_list(None)[0])
        assert [errno_of(os.open, path, FLAGS) for path in (UVERBS, RDMA_CM)] == [errno.EACCES] * 2
        """
    run(script, transport, "--no-verbs")
    run(script, transport, "--no-verbs", "--socket", serve().socket)


def test_no_verbs_leaves_opens_untrapped(serve):
    host = serve()
    argv = python_argv("print(flush=True); input(); os.open('/dev/null', os.O_RDWR | os.O_CLOEXEC); print(flush=True)")
    with started("run", "--socket", host.socket, "--transport", "fuse", "--no-verbs", "--", *argv,
                 stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as command:
        assert command.stdout.readline()
        host.process.send_signal(signal.SIGSTOP)
        try:
            command.stdin.write(b"\n")
            assert command.stdout.readline()
        finally:
            host.process.send_signal(signal.SIGCONT)
        assert command.wait() == 0


@both_transports
def test_other_files_are_unharmed(tmp_path, transport):
    (tmp_path / "uverbs0").write_text("data")
    run(f"""
        device = os.open(UVERBS, FLAGS)
        assert errno_of(os.open, "{tmp_path}/none", FLAGS) == errno.ENOENT
        assert stat.S_ISCHR(os.fstat(os.open("/dev/null", FLAGS)).st_mode)
        os.close(os.open("/dev/infiniband/umad0", FLAGS))

        memfd = os.memfd_create("rdmasim-4000000000000000")
        os.pwrite(memfd, b"data", 0)
        for own in os.open("{tmp_path}/uverbs0", FLAGS), memfd:
            # This takes the place of the device, at a number whose calls are trapped.
            fd = os.dup2(own, device)
            assert os.read(fd, 9) == b"data" and os.write(fd, b"!") == 1
            assert stat.S_ISREG(os.fstat(fd).st_mode) and os.fstat(fd).st_size == 5
            assert errno_of(fcntl.ioctl, fd, 0xC0181B01, bytes(24)) == errno.ENOTTY
        """, transport)


@both_transports
def test_an_open_waits_and_fails_on_request_and_a_node_goes_with_its_device(transport):
    run(f"""
        def act(*words):
            subprocess.run(["{RDMASIM}", "ctl", *words], check=True)

        device = get_device_list(None)[0]
        act("delay", "mlx5_0", "open_device", "20ms")
        assert open_device(device)
        act("fail", "mlx5_0", "open_device", "EIO")
        assert not open_device(device)
        act("unplug", "mlx5_0")
        assert errno_of(os.open, UVERBS, FLAGS) == errno.ENOENT
        """, transport, "--strict")


def test_a_client_that_is_not_dumpable_is_told_why_it_cannot_open_a_device(user):
    script = """if True:
        import ctypes, os
        ctypes.CDLL(None).prctl(4, 0)  # PR_SET_DUMPABLE
        os.open("/dev/infiniband/uverbs0", os.O_RDWR | os.O_CLOEXEC)"""
    done = user.call(user.program, "run", "--transport", "fuse", "--", "/usr/bin/python3", "-c", script, status=1)
    assert "cannot use verbs" in done.stderr and "not dumpable" in done.stderr
    assert "PermissionError" in done.stderr


def test_a_small_limit_on_the_size_of_files_is_named():
    done = call("sh", "-c", 'ulimit -f 20000; exec "$@"', "sh", RDMASIM, "run", "--", "ibv_devinfo", status=None)
    assert done.returncode >= 0 and "Raise `ulimit -f`" in done.stderr


def wakeups(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return [line for line in lines if "ctxt_switches" in line]


def held_by(pid):
    links = [os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()]
    return [link for link in links if "memfd" in link or "inotify" in link or link.endswith("/mem")]


def test_the_server_holds_nothing_before_an_open_and_sleeps_once_no_qp_is_left(serve):
    host = serve()
    pid = host.process.pid
    assert held_by(pid) == []
    call(*isolated(RDMASIM, "run", "--socket", host.socket, "--", "sh", "-ec", PINGPONG_PAIR))

    def sleeps():
        before = wakeups(pid)
        time.sleep(0.3)
        return wakeups(pid) == before

    wait_for(sleeps, "the server to sleep")
    assert held_by(pid) == ["anon_inode:inotify"]


def test_a_server_ends_cleanly_while_a_command_has_files_open(serve):
    host = serve()
    script = """
        context, channel = context_with_pd(), create_event_channel()
        print(flush=True)
        assert os.read(context[0].async_fd, 16) == b"" and not alloc_pd(context)
        """
    with host.start(*client(script), stdout=subprocess.PIPE) as command:
        assert command.stdout.readline()
        assert host.stop() == 0
        assert command.wait() == 0


@both_transports
def test_other_files_still_open_after_the_server_has_ended(serve, transport):
    host = serve()
    script = """
        print(flush=True)
        input()
        os.close(os.open("/dev/null", FLAGS))
        assert errno_of(os.open, UVERBS, FLAGS)
        """
    with started("run", "--socket", host.socket, "--transport", transport, "--", *client(script),
                 stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as command:
        assert command.stdout.readline()
        assert host.stop() == 0
        command.stdin.write(b"\n")
        assert command.wait() == 0
