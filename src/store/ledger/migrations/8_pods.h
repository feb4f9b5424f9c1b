#pragma once

#include <string_view>

namespace fleetlens::migrations {

constexpr std::string_view kPods = R"(
  ALTER TABLE runs ADD COLUMN kind TEXT NOT NULL DEFAULT '';
  CREATE INDEX workloads_by_display_id ON runs (display_id) WHERE kind != '';
  CREATE INDEX workloads_by_name ON runs (name) WHERE kind != '';

  -- model/pod.h explains these.
  CREATE TABLE run_pods (
    run_id INTEGER NOT NULL REFERENCES runs,
    node TEXT NOT NULL,
    uid TEXT NOT NULL,
    name TEXT NOT NULL,
    cpus REAL NOT NULL,
    memory_bytes REAL NOT NULL,
    accelerators REAL,
    start_time INTEGER NOT NULL,
    end_time INTEGER,
    end_estimated INTEGER NOT NULL,
    state TEXT NOT NULL,
    reason TEXT NOT NULL,
    exit_code INTEGER,
    oom_kills INTEGER NOT NULL,
    last_oom_kill INTEGER,
    PRIMARY KEY (run_id, node, uid)) WITHOUT ROWID;
  CREATE INDEX run_pods_by_uid ON run_pods (uid);
  CREATE INDEX run_pods_by_name ON run_pods (name)
)";

}  // namespace fleetlens::migrations
