// Quick games to the end, half at random.
#pragma once

#include <utility>

#include "boss/board.h"

namespace boss {

// For each mask, its bits over and over, so that five random bits pick one almost evenly.
inline constexpr auto kPicks = [] {
  std::array<std::array<uint8_t, 32>, 512> picks = {};
  for (int mask = 1; mask <= kAll; ++mask) {
    for (int i = 0; i < 32; ++i)
      picks[mask][i] = kMasks.nth_bit[mask][(i + mask) % kMasks.count[mask]];
  }
  return picks;
}();

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  // From 0 to limit - 1.
  uint32_t below(uint32_t limit) {
    state_ = state_ * 6364136223846793005u + 1442695040888963407u;
    return (state_ >> 32) * limit >> 32;
  }

  int bit_of(Mask mask) { return kPicks[mask][below(32)]; }

 private:
  uint64_t state_;
};

// Both seats win a small board, or the game, whenever they can, and otherwise play at random.
// Returns 1, 0 or -1 for the seat to move, in a game that is not over.
// This is Board::play again, taken apart so that it stays in registers: it is the hottest loop.
inline int play_out(Board position, Random& source) {
  Random random = source;
  const int seat = position.seat;
  Mask *own = position.marks[seat].data(), *other = position.marks[seat ^ 1].data();
  unsigned own_won = position.won[seat], other_won = position.won[seat ^ 1];
  unsigned closed = position.closed, board = position.forced;
  for (int sign = 1;; sign = -sign) {
    if ((closed | 1 << Board::kFree) >> board & 1) {
      board = random.bit_of(kAll ^ closed);
      for (unsigned rest = kMasks.completing[own_won] & ~closed; rest; rest &= rest - 1) {
        const int deciding = __builtin_ctz(rest);
        if (kMasks.completing[own[deciding]] & ~other[deciding]) board = deciding;
      }
    }
    const unsigned empty = kAll ^ (own[board] | other[board]);
    const unsigned winning = kMasks.completing[own[board]] & empty;
    const unsigned cell = random.bit_of(winning ? winning : empty);
    own[board] |= 1 << cell;
    own_won |= (winning != 0) << board;
    closed |= ((winning != 0) | (empty == 1u << cell)) << board;
    if (kMasks.has_line[own_won] | (closed == kAll)) {
      source = random;
      position.won[position.seat ^ 1] = own_won;
      position.won[position.seat] = other_won;
      return sign * position.result();
    }
    board = cell;
    std::swap(own, other);
    std::swap(own_won, other_won);
  }
}

}  // namespace boss
