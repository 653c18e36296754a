#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "conformance/cases/own_word.h"
#include "core/dtype.h"

namespace opsweep {

/// One parameter of a family's cases.
struct Knob {
  std::string name;
  int64_t initial = 0;
  int64_t least = 0;
  int64_t most = 0;
  /// Other values worth trying inside any limits: remainders, ones, sizes just past a tile.
  std::vector<int64_t> interior;
  /// If set, the knob's value is an index into these.
  std::vector<std::string> choices;
  /// A size: cases cost more as it grows.
  bool is_extent = false;
  /// What a choice may be besides those listed.
  WordForm form = WordForm::none;
  /// A row whose opsets are all older lacks the knob, which a builder must then not read.
  int since = 1;
  /// Its choices are element types.
  bool chooses_type = false;

  static Knob extent(std::string name, int64_t initial, std::vector<int64_t> interior);
  static Knob number(std::string name, int64_t initial, int64_t least, int64_t most,
                     std::vector<int64_t> interior);
  /// The first choice is the initial one.
  static Knob choice(std::string name, std::vector<std::string> choices,
                     WordForm form = WordForm::none);
  /// A choice that may also be any other number.
  static Knob real(std::string name, std::vector<std::string> choices);
  /// A knob that is "none" or an own word, and so is never swept.
  static Knob unlisted(std::string name, WordForm form);
  static Knob flag(std::string name, bool initial = false);
  static Knob type(std::string name, const std::vector<DType>& types);

  Knob from_opset(int opset) const;
  /// Without the low-bit types that are newer.
  Knob at_opset(int opset) const;

  bool is_unlisted() const { return form != WordForm::none && choices.size() == 1; }
  /// The interior values and the initial one.
  std::vector<int64_t> listed() const;
  /// A choice's value as a word.
  const std::string& word(int64_t value) const;
  std::string spell(int64_t value) const;
  /// The inverse of `spell`. Nothing if the knob cannot take that value.
  std::optional<int64_t> parse(const std::string& text) const;
  /// What `parse` takes, for messages: "one of DCR, CRD".
  std::string describe_values() const;
};

using Knobs = std::vector<Knob>;

/// A value for each knob.
using Params = std::vector<int64_t>;

Knobs operator+(Knobs knobs, Knobs more);

}  // namespace opsweep
