// What doctor says of one link of the chain. docs/doctor.md lists the checks.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_object.h"
#include "base/result.h"
#include "base/time.h"

namespace fleetlens::doctor {

enum class State : uint8_t {
  kOk,
  kWarning,    // It works, with something missing or about to break.
  kFailing,    // Something is being lost.
  kUnchecked,  // It applies here, and something kept us from finding out.
  kSkipped,    // It does not apply here, or is never tried.
};

std::string_view NameOf(State state);

struct Diagnosis {
  std::string check;    // Permanent, like "nvidia".
  std::string subject;  // Which one, where a check has several: a URL, a folder, an IAM action.
  State state{};
  std::string detail;
  std::string fix;  // Never empty for a warning or a failure.
  std::optional<Time> last_success;
};

using Diagnoses = std::vector<Diagnosis>;

// Makes the diagnoses of one check. `reason` goes on from "Not checked, because".
struct Topic {
  std::string_view check;
  std::string_view subject;

  Diagnosis Ok(std::string detail) const;
  Diagnosis Warning(std::string detail, std::string fix) const;
  Diagnosis Failing(std::string detail, std::string fix) const;
  Diagnosis Unchecked(std::string_view reason, std::string fix = "") const;
  Diagnosis Skipped(std::string_view reason, std::string fix = "") const;

  // Errors end in their advice, after a semicolon. That becomes the fix, or `otherwise` if there is none.
  Diagnosis Failing(const Error& error, std::string otherwise) const;
};

// An error's message before and after the semicolon that starts its advice.
std::pair<std::string_view, std::string_view> CauseAndAdvice(std::string_view message);

// Names in Slurm's short way, cut to fit a line.
std::string SomeNodes(std::vector<std::string> names);

JsonObject ToJson(const Diagnosis& diagnosis);

// For the exit status: kFailed if any fails, else kNotFound if any is unchecked.
Status Conclude(std::span<const Diagnosis> diagnoses);

}  // namespace fleetlens::doctor
