// Price lists as spreadsheets save them: their encodings, CSV, headings and cells, and the names of types.
#include "analysis/cost/price_list.h"

#include <algorithm>
#include <cmath>

#include "base/csv.h"
#include "base/utf8.h"
#include "fuzz/fuzz.h"

namespace fleetlens {

void Fuzz(std::string_view input) {
  const std::string text = DecodeSpreadsheet(input);
  Require(IsValidUtf8(text) && !text.contains('\r'), "the text is UTF-8 with plain newlines");

  const Result<PriceList> list = ParsePriceList(input);
  if (!list) {
    Require(list.error().message.starts_with("line "), "an error names its line");
    return;
  }
  for (const InstanceType& type : list->types) {
    Require(list->Find(type.name) == &type, "the types are sorted, and each is there once");
    for (const auto amount : {type.hourly_price, type.hourly_spot_price, type.accelerators})
      Require(amount.value_or(0) >= 0 && std::isfinite(amount.value_or(0)), "an amount is a number");
    const Hardware hardware = list->HardwareOf(type.name);
    Require(hardware.vcpus.value_or(0) >= 0 && hardware.memory_bytes.value_or(0) >= 0, "no size is negative");
  }
  // A site's own name counts as a type only beside a price.
  const auto is_row = [](const InstanceType& type) {
    return type.hourly_price || IsInstanceTypeName(type.name);
  };
  if (!std::ranges::all_of(list->types, is_row) || list->types.empty()) return;
  const Result<PriceList> again = ParsePriceList(FormatPriceList(*list));
  Require(again && again->types == list->types && again->currency == list->currency, "a list is read back");
}

}  // namespace fleetlens
