#include "vectors/export.h"

#include <algorithm>
#include <cctype>

#include <nlohmann/json.hpp>

#include "conformance/cases/cutting/cut_case.h"
#include "conformance/cases/novelties.h"
#include "conformance/cases/usage/inferences.h"
#include "conformance/runs/result_format.h"
#include "core/digest.h"
#include "core/files.h"
#include "core/formats/caffe_writer.h"
#include "core/formats/npy.h"
#include "core/formats/onnx_writer.h"
#include "core/formats/tflite/writer.h"
#include "devices/node_set_up.h"
#include "reference_ops/fixed/kernel.h"
#include "reference_ops/quantisation.h"
#include "vectors/float_model.h"
#include "vectors/hex_file.h"
#include "vectors/plusargs.h"
#include "vectors/stored_case.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

/// Readable, safe in any shell and file system, and made unique by the id's hash.
std::string folder_name(const std::string& id) {
  std::string name = id.substr(0, 80);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, '-');
  return name + "-" + to_digest(hash_of(id)).substr(0, 12);
}

void check_choice(std::string_view option, const std::string& value,
                  const std::vector<std::string>& choices) {
  if (std::ranges::count(choices, value) == 0) {
    throw InputError("{} '{}' is not one of {}", option, value, fmt::join(choices, ", "));
  }
}

class CaseWriter {
 public:
  CaseWriter(const Target& target, const ExportOptions& options, const CaseSpec& spec,
             const Case& test)
      : target_(target),
        options_(options),
        spec_(spec),
        test_(test),
        folder_(options.out / folder_name(spec.id)),
        json_(opsweep::describe(label_of(target, spec))) {}

  /// `tflite` is the model's file, if that is the chosen form.
  Manifest::Entry write(std::string_view tflite) && {
    json_["row"] = spec_.row->key;
    json_["placement_only"] = spec_.placement_only;
    json_["cost"] = spec_.cost;
    for (const char* key : {"inputs", "constants", "outputs", "fixed_point"}) {
      json_[key] = Json::array();
    }
    const Case given = is_float() ? without_quantisation(test_) : test_;
    if (options_.model == "tflite") {
      add_file("model.tflite", tflite);
    } else {
      add_onnx_and_caffe(given);
    }
    if (!spec_.placement_only) {
      add_operands(given);
    }
    if (!spec_.placement_only && !test_.subject_view().op().declared_only) {
      add_outputs(given);
    }
    for (const auto& [name, node] : test_.nodes) {
      json_["documented_nodes"][name] = documented_name(node.documented);
    }
    std::string data;
    json_["graph"] = store_case(test_, data);
    add_file("case.bin", data);
    if (wants("hex")) {
      add_file("case.args", write_plusargs(json_, test_.graph));
    }
    const std::string text = to_text(json_, 1) + "\n";
    write_file(folder_ / "case.json", text);
    return {spec_.id, folder_.filename(), checksum_of_file("case.json", text)};
  }

 private:
  bool is_float() const { return options_.model == "float"; }
  bool wants(const char* form) const { return std::ranges::count(options_.tensors, form) > 0; }

  void add_file(const std::string& name, std::string_view bytes) {
    fs::create_directories((folder_ / name).parent_path());
    write_file(folder_ / name, bytes);
    json_["checksums"][name] = checksum_of_file(name, bytes);
  }

  void add_onnx_and_caffe(const Case& given) {
    add_file("model.onnx", given.model());
    if (is_float() && is_caffe_graph(given.graph)) {
      const CaffeFiles files = write_caffe(given.graph);
      add_file("model.prototxt", files.prototxt);
      add_file("model.caffemodel", files.caffemodel);
    }
  }

  /// Returns the stem of its files.
  std::string add_tensor(const std::string& role, const std::string& name, const Tensor& tensor) {
    std::string stem = fmt::format("{}_{}", role, json_[role + "s"].size());
    const MemoryLayout& layout = options_.layout;
    const Tensor stored = layout.to_stored(tensor);
    const int64_t word_bytes = layout.word_bytes(stored.dtype());
    Json entry{{"name", name}, {"file", stem}};
    entry.update(describe_type(tensor.type()));
    entry.update({{"stored_shape", stored.shape()},
                  {"row_bytes", layout.row_bytes(stored.type())},
                  {"word_bits", 8 * word_bytes},
                  {"words", layout.image_bytes(stored.type()) / word_bytes}});
    json_[role + "s"].push_back(std::move(entry));
    if (wants("npy")) {
      add_file(stem + ".npy", to_npy(stored));
    }
    if (wants("bin")) {
      add_file(stem + ".bin", layout.to_image(stored));
    }
    if (wants("hex")) {
      add_file(stem + ".hex", write_hex(layout.to_image(stored), word_bytes));
    }
    return stem;
  }

  void add_test_data(const std::string& stem, const std::string& name, const Tensor& tensor) {
    if (options_.model != "tflite") {
      add_file(fmt::format("test_data_set_0/{}.pb", stem), write_onnx_tensor(name, tensor));
    }
  }

