#include "server/api/parameters.h"

#include <algorithm>

#include "base/hostlist.h"
#include "base/text.h"

namespace fleetlens {
namespace {

constexpr size_t kMostHostsInQuery = 100'000;

}  // namespace

Result<Parameters> Parameters::Parse(std::string_view query, const std::vector<std::string_view>& known) {
  Parameters parameters;
  ASSIGN_OR_RETURN(parameters.pairs_, ParseQuery(query));
  for (const auto& [name, value] : parameters.pairs_) {
    if (std::ranges::find(known, name) != known.end()) {
      // An empty filter is most likely a variable that was not set, and would pass everything.
      if (value.find_first_not_of(" ,") == std::string::npos) return Invalid("{}: it cannot be empty", name);
      continue;
    }
    if (known.empty()) return Invalid("{}: this route takes no parameters", name);
    return Invalid("{}: there is no such parameter; did you mean '{}'?", name, Nearest(name, known));
  }
  return parameters;
}

std::vector<std::string> Parameters::List(std::string_view name) const {
  std::vector<std::string> items;
  for (const auto& [key, value] : pairs_) {
    if (key != name) continue;
    for (const std::string_view item : SplitOutsideBrackets(value)) {
      if (!Trim(item).empty()) items.emplace_back(Trim(item));
    }
  }
  return items;
}

Result<std::vector<std::string>> Parameters::Hosts(std::string_view name) const {
  auto hosts = ExpandHostlist(Join(List(name), ","), kMostHostsInQuery);
  if (!hosts) return Wrap(name, hosts.error());
  return hosts;
}

Result<std::optional<Time>> Parameters::Moment(std::string_view name, Time now) const {
  if (Text(name).empty()) return std::nullopt;
  const auto time = ParseTime(Text(name), now);
  if (!time) return Wrap(name, time.error());
  return *time;
}

Result<std::pair<std::optional<Time>, std::optional<Time>>> Parameters::Period(Time now) const {
  ASSIGN_OR_RETURN(const auto since, Moment("since", now));
  ASSIGN_OR_RETURN(const auto until, Moment("until", now));
  if (since && until && *until < *since) return Invalid("until: it is before since");
  return std::pair(since, until);
}

Result<Duration> Parameters::Length(std::string_view name, Duration otherwise) const {
  if (Text(name).empty()) return otherwise;
  const auto length = ParseDuration(Text(name));
  if (!length) return Wrap(name, length.error());
  if (*length <= 0s) return Invalid("{}: it must be longer than zero", name);
  return *length;
}

Result<bool> Parameters::Switch(std::string_view name, bool otherwise) const {
  const std::string text = Text(name);
  if (text.empty()) return otherwise;
  if (text != "true" && text != "false") return Invalid("{}: '{}' is neither true nor false", name, text);
  return text == "true";
}

Result<int> Parameters::Count(std::string_view name, int otherwise, int most) const {
  if (List(name).size() > 1) return Invalid("{}: give one number", name);
  if (Text(name).empty()) return otherwise;
  const int count = ParseNumber<int>(Text(name)).value_or(0);
  if (count < 1 || count > most)
    return Invalid("{}: '{}' is not a number from 1 to {}", name, Text(name), most);
  return count;
}

}  // namespace fleetlens
