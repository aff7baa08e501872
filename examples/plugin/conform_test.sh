#!/usr/bin/env bash
# Runs the conformance suite on the plugin, as its author would.
set -euo pipefail
conform=$1 plugin=$2
LUMAPOOL_DRIVER_PATH=$PWD/$(dirname "$plugin") exec "$conform" "tiny:$TEST_TMPDIR/test.db" --without=socket
