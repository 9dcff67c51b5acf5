PATH="$PATH:$HOME/.cargo/bin:$HOME/.local/bin" git-handoff hook @HOOK@ --client @CLIENT@ 2>/dev/null || echo '{}'
