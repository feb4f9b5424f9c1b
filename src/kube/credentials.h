#pragma once

#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "kube/connection.h"

namespace fleetlens::kube {

struct Credential {
  std::string token;
  std::string certificate_pem;
  std::string key_pem;
  std::optional<Time> expiry;
};

// What an exec plugin prints. An error quotes none of it.
Result<Credential> ParseExecCredential(std::string_view output);

// The credential of a connection as it stands, for all its clients. Thread-safe.
class Credentials {
 public:
  explicit Credentials(Connection connection) : connection_(std::move(connection)) {}

  const Connection& connection() const { return connection_; }

  // A plugin is run again when its credential is about to expire, or has been refused.
  Result<Credential> Get(Time now, const std::stop_token& stop);
  void NoteRefusal();

 private:
  const Connection connection_;
  std::mutex mutex_;
  std::optional<Credential> of_plugin_;
};

}  // namespace fleetlens::kube
