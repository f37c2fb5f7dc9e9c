"""The command line as a newcomer meets it: help, statuses, completion, man pages, progress."""

import contextlib
import os
import pty
import re
import select
import shlex
import struct
import subprocess
import time

import pytest
from support import PATIENCE, RDMASIM, ROOT, call, need, rdmasim, wait_for

COMMANDS = "run", "sweep", "serve", "ctl", "export", "capture", "check", "hosts", "models", "keys", "cri", "oci"
COMPLETION = ROOT / "packaging/rdmasim.bash"


def help_of(command):
    return rdmasim(command, "--help").stdout


def options_of(command):
    return re.findall(r"^  (--[a-z-]+)", help_of(command), re.M)


def actions():
    return {line.split()[0] for line in help_of("ctl").partition("\nActions")[2].splitlines() if line[:2] == "  "}


def names(kind):
    return [line.split()[0] for line in rdmasim(kind).stdout.splitlines()]


def test_the_overview_lists_every_command():
    overview = rdmasim("--help").stdout
    assert sorted(re.findall(r"^  ([a-z]+)  ", overview, re.M)) == sorted(COMMANDS)
    assert rdmasim("-h").stdout == rdmasim("help").stdout == rdmasim(status=2).stderr == overview


def test_the_version_is_the_projects_and_the_packages():
    version = re.search(r"\bversion: '(.*)'", (ROOT / "meson.build").read_text())[1]
    assert rdmasim("--version").stdout == rdmasim("-V").stdout == f"rdmasim {version}\n"
    assert (ROOT / "debian/changelog").read_text().startswith(f"rdmasim ({version}) ")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_explains_each_option_and_gives_an_example(command):
    text = help_of(command)
    usage = text.partition("\n\n")[0]
    assert usage.startswith(f"usage: rdmasim {command} ")
    assert set(re.findall(r"--[a-z-]+", usage)) <= set(options_of(command))
    assert f"rdmasim {command} " in re.split(r"^Examples?:$", text, flags=re.M)[1]
    assert text == rdmasim("help", command).stdout == rdmasim(command, "-h").stdout


@pytest.mark.parametrize("command", ["run", "ctl", "export", "hosts", "models", "keys"])
def test_the_examples_in_help_work(command, tmp_path):
    need("rdma", "ibstat")
    script = re.search(r"^Examples?:\n((?:  .*\n)+)", help_of(command), re.M)[1]
    under = [RDMASIM, "run", "--"] if command == "ctl" else []
    assert call(*under, "sh", "-ec", script, cwd=tmp_path).stderr == ""


@pytest.mark.parametrize("line, status, message", [
    ("check demo", 0, ""),
    ("check absent.yaml", 1, "absent.yaml: No such file"),
    ("check bad.yaml", 1, "bad.yaml:2:"),
    ("hosts gpu-ib-9", 1, "gpu-ib-8"),
    ("models conectx-7", 1, "connectx-7"),
    ("keys prot", 1, "unknown section 'prot'; did you mean 'port'?"),
    ("keys port stat", 1, "unknown key 'stat'; did you mean 'state'?"),
    ("keys port state extra", 2, "usage: rdmasim keys"),
    ("keys --schema port", 2, "--schema takes no section"),
    ("keys --schema --names", 2, "give only one of"),
    ("export --host bad.yaml tree", 1, "bad.yaml:2:"),
    ("serve --host bad.yaml --socket host.sock", 1, "bad.yaml:2:"),
    ("ctl --socket absent.sock status", 1, "absent.sock"),
    ("capture --from absent", 1, "absent"),
    ("run -- rdmasim ctl link mlx5_9/1 down", 1, "mlx5_9"),
    ("rnu", 2, "run"),
    ("check", 2, "usage: rdmasim check"),
    ("export", 2, "usage: rdmasim export"),
    ("export --host", 2, "--host needs a value"),
    ("hosts a b", 2, "usage: rdmasim hosts"),
    ("serve", 2, "--socket"),
    ("serve --socket host.sock --clock slow", 2, "real or manual"),
    ("ctl status", 2, "RDMASIM_SOCKET"),
    ("run -- rdmasim ctl lnik mlx5_0/1 down", 2, "link"),
    ("run -- rdmasim ctl link mlx5_0/1", 2, "usage: link"),
    *((f"{command} --bogus", 2, "unknown option --bogus") for command in COMMANDS[2:]),
    *((f"{command} --bogus", 125, "unknown option --bogus") for command in ("run", "sweep")),
    ("run --host bad.yaml -- true", 125, "bad.yaml:2:"),
    ("run --do plug -- touch made", 125, "--do 'plug': usage: plug"),
    ("run --do # -- touch made", 125, "no action is given"),
    ("serve --socket host.sock --do lnik", 1, "--do 'lnik': unknown action"),
    ("run -- ./bad.yaml", 126, "Permission denied"),
    ("run -- ./absent", 127, "No such file"),
    ("run bad.yaml -- true", 127, "and a host file --host"),
    ("run --plain -- true", 125, "--plain needs a value"),
    ("run -- rdmasim ctl link * down", 1, "write */1, or '*/*' for all of them"),
    ("run -- rdmasim ctl link mlx5_0/1 up rate=100", 1, "a link's rate such as 100Gb/s"),
    ("run -- rdmasim ctl get mlx5_0 /sys/class/infiniband/mlx5_0/fw_ver", 1, "leave out the directories above"),
])
def test_status_and_message(line, status, message, tmp_path, monkeypatch):
    monkeypatch.delenv("RDMASIM_SOCKET", raising=False)
    (tmp_path / "bad.yaml").write_text("devices:\n  - modle: efa\n")
    done = rdmasim(*line.split(), status=status, cwd=tmp_path)
    assert message in done.stderr and bool(done.stderr) == bool(status)
    assert done.stdout == ""
    assert os.listdir(tmp_path) == ["bad.yaml"]


