"""`rdmasim cri`: editing containerd's configuration, and undoing that. Python's TOML parser is the judge."""

import tomllib

import pytest
from nodes import CONFIG
from support import RDMASIM, call, missing, wait_for

V2 = 'plugins."io.containerd.grpc.v1.cri"'
V3 = "plugins.'io.containerd.cri.v1.runtime'"
RUNC = 'runtime_type = "io.containerd.runc.v2"'
COUNT_RESTARTS = ["--restart=sh", "--restart=-c", "--restart=echo restart >>/var/log/restarts"]

CONFIGS = {
    "bare": "version = 2\n",
    "no last newline": f"version = 2\n[{V2}.containerd]",
    "kind": f"""version = 2
[{V2}.containerd]
  discard_unpacked_layers = true
  default_runtime_name = "runc" # the usual one
[{V2}.containerd.runtimes.runc]
  {RUNC}
  base_runtime_spec = "/etc/containerd/cri-base.json"
  [{V2}.containerd.runtimes.runc.options]
    SystemdCgroup = true
[{V2}]
  sandbox_image = "pause:1"
""",
    "imports itself": f"""version = 2
imports = ["{CONFIG}"] # as `containerd config dump` has it
[{V2}]
  sandbox_image = "pause:1"
""",
    "windows": f'version = 2\r\n[{V2}.containerd.runtimes.runc]\r\n{RUNC}\r\noptions.SystemdCgroup = true\r\n',
    "byte-order mark": f'\ufeff{V2}.containerd.default_runtime_name = "runc"\nversion = 2\n',
    "another default": f"""version = 2
[{V2}]
containerd.default_runtime_name = 'my.gpu'
[{V2}.containerd.runtimes."my.gpu"]
{RUNC}
pod_annotations = [ # of ours
  "a/*", 'b]',
]
options = {{ BinaryName = "/usr/sbin/runc", SystemdCgroup = true }}
""",
    "dotted": f"""version = 2
[ plugins . "io.containerd.grpc.v1.cri" ]
containerd.snapshotter = "native"
sandbox_image = \"\"\"
[{V2}.containerd]
default_runtime_name = "decoy" \\\"\"\" \"\"\"
""",
    "version 3": f"""version = 3
[{V3}]
  [{V3}.containerd]
    default_runtime_name = 'runc'
    [{V3}.containerd.runtimes]
      [{V3}.containerd.runtimes.runc]
        runtime_type = 'io.containerd.runc.v2'
        pod_annotations = []
        sandboxer = 'podsandbox'
        [{V3}.containerd.runtimes.runc.options]
          BinaryName = ''
          SystemdCgroup = true
[[plugins.'io.containerd.transfer.v1.local'.unpack_config]]
  platform = 'linux/amd64'
""",
}


def cri(node, *words, **options):
    return node.call(RDMASIM, "cri", *COUNT_RESTARTS, *words, **options)


def restarts(node):
    return node.shell("cat /var/log/restarts 2>/dev/null || :").count("\n")


def runtimes_table(config):
    plugin = "io.containerd.grpc.v1.cri" if config["version"] == 2 else "io.containerd.cri.v1.runtime"
    table = config.setdefault("plugins", {}).setdefault(plugin, {}).setdefault("containerd", {})
    table.setdefault("runtimes", {"runc": {"runtime_type": "io.containerd.runc.v2"}})
    return table


@pytest.mark.parametrize("as_default", [False, True], ids=["class", "default"])
@pytest.mark.parametrize("name", [*CONFIGS, "containerd's own"])
def test_the_default_runtime_is_copied_and_the_file_comes_back(node, name, as_default):
    original = CONFIGS.get(name) or call("containerd", "config", "default").stdout
    node.write(CONFIG, original, 0o640)
    before = node.state()
    # Debian has no containerd 2, so the file itself stands in for its `config dump`.
    node.write("/run/dump", '#!/bin/sh\ncat "$2"\n', 0o755)
    cri(node, "install", *["--default"] * as_default, *["--containerd=/run/dump"] * (name == "version 3"))

    expected = tomllib.loads(original.lstrip("\ufeff"))
    table = runtimes_table(expected)
    base = table["runtimes"][table.get("default_runtime_name", "runc")]
    scripts = {"rdmasim": "runtime"} | ({"rdmasim-default": "default-runtime"} if as_default else {})
    for handler, script in scripts.items():
        table["runtimes"][handler] = base | {
            "pod_annotations": ["rdmasim/adapters", *base.get("pod_annotations", [])],
            "options": base.get("options", {}) | {"BinaryName": f"/opt/rdmasim/{script}"},
        }
    if as_default:
        table["default_runtime_name"] = "rdmasim-default"
    assert tomllib.loads(node.read(CONFIG).lstrip("\ufeff")) == expected
    assert f'"{base.get("options", {}).get("BinaryName") or "runc"}"' in node.read("/opt/rdmasim/runtime")

    cri(node, "uninstall")
    assert node.read(CONFIG) == original and node.state() == before and restarts(node) == 2


