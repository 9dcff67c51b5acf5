git_handoff "$@" </dev/null
# git-lfs does not install over another hook, so this one stands in for it.
if [ -d "@GIT_DIR@/lfs" ] && command -v git-lfs >/dev/null 2>&1; then git lfs @HOOK@ "$@" || :; fi
