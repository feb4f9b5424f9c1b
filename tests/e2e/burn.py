"""A job that uses a known amount: burn.py CPU_SECONDS MEBIBYTES [TRUTH_FILE].

It also fills the page cache, which is not use, and writes what the kernel says it used to TRUTH_FILE.
"""

import json
import resource
import sys
import tempfile
import time

seconds, mebibytes = float(sys.argv[1]), int(sys.argv[2])
memory = b"x" * (mebibytes << 20)
with tempfile.TemporaryFile(dir="/var/tmp") as cached:
    cached.write(memoryview(memory)[: len(memory) // 2])
    while time.process_time() < seconds:
        pass
    time.sleep(2.5)  # Slurm's own accounting looks every two seconds.

usage = resource.getrusage(resource.RUSAGE_SELF)
if len(sys.argv) > 3:
    with open(sys.argv[3], "w") as truth:
        json.dump(
            {"cpu_seconds": usage.ru_utime + usage.ru_stime, "peak_bytes": usage.ru_maxrss * 1024}, truth
        )
