#include "conformance/runs/channel.h"

#include <cerrno>
#include <cstdint>
#include <system_error>

#include <sys/socket.h>
#include <unistd.h>

namespace opsweep {
namespace {

struct Header {
  int64_t kind;
  uint64_t size;
};

template <class Byte, class Move>
bool move_all(Byte* bytes, size_t size, Move move) {
  while (size > 0) {
    const ssize_t moved = move(bytes, size);
    if (moved < 0 && errno == EINTR) {
      continue;
    }
    if (moved <= 0) {
      return false;
    }
    bytes += moved;
    size -= moved;
  }
  return true;
}

}  // namespace

FileDescriptor::FileDescriptor(int descriptor) : descriptor_(descriptor) {
  if (descriptor < 0) {
    throw std::system_error(errno, std::generic_category());
  }
}

FileDescriptor::~FileDescriptor() { close(descriptor_); }

bool send_message(int socket, const Message& message) {
  const Header header{message.kind, message.body.size()};
  const std::string bytes =
      std::string(reinterpret_cast<const char*>(&header), sizeof header) + message.body;
  return move_all(bytes.data(), bytes.size(), [&](const char* from, size_t size) {
    return send(socket, from, size, MSG_NOSIGNAL);
  });
}

std::optional<Message> receive_message(int socket) {
  const auto receive = [&](char* into, size_t size) { return recv(socket, into, size, 0); };
  Header header{};
  if (!move_all(reinterpret_cast<char*>(&header), sizeof header, receive)) {
    return std::nullopt;
  }
  Message message{static_cast<char>(header.kind), std::string(header.size, '\0')};
  return move_all(message.body.data(), header.size, receive) ? std::optional(message)
                                                             : std::nullopt;
}

}  // namespace opsweep
