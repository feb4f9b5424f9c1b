#include "slurm/saved_table.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/csv.h"
#include "base/text.h"
#include "slurm/accounting_record.h"

namespace fleetlens::slurm {
namespace {

enum class Shape : uint8_t {
  kIgnored,  // Not read, and one word.
  kComment,  // Not read, and any text.
  kName,     // Any text.
  kWord,
  kNumeric,  // Starts with a digit, or is a word like "Unknown".
  kState,
  kNodes,
  kResources,
};

struct Column {
  std::string_view name;
  Shape shape;
};

using enum Shape;

constexpr auto kColumns = std::to_array<Column>({
    {"jobid", kNumeric},
    {"jobidraw", kNumeric},
    {"submit", kNumeric},
    {"start", kNumeric},
    {"end", kNumeric},
    {"elapsed", kNumeric},
    {"elapsedraw", kNumeric},
    {"suspended", kNumeric},
    {"timelimit", kNumeric},
    {"timelimitraw", kNumeric},
    {"exitcode", kNumeric},
    {"uid", kNumeric},
    {"ncpus", kNumeric},
    {"alloccpus", kNumeric},
    {"nnodes", kNumeric},
    {"allocnodes", kNumeric},
    {"reqmem", kNumeric},
    {"state", kState},
    {"nodelist", kNodes},
    {"alloctres", kResources},
    {"reqtres", kResources},
    {"allocgres", kResources},
    {"reqgres", kResources},
    {"cluster", kWord},
    {"user", kWord},
    {"account", kWord},
    {"partition", kWord},
    {"qos", kWord},
    {"sluid", kWord},
    {"jobname", kName},
    {"comment", kComment},
    {"admincomment", kComment},
    {"systemcomment", kComment},
    {"constraints", kComment},
    {"submitline", kComment},
    {"workdir", kComment},
    {"extra", kComment},
    {"flags", kComment},
    {"stdout", kComment},
    {"stderr", kComment},
});

constexpr auto kNumericWords = std::to_array<std::string_view>(
    {"", "unknown", "none", "n/a", "unlimited", "partition_limit", "invalid"});

constexpr size_t kLongestDelimiter = 16;
constexpr int kMostFittingSteps = 20'000;
constexpr size_t kMostFittedColumns = 1000;  // sacct has about 130, and the Fitter calls itself for each.

Shape ShapeOf(std::string_view name) {
  const auto* column = std::ranges::find(kColumns, name, &Column::name);
  return column == kColumns.end() ? kIgnored : column->shape;
}

bool IsFreeText(Shape shape) { return shape == kComment || shape == kName; }

bool Fits(Shape shape, std::string_view field) {
  if (IsFreeText(shape)) return true;
  if (field.contains('\n')) return false;
  switch (shape) {
    case kNumeric:
      return IsDigits(field.substr(0, 1)) || std::ranges::count(kNumericWords, ToLower(field)) > 0;
    case kState: return ParseAccountingState(std::array{field}).has_value();
    case kNodes:
      return !field.empty() && field.find_first_of("=:|") == std::string_view::npos &&
             std::ranges::count(field, '[') == std::ranges::count(field, ']');
    case kResources: {
      // A name that comes twice is where the next list starts.
      std::vector<std::string_view> names;
      for (const std::string_view item : Split(field, ",")) {
        if (!item.contains('=') && !item.starts_with("gpu")) return false;
        if (std::ranges::count(names, Cut(item, "=").first) > 0) return false;
        names.push_back(Cut(item, "=").first);
      }
      return true;
    }
    default: return true;
  }
}

// Tries the ways to share out a record's pieces among the columns.
class Fitter {
 public:
  Fitter(std::span<const std::string> pieces, const TableHeader& header)
      : pieces_(pieces),
        delimiter_(header.delimiter),
        surplus_(pieces.size() - header.columns.size()),
        fields_(header.columns.size()) {
    for (const std::string& column : header.columns) shapes_.push_back(ShapeOf(column));
    if (shapes_.size() > kMostFittedColumns || surplus_ > kMostFittingSteps) return;
    rests_.resize((shapes_.size() + 1) * (surplus_ + 1));
    Try(0, 0);
  }

  Result<std::vector<std::string>> Take() && {
    if (found_ && !doubtful_) return *std::move(found_);
    return Invalid("it has more fields than the header; if one holds '{}', give sacct another --delimiter",
                   delimiter_);
  }

 private:
  // Whether the columns from one on can take the pieces from one on.
  enum class Rest : uint8_t { kUntried, kFits, kFails };

  Rest& RestAt(size_t column, size_t piece) { return rests_[column * (surplus_ + 1) + piece - column]; }

  // Each rest is tried once, since the ways to reach it multiply with each column that stretches.
  bool Reach(size_t column, size_t piece) {
    Rest& rest = RestAt(column, piece);
    if (rest == Rest::kUntried) {
      rest = Try(column, piece) ? Rest::kFits : Rest::kFails;
    } else if (rest == Rest::kFits) {
      doubtful_ |= !std::ranges::equal(std::span(fields_).first(column), std::span(*found_).first(column));
    }
    return rest == Rest::kFits;
  }

  bool Try(size_t column, size_t piece) {
    if (column == fields_.size()) {
      if (piece == pieces_.size()) found_ = fields_;
      return piece == pieces_.size();
    }
    const Shape shape = shapes_[column];
    const bool stretches =
        IsFreeText(shape) || (delimiter_ == "," && (shape == kNodes || shape == kResources));
    const size_t last = stretches ? column + surplus_ : piece;
    bool fits = false;
    for (size_t end = piece; end <= last && !doubtful_; ++end) {
      doubtful_ = ++steps_ > kMostFittingSteps;
      if (RestAt(column + 1, end + 1) == Rest::kFails) continue;
      // Ways that differ only in what is not read are as good as one.
      if (shape != kComment) {
        std::string field = Join(pieces_.subspan(piece, end + 1 - piece), delimiter_);
        if (!Fits(shape, Trim(field))) continue;
        if (shape != kIgnored) fields_[column] = std::move(field);
      }
      fits |= Reach(column + 1, end + 1);
    }
    return fits;
  }

