#pragma once

// The protocol's framing, and its messages as our own types.

#include "device.pb.h"
#include "devices/protocol/endpoint.h"

namespace opsweep {

constexpr uint32_t protocol_version = 1;

/// False if the other end has gone.
bool write_message(std::FILE* stream, const google::protobuf::MessageLite& message);
/// False if the stream ends before the message does. Throws for anything that is not one.
bool read_message(std::FILE* stream, google::protobuf::MessageLite& message);

void encode(const Greeting& greeting, protocol::Open& message);
void encode(const Identity& identity, protocol::Identity& message);
void encode(const SentCase& test, protocol::Case& message);
void encode(const Outcome& outcome, protocol::Result& message);

/// These throw for another version of the protocol, or for values that make no sense.
Greeting decode(const protocol::Open& message);
Identity decode(const protocol::Identity& message);
SentCase decode(const protocol::Case& message);
Outcome decode(const protocol::Result& message);

}  // namespace opsweep
