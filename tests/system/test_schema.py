"""The JSON Schema for host files says what the loader does, and the generated files are fresh."""

import json
import os
import re
import shutil

import jsonschema
import pytest
import yaml
from support import CONFORMANCE_HOST, RDMASIM, ROOT, call, rdmasim

# The committed schema equals this one, but it may lack the newest models.
SCHEMA = json.loads(rdmasim("keys", "--schema").stdout)
DEFINITIONS = SCHEMA["definitions"]
KERNEL = SCHEMA["properties"]["kernel"]
DEVICE, PORT = (DEFINITIONS[name]["properties"] for name in ("device", "port"))


def generate(root, *options, status=0):
    return call(root / "scripts/generate", *options, env=os.environ | {"RDMASIM": str(RDMASIM)}, status=status)


def test_the_committed_schema_and_manual_are_fresh():
    done = generate(ROOT, "--check", status=None)
    assert done.returncode == 0, done.stderr


def test_a_stale_file_is_noticed_but_a_missing_model_is_not(tmp_path):
    for folder in "scripts", "schema", "man":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for name in "schema/host.schema.json", "man/rdmasim-host.5.scd":
        path = tmp_path / name
        generate(tmp_path)
        fresh = path.read_text()
        path.write_text(re.sub(r'"?hfi1"?,\s', "", fresh))
        assert path.read_text() != fresh
        generate(tmp_path, "--check")
        path.write_text(fresh.replace("Default: 1000.", "Default: 250."))
        assert generate(tmp_path, "--check", status=1).stderr == f"{name} is stale; run scripts/generate\n"
        generate(tmp_path)
        assert path.read_text() == fresh


def complaints(document):
    """An editor sees numbers where YAML has them, but only text as keys."""
    validator = jsonschema.Draft7Validator(SCHEMA)
    return [error.message for error in validator.iter_errors(json.loads(json.dumps(document)))]


def test_the_schema_is_valid_and_describes_its_keys():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    for mapping in SCHEMA, KERNEL, *DEFINITIONS.values():
        for key, value in mapping.get("properties", {}).items():
            assert value.get("description"), key


def test_every_file_in_the_project_conforms():
    examples = [path for path in ROOT.glob("examples/**/*.yaml") if re.search("^devices:", path.read_text(), re.M)]
    for path in CONFORMANCE_HOST, *ROOT.glob("hosts/*.yaml"), *examples:
        assert not complaints(yaml.safe_load(path.read_text())), path
    for path in ROOT.glob("models/*.yaml"):
        assert not complaints({"devices": [yaml.safe_load(path.read_text())]}), path


def verdicts(write, text):
    """Whether the loader takes the file, and whether the schema does."""
    status = rdmasim("check", write("host.yaml", text), status=None).returncode
    assert status in (0, 1)
    return status == 0, not complaints(yaml.safe_load(text))


