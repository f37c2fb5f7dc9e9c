"""A node made of namespaces, and containerd and Kubernetes on it."""

import hashlib
import io
import json
import re
import secrets
import shutil
import subprocess
import tarfile
from pathlib import Path
from signal import SIGCONT
from typing import Any

from support import PATIENCE, RDMASIM, ROOT, call, need, wait_for

HERE = Path(__file__).parent
CONFIG = "/etc/containerd/config.toml"
SOCKET = "/run/rdmasim.sock"
Done = subprocess.CompletedProcess[str]


class Node:
    """An empty node, as ./node makes it. Closing it ends all its processes."""

    def __init__(self) -> None:
        need("containerd", "runc", "unshare", "nsenter")
        self.keeper = subprocess.Popen([HERE / "node"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self.keeper.stdout
        self.pid = int(self.keeper.stdout.readline())
        self.started: list[subprocess.Popen[bytes]] = []

    def close(self) -> None:
        for process in self.started:
            process.send_signal(SIGCONT)  # nsenter stops with its child, and could then not reap it.
        self.keeper.communicate(timeout=PATIENCE)
        for process in self.started:
            process.wait(PATIENCE)

    def path(self, path: str) -> Path:
        """How to reach one of the node's files from outside."""
        return Path(f"/proc/{self.pid}/root{path}")

    def write(self, path: str, text: str, mode: int = 0o644) -> None:
        self.path(path).parent.mkdir(parents=True, exist_ok=True)
        self.path(path).write_bytes(text.encode())
        self.path(path).chmod(mode)

    def read(self, path: str) -> str:
        return self.path(path).read_bytes().decode()

    def argv(self, *argv: object) -> list[str]:
        """The command joins the node's control groups first, since the node sees no others."""
        join = 'for group in /proc/$0/root/sys/fs/cgroup/*/cgroup.procs; do echo $$ >$group; done; exec "$@"'
        enter = ["nsenter", "--target", self.pid, "--all", "env", "-C", ROOT]
        return [str(word) for word in ["sh", "-ec", join, self.pid, *enter, *argv]]

    def call(self, *argv: object, **options: Any) -> Done:
        done: Done = call(*self.argv(*argv), **options)
        return done

    def shell(self, script: str, **options: Any) -> str:
        return self.call("sh", "-ec", script, **options).stdout

    def start(self, name: str, *argv: object) -> None:
        """Starts a server, whose id on the node is in /run/NAME.pid and whose output is in /var/log."""
        with self.path(f"/var/log/{name}.log").open("w") as log:
            command = self.argv("sh", "-c", f'echo $$ >/run/{name}.pid; exec "$@"', "sh", *argv)
            self.started.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log))

    def signal(self, name: str, signal: str) -> None:
        self.shell(f"kill -{signal} $(cat /run/{name}.pid)")

    def succeeds(self, *argv: object) -> bool:
        return self.call(*argv, status=None).returncode == 0

    def serve(self, *flags: object) -> None:
        self.start("host", RDMASIM, "serve", "--socket", SOCKET, *flags)
        wait_for(lambda: self.succeeds(RDMASIM, "ctl", "--socket", SOCKET, "status"), "the host")

    def state(self) -> str:
        """All that the installer or the wrapper could leave behind."""
        return self.shell(f"""
            find /opt /etc/containerd /dev /run -maxdepth 2 '(' -path '/etc/*' -o -path '/opt/rdmasim*' \\
                -o -name '*rdmasim*' -o -name infiniband ')' -printf '%p %m %u\\n' | sort
            cat {CONFIG}; grep -E 'fuse| /sys/' /proc/1/mounts; ls /sys/class""")