  void add_operands(const Case& given) {
    for (size_t i = 0; i < given.inputs.size(); ++i) {
      const std::string& name = given.graph.inputs[i];
      const std::string stem = add_tensor("input", name, given.inputs[i]);
      add_test_data(stem, name, given.inputs[i]);
      if (is_float()) {
        const Tensor sample = options_.layout.to_stored(given.inputs[i]);
        add_file(fmt::format("calibration/npy/{}/0.npy", stem), to_npy(sample));
        add_file(fmt::format("calibration/bin/{}/0.bin", stem), sample.chars());
      }
    }
    std::set<std::string> written;
    for (const Node& node : given.graph.nodes) {
      for (const std::string& name : node.reads()) {
        if (given.graph.value(name).constant && given.graph.value(name).data &&
            written.insert(name).second) {
          add_tensor("constant", name, *given.graph.value(name).data);
        }
      }
    }
  }

  void add_outputs(const Case& given) {
    // The test data holds what the model file means, which is not always the target's arithmetic.
    const std::vector<Tensor> meant = evaluate_fixed(given.graph, given.inputs, Arithmetic());
    const bool in_fixed_point =
        (test_.is_graph() || spec_.documented == Placement::native) && !is_float();
    const std::vector<Tensor> outputs = in_fixed_point ? evaluate_and_add_set_up() : meant;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::string& name = given.graph.outputs[i];
      // ONNX cannot quantise to int32, so the model gives such a result as float.
      add_test_data(add_tensor("output", name, outputs[i]), name,
                    meant[i].dtype() == DType::int32 ? dequantise(meant[i]) : meant[i]);
    }
  }

  std::vector<Tensor> evaluate_and_add_set_up() {
    Graph graph = test_.graph;
    graph.bind_inputs(test_.inputs);
    for (size_t i = 0; i < graph.nodes.size(); ++i) {
      if (test_.is_graph() && test_.nodes.at(graph.nodes[i].name).documented != Placement::native) {
        evaluate_node_dequantised(graph, graph.nodes[i]);
        continue;
      }
      add_set_up(i, evaluate_with_set_up(graph, graph.nodes[i], target_.arithmetic));
    }
    return graph.output_data();
  }

  void add_set_up(size_t node, const SetUp& set_up) {
    if (set_up.empty()) {
      return;
    }
    Json entry{{"node", node}};
    for (const auto& [name, values] : set_up) {
      entry[name] = values;
      if (wants("hex")) {
        add_file(fmt::format("node_{}_{}.hex", node, name),
                 write_hex(Tensor::of_list(values).chars(), sizeof(int64_t)));
      }
    }
    json_["fixed_point"].push_back(std::move(entry));
  }

  const Target& target_;
  const ExportOptions& options_;
  const CaseSpec& spec_;
  const Case& test_;
  fs::path folder_;
  Json json_;
};

/// Each is a case of its own, with the same model. The ids of the later ones end in "#2", "#3"...
void export_inferences(const Target& target, const ExportOptions& options, const CaseSpec& spec,
                       const Case& first, Manifest& manifest) {
  std::vector<Case> inferences = inferences_of(target, spec, options.selection.seed, first);
  for (size_t i = 0; i < inferences.size(); ++i) {
    Case& test = inferences[i];
    if (options.model == "float") {
      test = recalibrated(std::move(test), target.arithmetic);
    }
    const TfliteModel tflite = options.model == "tflite" ? write_tflite(test.graph) : TfliteModel();
    if (!tflite.objection.empty()) {
      manifest.left_out[spec.id] = tflite.objection;
      return;
    }
    CaseSpec numbered = spec;
    numbered.id += i == 0 ? "" : fmt::format("#{}", i + 1);
    manifest.cases.push_back(CaseWriter(target, options, numbered, test).write(tflite.bytes));
  }
}

}  // namespace

std::string usual_model(const Target& target) {
  const auto is_caffe = [](const Row& row) {
    return find_operator(row.op).domain == domains::caffe;
  };
  return std::ranges::any_of(target.rows, is_caffe) ? "float" : "onnx";
}

void ExportOptions::check() const {
  check_choice("--model", model, {"onnx", "tflite", "float"});
  for (const std::string& form : tensors) {
    check_choice("--tensors", form, {"npy", "bin", "hex"});
  }
  layout.check();
  // Outputs left from an earlier export would be taken for this one's.
  if (out.empty() || (fs::exists(out) && !(fs::is_directory(out) && fs::is_empty(out)))) {
    throw InputError("--out '{}' is not a new or empty folder", out.string());
  }
}

Manifest export_vectors(const Target& target, const std::vector<CaseSpec>& cases,
                        const ExportOptions& options) {
  options.check();
  Manifest manifest{target.origin, target.files, options.selection, options.model, options.layout};
  const Novelties requested = requested_novelties(target, options.selection);
  size_t done = 0;
  for (CaseSpec spec : cases) {
    if (spec.graph && spec.graph->model) {
      manifest.model_notes = spec.graph->model->notes;
    }
    const Case test = build_case(target, spec, options.selection.seed);
    if (const auto unasked = withheld_from(requested, test);
        options.withholds && !unasked.empty()) {
      manifest.left_out[spec.id] =
          fmt::format("it is exported only with --ops {}", fmt::join(unasked, ","));
    } else {
      // Files cannot make a lab keep a model loaded, so only other sizes are worth their space.
      if (options.withholds && spec.usage.sizing != Sizing::open) {
        spec.usage.inferences = 1;
      }
      export_inferences(target, options, spec, test, manifest);
    }
    if (options.on_progress) {
      options.on_progress({++done, cases.size()});
    }
  }
  if (manifest.cases.empty()) {
    throw InputError("there is no case to export{}",
                     manifest.left_out.empty() ? "" : ": " + manifest.left_out.begin()->second);
  }
  manifest.write(options.out);
  return manifest;
}

}  // namespace opsweep
