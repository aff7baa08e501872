// check.cc: `lumapool check`. Tries each of a pool's servers, and judges the settings by them.
#include <fmt/format.h>
#include <lumapool/inspect.h>

#include <algorithm>
#include <future>

#include "cli/commands.h"
#include "cli/target.h"
#include "cli/terminal.h"

namespace lumapool::cli {
namespace {

using Clock = std::chrono::steady_clock;

struct Visit {
  std::string url;                          // Without passwords.
  std::optional<inspect::Server> server{};  // Or else:
  Diagnosis failure{};
  std::chrono::duration<double> connect_time{};
};

void print_settings(const Config& config) {
  fmt::print("{}\n", styled(stdout, Style::strong, "Settings"));
  for (const inspect::ShownSetting& setting : inspect::settings(config)) {
    const std::string value = setting.value.empty() ? "\"\"" : printable(setting.value);
    const std::string line = fmt::format("  {:<24} = {}", setting.key, value);
    fmt::print("{}\n", setting.is_default ? styled(stdout, Style::faint, line) : line);
  }
  fmt::print("\n");
  flush_output();
}

void print_success(std::string_view text) {
  fmt::print("{} {}\n", styled(stdout, Style::good, "✓"), printable(text));
}

Visit visit_server(Config config, const std::string& url) {
  Visit visit{.url = inspect::without_passwords(url)};
  config.url = url;
  config.failover_urls.clear();
  config.server_role = ServerRole::any;
  config.statement_timeout = config.connection_timeout;
  try {
    const Clock::time_point start = Clock::now();
    Pool pool(with_size(config, 1));
    Lease lease = pool.acquire();
    visit.connect_time = Clock::now() - start;
    visit.server = inspect::server(lease);
  } catch (const Error& error) {
    visit.failure = diagnose(error);
  }
  return visit;
}

// Side by side, so that silent servers cost one timeout together.
std::vector<Visit> visit_servers(const Config& config) {
  std::vector<std::future<Visit>> under_way;
  for (const std::string& url : urls_of(config)) {
    under_way.push_back(std::async(std::launch::async, visit_server, config, url));
  }
  std::vector<Visit> visits;
  visits.reserve(under_way.size());
  for (std::future<Visit>& visit : under_way) visits.push_back(visit.get());
  return visits;
}

void print_server(const Visit& visit) {
  const inspect::Server& server = *visit.server;
  print_success(fmt::format("connected to {} in {}, and validated", visit.url,
                            show_seconds(visit.connect_time.count())));
  std::string facts = server.product.empty() ? "unknown product" : server.product;
  if (server.refuses_writes) facts += *server.refuses_writes ? ", read-only" : ", takes writes";
  if (!server.idle_limit) {
    facts += ", idle timeout unknown: keep max_lifetime below it";
  } else if (server.idle_limit->count() == 0) {
    facts += ", no idle timeout";
  } else {
    facts += ", idle timeout " + inspect::show(*server.idle_limit);
  }
  fmt::print("  {}\n", printable(facts));
}

std::optional<Diagnosis> judge_lifetime(const Config& config, const inspect::Server& server) {
  using std::chrono::milliseconds;
  const milliseconds limit = server.idle_limit.value_or(milliseconds(0));
  const auto comes_sooner = [&](milliseconds time) { return time.count() > 0 && time < limit; };
  const bool is_off = config.max_lifetime.count() == 0;
  if (limit.count() == 0 || comes_sooner(is_off ? config.keepalive_time : config.max_lifetime)) {
    return std::nullopt;
  }
  return Diagnosis{
      Exit::lifetime_too_long,
      fmt::format("max_lifetime is {}, but the server ends a connection that is idle for {}",
                  is_off ? "off" : inspect::show(config.max_lifetime), inspect::show(limit)),
      fmt::format("Set max_lifetime = \"{}\" or less, or raise the server's idle timeout.",
                  inspect::show(limit * 4 / 5))};
}

bool has_role(const inspect::Server& server, ServerRole role) {
  return role == ServerRole::any || !server.refuses_writes ||
         *server.refuses_writes == (role == ServerRole::replica);
}

Exit report_wrong_role(ServerRole wanted) {
  const bool wants_primary = wanted == ServerRole::primary;
  print_failure(
      stdout, {Exit::wrong_role,
               wants_primary ? "server_role is primary, but no server that answers takes writes"
                             : "server_role is replica, but every server that answers takes writes",
               "Add a server with that role to failover_urls, or change server_role."});
  return Exit::wrong_role;
}

}  // namespace

// Of several problems, the exit code tells the one that matters most to the pool.
Exit check(const Config& config) {
  print_settings(config);
  Exit first_failure = Exit::ok;
  Exit lifetime = Exit::ok;
  bool any_answers = false;
  bool any_usable = false;
  for (const Visit& visit : visit_servers(config)) {
    if (!visit.server) {
      print_failure(stdout, visit.failure);
      if (first_failure == Exit::ok) first_failure = visit.failure.exit;
      continue;
    }
    print_server(visit);
    any_answers = true;
    any_usable |= has_role(*visit.server, config.server_role);
    if (const auto problem = judge_lifetime(config, *visit.server)) {
      print_failure(stdout, *problem);
      lifetime = problem->exit;
    }
  }
  if (!any_answers) return first_failure;
  if (!any_usable) return report_wrong_role(config.server_role);
  if (first_failure != Exit::ok) {
    fmt::print("The pool works, but not with all of its servers.\n");
    return Exit::degraded;
  }
  if (lifetime == Exit::ok) print_success("no problem found");
  return lifetime;
}

}  // namespace lumapool::cli
