"""The chart on a real cluster of one node. The tests share the cluster, and run in their order."""

import json
import re

import pytest
from nodes import CONFIG, Node, start_cluster
from support import ROOT, shell, wait_for
from test_readme import pattern_of

CHART = "packaging/helm/rdmasim"
EXAMPLES = re.findall(r"```console\n(.*?)```", (ROOT / "docs/kubernetes.md").read_text(), re.S)
ADAPTERS = ["mlx4_0", "mlx5_0", "mlx5_1"]
GONE = "the rdmasim pod of this node is not serving"


class Cluster(Node):
    def kubectl(self, *argv, **options):
        return self.call("kubectl", *argv, **options).stdout

    def create(self, name, *, asks=True, namespace="default", annotations={}, volumes={}, container={}, **spec):
        """`volumes` maps a path in the pod to a hostPath and the other keys of its mount."""
        mounts = [{"name": f"v{n}", "mountPath": at, **keys} for n, (at, (_, keys)) in enumerate(volumes.items())]
        spec |= {
            "containers": [{"name": "main", "image": "my-tools:1", "volumeMounts": mounts, **container}],
            "volumes": [{"name": f"v{n}", "hostPath": {"path": path}} for n, (path, _) in enumerate(volumes.values())],
            "terminationGracePeriodSeconds": 0,
            "runtimeClassName": "rdmasim" if asks else None,
        }
        metadata = {"name": name, "namespace": namespace, "annotations": annotations}
        self.kubectl("create", "-f-", input=json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}))

    def await_pods(self, *names, namespace="default"):
        self.kubectl("wait", "-n", namespace, "--for=condition=Ready", "--timeout=90s", "pod", *names)

    def inside(self, pod, script, namespace="default", **options):
        return self.call("kubectl", "exec", "-n", namespace, pod, "--", "sh", "-ec", script, **options)

    def words(self, pod, script, **options):
        return self.inside(pod, script, **options).stdout.split()

    def install(self, *flags):
        self.call("helm", "upgrade", "--install", "rdmasim", CHART, "--wait", "--timeout=100s", *flags)

    def uninstall(self):
        self.call("helm", "uninstall", "rdmasim", "--cascade=foreground", "--wait")
        # Helm's wait can end before the DaemonSet, which stays for as long as its pod does, has gone.
        wait_for(lambda: not self.kubectl("get", "daemonset/rdmasim", "--ignore-not-found", "-o=name").strip(),
                 "the DaemonSet to go")

    def log(self, container):
        return self.kubectl("logs", "daemonset/rdmasim", "-c", container, status=None)

    def signal_host(self, signal):
        host = self.kubectl("get", "pods", "-l=app.kubernetes.io/name=rdmasim",
                            '-o=jsonpath={.items[0].status.containerStatuses[?(@.name=="host")].containerID}')
        self.call("ctr", "-n", "k8s.io", "tasks", "kill", f"--signal={signal}", host.removeprefix("containerd://"))

    def restarts(self):
        return self.read("/var/log/restarts").count("\n")

    def await_restoration(self):
        for namespace in "default", "kube-system":
            self.kubectl("delete", "pods", "-n", namespace, "--all", "--now")
        wait_for(lambda: not self.path("/opt/rdmasim").exists(), "the wrapper to go")
        wait_for(lambda: not self.succeeds("pgrep", "-f", "^/opt/rdmasim/"), "the wrapper's processes to end")
        assert self.state() == self.clean_state
        assert "rdmasim" not in self.kubectl("get", "runtimeclasses")


@pytest.fixture(scope="module")
def shared_cluster():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUBECONFIG", "/run/cluster/admin")
        patch.setenv("HOME", "/run/cluster")
        patch.setenv("no_proxy", "*")
        cluster = Cluster()
        try:
            start_cluster(cluster)
            cluster.clean_state = cluster.state()
            yield cluster
        finally:
            cluster.close()


@pytest.fixture
def cluster(shared_cluster):
    """pytest shows what this prints only if the test has failed."""
    yield shared_cluster
    print(shared_cluster.shell("""tail -n 8 /var/log/containerd.log /var/log/kubelet.log /var/log/pods/*/*/*.log | cut -c -600
        kubectl get pods -A; kubectl get events | tail -n 20""", status=None))


def test_the_manuals_commands_print_what_it_shows(cluster):
    assert len(EXAMPLES) == 6
    for example in EXAMPLES:
        lines = example.splitlines()
        typed = "\n".join(line[2:] for line in lines if line[:2] in ("$ ", "> "))
        printed = re.sub(r" +$", "", cluster.shell(typed), flags=re.M)
        assert re.fullmatch(pattern_of(line for line in lines if line[:2] not in ("$ ", "> ")), printed), printed


