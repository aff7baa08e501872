#!/usr/bin/env bash
# stage.sh TAR [FILE PLACE]...: packs each file at its place in a prefix that can be moved.
set -euo pipefail
umask 022

tar=$1
prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT

for ((i = 2; i < $#; i += 2)); do
  file=${*:i:1} place=${*:i+1:1}
  installed=$prefix/$place
  install -D --mode=644 "$file" "$installed"
  # Bazel's search paths point into its own tree. These point at lib/, wherever the prefix goes.
  case $place in
    bin/*)
      chmod 755 "$installed"
      patchelf --set-rpath "\$ORIGIN/../lib" "$installed"
      ;;
    lib/lumapool/*.so) patchelf --remove-rpath "$installed" ;;
    lib/*.so.*)
      patchelf --set-rpath "\$ORIGIN" "$installed"
      soname=$(patchelf --print-soname "$installed")
      ln -s "${place#lib/}" "$prefix/lib/$soname"
      ln -s "$soname" "$prefix/lib/${soname%.*}"
      ;;
  esac
done

# No entry for a folder, so that unpacking leaves the modes of a prefix's own folders alone.
find "$prefix" ! -type d -printf '%P\n' | sort |
  tar --create --file="$tar" --directory="$prefix" --owner=0 --group=0 --files-from=-
