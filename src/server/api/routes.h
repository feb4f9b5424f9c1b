// The server's HTTP interface, which docs/openapi.yaml describes.
#pragma once

#include "alert/alerter.h"
#include "model/series_source.h"
#include "net/http.h"
#include "server/access/access.h"
#include "server/cloud/cloud.h"
#include "server/outputs.h"
#include "server/receiver.h"
#include "server/scheduler.h"
#include "store/ledger/ledger.h"

namespace fleetlens {

namespace backup {
class Daily;
}
class Bookkeeper;
class LedgerMetrics;
class Scaling;

// The parts of the server that answers are made from. All are thread-safe.
struct Services {
  Ledger& ledger;
  const SeriesSource& series;
  const Scheduler& scheduler;
  Receiver& receiver;
  const Outputs& outputs;
  Access& access;
  Cloud& cloud;
  Alerter& alerter;
  const Scaling& scaling;
  const Bookkeeper& bookkeeper;
  LedgerMetrics& ledger_metrics;
  const backup::Daily& backups;
  std::string_view data_folder;  // Absolute.
};

// Whether answering it takes next to no work and no waiting: a probe, or one round of a node's samples.
bool IsQuick(const Services& services, const HttpRequest& request);

HttpResponse Route(const Services& services, const HttpRequest& request, Time now);

}  // namespace fleetlens
