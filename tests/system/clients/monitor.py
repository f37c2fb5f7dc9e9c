"""A small monitor for the tests of the sweep. It is careful, but for the bugs that it is given.

    monitor.py [--serve PORT | --write FILE] [--every SECONDS] [--background] [--pid-file FILE] [BUG]...

It prints each device's state and two counters, among noise of the kinds that real tools print.
"""

import os
import signal
import sys
import threading
import time

CLASS = "/sys/class/infiniband"
FILES = "state", "counters/port_xmit_data", "hw_counters/out_of_buffer"
PATIENCE = 2
ARGS = sys.argv[1:]
STARTED = time.monotonic()
FIRST_DEVICES = os.listdir(CLASS)

last_values = {}
given_up = set()
stuck = {}


def option(name):
    return ARGS[ARGS.index(name) + 1] if name in ARGS else None


def read_number(path):
    with open(path) as file:
        return int(file.read().partition(":")[0])


def crash_once():
    if not os.path.exists("crashed"):
        open("crashed", "w").close()
        os.abort()


def on_failure(device, name):
    if "aborts" in ARGS:
        os.abort()
    if "aborts-once" in ARGS:
        crash_once()
    if "gives-up" in ARGS:
        given_up.add(device)
    if "keeps-old-values" in ARGS:
        return last_values.get((device, name))
    return 0 if "says-zero" in ARGS else None


def read_device(device, values):
    for name in FILES:
        while name not in values:
            try:
                values[name] = last_values[device, name] = read_number(f"{CLASS}/{device}/ports/1/{name}")
            except (OSError, ValueError):
                if "retries" in ARGS:
                    time.sleep(0.05)
                else:
                    values[name] = on_failure(device, name)


def read_all():
    """Each device has a thread, so that one that hangs holds up no other."""
    found = {device: {} for device in sorted(FIRST_DEVICES if "lists-once" in ARGS else os.listdir(CLASS))}
    threads = {}
    for device, values in found.items():
        if device not in given_up and not (device in stuck and stuck[device].is_alive()):
            threads[device] = threading.Thread(target=read_device, args=(device, values), daemon=True)
            threads[device].start()
    deadline = time.monotonic() + PATIENCE
    for device, thread in threads.items():
        thread.join(None if "waits" in ARGS else max(deadline - time.monotonic(), 0))
        stuck[device] = thread
    return found


def add_up(values):
    return values.get(FILES[1]) + 1


def is_up(values):
    return values[FILES[0]] > 3


def report():
    """Returns the text, and whether anything could not be read."""
    found = read_all()
    failed = any(values.get(name) is None for values in found.values() for name in FILES)
    lines = [f"# {time.ctime()} pid={os.getpid()} id={os.urandom(6).hex()} up={time.monotonic() - STARTED:.6f}s"]
    for device, values in found.items():
        if "raises" in ARGS and len(values) == len(FILES):
            add_up(values)
            is_up(values)
        if failed and "all-or-nothing" in ARGS:
            break
        for name in FILES:
            value = values.get(name)
            if value and name.endswith("_data"):
                value *= 4
            lines.append(f"{time.time_ns()} {device} {name} {'unknown' if value is None else value}")
    if "minds-errors" in ARGS and any(values.get(FILES[2]) for values in found.values()):
        failed = True
    return "\n".join(lines) + "\n", failed


def serve(port, every):
    from http.server import BaseHTTPRequestHandler
    from socketserver import ThreadingTCPServer

    latest = [report()[0]]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            text = latest[0] if every else report()[0]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(text.encode())

    class Server(ThreadingTCPServer):
        allow_reuse_address = daemon_threads = True

    threading.Thread(target=Server(("127.0.0.1", port), Handler).serve_forever, daemon=True).start()
    while True:
        time.sleep(every or 60)
        if every:
            latest[0] = report()[0]


def write(path, every):
    while True:
        with open(f"{path}.new", "w") as file:
            file.write(report()[0])
        os.rename(f"{path}.new", path)
        time.sleep(every)


def keep_pid_file(path):
    def remove(*_):
        os.unlink(path)
        os._exit(0)

    try:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL))
    except FileExistsError:
        sys.exit("already running")
    signal.signal(signal.SIGTERM, remove)


def main():
    if "--background" in ARGS:
        if os.fork():
            os._exit(0)
        os.setsid()
    if option("--pid-file"):
        keep_pid_file(option("--pid-file"))
    if "trusts-its-start" in ARGS:
        read_number(f"{CLASS}/mlx5_0/ports/1/{FILES[1]}")
    every = float(option("--every") or 0)
    if option("--serve"):
        serve(int(option("--serve")), every)
    if option("--write"):
        write(option("--write"), every)
    text, failed = report()
    print(text, end="", flush=True)
    os._exit(1 if failed and "exits" in ARGS else 0)


main()
