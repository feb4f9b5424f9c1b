// The text tables of squeue, sinfo and sacct. Slurm quotes nothing, and a name may hold any byte, so
// fields are told apart by separators that no user can know.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"

namespace fleetlens::slurm {

struct Separators {
  std::string field;
  std::string record;

  static Separators Random();
};

using Columns = std::span<const std::string_view>;

// One record. Its fields are views into the table's text.
class Row {
 public:
  Row(Columns columns, std::span<const std::string_view> fields) : columns_(columns), fields_(fields) {}

  // As printed; empty if there is no such column.
  std::string_view Raw(std::string_view column) const;

  // Also empty where Slurm printed a placeholder, like "(null)".
  std::string_view operator[](std::string_view column) const;

  // From seconds since the epoch, or from a local time like 2026-01-31T05:43:57.
  Result<std::optional<Time>> Timestamp(std::string_view column) const;

  // From "30:00", "1:30:00" or "2-03:00:00". Nothing for words like "UNLIMITED".
  std::optional<Duration> Limit(std::string_view column) const;

 private:
  Columns columns_;
  std::span<const std::string_view> fields_;
};

using RowReceiver = std::function<Status(const Row&)>;

// The value for the -O of squeue and sinfo that prints these columns uncut.
std::string FormatOption(Columns columns, const Separators& separators);

// Hands over each record of what FormatOption asked for, until `receive` fails.
Status ForEachRow(std::string_view text, Columns columns, const Separators& separators,
                  const RowReceiver& receive);

// The same for sacct, whose first line names the columns and whose records have no end mark. The names are
// put in lower case, and `required` must be among them. Errors start with "line N: ".
Status ForEachRowBelowHeader(std::string_view text, std::string_view delimiter, Columns required,
                             const RowReceiver& receive);

}  // namespace fleetlens::slurm
