#!/usr/bin/env bash
# expect_output.sh PROGRAM FILE: runs a program in the file's folder; it must print the file.
set -euo pipefail
program=$PWD/$1
cd "$(dirname "$2")"
"$program" | diff -u "$(basename "$2")" -
