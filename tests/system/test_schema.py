"""The JSON Schema for host files says what the loader does."""

import json
import re

import jsonschema
import pytest
import yaml
from support import CONFORMANCE_HOST, ROOT, rdmasim

SCHEMA = json.loads((ROOT / "schema/host.schema.json").read_text())
DEFINITIONS = SCHEMA["definitions"]
KERNEL = SCHEMA["properties"]["kernel"]
DEVICE, PORT = (DEFINITIONS[name]["properties"] for name in ("device", "port"))
SOURCE = "".join(path.read_text() for path in sorted(ROOT.glob("src/**/*.c")))


def names_in(table):
    """The first string of each row, in every C table of that name."""
    bodies = re.findall(rf"\b{table}\[\w*\] = \{{(.*?)\}};", SOURCE, re.S)
    assert bodies, table
    return {name for body in bodies for name in re.findall(r'(?:KEY\(|\{ |\.name = )"([^"]+)"', body)}


def strings_in(array):
    return set(re.findall(r'"(\w+)"', re.search(rf"\b{array}\[\] = \{{(.*?)\}};", SOURCE, re.S)[1]))


def complaints(document):
    """An editor sees numbers where YAML has them, but only text as keys."""
    validator = jsonschema.Draft7Validator(SCHEMA)
    return [error.message for error in validator.iter_errors(json.loads(json.dumps(document)))]


def test_the_schema_is_valid_and_describes_its_keys():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    for mapping in SCHEMA, KERNEL, *DEFINITIONS.values():
        for key, value in mapping.get("properties", {}).items():
            assert value.get("description"), key


def test_keys_are_the_loaders():
    packet_events = re.findall(r"X\(\w+,\s*(\w+)\)", (ROOT / "src/hardware/events.h").read_text())
    events = {f"{way}_{event}" for event in packet_events for way in ("tx", "rx")}
    tables = {"host": SCHEMA, "kernel": KERNEL, **DEFINITIONS}
    header = (ROOT / "src/hostfile/loader.h").read_text()
    for name in re.findall(r"(\w+)_keys\[\]", header):
        more = strings_in("port_attr_keys") if name == "port" else set()
        assert set(tables[name]["properties"]) == names_in(f"{name}_keys") | more, name
    assert set(DEFINITIONS["traffic"]["properties"]) == strings_in("traffic_keys")
    assert set(DEFINITIONS["firmware"]["properties"]) == names_in("firmware")
    assert set(PORT["counters"]["properties"]) == names_in("pma_fields")
    assert set(PORT["moves"]["properties"]) == names_in("event_names") | events


@pytest.mark.parametrize(
    "table, schema",
    {
        "netns_modes": KERNEL["properties"]["netns"],
        "module_names": DEFINITIONS["module"],
        "feature_names": DEFINITIONS["feature"],
        "node_type_names": DEVICE["node_type"],
        "pma_kind_names": DEVICE["pma"],
        "protocol_names": PORT["protocol"],
        "state_names": PORT["state"],
        "phys_state_names": PORT["phys_state"],
        "width_names": PORT["width"],
        "speed_names": PORT["speed"],
        "gid_type_names": DEFINITIONS["gid"]["properties"]["type"],
        "models": DEVICE["model"],
    }.items(),
)
def test_choices_are_the_loaders_in_any_case(table, schema):
    names = {path.stem for path in ROOT.glob("models/*.yaml")} if table == "models" else names_in(table)
    assert set(schema["anyOf"][0]["enum"]) == names | {None}
    for name in names:
        jsonschema.Draft7Validator(schema).validate(name.swapcase())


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
    "form, keys", [(IN_DEVICE, DEVICE), (IN_PORT, PORT), (IN_PCI, DEFINITIONS["pci"]["properties"])]
)
def test_largest_numbers_and_longest_texts_are_the_loaders(write, form, keys):
    for key, schema in keys.items():
        if "maximum" in schema:
            most, beyond = schema["maximum"], schema["maximum"] + 1
        elif "maxLength" in schema and key != "physfn":
            most, beyond = "a" * schema["maxLength"], "a" * (schema["maxLength"] + 1)
        else:
            continue
        assert verdicts(write, form.format(f"{key}: {most}")) == (True, True), key
        assert verdicts(write, form.format(f"{key}: {beyond}")) == (False, False), key