  std::span<const std::string> pieces_;
  std::string_view delimiter_;
  size_t surplus_;
  std::vector<Shape> shapes_;
  std::vector<Rest> rests_;
  std::vector<std::string> fields_;
  std::optional<std::vector<std::string>> found_;
  bool doubtful_ = false;
  int steps_ = 0;
};

// Removes a field in CSV's quotes from `text`, if it starts with one.
std::optional<std::string> TakeQuoted(std::string_view& text, std::string_view delimiter) {
  std::string_view rest = text;
  TakeWhile(rest, " ");
  if (!ConsumePrefix(rest, "\"")) return std::nullopt;
  std::optional<std::string> field = TakeCsvQuoted(rest);
  if (!field || (!rest.empty() && !rest.starts_with(delimiter))) return std::nullopt;
  text = rest;
  return field;
}

std::string_view WithoutPadding(std::string_view line, char padding) {
  return padding == 0 ? line : line.substr(0, line.find_last_not_of(padding) + 1);
}

TableHeader HeaderWith(std::string_view line, std::string_view delimiter) {
  if (!Trim(delimiter).empty()) delimiter = Trim(delimiter);
  TableHeader header{.delimiter = std::string(delimiter)};
  if ((line.ends_with(',') || line.ends_with(';')) && !delimiter.contains(line.back()))
    header.padding = line.back();
  for (const std::string_view name : Split(WithoutPadding(line, header.padding), delimiter)) {
    std::string& column = header.columns.emplace_back(ToLower(Trim(name)));
    std::erase_if(column, [](char c) { return c == ' ' || c == '_'; });
  }
  return header;
}

int64_t CountKnown(const TableHeader& header) {
  if (!header.Has("jobid") && !header.Has("jobidraw")) return 0;
  // A number is a record's, whose job is named like a header.
  if (std::ranges::any_of(header.columns, IsDigits)) return 0;
  return std::ranges::count_if(header.columns,
                               [](const std::string& name) { return ShapeOf(name) != kIgnored; });
}

}  // namespace

bool TableHeader::Has(std::string_view column) const { return std::ranges::count(columns, column) > 0; }

std::optional<TableHeader> ParseTableHeader(std::string_view line) {
  std::string lower = ToLower(line);
  // The command that made the table names its columns too.
  if (!lower.contains("job") || lower.contains("sacct") || lower.contains(" -") || lower.contains('=') ||
      lower.starts_with('-'))
    return std::nullopt;
  std::string bare(line);
  std::erase(bare, '"');
  std::erase(lower, '"');

  // The delimiter stands beside the id's name. The best is that which gives the most columns that we know.
  std::optional<TableHeader> best;
  const auto consider = [&](std::string_view delimiter) {
    TableHeader header = HeaderWith(bare, delimiter);
    if (CountKnown(header) < 2) return;
    if (!best || std::pair(CountKnown(header), delimiter.size()) >
                     std::pair(CountKnown(*best), best->delimiter.size()))
      best = std::move(header);
  };
  for (const std::string_view name : {"jobidraw", "jobid", "job id", "job_id"}) {
    const size_t at = lower.find(name);
    if (at == std::string::npos) continue;
    const size_t after = at + name.size();
    for (size_t size = 1; size <= kLongestDelimiter; ++size) {
      if (after + size < bare.size()) consider(std::string_view(bare).substr(after, size));
      if (size < at) consider(std::string_view(bare).substr(at - size, size));
    }
  }
  return best;
}

bool HasTheShapesOf(const TableHeader& header, std::span<const std::string> fields) {
  return std::ranges::equal(header.columns, fields, [](const std::string& column, const std::string& field) {
    const Shape shape = ShapeOf(column);
    return (shape != kNumeric && shape != kState) || Fits(shape, Trim(field));
  });
}

std::vector<std::string> SplitRecord(std::string_view record, const TableHeader& header) {
  record = WithoutPadding(record, header.padding);
  std::vector<std::string> pieces;
  do {
    if (auto quoted = TakeQuoted(record, header.delimiter)) {
      // A spreadsheet that saw one column quotes whole lines.
      if (pieces.empty() && record.empty()) return SplitRecord(*quoted, header);
      pieces.push_back(*std::move(quoted));
    } else {
      record.remove_prefix(pieces.emplace_back(Cut(record, header.delimiter).first).size());
    }
  } while (ConsumePrefix(record, header.delimiter));
  return pieces;
}

Result<std::vector<std::string>> FitToColumns(std::vector<std::string> pieces, const TableHeader& header) {
  const size_t count = header.columns.size();
  // Columns without a name hold nothing, and editors drop their delimiters.
  while (pieces.size() < count && header.columns[pieces.size()].empty() && header.columns.back().empty() &&
         pieces.size() > 1)
    pieces.emplace_back();
  if (pieces.size() < count) return Invalid("it has {} of the header's {} fields", pieces.size(), count);
  if (pieces.size() > count) return Fitter(pieces, header).Take();
  for (size_t i = 0; i < count; ++i) {
    if (!pieces[i].contains('\n')) continue;
    if (const Shape shape = ShapeOf(header.columns[i]); shape != kIgnored && !IsFreeText(shape))
      return Invalid("it ends within its {}", header.columns[i]);
  }
  return pieces;
}

}  // namespace fleetlens::slurm
