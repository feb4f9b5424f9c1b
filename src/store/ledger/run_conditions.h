// A search's filters as SQL over the table of runs.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "store/database.h"
#include "store/ledger/run_search.h"

namespace fleetlens {

// A WHERE clause with its parameters, of which ?1 is the present time. It borrows from `search`.
class RunConditions {
 public:
  RunConditions(const RunSearch& search, Time now);
  RunConditions(const RunConditions&) = delete;
  RunConditions& operator=(const RunConditions&) = delete;

  // Returns the placeholder of `value`.
  std::string Bind(SqlValue value);

  void Add(std::string_view condition);

  const std::string& sql() const { return sql_; }
  const std::vector<SqlValue>& parameters() const { return parameters_; }

 private:
  std::string BindCopy(std::string text) { return Bind(copies_.emplace_back(std::move(text))); }

  // What follows a column for it to be one of `values`. A single value lets an index give the order too.
  std::string OneOf(const std::vector<std::string>& values);

  std::string sql_ = "?1 NOT NULL";
  std::vector<SqlValue> parameters_;
  std::deque<std::string> copies_;
};

}  // namespace fleetlens
