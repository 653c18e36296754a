#include "vectors/manifest.h"

#include <nlohmann/json.hpp>

#include "core/digest.h"
#include "core/files.h"
#include "core/json_fields.h"
#include "core/version.h"

namespace opsweep {
namespace {

Manifest from_json(const Json& json) {
  if (json.at("format").get<int64_t>() > vectors_format) {
    throw InputError("format {} needs a newer opsweep; this one reads up to {}",
                     to_text(json["format"]), vectors_format);
  }
  const Json& selection = json.at("selection");
  const Json& layout = json.at("layout");
  Manifest manifest{json.at("target").at("origin"),
                    json.at("target").at("files"),
                    {selection.at("ops"), selection.at("filter"),
                     parse_level(selection.at("level").get<std::string>()), selection.at("seed")},
                    json.at("model"),
                    {layout.at("order") == "nhwc", layout.at("word_bits"), layout.at("alignment")}};
  if (selection.contains("from_model")) {
    manifest.selection.model = read_record<ModelSource>(selection["from_model"]);
    manifest.model_notes = read_record<ModelNotes>(json.at("model_notes"));
  }
  manifest.layout.check();
  for (const Json& entry : json.at("cases")) {
    const std::filesystem::path folder = entry.at("folder").get<std::string>();
    if (folder != folder.filename() || folder == "..") {
      throw InputError("'{}' is not the name of a folder beside it", folder.string());
    }
    manifest.cases.push_back({entry.at("id"), folder, entry.at("checksum")});
  }
  manifest.left_out = json.at("left_out");
  return manifest;
}

}  // namespace

void Manifest::write(const std::filesystem::path& folder) const {
  Json entries = Json::array();
  std::string folders;
  for (const Entry& entry : cases) {
    entries.push_back({{"id", entry.id}, {"folder", entry.folder}, {"checksum", entry.checksum}});
    folders += entry.folder + "\n";
  }
  Json json{{"format", vectors_format},
            {"version", version()},
            {"target", {{"origin", target_origin}, {"files", target_files}}},
            {"selection",
             {{"ops", selection.ops},
              {"filter", selection.filter},
              {"level", name_of(selection.level)},
              {"seed", selection.seed}}},
            {"model", model},
            {"layout",
             {{"order", layout.nhwc ? "nhwc" : "nchw"},
              {"word_bits", layout.word_bits},
              {"alignment", layout.alignment}}},
            {"cases", entries},
            {"left_out", left_out}};
  if (selection.model) {
    json["selection"]["from_model"] = write_record(*selection.model);
    json["model_notes"] = write_record(model_notes);
  }
  write_file(folder / "cases.txt", folders);
  write_file(folder / "manifest.json", to_text(json, 1) + "\n");
}

Manifest Manifest::read(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "manifest.json";
  const std::string text = read_file(path);
  try {
    return from_json(parse_json(text));
  } catch (const std::exception& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

std::string checksum_of_file(const std::filesystem::path& name, std::string_view bytes) {
  static const std::set<std::string> text_forms{".args", ".hex", ".json", ".prototxt"};
  if (!text_forms.contains(name.extension())) {
    return to_digest(hash_of(bytes));
  }
  std::string text(bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  std::erase(text, '\r');
  return to_digest(hash_of(text));
}

}  // namespace opsweep
