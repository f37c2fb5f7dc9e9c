"""Random sequences of verbs, for the executor beside this file.

A sequence is a row of episodes. Each opens the device anew, so a difference spoils only one.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")

# These follow <infiniband/verbs.h> and executor.h.
PD, CQ, SRQ, MR, AH, QP, MW = range(7)
RC, UC, UD = 2, 3, 4
RESET, INIT, RTR, RTS, SQD, SQE, ERR = range(7)
WRITE, WRITE_IMM, SEND, SEND_IMM, READ, SWAP, ADD, INVALIDATE, BIND, SEND_INVALIDATE, TSO = range(11)
FENCE, SIGNALED, SOLICITED, INLINE = 1, 2, 4, 8
LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ, REMOTE_ATOMIC, BINDABLE = 1, 2, 4, 8, 16
REMOTE_ALL = REMOTE_WRITE | REMOTE_READ | REMOTE_ATOMIC
ALL = LOCAL_WRITE | REMOTE_ALL
PAGE = 4096
ARENA = 96 * PAGE
GRH = 40
QKEY = 0x1234

MASK_BITS = """state current notify access pkey port qkey path mtu timeout retries rnr_retries rq_psn
    reads alt_path rnr_timer sq_psn dest_reads migration cap peer""".split()

# What the change to each state needs, beside the state.
REQUIRED = {
    RC: {
        INIT: "pkey port access",
        RTR: "path mtu peer rq_psn dest_reads rnr_timer",
        RTS: "sq_psn timeout retries rnr_retries reads",
    },
    UC: {INIT: "pkey port access", RTR: "path mtu peer rq_psn", RTS: "sq_psn"},
    UD: {INIT: "pkey port qkey", RTR: "", RTS: "sq_psn"},
}

# The regions of an episode with traffic. NARROW is the arena's last page but one.
WHOLE, SHIFTED, NO_RIGHTS, NO_REMOTE_RIGHTS, OTHER_PD, STALE, NARROW = range(1, 8)
NARROW_START = ARENA - 2 * PAGE
NARROW_END = NARROW_START + PAGE


def mask_of(names: str) -> int:
    return sum(1 << MASK_BITS.index(name) for name in set(names.split()))


@dataclass
class Sge:
    region: int
    at: int
    length: int
    flip: int = 0

    def __str__(self) -> str:
        return f"sge={self.region},{self.at},{self.length},{self.flip}"


@dataclass
class Message:
    """A send request, and the receive request that awaits it."""

    words: dict[str, int]
    sges: list[Sge]
    receive: list[Sge] | None = None
    receive_words: dict[str, int] = field(default_factory=dict)


class Episode:
    def __init__(self, dice: random.Random) -> None:
        self.dice = dice
        self.lines: list[str] = []

    def pick(self, *choices: T) -> T:
        return self.dice.choice(choices)

    def rarely(self, usual: int, *odd: int) -> int:
        return self.pick(*odd) if self.dice.random() < 0.12 else usual

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def say(self, name: str, *sges: Sge, **words: int) -> None:
        pairs = [f"{key}={int(value)}" for key, value in words.items()]
        self.lines.append(" ".join([name, *pairs, *map(str, sges)]))

    def play(self) -> None:
        raise NotImplementedError


class Objects(Episode):
    """Makes and destroys objects of every kind, with good and bad sizes, rights and parents."""

    def play(self) -> None:
        self.next_slot = dict.fromkeys(range(7), 1)
        self.say("pd", id=self.new(PD))
        self.say("cq", id=self.new(CQ), entries=8)
        steps = [self.pd, self.cq, self.srq, self.mr, self.mr, self.ah, self.qp, self.qp, self.mw]
        steps += [self.resize, self.limit, self.group, self.destroy, self.destroy]
        while len(self.lines) < 40 and max(self.next_slot.values()) < 16:
            self.pick(*steps)()

    def new(self, kind: int) -> int:
        self.next_slot[kind] += 1
        return self.next_slot[kind] - 1

    def old(self, kind: int) -> int:
        return self.dice.randint(1, max(1, self.next_slot[kind] - 1))

    def size(self) -> int:
        return self.rarely(self.pick(1, 2, 7, 8, 100, 255, 1000), 0, (1 << 20) + 1, 0x7FFFFFFF)

    def sge_count(self) -> int:
        return self.rarely(self.dice.randint(1, 6), 0, 27, 28, 32, 33, 1000)

    def pd(self) -> None:
        self.say("pd", id=self.new(PD))

    def cq(self) -> None:
        entries = self.rarely(self.size(), 32767, 32768)
        vector = self.rarely(0, 9999)
        self.say("cq", id=self.new(CQ), entries=entries, vector=vector, channel=self.chance(0.5))

    def srq(self) -> None:
        self.say("srq", id=self.new(SRQ), pd=self.old(PD), wr=self.size(), sge=self.sge_count())

    def mr(self) -> None:
        at = self.pick(0, 1, 4095, ARENA - 100, ARENA, ARENA + PAGE - 8, ARENA + PAGE)
        length = self.rarely(self.pick(1, 8, 100, 101, PAGE), 0, 1 << 63, (1 << 64) - 1)
        access = self.dice.randrange(32) | self.rarely(0, 1 << 6, 1 << 12, 1 << 20, 1 << 25)
        shift = self.rarely(0, 1, 1 << 40)
        self.say("mr", id=self.new(MR), pd=self.old(PD), at=at, len=length, access=access, shift=shift)

    def ah(self) -> None:
        odd: list[dict[str, int]] = [{}, {}, {"no_grh": 1}, {"sgid": 9}, {"path_port": 0}, {"path_port": 2}]
        self.say("ah", id=self.new(AH), pd=self.old(PD), **self.pick(*odd))

    def mw(self) -> None:
        self.say("mw", id=self.new(MW), pd=self.old(PD), type=self.rarely(self.pick(1, 2), 0, 3))

    def qp(self) -> None:
        self.say(
            "qp",
            id=self.new(QP),
            pd=self.old(PD),
            type=self.rarely(self.pick(RC, UC, UD), 0, 5, 8, 77),
            send_cq=self.old(CQ),
            recv_cq=self.old(CQ),
            srq=self.pick(0, self.old(SRQ)),
            send_wr=self.size(),
            recv_wr=self.size(),
            send_sge=self.sge_count(),
            recv_sge=self.sge_count(),
            inline=self.rarely(self.pick(0, 20, 64), 512, 513),
            signal_all=self.chance(0.5),
        )
        self.say("query", id=self.next_slot[QP] - 1)

    def resize(self) -> None:
        self.say("resize", id=self.old(CQ), entries=self.size())

    def limit(self) -> None:
        limit = self.pick(0, 1, 5, 200, 1 << 20)
        self.say("limit", id=self.old(SRQ), mask=self.pick(1, 2, 2, 3), wr=self.size(), limit=limit)

    def group(self) -> None:
        self.say(self.pick("attach", "attach", "detach"), id=self.old(QP), group=self.pick(1, 2))

    def destroy(self) -> None:
        kind = self.dice.randrange(7)
        self.say("destroy", kind=kind, id=self.old(kind))


class States(Episode):
    """Walks one QP through its states, with attributes missing, to spare, and out of range."""

    def play(self) -> None:
        self.type = self.pick(RC, RC, UC, UD)
        self.say("pd", id=1)
        self.say("cq", id=1, entries=64)
        sizes = {"send_wr": 8, "recv_wr": 8, "send_sge": 1, "recv_sge": 1}
        self.say("qp", id=1, pd=1, type=self.type, send_cq=1, recv_cq=1, **sizes)
        for _ in range(2):
            for state in INIT, RTR, RTS, self.pick(RTS, SQD), self.pick(RTS, SQD, ERR), RESET:
                while self.chance(0.4):
                    self.modify(state, spoiled=True)
                self.modify(state, spoiled=False)

    def modify(self, state: int, spoiled: bool) -> None:
        names = REQUIRED[self.type].get(state, "") if self.chance(0.9) else ""
        if state == RTS and "sq_psn" in self.lines[-2]:
            names = self.pick(names, "")
        mask = mask_of(f"state {names}")
        words = self.good_values() | {"state": state}
        how = self.pick("mask", "mask", "value", "state") if spoiled else ""
        if how == "mask":
            mask ^= mask_of(self.pick(*(name for name in MASK_BITS if name != "current")))
        elif how == "state":
            words["state"] = self.dice.randrange(8)
        elif how == "value":
            key, value = self.pick(
                ("port", 0), ("port", 2), ("path_port", 2), ("sgid", 9), ("no_grh", 1), ("mtu", 6),
                ("timeout", 32), ("reads", 129), ("access", 1 << 12), ("sq_psn", 0x1234567),
                ("rq_psn", 0xFF000001), ("pkey", 1), ("dest_reads", 3), ("reads", 5),
            )  # fmt: skip
            words[key] = value
        self.say("modify", id=1, mask=mask, **words)
        if words["state"] == SQD:
            self.say("settle")
        self.say("query", id=1, psns=1)

    def good_values(self) -> dict[str, int]:
        number = self.dice.randrange
        return {
            "port": 1,
            "peer": 1,
            "access": number(16),
            "qkey": number(1 << 32),
            "mtu": number(1, 6),
            "sq_psn": number(1 << 24),
            "rq_psn": number(1 << 24),
            "reads": self.pick(0, 1, 4, 16),
            "dest_reads": self.pick(0, 1, 4, 16),
            "rnr_timer": number(32),
            "timeout": number(32),
            "retries": number(8),
            "rnr_retries": number(8),
        }


class Traffic(Episode):
    """QP 1 and QP 2 exchange good work, then work with one fault, and then more work."""

    type = RC
    opcodes: tuple[int, ...] = ()

    def faults(self) -> list[Callable[[], None]]:
        raise NotImplementedError

    def play(self) -> None:
        self.used = 0
        self.mtu = self.dice.randint(1, 4)
        self.has_srq = self.chance(0.3)
        self.make_objects()
        self.connect()
        for _ in range(self.dice.randint(1, 3)):
            self.exchange(self.good_messages(), sender=self.pick(1, 2))
        for qp in 1, 2:
            self.say("query", id=qp, psns=self.type == RC)
        fault = self.pick(*self.faults())
        self.say(f"# {fault.__name__}")
        fault()
        if not self.has_srq and self.chance(0.5):
            self.say("# recovery")
            self.connect()
            self.exchange(self.good_messages())

    def make_objects(self) -> None:
        for slot in 1, 2:
            self.say("pd", id=slot)
            self.say("cq", id=slot, entries=200, channel=1)
        whole = {"pd": 1, "len": ARENA}
        self.say("mr", id=WHOLE, access=ALL | BINDABLE, **whole)
        self.say("mr", id=SHIFTED, access=ALL, shift=1 << 40, **whole)
        self.say("mr", id=NO_RIGHTS, access=0, **whole)
        self.say("mr", id=NO_REMOTE_RIGHTS, access=LOCAL_WRITE, **whole)
        self.say("mr", id=OTHER_PD, pd=2, len=ARENA, access=ALL)
        self.say("mr", id=STALE, access=ALL, **whole)
        self.say("destroy", kind=MR, id=STALE)
        self.say("mr", id=NARROW, pd=1, at=NARROW_START, len=PAGE, access=ALL)
        if self.has_srq:
            self.say("srq", id=1, pd=1, wr=60, sge=3)
        sizes = {"send_wr": 60, "recv_wr": 60, "send_sge": 3, "recv_sge": 3, "inline": 64}
        for qp in 1, 2:
            cqs = {"send_cq": self.pick(1, 2), "recv_cq": self.pick(1, 2)}
            shape = {"type": self.type, "srq": self.has_srq, "signal_all": self.chance(0.2)}
            self.say("qp", id=qp, pd=1, **shape, **cqs, **sizes)

    def connect(self, first: dict[str, int] | None = None, second: dict[str, int] | None = None) -> None:
        """Brings both QPs to RTS. The arguments change the attributes of each, or its last state."""
        psns = [self.pick(0, 0xFFFFFE, self.dice.randrange(1 << 24)) for _ in range(2)]
        for qp, changes in (1, first), (2, second):
            words = {
                "port": 1, "peer": 3 - qp, "access": REMOTE_ALL, "qkey": QKEY, "mtu": self.mtu,
                "sq_psn": psns[qp - 1], "rq_psn": psns[2 - qp], "reads": 4, "dest_reads": 4,
                "rnr_timer": 8, "timeout": 14, "retries": 1, "rnr_retries": self.pick(0, 1, 3),
            } | (changes or {})  # fmt: skip
            last = words.pop("last_state", RTS)
            self.say("modify", id=qp, mask=mask_of("state"), state=RESET)
            for state in range(INIT, last + 1):
                names = REQUIRED[self.type][state]
                given = {name: words[name] for name in names.split() if name in words}
                self.say("modify", id=qp, mask=mask_of(f"state {names}"), state=state, **given)

    def take(self, length: int) -> int:
        """A part of the arena that nothing has used, so that the order of accesses cannot matter."""
        at = self.used
        self.used += (length + 15) // 8 * 8
        assert self.used < NARROW_START
        return at

    def scatter(self, length: int, head: int = 0) -> list[Sge]:
        """One to three buffers that hold @length bytes. The first has @head bytes more."""
        cuts = self.dice.sample(range(1, length), self.dice.randrange(3)) if length > 3 else []
        edges = [-head, *sorted(cuts), length]
        lengths = [end - start for start, end in zip(edges, edges[1:]) if end > start]
        return [Sge(self.pick(WHOLE, SHIFTED), self.take(n) + self.pick(0, 3), n) for n in lengths]

    def length(self) -> int:
        mtu = 128 << self.mtu
        return self.pick(0, 1, 8, 61, mtu - 1, mtu, mtu + 1, 2 * mtu, self.dice.randrange(5000))

    def message(self, *opcodes: int, length: int | None = None) -> Message:
        op = self.pick(*(opcodes or self.opcodes))
        length = self.length() if length is None else length
        words = {"op": op, "flags": self.pick(0, SIGNALED) | self.rarely(0, SOLICITED)}
        if op <= SEND_IMM:  # When rxe tries again, a fence waits for its own read, or for a later one.
            words["flags"] |= self.rarely(0, FENCE)
        if op in (SWAP, ADD):
            words |= {"operand": self.dice.getrandbits(64), "equal": op == SWAP and self.chance(0.6)}
            length = 8
        message = Message(words, [Sge(WHOLE, self.take(8), 8)] if op in (SWAP, ADD) else self.scatter(length))
        if op in (WRITE, WRITE_IMM, READ, SWAP, ADD):
            words |= {"remote": self.pick(WHOLE, SHIFTED), "at": self.take(length)}
        if op in (WRITE_IMM, SEND_IMM):
            words["imm"] = self.dice.getrandbits(32)
        if op == WRITE_IMM:
            message.receive = []
        elif op in (SEND, SEND_IMM):
            message.receive = self.scatter(length + self.pick(0, 0, 50), GRH if self.type == UD else 0)
        return message

    def good_messages(self) -> list[Message]:
        messages = [self.message() for _ in range(self.dice.randint(1, 4))]
        for message in messages:
            small = sum(sge.length for sge in message.sges) <= 64
            if small and message.words["op"] <= SEND_IMM and self.chance(0.5):
                message.words["flags"] |= INLINE
                for sge in message.sges:
                    sge.region = NO_RIGHTS
        return messages

    def post_receive(self, message: Message, receiver: int) -> None:
        if message.receive is not None:
            queue = {"srq": 1} if self.has_srq else {"qp": receiver}
            self.say("recv", *message.receive, **queue, **message.receive_words)

    def post_sends(self, messages: list[Message], sender: int) -> None:
        """The last request is signaled, so that `settle` has a completion to wait for."""
        messages[-1].words["flags"] |= SIGNALED
        for message in messages:
            self.say("send", *message.sges, qp=sender, more=message is not messages[-1], **message.words)

    def exchange(self, messages: list[Message], sender: int = 1) -> None:
        for message in messages:
            self.post_receive(message, 3 - sender)
        if self.has_srq and self.chance(0.5):
            self.say("limit", id=1, mask=2, limit=1)
        if self.chance(0.5):
            self.say("arm", id=self.pick(1, 2), solicited=self.chance(0.4))
        self.post_sends(messages, sender)
        self.say("settle")

    def spoil(self, sge: Sge, *regions: int) -> None:
        how = self.pick("flip", "bounds", "region", "region")
        if how == "flip":
            sge.flip = self.pick(1, 0x80, 0x400000)
        elif how == "bounds":
            sge.region, sge.at = NARROW, NARROW_START - 8
        else:
            sge.region = self.pick(OTHER_PD, STALE, *regions)

    # The faults that every kind of QP has.

    def bad_source(self) -> None:
        message = self.message(*(op for op in self.opcodes if op <= SEND_IMM), length=100)
        self.spoil(message.sges[0])
        self.exchange([message, *self.good_messages()])

    def bad_receive_buffer(self) -> None:
        message = self.message(SEND, SEND_IMM, length=100)
        assert message.receive
        self.spoil(message.receive[0], NO_RIGHTS)
        message.receive_words["guarded"] = 1
        message.words["flags"] = 0
        self.exchange([*self.good_messages(), message])

    def short_receive(self) -> None:
        length = self.length() + 2
        message = self.message(SEND, SEND_IMM, length=min(length, 4096) if self.type == UD else length)
        message.receive = self.scatter(self.pick(1, length - 2), GRH if self.type == UD else 0)
        message.words["flags"] = 0
        self.exchange([*self.good_messages(), message])

    def missing_receive(self) -> None:
        message = self.message(SEND, SEND_IMM)
        message.receive = None
        self.exchange([*self.good_messages(), message])

    def wrong_opcode(self) -> None:
        lacking = [op for op in (WRITE, READ, ADD) if op not in self.opcodes]
        message = self.message(self.pick(*lacking) if lacking else WRITE, length=8)
        if not lacking:
            message.words["op"] = TSO
        self.exchange([message, *self.good_messages()])

    def receiver_not_ready(self) -> None:
        self.connect(second={"last_state": self.pick(INIT, RTR)})
        self.exchange([self.message()])

    def flush(self) -> None:
        for _ in range(self.dice.randint(1, 3)):
            self.post_receive(self.message(SEND), 1)
        self.say("modify", id=1, mask=mask_of("state"), state=ERR)
        self.say("settle")
        self.exchange(self.good_messages())

    def drain(self) -> None:
        self.say("modify", id=1, mask=mask_of("state notify"), state=SQD)
        self.say("settle")
        self.exchange(self.good_messages())
        self.say("modify", id=1, mask=mask_of("state"), state=RTS)
        message = self.message(SEND)  # rxe goes on only at the next doorbell.
        self.post_receive(message, 2)
        self.post_sends([message], 1)
        self.say("settle")

    def common_faults(self) -> list[Callable[[], None]]:
        return [
            self.bad_source, self.bad_receive_buffer, self.short_receive, self.missing_receive,
            self.wrong_opcode, self.receiver_not_ready, self.flush, self.drain,
        ]  # fmt: skip


class Unreliable(Traffic):
    type = UC
    opcodes: tuple[int, ...] = (SEND, SEND_IMM, WRITE, WRITE_IMM)

    def faults(self) -> list[Callable[[], None]]:
        own = [self.bad_target, self.bad_target, self.qp_lacks_right, self.psn_too_high, self.wrong_peer]
        own += [self.unequal_mtus]
        return self.common_faults() + own

    def one_sided(self) -> Message:
        return self.message(*(op for op in self.opcodes if op not in (SEND, SEND_IMM)))

    def bad_target(self) -> None:
        message = self.one_sided()
        message.words["flags"] = 0
        length = sum(sge.length for sge in message.sges)
        message.words |= self.pick(
            {"flip": self.pick(1, 0x80, 0x400000)},
            {"remote": self.pick(NO_RIGHTS, NO_REMOTE_RIGHTS, OTHER_PD, STALE)},
            {"remote": NARROW, "at": NARROW_START - 8},
            {"remote": NARROW, "at": (NARROW_END - length + 8) // 8 * 8},
        )
        self.exchange([*self.good_messages(), message, self.message(WRITE)])

    def qp_lacks_right(self) -> None:
        self.connect(second={"access": self.pick(0, REMOTE_WRITE, REMOTE_READ, REMOTE_ATOMIC)})
        self.exchange([self.one_sided()])

    def psn_too_high(self) -> None:
        self.connect({"sq_psn": 5000}, {"rq_psn": 100})
        self.exchange([self.message()])

    def unequal_mtus(self) -> None:
        self.connect(second={"mtu": self.mtu + self.pick(1, -1) or 5})
        message = self.message(SEND, SEND_IMM, WRITE, WRITE_IMM)
        message.words["flags"] = 0
        self.exchange([message])

    def wrong_peer(self) -> None:
        self.connect({"peer": 0})
        self.exchange([self.message()])


class Reliable(Unreliable):
    type = RC
    opcodes = (SEND, SEND_IMM, WRITE, WRITE_IMM, READ, READ, SWAP, ADD)

    def faults(self) -> list[Callable[[], None]]:
        own = [self.bad_sink, self.late_receive, self.psn_too_low, self.no_reads, self.peer_gone]
        return super().faults() + own + [self.window, self.window, self.bad_bind]

    def bad_sink(self) -> None:
        message = self.message(READ, SWAP, ADD, length=100)
        self.spoil(message.sges[0], NO_RIGHTS)
        self.exchange([message])

    def late_receive(self) -> None:
        self.connect({"rnr_retries": 7})
        message = self.message(SEND, SEND_IMM, WRITE_IMM)
        self.post_sends([message], 1)
        self.say("query", id=2)
        self.post_receive(message, 2)
        self.say("settle")

    def psn_too_low(self) -> None:
        self.connect({"sq_psn": 100}, {"rq_psn": 5000})
        self.exchange([self.message(READ, SWAP, ADD)])

    def no_reads(self) -> None:
        self.connect(second={"dest_reads": 0})
        self.exchange([self.message(READ, SWAP, ADD)])

    def peer_gone(self) -> None:
        self.say("destroy", kind=QP, id=2)
        self.post_sends([self.message(READ), self.message(WRITE)], 1)
        self.say("settle")

    def bind(self, **changes: int) -> None:
        self.say("mw", id=1, pd=changes.pop("pd", 1), type=2)
        words = {"remote": WHOLE, "at": NARROW_START, "len": PAGE, "access": REMOTE_ALL} | changes
        self.exchange([Message({"op": BIND, "flags": 0, "window": 1} | words, [])], sender=2)

    def use_window(self) -> None:
        message = self.message(WRITE, READ, ADD, length=100)
        message.words |= {"window": 1, "remote": WHOLE, "at": NARROW_START + 8}
        self.exchange([message])

    def window(self) -> None:
        self.bind(access=self.pick(REMOTE_ALL, REMOTE_ALL, REMOTE_READ))
        self.use_window()
        how = self.pick("local", "remote", "destroy")
        if how == "local":
            self.exchange([Message({"op": INVALIDATE, "flags": 0, "window": 1}, [])], sender=2)
        elif how == "remote":
            message = self.message(SEND)
            message.words |= {"op": SEND_INVALIDATE, "window": 1}
            self.exchange([message])
        else:
            self.say("destroy", kind=MR, id=WHOLE)
            self.say("destroy", kind=MW, id=1)
        self.use_window()

    def bad_bind(self) -> None:
        self.bind(**self.pick({"remote": NO_REMOTE_RIGHTS}, {"len": 3 * PAGE}, {"pd": 2}))


class Datagrams(Traffic):
    type = UD
    opcodes = (SEND, SEND_IMM)

    def faults(self) -> list[Callable[[], None]]:
        return self.common_faults() + [self.wrong_qkey, self.too_long]

    def make_objects(self) -> None:
        super().make_objects()
        self.say("ah", id=1, pd=1, **{"class": self.pick(0, 0x68)})

    def length(self) -> int:
        return min(super().length(), 4096)

    def post_sends(self, messages: list[Message], sender: int) -> None:
        for message in messages:
            message.words = {"ah": 1, "peer": 3 - sender, "qkey": QKEY} | message.words
        super().post_sends(messages, sender)

    def wrong_qkey(self) -> None:
        message = self.message()
        message.words["qkey"] = self.pick(0, QKEY + 1)
        self.exchange([*self.good_messages(), message])

    def too_long(self) -> None:
        self.exchange([self.message(length=4097)])


def sequence(seed: int, episodes: int) -> list[str]:
    dice = random.Random(seed)
    lines = []
    for _ in range(episodes):
        kind = dice.choice([Objects, States, Reliable, Reliable, Reliable, Unreliable, Datagrams])
        episode = kind(dice)
        episode.play()
        lines += [f"open {kind.__name__}", *episode.lines, "close"]
    return lines
