#include "core/json.h"

#include <nlohmann/json.hpp>

#include "core/error.h"

namespace opsweep {
namespace {

constexpr int deepest_json = 32;

/// Takes the parser's events. An ordered object copies all that it holds whenever it grows, so
/// members wait on a stack until their number is known.
class ShallowBuilder : public nlohmann::json_sax<Json> {
 public:
  ShallowBuilder() {
    constexpr size_t usual_members = 64;
    values_.reserve(usual_members);
    keys_.reserve(usual_members);
  }

  Json take() { return std::move(values_.back()); }
  /// Why the parser has stopped early.
  std::string failure() const {
    return error_.empty() ? fmt::format("its JSON nests more than {} deep", deepest_json) : error_;
  }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(int64_t value) override { return add(value); }
  bool number_unsigned(uint64_t value) override { return add(value); }
  bool number_float(double value, const std::string& /*text*/) override { return add(value); }
  bool string(std::string& value) override { return add(value); }
  bool binary(Json::binary_t& /*bytes*/) override { return false; }
  bool start_array(size_t /*count*/) override { return open(); }
  bool start_object(size_t /*count*/) override { return open(); }
  bool parse_error(size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    error_ = error.what();
    return false;
  }

  bool key(std::string& name) override {
    keys_.push_back(name);
    return true;
  }

  bool end_array() override {
    return close(Json::array_t(std::move_iterator(values_.begin() + firsts_.back()),
                               std::move_iterator(values_.end())));
  }

  bool end_object() override {
    const int64_t count = std::ssize(values_) - firsts_.back();
    Json::object_t members;
    members.reserve(count);
    for (int64_t back = count; back > 0; --back) {
      members[keys_.end()[-back]] = std::move(values_.end()[-back]);
    }
    keys_.resize(keys_.size() - count);
    return close(std::move(members));
  }

 private:
  bool add(Json value) {
    values_.push_back(std::move(value));
    return true;
  }

  bool open() {
    firsts_.push_back(std::ssize(values_));
    return std::ssize(firsts_) <= deepest_json;
  }

  bool close(Json whole) {
    values_.resize(firsts_.back());
    firsts_.pop_back();
    return add(std::move(whole));
  }

  std::vector<Json> values_;
  std::vector<std::string> keys_;
  /// For each open list or object, the place of its first value.
  std::vector<int64_t> firsts_;
  std::string error_;
};

}  // namespace

Json object_with_room(size_t members) {
  Json::object_t object;
  object.reserve(members);
  return object;
}

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json parse_shallow(std::string_view text) {
  ShallowBuilder builder;
  return Json::sax_parse(text, &builder) ? builder.take() : Json(Json::value_t::discarded);
}

Json parse_json(std::string_view text) {
  ShallowBuilder builder;
  if (!Json::sax_parse(text, &builder)) {
    throw InputError("{}", builder.failure());
  }
  return builder.take();
}

std::string script_safe(const Json& json) {
  std::string text;
  for (const char letter : to_text(json)) {
    text += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  }
  return text;
}

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

}  // namespace opsweep
