import os
import shutil

import pytest
from manual import BUILDS, DOCKERFILE
from support import ROOT, call, missing


@pytest.fixture(scope="session", params=["docker", "podman"])
def engine(request, tmp_path_factory):
    """The name of an engine in which the manual's recipes have built their images."""
    if not {"ENGINES_CGROUP", "DEBIAN_TARBALL"} <= set(os.environ):
        missing("the engines are not running; tests/containers/run starts them")
    call(request.param, "import", os.environ["DEBIAN_TARBALL"], "debian:12")

    folder = tmp_path_factory.mktemp(request.param)
    for name in call("git", "ls-files", cwd=ROOT).stdout.splitlines():
        copy = folder / "rdmasim" / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy, follow_symlinks=False)
    (folder / "Dockerfile").write_text(DOCKERFILE)
    for recipe in BUILDS:
        recipe.check(request.param, folder)
    return request.param


@pytest.fixture(params=["", "--user 1000 --cap-drop ALL --read-only"], ids=["root", "confined"])
def container(request, engine):
    """The start of a command line that runs a container, as root or with the least rights."""
    return [engine, "run", "--rm", *request.param.split()]
