#!/bin/sh
# Installs git-handoff with its man pages and shell completions: the binary of a release archive, or else from source.
set -eu

usage() {
  echo "usage: ./install.sh [--prefix DIR] [--uninstall]    (the default prefix is ~/.local)"
}

fail() {
  printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
  exit 2
}

prefix=${PREFIX:-${HOME-}/.local}
uninstall=
while [ $# -gt 0 ]; do
  case $1 in
    --prefix)
      [ -n "${2-}" ] || fail "--prefix needs a folder" "$(usage)"
      prefix=$2
      shift
      ;;
    --prefix=?*) prefix=${1#*=} ;;
    --uninstall) uninstall=yes ;;
    -h | --help) usage; exit ;;
    *) fail "unknown option $1" "$(usage)" ;;
  esac
  shift
done
case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac
prefix=${prefix%/}

case $(uname -s) in
  MINGW* | MSYS* | CYGWIN*) name=git-handoff.exe ;;
  *) name=git-handoff ;;
esac
here=$(dirname "$0")
prebuilt=
[ -f "$here/Cargo.toml" ] || prebuilt=$here/$name

binary=$prefix/bin/$name
pages=$prefix/share/man/man1
bash_file=$prefix/share/bash-completion/completions/git-handoff
zsh_file=$prefix/share/zsh/site-functions/_git-handoff
fish_file=$prefix/share/fish/vendor_completions.d/git-handoff.fish

if [ -n "$uninstall" ]; then
  rm -f "$binary" "$pages/git-handoff.1" "$pages"/git-handoff-*.1 "$bash_file" "$zsh_file" "$fish_file"
  printf 'Removed git-handoff from %s. Hooks that are still installed now do nothing.\n' "$prefix"
  exit
fi

[ -n "$prebuilt" ] || command -v cargo >/dev/null 2>&1 ||
  fail "this folder has the source and no binary, and cargo is not on PATH" "install Rust 1.95 or later from https://rustup.rs, or run the install.sh of a release archive"
if [ -n "$prebuilt" ] && ! "$prebuilt" --version >/dev/null; then
  fail "the binary in this archive does not run here" "take the archive for $(uname -sm), or build from source"
fi
mkdir -p "$prefix/bin" "$pages" "${bash_file%/*}" "${zsh_file%/*}" "${fish_file%/*}" ||
  fail "cannot write to $prefix" "choose another folder with --prefix"

if [ -n "$prebuilt" ]; then
  # By a rename, because a hook may be running the old one.
  cp "$prebuilt" "$binary.new"
  mv -f "$binary.new" "$binary"
else
  # In the checkout, so that cargo reuses an earlier build.
  cd "$here"
  echo "Building; the first time takes a few minutes." >&2
  cargo install --locked --force --no-track --quiet --path . --root "$prefix"
fi

"$binary" generate man --dir "$pages"
"$binary" generate bash >"$bash_file"
"$binary" generate zsh >"$zsh_file"
"$binary" generate fish >"$fish_file"

printf 'Installed %s, with man pages and completions.\n' "$binary"
case :$PATH: in
  *:"$prefix/bin":* | *:"$prefix/bin/":*) echo "Next, in a repository: git handoff install" ;;
  *)
    # shellcheck disable=SC2016 # the user's shell is to expand it
    printf '%s is not on PATH. Add this to your shell profile:\n  export PATH="%s:$PATH"\n' "$prefix/bin" "$prefix/bin"
    ;;
esac
