"""The runtime wrapper before a real runc, with no cluster."""

import json
import textwrap

import pytest
from nodes import CONFIG, SOCKET
from support import RDMASIM, wait_for

REQUIRED, DEFAULT = "/opt/rdmasim/runtime", "/opt/rdmasim/default-runtime"
COUNT = "ls /sys/class/infiniband 2>/dev/null | wc -l"
GONE = "the rdmasim pod of this node is not serving"


def volume(source, destination, mode):
    return {"source": source, "destination": destination, "type": "bind", "options": ["rbind", "rprivate", mode]}


class Bundle:
    """runc's own example of a specification, in a pod's network, with this machine's programs."""

    def __init__(self, node, name):
        self.node, self.name, self.dir = node, name, f"/run/{name}"
        node.shell(f"mkdir -p {self.dir}/rootfs; cd {self.dir}; ln -s usr/bin usr/sbin usr/lib usr/lib64 rootfs; runc spec")
        self.spec = json.loads(node.read(f"{self.dir}/config.json"))
        self.spec["process"] |= {"terminal": False, "rlimits": []}
        self.spec["mounts"] += [volume("/usr", "/usr", "ro")]
        self.network = next(entry for entry in self.spec["linux"]["namespaces"] if entry["type"] == "network")
        self.network["path"] = "/run/netns/pod"

    def save(self, script):
        self.spec["process"]["args"] = ["sh", "-ec", script]
        self.node.write(f"{self.dir}/config.json", json.dumps(self.spec))

    def run(self, script, runtime=REQUIRED, **options):
        self.save(script)
        logging = "--log", f"{self.dir}/log.json", "--log-format=json"
        return self.node.call(runtime, *logging, "run", "--bundle", self.dir, self.name, **options)

    def start(self, script="exec sleep infinity", runtime=REQUIRED):
        self.save(script)
        self.node.shell(f"cd {self.dir}; {runtime} create {self.name} >output 2>&1; {runtime} start {self.name}")

    def output(self):
        return self.node.read(f"{self.dir}/output")

    def exec(self, *argv, **options):
        return self.node.call(REQUIRED, "exec", "--cwd", "/", self.name, *argv, **options)

    def is_unchanged(self):
        return json.loads(self.node.read(f"{self.dir}/config.json")) == self.spec


def cri(node, *words):
    return node.call(RDMASIM, "cri", "--restart=true", *words)


def on_node(node, script):
    """The words that a script prints under the node's host, where a CNI plugin would run."""
    return node.call(RDMASIM, "run", "--socket", SOCKET, "--", "sh", "-ec", script).stdout.split()


@pytest.fixture
def bundle(node):
    node.write(CONFIG, "version = 2\n")
    node.shell("ip netns add pod; ip link add eth0 netns pod type veth peer name to-pod")
    cri(node, "install", "--default", "--except=kube-system")
    node.serve()
    return Bundle(node, "one")


def test_a_container_sees_the_adapters_and_the_node_does_not(node, bundle):
    before = node.state()
    bundle.start("ibstat -l; rdma dev | wc -l; perfquery -C mlx5_0 | grep -c PortXmitData; exec sleep infinity")
    wait_for(lambda: bundle.output().split() == ["mlx4_0", "mlx5_0", "mlx5_1", "3", "1"], "the container's report")
    assert node.state() == before


def test_the_rest_of_the_specification_stays(node, bundle):
    bundle.spec["annotations"] = {"note": 'a "quote", a \\, a /, a \n, größe and \U0001f600'}
    bundle.spec["unknown"] = [2**64 - 1, -(2**63), 0.25, None, {}]
    bundle.spec["linux"]["devices"] = [
        {"path": path, "type": "c", "major": 1, "minor": 3} for path in ("/dev/infiniband/uverbs9", "/dev/other")]
    assert bundle.run("ls /dev/other /dev/infiniband/uverbs?").stdout.split()[-2:] == ["/dev/infiniband/uverbs2", "/dev/other"]

    rewritten = json.loads(node.read(f"{bundle.dir}/config.json"))
    assert rewritten["mounts"].pop()["destination"] == "/dev/infiniband"
    bundle.spec["mounts"] = [mount for mount in bundle.spec["mounts"] if mount["type"] != "sysfs"]
    del bundle.spec["linux"]["devices"][0]
    assert rewritten == bundle.spec


