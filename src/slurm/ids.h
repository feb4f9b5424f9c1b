// The forms in which Slurm writes job ids.
#pragma once

#include <string_view>

namespace fleetlens::slurm {

// Whether the record of waiting array tasks `display_id` ("4_[3-9:2,12%5]") stands for task `id` ("4_5").
bool CoversArrayTask(std::string_view display_id, std::string_view id);

}  // namespace fleetlens::slurm
