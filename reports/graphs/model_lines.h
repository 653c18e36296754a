#pragma once

// What the reports say of a user's model, in sentences.

#include "conformance/runs/summary.h"

namespace opsweep {

/// The untested nodes, then the notes.
std::vector<std::string> sentences_of(const ModelNotes& notes);
/// The same as lines for a terminal.
std::string terminal_notes(const std::optional<ModelNotes>& notes);

/// "Which layer is wrong?", in one sentence.
std::string answer_of(const Summary& summary);

/// Each is empty for a run that is not of a model.
std::string terminal_model(const Summary& summary);
std::string markdown_model(const Summary& summary);

}  // namespace opsweep