def test_a_container_sees_netdevs_that_its_pod_gains_later(node, bundle):
    bundle.start()
    node.shell("ip link add net1 netns pod mtu 1234 type veth peer name to-pod-too")
    assert bundle.exec("sh", "-c", "ls /sys/class/net; cat /sys/class/net/net1/mtu").stdout.split() == ["eth0", "lo", "net1", "1234"]
    assert "netdev" not in bundle.exec("rdma", "link").stdout


def test_a_container_follows_a_rename_of_its_pods_own_netdev(node, bundle):
    bundle.start()
    script = "cd /sys/class/net; ls; cat */type"
    assert bundle.exec("sh", "-ec", script).stdout.split() == ["eth0", "lo", "1", "772"]
    node.shell("ip -n pod link set eth0 name uplink")
    assert bundle.exec("sh", "-ec", f"{script}; [ ! -e eth0 ]").stdout.split() == ["lo", "uplink", "772", "1"]


@pytest.mark.parametrize("moves_first", [True, False])
def test_a_container_has_the_device_that_was_moved_to_its_pod_until_the_pod_ends(node, bundle, moves_first):
    netdev = on_node(node, "rdma system set netns exclusive; ls /sys/class/infiniband/mlx5_1/device/net")[0]
    move = f"rdma dev set mlx5_1 netns pod; ip link set {netdev} netns pod name net1"
    if moves_first:
        on_node(node, move)
    bundle.start()
    if not moves_first:
        assert bundle.exec("sh", "-c", COUNT).stdout == "0\n"
        on_node(node, move)
    script = """cd /sys/class; ls infiniband net; rdma link | cut -d ' ' -f 2,8; ip -br link show net1 | cut -c -4
        cat infiniband/mlx5_1/ports/1/hw_counters/out_of_buffer; cat net/net1/type; ls /dev/infiniband/uverbs*"""
    assert bundle.exec("sh", "-ec", script).stdout.split() == [
        "infiniband:", "mlx5_1", "net:", "eth0", "lo", "net1", "mlx5_1/1", "net1", "net1", "0", "1", "/dev/infiniband/uverbs1"]
    assert on_node(node, "ls /sys/class/infiniband") == ["mlx4_0", "mlx5_0"]

    node.shell(f"{REQUIRED} delete --force one; ip netns delete pod")
    wait_for(lambda: on_node(node, "ls /sys/class/infiniband") == ["mlx4_0", "mlx5_0", "mlx5_1"], "the device's return")
    assert on_node(node, "ls /sys/class/infiniband/mlx5_1/device/net") == ["net1"]


@pytest.mark.parametrize("place", ["/sys", "/host"])
def test_what_was_read_only_stays_so(bundle, place):
    bundle.spec["mounts"].append(volume("/sys", "/host", "ro"))
    script = f"grep -E ' {place}(/class|/devices|/bus| )' /proc/mounts | cut -d ' ' -f 4 | cut -c -2 | sort -u"
    assert bundle.run(script).stdout == "ro\n"
    assert "Read-only" in bundle.run(f"echo x >{place}/class/infiniband/mlx5_0/node_desc", status=2).stderr


@pytest.mark.parametrize("source, inside", [("/sys", "/host/class"), ("/sys/class", "/host"), ("/", "/host/sys/class")])
def test_a_writable_volume_of_sys_reaches_the_host(node, bundle, source, inside):
    bundle.spec["mounts"] += [volume(source, "/host", "rw"), volume("/sys/devices", "/devices", "rw")]
    bundle.run(f"printf changed >{inside}/infiniband/mlx5_0/node_desc")
    assert node.call(RDMASIM, "ctl", "--socket", SOCKET, "get", "mlx5_0", "node_desc").stdout == "changed\n"