@pytest.mark.parametrize("line", ["--version", "--help", "run --help", "hosts", "models efa", "keys"])
def test_output_that_cannot_be_written_is_a_failure(line):
    assert "No space left" in call("sh", "-c", f"rdmasim {line} >/dev/full", status=1).stderr


def complete(line, cwd=None):
    """What the completion function offers at the end of the line."""
    words = line.replace("=", " = ").replace(":", " : ").split() + [""] * line.endswith(" ")
    script = f"""
        source {shlex.quote(str(COMPLETION))}
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _rdmasim "$1" "${{COMP_WORDS[-1]#[=:]}}"
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    done = call("bash", "-c", script, "bash", *words, cwd=cwd)
    assert done.stderr == ""
    return sorted(filter(None, done.stdout.splitlines()))


def test_completion_offers_all_that_the_program_has():
    assert complete("rdmasim ") == sorted([*COMMANDS, "--help", "--version"])
    for command in COMMANDS:
        assert complete(f"rdmasim {command} --") == sorted([*options_of(command), "--help"])
    assert complete("rdmasim ctl ") == sorted(actions())
    assert complete("rdmasim models ") == sorted(names("models"))
    gpu_hosts = sorted(name for name in names("hosts") if name.startswith("gpu-"))
    assert complete("rdmasim run --host=gpu-") == gpu_hosts and {"gpu-ib-8", "gpu-roce-8"} <= set(gpu_hosts)
    assert complete("rdmasim hosts ") == complete("rdmasim run --host ") == sorted(names("hosts"))


@pytest.mark.parametrize("line, offers", [
    ("run --compat --host=demo --clock=", "manual real"),
    ("run --host demo --un", "--unprivileged"),
    ("run --host demo -- rdmasi", "rdmasim"),
    ("run -- ls --ho", ""),
    ("serve --host demo --m", "--mount"),
    ("hosts demo ", ""),
    ("ctl qp ", "add create destroy error"),
    ("ctl link mlx5_0/1 ", "disabled down init up"),
    ("ctl link mlx5_0/1 up w", "width="),
    ("ctl fail mlx5_0 q", "query_port"),
    ("ctl delay mlx5_0 query_port ", "forever off"),
    ("ctl file mlx5_0 fw_ver ", "absent after= delay error off raw text times="),
    ("ctl file mlx5_0 fw_ver delay ", "forever off"),
    ("ctl file mlx5_0 fw_ver text ", ""),
    ("ctl file mlx5_0 fw_ver absent ", "after= times="),
    ("ctl file mlx5_0 fw_ver error EIO after=1 t", "times="),
    ("ctl fail mlx5_0 netlink:SYS", "SYS_GET SYS_SET"),
    ("ctl fail mlx5_0 ethtool:", "DRIVER LINK PAUSE STATS"),
    ("ctl module ", "load unload"),
    ("ctl delay mlx5_0 netlink:GET ", "forever off"),
    ("ctl fail mlx5_0 netlink:GET EIO ", "after= times="),
    ("ctl unplug mlx5_0 ", "after= after_messages= off"),
    ("run --host demo --st", "--strict"),
    ("ctl traffic mlx5_0/1 c", "ce= cnp="),
    ("ctl traffic mlx5_0/1 o", "off"),
    ("ctl traffic mlx5_0/1 tx=1G r", "rx="),
    ("ctl traffic mlx5_0/1 tx=", ""),
    ("ctl link mlx5_0/1 up width=", "12X 1X 2X 4X 8X invalid"),
    ("ctl link mlx5_0/1 up width=4X speed=F", "FDR FDR10"),
    ("ctl set mlx5_0 h", "hca_type hw_counters/ hw_rev"),
    ("ctl set mlx5_0/1 s", "sm_lid sm_sl speed state subnet_prefix"),
    ("ctl set mlx5_0/1 co", "counters/"),
    ("ctl set mlx5_0/1 counters/link_", "counters/link_downed counters/link_error_recovery"),
    ("ctl set mlx5_0/1 state A", "ACTIVE ACTIVE_DEFER ARMED"),
    ("ctl set mlx5_0/1 phys_state Ph", r"Phy\ Test"),
    ("ctl set mlx5_0/1 lid ", ""),
    ("ctl set mlx5_0/1 --schema ", ""),
    ("ctl add mlx5_0/1 ", "counters/ hw_counters/"),
    ("ctl add mlx5_0:1 ", "counters/ hw_counters/"),
    ("ctl set mlx5_0:1 state A", "ACTIVE ACTIVE_DEFER ARMED"),
    ("ctl set 0000:81:00.0 fw", "fw_ver"),
    ("ctl link 0000:81:00.0 d", "disabled down"),
    ("ctl link 0000:81:", ""),
    ("ctl link mlx5_0:d", ""),
    ("ctl reset ", ""),
    ("ctl - ", ""),
    ("keys p", "pci pci_function pci_space pci_switch plane port"),
    ("keys --names kernel ", "extra_modules hz mlx5_version modules netns"),
    ("keys port sp", "speed"),
    ("ctl cq create mlx5_0 cq", "cqe="),
    ("ctl status --", "--json"),
    ("ctl nonsense ", ""),
    ("ctl --socket absent.sock link ", ""),
])
def test_completion_follows_the_line(line, offers):
    assert sorted(set(complete(f"rdmasim {line}"))) == re.findall(r"(?:\\.|\S)+", offers)


def test_completion_offers_netlink_commands_on_either_side_of_the_colon():
    whole = complete("rdmasim ctl fail mlx5_0 net")
    assert "netlink:GET" in whole and [f"netlink:{name}" for name in complete("rdmasim ctl fail - netlink:")] == whole


def test_every_key_that_completion_offers_is_one_that_the_action_takes(serve):
    host = serve()
    paths = complete("rdmasim ctl set mlx5_0/1 ")
    assert set(rdmasim("keys", "--names", "link").stdout.split()) < set(paths)
    values = {"size=": "1", "qp=": host.ctl("qp", "create", "mlx5_0/1", "RC").stdout.strip()}
    for key in complete("rdmasim ctl traffic mlx5_0/1 tx=0 "):
        host.ctl("traffic", "mlx5_0/1", key + values.get(key, "0"))
    host.ctl("traffic", "mlx5_0/1", "off")
    for key in "state", "phys_state", "width", "speed":
        values = complete(f"rdmasim ctl set mlx5_0/1 {key} ")
        assert len(values) > 5
        for value in values:
            host.ctl("set", "mlx5_0/1", key, value.replace("\\", ""))


def test_every_key_of_a_device_that_completion_offers_can_be_set(serve):
    host = serve()
    keys = complete("rdmasim ctl set mlx5_0 ") + complete("rdmasim ctl set mlx5_0 pci/")
    assert {"fw_ver", "pci/", "pci/numa_node"} < set(keys) and "model" not in keys
    values = {"pci/acs": "true", "pci/max_payload": "512", "pci/max_read_request": "1024"}
    for key in sorted(set(keys) - {"hw_counters/", "lifespan", "pci/", "name"}):
        host.ctl("set", "mlx5_0", key, values.get(key, "8" if "link" in key else "0x3"))


def test_keys_explains_a_key_a_section_or_everything():
    key = rdmasim("keys", "kernel", "hz").stdout
    assert key.startswith("hz\n") and " ".join(key.split()).endswith("A number from 1 to 10000. Default: 1000.")
    section, everything = rdmasim("keys", "kernel").stdout, rdmasim("keys").stdout
    assert key in section and section in everything
    assert max(map(len, everything.splitlines())) <= 80
    for name in rdmasim("keys", "--names").stdout.split():
        explained = re.findall(r"^(\S+)\n    \S", rdmasim("keys", name).stdout, re.M)
        assert sorted(explained) == sorted(rdmasim("keys", "--names", name).stdout.split())


def test_completion_offers_live_devices_and_keeps_their_names_as_text(serve, write, tmp_path):
    host = serve("--host", write("host.yaml", "devices: [{model: efa}, {model: efa, name: '$(>made)'}]"))
    ctl, odd = f"rdmasim ctl --socket {host.socket}", r"\$\(\>made\)"
    assert complete(f"{ctl} unplug ", tmp_path) == [odd, "efa_0"]
    assert complete(f"{ctl} link ", tmp_path) == [f"{odd}/1", "efa_0/1"]
    assert complete(f"{ctl} set e") == ["efa_0", "efa_0/1"]
    host.ctl("unplug", "efa_0")
    assert complete(f"{ctl} plug e") == ["efa_0"]
    assert not (tmp_path / "made").exists()


def test_completion_takes_a_netdev_for_its_port(serve, write):
    host = serve("--host", write("host.yaml", "devices: [{model: connectx-6-dx, ports: [{netdev: eth7}]}]"))
    ctl = f"rdmasim ctl --socket {host.socket}"
    assert complete(f"{ctl} link ") == ["mlx5_0/1"]
    assert complete(f"{ctl} link e") == complete(f"{ctl} unplug e") == ["eth7"]
    assert complete(f"{ctl} set eth7 st") == ["state", "statistics/"]
    assert complete(f"{ctl} add eth7 statistics/rx_d") == ["statistics/rx_dropped"]
    assert complete(f"{ctl} get eth7 ethtool/rx_prio3_pause_") == [
        "ethtool/rx_prio3_pause_duration", "ethtool/rx_prio3_pause_transition"]
    assert complete(f"{ctl} set eth7 netdev/m") == ["netdev/mtu"]
    assert complete(f"{ctl} set eth7 state D") == ["DOWN"]


class Terminal:
    def __init__(self):
        self.ours, self.theirs = pty.openpty()
        self.seen = b""

    def shows(self, pattern):
        while select.select([self.ours], [], [], 0)[0]:
            self.seen += os.read(self.ours, 4096)
        return re.search(pattern, self.seen)


@pytest.fixture
def terminal():
    made = Terminal()
    yield made
    os.close(made.ours)
    os.close(made.theirs)


def test_the_tab_key_completes_a_line_in_bash(terminal, tmp_path):
    (tmp_path / "my flap.txt").write_text("0s link mlx5_7/1 down\n")
    keys = "rdmasim ru\t--ho\tgpu-i\t--sc\tmy\t-- cat /sys/class/infiniband/mlx5_7/ports/1/state; exit\n"
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal.theirs)
    environment = os.environ | {"HOME": str(tmp_path), "INPUTRC": "/dev/null", "PS1": "ready>", "TERM": "dumb"}
    bash = subprocess.Popen(["bash", "--norc", "-i"], **streams, cwd=tmp_path, env=environment, start_new_session=True)
    try:
        wait_for(lambda: terminal.shows(b"ready>"), "the prompt")
        os.write(terminal.ours, f"source {shlex.quote(str(COMPLETION))}\n{keys}".encode())
        wait_for(lambda: terminal.shows(b"1: DOWN") or bash.poll() is not None, "the command")
        assert terminal.shows(b"1: DOWN"), terminal.seen
    finally:
        bash.kill()
        bash.wait()


def page(name):
    """A man page as a reader sees it. Neither scdoc nor groff may have a complaint."""
    need("scdoc", "man")
    roff = call("scdoc", input=(ROOT / f"man/{name}.scd").read_text()).stdout
    done = call("man", "--warnings", "--nh", "--nj", "-l", "-", input=roff, env=os.environ | {"MANWIDTH": "100"})
    assert done.stderr == ""
    return done.stdout


def test_the_man_page_describes_every_command_and_its_options():
    text = page("rdmasim.1")
    sections = dict(re.findall(r"^(?:   )?(\S.*)\n((?:(?: {4}.*)?\n)*)", text, re.M))
    for command in COMMANDS:
        shared = sections["HOST OPTIONS"] if "HOST OPTIONS" in help_of(command) else ""
        assert f"rdmasim {command} " in sections["SYNOPSIS"]
        assert set(re.findall(r"^ {7}(--[a-z-]+)", sections[command] + shared, re.M)) == set(options_of(command))


def test_the_man_pages_name_every_action():
    assert {"link", "qp", "accesses"} <= actions() <= set(re.findall(r"\w+", page("rdmasim.1")))
    assert actions() <= set(re.findall(r"\w+", page("rdmasim-actions.7")))
    assert "devices" in page("rdmasim-host.5")


def test_the_examples_in_the_man_page_work(tmp_path):
    need("rdma", "ibstat")
    scripts = re.findall(r"^```\n(.*?)^```", (ROOT / "man/rdmasim.1.scd").read_text(), re.M | re.S)
    for script, expected in zip(scripts, ("state DOWN", "unknown", "MT4123"), strict=True):
        assert expected in call("sh", "-ec", script, cwd=tmp_path).stdout


PACKET = bytes.fromhex(
    "020000000001 020000000002 0800"  # Ethernet
    "4500 002c 0000 4000 4011 0000 c0000201 c0000202"  # IPv4
    "c000 12b7 0018 0000"  # UDP, to the port of RoCE
    "0400 ffff 00000001 00000000 00000000"  # a SEND, and its CRC
)
BATCH = 70_000


def open_if_read(fifo):
    with contextlib.suppress(OSError):
        fd = os.open(fifo, os.O_WRONLY | os.O_NONBLOCK)
        os.set_blocking(fd, True)
        return open(fd, "wb")


@contextlib.contextmanager
def slow_replay(folder, stderr):
    """Replays a FIFO. Gives a function that feeds it one more batch of packets."""
    os.mkfifo(fifo := folder / "packets")
    command = [RDMASIM, "run", "--", RDMASIM, "ctl", "replay", "mlx5_1/1", "rx", fifo]
    record = struct.pack("<4I", 0, 0, len(PACKET), len(PACKET)) + PACKET
    batches = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True) as replay:
        with wait_for(lambda: open_if_read(fifo), "the reader") as pipe:
            pipe.write(struct.pack("<IHH4I", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1))
            yield lambda: batches.append(pipe.write(record * BATCH))
        assert replay.communicate(timeout=PATIENCE)[0].startswith(f"{len(batches) * BATCH} RoCE packets")


def test_a_long_replay_shows_progress_on_a_terminal_and_then_clears_it(terminal, tmp_path):
    with slow_replay(tmp_path, terminal.theirs) as feed:
        wait_for(lambda: feed() or terminal.shows(rb"(\rreading packets: \d+\x1b\[K){2}"), "progress")
    wait_for(lambda: terminal.shows(rb"\r\x1b\[K\Z"), "the line to be cleared")
    counts = [int(count) for count in re.findall(rb"packets: (\d+)", terminal.seen)]
    assert counts == sorted(set(counts)) and b"\n" not in terminal.seen


def test_a_long_replay_leaves_a_log_alone(tmp_path):
    with open(tmp_path / "log", "w") as log, slow_replay(tmp_path, log) as feed:
        feed()
        time.sleep(0.5)  # long enough for a terminal to get the line
        feed()
    assert (tmp_path / "log").read_text() == ""


def test_the_recipe_for_a_shared_host_works(tmp_path):
    need("ibstatus")
    (script,) = re.findall(r"^```sh\n(export .*?)^```", (ROOT / "docs/ci.md").read_text(), re.M | re.S)
    rates = re.findall(r"rate:\s+(\S+)", call("sh", "-ec", script, cwd=tmp_path).stdout)
    assert rates == ["400"] * 3 + ["unknown"] + ["400"] * 4
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("words, hint", [
    ("run -- rdmasim ctl set mlx5_0 firmware 28.1.1", "set fw_ver"),
    ("run -- rdmasim ctl set mlx5_0 pci/link_width 8", "current_link_width"),
    ("run -- rdmasim ctl fail mlx5_0/1 counters/symbol_error EIO", "file TARGET PATH error ERRNO"),
    ("ctl link mlx5_0/1 down --socket s", "--socket before the action"),
    ("capture --anonymise", "did you mean --anonymize?"),
    ("export host.yaml out", "after --host"),
    ("export gpu-ib-8", "write --host gpu-ib-8 DIR"),
])
def test_a_newcomers_mistake_gets_the_hint_that_mends_it(tmp_path, words, hint):
    assert hint in rdmasim(*words.split(), status=None, cwd=tmp_path).stderr
