"""What the agent costs beside node_exporter. docs/benchmarks.md has the method; bench/run starts it."""

import argparse
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import made_up
from subjects import Subject, agent, node_exporter, sink

# Every collector that both programs have, and that is on by default.
COMMON = """
    arp conntrack cpu cpufreq diskstats entropy filefd filesystem hwmon infiniband loadavg meminfo netclass
    netdev netstat powersupplyclass pressure schedstat sockstat softnet stat textfile thermal_zone time
    timex udp_queues uname vmstat
""".split()  # noqa: SIM905
SAME_METRICS = ["--disable", "all", "--enable", ",".join([*COMMON, "process"])]


def cpu_per_scrape(
    subjects: Sequence[Subject], scrapes: int, pause: float, encoding: str = "identity"
) -> list[float]:
    """Milliseconds for each. They take turns, so that all meet the same noise and equally cold caches."""
    for subject in subjects:
        for _ in range(5):
            subject.scrape(encoding)
    before = [subject.cpu_seconds() for subject in subjects]
    for _ in range(scrapes):
        for subject in subjects:
            subject.scrape(encoding)
        time.sleep(pause)
    return [
        (subject.cpu_seconds() - start) * 1000 / scrapes
        for subject, start in zip(subjects, before, strict=True)
    ]


def compare(figure: str, ours: float, theirs: float) -> None:
    print(f"{figure:<58} {ours:>9.2f} {theirs:>13.2f} {ours / theirs:>7.3f}", flush=True)


def alone(figure: str, ours: float) -> None:
    print(f"{figure:<58} {ours:>9.2f}", flush=True)


def beside_node_exporter(name: str, tree: Path | None, folder: Path, scrapes: int, pause: float) -> None:
    our_roots = ["--procfs", f"{tree}/proc", "--sysfs", f"{tree}/sys"] if tree else []
    their_roots = [f"--path.procfs={tree}/proc", f"--path.sysfs={tree}/sys"] if tree else []
    with ExitStack() as stack:
        theirs = stack.enter_context(node_exporter(COMMON, *their_roots))
        ours = stack.enter_context(agent(folder, *SAME_METRICS, *our_roots))
        compare(f"{name}: series", ours.series(), theirs.series())
        compare(f"{name}: CPU ms a scrape", *cpu_per_scrape([ours, theirs], scrapes, pause))
        compare(f"{name}: the same, back to back", *cpu_per_scrape([ours, theirs], scrapes, 0))
        compare(f"{name}: the same, with gzip", *cpu_per_scrape([ours, theirs], scrapes, pause, "gzip"))

        url = stack.enter_context(sink())
        pushing = stack.enter_context(agent(folder, *our_roots, "--push", url, "--interval", "1s"))
        cpu_per_scrape([pushing, theirs], 50, 0.1, "gzip")
        for figure, field in (
            ("resident MB, all collectors, pushing", "VmRSS"),
            ("of that, not from files", "RssAnon"),
        ):
            compare(f"{name}: {figure}", pushing.resident_megabytes(field), theirs.resident_megabytes(field))


def whole_node(tree: Path, folder: Path, scrapes: int, pause: float) -> None:
    flags = [
        "--procfs",
        f"{tree}/proc",
        "--sysfs",
        f"{tree}/sys",
        "--cgroupfs",
        f"{tree}/cgroup",
        "--kernel-log",
        "/dev/null",
    ]
    with agent(folder, *flags) as without, agent(folder, *flags, fake_gpus=tree / "gpus.json") as with_gpus:
        plain, full = cpu_per_scrape([without, with_gpus], scrapes, pause)
        alone("made-up node with EFA and jobs: series", without.series())
        alone("made-up node with EFA and jobs: CPU ms a scrape", plain)
        alone("made-up node with EFA and jobs: resident MB", without.resident_megabytes())
        alone("8 fake GPUs add: series", with_gpus.series() - without.series())
        alone("8 fake GPUs add: CPU ms a scrape", full - plain)
        alone("8 fake GPUs add: resident MB", with_gpus.resident_megabytes() - without.resident_megabytes())
        start = without.cpu_seconds()
        time.sleep(10)
        alone("watching 100 jobs between scrapes: CPU ms a second", (without.cpu_seconds() - start) * 100)


def soak(folder: Path, collections: int) -> None:
    cgroups = folder / "soak"
    made_up.add_job(cgroups, 0)
    with sink() as url, agent(folder, "--cgroupfs", str(cgroups), "--push", url, "--interval", "1s") as ours:
        for number in range(1, collections + 1):
            if number % 10 == 0:
                made_up.add_job(cgroups, number // 10)
                made_up.remove_job(cgroups, number // 10 - 8)
            ours.scrape()
            if number in (collections // 10, collections // 2, collections):
                alone(
                    f"resident MB after {number:,} collections, {number // 10:,} jobs",
                    ours.resident_megabytes(),
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", default="host,large,node,soak", help="default: %(default)s")
    parser.add_argument("--scrapes", type=int, default=150, help="for each figure; default: %(default)s")
    parser.add_argument(
        "--pause", type=float, default=0.1, help="seconds between scrapes; default: %(default)s"
    )
    parser.add_argument("--collections", type=int, default=100_000, help="of the soak; default: %(default)s")
    options = parser.parse_args()
    parts = options.parts.split(",")

    print(f"{'':<58} {'fleetlens':>9} {'node_exporter':>13} {'ratio':>7}")
    with tempfile.TemporaryDirectory(prefix="fleetlens-bench-") as name:
        folder = Path(name)
        tree = made_up.write_node(folder / "tree", cpus=192, efa_devices=32, jobs=100, gpus=8)
        if "host" in parts:
            beside_node_exporter("this machine", None, folder, options.scrapes, options.pause)
        if "large" in parts:
            beside_node_exporter("made-up 192 CPUs", tree, folder, options.scrapes, options.pause)
        if "node" in parts:
            whole_node(tree, folder, options.scrapes, options.pause)
        if "soak" in parts:
            soak(folder, options.collections)


if __name__ == "__main__":
    main()
