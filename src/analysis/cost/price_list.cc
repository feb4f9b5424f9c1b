#include "analysis/cost/price_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/cost/price_cell.h"
#include "analysis/cost/price_table.h"
#include "base/text.h"
#include "base/utf8.h"

namespace fleetlens {
namespace {

using enum PriceColumn;

// Reads the rows of one table into a list.
class ListReader {
 public:
  explicit ListReader(const PriceTable& table) : table_(table) {
    for (const CsvRow& row : table.rows) {
      if (IsRemark(row)) continue;
      for (const PriceColumn column : {kPrice, kSpotPrice, kMemory})
        marks_.LearnFrom(table.Cell(row, column));
    }
  }

  Result<PriceList> Read() {
    RETURN_IF_ERROR(NoteCurrency(table_.header));
    for (const CsvRow& row : table_.rows) {
      if (IsRemark(row)) continue;
      ASSIGN_OR_RETURN(const InstanceType type, ReadRow(row));
      RETURN_IF_ERROR(CheckColumns(row, type));
      RETURN_IF_ERROR(NoteCurrency(row));
      RETURN_IF_ERROR(Add(row, type));
    }
    PriceList list{.currency = currency_};
    for (auto& [name, entry] : entries_) list.types.push_back(std::move(entry.type));
    return list;
  }

 private:
  struct Entry {
    InstanceType type;
    int64_t line = 0;
  };

  std::unexpected<Error> Refuse(const CsvRow& row, PriceColumn column, std::string_view why) const {
    return Invalid("line {}: '{}' {}", row.line, Ellipsize(Printable(table_.Cell(row, column)), 60), why);
  }

  // A subtitle, a footnote, a total or the header once more.
  bool IsRemark(const CsvRow& row) const {
    const std::string name = ToLower(table_.Cell(row, kType));
    if (IsInstanceTypeName(name)) return false;
    if (row.cells == table_.header.cells) return true;
    if (name.contains("total") || name == "sum" || name == "average") return true;
    // A row with another separator than the rest is one cell that starts with a type.
    if (IsInstanceTypeName(name.substr(0, name.find_first_of(",;\t| ")))) return false;
    return !ParseHourlyPrice(table_.Cell(row, kPrice), {.point = true}) &&
           !ParseHourlyPrice(table_.Cell(row, kPrice), {.comma = true}) &&
           std::ranges::none_of(row.cells, [](const std::string& cell) { return IsInstanceTypeName(cell); });
  }

  template <typename T, typename Parser>
  Status ReadCell(const CsvRow& row, PriceColumn column, std::optional<T>& into, Parser parse) const {
    const std::string_view cell = table_.Cell(row, column);
    if (SaysNothing(cell)) return {};
    const Result<T> value = parse(cell, marks_);
    if (!value) return Refuse(row, column, value.error().message);
    into = *value;
    return {};
  }

  Result<InstanceType> ReadRow(const CsvRow& row) const {
    InstanceType type{.name = ToLower(table_.Cell(row, kType))};
    // Slurm lets a site give its own machines any type.
    if (type.name.empty() ||
        type.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") != std::string::npos) {
      return Refuse(row, kType, "is not an instance type; give it a cell of its own, like c5.large");
    }
    RETURN_IF_ERROR(ReadCell(row, kPrice, type.hourly_price, ParseHourlyPrice));
    RETURN_IF_ERROR(ReadCell(row, kSpotPrice, type.hourly_spot_price, ParseHourlyPrice));
    RETURN_IF_ERROR(ReadCell(row, kMemory, type.memory_bytes, [&](std::string_view cell, DecimalMarks marks) {
      return ParseMemory(cell, table_.memory_unit, marks);
    }));
    std::optional<double> vcpus;
    RETURN_IF_ERROR(ReadCell(row, kVcpus, vcpus, ParseCount));
    if (vcpus && (*vcpus < 1 || *vcpus != std::floor(*vcpus))) {
      return Refuse(row, kVcpus,
                    "is not a number of vCPUs; correct it, or the header if it is something else");
    }
    if (vcpus) type.vcpus = static_cast<int>(*vcpus);
    // A model's name, like "A100", does not say how many there are.
    if (ToLower(table_.Cell(row, kAccelerators)).find_first_of("abcdefghijklmnopqrstuvwxyz") != 0) {
      RETURN_IF_ERROR(ReadCell(row, kAccelerators, type.accelerators, ParseCount));
    }
    return type;
  }

