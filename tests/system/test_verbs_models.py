"""Every model through its own stock provider: its queries beside sysfs, its objects, and its limits."""

import ipaddress
import re

import pytest
from support import ROOT, need, rdmasim, shell
from test_adapters import HOSTS, MODELS
from transport import build

UNSUPPORTED = "Operation not supported"
NO_MEMORY = "Cannot allocate memory"
FLUSHED = "Work Request Flushed Error"
END = "==== end"

# What each adapter lacks, of the objects that `every_object make` tries.
LACKS = {
    "bnxt-re": {"uc"},
    "e810": {"srq", "uc"},
    "efa": {"srq", "rc", "uc"},
    "siw": {"ah", "uc", "ud"},
}
WITHOUT_DATA = ["connectx-3", "efa", "e810", "bnxt-re", "hfi1", "siw"]

# What ibv_devinfo prints of a port, and the file that holds the same number.
PORT_NUMBERS = {"sm_lid": "sm_lid", "port_lid": "lid", "port_lmc": "lid_mask_count", "sm_sl": "sm_sl"}
IP_BASED_GIDS = 1 << 26
LANE_GBPS = {"SDR": 2.5, "DDR": 5, "QDR": 10, "FDR10": 10, "FDR": 14, "EDR": 25, "HDR": 50, "NDR": 100}

