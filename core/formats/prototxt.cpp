#include "core/formats/prototxt.h"

#include <climits>

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "core/text.h"

namespace opsweep {
namespace {

using google::protobuf::io::Tokenizer;

constexpr int deepest_nesting = 32;

class Parser : google::protobuf::io::ErrorCollector {
 public:
  explicit Parser(std::string_view text)
      : stream_(text.data(), static_cast<int>(text.size())), tokens_(&stream_, this) {
    tokens_.set_comment_style(Tokenizer::SH_COMMENT_STYLE);
    tokens_.set_allow_f_after_float(true);
    tokens_.Next();
  }

  TextField parse() {
    TextField file;
    while (token().type != Tokenizer::TYPE_END) {
      read_field(file, 0);
    }
    return file;
  }

 private:
  void AddError(int line, int /*column*/, const std::string& message) override {
    throw InputError("line {}: {}", line + 1, message);
  }

  const Tokenizer::Token& token() { return tokens_.current(); }

  bool skip(std::string_view symbol) { return token().text == symbol && (tokens_.Next() || true); }

  [[noreturn]] void expected(std::string_view what) {
    throw InputError("line {}: expected {}, found {}", token().line + 1, what,
                     token().type == Tokenizer::TYPE_END ? "the end" : "'" + token().text + "'");
  }

  void read_field(TextField& parent, int depth) {
    if (token().type != Tokenizer::TYPE_IDENTIFIER) {
      expected(depth == 0 ? "a field's name" : "a field's name or '}'");
    }
    const TextField field{token().text, token().line + 1};
    tokens_.Next();
    skip(":");
    if (!skip("[")) {
      read_value(parent.fields.emplace_back(field), depth);
    } else {
      while (!skip("]")) {
        read_value(parent.fields.emplace_back(field), depth);
        skip(",");
      }
    }
    if (!skip(",")) {
      skip(";");
    }
  }

  void read_value(TextField& field, int depth) {
    if (const bool braces = skip("{"); braces || skip("<")) {
      if (depth == deepest_nesting) {
        field.fail(fmt::format("is nested more than {} deep", deepest_nesting));
      }
      while (!skip(braces ? "}" : ">")) {
        read_field(field, depth + 1);
      }
    } else if (token().type == Tokenizer::TYPE_STRING) {
      for (; token().type == Tokenizer::TYPE_STRING; tokens_.Next()) {
        Tokenizer::ParseStringAppend(token().text, &field.value);
      }
    } else {
      field.value = skip("-") ? "-" : "";
      if (token().type == Tokenizer::TYPE_SYMBOL || token().type == Tokenizer::TYPE_END) {
        expected("a value");
      }
      field.value += token().text;
      tokens_.Next();
    }
  }

  google::protobuf::io::ArrayInputStream stream_;
  Tokenizer tokens_;
};

template <class Number>
Number number_in(const TextField& field, std::string_view text, std::string_view kind) {
  const auto number = parse_number<Number>(text);
  if (!number) {
    field.fail(fmt::format("is '{}', not {}", field.value, kind));
  }
  return *number;
}

}  // namespace

const TextField* TextField::find(std::string_view field) const {
  const std::vector<const TextField*> found = all(field);
  return found.empty() ? nullptr : found.back();
}

std::vector<const TextField*> TextField::all(std::string_view field) const {
  std::vector<const TextField*> found;
  for (const TextField& each : fields) {
    if (each.name == field) {
      found.push_back(&each);
    }
  }
  return found;
}

std::vector<std::string> TextField::values(std::string_view field) const {
  std::vector<std::string> found;
  for (const TextField* each : all(field)) {
    found.push_back(each->value);
  }
  return found;
}

int64_t TextField::integer() const {
  const bool truth = value == "true" || value == "True" || value == "t";
  if (truth || value == "false" || value == "False" || value == "f") {
    return truth ? 1 : 0;
  }
  return number_in<int32_t>(*this, value, "a 32-bit integer");
}

float TextField::real() const {
  const std::string_view text = value;
  const bool has_suffix = text.ends_with('f') && !text.ends_with("inf");
  return static_cast<float>(
      number_in<double>(*this, text.substr(0, text.size() - (has_suffix ? 1 : 0)), "a number"));
}

void TextField::fail(std::string_view cause) const {
  throw InputError("line {}: {} {}", line, name, cause);
}

TextField parse_prototxt(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.size() > INT_MAX) {
    throw InputError("the file is larger than protobuf's limit of 2 GiB");
  }
  return Parser(text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0))
      .parse();
}

}  // namespace opsweep
