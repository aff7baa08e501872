#!/usr/bin/env bash
# deb.sh FOLDER TAR...: makes a Debian package of each part. NAME.tar has NAME/control beside it.
set -euo pipefail
umask 022

folder=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$folder" "$work/debian" "$work/all"
touch "$work/debian/control" # dpkg-shlibdeps insists on one.
for tar in "${@:2}"; do tar --extract --file="$tar" --directory="$work/all"; done

# Prints the packages of the system libraries that the binaries under a folder link.
linked_packages() {
  cd "$work"
  find "$1" -type f \( -path '*/usr/bin/*' -o -name '*.so' -o -name '*.so.*' \) \
    -exec dpkg-shlibdeps -O --warnings=0 --ignore-missing-info -l"$work/all/lib" {} + |
    sed 's/^shlibs:Depends=//'
}

for tar in "${@:2}"; do
  control=${tar%.tar}/control
  package=$(sed -n 's/^Package: //p' "$control")
  root=$work/$package
  mkdir -p "$root/usr" "$root/DEBIAN"
  tar --extract --file="$tar" --directory="$root/usr"
  install -D --mode=644 LICENSE "$root/usr/share/doc/$package/copyright"
  linked=$(linked_packages "$root")
  {
    sed "s/@LINKED@/$linked/" "$control"
    echo "Architecture: $(dpkg --print-architecture)"
    echo "Maintainer: The lumapool authors"
    echo "Section: libs"
    echo "Priority: optional"
    echo "Installed-Size: $(du -sk "$root/usr" | cut -f1)"
  } >"$root/DEBIAN/control"
  echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
  dpkg-deb --root-owner-group --build "$root" "$folder"
done