@pytest.mark.parametrize("config, message", [
    ("", ":1:1: rdmasim needs `version = 2`"),
    ('disabled_plugins = ["cri"]\n', ":1:1: rdmasim needs `version = 2`"),
    ("\nversion = 1\n", ":2:1: rdmasim needs `version = 2`"),
    ('version = 2\nroot = "/var\n', ":2:13: this is not TOML: expected the end of a string"),
    ("version = 2\n[plugins\n", ":2:9: this is not TOML: expected ']'"),
    ("version = 2\n\0", ": this is not TOML: it holds a NUL byte"),
    ("version = 2\na = " + "[" * 33, ":2:38: values are nested deeper than the limit of 32"),
    ("version = 2\n" + "a" * 1025 + " = 1", ":2:1026: a name is longer than the limit of 1024 bytes"),
    ("version = 2\n" + "a = 1\n" * 65536, ":65537:1: the file has more than the limit of 65536 keys"),
    (f"version = 2\n[{V2}]\ncontainerd = {{ snapshotter = 'native' }}\n", ":3:1: no runtime can be added to this"),
    (f"version = 2\n[{V2}.containerd]\ndefault_runtime_name = 'kata'\n", ":3:1: the default runtime, kata, is not described"),
    (f"version = 2\n[{V2}.containerd]\ndefault_runtime_name = 7\n", "default_runtime_name must be a string"),
    (f"version = 2\n[{V2}.containerd.runtimes.runc]\nruntime_type = 'io.containerd.kata.v2'\n", ":3:1: the default runtime is of the type"),
    (f"version = 2\n[{V2}.containerd.default_runtime]\n{RUNC}\n", ":3:1: the table default_runtime is deprecated"),
    (f"version = 2\n[{V2}.containerd.runtimes.rdmasim]\n{RUNC}\n", ":2:1: this runtime has rdmasim's name"),
    ("version = 2\n# rdmasim ends\n", ":2:1: the comment that this one closes is missing"),
    ("version = 2\nversion = 2\n", ": cannot have the new configuration checked: containerd has failed"),
    ("version = 2\nimports = ['more.toml']\n", ": containerd does not take runtimes.rdmasim from this file"),
], ids=lambda value: value[-30:].replace("\0", ""))
def test_a_configuration_that_cannot_be_edited_is_explained_and_nothing_changes(node, config, message):
    node.write(CONFIG, config)
    node.write("/etc/containerd/more.toml", f"version = 2\n[{V2}]\nsandbox_image = 'pause:1'\n")
    before = node.state()
    complaint = cri(node, "install", status=1).stderr.splitlines()[-1]
    assert CONFIG in complaint and message in complaint
    assert node.state() == before and restarts(node) == 0


@pytest.mark.parametrize("setup, flags, message", [
    ("", ["--restart=false"], "cannot restart containerd: false has failed with the status 1"),
    ("", ["--restart=absent"], "cannot restart containerd: cannot run absent"),
    ("", ["--containerd=absent"], "cannot run absent"),
    ("", ["--config=/etc/containerd/absent"], "/etc/containerd/absent: No such file"),
    ("", ["--directory=/opt/absent/rdmasim"], "cannot make the directory"),
    ("mkdir /opt/rdmasim; touch /opt/rdmasim/rdmasim", [], "holds other files"),
    ("mkdir -p /opt/etc/containers; echo {} >/opt/etc/containers/policy.json", ["--directory=/opt/etc", "--restart=true"],
     "holds other files"),
    ("mount -o remount,noexec /opt", [], "from which programs may run"),
    ("mount -o remount,size=100k /opt", [], "No space left"),
    ("mount -o remount,ro /etc/containerd", [], "Read-only"),
])
def test_a_step_that_fails_is_undone(node, setup, flags, message):
    node.write(CONFIG, CONFIGS["kind"])
    node.shell(setup)
    before = node.state()
    assert message in node.call(RDMASIM, "cri", "install", "--default", *flags, status=1).stderr
    assert node.state() == before


def test_containerd_is_restarted_only_for_a_change_and_later_edits_stay(node):
    node.write("/etc/containerd/real.toml", CONFIGS["kind"])
    node.shell(f"ln -s real.toml {CONFIG}")
    for words, count in (["uninstall"], 0), (["install"], 1), (["install"], 1), (["install", "--default"], 2):
        cri(node, *words)
        assert restarts(node) == count
    node.shell("sed -i s/pause:1/pause:2/ /etc/containerd/real.toml")
    cri(node, "uninstall")
    assert node.path(CONFIG).is_symlink() and node.read(CONFIG) == CONFIGS["kind"].replace("pause:1", "pause:2")