def test_uninstalling_restores_the_node_and_leaves_its_pods_manageable(cluster):
    assert cluster.read(CONFIG) == cluster.read("/run/cluster/containerd.toml")
    assert cluster.words("served", "echo alive") == ["alive"]
    cluster.create("later", asks=False)
    cluster.await_pods("later")
    assert cluster.words("later", "ls /sys/class | grep -c infiniband || :") == ["0"]
    cluster.await_restoration()


def test_a_bad_host_file_or_configuration_leaves_the_node_alone(cluster):
    restarts = cluster.restarts()
    cluster.write("/run/cluster/bad.yaml", "devices:\n  - modle: {{ efa }}\n")
    cluster.call("helm", "install", "rdmasim", CHART, "--set-file=hostFile=/run/cluster/bad.yaml")
    wait_for(lambda: "/etc/rdmasim/host.yaml:2:" in cluster.log("host"), "the host's complaint")
    wait_for(lambda: "waiting, because" in cluster.log("installer"), "the installer to wait")
    assert cluster.state() == cluster.clean_state

    odd = "/run/cluster/it's \"odd\": $(HOME) #.toml"
    cluster.write(odd, "root = '/var/lib/containerd'\n")
    cluster.call("helm", "upgrade", "rdmasim", CHART, "--reset-values", f"--set-literal=containerd.config={odd}")
    wait_for(lambda: f"{odd}:1:1: rdmasim needs `version = 2`" in cluster.log("installer"), "the installer's complaint")
    cluster.uninstall()
    assert cluster.state() == cluster.clean_state and cluster.restarts() == restarts


def test_pods_that_know_nothing_of_rdmasim_start(cluster):
    cluster.create("older", asks=False)
    cluster.await_pods("older")
    cluster.install()
    cluster.shell("mkdir /var/lib/shared")
    report = ["sh", "-c", "ibstat -l; rdma link; echo done; exec sleep infinity"]
    nobody = {"runAsUser": 1000, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]},
              "readOnlyRootFilesystem": True}
    probe = {"exec": {"command": ["rdma", "link", "show", "mlx5_0/1"]}, "periodSeconds": 1, "timeoutSeconds": 10}
    cluster.create("restricted", container={"command": report, "securityContext": nobody},
                   volumes={"/host/sys": ("/sys", {"readOnly": True})})
    cluster.create("root", container={"command": report, "startupProbe": probe},
                   volumes={"/host": ("/", {"readOnly": True})})
    cluster.create("privileged", hostNetwork=True, container={"command": report, "securityContext": {"privileged": True}},
                   volumes={"/shared": ("/var/lib/shared", {"mountPropagation": "Bidirectional"}),
                            "/host/dev": ("/dev", {})})
    cluster.create("opted-out", annotations={"rdmasim/adapters": "false"})
    cluster.create("unasked", asks=False)
    cluster.await_pods("restricted", "root", "privileged", "opted-out", "unasked")


@pytest.mark.parametrize("pod", ["restricted", "root", "privileged"])
def test_a_pod_sees_the_adapters_itself_and_through_exec(cluster, pod):
    wait_for(lambda: "done" in cluster.kubectl("logs", pod), "the pod's report")
    through_exec = cluster.inside(pod, "ibstat -l; rdma link; echo done")
    assert cluster.kubectl("logs", pod) == through_exec.stdout and through_exec.stderr == ""
    assert through_exec.stdout.split()[:3] == ADAPTERS and "link mlx5_0/1 " in through_exec.stdout


def test_exec_works_on_a_terminal(cluster):
    printed = cluster.call("script", "-qec", "kubectl exec -it root -- sh -c 'tty; rdma dev'", "/dev/null").stdout
    assert "/dev/pts/" in printed and "mlx5_1" in printed


def test_root_in_a_pod_reaches_umad_and_others_do_not(cluster):
    for pod in "root", "privileged":
        assert "PortXmitData" in cluster.inside(pod, "perfquery -C mlx5_0").stdout
    assert "Permission denied" in cluster.inside("restricted", "cat /dev/infiniband/umad0", status=1).stderr


def test_a_hostpath_shows_the_adapters_and_the_nodes_netdevs(cluster):
    for pod in "restricted", "root":
        assert cluster.words(pod, "ls /host/sys/class/infiniband") == ADAPTERS
        assert cluster.words(pod, "cat /host/sys/class/infiniband/mlx5_0/ports/1/hw_counters/out_of_buffer") == ["0"]
        assert {"uplink", "ens2np0"} <= set(cluster.words(pod, "ls /host/sys/class/net"))
    assert "umad0" in cluster.words("privileged", "ls /host/dev/infiniband")


