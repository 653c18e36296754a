#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "conformance/targets/contents.h"
#include "conformance/targets/placement.h"
#include "conformance/targets/rules/expression.h"
#include "conformance/targets/tolerance.h"
#include "core/ops/operator.h"
#include "core/settings.h"
#include "reference_ops/fixed/arithmetic.h"

namespace opsweep {

/// The switches that a user has turned on for a node, such as run_on_bpu.
using Options = std::set<std::string>;

struct Rule {
  /// A rule of the fallback column carries that column's name in front: "cpu.types".
  std::string name;
  Expression holds;
  /// The rule applies only where this is true.
  std::optional<Expression> when;
  /// How the list's wording was read.
  std::string note;
  /// Rules that the target says imply this one. The sweep tries to refute that.
  std::vector<std::string> implied_by;
  /// Why the target says that no valid node breaks this rule. The sweep tries to refute that too.
  std::string always_met;
  /// The format in which it is written, which decides what `input.c` means.
  int format = 1;

  /// 0 if the rule gives that outcome; see opsweep::distance.
  double distance(bool wanted, const Facts& facts, Override override = {}) const;
  bool is_met(const Facts& facts) const { return distance(true, facts) == 0; }
  std::string text() const;
};

/// What one backend promises for a row.
struct Column {
  std::vector<Rule> rules;
  /// The node is removed before execution.
  bool folded = false;

  bool accepts(const Facts& facts) const;
};

/// The type of a case's data: an element type, as quantised codes or as plain values.
struct CaseType {
  DType dtype;
  bool quantised = false;
  /// "int8"; or "plain_int8" for unquantised values under a target that quantises to that type.
  std::string name;
};

struct Violation {
  std::string rule;
  /// The part of the rule that is broken.
  std::string limit;
  /// The offending value, and the expression that has it.
  FeatureValue actual;
  std::string subject;
};

struct Judgement {
  Placement documented;
  std::vector<Violation> violations;
};

struct Signature;

/// One entry of a vendor's list.
struct Row {
  /// The entry's key in the file, which begins its cases' ids.
  std::string key;
  /// As the vendor writes it. Several entries may share one.
  std::string name;
  std::string op;
  std::string builder;
  /// Its file and line, to begin an error's message.
  std::string place;
  std::string note;
  std::vector<int> opsets;
  std::vector<CaseType> types;
  /// Which nodes of the operator belong to this row; all if unset.
  std::optional<Rule> matches;
  /// The backend under test and the CPU behind it. One that lacks the operator has no column.
  std::optional<Column> backend;
  std::optional<Column> fallback;
  /// What the rules name, by slot. An option is a feature without a reader.
  std::vector<Feature> features;
  /// The same entry for each other operator that it stands for in a model. These are never swept.
  std::vector<Row> equivalents;
  /// For a user's own operator: the shapes and attributes to sweep.
  std::shared_ptr<const Signature> signature;
  std::vector<NamedContent> contents;
  /// They are laid over the target's.
  std::vector<FixedEncoding> encodings;

  Facts facts(const NodeView& node, const Options& options) const;
  Placement documented(const Facts& facts) const;
  Judgement judge(const Facts& facts) const;
  /// The best that the list promises.
  Placement best() const;
  /// The options that its rules name.
  std::vector<std::string> options() const;
};

/// What a vendor's compiler does to a model's placement, beyond what its list says.
enum class Pass {
  /// A node that only moves data stays on the accelerator only beside one that computes there.
  passive_movement,
  /// A convolution writes a final Transpose's result itself.
  absorbed_transposes,
  /// A product that only the host reads hands over its 32-bit sums.
  wide_last_products,
  /// A product of matrices gets its float weights quantised in blocks.
  block_weights,
};

/// How a backend may hold the constant weights of a matrix product: in blocks along the sums.
struct BlockFormats {
  static constexpr int64_t largest_size = 1 << 16;

  /// Of the codes, the usual one first. Empty if it has no such weights.
  std::vector<DType> types;
  /// The usual one first.
  std::vector<int64_t> sizes;
  /// Whether each block of integers may have a zero point of its own.
  bool zero_points = false;
  /// If it is not the type that the weights stand for.
  std::optional<DType> scale_type;
};

struct PatternSet;

struct Target {
  std::string name;
  std::string title;
  std::string source;
  std::string version;
  std::vector<std::string> caveats;
  /// Of the text of its files.
  std::string digest;
  std::string default_device;
  /// By built-in model, the settings with which it stands for this chip.
  std::map<std::string, Settings> model_settings;
  /// What an hb_mapper file calls the chip. Empty if it is not for that tool.
  std::string march;
  /// The target that states what the vendor's tool does beyond this list, if there is one.
  std::string toolchain;
  /// The columns' names. The second is empty if nothing falls back.
  std::string backend;
  std::string fallback;
  std::vector<int> opsets;
  /// The vendor's tool refuses a model of an earlier or a later opset.
  bool strict_opsets = false;
  /// The switches that a user may turn on for a node.
  std::vector<std::string> options;
  /// The types that the backend holds as quantised codes, its default first.
  std::vector<DType> quantised_types;
  /// The type of constant weights, if it is not that of the data.
  std::optional<DType> weight_type;
  BlockFormats blocks;
  Arithmetic arithmetic;
  std::set<Pass> passes;
  /// A model may leave sizes open, to be run at several; and a size may be 0.
  bool allows_open_sizes = false;
  bool allows_empty_sizes = false;
  std::vector<Row> rows;
  /// A user's wider bounds. No built-in target has any.
  ToleranceTables tolerance;
  /// The graph patterns that its files add or remove. Null if they name none.
  std::shared_ptr<const PatternSet> patterns;
  /// What load_target was given, and the text of each file that it read from disk, by path.
  std::string origin;
  std::map<std::string, std::string> files;
  std::vector<FixedEncoding> encodings;
  /// What its files say that their author may not have meant.
  std::vector<std::string> warnings;

  /// Null if the list has no entry for the node, nor one that it is equivalent to.
  const Row* row_for(const NodeView& node) const;
  /// A composite that the list lacks fares as its worst part does.
  Judgement judge(const NodeView& node, const Options& options = {}) const;
};

/// A built-in target's name, or a path. Throws InputError with the file, line and cause.
Target load_target(const std::string& name_or_path);
/// Loads a target again from its `origin` and `files`, without the disk.
Target load_target(const std::string& origin, const std::map<std::string, std::string>& files);

std::vector<std::string> built_in_targets();

}  // namespace opsweep
