#pragma once

#include "conformance/cases/draft.h"

namespace opsweep {

/// A body of a control-flow node while a builder assembles it. Its nodes may read the values that
/// the case has so far. Its own names begin with the prefix, which keeps them apart from others'.
class BodyDraft {
 public:
  BodyDraft(const Draft& draft, std::string prefix) : draft_(draft), prefix_(std::move(prefix)) {}

  /// These return the value's name.
  std::string input(const std::string& name, TensorType type);
  std::string add(const std::string& op, std::vector<std::string> inputs,
                  Attributes attributes = {});

  /// Makes a result of `add` the next output.
  void give(const std::string& name) { body_.outputs.push_back(name); }
  /// Makes a copy of any value the next output.
  void give_copy(const std::string& name);

  Subgraph finish() { return {std::make_shared<const Graph>(std::move(body_))}; }

 private:
  std::string add_named(const std::string& stem, const std::string& op,
                        std::vector<std::string> inputs, Attributes attributes);

  const Draft& draft_;
  std::string prefix_;
  Graph body_;
};

/// Whether a knob of the builder's own that has been read is not at its initial value. The initial
/// case of these families shows little more than that a device takes the operator, and its bytes
/// may not change. Every other case is made to show more.
bool departs_from_initial(const Draft& draft);

/// A graph input of rank 0 with this value, which a device cannot know beforehand.
std::string fed_scalar(Draft& draft, DType dtype, int64_t value);
/// The same as a constant, unless it is `fed`.
std::string given_scalar(Draft& draft, DType dtype, int64_t value, bool fed);

/// A sequence of new inputs. If they are `unlike`, each is longer along `axis` than the last.
std::string drafted_sequence(Draft& draft, Shape shape, int64_t length, bool unlike = false,
                             size_t axis = 0);

/// Turns a sequence into tensors that show it: its length, and unless it is empty its first and
/// last tensors, and all of them joined along an axis. Scalars are stacked.
void show_sequence(Draft& draft, const std::string& sequence, size_t axis = 0);

}  // namespace opsweep
