// plain_session.h: settings and transactions on an unknown product, by ODBC's own attributes.
#pragma once

#include <optional>

#include "drivers/odbc/link.h"

namespace lumapool::drivers::odbc {

class PlainSession {
 public:
  PlainSession(Link& link, const lumapool_connect_request& request, lumapool_connection_info& info);

  void begin(lumapool_isolation isolation, bool read_only);
  void commit();
  void rollback();
  lumapool_reset_outcome reset(std::uint32_t borrower_did);

 private:
  void leave_transaction();

  Link& link_;
  std::string product_;
  // What to go back to, where the open transaction has its own.
  std::optional<SQLUINTEGER> outer_isolation_;
  std::optional<SQLUINTEGER> outer_access_mode_;
};

}  // namespace lumapool::drivers::odbc
