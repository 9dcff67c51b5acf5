# Run by hand, it gets no ref list, and must not wait for one.
git_handoff_refs=
[ -t 0 ] || git_handoff_refs=$(command -p cat)
git_handoff_replay() { [ -z "$git_handoff_refs" ] || printf '%s\n' "$git_handoff_refs" 2>/dev/null || :; }
git_handoff_replay | git_handoff "$@" || exit 75
# git-lfs does not install over another hook, and would upload nothing without this.
git_handoff_lfs=$(git config lfs.storage) || git_handoff_lfs=lfs
case $git_handoff_lfs in /* | ?:*) ;; *) git_handoff_lfs=$(git rev-parse --git-common-dir)/$git_handoff_lfs ;; esac
for git_handoff_object in "$git_handoff_lfs"/objects/??/??/*; do
  [ -e "$git_handoff_object" ] || break
  if ! command -v git-lfs >/dev/null 2>&1; then
    echo "This repository has Git LFS files to upload, and git-lfs is not on PATH." >&2
    exit 2
  fi
  git_handoff_replay | git lfs pre-push "$@" || exit
  break
done
# Lines added below get the ref list too.
[ -z "$git_handoff_refs" ] || exec <<EOF
$git_handoff_refs
EOF
