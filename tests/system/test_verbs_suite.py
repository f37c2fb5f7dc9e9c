"""rdma-core's own test suite, unmodified. See tests/verbs. A skip is not a pass."""

import sys
from fnmatch import fnmatch

import pytest
from support import PATIENCE, ROOT, missing, need, rdmasim

HERE = ROOT / "tests/verbs"
sys.path.insert(0, str(HERE))
import suite

pytestmark = pytest.mark.slow

RECORDED = suite.read(suite.RECORDING)
PASS_ON_THE_KERNEL = {name for name, outcome in RECORDED.items() if outcome.verdict == "pass"}

# The tests that pass on the real rxe and skip on a model, each with its reason.
LEFT_OUT_ON_ROCE = {
    "test_qpex.QpExTestCase.test_qp_ex_rc_atomic_write": "mlx5 has no atomic write",
}
LEFT_OUT_ON_INFINIBAND = LEFT_OUT_ON_ROCE | {
    "test_addr.AHTest.test_create_ah_roce": "it is for RoCE",
    "test_device.DeviceTest.test_query_gid_ex_bad_flow": "an InfiniBand port has no empty GID",
}

# The tests that skip on the real rxe and pass on a ConnectX, with their number.
ONLY_ON_CONNECTX = {
    "test_mlx5_cq.DvCqTest.test_dv_cq_cqe_size_*": 4,
    "test_mlx5_cq.DvCqTest.test_dv_cq_padding*": 2,
    "test_mlx5_cq.DvCqTest.test_dv_cq_traffic": 1,
    "test_mlx5_huge_page.*": 2,
    "test_mlx5_raw_wqe.*": 1,
    "test_mlx5_timestamp.*": 2,
    "test_mlx5_uar.*": 1,
    "test_mr.MRTest.test_mr_rereg_*": 4,
    "test_parent_domain.*_allocators_*": 2,
    "test_parent_domain.*.test_mem_align_*": 3,
}
ONLY_WITH_A_NETDEV = {"test_rdmacm.*": 10}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    need("dpkg-query")
    if not suite.installed_version():
        missing(f"{suite.PACKAGE} is not installed; scripts/setup --tests installs it")
    folder = tmp_path_factory.mktemp("suite")
    suite.unpack(folder)
    return folder


def passes(unpacked, *options):
    """Runs all the suite, and returns the names of the tests that pass. None may fail."""
    file = unpacked / "outcomes"
    command = [HERE / "suite.py", "run", unpacked, file, "--", *options]
    done = rdmasim("run", "--host", HERE / "host.yaml", "--", *command, timeout=5 * PATIENCE)
    outcomes = suite.read(file)
    assert outcomes.keys() == RECORDED.keys(), "this is another release; tests/verbs/suite.py record"
    assert [name for name, outcome in outcomes.items() if outcome.verdict == "fail"] == [], done.stderr
    return {name for name, outcome in outcomes.items() if outcome.verdict == "pass"}


def test_the_recording_is_of_a_working_device():
    assert len(PASS_ON_THE_KERNEL) == 87
    assert "fail" not in {outcome.verdict for outcome in RECORDED.values()}


def test_rxe_passes_just_what_the_real_one_does(unpacked):
    assert passes(unpacked, "--dev", "rxe0", "--gid", "1") == PASS_ON_THE_KERNEL


@pytest.mark.parametrize(
    "options, left_out, further",
    [
        (["--dev", "mlx5_0"], LEFT_OUT_ON_INFINIBAND, ONLY_ON_CONNECTX),
        (["--dev", "mlx5_1", "--gid", "3"], LEFT_OUT_ON_ROCE, ONLY_ON_CONNECTX | ONLY_WITH_A_NETDEV),
    ],
    ids=["infiniband", "roce"],
)
def test_connectx_7_fails_none(unpacked, options, left_out, further):
    passed = passes(unpacked, *options)
    assert PASS_ON_THE_KERNEL - passed == left_out.keys()
    assert {pattern: sum(fnmatch(name, pattern) for name in passed) for pattern in further} == further
