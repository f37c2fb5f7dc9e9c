"""Jobs that can be made at any size, to see how their cost grows. bench/run measures them."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

CLASS = "/sys/class/infiniband"
LATER = "later"  # the steps after this one wait until the script advances the clock by an hour
SMALL_PORT = {"protocol": "roce", "gid_table_size": 2, "pkey_table_size": 1}
Device = dict[str, object]


@dataclass
class Job:
    """A host, the steps of its scenario, a shell script under `run`, and then actions for `ctl -`."""

    devices: list[Device]
    script: str = "true"
    steps: Iterable[str] = field(default_factory=list)
    actions: Iterable[str] = field(default_factory=list)
    plain: bool = False


@dataclass
class Case:
    what: str  # with {} for the size
    size: int  # the larger of the two
    job: Callable[[int], Job]


def adapters(count: int, **keys: object) -> list[Device]:
    return [{"model": "connectx-7", "count": count, **keys}]


def roce(count: int) -> list[Device]:
    return adapters(count, ports=[{"protocol": "roce", "netdev": "rail%d"}])


def small(count: int) -> list[Device]:
    """Adapters with few files."""
    return adapters(count, ports=[SMALL_PORT])


def generic(**port: object) -> list[Device]:
    port.setdefault("protocol", "ib")
    return [{"driver": "generic", "name": "dev", "ports": [port]}]


def counters(count: int) -> list[Device]:
    return generic(hw_counters=[f"c{i}" for i in range(count)])


def virtual_functions(count: int) -> list[Device]:
    """Each physical function has seven virtual ones."""
    devices: list[Device] = []
    for name in each("pf{}", count // 8):
        devices += adapters(1, name=name) + adapters(7, pci={"physfn": name})
    return devices


def each(template: str, count: int, first: int = 0) -> list[str]:
    return [template.format(i) for i in range(first, first + count)]


def in_turn(templates: list[str], count: int, first: int = 0) -> list[str]:
    """All the templates for one number, and then all for the next."""
    return [template.format(i) for i in range(first, first + count) for template in templates]


def patterns(template: str, count: int) -> list[str]:
    """For each number, a pattern that matches only it: 123 gives 12[3]."""
    return [template.format(f"{i // 10 or ''}[{i % 10}]") for i in range(count)]


def read_each(template: str, count: int) -> str:
    """Reads files by name, without listing their directory first."""
    return f"seq -f '{template}' 0 {count - 1} | xargs cat"


def on_each(template: str, count: int, first: int = 0) -> str:
    """Runs many commands in one process of `rdma`."""
    return f"seq -f '{template}' {first} {first + count - 1} | rdma -b -"


def datagrams(count: int, lid: str) -> str:
    """Sends them all, and then reads what became of each."""
    return f"""python3 -c 'if 1:
        import fcntl, os, struct
        umad = os.open("/dev/infiniband/umad0", os.O_RDWR)
        fcntl.ioctl(umad, 0xC01C1B01, bytearray(struct.pack("I16x3B5x", 0, 1, 4, 1)))
        for i in range({count}):
            header = struct.pack("5I", 0, 0, 600000, 0, 0) + struct.pack("!IIH26x", 1, 0x80010000, {lid})
            os.write(umad, header + struct.pack("!4B8xIH", 1, 4, 1, 1, i, 0x12).ljust(256, b"\\0"))
        for i in range({count} if {lid} == 1 else 0):
            os.read(umad, 512)'"""


def waiting_readers(count: int) -> str:
    return f"""python3 -c 'if 1:
        import threading
        for _ in range({count}):
            threading.Thread(target=lambda: open("{CLASS}/mlx5_0/ports/1/state").read()).start()'"""


def with_qp_counters(count: int) -> str:
    return f"{AUTO_BY_PID}; {CTL} qp create mlx5_0/1 RC:user count={count}"


def read_out_of_buffer(times: int) -> str:
    return f"seq {times} | sed s,.*,{CLASS}/mlx5_0/ports/1/hw_counters/out_of_buffer, | xargs cat"


ONE = adapters(1)
AUTO_BY_PID = "rdma statistic qp set link mlx5_0/1 auto pid on"
CTL = "rdmasim ctl"

