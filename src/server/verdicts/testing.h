// Rounds of judging on a real ledger and series store, under a clock of the test's.
#pragma once

#include "history/trace/spans.h"
#include "model/signal_table.h"
#include "server/bookkeeper.h"
#include "server/verdicts/node_judge.h"
#include "store/ledger/finding_table.h"
#include "store/ledger/run_table.h"
#include "support/testing.h"

namespace fleetlens {

// The store, as if it were a Prometheus that can go away.
struct FallibleSource final : SeriesSource {
  Status Read(const SeriesQuery& query, const std::function<void(Series)>& receive) const override {
    return state.current ? store->Read(query, receive) : Fail(ErrorCode::kUnavailable, "{}", state.error);
  }
  SeriesHealth health() const override { return state; }

  const SeriesStore* store = nullptr;
  SeriesHealth state;
};

class NodeJudgeTest : public testing::Test {
 protected:
  static constexpr int kStep = 30;
  static constexpr int kHour = 3600;

  NodeJudgeTest() { Restart(); }

  // As after a crash, so that all samples are taken for new once more.
  void Restart() {
    keeper_.reset();
    ledger_ = Must(Ledger::Open(folder_.Path("ledger.db")));
    store_ = Must(SeriesStore::Open(folder_.Path("series"), At(now_)));
    keeper_.emplace(*ledger_, *store_, Retention());
    source_.store = store_.get();
    judge_.emplace(*ledger_, source_, rules_, policy_, At(now_));
  }

  // The agents report it from now on. The key's parts are between bars.
  void Set(const std::string& metric, const std::string& key, double value, const std::string& host = "n1") {
    agents_[host][{metric, key}] = value;
  }

  void Boot(const std::string& instance, const std::string& boot, const std::string& host = "n1") {
    agents_.erase(host);
    Set("fleetlens_node_info", "|" + instance + "|p5|" + boot, 1, host);
  }

  void Xid(int code, int count, int second, const std::string& host = "n1") {
    const std::string key = fmt::format("GPU-a|3|bus|{}", code);
    Set("fleetlens_gpu_xid_errors_total", key, count, host);
    Set("fleetlens_gpu_xid_last_timestamp_seconds", key, Seconds(At(second).time_since_epoch()), host);
  }

  void Disk(const std::string& mount, double free_share, const std::string& host = "n1") {
    Set("node_filesystem_size_bytes", "|" + mount, 1e12, host);
    Set("node_filesystem_avail_bytes", "|" + mount, 1e12 * free_share, host);
  }

  void Sample(int second) {
    for (const auto& [host, values] : agents_) {
      NodeBatch batch{host, {}, {}};
      for (const auto& [name, value] : values) {
        const SignalRow& row = *FindSignalRow(name.first);
        std::string key = name.second;
        std::ranges::replace(key, '|', kKeySeparator);
        batch.samples.push_back({row.id, batch.keys.Add(key), At(second), *row.Encode(value)});
      }
      Must(store_->Append({&batch, 1}));
    }
  }

  void Judge() {
    if (slurm_.current) slurm_.last_success = At(now_);
    for (auto& [node, clock] : clocks_) clock.measured = At(now_);
    keeper_->Tend(At(now_));
    Must(judge_->Judge(slurm_, outputs_, clocks_, At(now_), {}));
  }

  void Live(int seconds, bool samples = true) {
    for (const int end = now_ + seconds; now_ < end;) {
      now_ += kStep;
      if (samples) Sample(now_);
      Judge();
    }
  }
  void Silence(int seconds) { Live(seconds, false); }

  void Write(const std::function<void(Database&)>& change) {
    Must(ledger_->Write([&](Database& database) { return change(database), Status(); }));
  }

  void List(const std::vector<SchedulerNode>& nodes) {
    slurm_.found = slurm_.current = true;
    Write([&](Database& database) { Must(SaveSchedulerNodes(database, nodes)); });
  }

  fleetlens::Run AddRun(int start, std::optional<int> end, NodeShare share) {
    fleetlens::Run run{
        .job = {.job_id = std::to_string(start), .state = end ? "FAILED" : "RUNNING", .start = At(start)}};
    if (end) run.job.end = At(*end);
    run.job.shares = {std::move(share)};
    Write([&](Database& database) { run.id = Must(SaveRun(database, run)); });
    return run;
  }

  std::vector<Finding> Findings(const std::string& node = "n1") {
    return Must(
        ledger_->Read([&](Database& database) { return LoadFindingsOfNode(database, node, kAllTime); }));
  }

  // Like "xid 79 x2 ongoing".
  std::vector<std::string> Told(const std::string& node = "n1") {
    std::vector<std::string> told;
    for (const Finding& finding : Findings(node)) {
      std::string& text = told.emplace_back(finding.topic.empty() ? NameOf(finding.kind) : finding.topic);
      for (const auto& [name, value] : finding.figures)
        text += name == "count" ? fmt::format(" x{}", value) : "";
      if (finding.ongoing) text += " ongoing";
    }
    return told;
  }

  TempFolder folder_;
  NodeRules rules_{.fault_hold = 10min};
  FindingPolicy policy_;
  SchedulerStatus slurm_;
  std::vector<SourceStatus> outputs_;
  ClockOffsets clocks_;
  int now_ = 0;
  std::map<std::string, std::map<std::pair<std::string, std::string>, double>> agents_ = {
      {"n1", {{{"fleetlens_node_info", "|i-1|p5|boot1"}, 1}}}};

  std::unique_ptr<Ledger> ledger_;
  std::unique_ptr<SeriesStore> store_;
  FallibleSource source_;
  std::optional<Bookkeeper> keeper_;
  std::optional<NodeJudge> judge_;
};

}  // namespace fleetlens
