#include "conformance/targets/target_file.h"

#include <algorithm>

#include "conformance/targets/arithmetic_reader.h"
#include "conformance/targets/encoding_reader.h"
#include "conformance/targets/own/own_operators.h"
#include "conformance/targets/patterns/pattern_reader.h"
#include "conformance/targets/row_reader.h"
#include "conformance/targets/tolerance_reader.h"
#include "core/digest.h"
#include "core/enum_names.h"

namespace opsweep {

std::map<std::string, std::string_view> built_in_target_files();

namespace {

namespace fs = std::filesystem;

constexpr int longest_extends_chain = 8;
constexpr int most_layers = 64;

/// What has been read of one target.
struct Reading {
  /// By path. A file that is here already is not read from disk.
  std::map<std::string, std::string> files;
  int layers = 0;
  FileFormats formats;
};

/// A file's own, which it never inherits.
int format_of_file(const TomlNode& file) {
  const TomlNode* stated = file.find("format");
  const int64_t format = stated != nullptr ? stated->integer(1, INT64_MAX) : 1;
  if (format > newest_target_format) {
    stated->fail(
        fmt::format("this target needs a newer opsweep: its format is {}, and this one "
                    "reads formats up to {}",
                    format, newest_target_format));
  }
  return static_cast<int>(format);
}

/// A file laid over those that it extends. A path is relative to the file that names it.
TomlNode read_merged(const std::string& name, const fs::path& folder, int depth, Reading& reading) {
  static const auto built_in = built_in_target_files();
  const auto embedded = built_in.find(name + ".toml");
  const fs::path path = folder / name;
  const bool is_file = embedded == built_in.end();
  if (is_file && !reading.files.contains(path)) {
    if (!fs::exists(path) && !path.has_extension()) {
      throw InputError("unknown target '{}' (built in: {}){}", name,
                       fmt::join(built_in_targets(), ", "), suggestion(name, built_in_targets()));
    }
    reading.files[path] = TomlNode::read_text(path);
  }
  const std::string text = is_file ? reading.files[path] : std::string(embedded->second);
  const TomlNode file = TomlNode::parse(text, is_file ? path.string() : embedded->first);
  reading.formats[file.file()] = format_of_file(file);
  if (depth > longest_extends_chain) {
    file.fail("targets extend each other in a circle, or more than 8 deep");
  }
  if (++reading.layers > most_layers) {
    file.fail(fmt::format("the target extends more than {} files", most_layers));
  }
  std::optional<TomlNode> merged;
  const auto lay = [&](const TomlNode& layer) {
    if (merged) {
      merged->overlay(layer);
    } else {
      merged = layer;
    }
  };
  for (const std::string& base : file.texts_at("extends")) {
    lay(read_merged(base, path.parent_path(), depth + 1, reading));
  }
  // Another chip has another tool.
  if (merged && merged->find("toolchain") != nullptr) {
    lay(TomlNode::parse("toolchain = false", path.string()));
  }
  lay(file);
  if (is_file && file.find("name") == nullptr) {
    lay(TomlNode::parse("name = ''", path.string()));  // never the name of the target it extends
  }
  return std::move(merged.value());
}

void read_quantised_types(const TomlNode& table, Target& target) {
  if (table.find("types") != nullptr && target.arithmetic.profile.empty()) {
    table.fail("quantised types need a 'profile'");
  }
  if (target.arithmetic.profile.empty()) {
    return;
  }
  for (const TomlNode& item : table.at("types").items()) {
    target.quantised_types.push_back(read_dtype(item));
    if (const DType type = target.quantised_types.back();
        !types::narrow_integers.contains(type) && (!is_low_bit(type) || is_float(type))) {
      item.fail("quantised types are integers of at most 16 bits");
    }
  }
  if (const TomlNode* weights = table.find("weights")) {
    target.weight_type = read_dtype(*weights);
    if (is_low_bit(*target.weight_type) && is_float(*target.weight_type)) {
      weights->fail(
          "weights of a float type need scales for blocks: name it in [arithmetic.blocks]");
    }
  }
}

BlockFormats read_blocks(const TomlNode& table) {
  table.allow_only({"types", "sizes", "zero_points", "scales"});
  BlockFormats blocks;
  for (const TomlNode& item : table.at("types").items()) {
    const DType type = blocks.types.emplace_back(read_dtype(item));
    const bool is_byte = type == DType::int8 || type == DType::uint8;
    if (!is_byte && (!is_low_bit(type) || type == DType::float8_e8m0fnu)) {
      item.fail(fmt::format("blocks hold numbers of at most 8 bits, not {}", name_of(type)));
    }
  }
  for (const TomlNode& item : table.at("sizes").items()) {
    blocks.sizes.push_back(item.integer(1, BlockFormats::largest_size));
  }
  if (blocks.types.empty() || blocks.sizes.empty()) {
    table.fail("blocks need at least one of 'types' and one of 'sizes'");
  }
  if (const TomlNode* zero_points = table.find("zero_points")) {
    blocks.zero_points = zero_points->boolean();
  }
  if (const TomlNode* scales = table.find("scales")) {
    blocks.scale_type = read_dtype(*scales);
    if (!types::scales.contains(*blocks.scale_type)) {
      scales->fail("scales are float32, float16, bfloat16 or float8_e8m0fnu");
    }
  }
  return blocks;
}

std::set<Pass> read_passes(const TomlNode& file, const Arithmetic& arithmetic) {
  using enum Pass;
  const TomlNode* listed = file.find("passes");
  if (listed == nullptr) {
    // Files that were written for the X5's arithmetic count on its compiler's passes.
    return arithmetic.profile == "bpu"
               ? std::set{passive_movement, absorbed_transposes, wide_last_products}
               : std::set<Pass>();
  }
  // In the order of the enumerators.
  const std::vector<std::string> names{"passive_movement", "absorbed_transposes",
                                       "wide_last_products", "block_weights"};
  std::set<Pass> passes;
  for (const TomlNode& item : listed->items()) {
    const auto pass = enumerator_named<Pass>(names, item.text());
    if (!pass) {
      item.fail(fmt::format("the pass '{}' is not one of {}", item.text(), fmt::join(names, ", ")));
    }
    passes.insert(*pass);
  }
  return passes;
}

void read_sizes(const TomlNode& listed, Target& target) {
  for (const TomlNode& item : listed.items()) {
    if (item.text() == "open") {
      target.allows_open_sizes = true;
    } else if (item.text() == "empty") {
      target.allows_empty_sizes = true;
    } else {
      item.fail(fmt::format("sizes are 'open' or 'empty', not '{}'", item.text()));
    }
  }
}

void read_model_settings(const TomlNode& table, Target& target) {
  table.allow_only({"bpu", "npu"});
  for (const TomlNode& model : table.entries()) {
    for (const TomlNode& setting : model.entries()) {
      const std::optional<double> number = setting.number();
      target.model_settings[model.key()][setting.key()] =
          number ? fmt::format("{}", *number) : setting.text();
    }
  }
}

TargetHeading heading_of(const TomlNode& file) {
  return {file.text_or("title", ""), file.text_or("device", "reference")};
}

std::string read_column_name(const TomlNode& file, std::string_view key) {
  std::string name = file.at(key).text();
  const std::vector<std::string> columns = file.at("columns").texts();
  if (std::ranges::find(columns, name) == columns.end()) {
    file.at(key).fail(
        fmt::format("'{}' is not among the columns{}", name, suggestion(name, columns)));
  }
  return name;
}

}  // namespace

std::vector<std::string> built_in_targets() {
  std::vector<std::string> names;
  for (const auto& [file, text] : built_in_target_files()) {
    // Files in folders are parts that targets extend.
    if (!fs::path(file).has_parent_path()) {
      names.push_back(fs::path(file).stem());
    }
  }
  std::ranges::sort(names);
  return names;
}

TargetHeading heading_of_target(const std::string& name_or_path) {
  Reading reading;
  return heading_of(read_merged(name_or_path, {}, 0, reading));
}

Target load_target(const std::string& name_or_path) {
  Target target = load_target(name_or_path, {});
  for (const std::string& warning : target.warnings) {
    fmt::print(stderr, "warning: {}\n", warning);
  }
  return target;
}

Target load_target(const std::string& origin, const std::map<std::string, std::string>& files) {
  Reading reading{files};
  const TomlNode file = read_merged(origin, {}, 0, reading);
  file.allow_only({"format",    "extends",      "name",    "title",        "source",    "version",
                   "caveats",   "device",       "columns", "backend",      "fallback",  "opsets",
                   "options",   "arithmetic",   "passes",  "rules",        "tolerance", "encodings",
                   "op",        "sizes",        "pattern", "shared_knobs", "settings",  "march",
                   "toolchain", "strict_opsets"});
  const std::string name = file.text_or("name", "");
  const TargetHeading heading = heading_of(file);
  Target target{
      .name = name.empty() ? fs::path(origin).stem().string() : name,
      .title = heading.title,
      .source = file.text_or("source", ""),
      .version = file.text_or("version", ""),
      .caveats = file.texts_at("caveats"),
      .default_device = heading.default_device,
      .march = file.text_or("march", ""),
      .toolchain = file.text_or("toolchain", ""),
      .backend = read_column_name(file, "backend"),
      .fallback = file.find("fallback") != nullptr ? read_column_name(file, "fallback") : "",
      .opsets = read_opsets(file.at("opsets")),
      .options = file.texts_at("options")};
  target.origin = origin;
  target.files = std::move(reading.files);
  if (const TomlNode* arithmetic = file.find("arithmetic")) {
    target.arithmetic = read_arithmetic(*arithmetic);
    read_quantised_types(*arithmetic, target);
    if (const TomlNode* blocks = arithmetic->find("blocks")) {
      target.blocks = read_blocks(*blocks);
    }
  }
  if (const TomlNode* sizes = file.find("sizes")) {
    read_sizes(*sizes, target);
  }
  if (const TomlNode* strict = file.find("strict_opsets")) {
    target.strict_opsets = strict->boolean();
  }
  if (const TomlNode* settings = file.find("settings")) {
    read_model_settings(*settings, target);
  }
  target.passes = read_passes(file, target.arithmetic);
  if (target.passes.contains(Pass::block_weights) && target.blocks.types.empty()) {
    file.at("passes").fail("the pass 'block_weights' needs [arithmetic.blocks]");
  }
  target.encodings = read_encodings(file, target);
  for (const TomlNode& entry : file.at("op").entries()) {
    target.rows.push_back(read_row(entry, file, reading.formats, target));
  }
  std::ranges::sort(target.rows, {}, &Row::key);
  if (const TomlNode* tolerance = file.find("tolerance")) {
    target.tolerance = read_tolerance(*tolerance, target);
  }
  read_own_patterns(file, target);
  uint64_t hash = file.hash();
  for (const auto& [called, key] : own_operators(target)) {
    hash = hash_of(key, hash);
  }
  if (target.patterns) {
    for (const GraphPattern& pattern : target.patterns->patterns) {
      hash = hash_of(pattern.text, hash);
    }
  }
  target.digest = to_digest(hash);
  return target;
}

}  // namespace opsweep
