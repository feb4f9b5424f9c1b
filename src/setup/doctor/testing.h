#pragma once

#include <ostream>
#include <string>

#include "setup/doctor/diagnosis.h"
#include "support/testing.h"

namespace fleetlens::doctor {

inline void PrintTo(const Diagnosis& diagnosis, std::ostream* out) { *out << ToJson(diagnosis).Text(); }

// A diagnosis in that state, with those words in its detail and its fix.
inline auto Is(State state, const std::string& detail, const std::string& fix = "") {
  return testing::AllOf(testing::Field(&Diagnosis::state, state),
                        testing::Field(&Diagnosis::detail, testing::HasSubstr(detail)),
                        testing::Field(&Diagnosis::fix, testing::HasSubstr(fix)));
}

}  // namespace fleetlens::doctor
