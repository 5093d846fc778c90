"""Usage: score.py MODEL COUNT. Classifies COUNT images on Ray, in batches of 16."""

import os
import sys
from collections import Counter

import numpy as np
import ray
from numpy.typing import NDArray

import mxnet_core

BATCH = 16


def read_images(first: int, count: int) -> NDArray[np.float32]:
    """Stands in for your data set. Each worker reads its own part."""
    return np.full((count, 3, 224, 224), 0.5, np.float32)


class Scorer:
    """An actor unpickles the model once, and keeps its plan and packed weights."""

    def __init__(self, model: mxnet_core.Model) -> None:
        self.model = model

    def classes(self, first: int, count: int) -> list[int]:
        return list(map(int, self.model.run(read_images(first, count))[0].argmax(axis=1)))


def main(path: str, total: int) -> None:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Without RAY_ADDRESS, this starts a cluster on this machine.
    ray.init(
        address=os.environ.get("RAY_ADDRESS", "local"),
        include_dashboard=False,
        _node_ip_address=None if "RAY_ADDRESS" in os.environ else "127.0.0.1",
    )
    model = ray.put(mxnet_core.Model.load(path, threads=1))
    workers = int(ray.cluster_resources()["CPU"])
    pool = ray.util.ActorPool(
        [ray.remote(num_cpus=1)(Scorer).remote(model) for _ in range(workers)]
    )
    counts: Counter[int] = Counter()
    for classes in pool.map_unordered(
        lambda actor, first: actor.classes.remote(first, min(BATCH, total - first)),
        range(0, total, BATCH),
    ):
        counts.update(classes)
    ray.shutdown()
    [(commonest, count)] = counts.most_common(1)
    print(f"class {commonest} for {count} images")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
