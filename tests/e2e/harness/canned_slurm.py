"""Stand-ins for Slurm's commands that print what a test tells them, for histories that would take days."""

import json


class CannedSlurm:
    """Give a server its `flags`. Each node has two GPUs, and a job holds all nodes."""

    def __init__(self, folder, nodes):
        self.folder, self.nodes = folder, nodes
        folder.mkdir()
        (folder / "slurm.conf").write_text("ClusterName=canned\n")
        self.flags = ["--slurm-conf", folder / "slurm.conf", "--slurm-bin", folder]
        scripts = {
            "squeue": f"exec cat '{folder}/jobs'",
            "scontrol": f"[ \"$2\" = config ] && echo ClusterName = canned || exec cat '{folder}/nodes'",
            "sdiag": "exit 1",
        }
        for name, script in scripts.items():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)
        self._save(
            "nodes", [{"name": name, "state": "allocated", "cpus": 8, "gres": "gpu:2"} for name in nodes]
        )
        self.show()

    def _save(self, name, records):
        fresh = self.folder / "fresh"
        fresh.write_text(json.dumps({"errors": [], name: records}))
        fresh.replace(self.folder / name)

    def show(self, *jobs):
        """The queue is now these (id, start, end or None), in seconds. Slurm has forgotten all others."""
        count = len(self.nodes)
        held = {
            "user_name": "ana",
            "nodes": ",".join(self.nodes),
            "node_count": count,
            "cpus": 8 * count,
            "shared": "none",
            "tres_alloc_str": f"cpu={8 * count},node={count},gres/gpu={2 * count}",
        }
        records = [
            held
            | {"job_id": job, "job_state": "COMPLETED" if end else "RUNNING"}
            | {"submit_time": start, "start_time": start, "end_time": end or 0}
            for job, start, end in jobs
        ]
        self._save("jobs", records)
