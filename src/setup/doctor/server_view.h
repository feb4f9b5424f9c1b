// What the server's answers tell: of itself, of this user's token, of clocks and of the nodes.
#pragma once

#include <optional>
#include <string>

#include "base/json.h"
#include "setup/doctor/diagnosis.h"

namespace fleetlens::doctor {

constexpr Topic kServer{"server"};

struct ServerFacts {
  std::string url;
  bool is_local = false;     // It should run on this machine.
  bool only_pushed = false;  // The agent pushes to it, and nothing says that users here read from it.
  bool slurm_here = false;   // This machine has a slurm.conf.

  // The answers of /api/v1/. Each is asked for only if the one before it came.
  Result<Document> session;
  Result<Document> status;
  Result<Document> nodes;
  TimeSpan asked;  // By this machine's clock, when the session was asked for and when it came.
};

Diagnoses JudgeServer(const ServerFacts& facts);

}  // namespace fleetlens::doctor
