#include <CLI/CLI.hpp>

#include "command.h"
#include "core/error.h"
#include "core/version.h"

namespace opsweep {
namespace {

using Takes = Argument::Takes;

CLI::Option* declare(CLI::App& app, const Argument& argument) {
  if (argument.takes == Takes::nothing) {
    return app.add_flag(argument.name)->description(argument.help);
  }
  CLI::Option* option = app.add_option(argument.name)->description(argument.help);
  option->required(argument.required)->type_name("TEXT");
  if (argument.takes != Takes::one) {
    option->take_all()->delimiter(argument.takes == Takes::list ? ',' : '\0');
    if (option->get_positional()) {
      option->expected(-1)->allow_extra_args();
    }
  }
  return option;
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& help) {
  const size_t space = name.find(' ');
  if (space == std::string::npos) {
    return *app.add_subcommand(name, help);
  }
  const std::string group = name.substr(0, space);
  const auto existing =
      app.get_subcommands([&](CLI::App* other) { return other->get_name() == group; });
  CLI::App* parent =
      existing.empty() ? app.add_subcommand(group, help)->require_subcommand(1) : existing[0];
  return *parent->add_subcommand(name.substr(space + 1), help);
}

int run_program(int argc, char** argv) {
  CLI::App app("Sweeps documented operator limits on a device, against bit-exact references.",
               "opsweep");
  app.set_version_flag("--version", std::string(version()));
  app.require_subcommand(1);
  ExitStatus status = nothing_failed;
  for (const auto& entry : commands().entries()) {
    const Command& command = entry.second;
    CLI::App& parser = add_command(app, entry.first, command.help);
    std::map<std::string, const CLI::Option*> options;
    for (const Argument& argument : command.arguments) {
      options[argument.name] = declare(parser, argument);
    }
    parser.callback([&status, &command, options] {
      Given given;
      for (const auto& [name, option] : options) {
        if (option->count() > 0) {
          given.values[name] = option->reduced_results();
        }
      }
      status = command.run(given);
    });
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? nothing_failed : bad_input;
  }
  return status;
}

}  // namespace
}  // namespace opsweep

int main(int argc, char** argv) {
  try {
    return opsweep::run_program(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "opsweep: %s\n", error.what());
    return dynamic_cast<const opsweep::InputError*>(&error) != nullptr ? opsweep::bad_input
                                                                       : opsweep::could_not_finish;
  }
}