def make_image(name: str, files: dict[str, str], config: dict[str, object]) -> bytes:
    """An archive for `ctr images import`. `files` maps each path in the image to one of this machine."""
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w", dereference=True) as tar:
        for inside, outside in files.items():
            tar.add(outside, inside.lstrip("/"), recursive=False)
    rootfs = {"type": "layers", "diff_ids": ["sha256:" + hashlib.sha256(layer.getvalue()).hexdigest()]}
    members = {
        "layer.tar": layer.getvalue(),
        "config.json": json.dumps({"architecture": "amd64", "os": "linux", "config": config, "rootfs": rootfs}).encode(),
        "manifest.json": json.dumps([{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]).encode(),
    }
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for member, content in members.items():
            info = tarfile.TarInfo(member)
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
    return archive.getvalue()


def tools_image() -> bytes:
    """Unmodified tools, with the libraries that they load and a shell."""
    need("busybox", "ibstat", "perfquery", "rdma")
    files = {f"/bin/{name}": str(shutil.which(name)) for name in ("ibstat", "perfquery", "rdma")}
    files |= {path: path for path in re.findall(r"(/\S+) \(0x", call("ldd", *files.values()).stdout)}
    files |= {f"/bin/{name}": "/bin/busybox" for name in ("sh", "sleep")}
    return make_image("my-tools:1", files, {"Env": ["PATH=/bin"], "Cmd": ["sleep", "infinity"]})


def rdmasim_image() -> bytes:
    """What the last stage of the Containerfile makes."""
    recipe = (ROOT / "Containerfile").read_text().rpartition("FROM scratch")[2]
    (program,) = re.findall(r"^COPY .* (\S+)$", recipe, re.M)
    return make_image("rdmasim:latest", {program: RDMASIM}, {"Env": re.findall(r"^ENV (\S+)$", recipe, re.M)})


def start_cluster(node: Node) -> None:
    """Afterwards kubectl and helm work on the node, with $KUBECONFIG set to /run/cluster/admin."""
    need("etcd", "helm", "kube-apiserver", "kubectl", "kubelet", "openssl")
    shutil.copytree(HERE / "cluster", node.path("/run/cluster"))
    token = secrets.token_hex()
    node.write("/run/cluster/tokens", f"{token},admin,1,system:masters\n")
    node.write("/run/cluster/admin", node.read("/run/cluster/admin").replace("TOKEN", token), 0o600)
    node.call("openssl", "genrsa", "-out", "/run/cluster/accounts.key", "2048")
    node.start("etcd", "etcd", "--data-dir=/var/lib/etcd", "--listen-client-urls=http://127.0.0.1:2379",
               "--advertise-client-urls=http://127.0.0.1:2379")
    # That etcd is too old for the cache of watches.
    node.start("apiserver", "kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--watch-cache=false",
               "--bind-address=127.0.0.1", "--advertise-address=192.0.2.1", "--cert-dir=/run/cluster",
               "--token-auth-file=/run/cluster/tokens", "--service-account-issuer=cluster",
               "--service-account-key-file=/run/cluster/accounts.key", "--allow-privileged",
               "--service-account-signing-key-file=/run/cluster/accounts.key",
               "--service-cluster-ip-range=203.0.113.0/24", "--kubelet-preferred-address-types=Hostname")

    node.write(CONFIG, node.read("/run/cluster/containerd.toml"))
    shutil.copy(HERE / "systemctl", node.path("/usr/local/sbin"))
    node.call("/usr/local/sbin/systemctl", "restart", "containerd")
    for image in tools_image(), rdmasim_image():
        node.path("/run/cluster/image.tar").write_bytes(image)
        node.call("ctr", "-n", "k8s.io", "images", "import", "/run/cluster/image.tar")

    admin = "--kubeconfig=/run/cluster/admin"
    wait_for(lambda: node.succeeds("kubectl", admin, "get", "--raw=/readyz"), "the API server")
    node.start("kubelet", "kubelet", admin, "--config=/run/cluster/kubelet.yaml", "--node-ip=192.0.2.1")
    alone = admin, "--leader-elect=false", "--secure-port=0"
    node.start("scheduler", "kube-scheduler", *alone)
    node.start("controllers", "kube-controller-manager", *alone,
               "--controllers=daemonset,garbagecollector,nodelifecycle,serviceaccount,root-ca-cert-publisher")
    wait_for(lambda: node.succeeds("kubectl", admin, "wait", "--for=condition=Ready", "node/gpu017"), "the node")
    wait_for(lambda: node.succeeds("kubectl", admin, "get", "serviceaccount/default"), "the service account")
