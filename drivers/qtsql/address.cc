// address.cc: spells a URL's parts as each of Qt's drivers wants them.
#include "drivers/qtsql/address.h"

#include <QStringList>
#include <algorithm>
#include <string>
#include <string_view>

#include "drivers/common/failure.h"
#include "drivers/common/sqlite_path.h"
#include "drivers/common/url.h"

namespace lumapool::drivers::qtsql {
namespace {

// Null when empty, which QMYSQL takes as "use the default".
QString part(std::string_view text) { return text.empty() ? QString() : QString::fromUtf8(text); }

[[noreturn]] void refuse(const QString& why) {
  throw Failure(LUMAPOOL_ERROR_CONFIG, why.toStdString());
}

// Whether every build of this Qt heeds an option about TLS, or it asks for nothing.
bool is_reliable_for_tls(const QString& name, const QString& value) {
  QStringList known{"CLIENT_SSL", "SSL_CA", "SSL_CAPATH", "SSL_CERT", "SSL_CIPHER", "SSL_KEY"};
#if QT_VERSION >= QT_VERSION_CHECK(6, 5, 0)
  known << "MYSQL_OPT_SSL_CRL" << "MYSQL_OPT_SSL_CRLPATH" << "MYSQL_OPT_TLS_VERSION";
#endif
  if (name != u"MYSQL_OPT_SSL_VERIFY_SERVER_CERT" && name != u"MYSQL_OPT_SSL_MODE") {
    return known.contains(name);
  }
  return QStringList{"0", "FALSE", "DISABLED", "PREFERRED"}.contains(value.toUpper());
}

// The option's name as every Qt spells it. QMYSQL would only warn of one that it does not know, and
// connect without it.
QString mysql_name(const QString& name, const QString& value) {
  QString unprefixed = QString(name).replace("MYSQL_OPT_SSL_", "SSL_");
  if (is_reliable_for_tls(unprefixed, value)) return unprefixed;
  if (name.contains(u"SSL", Qt::CaseInsensitive) || name.contains(u"TLS", Qt::CaseInsensitive)) {
    if (is_reliable_for_tls(name, value)) return name;
    refuse("QMYSQL ignores " + name +
           ", at least in some versions and builds. SSL_CA=FILE requires TLS and checks the "
           "certificate's signer; to check its host name too, use a mariadb:// URL");
  }
  if (name == u"MYSQL_OPT_RECONNECT") {
    refuse("MYSQL_OPT_RECONNECT would lose transactions unnoticed; the pool reconnects by itself");
  }
  if (!name.startsWith(u"CLIENT_") && !name.startsWith(u"MYSQL_") && name != u"UNIX_SOCKET") {
    refuse("QMYSQL has no connect option '" + name + "'; Qt's are named like SSL_CA");
  }
  return name;
}

QString option(const QString& name, QString value, bool for_libpq) {
  if (name.contains(u';') || value.contains(u';')) {
    refuse("an option in the URL holds a semicolon, which Qt takes for the option's end");
  }
  if (for_libpq) value = u'\'' + value.replace(u'\\', "\\\\").replace(u'\'', "\\'") + u'\'';
  return value.isEmpty() ? name : name + u'=' + value;
}

void read_server(const lumapool_connect_request& request, Address& address) {
  const ServerUrl url = parse_server_url(request.url, request.username, request.password);
  address.database = part(url.database);
  address.user = part(url.user);
  address.password = part(url.password);
  address.host = part(url.host);
  if (url.port != 0) address.port = url.port;

  const bool is_psql = address.driver == u"QPSQL";
  const bool is_mysql = address.driver == u"QMYSQL" || address.driver == u"QMARIADB";
  const QString seconds =
      QString::number(std::clamp<qint64>(request.timeout_ms / 1000 + 1, 2, 3600));
  QStringList options;  // A later one wins.
  if (is_psql) options << "connect_timeout=" + seconds;
  if (is_mysql) options << "MYSQL_OPT_CONNECT_TIMEOUT=" + seconds << "CLIENT_FOUND_ROWS";
  for (const auto& [name, value] : url.options) {
    const QString spelled = is_mysql ? mysql_name(part(name), part(value)) : part(name);
    options << option(spelled, part(value), is_psql);
  }
  address.options = options.join(u';');
}

// Qt's options follow the file's name: qt+sqlite:shop.db?QSQLITE_ENABLE_REGEXP
void read_sqlite(std::string_view target, Address& address) {
  if (target.starts_with("//")) target.remove_prefix(2);
  const std::size_t options = std::min(target.find("?QSQLITE_"), target.size());
  check_sqlite_path(target.substr(0, options), "qt+sqlite");
  address.database = part(target.substr(0, options));
  address.options = "QSQLITE_OPEN_URI;" + part(target.substr(options)).mid(1).replace(u'&', u';');
  if (address.database.isEmpty()) {
    refuse("the URL names no database; write qt+sqlite:shop.db or qt+sqlite::memory:");
  }
}

}  // namespace

// QODBC guesses what its database name is from the words in it, and otherwise puts DSN= in front.
void set_odbc_string(Address& address, OdbcString attributes) {
  if (const auto password = attributes.find("PWD")) {
    attributes.erase("PWD");
    address.password = u'{' + part(*password).replace(u'}', "}}") + u'}';
  }
  address.database = part(attributes.text());
  const auto mentions = [&](QStringView word) {
    return address.database.contains(word, Qt::CaseInsensitive);
  };
  if (!mentions(u"DRIVER=") && !mentions(u"SERVER=")) {
    const auto dsn = attributes.find("DSN");
    if (!dsn) refuse("a qt+odbc URL needs a DSN or a Driver");
    attributes.erase("DSN");
    const QString rest = part(attributes.text());
    address.database = rest.isEmpty() ? part(*dsn) : part(*dsn) + u';' + rest;
  }
}

Address address_of(const lumapool_connect_request& request) {
  constexpr std::string_view prefix = "qt+";
  const std::string_view url = request.url;
  const std::size_t colon = url.find(':');
  if (!url.starts_with(prefix) || colon == std::string_view::npos) {
    refuse("the URL must start with qt+ and the name of Qt's driver, as in qt+psql://");
  }
  Address address{.driver = u'Q' + part(url.substr(0, colon).substr(prefix.size())).toUpper()};
  const std::string_view target = url.substr(colon + 1);
  if (address.driver == u"QSQLITE") {
    read_sqlite(target, address);
  } else if (address.driver == u"QODBC") {
    set_odbc_string(address, OdbcString(target, request.username, request.password));
  } else if (target.starts_with("//")) {
    read_server(request, address);
  } else {
    address.database = part(target);
    address.user = part(request.username);
    address.password = part(request.password);
  }
  return address;
}

}  // namespace lumapool::drivers::qtsql
