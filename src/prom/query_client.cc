#include "prom/query_client.h"

#include "base/periodic.h"

namespace fleetlens {
namespace {

constexpr Duration kFirstQueryPause = 250ms;
constexpr Duration kLongestQueryPause = 10s;

std::string UnixSecondsText(Time time) {
  return fmt::format("{}.{:03}", UnixMillis(time) / 1000, UnixMillis(time) % 1000);
}

}  // namespace

QueryClient::QueryClient(QueryOptions options, std::unique_ptr<RemoteClient> remote)
    : options_(std::move(options)), remote_(std::move(remote)) {}

Result<std::unique_ptr<QueryClient>> QueryClient::Open(QueryOptions options) {
  ASSIGN_OR_RETURN(auto remote, RemoteClient::Open(options.remote));
  return std::unique_ptr<QueryClient>(new QueryClient(std::move(options), std::move(remote)));
}

std::string QueryClient::RangeOf(Selector selector, Duration length) const {
  for (const auto& [name, value] : options_.labels) selector.push_back({name, "=", value});
  return FormatRange(selector, length);
}

// Prometheus 2 has a range's first instant in it, and others do not, so the range starts a little earlier.
Status QueryClient::Samples(const Selector& selector, TimeSpan span, const SeriesReceiver& receive) {
  return Ask("/api/v1/query",
             {{"query", RangeOf(selector, span.length() + 1ms)}, {"time", UnixSecondsText(span.to)}},
             receive);
}

Status QueryClient::LastInSteps(const Selector& selector, TimeSpan span, Duration step,
                                const SeriesReceiver& receive) {
  return InSteps("last_over_time", selector, span, step, receive);
}

Status QueryClient::CountInSteps(const Selector& selector, TimeSpan span, Duration step,
                                 const SeriesReceiver& receive) {
  return InSteps("count_over_time", selector, span, step, receive);
}

Result<bool> QueryClient::HasSamples(const Selector& selector, TimeSpan span) {
  bool found = false;
  const std::string query = fmt::format("count(last_over_time({}))", RangeOf(selector, span.length() + 1ms));
  RETURN_IF_ERROR(Ask("/api/v1/query", {{"query", query}, {"time", UnixSecondsText(span.to)}},
                      [&](const WrittenSeries&) { found = true; }));
  return found;
}

Status QueryClient::InSteps(std::string_view function, const Selector& selector, TimeSpan span, Duration step,
                            const SeriesReceiver& receive) {
  return Ask("/api/v1/query_range",
             {{"query", fmt::format("{}({})", function, RangeOf(selector, step))},
              {"start", UnixSecondsText(span.from + step)},
              {"end", UnixSecondsText(span.to)},
              {"step", fmt::format("{}", Seconds(step))}},
             receive);
}

Status QueryClient::Ask(std::string_view path, NameValuePairs form, const SeriesReceiver& receive) {
  // For Thanos and VictoriaMetrics; the others pass them over. A cached answer would hide late samples.
  form.insert(form.end(), {{"partial_response", "false"}, {"deny_partial_response", "1"}, {"nocache", "1"}});
  RETURN_IF_ERROR(TakeTurn());
  // A POST, since it needs no signing of a query string, and has no limit on its length.
  const auto response = remote_->Post(
      path, {{"content-type", "application/x-www-form-urlencoded"}, {"cache-control", "no-store"}},
      FormatQuery(form), options_.timeout, stop_.get_token());
  Status outcome = response ? ReadQueryReply(*response, receive) : std::unexpected(response.error());
  if (!outcome) {
    Error& error = outcome.error();
    if (error.code != ErrorCode::kInvalid) error.code = ErrorCode::kUnavailable;
    if (!error.message.contains(remote_->name()))
      error.message = fmt::format("{}: {}", remote_->name(), error.message);
    error.message.insert(0, "querying Prometheus: ");
  }
  EndTurn(outcome);
  return outcome;
}

Status QueryClient::TakeTurn() {
  const std::stop_token stop = stop_.get_token();
  std::unique_lock lock(mutex_);
  turn_ended_.wait(lock, stop, [&] { return outage_ || under_way_ < options_.concurrency; });
  if (stop.stop_requested()) return Fail(ErrorCode::kUnavailable, "the server is stopping");
  const Clock::time_point now = Clock::now();
  if (outage_ && (now < next_try_ || under_way_ > 0)) return std::unexpected(*outage_);
  ++under_way_;

  // A second's worth may start at once.
  next_start_ = std::max(next_start_, now - 1s) + Clock::duration(1s) / options_.rate;
  const auto wait = std::chrono::ceil<Duration>(next_start_ - now);
  lock.unlock();
  if (wait > 0s) SleepFor(wait, stop);
  return {};
}

void QueryClient::EndTurn(const Status& outcome) {
  const std::lock_guard lock(mutex_);
  --under_way_;
  if (outcome || outcome.error().code == ErrorCode::kInvalid) {
    outage_.reset();
  } else {
    pause_ = outage_ ? std::min(pause_ * 2, kLongestQueryPause) : kFirstQueryPause;
    next_try_ = Clock::now() + pause_;
    outage_ = outcome.error();
  }
  turn_ended_.notify_all();
}

}  // namespace fleetlens
