"""A host's NUMA nodes, as numactl, lscpu and hwloc see them."""

import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import call, need, rdmasim, shell
from transport import TRAP, need_root

NODE = "--host", "gpu-node-ib"
NODES = "/sys/devices/system/node"
ALLOWED_CPUS = "grep Cpus_allowed_list /proc/self/status"


@pytest.fixture(params=["fuse", "trap"])
def transport(request):
    return "--transport", request.param


def numbers(text):
    """The set that a list such as 0-3,8 stands for."""
    ranges = re.findall(r"(\d+)(?:-(\d+))?", text)
    return {n for first, last in ranges for n in range(int(first), int(last or first) + 1)}


ONLINE = numbers(Path("/sys/devices/system/cpu/online").read_text())


def cpus_of_nodes(*flags):
    hardware = shell("numactl -H", *flags)
    return [numbers(cpus) for cpus in re.findall(r"node \d+ cpus:(.*)", hardware)]


def test_numactl_and_lscpu_show_the_machine_dealt_among_the_nodes(transport):
    need("numactl", "numastat")
    hardware = shell("numactl -H", *NODE, *transport)
    assert hardware.startswith("available: 2 nodes (0-1)\n")
    assert hardware.endswith("  0:  10  21 \n  1:  21  10 \n")
    total = int(re.search(r"MemTotal: +(\d+)", Path("/proc/meminfo").read_text())[1])
    assert re.findall(r"size: (\d+) MB", hardware) == [str(total // 2 // 1024)] * 2

    first, second = cpus_of_nodes(*NODE, *transport)
    assert first and second and not first & second and first | second == ONLINE
    cpus = json.loads(shell("lscpu --json --online --extended=cpu,node", *NODE, *transport))["cpus"]
    assert {int(cpu["cpu"]) for cpu in cpus if int(cpu["node"]) == 1} == second
    assert shell("numastat", *NODE, *transport).split()[:3] == ["node0", "node1", "numa_hit"]


def test_a_function_is_near_the_cpus_of_its_node(transport):
    script = f"""
        cat {NODES}/node0/cpulist mlx5_0/device/local_cpulist
        cat /sys/bus/node/devices/node1/cpumap mlx5_4/device/local_cpus
        cat {NODES}/node1/cpulist mlx5_4/device/../pci_bus/*/cpulistaffinity
        rdmasim ctl set mlx5_0 pci/numa_node -1
        cat /sys/devices/system/cpu/online mlx5_0/device/local_cpulist
        realpath -e {NODES}/node1/cpu[0-9]*/topology
        """
    lines = shell(script, *NODE, *transport).splitlines()
    assert lines[0:8:2] == lines[1:8:2]
    assert set(lines[8:]) == {f"/sys/devices/system/cpu/cpu{cpu}/topology" for cpu in numbers(lines[4])}


def test_lstopo_puts_adapters_under_their_node_and_behind_their_switch(transport):
    need("lstopo-no-graphics")
    done = rdmasim("run", *NODE, *transport, "--", "lstopo-no-graphics", "--of", "xml")
    assert done.stderr == ""
    machine = ElementTree.fromstring(done.stdout)
    for node in 0, 1:
        [near] = machine.findall(f".//object[@type='NUMANode'][@os_index='{node}']/..")
        for index in range(4 * node, 4 * node + 4):
            [switch] = near.findall(f".//object[@name='mlx5_{index}']/../../..")
            assert [one.get("pci_type")[:4] for one in switch.findall("*/*[@type='PCIDev']")] == ["0207", "0302"]
            assert switch.find(f".//object[@name='ib{index}']") is not None


@pytest.mark.parametrize("node", ["1", "netdev:ib4", "pci:0000:94:00.0"])
def test_numactl_binds_to_a_node_under_trap(node):
    need("numactl")
    script = f"""
        cat {NODES}/node1/cpulist
        numactl --cpunodebind={node} --membind={node} {ALLOWED_CPUS}
        numactl --preferred={node} numactl --interleave=all grep Mems_allowed_list /proc/self/status
        """
    of_node, allowed, nodes = map(numbers, shell(script, *NODE, *TRAP).splitlines())
    assert allowed == of_node & os.sched_getaffinity(0)
    assert nodes == {0, 1}


def test_numactl_binds_to_a_node_under_fuse_with_the_option_all():
    need("numactl")
    script = f"cat {NODES}/node1/cpulist; numactl --all --cpunodebind=1 --membind=1 {ALLOWED_CPUS}"
    of_node, allowed = map(numbers, shell(script, *NODE, "--transport", "fuse").splitlines())
    assert allowed == of_node & os.sched_getaffinity(0)


def test_hwloc_binds_to_the_node_of_an_adapter(transport):
    need("hwloc-bind")
    script = f"cat {NODES}/node1/cpulist; hwloc-bind --cpubind os=mlx5_4 --membind os=mlx5_4 -- {ALLOWED_CPUS}"
    of_node, allowed = map(numbers, shell(script, *NODE, *transport).splitlines())
    assert allowed == of_node & os.sched_getaffinity(0)


def test_a_node_that_the_host_lacks_is_refused():
    need("numactl")
    done = rdmasim("run", *NODE, *TRAP, "--", "numactl", "--membind=2", "true", status=1)
    assert "node argument 2 is out of range" in done.stderr


# Under fuse, libnuma knows no more nodes than the machine's kernel was built for.
@pytest.mark.parametrize(("name", "count"), [("fuse", 4), ("trap", 64)])
def test_nodes_beyond_the_machines_cpus_have_only_memory(write, name, count):
    need("numactl", "lstopo-no-graphics")
    last = count - 1
    host = write("host.yaml", f"numa_nodes: {count}\ndevices: [{{model: connectx-7, pci: {{numa_node: {last}}}}}]")
    flags = "--host", host, "--transport", name
    with_cpus = min(count, len(ONLINE))
    assert [bool(cpus) for cpus in cpus_of_nodes(*flags)] == [node < with_cpus for node in range(count)]
    script = f"numactl --all --membind={last} numactl --all --interleave=0-{last} cat {NODES}/has_cpu"
    assert numbers(shell(script, *flags)) == set(range(with_cpus))
    done = rdmasim("run", *flags, "--", "lstopo-no-graphics")
    assert (done.stdout.count("NUMANode"), done.stdout.count("mlx5_0"), done.stderr) == (count, 1, "")


def test_a_host_may_have_nodes_and_no_pci_function(write, transport):
    flags = "--host", write("host.yaml", "{numa_nodes: 3, devices: []}"), *transport
    assert shell("ls /sys/bus/node/devices", *flags).split() == ["node0", "node1", "node2"]
    assert shell("ls /sys/bus/pci/devices /sys/bus", *flags) == call("ls", "/sys/bus/pci/devices", "/sys/bus").stdout


def test_a_host_without_the_key_leaves_the_machines_nodes(transport):
    script = f"""
        stat -c '%n %d %i' {NODES}/* /sys/bus/node/devices
        stat -f -c %T /proc/self/status
        grep Mems_allowed /proc/self/status
        """
    assert shell(script, "--host", "gpu-ib-8", *transport) == call("sh", "-ec", script).stdout


def test_the_rest_of_a_process_status_stays_its_own():
    need_root()
    script = """
        exec 3< /proc/self/status
        echo $$ $(awk '/^(Name|Pid):/ {print $2}' <&3)
        awk '/^(Name|State):/ {print $2}' /proc/self/status
        unshare -Upf --map-user=7 --mount-proc awk '/^(Pid|Uid):/ {print $2}' /proc/self/status
        """
    shells_pid, *words = shell(script, *NODE, *TRAP).split()
    assert words == ["sh", shells_pid, "awk", "R", "1", "7"]


def test_plain_files_have_the_nodes(tmp_path):
    rdmasim("export", *NODE, tmp_path)
    assert (tmp_path / f"{NODES[1:]}/online").read_text() == "0-1\n"
    near = (tmp_path / "sys/class/infiniband/mlx5_4/device/local_cpulist").read_text()
    assert near == (tmp_path / "sys/bus/node/devices/node1/cpulist").read_text()
