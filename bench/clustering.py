"""k-means under DTW on random walks, and the k-NN classifier. float64."""

import time
import warnings

import gpudist as gd
from bench.harness import Row, duration, has_gpu, installed, seconds, versus, walks
from gpudist import datasets

CLUSTERS, ITERATIONS = 10, 50


def timed_fit(model, X):
    start = time.perf_counter()
    model.fit(X)
    return time.perf_counter() - start


def ours(**options):
    return gd.estimators.KMeans(CLUSTERS, max_iter=ITERATIONS, **options)


def beside_tslearn():
    X = walks(5000, 48, 1)
    model = ours(init=X[:CLUSTERS], device="cpu", threads=1)
    our_iteration = seconds(lambda: model.fit(X), 1) / model.n_iter_
    work = "k-means, 5,000 x 48, k = 10, one thread: an iteration"
    if not installed("tslearn"):
        yield versus(work, our_iteration, {}, "20x tslearn")
        return
    with warnings.catch_warnings(action="ignore"):  # of a missing h5py
        from tslearn.clustering import TimeSeriesKMeans
    X = X[:, :, None]
    TimeSeriesKMeans(2, metric="dtw", max_iter=1, random_state=0).fit(X[:20])  # compiles
    peer = TimeSeriesKMeans(CLUSTERS, metric="dtw", init=X[:CLUSTERS].copy(), max_iter=ITERATIONS)
    yield versus(work, our_iteration, {"tslearn": timed_fit(peer, X) / peer.n_iter_}, "20x tslearn")
    inertia = model.inertia_ / len(X)  # tslearn's is a mean
    beside, ratio = f"tslearn {peer.inertia_:.4f}", f"{inertia / peer.inertia_:.3f}"
    yield Row("the same: inertia per series, from one start", f"{inertia:.4f}", beside, ratio, "at most 1")


def soft_beside_tslearn():
    X, iterations = walks(1000, 128, 5) / 8, 2
    model = gd.estimators.KMeans(CLUSTERS, metric="soft_dtw", init=X[:CLUSTERS], max_iter=iterations, tol=0)
    model.set_params(device="cpu", threads=1)
    our_iteration, peers = seconds(lambda: model.fit(X), 1) / iterations, {}
    if installed("tslearn"):
        from tslearn.clustering import TimeSeriesKMeans

        TimeSeriesKMeans(2, metric="softdtw", max_iter=1, random_state=0).fit(X[:20])  # compiles
        peer = TimeSeriesKMeans(CLUSTERS, metric="softdtw", init=X[:CLUSTERS, :, None].copy(), max_iter=iterations)
        peers["tslearn"] = timed_fit(peer, X) / peer.n_iter_
        theirs = gd.cdist(X, peer.cluster_centers_, "soft_dtw").min(axis=1).mean()
        yield Row(
            "soft k-means: mean distance to the centres", f"{model.inertia_ / len(X):.3f}", f"tslearn {theirs:.3f}"
        )
    yield versus("soft k-means, 1,000 x 128, k = 10, one thread: an iteration", our_iteration, peers, "30x tslearn")


def rows():
    yield from beside_tslearn()
    yield from soft_beside_tslearn()
    X = walks(300_000, 48, 2)
    for device in ["cpu", "cuda"] if has_gpu() else ["cpu"]:
        ours(device=device).fit(X[:1000])
        model = ours(tol=0, device=device, threads=2)
        taken = duration(timed_fit(model, X))
        work = f"{device}: k-means, 300,000 x 48, k = 10, {model.n_iter_} iterations"
        yield Row(work, taken, target="120 s on 2 cores" if device == "cpu" else "")

    copies = walks(200, 48, 3).repeat(50, axis=0)
    jittered = copies + walks(len(copies), 48, 4) / 1000
    model = gd.estimators.KMeans(200, init="random", device="cpu", threads=1)
    exact, near = (seconds(lambda data=data: model.fit(data), 1) for data in (copies, jittered))
    yield versus("k-means, 50 copies each of 200 series, k = 200", exact, {"with jitter": near}, "0.5x")

    train, test = datasets.cbf(2000, 1), datasets.cbf(1000, 2).series
    options = {"band": 12, "device": "cpu", "threads": 1}
    classifier = gd.estimators.KNeighborsClassifier(**options)
    wrapped = seconds(lambda: classifier.fit(*train).predict(test), 15)
    bare = seconds(lambda: gd.knn(test, train.series, **options), 15)
    yield versus("classifier: fit and predict, 1,000 x 2,000 CBF, band 12", wrapped, {"bare knn": bare}, "0.9x")
