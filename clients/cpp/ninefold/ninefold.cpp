#include "ninefold/ninefold.h"

#include <strings.h>

#include <cstdlib>
#include <stdexcept>

#include "ninefold/instance.h"
#include "ninefold/text.h"

namespace ninefold {
namespace {

std::string setting(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  const std::string text = trimmed(value ? value : "");
  return text.empty() ? otherwise : text;
}

}  // namespace

Move move_at(int row, int column) {
  Move move;
  move.set_row(row);
  move.set_column(column);
  return move;
}

Answer::Answer(const Move& move, const std::string& comment) {
  *reply_.mutable_chosen_move() = move;
  reply_.set_comment(sendable(comment));
}

Answer Answer::resign(const std::string& explanation, v1::EndReason reason) {
  Answer answer;
  answer.reply_.mutable_resignation()->set_reason(reason);
  answer.reply_.mutable_resignation()->set_explanation(sendable(explanation));
  return answer;
}

Options::Options()
    : server(setting("NINEFOLD_SERVER", "127.0.0.1:9981")),
      token(setting("NINEFOLD_TOKEN")),
      tls(setting("NINEFOLD_TLS") == "1" || !strcasecmp(setting("NINEFOLD_TLS").c_str(), "true")),
      tls_ca(setting("NINEFOLD_TLS_CA")) {}

int run(const Options& options, const Bot& bot) {
  try {
    return Instance(options, bot).play();
  } catch (const std::invalid_argument& problem) {
    report(problem.what());
    return 2;
  }
}

}  // namespace ninefold
