"""Random sequences of operations for execute.c, valid and malformed. One seed, one sequence.

Nothing here predicts an answer. The generator knows just enough of the host, and of what it has
done so far, to aim most operations at things that exist.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import yaml  # type: ignore[import]

PMA_COUNTERS = """symbol_error link_error_recovery link_downed port_rcv_errors
    port_rcv_remote_physical_errors port_rcv_switch_relay_errors port_xmit_discards
    port_xmit_constraint_errors port_rcv_constraint_errors local_link_integrity_errors
    excessive_buffer_overrun_errors VL15_dropped port_xmit_data port_rcv_data port_xmit_packets
    port_rcv_packets port_xmit_wait unicast_xmit_packets unicast_rcv_packets multicast_xmit_packets
    multicast_rcv_packets""".split()
DEVICE_FILES = "node_type node_guid sys_image_guid fw_ver node_desc hca_type board_id ports".split()
PORT_FILES = "state phys_state lid sm_lid lid_mask_count sm_sl cap_mask rate link_layer".split()
PORT_TABLES = ["gids", "pkeys", "gid_attrs/types", "gid_attrs/ndevs"]
FAULTS = ["get_hw_stats", "modify_hw_stat", "query_port", "process_mad"]
ERRNOS = "EIO ENOMEM EINVAL EBUSY EAGAIN ENODEV EOPNOTSUPP ETIMEDOUT EMSGSIZE ENOENT".split()
LIFESPANS = r"""0 1 7 10 999 10000 10001 -1 -0 +5 5\n 5\n\n \s5 5\s 0x10 010 ten \n 1.5 +-1
    2147483647 2147483648 -2147483649 99999999999999999999 99999999999999999999x""".split()
RESOURCE_IDS = {
    "res_qp_get": "res_lqpn",
    "res_qp_get_raw": "res_lqpn",
    "res_cm_id_get": "res_cm_idn",
    "res_cq_get": "res_cqn",
    "res_cq_get_raw": "res_cqn",
    "res_mr_get": "res_mrn",
    "res_mr_get_raw": "res_mrn",
    "res_pd_get": "res_pdn",
    "res_ctx_get": "res_ctxn",
    "res_srq_get": "res_srqn",
    "res_srq_get_raw": "res_srqn",
}
OTHER_TYPES = [0, 3, 16, 1025, 6145, 65535]
NET_NS_FD = 68  # never made up at random: descriptors differ between the two sides
FIRST_QPN = 100
MAD_TIMEOUT_MS = 40


@dataclass
class Port:
    number: int
    lid: int
    has_mad: bool
    counters: list[str]


@dataclass
class Device:
    index: int
    name: str
    counters: list[str]
    ports: list[Port]
    binds_qps: bool
    qps_made: int = 0


def read_devices(host: Path) -> list[Device]:
    devices = []
    for index, entry in enumerate(yaml.safe_load(host.read_text())["devices"]):
        ports = [
            Port(
                number,
                port.get("lid", 0),
                port["protocol"] != "iwarp",
                [*port.get("hw_counters", {}), *port.get("optional_counters", {})],
            )
            for number, port in enumerate(entry["ports"], entry["node_type"] != "switch")
        ]
        counters = [*entry.get("hw_counters", {}), *entry.get("optional_counters", {})]
        binds_qps = "qp_counters" in entry["features"]
        devices.append(Device(index, entry["name"], counters, ports, binds_qps))
    return devices


class Generator:
    """Each operation is about self.device and self.port, which change between operations."""

    def __init__(self, host: Path, seed: int) -> None:
        self.random = random.Random(seed)
        self.devices = read_devices(host)
        self.device = self.devices[0]
        self.port = self.device.ports[0]
        self.lines: list[str] = []

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def pick(self, *choices: object) -> str:
        return str(self.random.choice(choices))

    def mostly(self, usual: object, *others: object) -> str:
        return str(usual) if self.chance(0.9) else self.pick(*others)

    def emit(self, *words: str) -> None:
        self.lines.append(" ".join(words))

    def value(self) -> str:
        bits = self.random.choice([3, 4, 8, 16, 32, 40, 64])
        return self.pick(self.random.getrandbits(bits), 2**bits - 1)

    def junk(self, *sizes: int) -> str:
        return self.random.randbytes(self.random.choice(sizes)).hex()

    def qpn(self) -> str:
        newest = FIRST_QPN + self.device.qps_made - 1
        recent = max(FIRST_QPN, newest - int(self.random.expovariate(0.3)))
        return self.mostly(recent, 0, 1, 99, newest + 1, self.port.number << 24 | 1, 1 << 24)

    def counter_id(self) -> str:
        return str(self.random.randint(0, 2 + self.device.qps_made // 3))

    def counter_name(self, names: list[str]) -> str:
        return self.pick(*names) if names and self.chance(0.95) else "missing"

    def link(self) -> str:
        """The fixture cannot name a switch's port 0, so actions aim beside it."""
        return f"{self.device.name}/{self.mostly(self.port.number or 1, 5)}"

    def port_path(self) -> str:
        return f"{self.device.name}/ports/{self.mostly(self.port.number, 0, 1, 5, '01')}"

    # Actions

    def set_counter(self) -> None:
        target, path = self.random.choice(
            [
                (self.device.name, f"hw_counters/{self.counter_name(self.device.counters)}"),
                (self.link(), f"hw_counters/{self.counter_name(self.port.counters)}"),
                (self.link(), f"counters/{self.counter_name(PMA_COUNTERS)}"),
            ]
        )
        self.emit("poke set", target, path, self.mostly(self.value(), -1, 2**64, "x"))

    def change_link(self) -> None:
        self.emit("poke link", self.link(), self.pick("up", "up", "down", "sideways"))

    def fail_for_a_while(self) -> None:
        device, fault = self.device.name, self.pick(*FAULTS)
        self.emit("poke fail", self.pick(device, self.link()), fault, self.pick(*ERRNOS))
        for _ in range(self.random.randint(2, 8)):
            self.operate()
        self.emit("poke fail", device, fault, "off")

    def create_qp(self) -> None:
        link, kind = self.link(), self.pick("RC", "UC", "UD") + self.pick("", ":user")
        self.emit("poke qp create", link, kind)
        self.device.qps_made += link.endswith(f"/{self.port.number}")

    def destroy_qp(self) -> None:
        self.emit("poke qp destroy", self.device.name, self.qpn())

    def count_on_qp(self) -> None:
        name = self.counter_name(self.port.counters)
        self.emit("poke qp add", self.device.name, self.qpn(), name, self.value())

    # Files

    def file_steps(self, writable: bool) -> list[str]:
        steps = ["read=4096", "read=1", "read=3", "read=0", "pread=9@0", "pread=4@2"]
        steps += ["pread=8@5000", "seek=0", "seek=2", "size", "end"]
        steps += ["write=x", r"write=two\swords\n", "write=", f"write={'long' * 20}"]
        if writable:  # else sysfs says ESPIPE, and the kernel says EBADF before FUSE is asked
            steps += ["pwrite=moved@7"]
        return self.random.choices(steps, k=self.random.randint(1, 5))

    def access_file(self) -> None:
        slot = self.mostly(self.pick(0, 1, 2, 4), 8, "00", -1)
        path = self.pick(
            f"{self.device.name}/{self.pick(*DEVICE_FILES)}",
            f"{self.device.name}/node_desc",
            f"{self.port_path()}/{self.pick(*PORT_FILES)}",
            f"{self.port_path()}/{self.pick(*PORT_TABLES)}/{slot}",
            f"{self.port_path()}/counters/{self.counter_name(PMA_COUNTERS)}",
        )
        if path.endswith("/ports"):
            self.emit("fileprobe", path, self.pick("r", "w", "rd"), "read=16")
        elif self.chance(0.6):
            self.emit("fileprobe", path, "r read=4096")
        else:
            flags = self.pick("r", "r", "w", "rw", "rw", "wt", "wa", "wc", "wcx", "rd", "rt")
            self.emit("fileprobe", path, flags, *self.file_steps("w" in flags))

    def stats_directory(self) -> tuple[str, list[str]]:
        if self.chance(0.25):
            return f"{self.device.name}/hw_counters", self.device.counters
        return f"{self.device.name}/ports/{self.port.number}/hw_counters", self.port.counters

    def read_hw_counter(self) -> None:
        directory, names = self.stats_directory()
        self.emit("tick")
        self.emit("fileprobe", f"{directory}/{self.counter_name(names)}", "r read=64")

    def write_lifespan(self) -> None:
        path = f"{self.stats_directory()[0]}/lifespan"
        self.emit("fileprobe", path, f"rw write={self.pick(*LIFESPANS)} pread=16@0 write=0")

    def list_directory(self) -> None:
        below = self.pick("", "counters", "hw_counters", "gid_attrs", *PORT_TABLES)
        elsewhere = [".", f"{self.device.name}/", "../infiniband_mad", "../infiniband_verbs"]
        self.emit("list", self.mostly(f"{self.port_path()}/{below}", *elsewhere))

    # Netlink

    def handle(self, with_port: bool = True) -> list[str]:
        words = [f"dev_index={self.mostly(self.device.index, 99, 2**32 - 1)}"]
        port = f"port_index={self.mostly(self.port.number, 0, 1, 2, 5, 257, 2**32 - 1)}"
        return words + [port] * with_port

    def query(self) -> list[str]:
        command = self.pick("get", "port_get", "port_get", "res_get", "sys_get", "stat_get_status")
        return [command + self.pick("", "", ",dump"), *self.handle(self.chance(0.85))]

    def resource_query(self) -> list[str]:
        command = self.pick(*RESOURCE_IDS, *["res_qp_get", "res_cq_get", "res_pd_get"] * 3)
        of_qps = "_qp_" in command
        if self.chance(0.25):
            return [f"{command},dump", *self.handle(self.chance(0.5))]
        number = self.qpn() if of_qps else self.random.randint(0, self.device.qps_made + 2)
        handle = self.handle(of_qps != self.chance(0.1))
        return [command, *handle, f"{RESOURCE_IDS[command]}={number}"]

    def statistics_query(self) -> list[str]:
        res = f"stat_res={self.mostly(19, 40, 40, 46, 0)}"
        return self.random.choice(
            [
                ["stat_get", *self.handle()],
                ["stat_get", *self.handle(), res, "stat_mode=0"],
                ["stat_get", *self.handle(), res, f"stat_counter_id={self.counter_id()}"],
                ["stat_get", *self.handle(False), "stat_res=40", "res_mrn=0"],
                ["stat_get,dump", *self.handle(self.chance(0.5)), res],
            ]
        )

    def statistics_change(self) -> list[str]:
        start = [*self.handle(), f"stat_res={self.mostly(19, 40, 0)}"]
        bind = [f"stat_mode={self.mostly(2, 0, 7)}", f"res_lqpn={self.qpn()}"]
        counter = f"stat_counter_id={self.counter_id()}"
        mask = f"stat_auto_mode_mask={self.mostly(self.pick(0, 0, 0, 1, 2, 3), 4, 7)}"
        last = len(self.port.counters)
        indexes = [max(0, last - int(self.mostly(self.pick(1, 2, 3), 0, 4))) for _ in range(3)]
        wanted = [f"hwcounter_index={index}" for index in indexes[: self.random.randint(0, 3)]]
        optional = ["hwcounters{", *wanted, "}"]
        return self.random.choice(
            [
                ["stat_set", *start, "stat_mode=1", mask],
                ["stat_set", *start, *bind],
                ["stat_set", *start, *bind, counter],
                ["stat_set", *self.handle(), *optional],
                ["stat_set", *start, *self.random.choice([bind, ["stat_mode=1", mask]]), *optional],
                ["stat_del", *start, counter, f"res_lqpn={self.qpn()}"],
            ]
        )

    def other_request(self) -> list[str]:
        """The namespace mode stays shared: the two sides differ in what other namespaces exist."""
        kind = self.pick("uverbs", "umad", "umad", "issm", "rdma_cm", "", "x" * 32, "x" * 33)
        netdev = f"ndev_name={self.pick('lo', 'missing', '', 'n' * 16, 'n' * 17)}"
        name = f"dev_name={self.pick('new0', '', 'new%d')}"
        return self.random.choice(
            [
                ["get_chardev", *self.handle(self.chance(0.5)), f"chardev_type={kind}"],
                ["get_chardev", f"chardev_type={kind}"],
                ["set", *self.handle(False), f"dev_dim={self.pick(0, 1, 1, 2)}"],
                ["set", *self.handle(False), f"net_ns_fd={self.pick(0, 999)}"],
                ["sys_set", f"privileged_qkey_mode={self.pick(0, 1, 2)}"],
                ["sys_set", f"netns_mode={self.pick(1, 2)}", "privileged_qkey_mode=1"],
                ["newlink", name, f"link_type={self.pick('none', '', 't' * 17)}", netdev],
                ["newdev", *self.handle(False), name, f"dev_type={self.pick(0, 1, 2)}"],
                [self.pick("dellink", "deldev"), *self.handle(False)],
                [self.pick(0, 8, 28, 29, 1023, *(f"type={number}" for number in OTHER_TYPES))],
            ]
        )

    def stray_attribute(self) -> str:
        """Never one that would rename a device or change the namespace mode."""
        kind = self.random.choice([n for n in range(108) if n not in (2, 66, NET_NS_FD)])
        kind |= int(self.mostly(0, 0x8000, 0x4000))
        return self.pick(
            f"{kind}:{self.pick('u8', 'u16', 'u32', 'u64')}={self.pick(0, 1, 2, 19)}",
            f"{kind}:str={'s' * self.random.choice([0, 3, 15, 16, 17, 32, 33, 64, 65, 130])}",
            f"{kind}:hex={self.junk(0, 1, 3, 4, 8, 128)}",
            f"{kind}{{ }}",
            f"{kind}[ lid=1 ]",
        )

    def spoil(self, words: list[str]) -> None:
        plain = [i for i, word in enumerate(words) if i and "=" in word and ":" not in word]
        at = self.random.choice(plain) if plain else 0
        way = self.random.randrange(6)
        if way == 0 and at:
            del words[at]
        elif way == 1 and at and words[at].split("=")[1].isdigit():
            words[at] = words[at].replace("=", f":{self.pick('u8', 'u16', 'u32', 'u64')}=")
        elif way == 2:
            words[0] += "," + self.pick("dump", "root", "match", "norequest", "len=15", "len=4000")
        elif way == 3:
            words.append(f"junk={self.pick('00', '0300', '03000100', 'ff000100', '0000000000')}")
        else:
            words.insert(self.random.choice([1, len(words)]), self.stray_attribute())

    def request(self) -> list[str]:
        kinds = [self.query, self.resource_query, self.statistics_query, self.other_request]
        words = self.random.choice(kinds + [self.statistics_change] * 2)()
        if self.chance(0.25):
            self.spoil(words)
        words[0] += self.pick("", ",ack")
        return words

    def send_requests(self) -> None:
        words = self.request()
        while self.chance(0.1):
            words += ["+", *self.request()]
        self.emit("nlprobe", *[flag for flag in ("-b", "-c", "-e") if self.chance(0.4)], *words)

    def bind_and_unbind(self) -> None:
        """The driver chooses a counter's id, so every id that it may have is tried."""
        port = f"dev_index={self.device.index} port_index={self.port.number} stat_res=19"
        if self.chance(0.7):
            mask = self.pick(0, 0, 1, 3)
            self.emit(f"nlprobe stat_set {port} stat_mode=1 stat_auto_mode_mask={mask}")
        self.create_qp()
        self.emit(f"nlprobe stat_set {port} stat_mode=2 res_lqpn={self.qpn()}")
        ids = range(1, min(self.device.qps_made, 40) + 1)
        for command in f"stat_set {port} stat_mode=2", f"stat_del {port}":
            self.count_on_qp()
            request = f"{command} res_lqpn={self.qpn()} stat_counter_id="
            self.emit("nlprobe -c", *(f"{request}{number} +" for number in ids), "sys_get")
            self.emit(f"nlprobe stat_get,dump {port} + stat_get {port} stat_mode=0")
            self.read_hw_counter()

    def rename_for_a_while(self) -> None:
        device, old = self.device, self.device.name
        new = self.pick("renamed", "a" * 63, "a" * 64, "a" * 65, "", "x%d", self.devices[0].name)
        self.emit(f"nlprobe set,ack dev_index={device.index} dev_name={new}")
        self.emit("list .")
        device.name = new if new == "renamed" else old
        for _ in range(self.random.randint(1, 5)):
            self.operate()
        device.name = old
        self.emit(f"nlprobe set,ack dev_index={device.index} dev_name={old}")

    # Management datagrams

    def agent(self, mad_class: int) -> str:
        qp = self.mostly(int(mad_class not in (0x01, 0x81)), 0, 1, 2)
        registered = self.mostly(self.pick(mad_class, mad_class, 0), 0x04, 0x21, 0x4F, 0x50, 0x81)
        version, rmpp = self.mostly(1, 0, 2, 8, 0x82, 0x83), self.mostly(0, 1, 2)
        oui = self.mostly(0x001405 if mad_class == 0x30 else 0, 0, 1, 1 << 24)
        fields = f"{qp},{registered},{version},{rmpp},{oui},{self.pick(0, 0, 0x2, 0x2E)}"
        return self.pick(f"reg={fields}", f"reg2={fields},{self.mostly(0, 1, 2)}")

    def datagram(self, mad_class: int) -> str:
        subnet = mad_class in (0x01, 0x81)
        attribute = self.pick(0x10, 0x11, 0x14, 0x15, 0x16) if subnet else self.pick(1, 0x12, 0x1D)
        hops = self.mostly("0000", "0001", "0100", "0101", "0201", "0040", "0202", "0102")
        text = self.mostly("01", "00", "02", "80")
        text += f"{mad_class:02x}{self.mostly('01', '00', '02')}"
        text += self.mostly(self.pick("01", "01", "02"), "03", "05", "07", "81", "00")
        text += f"{self.mostly('0000', '8000', '0004')}{hops}@12@{self.junk(4)}"
        text += f"{int(self.mostly(attribute, 0, 0x20, 0xFF00)):04x}0000"
        text += f"{int(self.mostly(0, 1, 2, 5, 0x100, 0x10000)):08x}"
        if mad_class == 0x81:
            text += f"@32@{self.mostly('ffff', '0001')}{self.mostly('ffff', '0001')}"
            return text + f"@129@{int(self.mostly(self.port.number, 0, 9)):02x}"
        if mad_class == 0x30:
            return text + f"@37@{self.mostly('001405', '000001')}"
        select = int(self.mostly(self.port.number, 0, 1, 2, 0xFF))
        return text + f"@65@{select:02x}{self.junk(2)}@82@{self.pick('00', '01', 'ff')}"

    def exchange_datagrams(self) -> None:
        ports = [port for device in self.devices for port in device.ports if port.has_mad]
        number = next((n for n, port in enumerate(ports) if port is self.port), len(ports))
        mad_class = self.random.choice([0x01, 0x81, 0x81, 0x04, 0x04, 0x04, 0x03, 0x07, 0x09, 0x30])
        steps = ["pkey"] * self.chance(0.5) + [self.agent(mad_class)]
        while self.chance(0.3):
            agents = [self.agent(mad_class), self.agent(mad_class)]
            steps.append(self.pick(*agents, "pkey", "unreg=1", "unreg=32", "read=8", "read=400"))
        lid = 0xFFFF if mad_class == 0x81 else self.port.lid
        for _ in range(self.random.randint(1, 2)):
            fields = [
                self.mostly(0, 1, 32),
                self.mostly(int(mad_class not in (0x01, 0x81)), 0, 1, 2),
                self.mostly(lid, self.port.lid + 1, 0xC000, 0xFFFF),
                str(MAD_TIMEOUT_MS),
                self.mostly(0, 1),
                self.mostly(256, 0, 24, 35, 36, 100, 257, 600),
                self.mostly(0, 0, 1),
            ]
            steps += [f"send={','.join(fields)}:{self.datagram(mad_class)}", "wait"]
        self.emit(f"madprobe /dev/infiniband/umad{number}", *steps)

    # Sequences

    def operate(self, *more: Callable[[], None]) -> None:
        weights: dict[Callable[[], None], int] = {
            self.send_requests: 50,
            self.access_file: 14,
            self.read_hw_counter: 6,
            self.write_lifespan: 2,
            self.list_directory: 2,
            self.exchange_datagrams: 8,
            self.bind_and_unbind: 2 * self.device.binds_qps,
            self.set_counter: 4,
            self.change_link: 1,
            self.create_qp: 5,
            self.destroy_qp: 3,
            self.count_on_qp: 3,
            **dict.fromkeys(more, 1),
        }
        self.random.choices(list(weights), list(weights.values()))[0]()

    def sequence(self, length: int) -> list[str]:
        """Every lifespan is 0 whenever a counter is read, so no answer depends on timing."""
        for device in self.devices:
            for path in [device.name, *(f"{device.name}/ports/{p.number}" for p in device.ports)]:
                self.emit(f"fileprobe {path}/hw_counters/lifespan w write=0")
        interest = [4 if device.binds_qps else 1 for device in self.devices]
        while len(self.lines) < length:
            if self.chance(0.3):
                self.device = self.random.choices(self.devices, interest)[0]
                self.port = self.random.choice(self.device.ports)
            self.operate(self.fail_for_a_while, self.rename_for_a_while)
        return self.lines
