"""`run --strict`: a command that succeeds without meeting a fault has tested nothing."""

import signal
import subprocess

import pytest
from support import CLASS, PATIENCE, RDMASIM, need, rdmasim, wait_for

RATE = f"{CLASS}/mlx5_0/ports/1/rate"
BAD_RATE = "file mlx5_0/1 rate error EINVAL"
READ_RATE = f"cat {RATE} || true"


def missed(script, *flags):
    """The faults that `run --strict` names. It must give 125 if there are any, and else 0."""
    done = rdmasim("run", "--strict", *flags, "--", "sh", "-ec", script, status=None)
    named = [line[2:] for line in done.stderr.splitlines() if line.startswith("  ")]
    assert done.returncode == (125 if named else 0), done.stderr
    return named


def test_a_host_without_faults_passes():
    assert missed("true") == []


def test_only_the_faults_that_were_not_hit_are_named():
    other = "fail mlx5_0 netlink:PORT_GET EIO"
    assert missed(READ_RATE, "--do", BAD_RATE) == []
    assert missed(READ_RATE, "--do", BAD_RATE, "--do", other) == [other]
    assert missed(f"rdmasim ctl {other}; rdmasim ctl {BAD_RATE}") == [other, BAD_RATE]


def test_without_the_option_nothing_is_said():
    assert rdmasim("run", "--do", BAD_RATE, "--", "true").stderr == ""


@pytest.mark.parametrize("script, status", [("exit 3", 3), ("kill -TERM $$", -signal.SIGTERM)])
def test_a_failure_is_passed_on_as_it_is(script, status):
    assert rdmasim("run", "--strict", "--do", BAD_RATE, "--", "sh", "-c", script, status=status).stderr == ""


def test_the_report_reaches_a_pipe_that_the_command_has_long_closed():
    assert missed("exec >&- 2>&-; sleep 0.6", "--do", BAD_RATE) == [BAD_RATE]


def test_a_fault_whose_turn_never_came_is_missed():
    assert missed(READ_RATE, "--do", f"{BAD_RATE} after=1") == [f"{BAD_RATE} after=1"]
    assert missed(READ_RATE, "--do", "unplug mlx5_0 after=1") == ["unplug mlx5_0 after=1"]
    assert missed(READ_RATE, "--do", f"{BAD_RATE} times=5") == []


def test_one_target_of_a_pattern_is_enough():
    assert missed(READ_RATE, "--host", "gpu-ib-8", "--do", "file */1 rate absent") == []


@pytest.mark.parametrize("lift", ["file mlx5_0/1 rate off", "reset"])
def test_a_lifted_fault_must_have_been_hit_before(lift):
    assert missed(f"{READ_RATE}; rdmasim ctl {lift}", "--do", BAD_RATE) == []
    assert missed(f"rdmasim ctl {lift}; {READ_RATE}", "--do", BAD_RATE) == [f"{BAD_RATE} (lifted or replaced)"]


def test_a_refused_action_is_no_fault():
    assert missed("rdmasim ctl file mlx5_0/1 no_such_file absent || true") == []


@pytest.mark.parametrize("action", [
    "fail * query_port EIO",
    "fail * process_mad EIO",
    "fail * get_hw_stats EIO",
    "fail * netlink:GET EIO",
    "file * * absent",
    "file * device/* absent",
    "file * device/net/* absent",
    "file * device/infiniband_mad absent",
    "file */1 counters/* text 1",
    "unplug * after=0",
])
def test_rdmasim_itself_hits_nothing(action):
    own_work = "for words in status accesses 'get mlx5_0/1 rate' 'link mlx5_0/1 down' 'add mlx5_0/1 counters/symbol_error 1'; do"
    assert missed(f"{own_work} rdmasim ctl $words; done", "--host", "gpu-ib-8", "--do", action) == [action]


