git_handoff() {
  [ "${GIT_HANDOFF-}" != 0 ] || return 0;
  [ ! -d "${GIT_DIR:-.git}/rebase-merge" ] || return 0;
  for git_handoff_bin in git-handoff @PLACES@ "${HOME-}/.cargo/bin/git-handoff" "${HOME-}/.local/bin/git-handoff"; do
    command -v "$git_handoff_bin" >/dev/null 2>&1 || continue;
    GIT_HANDOFF_VIA=@VIA@ "$git_handoff_bin" hook @HOOK@ "$@" >&2 || [ "$?" != 75 ] || return @REFUSED@;
    return 0;
  done;
};
