// The boss: plays on an arena, or shows what its engine does.

#include <charconv>
#include <iostream>
#include <map>
#include <stdexcept>

#include "boss/notation.h"
#include "boss/player.h"

namespace boss {
namespace {

constexpr const char* kUsage = R"(usage: boss [OPTIONS]

Plays uttt and uttt-codingame on the arena at NINEFOLD_SERVER, as the bot of NINEFOLD_TOKEN.

  --playouts N     think for at most N playouts a move
  --contempt N     under uttt, count a draw as N% of a loss, from 0 to 80 (60)
  --rules ID       play only that rule set
  --memory MIB     the size of the search tree (256)
  --version LABEL  the version to be rated as (1)

Or, with no arena, from the position after --moves "4,4 3,3" under --rules (uttt):

  --analyse        print the best move and its value
  --bench          print the playouts of nine fresh searches of 100 ms, and their median
  --perft DEPTH    print how many sequences of DEPTH moves there are

example: ninefold match "grpc:./boss --playouts 1000" house:search-3
)";

class Flags {
 public:
  Flags(int count, char** arguments) {
    for (int i = 1; i < count; ++i) {
      const std::string name = arguments[i];
      if (name == "--analyse" || name == "--bench" || name == "--help") {
        values_[name];
      } else if (name != "--playouts" && name != "--memory" && name != "--version" &&
                 name != "--moves" && name != "--rules" && name != "--perft" &&
                 name != "--contempt") {
        throw std::invalid_argument("there is no option " + name + "; see --help");
      } else if (++i == count) {
        throw std::invalid_argument(name + " needs a value");
      } else {
        values_[name] = arguments[i];
      }
    }
  }

  bool has(const std::string& name) const { return values_.count(name) > 0; }

  std::string text(const std::string& name, const std::string& otherwise) const {
    return has(name) ? values_.at(name) : otherwise;
  }

  int64_t number(const std::string& name, int64_t least, int64_t most, int64_t otherwise) const {
    if (!has(name)) return otherwise;
    const std::string& value = values_.at(name);
    int64_t parsed = 0;
    const char* end = value.data() + value.size();
    const auto [stop, error] = std::from_chars(value.data(), end, parsed);
    if (error != std::errc() || stop != end || parsed < least || parsed > most) {
      throw std::invalid_argument(name + " takes a whole number from " + std::to_string(least) +
                                  " to " + std::to_string(most));
    }
    return parsed;
  }

 private:
  std::map<std::string, std::string> values_;
};

int64_t perft(const Board& position, int depth) {
  if (position.is_over()) return 0;
  const Moves moves(position);
  if (depth == 1) return moves.size();
  int64_t sequences = 0;
  for (const Move move : moves) {
    Board next = position;
    next.play(move);
    sequences += perft(next, depth - 1);
  }
  return sequences;
}

void bench(Search& search, const Board& position) {
  std::array<int64_t, 9> playouts;
  for (int64_t& count : playouts) {
    search.forget();
    count = search.think(position, {Clock::now() + std::chrono::milliseconds(100)}).playouts;
    std::cout << count << ' ';
  }
  std::sort(playouts.begin(), playouts.end());
  std::cout << "\nmedian: " << playouts[playouts.size() / 2] << " playouts in 100 ms\n";
}

int run(const Flags& flags) {
  if (flags.has("--help")) {
    std::cout << kUsage;
    return 0;
  }
  const Board position =
      parse_moves(parse_rules(flags.text("--rules", "uttt")), flags.text("--moves", ""));
  if (flags.has("--perft")) {
    std::cout << perft(position, flags.number("--perft", 1, 81, 1)) << '\n';
    return 0;
  }
  if (position.is_over()) throw std::invalid_argument("the game is over after those moves");
  const int64_t playouts = flags.number("--playouts", 1, 1'000'000'000, INT64_MAX);
  Style style;
  style.contempt = flags.number("--contempt", 0, std::lround(100 * kMostContempt), 60) / 100.0f;
  const Weights bold_weights = weights_for(style.contempt);
  const Network plain(kPlainWeights), bold(bold_weights);
  Search search(plain, bold, flags.number("--memory", 1, 32768, 256) << 20, style);
  if (flags.has("--bench")) {
    bench(search, position);
  } else if (flags.has("--analyse")) {
    const Finding finding = search.think(position, {Clock::time_point::max(), playouts});
    std::cout << row_of(finding.move) << ',' << column_of(finding.move) << ' ' << describe(finding)
              << '\n';
  } else {
    ninefold::Options options;
    options.rules.assign(kRulesIds.begin(), kRulesIds.end());
    if (flags.has("--rules")) options.rules = {kRulesIds[position.rules]};
    options.version = flags.text("--version", "1");
    return ninefold::run(options, [&](const auto& turn) { return answer(turn, search, playouts); });
  }
  return 0;
}

}  // namespace
}  // namespace boss

int main(int count, char** arguments) {
  try {
    return boss::run(boss::Flags(count, arguments));
  } catch (const std::invalid_argument& problem) {
    std::cerr << "boss: " << problem.what() << '\n';
  } catch (const std::bad_alloc&) {
    std::cerr << "boss: there is not enough memory; lower --memory\n";
  }
  return 2;
}
