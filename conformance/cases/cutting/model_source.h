#pragma once

#include <string>
#include <utility>
#include <vector>

namespace opsweep {

/// A user's model to cut into cases, with the options that `simulate` has, as they were given.
struct ModelSource {
  std::string file;
  std::vector<std::string> input_shapes;
  std::vector<std::string> inputs;
  std::vector<std::string> calibration;
  std::string method;
  std::vector<std::string> nodes;
  std::string hb_config;
  /// The digest of each file or folder that is read, by its absolute path.
  std::vector<std::pair<std::string, std::string>> digests;

  bool operator==(const ModelSource&) const = default;
};

/// A node of a model that is in no case.
struct UntestedNode {
  std::string name;
  std::string op;
  std::string reason;
};

/// What a reader must know of how a model became cases.
struct ModelNotes {
  std::vector<UntestedNode> untested;
  /// Sentences.
  std::vector<std::string> notes;
};

// See core/json_fields.h.

void list_fields(auto& field, ModelSource& model) {
  field("file", model.file);
  field("input_shapes", model.input_shapes);
  field("inputs", model.inputs);
  field("calibration", model.calibration);
  field("method", model.method);
  field("nodes", model.nodes);
  field("hb_config", model.hb_config);
  field("digests", model.digests);
}

void list_fields(auto& field, UntestedNode& node) {
  field("name", node.name);
  field("op", node.op);
  field("reason", node.reason);
}

void list_fields(auto& field, ModelNotes& model) {
  field("untested", model.untested);
  field("notes", model.notes);
}

}  // namespace opsweep
