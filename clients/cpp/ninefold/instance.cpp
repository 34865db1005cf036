#include "ninefold/instance.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <random>

#include "ninefold/text.h"

namespace ninefold {
namespace {

v1::Hello hello_of(const Options& options) {
  v1::Hello hello;
  for (const auto& rules : options.rules) hello.add_rules(sendable(rules));
  for (const auto& ladder : options.ladders) hello.add_ladders(sendable(ladder));
  hello.set_version(sendable(options.version));
  std::random_device random;
  for (int i = 0; i < 32; ++i) *hello.mutable_instance_id() += "0123456789abcdef"[random() % 16];
  hello.set_games_at_once(std::max(1, options.games_at_once));
  hello.set_no_openings(!options.openings);
  return hello;
}

}  // namespace

Instance::Instance(const Options& options, const Bot& bot)
    : hello_(hello_of(options)),
      interrupts_(inbox_),
      thinkers_(hello_.games_at_once(), bot, inbox_),
      connection_(options, inbox_) {}

int Instance::play() {
  while (!exit_code_) {
    for (const Event& event : inbox_.take(silent_at_)) {
      std::visit([this](const auto& kind) { handle(kind); }, event);
    }
    // A reply that no stream takes is sent when its turn comes again.
    if (has_stream_ && ready_.ByteSizeLong() > 0) connection_.send(ready_);
    ready_.Clear();
    if (Clock::now() >= silent_at_) {
      silent_at_ = Clock::time_point::max();
      connection_.abandon();
    }
    if (draining_ && !has_stream_ && games_.empty()) exit_code_ = exit_code_.value_or(0);
  }
  if (!thinkers_.stop()) {
    // A thread cannot be stopped, and must not see the bot's own objects destroyed.
    std::cout.flush();
    std::fflush(nullptr);
    std::_Exit(*exit_code_);
  }
  return *exit_code_;
}

void Instance::handle(const Opened&) {
  has_stream_ = true;
  ready_.Clear();
  *ready_.mutable_hello() = hello_;
  ready_.set_drain(draining_);
  patience_ = kWelcomePatience;
  expect_message();
}

void Instance::handle(const v1::PlayResponse& response) {
  if (response.has_welcome()) {
    const v1::Welcome& welcome = response.welcome();
    report("playing as " + welcome.version().bot() + ", version " + welcome.version().label());
    patience_ = 3 * std::chrono::milliseconds(welcome.heartbeat_ms());
    games_.resume(welcome);
  }
  expect_message();
  for (const auto& game : response.started()) games_.start(game);
  std::vector<Turn> new_turns;
  for (const Turn& turn : response.turns()) {
    if (games_.open(turn, ready_)) new_turns.push_back(turn);
  }
  for (const auto& game : response.finished()) games_.finish(game);
  thinkers_.update(new_turns, [this](const Turn& turn) { return games_.is_open(turn); });
  if (response.has_ping()) ready_.mutable_pong()->set_id(response.ping().id());
}

void Instance::handle(const Lost&) {
  has_stream_ = false;
  silent_at_ = Clock::time_point::max();
}

void Instance::handle(const Ended& ended) { exit_code_ = ended.exit_code; }

void Instance::handle(const Answered& answered) {
  games_.remember(answered.game_id, answered.reply);
  *ready_.add_replies() = answered.reply;
}

void Instance::handle(const Interrupted&) {
  if (!games_.empty()) report("finishing the running games; Ctrl-C again to leave now");
  draining_ = true;
  ready_.set_drain(true);
}

void Instance::expect_message() {
  silent_at_ = patience_.count() > 0 ? Clock::now() + patience_ : Clock::time_point::max();
}

}  // namespace ninefold
