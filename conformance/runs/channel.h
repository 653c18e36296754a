#pragma once

#include <optional>
#include <string>

namespace opsweep {

/// Owns a file descriptor.
class FileDescriptor {
 public:
  /// Throws with the system's reason if `descriptor` is a failed call's −1.
  explicit FileDescriptor(int descriptor);
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor();

  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

struct Message {
  char kind;
  std::string body;
};

/// False if the other end has gone.
bool send_message(int socket, const Message& message);
std::optional<Message> receive_message(int socket);

}  // namespace opsweep
