"""The built-in models and hosts, as real tools see them and beside trees from real hardware."""

import json
import re
import tarfile
from pathlib import Path

import pytest
from support import CLASS, PATIENCE, ROOT, call, free_port, need, rdmasim, shell, wait_for

REAL_HOSTS = ROOT.parent / "shared/real-hosts"

# The device's name, its link layer, its rate, and a counter that `rdma statistic` shows.
MODELS = {
    "connectx-3": ("mlx4_0", "InfiniBand", 56, "rq_num_oos"),
    "connectx-5": ("mlx5_0", "InfiniBand", 100, "out_of_buffer"),
    "connectx-6": ("mlx5_0", "InfiniBand", 200, "out_of_buffer"),
    "connectx-6-dx": ("mlx5_0", "Ethernet", 100, "np_cnp_sent"),
    "connectx-7": ("mlx5_0", "InfiniBand", 400, "out_of_buffer"),
    "connectx-8": ("mlx5_0", "InfiniBand", 800, "out_of_buffer"),
    "bluefield-3": ("mlx5_0", "Ethernet", 400, "np_cnp_sent"),
    "efa": ("efa_0", "Unknown", 100, "rdma_read_bytes"),
    "e810": ("irdma0", "Ethernet", 25, "cnpSent"),
    "bnxt-re": ("bnxt_re0", "Ethernet", 100, "rx_roce_good_pkts"),
    "hfi1": ("hfi1_0", "InfiniBand", 100, "TxWords"),
    "rxe": ("rxe0", "Ethernet", 2.5, "sent_pkts"),
    "siw": ("siw0", "Ethernet", 2.5, None),
}

# How many devices and ports.
HOSTS = {
    "demo": (3, 3),
    "gpu-ib-8": (8, 8),
    "gpu-roce-8": (8, 8),
    "gpu-node-ib": (9, 9),
    "gpu-node-roce": (9, 9),
    "cloud-efa": (4, 4),
    "mixed-vendors": (9, 9),
    "switchdev": (3, 14),
}


def verbs_devices(listing):
    return dict(line.split() for line in listing.splitlines()[2:])


@pytest.mark.parametrize("kind, names", [("models", MODELS), ("hosts", HOSTS)])
def test_these_tables_are_complete(kind, names):
    assert {line.split()[0] for line in rdmasim(kind).stdout.splitlines()} == set(names)


@pytest.mark.parametrize("driver, rate", [("mlx5", 100), ("mlx4", 40)])
def test_a_bare_driver_passes_ibstat(write, driver, rate):
    need("ibstat")
    assert f"Rate: {rate}\n" in shell("ibstat", "--host", write("host.yaml", f"devices: [{{driver: {driver}}}]"))


@pytest.mark.parametrize("model", MODELS)
def test_a_model_passes_the_tools_that_the_real_adapter_does(serve, write, model):
    need("rdma", "ibstat", "ibv_devices")
    name, layer, rate, counter = MODELS[model]
    host = serve("--host", write("host.yaml", f"devices: [{{model: {model}}}]"))

    [link] = json.loads(host.shell("rdma -j link"))
    assert (link["ifname"], link["state"], link["physical_state"]) == (name, "ACTIVE", "LINK_UP")
    assert ("netdev" in link) == (layer == "Ethernet")

    statistic = f"rdma -j statistic show link {name}/1"
    if counter:
        [values] = json.loads(host.shell(statistic))
        del values["ifname"], values["port"]
        assert counter in values and not any(values.values())
    else:
        assert "Invalid argument" in host.shell(f"{statistic} 2>&1 || true")

    guid = host.shell(f"cat {name}/node_guid").strip().replace(":", "")
    assert verbs_devices(host.shell("ibv_devices")) == {name: guid}

    # ibstat lists only channel adapters, switches and routers.
    if model not in ("efa", "siw"):
        report = host.shell("ibstat")
        for line in f"CA '{name}'", "State: Active", f"Rate: {rate}", f"Link layer: {layer}":
            assert line in report


@pytest.mark.parametrize("name", HOSTS)
def test_a_host_shows_all_its_devices_to_every_tool(serve, name):
    need("rdma", "ibstat", "ibv_devices")
    host = serve("--host", name)
    devices = set(host.shell("ls").split())
    links = json.loads(host.shell("rdma -j link"))
    guids = verbs_devices(host.shell("ibv_devices"))

    assert (len(devices), len(links)) == HOSTS[name]
    assert {link["ifname"] for link in links} == set(guids) == devices
    assert len(set(guids.values())) == len(devices)
    for device in sorted(devices - {"siw0"}):
        ports = [link for link in links if link["ifname"] == device]
        assert len(json.loads(host.shell(f"rdma -j statistic show link {device}"))) == len(ports)
        # ibstat gives up on a port with no GIDs, such as a representor's.
        if not device.startswith("efa") and (name, device) != ("switchdev", "mlx5_0"):
            assert f"Number of ports: {len(ports)}" in host.shell(f"ibstat -s {device}")


