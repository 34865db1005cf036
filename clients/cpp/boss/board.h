// The rules of uttt and uttt-codingame, on nine-bit masks.
#pragma once

#include <array>
#include <cstdint>

namespace boss {

// The nine cells of a small board, or the nine small boards, row by row from bit 0.
using Mask = uint16_t;
constexpr Mask kAll = 0777;
constexpr std::array<Mask, 8> kLines = {0007, 0070, 0700, 0111, 0222, 0444, 0421, 0124};

// The small board in the high four bits, and its cell in the low four.
using Move = uint8_t;
constexpr Move move_in(int board, int cell) { return board << 4 | cell; }
constexpr int board_of(Move move) { return move >> 4; }
constexpr int cell_of(Move move) { return move & 15; }
constexpr int row_of(Move move) { return board_of(move) / 3 * 3 + cell_of(move) / 3; }
constexpr int column_of(Move move) { return board_of(move) % 3 * 3 + cell_of(move) % 3; }
constexpr Move move_at(int row, int column) {
  return move_in(row / 3 * 3 + column / 3, row % 3 * 3 + column % 3);
}

// Tables, so that the engine needs no special instructions.
struct MaskTables {
  bool has_line[512] = {};
  Mask completing[512] = {};  // The bits that would each complete a line.
  uint8_t count[512] = {};
  uint8_t nth_bit[512][16] = {};

  constexpr MaskTables() {
    for (int mask = 0; mask <= kAll; ++mask) {
      for (const Mask line : kLines) {
        const int missing = line & ~mask;
        if (!missing) has_line[mask] = true;
        if (!(missing & (missing - 1))) completing[mask] |= missing;
      }
      for (int bit = 0; bit < 9; ++bit) {
        if (mask >> bit & 1) nth_bit[mask][count[mask]++] = bit;
      }
    }
  }
};
inline constexpr MaskTables kMasks;

enum Rules : uint8_t { kUttt, kCodingame };
constexpr std::array<const char*, 2> kRulesIds = {"uttt", "uttt-codingame"};

struct Board {
  static constexpr uint8_t kFree = 9;

  // By seat and small board. A closed board holds no marks: they no longer matter.
  std::array<std::array<Mask, 9>, 2> marks = {};
  std::array<Mask, 2> won = {};
  Mask closed = 0;
  uint8_t forced = kFree;
  uint8_t seat = 0;  // To move.
  Rules rules = kUttt;

  bool operator==(const Board& other) const {
    return marks == other.marks && won == other.won && closed == other.closed &&
           forced == other.forced && seat == other.seat && rules == other.rules;
  }

  Mask empty_cells(int board) const { return kAll ^ (marks[0][board] | marks[1][board]); }
  Mask playable_boards() const { return forced == kFree ? kAll ^ closed : 1 << forced; }

  // The cells with which a seat would win an open small board.
  Mask winning_cells(int who, int board) const {
    return kMasks.completing[marks[who][board]] & ~marks[who ^ 1][board];
  }

  void play(Move move) {
    const int board = board_of(move), cell = cell_of(move);
    const Mask own = marks[seat][board] |= 1 << cell;
    if (kMasks.has_line[own] || (own | marks[seat ^ 1][board]) == kAll) {
      won[seat] |= kMasks.has_line[own] << board;
      closed |= 1 << board;
      marks[0][board] = marks[1][board] = 0;
    }
    forced = closed >> cell & 1 ? kFree : cell;
    seat ^= 1;
  }

  bool is_over() const { return kMasks.has_line[won[seat ^ 1]] || closed == kAll; }

  // Of a game that is over: 1, 0 or -1 for the seat that moved last.
  int result() const {
    if (kMasks.has_line[won[seat ^ 1]]) return 1;
    const int lead = kMasks.count[won[seat ^ 1]] - kMasks.count[won[seat]];
    return rules == kCodingame ? (lead > 0) - (lead < 0) : 0;
  }

  // True if the game can only be drawn, because each seat's every line of boards is blocked.
  bool is_dead() const {
    if (rules != kUttt) return false;
    for (const int who : {0, 1}) {
      Mask winnable = 0;
      for (int board = 0; board < 9; ++board) {
        winnable |= kMasks.has_line[kAll ^ marks[who ^ 1][board]] << board;
      }
      if (kMasks.has_line[won[who] | (winnable & ~closed)]) return false;
    }
    return true;
  }

  // The playable small boards in which the seat to move can win the game with a line.
  Mask deciding_boards() const {
    Mask deciding = 0;
    for (Mask rest = kMasks.completing[won[seat]] & playable_boards(); rest; rest &= rest - 1) {
      const int board = __builtin_ctz(rest);
      deciding |= (winning_cells(seat, board) != 0) << board;
    }
    return deciding;
  }
};

// The legal moves of a game that is not over.
class Moves {
 public:
  explicit Moves(const Board& position) {
    for (Mask boards = position.playable_boards(); boards; boards &= boards - 1) {
      const int board = __builtin_ctz(boards);
      const Mask cells = position.empty_cells(board);
      // Always nine, since a loop of a fixed length is never mispredicted.
      for (int i = 0; i < 9; ++i) moves_[size_ + i] = move_in(board, kMasks.nth_bit[cells][i]);
      size_ += kMasks.count[cells];
    }
  }

  int size() const { return size_; }
  Move operator[](int index) const { return moves_[index]; }
  const Move* begin() const { return moves_; }
  const Move* end() const { return moves_ + size_; }

 private:
  Move moves_[81];
  int size_ = 0;
};

}  // namespace boss
