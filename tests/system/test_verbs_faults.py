"""Faults of verbs as programs meet them, the example that recovers, and the sweep of both."""

import json
import shutil

import pytest
from pairs import with_pairs
from support import ROOT, call, need, rdmasim, shell, wait_for
from transport import build

HOST = "--host", "gpu-ib-8"
VERBS = ["open_device", "alloc_pd", "reg_mr", "create_cq", "create_qp", "modify_qp"]
DONE = "done: 4194304 bytes have arrived intact"
FLUSHED = "Work Request Flushed Error"


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    need("make")
    folder = shutil.copytree(ROOT / "examples/verbs", tmp_path_factory.mktemp("example") / "verbs")
    call("make", "-C", folder, "CFLAGS=-O2 -Wall -Wextra -Werror")
    return folder


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return build(tmp_path_factory.mktemp("work"), "work", "-libverbs")


def recover(example, action, *flags, **options):
    argv = example / "recover", "mlx5_0", "mlx5_1"
    return rdmasim("run", *(flags or HOST), "--strict", "--do", action, "--", *argv, **options)


def test_the_example_recovers_from_a_link_that_drops_in_the_middle(example):
    assert call("make", "-s", "--no-print-directory", "-C", example, "check").stdout.splitlines() == [
        "sending from chunk 0",
        "mlx5_0: port error",
        "chunk 100: transport retry counter exceeded; 15 more flushed",
        "waiting for the link",
        "mlx5_0: port active",
        "sending from chunk 100",
        DONE,
    ]


@pytest.mark.parametrize(
    "device, status", [("mlx5_0", FLUSHED), ("mlx5_1", "transport retry counter exceeded")], ids=["sender", "receiver"]
)
def test_a_qp_fails_after_its_number_of_messages_on_any_clock(example, device, status):
    done = recover(example, f"qp error {device} any after_messages=7", "--host", "gpu-roce-8", "--clock", "manual")
    assert done.stdout.splitlines() == [
        "sending from chunk 0",
        f"{device}: local work queue catastrophic error",
        f"chunk 7: {status}; 15 more flushed",
        "sending from chunk 7",
        DONE,
    ]


@pytest.mark.parametrize("device", ["mlx5_0", "mlx5_1"])
def test_an_adapter_goes_with_work_in_flight(example, device):
    done = recover(example, f"unplug {device} after_messages=50", status=1)
    assert f"{device}: local catastrophic error" in done.stdout
    assert done.stderr == f"recover: {device} has gone\n"


def test_perftest_loses_its_link_after_exactly_that_many_writes():
    need("ib_write_bw")
    script = """
        pair 'ib_write_bw -F -u 8 -n 500 -d mlx5_1' 'ib_write_bw -F -u 8 -n 500 -d mlx5_0 127.0.0.1' || true
        rdmasim ctl get mlx5_1/1 hw_counters/rx_write_requests
    """
    output = with_pairs(script, *HOST, "--strict", "--do", "link mlx5_1/1 down after_messages=123")
    assert "Failed status 12" in output
    assert output.endswith("\n123\n")


def test_qp_error_flushes_a_program_s_qp(work):
    action = "rdmasim ctl qp error mlx5_1 $RECEIVER_QPN; rdma resource show qp link mlx5_1/1 lqpn $RECEIVER_QPN"
    listed, *lines = shell(f"{work} mlx5_0 mlx5_1 send '{action}'", *HOST).splitlines()
    assert "state ERR" in listed
    assert lines == [
        "sender: transport retry counter exceeded",
        *[f"sender: {FLUSHED}"] * 2,
        *[f"receiver: {FLUSHED}"] * 3,
        "receiver: event local work queue catastrophic error",
    ]


def test_traffic_counts_on_a_program_s_qp(work):
    actions = """
        rdma statistic qp bind link mlx5_1/1 lqpn $RECEIVER_QPN
        rdmasim ctl traffic mlx5_1/1 rx=8Mb/s size=1000 qp=$RECEIVER_QPN
        rdmasim ctl advance 2s
        rdma -j statistic qp show link mlx5_1/1
    """
    output = shell(f"{work} mlx5_0 mlx5_1 write '{actions}'", *HOST, "--clock", "manual")
    assert json.loads(output.splitlines()[0])[0]["rx_write_requests"] == 2000


@pytest.mark.parametrize("verb", VERBS)
def test_a_verb_gives_its_errno(example, verb):
    done = recover(example, f"fail mlx5_1 {verb} EIO", status=1)
    assert done.stderr.endswith(f"recover: ibv_{verb}: Input/output error\n")


@pytest.mark.parametrize(
    "fault, is_logged",
    [("reg_mr EIO", True), ("create_qp ENOMEM", True), ("reg_mr ENOMEM", False), ("alloc_pd EAGAIN", False),
     ("modify_qp ETIMEDOUT", False)],
)
def test_the_kernel_log_blames_the_firmware_only_for_its_own_errors(work, fault, is_logged):
    log = shell(f"! {work} mlx5_0 mlx5_1 write 2>/dev/null; dmesg", *HOST, "--strict", "--do", f"fail mlx5_0 {fault}")
    assert ("mlx5_cmd_out_err" in log or "wait_func" in log) == is_logged