TOP = "{{{}, devices: []}}"
IN_DEVICE = "devices: [{{driver: generic, {}}}]"
IN_PORT = "devices: [{{driver: generic, ports: [{{{}}}]}}]"
IN_PCI = "devices: [{{driver: generic, pci: {{{}}}}}]"
IN_KERNEL = "{{kernel: {{{}}}, devices: []}}"
IN_NETDEV = "devices: [{{driver: generic, ports: [{{netdev: {{{}}}}}]}}]"
IN_GID = "devices: [{{driver: generic, ports: [{{gids: [{{{}}}]}}]}}]"
IN_TRAFFIC = "devices: [{{driver: generic, ports: [{{traffic: {{{}}}}}]}}]"
IN_COUNTERS = "devices: [{{driver: generic, ports: [{{counters: {{{}}}}}]}}]"
IN_MOVES = "devices: [{{driver: generic, ports: [{{moves: {{{}}}}}]}}]"
IN_FILE = "devices: [{{driver: generic, files: {{a: {{{}}}}}}}]"
SAMPLES = [
    (TOP, "version: 1", "version: 2"),
    (TOP, "x-mine: [1]", "mine: [1]"),
    (TOP, "kernel: {netns: EXCLUSIVE}", "kernel: {netns: private}"),
    (TOP, "kernel: {modules: [ib-umad]}", "kernel: {modules: ib_umad}"),
    (IN_DEVICE, "fw_ver: 2.10", "fw_ver: [2]"),
    (IN_DEVICE, "hw_rev: 0x10", "hwrev: 0x10"),
    (IN_DEVICE, "name: a.b", "name: ../b"),
    (IN_DEVICE, "node_guid: 0x0002c90300a1b2c0", "node_guid: 0002:c903"),
    (IN_DEVICE, "node_type: '4: RNIC'", "node_type: hub"),
    (IN_DEVICE, "hw_counters: {a: 18446744073709551615}", "hw_counters: {a: -1}"),
    (IN_DEVICE, "hw_counters: [a, b]", "hw_counters: [a, a]"),
    (IN_DEVICE, "hw_counters: {a.b: 0}", "hw_counters: {lifespan: 0}"),
    (IN_DEVICE, "files: {a/.b: 1, fw_ver: null}", "files: {a/../b: 1}"),
    (IN_DEVICE, "files: {a: {hex: 00ff, mode: '0644'}}", "files: {a: {raw: a, error: EIO}}"),
    (IN_DEVICE, "ports: [null]", "ports: []"),
    (IN_PCI, "address: 0000:41:00.0", "address: 41-00-0"),
    (IN_PCI, "max_link_speed: 16.0", "max_link_speed: 17.0"),
    (IN_PCI, "max_link_speed: 8.0 GT/s PCIe", "max_link_speed: fast"),
    (IN_PORT, "width: 4", "width: 3"),
    (IN_PORT, "state: 1", "state: up"),
    (IN_PORT, "rate: 100 Gb/sec (4X EDR)", "rate: 100"),
    (IN_PORT, "smi: no", "smi: perhaps"),
    (IN_PORT, "traffic: off", "traffic: on"),
    (IN_PORT, "traffic: {tx: 100 Gbps, rx: 1G}", "traffic: {tx: 100gb}"),
    (IN_PORT, "traffic: {tx: 0, ce: 0.01, cnp: 1%}", "traffic: {ce: 2}"),
    (IN_PORT, "netdev: {address: 12:00:00:14:15:10}", "netdev: {address: '02:00'}"),
    (IN_PORT, "gids: {3: 192.0.2.1, 4: null}", "gids: {first: 192.0.2.1}"),
    (IN_PORT, "pkeys: [0xffff]", "pkeys: [0x10000]"),
    (IN_PORT, "moves: {loss: counters/symbol_error}", "moves: {loss: symbol_error}"),
]


@pytest.mark.parametrize("form, good, bad", SAMPLES, ids=[good for _, good, _ in SAMPLES])
def test_both_take_the_good_and_refuse_the_bad(write, form, good, bad):
    assert verdicts(write, form.format(good)) == (True, True)
    assert verdicts(write, form.format(bad)) == (False, False)


@pytest.mark.parametrize(
    "form, keys",
    [
        (IN_DEVICE, DEVICE),
        (IN_PORT, PORT),
        (IN_PCI, DEFINITIONS["pci"]["properties"]),
        (IN_KERNEL, KERNEL["properties"]),
        (IN_NETDEV, DEFINITIONS["netdev"]["properties"]),
        (IN_GID, DEFINITIONS["gid"]["properties"]),
        (IN_TRAFFIC, {"size": DEFINITIONS["traffic"]["properties"]["size"]}),
    ],
)
def test_largest_numbers_and_longest_texts_are_the_loaders(write, form, keys):
    for key, schema in keys.items():
        if "maximum" in schema:
            most, beyond = schema["maximum"], schema["maximum"] + 1
        elif "maxLength" in schema and key not in ("physfn", "switch"):  # these must name something
            most, beyond = "a" * schema["maxLength"], "a" * (schema["maxLength"] + 1)
        else:
            continue
        assert verdicts(write, form.format(f"{key}: {most}")) == (True, True), key
        assert verdicts(write, form.format(f"{key}: {beyond}")) == (False, False), key


def message_about(write, text):
    return rdmasim("check", write("host.yaml", text), status=None).stderr


