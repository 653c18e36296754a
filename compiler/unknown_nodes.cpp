#include "compiler/unknown_nodes.h"

#include <algorithm>

#include "compiler/folding.h"
#include "core/ops/unknown_operator.h"

namespace opsweep {
namespace {

/// The likeliest type of a result that the file declares in part. Its open sizes stand as 1.
TensorType completed(TensorType declared, const TensorType& input) {
  const auto may_be = [](int64_t stated, int64_t size) { return stated == 1 || stated == size; };
  if (declared.sizes == Sizes::unranked ||
      std::ranges::equal(declared.shape, input.shape, may_be)) {
    declared.shape = input.shape;
  }
  declared.sizes = Sizes::exact;
  return declared;
}

class Guesser {
 public:
  explicit Guesser(Graph& graph) : graph_(graph) {}

  void add(Node& node, const std::function<void()>& infer) {
    const std::string after = guess_behind(node);
    if (is_unknown(node.op)) {
      define_results(node, declared_results(node), node.name);
    } else if (!after.empty()) {
      add_on_guess(node, infer, after);
    } else if (const Operator& op = find_operator(node.op); op.domain.empty() || op.function) {
      infer();
    } else {
      add_vendors(node, infer);
    }
  }

  std::map<size_t, Doubt> doubts() && { return std::move(doubts_); }

 private:
  using Declarations = std::map<std::string, TensorType>;

  /// The unknown node after which a shape that this one reads was guessed. Empty if there is none.
  std::string guess_behind(const Node& node) const {
    if (guessed_.empty()) {
      return {};
    }
    for (const std::string& name : node.reads()) {
      if (const auto guess = guessed_.find(name); guess != guessed_.end()) {
        return guess->second;
      }
    }
    return {};
  }

  Declarations declared_results(const Node& node) const {
    Declarations declared;
    for (const std::string& name : node.outputs) {
      if (const auto value = graph_.values.find(name); value != graph_.values.end()) {
        declared[name] = value->second.type;
      }
    }
    return declared;
  }

  /// A vendor's operators gain inputs and attributes from release to release.
  void add_vendors(Node& node, const std::function<void()>& infer) {
    const Declarations declared = declared_results(node);
    try {
      infer();
    } catch (const InputError& error) {
      mark_unknown(node, error.what());
      define_results(node, declared, node.name);
    }
  }

  void add_on_guess(Node& node, const std::function<void()>& infer, const std::string& after) {
    const Declarations declared = declared_results(node);
    const auto is_settled = [&](const std::string& name) {
      return declared.contains(name) && declared.at(name).is_exact();
    };
    bool fits = true;
    try {
      infer();
    } catch (const InputError&) {
      fits = false;
    }
    for (const std::string& name : node.outputs) {
      if (fits && is_settled(name)) {
        const TensorType& found = graph_.value(name).type;
        fits = !found.is_exact() || found.shape == declared.at(name).shape;
      } else if (!name.empty()) {
        guessed_[name] = after;
      }
    }
    doubts_[&node - graph_.nodes.data()] = {after, fits};
    if (!fits) {
      mark_unknown(node, fmt::format("not judged: its shapes are not known after '{}'", after));
      define_results(node, declared, after);
    }
  }

  void define_results(const Node& node, const Declarations& declared, const std::string& after) {
    const std::vector<std::string> reads = node.reads();
    for (const std::string& name : reads) {
      graph_.value(name);  // throws if nothing defines it
    }
    const TensorType input = reads.empty() ? TensorType() : graph_.value(reads[0]).type;
    for (const std::string& name : node.outputs) {
      if (name.empty()) {
        continue;
      }
      const auto stated = declared.find(name);
      if (stated != declared.end() && stated->second.is_exact()) {
        graph_.values[name] = {stated->second};
        guessed_.erase(name);
      } else {
        graph_.values[name] = {completed(stated != declared.end() ? stated->second : input, input)};
        guessed_[name] = after;
      }
    }
  }

  Graph& graph_;
  /// For each tensor whose shape rests on a guess, the unknown node that it follows.
  std::map<std::string, std::string> guessed_;
  std::map<size_t, Doubt> doubts_;
};

}  // namespace

std::map<size_t, Doubt> infer_past_unknown_nodes(Graph& graph) {
  Guesser guesser(graph);
  infer_under_guard(graph, [&](Node& node, const auto& infer) { guesser.add(node, infer); });
  return std::move(guesser).doubts();
}

}  // namespace opsweep
