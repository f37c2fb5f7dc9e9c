"""`rdmasim capture --anonymize` replaces each identity, however it is spelled and wherever it is."""

import re
import shutil

import pytest
import yaml
from support import rdmasim, shell
from test_capture import HOSTS, MODELS, SMALL, capture, capture_under, devices, write_files

SECRETS = re.compile(r"a7.?c1.?e|e4c1a7|77.66|4d.?4237|prod(?!uct_name)|beef|4f8|acme|2219X|5f3e9a|654321|\b4242\b", re.I)

IDENTITIES = {
    "node_guid": "b83f:d203:00a7:c1e4\n",
    "sys_image_guid": "5254:0003:0065:4321\n",
    "node_desc": "gpu-prod-17.lab.acme.com mlx5_0\n",
    "serial": "MT2219X01234\n",
    "ports/1/gids/0": "0000:0000:0000:0000:0000:ffff:0a4d:4237\n",
    "ports/1/gids/1": "2a01:04f8:0c17:beef:0001:0002:0003:0077\n",
}

# Each spelling, and what it must become. The names are filled from the anonymized identities.
SPELLINGS = {
    "0xb83fd20300a7c1e4": "0xb83fd20300{unit}",
    "b83fd20300a7c1e4": "b83fd20300{unit}",
    "B83FD20300A7C1E4": "B83FD20300{unit}",
    "GUID:b83f:d203:00a7:c1e4": "GUID:{guid}",
    "b8:3f:d2:03:00:a7:c1:e4": "b8:3f:d2:03:00:{u0}:{u1}:{u2}",
    "b83f-d203-00a7-c1e4": "b83f-d203-00{u0}-{u1}{u2}",
    "e4c1a70003d23fb8": "{u2}{u1}{u0}0003d23fb8",
    str(0xB83FD20300A7C1E4): "{decimal}",
    "b8:3f:d2:a7:c1:e4": "b8:3f:d2:{u0}:{u1}:{u2}",
    "B8-3F-D2-A7-C1-E4": "B8-3F-D2-{u0}-{u1}-{u2}",
    "b83f.d2a7.c1e4": "b83f.d2{u0}.{u1}{u2}",
    "b83fd2-a7c1e4": "b83fd2-{unit}",
    "b8 3f d2 a7 c1 e4": "b8 3f d2 {u0} {u1} {u2}",
    "macb83fd2a7c1e4": "macb83fd2{unit}",
    "enxb83fd2a7c1e4.100": "enxb83fd2{unit}.100",
    "fe80::ba3f:d2ff:fea7:c1e4%eth0": "fe80::ba3f:d2ff:fe00:{short}%eth0",
    "fe80000000000000b83fd20300a7c1e4": "fe80000000000000b83fd20300{unit}",
    "10.77.66.55:4420": "{ip}:4420",
    "addr:10.77.66.55/24": "addr:{ip}/24",
    "peer is 10.77.66.55.": "peer is {ip}.",
    "010.077.066.055": "{ip}",
    "::ffff:10.77.66.55": "::ffff:{ip}",
    "ip-10-77-66-55": "ip-{dashed_ip}",
    "2a01:4f8:c17:beef:1:2:3:77": "{ip6}",
    "[2A01:4F8:C17:BEEF:1:2:3:77]:4420": "[{ip6}]:4420",
    "gpu-prod-17:1": "host1:1",
    "root@GPU-PROD-17": "root@host1",
    "gpu-prod-17.lab.acme.com": "host1",
    "gpu-prod-17_ib0": "host1_ib0",
    "board MT2219X01234, rev 2": "board {serial}, rev 2",
    "Vendor SN: MT2219X01234": "Vendor SN: {serial}",
    "Serial number=MT2219X01234": "Serial number={serial}",
}

