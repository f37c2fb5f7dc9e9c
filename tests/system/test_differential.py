"""Random sequences that the real kernel has answered, replayed. See tests/differential."""

import gzip
import sys

import pytest
from support import RDMASIM, ROOT, need

sys.path.insert(0, str(ROOT / "tests/differential"))
import differ
from generate import Generator

RECORDINGS = sorted((ROOT / "tests/differential/recorded").glob("*.txt.gz"))


@pytest.fixture(scope="module")
def executor(tmp_path_factory):
    need("cc")
    return differ.build_executor(tmp_path_factory.mktemp("executor"))


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.name.split(".")[0])
def test_answers_are_the_kernels(recording, executor):
    count, differences = differ.replay(recording, RDMASIM, executor)
    assert count > 0
    assert not differences, "\n".join(differences)


def test_a_wrong_answer_is_noticed(executor, tmp_path):
    operation = "fileprobe mlx5_0/ports/1/lid r read=9"
    answer = 'open mlx5_0/ports/1/lid r -> 0\n  read=9 -> 5 "0x1b\\n"\n'
    recording = tmp_path / "standard-0.txt.gz"
    recording.write_bytes(gzip.compress(f"$ {operation}\n{answer}".encode()))
    count, [difference] = differ.replay(recording, RDMASIM, executor)
    assert count == 1
    assert '+  read=9 -> 5 "0x1a\\n"' in difference


def test_a_seed_gives_one_sequence():
    first, again, other = (Generator(differ.HOSTS["odd"], n).sequence(300) for n in (1, 1, 2))
    assert first == again != other
