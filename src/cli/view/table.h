#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/view/format.h"

namespace fleetlens {

struct Cell {
  // NOLINTNEXTLINE(google-explicit-constructor): rows are written as lists of text.
  Cell(std::string content, Tone colour = Tone::kPlain) : text(std::move(content)), tone(colour) {}

  std::string text;  // Printable.
  Tone tone;
};

using Row = std::vector<Cell>;

// Columns as wide as their content. A heading that starts with '>' aligns its column to the right.
// A column that is empty in every row is left out.
std::string FormatTable(const std::vector<std::string_view>& headings, const std::vector<Row>& rows,
                        Style style);

// RFC 4180, with one column for each path into the items. Text is made printable, and what a spreadsheet
// would run as a formula gets an apostrophe before it.
std::string FormatCsv(std::span<const std::string_view> paths, std::span<const Field> items);

}  // namespace fleetlens
