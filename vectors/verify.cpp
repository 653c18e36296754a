#include "vectors/verify.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "conformance/cases/case_space.h"
#include "conformance/cases/graphs/graph_source.h"
#include "conformance/cases/novelties.h"
#include "conformance/runs/planning.h"
#include "conformance/runs/result_format.h"
#include "conformance/targets/own/own_operators.h"
#include "core/files.h"
#include "vectors/lab_outputs.h"
#include "vectors/stored_case.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

/// The knobs as the stored case names them. They only label its result, so one that a later
/// generator no longer has is passed over.
Params params_of(const Target& target, const Row& row, const CaseLabel& label) {
  CaseSpace space(target, row);
  const Parameter type = label.dtype;
  Params params = space.initial();
  for (size_t i = 0; i < params.size(); ++i) {
    const Knob& knob = space.knobs()[i];
    if (const Parameter* value = knob.name == "type" ? &type : label.parameter(knob.name)) {
      params[i] = knob.parse(to_string(*value)).value_or(knob.initial);
    }
  }
  if (space.probe(params) == nullptr) {
    throw InputError("this version's {} has no case with these parameters", row.key);
  }
  return params;
}

/// Each exported inference is a case of its own.
Usage usage_of(const CaseLabel& label) {
  for (const auto& [name, value] : label.params) {
    if (const std::optional<Usage> usage = Usage::of_parameter(name, to_string(value))) {
      return {.sizing = usage->sizing, .knobs = usage->knobs};
    }
  }
  return {};
}

class VectorFolder {
 public:
  VectorFolder(const fs::path& path, const std::string& target)
      : path_(path),
        manifest_(Manifest::read(path)),
        target_(target.empty() ? load_target(manifest_.target_origin, manifest_.target_files)
                               : load_target(target)) {
    for (const Manifest::Entry& entry : manifest_.cases) {
      entries_[entry.id] = &entry;
    }
  }

  const Target& target() const { return target_; }
  const Selection& selection() const { return manifest_.selection; }

  /// Also finds a damaged folder before anything is judged.
  Plan plan() const {
    Plan plan;
    if (!selection().model) {
      plan.rules = make_plan(target_, selection()).rules;
    } else {
      plan.model_notes = manifest_.model_notes;
    }
    for (const Manifest::Entry& entry : manifest_.cases) {
      const Json described = describe(entry.id);
      read_checked(folder_of(entry.id) / "case.bin", described.at("checksums").at("case.bin"));
      try {
        plan.cases.push_back(spec_of(described));
      } catch (const std::exception& error) {
        throw InputError("{}: {}", (folder_of(entry.id) / "case.json").string(), error.what());
      }
    }
    return plan;
  }

  Case build(const CaseSpec& spec) const {
    const std::string& id = spec.id;
    Case test = load_case(id, describe(id).at("graph"), read_file(folder_of(id) / "case.bin"));
    const OwnOperators own = own_operators(target_);
    for (Node& node : test.graph.nodes) {
      node.op = own.contains(node.op) ? own.at(node.op) : node.op;
    }
    if (spec.graph) {
      judge_nodes(target_, test);
    }
    set_expectations(test, target_, spec);
    return test;
  }

  Outcome outcome(const Case& test) const {
    return read_lab_outputs(folder_of(test.id), manifest_, describe(test.id), test);
  }

 private:
  fs::path folder_of(const std::string& id) const { return path_ / entries_.at(id)->folder; }

  static std::string read_checked(const fs::path& path, const std::string& checksum) {
    std::string bytes = read_file(path);
    if (checksum_of_file(path, bytes) != checksum) {
      throw InputError("{} has changed since it was exported", path.string());
    }
    return bytes;
  }

  Json describe(const std::string& id) const {
    return Json::parse(read_checked(folder_of(id) / "case.json", entries_.at(id)->checksum));
  }

  const Row& row_of(const std::string& key) const {
    const auto row = std::ranges::find(target_.rows, key, &Row::key);
    if (row == target_.rows.end()) {
      throw InputError("target {} has no row {}", target_.name, key);
    }
    return *row;
  }

  CaseSpec spec_of(const Json& described) const {
    const CaseLabel label = read_case_label(described);
    const std::optional<GraphSpec> graph = graph_of_result(target_, label);
    const Row& row = graph ? graphs_row() : row_of(described.at("row"));
    const Parameter* data = label.parameter("data");
    return {
        .row = &row,
        .params = graph ? Params() : params_of(target_, row, label),
        .data = parse_data_set(data == nullptr ? "" : to_string(*data)).value_or(DataSet::random),
        .id = label.id,
        .rule = label.rule,
        .documented = label.documented,
        .cost = described.at("cost"),
        // A case that had no reference when it was exported lists no outputs to read.
        .placement_only =
            described.at("placement_only").get<bool>() || described.at("outputs").empty(),
        .everyday = label.everyday,
        .graph = graph,
        .usage = usage_of(label)};
  }

  fs::path path_;
  Manifest manifest_;
  Target target_;
  std::map<std::string, const Manifest::Entry*> entries_;
};

/// Answers with what the lab wrote.
class RecordedDevice : public Device {
 public:
  explicit RecordedDevice(const VectorFolder& folder) : folder_(folder) {}

  /// Whatever was exported was asked for.
  std::vector<std::string> takes() const override { return all_novelties(); }
  Outcome run(const Case& test) override { return folder_.outcome(test); }
  std::optional<Outcome> place(const Case& test) override { return run(test); }

 private:
  const VectorFolder& folder_;
};

}  // namespace

SweepOutcome verify_vectors(const fs::path& folder, SweepOptions options,
                            const std::string& target) {
  const VectorFolder vectors(folder, target);
  options.selection = vectors.selection();
  options.device = {
      .name = "vectors:" + folder.string(),
      .unlisted = std::make_shared<const DeviceKind>(DeviceKind{
          .open = [&](auto&, auto&) { return std::make_unique<RecordedDevice>(vectors); },
          .caveat = "The outputs were computed elsewhere, and read from files."})};
  options.plan = [&] { return vectors.plan(); };
  options.build = [&](const CaseSpec& spec) { return vectors.build(spec); };
  return sweep(vectors.target(), options);
}

}  // namespace opsweep
