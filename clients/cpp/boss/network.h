// A small neural network that judges positions, in whole numbers.
#pragma once

#include <cmath>

#include "boss/block.h"
#include "boss/inputs.h"

namespace boss {

// One hidden layer, whose sums are held between 0 and 1 and then squared.
struct Weights {
  static constexpr int kHidden = 64;
  static constexpr int kHiddenOne = 255, kOutputOne = 64, kLargestOutputWeight = 127;

  int16_t hidden[kInputs][kHidden];
  int16_t output[kHeads][kHidden];
};

// The plain network has a head for each rule set, and takes a draw for 0.
extern const Weights kPlainWeights;

// The bold network is for uttt when a draw costs one seat kMostContempt, and gains the other as
// much. Its heads are for the seat to move.
extern const Weights kBoldWeights;
enum BoldHead { kShunsDraws, kSeeksDraws };
constexpr float kMostContempt = 0.8f;

// The bold network for less contempt. It was trained on from the plain one, so the two can be
// mixed.
Weights weights_for(float contempt);

// From the output's sum to a value between -1 and 1.
inline float squash(float sum) { return sum / std::sqrt(1 + sum * sum); }

class Network {
 public:
  explicit Network(const Weights& weights);
  void load(const Weights& weights);

  // Gives each move that does not end the game a value, for the seat that plays it. The head is
  // that of the positions after the moves.
  void judge(const Board& position, const Moves& moves, int head, float* values) const;

 private:
  using Sums = std::array<int16_t, Weights::kHidden>;

  const Weights* weights_;
  // For each state of each small board, forced or not, the sum of its inputs' weights.
  Block<Sums> sums_;
};

}  // namespace boss