# Of a GID table, the first slots are enough to hold all of a built-in host's GIDs.
PORT_FILES = "state phys_state rate link_layer cap_mask gids/? gid_attrs/types/?".split() + [*PORT_NUMBERS.values()]
SHOW = f"""
ibv_devinfo -v; echo '{END}'
grep -s '' */fw_ver */node_guid */sys_image_guid */device/device || true
grep -s '' {' '.join(f'*/ports/*/{file}' for file in PORT_FILES)} || true
for table in */ports/*/gids */ports/*/pkeys; do [ ! -d $table ] || echo $table:$(ls -U $table | wc -l); done
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    need("cc")
    return build(tmp_path_factory.mktemp("verbs"), "every_object", "-libverbs")


@pytest.fixture
def host_of(write):
    need("ibv_devinfo")
    return lambda *devices: ("--host", write("host.yaml", f"devices: [{', '.join(f'{{{one}}}' for one in devices)}]"))


def fields(text):
    return dict(re.findall(r"^\s*([^:\n]+):[ \t]+(.*)$", text, re.M))


def parse_devinfo(text):
    """{device: (fields, {port: fields})}"""
    devices = {}
    for block in text.split("hca_id:\t")[1:]:
        head, *ports = block.split("\t\tport:\t")
        devices[head.split()[0]] = fields(head), {port.split()[0]: fields(port) for port in ports}
    return devices


def version(text):
    """The numbers of a version, without the zeros that providers add."""
    return re.sub(r"(\.0)*$", "", ".".join(str(int(part or 0)) for part in text.split(".")))


def gids_of(port):
    found = {}
    for key, value in port.items():
        if key.startswith("GID["):
            gid, _, kind = value.partition(", ")
            found[int(key[4:-1])] = ipaddress.IPv6Address(gid), kind == "RoCE v2"
    return found


def compare_port(port, file):
    assert port["state"].endswith(f"({file('state')[0]})")
    assert port["link_layer"] == file("link_layer").replace("Unknown", "Unspecified")
    for key, name in PORT_NUMBERS.items():
        assert int(port[key], 0) == int(file(name), 0), key
    assert int(port["port_cap_flags"], 0) | IP_BASED_GIDS == int(file("cap_mask"), 0) | IP_BASED_GIDS
    assert (port["gid_tbl_len"], port["pkey_tbl_len"]) == (file("gids"), file("pkeys") or "0")

    # Debian's libibverbs knows no speed above NDR, and the kernel gives it that.
    width, speed = re.search(r"\((\d+X) (\w+)\)", file("rate")).groups()
    assert port["active_width"].split()[0] == width
    assert float(port["active_speed"].split()[0]) == LANE_GBPS[speed.replace("XDR", "NDR")]
    if "phys_state" in port:  # It is not printed for iWARP.
        assert port["phys_state"].endswith(f"({file('phys_state')[0]})")

    # ibv_devinfo leaves out a GID whose interface id is zero, as those of unused slots are.
    slots = {slot: ipaddress.IPv6Address(file(f"gids/{slot}") or "::") for slot in range(10)}
    used = {slot: gid for slot, gid in slots.items() if any(gid.packed[8:])}
    assert gids_of(port) == {slot: (gid, file(f"gid_attrs/types/{slot}") == "RoCE v2") for slot, gid in used.items()}


def compare_with_sysfs(*flags):
    """Checks all that both ibv_devinfo and sysfs show, and returns what the first has printed."""
    need("ibv_devinfo")
    printed, _, listed = shell(SHOW, *flags).partition(f"{END}\n")
    files = dict(line.split(":", 1) for line in listed.splitlines())
    devices = parse_devinfo(printed)
    assert set(devices) == {path.split("/")[0] for path in files}
    for name, (device, ports) in devices.items():
        assert version(device["fw_ver"]) == version(files.get(f"{name}/fw_ver", ""))
        for key in "node_guid", "sys_image_guid":
            assert device[key] == files[f"{name}/{key}"]
        assert int(device["vendor_part_id"]) == int(files.get(f"{name}/device/device", "0"), 0)
        assert set(ports) == {path.split("/")[2] for path in files if path.startswith(f"{name}/ports/")}
        for number, port in ports.items():
            compare_port(port, lambda path, at=f"{name}/ports/{number}": files.get(f"{at}/{path}"))
    return devices


def test_every_model_shows_what_sysfs_does(host_of):
    devices = compare_with_sysfs(*host_of(*(f"model: {model}" for model in MODELS)))
    assert len(devices) == len(MODELS)
    efa, _ = devices["efa_0"]
    assert (efa["vendor_id"], efa["vendor_part_id"], efa["hw_ver"]) == ("0x1d0f", "61344", "0xEFA0")


@pytest.mark.parametrize("host", HOSTS)
def test_every_built_in_host_shows_what_sysfs_does(host):
    devices = compare_with_sysfs("--host", host)
    assert (len(devices), sum(len(ports) for _, ports in devices.values())) == HOSTS[host]


def test_rxe_prints_what_linux_does(host_of):
    netdev = "{address: '52:54:00:12:34:56', mtu: 9000}"
    gids = "{1: {gid: '::ffff:192.0.2.7', type: RoCE v2}}"
    printed = shell("ibv_devinfo -v", *host_of(f"model: rxe, ports: [{{netdev: {netdev}, gids: {gids}}}]"))
    assert printed == (ROOT / "tests/system/outputs/rxe/ibv_devinfo_-v").read_text()


def test_actions_show_in_both():
    actions = [
        "set mlx5_0 fw_ver 20.39.1002",
        "set mlx5_0 hw_rev a0",
        "set mlx5_0 node_guid 0002:c903:1234:5678",
        "set mlx5_0/1 lid 77",
        "set mlx5_0/1 rate 50 Gb/sec (2X EDR)",
        "set mlx5_0/1 gids/3 fe80::1234",
        "set bnxt_re0 fw_ver 229.2.52.7",
        "set irdma0 fw_ver 2.5",
        "link mlx4_0/1 down",
        "link mlx5_1/1 down",
        "link siw0/1 down",
    ]
    devices = compare_with_sysfs("--host", "mixed-vendors", *(word for one in actions for word in ("--do", one)))
    device, ports = devices["mlx5_0"]
    assert (device["fw_ver"], device["hw_ver"], ports["1"]["port_lid"]) == ("20.39.1002", "0xA0", "77")
    assert devices["bnxt_re0"][0]["fw_ver"] == "229.2.52.7"
    assert devices["mlx4_0"][1]["1"]["state"] == "PORT_DOWN (1)"


@pytest.mark.parametrize(
    "model, mtus",
    [("connectx-6-dx", [256, 1024, 2048, 4096]), ("rxe", [256, 1024, 4096, 4096]), ("e810", [512, 1024, 4096, 4096])],
)
def test_the_mtu_follows_the_netdev_s_less_the_driver_s_headers(host_of, model, mtus):
    port = f"{MODELS[model][0]}/1"
    script = f"for mtu in 576 1500 4180 4200; do rdmasim ctl set {port} netdev/mtu $mtu; ibv_devinfo; done"
    printed = shell(script, *host_of(f"model: {model}"))
    assert [int(mtu) for mtu in re.findall(r"active_mtu:\s+(\d+)", printed)] == mtus


def test_gids_follow_the_netdev_s_addresses_and_name_it(host_of, client):
    need("ip")
    script = f"""
        netdev=$(cat mlx5_0/ports/1/gid_attrs/ndevs/0); cat /sys/class/net/$netdev/ifindex
        ip address add 192.0.2.9/24 dev $netdev; {client} gids mlx5_0; echo '{END}'
        rdmasim ctl set mlx5_1/1 pkeys/1 0x8012; {client} gids mlx5_1"""
    roce, infiniband = shell(script, *host_of("model: connectx-6-dx", "model: connectx-7")).split(f"{END}\n")
    index = roce.split()[0]
    for slot, kind in (2, 1), (3, 2):
        assert f"gid {slot} {'0' * 20}ffffc0000209 type {kind} ifindex {index}\n" in roce
    assert roce.endswith("grh required\n")
    assert re.match(r"gid 0 fe80\w+ type 0 ifindex 0\n", infiniband)
    assert infiniband.endswith("pkey 0 0xffff\npkey 1 0x8012\ngrh optional\n")


def test_a_fault_of_query_port_shows_in_both_on_every_driver(client):
    script = f"""
        for device in *; do
            rdmasim ctl fail $device/1 query_port EIO
            cat $device/ports/1/state 2>&1 | sed 's/.*: /sysfs: /'
            {client} gids $device || true
            rdmasim ctl fail $device/1 query_port off
            ibv_devinfo -d $device | grep -c PORT_ACTIVE
        done"""
    each = "sysfs: Input/output error\nquery_port: Input/output error\n1\n"
    assert shell(script, "--host", "mixed-vendors") == each * HOSTS["mixed-vendors"][0]


def test_a_delay_of_query_port_holds_up_the_query_alone():
    need("ibv_devinfo")
    script = """
        rdmasim ctl delay mlx5_0/1 query_port 1h
        timeout -s KILL 0.5 ibv_devinfo -d mlx5_0 >/dev/null 2>&1 || echo $?
        ibv_devinfo -d mlx5_1 | grep -c PORT_ACTIVE"""
    assert shell(script, "--host", "gpu-ib-8") == "137\n1\n"


def test_no_model_claims_what_it_would_refuse(host_of):
    printed = shell("ibv_devinfo -v", *host_of(*(f"model: {model}" for model in MODELS)))
    assert not re.search(r"\bXRC\b|FLOW_STEERING|RAW_|ODP_SUPPORT|device memory", printed)
    for block in printed.split("hca_id:\t")[1:]:
        assert ("MEM_WINDOW" in block) == block.startswith(("mlx5", "rxe"))


@pytest.mark.parametrize("model", MODELS)
def test_a_model_makes_the_objects_that_the_real_adapter_has(host_of, client, model):
    need("rdma")
    name, lacks = MODELS[model][0], LACKS.get(model, set())
    printed = shell(f"rdma resource; {client} make {name}; rdma resource", *host_of(f"model: {model}")).splitlines()
    kinds = ["srq", "ah", "rc", "uc", "ud"] + ([] if "srq" in lacks else ["rc on srq"])
    assert printed[1:-1] == [f"{kind}: {UNSUPPORTED if kind in lacks else 'made'}" for kind in kinds]
    assert printed[0] == printed[-1]


@pytest.mark.parametrize("model", WITHOUT_DATA)
def test_without_a_data_path_a_send_fails_and_the_rest_flush(host_of, client, model):
    name = MODELS[model][0]
    done = rdmasim("run", *host_of(f"model: {model}"), "--", "sh", "-ec", f"{client} send {name}; {client} send {name}")
    send = UNSUPPORTED if model == "hfi1" else "local QP operation error"
    # The provider of mlx4 prints a line of its own for that error.
    printed = [line for line in done.stdout.splitlines() if not line.startswith("mlx4: ")]
    assert printed == [f"send: {send}", f"receive: {FLUSHED}", f"receive: {FLUSHED}"] * 2
    assert done.stderr.count(f"warning: {name}: this model has no data path") == 1


def test_a_model_with_a_data_path_gives_no_warning(client):
    assert rdmasim("run", "--host", "gpu-ib-8", "--", client, "make", "mlx5_0").stderr == ""


@pytest.mark.parametrize("model, error", [("connectx-7", NO_MEMORY), ("efa", NO_MEMORY), ("rxe", "Invalid argument")])
def test_counts_end_at_the_host_file_s_limits(host_of, client, model, error):
    host = host_of(f"model: {model}, verbs: {{max_qp: 8, max_cq: 7, max_mr: 6, max_pd: 5}}")
    printed = shell(f"{client} count {MODELS[model][0]}", *host)
    assert printed == f"qp: 8, {error}\ncq: 7, {error}\nmr: 6, {error}\npd: 5, {error}\n"


@pytest.mark.parametrize("model", ["connectx-7", "rxe", *WITHOUT_DATA])
def test_a_queue_can_be_as_long_as_its_limit(host_of, client, model):
    name = MODELS[model][0]
    script = f"""
        rdmasim ctl set {name} verbs/max_qp_wr 512; rdmasim ctl set {name} verbs/max_cqe 2047
        {client} size {name} 512; {client} size {name} 4096"""
    # The provider of bnxt_re shortens a queue that is too long.
    too_long = "made" if model == "bnxt-re" else "Invalid argument"
    assert shell(script, *host_of(f"model: {model}")) == f"qp: made\ncq: made\nqp: {too_long}\ncq: Invalid argument\n"


def test_a_limit_comes_from_an_action_the_host_file_the_model_or_the_driver(host_of):
    host = host_of(
        "model: connectx-5, verbs: {max_cq: 9}, pci: {sriov_numvfs: 1}",
        "driver: mlx4",
        "driver: generic, name: other, features: [uverbs]",
    )
    script = """
        show() { for key in max_cq max_qp max_sge; do rdmasim ctl get $1 verbs/$key; done | xargs; }
        for device in mlx5_0 mlx5_1 mlx4_0 other; do show $device; done
        rdmasim ctl set mlx5_0 verbs/max_sge 3; show mlx5_0; ibv_devinfo -vd mlx5_0 | grep -w max_sge | xargs
        rdmasim ctl unplug mlx5_0; rdmasim ctl plug mlx5_0; show mlx5_0"""
    described = "9 262144 30"
    assert shell(script, *host).splitlines() == [
        *(described, described, "65408 131000 32", "16777216 131072 30"),
        *("9 262144 3", "max_sge: 3", described),
    ]


def test_a_device_from_rdma_link_add_has_the_limits_of_its_driver(host_of):
    need("rdma")
    script = "rdma link add soft type siw netdev $(cat mlx5_0/ports/1/gid_attrs/ndevs/0); ibv_devinfo -vd soft"
    assert fields(shell(script, *host_of("model: connectx-6-dx")))["max_qp"] == "102400"


@pytest.mark.parametrize(
    "key, value, message",
    [("max_qps", "8", "did you mean 'max_qp'"), ("max_sge", "129", "128"), ("max_cqe", "0", "at least 1")],
)
def test_a_bad_limit_is_explained(host_of, key, value, message):
    described = rdmasim("run", *host_of(f"model: rxe, verbs: {{{key}: {value}}}"), "--", "true", status=125)
    given = rdmasim("run", *host_of("model: rxe"), "--do", f"set rxe0 verbs/{key} {value}", "--", "true", status=125)
    assert message in described.stderr and message in given.stderr


def test_a_device_whose_driver_has_no_number_opens_by_its_pci_ids(write):
    host = write("qib.yaml", """
        devices:
          - {driver: generic, name: qib0, features: [uverbs], uverbs_abi: 2, pci: {vendor: 0x1077, device: 0x7322},
             ports: [{protocol: ib}]}
    """)
    assert "PORT_ACTIVE" in rdmasim("run", "--host", host, "--", "ibv_devinfo").stdout