  // Catches cells that are numbers, but not those that their columns are taken for.
  Status CheckColumns(const CsvRow& row, const InstanceType& type) const {
    const Hardware known = HardwareOf(type.name);
    const bool has_header = !table_.header.cells.empty();
    if (const auto price = table_.columns.find(kPrice); price != table_.columns.end()) {
      const std::string_view whole = row.cell(price->second);
      const std::string_view next = row.cell(price->second + 1);
      const bool spilled = (has_header && row.cells.size() > table_.header.cells.size()) ||
                           (next.size() > 1 && next.starts_with('0'));
      if (spilled && IsDigits(whole) && IsDigits(next)) {
        return Invalid("line {0}: '{1},{2}' can be one price or two cells; write {1}.{2}", row.line, whole,
                       next);
      }
    }
    // Half as many are there with hyper-threading off.
    if (!has_header && type.vcpus && known.vcpus && type.vcpus != known.vcpus &&
        2 * *type.vcpus != known.vcpus) {
      return Refuse(row, kVcpus,
                    fmt::format("stands where vCPUs do, but {} has {}; add a header that names the columns, "
                                "and write prices with a decimal point",
                                type.name, *known.vcpus));
    }
    if (known.memory_bytes && type.memory_bytes > 100 * *known.memory_bytes) {
      return Refuse(
          row, kMemory,
          fmt::format("is far more than the {} of {}; put its unit in the heading, like 'memory (MiB)'",
                      FormatBytes(static_cast<double>(*known.memory_bytes)), type.name));
    }
    return {};
  }

  Status NoteCurrency(const CsvRow& row) {
    const std::string_view stated = &row == &table_.header ? "" : table_.Cell(row, kCurrency);
    // A sign like "€" has three bytes too.
    const bool is_code = stated.size() == 3 && !SaysNothing(stated) &&
                         ToLower(stated).find_first_not_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos;
    for (const PriceColumn column : {kCurrency, kPrice, kSpotPrice}) {
      const std::string_view cell = table_.Cell(row, column);
      const std::string currency = column == kCurrency && is_code ? ToUpper(stated) : CurrencyIn(cell);
      // Several countries write "$".
      if (currency.empty() || (cell.contains('$') && currency_.ends_with('D'))) continue;
      if (!currency_.empty() && currency != currency_) {
        return Refuse(
            row, column,
            fmt::format("is in {}, and what comes before in {}; use one currency", currency, currency_));
      }
      currency_ = currency;
    }
    return {};
  }

  Status Add(const CsvRow& row, const InstanceType& type) {
    auto& [listed, line] = entries_.try_emplace(type.name, type, row.line).first->second;
    for (const auto& [column, price] : {std::pair(kPrice, &InstanceType::hourly_price),
                                        std::pair(kSpotPrice, &InstanceType::hourly_spot_price)}) {
      if (!(listed.*price)) listed.*price = type.*price;
      if (type.*price && type.*price != listed.*price) {
        return Refuse(row, column,
                      fmt::format("is a second price for {}, which line {} has at {}; keep one of the rows",
                                  type.name, line, *(listed.*price)));
      }
    }
    if (!listed.vcpus) listed.vcpus = type.vcpus;
    if (!listed.memory_bytes) listed.memory_bytes = type.memory_bytes;
    if (!listed.accelerators) listed.accelerators = type.accelerators;
    return {};
  }

  const PriceTable& table_;
  DecimalMarks marks_;
  std::string currency_;
  std::map<std::string, Entry> entries_;
};

template <typename T>
std::string CellOf(const std::optional<T>& value) {
  return value ? fmt::to_string(*value) : "";
}

}  // namespace

const InstanceType* PriceList::Find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(types, name, {}, &InstanceType::name);
  return found != types.end() && found->name == name ? &*found : nullptr;
}

Hardware PriceList::HardwareOf(std::string_view name) const {
  const InstanceType* listed = Find(name);
  return listed != nullptr ? fleetlens::HardwareOf(*listed) : fleetlens::HardwareOf(name);
}

Result<PriceList> ParsePriceList(std::string_view text) {
  ASSIGN_OR_RETURN(const PriceTable table, FindPriceTable(DecodeSpreadsheet(text)));
  return ListReader(table).Read();
}

std::string FormatPriceList(const PriceList& list) {
  std::string text = "type,price,spot price,vcpus,memory (GiB),accelerators,currency\n";
  for (const InstanceType& type : list.types) {
    const std::string memory =
        type.memory_bytes ? fmt::to_string(static_cast<double>(*type.memory_bytes) / kGiB) : "";
    text += fmt::format("{},{},{},{},{},{},{}\n", type.name, CellOf(type.hourly_price),
                        CellOf(type.hourly_spot_price), CellOf(type.vcpus), memory, CellOf(type.accelerators),
                        list.currency);
  }
  return text;
}

}  // namespace fleetlens
