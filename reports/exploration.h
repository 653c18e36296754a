#pragma once

// What `explore` shows of a grid of settings.

#include "networks/exploring/exploration.h"

namespace opsweep {

std::string exploration_text(const Exploration& exploration);

/// A row for each point: its settings, and then the keys of its JSON.
std::string exploration_csv(const Exploration& exploration);

/// One offline page that plots time against DRAM traffic or energy.
std::string exploration_page(const Exploration& exploration);

}  // namespace opsweep
