"""Host and scenario files: as people save them, as the manual describes them, and past the limits."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
import yaml
from support import CONFORMANCE_HOST, RDMASIM, ROOT, call, need, rdmasim, shell, wait_for

GENERIC = "devices:\n- driver: generic\n  name: d\n"


def port(keys):
    return f"{GENERIC}  ports:\n  - {keys}\n"


@pytest.fixture
def export(tmp_path):
    """export(TEXT or BYTES) gives the host's /sys/class/infiniband, written out as plain files."""

    def run(content):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        (folder / "host.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        rdmasim("export", "--host", folder / "host.yaml", folder)
        return folder / "sys/class/infiniband"

    return run


@pytest.fixture
def refusal(tmp_path):
    """refusal(TEXT or BYTES) gives what `check` says after the file's name."""

    def run(content):
        (tmp_path / "host.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        done = rdmasim("check", "host.yaml", cwd=tmp_path, status=1)
        assert done.stderr.startswith("host.yaml:") and done.stderr.count("\n") == 1, done.stderr
        return done.stderr.removeprefix("host.yaml:").rstrip()

    return run


def read(path):
    return path.read_text().removesuffix("\n")


def everything(devices):
    root = devices.parents[1]
    paths = (Path(folder, name) for folder, _, names in os.walk(root) for name in names)
    return {str(path.relative_to(root)): path.read_bytes() for path in paths if path.name[0] != "."}


# Files as people save them

SAMPLE = """\
# Größe \U0001f600
devices:
  - driver: generic
    name: d
    node_desc: Größe \U0001f600
    files:
      note: |
        one
        two
    ports:
      - {protocol: roce, rate: 100G, hw_counters: {b: 1, a: 2}}
"""
ENCODINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "notepad": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-16-le without a mark": lambda text: text.encode("utf-16-le"),
    "utf-16-be without a mark": lambda text: text.encode("utf-16-be"),
    "no last newline": lambda text: text.rstrip().encode(),
}
SYNTAXES = {
    "markers": lambda text: f"%YAML 1.1\n---\n{text}...\n",
    "json": lambda text: json.dumps(yaml.safe_load(text), separators=(",", ":")),
    "json with tabs": lambda text: json.dumps(yaml.safe_load(text), indent="\t"),
    "json in utf-8": lambda text: json.dumps(yaml.safe_load(text), indent=2, ensure_ascii=False),
    "tags": lambda text: yaml.safe_dump(yaml.safe_load(text), canonical=True, sort_keys=False),
}


@pytest.mark.parametrize("form", [*ENCODINGS, *SYNTAXES])
def test_a_host_is_the_same_however_it_is_saved(export, form):
    devices = export({**ENCODINGS, **SYNTAXES}[form](SAMPLE))
    assert (devices / "d/node_desc").read_bytes() == "Größe \U0001f600\n".encode()
    assert everything(devices) == everything(export(SAMPLE))


@pytest.mark.parametrize("form", ENCODINGS)
def test_a_scenario_is_the_same_however_it_is_saved(tmp_path, form):
    text = "# Größe\n\n1s\tLINK mlx5_0/1 Down  # gone\n  2 s file mlx5_0 note text 'ö #1'\n"
    (tmp_path / "steps").write_bytes(ENCODINGS[form](text))
    script = "rdmasim ctl advance 2s; cat mlx5_0/ports/1/state mlx5_0/note"
    assert shell(script, "--clock", "manual", "--scenario", tmp_path / "steps", encoding="utf-8") == "1: DOWN\nö #1\n"


def test_a_wrong_scenario_line_is_named(write):
    steps = write("steps", "# first\r\n1s link mlx5_0/1 down\r\n2s traffic mlx5_0/1 tx=100gb\r\n")
    assert re.search("steps:3: .*'100gb' is ambiguous", rdmasim("check", "--scenario", steps, "demo", status=1).stderr)


def test_the_conformance_host_is_the_same_as_json_and_without_quotes(export):
    text = CONFORMANCE_HOST.read_text()
    expected = everything(export(text))
    assert everything(export(json.dumps(yaml.safe_load(text), indent="\t"))) == expected
    assert everything(export(re.sub(r'"([^"\n]+)"', r"\1", text))) == expected


def test_anchors_and_merge_keys_stand_for_what_they_name(export):
    merged = """
        x-base: &base {protocol: roce, state: DOWN, hw_counters: &counters {b: 1, a: 2}}
        x-fast: &fast {rate: 400G, state: ARMED}
        devices:
          - &first {driver: generic, name: d, ports: [{<<: [*base, *fast]}]}
          - name: e
            <<: *first
            ports: [{<<: *base, state: INIT, hw_counters: {c: 3, <<: *counters, a: 4}}]
    """
    plain = """
        devices:
          - {driver: generic, name: d, ports: [{protocol: roce, state: DOWN, rate: 400G, hw_counters: {b: 1, a: 2}}]}
          - {driver: generic, name: e, ports: [{protocol: roce, state: INIT, hw_counters: {b: 1, a: 4, c: 3}}]}
    """
    assert everything(export(merged)) == everything(export(plain))


@pytest.mark.parametrize(
    "keys, file, expected",
    [
        ("state: active", "state", "4: ACTIVE"),
        ("state: '2: INIT'", "state", "2: INIT"),
        ("state: 1", "phys_state", "2: Polling"),
        ("phys_state: link_up", "phys_state", "5: LinkUp"),
        ("phys_state: 3", "phys_state", "3: Disabled"),
        ("protocol: InfiniBand", "link_layer", "InfiniBand"),
        ("protocol: ETHERNET", "link_layer", "Ethernet"),
        ("protocol: RoCE v2", "gid_attrs/types/0", "RoCE v2"),
        ("width: 4, speed: hdr", "rate", "200 Gb/sec (4X HDR)"),
        ("width: 2x, speed: invalid", "rate", "5 Gb/sec (2X SDR)"),
        *((f"rate: {rate}", "rate", "100 Gb/sec (4X EDR)") for rate in ("100G", "100 Gbps", "100 Gb/sec", "12.5GB/s")),
        ("rate: 100 Gb/sec (2X HDR)", "rate", "100 Gb/sec (2X HDR)"),
        ("rate: 100G, width: 2X, speed: HDR", "rate", "100 Gb/sec (2X HDR)"),
        ("lid: 0X1A", "lid", "0x1a"),
        ("lid: 010", "lid", "0xa"),
        ("lid: 0", "lid", "0x0"),
        ("gids: [FE80::1]", "gids/0", "fe80:0000:0000:0000:0000:0000:0000:0001"),
        ("gids: [200:77::]", "gids/0", "0200:0077:0000:0000:0000:0000:0000:0000"),
        ("gids: {0: ::ffff:192.0.2.10}", "gids/0", "0000:0000:0000:0000:0000:ffff:c000:020a"),
        ("gids: [::1,::2]", "gids/1", "0000:0000:0000:0000:0000:0000:0000:0002"),
        ("subnet_prefix: fec0::", "gids/0", "fec0:0000:0000:0000:0200:0003:0000:1001"),
        ("protocol: roce, netdev: {address: 12:00:00:14:15:10}", "gids/0", "fe80:0000:0000:0000:1000:00ff:fe14:1510"),
        ("hw_counters: {'a b:ü': 18446744073709551615}", "hw_counters/a b:ü", "18446744073709551615"),
    ],
)
def test_a_ports_values_in_block_and_flow_style(export, keys, file, expected):
    for text in "{" + keys + "}", keys.replace(", ", "\n    "):
        assert read(export(port(text)) / "d/ports/1" / file) == expected


@pytest.mark.parametrize(
    "key, file, expected",
    [
        *(
            (f"node_guid: {guid}", "node_guid", "0002:1903:0011:2230")
            for guid in ("0002:1903:0011:2230", "0x0002190300112230", "0002190300112230", "00:02:19:03:00:11:22:30")
        ),
        ("node_guid: 0", "node_guid", "0000:0000:0000:0000"),
        ("node_type: 4", "node_type", "4: RNIC"),
        ("node_type: '1: CA'", "node_type", "1: CA"),
        ("fw_ver: 2.10", "fw_ver", "2.10"),
        ("fw_ver: 010", "fw_ver", "010"),
        ("node_desc: no", "node_desc", "no"),
        ("node_desc: 'null'", "node_desc", "null"),
        ("node_desc: 'at fe80:: and ::1'", "node_desc", "at fe80:: and ::1"),
        (r"node_desc: '\ud83d\ude00'", "node_desc", r"\ud83d\ude00"),
        (r'node_desc: "\\ud83d\/\u0041"', "node_desc", r"\ud83d/A"),
        ("files: {'<<': quoted}", "<<", "quoted"),
        ("pci: {address: 0000:41:00.1, numa_node: 1}", "../../../0000:41:00.1/numa_node", "1"),
    ],
)
def test_a_devices_values_in_block_and_flow_style(export, key, file, expected):
    for text in f"{GENERIC}  {key}", f"devices: [{{driver: generic, name: d, {key}}}]":
        assert read(export(text) / "d" / file) == expected


WRONG = [
    ("", "1:1: the file is empty"),
    ("kernel: {}", "1:1: a host file needs 'devices'"),
    ("version: 2\nnew: 1", "1:10: this file is of version 2"),
    ("devices: []\n---\ndevices: []", "3:1: a second document"),
    ("Devices: []", "1:1: unknown key 'Devices'; did you mean 'devices'?"),
    ("kernel: {timer: 1}", "1:10: unknown key 'timer'; choose from hz, netns, modules"),
    ("devices:\n\t- model: efa", "2:1: a tab is used as indentation"),
    ("devices:\n  - model: efa\n  \tname: a", "3:3: a tab is used as indentation"),
    ("version:\xa01\ndevices: []", "1:9: this is a no-break space"),
    ("kernel:\n\xa0\xa0hz: 1", "2:1: this key has a no-break space"),
    ("```yaml\ndevices: []\n```", "1:1: YAML text cannot start with `"),
    ("devices: [{name: a}]", "1:11: a device needs a 'model' or a 'driver'"),
    ("devices: [{model: conectx-7}]", "1:19: unknown model 'conectx-7'; did you mean 'connectx-7'?"),
    ("devices: [{model: connectx-3, firmware: {diag_port: no}}]", "1:42: unknown firmware capability 'diag_port'; did"),
    ("devices: [{model: rxe, ports: [{pkey_table_size: 0}]}]", "1:11: models/rxe.yaml:"),
    ("devices: [{model: efa, name: a}, {model: efa, name: a}]", "1:53: the name 'a' is taken"),
    ("devices: *none", "1:10: the alias *none has no anchor"),
    ("devices: &a [*a]", "1:14: the alias *a is inside what it stands for"),
    ("devices: [{<<: 1}]", "1:16: '<<' takes a mapping"),
    ("devices: !include other.yaml", "1:10: the tag !include has no meaning"),
    (b"# one\r\n# caf\xe9\r\n", "2:6: this is not UTF-8 or UTF-16 text"),
    ("# é\x01", "1:4: control characters are not allowed"),
    (GENERIC + "  name: e", "4:3: the key 'name' is repeated; it is first on line 3"),
    (GENERIC + "  fw_vre: 1", "4:3: unknown key 'fw_vre'; did you mean 'fw_ver'?"),
    (GENERIC + '  "\\e[2J": 1', "4:3: unknown key '\\x1b[2J'"),
    (GENERIC + '  fw_ver: "\\ud83d"', "4:14: found invalid Unicode character escape"),
    (GENERIC + "  count: 2", "3:9: with count, a name needs a %d"),
    (GENERIC + "  hw_counters: [a]\n  optional_counters: [a]", "5:23: the counter 'a' is repeated"),
    (GENERIC + "  hw_counters: {a: 18446744073709551616}", "4:20: a: 18446744073709551616 is above the limit"),
    (port("{gids: [::1], lid: x}"), "5:24: lid: 'x' is not a whole number"),
    (port("traffic: {tx: 100gb}"), "5:19: tx: '100gb' is ambiguous"),
    (port("rate: 100GB"), "5:11: rate: '100GB' is ambiguous"),
    (port("{rate: 100G, width: 1X}"), "5:12: rate disagrees with width and speed"),
    (port("{rate: 100G, traffic: {rx: 101G}}"), "5:27: traffic: rx is above the link's rate"),
    (port("state: '4: DOWN'"), "5:12: state: '4: DOWN' contradicts itself"),
    (port("state: 4: ACTIVE"), "5:13: mapping values are not allowed in this context; check the indentation"),
    (port("gids: {1: ::1, 0x1: ::2}"), "5:25: slot 1 of gids is repeated"),
    (port("{hw_counters: [out], moves: {loss: hw_counters/uot}}"), "5:40: unknown counter 'uot'; did you mean 'out'?"),
]


@pytest.mark.parametrize("text, message", WRONG, ids=[message for _, message in WRONG])
def test_a_wrong_file_gets_its_place_and_cause(refusal, text, message):
    assert refusal(text).startswith(message)


@pytest.mark.parametrize("name", ["..", ".", "../x", "/etc/x", "a/../../x", "a\\0b"])
@pytest.mark.parametrize(
    "keys",
    ["name: @", "files: {@: 1}", "hw_counters: [@]", "pci: {driver: @}", "ports: [{netdev: @}]"],
)
def test_a_name_cannot_leave_its_directory(refusal, keys, name):
    message = refusal("devices: [{driver: generic, %s}]" % keys.replace("@", f'"{name}"'))
    assert re.match(r"1:\d+: .*(cannot be a file's name|not a path below|NUL|must be plain text)", message)


# The rules of the manual


def test_the_manuals_example(write):
    manual = (ROOT / "man/rdmasim-host.5.scd").read_text()
    host = write("host.yaml", manual.split("# EXAMPLE")[1].split("```")[1])
    script = """
        ls; rdmasim ctl advance 2s; rdmasim ctl link odd0/1 down
        cat mlx5_7/ports/1/counters/port_xmit_data old0/device/numa_node
        cd old0; test ! -e board_id; test ! -e ports/1/hw_counters
        cat ports/1/counters/symbol_error ports/1/lid; cat ports/1/rate 2>&1 || true
        cd /sys/class/infiniband
        cat odd0/ports/1/hw_counters/bytes_out odd0/ports/1/counters/link_downed
        cat odd0/ports/1/hw_counters/lifespan
    """
    assert shell(script, "--host", host, "--clock", "manual").splitlines() == [
        *(f"mlx5_{i}" for i in range(8)),
        *("odd0", "old0", "6250000000", "1", "N/A (no PMA)", "cat: ports/1/rate: Invalid argument"),
        *("250000000", "1", "12"),
    ]


def test_the_manual_names_every_key():
    manual = (ROOT / "man/rdmasim-host.5.scd").read_text()
    schema = json.loads((ROOT / "schema/host.schema.json").read_text())
    for mapping in schema, schema["properties"]["kernel"], *schema["definitions"].values():
        for key in mapping.get("properties", ()):
            assert f"*{key}*" in manual, key


def test_keys_merge_over_a_model(export):
    devices = export("""
        devices:
          - model: RXE
            node_desc: ""
            ports: [{hw_counters: {sent_pkts: 7, link_downed: null, extra: 1}, pkeys: [1, 2], gid_table_size: 1}]
          - {model: connectx-7, pci: {numa_node: 3}, ports: [{rate: 100G}, {width: 1X}]}
    """)
    first = devices / "rxe0/ports/1"
    assert [read(first / "hw_counters" / name) for name in ("sent_pkts", "rcvd_pkts", "extra")] == ["7", "0", "1"]
    assert not (first / "hw_counters/link_downed").exists()
    assert [read(first / "pkeys" / slot) for slot in "01"] == ["0x0001", "0x0002"]
    assert read(devices / "rxe0/node_desc") == ""
    assert [read(devices / "mlx5_0/device" / name) for name in ("numa_node", "vendor")] == ["3", "0x15b3"]
    assert [read(devices / f"mlx5_0/ports/{n}/rate") for n in "12"] == ["100 Gb/sec (4X EDR)", "100 Gb/sec (1X NDR)"]


def test_identities_left_out_are_distinct_and_repeatable(export):
    text = """
        devices:
          - {model: connectx-7, count: 2, ports: [{protocol: roce, gid_table_size: 2}]}
          - {model: connectx-7, name: mlx5_1, ports: [{lid: 2}]}
          - {model: connectx-7, count: 2}
    """
    devices = export(text)
    assert sorted(path.name for path in devices.iterdir()) == [f"mlx5_{i}" for i in range(5)]
    for pattern in "node_guid", "ports/1/gids/0", "device/uevent":
        assert len({read(path) for path in devices.glob(f"*/{pattern}")}) == 5, pattern
    assert [read(devices / f"mlx5_{i}/ports/1/lid") for i in (1, 3, 4)] == ["0x2", "0x3", "0x4"]
    assert len({read(path) for path in devices.parent.glob("net/*/address")}) == 2
    assert everything(export(text)) == everything(devices)


def test_a_bare_generic_device_has_nothing_but_an_active_port(export):
    device = export("devices: [{driver: generic}]") / "generic_0"
    assert (read(device / "ports/1/state"), read(device / "fw_ver")) == ("4: ACTIVE", "")
    for absent in "device", "hw_counters", "ports/1/hw_counters", "ports/2":
        assert not (device / absent).exists()


def test_a_file_can_lose_its_newline_and_keep_its_value(export):
    devices = export(GENERIC + "  files: {ports/*/state: {newline: false}}")
    assert (devices / "d/ports/1/state").read_text() == "4: ACTIVE"


def test_lifespan_is_for_one_directory(export):
    ports = port("{hw_counters: [a]}\n  - {hw_counters: [a], lifespan: 0}")
    device = export(ports + "  hw_counters: [b]\n  lifespan: 7") / "d"
    folders = ".", "ports/1", "ports/2"
    assert [read(device / folder / "hw_counters/lifespan") for folder in folders] == ["7", "10", "0"]


def test_a_width_can_be_invalid_and_optional_counters_fixed(write):
    keys = "{protocol: roce, width: invalid, netdev: sim0, hw_counters: [a], optional_counters: [b]}"
    host = write("host.yaml", port(keys))
    script = """
        cat d/ports/1/rate 2>&1 || true
        rdma statistic mode supported; rdma statistic set link d/1 optional-counters b 2>&1 || true
        rdma link; ls -d /sys/class/net/sim0
    """
    output = shell(script, "--host", host)
    for expected in "Invalid argument", "optional-counters b", "not supported", "netdev sim0", "/sys/class/net/sim0":
        assert expected in output


# Built-in models and hosts


def test_every_file_in_models_and_hosts_is_built_in_and_loads(export):
    for kind in "models", "hosts":
        names = [line.split()[0] for line in rdmasim(kind).stdout.splitlines()]
        assert sorted(names) == sorted(path.stem for path in ROOT.glob(f"{kind}/*.yaml"))
        for name in names:
            text = rdmasim(kind, name).stdout
            assert text == re.sub(r"# List position: \d+\n\Z", "", (ROOT / kind / f"{name}.yaml").read_text())
            assert any(export(text if kind == "hosts" else f"devices: [{{model: {name}}}]").iterdir())


@pytest.fixture
def embedding(tmp_path):
    """A project with the build rules of the built-in files, and nothing else. Gives its models/ and a builder."""
    need("meson", "ninja")
    source = tmp_path / "my project"
    for folder in "models", "hosts":
        (source / folder).mkdir(parents=True)
    shutil.copy(ROOT / "src/hostfile/embed.py", source)
    rules = re.search(r"^embed = .*?^endforeach", (ROOT / "src/hostfile/meson.build").read_text(), re.M | re.S)[0]
    head = "project('embedding')\npython = find_program('python3')\nlibrary_sources = []\n"
    (source / "meson.build").write_text(head + rules + "\n")
    call("meson", "setup", source / "build", source)

    def build(status=0):
        """Gives the names in the table of models, and what ninja printed."""
        printed = call("ninja", "-C", source / "build", "builtin_models.c", status=status).stdout
        return re.findall(r'\.name = "(.*?)"', (source / "build/builtin_models.c").read_text()), printed

    return source / "models", build


def change_later(models, change):
    """Ninja compares times, so the change must fall in a later tick of the file system's clock than the build."""
    built = (models.parent / "build/builtin_models.c").stat().st_mtime_ns
    probe = models.parent / "probe"
    wait_for(lambda: probe.touch() or probe.stat().st_mtime_ns > built, "the clock")
    change()


def test_a_plain_build_notices_a_model_that_comes_changes_or_goes(embedding):
    models, build = embedding
    (models / "z.yaml").write_text("# Z\n# List position: 9\n")
    (models / "y.yaml").write_text("# Y\n# List position: 10\n")
    (models / "b.yaml").write_text("# B\n")
    (models / ".#b.yaml").symlink_to("an editor's lock")
    assert build()[0] == ["z", "y", "b"]
    assert "no work to do" in build()[1]
    change_later(models, lambda: (models / "a.yaml").write_text("# A\n"))
    assert build()[0] == ["z", "y", "a", "b"]
    change_later(models, lambda: (models / "b.yaml").write_text("# B\n# List position: 1\n"))
    assert build()[0] == ["b", "z", "y", "a"]
    change_later(models, (models / "z.yaml").unlink)
    assert build()[0] == ["b", "y", "a"]
    assert "no work to do" in build()[1]

    for name, text, message in [
        ("c.yaml", "driver: generic\n", "c.yaml:1: the first line must be a comment"),
        ("c d.yaml", "# C\n", "c d.yaml: the name may have only"),
        ("A-.yaml", "# A\n", "cannot be told apart"),
    ]:
        change_later(models, lambda: (models / name).write_text(text))
        assert message in build(status=1)[1]
        (models / name).unlink()


# Limits


def mapping(count, prefix="k", value="0"):
    return "{" + ",".join(f"{prefix}{i}: {value}" for i in range(count)) + "}"


def chain(count, link):
    return "x-0: &a0 {k: 1}\n" + "".join(f"x-{i + 1}: &a{i + 1} {link.replace('@', f'a{i}')}\n" for i in range(count))


MANY = "devices:\n- driver: generic\n  count: 4096\n"
EXCESSIVE = {
    "size": (lambda: "#" * ((8 << 20) + 1), "8 MiB"),
    "depth of lists": (lambda: "[" * 4_000_000, "32"),
    "depth of mappings": (lambda: "{a: " * 1_000_000, "32"),
    "values": (lambda: "[" + "a," * 4_000_000, "500000 values"),
    "documents": (lambda: "---\n" * 2_000_000, "500000 values"),
    "anchors": (lambda: "[" + "&a a," * 10001, "10000 anchors"),
    "alias bomb": (lambda: chain(60, "[*@, *@]"), "500000 values"),
    "merge chain": (lambda: chain(9000, "{<<: *@, @: 1}"), "500000 values"),
    "nested merges": (lambda: "{<<: " * 30 + mapping(200_000) + "}" * 30, "500000 values"),
    "overridden merge": (lambda: f"x-a: &a {mapping(80000)}\nx-b: {{<<: *a, {mapping(80000)[1:]}", "500000 values"),
    "long alias": (lambda: f"x-a: &a {'a' * 4_000_000}\nx-b: [{'{*a : 1},' * 100_000}]", "32 MiB"),
    "count": (lambda: "devices: [{model: efa, count: 4294967297}]", "4096"),
    "devices": (lambda: MANY + "- model: efa", "4096 devices"),
    "ports of a device": (lambda: port("count: 1023\n  - {}"), "1023 ports"),
    "ports": (lambda: MANY + "  ports: [{count: 1023}]", "16384 ports"),
    "table size": (lambda: port("gid_table_size: 32769"), "32768"),
    "table slot": (lambda: port("pkeys: {32768: 1}"), "32767"),
    "table entries": (lambda: port(f"pkeys: [{'1,' * 32769}]"), "32768 entries"),
    "counters": (lambda: port(f"hw_counters: {mapping(4097)}"), "4096 counters"),
    "merged counters": (
        lambda: port(f"{{hw_counters: {mapping(100_000)}, on_infiniband: {{hw_counters: {mapping(100_000, 'j')}}}}}"),
        "4096 counters",
    ),
    "counters in all": (lambda: f"{MANY}  hw_counters: {mapping(4096)}", "2000000 values"),
    "moves": (lambda: port(f"moves: {{loss: [{'counters/link_downed,' * 1025}]}}"), "1024 moves"),
    "files": (lambda: f"{GENERIC}  files: {mapping(8193)}", "8192 files"),
    "files in all": (lambda: f"{MANY}  files: {mapping(8192)}", "2000000 values"),
    "added paths": (lambda: f"{GENERIC}  files: {mapping(8192).replace(':', '/a' * 8 + ':')}", "65535"),
    "file size": (lambda: f"{GENERIC}  files: {{a: {'a' * 65537}}}", "65536 bytes"),
    "path depth": (lambda: f"{GENERIC}  files: {{{'a/' * 16}a: 1}}", "16 steps"),
    "path length": (lambda: f"{GENERIC}  files: {{? {('a' * 200 + '/') * 6}a : 1}}", "1023 bytes"),
    "description": (lambda: "devices:\n" + "- {model: hfi1, count: 0, ports: [{count: 1023}]}\n" * 4000, "48 MiB"),
}


@pytest.mark.parametrize("name", EXCESSIVE)
def test_past_a_limit_the_refusal_names_it_and_takes_little_memory(tmp_path, name):
    make, limit = EXCESSIVE[name]
    (tmp_path / "host.yaml").write_text(make())
    need("time")
    done = call("time", "-qf", "%M", RDMASIM, "check", tmp_path / "host.yaml", status=1)
    message, kilobytes = done.stderr.splitlines()
    assert re.search(rf"host.yaml:.* (limit of|limited to .*) {limit}\b", message)
    if b"__asan_init" not in Path(RDMASIM).read_bytes():
        assert int(kilobytes) < 100_000


def test_tag_directives_are_refused_before_they_are_parsed(refusal):
    assert refusal("".join(f"%TAG !a{i}! x\n" for i in range(300_000))).startswith("1:1: %TAG has no meaning")


def test_an_endless_file_is_refused():
    assert "limit of 8 MiB" in rdmasim("check", "/dev/zero", status=1).stderr