def test_only_a_pod_on_the_nodes_network_has_counter_files_in_its_own_sys(cluster):
    for pod, expected in ("root", set()), ("privileged", {"counters", "hw_counters"}):
        names = set(cluster.words(pod, "ls /sys/class/infiniband/mlx5_0/ports/1"))
        assert "state" in names and names & {"counters", "hw_counters"} == expected


def test_a_pod_keeps_its_own_netdevs(cluster):
    for pod in "restricted", "root":
        assert cluster.words(pod, "ls /sys/class/net") == ["eth0", "lo"]
        (address,) = cluster.words(pod, "cat /sys/class/net/eth0/address")
        assert address in cluster.words(pod, "ip link show eth0")
    assert {"uplink", "ens2np0"} <= set(cluster.words("privileged", "ls /sys/class/net"))


def test_a_bidirectional_volume_still_passes_mounts_to_the_node(cluster):
    cluster.inside("privileged", "mkdir /shared/disk; mount -t tmpfs none /shared/disk; echo hello >/shared/disk/file")
    assert cluster.read("/var/lib/shared/disk/file") == "hello\n"
    cluster.inside("privileged", "umount /shared/disk")
    assert "fuse" not in cluster.read("/proc/1/mounts")


def test_the_node_has_the_guids_of_its_name(cluster):
    (guid,) = cluster.words("root", "cat /sys/class/infiniband/mlx5_0/node_guid")
    own, other = (shell("cat mlx5_0/node_guid", "--node", name).strip() for name in ("gpu017", "gpu018"))
    assert own == guid != other


def test_actions_reach_every_pod(cluster):
    cluster.kubectl("exec", "daemonset/rdmasim", "--", "rdmasim", "ctl", "unplug", "mlx4_0")
    for pod, sys in ("restricted", "/sys"), ("restricted", "/host/sys"), ("privileged", "/sys"):
        assert cluster.words(pod, f"ls {sys}/class/infiniband") == ADAPTERS[1:]
    assert "mlx4_0" not in cluster.inside("root", "rdma dev").stdout


@pytest.mark.parametrize("pod", ["opted-out", "unasked", "older"])
def test_other_pods_have_no_adapters_and_no_filter(cluster, pod):
    script = "ls /sys/class /dev | grep -c infiniband || :; grep Seccomp_filters /proc/1/status /proc/self/status | cut -f 2"
    assert cluster.words(pod, script) == ["0", "1", "1"]


def test_when_the_host_is_gone_pods_are_told_and_go_on(cluster):
    cluster.install("--set=defaultRuntime.enabled=true")
    cluster.kubectl("rollout", "status", "daemonset/rdmasim")
    stranded = cluster.inside("root", "echo alive")
    assert stranded.stdout == "alive\n" and "start the pod again" in stranded.stderr
    cluster.create("system", asks=False, namespace="kube-system")
    cluster.await_pods("system", namespace="kube-system")
    assert cluster.words("system", "ls /sys/class | grep -c infiniband || :", namespace="kube-system") == ["0"]

    # With its socket out of reach the host is gone, and kubelet does not bring it back for a minute.
    cluster.shell("mv /run/rdmasim.sock /run/moved.sock")
    cluster.create("insisting")
    cluster.create("indifferent", asks=False)
    cluster.await_pods("indifferent")
    assert re.match(f"rdmasim: warning: .* without the simulated adapters: {GONE}", cluster.kubectl("logs", "indifferent"))
    wait_for(lambda: f"rdmasim: {GONE}" in cluster.kubectl("events", "--for=pod/insisting"), "the pod's event")

    # The host's container comes back through the wrapper, and containerd is left running.
    restarts = cluster.restarts()
    cluster.shell("rm /run/moved.sock")
    cluster.signal_host("SIGKILL")
    wait_for(lambda: cluster.inside("insisting", "ibstat -l", status=None).stdout.split() == ADAPTERS, "the new host")
    assert cluster.restarts() == restarts
    counts = cluster.kubectl("get", "pods", "older", "unasked", "root", "restricted", "privileged", "indifferent",
                             "-o=jsonpath={.items[*].status.containerStatuses[0].restartCount}")
    assert counts.split() == ["0"] * 6


def test_a_host_that_hangs_is_replaced(cluster):
    cluster.kubectl("rollout", "status", "daemonset/rdmasim")
    cluster.signal_host("SIGSTOP")
    wait_for(lambda: "failed liveness probe" in cluster.kubectl("events"), "kubelet to kill the host")
    cluster.create("patient")
    wait_for(lambda: cluster.inside("patient", "ibstat -l", status=None).stdout.split() == ADAPTERS, "the new host")


def test_uninstalling_restores_the_node_after_all_that(cluster):
    cluster.uninstall()
    cluster.await_restoration()
