#include "reports/waveform.h"

#include <cmath>
#include <map>

#include "core/version.h"

namespace opsweep {

std::string value_change_dump(std::span<const sim::Activity> jobs, const sim::Ratings& ratings) {
  // By time, then by signal, so that of two changes at one instant the later holds.
  std::map<Cycles, std::map<std::string, std::string>> changes{{0, {{"i", "0"}}}};
  const auto bits = [](int64_t value) { return fmt::format("b{:b} ", value); };
  std::string text = fmt::format(
      "$version opsweep {} $end\n$timescale 1ps $end\n$scope module accelerator $end\n"
      "$var wire 1 i interrupt $end\n",
      version());
  Cycles origin = 0;
  for (const sim::Activity& job : jobs) {
    for (const auto& [name, unit] : job.units) {
      const auto signal = [id = static_cast<int>(unit.queue)](char kind) {
        return fmt::format("{}{}", kind, id);
      };
      if (&job == jobs.data()) {
        text += fmt::format(
            "$scope module {} $end\n$var wire 1 {} busy $end\n$var reg 32 {} command $end\n"
            "$var reg 64 {} dram_bytes $end\n$upscope $end\n",
            name, signal('u'), signal('c'), signal('d'));
      }
      changes[origin].insert({{signal('u'), "0"}, {signal('c'), bits(0)}, {signal('d'), bits(0)}});
      int64_t commands = 0;
      int64_t bytes = 0;
      for (const sim::CommandSpan& span : unit.spans) {
        changes[origin + span.start][signal('u')] = "1";
        changes[origin + span.start][signal('c')] = bits(++commands);
        changes[origin + span.end][signal('u')] = "0";
        changes[origin + span.end][signal('d')] = bits(bytes += span.dram_bytes);
      }
    }
    origin += job.cycles;
    changes[origin]["i"] = "1";
    changes[origin + 1]["i"] = "0";
  }
  text += "$upscope $end\n$enddefinitions $end\n";
  for (const auto& [time, values] : changes) {
    text += fmt::format("#{}\n", std::llround(static_cast<double>(time) * 1e6 / ratings.clock_mhz));
    for (const auto& [signal, value] : values) {
      text += value + signal + "\n";
    }
  }
  return text;
}

}  // namespace opsweep