@pytest.mark.parametrize("model", MODELS)
def test_a_model_says_what_was_seen_and_what_is_assumed(model):
    text = rdmasim("models", model).stdout
    assert "\n# Seen on " in text and "\n# Assumed: " in text


CAP_FLAGS = [
    *[(model, "ib", 0x1421361C36) for model in ("connectx-5", "connectx-6", "connectx-7", "connectx-8")],
    *[(model, "roce", 0x1425321C36) for model in ("connectx-5", "connectx-6-dx", "connectx-7", "bluefield-3")],
    ("connectx-3", "ib", 0x5361C76),
    ("connectx-3", "roce", 0x5361C66),
    ("e810", "roce-v2", 0x221000),
    ("e810", "iwarp", 0x220000),
    ("bnxt-re", "roce", 0x1225D81),
    ("hfi1", "opa", 0x203D06),
    ("efa", "unknown", 0),
    ("siw", "iwarp", 0x200000),
]


@pytest.mark.parametrize("model, protocol, flags", CAP_FLAGS)
def test_a_model_has_its_driver_s_capability_flags(write, model, protocol, flags):
    need("rdma")
    port = f"ports: [{{protocol: {protocol}}}]"
    devices = f"{{model: {model}, {port}}}, {{driver: generic, device_cap_flags: {flags}}}"
    devices += f", {{model: {model}, {port}, device_cap_flags: 1}}"
    listing = shell("rdma -d dev", "--host", write("host.yaml", f"devices: [{devices}]"))
    shown, wanted, given = re.findall(r"caps: <(.*)>", listing)
    assert (shown, given) == (wanted, "RESIZE_MAX_WR")


def test_optional_counters_count_traffic_from_their_enable():
    need("rdma")
    show = "rdmasim ctl advance 1s; rdma -j statistic show link mlx5_3/1"
    script = f"""
        rdmasim ctl traffic mlx5_3/1 rx=8Gb/s size=1000 ce=1% cnp=0.1%
        {show}
        rdma statistic set link mlx5_3/1 optional-counters cc_rx_ce_pkts,cc_rx_cnp_pkts
        {show}
        rdma statistic unset link mlx5_3/1 optional-counters
        rdma statistic set link mlx5_3/1 optional-counters cc_rx_ce_pkts
        {show}
        rdmasim ctl status --json
    """
    *shown, status = map(json.loads, shell(script, "--host", "gpu-roce-8", "--clock", "manual").splitlines())
    optional = [{name: value for name, value in row.items() if name.startswith("cc_")} for [row] in shown]
    assert optional == [{}, {"cc_rx_ce_pkts": 10000, "cc_rx_cnp_pkts": 1000}, {"cc_rx_ce_pkts": 10000}]
    assert status["devices"][3]["usage"] == {
        "flow_tables": 1, "flow_rules": 2, "flow_counters": 1, "qp_counters": 0
    }


def test_node_exporter_s_byte_totals_are_rate_times_time(serve):
    need("prometheus-node-exporter", "curl")
    host = serve("--clock", "manual")
    address = f"127.0.0.1:{free_port()}"
    flags = f"--web.listen-address={address}", "--collector.disable-defaults", "--collector.infiniband"
    gigabits = {"mlx5_0": (100, 80), "mlx5_1": (40, 60), "mlx4_0": (10, 10)}

    def scrape():
        return call("curl", "-s", "--noproxy", "*", f"http://{address}/metrics", status=None).stdout

    exporter = host.start("prometheus-node-exporter", *flags)
    try:
        wait_for(scrape, "node_exporter")
        for seconds in 90, 180:
            host.ctl("advance", "90s")
            pattern = r'^node_infiniband_port_data_(\w+)_bytes_total{device="(\w+)".* (.+)$'
            totals = re.findall(pattern, scrape(), re.M)
            assert {(device, way): float(value) for way, device, value in totals} == {
                (device, way): rate * 10**9 // 8 * seconds
                for device, rates in gigabits.items()
                for way, rate in zip(("transmitted", "received"), rates)
            }
    finally:
        exporter.terminate()
        exporter.wait()


@pytest.mark.qemu
@pytest.mark.slow
def test_rxe_matches_the_real_driver(write):
    need("qemu-system-x86_64", "rdma")
    look = f"""
        cd {CLASS}/rxe0
        find . -name power -prune -o -print | sort
        grep . node_type node_desc node_guid sys_image_guid parent; cat fw_ver
        cd ports/1
        grep . cap_mask lid lid_mask_count link_layer phys_state rate sm_lid sm_sl state
        grep . pkeys/0 gids/0 gid_attrs/types/0 gid_attrs/ndevs/0
        rdma statistic show link rxe0/1 | tr -d 0-9
        rdma -d dev show rxe0 | sed 's/^[0-9]*://'
    """
    make = """
        modprobe -a dummy crc32_generic rdma_rxe
        ip link add eth9 address 02:00:00:00:00:09 type dummy
        ip link set eth9 up
        rdma link add rxe0 type rxe netdev eth9
    """
    host = "kernel: {modules: [ib_umad, ib_uverbs]}\n"
    host += 'devices: [{model: rxe, ports: [{netdev: {name: eth9, address: "02:00:00:00:00:09"}}]}]'
    real = call(ROOT / "tests/oracle/ask", "-c", make + look, timeout=5 * PATIENCE).stdout
    assert shell(look, "--host", write("host.yaml", host)).splitlines() == real.splitlines()


