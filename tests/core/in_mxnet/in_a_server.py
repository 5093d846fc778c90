"""How a Model shares its process and its machine. Usage: in_a_server.py CASE

Each case has a process to itself, without MXNet, and prints "ok" if it holds.
"""

import json
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

from mxnet_core import Model

IMAGE = np.random.default_rng(0).random((1, 3, 48, 48), "f4")


def network(layers=4, width=48, groups=1, **options):
    """Its weights are computed when it loads, so it needs no second file."""
    nodes, channels = [{"op": "null", "name": "x", "inputs": []}], 3

    def add(op, *inputs, **attributes):
        attributes = {name: str(value) for name, value in attributes.items()}
        entries = [[node, 0] for node in inputs]
        nodes.append({"op": op, "name": f"n{len(nodes)}", "attrs": attributes, "inputs": entries})
        return len(nodes) - 1

    x = 0
    for layer in range(layers):
        own = groups if layer else 1
        shape = (width, channels // own, 3, 3)
        weight = add("sin", add("_arange", start=layer, stop=layer + np.prod(shape)))
        weight = add("Reshape", add("_div_scalar", weight, scalar=channels), shape=shape)
        window = {"kernel": (3, 3), "pad": (1, 1), "num_group": own}
        x, channels = add("Convolution", x, weight, num_filter=width, no_bias=1, **window), width
        x = add("relu", x)
    return Model.from_memory(json.dumps({"nodes": nodes, "heads": [[x, 0]]}), **options)


def in_a_child(work):
    """Whether it ends well, and within a minute."""
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(60)
    child.kill()
    return child.exitcode == 0


def same(model, expected, image=IMAGE):
    assert_allclose(model.run(image)[0], expected, atol=1e-5)


def megabytes(kind="VmRSS"):
    return int(Path("/proc/self/status").read_text().partition(f"{kind}:")[2].split()[0]) / 1024


def a_child_runs_whatever_other_threads_were_doing():
    model, stop = network(8, 128, threads=2), threading.Event()
    [expected] = network(8, 128, threads=1).run(IMAGE)

    def plan_for_ever(side):
        while not stop.is_set():
            side = side % 40 + 7
            model.run(IMAGE[..., :side, :side])
            network(2).quantize([IMAGE])

    threads = [threading.Thread(target=plan_for_ever, args=(side,)) for side in (1, 2)]
    for thread in threads:
        thread.start()
    try:
        for delay in np.random.default_rng(0).uniform(0, 0.02, 8):
            time.sleep(delay)
            assert in_a_child(lambda: same(model, expected))
    finally:
        stop.set()


def a_pool_of_workers_has_the_parents_results():
    global score  # For the pool to find it by name.
    model = network()
    images = [IMAGE * factor for factor in range(6)]

    def score(image):
        return model.run(image)[0]

    expected = list(map(score, images))
    with multiprocessing.get_context("fork").Pool(3) as pool:
        assert_allclose(pool.map_async(score, images).get(60), expected, atol=1e-5)


def it_works_again_after_memory_ran_out():
    [expected], failures = network(3, 192, 2, threads=1).run(IMAGE), multiprocessing.Value("i")

    def starve(spare):
        model, (_, hard) = network(3, 192, 2, threads=2), resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (int(megabytes("VmSize") + spare) << 20, hard))
        try:
            model.run(IMAGE)
        except MemoryError:
            failures.value += 1
        resource.setrlimit(resource.RLIMIT_AS, (hard, hard))
        same(model, expected)

    for spare in (0, 1, 2, 3, 5, 8, 13, 21, 34, 55):
        assert in_a_child(lambda spare=spare: starve(spare)), spare
    assert failures.value


