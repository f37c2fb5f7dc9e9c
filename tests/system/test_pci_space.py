"""Configuration space, VPD and IOMMU groups, through lspci and setpci."""

import re

import pytest
from support import need, rdmasim, shell

CARD, ROOT_PORT = "41:00.0", "40:00.0"
ONE_CARD = "--host", "gpu-ib-8"
SWITCHED = """
    pci_switches: [{name: slow, downstream_max_link_speed: 16 GT/s}]
    devices: [{model: connectx-7, pci: {switch: slow, acs: true}}]
    """
# The functions of that host, from the root down.
SWITCH_ROOT, UPSTREAM, DOWNSTREAM, BEHIND = "80:00.0", "81:00.0", "82:00.0", "83:00.0"


@pytest.fixture(autouse=True)
def pciutils():
    need("lspci", "setpci")


@pytest.fixture(params=["fuse", "trap"])
def transport(request):
    return "--transport", request.param


def test_lspci_shows_a_connectx_7_as_the_real_card(transport):
    done = rdmasim("run", *ONE_CARD, *transport, "--", "lspci", "-vvv", "-s", CARD)
    assert [line for line in done.stderr.splitlines() if "libkmod" not in line] == []
    assert not re.search(r"access denied|<chain|<\?>|!!!|Unknown|downgraded|overdriven", done.stdout)
    assert re.findall(r"Capabilities: \[(\w+).*?\] (\S+)", done.stdout) == [
        ("60", "Express"), ("48", "Vital"), ("9c", "MSI-X:"), ("40", "Power"),
        ("100", "Advanced"), ("150", "Alternative"), ("180", "Single"),
    ]
    for line in (
        "DevCap:\tMaxPayload 512 bytes",
        "MaxPayload 256 bytes, MaxReadReq 4096 bytes",
        "LnkSta:\tSpeed 32GT/s, Width x16\n",
        "Target Link Speed: 32GT/s",
        "VF offset: 1, stride: 1, Device ID: 101e",
        "Product Name: NVIDIA ConnectX-7",
        "[PN] Part number: MCX75310AAS-NEAT",
        "[EC] Engineering changes: AA",
        "checksum good",
    ):
        assert line in done.stdout


def test_an_ordinary_user_gets_only_the_header(transport):
    script = f"""
        lspci -vvv -s {CARD}
        setpci -s {CARD} COMMAND=0 2>&1 || true
        setpci -s {CARD} COMMAND
        cat mlx5_0/device/vpd 2>&1 || true
        """
    out = shell(script, *ONE_CARD, *transport, "--unprivileged")
    assert "Capabilities: <access denied>" in out
    assert out.endswith("0006\ncat: mlx5_0/device/vpd: Permission denied\n")


def test_setpci_and_actions_change_the_read_request_size(transport):
    script = f"""
        size() {{ lspci -vv -s $1 | grep -o 'MaxReadReq [0-9]*'; }}
        rdmasim ctl set mlx5_0 pci/max_read_request 512; size {CARD}
        setpci -s {CARD} 68.w=5000:7000; size {CARD}
        setpci -s {CARD} CAP_EXP+8.w=1000:7000; size {CARD}; size 43:00.0
        setpci -s {CARD} 68.w=0:7000; rdmasim ctl unplug mlx5_0; rdmasim ctl plug mlx5_0; size {CARD}
        setpci -s {CARD} 68.w=0:7000; rdmasim ctl reset; size {CARD}
        """
    assert shell(script, *ONE_CARD, *transport).split()[1::2] == "512 4096 256 4096 4096 4096".split()


def test_read_only_bits_stay_and_a_one_clears_an_error(transport):
    fixed = "VENDOR_ID DEVICE_ID 8.l CAPABILITIES CAP_EXP+4.l CAP_EXP+c.l CAP_EXP+12.w ECAP_SRIOV+e.w ffc.l".split()
    script = f"""
        echo $(setpci -s {CARD} {" ".join(fixed)})
        for value in 0 55 ff; do setpci -s {CARD} {" ".join(f"{name}=$value" for name in fixed)}; done
        echo $(setpci -s {CARD} {" ".join(fixed)})
        setpci -s {CARD} ECAP_AER+10.l=0 ECAP_AER+10.l
        setpci -s {CARD} ECAP_AER+10.l=2000
        setpci -s {CARD} ECAP_AER+10.l
        """
    before, after, *errors = shell(script, *ONE_CARD, *transport).splitlines()
    assert before == after and before.startswith("15b3 1021 02070000 60 ")
    assert errors == ["00002000", "00000000"]


def test_a_write_past_the_end_is_refused(transport):
    script = "printf x | dd of=mlx5_0/device/config bs=1 seek=4096 conv=notrunc 2>&1 || true"
    assert "File too large" in shell(script, *ONE_CARD, *transport)


def test_vpd_is_that_of_the_host_file_and_each_card_has_its_serial_number(write):
    host = write("host.yaml", """
        devices:
          - {model: connectx-7, count: 2, pci: {vpd: {part_number: PART-1, serial_number: "X######"}}}
          - {model: connectx-7, pci: {vpd: null}}
        """)
    script = f"""
        lspci -vvv -d 15b3:
        ls */device/vpd
        setpci -s {CARD} CAP_VPD+2.w=0; setpci -s {CARD} CAP_VPD+4.l
        od -An -N4 -tx4 mlx5_0/device/vpd
        """
    out = shell(script, "--host", host)
    assert out.count("Vital Product Data") == out.count("[PN] Part number: PART-1\n") == 2
    assert len(set(re.findall(r"\[SN\] Serial number: (X\d{6})\n", out))) == 2
    *_, first, second, by_registers, by_file = out.split()
    assert [first, second] == ["mlx5_0/device/vpd", "mlx5_1/device/vpd"]
    assert by_registers == by_file and by_file.endswith("82")


