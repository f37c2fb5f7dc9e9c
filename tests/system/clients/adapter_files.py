"""Prints, as JSON, every file that belongs to the RDMA adapters of the tree at the given root.

The result maps each place (a device, PCI function, bridge, netdev, character device or class) to its
paths, and each path to ["dir"], ["link", NAME], ["error", ERRNO] or ["file", HEX].
"""

import json
import os
import re
import sys
from pathlib import Path

PCI_ADDRESS = re.compile(r"[0-9a-f]{4,5}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]")
CHARDEV_CLASSES = ("infiniband_mad", "infiniband_verbs")


def children(folder):
    return sorted(folder.iterdir()) if folder.is_dir() else []


def describe(path):
    if path.is_symlink():
        return ["link", os.path.basename(os.readlink(path))]
    if path.is_dir():
        return ["dir"]
    try:
        return ["file", path.read_bytes().hex()]
    except OSError as error:
        return ["error", error.errno]


def walk(folder, prefix=""):
    """Yields the paths below a place, but not those below another place."""
    for path in children(folder):
        if PCI_ADDRESS.fullmatch(path.name) or path.name in CHARDEV_CLASSES:
            continue
        yield prefix + path.name, describe(path)
        if not path.is_symlink() and prefix not in ("net/", "infiniband/"):
            yield from walk(path, f"{prefix}{path.name}/")


def places_of_device(device, classes):
    yield device.name, device
    netdevs = [file.read_text() for file in device.glob("ports/*/gid_attrs/ndevs/0") if describe(file)[0] == "file"]
    for name in filter(None, map(str.strip, netdevs)):
        yield f"netdev {name}", classes / "net" / name
    function = device.resolve().parent.parent
    if not PCI_ADDRESS.fullmatch(function.name):
        return
    yield f"PCI function {function.name}", function
    for bridge in function.parents:
        if PCI_ADDRESS.fullmatch(bridge.name):
            yield f"PCI bridge {bridge.name}", bridge
    for netdev in children(function / "net"):
        yield f"netdev {netdev.name}", netdev
    for name in CHARDEV_CLASSES:
        for chardev in children(function / name):
            yield chardev.name, chardev


def read_places(root):
    classes = Path(root, "sys/class")
    folders = {}
    for device in filter(Path.is_dir, children(classes / "infiniband")):
        folders.update((name, path) for name, path in places_of_device(device, classes) if path.is_dir())
    places = {}
    for folder in classes.glob("infiniband_*"):
        places[f"class {folder.name}"] = {path.name: describe(path) for path in children(folder) if path.is_file()}
        folders.update((path.name, path) for path in children(folder) if path.is_dir())
    return places | {name: dict(walk(folder)) for name, folder in folders.items()}


if __name__ == "__main__":
    json.dump(read_places(sys.argv[1]), sys.stdout)
