#pragma once

// A run whose options come as keys and values, which is all that SystemVerilog passes with ease.

#include "benches/bench_run.h"
#include "core/exit_guard.h"
#include "core/text.h"

namespace opsweep {

inline std::shared_ptr<BenchRun> start_run(const std::string& target, Settings settings) {
  SweepOptions sweep;
  for (auto entry = settings.begin(); entry != settings.end();) {
    const auto& [key, value] = *entry;
    const std::string rest = key.substr(key.find('.') + 1);
    if (key.starts_with("grid.")) {
      sweep.source.grid[rest] = list_items(value, ',');
    } else if (key.starts_with("label.")) {
      sweep.labels[rest] = value;
    } else {
      ++entry;
      continue;
    }
    entry = settings.erase(entry);
  }
  SettingsReader reader(settings);
  const auto text = [&](const char* key, std::string value = {}) {
    reader.read(key, value);
    return value;
  };
  const auto number = [&](const char* key, int64_t value) {
    reader.read(key, value, 0, INT64_MAX);
    return value;
  };
  sweep.source.failed_in = text("failed_in");
  const Selection usual = sweep.source.default_selection();
  sweep.selection = {list_items(text("ops"), ','), text("filter"),
                     parse_level(text("level", std::string(name_of(usual.level)))),
                     static_cast<uint64_t>(number("seed", static_cast<int64_t>(usual.seed))),
                     usual.model};
  sweep.out = text("out");
  sweep.required = Requirements::parse(list_items(text("require"), ','));
  sweep.shard = Shard::parse(text("shard", "1/1"));
  sweep.expected = Expectations::read(text("baseline"), text("waivers"), std::nullopt);
  BenchOptions options;
  options.name = text("name", options.name);
  options.layout = {is_channels_last(text("layout", "nchw")), number("word_bits", 0),
                    number("align", 1)};
  options.exact = number("exact", 1) != 0;
  reader.finish("a bench's run");
  return std::make_shared<BenchRun>(load_target(target), std::move(sweep), std::move(options));
}

/// It starts at the first draw, once its settings are known.
struct DpiRun {
  std::string target;
  Settings settings;
  std::shared_ptr<BenchRun> run;
  std::optional<ExitGuard> unfinished;

  BenchRun& started() {
    if (!run) {
      run = start_run(target, settings);
      unfinished.emplace("the bench ended without calling its run's finish()");
    }
    return *run;
  }
};

}  // namespace opsweep