MAIN = [
    Case("`ls` of {} added files", 8000,
         lambda n: Job(adapters(1, files=dict.fromkeys(each("x/f{}", n), "a")), f"ls {CLASS}/mlx5_0/x")),
    Case("{} user QPs in auto mode by pid", 40000,
         lambda n: Job(ONE, f"{AUTO_BY_PID}; {CTL} qp create mlx5_0/1 RC:user count={n}")),
    Case("ten scenario steps for each of {} devices", 2000,
         lambda n: Job(adapters(n), steps=each("link mlx5_{}/1 up", n) * 10)),
]

OTHERS = [
    Case("start with {} devices", 4000, lambda n: Job(roce(n))),
    Case("start with {} named devices", 4000,
         lambda n: Job([{"model": "connectx-7", "name": f"d{i}"} for i in range(n)])),
    Case("start with {} entries of one model", 4000, lambda n: Job(ONE * n)),
    Case("start with {} ports", 16000, lambda n: Job(adapters(n // 4, ports=[{"count": 4}]))),
    Case("start with {} PCI functions, most of them virtual", 4000, lambda n: Job(virtual_functions(n))),
    Case("start with {} virtual functions of one device", 4000,
         lambda n: Job(ONE + adapters(n, pci={"physfn": "mlx5_0"}))),
    Case("start with {} given PCI addresses and netdevs", 4000,
         lambda n: Job([{"model": "connectx-7", "pci": {"address": f"{i:04x}:81:00.0"},
                         "ports": [{"protocol": "roce", "netdev": f"n{i}"}]} for i in range(n)])),
    Case("start with {} GIDs, given last first", 32000,
         lambda n: Job(generic(gids=dict.fromkeys(reversed(each("{}", n)), "fe80::1")))),
    Case("start with {} counters on each of ten ports", 4000,
         lambda n: Job(generic(count=10, hw_counters=dict.fromkeys(each("c{}", n), 1)))),
    Case("`unplug` and `plug` under {} software devices", 2000,
         lambda n: Job(roce(n) + [{"model": "rxe", "ports": [{"netdev": f"rail{i}"}]} for i in range(n)],
                       steps=[*each("unplug mlx5_{}", n), "plug *"] * 3)),
    Case("`unplug` of {} listed devices that share netdevs in pairs", 2000,
         lambda n: Job([{"model": "connectx-7", "ports": [{"protocol": "roce", "netdev": f"bond{i // 2}"}]}
                        for i in range(n)], f"ls -l {CLASS}/*/", actions=each("unplug mlx5_{}", n))),
    Case("`rdma link add` and `delete` on {} netdevs", 2000,
         lambda n: Job(roce(n), f"for i in $(seq 0 {n - 1}); do echo link add r$i type rxe netdev rail$i; done"
                       f" | rdma -b -; {on_each('link delete r%g', n)}")),
    Case("a file of each of {} devices", 4000,
         lambda n: Job(adapters(n), read_each(f"{CLASS}/mlx5_%g/ports/1/state", n))),
    Case("a file of each of {} netdevs", 4000,
         lambda n: Job(roce(n), read_each("/sys/class/net/rail%g/operstate", n))),
    Case("a file of each of {} umad devices", 4000,
         lambda n: Job(adapters(n), read_each("/sys/class/infiniband_mad/umad%g/ibdev", n))),
    Case("a file of each of {} PCI functions", 4000,
         lambda n: Job(virtual_functions(n), f"echo {CLASS}/*/device/vendor | xargs cat")),
    Case("`ls -l` of the classes of {} devices", 4000,
         lambda n: Job(roce(n), "ls -l /sys/class/infiniband* /sys/class/net /dev/infiniband")),
    Case("`rdma link`, `resource` and `statistic` on {} devices", 4000,
         lambda n: Job(adapters(n), "rdma link; rdma resource; rdma statistic")),
    Case("`status` and `accesses` of {} devices", 4000,
         lambda n: Job(adapters(n), f"rdma dev; {CTL} status; {CTL} status --json; {CTL} accesses")),
    Case("`unplug` and `plug` of {} devices", 4000,
         lambda n: Job(roce(n), steps=[*each("unplug mlx5_{}", n), *each("plug rail{}", n)] * 3)),
    Case("renaming {} devices", 1000,
         lambda n: Job(adapters(n), f"for i in $(seq 0 {n - 1}); do echo dev set mlx5_$i name d$i; done | rdma -b -")),
    Case("`unplug` of {} listed devices, one by one", 1000,
         lambda n: Job(adapters(n), f"ls -l {CLASS}/*/; seq -f mlx5_%g 0 {n - 1} | xargs -n1 {CTL} unplug")),
    Case("faults and traffic on each of {} devices", 4000,
         lambda n: Job(adapters(n), steps=[*each("fail mlx5_{}/1 query_port EIO", n),
                                           *each("file mlx5_{} device/vendor text 1", n),
                                           *each("traffic mlx5_{}/1 tx=50%", n)])),
    Case("every file of {} ports of one device", 1000,
         lambda n: Job(generic(count=n), f"grep -rs . {CLASS}/dev/ports || true; rdma link")),
    Case("a target with a pattern for each of {} devices", 4000,
         lambda n: Job(roce(n), steps=[*patterns("link mlx5_{}/1 down", n), *patterns("link rail{} up", n),
                                       *each("link *_{}/1 down", n), *["link mlx5_[0-7]/1 up"] * n])),
    Case("a rename and a pattern in turn for each of {} devices", 4000,
         lambda n: Job(adapters(n), actions=in_turn(["set mlx5_{0} name d{0}_", "link d{0}_*/1 down"], n))),
    Case("`ctl -` with `get` and `stamp` for each of {} devices", 4000,
         lambda n: Job(adapters(n), actions=in_turn(["stamp mlx5_{}", "get mlx5_{}/1 counters/symbol_error"], n))),
    Case("three resets of {} devices with faults", 4000,
         lambda n: Job(roce(n), f"ls -l {CLASS}/*/", each("fail mlx5_{}/1 query_port EIO", n), ["reset"] * 3)),
    Case("hitting, listing and lifting faults on each of {} devices", 4000,
         lambda n: Job(adapters(n), f"rdma link || true; {read_each(f'{CLASS}/mlx5_%g/fw_ver', n)}; {CTL} status",
                       in_turn(["delay mlx5_{} netlink:PORT_GET 1us", "file mlx5_{} fw_ver times=1 text 1",
                                "fail mlx5_{}/1 process_mad EIO after=1"], n),
                       in_turn(["delay mlx5_{} netlink:PORT_GET off", "file mlx5_{} * off",
                                "fail mlx5_{}/1 process_mad off"], n))),
    Case("changes under `--plain` to each of {} devices", 400,
         lambda n: Job(small(n), plain=True,
                       actions=in_turn(["link mlx5_{}/1 down", "advance 1s", "file mlx5_{} fw_ver absent",
                                        "stamp mlx5_{}", "unplug mlx5_{}"], n))),
    Case("changes under `--plain` to each of {} virtual functions", 400,
         lambda n: Job(small(1) + adapters(n, pci={"physfn": "mlx5_0"}, ports=[SMALL_PORT]), plain=True,
                       actions=in_turn(["link mlx5_{}/1 down", "unplug mlx5_{}"], n, 1))),
    Case("ten steps for each of {} ports of one device", 1000,
         lambda n: Job(generic(count=n), steps=each("fail dev/{} query_port EIO", n, 1) * 10)),
    Case("setting {} GIDs, last first", 32000,
         lambda n: Job(generic(gid_table_size=n), steps=reversed(each("set dev/1 gids/{} fe80::1", n)))),
    Case("reading {} GIDs", 32000,
         lambda n: Job(generic(gid_table_size=n), read_each(f"{CLASS}/dev/ports/1/gids/%g", n))),
    Case("reading {} P_Keys", 32000,
         lambda n: Job(generic(pkeys=list(range(n))), read_each(f"{CLASS}/dev/ports/1/pkeys/%g", n))),
    Case("reading {} counters", 4000,
         lambda n: Job(counters(n), read_each(f"{CLASS}/dev/ports/1/hw_counters/c%g", n))),
    Case("ten steps for each of {} counters", 4000,
         lambda n: Job(counters(n), steps=each("add dev/1 hw_counters/c{} 1", n) * 10)),
    Case("start with {} moves", 1000,
         lambda n: Job(generic(hw_counters=each("c{}", n), moves={"tx_bytes": each("hw_counters/c{}", n)}))),
    Case("{} file rules", 8000,
         lambda n: Job(ONE, f"ls {CLASS}/mlx5_0/x", each("file mlx5_0 x/f{} text a", n))),
    Case("setting and lifting {} file rules", 8000,
         lambda n: Job(ONE, steps=[*each("file mlx5_0 x/f{} text a", n), *each("file mlx5_0 x/f{} off", n)])),
    Case("{} file rules with patterns", 4000,
         lambda n: Job(ONE, f"ls {CLASS}/mlx5_0/x",
                       [*each("file mlx5_0 x/f{}_ text a", n), *each("file mlx5_0 x/f{}_* error EIO", n)])),
    Case("lifting {} file rules by patterns that start with `*`", 8000,
         lambda n: Job(ONE, steps=[*each("file mlx5_0 x/f{}_ text a", n), *each("file mlx5_0 */*f{}_ off", n)])),
    Case("a file rule for each of {} counters", 4000,
         lambda n: Job(counters(n), steps=each("file dev/1 hw_counters/c{} error EIO", n))),
    Case("a rule through `ctl` for each of {} cached names", 4000,
         lambda n: Job(ONE, f"ls -l {CLASS}/mlx5_0/x", each("file mlx5_0 x/f{} text a", n),
                       in_turn(["file mlx5_0 x/f{} text b", "file mlx5_0 x/f{} off"], n))),
    Case("a rule through `ctl` for each of {} cached names of a PCI function", 4000,
         lambda n: Job(ONE, f"ls -l {CLASS}/mlx5_0/device/", each("file mlx5_0 device/f{} text a", n),
                       each("file mlx5_0 device/f{} absent", n))),
    Case("a rule through `ctl` for each of {} cached counters", 4000,
         lambda n: Job(counters(n), f"ls -l {CLASS}/dev/ports/1/hw_counters",
                       actions=each("file dev/1 hw_counters/c{} absent", n))),
    Case("a rule with `*` through `ctl` for each of {} added files", 4000,
         lambda n: Job(ONE, f"ls -l {CLASS}/mlx5_0/x", each("file mlx5_0 x/f{}_ text a", n),
                       in_turn(["file mlx5_0 x/f{}_* error EIO", "file mlx5_0 x/*f{}_ absent"], n // 2))),
    Case("a rule with `*` through `ctl` for each of {} counters", 4000,
         lambda n: Job(counters(n), actions=each("file dev/1 hw_counters/*c{} error EIO", n))),
    Case("a rule with `*` through `ctl` for each of {} GIDs", 4000,
         lambda n: Job(generic(gid_table_size=n), actions=each("file dev/1 gids/{}* error EIO", n))),
    Case("a change under `--plain` to each of {} counters", 4000,
         lambda n: Job(counters(n), plain=True, actions=each("add dev/1 hw_counters/c{} 1", n))),
    Case("a change under `--plain` to each of {} GIDs", 10000,
         lambda n: Job(generic(gid_table_size=n), plain=True, actions=each("set dev/1 gids/{} fe80::1", n))),
    Case("setting and lifting a rule under `--plain` for each of {} counters", 4000,
         lambda n: Job(counters(n), plain=True,
                       actions=in_turn(["file dev/1 hw_counters/c{} absent", "file dev/1 hw_counters/c{} off"], n))),
    Case("`set` and `delay` on each of {} devices", 4000,
         lambda n: Job(adapters(n), steps=[*each("set mlx5_{} fw_ver 1.2.3", n),
                                           *each("set mlx5_{} pci/current_link_width 8", n),
                                           *each("add mlx5_{}/1 hw_counters/out_of_buffer 1", n),
                                           *each("delay mlx5_{} query_port 1ms", n)])),
    Case("counting on and destroying {} QPs in auto mode", 45000,
         lambda n: Job(ONE, f"{AUTO_BY_PID}; {CTL} advance 1h",
                       [LATER, f"qp create mlx5_0/1 RC:user count={n}",
                        *each("qp add mlx5_0 {} out_of_buffer 1", n, 100), *each("qp destroy mlx5_0 {}", n, 100)])),
    Case("counting and a read of `hw_counters/` in turn for each of {} QP counters", 45000,
         lambda n: Job(ONE, f"{AUTO_BY_PID}; {CTL} qp create mlx5_0/1 RC:user count={n}",
                       actions=in_turn(["qp add mlx5_0 {} out_of_buffer 1", "get mlx5_0/1 hw_counters/out_of_buffer"],
                                       n, 100))),
    Case("a tool's read of `hw_counters/` for each of {} QP counters", 45000,
         lambda n: Job(ONE, f"{with_qp_counters(n)}; {read_out_of_buffer(n)}")),
    Case("a tool's read of `hw_counters/` for each of {} QP counters that fail", 45000,
         lambda n: Job(ONE, f"{with_qp_counters(n)}; {CTL} fail mlx5_0/1 counter_update_stats EIO after={n * n // 4}"
                       f" times={n * n // 2}; {read_out_of_buffer(n)}")),
    Case("a new fault and a read of `hw_counters/` in turn for each of {} QP counters", 45000,
         lambda n: Job(ONE, with_qp_counters(n),
                       actions=["fail mlx5_0/1 counter_update_stats EIO", "get mlx5_0/1 hw_counters/out_of_buffer",
                                "fail mlx5_0/1 counter_update_stats off", "get mlx5_0/1 hw_counters/out_of_buffer"] * n)),
    Case("one read of `hw_counters/` that waits for each of {} QP counters", 45000,
         lambda n: Job(ONE, f"{with_qp_counters(n)}; {CTL} delay mlx5_0/1 counter_update_stats 50us; "
                       + read_out_of_buffer(1))),
    Case("making and listing {} QPs", 200000,
         lambda n: Job(ONE, f"{CTL} qp create mlx5_0/1 RC count={n}; rdma resource show qp")),
    Case("destroying {} QPs, oldest first", 90000,
         lambda n: Job(ONE, steps=[f"qp create mlx5_0/1 RC count={n}", *each("qp destroy mlx5_0 {}", n, 100)])),
    Case("a memory region in each of {} steps, among as many contexts", 90000,
         lambda n: Job(ONE, steps=[f"ctx create mlx5_0 count={n}", *["mr create mlx5_0 pid=1"] * n])),
    Case("listing {} SRQs with a QP each", 40000,
         lambda n: Job(ONE, "rdma resource show srq",
                       [f"srq create mlx5_0 count={n}", *each("qp create mlx5_0/1 RC srq={}", n)])),
    Case("binding, listing and unbinding {} QP counters", 4000,
         lambda n: Job(ONE, f"{on_each('statistic qp bind link mlx5_0/1 lqpn %g', n, 100)}; rdma statistic qp show; "
                       + on_each("statistic qp unbind link mlx5_0/1 cntn %g", n, 2),
                       [f"qp create mlx5_0/1 RC count={n}"])),
    Case("{} datagrams that are answered", 4000, lambda n: Job(adapters(1, ports=[{"lid": 1}]), datagrams(n, "1"))),
    Case("{} datagrams that wait for an answer", 4000, lambda n: Job(ONE, datagrams(n, "999"))),
    Case("{} readers that wait for a delay", 2000,
         lambda n: Job(ONE, waiting_readers(n), ["delay mlx5_0 query_port 1s"])),
    Case("`check` of {} devices", 4000, lambda n: Job(roce(n), "rdmasim check $HOST")),
    Case("`export` of {} devices", 400,
         lambda n: Job(small(n), "rdmasim export --host $HOST $WORK/tree; rm -r $WORK/tree")),
    Case("`capture` of {} devices", 200, lambda n: Job(small(n), "rdmasim capture")),
    Case("`capture` of {} GIDs", 10000,
         lambda n: Job(generic(gids=[f"fe80::{i:x}" for i in range(n)]), "rdmasim capture")),
    Case("`capture` of {} ports", 1000, lambda n: Job(generic(count=n), "rdmasim capture")),
    Case("`capture` of {} added files", 8000,
         lambda n: Job(adapters(1, files=dict.fromkeys(each("x/f{}", n), "a")), "rdmasim capture")),
    Case("`capture` of {} counters", 4000, lambda n: Job(counters(n), "rdmasim capture")),
]


def host_file(job: Job) -> str:
    return json.dumps({"devices": job.devices})


def scenario(job: Job) -> str:
    """The script starts at one hour, when the steps before LATER have been taken."""
    lines, time = [], 0
    for step in job.steps:
        if step == LATER:
            time = 3_600_000
        else:
            time += 1
            lines.append(f"{time}ms {step}\n")
    return "".join(lines)
