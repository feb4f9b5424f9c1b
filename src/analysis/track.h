// Making tracks from segments, and joining them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/segments.h"
#include "model/usage.h"

namespace fleetlens {

constexpr int64_t kMostTimelineCells = 120;

// The step at which a timeline of `length` has no more than kMostTimelineCells cells.
Duration TimelineStep(Duration length);

// What the segments say of `span`; nothing if they do not reach into it. It has a timeline if
// `timeline_origin`, the run's start, is given.
std::optional<Track> MakeTrack(std::span<const Segment> segments, TimeSpan span,
                               std::optional<Time> timeline_origin);

// Takes in a track of the same thing at another time.
void Extend(Track& track, const Track& other);
void Extend(Usage& usage, const Usage& other);

// Takes in a track of another part of the same whole at the same time, such as another disk.
void AddPart(Track& track, const Track& part);

// The mean in each step from the start of a run that has lasted `length`; absent where nothing was observed.
using Means = std::vector<std::optional<double>>;
Means MeansOf(const Timeline& timeline, Duration length);

}  // namespace fleetlens
