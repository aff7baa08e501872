#!/usr/bin/env bash
# Runs the example on its odbc.ini, in a folder of its own, and checks what it prints.
set -euo pipefail
shop=$PWD/$1
export ODBCINI=$TEST_TMPDIR/odbc.ini
cat "$2" >"$ODBCINI" # unixODBC ignores a user's file that it cannot write to.
cd "$TEST_TMPDIR"
diff <(printf 'connected to SQLite\nin stock: 12\n') <("$shop" || echo "exit code $?")
