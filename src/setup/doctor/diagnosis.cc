#include "setup/doctor/diagnosis.h"

#include <algorithm>
#include <array>

#include "base/hostlist.h"
#include "base/text.h"
#include "base/utf8.h"

namespace fleetlens::doctor {
namespace {

constexpr size_t kWidestNodeList = 200;

Diagnosis MakeDiagnosis(const Topic& topic, State state, std::string detail, std::string fix) {
  for (std::string* text : {&detail, &fix}) {
    if (!text->empty() && !text->ends_with('.') && !text->ends_with('?')) *text += '.';
  }
  return {std::string(topic.check), std::string(topic.subject), state, std::move(detail), std::move(fix)};
}

std::string ChecksIn(State state, std::span<const Diagnosis> diagnoses) {
  std::vector<std::string> checks;
  for (const Diagnosis& diagnosis : diagnoses) {
    if (diagnosis.state == state && std::ranges::count(checks, diagnosis.check) == 0)
      checks.push_back(diagnosis.check);
  }
  return Join(checks, ", ");
}

}  // namespace

std::string_view NameOf(State state) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"ok", "warning", "failing", "unchecked", "skipped"});
  return kNames.at(std::to_underlying(state));
}

Diagnosis Topic::Ok(std::string detail) const {
  return MakeDiagnosis(*this, State::kOk, std::move(detail), "");
}

Diagnosis Topic::Warning(std::string detail, std::string fix) const {
  return MakeDiagnosis(*this, State::kWarning, std::move(detail), std::move(fix));
}

Diagnosis Topic::Failing(std::string detail, std::string fix) const {
  return MakeDiagnosis(*this, State::kFailing, std::move(detail), std::move(fix));
}

Diagnosis Topic::Unchecked(std::string_view reason, std::string fix) const {
  return MakeDiagnosis(*this, State::kUnchecked, fmt::format("Not checked, because {}", reason),
                       std::move(fix));
}

Diagnosis Topic::Skipped(std::string_view reason, std::string fix) const {
  Diagnosis diagnosis = Unchecked(reason, std::move(fix));
  diagnosis.state = State::kSkipped;
  return diagnosis;
}

Diagnosis Topic::Failing(const Error& error, std::string otherwise) const {
  const auto [cause, advice] = CauseAndAdvice(error.message);
  if (advice.empty()) return Failing(std::string(cause), std::move(otherwise));
  return Failing(std::string(cause), ToUpper(advice.substr(0, 1)).append(advice.substr(1)));
}

std::pair<std::string_view, std::string_view> CauseAndAdvice(std::string_view message) {
  // What another program said is quoted in parentheses, and may have semicolons of its own.
  int depth = 0;
  for (size_t i = 0; i < message.size(); ++i) {
    if (message[i] == '(') ++depth;
    if (message[i] == ')' && depth > 0) --depth;
    if (depth == 0 && message.substr(i).starts_with("; "))
      return {message.substr(0, i), message.substr(i + 2)};
  }
  return {message, ""};
}

std::string SomeNodes(std::vector<std::string> names) {
  std::ranges::sort(names, NaturalLess);
  return Ellipsize(CompressHostlist(names), kWidestNodeList);
}

JsonObject ToJson(const Diagnosis& diagnosis) {
  JsonObject object;
  object.Add("check", diagnosis.check).AddOrNull("subject", diagnosis.subject);
  object.Add("state", NameOf(diagnosis.state)).Add("detail", diagnosis.detail);
  object.AddOrNull("fix", diagnosis.fix).AddOrNull("last_success", diagnosis.last_success);
  return object;
}

Status Conclude(std::span<const Diagnosis> diagnoses) {
  if (const std::string failing = ChecksIn(State::kFailing, diagnoses); !failing.empty())
    return Fail(ErrorCode::kFailed, "failing: {}", failing);
  if (const std::string unchecked = ChecksIn(State::kUnchecked, diagnoses); !unchecked.empty())
    return Fail(ErrorCode::kNotFound, "nothing is seen to fail, but these were not checked: {}", unchecked);
  return {};
}

}  // namespace fleetlens::doctor
