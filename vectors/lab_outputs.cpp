#include "vectors/lab_outputs.h"

#include <cmath>

#include <nlohmann/json.hpp>

#include "core/files.h"
#include "core/formats/npy.h"
#include "core/formats/onnx_tensor_file.h"
#include "reference_ops/quantisation.h"
#include "vectors/hex_file.h"
#include "vectors/stored_case.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

Outcome parse_lab_result(const std::string& text) {
  const Json json = parse_json(text);
  if (!json.is_object()) {
    throw InputError("it is not an object");
  }
  Outcome outcome;
  for (const auto& [key, value] : json.items()) {
    if (key != "placed" && key != "cycles" && key != "message") {
      throw InputError("unknown key '{}'{}", key, suggestion(key, {"placed", "cycles", "message"}));
    }
    if (value.is_null()) {
      continue;
    }
    if (key == "message") {
      outcome.message = value;
    } else if (key == "cycles" && value.is_number_unsigned() && value <= INT64_MAX) {
      outcome.cycles = value.get<Cycles>();
    } else if (key == "placed" && value == "skipped") {
      outcome.skipped = true;
    } else if (key == "placed" && parse_placement(value.get<std::string>())) {
      outcome.placed = parse_placement(value.get<std::string>());
    } else {
      throw InputError("{} cannot be {}", key, to_text(value));
    }
  }
  return outcome;
}

Tensor parse_tensor(const std::string& bytes, const std::string& form, const TensorType& type,
                    const MemoryLayout& layout) {
  if (form == ".pb") {
    return parse_onnx_tensor(bytes);
  }
  if (form == ".npy") {
    const Tensor stored = parse_npy(bytes);
    const bool stands_in = stored.dtype() != type.dtype && stored.dtype() == npy_type(type.dtype);
    return layout.from_stored(
        stands_in ? Tensor::of_bytes({type.dtype, stored.shape()}, stored.chars()) : stored);
  }
  const TensorType stored{type.dtype, layout.stored_shape(type.shape)};
  const int64_t word = layout.word_bytes(type.dtype);
  return layout.from_stored(layout.from_image(
      stored, form == ".hex" ? parse_hex(bytes, word, layout.image_bytes(stored) / word) : bytes));
}

Tensor read_output(const fs::path& folder, size_t index, const TensorType& type,
                   const MemoryLayout& layout) {
  const std::string stem = fmt::format("actual_{}", index);
  std::optional<std::pair<fs::path, Tensor>> first;
  for (const fs::path& place : {folder, folder / "test_data_set_0"}) {
    for (const char* form : {".pb", ".npy", ".bin", ".hex"}) {
      const fs::path path = place / (stem + form);
      if (!fs::exists(path)) {
        continue;
      }
      const Tensor tensor = parse_file<std::exception>(
          path, [&](auto& bytes) { return parse_tensor(bytes, form, type, layout); });
      // One of them is left from an earlier run, and there is no telling which.
      if (first &&
          (first->second.chars() != tensor.chars() || first->second.shape() != tensor.shape())) {
        throw InputError("{} and {} differ", first->first.string(), path.string());
      }
      first.emplace(path, tensor);
    }
  }
  if (!first) {
    throw InputError("{} is missing, as .pb, .npy, .bin or .hex", (folder / stem).string());
  }
  return first->second;
}

/// A float model's result as the codes that the case is judged in. Quantising would turn a NaN or
/// a wild value into a code that may well be right, so those fail here.
Tensor to_codes(const Tensor& real, const TensorType& type, size_t index) {
  const Tensor codes = quantise(real, type);
  const Tensor held = dequantise(codes);
  const ChannelOf channel_of(type);
  for (int64_t i = 0; i < real.size(); ++i) {
    if (!(std::abs(real.real(i) - held.real(i)) <= 2 * type.scale(channel_of(i)))) {
      throw InputError("element {} of output {} is {}, outside the calibrated range", i, index,
                       real.real(i));
    }
  }
  return codes;
}

/// The device must have been given what was exported.
void check_untouched(const fs::path& folder, const Json& described) {
  for (const auto& [name, checksum] : described.at("checksums").items()) {
    if (fs::exists(folder / name) && checksum != checksum_of_file(name, read_file(folder / name))) {
      throw InputError("{} has changed since it was exported; outputs belong in actual_N files",
                       (folder / name).string());
    }
  }
}

}  // namespace

Outcome read_lab_outputs(const fs::path& folder, const Manifest& manifest, const Json& described,
                         const Case& test) {
  try {
    check_untouched(folder, described);
    const fs::path result = folder / "result.json";
    Outcome outcome =
        fs::exists(result) ? parse_file<std::exception>(result, parse_lab_result) : Outcome();
    if (outcome.skipped || outcome.placed == Placement::refused) {
      return outcome;
    }
    if (described.at("outputs").empty() && !outcome.placed) {
      return Outcome::skip("the case has no values to compare, and no result.json places it");
    }
    for (const Json& output : described.at("outputs")) {
      const size_t index = outcome.outputs.size();
      const TensorType& type = test.graph.value(test.graph.outputs.at(index)).type;
      const Tensor tensor = read_output(folder, index, read_type(output), manifest.layout);
      const bool holds_reals = manifest.model == "float" && type.quantisation &&
                               type.dtype != DType::int32 && tensor.dtype() == DType::float32 &&
                               tensor.shape() == type.shape;
      outcome.outputs.push_back(holds_reals ? to_codes(tensor, type, index) : tensor);
    }
    return outcome;
  } catch (const InputError& error) {
    return {.message = error.what(), .unreadable = true};
  }
}

}  // namespace opsweep
