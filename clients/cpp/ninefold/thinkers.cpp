#include "ninefold/thinkers.h"

#include <algorithm>

#include "ninefold/text.h"

namespace ninefold {
namespace {

Answer ask(const Bot& bot, const Turn& turn) {
  std::string error;
  try {
    return bot(turn);
  } catch (const std::exception& exception) {
    error = exception.what();
  } catch (const std::string& text) {
    error = text;
  } catch (const char* text) {
    error = text;
  } catch (...) {
    error = "it threw something that is not a std::exception";
  }
  report("the bot failed in game " + turn.game_id() + ": " + error);
  return Answer::resign(error.substr(0, error.find('\n')), v1::END_REASON_CRASH);
}

}  // namespace

Thinkers::Thinkers(int count, const Bot& bot, Inbox& inbox) : bot_(bot), inbox_(inbox) {
  for (int i = 0; i < count; ++i) threads_.emplace_back(&Thinkers::work, this);
}

Thinkers::~Thinkers() {
  stop();
  for (std::thread& thread : threads_) thread.join();
}

void Thinkers::update(const std::vector<Turn>& turns,
                      const std::function<bool(const Turn&)>& is_open) {
  const std::lock_guard lock(mutex_);
  for (const Turn& turn : turns) {
    waiting_.push_back({turn, Clock::now()});
    changed_.notify_one();
  }
  const auto is_closed = [&](const Waiting& waiting) { return !is_open(waiting.turn); };
  waiting_.erase(std::remove_if(waiting_.begin(), waiting_.end(), is_closed), waiting_.end());
}

bool Thinkers::stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
  return thinking_ == 0;
}

void Thinkers::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return stopping_ || !waiting_.empty(); });
    if (stopping_) return;
    auto [turn, arrived] = std::move(waiting_.front());
    waiting_.pop_front();
    ++thinking_;
    lock.unlock();

    const auto waited_ms = (Clock::now() - arrived) / std::chrono::milliseconds(1);
    turn.set_time_ms(std::max<int64_t>(0, turn.time_ms() - waited_ms));
    v1::Reply reply = ask(bot_, turn).reply();
    reply.set_turn_id(turn.turn_id());

    lock.lock();
    --thinking_;
    inbox_.push(Answered{turn.game_id(), std::move(reply)});
  }
}

}  // namespace ninefold
