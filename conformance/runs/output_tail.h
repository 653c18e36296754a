#pragma once

#include "conformance/runs/channel.h"

namespace opsweep {

/// A pipe for what a worker prints, of which only the start and the end are kept. However much a
/// device prints, it takes no more memory: it waits while nobody reads.
class OutputTail {
 public:
  OutputTail();

  int write_end() const { return write_end_.value().get(); }
  /// To poll.
  int read_end() const { return read_end_.value().get(); }

  /// Takes in what is waiting, and never waits for more.
  void drain();
  /// What is kept of all that was printed since the last call.
  std::string take();

 private:
  std::optional<FileDescriptor> read_end_;
  std::optional<FileDescriptor> write_end_;
  std::string tail_;
};

}  // namespace opsweep
