// write_load NODES START JOBS: what the agents of simulated 8-GPU nodes send, every 15 s from the Unix time
// START on, for as long as it is read. Each node has JOBS jobs of its own, whose ids count from 1. Each
// request is a line "NODE MILLISECONDS SAMPLES BYTES" and then its body.
#include <fmt/core.h>

#include <cstdio>
#include <list>

#include "base/text.h"
#include "demo/simulated_agent.h"

namespace fleetlens::demo {
namespace {

constexpr Duration kInterval = 15s;
constexpr Duration kAgeOfJobs = 1h;  // So that they are past their quiet start.

bool Print(int node, Time time, WriteRequestBuilder& request) {
  const size_t samples = SplitMessage(request.message()).size();
  const std::string body = request.Finish();
  fmt::print("{} {} {} {}\n", node, UnixMillis(time), samples, body.size());
  return std::fwrite(body.data(), 1, body.size(), stdout) == body.size();
}

void PrintLoad(int nodes, Time start, int jobs_on_node) {
  const TimeSpan life{start - kAgeOfJobs, start + 48h};
  const int devices = kP5.devices / jobs_on_node;
  std::list<SimulatedAgent> agents;
  std::list<SimulatedRun> runs;
  for (uint64_t serial = 1; std::ssize(agents) < nodes; ++serial) {
    const Machine machine{
        .node = fmt::format("gpu-{}", serial), .type = &kP5, .serial = serial, .booted = life.from};
    // While it makes history, an agent sends only the series that a server keeps.
    SimulatedAgent& agent = agents.emplace_back(machine, life.to);
    for (int place = 0; place < jobs_on_node; ++place) {
      const size_t id = runs.size() + 1;
      const RunRequest job{
          .job_id = std::to_string(id), .seats = {{machine, place * devices, devices}}, .span = life};
      agent.Admit(runs.emplace_back(SimulateRun(id, job)));
    }
  }

  WriteRequestBuilder request;
  for (Time round = start; round < life.to; round += kInterval) {
    int node = 0;
    for (SimulatedAgent& agent : agents) {
      const Time time = round + kInterval * node / nodes;
      agent.Sample(time);
      agent.MoveSamplesTo(request, time);
      if (!Print(node++, time, request)) return;
    }
  }
}

}  // namespace
}  // namespace fleetlens::demo

int main(int argc, char** argv) {
  const auto number = [&](int i) {
    return i < argc ? fleetlens::ParseNumber<int64_t>(argv[i]).value_or(0) : 0;
  };
  const auto nodes = static_cast<int>(number(1));
  const auto jobs = static_cast<int>(number(3));
  if (nodes < 1 || number(2) < 1 || jobs < 1 || jobs > fleetlens::demo::kP5.devices) {
    fmt::print(stderr, "usage: write_load NODES START JOBS\n");
    return 2;
  }
  fleetlens::demo::PrintLoad(nodes, fleetlens::FromUnixSeconds(number(2)), jobs);
}
