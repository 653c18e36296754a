#include "devices/child_process.h"
#include "devices/protocol/messages.h"

namespace opsweep {
namespace {

using protocol::Reply;
using protocol::Request;

class ProgramEndpoint : public Endpoint {
 public:
  explicit ProgramEndpoint(const std::vector<std::string>& command) : program_(command) {}

  Identity open(const Greeting& greeting) override {
    Request request;
    encode(greeting, *request.mutable_open());
    return decode(ask(request, Reply::kIdentity).identity());
  }

  Outcome run(const SentCase& test) override {
    Request request;
    encode(test, test.placement_only ? *request.mutable_place() : *request.mutable_run());
    const Reply reply = ask(request, Reply::kResult);
    if (reply.result().id() != test.id) {
      throw Error("malformed reply: it answers the case '{}'", reply.result().id());
    }
    return decode(reply.result());
  }

  void reset() override {
    Request request;
    request.mutable_reset();
    ask(request, Reply::kDone);
  }

  void close() override {
    if (const ChildProcess::Ending ending = program_.finish(); !ending.succeeded) {
      throw Error("the device's program {}", ending.text);
    }
  }

 private:
  Reply ask(const Request& request, Reply::KindCase wanted) {
    // If the program has gone, what it last wrote says more than the broken pipe does.
    write_message(program_.input(), request);
    Reply reply;
    if (!read_message(program_.output(), reply)) {
      const ChildProcess::Ending ending = program_.finish();
      const std::string cause =
          fmt::format("the device's program {} before it had answered", ending.text);
      if (ending.crashed) {
        throw Error("{}", cause);
      }
      throw LinkLost("{}", cause);
    }
    if (reply.has_failure() && reply.failure().bad_input()) {
      throw InputError("{}", reply.failure().message());
    }
    if (reply.has_failure()) {
      throw Error("{}", reply.failure().message());
    }
    if (reply.kind_case() != wanted) {
      throw Error("malformed reply: it has field {}, not field {}",
                  static_cast<int>(reply.kind_case()), static_cast<int>(wanted));
    }
    return reply;
  }

  ChildProcess program_;
};

}  // namespace

std::unique_ptr<Endpoint> program_endpoint(const std::vector<std::string>& command) {
  return std::make_unique<ProgramEndpoint>(command);
}

}  // namespace opsweep
