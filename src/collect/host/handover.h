#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/time.h"

namespace fleetlens {

// A file's text, on its way from one collector to a later one of the same collection.
class Handover {
 public:
  void Leave(Time now, std::string_view text) {
    text_ = text;
    left_at_ = now;
  }

  // Gives it once, and only in the collection in which it was left.
  std::optional<std::string_view> Take(Time now) {
    if (std::exchange(left_at_, std::nullopt) != now) return std::nullopt;
    return text_;
  }

 private:
  std::string text_;
  std::optional<Time> left_at_;
};

}  // namespace fleetlens
