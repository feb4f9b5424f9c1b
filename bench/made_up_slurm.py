"""Stand-ins for Slurm's commands, which print a made-up queue in the JSON of 24.05 to 25.05.

The records have the 130 members of captured ones, and their size: 8 KB for a job that waits, and 26 KB for
one that runs, since it lists each of its node's 96 cores. Without white space they have 5 and 9 KB.
"""

import json
import re
from itertools import pairwise
from pathlib import Path

JOBS_ON_NODE = 4
GPUS_OF_JOB = 2
CPUS_OF_JOB = 48
MEBIBYTES_OF_JOB = 500_000
USERS = 200
SOCKETS = 2
CORES_OF_SOCKET = 48

Record = dict[str, object]

# A poll starts by listing the nodes and ends with sdiag, so these two note the time.
SCRIPTS = {
    "scontrol": 'if [ "$1" = show ]; then echo "ClusterName = made-up"; exit; fi\n'
    'date "+start %s.%N" >>polls; exec cat nodes.$form',
    "squeue": "exec cat jobs.$form",
    "sdiag": 'date "+end %s.%N" >>polls; echo "Server thread count: 3"',
}


def number(value: object) -> Record:
    return {"set": True, "infinite": False, "number": value}


def filled(record: Record, members: int) -> Record:
    """With others of the kinds that Slurm has beside those that we read, all in the order of their names."""
    kinds = ["", number(0), "", 0, number(1767225600), "", "/fsx/home/someone/slurm.out", number(0), ["FLAG"]]
    names = [f"{'bcdefghmnprst'[i % 13]}_unread{'_field'[: i % 7]}_{i}" for i in range(members - len(record))]
    return dict(sorted((record | {name: kinds[i % len(kinds)] for i, name in enumerate(names)}).items()))


def job(state: str, place: int = 0) -> Record:
    """With placeholders like $id in its texts. One that follows a # stands for a number."""
    tres = f"cpu={CPUS_OF_JOB},mem={MEBIBYTES_OF_JOB}M,node=1,billing={CPUS_OF_JOB},gres/gpu={GPUS_OF_JOB}"
    success = {"status": ["SUCCESS"], "return_code": number(0), "signal": {"id": number(0), "name": ""}}
    record: Record = {
        "account": "team$team",
        "array_job_id": number(0),
        "array_task_id": number(0) | {"set": False},
        "array_task_string": "",
        "cluster": "made-up",
        "cpus": number(CPUS_OF_JOB),
        "derived_exit_code": success,
        "end_time": number("#$end"),
        "exclusive": [],
        "exit_code": success,
        "gres_detail": [],
        "het_job_id": number(0),
        "het_job_offset": number(0),
        "job_id": "#$id",
        "job_resources": None,
        "job_state": [state],
        "name": "sweep-$id",
        "node_count": number(1),
        "nodes": "",
        "partition": "gpu",
        "qos": "normal",
        "restart_cnt": 0,
        "shared": [],
        "start_time": number("#$start"),
        "state_reason": "Priority",
        "submit_time": number("#$submit"),
        "time_limit": number(24 * 60),
        "tres_alloc_str": "",
        "tres_per_job": "",
        "tres_per_node": f"gres/gpu:{GPUS_OF_JOB}",
        "tres_req_str": tres,
        "user_id": "#$uid",
        "user_name": "user$user",
    }
    if state == "PENDING":
        return filled(record, 130)

    def core(socket: int, index: int) -> Record:
        owner = (socket * CORES_OF_SOCKET + index) * JOBS_ON_NODE // (SOCKETS * CORES_OF_SOCKET)
        return {"index": index, "status": ["ALLOCATED" if owner == place else "UNALLOCATED"]}

    held = {
        "index": 0,
        "name": "gpu-$node",
        "cpus": {"count": CPUS_OF_JOB, "used": 0},
        "memory": {"used": 0, "allocated": MEBIBYTES_OF_JOB},
        "sockets": [
            {"index": socket, "cores": [core(socket, index) for index in range(CORES_OF_SOCKET)]}
            for socket in range(SOCKETS)
        ],
    }
    nodes = {
        "count": 1,
        "select_type": ["ONE_ROW"],
        "list": "gpu-$node",
        "whole": False,
        "allocation": [held],
    }
    first = place * GPUS_OF_JOB
    gpus = [f"gpu:{GPUS_OF_JOB}(IDX:{first}-{first + GPUS_OF_JOB - 1})"]
    record |= {
        "gres_detail": gpus if state == "RUNNING" else [],
        "job_resources": {"select_type": ["CORE"], "nodes": nodes, "cpus": CPUS_OF_JOB},
        "nodes": "gpu-$node",
        "state_reason": "None",
        "tres_alloc_str": tres,
    }
    return filled(record, 130)


