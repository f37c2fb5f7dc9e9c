"""The checks that scripts/lint makes on the source's structure: layers, and plain conditionals."""

import pytest
from support import ROOT, call


@pytest.fixture
def check(tmp_path):
    """check(SCRIPT, PATH, CODE) runs a check on a tree of one file, and returns its complaints."""

    def run(script, path, code):
        file = tmp_path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(code)
        done = call(ROOT / "scripts" / script, tmp_path, status=None)
        assert done.returncode == (1 if done.stderr else 0)
        return done.stderr.replace(f"{tmp_path}/", "").splitlines()

    return run


@pytest.mark.parametrize(
    "folder, header",
    [
        ("base", '"base/text.h"'),
        ("base", "<sys/stat.h>"),
        ("core", '"model/world.h"'),
        ("drivers", "<rdmasim/driver.h>"),
        ("drivers/mlx5", '"drivers/drivers.h"'),
        ("views/nldev", '"views/netlink/reply.h"'),
        ("hostfile", '"hostfile/keys/rows.h"'),
        ("control", '"hostfile/hostfile.h"'),
        ("transport", '"transport/fuse/fuse.h"'),
        ("transport/fuse", '"transport/transport.h"'),
        ("transport/sockets", '"transport/trap/trap.h"'),
        ("session", '"views/sysfs/sysfs.h"'),
        ("capture", '"views/nldev/protocol.h"'),
        ("cli", '"capture/capture.h"'),
        ("transport/fuse", "<fuse_lowlevel.h>"),
        ("transport/trap", "<linux/seccomp.h>"),
        ("capture", "<yaml.h>"),
        ("control", "<pcap/pcap.h>"),
    ],
)
def test_an_include_within_the_layers_passes(check, folder, header):
    assert check("check-layers", f"{folder}/a.c", f"#include {header} /* why */\n") == []


@pytest.mark.parametrize(
    "folder, header",
    [
        ("base", "iface/call.h"),
        ("iface", "model/world.h"),
        ("model", "core/device.h"),
        ("core", "hostfile/hostfile.h"),
        ("drivers", "core/device.h"),
        ("drivers/mlx5", "model/config.h"),
        ("views/sysfs", "views/umad/umad.h"),
        ("views/umad", "views/netlink/reply.h"),
        ("views/netlink", "model/world.h"),
        ("hostfile", "control/control.h"),
        ("control", "hostfile/keys/rows.h"),
        ("control", "views/sysfs/sysfs.h"),
        ("transport", "model/world.h"),
        ("transport/sandbox", "transport/fuse/fuse.h"),
        ("transport/trap", "transport/sockets/sockets.h"),
        ("session", "capture/capture.h"),
        ("capture", "views/nldev/nldev.h"),
        ("capture", "cli/cli.h"),
    ],
)
def test_an_include_across_the_layers_fails(check, folder, header):
    [complaint] = check("check-layers", f"{folder}/a.h", f'#include "{header}"\n')
    assert "crosses the layers" in complaint


def test_each_complaint_names_the_place_and_what_is_allowed(check):
    code = '/* Links. */\n#include "core/a.h"\n#include "base/b.h"\n  #  include"cli/c.h"\n'
    rule = "crosses the layers; model may include only model, base, iface"
    assert check("check-layers", "model/link.c", code) == [
        f'model/link.c:2: "core/a.h" {rule}',
        f'model/link.c:4: "cli/c.h" {rule}',
    ]


@pytest.mark.parametrize(
    "operand",
    [
        '"../core/x.h"',
        '"model/../core/x.h"',
        '"./core/x.h"',
        '"/src/core/x.h"',
        '"x.h"',
        '"yaml.h"',
        '"elsewhere/x.h"',
        "<core/x.h>",
        "<base/x.h>",
        "<../src/core/x.h>",
        "<linux//seccomp.h>",
        "CORE_HEADER",
    ],
)
def test_an_include_that_hides_its_folder_fails(check, operand):
    [complaint] = check("check-layers", "model/a.c", f"#include {operand}\n")
    assert complaint.startswith(f"model/a.c:1: {operand} ")
    assert complaint.endswith("model may include only model, base, iface")


@pytest.mark.parametrize(
    "folder, header, owners",
    [
        ("session", "fuse_lowlevel.h", "transport/fuse"),
        ("transport", "fuse3/fuse.h", "transport/fuse"),
        ("transport/sockets", "linux/seccomp.h", "transport/trap"),
        ("session", "linux/filter.h", "transport/trap"),
        ("control", "yaml.h", "hostfile and capture"),
        ("hostfile", "archive_entry.h", "capture"),
        ("model", "pcap/pcap.h", "control"),
        ("cli", "json.h", "control and hostfile/describe"),
        ("cli", "json-c/json.h", "control and hostfile/describe"),
    ],
)
def test_a_library_stays_in_the_folders_that_own_it(check, folder, header, owners):
    assert check("check-layers", f"{folder}/a.c", f"#include <{header}>\n") == [
        f"{folder}/a.c:1: <{header}> may be included only in {owners}"
    ]


@pytest.mark.parametrize("path", ["extra/a.c", "views/extra/a.c", "core/extra/a.h", "a.c"])
def test_a_folder_that_is_not_in_the_table_fails(check, path):
    [complaint] = check("check-layers", path, "")
    assert "is not in the layer table" in complaint


@pytest.mark.parametrize(
    "code",
    [
        "x = a ? b : c ? d : e;",
        "x = a ? b ? c : d : e;",
        "x = (a ? b : c) ? d : e;",
        "x = f(a ? b : c) == 1 ? d : e;",
        "x = a ? f(1, b ? c : d) : e;",
        "x = a ? (struct s){ 1, b ? c : d } : e;",
        "return f() ?: g() ?: h();",
        "#define M(a) a ? b : c ? d : e",
    ],
)
def test_nested_conditionals_fail(check, code):
    [complaint] = check("check-conditionals", "base/a.c", f"/*\n */\n{code}\n")
    assert complaint.startswith("base/a.c:3: ")


def test_a_macro_is_followed_over_its_lines(check):
    [complaint] = check("check-conditionals", "base/a.h", "#define M a ? b : \\\n c ? d : e\n")
    assert complaint.startswith("base/a.h:2: ")


@pytest.mark.parametrize(
    "code",
    [
        "x = a ? b : c; y = d ? e : f;",
        "f(a ? b : c, d ? e : f);",
        "x = (a ? b : c) + (d ? e : f);",
        "x[a ? b : c] += d ? e : f;",
        "if (a ? b : c) return d ? e : f;",
        "x = a ? \"?\\\"?\" : '?'; /* a ? b ? c */ // ? ?",
        "x = a ? MIN(b, c) : d;",
        "#define M a ? b : c\n#define N d ? e : f",
    ],
)
def test_conditionals_side_by_side_pass(check, code):
    assert check("check-conditionals", "base/a.c", f"{code}\n") == []


@pytest.mark.parametrize("script", ["check-layers", "check-conditionals"])
def test_a_folder_without_source_is_an_error(script, tmp_path):
    assert "holds no C files" in call(ROOT / "scripts" / script, tmp_path, status=2).stderr


@pytest.mark.parametrize("script", ["check-layers", "check-conditionals"])
def test_the_real_source_passes(script):
    call(ROOT / "scripts" / script)
