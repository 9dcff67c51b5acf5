git_handoff "$@" </dev/null || exit 75