def real_tree(archive, device):
    """The text of each file below a device."""
    files = {}
    with tarfile.open(REAL_HOSTS / f"{archive}.tar.gz") as tar:
        for member in tar:
            _, found, path = member.name.partition(f"/infiniband/{device}/")
            if found and member.isfile():
                files[path] = tar.extractfile(member).read().decode(errors="replace")
    return files


def names_in(tree, folder):
    return {Path(path).name for path in tree if str(Path(path).parent) == folder}


if REAL_HOSTS.exists():  # their licences keep them out of the repository
    IDENTITY = "fw_ver board_id hca_type ports/1/link_layer "
    LINK = "hw_rev node_type ports/1/cap_mask "
    # Counters that only the vendor's own driver has, and two that older kernels lack.
    VENDOR = {"clear_counters"}
    NEWER = {"req_transport_retries_exceeded", "req_rnr_retries_exceeded"}
    ROCE = "ports: [{protocol: roce}]"
    REAL = [
        ("cx3-dualport-2025", "mlx4_0", "model: connectx-3", IDENTITY + LINK, set()),
        ("cx7-bf3-h100", "mlx5_0", "model: connectx-7", IDENTITY + "ports/1/rate", NEWER),
        ("cx8-switchdev-gb300", "mlx5_8", f"model: connectx-7, {ROCE}", LINK + "hca_type", set()),
        ("cx8-xdr-gb300", "mlx5_0", "model: connectx-8", IDENTITY + LINK + "ports/1/rate", set()),
        ("cx8-xdr-gb300", "mlx5_4", "model: bluefield-3", IDENTITY + LINK + "ports/1/rate", set()),
        ("cx8-switchdev-gb300", "rdma_rail0", ("switchdev", "mlx5_0"), LINK + "hca_type board_id", set()),
        ("cx8-switchdev-gb300", "rdma_vf_rail0", ("switchdev", "mlx5_1"),
         LINK + "hca_type ports/1/rate", set()),
    ]

    @pytest.mark.parametrize("archive, device, ours, same, newer", REAL, ids=[f"{r[0]}-{r[1]}" for r in REAL])
    def test_a_model_matches_the_real_adapter(write, tmp_path, archive, device, ours, same, newer):
        if isinstance(ours, str):
            ours = write("host.yaml", f"devices: [{{name: dev, {ours}}}]"), "dev"
        rdmasim("export", "--host", ours[0], tmp_path / "tree")
        folder = tmp_path / "tree/sys/class/infiniband" / ours[1]
        real = real_tree(archive, device)

        for path in same.split():
            assert (folder / path).read_text().strip() == real[path].strip(), path
        for group in "hw_counters", "ports/1/hw_counters", "ports/1/counters":
            if (device, group) == ("rdma_rail0", "hw_counters"):
                continue  # the real host has it, but its content was not recorded
            simulated = {path.name for path in (folder / group).glob("*")}
            assert simulated - newer == names_in(real, group) - VENDOR, group

    @pytest.mark.parametrize("archive, device, ours, port", [
        ("cx8-xdr-gb300", "smi0", "model: connectx-8, smi_device: smi0, ports: [{lid: 0x9a7}]", 1),
        ("cx3-dualport-2025", "mlx4_0", "model: connectx-3, ports: [{}, {state: DOWN}]", 2),
    ])
    def test_a_plane_and_a_port_without_a_cable_match_the_real_ones(write, archive, device, ours, port):
        names = "state phys_state rate lid sm_lid cap_mask link_layer gids/7 gid_attrs/types/7".split()
        host = write("host.yaml", f"devices: [{{{ours}}}]")
        shown = shell(f"cd {device}/ports/{port}; cat {' '.join(names)}", "--host", host)
        real = real_tree(archive, device)
        assert shown.splitlines() == [real[f"ports/{port}/{name}"].strip() for name in names]

    def test_the_other_real_trees_agree_on_what_they_show(write):
        host = write("host.yaml", "devices: [{model: hfi1}, {model: connectx-3}]")
        for archive, device, paths in [
            ("fixture-procfs", "hfi1_0", ["fw_ver", "board_id", "ports/1/rate"]),
            ("cx3-fdr-2013", "mlx4_0", ["hca_type", "ports/1/rate"]),
        ]:
            real = real_tree(archive, device)
            shown = shell(f"cd {device}; cat {' '.join(paths)}", "--host", host)
            assert shown.splitlines() == [real[path].strip() for path in paths]