# These occur nowhere else in the source, or have no one right replacement.
OTHER_SECRETS = [
    "b83fd20300a7c1e5",
    "525400654321",
    "b8:3f:d2:a7:c1:e",
    "00:00:10:49:fe:80:00:00:00:00:00:00:b8:3f:d2:03:00:a7:c1:e6",
    "0x0a4d4237",
    "10.77.66.1",
    "2a01:4f8:c17:beef::/64",
    "2a01:04f8:0c17:beef",
    "fe80::beef:beef:beef:beef",
    "ff02::1:ffa7:c1e4",
    "gpu-prod-170",
    "login-prod.lab.acme.com",
    "search lab.acme.com",
    "nqn.2014-08.org.nvmexpress:uuid:5f3e9a10-4242-4242-4242-0123456789ab",
    "0000: 4d 54 32 32 31 39 58 30 a7 c1 e4 00  MT2219X0",
]

HARMLESS = [
    "1234567890123456",
    "123456789012",
    "0x00000000000000f3",
    "0000:81:00.0",
    "ff:ff:ff:ff:ff:ff",
    "127.0.0.1",
    "::1",
    "12:30:45",
]


def anonymized(tmp_path, files, name="mlx5_0"):
    write_files(tmp_path / "copy/sys/class/infiniband" / name, {**SMALL, **IDENTITIES, **files})
    done = rdmasim("capture", "--anonymize", "--from", tmp_path / "copy")
    assert not SECRETS.findall(done.stdout + done.stderr)
    (device,) = devices(done.stdout).values()
    return device


def replacements(device):
    unit = device["node_guid"].replace(":", "")[-6:]
    ip = device["ports"][0]["gids"][0].removeprefix("::ffff:")
    return {
        "guid": device["node_guid"],
        "decimal": int(device["node_guid"].replace(":", ""), 16),
        "unit": unit,
        "short": f"{int(unit, 16):x}",
        **{f"u{i}": unit[2 * i : 2 * i + 2] for i in range(3)},
        "ip": ip,
        "dashed_ip": ip.replace(".", "-"),
        "ip6": device["ports"][0]["gids"][1],
        "serial": device["files"]["serial"],
    }


@pytest.mark.parametrize("file_name", ["info", "server", "state"])
def test_every_spelling_gets_the_same_replacement(tmp_path, file_name):
    device = anonymized(tmp_path, {f"a/{i}/{file_name}": f"{text}\n" for i, text in enumerate(SPELLINGS)})
    found = {text: device["files"][f"a/{i}/{file_name}"] for i, text in enumerate(SPELLINGS)}
    assert found == {text: form.format(**replacements(device)) for text, form in SPELLINGS.items()}


def test_identities_that_occur_only_once_are_replaced(tmp_path):
    device = anonymized(tmp_path, {f"a/{i}": f"{text}\n" for i, text in enumerate(OTHER_SECRETS)})
    assert len({device["files"][f"a/{i}"] for i in range(len(OTHER_SECRETS))}) == len(OTHER_SECRETS)


def test_numbers_and_versions_stay(tmp_path):
    files = {f"a/{i}": text for i, text in enumerate(HARMLESS)} | {"a/driver_version": "24.10.1.1"}
    device = anonymized(tmp_path, {path: f"{text}\n" for path, text in files.items()})
    assert {path: device["files"][path] for path in files} == files


def test_names_of_files_are_replaced_and_stay_distinct(tmp_path):
    names = [text for text in [*SPELLINGS, *OTHER_SECRETS[:-1]] if "/" not in text]
    files = {f"a/{name}/value": f"{i}\n" for i, name in enumerate(names)}
    files |= {"ports/1/hw_counters/gpu-prod-17": "5\n", "gpu-prod-17*": "1\n", "10.77.66.55": "x" * 70000}
    device = anonymized(tmp_path, files, name="gpu-prod-17_hca")
    assert device["name"] == "host1_hca" and device["files"]["ports/1/hw_counters/host1"] == "5"
    assert len([path for path in device["files"] if path.endswith("/value")]) == len(names)


@pytest.mark.parametrize(
    "description, wanted",
    [
        ("17-prod-gpu HCA-1", "host1 HCA-1"),
        ("mlx5_0 17-prod-gpu", "host1 mlx5_0"),
        ("Intel Infiniband HCA 17-prod-gpu", "host1"),
        ("17-prod-gpu:mlx5_0 rack 12", "host1 mlx5_0"),
        ("MT4129 17-prod-gpu Mellanox Technologies", "host1"),
    ],
)
def test_a_host_is_found_anywhere_in_node_desc(tmp_path, description, wanted):
    device = anonymized(tmp_path, {"node_desc": f"{description}\n", "a": "17-prod-gpu\n"})
    assert (device["node_desc"], device["files"]["a"]) == (wanted, "host1")


