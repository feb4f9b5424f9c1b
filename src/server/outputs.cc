#include "server/outputs.h"

#include <algorithm>

#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "base/record_file.h"
#include "model/signal_table.h"
#include "prom/own_metrics.h"
#include "prom/remote_write.h"

namespace fleetlens {
namespace {

// They hold what was acknowledged, perhaps its only copy, so they are never removed.
void WarnOfOrphanedQueues(const std::string& folder, std::span<const PushTarget> targets) {
  for (const std::string& key : ListFolder(folder).value_or(std::vector<std::string>())) {
    const std::string path = JoinPath(folder, key);
    const auto files = ListRecordFiles(path);
    if (!files || files->empty() || std::ranges::count(targets, key, QueueKey) > 0) continue;
    LogWarning(
        "{} holds unsent samples for a target that is gone, or has another name or URL now; put that back as "
        "it was until they are sent, or delete the folder",
        path);
  }
}

}  // namespace

Outputs::Outputs(const OutputOptions& options)
    : labels_(options.labels), first_is_store_(options.first_is_store), host_(ShortHostName()) {}

Result<std::unique_ptr<Outputs>> Outputs::Open(const OutputOptions& options, const std::string& data_folder) {
  std::unique_ptr<Outputs> outputs(new Outputs(options));
  const std::string queues = JoinPath(data_folder, "forwarding");
  WarnOfOrphanedQueues(queues, options.remote_write);
  const auto open_queue = [&](const PushTarget& target) {
    return DiskQueue::Open(JoinPath(queues, QueueKey(target)), options.queue);
  };
  ASSIGN_OR_RETURN(outputs->pushers_, StartPushers(options.remote_write, PushRole::kServer, open_queue));
  if (options.cloudwatch.enabled()) {
    ASSIGN_OR_RETURN(outputs->cloudwatch_, cloudwatch::Publisher::Start(options.cloudwatch));
  }
  return outputs;
}

Outputs::~Outputs() {
  PushOwn(own_series_.End(std::max(Now(), last_published_ + 1ms)));
  FlushPushers(pushers_);
}

Status Outputs::Forward(std::string_view body, bool only_copy) {
  if (IsEmptyRequest(body)) return {};
  if (only_copy && pushers_.empty()) return Fail(ErrorCode::kUnavailable, "there is no remote_write target");
  if (only_copy) RETURN_IF_ERROR(pushers_.front()->PushOrRefuse({.exported = body}));
  for (const auto& pusher : std::span(pushers_).subspan(only_copy ? 1 : 0)) pusher->Push({.exported = body});
  return {};
}

void Outputs::PushOwn(std::string_view body) {
  if (body.empty()) return;
  for (const auto& pusher : pushers_) {
    if (first_is_store_ && pusher == pushers_.front()) {
      (void)pusher->PushOrRefuse({.exported = body});  // These must not displace what was acknowledged.
    } else {
      pusher->Push({.exported = body});
    }
  }
}

void Outputs::Publish(MetricSet& metrics, std::string_view cluster, Time now) {
  std::vector<Label> labels = {{"cluster", cluster}, {"instance", host_}, {"job", kServerJobLabel}};
  for (const auto& [name, value] : labels_) {
    std::erase_if(labels, [&name](const Label& label) { return label.name == name; });
    labels.push_back({name, value});
  }
  if (cloudwatch_) cloudwatch_->Offer(metrics, labels, now);
  if (!forwards()) return;
  WriteRequestBuilder builder;
  builder.Add(metrics, labels, now);
  const std::lock_guard lock(mutex_);
  last_published_ = now;
  PushOwn(own_series_.Follow("", builder.message(), now));
}

Status Outputs::Sync() {
  Status all;
  for (const auto& pusher : pushers_) {
    if (Status synced = pusher->Sync(); !synced) all = std::move(synced);
  }
  return all;
}

void Outputs::AddOwnMetrics(MetricSet& out) const {
  for (const auto& pusher : pushers_) AddPushMetrics(*pusher, out);
  if (cloudwatch_) cloudwatch_->AddOwnMetrics(out);
}

std::vector<OutputStatus> Outputs::status() const {
  std::vector<OutputStatus> all;
  all.reserve(pushers_.size() + 1);
  for (const auto& pusher : pushers_) all.push_back(pusher->status());
  if (cloudwatch_) all.push_back(cloudwatch_->status());
  return all;
}

}  // namespace fleetlens
