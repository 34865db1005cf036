// Trains the network from nothing, by self-play, and prints it as weights.inc.
//
// Each round searches a few games, keeps the well-searched positions of every tree with the values
// that the search gave them, and moves the network towards those values.

#include <cstdio>
#include <cstdlib>
#include <memory>

#include "boss/search.h"

namespace boss {
namespace {

constexpr int kHidden = Weights::kHidden;
constexpr int kGamesEachRound = 60, kPlayoutsEachMove = 250, kLeastVisits = 8;
constexpr int kLessonsEachExample = 4;
constexpr size_t kMostExamples = 2'000'000;

struct Example {
  Board position;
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
    for (size_t rules = 0; rules < kRulesIds.size(); ++rules) {
      for (int i = 0; i < kHidden; ++i) {
        hidden_[kFirstRulesInput + rules][i] = 0.3f;
        output_[rules][i] = i % 2 ? 0.3f : -0.3f;
      }
    }
  }

  // One step of gradient descent. Returns the squared error before it.
  float learn(const Board& position, float value, float rate) {
    int inputs[kInputs], count = 0;
    for_each_input(position, [&](int input) { inputs[count++] = input; });
    float held[kHidden] = {}, steps[kHidden], sum = 0;
    for (int n = 0; n < count; ++n) {
      for (int i = 0; i < kHidden; ++i) held[i] += hidden_[inputs[n]][i];
    }
    float* output = output_[position.rules];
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
      for (size_t rules = 0; rules < kRulesIds.size(); ++rules) {
        weights.output[rules][i] = std::lround(output_[rules][i] * Weights::kOutputOne);
      }
    }
  }

 private:
  float hidden_[kInputs][kHidden];
  float output_[kRulesIds.size()][kHidden];
};

// A few random moves, most of them early, keep the games apart.
void play_game(Search& search, Rules rules, Random& random, std::vector<Example>& examples) {
  Board position;
  position.rules = rules;
  for (int ply = 0; !position.is_over(); ++ply) {
    Limits limits;
    limits.playouts = kPlayoutsEachMove;
    search.forget();
    const Finding finding = search.think(position, limits);
    search.harvest(kLeastVisits, [&](const Board& searched, float value) {
      examples.push_back({searched, value});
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

void train(int rounds) {
  Random random(1);
  const auto learner = std::make_unique<Learner>(random);
  const auto weights = std::make_unique<Weights>();
  Network network(*weights);
  std::vector<Example> examples;
  for (int round = 0; round < rounds; ++round) {
    const float progress = 1.0f * round / rounds;
    Style style;
    style.exploration = 0.25f;  // Wider than in play, for more varied examples.
    // At first the playouts know more than the network.
    style.playout_share = std::max(0.0f, 0.5f - 6 * progress);
    Search search(network, 1 << 20, style);
    const size_t old = examples.size();
    for (int game = 0; game < kGamesEachRound; ++game) {
      play_game(search, static_cast<Rules>(game % kRulesIds.size()), random, examples);
    }
    const size_t lessons = kLessonsEachExample * (examples.size() - old);
    // Old values came from a worse network.
    const size_t kept = std::min(kMostExamples, examples.size() - old / 12);
    examples.erase(examples.begin(), examples.end() - kept);
    const float rate = 0.00005f + 0.003f * (1 - progress);
    double error = 0;
    for (size_t lesson = 0; lesson < lessons; ++lesson) {
      const Example& example = examples[random.below(examples.size())];
      error += learner->learn(mirrored(example.position, random.below(8)), example.value, rate);
    }
    learner->round_into(*weights);
    network.load(*weights);
    std::fprintf(stderr, "round %d: %zu examples, error %.4f\n", round + 1, examples.size(),
                 std::sqrt(error / lessons));
  }
  std::printf("// Written by `make weights ROUNDS=%d`: a row for each input, then the outputs.\n",
              rounds);
  for (const auto& row : weights->hidden) print_row(row);
  for (const auto& row : weights->output) print_row(row);
}

}  // namespace
}  // namespace boss

int main(int count, char** arguments) {
  const int rounds = count == 2 ? std::atoi(arguments[1]) : 0;
  if (rounds < 1) {
    std::fprintf(stderr, "usage: train ROUNDS > weights.inc\n");
    return 2;
  }
  boss::train(rounds);
}