def test_the_wrappers_directory_may_be_beside_the_configuration(node):
    node.write(CONFIG, CONFIGS["kind"])
    before = node.state()
    for step in "install", "uninstall":
        node.call("timeout", "10", RDMASIM, "cri", step, "--restart=true", "--directory=/etc/containerd/rdmasim")
    assert node.state() == before


def test_a_link_to_the_file_does_not_hide_its_imports(node):
    node.write("/opt/real.toml", "version = 2\nimports = ['more.toml']\n")
    node.write("/etc/containerd/more.toml", f"version = 2\n[{V2}]\nsandbox_image = 'pause:1'\n")
    node.shell(f"ln -s /opt/real.toml {CONFIG}")
    assert "containerd does not take runtimes.rdmasim" in cri(node, "install", status=1).stderr


def test_a_change_that_was_killed_before_its_restart_is_finished(node):
    node.write(CONFIG, CONFIGS["kind"])
    cri(node, "install", "--default")
    node.call(RDMASIM, "cri", "install", "--restart=sh", "--restart=-c", "--restart=kill -KILL $PPID", status=None)
    assert "rdmasim-default" not in node.read(CONFIG) and restarts(node) == 1
    cri(node, "install")
    assert restarts(node) == 2


def test_the_wrapper_stays_after_an_installation_that_was_killed_in_its_restart(node):
    node.write(CONFIG, CONFIGS["kind"])
    before = node.state()
    node.call(RDMASIM, "cri", "install", "--default", "--restart=sh", "--restart=-c", "--restart=kill -KILL $PPID", status=None)
    assert "cannot restart" in node.call(RDMASIM, "cri", "uninstall", "--restart=false", status=1).stderr
    assert node.succeeds("/opt/rdmasim/default-runtime", "--version")
    cri(node, "uninstall")
    assert node.state() == before and restarts(node) == 1


def test_a_directory_that_a_reboot_would_empty_is_refused(node, tmp_path):
    """The configuration would name a runtime that is gone, and no pod could start to bring it back."""
    node.shell(f"mkdir /run/disk; mount --bind {tmp_path} /run/disk; echo 'version = 2' >/run/disk/config.toml")
    if node.shell("stat -f -c %T /run/disk") == "tmpfs\n":
        missing("the folder for temporary files is in memory too")
    complaint = cri(node, "install", "--config=/run/disk/config.toml", "--directory=/run/rdmasim", status=1).stderr
    assert "/run/rdmasim is in memory" in complaint
    assert not node.path("/run/rdmasim").exists() and restarts(node) == 0


def test_the_wrapper_stays_while_containerd_may_need_it(node):
    node.write(CONFIG, CONFIGS["kind"])
    before = node.state()
    cri(node, "install", "--default")
    installed = node.read(CONFIG)

    node.shell(f"sed -i '/^#/d' {CONFIG}")  # as a tool does that rewrites the file
    assert "remove it by hand" in cri(node, "uninstall", status=1).stderr
    node.write(CONFIG, installed)
    assert "cannot restart" in node.call(RDMASIM, "cri", "uninstall", "--restart=false", status=1).stderr
    assert node.succeeds("/opt/rdmasim/default-runtime", "--version")

    node.call("/opt/rdmasim/rdmasim", "cri", "uninstall", *COUNT_RESTARTS)
    assert node.state() == before and restarts(node) == 2


def test_keep_waits_for_the_host_and_for_an_earlier_pod_and_restores_the_node(node):
    def is_ready():
        return node.succeeds(RDMASIM, "cri", "check")

    node.write(CONFIG, CONFIGS["kind"])
    node.start("first", RDMASIM, "cri", "keep", *COUNT_RESTARTS)
    wait_for(lambda: "waiting, because no host" in node.read("/var/log/first.log"), "the installer")
    assert not is_ready() and restarts(node) == 0
    node.serve()
    wait_for(is_ready, "the installation")
    assert "another `rdmasim cri`" in cri(node, "uninstall", status=1).stderr

    node.start("second", RDMASIM, "cri", "keep", *COUNT_RESTARTS)
    node.signal("first", "TERM")
    assert node.started[0].wait() == 0
    wait_for(lambda: restarts(node) == 3 and is_ready(), "the second installation")
    node.signal("second", "TERM")
    assert node.started[2].wait() == 0
    assert node.read(CONFIG) == CONFIGS["kind"] and node.shell("ls /opt") == ""


@pytest.mark.parametrize("flag", ["--directory=/opt/a b", '--directory=/opt/a"', "--directory=/opt/", "--directory=/" + "d" * 200,
                                  "--directory=opt", "--config=config.toml", "--socket=@host"])
def test_a_path_that_could_be_misread_is_refused(node, flag):
    assert f"rdmasim: {flag.partition('=')[0]} " in cri(node, "install", flag, status=2).stderr
