#include "conformance/targets/tolerance_reader.h"

#include <algorithm>
#include <cmath>

namespace opsweep {
namespace {

/// Binary64 holds every whole number up to this.
constexpr int64_t most_units = int64_t{1} << 53;

class ToleranceReader {
 public:
  explicit ToleranceReader(const Target& target) {
    for (const Row& row : target.rows) {
      for (const std::string& op :
           {row.name, row.key, std::string(ToleranceTable::graphs), std::string()}) {
        Types& types = types_of_[op];
        for (const CaseType& type : row.types) {
          types.insert(type.name);
        }
      }
    }
  }

  ToleranceTables read(const TomlNode& node) && {
    read_table(node, {});
    std::ranges::sort(tables_, {}, [](auto& table) { return std::tie(table.op, table.type); });
    return std::move(tables_);
  }

 private:
  using Types = std::set<std::string>;

  void read_table(const TomlNode& node, const ToleranceTable& scope) {
    ToleranceTable table = scope;
    for (const TomlNode& entry : node.entries()) {
      if (entry.is_table()) {
        read_table(entry, narrowed(scope, entry));
      } else {
        read_amount(entry, table);
      }
    }
    if (table.steps || table.ulps || table.absolute || table.relative) {
      tables_.push_back(std::move(table));
    }
  }

  /// The scope of a table that lies inside another.
  ToleranceTable narrowed(const ToleranceTable& scope, const TomlNode& entry) {
    const std::string& name = entry.key();
    if (!scope.type.empty()) {
      entry.fail(
          fmt::format("the table '{}' lies inside that of the type {}; the order is "
                      "[tolerance.OPERATOR.TYPE]",
                      name, scope.type));
    }
    const Types& types = types_of_[scope.op];
    if (types.contains(name)) {
      return {scope.op, name};
    }
    if (scope.op.empty() && !name.empty() && types_of_.contains(name)) {
      return {name};
    }
    std::vector<std::string> known(types.begin(), types.end());
    if (!scope.op.empty()) {
      entry.fail(fmt::format("{} has no cases of the type '{}'; its types are {}", scope.op, name,
                             fmt::join(known, ", ")));
    }
    for (const auto& [op, own_types] : types_of_) {
      known.push_back(op);
    }
    entry.fail(
        fmt::format("the target has no operator or type '{}'{}", name, suggestion(name, known)));
  }

  void read_amount(const TomlNode& entry, ToleranceTable& table) const {
    const std::string& key = entry.key();
    if (key == "steps") {
      table.steps = entry.integer(0, most_units);
    } else if (key == "ulps") {
      table.ulps = entry.integer(0, most_units);
    } else if (key == "absolute") {
      table.absolute = read_error(entry);
    } else if (key == "relative") {
      table.relative = read_error(entry);
    } else if (types_of_.contains(key) || types_of_.at("").contains(key)) {
      entry.fail(fmt::format("'{}' must be a table, such as {{ steps = 1 }}", key));
    } else {
      entry.fail(
          fmt::format("unknown key '{}'; a tolerance has steps, ulps, absolute and relative", key));
    }
  }

  static double read_error(const TomlNode& entry) {
    const std::optional<double> error = entry.number();
    if (!error || !std::isfinite(*error) || *error < 0) {
      entry.fail(fmt::format("'{}' must be a finite number, and not negative", entry.key()));
    }
    return *error;
  }

  /// By the name or key of a row. The empty name has the types of all.
  std::map<std::string, Types> types_of_{{"", {}}};
  ToleranceTables tables_;
};

}  // namespace

ToleranceTables read_tolerance(const TomlNode& table, const Target& target) {
  return ToleranceReader(target).read(table);
}

}  // namespace opsweep