def it_makes_do_with_the_threads_that_it_gets():
    model = network(threads=1)
    [expected] = model.run(IMAGE)
    if os.getuid() == 0:
        os.setuid(61234)  # No limit holds for root.
    _, hard = resource.getrlimit(resource.RLIMIT_NPROC)
    resource.setrlimit(resource.RLIMIT_NPROC, (1, hard))
    same(model.with_threads(4), expected)
    assert len(list(Path("/proc/self/task").iterdir())) == 1
    resource.setrlimit(resource.RLIMIT_NPROC, (hard, hard))
    same(model.with_threads(4), expected)
    assert len(list(Path("/proc/self/task").iterdir())) == 4


def plans_keep_within_their_budget():
    nodes = [
        {"op": "null", "name": "x", "inputs": []},
        {"op": "ones_like", "name": "ones", "inputs": [[0, 0]]},
        {"op": "cumsum", "name": "ramp", "attrs": {"axis": "0"}, "inputs": [[1, 0]]},
        {"op": "elemwise_mul", "name": "y", "inputs": [[0, 0], [2, 0]]},
    ]
    symbol, x = json.dumps({"nodes": nodes, "heads": [[3, 0]]}), np.ones(5_000_000, "f4")
    models, before = [Model.from_memory(symbol, threads=1) for _ in range(4)], megabytes()
    for length in range(4_000_000, 4_000_040):
        assert models[length % 4].run(x[:length])[0][-1] == length
    # The constants of all 40 plans would be 640.
    assert megabytes() - before < 300
    assert "16000000" in models[0].explain(x=x[:4_000_000]).splitlines()[-2]


def threads_at_work():
    """The processor time of a model's calls, over that of the calling thread."""
    model, end = network(), time.monotonic() + 0.6
    while time.monotonic() < end:
        model.run(IMAGE)
    before = time.process_time(), time.thread_time()
    while time.monotonic() < end + 0.6:
        model.run(IMAGE)
    return (time.process_time() - before[0]) / (time.thread_time() - before[1])


def by_default_it_leaves_busy_cores_alone():
    spin = [sys.executable, "-c", "while True: pass"]
    others = [subprocess.Popen(spin) for _ in range(2 * os.cpu_count())]
    try:
        assert threads_at_work() < 1.2
    finally:
        for other in others:
            other.kill()


def threads(*launcher, **variables):
    command = [sys.executable, "-c", "import in_a_server as s; print(s.network().threads)"]
    return int(subprocess.check_output([*launcher, *command], env=os.environ | variables))


def binding_the_threads_hides_no_core():
    assert threads(OMP_PROC_BIND="true") == threads(OMP_PLACES="cores") == threads()


def it_keeps_to_a_containers_quota():
    """In a mount namespace, on a made-up cgroup with the time of one processor."""
    script = """mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup &&
        for controllers in . $(cut -d: -f2 /proc/self/cgroup); do
            mkdir -p $controllers && echo 100000 100000 > $controllers/cpu.max
        done && cd - > /dev/null && exec "$@" """
    assert threads("unshare", "--map-root-user", "--mount", "sh", "-c", script, "-") == 1


def ctrl_c_stops_a_run_within_a_step():
    model, image = network(150, threads=1), np.tile(IMAGE, (1, 1, 4, 4))
    [expected], start = model.run(image), time.process_time()
    model.run(image)
    whole, start = time.process_time() - start, time.process_time()
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, whole / 10)
    try:
        model.run(image)
    except KeyboardInterrupt:
        assert time.process_time() - start < whole / 2
    else:
        raise AssertionError("the signal was lost")
    same(model, expected, image)


CASES = [
    a_child_runs_whatever_other_threads_were_doing,
    a_pool_of_workers_has_the_parents_results,
    it_works_again_after_memory_ran_out,
    it_makes_do_with_the_threads_that_it_gets,
    plans_keep_within_their_budget,
    by_default_it_leaves_busy_cores_alone,
    binding_the_threads_hides_no_core,
    it_keeps_to_a_containers_quota,
    ctrl_c_stops_a_run_within_a_step,
]

if __name__ == "__main__":
    {case.__name__: case for case in CASES}[sys.argv[1]]()
    print("ok")
