// Trains a network by self-play, and prints its weights: the plain one from nothing, or the bold
// one from the plain one.
//
// Each round searches a few games, keeps the well-searched positions of every tree with the values
// that the search gave them, and moves the network towards those values.

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

#include "boss/search.h"

namespace boss {
namespace {

constexpr int kHidden = Weights::kHidden;
constexpr int kGamesEachRound = 60, kPlayoutsEachMove = 250, kLeastVisits = 8;
constexpr int kLessonsEachExample = 4;
constexpr size_t kMostExamples = 2'000'000;

struct Example {
  Board position;
  uint8_t head;
  float value;
};

// One of the eight turns and reflections of the board.
Board mirrored(const Board& position, int symmetry) {
  const auto place = [symmetry](int index) {
    const int row = symmetry & 1 ? 2 - index / 3 : index / 3;
    const int column = symmetry & 2 ? 2 - index % 3 : index % 3;
    return symmetry & 4 ? column * 3 + row : row * 3 + column;
  };
  const auto image = [&](Mask mask) {
    Mask result = 0;
    for (int bit = 0; bit < 9; ++bit) result |= (mask >> bit & 1) << place(bit);
    return result;
  };
  Board result = position;
  for (int seat = 0; seat < 2; ++seat) {
    for (int i = 0; i < 9; ++i) result.marks[seat][place(i)] = image(position.marks[seat][i]);
    result.won[seat] = image(position.won[seat]);
  }
  result.closed = image(position.closed);
  if (position.forced != Board::kFree) result.forced = place(position.forced);
  return result;
}

// The network in floating point.
class Learner {
 public:
  explicit Learner(Random& random) {
    for (auto& row : hidden_) {
      for (float& weight : row) weight = (random.below(2001) / 1000.0f - 1) * 0.04f;
    }
    for (int head = 0; head < kHeads; ++head) {
      for (int i = 0; i < kHidden; ++i) {
        hidden_[kFirstHeadInput + head][i] = 0.3f;
        output_[head][i] = i % 2 ? 0.3f : -0.3f;
      }
    }
  }

  explicit Learner(const Weights& weights) {
    for (int i = 0; i < kHidden; ++i) {
      for (int input = 0; input < kInputs; ++input) {
        hidden_[input][i] = 1.0f * weights.hidden[input][i] / Weights::kHiddenOne;
      }
      for (int head = 0; head < kHeads; ++head) {
        output_[head][i] = 1.0f * weights.output[head][i] / Weights::kOutputOne;
      }
    }
  }

  // One step of gradient descent. Returns the squared error before it.
  float learn(const Board& position, int head, float value, float rate) {
    int inputs[kInputs], count = 0;
    for_each_input(position, head, [&](int input) { inputs[count++] = input; });
    float held[kHidden] = {}, steps[kHidden], sum = 0;
    for (int n = 0; n < count; ++n) {
      for (int i = 0; i < kHidden; ++i) held[i] += hidden_[inputs[n]][i];
    }
    float* output = output_[head];
    for (int i = 0; i < kHidden; ++i) {
      held[i] = std::clamp(held[i], 0.0f, 1.0f);
      sum += held[i] * held[i] * output[i];
    }
    const float error = squash(sum) - value;
    const float largest = 1.0f * Weights::kLargestOutputWeight / Weights::kOutputOne;
    for (int i = 0; i < kHidden; ++i) {
      steps[i] = held[i] < 1 ? rate * error * 2 * held[i] * output[i] : 0;
      output[i] = std::clamp(output[i] - rate * error * held[i] * held[i], -largest, largest);
    }
    for (int n = 0; n < count; ++n) {
      for (int i = 0; i < kHidden; ++i) hidden_[inputs[n]][i] -= steps[i];
    }
    return error * error;
  }

  void round_into(Weights& weights) const {
    for (int i = 0; i < kHidden; ++i) {
      for (int input = 0; input < kInputs; ++input) {
        weights.hidden[input][i] = std::lround(hidden_[input][i] * Weights::kHiddenOne);
      }
      for (int head = 0; head < kHeads; ++head) {
        weights.output[head][i] = std::lround(output_[head][i] * Weights::kOutputOne);
      }
    }
  }

