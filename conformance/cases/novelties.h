#pragma once

// What a case may have that a device written for the first release has never seen. A case that has
// one is withheld from a device unless the device declares that it takes it, or the user asks for
// it. docs/types.md lists their names.

#include <set>

#include "conformance/cases/plan.h"

namespace opsweep {

using Novelties = std::set<std::string>;

Novelties novelties_in(const Graph& graph);
/// Those of its graph, and those of the case as a whole.
Novelties novelties_in(const Case& test);

/// Whether the word is a novelty's name, or "low_bit", which stands for all those types.
bool names_novelties(const std::string& word);
/// Throws InputError for another word.
Novelties novelties_named(const std::vector<std::string>& words);
std::vector<std::string> all_novelties();

/// Those that --ops names. A row that it names counts for those of its plainest case.
Novelties requested_novelties(const Target& target, const Selection& selection);

/// Those of the case that are not among `taken`.
std::vector<std::string> withheld_from(const Novelties& taken, const Case& test);

/// Where --ops names novelties, erases the single-operator cases that have none of them. "graphs"
/// adds cases, as a row's name does, and erases none.
void select_by_novelties(const Target& target, const Selection& selection,
                         std::vector<CaseSpec>& cases);

}  // namespace opsweep
