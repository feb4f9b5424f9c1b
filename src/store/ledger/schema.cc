#include "store/ledger/schema.h"

#include <array>

#include "store/ledger/migrations/10_orders.h"
#include "store/ledger/migrations/1_runs.h"
#include "store/ledger/migrations/2_clues.h"
#include "store/ledger/migrations/3_findings.h"
#include "store/ledger/migrations/4_alerts.h"
#include "store/ledger/migrations/5_waste.h"
#include "store/ledger/migrations/6_history.h"
#include "store/ledger/migrations/7_stock_hosts.h"
#include "store/ledger/migrations/8_pods.h"
#include "store/ledger/migrations/9_listings.h"

namespace fleetlens {

const Schema& LedgerSchema() {
  // Times are milliseconds since the epoch. To change the schema, append a script: never edit one.
  static constexpr std::array kMigrations = {
      migrations::kRuns,     migrations::kClues,   migrations::kFindings,   migrations::kAlerts,
      migrations::kWaste,    migrations::kHistory, migrations::kStockHosts, migrations::kPods,
      migrations::kListings, migrations::kOrders};
  static constexpr Schema kSchema{.application_id = 0x464c4c47, .migrations = kMigrations};  // "FLLG"
  return kSchema;
}

}  // namespace fleetlens
