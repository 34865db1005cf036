#include "boss/network.h"

// The loader picks the AVX2 version only on a processor that has it.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define ALSO_FOR_AVX2 __attribute__((flatten, target_clones("avx2", "default")))
#else
#define ALSO_FOR_AVX2
#endif

namespace boss {
namespace {

constexpr int kHidden = Weights::kHidden;

// An open small board is a number in base 3. Then come drawn, own and the other's.
constexpr int kOpenStates = 19683, kStates = kOpenStates + 3;
constexpr auto kBase3 = [] {
  std::array<uint16_t, 512> numbers = {};
  for (int mask = 1; mask <= kAll; ++mask) numbers[mask] = 3 * numbers[mask >> 1] + (mask & 1);
  return numbers;
}();

// Where the sums for a small board are, as `seat` sees it. Those for being forced come next.
int place_of(const Board& position, int seat, int board) {
  const int open =
      kBase3[position.marks[seat][board]] + 2 * kBase3[position.marks[seat ^ 1][board]];
  const int closed = (position.closed >> board & 1) * kOpenStates +
                     (position.won[seat] >> board & 1) + 2 * (position.won[seat ^ 1] >> board & 1);
  return 2 * (board * kStates + open + closed);
}

}  // namespace

Weights weights_for(float contempt) {
  const auto mix = [share = contempt / kMostContempt](const int16_t* plain, int16_t* bold) {
    for (int i = 0; i < kHidden; ++i)
      bold[i] = std::lround(plain[i] + share * (bold[i] - plain[i]));
  };
  Weights weights = kBoldWeights;
  for (int input = 0; input < kFirstHeadInput; ++input) {
    mix(kPlainWeights.hidden[input], weights.hidden[input]);
  }
  for (int head = 0; head < kHeads; ++head) {
    mix(kPlainWeights.hidden[kFirstHeadInput + kUttt], weights.hidden[kFirstHeadInput + head]);
    mix(kPlainWeights.output[kUttt], weights.output[head]);
  }
  return weights;
}

Network::Network(const Weights& weights) : sums_(2 * 9 * kStates) { load(weights); }

void Network::load(const Weights& weights) {
  weights_ = &weights;
  const auto add_up = [&](const Board& position) {
    for (int board = 0; board < 9; ++board) {
      for (const int forced : {0, 1}) {
        Sums sums = {};
        const int first_input = (9 * forced + board) * kBoardInputs;
        for_each_bit(board_inputs(position, 0, board), first_input, [&](int input) {
          for (int i = 0; i < kHidden; ++i) sums[i] += weights.hidden[input][i];
        });
        sums_[place_of(position, 0, board) + forced] = sums;
      }
    }
  };
  Board position;
  for (Mask own = 0; own <= kAll; ++own) {
    for (Mask other = 0; other <= kAll; ++other) {
      if (own & other || kMasks.has_line[own] || kMasks.has_line[other]) continue;
      position.marks[0].fill(own);
      position.marks[1].fill(other);
      add_up(position);
    }
  }
  add_up({{}, {0, 0}, kAll});
  add_up({{}, {kAll, 0}, kAll});
  add_up({{}, {0, kAll}, kAll});
}

// A move changes one small board, so the sums for the others are shared.
ALSO_FOR_AVX2 void Network::judge(const Board& position, const Moves& moves, int head,
                                  float* values) const {
  const int next_seat = position.seat ^ 1;
  int before[9];
  for (int board = 0; board < 9; ++board) before[board] = place_of(position, next_seat, board);
  alignas(32) Sums shared;
  for (int i = 0; i < kHidden; ++i) {
    int16_t sum = weights_->hidden[kFirstHeadInput + head][i];
    for (const int place : before) sum += sums_[place][i];
    shared[i] = sum;
  }
  const int16_t* output = weights_->output[head];
  Board next = position;
  for (int index = 0; index < moves.size(); ++index) {
    const int board = board_of(moves[index]);
    next.play(moves[index]);
    const int after = place_of(next, next_seat, board);
    const int16_t* forced = weights_->hidden[kFreeMoveInput];
    if (next.forced != Board::kFree) {
      forced = sums_[(next.forced == board ? after : before[next.forced]) + 1].data();
    }
    next = position;
    const Sums &removed = sums_[before[board]], &added = sums_[after];
    int total = 0;
    for (int i = 0; i < kHidden; ++i) {
      const int16_t sum = shared[i] - removed[i] + added[i] + forced[i];
      const int16_t held = std::min<int16_t>(std::max<int16_t>(sum, 0), Weights::kHiddenOne);
      total += static_cast<int16_t>(held * output[i]) * held;
    }
    constexpr float kOne = Weights::kHiddenOne * Weights::kHiddenOne * Weights::kOutputOne;
    values[index] = -squash(total * (1 / kOne));
  }
}

}  // namespace boss
