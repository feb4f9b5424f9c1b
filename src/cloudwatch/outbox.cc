#include "cloudwatch/outbox.h"

#include <algorithm>
#include <iterator>

#include "base/text.h"

namespace fleetlens::cloudwatch {
namespace {

constexpr Duration kOldestDatum = std::chrono::days(13);  // CloudWatch takes none of over two weeks.
constexpr Duration kRejectionLasts = 1h;

}  // namespace

void Outbox::DropExcess() {
  for (; data_.size() > capacity_; data_.pop_front()) ++outcomes_.dropped;
}

void Outbox::Add(std::vector<aws::Datum> data) {
  const std::lock_guard lock(mutex_);
  std::ranges::move(data, std::back_inserter(data_));
  DropExcess();
}

void Outbox::PutBack(std::span<const aws::Datum> data) {
  const std::lock_guard lock(mutex_);
  data_.insert(data_.begin(), data.begin(), data.end());
  DropExcess();
}

std::vector<aws::Datum> Outbox::TakeSome(Time now) {
  const std::lock_guard lock(mutex_);
  std::vector<aws::Datum> taken;
  for (; !data_.empty() && taken.size() < aws::kMostDataInCall; data_.pop_front()) {
    aws::Datum& datum = data_.front();
    if (now - datum.time > kOldestDatum) {
      ++outcomes_.dropped;
    } else if (!rejections_.empty() && rejections_.contains(datum.metric->Key())) {
      ++outcomes_.rejected;
    } else {
      taken.push_back(std::move(datum));
    }
  }
  return taken;
}

Status Outbox::Send(const Put& put, std::span<const aws::Datum>& data, size_t count, Time now) {
  const aws::Answer<void> answer = put(data.first(count));
  if (!answer && !aws::BlamesData(answer.error())) return std::unexpected(answer.error());
  if (!answer && count > 1) {
    RETURN_IF_ERROR(Send(put, data, count / 2, now));
    return Send(put, data, count - count / 2, now);
  }
  if (!answer) rejections_[data.front().metric->Key()] = {now + kRejectionLasts, answer.error().message};
  data = data.subspan(count);
  const std::lock_guard lock(mutex_);
  (answer ? outcomes_.sent : outcomes_.rejected) += static_cast<int64_t>(count);
  return {};
}

Status Outbox::SendAll(const Put& put, Time now) {
  std::erase_if(rejections_, [now](const auto& entry) { return entry.second.until <= now; });
  for (auto taken = TakeSome(now); !taken.empty(); taken = TakeSome(now)) {
    std::span<const aws::Datum> left = taken;
    const Status sent = Send(put, left, aws::CountForOneCall(left), now);
    PutBack(left);
    RETURN_IF_ERROR(sent);
  }
  if (rejections_.empty()) return {};
  const auto& [key, rejection] = *rejections_.begin();
  return Invalid("CloudWatch rejects {}, which will be tried again within an hour; the first is {}: {}",
                 Counted(std::ssize(rejections_), "metric"), key, rejection.message);
}

size_t Outbox::waiting() const {
  const std::lock_guard lock(mutex_);
  return data_.size();
}

Outcomes Outbox::outcomes() const {
  const std::lock_guard lock(mutex_);
  return outcomes_;
}

}  // namespace fleetlens::cloudwatch