def test_only_root_may_reset_the_counters_of_the_host(node, bundle):
    def errors():
        return node.call(RDMASIM, "ctl", "--socket", SOCKET, "get", "mlx5_0/1", "counters/symbol_error").stdout

    node.call(RDMASIM, "ctl", "--socket", SOCKET, "set", "mlx5_0/1", "counters/symbol_error", "7")
    for uid, left in (1000, "7\n"), (0, "0\n"):
        bundle.spec["process"]["user"] = {"uid": uid, "gid": uid}
        bundle.run("perfquery -C mlx5_0 --Reset_only", status=None)
        assert errors() == left


def test_a_container_on_the_nodes_network_cannot_give_actions(node, bundle):
    bundle.spec["linux"]["namespaces"].remove(bundle.network)
    bundle.spec["mounts"].append(volume("/opt/rdmasim/rdmasim", "/rdmasim", "ro"))
    bundle.start()
    assert "rdmasim" not in node.shell("grep @ /proc/net/unix || :")
    bundle.exec("/rdmasim", "ctl", "unplug", "mlx4_0", status=None)
    assert bundle.exec("sh", "-c", COUNT).stdout == "3\n"


def test_only_net_admin_may_change_the_host_over_netlink(bundle):
    rename = "rdma dev set mlx5_0 name renamed"
    assert "not permitted" in bundle.run(rename, status=None).stderr
    for kind in "bounding", "effective", "permitted":
        bundle.spec["process"]["capabilities"][kind].append("CAP_NET_ADMIN")
    assert "renamed" in bundle.run(f"{rename}; ls /sys/class/infiniband").stdout


def test_an_ordinary_user_in_a_container_moves_data_with_verbs(bundle):
    bundle.spec["process"]["user"] = {"uid": 1000, "gid": 1000}
    bundle.spec["mounts"] += [volume("/etc/libibverbs.d", "/etc/libibverbs.d", "ro")]
    bundle.node.shell("ip -n pod link set lo up")
    pingpong = "ibv_rc_pingpong -e -c -n 20 -g 0 -d mlx5_0"
    script = f"{pingpong} & until grep -qs ':0000 0A ' /proc/net/tcp /proc/net/tcp6; do sleep 0.01; done"
    assert bundle.run(f"{script}; {pingpong} 127.0.0.1; wait $!").stdout.count("20 iters in") == 2


def test_an_ordinary_user_with_threads_gets_netlink_through_exec(bundle):
    bundle.spec["process"]["user"] = {"uid": 1000, "gid": 1000}
    bundle.start()
    script = textwrap.dedent("""
        import socket, threading, time
        threading.Thread(target=time.sleep, args=[60], daemon=True).start()
        client = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, 20)
        client.send(bytes.fromhex("10000000 0114 0103 01000000 00000000"))
        print(b"mlx5_0" in client.recv(65536))""")
    assert bundle.exec("python3", "-c", script).stdout == "True\n"


@pytest.mark.parametrize("runtime, annotations, count", [
    (REQUIRED, {"rdmasim/adapters": "false"}, 0),
    (DEFAULT, {"rdmasim/adapters": "false"}, 0),
    (DEFAULT, {"io.kubernetes.cri.container-type": "sandbox"}, 0),
    (DEFAULT, {"io.kubernetes.cri.sandbox-namespace": "kube-system"}, 0),
    (DEFAULT, {"io.kubernetes.cri.sandbox-namespace": "kube-system", "rdmasim/adapters": "true"}, 3),
    (REQUIRED, {"io.kubernetes.cri.sandbox-namespace": "kube-system"}, 3),
    (DEFAULT, {"io.kubernetes.cri.sandbox-namespace": "kube-system-2"}, 3),
])
def test_who_gets_the_adapters(bundle, runtime, annotations, count):
    bundle.spec["annotations"] = annotations
    done = bundle.run(f"{COUNT}; grep Seccomp: /proc/self/status", runtime)
    assert (done.stdout.split(), done.stderr) == ([str(count), "Seccomp:", "2" if count else "0"], "")
    assert bundle.is_unchanged() == (count == 0)