@pytest.mark.parametrize("word", ["port", "ports", "active", "linkup", "rx", "1"])
def test_a_host_named_after_a_word_of_sysfs_spoils_nothing(write, word):
    host = write("host.yaml", f"devices: [{{model: connectx-7, node_desc: {word} mlx5_0}}]")
    text = capture_under(host, "--anonymize")
    (device,) = devices(text).values()
    assert device["driver"] == "mlx5" and "files" not in device and text.count("#") == 1


@pytest.mark.parametrize("folder, files", [("sosreport-gpu-prod-9-2025-03-04-abcdefg", {}), ("n", {"hostname": "gpu-prod-9\n"})])
def test_the_host_is_known_from_the_source_around_the_adapters(tmp_path, folder, files):
    write_files(tmp_path / "copy" / folder, files)
    write_files(tmp_path / "copy" / folder / "sys/class/infiniband/hca0", {**SMALL, "peer": "gpu-prod-9\n"})
    archive = shutil.make_archive(tmp_path / "gpu-prod-9", "gztar", tmp_path / "copy")
    done = rdmasim("capture", "--anonymize", "--from", archive)
    assert devices(done.stdout)["hca0"]["files"]["peer"] == "host1" and "prod" not in done.stdout + done.stderr


def test_a_netdev_that_is_named_after_its_address_keeps_its_values(write, tmp_path):
    host = """
        devices:
          - model: connectx-6-dx
            name: rocexb83fd20300a7c1e4
            node_guid: "b83f:d203:00a7:c1e4"
            files: {device/net/enxb83fd2a7c1e4/phys_switch_id: e4c1a70003d23fb8}
            ports: [{netdev: {name: enxb83fd2a7c1e4, address: "b8:3f:d2:a7:c1:e4", mtu: 9000}}]
    """
    text = capture_under(write("host.yaml", host), "--anonymize")
    assert not SECRETS.findall(text) and text.count("#") == 1
    script = "echo *; cat */ports/1/gids/0 */ports/1/gid_attrs/ndevs/0; cd */device/net/*; cat address mtu phys_switch_id"
    assert shell(script, "--host", write("replay.yaml", text)).split() == [
        "rocexb83fd20300000001",
        "fe80:0000:0000:0000:ba3f:d2ff:fe00:0001",
        "enxb83fd2000001",
        "b8:3f:d2:00:00:01",
        "9000",
        "0100000003d23fb8",
    ]


def test_the_models_own_descriptions_stay(write):
    host = write("host.yaml", yaml.safe_dump({"devices": [{"model": model} for model in MODELS]}))
    plain, anonymous = (devices(capture_under(host, *flags)).values() for flags in ([], ["--anonymize"]))
    assert [device.get("node_desc") for device in anonymous] == [device.get("node_desc") for device in plain]


def test_a_bonds_legs_keep_consecutive_addresses_among_other_cards(write):
    card = "{model: connectx-7, count: 2}"
    host = write("host.yaml", f"devices: [{card}, {{model: connectx-6-dx, bond: {{legs: 4}}}}, {card}, {{model: efa}}]")
    assert "perm_hwaddr" not in capture_under(host, "--anonymize")


@pytest.mark.parametrize("host", HOSTS)
def test_anonymizing_adds_no_rule_and_no_note(host, tmp_path):
    rdmasim("export", "--host", host, tmp_path / "copy")
    plain, anonymous = (capture("--from", tmp_path / "copy", *flags) for flags in ([], ["--anonymize"]))
    assert len(anonymous.splitlines()) <= len(plain.splitlines()) and anonymous.count("#") == 1
    paths = [[list(device.get("files", [])) for device in devices(text).values()] for text in (plain, anonymous)]
    assert paths[0] == paths[1]
