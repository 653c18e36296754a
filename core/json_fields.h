#pragma once

// A record is written to JSON and read back from one list of its fields:
//
//   void list_fields(auto& field, Shard& shard) {
//     field("number", shard.number);
//     field("count", shard.count);
//   }
//
// An empty std::optional is null. A third argument is a codec, for a value with its own spelling.

#include <map>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "core/json.h"

namespace opsweep {

/// A field is missing or of the wrong type.
struct FieldError : std::exception {
  /// "plan.cases"
  std::string path;
};

struct FieldKey {
  enum Presence { always, added_later, unless_empty };

  FieldKey(const char* key, Presence when = always)  // NOLINT(*-explicit-*)
      : name(key), presence(when) {}

  const char* name;
  Presence presence;
};

/// Files of earlier releases lack it, and its member then keeps its initial value.
inline FieldKey added_later(const char* key) { return {key, FieldKey::added_later}; }
/// It is left out if it is null, or a list or an object with nothing in it.
inline FieldKey unless_empty(const char* key) { return {key, FieldKey::unless_empty}; }

inline void require_type(bool holds) {
  if (!holds) {
    throw FieldError();
  }
}

/// For numbers, text, lists, records, and maps or lists of pairs that are keyed by text. An integer
/// is a count or a size, so a negative one is damage.
struct PlainCodec {
  template <class Value>
  Json write(Value& value) const;
  template <class Value>
  void read(const Json& json, Value& value) const;
};

/// Empty text is null.
struct TextOrNull {
  static Json write(const std::string& text) { return text_or_null(text); }
  static void read(const Json& json, std::string& text) {
    require_type(json.is_null() || json.is_string());
    text = json.is_null() ? "" : json.get<std::string>();
  }
};

/// An enumerator as its name. One whose name is empty is null.
template <class Enum>
struct Named {
  std::string_view (*spell)(Enum);
  std::optional<Enum> (*parse)(std::string_view);

  Json write(Enum value) const { return text_or_null(spell(value)); }
  void read(const Json& json, Enum& value) const {
    std::string name;
    TextOrNull::read(json, name);
    const std::optional<Enum> parsed = parse(name);
    require_type(parsed.has_value());
    value = *parsed;
  }
};

struct FieldWriter {
  static constexpr size_t usual_most_fields = 24;
  Json object = object_with_room(usual_most_fields);

  template <class Value, class Codec = PlainCodec>
  void operator()(FieldKey key, Value& value, const Codec& codec = {}) {
    put(key, codec.write(value));
  }
  template <class Value, class Codec = PlainCodec>
  void operator()(FieldKey key, std::optional<Value>& value, const Codec& codec = {}) {
    put(key, value ? codec.write(*value) : Json());
  }

 private:
  void put(FieldKey key, Json json) {
    if (key.presence != FieldKey::unless_empty || !json.empty()) {
      object[key.name] = std::move(json);
    }
  }
};

struct FieldReader {
  const Json& object;

  template <class Value, class Codec = PlainCodec>
  void operator()(FieldKey key, Value& value, const Codec& codec = {}) const {
    try {
      if (const auto found = object.find(key.name); found != object.end()) {
        read(*found, value, codec);
      } else {
        require_type(key.presence != FieldKey::always);
      }
    } catch (FieldError& error) {
      error.path = error.path.empty() ? key.name : key.name + ("." + error.path);
      throw;
    }
  }

 private:
  static void read(const Json& json, auto& value, const auto& codec) { codec.read(json, value); }
  template <class Value>
  static void read(const Json& json, std::optional<Value>& value, const auto& codec) {
    if (!json.is_null()) {
      codec.read(json, value.emplace());
    }
  }
};

template <class Value>
concept JsonScalar = std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>;
template <class Value>
concept KeyedByText = requires(Value& pairs) { pairs.begin()->second; };

template <JsonScalar Value>
bool holds_a(const Json& json) {
  if constexpr (std::is_same_v<Value, bool>) {
    return json.is_boolean();
  } else if constexpr (std::is_integral_v<Value>) {
    return json.is_number_unsigned() && std::in_range<Value>(json.get<uint64_t>());
  } else {
    return std::is_floating_point_v<Value> ? json.is_number() : json.is_string();
  }
}

template <class Value>
Json PlainCodec::write(Value& value) const {
  if constexpr (JsonScalar<Value>) {
    return value;
  } else if constexpr (KeyedByText<Value>) {
    Json object = Json::object();
    for (auto& [key, item] : value) {
      object[key] = write(item);
    }
    return object;
  } else if constexpr (std::ranges::range<Value>) {
    Json list = Json::array();
    for (auto& item : value) {
      list.push_back(write(item));
    }
    return list;
  } else {
    FieldWriter writer;
    list_fields(writer, value);
    return std::move(writer.object);
  }
}

template <class Value>
void PlainCodec::read(const Json& json, Value& value) const {
  if constexpr (JsonScalar<Value>) {
    require_type(holds_a<Value>(json));
    json.get_to(value);
  } else if constexpr (KeyedByText<Value>) {
    require_type(json.is_object());
    for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) {
      read(item, value.insert(value.end(), {key, {}})->second);
    }
  } else if constexpr (std::ranges::range<Value>) {
    require_type(json.is_array());
    for (const Json& item : json) {
      typename Value::value_type one{};
      read(item, one);
      value.push_back(std::move(one));
    }
  } else {
    require_type(json.is_object());
    FieldReader reader{json};
    list_fields(reader, value);
  }
}

/// Takes a copy, since the one list of fields names them as changeable.
template <class Record>
Json write_record(Record record) {
  return PlainCodec().write(record);
}

/// Throws FieldError.
template <class Record>
Record read_record(const Json& json) {
  Record record{};
  PlainCodec().read(json, record);
  return record;
}

}  // namespace opsweep
