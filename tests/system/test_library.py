"""librdmasim as it is installed: its symbols, its headers, its runs, and a driver built outside the tree."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from support import CLASS, RDMASIM, ROOT, call, need, rdmasim

BUILD = Path(RDMASIM).parent
HEADERS = "rdmasim.h", "driver.h"
RUNS = (ROOT / "tests/system/clients/runs.c").read_text()


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    need("meson", "pkg-config")
    folder = tmp_path_factory.mktemp("staged")
    call("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder)
    return folder


@pytest.fixture(scope="module")
def library(staged):
    (path,) = staged.rglob("librdmasim.so")
    return path


@pytest.fixture(scope="module")
def environment(staged, library):
    return os.environ | {
        "PKG_CONFIG_SYSROOT_DIR": str(staged),
        "PKG_CONFIG_LIBDIR": str(library.parent / "pkgconfig"),
        "PKG_CONFIG_ALLOW_SYSTEM_CFLAGS": "1",
        "PKG_CONFIG_ALLOW_SYSTEM_LIBS": "1",
        "LD_LIBRARY_PATH": str(library.parent),
    }


@pytest.fixture(scope="module")
def make(environment, tmp_path_factory):
    """make(NAME, SOURCE) builds a program as the example's Makefile does, and returns its runner."""
    need("make", "rdma")
    targets = json.loads((BUILD / "meson-info/intro-targets.json").read_text())
    # A program needs the sanitizers' run time if the library does.
    used = next(target for target in targets if target["type"] == "executable")["target_sources"][0]
    compiler = used["compiler"] + [flag for flag in used["parameters"] if re.match("-fsanitize=(?!cfi)", flag)]

    def build(name, source):
        folder = tmp_path_factory.mktemp(name)
        shutil.copy(ROOT / "examples/driver/Makefile", folder)
        (folder / f"{name}.c").write_text(source)
        call("make", name, f"CC={' '.join(compiler)}", "CFLAGS=-Wall -Wextra -Werror", cwd=folder, env=environment)
        return lambda *argv, **options: call(folder / name, *argv, env=environment, **options)

    return build


@pytest.fixture(scope="module")
def acme(make):
    return make("acme", (ROOT / "examples/driver/acme.c").read_text())


@pytest.fixture(scope="module")
def runs(make):
    return make("runs", RUNS)


def test_pkg_config_gives_the_programs_version(environment):
    version = call("pkg-config", "--modversion", "rdmasim", env=environment).stdout
    assert rdmasim("--version").stdout == f"rdmasim {version}"


def test_exactly_the_declared_functions_are_exported_and_all_have_a_version(staged, library):
    text = "".join(path.read_text() for name in HEADERS for path in staged.rglob(name))
    declared = set(re.findall(r"\b(rdmasim_\w+)\((?!\*)", re.sub(r"/\*.*?\*/", "", text, flags=re.S)))
    symbols = [line.split()[1:] for line in call("nm", "-D", "--defined-only", library).stdout.splitlines()]
    exported = [name.partition("@@") for kind, name in symbols if kind != "A"]
    assert "rdmasim_host_run" in declared
    assert {name for name, _, _ in exported} == declared
    assert all(re.fullmatch(r"RDMASIM_\d+\.\d+", version) for _, _, version in exported)
    assert "Library soname: [librdmasim.so.0]" in call("readelf", "-d", library).stdout


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize("compiler", ["cc -xc -std=c99", "c++ -xc++ -std=c++11"])
def test_a_header_stands_alone(environment, header, compiler, tmp_path):
    need(compiler.split()[0])
    flags = call("pkg-config", "--cflags", "rdmasim", env=environment).stdout.split()
    source = f"#include <rdmasim/{header}>\n" * 2 + "int main(void) { return !rdmasim_version(); }\n"
    strict = "-Wall", "-Wextra", "-Wpedantic", "-Werror"
    call(*compiler.split(), *strict, *flags, "-c", "-o", tmp_path / "main.o", "-", input=source)
    assert " U rdmasim_version\n" in call("nm", tmp_path / "main.o").stdout  # not mangled


def test_rdma_reads_the_counters_of_an_outside_driver(acme):
    wrapped = 5_000_000_000 % 2**32
    assert acme().stdout.split() == f"link acme_0/1 sent_bytes 10000000000 received_bytes {wrapped} link_drops 0".split()
    assert acme("cat", f"{CLASS}/acme_0/acme_ports").stdout == "1\n"


def test_actions_and_optional_counters_reach_an_outside_driver(acme):
    script = """
        rdma statistic set link acme_0/1 optional-counters marked_packets
        rdmasim ctl advance 2s
        rdmasim ctl link acme_0/1 down
        rdma -j statistic show
    """
    (port,) = json.loads(acme("sh", "-ec", script).stdout)
    assert (port["marked_packets"], port["link_drops"]) == (2 * 5_000_000 // 100, 1)


def test_faults_reach_an_outside_driver(acme):
    script = f"rdmasim ctl fail acme_0/1 get_hw_stats EIO; cat {CLASS}/acme_0/ports/1/hw_counters/sent_bytes"
    assert "Input/output error" in acme("sh", "-ec", script, status=1).stderr


def test_the_caller_learns_how_the_command_ended(acme):
    acme("sh", "-c", "exit 7", status=7)
    acme("sh", "-c", "kill $$", status=128 + 15)
    assert "No such file or directory" in acme("./absent", status=1).stderr


@pytest.mark.parametrize("case", re.findall(r"^\tCASE\((\w+)\),$", RUNS, re.M))
def test_a_run_from_c(runs, case, tmp_path):
    runs(case, cwd=tmp_path)


def program_in_the_manual(heading):
    sections = re.split(r"^## ", (ROOT / "docs/library.md").read_text(), flags=re.M)
    (section,) = (section for section in sections if section.startswith(f"{heading}\n"))
    (source,) = re.findall(r"```c\n(.*?)```", section, re.S)
    return source


def test_the_program_in_the_manual_works(make):
    source = program_in_the_manual("Drive a host")
    assert "link mlx5_3/1 " in (output := make("manual", source)().stdout) and " state DOWN " in output


def test_the_manuals_program_that_acts_while_its_tool_runs_works(make):
    source = program_in_the_manual("Act while a tool runs")
    assert make("acting", source)().stdout == "the tool saw the link go down\n"
