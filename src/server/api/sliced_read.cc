#include "server/api/sliced_read.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace fleetlens {
namespace {

constexpr Duration kLongestSlice = 24h;
constexpr ptrdiff_t kNodesInSlice = 100;

// A slice is some whole buckets, or a part of one.
Time EndOfSlice(const SeriesQuery& query, Time from, Duration longest) {
  const Time end_of_bucket = from - (from - query.span.from) % query.step + query.step;
  const Time end = query.step <= longest ? from + longest / query.step * query.step
                                         : std::min(from + longest, end_of_bucket);
  return std::min(end, query.span.to);
}

// Puts series together from their slices, which must come oldest first.
class Splicer {
 public:
  explicit Splicer(const SeriesQuery& query) : query_(query) {}

  void Add(Series slice) {
    const auto [place, is_new] =
        places_.try_emplace({slice.node, slice.signal, slice.subject, slice.details}, all_.size());
    buckets_ += std::ssize(slice.buckets);
    if (is_new) return all_.push_back(std::move(slice));
    std::vector<Bucket>& buckets = all_[place->second].buckets;
    auto rest = slice.buckets.begin();
    if (IndexOf(*rest) == IndexOf(buckets.back())) {
      buckets.back().Append(*rest++);
      --buckets_;
    }
    buckets.insert(buckets.end(), rest, slice.buckets.end());
  }

  int64_t buckets() const { return buckets_; }
  std::vector<Series> Take() { return std::move(all_); }

 private:
  int64_t IndexOf(const Bucket& bucket) const { return (bucket.first_time - query_.span.from) / query_.step; }

  const SeriesQuery& query_;
  std::map<std::tuple<std::string, Signal, std::string, std::vector<std::string>>, size_t> places_;
  std::vector<Series> all_;
  int64_t buckets_ = 0;
};

}  // namespace

Result<std::optional<std::vector<Series>>> ReadInSlices(const SeriesSource& source, const SeriesQuery& query,
                                                        int64_t most_buckets) {
  // A node that is named twice would be added to itself.
  std::vector<std::string> nodes;
  for (const std::string& node : query.nodes) {
    if (std::ranges::find(nodes, node) == nodes.end()) nodes.push_back(node);
  }
  Splicer splicer(query);
  SeriesQuery slice = query;
  // Another program makes the buckets itself, and each question to it is dear.
  const Duration longest = source.health().remote ? query.span.length() + query.step : kLongestSlice;
  slice.step = std::min(query.step, longest);
  for (auto first = nodes.begin(); first != nodes.end(); first += std::ssize(slice.nodes)) {
    slice.nodes.assign(first, first + std::min(kNodesInSlice, nodes.end() - first));
    for (Time from = query.span.from; from < query.span.to; from = slice.span.to) {
      slice.span = {from, EndOfSlice(query, from, longest)};
      RETURN_IF_ERROR(source.Read(slice, [&](Series series) {
        if (splicer.buckets() <= most_buckets) splicer.Add(std::move(series));
      }));
      if (splicer.buckets() > most_buckets) return std::nullopt;
    }
  }
  return splicer.Take();
}

}  // namespace fleetlens
