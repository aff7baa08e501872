#include "core/sql/temporal.h"

#include <fmt/format.h>

namespace lumapool::detail {
namespace {

namespace chrono = std::chrono;

constexpr chrono::sys_days first_day = chrono::year(1) / 1 / 1;
constexpr chrono::sys_days last_day = chrono::year(9999) / 12 / 31;

// Reads on after a mismatch, and tells at the end whether there was one.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool matched_all() const { return matches_ && rest_.empty(); }
  bool skip(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  chrono::sys_days date() {
    const chrono::year year(number(4, 4, 9999));
    require(skip('-'));
    const chrono::month month(number(2, 2, 12));
    require(skip('-'));
    const Date date = year / month / number(2, 2, 31);
    require(date.ok());
    return date;
  }

  TimeOfDay time(int most_hours) {
    TimeOfDay time = chrono::hours(number(1, 6, most_hours));
    require(skip(':'));
    time += chrono::minutes(number(2, 2, 59));
    if (skip(':')) time += chrono::seconds(number(2, 2, 59));
    if (skip('.')) time += fraction();
    return time;
  }

  chrono::seconds offset() {
    if (skip('Z')) return {};
    const bool west = skip('-');
    if (!west && !skip('+')) return {};
    chrono::seconds offset = chrono::hours(number(2, 2, 23));
    if (skip(':') || at_digit()) offset += chrono::minutes(number(2, 2, 59));
    if (skip(':')) offset += chrono::seconds(number(2, 2, 59));
    return west ? -offset : offset;
  }

 private:
  void require(bool condition) { matches_ = matches_ && condition; }
  [[nodiscard]] bool at_digit() const {
    return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9';
  }
  int digit() {
    const int value = rest_[0] - '0';
    rest_.remove_prefix(1);
    return value;
  }

  int number(int fewest_digits, int most_digits, int largest) {
    int value = 0;
    int digits = 0;
    for (; digits < most_digits && at_digit(); ++digits) value = value * 10 + digit();
    require(digits >= fewest_digits && value <= largest);
    return value;
  }

  TimeOfDay fraction() {
    require(at_digit());
    TimeOfDay sum{};
    for (TimeOfDay place(100'000); at_digit(); place /= 10) {
      const int value = digit();
      require(value == 0 || place.count() > 0);
      sum += place * value;
    }
    return sum;
  }

  std::string_view rest_;
  bool matches_ = true;
};

}  // namespace

std::optional<std::string> format_date(chrono::sys_days day) {
  if (day < first_day || day > last_day) return std::nullopt;
  const Date date(day);
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

std::string format_time(TimeOfDay time) {
  const chrono::hh_mm_ss parts(time);
  std::string text =
      fmt::format("{}{:02}:{:02}:{:02}", parts.is_negative() ? "-" : "", parts.hours().count(),
                  parts.minutes().count(), parts.seconds().count());
  if (parts.subseconds().count() != 0) text += fmt::format(".{:06}", parts.subseconds().count());
  return text;
}

std::optional<std::string> format_timestamp(Timestamp time) {
  if (time < first_day) return std::nullopt;
  const auto day = chrono::floor<chrono::days>(time);
  const std::optional<std::string> date = format_date(day);
  if (!date) return std::nullopt;
  return *date + ' ' + format_time(time - day);
}

std::optional<TimeOfDay> parse_time(std::string_view text) {
  Scanner scanner(text);
  const bool negative = scanner.skip('-');
  const TimeOfDay time = scanner.time(999'999);
  if (!scanner.matched_all()) return std::nullopt;
  return negative ? -time : time;
}

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  Scanner scanner(text);
  Timestamp time = scanner.date();
  if (scanner.skip(' ') || scanner.skip('T')) {
    time += scanner.time(23);
    time -= scanner.offset();
  }
  if (!scanner.matched_all()) return std::nullopt;
  return time;
}

}  // namespace lumapool::detail