def node() -> Record:
    record: Record = {"address": "gpu-$node", "hostname": "gpu-$node", "name": "gpu-$node"}
    record |= {"state": ["ALLOCATED"], "partitions": ["gpu"], "cpus": 192, "alloc_cpus": 192}
    record |= {"real_memory": 2_000_000, "alloc_memory": 2_000_000, "gres": "gpu:8", "gres_used": "gpu:8"}
    return filled(record, 60)


def template(record: Record, form: str) -> str:
    """For the % operator, which is fast enough for 50,000 records a poll."""
    if form == "compact":
        text = json.dumps(record, separators=(",", ":"))
    else:
        text = ("\n" + json.dumps(record, indent=2)).replace("\n", "\n    ")
    return re.sub(r'"#\$(\w+)"|\$(\w+)', lambda found: f"%({found[1] or found[2]})d", text)


Values = dict[str, int]
Kind = tuple[str, int]  # A state and a place on the node.


class MadeUpSlurm:
    """The nodes gpu-1 and on, each full with the jobs that `write_load` gives it.

    With `knows_compact` it stands for a release that leaves out white space under SLURM_JSON=compact.
    """

    def __init__(self, folder: Path, nodes: int, started: int, knows_compact: bool = False) -> None:
        self.folder, self.nodes, self.started = folder, nodes, started
        self.forms = ["pretty", "compact"] if knows_compact else ["pretty"]
        folder.mkdir()
        (folder / "slurm.conf").write_text("ClusterName=made-up\n")
        (folder / "polls").touch()
        form = "${SLURM_JSON:-pretty}" if knows_compact else "pretty"
        for name, script in SCRIPTS.items():
            (folder / name).write_text(f'#!/bin/sh\ncd "$(dirname "$0")"\nform={form}\n{script}\n')
            (folder / name).chmod(0o755)
        self.write("nodes", {("", 0): node()}, [(("", 0), {"node": i + 1}) for i in range(nodes)])
        # The id and the start of the job in each place of each node.
        self.running = [(i + 1, started) for i in range(nodes * JOBS_ON_NODE)]
        self.finished: list[tuple[Kind, Values]] = []
        self.set_waiting(range(0))

    @property
    def flags(self) -> list[str]:
        return [f"--slurm-conf={self.folder}/slurm.conf", f"--slurm-bin={self.folder}"]

    def set_waiting(self, job_ids: range) -> None:
        self.waiting = job_ids
        running = [self.placed("RUNNING", slot, 0) for slot in range(len(self.running))]
        waiting = [(("PENDING", 0), self.values(job_id)) for job_id in job_ids]
        states = ("PENDING", "RUNNING", "COMPLETED")
        kinds = {(state, place): job(state, place) for state in states for place in range(JOBS_ON_NODE)}
        self.write("jobs", kinds, self.finished + running + waiting)

    def turn_over(self, count: int, now: int) -> None:
        """That many of the oldest jobs finish, waiting ones start in their places, and new ones wait."""
        slots = sorted(range(len(self.running)), key=lambda slot: self.running[slot])[:count]
        self.finished += [self.placed("COMPLETED", slot, now) for slot in slots]
        for slot, job_id in zip(slots, self.waiting[:count], strict=True):
            self.running[slot] = (job_id, now)
        self.set_waiting(range(self.waiting.start + count, self.waiting.stop + count))

    def values(self, job_id: int) -> Values:
        owner = {"user": job_id % USERS, "uid": 2000 + job_id % USERS, "team": job_id % 10}
        return owner | {"id": job_id, "submit": self.started, "start": 0, "end": 0}

    def placed(self, state: str, slot: int, end: int) -> tuple[Kind, Values]:
        job_id, start = self.running[slot]
        node, place = divmod(slot, JOBS_ON_NODE)
        where = {"node": node + 1, "start": start, "end": end or start + 24 * 3600}
        return (state, place), self.values(job_id) | where

    def write(self, key: str, kinds: dict[Kind, Record], records: list[tuple[Kind, Values]]) -> None:
        for form in self.forms:
            templates = {kind: template(record, form) for kind, record in kinds.items()}
            with (self.folder / "new").open("w") as file:
                file.write(f'{{\n  "{key}": [')
                for i, (kind, values) in enumerate(records):
                    file.write(("," if i else "") + templates[kind] % values)
                file.write('\n  ],\n  "errors": [],\n  "warnings": []\n}\n')
            (self.folder / "new").replace(self.folder / f"{key}.{form}")

    def listing_megabytes(self) -> float:
        """Of the shortest form."""
        return (self.folder / f"jobs.{self.forms[-1]}").stat().st_size / 1e6

    def polls_begun(self) -> int:
        return (self.folder / "polls").read_text().count("start")

    def poll_seconds(self) -> list[float]:
        """Of each poll so far that came to its end."""
        marks = [line.split() for line in (self.folder / "polls").read_text().splitlines()]
        return [float(b[1]) - float(a[1]) for a, b in pairwise(marks) if (a[0], b[0]) == ("start", "end")]
