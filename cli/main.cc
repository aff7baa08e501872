// main.cc: reads the command line, runs a subcommand and reports its failure.
#include <fmt/format.h>
#include <lumapool/inspect.h>

#include <CLI/CLI.hpp>
#include <span>

#include "cli/commands.h"
#include "cli/qt_support.h"
#include "cli/target.h"
#include "cli/terminal.h"

namespace lumapool::cli {
namespace {

struct Arguments {
  Target target;
  std::string sql;
  bool json = false;
  BenchOptions bench;
};

CLI::App* add_command_on_target(CLI::App& app, const char* name, const char* help, Target& target) {
  CLI::App* command = app.add_subcommand(name, help);
  command->add_option("target", target.name, "A URL or, with --config, a pool's name")->required();
  command->add_option("-c,--config", target.file, "A data sources file")->type_name("FILE");
  command->add_option("-s,--set", target.settings, "Changes a setting: --set username=app")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  return command;
}

void declare(CLI::App& app, Arguments& given) {
  app.set_version_flag("--version", "lumapool " LUMAPOOL_VERSION);
  app.footer(
      "Examples:\n"
      "  lumapool check orders --config lumapool.toml\n"
      "  lumapool query sqlite:shop.db 'SELECT * FROM item' --json\n"
      "  lumapool bench odbc:DSN=shop 'SELECT name FROM item WHERE id = 42'");
  app.require_subcommand(0, 1);
  add_command_on_target(app, "check", "Connect, and say what is wrong and what to do", given.target)
      ->footer(exit_codes_help());
  app.add_subcommand("drivers", "List plugins, ODBC drivers and DSNs, and Qt drivers")->footer("");

  CLI::App* query = add_command_on_target(app, "query", "Run SQL and print its rows", given.target);
  query->footer("");
  query->add_option("sql", given.sql, "A statement or a script, or - for standard input")
      ->required();
  query->add_flag("--json", given.json, "Print JSON in place of a table");

  CLI::App* bench = add_command_on_target(
      app, "bench", "Measure a statement across pool sizes, and recommend one", given.target);
  bench->footer("The statement really runs, thousands of times.");
  bench->add_option("sql,--sql", given.bench.sql, "The statement")->capture_default_str();
  bench->add_option("--sizes", given.bench.sizes, "The pool sizes, between commas")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, 1000).description(""))
      ->capture_default_str();
  bench
      ->add_option("--threads", given.bench.threads,
                   "Callers; as many as the largest size if unset")
      ->check(CLI::Range(1, 1000).description(""));
  bench->add_option("--seconds", given.bench.seconds, "The time to measure each size for")
      ->check(CLI::Range(0.01, 3600.0).description(""))
      ->capture_default_str();
}

Exit dispatch(const CLI::App& app, const Arguments& given) {
  if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return Exit::usage;
  }
  if (app.got_subcommand("drivers")) {
    list_drivers();
    return Exit::ok;
  }
  const Config config = settings_of(given.target);
  const QtSupport qt(config);
  if (app.got_subcommand("check")) return check(config);
  if (app.got_subcommand("query"))
    query(config, given.sql == "-" ? read_input() : given.sql, given.json);
  if (app.got_subcommand("bench")) bench(config, given.bench);
  return Exit::ok;
}

Exit run(int argc, char** argv) {
  CLI::App app("Checks, queries and measures lumapool's data sources.", "lumapool");
  Arguments given;
  declare(app, given);
  constexpr const char* see_help = "`lumapool --help` shows the usage.";
  Diagnosis failure;
  try {
    app.parse(argc, argv);
    const Exit outcome = dispatch(app, given);
    flush_output();
    return outcome;
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return Exit::ok;
  } catch (const CLI::ExtrasError&) {  // Its message quotes them, and one may be half a password.
    failure = {Exit::usage, "unknown command or option, or too many arguments",
               std::string(app.get_subcommands().empty()
                               ? "The commands are check, drivers, query and bench. "
                               : "Put quotes around SQL and URLs. ") +
                   see_help};
  } catch (const CLI::Error& error) {
    failure = {Exit::usage, error.what(), see_help};
  } catch (const std::exception& error) {
    failure = diagnose(error);
  }
  // A URL in the wrong place gets quoted as a file, a name or a number.
  for (const char* word : std::span(argv, argc)) {
    failure.problem = inspect::without_passwords(failure.problem, word);
  }
  std::fflush(stdout);
  print_failure(stderr, failure);
  return failure.exit;
}

}  // namespace
}  // namespace lumapool::cli

int main(int argc, char** argv) { return static_cast<int>(lumapool::cli::run(argc, argv)); }
