// A real server that watches a simulated cluster.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "base/log.h"
#include "demo/cluster.h"
#include "demo/demo_folder.h"
#include "demo/simulated_scheduler.h"
#include "prom/push_target.h"
#include "server/server.h"

namespace fleetlens::demo {

struct DemoOptions {
  ListenAddress listen = ServerOptions().listen;
  std::string data_folder;  // Empty for a temporary one.
  uint64_t seed = 1;
  PushTarget push;  // If it has a URL, it gets the live samples and the server's own metrics.
  AccessOptions access;
  std::string external_url;
};

class Demo {
 public:
  // Takes the history through the server under the simulation's clock, and then serves and goes on by the
  // real one until it is destroyed. Null if `interrupted`, which is asked often, says so before that.
  static Result<std::unique_ptr<Demo>> Start(const DemoOptions& options,
                                             const std::function<bool()>& interrupted);

  ListenAddress address() const { return server_->address(); }

 private:
  Demo(std::unique_ptr<DemoFolder> folder, uint64_t seed, Time history_end);

  Status OpenServer(const ListenAddress& listen, const DemoOptions& chosen);
  Status Serve(bool pushes);
  void GoOn(const std::stop_token& stop);

  std::unique_ptr<DemoFolder> folder_;
  Cluster cluster_;
  std::unique_ptr<Server> server_;
  SimulatedScheduler* scheduler_ = nullptr;  // The server's.
  OutcomeLog log_{"delivering simulated samples"};
  std::jthread thread_;
};

}  // namespace fleetlens::demo
