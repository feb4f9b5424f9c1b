// Clues in the ledger.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/clue.h"
#include "store/database.h"

namespace fleetlens {

// Says whether the ledger changed. A clue that it has already, from whatever file, is at most corrected:
// its time, if this one's zone is not just assumed; its end, if this one's is later; and what it lacked.
Result<bool> SaveClue(Database& database, const Clue& clue);

// For a kSeen clue from a source that is polled: it lengthens the source's last clue about the node if that
// has the same instance, and is saved as a new one if not.
Status SaveSighting(Database& database, const Clue& clue);
Result<std::optional<Clue>> LoadLastSighting(Database& database, std::string_view node, Witness witness);

// The ledger's clues, and the agents' observations as clues, for the length of one transaction.
class LedgerClues final : public ClueSource {
 public:
  static Result<LedgerClues> Load(Database& database);

  Result<std::vector<Clue>> OfNode(std::string_view node) const override;
  Result<std::vector<Clue>> OfInstance(std::string_view instance_id) const override;
  Result<std::vector<Clue>> OfAddress(std::string_view address) const override;
  Result<std::vector<Clue>> OfJob(std::string_view id) const override;

  // Those of OfNode that tell which instance it was, without the many that are about jobs alone.
  Result<std::vector<Clue>> OfInstancesOfNode(std::string_view node) const;

  // The name in Slurm of the node whose agent goes by `host`.
  std::string NodeNamed(std::string_view host) const;

 private:
  explicit LedgerClues(Database& database) : database_(&database) {}

  // Each takes a condition on ?1.
  Status AddStored(std::string_view condition, std::string_view value, std::vector<Clue>& clues) const;
  Status AddObserved(std::string_view condition, std::string_view value, std::vector<Clue>& clues) const;

  Result<std::vector<Clue>> OfNodeWhere(std::string_view condition, std::string_view node) const;

  Database* database_;
  std::map<std::string, std::vector<std::string>> aliases_;
  std::map<std::string, std::string, std::less<>> owners_;  // By alias.
};

}  // namespace fleetlens
