#!/bin/sh
# embed.sh: prints the C++ that defines page.h. The scripts are joined in the order given.
# usage: embed.sh HTML CSS SCRIPT...
set -eu

define() {
  printf 'const std::string_view lumapool::metrics::detail::%s = R"lumapool(' "$1"
  shift
  cat "$@"
  echo ')lumapool";'
}

echo '#include "observability/page/page.h"'
define status_html "$1"
define status_css "$2"
shift 2
define status_js "$@"
