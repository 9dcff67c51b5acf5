#!/usr/bin/env sh
# Runs the binary for this machine. It is a shell script because starting Node would cost a commit more than the hook.

# npm links to this script, or on Windows calls it by a path with backslashes.
self=$0
case $self in */* | *\\*) ;; *) self=./$self ;; esac
while [ -L "$self" ]; do
  link=$(readlink "$self")
  case $link in
    /*) self=$link ;;
    *) self=${self%/*}/$link ;;
  esac
done
here=${self%[/\\]*}

has_glibc() {
  for loader in /lib*/ld-linux-*.so.*; do [ ! -e "$loader" ] || return 0; done
  return 1
}

machine=$(uname -sm)
case $machine in
  Linux*) if has_glibc; then system=linux; else system=other; fi ;;
  Darwin*) system=macos ;;
  MINGW* | MSYS* | CYGWIN*) system=windows ;;
  *) system=other ;;
esac
case $machine in
  *x86_64) processor=x86_64 ;;
  *aarch64 | *arm64) processor=aarch64 ;;
  *) processor=other ;;
esac

# husky puts this script first on PATH, where it must not hide a binary that the user built for another platform.
for binary in "$here/$system-$processor/git-handoff" "${HOME-}/.cargo/bin/git-handoff" "${HOME-}/.local/bin/git-handoff"; do
  # shellcheck disable=SC3013 # every sh has -ef
  if [ -x "$binary" ] && ! [ "$binary" -ef "$0" ]; then
    exec "$binary" "$@"
  fi
done
[ "${1-}" != hook ] || exit 0
printf 'error: this package has no git-handoff for %s\nhint: build it from source with ./install.sh\n' "$machine" >&2
exit 2
