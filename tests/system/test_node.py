"""`--node` and the key `node`: one host file, and identities that differ from node to node."""

import json

import pytest
from support import CLASS, rdmasim, shell

IDENTITIES = """
echo $(cat */node_guid); echo $(cat */ports/*/gids/0); echo $(cat */device/net/*/address)
echo $(grep -hv '^0x0$' */ports/*/lid)
"""


def identities(*flags):
    """The host's GUIDs, GIDs, MAC addresses and LIDs, as four lists."""
    return [line.split() for line in shell(IDENTITIES, *flags).splitlines()]


def lids(*flags):
    return [int(lid, 16) for lid in shell("cat */ports/*/lid", *flags).split()]


def test_a_host_without_a_name_keeps_its_released_identities():
    guids, _, macs, derived_lids = identities()
    assert guids == ["0002:c903:0000:3000", "0002:c903:0000:1000", "0002:c903:0000:2000"]
    assert macs == ["02:5e:00:02:00:01"]
    assert derived_lids == ["0x3", "0x2"]


def test_a_name_gives_the_same_identities_in_every_release():
    guids, _, macs, derived_lids = identities("--node", "gpu017")
    assert guids == ["0002:c960:004e:83dd", "0002:c960:004e:63dd", "0002:c960:004e:73dd"]
    assert macs == ["02:bb:00:50:53:de"]
    assert derived_lids == ["0x2300", "0x22ff"]


@pytest.mark.parametrize("host", ["demo", "gpu-roce-8"])
def test_nodes_share_no_guid_gid_or_mac(host):
    names = ["gpu017", "gpu018", "kind-worker", "ip-10-0-1-17.internal", "größe", "n" * 253]
    nodes = [identities("--host", host)] + [identities("--host", host, "--node", name) for name in names]
    for kind in range(3):
        distinct = [set(node[kind]) for node in nodes]
        assert len(set.union(*distinct)) == len(nodes) * len(distinct[0]) > 0
    assert all(mac.startswith("02:") for node in nodes for mac in node[2] if len(mac) == 17)
    assert len({tuple(guid[:7] for guid in node[0]) for node in nodes}) == 1, "the vendor's part must stay"


def test_numbered_nodes_get_their_lids_in_turn():
    given = [lid for number in (8, 9, 10, 11) for lid in lids("--host", "gpu-ib-8", "--node", f"gpu{number}")]
    assert given == list(range(given[0], given[0] + 32))


def test_lids_wrap_round_to_stay_unicast_and_skip_those_that_are_given(write):
    host = write("host.yaml", "devices: [{model: connectx-7, count: 4}, {model: connectx-7, ports: [{lid: 2}]}]")
    start = lids("--host", host, "--node", "n0")[0]
    last_block = (0xBFFF - start) // 5
    given = [lid for n in (0, 1) for lid in lids("--host", host, "--node", f"n{last_block + n}")[:4]]
    assert max(given) > 0xBFF0 and min(given) < 10
    assert all(2 < lid <= 0xBFFF for lid in given)


def test_the_option_replaces_the_key_and_given_identities_stay(write):
    devices = """devices:
      - {model: connectx-7, ports: [{protocol: roce}]}
      - {model: connectx-7, node_guid: "0002:c903:0001:0000", ports: [{lid: 77}]}"""
    plain, named = write("plain.yaml", f"\n{devices}"), write("named.yaml", f"node: a\n{devices}")
    assert identities("--host", named) == identities("--host", plain, "--node", "a") != identities("--host", plain)
    guids, _, _, given_lids = other = identities("--host", named, "--node", "b")
    assert other == identities("--host", plain, "--node", "b")
    assert guids[1] == "0002:c903:0001:0000" and given_lids == ["0x4d"]


def test_serve_export_and_reset_agree(serve, tmp_path):
    guid = shell("cat mlx5_0/node_guid", "--node", "a")
    host = serve("--node", "a")
    host.ctl("reset")
    assert host.ctl("get", "mlx5_0", "node_guid").stdout == guid
    rdmasim("export", "--node", "a", tmp_path / "tree")
    assert (tmp_path / "tree/sys/class/infiniband/mlx5_0/node_guid").read_text() == guid


def test_the_line_that_reproduces_a_case_names_the_node():
    reader = "cat", f"{CLASS}/mlx5_0/ports/1/rate"
    done = rdmasim("sweep", "--node", "a", "--json", "--", *reader, status=None)
    cases = json.loads(done.stdout)["cases"]
    assert cases and all(" --node a " in case["reproduce"] for case in cases)


def test_bad_names_are_refused(write):
    assert "limit of 253 bytes" in rdmasim("run", "--node", "n" * 254, "--", "true", status=125).stderr
    assert "--node needs a value" in rdmasim("run", "--node", "--strict", "--", "true", status=125).stderr
    assert "--node: the option's value is empty" in rdmasim("run", "--node", "", "--", "true", status=125).stderr
    assert "needs --host" in rdmasim("run", "--node", "node.yaml", "--", "true", status=125).stderr
    assert "needs --host" in rdmasim("run", "--node", "gpu-ib-8", "--", "true").stderr
    assert "--node" in rdmasim("run", "--socket", "s", "--node", "a", "--", "true", status=125).stderr
    for value, cause in ("n" * 254, "limit of 253 bytes"), ("[a]", "node"):
        host = write("host.yaml", f"devices: []\nnode: {value}\n")
        message = rdmasim("check", host, status=1).stderr
        assert message.startswith(f"{host}:2:7: ") and cause in message
