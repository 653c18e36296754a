#pragma once

// Stands between an initiator and a target, and holds both to IEEE 1666's base protocol.

#include <optional>
#include <string>
#include <vector>

#include "sim/sockets.h"

namespace opsweep::bench {

/// A transaction that passed the checker.
struct Traffic {
  sim::Access access;
  uint64_t address;
  unsigned bytes;

  bool operator==(const Traffic&) const = default;
};

class ProtocolChecker : public sc_core::sc_module,
                        private tlm::tlm_fw_transport_if<>,
                        private tlm::tlm_bw_transport_if<> {
 public:
  explicit ProtocolChecker(const sc_core::sc_module_name& name) : sc_module(name) {
    from_initiator.bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
    to_target.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
  }

  tlm::tlm_target_socket<> from_initiator{"from_initiator"};
  tlm::tlm_initiator_socket<> to_target{"to_target"};

  std::vector<std::string> violations;
  std::vector<Traffic> traffic;
  std::vector<sim::Access> direct_requests;

 private:
  /// What only the initiator may set. A target may change the data of a read alone.
  struct Attributes {
    explicit Attributes(const sim::Payload& payload)
        : command(payload.get_command()),
          array(payload.get_data_ptr()),
          length(payload.get_data_length()),
          width(payload.get_streaming_width()),
          enables(payload.get_byte_enable_ptr()) {
      // Reading it all lets AddressSanitizer see an array that is shorter than its length.
      if (!payload.is_read() && array != nullptr) {
        data.assign(array, array + length);
      }
    }

    bool operator==(const Attributes&) const = default;

    tlm::tlm_command command;
    unsigned char* array;
    unsigned length;
    unsigned width;
    unsigned char* enables;
    std::vector<unsigned char> data;
  };

  void require(bool holds, const char* rule) {
    if (!holds) {
      violations.emplace_back(rule);
    }
  }

  void check_request(const sim::Payload& payload) {
    require(payload.get_data_ptr() != nullptr, "no data array");
    require(payload.get_data_length() > 0, "a length of 0");
    require(payload.get_streaming_width() > 0, "a streaming width of 0");
    require(payload.get_byte_enable_ptr() == nullptr || payload.get_byte_enable_length() > 0,
            "byte enables without a length");
    require(!payload.is_dmi_allowed(), "dmi_allowed was not reset");
    require(payload.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE,
            "the response was not reset");
    if (const std::optional<sim::Access> access = sim::access_of(payload)) {
      traffic.push_back({*access, payload.get_address(), payload.get_data_length()});
    }
  }

  void check_response(const sim::Payload& payload, const Attributes& given, bool time_advanced) {
    require(payload.get_response_status() != tlm::TLM_INCOMPLETE_RESPONSE, "no response");
    require(Attributes(payload) == given, "the target changed the initiator's attributes");
    require(time_advanced, "time went backwards");
  }

  void b_transport(sim::Payload& payload, sc_core::sc_time& delay) override {
    check_request(payload);
    const Attributes given(payload);
    const sc_core::sc_time start = sc_core::sc_time_stamp() + delay;
    to_target->b_transport(payload, delay);
    check_response(payload, given, sc_core::sc_time_stamp() + delay >= start);
  }

  tlm::tlm_sync_enum nb_transport_fw(sim::Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override {
    require(payload.has_mm(), "a non-blocking payload without a memory manager");
    const bool begins = phase == tlm::BEGIN_REQ;
    if (begins) {
      check_request(payload);
    }
    const Attributes given(payload);
    const tlm::tlm_phase phase_given = phase;
    const sc_core::sc_time delay_given = delay;
    const sc_dt::uint64 delta = sc_core::sc_delta_count();
    const tlm::tlm_sync_enum answer = to_target->nb_transport_fw(payload, phase, delay);
    require(sc_core::sc_delta_count() == delta, "a non-blocking call waited");
    if (answer == tlm::TLM_ACCEPTED) {
      require(phase == phase_given && delay == delay_given, "TLM_ACCEPTED with a change");
    } else if (answer == tlm::TLM_COMPLETED) {
      require(begins || phase_given == tlm::END_RESP, "an ignorable phase was completed");
      check_response(payload, given, delay >= delay_given);
    }
    return answer;
  }

  bool get_direct_mem_ptr(sim::Payload& payload, tlm::tlm_dmi& dmi) override {
    require(payload.is_read() || payload.is_write(), "a DMI request neither to read nor to write");
    require(dmi.get_dmi_ptr() == nullptr && dmi.is_none_allowed() && dmi.get_start_address() == 0 &&
                dmi.get_end_address() == UINT64_MAX,
            "the DMI descriptor was not reset");
    direct_requests.push_back(payload.is_read() ? sim::Access::read : sim::Access::write);
    const uint64_t address = payload.get_address();
    const bool granted = to_target->get_direct_mem_ptr(payload, dmi);
    require(dmi.get_start_address() <= address && address <= dmi.get_end_address(),
            "the DMI range leaves the address out");
    require(!granted || dmi.get_dmi_ptr() != nullptr, "a grant without a pointer");
    return granted;
  }

  unsigned transport_dbg(sim::Payload& payload) override {
    const unsigned moved = to_target->transport_dbg(payload);
    require(moved <= payload.get_data_length(), "a debug access moved too much");
    return moved;
  }

  tlm::tlm_sync_enum nb_transport_bw(sim::Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override {
    require(phase != tlm::BEGIN_REQ && phase != tlm::END_RESP, "an initiator's phase came back");
    return from_initiator->nb_transport_bw(payload, phase, delay);
  }

  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override {
    from_initiator->invalidate_direct_mem_ptr(first, last);
  }
};

}  // namespace opsweep::bench
