// The settings of the long-running commands. docs/configuration.md lists them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agent/agent.h"
#include "cli/command_line.h"
#include "server/server.h"

namespace fleetlens {

enum class Program : uint8_t { kServer, kAgent, kBoth };

struct Config {
  ServerOptions server;
  AgentOptions agent;
  std::string token_file;        // For the agent's one target.
  std::string ca_file;           // For those of its targets that have none of their own.
  aws::ClientOptions agent_aws;  // The region, profile and environment of all that the agent sends to AWS.
  std::string nvidia_driver_root;
  bool once = false;
};

std::vector<Flag> FlagsOf(Program program);

// The defaults, then the file of --config, then the other flags.
Result<Config> LoadConfig(Program program, const Arguments& arguments);

}  // namespace fleetlens