def test_acs_is_on_above_a_function_until_setpci_clears_it(write, transport):
    script = f"""
        acs() {{ echo $(for port in {SWITCH_ROOT} {UPSTREAM} {DOWNSTREAM}; do
            lspci -vvv -s $port | grep ACSCtl | grep -o 'SrcValid.' || echo none; done); }}
        acs
        setpci -s {DOWNSTREAM} ECAP_ACS+6.w=0000; acs
        rdmasim ctl set mlx5_0 pci/acs false; acs
        """
    assert shell(script, "--host", write("host.yaml", SWITCHED), *transport).splitlines() == [
        "SrcValid+ none SrcValid+",
        "SrcValid+ none SrcValid-",
        "SrcValid- none SrcValid-",
    ]


def test_actions_see_and_replace_what_setpci_has_written(write):
    script = f"""
        setpci -s {BEHIND} 68.w=1000:7000; rdmasim ctl get mlx5_0 pci/max_read_request
        rdmasim ctl set mlx5_0 pci/max_read_request 4096; lspci -vv -s {BEHIND}
        setpci -s {DOWNSTREAM} ECAP_ACS+6.w=0; rdmasim ctl set mlx5_0 pci/acs true; lspci -vvv -s {DOWNSTREAM}
        """
    out = shell(script, "--host", write("host.yaml", SWITCHED))
    assert out.startswith("256\n") and "MaxReadReq 4096" in out and "ACSCtl:\tSrcValid+" in out


def test_acs_is_off_on_a_healthy_node():
    bridges = shell("lspci -vvv -d 1000:", "--host", "gpu-node-ib")
    assert re.findall(r"ACSCtl:\tSrcValid(.)", bridges) == ["-"] * 16


def test_a_slower_switch_port_downgrades_the_card(write):
    script = f"for one in {UPSTREAM} {DOWNSTREAM} {BEHIND}; do lspci -vv -s $one; done"
    out = shell(script, "--host", write("host.yaml", SWITCHED))
    assert re.findall(r"LnkCap:.*Speed (\d+)", out) == ["32", "16", "32"]
    assert re.findall(r"LnkSta:\tSpeed (.*),", out) == ["32GT/s", "16GT/s", "16GT/s (downgraded)"]


def test_retraining_takes_the_link_to_its_target_speed():
    script = f"""
        for generation in 3 5; do
            setpci -s {ROOT_PORT} CAP_EXP+30.w=$generation:f
            cat mlx5_0/device/current_link_speed
            setpci -s {ROOT_PORT} CAP_EXP+10.w=20:20
            cat mlx5_0/device/current_link_speed
        done
        """
    assert shell(script, *ONE_CARD).split()[::3] == ["32.0", "8.0", "8.0", "32.0"]


def test_a_card_without_a_driver_is_no_bus_master(write):
    host = write("host.yaml", "devices: [{model: connectx-7, pci: {bound: false}}]")
    script = f"lspci -vvv -s {CARD}; echo ===; rdmasim ctl bind {CARD}; lspci -vvv -s {CARD}"
    unbound, bound = shell(script, "--host", host).split("===")
    for sign in "BusMaster+", "MSI-X: Enable+", "Kernel driver in use: mlx5_core":
        assert sign in bound and sign not in unbound
    assert "[PN] Part number" in unbound


def test_the_sriov_capability_agrees_with_the_files(write):
    host = write("host.yaml", "devices: [{model: connectx-7, pci: {sriov_offset: 2, sriov_stride: 3}}]")
    script = f"""
        cd mlx5_0/device; echo 2 > sriov_numvfs
        echo $(cat sriov_offset sriov_stride sriov_vf_device virtfn1/driver_override) $(readlink virtfn*)
        lspci -vvv -s {CARD}; echo ===; lspci -vvvn -s 41:00.5
        """
    physical, virtual = shell(script, "--host", host).split("===")
    assert physical.startswith("2 3 101e (null) ../0000:41:00.2 ../0000:41:00.5\n")
    for line in "IOVCtl:\tEnable+", "Number of VFs: 2,", "VF offset: 2, stride: 3, Device ID: 101e":
        assert line in physical
    assert "15b3:101e" in virtual and "Express" in virtual
    assert "Vital Product Data" not in virtual and "SR-IOV" not in virtual


def test_each_function_behind_an_iommu_has_a_group(write, transport):
    host = write("host.yaml", "devices: [{model: connectx-7, pci: {iommu: true}}, {model: connectx-7}]")
    script = """
        groups() { echo $(ls /sys/kernel/iommu_groups/1????/devices 2> /dev/null | grep -v /); }
        echo 1 > mlx5_0/device/sriov_numvfs; groups
        echo $(ls -d */device/iommu_group/devices/*) $(cat mlx5_0/device/iommu_group/type)
        lspci -vv -d 15b3: | grep -c 'IOMMU group: 1'
        rdmasim ctl unplug mlx5_0; groups
        """
    assert shell(script, "--host", host, *transport).splitlines() == [
        "0000:41:00.0 0000:41:00.1",
        "mlx5_0/device/iommu_group/devices/0000:41:00.0 mlx5_2/device/iommu_group/devices/0000:41:00.1 DMA-FQ",
        "2",
        "",
    ]
