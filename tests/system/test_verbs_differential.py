"""Random verbs that the real Soft-RoCE has answered, replayed. See tests/differential/verbs."""

import gzip
import sys

import pytest
from support import RDMASIM, ROOT, need

sys.path.insert(0, str(ROOT / "tests/differential/verbs"))
import verbs_differ
from episodes import sequence

RECORDINGS = sorted((ROOT / "tests/differential/verbs/recorded").glob("*.txt.gz"))


@pytest.fixture(scope="module")
def executor(tmp_path_factory):
    need("cc")
    return verbs_differ.build_executor(tmp_path_factory.mktemp("executor"))


def differences(recording, executor, device):
    episodes = verbs_differ.replay(recording, RDMASIM, executor, device)
    assert episodes
    return [verbs_differ.describe(theirs, ours) for theirs, ours in episodes if theirs != ours]


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.name.split(".")[0])
def test_every_answer_of_rxe_is_the_kernels(recording, executor):
    assert differences(recording, executor, "rxe0") == []


@pytest.mark.parametrize("device, recording", [("mlx5_0", 0), ("mlx5_1", 1)], ids=["infiniband", "roce"])
def test_a_connectx_moves_the_same_data(device, recording, executor):
    assert differences(RECORDINGS[recording], executor, device) == []


@pytest.mark.parametrize("device", ["rxe0", "mlx5_0"])
def test_a_wrong_checksum_is_noticed(device, executor, tmp_path):
    recording = tmp_path / "0.txt.gz"
    recording.write_bytes(gzip.compress(b"$ open\n$ settle\n  states\n  checksum 0\n$ close\n  ok\n"))
    [difference] = differences(recording, executor, device)
    assert "\n-  checksum 0\n+  checksum " in difference


def test_a_seed_gives_one_sequence():
    assert sequence(1, 20) == sequence(1, 20) != sequence(2, 20)
