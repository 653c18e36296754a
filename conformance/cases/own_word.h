#pragma once

// A knob lists the few values that are worth sweeping, while a real network has values of its own:
// an epsilon, a permutation, the lengths of a Concat's parts. Such a value is an *own word*. It is
// spelled out in the case's id, and stands in Params as a number that no listed value has.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace opsweep {

/// What an own word may be. Lists are joined by colons.
enum class WordForm {
  none,
  real,      // "0.001"
  interval,  // "-1:1"
  integers,  // "0:2:1:3"
  labels,    // "bqd:bkd:bqk"
};

/// The one spelling of the word, so that a case has one id. Nothing if it is not of this form.
std::optional<std::string> canonical_word(WordForm form, std::string_view word);
/// "a number", for messages.
std::string_view describe(WordForm form);

/// The word's number, which is the same in every process.
int64_t number_of_own_word(const std::string& word);
bool is_own_word(int64_t number);
/// The word for a number that number_of_own_word gave in this process.
const std::string& own_word(int64_t number);

std::vector<std::string> items_of(std::string_view word);

}  // namespace opsweep