def test_the_rules_of_a_host_file_count_but_not_those_of_a_model(write):
    path = write("host.yaml", """
        devices:
          - model: connectx-7
            count: 2
            files:
              ports/1/rate: {error: EINVAL}
              board_id: null
          - model: hfi1
            files:
              serial: none
    """)
    rate, board, serial = (
        f"{path}:5: file mlx5_0 ports/1/rate error EINVAL",
        f"{path}:6: file mlx5_0 board_id absent",
        f"{path}:9: file hfi1_0 serial text ...",
    )
    assert missed("true", "--host", path) == [rate, board, serial]
    assert missed(f"cd {CLASS}; ls mlx5_1/; cat hfi1_0/serial; rdmasim ctl reset", "--host", path) == [rate]
    assert missed(f"rdmasim ctl file '*' ports/1/rate off; {READ_RATE}", "--host", path) == [rate, board, serial]


def test_a_scenario_must_reach_each_of_its_faults(write):
    path = write("faults.scenario", f"""
        1s {BAD_RATE}
        2s file mlx5_0/1 rate off
        3s link mlx5_0/1 down
    """)
    flags = "--clock", "manual", "--scenario", path
    assert missed(READ_RATE, *flags) == [f"{path}:1: {BAD_RATE} (its time had not come)"]
    assert missed("rdmasim ctl advance 1s", *flags) == [BAD_RATE]
    assert missed(f"rdmasim ctl advance 1s; {READ_RATE}", *flags) == []


def test_a_long_list_is_cut_and_text_stays_on_its_line():
    named = missed("""
        rdmasim ctl file mlx5_0 fw_ver text "$(printf 'a\\033[2J\\nb')"
        for n in $(seq 24); do rdmasim ctl file mlx5_0 added$n text 1; done
    """)
    assert len(named) == 21 and named[-1] == "and 5 more"
    assert "\x1b" not in named[0] and named[0].endswith('b"')


def test_a_joined_command_must_itself_meet_the_faults_in_place(serve):
    host = serve()
    joined = "--socket", host.socket
    assert missed("true", *joined, "--do", BAD_RATE) == [BAD_RATE]
    assert missed(READ_RATE, *joined) == []
    assert missed("true", *joined) == [BAD_RATE]
    assert missed("rdmasim ctl file mlx5_0/1 rate off", *joined) == [f"{BAD_RATE} (lifted or replaced)"]
    assert missed("true", *joined) == []


def test_a_joined_command_need_not_meet_what_is_over_or_still_to_come(serve, write):
    path = write("host.yaml", "devices: [{model: connectx-7, files: {board_id: null}}]")
    host = serve("--host", path, "--clock", "manual", "--scenario", write("later.scenario", f"1s {BAD_RATE}"))
    host.ctl("file", "mlx5_0", "board_id", "off")
    host.ctl(*BAD_RATE.split(), "times=1")
    host.shell(READ_RATE)
    assert missed("true", "--socket", host.socket) == []


def test_a_joined_host_that_has_gone_is_no_success(serve, tmp_path):
    host = serve()
    argv = [RDMASIM, "run", "--strict", "--socket", host.socket, "--", "sh", "-c", f": >{tmp_path}/began; read line"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        wait_for((tmp_path / "began").exists, "the command")
        assert host.stop() == 0
        errors = run.communicate("go\n", timeout=PATIENCE)[1]
    assert run.returncode == 125 and "--strict cannot learn which faults were hit" in errors


@pytest.mark.parametrize("action", ["file mlx5_0 fw_ver text 1 times=1", "file mlx5_0 fw_ver delay 1s", "unplug mlx5_0 after=1"])
def test_plain_files_refuse_what_would_count_or_hold_their_reads(tmp_path, action):
    assert "a plain file cannot" in rdmasim("run", "--plain", tmp_path, "--do", action, "--", "true", status=125).stderr


def test_with_plain_files_netlink_counts_and_reads_do_not(tmp_path):
    need("rdma")
    plain = "--plain", tmp_path / "tree"
    assert missed("rdma link || true", *plain, "--do", "fail mlx5_0 netlink:PORT_GET EIO") == []
    script = "cat $RDMASIM_SYSFS/class/infiniband/mlx5_0/fw_ver"
    done = rdmasim("run", "--strict", *plain, "--do", "file mlx5_0 fw_ver text 1", "--", "sh", "-c", script, status=125)
    assert done.stdout == "1\n" and "With --plain, rdmasim does not see which files are read" in done.stderr
