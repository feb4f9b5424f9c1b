#pragma once

#include "cli/doctor_survey.h"

namespace fleetlens {

struct DoctorOptions {
  Duration timeout = 15s;  // Of each call.
  bool ask_slurm = false;  // Also from a compute node.
};

// Runs the checks that apply, and lists the others as skipped, in the order in which samples travel. It takes
// little more than twice the timeout at most. An error is a mistake in the client's flags.
Result<doctor::Diagnoses> RunDoctorChecks(const Survey& survey, const Arguments& arguments,
                                          const DoctorOptions& options);

}  // namespace fleetlens