MAPPINGS = {
    "host": (TOP, SCHEMA),
    "kernel": (IN_KERNEL, KERNEL),
    "device": (IN_DEVICE, DEFINITIONS["device"]),
    "pci": (IN_PCI, DEFINITIONS["pci"]),
    "port": (IN_PORT, DEFINITIONS["port"]),
    "netdev": (IN_NETDEV, DEFINITIONS["netdev"]),
    "gid": (IN_GID, DEFINITIONS["gid"]),
    "traffic": (IN_TRAFFIC, DEFINITIONS["traffic"]),
    "file": (IN_FILE, DEFINITIONS["file"]),
    "port counters": (IN_COUNTERS, PORT["counters"]),
    "port moves": (IN_MOVES, PORT["moves"]),
}
SPECIAL_FILES = {
    ("host", "devices"): "devices: [[]]",
    ("device", "driver"): "devices: [{driver: [[]]}]",
    ("port", "on_ethernet"): IN_PORT.format("protocol: roce, on_ethernet: [[]]"),
    ("port", "on_iwarp"): IN_PORT.format("protocol: iwarp, on_iwarp: [[]]"),
}


@pytest.mark.parametrize("name", MAPPINGS)
def test_keys_are_the_loaders_and_each_is_read(write, name):
    form, schema = MAPPINGS[name]
    assert set(schema["properties"]) == set(rdmasim("keys", "--names", *name.split()).stdout.split())
    assert verdicts(write, form.format("nonsense: 1")) == (False, False)
    for key in schema["properties"].keys() - {"$schema"}:
        # No key takes a list in a list, so a key that accepts one is not being read.
        text = SPECIAL_FILES.get((name, key), form.format(f"{key}: [[]]"))
        assert verdicts(write, text) == (False, False), key
        assert not re.search("unknown|repeated", message_about(write, text)), key


def test_capabilities_are_the_drivers(write):
    for key, schema in DEFINITIONS["firmware"]["properties"].items():
        (driver,) = re.findall(r"For (\w+)\. Default: (?:true|false)\.$", schema["description"])
        form = f"devices: [{{driver: {driver}, firmware: {{{key}: %s}}}}]"
        assert verdicts(write, form % "Ethernet") == (True, True), key
        assert verdicts(write, form % "perhaps") == (False, False), key


CHOICES = {
    "netns": (IN_KERNEL.format("netns: @"), KERNEL["properties"]["netns"]),
    "modules": (IN_KERNEL.format("modules: [@]"), KERNEL["properties"]["modules"]["items"]),
    "features": (IN_DEVICE.format("features: [@]"), DEVICE["features"]["items"]),
    **{key: (IN_DEVICE.format(f"{key}: @"), DEVICE[key]) for key in ("node_type", "pma", "link_type")},
    **{key: (IN_PORT.format(f"{key}: @"), PORT[key]) for key in ("protocol", "state", "phys_state", "width", "speed")},
    "type": (IN_GID.format("type: @"), DEFINITIONS["gid"]["properties"]["type"]),
    "max_link_speed": (IN_PCI.format("max_link_speed: @"), DEFINITIONS["pci"]["properties"]["max_link_speed"]),
    "driver": ("devices: [{driver: @}]", DEVICE["driver"]),
    "model": ("devices: [{model: @}]", DEVICE["model"]),
}


@pytest.mark.parametrize("key", CHOICES)
def test_choices_are_the_loaders_in_any_case(write, key):
    form, schema = CHOICES[key]
    *names, null = schema["anyOf"][0]["enum"]
    assert null is None
    for name in names:
        assert verdicts(write, form.replace("@", json.dumps(name.swapcase()))) == (True, True), name
    text = form.replace("@", "qqqqqqqq")
    assert verdicts(write, text) == (False, False)
    offered = re.search(r"(?:none of|choose from) (.*?)(?: and others)?(?: \(.*\))?$", message_about(write, text))[1]
    assert set(offered.split(", ")) <= set(names)
    if key == "model":
        assert set(names) == {path.stem for path in ROOT.glob("models/*.yaml")}


@pytest.mark.parametrize("name", ["host", "kernel", "device", "pci", "port", "traffic"])
def test_writing_a_default_out_changes_nothing(write, tmp_path, name):
    form, schema = MAPPINGS[name]
    defaults = {key: value["default"] for key, value in schema["properties"].items() if "default" in value}
    assert defaults
    form = form.replace("{{{}, devices", "{{x-a: 0, {} devices").replace("devices: []", "devices: [{{model: rxe}}]")
    trees = []
    for keys in "", "".join(f"{key}: {json.dumps(value)}, " for key, value in defaults.items()):
        root = tmp_path / str(len(trees))
        rdmasim("export", "--host", write("host.yaml", form.format(keys)), root)
        trees.append({path.relative_to(root): path.read_bytes() for path in root.glob("sys/**/*") if path.is_file()})
    assert trees[0] and trees[0] == trees[1]
