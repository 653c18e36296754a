#include "conformance/cases/own_word.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <map>
#include <mutex>

#include <fmt/format.h>
#include <pthread.h>

#include "core/digest.h"
#include "core/text.h"

namespace opsweep {
namespace {

constexpr int64_t least_number = int64_t{1} << 62;
/// Sums and products of a list's items are checked later, and must not overflow before that.
constexpr double largest_integer = 0x1p32;

std::mutex words_mutex;
std::map<int64_t, std::string> words;

/// A worker that is forked while another thread plans must not inherit a held lock.
const int fork_guard = pthread_atfork([] { words_mutex.lock(); }, [] { words_mutex.unlock(); },
                                      [] { words_mutex.unlock(); });

template <class Number>
std::optional<std::string> canonical_number(std::string_view text, double largest) {
  const auto value = parse_number<Number>(text);
  if (!value) {
    return std::nullopt;
  }
  const double magnitude = std::abs(static_cast<double>(*value));
  const bool is_subnormal = 0 < magnitude && magnitude < FLT_MIN;
  if (!(magnitude <= largest) || is_subnormal) {
    return std::nullopt;
  }
  return fmt::to_string(*value);
}

std::optional<std::string> canonical_item(WordForm form, const std::string& item) {
  if (form == WordForm::labels) {
    const auto is_label = [](char letter) { return 'a' <= letter && letter <= 'z'; };
    return std::ranges::all_of(item, is_label) ? std::optional(item) : std::nullopt;
  }
  if (form == WordForm::integers) {
    return canonical_number<int64_t>(item, largest_integer);
  }
  // An interval may be open at an end.
  return canonical_number<float>(item, form == WordForm::interval ? HUGE_VAL : double{FLT_MAX});
}

bool may_have(WordForm form, size_t items) {
  switch (form) {
    case WordForm::real:
      return items == 1;
    case WordForm::interval:
      return items == 2;
    case WordForm::labels:
      return items >= 2;
    default:
      return form == WordForm::integers;
  }
}

}  // namespace

std::optional<std::string> canonical_word(WordForm form, std::string_view word) {
  std::vector<std::string> items = items_of(word);
  if (!may_have(form, items.size())) {
    return std::nullopt;
  }
  for (std::string& item : items) {
    const std::optional<std::string> canonical = canonical_item(form, item);
    if (!canonical) {
      return std::nullopt;
    }
    item = *canonical;
  }
  return fmt::format("{}", fmt::join(items, ":"));
}

std::string_view describe(WordForm form) {
  constexpr std::array names{"", "a number in float32's normal range", "two numbers such as -1:1",
                             "a list such as 0:2:1",
                             "each input's labels and the output's, such as ij:jk:ik"};
  return names.at(static_cast<size_t>(form));
}

int64_t number_of_own_word(const std::string& word) {
  const int64_t number = least_number + static_cast<int64_t>(hash_of(word) % least_number);
  const std::scoped_lock lock(words_mutex);
  words.try_emplace(number, word);
  return number;
}

bool is_own_word(int64_t number) { return number >= least_number; }

const std::string& own_word(int64_t number) {
  const std::scoped_lock lock(words_mutex);
  return words.at(number);
}

std::vector<std::string> items_of(std::string_view word) {
  std::vector<std::string> items(1);
  for (const char letter : word) {
    if (letter == ':') {
      items.emplace_back();
    } else {
      items.back() += letter;
    }
  }
  return items;
}

}  // namespace opsweep
