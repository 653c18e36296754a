#include "devices/protocol/messages.h"

namespace opsweep {
namespace {

void answer(Endpoint& endpoint, const protocol::Request& request, protocol::Reply& reply) {
  if (request.has_open()) {
    encode(endpoint.open(decode(request.open())), *reply.mutable_identity());
  } else if (request.has_run() || request.has_place()) {
    SentCase test = decode(request.has_run() ? request.run() : request.place());
    test.placement_only = request.has_place();
    encode(endpoint.run(test), *reply.mutable_result());
    reply.mutable_result()->set_id(test.id);
  } else if (request.has_reset()) {
    endpoint.reset();
    reply.mutable_done();
  } else {
    throw Error("the request is of a kind that this version does not know");
  }
}

}  // namespace

void serve(Endpoint& endpoint, std::FILE* requests, std::FILE* replies) {
  for (protocol::Request request; read_message(requests, request);) {
    protocol::Reply reply;
    try {
      answer(endpoint, request, reply);
    } catch (const std::exception& error) {
      reply.mutable_failure()->set_message(error.what());
      reply.mutable_failure()->set_bad_input(dynamic_cast<const InputError*>(&error) != nullptr);
    }
    write_message(replies, reply);
  }
}

}  // namespace opsweep
