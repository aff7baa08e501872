// tls_test.cc: a URL's TLS options reach each driver, and what they ask for is enforced.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <lumapool/lumapool.h>

#include <map>

#include "tests/support/target.h"

namespace lumapool::test {
namespace {

using testing::ContainsRegex;
using testing::ThrowsMessage;

// How each route asks that the server be verified by the certificate in {}.
const std::map<std::string, std::string> verifying_options{
    {"postgres", "?sslmode=verify-full&sslrootcert={}"},
    {"qtsql_postgres", "?sslmode=verify-full&sslrootcert={}"},
    {"odbc_postgres", ";SSLmode=verify-full;pqopt={{sslrootcert={}}}"},
    {"mariadb", "?ssl-mode=verify_identity&ssl-ca={}"},
    {"odbc_mariadb", ";SSLVERIFY=1;SSLCA={}"},
    {"qtsql_mariadb", "?SSL_CA={}"},
};

// A self-signed certificate for a loopback address.
struct Certificate {
  explicit Certificate(const std::string& address) {
    give_to_unprivileged_user(folder.path());
    run({.arguments = {"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                       "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=" + address,
                       "-addext", "subjectAltName=IP:" + address, "-keyout", key, "-out", file},
         .unprivileged = true});
  }

  TempDirectory folder;
  std::string file = folder.file("certificate.pem");
  std::string key = folder.file("key.pem");
};

struct TlsServer {
  TlsServer(const Target& route, const std::string& certified_address)
      : certificate(certified_address),
        server(route.start_server(
            route.backend == Backend::postgres
                ? Settings{"ssl=on", "ssl_cert_file=" + certificate.file,
                           "ssl_key_file=" + certificate.key}
                : Settings{"ssl-cert=" + certificate.file, "ssl-key=" + certificate.key})) {}

  Certificate certificate;
  std::unique_ptr<Server> server;
};

class Tls : public testing::TestWithParam<Target> {
 protected:
  static const TlsServer& server_certified_as(const std::string& address) {
    static std::map<std::pair<Backend, std::string>, TlsServer> servers;
    return servers.try_emplace({GetParam().backend, address}, GetParam(), address).first->second;
  }

  static Config trusting(const Certificate& certificate, const Server& server) {
    auto config = GetParam().login(server.port()).as<Config>();
    config.url +=
        fmt::format(fmt::runtime(verifying_options.at(GetParam().name)), certificate.file);
    return config;
  }

  static void expect_refusal(const Config& config) {
    EXPECT_THAT([&] { Pool{config}; },
                ThrowsMessage<ConnectionError>(ContainsRegex(": .*: .*(TLS|SSL|certificate)[ ,]")));
  }

  const TlsServer& genuine = server_certified_as("127.0.0.1");
};

TEST_P(Tls, EncryptsWhenTheCertificateIsRight) {
  Pool pool(trusting(genuine.certificate, *genuine.server));
  EXPECT_THAT(pool.query_value<std::string>(
                  GetParam().backend == Backend::postgres
                      ? "SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
                      : "SELECT variable_value FROM information_schema.session_status"
                        " WHERE variable_name = 'SSL_VERSION'"),
              testing::StartsWith("TLSv1"));
}

TEST_P(Tls, RefusesACertificateThatAnotherHasSigned) {
  const Certificate stranger("127.0.0.1");
  expect_refusal(trusting(stranger, *genuine.server));
}

TEST_P(Tls, RefusesTheCertificateOfAnotherHost) {
  const TlsServer& misnamed = server_certified_as("127.0.0.2");
  Config config = trusting(misnamed.certificate, *misnamed.server);
  if (GetParam().name != "qtsql_mariadb") return expect_refusal(config);

  // QMYSQL cannot be relied on to compare names, so asking it to is refused.
  for (const char* option : {"SSL_VERIFY_SERVER_CERT=1", "SSL_MODE=VERIFY_IDENTITY"}) {
    EXPECT_THAT([&] { Pool({.url = config.url + "&MYSQL_OPT_" + option}); },
                ThrowsMessage<ConfigError>(testing::HasSubstr("use a mariadb:// URL")));
  }
}

TEST_P(Tls, RefusesAServerThatHasNone) {
  expect_refusal(trusting(genuine.certificate, GetParam().shared_server()));
}

INSTANTIATE_TEST_SUITE_P(, Tls, testing::ValuesIn(targets(&Target::has_server)),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace lumapool::test