def test_a_wrapper_that_is_no_longer_the_default_leaves_its_older_pods_alone(node, bundle):
    """containerd still sends their new containers, but without the annotation by which they opt out."""
    cri(node, "install")
    done = bundle.run(COUNT, DEFAULT)
    assert (done.stdout, done.stderr) == ("0\n", "")


def test_options_may_follow_the_containers_id(node, bundle):
    bundle.save(COUNT)
    assert node.call(REQUIRED, "run", bundle.name, "-b", bundle.dir).stdout == "3\n"


def test_a_container_gets_the_descriptors_that_runc_is_to_preserve(node, bundle):
    bundle.save(f"cat <&3; cat <&4; {COUNT}")
    node.write("/run/note", "kept\n")
    assert node.shell(f"{REQUIRED} run --preserve-fds 2 -b {bundle.dir} one 3</run/note 4</run/note") == "kept\nkept\n3\n"


TROUBLES = {
    "ended": (lambda node, bundle: node.signal("host", "TERM"), GONE),
    "killed": (lambda node, bundle: node.signal("host", "KILL"), GONE),
    "stopped": (lambda node, bundle: node.signal("host", "STOP"), "does not answer within 5 s"),
    "no fuse": (lambda node, bundle: node.shell("rm /dev/fuse"), "modprobe fuse"),
    "new network": (lambda node, bundle: bundle.network.pop("path"), "network namespace does not exist yet"),
    "annotation": (lambda node, bundle: bundle.spec.update(annotations={"rdmasim/adapters": "no"}), 'not "no"'),
    "linked sys": (lambda node, bundle: node.shell(f"cd {bundle.dir}/rootfs; mkdir other; ln -s other sys"), "is no directory"),
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_trouble_stops_only_a_container_that_has_asked(node, bundle, trouble):
    cause, message = TROUBLES[trouble]
    cause(node, bundle)
    refused = bundle.run("echo started", status=1)
    assert refused.stdout == "" and message in refused.stderr and bundle.is_unchanged()
    assert json.loads(node.read(f"{bundle.dir}/log.json")) == {"level": "error", "msg": refused.stderr.rstrip()}
    if trouble == "linked sys":
        return  # runc refuses such an image too.

    warned = bundle.run(f"{COUNT}; ls /sys/class/net | grep -c lo", DEFAULT)
    assert warned.stdout.split() == ["0", "1"] and bundle.is_unchanged()
    assert warned.stderr.startswith("rdmasim: warning: this container runs without") and message in warned.stderr


@pytest.mark.parametrize("signal", ["TERM", "KILL"])
def test_a_container_outlives_its_host(node, bundle, signal):
    """The filter traps reads of descriptor 1000, whatever it is."""
    script = textwrap.dedent("""
        import os, time
        os.dup2(os.open("/dev/zero", os.O_RDONLY), 1000)
        print("began", flush=True)
        while not os.path.exists("/dev/shm/gone"):
            time.sleep(0.01)
        print(os.read(1000, 1), os.listdir("/sys/class/net/lo") != [], os.listdir("/sys/devices/system/cpu") != [], flush=True)
        time.sleep(600)""")
    bundle.start(f"exec python3 -c '{script}'")
    wait_for(lambda: bundle.output() == "began\n", "the container")
    node.signal("host", signal)
    node.started[0].wait()

    assert GONE in bundle.exec("touch", "/dev/shm/gone").stderr
    wait_for(lambda: bundle.output().count("\n") > 1, "the container's report")
    assert bundle.output() == "began\nb'\\x00' True True\n"
    for covered in "/sys/class", "/sys/devices", "/sys/bus/pci/devices", "/dev/infiniband":
        assert "not connected" in bundle.exec("ls", covered, status=2).stderr
    node.serve()
    assert "start the pod again" in bundle.exec("true").stderr


def test_without_its_host_a_container_keeps_the_nodes_devices_but_not_the_links_to_them(node, bundle):
    bundle.spec["linux"]["namespaces"].remove(bundle.network)
    bundle.spec["mounts"].append(volume("/sys", "/host", "ro"))
    bundle.start()
    function = node.shell("ls /sys/bus/pci/devices").split()[0]
    node.signal("host", "TERM")
    node.started[0].wait()
    for top in "/sys", "/host":
        for link in "class/net/lo", f"bus/pci/devices/{function}":
            assert "not connected" in bundle.exec("ls", f"{top}/{link}/", status=2).stderr
        assert bundle.exec("cat", f"{top}/devices/system/cpu/online").stdout == node.shell("cat /sys/devices/system/cpu/online")


def test_only_a_container_that_opts_out_can_have_a_run_of_its_own(bundle):
    bundle.spec["mounts"].append(volume("/opt/rdmasim/rdmasim", "/rdmasim", "ro"))
    script = "/rdmasim run --host gpu-ib-8 -- ls /sys/class/infiniband/mlx5_7/node_guid"
    assert "listener" in bundle.run(script, status=125).stderr
    bundle.spec["annotations"] = {"rdmasim/adapters": "false"}
    assert "node_guid" in bundle.run(script).stdout


def test_a_container_that_has_gone_leaves_nothing_in_the_server_or_on_the_node(node, bundle):
    def traces():
        return node.shell("ls /proc/$(cat /run/host.pid)/fd /opt/rdmasim/rdmasim-containers; pgrep -f ^/opt/rdmasim/ || :")

    before = traces()
    bundle.spec["mounts"].append(volume("/sys", "/host", "ro"))
    bundle.start()
    bundle.exec("rdma", "link")
    assert traces() != before
    node.call(REQUIRED, "delete", "--force", bundle.name)
    wait_for(lambda: traces() == before, "the server to let go")


def test_an_uninstalled_wrapper_stays_for_its_last_container(node, bundle):
    other = Bundle(node, "other")
    bundle.start()
    assert "stays until" in cri(node, "uninstall").stderr
    other.start(f"{COUNT}; exec sleep infinity", DEFAULT)
    wait_for(lambda: other.output() == "0\n", "a container that is neither served nor warned")

    node.call(REQUIRED, "delete", "--force", bundle.name)
    node.call(DEFAULT, "delete", other.name, status=1)  # It is running.
    assert node.path(DEFAULT).exists()
    node.call(DEFAULT, "delete", "--force", other.name)
    assert node.shell("ls /opt") == ""


def test_no_user_of_the_node_can_hold_up_a_deletion_with_a_lock(node, bundle):
    bundle.start()
    cri(node, "uninstall")
    node.call("flock", "/opt", "timeout", "10", REQUIRED, "delete", "--force", bundle.name)
    assert node.shell("ls /opt") == ""


def test_other_commands_go_straight_to_runc(node, bundle):
    for words in ["--version"], ["features"], ["list"], ["--root", "create", "state", "absent"], ["create"], ["create", "../x"]:
        wrapped, real = (node.shell(f"cd /run; {program} {' '.join(words)} 2>/dev/null; echo $?", status=None)
                         for program in (REQUIRED, "runc"))
        assert wrapped == real


@pytest.mark.parametrize("content, cause", [
    ("", "is not JSON"), ('{"mounts": [', "is not JSON"), ("[]", "holds no JSON object"),
    ('{"root": 1, "mounts": {}}', "lacks root.path or mounts"),
    ('{"root": {"path": "absent"}, "mounts": [1, null], "linux": {"namespaces": 2}}', "root absent: No such file"),
])
def test_a_broken_specification_is_named(node, bundle, content, cause):
    node.write(f"{bundle.dir}/config.json", content)
    assert cause in node.call(REQUIRED, "create", f"--bundle={bundle.dir}", "one", status=1).stderr