@pytest.mark.parametrize("verb", VERBS)
def test_a_window_lets_the_other_calls_pass(work, verb):
    uses = 3 if verb == "modify_qp" else 1
    script = f"""
        for round in 1 2 3; do {work} mlx5_0 mlx5_1 write >/dev/null 2>&1 && echo passed || echo failed; done
        rdmasim ctl status --json
    """
    *rounds, status = shell(script, *HOST, "--do", f"fail mlx5_0 {verb} ENOMEM after={uses} times=1").splitlines()
    assert rounds == ["passed", "failed", "passed"]
    assert json.loads(status)["faults"][0]["hits"] == 1


def test_a_verb_waits_until_its_delay_is_lifted(work, serve):
    host = serve(*HOST)
    for verb in VERBS:
        host.ctl("delay", "mlx5_1", verb, "forever")
    program = host.start(work, "mlx5_0", "mlx5_1", "write")
    for verb in VERBS:
        wait_for(lambda: json.loads(host.ctl("status", "--json").stdout)["faults"][0]["hits"], verb)
        assert program.poll() is None
        host.ctl("delay", "mlx5_1", verb, "off")
    assert program.wait() == 0


def test_strict_names_a_plan_whose_messages_never_came(example):
    done = recover(example, "link mlx5_0/1 down after_messages=256", status=125)
    assert DONE in done.stdout
    assert "link mlx5_0/1 down after_messages=256" in done.stderr


@pytest.mark.parametrize("action", ["fail mlx5_0 reg_mr EIO", "qp error mlx5_0 any after_messages=1"])
def test_without_verbs_their_faults_get_a_warning(action):
    assert "cannot fire" in rdmasim("run", "--no-verbs", "--do", action, "--", "true").stderr
    assert rdmasim("run", "--do", action, "--", "true").stderr == ""


@pytest.mark.parametrize("action", ["link {}/1 down", "qp error {} any", "unplug {}"])
def test_a_plan_for_a_device_that_moves_no_data_gets_a_warning(action):
    def warning(device):
        return rdmasim("run", "--do", f"{action.format(device)} after_messages=1", "--", "true").stderr

    assert "cannot fire: only mlx5 and rxe" in warning("mlx4_0")
    assert warning("mlx*") == ""


def test_a_scenario_may_name_a_qp_that_comes_later(tmp_path):
    (tmp_path / "s").write_text("1s qp error mlx5_0 100\n2s qp error mlx5_0 999\n")
    script = "rdmasim ctl qp create mlx5_0/1 RC; rdmasim ctl advance 2s; rdma resource show qp link mlx5_0/1 lqpn 100"
    done = rdmasim("run", "--clock", "manual", "--scenario", tmp_path / "s", "--", "sh", "-ec", script)
    assert "state ERR" in done.stdout
    assert "s:2: mlx5_0: it has no qp 999" in done.stderr


def sweep(*argv):
    done = rdmasim("sweep", "--json", "--timeout", "4s", *argv, status=None)
    assert done.returncode in (0, 1), done.stderr
    return {case["action"]: case["verdict"] for case in json.loads(done.stdout)["cases"]}


@pytest.mark.slow
def test_a_sweep_of_ibv_devinfo_reaches_the_open():
    need("ibv_devinfo")
    verdicts = sweep(*HOST, "--", "ibv_devinfo", "-d", "mlx5_0")
    assert verdicts["fail mlx5_0 open_device EIO"] == "reported"
    assert verdicts["delay mlx5_0 open_device forever"] == "hung"
    assert not [action for action in verdicts if "reg_mr" in action or "after_messages" in action]


@pytest.mark.slow
def test_a_sweep_of_the_example_reaches_each_verb_and_the_work_in_flight(example):
    verdicts = sweep("--host", "gpu-roce-8", "--", example / "recover", "mlx5_0", "mlx5_1")
    for verb in VERBS:
        assert verdicts[f"fail mlx5_0 {verb} EIO"] == "reported"
        assert verdicts[f"delay mlx5_0 {verb} forever"] == "hung"
    assert verdicts["fail mlx5_0 modify_qp ETIMEDOUT after=1"] == "reported"
    assert verdicts["link mlx5_0/1 down after_messages=128"] == "hung"  # it waits longer than the time-out
    assert verdicts["qp error mlx5_0 any after_messages=128"] == "survived"
    assert verdicts["unplug mlx5_0 after_messages=128"] == "reported"


@pytest.mark.parametrize(
    "action, hint", [("set mlx5_0 max_qp 8", "write verbs/max_qp"), ("fail mlx5_0 ibv_reg_mr ENOMEM", "write reg_mr")]
)
def test_a_near_miss_gets_a_hint(action, hint):
    assert hint in rdmasim("run", *HOST, "--do", action, "--", "true", status=125).stderr
