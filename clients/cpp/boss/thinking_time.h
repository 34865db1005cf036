// How long to think about a move.
#pragma once

#include <algorithm>

namespace boss {

// The turn's time_ms, bank_ms (0 without a bank), increment_ms and ply. The margin and the
// start-up time are never counted on.
inline double thinking_ms(double time_ms, double bank_ms, double increment_ms, int ply) {
  // For the trip to the referee, and for the system's scheduler.
  constexpr double kTripMs = 3, kLongestReserveMs = 100;
  const double safe_ms = time_ms - std::min(kTripMs + 0.05 * time_ms, kLongestReserveMs);
  if (bank_ms <= 0) return std::max(0.0, safe_ms);
  // Most games are solved by move 45, but each move after that still makes the trip.
  const double hard_moves = std::max(6.0, (48 - ply) / 2.0), all_moves = (81 - ply) / 2.0;
  const double trips_ms = all_moves * std::max(0.0, kTripMs - increment_ms);
  const double share_ms = (bank_ms - trips_ms) / hard_moves + 0.8 * increment_ms;
  return std::max(0.0, std::min({share_ms, bank_ms / 2, safe_ms}));
}

}  // namespace boss
