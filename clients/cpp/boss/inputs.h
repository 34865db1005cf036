// What the network sees of a position: a few dozen of its inputs are on, and the rest off.
#pragma once

#include <algorithm>

#include "boss/board.h"

namespace boss {

// A small board has 64 inputs. "Own" is the seat to move.
//    0 to 17  own marks, then the other's
//   18 to 35  the cells that would win it: own, then the other's
//   36 to 60  how near each seat is to winning it, in five steps each
//   61 to 63  own, the other's, or drawn
// The board that the move is forced into has them all a second time, as boards 9 to 17.
constexpr int kBoardInputs = 64;
constexpr int kFreeMoveInput = 18 * kBoardInputs;
// A network has two heads, each with an input and an output of its own.
constexpr int kHeads = 2;
constexpr int kFirstHeadInput = kFreeMoveInput + 1;
constexpr int kInputs = kFirstHeadInput + kHeads;

// For each mask, the lines that it touches, a bit each.
inline constexpr auto kLinesTouched = [] {
  std::array<uint8_t, 512> touched = {};
  for (int mask = 0; mask <= kAll; ++mask) {
    for (int line = 0; line < 8; ++line) touched[mask] |= ((mask & kLines[line]) != 0) << line;
  }
  return touched;
}();

// 0 if every line is blocked, then three marks short, two short, one winning cell, and several.
inline int nearness(Mask own, Mask other, Mask winning) {
  const uint8_t open = ~kLinesTouched[other];
  return (open != 0) + ((open & kLinesTouched[own]) != 0) + std::min<int>(kMasks.count[winning], 2);
}

// The inputs of one small board, a bit each, as `seat` sees it.
inline uint64_t board_inputs(const Board& position, int seat, int board) {
  if (position.closed >> board & 1) {
    const int own = position.won[seat] >> board & 1, other = position.won[seat ^ 1] >> board & 1;
    return uint64_t{1} << (63 - 2 * own - other);
  }
  const uint64_t own = position.marks[seat][board], other = position.marks[seat ^ 1][board];
  const uint64_t own_wins = position.winning_cells(seat, board);
  const uint64_t other_wins = position.winning_cells(seat ^ 1, board);
  const int step = 5 * nearness(own, other, own_wins) + nearness(other, own, other_wins);
  return own | other << 9 | own_wins << 18 | other_wins << 27 | uint64_t{1} << (36 + step);
}

template <typename Visit>
void for_each_bit(uint64_t bits, int first_input, Visit visit) {
  for (; bits; bits &= bits - 1) visit(first_input + __builtin_ctzll(bits));
}

template <typename Visit>
void for_each_input(const Board& position, int head, Visit visit) {
  visit(kFirstHeadInput + head);
  if (position.forced == Board::kFree) visit(kFreeMoveInput);
  for (int board = 0; board < 9; ++board) {
    const uint64_t inputs = board_inputs(position, position.seat, board);
    for_each_bit(inputs, board * kBoardInputs, visit);
    if (board == position.forced) for_each_bit(inputs, (9 + board) * kBoardInputs, visit);
  }
}

}  // namespace boss
