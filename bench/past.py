"""Gives a ledger a long past, made of the runs that a server has really summarised."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

HOUR = 3600


def wait_for_summaries(ledger: Path, runs: int, coverage: float) -> None:
    while True:
        with closing(sqlite3.connect(ledger)) as database:
            [(summarised,)] = database.execute("SELECT count(*) FROM runs WHERE coverage > ?", [coverage])
        if summarised == runs:
            return
        time.sleep(1)


def multiply_runs(ledger: Path, total: int) -> None:
    """Copies the running jobs with their summaries into the past, as jobs that ended, two hours apart."""
    with closing(sqlite3.connect(ledger)) as database, database:
        database.execute("PRAGMA cache_size = -500000")
        [(runs,)] = database.execute("SELECT max(id) FROM runs")
        ends = "SELECT run_id AS original, max(to_time) AS ended FROM usage_blocks GROUP BY run_id"
        database.execute(f"CREATE TEMP TABLE ends AS {ends}")
        new_id = "CAST(job_id + :ids AS TEXT)"
        changes: dict[str, dict[str, str]] = {
            "runs": dict.fromkeys(["job_id", "display_id", "group_id"], new_id)
            | dict.fromkeys(["stale_from", "refresh_time", "judge_from"], "NULL")
            | {"id": "id + :ids", "submit_time": "submit_time - :age", "start_time": "start_time - :age"}
            | {"end_time": "ended - :age", "state": "iif(id % 20, 'COMPLETED', 'FAILED')", "phase": "3"}
            | {"name": "name || '-' || (:copy / 10)", "partition": "'gpu' || (id % 4)"},
            "run_nodes": {},
            "run_hosts": {"end_time": "ended - :age"},
            "usage_blocks": {"from_time": "from_time - :age", "to_time": "to_time - :age"},
        }
        for table, changed in changes.items():
            names = [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]
            values = [({"run_id": "run_id + :ids"} | changed).get(name, name) for name in names]
            key = "id" if table == "runs" else "run_id"
            database.executemany(
                f"INSERT INTO {table} ({', '.join(names)}) SELECT {', '.join(values)} "
                f"FROM ends CROSS JOIN {table} ON {key} = original",
                [
                    {"copy": copy, "ids": copy * runs, "age": copy * 2 * HOUR * 1000}
                    for copy in range(1, total // runs)
                ],
            )
        for column in ["name", "partition"]:
            database.execute(
                f"INSERT OR IGNORE INTO ended_{column}s SELECT {column} FROM runs WHERE end_time NOT NULL"
            )
        database.execute(
            "UPDATE instance_observations SET first_seen = first_seen - ?", [total // runs * 2 * HOUR * 1000]
        )