 private:
  float hidden_[kInputs][kHidden];
  float output_[kRulesIds.size()][kHidden];
};

// A few random moves, most of them early, keep the games apart.
// The kind of game is its rule set, or for the bold network the seat that shuns a draw.
void play_game(std::array<Search, kHeads>& searches, bool bold, int kind, Random& random,
               std::vector<Example>& examples) {
  const auto head_of = [&](const Board& seen) -> uint8_t {
    if (!bold) return seen.rules;
    return seen.seat == kind ? kShunsDraws : kSeeksDraws;
  };
  Board position;
  position.rules = bold ? kUttt : static_cast<Rules>(kind);
  for (int ply = 0; !position.is_over(); ++ply) {
    Limits limits;
    limits.playouts = kPlayoutsEachMove;
    Search& search = searches[head_of(position)];
    search.forget();
    const Finding finding = search.think(position, limits);
    search.harvest(kLeastVisits, [&](const Board& searched, float value) {
      examples.push_back({searched, head_of(searched), value});
    });
    if (finding.solved) return;
    const Moves moves(position);
    const bool wander = random.below(ply < 6 ? 2 : 20) == 0;
    position.play(wander ? moves[random.below(moves.size())] : finding.move);
  }
}

void print_row(const int16_t* weights) {
  for (int i = 0; i < kHidden; ++i) std::printf("%d,", weights[i]);
  std::printf("\n");
}

void train(bool bold, int rounds) {
  Random random(1);
  const auto learner =
      bold ? std::make_unique<Learner>(weights_for(0)) : std::make_unique<Learner>(random);
  const auto weights = std::make_unique<Weights>(bold ? weights_for(0) : Weights{});
  Network network(*weights);
  std::vector<Example> examples;
  for (int round = 0; round < rounds; ++round) {
    const float progress = 1.0f * round / rounds;
    Style style;
    style.exploration = 0.25f;  // Wider than in play, for more varied examples.
    // At first the playouts know more than the network.
    style.playout_share = std::max(0.0f, 0.5f - 6 * progress);
    Style opposite = style;
    style.contempt = bold ? kMostContempt : 0;
    opposite.contempt = -style.contempt;
    std::array<Search, kHeads> searches = {Search(network, network, 1 << 20, style),
                                           Search(network, network, 1 << 20, opposite)};
    const size_t old = examples.size();
    for (int game = 0; game < kGamesEachRound; ++game) {
      play_game(searches, bold, game % kHeads, random, examples);
    }
    const size_t lessons = kLessonsEachExample * (examples.size() - old);
    // Old values came from a worse network.
    const size_t kept = std::min(kMostExamples, examples.size() - old / 12);
    examples.erase(examples.begin(), examples.end() - kept);
    const float rate = 0.00005f + (bold ? 0.002f : 0.003f) * (1 - progress);
    double error = 0;
    for (size_t lesson = 0; lesson < lessons; ++lesson) {
      const Example& example = examples[random.below(examples.size())];
      error += learner->learn(mirrored(example.position, random.below(8)), example.head,
                              example.value, rate);
    }
    learner->round_into(*weights);
    network.load(*weights);
    std::fprintf(stderr, "round %d: %zu examples, error %.4f\n", round + 1, examples.size(),
                 std::sqrt(error / lessons));
  }
  std::printf(
      "// Written by `make %s-weights ROUNDS=%d`: a row for each input, then the outputs.\n",
      bold ? "bold" : "plain", rounds);
  for (const auto& row : weights->hidden) print_row(row);
  for (const auto& row : weights->output) print_row(row);
}

}  // namespace
}  // namespace boss

int main(int count, char** arguments) {
  const int rounds = count == 3 ? std::atoi(arguments[2]) : 0;
  const std::string network = count == 3 ? arguments[1] : "";
  if (rounds < 1 || (network != "plain" && network != "bold")) {
    std::fprintf(stderr, "usage: train plain|bold ROUNDS > WEIGHTS\n");
    return 2;
  }
  boss::train(network == "bold", rounds);
}
