#pragma once

#include <string_view>

namespace fleetlens::migrations {

constexpr std::string_view kOrders = R"(
  -- For a listing's other orders and filters. They hold only the runs that have ended, so that neither a long
  -- queue nor the changing figures of running jobs are ever written into them.
  CREATE INDEX ended_by_end ON runs (end_time) WHERE end_time IS NOT NULL;
  CREATE INDEX ended_by_submit ON runs (submit_time) WHERE end_time IS NOT NULL;
  CREATE INDEX ended_by_id ON runs (CAST(job_id AS INTEGER)) WHERE end_time IS NOT NULL;
  CREATE INDEX ended_by_elapsed ON runs (end_time - start_time) WHERE end_time IS NOT NULL;
  CREATE INDEX ended_by_cpu ON runs (cpu_efficiency) WHERE end_time IS NOT NULL;
  CREATE INDEX ended_by_memory ON runs (memory_peak_bytes) WHERE end_time IS NOT NULL;
  CREATE INDEX ended_by_gpus ON runs (coalesce(accelerators, gpus)) WHERE end_time IS NOT NULL;
  CREATE INDEX ended_by_gpu ON runs (accelerator_utilization) WHERE end_time IS NOT NULL;
  CREATE INDEX ended_by_coverage ON runs (coverage) WHERE end_time IS NOT NULL;
  CREATE INDEX ended_by_name ON runs (name) WHERE end_time IS NOT NULL;
  CREATE INDEX ended_by_partition ON runs (partition) WHERE end_time IS NOT NULL;

  -- Each value that those runs have had, once. No index finds a part of a text, but these are short to read.
  CREATE TABLE ended_names (name TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE ended_partitions (partition TEXT PRIMARY KEY) WITHOUT ROWID;
  INSERT INTO ended_names SELECT DISTINCT name FROM runs WHERE end_time IS NOT NULL;
  INSERT INTO ended_partitions SELECT DISTINCT partition FROM runs WHERE end_time IS NOT NULL
)";

}  // namespace fleetlens::migrations
