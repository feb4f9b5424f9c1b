#include "slurm/gres.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/bytes.h"
#include "base/text.h"

namespace fleetlens::slurm {
namespace {

// One item of a list: "gres/gpu:a100:2(IDX:0,3)" is {"gpu", 2, "IDX:0,3"}.
struct Gres {
  std::string_view name;
  int count = 1;
  std::string_view detail;
};

// Wider than any node.
using Small = uint16_t;

// Far more than a node has, MIG slices included. Those of the longest hostlist still add up to an int.
constexpr int kMostHeldGpus = 1024;

std::optional<int> AsCount(std::optional<int64_t> number) {
  return number >= 0 && std::in_range<int>(*number) ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

Gres ParseGres(std::string_view text) {
  Gres gres;
  text = Trim(text);
  if (const size_t open = text.rfind('('); text.ends_with(')') && open != std::string_view::npos) {
    gres.detail = text.substr(open + 1, text.size() - open - 2);
    text = text.substr(0, open);
  }
  if (!ConsumePrefix(text, "gres/")) ConsumePrefix(text, "gres:");
  gres.name = text.substr(0, text.find_first_of(":="));

  std::string_view count = gres.detail;
  if (!ConsumePrefix(count, "CNT:")) count = text.substr(text.find_last_of(":=") + 1);
  gres.count = ParseNumber<Small>(count).value_or(1);
  return gres;
}

// "2/8,0/8,-/8" has the shards held and in all for each GPU, with a dash where it is taken whole.
std::vector<GpuGrant> ShardGrants(std::string_view detail) {
  std::vector<GpuGrant> grants;
  int index = 0;
  for (const std::string_view fraction : Split(detail, ",")) {
    const auto [held_text, total_text] = Cut(fraction, "/");
    const int held = ParseNumber<Small>(held_text).value_or(0);
    const int total = ParseNumber<Small>(total_text).value_or(0);
    if (held > 0 && held <= total) grants.push_back({index, static_cast<double>(held) / total});
    ++index;
  }
  return grants;
}

std::vector<GpuGrant> WholeGrants(std::string_view detail) {
  std::vector<GpuGrant> grants;
  if (!ConsumePrefix(detail, "IDX:")) return grants;
  for (const int index : ParseIndices(detail).value_or(std::vector<int>())) grants.push_back({index});
  return grants;
}

std::optional<int64_t> ParseMemory(std::string_view text) {
  const auto bytes = ParseBytes(IsDigits(text) ? fmt::format("{}M", text) : std::string(text));
  // Zero is what Slurm writes where it does not hand out memory.
  return bytes.value_or(0) > 0 ? std::optional(*bytes) : std::nullopt;
}

}  // namespace

Tres ParseTres(std::string_view text) {
  Tres tres;
  std::optional<int64_t> typed_gpus;
  for (const std::string_view item : Split(text, ",")) {
    const auto [name, value] = Cut(item, "=");
    if (name == "cpu") tres.cpus = AsCount(ParseNumber<int64_t>(value));
    if (name == "mem") tres.memory_bytes = ParseMemory(value);
    if (name == "node") tres.nodes = AsCount(ParseNumber<int64_t>(value));
    if (name == "gres/gpu") tres.gpus = AsCount(ParseNumber<int64_t>(value));
    if (const auto count = ParseNumber<Small>(value); count && name.starts_with("gres/gpu:")) {
      typed_gpus = typed_gpus.value_or(0) + *count;
    }
  }
  // The typed counts repeat the untyped one.
  if (!tres.gpus) tres.gpus = AsCount(typed_gpus);
  return tres;
}

std::optional<int> CountGpus(std::string_view gres) {
  std::optional<int64_t> total;
  for (const std::string_view item : SplitOutsideBrackets(gres)) {
    if (const Gres parsed = ParseGres(item); parsed.name == "gpu") total = total.value_or(0) + parsed.count;
  }
  return AsCount(total);
}

HeldGpus ParseHeldGpus(std::string_view gres_detail) {
  int count = 0;
  std::vector<GpuGrant> grants;
  for (const std::string_view item : SplitOutsideBrackets(gres_detail)) {
    const Gres gres = ParseGres(item);
    const bool shared = gres.name == "shard" || gres.name == "mps";
    if (!shared && gres.name != "gpu") continue;
    const std::vector<GpuGrant> found = shared ? ShardGrants(gres.detail) : WholeGrants(gres.detail);
    if (shared && found.empty()) return {};
    count += found.empty() ? gres.count : static_cast<int>(found.size());
    if (count > kMostHeldGpus) return {};
    grants.insert(grants.end(), found.begin(), found.end());
  }
  if (std::ssize(grants) != count) grants.clear();
  std::ranges::sort(grants, {}, &GpuGrant::index);
  return {count, std::move(grants)};
}

std::optional<std::vector<int>> ParseIndices(std::string_view ranges) {
  std::vector<int> indices;
  for (const std::string_view range : Split(ranges, ",")) {
    const auto [low, high] = Cut(range, "-");
    const auto first = ParseNumber<Small>(low);
    const auto last = range.contains('-') ? ParseNumber<Small>(high) : first;
    if (!first || !last || *last < *first) return std::nullopt;
    // Only ranges that overlap can have more, and they could fill the memory.
    if (indices.size() + (*last - *first) > std::numeric_limits<Small>::max()) return std::nullopt;
    for (int index = *first; index <= *last; ++index) indices.push_back(index);
  }
  return indices;
}

}  // namespace fleetlens::slurm
